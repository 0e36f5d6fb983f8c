//! What a project says in `crosscheck.toml` in place of `lit.cfg` and `lit.local.cfg`.

use super::Expression;
use crate::config::Globs;
use crate::config::shape::{Key, Shape, key, list, map, table, texts};
use crate::config::{Node, Template};
use crate::diagnostic::{Diagnostic, Place};

/// The suite's own layer, and then each `local` one.
#[derive(Debug)]
pub struct Settings(Vec<Layer>);

#[derive(Debug)]
pub struct Layer {
    /// `None` is the whole suite.
    under: Option<Globs>,
    pub features: Vec<Template>,
    pub substitutions: Vec<(String, Template)>,
    pub requires: Vec<(Expression, Place)>,
    pub pipefail: Option<bool>,
    pub external_shell: Option<bool>,
    pub expansion_limit: Option<usize>,
}

const MOST_EXPANSIONS: usize = 1000;

/// The keys of a suite, beside `lit` itself.
pub fn keys() -> Vec<Key> {
    let mut local = layer_keys();
    local.extend([
        key("under", texts(), "Globs of the directories or files that it applies to."),
        key("requires", texts(), "lit expressions; the tests are skipped unless all hold."),
    ]);
    let mut keys = layer_keys();
    keys.push(key("local", list(table(local)), "lit: settings for part of the tree, as in `lit.local.cfg`."));
    keys
}

fn layer_keys() -> Vec<Key> {
    vec![
        key("features", texts(), "lit: what `REQUIRES`, `UNSUPPORTED`, `XFAIL` and `%if` can test."),
        key("substitutions", map(Shape::Text), "lit: text to replace in `RUN` lines, in this order."),
        key("pipefail", Shape::Flag, "lit: false lets a pipeline's last command alone decide."),
        key("external_shell", Shape::Flag, "lit: false makes `$`, `(`, `{`, `~` and `#` plain text."),
        key(
            "expansion_limit",
            Shape::Number,
            "lit: substitute again while a line changes, this often at most.",
        ),
    ]
}

impl Settings {
    pub fn load(suite: Node) -> Self {
        let local = |node: Node| Layer::load(node, node.need("under").map(Globs::load));
        Self([Layer::load(suite, None)].into_iter().chain(suite.items_of("local").map(local)).collect())
    }

    /// Those that apply to a file, the last written first.
    pub fn layers(&self, file: &str) -> Vec<&Layer> {
        self.0
            .iter()
            .rev()
            .filter(|layer| layer.under.as_ref().is_none_or(|under| under.covers(file)))
            .collect()
    }
}

impl Layer {
    fn load(node: Node, under: Option<Globs>) -> Self {
        let substitution = |(name, value): (&str, Node)| {
            if name.is_empty() || name.contains(['\\', '(', '[', '*']) {
                value.report_key(Diagnostic::new("a substitution's name is plain text, not a regex"));
            }
            Some((name.to_owned(), value.template()?))
        };
        let condition = |item: Node| Some((item.accept(Expression::parse(item.text()?))?, item.place()));
        Self {
            under,
            features: node.items_of("features").filter_map(Node::template).collect(),
            substitutions: node.entries_of("substitutions").filter_map(substitution).collect(),
            requires: node.items_of("requires").filter_map(condition).collect(),
            pipefail: node.get("pipefail").and_then(Node::flag),
            external_shell: node.get("external_shell").and_then(Node::flag),
            expansion_limit: node
                .get("expansion_limit")
                .and_then(Node::count)
                .map(|n| n.min(MOST_EXPANSIONS)),
        }
    }
}
