//! Tightens ratchets and baselines from a run. Loosening one takes an explicit request.

use std::collections::BTreeMap;

use super::list::{Changes, rewritten};
use super::rewrite::Rewrite;
use crate::diagnostic::Result;
use crate::judge::Verdict;
use crate::plan::{JobId, Plan};
use crate::report::{Record, Report};

#[derive(Default)]
pub struct Update {
    pub rewrites: Vec<Rewrite>,
    /// Changes for the worse, which were left out.
    pub regressions: Vec<String>,
    /// Listed jobs that could not be judged, which stay as they are.
    pub unjudged: Vec<String>,
}

/// What the run says about a job and a list.
struct Standing<'a> {
    file: &'a str,
    /// `None` if the run does not tell.
    belongs: Option<bool>,
    /// True for a ratchet, false for a baseline.
    is_good: bool,
}

pub fn update(plan: &Plan, report: &Report, accept_regressions: bool) -> Result<Update> {
    let mut update = Update::default();
    let mut files: BTreeMap<&str, Changes> = BTreeMap::new();
    for (id, job) in plan.jobs.iter().zip(&report.jobs) {
        for Standing { file, belongs, is_good } in standings(plan, *id, job)? {
            let (list, changes) = (plan.world.list(file)?, files.entry(file).or_default());
            let is_listed = list.contains(&job.suite, &job.case, &job.engine);
            match belongs.filter(|belongs| *belongs != is_listed) {
                Some(false) if job.verdict == Verdict::Error => {
                    update.unjudged.push(format!("{file}: {}: {}", job.title(), job.reason));
                }
                Some(belongs) if belongs != is_good && !accept_regressions && list.content.is_some() => {
                    update.regressions.push(format!("{file}: {}: {}", job.title(), job.reason));
                }
                Some(true) => changes.add.push((job, engines(plan, *id, file)?)),
                Some(false) => changes.drop.push((job, engines(plan, *id, file)?)),
                None => {}
            }
        }
    }
    for unknown in &plan.unknown_entries {
        files.entry(&unknown.file).or_default().forget.push(&unknown.entry);
    }
    for (file, changes) in files {
        let list = plan.world.list(file)?;
        if list.content.is_none() || changes.add.len() + changes.drop.len() + changes.forget.len() > 0 {
            let new = Some(rewritten(&list, &changes)?.into_bytes());
            update.rewrites.push(Rewrite {
                file: file.into(),
                old: list.content.clone().map(String::into_bytes),
                new,
            });
        }
    }
    Ok(update)
}

fn standings<'a>(plan: &'a Plan, id: JobId, job: &Record) -> Result<Vec<Standing<'a>>> {
    let suite = plan.suite(id);
    let passes = job.verdict == Verdict::Pass;
    let ratchet =
        |file| Standing { file, belongs: (job.verdict != Verdict::Skip).then_some(passes), is_good: true };
    let mut standings: Vec<Standing> = suite.ratchet.as_deref().map(ratchet).into_iter().collect();
    for (detector, file) in
        suite.detectors.iter().filter_map(|detector| Some((detector, detector.baseline.as_deref()?)))
    {
        let trips = job.has_mark(&detector.name);
        if plan.scope(id).allows(detector.when.as_ref())? {
            standings.push(Standing { file, belongs: (trips || passes).then_some(trips), is_good: false });
        }
    }
    Ok(standings)
}

/// The engines that a line with only this case's name speaks for.
fn engines<'a>(plan: &'a Plan, id: JobId, file: &str) -> Result<Vec<&'a str>> {
    let suite = plan.suite(id);
    let detector = suite.detectors.iter().find(|detector| detector.baseline.as_deref() == Some(file));
    let mut names = Vec::new();
    for id in plan.full_case(id) {
        names.extend(
            plan.scope(id).allows(detector.and_then(|d| d.when.as_ref()))?.then_some(&*plan.engine(id).name),
        );
    }
    Ok(names)
}
