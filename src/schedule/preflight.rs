//! Before any job: are the engines' programs there? After the last: are they still the same?

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use foldhash::HashSet;

use crate::config::Engine;
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::{Action, PRIVATE, environment};
use crate::plan::{Job, Plan, Prepared, Scope};
use crate::sys::{self, files::Stamp};
use crate::text;

/// An engine that skips this many jobs in a row is left to fail in its first real one.
const MOST_TRIED: usize = 200;

const SCRIPTS: [&str; 14] =
    ["py", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "lua", "tcl", "scm", "rkt", "sh", "jar"];

#[derive(Default)]
pub struct Preflight {
    /// Optional engines that are not installed, with the reason.
    pub absent: Vec<(u32, String)>,
    pub tools: Vec<(PathBuf, Option<Stamp>)>,
    /// Engines of one step whose program could be a fork server.
    pub programs: Vec<(u32, PathBuf)>,
}

fn stamp(path: &Path) -> Option<Stamp> {
    std::fs::metadata(path).ok().as_ref().map(Stamp::of)
}

pub fn is_ci() -> bool {
    std::env::var_os("CI")
        .is_some_and(|value| !value.is_empty() && text::truth(sys::bytes(&value)) != Some(false))
}

impl Preflight {
    pub fn check(plan: &Plan, warm_up: bool) -> Result<Self, Vec<Diagnostic>> {
        let (mut preflight, mut problems) = (Self::default(), Vec::new());
        let pairs: HashSet<(u32, u32)> = plan.jobs.iter().map(|id| (id.engine, id.suite)).collect();
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_unstable();
        let (mut warmed, mut refused) = (HashSet::default(), HashSet::default());
        for (engine, suite) in pairs {
            let Some(job) = typical_job(plan, engine, suite).filter(|_| !refused.contains(&engine)) else {
                continue;
            };
            let config = job.scope.engine;
            // First, since it may be what builds the program.
            let cold =
                (warm_up && problems.is_empty() && warmed.insert(engine)).then(|| warm(&job).err()).flatten();
            let found = preflight.find_programs(&job, engine);
            // A server that cannot say is no reason to skip an optional engine.
            plan.world.remote.as_ref().map_or(Ok(()), |remote| remote.check_answered())?;
            let problem = match found {
                Err(missing) if config.optional && !is_ci() => {
                    plan.world
                        .machine()
                        .notice(format!("skipping the optional engine {}: {missing}", config.name));
                    preflight.absent.push((engine, missing));
                    continue;
                }
                _ if cold.is_some() => cold,
                Err(_) if config.warmup.is_some() && !warmed.contains(&engine) => None,
                // A tool that one case names for itself must not keep the others from running.
                Err(_) if matches!(job.task.steps[0].action, Action::Pipelines(_)) => None,
                found => found.err().map(|missing| cannot_run(config, &missing)),
            };
            refused.extend(problem.is_some().then_some(engine));
            problems.extend(problem);
        }
        // A warm-up may have built a tool.
        preflight.tools.iter_mut().for_each(|(path, known)| *known = stamp(path));
        if problems.is_empty() { Ok(preflight) } else { Err(problems) }
    }

    fn find_programs(&mut self, job: &Job, engine: u32) -> Result<(), String> {
        let (root, case) = (&job.scope.world.project.root, job.scope.absolute(&job.scope.case.place.file));
        let mut earlier: Vec<&BString> = Vec::new();
        for (index, step) in job.task.steps.iter().enumerate() {
            let path = |word: &BString| sys::path(&step.dir).join(sys::path(word));
            // Not the case's own file, and not something that the job itself may make.
            let is_given = |word: &&BString| {
                let path = path(word);
                let is_early = index == 0 && job.task.seeds.is_empty();
                !path.starts_with(sys::path(&case))
                    && !earlier.contains(word)
                    && !word.contains_str(PRIVATE)
                    && (is_early || word.starts_with(b"/") || !word.contains(&b'/'))
            };
            if let Some(program) = step.argv().first().filter(is_given) {
                let search_is_private = step.variable("PATH").is_some_and(|path| path.contains_str(PRIVATE));
                let found = match &job.scope.world.remote {
                    Some(remote) => remote.find_program(program, step, &job.task),
                    None => environment::find_program(program, &step.env, &step.dir)
                        .map(Some)
                        .ok_or_else(|| environment::missing_program(program, &step.dir)),
                };
                match found {
                    Ok(Some(found)) => {
                        self.programs.extend((job.task.steps.len() == 1).then(|| (engine, found.clone())));
                        self.tools.push((found, None));
                    }
                    Ok(None) => {}
                    Err(_) if search_is_private && !program.contains(&b'/') => {}
                    Err(_) if is_from_root(root, program) && step.dir.contains_str(PRIVATE) => {
                        return Err(needs_root(program));
                    }
                    Err(missing) => return Err(missing),
                }
            }
            // An interpreter whose script is missing fails just like one that rejects a case.
            let starts_empty = index == 0 && job.task.seeds.is_empty() && step.dir.contains_str(PRIVATE);
            let is_case =
                |word: &BString| path(word).starts_with(sys::path(&case)) || *word == *job.scope.case.name;
            for script in scripts(step.argv(), is_case).filter(is_given) {
                match path(script) {
                    _ if starts_empty && is_script(script) && is_from_root(root, script) => {
                        return Err(needs_root(script));
                    }
                    file if !file.starts_with(root) => {}
                    // A relative word may be no path at all, or one that the case gives.
                    _ if !script.starts_with(b"/") => {}
                    file if file.is_file() => self.tools.push((file, None)),
                    file if !file.exists() => {
                        return Err(format!("`{}` does not exist", file.display()));
                    }
                    _ => {}
                }
            }
            earlier.extend(step.argv().iter().skip(1));
        }
        Ok(())
    }

    pub fn changed_tools(&self) -> impl Iterator<Item = PathBuf> {
        self.tools.iter().filter(|(path, known)| stamp(path) != *known).map(|(path, _)| path.clone())
    }
}

/// One that runs the engine's own steps.
fn typical_job<'a>(plan: &'a Plan, engine: u32, suite: u32) -> Option<Box<Job<'a>>> {
    let ids = plan.jobs.iter().filter(|id| (id.engine, id.suite) == (engine, suite));
    ids.take(MOST_TRIED).find_map(|id| match plan.scope(*id).prepare() {
        Ok(Prepared::Run(job)) if job.is_typical => Some(job),
        _ => None,
    })
}

fn cannot_run(engine: &Engine, missing: &str) -> Diagnostic {
    let mut problem = Diagnostic::new(format!("the engine {} cannot run: {missing}", engine.name));
    problem.help = engine.optional.then(|| "an optional engine is required when `CI` is set".into());
    problem.at(&engine.place)
}

/// The words that an interpreter may run: its first argument, and scripts named before the case's file.
fn scripts(argv: &[BString], is_case: impl Fn(&BString) -> bool) -> impl Iterator<Item = &BString> {
    let is_interpreter = argv.first().is_some_and(|program| !program.contains(&b'/'));
    let pairs = argv.windows(2).enumerate().take_while(move |(_, pair)| !is_case(&pair[1]));
    pairs.filter_map(move |(index, pair)| {
        let is_output = pair[0] == "-o" || pair[0].starts_with(b"--out");
        ((index == 0 && is_interpreter) || (is_script(&pair[1]) && !is_output)).then_some(&pair[1])
    })
}

fn is_script(word: &[u8]) -> bool {
    word.rsplit_once_str(".").is_some_and(|(_, end)| SCRIPTS.iter().any(|known| known.as_bytes() == end))
}

fn is_from_root(root: &Path, word: &[u8]) -> bool {
    !word.starts_with(b"/") && root.join(sys::path(word)).is_file()
}

fn needs_root(word: &[u8]) -> String {
    format!("jobs do not run in the root, so `{0}` must be written `{{root}}/{0}`", text::visible(word))
}

fn warm(job: &Job) -> Result<()> {
    let Some(command) = &job.scope.engine.warmup else { return Ok(()) };
    // It runs on this machine, wherever the job will.
    let here = Scope::new(job.scope.world, job.scope.suite, job.scope.engine, job.scope.case);
    let mut task = job.scope.errand(command)?;
    (task.steps[0].timeout, task.steps[0].env) = (None, here.environment(None)?);
    let outcome = job.scope.world.errands.run(&task);
    if outcome.ending.is_success() {
        return Ok(());
    }
    let mut problem =
        Diagnostic::new(format!("the warm-up of {} failed: {}", job.scope.engine.name, outcome.ending));
    problem.help = (!outcome.stderr.is_empty()).then(|| text::tail(&outcome.stderr, 20));
    Err(problem.at(&job.scope.engine.place))
}
