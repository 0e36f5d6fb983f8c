//! `reduce`: from a failing case to a small file that fails in the same way.

use std::path::Path;
use std::time::{Duration, Instant};

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::failure::{self, Finding, Outcome};
use super::lab::{Jobs, Lab};
use super::reducer::{Confirmation, Reducer};
use super::{Means, Problems, Subject, candidate, save};
use crate::config::{ACCEPTS, Command, Kind, Project};
use crate::diagnostic::{Diagnostic, Result};
use crate::judge::Verdict;
use crate::report::{Conclusion, Console, Status};
use crate::{paths, sys, text};

pub struct Request<'a> {
    pub subject: Subject,
    /// In place of the validity commands of the suite's fuzzers.
    pub valid: Option<Command>,
    pub means: Means<'a>,
}

pub struct Output<'a> {
    pub file: &'a Path,
    pub time: Option<Duration>,
    /// Where a test script for other reducers goes, and how it starts this command again.
    pub script: Option<(&'a Path, String)>,
}

/// All that a test script needs to know of the original's failure.
#[derive(Serialize, Deserialize)]
struct Goal {
    agree: Vec<String>,
    finding: Finding,
}

/// The case as `run` sees it.
struct Original {
    source: BString,
    /// Why it fails, if it does.
    complaint: Option<String>,
    /// What it fails on, and engines could be compared on.
    agree: Vec<String>,
}

pub fn reduce(mut project: Project, request: &Request, output: &Output) -> Result<Conclusion, Problems> {
    let started = Instant::now();
    let case = &request.subject.case;
    for file in [output.file].into_iter().chain(output.script.as_ref().map(|script| script.0)) {
        refuse_own_file(&project, &request.subject, file)?;
    }
    let original = Original::of(&project, request)?;
    let subject = generalize(&mut project, &request.subject, &original.agree);
    let world = request.means.world(&project)?;
    let lab = Lab::open(&world, request.means.pool, subject)?;
    let valid = validity_commands(&project, request);
    let reducer = Reducer { lab: &lab, valid: &valid, deadline: output.time.map(|time| started + time) };
    let finding = match establish(&reducer, &original) {
        _ if lab.is_cancelled() => return Ok(Conclusion::Interrupted),
        finding => finding.map_err(|problem| problem.at(&case.place))?,
    };
    save::write(output.file, &original.source)?;
    if let Some((file, command)) = &output.script {
        write_script(file, command, output.file, &Goal { agree: original.agree, finding: finding.clone() })?;
    }
    let status = Status::new(Console { on_stderr: true }, None);
    let reduced = reducer.reduce(&finding, original.source.clone(), &mut |source| {
        status.show(|| format!("reducing: {}", size(source)));
        save::write(output.file, source)
    })?;
    drop(status);

    let console = Console::default();
    if !lab.is_cancelled() {
        let small = candidate::with_source(lab.case(), reduced.source.clone());
        console.print(excerpt(&reduced.source) + &lab.run_alone(&small, failure::describe));
    }
    let inputs = lab.case().fields.iter().filter(|field| &*field.name != candidate::SOURCE);
    let notes = [
        inputs
            .map(|field| format!("`{}`", field.name))
            .reduce(|all, name| all + ", " + &name)
            .map(|names| format!("it ran with the case's {names}")),
        reduced
            .has_backed_off
            .then(|| "a smaller source failed once but not again: the failure is flaky there".into()),
        (!reduced.is_complete).then(|| "it was stopped early, and this is the best so far".into()),
    ];
    for note in world.machine().take_notices().into_iter().chain(notes.into_iter().flatten()) {
        console.print(format!("note: {note}"));
    }
    let [from, to] = [&original.source, &reduced.source].map(|source| size(source));
    let (tests, time) = (text::count(reduced.tests, "test"), text::seconds(started.elapsed()));
    console.print(format!(
        "wrote {}: {to}, from {from} ({tests}, {time})",
        text::visible(sys::bytes(output.file))
    ));
    Ok(Conclusion::Green)
}

/// What a test script asks: does `file` fail as the original did?
pub fn check(
    mut project: Project,
    request: &Request,
    goal: &str,
    file: &Path,
) -> Result<Conclusion, Problems> {
    let goal: Goal = serde_json::from_str(goal)
        .map_err(|error| Diagnostic::new(format!("the goal is damaged: {error}")))?;
    let source = std::fs::read(file).map_err(|error| Diagnostic::io("read", file.display(), &error))?;
    let subject = generalize(&mut project, &request.subject, &goal.agree);
    let world = request.means.world(&project)?;
    let lab = Lab::open(&world, request.means.pool, subject)?;
    let reducer = Reducer { lab: &lab, valid: &validity_commands(&project, request), deadline: None };
    Ok(reducer
        .first_failing(&goal.finding, &[source.into()])?
        .map_or(Conclusion::Failed, |_| Conclusion::Green))
}

impl Original {
    fn of(project: &Project, request: &Request) -> Result<Self, Problems> {
        let world = request.means.world(project)?;
        let lab = Lab::open(&world, request.means.pool, request.subject.clone())?;
        let source = candidate::source(&lab.scope(lab.case()))?;
        let all_verdicts = |jobs: Jobs| jobs.ran.iter().map(|job| job.judgement.verdict).collect::<Vec<_>>();
        let (complaint, agree, verdicts) = lab.run_alone(lab.case(), |jobs| {
            let failed =
                jobs.ran.iter().find(|job| !matches!(job.judgement.verdict, Verdict::Pass | Verdict::Skip));
            (
                failed.map(|job| format!("{}: {}", job.job.scope.engine.name, job.judgement.reason)),
                disputed(jobs),
                all_verdicts(jobs),
            )
        });
        if complaint.is_some() && !verdicts.contains(&Verdict::Timeout) {
            let again = lab.map(&[(); 2], |()| lab.run_alone(lab.case(), all_verdicts));
            if again.iter().any(|others| *others != verdicts) && !lab.is_cancelled() {
                return Err(flaky("its verdicts differ from run to run").at(&lab.case().place).into());
            }
        }
        Ok(Self { source, complaint, agree })
    }
}

/// The fields that some engine gets wrong, of those on which engines can be compared.
fn disputed(jobs: Jobs) -> Vec<String> {
    let mut fields = Vec::new();
    for job in jobs.ran.iter().filter(|job| !job.judgement.mismatches.is_empty()) {
        let is_comparable = |name: &&str| {
            let check = job.job.scope.suite.field(name).and_then(|field| field.check.as_ref());
            *name == "exit" || check.is_some_and(|check| check.kind == Kind::Equals)
        };
        let named = job.judgement.mismatches.iter().filter_map(|mismatch| mismatch.field.as_deref());
        fields.extend(named.filter(is_comparable).chain(job.job.expect.reject.as_ref().map(|_| ACCEPTS)));
    }
    fields.into_iter().map(str::to_owned).collect()
}

fn generalize(project: &mut Project, subject: &Subject, agree: &[String]) -> Subject {
    let (suite, file) = (&mut project.suites[subject.suite as usize], subject.file.as_deref());
    candidate::generalize(suite, file.map_or(candidate::SOURCE, paths::name), agree);
    let mut case = candidate::without_expectations(suite, &subject.case);
    if let Some(file) = file {
        case = candidate::with_source_file(&case, file);
        candidate::bring(suite, &candidate::imports(&project.root, file));
    }
    Subject { case, ..subject.clone() }
}

fn validity_commands<'a>(project: &'a Project, request: &'a Request) -> Vec<&'a Command> {
    let fuzzers = project.fuzzers.iter().filter(|fuzzer| fuzzer.suite == request.subject.suite as usize);
    match &request.valid {
        Some(command) => vec![command],
        None => fuzzers.filter_map(|fuzzer| fuzzer.valid.as_ref()).collect(),
    }
}

/// The failure to keep, or why there is none that a smaller source could have too.
fn establish(reducer: &Reducer, original: &Original) -> Result<Finding> {
    let lab = reducer.lab;
    let finding = match reducer.confirm(&original.source) {
        Confirmation::Steady(finding) => finding,
        Confirmation::Flaky(how) => return Err(flaky(&how)),
        Confirmation::Absent(outcome) => return Err(explain_absence(lab, original, outcome)),
    };
    if !reducer.is_valid(&original.source)? {
        return Err(Diagnostic::new("the validity command refuses the case as it is")
            .help("`--valid true` reduces without that check"));
    }
    if reducer.first_failing(&finding, &[BString::default()])?.is_some() {
        return Err(Diagnostic::new("an empty source fails in the same way, so there is nothing to reduce")
            .help("the cause is in an engine's set-up, or its commands do not use `{source}`"));
    }
    Ok(finding)
}

fn flaky(how: &str) -> Diagnostic {
    Diagnostic::new(format!("the failure is flaky: {how}"))
}

fn explain_absence(lab: &Lab, original: &Original, outcome: Outcome) -> Diagnostic {
    let fails_in_place = lab.run_alone(lab.case(), Outcome::of).failure().is_some();
    match (&original.complaint, outcome) {
        _ if fails_in_place => Diagnostic::new("the case fails, but a copy of its source in scratch does not")
            .help("it is flaky, or it needs files by their place; the suite's `copy` can bring those along"),
        (_, Outcome::Discarded(why)) if original.complaint.is_none() => {
            Diagnostic::new(format!("the case cannot be judged: {why}"))
        }
        (None, _) => Diagnostic::new("the case does not fail, so there is nothing to reduce"),
        (Some(complaint), _) => Diagnostic::new(format!("only a stored expectation defines this failure ({complaint})"))
            .help("that says nothing of a smaller program: reducing needs a crash, a hang, or engines that disagree"),
    }
}

fn refuse_own_file(project: &Project, subject: &Subject, file: &Path) -> Result<()> {
    let Ok(target) = file.canonicalize() else { return Ok(()) };
    let mut own = subject.files();
    match own.any(|own| project.root.join(own).canonicalize().is_ok_and(|own| own == target)) {
        true => Err(Diagnostic::new(format!("{} is part of the case, which is left alone", file.display()))
            .help("choose another file")),
        false => Ok(()),
    }
}

/// C-Vise runs it in a directory that holds the candidate under the output's name.
fn write_script(file: &Path, command: &str, output: &Path, goal: &Goal) -> Result<()> {
    let goal = serde_json::to_vec(goal).expect("plain data serialises");
    let (goal, name) = (text::quote(&goal), text::quote(sys::bytes(output.file_name().unwrap_or_default())));
    let script = format!(
        "#!/bin/sh\n# Succeeds if the file in the current directory fails as the original did.\n\
         exec {command} --candidate \"$PWD\"/{name} --goal {goal}\n"
    );
    save::write(file, script.as_bytes())?;
    sys::files::set_mode(file, 0o755).map_err(|error| Diagnostic::io("write", file.display(), &error))
}

pub(super) fn size(source: &[u8]) -> String {
    format!("{} in {}", text::count(source.len(), "byte"), text::count(source.lines().count(), "line"))
}

/// The start of a source, for showing.
pub(super) fn excerpt(source: &[u8]) -> String {
    const MOST_LINES: usize = 30;
    let lines = source.split_str("\n").take(source.lines().count()).map(|line| text::brief(line, 200));
    let more = source.lines().nth(MOST_LINES).map(|_| "…".to_owned());
    lines.take(MOST_LINES).chain(more).map(|line| format!("  | {line}\n")).collect()
}
