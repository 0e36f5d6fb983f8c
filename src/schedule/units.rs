//! Groups jobs that a worker must see together, and orders the groups.

use super::history::Past;
use crate::plan::Plan;

/// Indexes into the plan's jobs, one group after another.
pub struct Units {
    jobs: Vec<u32>,
    spans: Vec<(u32, u32)>,
}

impl Units {
    /// `by_case` keeps every case's jobs together. `pack` is how many jobs the executor likes at once.
    pub fn new(plan: &Plan, past: &[Past], by_case: bool, pack: usize) -> Self {
        let mut units = Self { jobs: Vec::with_capacity(plan.jobs.len()), spans: Vec::new() };
        // A small plan gets small packs, so that it still spreads. Nothing local has a say in them.
        let pack = pack.min((2 * plan.jobs.len().isqrt()).next_power_of_two());
        let batch = |index: &u32| plan.engine(plan.jobs[*index as usize]).batch.as_ref();
        let batch_size = |index: &u32| batch(index).map_or(pack, |batch| batch.size);
        let all: Vec<u32> = (0..plan.jobs.len() as u32).collect();
        let id = |index: &u32| plan.jobs[*index as usize];
        for suite in all.chunk_by(|a, b| id(a).suite == id(b).suite) {
            let config = plan.suite(id(&suite[0]));
            if by_case || config.compares_engines() {
                let cases: Vec<&[u32]> = suite.chunk_by(|a, b| id(a).same_case(&id(b))).collect();
                // A batch is worth its size only if no slow engine has to wait for the same cases.
                let batched: Vec<usize> = suite.iter().take(64).map(batch_size).collect();
                let size = batched.iter().max().copied().unwrap_or(1);
                let size = if batched.iter().all(|own| *own > 1) { size } else { size.min(pack.max(32)) };
                let limits = suite.iter().take(64).filter_map(batch).filter(|batch| batch.is_limited);
                let size = limits.fold(size, |size, batch| size.min(batch.size));
                cases.chunks(size).for_each(|cases| units.push(&cases.concat()));
                continue;
            }
            let (mut grouped, single): (Vec<u32>, Vec<u32>) =
                suite.iter().partition(|index| batch_size(index) > 1);
            single.chunks(1).for_each(|job| units.push(job));
            grouped.sort_by_key(|index| id(index).engine);
            for engine in grouped.chunk_by(|a, b| id(a).engine == id(b).engine) {
                // Equal shares, so that the last process is not started for a handful.
                let share = engine.len().div_ceil(engine.len().div_ceil(batch_size(&engine[0])));
                engine.chunks(share).for_each(|jobs| units.push(jobs));
            }
        }
        let Self { jobs, spans } = &mut units;
        if past.iter().any(|past| *past != Past::default()) {
            let worst = |(start, end): &(u32, u32)| {
                jobs[*start as usize..*end as usize].iter().map(|job| past[*job as usize]).max()
            };
            spans.sort_by_cached_key(|span| std::cmp::Reverse(worst(span)));
        }
        units
    }

    fn push(&mut self, jobs: &[u32]) {
        let start = self.jobs.len() as u32;
        self.jobs.extend(jobs);
        self.spans.push((start, self.jobs.len() as u32));
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn get(&self, index: usize) -> Option<&[u32]> {
        self.spans.get(index).map(|(start, end)| &self.jobs[*start as usize..*end as usize])
    }
}
