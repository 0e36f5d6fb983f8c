//! `dirs`: each matching directory is a fixture, or a group of them.

use std::sync::Arc;

use foldhash::HashSet;

use super::sidecar::Sidecars;
use super::walk::{self, Dir};
use super::{Context, Found, Reader};
use crate::case::Case;
use crate::config::shape::{Key, key, texts};
use crate::config::{Globs, Node, Template};
use crate::diagnostic::{Diagnostic, Place};
use crate::paths;

pub const DEFAULTS: [(&str, &str); 6] = [
    ("stdout", "expected.stdout"),
    ("stderr", "expected.stderr"),
    ("exit", "expected.exit"),
    ("stdin", "input.stdin"),
    ("args", "run.args"),
    ("xfail", "expected.xfail"),
];

#[derive(Debug)]
struct Dirs(Globs);

pub fn keys() -> Vec<Key> {
    vec![key("dirs", texts(), "Globs of directories that are each a case, or a group of cases.")]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    Some(Box::new(Dirs(Globs::load(suite.get("dirs")?))))
}

impl Reader for Dirs {
    fn reads_sidecars(&self) -> bool {
        true
    }

    fn new_case(&self, context: &Context, stem: &str) -> Option<Case> {
        let path = self.0.new_path(stem)?.into();
        let home = Sidecars::new(context, &DEFAULTS);
        Some(Case { is_dir: true, home: Some(home), ..Case::new(context.name(&path), Place::file(path)) })
    }

    fn read(&self, context: &Context, found: &mut Found) {
        let mut search =
            Search { context, sidecars: Sidecars::new(context, &DEFAULTS), seen: HashSet::default() };
        walk::each_dir(context, &self.0, found, &mut |dir, found| {
            let children = dir.dirs.iter().map(|name| paths::join(&dir.path, name));
            children
                .filter(|child| self.0.matches(child))
                .for_each(|child| search.visit(&child, false, found));
        });
    }
}

struct Search<'a> {
    context: &'a Context<'a>,
    sidecars: Arc<Sidecars>,
    seen: HashSet<Arc<str>>,
}

impl Search<'_> {
    /// Below a fixture, a directory is data unless it has a program and something more.
    fn visit(&mut self, path: &str, in_fixture: bool, found: &mut Found) {
        let context = self.context;
        let path: Arc<str> = path.into();
        if !context.wants(&path) || context.ignores(&path) || !self.seen.insert(path.clone()) {
            return;
        }
        let dir = Dir::list(context.root(), &path, found);
        let mut cases = [Case { is_dir: true, ..Case::new(context.name(&path), Place::file(path.clone())) }];
        let strays = found.strays.len();
        self.sidecars.attach(context, &dir, &mut cases, found);
        let [case] = cases;
        let has_source = case.fields.iter().any(|field| &*field.name == "source");
        let is_fixture = match in_fixture {
            true => has_source && case.fields.len() > 1,
            // Where the suite names no program, its commands know what to look for.
            false => {
                !case.fields.is_empty()
                    || (self.source_names().count() == 0 && dir.dirs.is_empty() && !dir.files.is_empty())
            }
        };
        if is_fixture {
            found.cases.push(case);
        } else if in_fixture {
            found.strays.truncate(strays);
        }
        for child in dir.dirs.iter().map(|name| paths::join(&path, name)) {
            // A link inside a fixture is data, and one that leads back up would never end.
            let absolute = context.root().join(&child);
            let leads_up = || {
                absolute.canonicalize().is_ok_and(|to| {
                    paths::ancestors(&path)
                        .any(|up| context.root().join(up).canonicalize().is_ok_and(|up| up.starts_with(&to)))
                })
            };
            if !absolute.is_symlink() || !(in_fixture || is_fixture || leads_up()) {
                self.visit(&child, in_fixture || is_fixture, found);
            }
        }
        if !in_fixture && !is_fixture && dir.dirs.is_empty() {
            found.strays.push(self.no_program(&dir).at(&Place::file(path)));
        }
    }

    fn source_names(&self) -> impl Iterator<Item = &Template> {
        self.sidecars.patterns.iter().filter(|(field, _)| &**field == "source").flat_map(|(_, names)| names)
    }

    fn no_program(&self, dir: &Dir) -> Diagnostic {
        let names: Vec<String> =
            self.source_names().map(|name| name.fill(|_| paths::name(&dir.path))).collect();
        let add = if names.is_empty() { "one".to_owned() } else { format!("`{}`", names.join("` or `")) };
        Diagnostic::new("this fixture has no program")
            .help(format!("add {add}, or list the directory under the suite's `ignore`"))
    }
}
