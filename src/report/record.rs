//! One job's result. All its text is safe to show, and bounded in size.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Ran;
use super::diff::Line;
use crate::config::Channel;
use crate::diagnostic::{Diagnostic, Place};
use crate::exec::Outcome;
use crate::judge::{Check, INTERRUPTED, Mark, Part, Verdict, Want};
use crate::plan::{JobId, Plan};
use crate::text;

/// Below this a job is not worth calling slow.
pub(super) const SLOW_SECONDS: f32 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub suite: Arc<str>,
    pub case: Arc<str>,
    pub engine: Arc<str>,
    pub verdict: Verdict,
    /// No step of it ran.
    pub cached: bool,
    pub reason: Box<str>,
    /// False for a job that the suite's ratchet does not list.
    pub counts: bool,
    pub seconds: f32,
    /// Seconds into the run.
    pub start: f32,
    pub worker: u16,
    /// The seconds that its slowest step was allowed; 0 if it had no limit, or took no time to speak of.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub timeout: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<Box<Detail>>,
    /// Equal for jobs that ended alike with the same output.
    #[serde(skip)]
    pub answer: u32,
}

/// What most jobs do not have.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Detail {
    /// Where the case is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
    /// The step that ended the job.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub command: String,
    /// Labelled text from that step, such as the end of its stderr.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excerpts: Vec<(String, String)>,
    /// A shell command that repeats the job without crosscheck.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// The directory, from the root, that holds what the job left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Mark>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// Processes that it left running, which were killed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leaked: Option<u32>,
    /// The seconds that a step took and was allowed, if that is more than half.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near_timeout: Option<[f32; 2]>,
    /// The stage of a gate that it is, or without which it cannot be run again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<String>,
    /// Equal for jobs that fail for one cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Problem {
    pub message: String,
    pub place: Option<Place>,
    pub diff: Vec<Line>,
    pub note: String,
}

impl From<&Diagnostic> for Problem {
    fn from(problem: &Diagnostic) -> Self {
        Self {
            message: text::visible(problem.message.as_bytes()),
            place: problem.place.clone(),
            note: text::visible_lines(problem.help.as_deref().unwrap_or_default().as_bytes()),
            diff: Vec::new(),
        }
    }
}

impl Record {
    pub fn unrun(plan: &Plan, id: JobId, verdict: Verdict, reason: String) -> Self {
        let scope = plan.scope(id);
        let [class, section] = ["class", "section"]
            .map(|name| scope.setting(name).ok().flatten().map(|(text, _)| text::visible(text.as_bytes())));
        Self {
            suite: plan.suite(id).name.clone(),
            case: plan.case(id).name.clone(),
            engine: plan.engine(id).name.clone(),
            verdict,
            cached: false,
            reason: reason.into(),
            counts: true,
            seconds: 0.0,
            start: 0.0,
            worker: 0,
            timeout: 0.0,
            detail: (class.is_some() || section.is_some())
                .then(|| Box::new(Detail { class, section, ..Detail::default() })),
            answer: 0,
        }
    }

    /// For a job that could not be filled in.
    pub fn broken(plan: &Plan, id: JobId, problem: &Diagnostic) -> Self {
        let mut record = Self::unrun(plan, id, Verdict::Error, text::visible(problem.to_string().as_bytes()));
        let detail = record.detail();
        (detail.place, detail.cause) =
            (Some(plan.case(id).place.clone()), Some(hash((&problem.message, &problem.help))));
        detail.problems.push(problem.into());
        record
    }

    pub fn of(plan: &Plan, ran: &Ran) -> Self {
        let Ran { observation, judgement, .. } = ran;
        let mut record =
            Self::unrun(plan, plan.jobs[ran.index as usize], judgement.verdict, judgement.reason.clone());
        let run = observation.steps.iter().filter(|step| !step.cached);
        record.seconds = run.map(|step| step.elapsed).sum::<Duration>().as_secs_f32();
        (record.cached, record.answer) = (observation.is_cached(), answer(ran));
        if record.seconds >= SLOW_SECONDS {
            record.timeout = times(ran).max().map_or(0.0, |[_, limit]| limit.as_secs_f32());
        }
        let leaked =
            Some(observation.steps.iter().map(|step| step.leaked).sum()).filter(|leaked| *leaked > 0);
        let near_timeout = near_timeout(ran);
        if leaked.is_some() || near_timeout.is_some() || judgement.marks.len() + judgement.parts.len() > 0 {
            let detail = record.detail();
            (detail.leaked, detail.near_timeout) = (leaked, near_timeout);
            (detail.marks, detail.parts) = (judgement.marks.clone(), judgement.parts.clone());
        }
        if !record.verdict.is_green() && judgement.reason != INTERRUPTED {
            super::explain::fill(record.detail(), ran);
        } else if super::session::is_recorded(ran) {
            record.detail().kept = super::kept::keep(ran);
        }
        record
    }

    fn detail(&mut self) -> &mut Detail {
        self.detail.get_or_insert_default()
    }

    /// Whether it keeps the run from being green.
    pub fn is_red(&self) -> bool {
        self.counts && !self.verdict.is_green()
    }

    /// Whether Ctrl-C kept it from a verdict.
    pub fn is_interrupted(&self) -> bool {
        &*self.reason == INTERRUPTED
    }

    pub fn has_mark(&self, detector: &str) -> bool {
        self.detail.iter().flat_map(|detail| &detail.marks).any(|mark| mark.detector == detector)
    }

    /// `CASE [ENGINE]`.
    pub fn title(&self) -> String {
        text::visible(format!("{} [{}]", self.case, self.engine).as_bytes())
    }
}

pub(super) fn hash(value: impl Hash) -> u32 {
    foldhash::quality::FixedState::default().hash_one(value) as u32
}

/// Never 0, which stands for a job that did not run.
fn answer(Ran { job, observation, .. }: &Ran) -> u32 {
    let is_compared = |check: &Check| check.on == Channel::Stderr && !matches!(check.want, Want::Anything);
    let has_stderr = job.expect.checks.iter().any(is_compared);
    let Some(last) = observation.steps.last() else { return 0 };
    // A session's output is spread over all the outcomes of its one step.
    let from = (job.task.steps.len().min(observation.steps.len())).saturating_sub(1);
    let printed = |all: u32, outcome: &Outcome| hash((all, &outcome.stdout));
    let stdout = observation.steps[from..].iter().fold(0, printed);
    hash((&last.ending, stdout, has_stderr.then_some(&last.stderr))).max(1)
}

fn is_zero(seconds: &f32) -> bool {
    *seconds == 0.0
}

/// What each step that has a timeout took, and was allowed.
fn times(ran: &Ran) -> impl Iterator<Item = [Duration; 2]> {
    let outcomes = ran.observation.steps.iter().enumerate();
    outcomes.filter_map(|(index, outcome)| Some([outcome.elapsed, ran.job.task.step_of(index)?.timeout?]))
}

fn near_timeout(ran: &Ran) -> Option<[f32; 2]> {
    let longest = times(ran).filter(|[took, limit]| *took > *limit / 2 && took < limit).max()?;
    Some(longest.map(|time| time.as_secs_f32()))
}
