//! Files of many cases: under titles, or as groups of lines between blank ones.

use std::collections::BTreeMap;

use regex::Regex;

use super::tree::{self, Tree};
use super::{Engine, Suite, regex, role};
use crate::{paths, text};

/// A file with one of these extensions needs less evidence.
const EXTENSIONS: [&str; 3] = ["test", "tests", "cases"];
/// The last line of a file may lack its ending.
const OUTPUT_LINES: &str = r"(?:[^#\n].*(?:\n|\z))*";
/// The comments and blank lines up to the next case.
const GAP: &str = r"(?:#.*(?:\n|\z)|\n)*";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    /// `=== TITLE` and `--- KEY`.
    Ready,
    /// A title between rows of `=`, and output after a row of `-`.
    Ruled,
    /// A line with the program, and its output.
    Pairs,
    /// A line with the program, one with its input, and its output.
    Triples,
}

/// For the files of one area, extension and style.
#[derive(Default)]
struct Evidence {
    files: Vec<String>,
    cases: usize,
    /// How many cases end in output that is not JSON.
    with_text: usize,
    /// The word that stands above a program that must fail.
    failure: Option<String>,
}

struct Scanner {
    title: Regex,
    part: Regex,
    ruled_title: Regex,
    rule: Regex,
    failure: Regex,
}

pub fn find(tree: &mut Tree) -> Vec<Suite> {
    let scanner = Scanner {
        title: regex(r"(?mR)^===(?: |$)"),
        part: regex(r"(?mR)^--- ?(?:stdout|stderr|output|exit)\b"),
        ruled_title: regex(r"(?mR)^={3,}\r?\n.+\r?\n={3,}$"),
        rule: regex(r"(?mR)^-{3,}$"),
        failure: regex(r"\A[%!@]+(?:FAIL|ERROR|REJECT)"),
    };
    let mut groups: BTreeMap<(String, String, Style), Evidence> = BTreeMap::new();
    for path in tree.files().filter(|path| tree::test_root(paths::parent(path)).is_some()) {
        let is_input = |it: &&str| *it != "md" && role::field(it).is_none() && !role::is_snapshot(&path);
        let Some(extension) = tree::extension(&path).filter(is_input) else { continue };
        let Some((style, own)) = scanner.scan(&tree.head(&path), EXTENSIONS.contains(&extension)) else {
            continue;
        };
        let all =
            groups.entry((tree::area(paths::parent(&path)).into(), extension.into(), style)).or_default();
        all.cases += own.cases;
        all.with_text += own.with_text;
        all.failure = all.failure.take().or(own.failure);
        all.files.push(path);
    }
    groups
        .into_iter()
        .filter_map(|((_, extension, style), evidence)| suite(tree, &extension, style, &evidence))
        .collect()
}

impl Scanner {
    fn scan(&self, head: &str, is_named: bool) -> Option<(Style, Evidence)> {
        let titled = |style, title: &Regex, part: &Regex| {
            let cases = title.find_iter(head).count();
            (cases > 0 && part.is_match(head)).then(|| (style, Evidence { cases, ..Evidence::default() }))
        };
        titled(Style::Ready, &self.title, &self.part)
            .or_else(|| titled(Style::Ruled, &self.ruled_title, &self.rule))
            .or_else(|| self.paragraphs(head, is_named))
    }

    /// Programs have paragraphs too, but those are indented, and seldom end in a bare value.
    fn paragraphs(&self, head: &str, is_named: bool) -> Option<(Style, Evidence)> {
        let lines: Vec<&str> = head.lines().filter(|line| !line.starts_with('#')).collect();
        let groups = lines.split(|line| line.is_empty()).filter(|group| !group.is_empty());
        let (failing, groups): (Vec<&[&str]>, Vec<_>) =
            groups.partition(|group| self.failure.is_match(group[0]));
        let count = |is_it: fn(&[&str]) -> bool| groups.iter().filter(|group| is_it(group)).count();
        let is_most = |number: usize| 5 * number > 4 * groups.len();
        let with_json =
            count(|group| serde_json::from_str::<serde_json::Value>(group[group.len() - 1]).is_ok());
        let is_flat = is_most(count(|group| {
            group.len() > 1 && !group.iter().any(|line| line.starts_with([' ', '\t']))
        }));
        if !is_flat || !(is_named || (is_most(with_json) && groups.len() > 2)) {
            return None;
        }
        let style =
            if 2 * count(|group| group.len() == 2) > groups.len() { Style::Pairs } else { Style::Triples };
        let failure =
            failing.first().and_then(|group| self.failure.find(group[0])).map(|word| word.as_str().into());
        Some((
            style,
            Evidence {
                files: Vec::new(),
                cases: groups.len() + failing.len(),
                with_text: groups.len() - with_json,
                failure,
            },
        ))
    }
}

/// `None` if most of the files that its glob would take are of another kind.
fn suite(tree: &mut Tree, extension: &str, style: Style, evidence: &Evidence) -> Option<Suite> {
    let home = tree::common_dir(evidence.files.iter().map(|path| paths::parent(path)));
    let alike = tree.files_in(&home).filter(|path| tree::extension(path) == Some(extension)).count();
    if 2 * evidence.files.len() <= alike || alike == 0 {
        return None;
    }
    let (glob, count) = tree.take(&home, extension);
    let mut keys = vec![super::set("sections.files", [&glob])];
    let own = match style {
        Style::Ready => String::new(),
        Style::Ruled => RULED.into(),
        Style::Pairs => paragraph_keys("", "a program and its output", evidence),
        Style::Triples => {
            paragraph_keys(r"(?<stdin>.*)(?:\n|\z)", "a program, its input and its output", evidence)
        }
    };
    keys.extend(own.lines().map(str::to_owned));
    let found = format!("{} of many cases: {glob}", text::count(count, "file"));
    Some(Suite { size: evidence.cases, home, found, engine: Engine::File, keys })
}

const RULED: &str = r"sections.start = '=+\n(?<title>.*)\n=+$'
sections.parts.stdout = '-{3,}$'
sections.trim = 'both'";

fn paragraph_keys(input: &str, guess: &str, evidence: &Evidence) -> String {
    let mut keys = vec![
        format!("# A group of lines is taken for {guess}. If it is not, rename the regex's groups."),
        "# If the program is an argument and not a file, write {source:text} in the engine's command.".into(),
        "sections.prelude = false\nsections.parts = {}\nsections.start = [".into(),
    ];
    let failing = |word| format!(r"  '(?<fails>{word}).*\n(?<source>.+)(?:\n|\z){OUTPUT_LINES}{GAP}',");
    keys.extend(evidence.failure.iter().map(failing));
    keys.push(format!(r"  '(?<source>[^#\n].*)\n{input}(?<stdout>{OUTPUT_LINES}){GAP}',"));
    keys.push("]".into());
    if evidence.failure.is_some() {
        keys.push(
            "# The lines under a failing program are not checked. A group `stderr_contains` would do that."
                .into(),
        );
        keys.push("fields.fails = true\nrule = [{ when = \"fails\", reject = true }]".into());
    }
    keys.extend((5 * evidence.with_text < evidence.cases).then(|| "fields.stdout.compare = \"json\"".into()));
    keys.join("\n")
}
