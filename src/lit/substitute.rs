//! `%if`, and substitutions. Each is applied once, in order, so a value can use those after it.

use std::path::Path;

use bstr::{BString, ByteSlice};

use super::literal::{self, protect};
use super::{DEEPEST, Expression};
use crate::diagnostic::{Diagnostic, Result};
use crate::sys;

const MOST_SUBSTITUTIONS: usize = 1000;
/// In bytes as held here, where those of a path count four times.
const LONGEST_LINE: usize = 1 << 20;

/// What the standard substitutions stand for.
pub struct Paths {
    /// The test's file, absolute.
    pub source: BString,
    /// The directory for its temporary files.
    pub scratch: BString,
}

pub struct Substitutions {
    /// The test's, then the project's. The standard ones come after these.
    entries: Vec<(String, String)>,
    paths: Paths,
    /// How often to apply them again while the line still changes.
    repeats: Option<usize>,
}

impl Substitutions {
    pub fn new(entries: Vec<(String, String)>, paths: Paths, repeats: Option<usize>) -> Self {
        Self { entries, paths, repeats }
    }

    /// Takes what follows `DEFINE:` or `REDEFINE:`.
    pub(super) fn define(&mut self, body: &str, is_new: bool) -> Result<()> {
        let parts = body.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
        let Some((name, value)) = parts.filter(|(name, _)| is_definable(name)) else {
            return Err(Diagnostic::new("expected `%{name} = value`").help(
                "a name starts with a letter or `_`, and goes on with letters, digits, `-`, `_` and `:`",
            ));
        };
        let position = self.entries.iter().position(|(known, _)| known == name);
        let exists = position.is_some() || self.paths.standard(name).is_some();
        if exists && is_new {
            return Err(
                Diagnostic::new(format!("`{name}` is already defined")).help("change it with `REDEFINE:`")
            );
        }
        if !exists && !is_new {
            let known = self.entries.iter().map(|(known, _)| known);
            return Err(Diagnostic::new(format!("`{name}` is not defined yet")).suggest(name, known));
        }
        if self.entries.len() >= MOST_SUBSTITUTIONS && position.is_none() {
            return Err(Diagnostic::new(format!("a test has at most {MOST_SUBSTITUTIONS} substitutions")));
        }
        let entry = (name.to_owned(), value.to_owned());
        match position {
            Some(position) => self.entries[position] = entry,
            None if is_new => self.entries.insert(0, entry),
            None => self.entries.push(entry),
        }
        Ok(())
    }

    pub(super) fn apply(&self, line: &str, features: &[String]) -> Result<String> {
        let mut line = self.apply_once(line, features)?;
        let Some(repeats) = self.repeats else { return Ok(line) };
        for _ in 0..=repeats {
            let next = self.apply_once(&line, features)?;
            if next == line {
                return Ok(line);
            }
            line = next;
        }
        Err(Diagnostic::new(format!(
            "substitutions still change this line after {repeats} rounds (`expansion_limit`)"
        )))
    }

    fn apply_once(&self, line: &str, features: &[String]) -> Result<String> {
        let mut line = choose_branches(&mut hide_percents(line).as_str(), features, 0)?;
        for (name, value) in &self.entries {
            if line.contains(name) {
                let is_here = |at| self.names_at(name, &line, at);
                line = hide_percents(&replace(&line, name, |at| {
                    is_here(at).then(|| (name.len(), value.clone()))
                })?);
            }
        }
        require_known_programs(&line)?;
        Ok(replace(&line, "%", |at| self.paths.standard(&line[at..]))?.trim().to_owned())
    }

    /// Whether the text at `at`, which starts with `name`, means that substitution.
    fn names_at(&self, name: &str, line: &str, at: usize) -> bool {
        let rest = &line[at..];
        if !name.starts_with(is_word) {
            return !self
                .entries
                .iter()
                .any(|(other, _)| other.len() > name.len() && rest.starts_with(other));
        }
        // A tool's name counts as a whole word, and not as part of a path or an option.
        let joins = |c: char, others: &str| is_word(c) || others.contains(c) || literal::byte(c).is_some();
        !line[..at].ends_with(|c| joins(c, ".-^/\\<%")) && !rest[name.len()..].starts_with(|c| joins(c, "-."))
    }
}

impl Paths {
    /// The length and the value of the standard substitution that `text` starts with.
    fn standard(&self, text: &str) -> Option<(usize, String)> {
        let rest = text.strip_prefix('%')?;
        let name = self.source.rsplit_str("/").next().unwrap_or_default();
        let (length, value): (usize, BString) = if rest.starts_with("basename_t") {
            ("basename_t".len(), name.into())
        } else if rest.starts_with("/et") {
            ("/et".len(), self.path("t")?)
        } else if let Some(braced) = rest.strip_prefix('{') {
            let inside = &braced[..braced.bytes().take(32).position(|byte| byte == b'}')?];
            (inside.len() + 2, self.braced(inside)?)
        } else if let Some(after) = rest.strip_prefix(':') {
            let path = self.path(after.get(..1)?)?;
            (2, path.strip_prefix(b"/").unwrap_or(&path).into())
        } else {
            let slash = usize::from(rest.starts_with('/'));
            (slash + 1, self.path(rest.get(slash..=slash)?)?)
        };
        Some((length + 1, protect(&value)))
    }

    fn braced(&self, inside: &str) -> Option<BString> {
        match inside {
            "pathsep" => return Some(":".into()),
            "fs-src-root" | "fs-tmp-root" | "fs-sep" => return Some("/".into()),
            _ => {}
        }
        let (letter, form) = inside.strip_prefix('/').unwrap_or(inside).split_once(':')?;
        let path = self.path(letter)?;
        let whole = sys::path(&path);
        Some(match form {
            "real" => whole.canonicalize().map_or(path.clone(), |real| sys::bytes(&real).into()),
            "regex_replacement" => path.replace("@", r"\@").replace("&", r"\&").into(),
            "basename" => sys::bytes(whole.file_name()?).into(),
            "stem" => sys::bytes(whole.file_stem()?).into(),
            _ => return None,
        })
    }

    fn path(&self, letter: &str) -> Option<BString> {
        let source: &Path = sys::path(&self.source);
        Some(match letter {
            "s" => self.source.clone(),
            "S" | "p" => sys::bytes(source.parent()?).into(),
            "t" => [&self.scratch, &b"/"[..], sys::bytes(source.file_name()?), b".tmp"].concat().into(),
            "T" => self.scratch.clone(),
            _ => return None,
        })
    }
}

/// Undefined, `%python` would be read as `%p` and `ython`, and give a baffling path.
fn require_known_programs(line: &str) -> Result<()> {
    let line = line.trim_start();
    let starts_command = |before: &str| before.is_empty() || before.ends_with(['|', '&']) || before == "not";
    for (at, _) in line.match_indices('%').filter(|(at, _)| starts_command(line[..*at].trim_end())) {
        let name = line[at + 1..].split(|c| !is_word(c) && c != '-').next().unwrap_or_default();
        if name.strip_prefix(['s', 'S', 'p']).is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
            let problem = Diagnostic::new(format!("there is no substitution `%{name}`"));
            return Err(problem.help("define it under the suite's `substitutions`"));
        }
    }
    Ok(())
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_definable(name: &str) -> bool {
    name.strip_prefix("%{").and_then(|name| name.strip_suffix('}')).is_some_and(|name| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    })
}

fn hide_percents(line: &str) -> String {
    line.replace("%%", &protect(b"%"))
}

/// Wherever `start` is found, `find` says how many bytes to replace there, and with what.
fn replace(line: &str, start: &str, find: impl Fn(usize) -> Option<(usize, String)>) -> Result<String> {
    let (mut replaced, mut done) = (String::with_capacity(line.len()), 0);
    for (at, _) in line.match_indices(start) {
        let Some((length, value)) = (at >= done).then(|| find(at)).flatten() else { continue };
        replaced.extend([&line[done..at], &value]);
        done = at + length;
        if replaced.len() > LONGEST_LINE {
            return Err(Diagnostic::new("substitutions make this line longer than 1 MiB"));
        }
    }
    Ok(replaced + &line[done..])
}

/// Resolves each `%if A %{ ... %} %else %{ ... %}`, up to the `%}` that closes this depth.
fn choose_branches(rest: &mut &str, features: &[String], depth: usize) -> Result<String> {
    if depth > DEEPEST {
        return Err(Diagnostic::new(format!("`%if` nests at most {DEEPEST} deep")));
    }
    let mut chosen = String::new();
    loop {
        let is_marker =
            |at: &usize| rest[*at..].starts_with("%if ") || (depth > 0 && rest[*at..].starts_with("%}"));
        let Some(at) = rest.match_indices('%').map(|(at, _)| at).find(is_marker) else {
            return if depth == 0 {
                Ok(chosen + rest)
            } else {
                Err(Diagnostic::new("this `%if` lacks a `%}`"))
            };
        };
        chosen += &rest[..at];
        let Some(after) = rest[at..].strip_prefix("%if ") else {
            *rest = &rest[at + "%}".len()..];
            return Ok(chosen);
        };
        let (condition, after) =
            after.split_once("%{").ok_or_else(|| Diagnostic::new("this `%if` lacks a `%{`"))?;
        *rest = after;
        let (then, mut otherwise) = (choose_branches(rest, features, depth + 1)?, String::new());
        if let Some(after) = rest.trim_start().strip_prefix("%else") {
            *rest = after
                .trim_start()
                .strip_prefix("%{")
                .ok_or_else(|| Diagnostic::new("this `%else` lacks a `%{`"))?;
            otherwise = choose_branches(rest, features, depth + 1)?;
        }
        chosen += if Expression::parse(condition)?.holds(features) { &then } else { &otherwise };
    }
}
