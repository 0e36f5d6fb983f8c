//! `lit`: each matching file is a case whose `RUN` lines are its steps. What those mean depends on
//! the engine, so a file is read only when its job is filled in.

use std::sync::Arc;

use super::{Context, Found, Reader};
use crate::case::{Case, Field, OwnSteps, Value};
use crate::config::shape::{Key, key, texts};
use crate::config::{Globs, Node};
use crate::diagnostic::{Diagnostic, Place};
use crate::lit::{self, Settings};
use crate::paths;

#[derive(Debug)]
struct Lit {
    globs: Globs,
    steps: Arc<OwnSteps>,
}

pub fn keys() -> Vec<Key> {
    let mut keys = vec![key("lit", texts(), "Globs of files whose `RUN` lines are each a case.")];
    keys.extend(lit::keys());
    keys
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    let Some(globs) = suite.get("lit") else {
        for node in lit::keys().iter().filter_map(|key| suite.get(key.name)) {
            node.report_key(Diagnostic::new("this key is only for a suite with `lit`"));
        }
        return None;
    };
    Some(Box::new(Lit { globs: Globs::load(globs), steps: Arc::new(OwnSteps::Lit(Settings::load(suite))) }))
}

impl Reader for Lit {
    fn read(&self, context: &Context, found: &mut Found) {
        let source: Arc<str> = "source".into();
        for file in context.files(&self.globs, found).into_iter().filter(|file| is_test(file)) {
            let mut case = Case::new(context.name(&file), Place::file(file));
            case.fields.push(Field::new(source.clone(), Value::File, case.place.clone()));
            case.steps = Some(self.steps.clone());
            found.cases.push(case);
        }
    }

    fn own_engine(&self) -> Option<&'static str> {
        Some("lit")
    }

    fn lint(&self, context: &Context, case: &Case) -> Vec<Diagnostic> {
        let file = &case.place.file;
        context.read(file).map(|content| lit::lint::misspellings(file, &content)).unwrap_or_default()
    }
}

/// False for lit's own files, what it leaves behind, and the data of tests.
fn is_test(file: &str) -> bool {
    let name = paths::name(file);
    let is_config = name.starts_with("lit.") && name.contains(".cfg");
    let is_data = paths::parent(file).split('/').any(|dir| matches!(dir, "Inputs" | "Output"));
    !(name.starts_with('.') || is_config || is_data)
}
