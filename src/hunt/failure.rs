//! What a run of one input amounts to, and what makes two failures the same.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::lab::Jobs;
use crate::config::Effect;
use crate::exec::{self, Ending, Observation, Task};
use crate::judge::Verdict;
use crate::report::{Ran, diff, failure, terminal};
use crate::text;

/// A smaller input may take this many times as long as the first, or else the least patience.
const PATIENCE: u32 = 5;
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// No engine accepts it, or the oracle does not. With an example of why.
    Rejected(String),
    /// It cannot be judged, for this reason.
    Discarded(String),
    Failed(Failure),
}

/// How each engine took an input, less all that depends on the input's wording.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Failure(pub Vec<Symptom>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Symptom {
    pub engine: Arc<str>,
    pub verdict: Verdict,
    /// How many steps ran.
    steps: usize,
    ending: String,
    /// The first field that differs.
    field: Option<Arc<str>>,
    /// The fixed words of its complaint.
    gist: String,
}

/// A failure that has been seen to repeat.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub failure: Failure,
    /// How long a step of a smaller input is waited for.
    patience: Duration,
}

impl Outcome {
    pub fn of(Jobs { ran, unrun }: Jobs) -> Self {
        let broken = unrun.iter().find(|(_, record)| ran.is_empty() || record.verdict != Verdict::Skip);
        if let Some((_, record)) = broken {
            return Self::Discarded(record.reason.to_string());
        }
        let has = |verdict: Verdict| ran.iter().any(|job| job.judgement.verdict == verdict);
        let failed = || Self::Failed(Failure::of(ran));
        let is_endless = |job: &Ran| matches!(last(job).ending, Ending::Timeout(_) | Ending::Overflow(..));
        let rejected = |job: &Ran| Self::Rejected(complaint(job));
        let suite = ran[0].job.scope.suite;
        let oracle = suite.oracle.map(|index| &ran[0].job.scope.world.project.engines[index].name);
        let oracle = ran.iter().find(|job| ran.len() > 1 && Some(&job.job.scope.engine.name) == oracle);
        match oracle {
            _ if has(Verdict::Crash) || ran.iter().any(is_forbidden) => failed(),
            _ if ran.iter().any(|job| last(job).ending.is_success() && !is_sound(job)) => failed(),
            _ if ran.len() > 1 && ran.iter().all(is_endless) => {
                Self::Discarded("it ends on no engine".into())
            }
            Some(oracle) if is_endless(oracle) => Self::Discarded("it does not end on the oracle".into()),
            Some(oracle) if !is_sound(oracle) => rejected(oracle),
            _ if ran.iter().any(is_endless) => failed(),
            _ if is_rejected(ran) => rejected(&ran[0]),
            _ if ran.iter().any(|job| !job.judgement.verdict.is_green()) => failed(),
            _ if suite.engines.len() > 1 && !has(Verdict::Pass) => {
                Self::Discarded(ran[0].judgement.reason.clone())
            }
            _ => Self::Passed,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }
}

fn last<'a>(job: &'a Ran) -> &'a exec::Outcome {
    static NONE: LazyLock<exec::Outcome> = LazyLock::new(|| exec::Outcome::of(Ending::Interrupted));
    job.observation.steps.last().unwrap_or(&NONE)
}

/// Nothing is wrong with the job itself, whatever other engines did.
fn is_sound(job: &Ran) -> bool {
    let judgement = &job.judgement;
    judgement.verdict.is_green() || judgement.mismatches.iter().all(|mismatch| mismatch.field.is_some())
}

fn is_forbidden(job: &Ran) -> bool {
    let has_matched = |name: &str| job.judgement.marks.iter().any(|mark| mark.detector == name);
    job.job
        .expect
        .detectors
        .iter()
        .any(|(detector, effect)| *effect == Effect::Fail && has_matched(&detector.name))
}

/// Every engine fails, and no two that ran the program to its last step differ.
fn is_rejected(ran: &[Ran]) -> bool {
    let differs = |job: &Ran| job.judgement.verdict == Verdict::Fail && is_sound(job);
    // One engine's front end took the program, and its back end cannot take the front end's output.
    let is_midway = |job: &&Ran| (2..job.job.expect.steps.len()).contains(&job.observation.steps.len());
    ran.iter().all(|job| !last(job).ending.is_success() && !differs(job))
        && ran.iter().filter(is_midway).count() != 1
}

impl Failure {
    pub fn of(ran: &[Ran]) -> Self {
        Self(ran.iter().map(Symptom::of).collect())
    }

    pub fn red(&self) -> impl Iterator<Item = &Symptom> {
        self.0.iter().filter(|symptom| !symptom.verdict.is_green())
    }

    /// The crashes, if they say where they happened. They then tell a cause, whatever the input.
    pub fn crash_site(&self) -> Option<Vec<&Symptom>> {
        let crashes: Vec<&Symptom> = self.red().filter(|symptom| symptom.verdict == Verdict::Crash).collect();
        crashes.iter().any(|crash| !crash.gist.is_empty()).then_some(crashes)
    }

    pub fn is_hang(&self) -> bool {
        self.red().any(|symptom| symptom.verdict == Verdict::Timeout)
    }
}

impl Symptom {
    fn of(job: &Ran) -> Self {
        let Ran { judgement, observation, .. } = job;
        let line = match &last(job).ending {
            Ending::Timeout(_) | Ending::Overflow(..) => String::new(),
            Ending::Signal(_) => telling_line(job),
            _ if judgement.verdict == Verdict::Crash || is_forbidden(job) => judgement.reason.clone(),
            Ending::Exit(0) if is_sound(job) => String::new(),
            Ending::Exit(0) | Ending::Error(_) => judgement.reason.clone(),
            _ => telling_line(job),
        };
        Self {
            engine: job.job.scope.engine.name.clone(),
            verdict: judgement.verdict,
            steps: observation.steps.len(),
            ending: kind(&last(job).ending).to_owned(),
            field: judgement.mismatches.first().and_then(|mismatch| mismatch.field.clone()),
            gist: gist(&line),
        }
    }

    pub fn ends_like(&self, observation: &Observation) -> bool {
        observation.steps.len() == self.steps
            && observation.steps.last().is_some_and(|last| kind(&last.ending) == self.ending)
    }

    /// The same but for the wording of messages, which differs between inputs and between commits.
    pub fn is_like(&self, other: &Self) -> bool {
        Self { gist: other.gist.clone(), ..self.clone() } == *other
    }
}

/// A status is often a value that the program computes, so only zero is told from the rest.
fn kind(ending: &Ending) -> &str {
    match ending {
        Ending::Exit(0) => "success",
        Ending::Exit(_) => "failure",
        Ending::Signal(name) => name,
        Ending::Timeout(_) => "timeout",
        Ending::Overflow(..) => "overflow",
        Ending::Error(_) | Ending::Interrupted => "error",
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid regex")
}

/// The line of stderr that most likely says what went wrong.
fn telling_line(job: &Ran) -> String {
    static ALARM: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)error|assert|panic|fatal|exception|undefined"));
    let is_merged = job.job.expect.steps.iter().any(|step| step.merged);
    let stream = if is_merged { &last(job).stdout } else { &last(job).stderr };
    let mut lines = stream.lines().filter(|line| !line.trim().is_empty() && !line.contains_str("warning:"));
    let alarm = lines.clone().find(|line| ALARM.is_match(line));
    text::brief(alarm.or(lines.next_back()).unwrap_or_default(), 300)
}

/// Drops what a message quotes from the input or takes from the run: names, numbers and paths.
/// A place in the engine's own source, as in `panicked at src/eval.rs:12`, stays.
fn gist(line: &str) -> String {
    static PIECES: LazyLock<Regex> = LazyLock::new(|| {
        let kept = r"\bat (?:\S*/)?([\w-]+\.\w+:\d+)|(Assertion .* failed)";
        let dropped = r#"\B['"`‘][^'"`’]*['"`’]|\S*/\S*|\w*\d\w*"#;
        pattern(&format!(r"{kept}|{dropped}|([[:alpha:]_]{{3,}})"))
    });
    let words =
        PIECES.captures_iter(line.as_bytes()).filter_map(|found| found.iter().skip(1).flatten().next());
    bstr::join(" ", words.map(|word| word.as_bytes())).to_str_lossy().into_owned()
}

fn complaint(job: &Ran) -> String {
    let line = telling_line(job);
    let separator = if line.is_empty() { "" } else { ": " };
    format!("{} {}{separator}{line}", job.job.scope.engine.name, last(job).ending)
}

impl Finding {
    pub fn of(jobs: Jobs) -> Option<Self> {
        let Outcome::Failed(failure) = Outcome::of(jobs) else { return None };
        let steps = jobs.ran.iter().flat_map(|job| &job.observation.steps);
        let ended = steps.filter(|step| !matches!(step.ending, Ending::Timeout(_)));
        let slowest = ended.map(|step| step.elapsed).max().unwrap_or_default();
        Some(Self { failure, patience: LEAST_PATIENCE.max(slowest * PATIENCE) })
    }

    /// The task with timeouts that suit an input no larger than this finding's.
    pub fn hurry(&self, task: &Task) -> Task {
        let mut task = Task { grace: task.grace.min(self.patience / 10), ..task.clone() };
        for step in &mut task.steps {
            step.timeout = Some(step.timeout.map_or(self.patience, |own| own.min(self.patience)));
        }
        task
    }
}

/// A failure as the user reads it. Of engines that only mirror each other, one is shown.
pub fn describe(Jobs { ran, .. }: Jobs) -> String {
    let mut red: Vec<&Ran> = ran.iter().filter(|job| !job.judgement.verdict.is_green()).collect();
    red.sort_by_key(|job| is_sound(job));
    red.dedup_by(|later, _| is_sound(later));
    let mut shown = String::new();
    for job in red {
        let (judgement, engine) = (&job.judgement, &job.job.scope.engine.name);
        _ = writeln!(shown, "  {} {engine}: {}", terminal::badge(judgement.verdict), judgement.reason);
        if let Some((expected, actual)) =
            judgement.mismatches.iter().find_map(|mismatch| mismatch.texts.as_ref())
        {
            shown += &failure::diff(&diff::lines(expected, actual), "    ");
        }
    }
    for job in ran.iter().filter(|job| !last(job).ending.is_success() && !telling_line(job).is_empty()) {
        _ = writeln!(shown, "  {}", complaint(job));
    }
    shown
}
