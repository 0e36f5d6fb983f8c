//! A `shell` template to a command.

use bstr::{BString, ByteSlice};

use super::fill::literal;
use super::scope::Scope;
use crate::config::Template;
use crate::config::template::Part;
use crate::diagnostic::Result;

impl Scope<'_> {
    /// Values go in as variables, so the shell never parses them, whatever quotes they stand in.
    pub(super) fn shell(&self, script: &Template) -> Result<Vec<BString>> {
        let (mut text, mut values, mut quote) = (String::new(), Vec::new(), None);
        for part in &script.parts {
            let Part::Hole(hole) = part else {
                quote = quote_after(literal(part), quote);
                text.push_str(&literal(part).to_str_lossy());
                continue;
            };
            let items = self.words(&[Template { parts: vec![Part::Hole(hole.clone())] }])?;
            let names = (values.len() + 1..).take(items.len()).map(|number| match quote {
                None => format!("\"${{_{number}}}\""),
                Some(b'"') => format!("${{_{number}}}"),
                Some(_) => format!("'\"${{_{number}}}\"'"),
            });
            text.push_str(&names.collect::<Vec<_>>().join(" "));
            values.extend(items);
        }
        let prelude: String = (1..=values.len()).map(|number| format!("_{number}=${{{number}}}; ")).collect();
        let script = format!("{prelude}{}{text}", if values.is_empty() { "" } else { "set --; " });
        Ok(["bash", "-eo", "pipefail", "-c", &script, "bash"]
            .map(BString::from)
            .into_iter()
            .chain(values)
            .collect())
    }
}

/// The quote that is open after `script`, given the one open before it.
fn quote_after(script: &[u8], mut quote: Option<u8>) -> Option<u8> {
    let mut bytes = script.iter();
    while let Some(&byte) = bytes.next() {
        match (quote, byte) {
            (Some(open), _) if open == byte => quote = None,
            (None | Some(b'"'), b'\\') => _ = bytes.next(),
            (None, b'"' | b'\'') => quote = Some(byte),
            _ => {}
        }
    }
    quote
}
