//! The reports of shards to the report of their run, with the proof that nothing is missing.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::outcome::drop_repeats;
use super::saved::Saved;
use crate::report::{Record, Report};
use crate::text;

const MOST_NAMED: usize = 10;

/// Whatever is wrong with the set of shards is among the report's errors, so it proves nothing.
pub fn merge(mut shards: Vec<Saved>) -> Report {
    shards.sort_by_key(|saved| saved.report.shard);
    let unstarted: Vec<Saved> = shards.extract_if(.., |saved| saved.report.plan.is_empty()).collect();
    let cause =
        |Saved { file, report }: &Saved| format!("{file} has no run in it: {}", report.errors.join("; "));
    let mut errors: Vec<String> = unstarted.iter().map(cause).chain(mismatches(&shards)).collect();
    if errors.is_empty() {
        errors = missing_and_repeated_shards(&shards);
    }
    let (plan, planned) =
        shards.first().map(|first| (first.report.plan.clone(), first.report.planned)).unwrap_or_default();
    let mut whole = Report { format: Report::FORMAT, plan, planned, ..Report::default() };
    whole.jobs.reserve_exact(shards.iter().map(|saved| saved.report.jobs.len()).sum());
    let mut workers: u16 = 0;
    for Saved { file, mut report } in shards {
        let first_worker = workers;
        for job in &mut report.jobs {
            job.worker = job.worker.saturating_add(first_worker);
            workers = workers.max(job.worker.saturating_add(1));
        }
        whole.seconds = whole.seconds.max(report.seconds);
        whole.jobs.append(&mut report.jobs);
        whole.variables = report.variables;
        whole.notices.append(&mut report.notices);
        whole.failures.append(&mut report.failures);
        whole.errors.append(&mut report.errors);
        whole.errors.extend(report.interrupted.then(|| format!("the run of {file} was interrupted")));
    }
    put_in_order(&mut whole.jobs);
    if errors.is_empty() {
        errors = missing_and_repeated_jobs(&whole);
    }
    whole.errors.append(&mut errors);
    [&mut whole.notices, &mut whole.failures, &mut whole.errors].into_iter().for_each(drop_repeats);
    whole
}

/// A report that is not of a shard is the only one of its run.
fn shard(report: &Report) -> [usize; 2] {
    report.shard.unwrap_or([1, 1])
}

fn mismatches(shards: &[Saved]) -> Vec<String> {
    let Some((first, rest)) = shards.split_first() else { return Vec::new() };
    let mismatch = |other: &Saved| {
        let (a, b, files) = (&first.report, &other.report, format!("{} and {}", first.file, other.file));
        if (&a.plan, a.planned) != (&b.plan, b.planned) {
            return Some(format!(
                "{files} are of different plans: their cases, engines or stages that ran differ"
            ));
        }
        let counts = [a, b].map(|report| shard(report)[1]);
        (counts[0] != counts[1])
            .then(|| format!("{files} split the run into {} and {} shards", counts[0], counts[1]))
    };
    rest.iter().filter_map(mismatch).collect()
}

fn missing_and_repeated_shards(shards: &[Saved]) -> Vec<String> {
    let count = shards.first().map_or(0, |saved| shard(&saved.report)[1]);
    let mut files: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
    for saved in shards {
        files.entry(shard(&saved.report)[0]).or_default().push(&saved.file);
    }
    let missing = (1..=count).filter(|index| !files.contains_key(index)).take(MOST_NAMED);
    let missing = missing.map(|index| format!("a gap: shard {index}/{count} is missing"));
    let repeated = files.iter().filter(|(_, files)| files.len() > 1);
    let repeated = repeated
        .map(|(index, files)| format!("an overlap: shard {index}/{count} is in {}", files.join(" and ")));
    missing.chain(repeated).collect()
}

/// Shards that were balanced by different timings have the right numbers and the wrong jobs.
fn missing_and_repeated_jobs(whole: &Report) -> Vec<String> {
    let mut repeated: Vec<&Record> = Vec::new();
    let mut engines: Vec<&Record> = Vec::new();
    for case in whole.jobs.chunk_by(|a, b| a.case == b.case && a.suite == b.suite) {
        engines.clear();
        engines.extend(case);
        engines.sort_unstable_by_key(|job| &job.engine);
        repeated
            .extend(engines.windows(2).filter(|pair| pair[0].engine == pair[1].engine).map(|pair| pair[0]));
    }
    let mut errors = Vec::new();
    if let Some(first) = repeated.first() {
        let jobs = text::count(repeated.len(), "job");
        errors.push(format!("an overlap: {jobs} ran more than once, such as {}", first.title()));
    }
    let (distinct, planned) = (whole.jobs.len() - repeated.len(), whole.planned);
    if distinct != planned {
        let what = if distinct < planned { "a gap" } else { "too many jobs" };
        errors.push(format!("{what}: the reports hold {distinct} of the {planned} jobs that were planned"));
    }
    errors
}

/// Brings each suite's jobs together, and within it each case's, as reports expect.
pub(super) fn put_in_order(jobs: &mut [Record]) {
    let mut ranks: HashMap<&Arc<str>, usize> = HashMap::default();
    let mut keys: Vec<(usize, &str, usize)> = Vec::with_capacity(jobs.len());
    for (index, job) in jobs.iter().enumerate() {
        let next = ranks.len();
        keys.push((*ranks.entry(&job.suite).or_insert(next), &job.case, index));
    }
    // This sort takes advantage of each shard being in order already.
    keys.sort();
    let mut order: Vec<usize> = keys.into_iter().map(|(.., index)| index).collect();
    for start in 0..order.len() {
        // Moves the records along one cycle of the permutation, in place: they are large.
        let mut at = start;
        while order[at] != start {
            let from = std::mem::replace(&mut order[at], at);
            jobs.swap(at, from);
            at = from;
        }
        order[at] = at;
    }
}
