//! Sessions with a REPL: pasted with their prompts, or as inputs with `;=>` results.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::tree::{self, Tree};
use super::{Engine, Suite, regex, role, set, string};
use crate::{paths, text};

const EXTENSIONS: [&str; 3] = ["session", "transcript", "repl"];
const RESULT: &str = "\n;=>";
/// Such files show no prompt, so any word and a `>` is taken for one.
const ANY_PROMPT: &str = r"prompt = { pattern = '[^\s()<>]*> ' }";
const RESULT_SYNTAX: &str =
    r#"{ "" = "type", ";" = "note", ";=>" = "lines", ";/" = "pattern", ";>>> soft=True" = "soft" }"#;

/// For the files of one area and extension.
#[derive(Default)]
struct Evidence {
    files: usize,
    /// The directory of each transcript.
    dirs: Vec<String>,
    /// None, for the `;=>` style.
    prompts: BTreeSet<String>,
}

pub fn find(tree: &mut Tree) -> Vec<Suite> {
    let mut groups: BTreeMap<(String, String), Evidence> = BTreeMap::new();
    let prompt_line = regex(r"(?m)^[^\s#;/<-]{0,30}[>$] ");
    for path in tree.files() {
        let (dir, Some(extension)) = (paths::parent(&path), tree::extension(&path)) else { continue };
        let is_named = EXTENSIONS.contains(&extension);
        // Expected output can hold prompts too, and Markdown has quotations.
        let is_output = paths::name(&path).split('.').skip(1).any(|word| role::field(word).is_some());
        if !is_named && (tree::test_root(dir).is_none() || is_output || extension == "md") {
            continue;
        }
        let head = tree.head(&path);
        let prompt = prompt(&prompt_line, head.trim_start(), is_named);
        let evidence = groups.entry((tree::area(dir).into(), extension.into())).or_default();
        evidence.files += 1;
        evidence.dirs.extend((prompt.is_some() || head.contains(RESULT)).then(|| dir.to_owned()));
        evidence.prompts.extend(prompt.map(str::to_owned));
    }
    groups.retain(|_, evidence| 2 * evidence.dirs.len() > evidence.files);
    groups.into_iter().map(|((_, extension), evidence)| suite(tree, &extension, &evidence)).collect()
}

/// A file of any other name must start with its prompt, and repeat it.
fn prompt<'a>(prompt_line: &Regex, head: &'a str, is_named: bool) -> Option<&'a str> {
    let first = prompt_line.find(head)?;
    let is_repeated = || head.contains(&format!("\n{}", first.as_str()));
    (is_named || (first.start() == 0 && is_repeated())).then_some(first.as_str())
}

fn suite(tree: &mut Tree, extension: &str, evidence: &Evidence) -> Suite {
    let home = tree::common_dir(evidence.dirs.iter().map(String::as_str));
    let (glob, count) = tree.take(&home, extension);
    let (prompt, keys) = if evidence.prompts.is_empty() {
        let keys = [
            format!("transcripts.files = {}", string(&glob)),
            format!("transcripts.syntax = {RESULT_SYNTAX}"),
            "# An input with no result after it may print anything.".into(),
            "defaults.stdout = false".into(),
        ];
        (ANY_PROMPT.to_owned(), keys.into())
    } else {
        (set("prompt", &evidence.prompts), vec![set("transcripts", [&glob])])
    };
    let found = format!("{}: {glob}", text::count(count, "transcript"));
    Suite { size: count, home, found, engine: Engine::Repl(prompt), keys }
}
