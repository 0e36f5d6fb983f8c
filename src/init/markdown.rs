//! Markdown pages whose programs are followed by their output.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::tree::{self, Tree};
use super::{Engine, Suite, set};
use crate::read::{Block, Page};
use crate::{paths, text};

const OUTPUTS: [&str; 2] = ["output", "stdout"];
/// Other names of such blocks. They have other uses too, so they count only among tests, and right under a program.
const PLAIN: [&str; 5] = ["text", "txt", "result", "expected", "out"];

/// For the pages of one area, and one language.
#[derive(Default)]
struct Evidence {
    pages: Vec<String>,
    programs: usize,
    /// How many programs have their output in a block of each name.
    outputs: BTreeMap<String, usize>,
}

pub fn find(tree: &mut Tree) -> Vec<Suite> {
    let mut groups: BTreeMap<(String, String), Evidence> = BTreeMap::new();
    for path in tree.files().filter(|path| tree::extension(path) == Some("md")) {
        let (file, head) = (Arc::from(&*path), tree.head(&path));
        let Ok(page) = Page::parse(&file, head.as_bytes()) else { continue };
        let dir = paths::parent(&path);
        let blocks: Vec<&Block> = page.blocks().collect();
        let is_program = |lang: &str| !lang.is_empty() && !OUTPUTS.contains(&lang) && !PLAIN.contains(&lang);
        for (index, block) in blocks.iter().enumerate().filter(|(_, block)| is_program(&block.lang)) {
            let evidence = groups.entry((tree::area(dir).into(), block.lang.to_lowercase())).or_default();
            evidence.programs += 1;
            evidence.pages.push(path.clone());
            if let Some(output) = blocks.get(index + 1).filter(|next| is_output(&page, block, next)) {
                *evidence.outputs.entry(output.lang.clone()).or_default() += 1;
            }
        }
    }
    groups.retain(|_, evidence| 4 * evidence.outputs.values().sum::<usize>() >= evidence.programs);
    groups.into_iter().map(|((_, lang), evidence)| suite(&lang, &evidence)).collect()
}

fn is_output(page: &Page, program: &Block, next: &Block) -> bool {
    let is_in_tests = tree::test_root(paths::parent(page.file)).is_some();
    let is_next = || !page.text[program.body.end..next.opening.start].contains(char::is_alphanumeric);
    OUTPUTS.contains(&&*next.lang) || (PLAIN.contains(&&*next.lang) && is_in_tests && is_next())
}

fn suite(lang: &str, evidence: &Evidence) -> Suite {
    let dirs = || evidence.pages.iter().map(|page| paths::parent(page));
    let home = tree::common_dir(dirs());
    let glob = tree::glob(&home, if dirs().all(|dir| dir == home) { "*.md" } else { "**/*.md" });
    let mut keys = vec![set("markdown.files", [&glob]), set("markdown.lang", [lang])];
    let commonest = evidence.outputs.iter().max_by_key(|(_, count)| **count).map(|(name, _)| name);
    keys.extend(
        commonest.filter(|name| PLAIN.contains(&name.as_str())).map(|name| set("markdown.output", [name])),
    );
    if evidence.outputs.values().sum::<usize>() < evidence.programs {
        keys.push(
            "# A block with no output after it must print none. `defaults.stdout = false` allows any.".into(),
        );
    }
    let found = format!("{} in Markdown: {glob}", text::count(evidence.programs, &format!("`{lang}` block")));
    Suite {
        size: evidence.programs,
        home: if home.is_empty() { "pages".into() } else { home },
        found,
        engine: Engine::File,
        keys,
    }
}
