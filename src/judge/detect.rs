//! Patterns that are sought in every step: a suite's detectors, and the usual signs of a crash.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::expect::{Check, Expect, Want};
use super::{Mark, output};
use crate::config::{Channel, Detector, Effect, Kind};
use crate::exec::{Ending, Outcome};
use crate::sys::signals;
use crate::text;

/// Panics, sanitizer reports and internal errors. Each has a word that is cheap to look for first.
const CRASHES: [(&str, &str); 9] = [
    ("panicked at", r"^thread '.*' (\(\d+\) )?panicked at"),
    ("Sanitizer", r"(ERROR|WARNING|SUMMARY|FATAL): [A-Za-z]+Sanitizer"),
    ("runtime error:", r"\.(c|cc|cpp|cxx|h|hpp):\d+:\d+: runtime error: "),
    ("internal compiler error", r"internal compiler error"),
    ("PLEASE submit a bug report", r"^PLEASE submit a bug report"),
    ("[running]:", r"^goroutine \d+ \[running\]:"),
    ("Fatal error: exception", r"^Fatal error: exception "),
    ("overflowed its stack", r"^thread '.*' (\(\d+\) )?has overflowed its stack"),
    ("Fatal Python error", r"^Fatal Python error: "),
];

pub struct Trip<'a> {
    pub detector: &'a Detector,
    pub effect: Effect,
    pub step: usize,
    pub line: String,
}

impl Trip<'_> {
    pub fn mark(&self) -> Mark {
        Mark { detector: self.detector.name.clone(), line: self.line.clone() }
    }
}

fn line_around(text: &[u8], at: usize) -> &[u8] {
    let start = text[..at].rfind_byte(b'\n').map_or(0, |end| end + 1);
    text[start..].lines().next().unwrap_or_default()
}

fn stream<'a>(
    expect: &Expect,
    step: usize,
    outcome: &'a Outcome,
    on: &Channel,
) -> std::borrow::Cow<'a, [u8]> {
    let merged = expect.steps.get(step).is_some_and(|info| info.merged);
    output::channel(outcome, if merged { &Channel::Output } else { on }).unwrap_or_default()
}

/// The first match of each detector.
pub fn trips<'a>(expect: &Expect<'a>, outcomes: &[Outcome]) -> Vec<Trip<'a>> {
    let first = |&(detector, effect): &(&'a Detector, Effect)| {
        outcomes.iter().enumerate().find_map(|(step, outcome)| {
            let text = stream(expect, step, outcome, &detector.on);
            let found = detector.patterns.iter().find_map(|pattern| pattern.find(&text))?;
            Some(Trip { detector, effect, step, line: text::brief(line_around(&text, found.start()), 300) })
        })
    };
    expect.detectors.iter().filter_map(first).collect()
}

/// The step and line of a crash report that neither the case nor a detector speaks of.
pub fn crash(expect: &Expect, outcomes: &[Outcome]) -> Option<(usize, String)> {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| CRASHES.iter().map(|(_, p)| built_in(p)).collect());
    outcomes.iter().enumerate().find_map(|(step, outcome)| {
        let text = stream(expect, step, outcome, &Channel::Stderr);
        let is_news = |word: &str| {
            text.len() >= word.len()
                && text.contains_str(word)
                && !expect.own_checks.contains_str(word)
                && !expect.checks.iter().any(|check| names(check, word))
        };
        let patterns =
            (0..CRASHES.len()).filter(|index| is_news(CRASHES[*index].0)).map(|index| &PATTERNS[index]);
        // A wrapper script turns its child's signal into a status, and says so.
        let is_unasked =
            !expect.exit.allowed.iter().flatten().any(|s| matches!(s, super::Status::Code(129..)));
        if let (Ending::Exit(status @ 129..160), true) =
            (&outcome.ending, is_unasked && expect.shells.contains(&step))
        {
            return Some((step, format!("its shell reports {}", signals::name(status - 128))));
        }
        let from_shell =
            (matches!(outcome.ending, Ending::Exit(129..160)) && is_unasked).then(|| &*signals::SHELL_REPORT);
        patterns.chain(from_shell).find_map(|pattern| {
            let is_claimed = |line: &[u8]| {
                expect.detectors.iter().flat_map(|(d, _)| &d.patterns).any(|p| p.is_match(line))
            };
            let line = pattern
                .find_iter(&text)
                .map(|found| line_around(&text, found.start()))
                .find(|l| !is_claimed(l))?;
            Some((step, text::brief(line, 300)))
        })
    })
}

fn built_in(pattern: &str) -> Regex {
    Regex::new(&format!("(?m-u){pattern}")).expect("a valid regex")
}

/// Whether the check asks for a report with this word in it.
fn names(check: &Check, word: &str) -> bool {
    match (&check.want, check.kind()) {
        (Want::Text(wanted), Kind::Equals | Kind::FileCheck) => wanted.contains_str(word),
        (Want::Items(items), Kind::Contains | Kind::Matches) => {
            items.iter().any(|item| item.contains_str(word))
        }
        _ => false,
    }
}

/// What a shell or the dynamic loader says when the program behind a wrapper is not there.
pub fn missing_program(outcome: &Outcome) -> Option<String> {
    matches!(outcome.ending, Ending::Exit(126 | 127)).then_some(())?;
    // A script may have sent its stderr to stdout.
    let text = [&outcome.stdout[..], b"\n", &outcome.stderr].concat();
    let signs = [
        "not found",
        "No such file or directory",
        "error while loading shared",
        "Permission denied",
        "symbol lookup error",
    ];
    let line = text.lines().rev().find(|line| signs.iter().any(|sign| line.contains_str(sign)))?;
    Some(text::brief(line, 300))
}
