//! Which jobs failed or were slow last time. It orders a run, and never decides a verdict.

use serde::{Deserialize, Serialize};

use crate::cache::store::Store;
use crate::config::Project;
use crate::digest::{Digest, digest_of};
use crate::report::Record;

/// Quicker jobs gain nothing from going first, and are not worth a record.
const NOTABLE_MILLIS: u32 = 20;
const LIMIT: u64 = 64 << 20;

/// Ordered so that the greatest runs first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Past {
    pub failed: bool,
    millis: u32,
}

pub struct History {
    store: Store,
    is_empty: bool,
}

fn key(names: [&str; 3]) -> Digest {
    digest_of(&names)
}

impl History {
    pub fn open(project: &Project) -> Self {
        let dir = project.state_dir().join("history");
        Self { is_empty: !dir.exists(), store: Store::new(dir) }
    }

    /// `names` are the suite, the case and the engine.
    pub fn get(&self, names: [&str; 3]) -> Past {
        if self.is_empty { Past::default() } else { self.store.get(&key(names)).unwrap_or_default() }
    }

    pub fn update(&self, record: &Record, past: Past) {
        let millis = if record.cached { past.millis } else { (record.seconds * 1000.0) as u32 };
        let now = Past { failed: record.is_red(), millis: if millis < NOTABLE_MILLIS { 0 } else { millis } };
        let is_similar = now.millis.abs_diff(past.millis) <= past.millis / 4;
        if now.failed != past.failed || !is_similar {
            self.store.put(&key([&record.suite, &record.case, &record.engine]), &now);
        }
    }

    pub fn close(&self) {
        self.store.close(LIMIT);
    }
}
