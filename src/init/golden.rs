//! What the text of expected output tells of how it was made.

use regex::Regex;

use super::tree::Tree;
use super::{regex, set};
use crate::paths;

/// Such as `error: `, `RUNTIME ERROR: `, `TypeError: ` and `a.my:1:2: error: `.
const ERROR_LINE: &str = r"^(\S+ )?\w*(?i:error): ";

pub struct Scanner(Regex);

/// Counts of files of expected output.
#[derive(Default)]
pub struct Goldens {
    all: usize,
    with_errors: usize,
    /// Those that cite a line of their program by its path from the root, or by its name alone.
    with_path: usize,
    with_name: usize,
}

impl Scanner {
    pub fn new() -> Self {
        Self(regex(&format!("(?m){ERROR_LINE}")))
    }

    pub fn scan(&self, tree: &Tree, program: &str, golden: &str, goldens: &mut Goldens) {
        let text = tree.head(golden);
        let cites = |path: &str| {
            let starts_word = |at: usize| !text[..at].ends_with(|c: char| c == '/' || c.is_alphanumeric());
            text.match_indices(&format!("{path}:")).any(|(at, _)| starts_word(at))
        };
        goldens.all += 1;
        goldens.with_errors += usize::from(self.0.is_match(&text));
        goldens.with_path += usize::from(cites(program));
        goldens.with_name += usize::from(cites(paths::name(program)));
    }
}

impl Goldens {
    /// Whether so many show errors that stderr is probably in them.
    pub fn have_errors(&self) -> bool {
        self.with_errors > 0 && 20 * self.with_errors >= self.all
    }

    /// The directory from which a program's path is as its diagnostics have it.
    pub fn cwd_key(&self) -> Option<String> {
        let cwd = if self.with_name > self.with_path { "case" } else { "root" };
        (self.with_name + self.with_path > 0).then(|| set("cwd", [cwd]))
    }
}

/// A rule, for suites that have no file for the status.
pub fn status_rule() -> String {
    format!(r#"{{ when = 'output =~ "{ERROR_LINE}"', exit = "nonzero" }}"#)
}
