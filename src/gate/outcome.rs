//! How each stage ended, and the one report that all of them make.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashSet;

use super::select::{Lineup, Role};
use crate::config::stage::Stage;
use crate::diagnostic::Diagnostic;
use crate::judge::{INTERRUPTED, Verdict};
use crate::plan::Shard;
use crate::report::{Detail, Record, Report};
use crate::{schedule, text};

/// A stage with no jobs of its own is reported as the job `NAME [stage]` of this suite.
const SUITE: &str = "gate";
const ENGINE: &str = "stage";

pub struct Done {
    pub verdict: Verdict,
    pub reason: String,
    pub detail: Detail,
    /// The jobs of a stage that ran suites.
    pub report: Option<Report>,
    /// Why the stages that need this one cannot run.
    pub obstacle: Option<String>,
    pub notices: Vec<String>,
    /// Seconds into the gate, and from then to its end.
    pub start: f32,
    pub seconds: f32,
}

impl Done {
    pub fn new(verdict: Verdict, reason: impl AsRef<str>) -> Self {
        let reason = text::visible(reason.as_ref().as_bytes());
        let (detail, report, obstacle, notices, start, seconds) = Default::default();
        Self { verdict, reason, detail, report, obstacle, notices, start, seconds }
    }

    pub fn interrupted() -> Self {
        Self::new(Verdict::Error, INTERRUPTED)
    }

    pub fn broken(problems: &[Diagnostic]) -> Self {
        let mut done = Self::new(Verdict::Error, problems.first().map_or("", |problem| &problem.message));
        done.detail.problems = problems.iter().map(Into::into).collect();
        done
    }

    /// For a stage that lacks something on this machine.
    pub fn lacking(stage: &Stage, what: &str) -> Self {
        if stage.optional && !schedule::is_ci() {
            let obstacle = Some(format!("`{}` was skipped", stage.name));
            return Self { obstacle, ..Self::new(Verdict::Skip, format!("optional, and {what}")) };
        }
        let mut problem = Diagnostic::new(what).at(&stage.place);
        problem.help = stage.optional.then(|| "an optional stage is required when `CI` is set".into());
        Self::broken(&[problem])
    }

    /// For a stage with no jobs of its own.
    pub fn record(&self, stage: &Stage, position: usize) -> Record {
        let detail = Detail {
            stage: Some(stage.name.clone()),
            place: Some(stage.place.clone()),
            cause: (!self.verdict.is_green()).then_some(position as u32),
            ..self.detail.clone()
        };
        Record {
            suite: SUITE.into(),
            case: stage.name.as_str().into(),
            engine: ENGINE.into(),
            verdict: self.verdict,
            cached: false,
            reason: self.reason.as_str().into(),
            counts: true,
            seconds: self.seconds,
            start: self.start,
            worker: 0,
            timeout: 0.0,
            detail: Some(Box::new(detail)),
            answer: 0,
        }
    }
}

/// The gate's report. `results` has one for each entry.
pub fn report(lineup: &Lineup, results: Vec<Done>, shard: Option<&Shard>) -> Report {
    let shard = shard.map(|shard| [shard.index, shard.count]);
    let mut whole =
        Report { format: Report::FORMAT, shard, notices: lineup.notices.clone(), ..Report::default() };
    let (mut identity, mut of_suites) = (blake3::Hasher::new(), Vec::new());
    for (position, (entry, mut done)) in lineup.entries.iter().zip(results).enumerate() {
        let name = &entry.stage.name;
        let inner = done.report.as_ref().map_or("", |report| &report.plan);
        identity.update(format!("{name}\0{inner}\0{}\0", matches!(entry.role, Role::LeftOut(_))).as_bytes());
        whole.notices.append(&mut done.notices);
        let Some(mut report) = done.report.take() else {
            whole.planned += 1;
            match done.verdict {
                _ if entry.is_ours => whole.jobs.push(done.record(entry.stage, position)),
                verdict if verdict.is_green() => {}
                // Its record is another shard's, where it may well have passed.
                Verdict::Error => whole.errors.push(foreign_failure(name, &done)),
                _ => whole.failures.push(foreign_failure(name, &done)),
            }
            continue;
        };
        for job in &mut report.jobs {
            tell_apart(job, lineup, position);
            job.start += done.start + done.seconds - report.seconds as f32;
        }
        whole.planned += report.planned;
        whole.notices.append(&mut report.notices);
        whole.failures.extend(report.failures.iter().map(|failure| format!("{name}: {failure}")));
        whole.errors.extend(report.errors.iter().map(|error| format!("{name}: {error}")));
        of_suites.append(&mut report.jobs);
    }
    whole.plan = identity.finalize().to_hex()[..32].to_owned();
    whole.jobs.append(&mut of_suites);
    super::merge::put_in_order(&mut whole.jobs);
    assign_workers(&mut whole.jobs);
    drop_repeats(&mut whole.notices);
    whole
}

fn foreign_failure(name: &str, done: &Done) -> String {
    format!("the stage `{name}`, which this shard needs: {}", done.reason)
}

pub fn drop_repeats(lines: &mut Vec<String>) {
    let mut seen = HashSet::default();
    lines.retain(|line| seen.insert(line.clone()));
}

/// A job that an earlier stage also runs gets the engine `ENGINE@STAGE`. Only its stage can rerun
/// such a job, or one with the stage's environment.
pub fn tell_apart(job: &mut Record, lineup: &Lineup, position: usize) {
    let (earlier, stage) = (&lineup.entries[..position], lineup.entries[position].stage);
    // An oracle also runs in stages that do not ask for it.
    let is_repeat = !stage.runs(&job.suite, &job.engine)
        || earlier.iter().any(|entry| entry.stage.runs(&job.suite, &job.engine));
    if is_repeat {
        job.engine = format!("{}@{}", job.engine, stage.name).into();
    }
    if job.is_red() && (is_repeat || !stage.env.is_empty()) {
        job.detail.get_or_insert_default().stage = Some(stage.name.clone());
    }
}

/// Each stage numbers its workers from 0, so a timeline of them all needs new numbers.
fn assign_workers(jobs: &mut [Record]) {
    let micros = |seconds: f32| (f64::from(seconds) * 1e6) as u64;
    let mut by_start: Vec<&mut Record> = jobs.iter_mut().filter(|job| job.seconds > 0.0).collect();
    by_start.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut free_at: BinaryHeap<Reverse<(u64, u16)>> = BinaryHeap::new();
    for job in by_start {
        // A millisecond of slack, for rounding.
        let is_free = free_at.peek().is_some_and(|Reverse((end, _))| *end <= micros(job.start + 0.001));
        let reused = is_free.then(|| free_at.pop()).flatten();
        job.worker = reused.map_or(free_at.len() as u16, |Reverse((_, worker))| worker);
        free_at.push(Reverse((micros(job.start + job.seconds), job.worker)));
    }
}

/// Such as `12 passed, 1 failed, 2 skipped`, without the counts that are 0.
pub fn totals(verdicts: impl IntoIterator<Item = Verdict>) -> String {
    let mut counts = [("passed", 0), ("failed", 0), ("skipped", 0)];
    for verdict in verdicts {
        let column = if verdict == Verdict::Skip { 2 } else { usize::from(!verdict.is_green()) };
        counts[column].1 += 1;
    }
    let parts = counts.iter().filter(|(_, count)| *count > 0).map(|(what, count)| format!("{count} {what}"));
    parts.collect::<Vec<_>>().join(", ")
}
