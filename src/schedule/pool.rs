//! The right to keep a core busy: shared by everything in one command, and with a parent `make`.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::lock;

pub struct Pool {
    pub size: usize,
    shared: Arc<(Mutex<State>, Condvar)>,
    jobserver: Option<jobserver::HelperThread>,
}

#[derive(Default)]
struct State {
    busy: usize,
    /// Tokens from `make`. The first worker needs none.
    held: Vec<jobserver::Acquired>,
    waiting: usize,
    requested: usize,
}

pub struct Token<'a>(&'a Pool);

impl Pool {
    pub fn new(size: usize, jobserver: Option<jobserver::Client>) -> Self {
        let shared = Arc::<(Mutex<State>, Condvar)>::default();
        let theirs = shared.clone();
        let receive = move |token: std::io::Result<jobserver::Acquired>| {
            let mut state = lock(&theirs.0);
            state.requested -= 1;
            if state.waiting > 0 {
                state.held.extend(token);
            }
            theirs.1.notify_all();
        };
        Self { size, shared, jobserver: jobserver.and_then(|client| client.into_helper_thread(receive).ok()) }
    }

    /// Waits for a turn, unless `is_needless` comes true first.
    pub fn acquire(&self, is_needless: impl Fn() -> bool) -> Option<Token<'_>> {
        let mut state = lock(&self.shared.0);
        state.waiting += 1;
        let granted = loop {
            let has_room = state.busy < self.size;
            if is_needless() {
                break false;
            } else if has_room && (self.jobserver.is_none() || state.busy <= state.held.len()) {
                break true;
            } else if let Some(jobserver) =
                self.jobserver.as_ref().filter(|_| has_room && state.requested < state.waiting)
            {
                state.requested += 1;
                jobserver.request_token();
            }
            state = self
                .shared
                .1
                .wait_timeout(state, Duration::from_millis(50))
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        };
        state.waiting -= 1;
        state.busy += usize::from(granted);
        granted.then(|| Token(self))
    }
}

impl Drop for Token<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.0.shared.0);
        state.busy -= 1;
        let needed = state.busy.saturating_sub(1);
        state.held.truncate(needed);
        self.0.shared.1.notify_all();
    }
}
