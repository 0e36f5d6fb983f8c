//! Expectations in the programs' own comments.

use std::collections::BTreeSet;

use regex::Regex;

use super::{regex, set, string};

const MARKER: &str = "//|#|;+|--|%";

pub struct Scanner {
    ready: Regex,
    own: Regex,
}

/// The kinds of comment that some files use.
#[derive(Default)]
pub struct Comments {
    /// Markers that are followed by `@ KEY:`.
    ready: BTreeSet<String>,
    /// What comes before a line of output, such as `// expect: `.
    own: BTreeSet<String>,
}

impl Scanner {
    pub fn new() -> Self {
        let words = "expect|expected|expected output|output|prints|stdout";
        Self {
            ready: regex(&format!(r"(?m)(?:^|\s)({MARKER})@ (?:stdout|stderr|exit|xfail|reject)\b")),
            own: regex(&format!(r"(?m)(?:^|\s)((?:{MARKER}) ?(?i:{words}): )\S")),
        }
    }

    /// Adds the program's kinds to `comments`, and tells whether it has any.
    pub fn scan(&self, program: &str, comments: &mut Comments) -> bool {
        let mut has_any = false;
        for (pattern, kinds) in [(&self.ready, &mut comments.ready), (&self.own, &mut comments.own)] {
            for found in pattern.captures_iter(program) {
                kinds.insert(found[1].to_owned());
                has_any = true;
            }
        }
        has_any
    }
}

impl Comments {
    pub fn are_directives(&self) -> bool {
        !self.ready.is_empty()
    }

    pub fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = Vec::new();
        keys.extend((!self.ready.is_empty()).then(|| set("inline.comment", &self.ready)));
        if !self.own.is_empty() {
            let pattern = |start| {
                format!(r#"  {{ comment = {}, field = "stdout" }},"#, string(&format!("{start}{{text}}")))
            };
            keys.push("# Add a pattern for each other kind of comment, such as expected errors.".into());
            keys.push("inline.patterns = [".into());
            keys.extend(self.own.iter().map(pattern));
            keys.push("]".into());
        }
        keys
    }
}
