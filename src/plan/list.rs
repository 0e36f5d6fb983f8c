//! Files that list jobs: skip lists, ratchets and baselines.
//!
//! A line is `CASE`, `CASE ENGINE`, or `FILE: 1-11 13` for the cases `FILE#1` and so on.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::text;

/// For all the ranges of a file together, since a few bytes can spell any number.
const MOST_IN_RANGES: usize = 1_000_000;
const MOST_BYTES_IN_RANGES: usize = 64 << 20;

#[derive(Debug, Default)]
pub struct JobList {
    pub file: Arc<str>,
    /// `None` if there is no such file.
    pub content: Option<String>,
    /// Each entry with its line.
    entries: HashMap<String, usize>,
}

impl JobList {
    pub fn load(root: &Path, file: &str) -> Result<Self> {
        let content = match std::fs::read_to_string(root.join(file)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| Diagnostic::io("read", file, &error))?),
        };
        let (mut entries, mut ranged, mut bytes) = (HashMap::default(), 0, 0);
        for (number, line) in text::entries(content.as_deref().unwrap_or_default()) {
            let expanded = expand(line).map_err(|problem| problem.at(&Place::new(file, number)))?;
            ranged += expanded.len().saturating_sub(1);
            bytes += expanded.iter().skip(1).map(String::len).sum::<usize>();
            if ranged > MOST_IN_RANGES || bytes > MOST_BYTES_IN_RANGES {
                return Err(bad_ranges().at(&Place::new(file, number)));
            }
            entries.extend(expanded.into_iter().map(|entry| (entry, number)));
        }
        Ok(Self { file: file.into(), content, entries })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn contains(&self, suite: &str, case: &str, engine: &str) -> bool {
        spellings(suite, case).any(|name| {
            self.entries.contains_key(&name) || self.entries.contains_key(&format!("{name} {engine}"))
        })
    }

    /// Reports the entries that name none of `cases`, which are pairs of suite and case.
    pub fn unknown_entries(&self, cases: &[(&str, &str)], engines: &[&str]) -> Vec<UnknownEntry> {
        let names: HashSet<String> = cases.iter().flat_map(|(suite, case)| spellings(suite, case)).collect();
        let names_a_job = |entry: &str| {
            let parts = entry.rsplit_once(' ');
            names.contains(entry)
                || parts.is_some_and(|(case, engine)| names.contains(case) && engines.contains(&engine))
        };
        let mut unknown: Vec<(&String, &usize)> =
            self.entries.iter().filter(|(entry, _)| !names_a_job(entry)).collect();
        unknown.sort_by_key(|(entry, line)| (**line, *entry));
        let describe = |(index, (entry, line)): (usize, (&String, &usize))| {
            let problem = match entry.rsplit_once(' ') {
                Some((case, engine)) if names.contains(case) => {
                    Diagnostic::new(format!("there is no engine `{engine}`")).suggest(engine, engines)
                }
                parts => {
                    let case = parts
                        .filter(|(_, engine)| engines.contains(engine))
                        .map_or(&**entry, |(case, _)| case);
                    // Suggestions cost a pass over all cases, so only the first few get one.
                    no_such_case(case, if index < 10 { cases } else { &[] })
                }
            };
            let problem = problem.at(&Place::new(self.file.clone(), *line));
            UnknownEntry { file: self.file.clone(), entry: entry.clone(), problem }
        };
        unknown.into_iter().enumerate().map(describe).collect()
    }
}

pub struct UnknownEntry {
    pub file: Arc<str>,
    pub entry: String,
    pub problem: Diagnostic,
}

fn no_such_case(case: &str, cases: &[(&str, &str)]) -> Diagnostic {
    let (problem, known) =
        (Diagnostic::new(format!("`{case}` names no case")), cases.iter().map(|(_, case)| *case));
    match known.clone().find(|name| name.ends_with(&format!("/{case}"))) {
        Some(name) => problem.help(format!("did you mean `{name}`? A suite's `base` shortens its names")),
        None => problem.suggest(case, known),
    }
}

/// A numbered case can also go by its suite's name, as in `commonmark: 1-11`.
pub fn spellings(suite: &str, case: &str) -> impl Iterator<Item = String> + use<> {
    let number =
        case.rsplit_once('#').map(|(_, number)| number).filter(|number| number.parse::<u32>().is_ok());
    [case.to_owned()].into_iter().chain(number.map(|number| format!("{suite}#{number}")))
}

/// A line `FILE: 1-11 13`, or `FILE ENGINE: 1-11 13`.
#[derive(Clone, PartialEq)]
pub struct Ranges {
    pub file: String,
    /// Empty for every engine.
    pub engine: String,
    pub numbers: BTreeSet<u32>,
}

impl Ranges {
    /// `None` for a line of another form.
    pub fn parse(line: &str) -> Result<Option<Self>> {
        let range = |word: &str| {
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
        };
        let parts = line
            .split_once(':')
            .filter(|(key, rest)| !key.contains('#') && !rest.starts_with(|c: char| c.is_ascii_digit()));
        let Some((key, words)) = parts else { return Ok(None) };
        let Some(ranges) = words.split_whitespace().map(range).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let total: usize = ranges.iter().map(|range| range.size_hint().0).sum();
        if total > MOST_IN_RANGES
            || total.saturating_mul(key.len()) > MOST_BYTES_IN_RANGES
            || ranges.iter().any(|range| range.is_empty())
        {
            return Err(bad_ranges());
        }
        let (file, engine) = key.trim().split_once(' ').unwrap_or((key.trim(), ""));
        Ok(Some(Self {
            file: file.into(),
            engine: engine.into(),
            numbers: ranges.into_iter().flatten().collect(),
        }))
    }

    pub fn entry(&self, number: u32) -> String {
        format!("{}#{number} {}", self.file, self.engine).trim_end().to_owned()
    }
}

impl fmt::Display for Ranges {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:", format!("{} {}", self.file, self.engine).trim_end())?;
        let numbers: Vec<u32> = self.numbers.iter().copied().collect();
        numbers.chunk_by(|a, b| b - a == 1).try_for_each(|run| match run {
            [first, .., last] => write!(f, " {first}-{last}"),
            _ => write!(f, " {}", run[0]),
        })
    }
}

/// The entries that a line stands for.
pub fn expand(line: &str) -> Result<Vec<String>> {
    let Some(ranges) = Ranges::parse(line)? else {
        let (case, engine) = line.rsplit_once(char::is_whitespace).unwrap_or((line, ""));
        return Ok(vec![format!("{} {engine}", case.trim_end()).trim_end().to_owned()]);
    };
    Ok(ranges.numbers.iter().map(|number| ranges.entry(*number)).collect())
}

fn bad_ranges() -> Diagnostic {
    Diagnostic::new(format!(
        "a range must ascend, and all together span at most {MOST_IN_RANGES} cases and 64 MiB of names"
    ))
}
