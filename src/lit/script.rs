//! The directives of one test file. As in lit, a keyword counts wherever it stands on a line.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use regex::{Captures, Regex, bytes};

use super::{Expression, Substitutions, literal};
use crate::diagnostic::{Diagnostic, Place, Result};

pub(super) const KEYWORDS: [&str; 8] =
    ["RUN:", "DEFINE:", "REDEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "ALLOW_RETRIES:", "END."];

#[derive(Debug, Default)]
pub struct Script {
    /// `RUN`, `DEFINE` and `REDEFINE`, in order, with their continuations joined.
    pub(super) commands: Vec<Directive>,
    pub requires: Vec<(Expression, Place)>,
    pub unsupported: Vec<(Expression, Place)>,
    pub xfails: Vec<(Expression, Place)>,
    /// How much of the file comes before `END.`.
    pub(super) length: usize,
}

#[derive(Debug)]
pub(super) struct Directive {
    pub keyword: &'static str,
    pub text: String,
    pub place: Place,
}

/// A `RUN` line after substitution.
#[derive(Debug)]
pub struct Run {
    pub text: String,
    pub place: Place,
}

impl Script {
    pub fn parse(file: &Arc<str>, content: &[u8]) -> Result<Self> {
        let (directives, length) = scan(file, content)?;
        let mut script = Self { length, ..Self::default() };
        let mut conditions: Vec<Directive> = Vec::new();
        for directive in directives {
            match directive.keyword {
                "RUN:" | "DEFINE:" | "REDEFINE:" => append(&mut script.commands, directive)?,
                "ALLOW_RETRIES:" => {}
                _ => conditions.push(directive),
            }
        }
        script.commands.last().map_or(Ok(()), Directive::require_end)?;
        script.requires = expressions(&mut conditions, "REQUIRES:")?;
        script.unsupported = expressions(&mut conditions, "UNSUPPORTED:")?;
        script.xfails = expressions(&mut conditions, "XFAIL:")?;
        if script.commands.iter().all(|directive| directive.keyword != "RUN:") {
            let is_wide = content.starts_with(b"\xff\xfe") || content.starts_with(b"\xfe\xff");
            let help = if is_wide { "save it as UTF-8, not UTF-16" } else { NOT_A_TEST };
            return Err(Diagnostic::new("this test has no `RUN:` line")
                .at(&Place::file(file.clone()))
                .help(help));
        }
        Ok(script)
    }

    /// Why the test does not run with these features, if it does not.
    pub fn skip_reason(&self, features: &[String]) -> Option<String> {
        let unmet = self.requires.iter().find(|(condition, _)| !condition.holds(features));
        let unmet = unmet.map(|(condition, _)| format!("REQUIRES: {}", condition.text));
        let met = || self.unsupported.iter().find(|(condition, _)| condition.holds(features));
        unmet.or_else(|| met().map(|(condition, _)| format!("UNSUPPORTED: {}", condition.text)))
    }

    /// The `XFAIL` that applies with these features.
    pub fn xfail(&self, features: &[String]) -> Option<&Place> {
        self.xfails.iter().find(|(condition, _)| condition.holds(features)).map(|(_, place)| place)
    }

    pub fn expand(&self, mut substitutions: Substitutions, features: &[String]) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for Directive { keyword, text, place } in &self.commands {
            let done = match *keyword {
                "RUN:" => substitutions
                    .apply(text, features)
                    .map(|text| runs.push(Run { text, place: place.clone() })),
                _ => substitutions.define(text, *keyword == "DEFINE:"),
            };
            done.map_err(|problem| problem.at(place))?;
        }
        Ok(runs)
    }
}

const NOT_A_TEST: &str = "if it is not a test, list it under the suite's `ignore`";

/// Each line with a keyword up to `END.`, and where that is.
fn scan(file: &Arc<str>, content: &[u8]) -> Result<(Vec<Directive>, usize)> {
    static KEYWORD: LazyLock<bytes::Regex> =
        LazyLock::new(|| bytes::Regex::new(&KEYWORDS.map(regex::escape).join("|")).expect("a valid regex"));
    let (mut directives, mut line, mut done) = (Vec::new(), 1, 0);
    while let Some(found) = KEYWORD.find_at(content, done) {
        line += memchr::memchr_iter(b'\n', &content[done..found.start()]).count();
        done = content[found.end()..].find_byte(b'\n').map_or(content.len(), |length| found.end() + length);
        let (rest, place) = (content[found.end()..done].trim_end(), Place::new(file.clone(), line));
        let keyword = KEYWORDS.into_iter().find(|keyword| keyword.as_bytes() == found.as_bytes());
        match keyword {
            Some("END.") if rest.is_empty() => return Ok((directives, found.start())),
            Some("END.") | None => {}
            Some(_) if rest.contains(&0) => {
                return Err(Diagnostic::new("this directive has a NUL byte").at(&place));
            }
            Some(_) if rest.contains(&b'\r') => {
                return Err(Diagnostic::new("this directive has a CR in it")
                    .at(&place)
                    .help("end lines with LF or CRLF"));
            }
            Some(keyword) => {
                directives.push(Directive { keyword, text: with_line(&decode(rest), line), place })
            }
        }
    }
    Ok((directives, content.len()))
}

/// Bytes that are not UTF-8 reach the command as they are.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let chunks =
        || bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &literal::protect(chunk.invalid()));
    bytes.to_str().map_or_else(|_| chunks().collect(), Cow::Borrowed)
}

/// Fills in `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line(text: &str, line: usize) -> String {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"%\(line(?: *([+-]) *([0-9]{1,18}))?\)").expect("a valid regex"));
    if !text.contains("%(line") {
        return text.to_owned();
    }
    let number = |found: &Captures| {
        let offset: String = found.iter().skip(1).flatten().map(|part| part.as_str()).collect();
        (line as i64 + offset.parse().unwrap_or(0)).to_string()
    };
    LINE.replace_all(text, number).into_owned()
}

/// Adds a directive, or joins it to one that ends in a backslash.
fn append(directives: &mut Vec<Directive>, next: Directive) -> Result<()> {
    match directives.last_mut() {
        Some(last) if last.keyword == next.keyword && last.text.ends_with('\\') => {
            last.text.pop();
            if last.keyword.ends_with("DEFINE:") {
                last.text.truncate(last.text.trim_end().len());
                last.text.push(' ');
                last.text.push_str(next.text.trim_start());
            } else {
                last.text.push_str(&next.text);
            }
        }
        last => {
            last.map_or(Ok(()), |last| last.require_end())?;
            directives.push(next);
        }
    }
    Ok(())
}

/// Takes the directives with this keyword, each a list of expressions.
fn expressions(conditions: &mut Vec<Directive>, keyword: &str) -> Result<Vec<(Expression, Place)>> {
    let (mut joined, mut expressions) = (Vec::new(), Vec::new());
    for mut directive in conditions.extract_if(.., |directive| directive.keyword == keyword) {
        directive.text = directive.text.trim_start().to_owned();
        append(&mut joined, directive)?;
    }
    for directive in &joined {
        directive.require_end()?;
        for text in directive.text.split(',').map(str::trim).filter(|text| !text.is_empty()) {
            let text = if text == "*" && keyword == "XFAIL:" { "true" } else { text };
            let expression = Expression::parse(text).map_err(|problem| problem.at(&directive.place))?;
            expressions.push((expression, directive.place.clone()));
        }
    }
    Ok(expressions)
}

impl Directive {
    fn require_end(&self) -> Result<()> {
        if !self.text.ends_with('\\') {
            return Ok(());
        }
        let message = format!("this `{0}` ends in a backslash, but no `{0}` continues it", self.keyword);
        Err(Diagnostic::new(message).at(&self.place))
    }
}
