//! Globs from the root, and where they can match.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::document::Node;
use crate::diagnostic::Diagnostic;
use crate::paths;

#[derive(Debug, Default)]
pub struct Globs {
    set: GlobSet,
    patterns: Vec<String>,
    /// Where each pattern starts, and how many levels below that it reaches.
    starts: Vec<(String, usize)>,
}

impl Globs {
    /// A pattern or a list of them, from the root.
    pub fn load(node: Node) -> Self {
        let (mut set, mut patterns, mut starts) = (GlobSetBuilder::new(), Vec::new(), Vec::new());
        for item in node.items() {
            let Some(text) = item.text() else { continue };
            let pattern = paths::relative(&node.root().join(text), node.root());
            match GlobBuilder::new(&pattern).literal_separator(true).build() {
                Ok(glob) => _ = set.add(glob),
                Err(error) => item.error(format!("this is not a valid glob: {}", error.kind())),
            }
            let literal = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
            let start = paths::parent(literal);
            let rest = paths::below(&pattern, start).unwrap_or(&pattern);
            starts.push((
                start.to_owned(),
                if rest.contains("**") { usize::MAX } else { rest.matches('/').count() },
            ));
            patterns.push(pattern);
        }
        let set = node.accept(set.build().map_err(|error| Diagnostic::new(error.to_string())));
        Self { set: set.unwrap_or_default(), patterns, starts }
    }

    /// A reader's value: the patterns alone, or a table that has them under `files`.
    pub fn of_reader(node: Node) -> Option<Self> {
        Some(Self::load(if node.is_table() { node.need("files")? } else { node }))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    /// A path that matches, with `stem` in its last part.
    pub fn new_path(&self, stem: &str) -> Option<String> {
        let fill = |pattern: &String| {
            let mut pattern = pattern.replace("**/", "").replace("**", "*");
            while let Some((before, rest)) = pattern.split_once('{') {
                let (choices, after) = rest.split_once('}')?;
                pattern = [before, choices.split(',').next()?, after].concat();
            }
            let name = paths::name(&pattern).replacen('*', stem, 1).replace('*', "");
            Some(paths::join(&paths::parent(&pattern).replace('*', "found"), &name))
        };
        self.patterns.iter().filter_map(fill).find(|path| path.contains(stem) && self.matches(path))
    }

    /// Whether it matches the path or a directory above it.
    pub fn covers(&self, path: &str) -> bool {
        !self.starts.is_empty() && paths::ancestors(path).any(|path| self.matches(path))
    }

    /// Each pattern, with the directory that it starts from.
    pub fn patterns(&self) -> impl Iterator<Item = (&str, &str)> {
        self.patterns.iter().zip(&self.starts).map(|(pattern, (start, _))| (pattern.as_str(), start.as_str()))
    }

    /// The positions of the patterns that match.
    pub fn matching(&self, path: &str) -> Vec<usize> {
        self.set.matches(path)
    }

    /// Whether something in `dir` could match.
    pub fn reaches(&self, dir: &str) -> bool {
        self.starts.iter().any(|(start, depth)| {
            paths::below(dir, start).is_some_and(|rest| rest.split_terminator('/').count() <= *depth)
        })
    }
}
