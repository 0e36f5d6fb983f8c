//! Checks over a whole run's records.

use std::path::PathBuf;

use super::preflight::Preflight;
use crate::diagnostic::{Diagnostic, Result};
use crate::judge::Verdict;
use crate::plan::{JobId, Plan};
use crate::report::{Record, Report};
use crate::{sys, text};

/// A ratchet that lists nothing would excuse everything.
pub fn require_ratchets(plan: &Plan) -> Result<()> {
    for suite in plan.jobs.chunk_by(|a, b| a.suite == b.suite).map(|jobs| plan.suite(jobs[0])) {
        let Some(file) = &suite.ratchet else { continue };
        let list = plan.world.list(file)?;
        if list.is_empty() {
            let state =
                if list.content.is_some() { "is empty, so no job would count" } else { "does not exist" };
            let problem = Diagnostic::new(format!("the ratchet `{file}` {state}")).at(&suite.place);
            return Err(problem.help("`crosscheck ratchet` fills it with the jobs that pass"));
        }
    }
    Ok(())
}

pub fn conclude(plan: &Plan, preflight: &Preflight, changed_tools: Vec<PathBuf>, report: &mut Report) {
    let mut changed: Vec<PathBuf> =
        preflight.changed_tools().chain(changed_tools).map(|p| p.canonicalize().unwrap_or(p)).collect();
    changed.sort();
    changed.dedup();
    report.errors.extend(
        changed
            .iter()
            .map(|path| format!("`{}` changed during the run, so the run proves nothing", path.display())),
    );
    let records = || plan.jobs.iter().zip(&report.jobs);
    let mut notices = Vec::new();
    let gains = records().filter(|(_, record)| !record.counts && record.verdict == Verdict::Pass).count();
    notices.extend((gains > 0).then(|| {
        format!("{} outside the ratchet now pass; `crosscheck ratchet` adds them", text::count(gains, "job"))
    }));
    notices.extend(stale_entries(plan, &report.jobs));
    for (engine, program) in &preflight.programs {
        let config = &plan.world.project.engines[*engine as usize];
        let ran = records()
            .filter(|(id, record)| id.engine == *engine && !record.cached && record.verdict == Verdict::Pass);
        let times: Vec<f32> = ran.map(|(_, record)| record.seconds).collect();
        if !config.prefork
            && config.batch.is_none()
            && start_dominates(times)
            && sys::prefork::obstacle(program).is_none()
        {
            notices
                .push(format!("start-up may be most of the time of {}; try `prefork = true`", config.name));
        }
    }
    notices.dedup();
    report.notices.append(&mut notices);
}

/// The cases that a baseline excuses, although none of the jobs that it speaks for needs that.
fn stale_entries(plan: &Plan, records: &[Record]) -> Vec<String> {
    let (mut notices, mut rest) = (Vec::new(), records);
    for ids in plan.jobs.chunk_by(JobId::same_case) {
        let (suite, jobs) = (plan.suite(ids[0]), rest.split_off(..ids.len()).unwrap_or_default());
        for detector in &suite.detectors {
            let Some(Ok(list)) = detector.baseline.as_ref().map(|file| plan.world.list(file)) else {
                continue;
            };
            let is_listed =
                |id: &JobId| list.contains(&suite.name, &plan.case(*id).name, &plan.engine(*id).name);
            let listed = || ids.iter().zip(jobs).filter(|(id, _)| is_listed(id)).map(|(_, job)| job);
            let may_trip = |id: JobId| plan.scope(id).allows(detector.when.as_ref()) != Ok(false);
            if listed().any(|job| job.verdict == Verdict::Pass)
                && listed().all(|job| !job.has_mark(&detector.name))
                && !plan.full_case(ids[0]).filter(|id| !ids.contains(id) && is_listed(id)).any(may_trip)
            {
                let (file, case, name) = (&list.file, &jobs[0].case, &detector.name);
                notices.push(format!(
                    "{file}: `{case}` no longer trips `{name}`; `crosscheck ratchet` drops it"
                ));
            }
        }
    }
    notices
}

/// Many short jobs, of which even the quickest take about as long as the average.
fn start_dominates(mut times: Vec<f32>) -> bool {
    times.sort_by(f32::total_cmp);
    let (total, count) = (times.iter().sum::<f32>(), times.len());
    count >= 100
        && total >= 1.0
        && total / (count as f32) < 0.05
        && times[count / 10] * count as f32 >= total / 2.0
}

#[cfg(test)]
mod tests {
    use super::start_dominates;

    #[test]
    fn only_many_short_jobs_of_like_length_suggest_prefork() {
        assert!(start_dominates(vec![0.01; 200]));
        assert!(!start_dominates(vec![0.04; 50]), "too few");
        assert!(!start_dominates(vec![0.001; 200]), "too little time in all");
        assert!(!start_dominates(vec![0.2; 200]), "too long");
        assert!(!start_dominates([[0.001; 100], [0.04; 100]].concat()), "the quickest are far quicker");
    }
}
