//! Cases and engines to jobs. A plan holds only their ids; a worker fills a job in when it runs it.

mod decode;
mod discover;
mod errand;
mod expect;
mod filecheck;
mod fill;
mod job;
mod lint;
pub mod list;
mod lit;
mod scope;
mod select;
mod steps;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use bstr::BString;
use foldhash::HashMap;

pub use decode::invert;
pub use job::{Job, Prepared};
pub use scope::Scope;
pub use select::{Filter, Selection, Shard};

use crate::cache::Digest;
use crate::case::Case;
use crate::config::{Engine, Project, Suite};
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::{Errands, Machine};
use crate::read::Context;
use crate::{lock, sys};
use list::{JobList, UnknownEntry};

type Once<T> = Arc<OnceLock<Result<T>>>;

/// The project, and what one run has found out about its surroundings.
pub struct World<'p> {
    pub project: &'p Project,
    pub errands: Errands,
    /// Set for every job, over the config's own: a stage's environment.
    pub env: crate::config::command::Env,
    probes: Mutex<HashMap<Digest, Once<Option<BString>>>>,
    lists: Mutex<HashMap<String, Result<Arc<JobList>>>>,
    contents: Mutex<HashMap<String, Arc<[u8]>>>,
}

impl<'p> World<'p> {
    pub fn new(project: &'p Project, machine: Arc<Machine>) -> Self {
        let (env, probes, lists, contents) = Default::default();
        Self { project, errands: Errands::new(machine), env, probes, lists, contents }
    }

    pub fn machine(&self) -> &Arc<Machine> {
        &self.errands.machine
    }

    pub fn context<'a>(&'a self, suite: &'a Suite, only: Option<&'a [String]>) -> Context<'a> {
        Context { project: self.project, suite, only, commands: self }
    }

    pub fn list(&self, file: &str) -> Result<Arc<JobList>> {
        lock(&self.lists)
            .entry(file.to_owned())
            .or_insert_with(|| JobList::load(&self.project.root, file).map(Arc::new))
            .clone()
    }

    /// A file that holds many cases, read once; empty if it is not a file.
    pub fn content(&self, file: &str) -> Arc<[u8]> {
        let read = || std::fs::read(self.project.root.join(file)).unwrap_or_default().into();
        lock(&self.contents).entry(file.to_owned()).or_insert_with(read).clone()
    }

    /// The lasting directory for an engine's own caches.
    fn engine_dir(&self, engine: &Engine) -> Result<BString> {
        let dir = self.project.make_state_dir(&format!("engines/{}", engine.name.replace(['/', '.'], "_")));
        dir.map(|dir| sys::bytes(&dir).into())
            .map_err(|error| Diagnostic::io("make", "the engine's `{cache}` directory", &error))
    }
}

/// Indexes into the project's suites and engines, and the suite's cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobId {
    pub suite: u32,
    pub case: u32,
    pub engine: u32,
}

impl JobId {
    pub fn same_case(&self, other: &Self) -> bool {
        (self.suite, self.case) == (other.suite, other.case)
    }
}

pub struct Plan<'w> {
    pub world: &'w World<'w>,
    /// For each suite.
    pub cases: Vec<Vec<Case>>,
    /// Entries of ratchets and baselines whose case is gone, if the selection puts up with them.
    pub unknown_entries: Vec<UnknownEntry>,
    /// By suite, then case, then engine.
    pub jobs: Vec<JobId>,
    /// Names the jobs of all shards together.
    pub identity: String,
    /// How many those are.
    pub total: usize,
    /// This shard's number, and how many there are.
    pub shard: Option<[usize; 2]>,
    /// Nothing was left out, by a filter or a shard.
    pub is_whole: bool,
    /// Every suite was read in full, whichever jobs were then picked.
    pub has_all_cases: bool,
}

impl<'w> Plan<'w> {
    pub fn new(world: &'w World<'w>, selection: &Selection) -> Result<Self, Vec<Diagnostic>> {
        let project = world.project;
        if project.suites.is_empty() {
            return Err(Diagnostic::new("the config has no suite")
                .help("add one, such as [suite.lang] with files = \"tests/*.my\"")
                .into());
        }
        let suites = select::by_name(
            "suite",
            &selection.suites,
            &project.suites.iter().map(|s| &*s.name).collect::<Vec<_>>(),
        )?;
        let engines = select::by_name(
            "engine",
            &selection.engines,
            &project.engines.iter().map(|e| &*e.name).collect::<Vec<_>>(),
        )?;
        let only: Option<Vec<String>> =
            selection.filters.iter().map(|filter| filter.path().map(str::to_owned)).collect();
        let only = only.filter(|only| !only.is_empty() && !only.iter().any(String::is_empty));
        let Selection { filters, excludes, tags, shard, .. } = selection;
        let is_whole = filters.is_empty()
            && excludes.is_empty()
            && tags.is_empty()
            && shard.is_none()
            && (suites.len(), engines.len()) == (project.suites.len(), project.engines.len());
        let cases = world.discover(&suites, only.as_deref())?;
        let unknown_entries =
            if only.is_none() { world.unknown_entries(&suites, &cases)? } else { Vec::new() };
        let is_skip_list =
            |file: &str| project.suites.iter().flat_map(|suite| &suite.lists).any(|list| list == file);
        if unknown_entries
            .iter()
            .any(|unknown| !selection.drops_unknown_entries || is_skip_list(&unknown.file))
        {
            return Err(unknown_entries.into_iter().map(|unknown| unknown.problem).collect());
        }
        let mut plan = Self {
            world,
            cases,
            unknown_entries,
            jobs: Vec::new(),
            identity: String::new(),
            total: 0,
            shard: shard.as_ref().map(|shard| [shard.index, shard.count]),
            is_whole,
            has_all_cases: only.is_none() && suites.len() == project.suites.len(),
        };
        let chosen = plan.choose_cases(selection)?;
        let members = shard.as_ref().map(|shard| {
            shard.members(
                &chosen.iter().map(|id| (&*plan.suite(*id).name, &*plan.case(*id).name)).collect::<Vec<_>>(),
            )
        });
        let (mut hasher, mut problems, mut known_tags) = (blake3::Hasher::new(), Vec::new(), BTreeSet::new());
        let compared_tags = || {
            project
                .uses
                .iter()
                .filter(|(name, ..)| name == "tags")
                .filter_map(|(_, tag, at)| Some((tag.as_ref()?, at)))
        };
        let needs_tags = !tags.is_empty() || (is_whole && compared_tags().next().is_some());
        let (mut planned, mut line) = (Vec::new(), Vec::new());
        for (position, case) in chosen.into_iter().enumerate() {
            let suite = plan.suite(case);
            planned.clear();
            for id in suite.engines.iter().map(|engine| JobId { engine: *engine as u32, ..case }) {
                let scope = plan.scope(id);
                let is_wanted = scope.is_planned().and_then(|is_planned| {
                    let own = if needs_tags { scope.list("tags")?.0 } else { Vec::new() };
                    known_tags.extend(own.iter().map(BString::to_string));
                    Ok(is_planned.then(|| engines.contains(&(id.engine as usize)) && has_tags(&own, tags)))
                });
                match is_wanted {
                    Ok(is_wanted) => planned.extend(is_wanted.map(|is_wanted| (id, is_wanted))),
                    Err(problem) if problems.last() == Some(&problem) => {}
                    Err(problem) => problems.push(problem),
                }
            }
            for id in with_peers(suite, &planned) {
                line.clear();
                [&suite.name, &plan.case(id).name, &plan.engine(id).name]
                    .iter()
                    .for_each(|name| line.extend(name.bytes().chain([0])));
                hasher.update(&line);
                plan.total += 1;
                plan.jobs.extend(members.as_ref().is_none_or(|members| members[position]).then_some(id));
            }
        }
        let unknown_tag = |tag: &str| {
            (!known_tags.contains(tag)).then(|| {
                Diagnostic::new(format!("no selected case has the tag `{tag}`")).suggest(tag, &known_tags)
            })
        };
        problems.extend(
            tags.iter()
                .filter(|tag| !tag.starts_with('!') || only.is_none())
                .filter_map(|tag| unknown_tag(tag.trim_start_matches('!'))),
        );
        let is_declared = project
            .suites
            .iter()
            .any(|suite| suite.field("tags").is_some_and(|field| !field.values.is_empty()));
        problems.extend(
            compared_tags()
                .filter(|_| is_whole && !is_declared)
                .filter_map(|(tag, at)| Some(unknown_tag(tag)?.at(at))),
        );
        let may_be_empty = plan.total > 0 && shard.as_ref().is_some_and(|shard| shard.may_be_empty);
        if plan.jobs.is_empty() && problems.is_empty() && !may_be_empty {
            problems.push(Diagnostic::new(if plan.total > 0 {
                "this shard has no jobs"
            } else {
                "no job is selected"
            }));
        }
        plan.identity = hasher.finalize().to_hex()[..32].to_owned();
        if problems.is_empty() { Ok(plan) } else { Err(problems) }
    }

    /// The cases that the filters pick, as ids without an engine.
    fn choose_cases(&self, selection: &Selection) -> Result<Vec<JobId>, Vec<Diagnostic>> {
        let mut is_used = vec![false; selection.filters.len()];
        let mut chosen = Vec::new();
        for (suite, cases) in (0..).zip(&self.cases) {
            for (index, case) in (0..).zip(cases) {
                let mut is_picked = selection.filters.is_empty();
                for (filter, is_used) in selection.filters.iter().zip(&mut is_used) {
                    let matches = filter.matches(case);
                    (is_picked, *is_used) = (is_picked || matches, *is_used || matches);
                }
                if is_picked && !selection.excludes.iter().any(|regex| regex.is_match(&case.name)) {
                    chosen.push(JobId { suite, case: index, engine: 0 });
                }
            }
        }
        let unused = selection.filters.iter().zip(is_used).filter(|(_, is_used)| !is_used);
        let names = || self.cases.iter().flatten().map(|case| &*case.name);
        let problems: Vec<Diagnostic> = unused.map(|(filter, _)| filter.matches_nothing(names())).collect();
        if problems.is_empty() { Ok(chosen) } else { Err(problems) }
    }

    /// Keeps the jobs marked in `wanted`, and those that their verdicts rest on.
    pub fn narrow(&mut self, wanted: &[bool]) {
        let marked: Vec<(JobId, bool)> = self.jobs.iter().copied().zip(wanted.iter().copied()).collect();
        let cases = marked.chunk_by(|(a, _), (b, _)| a.same_case(b));
        self.jobs = cases.flat_map(|case| with_peers(self.suite(case[0].0), case)).collect();
        (self.total, self.shard, self.is_whole) = (self.jobs.len(), None, false);
        self.identity.push_str("-narrowed");
    }

    pub fn suite(&self, id: JobId) -> &'w Suite {
        &self.world.project.suites[id.suite as usize]
    }

    pub fn engine(&self, id: JobId) -> &'w Engine {
        &self.world.project.engines[id.engine as usize]
    }

    pub fn case(&self, id: JobId) -> &Case {
        &self.cases[id.suite as usize][id.case as usize]
    }

    pub fn scope(&self, id: JobId) -> Scope<'_> {
        Scope::new(self.world, self.suite(id), self.engine(id), self.case(id))
    }
}

fn has_tags(own: &[BString], wanted: &[String]) -> bool {
    let has = |tag: &str| own.iter().any(|own| own == tag);
    let mut required = wanted.iter().filter(|tag| !tag.starts_with('!')).peekable();
    (required.peek().is_none() || required.any(|tag| has(tag)))
        && !wanted.iter().filter_map(|tag| tag.strip_prefix('!')).any(has)
}

/// The wanted jobs of one case, and the jobs that they are compared with.
fn with_peers<'a>(suite: &'a Suite, case: &'a [(JobId, bool)]) -> impl Iterator<Item = JobId> + 'a {
    let compares = suite.compares_engines() && case.iter().any(|(_, is_wanted)| *is_wanted);
    let is_peer =
        move |id: &JobId| compares && suite.oracle.is_none_or(|oracle| oracle == id.engine as usize);
    case.iter().filter(move |(id, is_wanted)| *is_wanted || is_peer(id)).map(|(id, _)| *id)
}
