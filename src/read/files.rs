//! `files`: each matching file is a case, with sidecars beside it.

use std::sync::Arc;

use super::sidecar::Sidecars;
use super::{Context, Found, Reader, walk};
use crate::case::{Case, Field, Value};
use crate::config::shape::{Key, key, texts};
use crate::config::{Globs, Node};
use crate::diagnostic::Place;
use crate::paths;

const DEFAULTS: [(&str, &str); 6] = [
    ("stdout", "{stem}.stdout"),
    ("stderr", "{stem}.stderr"),
    ("exit", "{stem}.exit"),
    ("stdin", "{stem}.stdin"),
    ("args", "{stem}.args"),
    ("xfail", "{stem}.xfail"),
];

#[derive(Debug)]
struct Files(Globs);

pub fn keys() -> Vec<Key> {
    vec![key("files", texts(), "Globs of files that are each a case.")]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    Some(Box::new(Files(Globs::load(suite.get("files")?))))
}

impl Reader for Files {
    fn reads_sidecars(&self) -> bool {
        true
    }

    fn new_case(&self, context: &Context, stem: &str) -> Option<Case> {
        let path = self.0.new_path(stem)?.into();
        let home = Sidecars::new(context, &DEFAULTS);
        Some(Case { home: Some(home), ..Case::new(context.name(&path), Place::file(path)) })
    }

    fn read(&self, context: &Context, found: &mut Found) {
        let sidecars = Sidecars::new(context, &DEFAULTS);
        let source: Arc<str> = "source".into();
        walk::each_dir(context, &self.0, found, &mut |dir, found| {
            let case = |(index, name): (usize, &String)| {
                let path = Some(paths::join(&dir.path, name)).filter(|path| self.0.matches(path))?.into();
                let mut case = Case::new(context.name(&path), Place::file(path));
                case.fields = vec![Field::new(source.clone(), Value::File, case.place.clone())];
                Some((index, case))
            };
            let (indexes, mut cases): (Vec<usize>, Vec<Case>) =
                dir.files.iter().enumerate().filter_map(case).unzip();
            // An ignored case still owns its sidecars, and a wide glob does not make cases of them.
            let taken = sidecars.attach(context, dir, &mut cases, found);
            let is_own_sidecar =
                |case: &Case| case.fields.iter().filter(|field| field.place == case.place).count() > 1;
            let kept =
                indexes.into_iter().zip(cases).filter(|(index, case)| !taken[*index] || is_own_sidecar(case));
            found.cases.extend(kept.map(|(_, case)| case).filter(|case| !context.ignores(&case.place.file)));
        });
    }
}
