//! `[evidence.X]`: a table that ties each feature to the cases that prove it.

use super::document::Node;
use super::shape::{Shape, either, key, table, texts};
use crate::read::table::{Format, Source};

const FEATURE: &str = "feature";

#[derive(Debug)]
pub struct Evidence {
    pub table: FeatureTable,
    /// The columns that name cases.
    pub cases: Vec<String>,
    pub ignore: Vec<String>,
    pub prefix: String,
    pub other: Vec<String>,
    /// Every feature that there is.
    pub features: Option<FeatureTable>,
}

#[derive(Debug)]
pub struct FeatureTable {
    pub source: Source,
    /// The column that names the feature.
    pub column: String,
}

pub(super) fn shape() -> Shape {
    let mut keys = Source::keys();
    keys.push(key(FEATURE, Shape::Text, "The column that names each feature; default `feature`."));
    let features = either([Shape::Text, table(keys.clone())]);
    keys.extend([
        key("cases", texts(), "The columns that name cases; default `cases`."),
        key("ignore", texts(), "Columns to pass over."),
        key("prefix", Shape::Text, "What each case's name starts with in the table, such as `fixture:`."),
        key("other", texts(), "Prefixes of evidence that is not a case, and is not checked."),
        key("features", features, "A list or table of all features, which the rows have to match."),
    ]);
    either([Shape::Text, table(keys)])
}

impl Evidence {
    pub(super) fn load(node: Node) -> Option<Self> {
        Some(Self {
            table: FeatureTable::load(node, Format::JsonLines)?,
            cases: node.get("cases").map_or_else(|| vec!["cases".into()], |_| node.texts_of("cases")),
            ignore: node.texts_of("ignore"),
            prefix: node.text_of("prefix").unwrap_or_default().to_owned(),
            other: node.texts_of("other"),
            features: node.get("features").and_then(|features| FeatureTable::load(features, Format::List)),
        })
    }
}

impl FeatureTable {
    fn load(node: Node, printed: Format) -> Option<Self> {
        let column = node.text_of(FEATURE).unwrap_or(FEATURE);
        Some(Self { source: Source::load(node, column, printed)?, column: column.to_owned() })
    }
}
