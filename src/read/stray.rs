//! Files that look meant as sidecars, and that no case reads.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::sidecar::{self, Sidecars};
use super::walk::Dir;
use super::{Context, Found};
use crate::case::Case;
use crate::config::FieldSpec;
use crate::config::template::Part;
use crate::diagnostic::{Diagnostic, Place, nearest};
use crate::paths;

pub(super) fn find<'a>(
    context: &Context,
    sidecars: &Sidecars,
    dir: &Dir,
    cases: &[Case],
    names: impl Iterator<Item = &'a str>,
    found: &mut Found,
) {
    let by_stem: HashMap<String, &Case> =
        cases.iter().map(|case| (case.stem().to_lowercase(), case)).collect();
    for name in names {
        let path = paths::join(&dir.path, name);
        let owner = match cases {
            [case] if case.is_dir => Some(case),
            _ => {
                name.rmatch_indices('.').find_map(|(at, _)| by_stem.get(&name[..at].to_lowercase()).copied())
            }
        };
        let problem =
            owner.and_then(|case| slip(context, sidecars, case, name)).or_else(|| orphan(sidecars, name));
        if let Some(problem) = problem.filter(|_| !context.ignores(&path)) {
            found.strays.push(problem.at(&Place::file(path)));
        }
    }
}

const PASS_OVER: &str = "list it under the suite's `ignore`";

/// `name` is nearly one of the case's sidecars.
fn slip(context: &Context, sidecars: &Sidecars, case: &Case, name: &str) -> Option<Diagnostic> {
    let mut known: Vec<(&str, String)> = Vec::new();
    for (field, patterns) in &sidecars.patterns {
        let fill = |pattern| (&**field, sidecar::fill(pattern, case, &mut String::new()).to_owned());
        known.extend(patterns.iter().map(fill));
    }
    let unread = || Diagnostic::new(format!("nothing reads `{name}`"));
    if let Some((field, _)) = known.iter().find(|(_, known)| known == name) {
        return Some(
            unread().help(format!("another file already gives `{field}`; remove one, or {PASS_OVER}")),
        );
    }
    if let Some(engine) = known.iter().find_map(|(_, known)| engine_in(name, known)) {
        let problem = context.unknown_engine(engine);
        let message = format!("nothing reads `{name}`: {}", problem.message);
        let unread = Diagnostic::new(message).help(problem.help.unwrap_or_default());
        return Some(unread.more_help(&format!("list `{engine}` under `other_engines`, or {PASS_OVER}")));
    }
    let others: Vec<&str> =
        known.iter().filter(|(field, _)| *field != "source").map(|(_, name)| &**name).collect();
    let meant = known.iter().find_map(|(_, known)| with_suffix(context, name, known));
    if let Some(meant) = meant.or_else(|| misspelled(context, case, name, &others).map(str::to_owned)) {
        return Some(unread().help(format!("did you mean `{meant}`? If not, {PASS_OVER}")));
    }
    if let Some((field, suffix)) = named_field(context, case, name) {
        let line =
            format!("fields.{field} = \"{}{suffix}\"", if case.is_dir { "expected." } else { "{stem}." });
        return Some(unread().help(format!("declare it with `{line}`, or {PASS_OVER}")));
    }
    // In a fixture, `expected.*` and `requires.*` are families; `input.*` may well be data.
    let (family, _) = name.split_once('.').filter(|(family, _)| case.is_dir && *family != "input")?;
    let relatives = others.into_iter().filter(|known| known.split('.').next() == Some(family));
    let help = match nearest(name, relatives.clone()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("declare it under the suite's `fields`, or {PASS_OVER}"),
    };
    (relatives.count() > 1).then(|| unread().help(help))
}

/// The expectation that `a.reject` or `a.expected` is named after, and that suffix.
fn named_field<'a>(context: &Context, case: &Case, name: &'a str) -> Option<(&'a str, &'a str)> {
    let suffix = name.strip_prefix(if case.is_dir { "expected" } else { case.stem() })?.strip_prefix('.')?;
    let field = if suffix == "expected" { "stdout" } else { suffix };
    let is_meant = |spec: &&FieldSpec| spec.is_expectation() && spec.files.is_none();
    context.suite.field(field).filter(is_meant).map(|_| (field, suffix))
}

/// The `jit` of `a.jit.stdout`, given `a.stdout`.
fn engine_in<'a>(name: &'a str, known: &str) -> Option<&'a str> {
    let (head, tail) = known.split_at(known.rfind('.').filter(|_| !known.starts_with("input."))? + 1);
    name.strip_prefix(head)?.strip_suffix(tail)?.strip_suffix('.')
}

/// What `a.stdout.txt` or `a.stdout.jit` should be called, given `a.stdout`.
fn with_suffix(context: &Context, name: &str, known: &str) -> Option<String> {
    let suffix = name.strip_prefix(known)?.strip_prefix('.')?;
    let mut meant = known.to_owned();
    if context.engine_names().any(|engine| engine == suffix) {
        sidecar::insert_engine(&mut meant, suffix);
    }
    Some(meant)
}

fn misspelled<'a>(context: &Context, case: &Case, name: &str, known: &[&'a str]) -> Option<&'a str> {
    let plain = context
        .engine_names()
        .fold(name.to_owned(), |name, engine| name.replace(&format!(".{engine}."), "."));
    let stem = if case.is_dir { 0 } else { case.stem().len() };
    let is_near = |known: &&str| {
        // What both names share is left out, or a long stem would make every name look close.
        let (a, b) = (plain.get(stem..).unwrap_or(&plain), known.get(stem..).unwrap_or(known));
        let shared: usize =
            a.split('.').zip(b.split('.')).take_while(|(a, b)| a == b).map(|(a, _)| a.len() + 1).sum();
        let [a, b] = [a, b].map(|name| name.get(shared..).unwrap_or_default().to_lowercase());
        let allowed = match b.len() {
            0..3 => 0,
            3..7 => 1,
            _ => 2,
        };
        strsim::osa_distance(&a, &b) <= allowed
    };
    known.iter().copied().filter(is_near).min_by_key(|known| strsim::osa_distance(known, name))
}

/// `name` is a sidecar of a case that is not there.
fn orphan(sidecars: &Sidecars, name: &str) -> Option<Diagnostic> {
    let owner = sidecars
        .patterns
        .iter()
        .filter(|(field, _)| &**field != "source")
        .flat_map(|(_, names)| names)
        .find_map(|pattern| match &pattern.parts[..] {
            [Part::Hole(_), Part::Literal(suffix)] => name.strip_suffix(suffix),
            [Part::Literal(prefix), Part::Hole(_), Part::Literal(suffix)] => {
                name.strip_prefix(prefix)?.strip_suffix(suffix)
            }
            _ => None,
        })?;
    let problem = Diagnostic::new(format!("nothing reads `{name}`: there is no case `{owner}` beside it"));
    Some(problem.help(format!("remove it, or {PASS_OVER}")))
}

/// Drops the strays that one of `cases` reads after all, or that git ignores.
pub fn retain_real_strays<'a>(
    strays: &mut Vec<Diagnostic>,
    root: &Path,
    cases: impl Iterator<Item = &'a Case>,
) {
    let mut read: HashSet<&str> = HashSet::default();
    for case in cases {
        read.insert(&case.place.file);
        read.extend(case.fields.iter().map(|field| &*field.place.file));
    }
    let mut rules: HashMap<PathBuf, Gitignore> = HashMap::default();
    let global = GitignoreBuilder::new(root).build_global().0;
    strays.retain(|stray| {
        let Some(place) = stray.place.as_ref().filter(|place| !read.contains(&*place.file)) else {
            return false;
        };
        let path = paths::tidy(&root.join(&*place.file));
        for dir in path.ancestors().skip(1) {
            let rules = rules.entry(dir.to_owned()).or_insert_with(|| {
                let mut builder = GitignoreBuilder::new(dir);
                [".git/info/exclude", ".gitignore"].iter().for_each(|file| _ = builder.add(dir.join(file)));
                builder.build().unwrap_or_else(|_| Gitignore::empty())
            });
            let verdict = rules.matched_path_or_any_parents(&path, path.is_dir());
            if !verdict.is_none() {
                return !verdict.is_ignore();
            }
            if dir.join(".git").exists() {
                break;
            }
        }
        !global.matched(paths::name(&place.file), false).is_ignore()
    });
}
