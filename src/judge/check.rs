//! One check against one text.

use std::sync::{LazyLock, Mutex};

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use regex::bytes::Regex;

use super::expect::{Check, Expect};
use super::{Mismatch, Part, Tools, compare, output, tap};
use crate::config::{self, Compare, Kind};
use crate::{lock, text};

pub struct Examiner<'a> {
    pub expect: &'a Expect<'a>,
    pub check: &'a Check<'a>,
    pub tools: &'a dyn Tools,
    /// What messages call the text.
    pub subject: String,
    pub actual: &'a [u8],
}

/// An `Err` means that the check itself is broken.
type Found = Result<Vec<Mismatch>, String>;

impl Examiner<'_> {
    pub fn text(&self, wanted: &[u8], parts: &mut Vec<Part>) -> Found {
        match self.check.kind() {
            Kind::Tap => {
                let (found, problems) = tap::read(self.actual);
                parts.extend(found);
                Ok(problems.into_iter().map(Mismatch::new).collect())
            }
            Kind::FileCheck => {
                let checks = self.check.directives.as_ref().ok_or("there are no directives")?;
                let name = self.check.source.whole_file().unwrap_or(&self.check.field.name);
                let mismatch = checks.run(self.actual).err().map(|failure| Mismatch {
                    note: failure.render(name, &self.subject),
                    ..Mismatch::new(format!("{}: {}", self.subject, failure.message))
                });
                Ok(mismatch.into_iter().collect())
            }
            _ => self.equality(wanted).map(|mismatch| mismatch.into_iter().collect()),
        }
    }

    fn equality(&self, wanted: &[u8]) -> Result<Option<Mismatch>, String> {
        let compare = &self.check.spec.compare;
        if wanted == self.actual && !matches!(compare, Compare::Json | Compare::Command(_)) {
            return Ok(None);
        }
        // What a normaliser erases does not matter on either side.
        let wanted = output::normalize(self.expect, self.check, wanted.into(), self.tools)?;
        let differs = || Mismatch::new(format!("{} differs", self.subject));
        let diff = |expected: &[u8], actual: &[u8]| Mismatch {
            texts: Some((expected.into(), actual.into())),
            ..differs()
        };
        let exact = |expected: &[u8], actual: &[u8]| (expected != actual).then(|| diff(expected, actual));
        Ok(match compare {
            Compare::Exact => exact(&wanted, self.actual),
            Compare::Unordered => exact(&compare::sorted_lines(&wanted), &compare::sorted_lines(self.actual)),
            Compare::Set => exact(&compare::line_set(&wanted), self.actual),
            Compare::Within(tolerance) => {
                (!compare::within(&wanted, self.actual, *tolerance)).then(|| diff(&wanted, self.actual))
            }
            Compare::Json => match (compare::canonical_json(&wanted), compare::canonical_json(self.actual)) {
                (Ok(expected), Ok(actual)) => exact(&expected, &actual),
                _ if wanted.is_empty() => exact(&wanted, self.actual),
                (Err(error), _) => return Err(format!("the expected {} is not JSON: {error}", self.subject)),
                (_, Err(error)) => {
                    Some(Mismatch { note: format!("it is not JSON: {error}"), ..diff(&wanted, self.actual) })
                }
            },
            Compare::Command(command) => {
                let complaint = self.tools.check(command, &wanted, self.actual)?;
                complaint.map(|note| Mismatch { note, ..diff(&wanted, self.actual) })
            }
        })
    }

    pub fn items(&self, items: &[BString]) -> Found {
        let mut mismatches = Vec::new();
        for item in items {
            let (subject, shown) = (&self.subject, text::brief(item, 200));
            let complaint = match self.check.kind() {
                Kind::Contains => {
                    (!self.actual.contains_str(item)).then(|| format!("{subject} lacks `{shown}`"))
                }
                Kind::Excludes => {
                    self.actual.contains_str(item).then(|| format!("{subject} contains `{shown}`"))
                }
                Kind::Matches => (!regex(item)?.is_match(self.actual))
                    .then(|| format!("{subject} does not match `{shown}`")),
                Kind::Count => {
                    let (count, pattern) = item.trim_start().split_once_str(" ").unwrap_or_default();
                    let count = count
                        .to_str_lossy()
                        .parse::<usize>()
                        .map_err(|_| format!("expected `COUNT REGEX`, found `{shown}`"))?;
                    let found = regex(pattern)?.find_iter(self.actual).count();
                    let pattern = text::brief(pattern, 200);
                    (found != count).then(|| {
                        format!("{subject} matches `{pattern}` {}, not {count}", text::count(found, "time"))
                    })
                }
                _ => regex(item)?.is_match(self.actual).then(|| format!("{subject} matches `{shown}`")),
            };
            mismatches.extend(complaint.map(Mismatch::new));
        }
        if let Some(last) = mismatches.last_mut() {
            last.note =
                if self.actual.is_empty() { "(it is empty)".into() } else { text::tail(self.actual, 20) };
        }
        Ok(mismatches)
    }
}

/// Compiled once, since a suite's defaults repeat in every job.
pub fn regex(pattern: &[u8]) -> Result<Regex, String> {
    const MOST_KEPT: usize = 256;
    static COMPILED: LazyLock<Mutex<HashMap<BString, Regex>>> = LazyLock::new(Mutex::default);
    if let Some(regex) = lock(&COMPILED).get(pattern.as_bstr()) {
        return Ok(regex.clone());
    }
    let text =
        pattern.to_str().map_err(|_| format!("the regex `{}` is not UTF-8", text::brief(pattern, 80)))?;
    let regex = config::regex(text).map_err(|problem| problem.message)?;
    let mut compiled = lock(&COMPILED);
    if compiled.len() >= MOST_KEPT {
        compiled.clear();
    }
    compiled.insert(pattern.into(), regex.clone());
    Ok(regex)
}
