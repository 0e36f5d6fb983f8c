//! Specifications with fenced examples.

use super::tree::{self, Tree};
use super::{Engine, Suite, regex, set};
use crate::{paths, text};

pub fn find(tree: &mut Tree) -> Vec<Suite> {
    let example = regex(r"(?m)^`{32} example");
    let is_spec = |path: &String| {
        matches!(tree::extension(path), Some("txt" | "md")) && example.is_match(&tree.head(path))
    };
    let files: Vec<String> = tree.files().filter(is_spec).collect();
    let Some(first) = files.first() else { return Vec::new() };
    files.iter().for_each(|path| tree.take_file(path));
    vec![Suite {
        // Each holds many cases.
        size: usize::MAX,
        home: "spec".into(),
        found: format!(
            "{} with fenced examples, such as {}",
            text::count(files.len(), "file"),
            paths::name(first)
        ),
        engine: Engine::Stdin,
        keys: vec![set("spec", files.iter().map(|path| globset::escape(path)))],
    }]
}
