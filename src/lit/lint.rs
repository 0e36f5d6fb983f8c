//! Slips that lit passes over in silence, each of which leaves something unchecked.

use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use foldhash::HashSet;
use regex::{Regex, bytes};
use strsim::osa_distance;

use super::Script;
use super::script::KEYWORDS;
use crate::diagnostic::{Diagnostic, Place};
use crate::filecheck;

/// Lines of a test that look like directives of lit or FileCheck, and are none.
pub fn misspellings(file: &Arc<str>, content: &[u8]) -> Vec<Diagnostic> {
    // A script that does not parse is an error in a run too; a misspelling may be its cause.
    let script =
        Script::parse(file, content).unwrap_or(Script { length: content.len(), ..Script::default() });
    let commands: String = script.commands.iter().flat_map(|directive| [&directive.text, "\n"]).collect();
    let words: HashSet<&str> = commands.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    let mut problems = Vec::new();
    for (line, number) in content[..script.length].lines().zip(1..) {
        if let Some((written, keyword)) = keyword_slip(line, &words) {
            let problem =
                Diagnostic::new(format!("`{written}` is no directive, so lit passes over this line"));
            problems.push(
                problem.at(&Place::new(file.clone(), number)).help(format!("did you mean `{keyword}`?")),
            );
        }
    }
    if words.contains("FileCheck") || words.contains("filecheck") {
        problems.extend(unread_checks(file, content, &prefixes(&commands)));
    }
    problems
}

/// Lines of a file that look like FileCheck directives, and are none.
pub fn unread_checks(file: &Arc<str>, content: &[u8], prefixes: &[String]) -> Vec<Diagnostic> {
    let problem = |filecheck::Finding { line, message, suggestion }| {
        Diagnostic::new(message)
            .at(&Place::new(file.clone(), line))
            .help(format!("did you mean `{suggestion}`?"))
    };
    filecheck::suspicious(content, prefixes).into_iter().map(problem).collect()
}

fn prefixes(commands: &str) -> Vec<String> {
    static OPTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"-check-prefix(?:es)?[= ]+["']?([-_,A-Za-z0-9]+)"#).expect("a valid regex")
    });
    let lists = OPTION.captures_iter(commands).filter_map(|found| found.get(1));
    let mut prefixes: Vec<&str> = lists.flat_map(|list| list.as_str().split(',')).chain(["CHECK"]).collect();
    prefixes.sort_unstable();
    prefixes.dedup();
    prefixes.into_iter().map(str::to_owned).collect()
}

/// The start of a line as written, and the keyword that it was meant as. `in_use` has the words
/// of the test's commands, and so its check prefixes.
fn keyword_slip(line: &[u8], in_use: &HashSet<&str>) -> Option<(String, &'static str)> {
    static START: LazyLock<bytes::Regex> = LazyLock::new(|| {
        bytes::Regex::new(r"(?-u)^[^A-Za-z0-9`'\x22]*([A-Za-z]{2,12})( *:|;| )").expect("a valid regex")
    });
    let (whole, [word, end]) = START.captures(line)?.extract();
    if KEYWORDS.iter().any(|keyword| line.contains_str(keyword)) {
        return None;
    }
    let (word, rest) = (word.to_str().ok().filter(|word| !in_use.contains(word))?, &line[whole.len()..]);
    let is_command =
        ["%s", "%t", "%S"].iter().any(|path| rest.fields().any(|field| field == path.as_bytes()))
            || rest.contains_str("| FileCheck");
    let is_meant = |keyword: &&str| {
        let Some(name) = keyword.strip_suffix(':') else { return false };
        match (name, end) {
            // `XUN` is the usual way to switch a line off.
            _ if word.starts_with(['X', 'x']) && !name.starts_with('X') => false,
            ("RUN", b":") if is_slip(word, name) && word.len() >= name.len() => true,
            ("RUN", b":") => is_command && osa_distance(&word.to_ascii_uppercase(), name) <= 1,
            ("RUN", _) => word == name && (is_command || end != b" " || rest.fields().count() == 1),
            // These two are ordinary labels and check prefixes.
            _ if matches!(word, "FAIL" | "DEFINED") => false,
            (_, b":") => osa_distance(word, name) == 1,
            _ => word == name && (end != b" " || rest.fields().count() == 1),
        }
    };
    Some((format!("{word}{}", end.trim_end().as_bstr()), KEYWORDS.into_iter().find(is_meant)?))
}

/// One letter too many or too few, or two swapped. One other letter often makes another name.
fn is_slip(written: &str, name: &str) -> bool {
    let sum = |text: &str| text.bytes().map(usize::from).sum::<usize>();
    osa_distance(written, name) == 1 && (written.len() != name.len() || sum(written) == sum(name))
}

/// Features that the test names, that are not available, and that are nearly one that is.
pub fn misspelled_features(script: &Script, features: &[String]) -> Vec<Diagnostic> {
    let digits = |name: &str| name.matches(|c: char| c.is_ascii_digit()).collect::<String>();
    let mut problems = Vec::new();
    for (condition, place) in script.requires.iter().chain(&script.unsupported).chain(&script.xfails) {
        for name in
            condition.features().into_iter().filter(|name| !features.iter().any(|known| known == name))
        {
            let is_near = |known: &&String| {
                known.eq_ignore_ascii_case(name)
                    || (known.len() > 4 && is_slip(name, known) && digits(name) == digits(known))
            };
            problems.extend(features.iter().find(is_near).map(|near| {
                Diagnostic::new(format!("there is no feature `{name}`"))
                    .at(place)
                    .help(format!("did you mean `{near}`?"))
            }));
        }
    }
    problems
}
