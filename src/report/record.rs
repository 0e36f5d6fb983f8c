//! One job's result. All its text is safe to show, and bounded in size.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::diff::{self, Line};
use crate::diagnostic::{Diagnostic, Place};
use crate::exec::{scratch, script};
use crate::judge::{Mark, Mismatch, Part, Verdict};
use crate::plan::{JobId, Plan};
use crate::schedule::Ran;
use crate::{paths, sys, text};

const MOST_PROBLEMS: usize = 20;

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
        let Ran { job, observation, judgement, .. } = ran;
        let steps = &observation.steps;
        let mut record =
            Self::unrun(plan, plan.jobs[ran.index as usize], judgement.verdict, judgement.reason.clone());
        record.cached = observation.is_cached();
        record.seconds = steps
            .iter()
            .filter(|step| !step.cached)
            .map(|step| step.elapsed.as_secs_f32())
            .sum::<f32>()
            .max(0.0);
        let shows_stderr =
            job.expect.checks.iter().any(|check| {
                check.on.name() == "stderr" && !matches!(check.want, crate::judge::Want::Anything)
            });
        record.answer = steps.last().map_or(0, |last| {
            hash((&last.ending, &last.stdout, shows_stderr.then_some(&last.stderr))).max(1)
        });
        let leaked = Some(steps.iter().map(|step| step.leaked).sum()).filter(|leaked| *leaked > 0);
        let limit = |index: usize| job.task.steps.get(index).or(job.task.steps.last())?.timeout;
        let times = steps.iter().enumerate().filter_map(|(index, step)| Some([step.elapsed, limit(index)?]));
        let near_timeout = times
            .filter(|[took, limit]| *took > *limit / 2 && took < limit)
            .max()
            .map(|pair| pair.map(|time| time.as_secs_f32()));
        if leaked.is_some()
            || near_timeout.is_some()
            || !judgement.marks.is_empty()
            || !judgement.parts.is_empty()
        {
            let detail = record.detail();
            (detail.leaked, detail.near_timeout) = (leaked, near_timeout);
            (detail.marks, detail.parts) = (judgement.marks.clone(), judgement.parts.clone());
        }
        if !record.verdict.is_green() && judgement.reason != crate::judge::INTERRUPTED {
            explain(record.detail(), ran);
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

    pub fn has_mark(&self, detector: &str) -> bool {
        self.detail.iter().flat_map(|detail| &detail.marks).any(|mark| mark.detector == detector)
    }

    /// `CASE [ENGINE]`.
    pub fn title(&self) -> String {
        text::visible(format!("{} [{}]", self.case, self.engine).as_bytes())
    }
}

fn hash(value: impl Hash) -> u32 {
    foldhash::quality::FixedState::default().hash_one(value) as u32
}

fn explain(detail: &mut Detail, ran: &Ran) {
    let Ran { job, observation, judgement, .. } = ran;
    let case = job.scope.case;
    let show = |mismatch: &Mismatch| {
        let (diff, hint) = mismatch
            .texts
            .as_ref()
            .map(|(expected, actual)| (diff::lines(expected, actual), diff::hint(expected, actual)))
            .unwrap_or_default();
        let note = [hint.unwrap_or_default(), &mismatch.note].join("\n").trim_matches('\n').to_owned();
        Problem { message: mismatch.message.clone(), place: mismatch.place.clone(), diff, note }
    };
    detail.place = Some(case.place.clone());
    detail.problems = judgement.mismatches.iter().take(MOST_PROBLEMS).map(show).collect();
    let Some(last) = observation.steps.last() else { return };
    let step = job.task.steps.get(observation.steps.len() - 1).or(job.task.steps.last());
    let mut command = step.map(script::summary).unwrap_or_default().into();
    scratch::replace_path(&mut command, sys::bytes(&job.scope.world.project.root), "$ROOT");
    detail.command = command.to_string();
    detail.script = script::render(&job.task, observation.steps.len());

    let channel = |mismatch: &Mismatch| {
        job.expect
            .checks
            .iter()
            .find(|check| mismatch.field.as_ref() == Some(&check.field.name))
            .map(|check| check.on.name())
    };
    let is_shown =
        |name: &str| judgement.mismatches.iter().filter_map(channel).any(|on| on == name || on == "output");
    let ended_badly = judgement.mismatches.iter().any(|mismatch| channel(mismatch).is_none())
        && judgement.verdict != Verdict::Xpass;
    for (name, bytes, is_wanted) in
        [("stdout", &last.stdout, !judgement.is_comparable()), ("stderr", &last.stderr, true)]
    {
        if is_wanted && !bytes.is_empty() && !is_shown(name) {
            detail.excerpts.push((name.into(), text::tail(bytes, 20)));
        }
    }
    if let Some(excerpts) = super::session::excerpts(ran) {
        detail.excerpts = excerpts;
    }
    // Jobs that end badly with one message share a cause, whatever each expected.
    let without_names =
        |text: &str| text.replace(&*case.place.file, "").replace(paths::name(&case.place.file), "");
    let messages: Vec<String> =
        judgement.mismatches.iter().map(|mismatch| without_names(&mismatch.message)).collect();
    let stderr = without_names(&last.stderr.to_str_lossy());
    detail.cause = Some(match judgement.mismatches.first() {
        Some(_) if ended_badly && (!stderr.is_empty() || !judgement.is_comparable()) => {
            hash((&messages[0], stderr))
        }
        Some(_) => {
            hash((messages, judgement.mismatches.iter().map(|m| (&m.texts, &m.note)).collect::<Vec<_>>()))
        }
        None => hash(&judgement.reason),
    });

    detail.kept = super::kept::keep(ran);
}
