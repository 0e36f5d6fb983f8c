//! Which cases a run is about.

use std::path::Path;

use foldhash::HashMap;
use regex::Regex;

use crate::case::Case;
use crate::diagnostic::{Diagnostic, Result};
use crate::paths;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub filters: Vec<Filter>,
    pub excludes: Vec<Regex>,
    pub engines: Vec<String>,
    pub suites: Vec<String>,
    /// A case must have one of the plain tags, and none of those that start with `!`.
    pub tags: Vec<String>,
    pub shard: Option<Shard>,
    /// Entries of ratchets and baselines that name no case are to be dropped, not reported.
    pub drops_unknown_entries: bool,
}

impl Selection {
    /// If every filter is a path, nothing outside them needs to be read.
    pub(super) fn paths(&self) -> Option<Vec<String>> {
        let paths: Vec<String> =
            self.filters.iter().map(|filter| filter.path().map(str::to_owned)).collect::<Option<_>>()?;
        (!paths.is_empty() && !paths.iter().any(String::is_empty)).then_some(paths)
    }

    pub(super) fn takes_every_case(&self) -> bool {
        self.filters.is_empty() && self.excludes.is_empty() && self.tags.is_empty() && self.shard.is_none()
    }
}

#[derive(Clone, Debug)]
pub struct Filter {
    pub text: String,
    kind: FilterKind,
}

#[derive(Clone, Debug)]
enum FilterKind {
    /// From the root; and for one case of several in a file, what follows the `#`.
    Path(String, Option<String>),
    Name(Option<Regex>),
}

impl Filter {
    /// A path from `cwd` or from the root if there is one, and otherwise a regex on case names.
    pub fn parse(text: &str, cwd: &Path, root: &Path) -> Self {
        let existing = |path: &str| {
            let found = [cwd, root]
                .map(|base| paths::tidy(&base.join(path)))
                .into_iter()
                .find(|path| path.exists())?;
            let resolved =
                found.canonicalize().ok().filter(|real| !found.starts_with(root) && real.starts_with(root));
            (!path.is_empty()).then(|| paths::relative(&resolved.unwrap_or(found), root))
        };
        let part = || {
            text.match_indices('#')
                .find_map(|(at, _)| Some((existing(&text[..at])?, Some(text[at..].to_owned()))))
        };
        let path = existing(text).map(|path| (path, None)).or_else(part);
        let kind = path.map_or_else(
            || FilterKind::Name(Regex::new(text).ok()),
            |(path, part)| FilterKind::Path(path, part),
        );
        Self { text: text.to_owned(), kind }
    }

    pub(super) fn path(&self) -> Option<&str> {
        if let FilterKind::Path(path, _) = &self.kind { Some(path) } else { None }
    }

    pub(super) fn matches(&self, case: &Case) -> bool {
        match &self.kind {
            FilterKind::Name(regex) => {
                *case.name == *self.text || regex.as_ref().is_some_and(|r| r.is_match(&case.name))
            }
            FilterKind::Path(path, Some(part)) => {
                let own = case.name.find('#').map_or("", |at| &case.name[at..]);
                // A case's variants go on after a further `#`.
                *case.place.file == **path
                    && own.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
                    || *case.name == *self.text
            }
            FilterKind::Path(path, None) => {
                path.is_empty()
                    || paths::below(&case.place.file, path).is_some()
                    || case.fields.iter().any(|field| {
                        paths::below(&field.place.file, path)
                            .is_some_and(|rest| rest.is_empty() || &*field.name == "source")
                    })
            }
        }
    }

    pub(super) fn matches_nothing<'a>(&self, names: impl Iterator<Item = &'a str>) -> Diagnostic {
        let problem = Diagnostic::new(format!("`{}` selects no case", self.text));
        match (&self.kind, crate::diagnostic::nearest(&self.text, names)) {
            (_, Some(near)) => problem.help(format!("did you mean `{near}`?")),
            (FilterKind::Name(None), _) => problem.help("it is neither a path nor a valid regex"),
            _ => problem.help("`crosscheck list` shows the cases"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Shard {
    /// Counts from 1.
    pub index: usize,
    pub count: usize,
    /// Seconds for each suite and case, to balance by.
    pub timings: Option<HashMap<(String, String), f64>>,
    /// It is one stage's part of a gate's shard, which has others.
    pub may_be_empty: bool,
}

impl Shard {
    pub fn parse(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.trim().parse().ok()?, count.trim().parse().ok()?)));
        let numbers = numbers.filter(|(index, count)| (1..=*count).contains(index));
        let (index, count) = numbers.ok_or("expected I/N, with I from 1 to N")?;
        Ok(Self { index, count, timings: None, may_be_empty: false })
    }

    /// Whether each case, given by suite and name, is in this shard. Only the arguments decide.
    pub(super) fn members(&self, cases: &[(&str, &str)]) -> Vec<bool> {
        let Some(timings) = self.timings.as_ref().filter(|timings| !timings.is_empty()) else {
            return (0..cases.len()).map(|position| position % self.count + 1 == self.index).collect();
        };
        let micros = |seconds: &f64| (seconds * 1e6) as u64 + 1;
        let average = timings.values().map(micros).sum::<u64>() / timings.len() as u64;
        let weight = |(suite, case): (&str, &str)| {
            timings.get(&(suite.to_owned(), case.to_owned())).map_or(average, micros)
        };
        let mut longest_first: Vec<(u64, usize)> = cases.iter().map(|case| weight(*case)).zip(0..).collect();
        longest_first.sort_unstable_by_key(|(weight, position)| (std::cmp::Reverse(*weight), *position));
        let shards = (1..=self.count.min(cases.len())).map(|index| std::cmp::Reverse((0, index)));
        let mut lightest: std::collections::BinaryHeap<_> = shards.collect();
        let mut members = vec![false; cases.len()];
        for (weight, position) in longest_first {
            if let Some(mut shard) = lightest.peek_mut() {
                members[position] = shard.0.1 == self.index;
                shard.0.0 += weight;
            }
        }
        members
    }
}

/// The indexes of the named ones among `known`; all of them if none is named.
pub fn by_name(what: &str, wanted: &[String], known: &[&str]) -> Result<Vec<usize>> {
    if let Some(name) = wanted.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(Diagnostic::new(format!("there is no {what} `{name}`")).suggest(name, known));
    }
    Ok((0..known.len())
        .filter(|index| wanted.is_empty() || wanted.iter().any(|name| name == known[*index]))
        .collect())
}
