//! `bisect`: finds the commit since which a case fails.
//!
//! Each commit is built in a worktree and tried with today's config and today's case.

use std::path::Path;

use super::failure::Failure;
use super::git::{GIT_VARIABLES, git, resolve};
use super::lab::Lab;
use super::worktree::Worktree;
use super::{Means, Problems, Subject, candidate, save};
use crate::config::Project;
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::{Process, Task, environment};
use crate::judge::Verdict;
use crate::report::terminal::{BOLD, GREEN, RED, YELLOW, paint};
use crate::report::{Conclusion, Console};
use crate::{paths, sys, text};

pub struct Request<'a> {
    pub project: &'a Project,
    pub subject: Subject,
    pub good: Option<&'a str>,
    pub bad: &'a str,
    pub build: Option<&'a str>,
    /// Reads today's config as if it stood in another root.
    pub load: &'a dyn Fn(&Path) -> Result<Project, Problems>,
    pub means: Means<'a>,
}

/// How the case went at one commit.
enum Seen {
    Passes,
    Fails(Failure, String),
    Untestable(Diagnostic),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Good,
    Bad,
    Skip,
}

struct Bisection<'a> {
    request: &'a Request<'a>,
    tree: Worktree,
    /// Every commit that was tried.
    marks: Vec<(String, Mark)>,
}

pub fn bisect(request: &Request) -> Result<Conclusion, Problems> {
    let root = &request.project.root;
    let prefix = git(root, &["rev-parse", "--show-prefix"]).map_err(|problem| {
        Diagnostic::new("bisect needs a git repository").help(problem.help.unwrap_or(problem.message))
    })?;
    let bad = resolve(root, request.bad)?;
    let good = request.good.map(|good| resolve(root, good)).transpose()?;
    if good
        .as_ref()
        .is_some_and(|good| *good == bad || git(root, &["merge-base", "--is-ancestor", good, &bad]).is_err())
    {
        return Err(Diagnostic::new("the good commit must be an ancestor of the bad one").into());
    }
    let tree = Worktree::new(root, &prefix, request.means.scratch, &bad)?;
    match (Bisection { request, tree, marks: Vec::new() }).run(good, bad) {
        _ if request.means.cancel.is_raised() => Ok(Conclusion::Interrupted),
        result => result.map(|()| Conclusion::Green).map_err(Into::into),
    }
}

impl Bisection<'_> {
    fn run(&mut self, good: Option<String>, bad: String) -> Result<()> {
        let failure = self.failure_at(&bad)?;
        let good = match good {
            Some(good) if self.mark(&good, &failure)? == Mark::Good => good,
            Some(_) => return Err(no_good_commit("the case does not pass at the good commit")),
            None => self.find_good(&bad, &failure)?,
        };
        let mut step = self.tree.git(&["bisect", "start", "--no-checkout", &bad, &good]);
        loop {
            let suspects = self.tree.git(&[
                "rev-list",
                "--topo-order",
                "refs/bisect/bad",
                "--not",
                "--glob=refs/bisect/good-*",
            ])?;
            let suspects: Vec<&str> = suspects.lines().collect();
            // git fails when only skipped commits are left, so this comes first.
            if suspects.iter().skip(1).all(|commit| self.known(commit) == Some(Mark::Skip)) {
                return self.conclude(&suspects);
            }
            step?;
            let commit = self.tree.git(&["rev-parse", "BISECT_HEAD"])?;
            let mark = self.mark(&commit, &failure)?;
            step = self.tree.git(&["bisect", mark.name(), &commit]);
        }
    }

    fn failure_at(&mut self, bad: &str) -> Result<Failure> {
        let title = self.tree.title(bad)?;
        let (failure, reason) = match self.try_commit(bad)? {
            Seen::Fails(failure, reason) => (failure, reason),
            Seen::Passes => {
                return Err(Diagnostic::new(format!("the case passes at the bad commit, {title}"))
                    .help("only what is committed is built"));
            }
            Seen::Untestable(mut problem) => {
                problem.message = format!("the bad commit, {title}, cannot be tested: {}", problem.message);
                if self.request.build.is_none() {
                    problem.help.get_or_insert("set `build` in the config, or give --build".into());
                }
                return Err(problem);
            }
        };
        self.record(bad, Mark::Bad, &reason)?;
        Ok(failure)
    }

    /// Looks back along first parents in steps that double.
    fn find_good(&mut self, bad: &str, failure: &Failure) -> Result<String> {
        let history = self.tree.git(&["rev-list", "--first-parent", bad])?;
        let history: Vec<&str> = history.lines().collect();
        let distances = std::iter::successors(Some(1), |distance| Some(distance * 2));
        let near = distances.take_while(|distance| *distance < history.len());
        // A project's first commits seldom build, so the way back from them is tried too.
        let far = near.clone().map(|distance| history.len() - distance);
        for commit in near.chain(far).map(|distance| history[distance]) {
            if self.known(commit).is_none() && self.mark(commit, failure)? == Mark::Good {
                return Ok(commit.to_owned());
            }
        }
        Err(no_good_commit("the case passes at none of the earlier commits that were tried"))
    }

    fn known(&self, commit: &str) -> Option<Mark> {
        self.marks.iter().find(|(known, _)| known == commit).map(|(_, mark)| *mark)
    }

    /// A commit at which the case fails in some other way says nothing of this failure.
    fn mark(&mut self, commit: &str, sought: &Failure) -> Result<Mark> {
        if let Some(mark) = self.known(commit) {
            return Ok(mark);
        }
        let (mark, reason) = match self.try_commit(commit)? {
            Seen::Passes => (Mark::Good, String::new()),
            Seen::Untestable(problem) => (Mark::Skip, problem.message),
            Seen::Fails(failure, reason) => {
                let now = |engine| failure.0.iter().find(|symptom| symptom.engine == engine);
                let pairs: Vec<_> = sought.red().map(|then| (then, now(then.engine.clone()))).collect();
                if pairs.iter().any(|(then, now)| now.is_some_and(|now| now.is_like(then))) {
                    (Mark::Bad, String::new())
                } else if pairs.iter().all(|(_, now)| now.is_some_and(|now| now.verdict == Verdict::Pass)) {
                    (Mark::Good, String::new())
                } else {
                    (Mark::Skip, format!("it fails in another way: {reason}"))
                }
            }
        };
        self.record(commit, mark, &reason).map(|()| mark)
    }

    fn record(&mut self, commit: &str, mark: Mark, reason: &str) -> Result<()> {
        let style = [GREEN, RED, YELLOW][mark as usize];
        let reason = if reason.is_empty() { String::new() } else { format!(" ({reason})") };
        Console::default().print(format!(
            "{} {}{reason}",
            paint(style, format!("{:4}", mark.name())),
            self.tree.title(commit)?
        ));
        self.marks.push((commit.to_owned(), mark));
        Ok(())
    }

    fn conclude(&self, suspects: &[&str]) -> Result<()> {
        let [commit] = suspects else {
            let titles: Vec<String> =
                suspects.iter().map(|commit| self.tree.title(commit)).collect::<Result<_>>()?;
            let message = format!(
                "the first bad commit is one of {}, since the others cannot be tested",
                suspects.len()
            );
            return Err(Diagnostic::new(message).help(titles.join("\n")));
        };
        let shown =
            self.tree.git(&["show", "--stat", "--no-show-signature", "--format=%s%n%an, %as", commit])?;
        let headline = paint(BOLD, format!("the first bad commit is {commit}"));
        Console::default().print(format!("\n{headline}\n{}", text::visible_lines(shown.as_bytes())));
        Ok(())
    }

    fn try_commit(&self, commit: &str) -> Result<Seen> {
        self.tree.check_out(commit)?;
        let seen = self.build().and_then(|()| self.bring_case()).and_then(|()| self.run_case());
        match self.request.means.cancel.is_raised() {
            true => Err(Diagnostic::new(crate::judge::INTERRUPTED)),
            false => Ok(seen.unwrap_or_else(Seen::Untestable)),
        }
    }

    /// With the caller's whole environment, and no timeout.
    fn build(&self) -> Result<()> {
        let Some(build) = self.request.build else { return Ok(()) };
        let mut env = Vec::new();
        environment::pass(&mut env, "*");
        env.retain(|entry| {
            !GIT_VARIABLES.iter().any(|name| entry.starts_with(format!("{name}=").as_bytes()))
        });
        let process =
            Process { argv: ["sh", "-c", build].map(Into::into).into(), merge: true, ..Process::default() };
        let task = Task::errand(process, sys::bytes(&self.tree.root).into(), env, None);
        let outcome = self.request.means.world(self.request.project)?.errands.run(&task);
        match outcome.ending.is_success() {
            true => Ok(()),
            false => Err(Diagnostic::new("it does not build").help(format!(
                "the build {}\n{}",
                outcome.ending,
                text::tail(&outcome.stdout, 20)
            ))),
        }
    }

    /// Copies the case as it is today into the worktree, where it may be older or missing.
    fn bring_case(&self) -> Result<()> {
        let Request { project, subject, .. } = self.request;
        let lists = &project.suites[subject.suite as usize].lists;
        // What the case imports may be the very thing that changed, so a commit's own copy stays.
        let imports =
            subject.file.as_ref().map(|file| candidate::imports(&project.root, file)).unwrap_or_default();
        let own = subject.files().chain(lists.iter().map(String::as_str));
        let missing = imports.iter().map(String::as_str).filter(|path| !self.tree.root.join(path).exists());
        let walk = |path| {
            ignore::WalkBuilder::new(project.root.join(path)).standard_filters(false).build().flatten()
        };
        for entry in own.chain(missing).flat_map(walk).filter(|entry| entry.path().is_file()) {
            let copy = paths::tidy(&self.tree.root.join(paths::relative(entry.path(), &project.root)));
            let failed = |error| Diagnostic::io("copy", entry.path().display(), &error);
            let content = std::fs::read(entry.path()).map_err(failed)?;
            if copy.starts_with(&self.tree.top) && std::fs::read(&copy).ok().as_ref() != Some(&content) {
                // It may be a link that leads out of the worktree.
                _ = std::fs::remove_file(&copy);
                save::write(&copy, &content)?;
                std::fs::set_permissions(&copy, entry.path().metadata().map_err(failed)?.permissions())
                    .map_err(failed)?;
            }
        }
        Ok(())
    }

    fn run_case(&self) -> Result<Seen> {
        let Request { means, load, subject, .. } = self.request;
        let first = |mut problems: Problems| problems.swap_remove(0);
        let mut project = load(&self.tree.root).map_err(first)?;
        let subject = Subject {
            case: candidate::without_xfail(&mut project.suites[subject.suite as usize], &subject.case),
            ..subject.clone()
        };
        let world = means.world(&project)?;
        let lab = Lab::open(&world, means.pool, subject).map_err(first)?;
        lab.run_alone(lab.case(), |jobs| {
            let red = jobs.ran.iter().find(|job| !job.judgement.verdict.is_green());
            let broken = jobs.unrun.iter().find(|(_, record)| record.verdict != Verdict::Skip);
            match (red, broken) {
                (_, Some((_, record))) => Err(Diagnostic::new(&*record.reason)),
                (Some(job), _) => Ok(Seen::Fails(
                    Failure::of(jobs.ran),
                    format!("{}: {}", job.job.scope.engine.name, job.judgement.reason),
                )),
                _ if jobs.ran.iter().any(|job| job.judgement.verdict == Verdict::Pass) => Ok(Seen::Passes),
                _ => Err(Diagnostic::new("every job is skipped")),
            }
        })
    }
}

impl Mark {
    fn name(self) -> &'static str {
        ["good", "bad", "skip"][self as usize]
    }
}

fn no_good_commit(message: &str) -> Diagnostic {
    Diagnostic::new(message).help("name one with --good; and check that the engines are found through `{root}`, or each commit runs the same ones")
}
