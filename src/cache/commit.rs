//! Stores green steps a few at a time, so that one look at the disk vouches for them all.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::Cache;
use super::facts::{Fact, Look};
use super::manifest::Draft;
use crate::digest::Digest;
use crate::lock;

const MOST_WAITING: usize = 64;
const LONGEST_WAIT: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Queue {
    drafts: Vec<(Vec<Digest>, Arc<Draft>)>,
    /// Other jobs find the steps there until they are in the store.
    flights: Vec<Digest>,
    since: Option<Instant>,
}

impl Cache {
    pub(super) fn commit(&self, mut drafts: Vec<(Vec<Digest>, Arc<Draft>)>, mut flights: Vec<Digest>) {
        if drafts.is_empty() {
            return self.end_flights(&flights);
        }
        let mut queue = lock(&self.queue);
        queue.drafts.append(&mut drafts);
        queue.flights.append(&mut flights);
        if queue.drafts.len() >= MOST_WAITING
            || queue.since.get_or_insert_with(Instant::now).elapsed() > LONGEST_WAIT
        {
            drop(queue);
            self.flush();
        }
    }

    pub(super) fn flush(&self) {
        let Queue { drafts, flights, .. } = std::mem::take(&mut *lock(&self.queue));
        let mut checked: HashMap<(*const Fact, Look), bool> = HashMap::default();
        for (keys, draft) in &drafts {
            let mut holds = |(fact, look): &(Arc<Fact>, Look)| {
                *checked
                    .entry((Arc::as_ptr(fact), *look))
                    .or_insert_with(|| self.facts.still_holds(fact, *look))
            };
            if draft.facts.iter().filter(|input| !holds(input)).count() == 0 {
                draft.contents.iter().for_each(|(name, bytes)| self.facts.store.put_bytes(name, bytes));
                keys.iter().for_each(|key| self.facts.store.put(key, &draft.manifest));
            }
        }
        self.end_flights(&flights);
    }

    fn end_flights(&self, keys: &[Digest]) {
        keys.iter().for_each(|key| _ = lock(&self.flights).remove(key));
    }
}
