//! `watch`: runs again when something changes. The cache works out which jobs that affects.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use notify::{EventKind, RecursiveMode, Watcher};

use super::args::WatchArgs;
use super::{Outcome, Problems, Session, print_problems, run};
use crate::diagnostic::Diagnostic;
use crate::digest::{Digest, digest};
use crate::report::{Conclusion, Console, Reports};

/// Editors and linkers write in bursts.
const QUIET: Duration = Duration::from_millis(100);
/// A file that changes in this many rounds in a row is taken for the tests' own output.
const MOST_ECHOES: usize = 3;

type Events = Receiver<notify::Result<notify::Event>>;

struct Watch {
    watcher: notify::RecommendedWatcher,
    events: Events,
    dirs: HashSet<PathBuf>,
    /// Directories of the project, where any file matters.
    sources: HashSet<PathBuf>,
    /// What jobs read, wherever it is.
    inputs: HashSet<PathBuf>,
    /// Files that changed while a round ran: their content, and in how many rounds in a row.
    echoes: HashMap<PathBuf, (Option<Digest>, usize)>,
}

pub fn watch(mut session: Session, args: &WatchArgs) -> Outcome {
    let (sender, events) = mpsc::channel();
    let failed = |error: notify::Error| Diagnostic::new(format!("cannot watch for changes: {error}"));
    let watcher = notify::recommended_watcher(sender).map_err(failed)?;
    let (dirs, sources, inputs, echoes) = Default::default();
    let mut watch = Watch { watcher, events, dirs, sources, inputs, echoes };
    while !session.cancel.is_raised() {
        watch.add_project(&session.project.root).map_err(failed)?;
        match round(&mut session, args) {
            Ok(inputs) => watch.add_inputs(inputs, &session.project.root).map_err(failed)?,
            Err(problems) => {
                print_problems(&problems);
                Reports::abandon(&args.run.output.report, &problems, session.cancel.is_raised());
            }
        }
        let mut changed = watch.changes_during_round();
        if changed.is_none() && !session.cancel.is_raised() {
            Console::default().print("Watching for changes; Ctrl-C ends.");
        }
        while changed.is_none() && !session.cancel.is_raised() {
            changed = watch.changes().into_iter().next();
            watch.echoes.clear();
        }
        let shown = changed.map(|path| crate::paths::relative(&path, &session.project.root));
        shown.inspect(|path| {
            Console::default().print(format!("\n{} changed", crate::text::visible(path.as_bytes())))
        });
    }
    Ok(Conclusion::Interrupted)
}

/// Builds and runs. Gives the files that the run depends on.
fn round(session: &mut Session, args: &WatchArgs) -> Result<Vec<PathBuf>, Problems> {
    session.project = Session::load_project(&session.args, &session.cwd)?;
    if let Some(build) = args.build.as_ref().or(session.project.build.as_ref()) {
        let status =
            std::process::Command::new("sh").args(["-c", build]).current_dir(&session.project.root).status();
        if !status.map_err(|error| Diagnostic::io("run", "the build", &error))?.success() {
            return Err(Diagnostic::new("the build failed, so no job ran").into());
        }
    }
    let world = session.world(Some(&args.run.exec))?;
    let report = run::run_in(session, &world, &args.run)?;
    Ok(world.machine().cache.iter().flat_map(|cache| cache.inputs()).chain(report.tools).collect())
}

impl Watch {
    fn add_dir(&mut self, dir: &Path) -> notify::Result<()> {
        match self.dirs.insert(dir.to_owned()).then(|| self.watcher.watch(dir, RecursiveMode::NonRecursive)) {
            Some(Err(error)) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => Err(error),
            Some(Err(_)) => Ok(_ = self.dirs.remove(dir)),
            _ => Ok(()),
        }
    }

    fn add_project(&mut self, root: &Path) -> notify::Result<()> {
        let walk = ignore::WalkBuilder::new(root)
            .require_git(false)
            .filter_entry(|entry| entry.path().is_dir())
            .build();
        self.sources = walk.flatten().map(ignore::DirEntry::into_path).collect();
        self.sources.clone().iter().try_for_each(|dir| self.add_dir(dir))
    }

    fn add_inputs(&mut self, inputs: Vec<PathBuf>, root: &Path) -> notify::Result<()> {
        let state = root.join(".crosscheck");
        for input in inputs.into_iter().filter(|input| !input.starts_with(&state)) {
            input.parent().map_or(Ok(()), |dir| self.add_dir(dir))?;
            self.inputs.insert(input);
        }
        Ok(())
    }

    /// The files that change until all is quiet.
    fn changes(&mut self) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        let mut deadline = std::time::Instant::now() + QUIET;
        while let Ok(event) =
            self.events.recv_timeout(deadline.saturating_duration_since(std::time::Instant::now()))
        {
            let Some(event) = event.ok().filter(|event| !matches!(event.kind, EventKind::Access(_))) else {
                continue;
            };
            for path in event.paths {
                if matches!(event.kind, EventKind::Remove(_)) {
                    self.dirs.remove(&path);
                }
                let is_hidden =
                    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
                if self.inputs.contains(&path)
                    || (!is_hidden && path.parent().is_some_and(|dir| self.sources.contains(dir)))
                {
                    changed.push(path);
                    deadline = std::time::Instant::now() + QUIET;
                }
            }
        }
        changed
    }

    /// A save during a round deserves another; what the build and the tests write does not, forever.
    fn changes_during_round(&mut self) -> Option<PathBuf> {
        let before = std::mem::take(&mut self.echoes);
        let mut news = None;
        for path in self.changes().into_iter().collect::<std::collections::BTreeSet<_>>() {
            let content = std::fs::read(&path).ok().map(|bytes| digest(&bytes));
            let (known, rounds) = before.get(&path).copied().unwrap_or_default();
            if content != known && rounds < MOST_ECHOES {
                news.get_or_insert_with(|| path.clone());
            }
            self.echoes.insert(path, (content, rounds + 1));
        }
        news
    }
}
