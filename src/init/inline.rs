//! Expectations in the programs' own comments.

use std::collections::BTreeSet;

use regex::Regex;

use super::{regex, set, string};
use crate::config::field;

const MARKER: &str = "//|#|;+|--|%";
/// After a marker, a copy of a diagnostic: `Error at ...`, or `[line 3] Error: ...`.
const DIAGNOSTIC: &str = r" (\[[a-z ]*line \d+\] )?Error( at |: )";

pub struct Scanner {
    ready: Regex,
    own: Regex,
    message: Regex,
    error: Regex,
    diagnostic: Regex,
    front_matter: Regex,
    key: Regex,
}

/// The kinds of comment that some files use.
#[derive(Default)]
pub struct Comments {
    /// Markers that are followed by `@ KEY:`.
    ready: BTreeSet<String>,
    /// What comes before a line of output, such as `// expect: `.
    own: BTreeSet<String>,
    /// What comes before an error's message, such as `// expect runtime error: `.
    messages: BTreeSet<String>,
    /// Regexes for comments that only say that there is an error, such as `// expect error`.
    errors: BTreeSet<String>,
    /// The keys of YAML front matter, with a dot between the levels.
    keys: BTreeSet<String>,
}

impl Scanner {
    pub fn new() -> Self {
        let words = "expect|expected|expected output|output|prints|stdout";
        let error = format!(r"(?:{MARKER}) ?(?i:expect(?:ed)?(?: [a-z]+){{0,2}} error)");
        Self {
            front_matter: regex(r"(?msR)^/\*---$(.*?)^---\*/"),
            key: regex(r"(?mR)^([a-z]\w*):[ \t]*$((?:\r?\n +\w+:.*)+)|^([a-z]\w*):"),
            message: regex(&format!(r"(?m)(?:^|\s)({error}: )\S")),
            error: regex(&format!(r"(?m)(?:^|\s)({error})(?:\s|$)")),
            diagnostic: regex(&format!(r"(?:^|\s)({MARKER}){DIAGNOSTIC}")),
            ready: regex(&format!(r"(?m)(?:^|\s)({MARKER})@ (?:stdout|stderr|exit|xfail|reject)\b")),
            own: regex(&format!(r"(?m)(?:^|\s)((?:{MARKER}) ?(?i:{words}): )\S")),
        }
    }

    /// Adds the program's kinds to `comments`, and tells whether it has any.
    pub fn scan(&self, program: &str, comments: &mut Comments) -> bool {
        let mut has_any = false;
        let Comments { ready, own, messages, errors, keys } = comments;
        if let Some(found) = self.front_matter.captures(program) {
            keys.extend(self.keys(&found[1]));
            has_any = true;
        }
        for (pattern, kinds) in
            [(&self.ready, ready), (&self.own, own), (&self.message, messages), (&self.error, errors)]
        {
            for found in pattern.captures_iter(program) {
                kinds.insert(found[1].to_owned());
                has_any = true;
            }
        }
        // Prose can look like this too, so it is no evidence of a layout.
        comments
            .errors
            .extend(self.diagnostic.captures_iter(program).map(|found| format!("{}{DIAGNOSTIC}", &found[1])));
        has_any
    }

    fn keys(&self, yaml: &str) -> Vec<String> {
        let paths = |found: regex::Captures| match found.get(3) {
            Some(key) => vec![key.as_str().to_owned()],
            None => {
                let inner = found[2].lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
                inner.map(|inner| format!("{}.{inner}", &found[1])).collect()
            }
        };
        self.key.captures_iter(yaml).flat_map(paths).collect()
    }
}

impl Comments {
    pub fn are_directives(&self) -> bool {
        !self.ready.is_empty()
    }

    pub fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = Vec::new();
        keys.extend((!self.ready.is_empty()).then(|| set("inline.comment", &self.ready)));
        if !self.keys.is_empty() {
            keys.push(set("front_matter", ["yaml"]));
            let own: Vec<&String> = self.keys.iter().filter(|key| field::builtin(key).is_none()).collect();
            let advice = "# A run stops at each key below. Give it a `check` or a rule, or `true` if it only describes.";
            keys.extend((!own.is_empty()).then(|| advice.into()));
            keys.extend(own.iter().map(|key| format!("# fields.{} = true", string(key))));
        }
        let text = |start: &String, field: &str| {
            format!(r#"  {{ comment = {}, field = "{field}" }},"#, string(&format!("{start}{{text}}")))
        };
        let tag = |start: &String| {
            format!(r#"  {{ regex = {}, field = "tags", value = "error" }},"#, string(start))
        };
        let mut patterns: Vec<String> = self.own.iter().map(|start| text(start, "stdout")).collect();
        patterns.extend(self.messages.iter().map(|start| text(start, "stderr_contains")));
        patterns.extend(self.errors.iter().map(tag));
        if !patterns.is_empty() {
            keys.push("# Add a pattern for each other kind of comment.".into());
            keys.push(format!("inline.patterns = [\n{}\n]", patterns.join("\n")));
        }
        keys
    }

    /// A rule, if some comments expect an error.
    pub fn status_rule(&self) -> Option<String> {
        let signs = [(&self.messages, "stderr_contains"), (&self.errors, "tags == error")];
        let signs: Vec<&str> =
            signs.iter().filter(|(kinds, _)| !kinds.is_empty()).map(|(_, sign)| *sign).collect();
        (!signs.is_empty()).then(|| format!(r#"{{ when = "{}", exit = "nonzero" }}"#, signs.join(" || ")))
    }
}
