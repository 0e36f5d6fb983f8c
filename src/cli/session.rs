//! What every command that works on a project starts from.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::args::{ExecArgs, ProjectArgs, SelectArgs};
use super::{Problems, environment};
use crate::cache::Cache;
use crate::config::{self, Project};
use crate::diagnostic::Diagnostic;
use crate::exec::Machine;
use crate::exec::remote::Remote;
use crate::plan::{Filter, Plan, Selection, World};
use crate::report::{Console, Terminal, failure};
use crate::schedule::{self, History, Options, Pool, ThisMachine};
use crate::sys::{self, signals::Cancel};
use crate::text;

const CACHE_SIZE: u64 = 2 << 30;

pub struct Session {
    pub project: Project,
    pub cwd: PathBuf,
    pub cancel: Cancel,
    pub args: ProjectArgs,
    pub jobserver: Option<jobserver::Client>,
}

impl Session {
    pub fn load_project(args: &ProjectArgs, cwd: &std::path::Path) -> Result<Project, Problems> {
        let mut project = Project::load(&args.config.clone().map_or_else(|| config::find(cwd), Ok)?)?;
        environment::override_variables(&mut project, &args.var, cwd)?;
        Ok(project)
    }

    /// A fresh view of the disk. Without `exec` there is no cache.
    pub fn world(&self, exec: Option<&ExecArgs>) -> Result<World<'_>, Problems> {
        self.world_until(exec, self.cancel.clone())
    }

    /// Like [`Session::world`], with its own request to stop.
    pub fn world_until(&self, exec: Option<&ExecArgs>, cancel: Cancel) -> Result<World<'_>, Problems> {
        let project = &self.project;
        let cache = exec.filter(|exec| !exec.no_cache).and_then(|exec| {
            // In a read-only tree nothing can be stored, so tracing would be wasted.
            let own = project.make_state_dir("cache").ok();
            Cache::open(
                exec.cache_dir.as_ref().map(|dir| dir.join("crosscheck-1")).or(own)?,
                &project.root,
                exec.cache_size.unwrap_or(CACHE_SIZE),
            )
        });
        let scratch = exec.and_then(|exec| exec.scratch_dir.as_deref());
        let mut world = World::new(project, Machine::new(&project.root, scratch, cancel, cache)?);
        match exec {
            Some(ExecArgs { server: Some(server), jobs, .. }) => {
                world.remote = Some(Remote::new(server.clone(), world.machine().clone(), *jobs));
            }
            Some(exec) => exec.remote.refuse()?,
            None => {}
        }
        Ok(world)
    }

    pub fn selection(&self, args: &SelectArgs) -> Result<Selection, Problems> {
        Ok(Selection {
            filters: args
                .filter
                .iter()
                .map(|text| Filter::parse(text, &self.cwd, &self.project.root))
                .collect(),
            excludes: args.exclude.clone(),
            engines: args.engine.clone(),
            suites: args.suite.clone(),
            tags: args.tag.clone(),
            shard: args.shard.load()?,
            drops_unknown_entries: args.drops_unknown_entries,
        })
    }

    pub fn plan<'w>(&self, world: &'w World<'w>, args: &SelectArgs) -> Result<Plan<'w>, Problems> {
        let mut plan = Plan::new(world, &self.selection(args)?)?;
        if args.failed {
            let history = History::open(&self.project);
            let failed: Vec<bool> =
                plan.jobs.iter().map(|id| history.get(schedule::names(&plan, *id)).failed).collect();
            plan.narrow(&failed);
            if plan.jobs.is_empty() {
                return Err(Diagnostic::new("no selected job failed when it last ran").into());
            }
        }
        Ok(plan)
    }

    pub fn pool(&self, exec: &ExecArgs) -> Pool {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Pool::new(exec.jobs.map_or_else(cores, usize::from), self.jobserver.clone())
    }

    pub fn options<'a>(&self, exec: &'a ExecArgs, pool: &'a Pool) -> Options<'a> {
        Options {
            pool,
            backend: exec.server.as_deref().map_or(&ThisMachine, |server| server),
            retries: exec.retries,
            fail_fast: false,
            ratchets: true,
            inspect: None,
        }
    }

    pub fn terminal(&self, console: Console, exec: &ExecArgs) -> Terminal {
        Terminal::new(console, exec.verbose, self.command(&typed_name()))
    }

    /// The start of a command that, typed where this one was, works on the same project.
    pub fn invocation(&self) -> String {
        self.invocation_of(&typed_name())
    }

    pub fn invocation_of(&self, program: &OsStr) -> String {
        failure::with_variables(&self.command(program), &self.project.overrides)
    }

    /// Less the variables, which a report brings along.
    fn command(&self, program: &OsStr) -> String {
        let mut words = vec![sys::bytes(program)];
        for (option, path) in [("-C", &self.args.dir), ("--config", &self.args.config)] {
            words.extend(path.iter().flat_map(|path| [option.as_bytes(), sys::bytes(path)]));
        }
        words.into_iter().map(text::quote).collect::<Vec<_>>().join(" ")
    }
}

fn typed_name() -> OsString {
    std::env::args_os().next().unwrap_or("crosscheck".into())
}
