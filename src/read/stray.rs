//! Files that look meant as sidecars, and that no case reads.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::sidecar::{self, Sidecars};
use super::walk::Dir;
use super::{Context, Found};
use crate::case::Case;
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

/// `name` is nearly one of the case's sidecars.
fn slip(context: &Context, sidecars: &Sidecars, case: &Case, name: &str) -> Option<Diagnostic> {
    let patterns =
        sidecars.patterns.iter().flat_map(|(field, names)| names.iter().map(move |name| (field, name)));
    let known: Vec<(&str, String)> = patterns
        .map(|(field, name)| (&**field, sidecar::fill(name, case, &mut String::new()).to_owned()))
        .collect();
    let unread = || Diagnostic::new(format!("nothing reads `{name}`"));
    let pass_over = "or list it under the suite's `ignore`";
    if let Some((field, _)) = known.iter().find(|(_, known)| known == name) {
        return Some(unread().help(format!("another file already gives `{field}`; remove one, {pass_over}")));
    }
    for (_, known) in &known {
        let (head, tail) = known.split_at(known.rfind('.').map_or(0, |at| at + 1));
        let middle = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail)?.strip_suffix('.'));
        if let Some(engine) = middle.filter(|_| !head.is_empty() && !known.starts_with("input.")) {
            let mut problem = context.unknown_engine(engine);
            problem.message = format!("nothing reads `{name}`: {}", problem.message);
            return Some(problem);
        }
        if let Some(extra) = name.strip_prefix(known.as_str()).and_then(|rest| rest.strip_prefix('.')) {
            let is_engine = context.engine_names().any(|engine| engine == extra);
            let meant = if is_engine { format!("{head}{extra}.{tail}") } else { known.clone() };
            return Some(unread().help(format!("did you mean `{meant}`?")));
        }
    }
    // The stem is left out, or a long one would make every name look close.
    let skip = if case.is_dir { 0 } else { case.stem().len() };
    let engines: Vec<String> = context.engine_names().map(|engine| format!(".{engine}.")).collect();
    let plain = engines.iter().fold(name.to_owned(), |name, engine| name.replace(engine, "."));
    let is_near = |known: &&str| {
        let (a, b) = (plain.get(skip..).unwrap_or(&plain), known.get(skip..).unwrap_or(known));
        let shared = a
            .split('.')
            .zip(b.split('.'))
            .take_while(|(a, b)| a == b)
            .map(|(a, _)| a.len() + 1)
            .sum::<usize>();
        let (a, b) = (a.get(shared..).unwrap_or_default(), b.get(shared..).unwrap_or_default());
        strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase())
            <= b.len().saturating_sub(1).min(6) / 3 + usize::from(b.len() == 3)
    };
    let names = || known.iter().filter(|(field, _)| *field != "source").map(|(_, known)| known.as_str());
    if let Some(meant) = names().filter(is_near).min_by_key(|known| strsim::osa_distance(known, name)) {
        return Some(
            unread().help(format!("did you mean `{meant}`? If not, list it under the suite's `ignore`")),
        );
    }
    // In a fixture, `expected.*` and `requires.*` are families; `input.*` may well be data.
    let (family, _) = name.split_once('.').filter(|(family, _)| case.is_dir && *family != "input")?;
    let relatives: Vec<&str> =
        names().filter(|known| known.split_once('.').is_some_and(|(f, _)| f == family)).collect();
    let near = nearest(name, relatives.iter().copied()).map(|near| format!("did you mean `{near}`?"));
    let help = near.unwrap_or_else(|| format!("declare it under the suite's `fields`, {pass_over}"));
    (relatives.len() > 1).then(|| unread().help(help))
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
    Some(problem.help("remove it, or list it under the suite's `ignore`"))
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
