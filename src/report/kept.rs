//! Keeps what a failed job left, and its actual output in full.

use std::sync::atomic::Ordering;

use super::{Ran, session};
use crate::exec::scratch;
use crate::paths;

/// A run in which everything fails must not fill the disk. A rerun keeps the rest.
const MOST_KEPT: usize = 200;

/// The directory, from the root, if there was anything to keep.
pub(super) fn keep(ran: &Ran) -> Option<String> {
    let Ran { job, observation, judgement, .. } = ran;
    let (project, label) = (job.scope.world.project, &job.task.label);
    if !session::is_recorded(ran) && job.scope.world.kept.fetch_add(1, Ordering::Relaxed) >= MOST_KEPT {
        return None;
    }
    let name = format!("kept/{}/{}/{}", label.suite, label.case, label.engine).replace("..", "__");
    let dir = project.make_state_dir("").ok()?.join(&name);
    scratch::remove(&dir).ok()?;
    let mut has_any = observation.scratch.as_ref().is_some_and(|scratch| scratch.keep(&dir).unwrap_or(false));
    let mut save = |name: &str, content: &[u8]| {
        let file = dir.join(name);
        // The job may have left a link there.
        let written = std::fs::create_dir_all(&dir).and_then(|()| scratch::remove(&file));
        has_any |= written.and_then(|()| std::fs::write(file, content)).is_ok();
    };
    // Of several steps that differ in one field, the first is kept.
    for mismatch in judgement.mismatches.iter().rev() {
        if let (Some(field), Some((_, actual))) = (&mismatch.field, &mismatch.texts) {
            save(&format!("actual.{field}"), actual);
        }
    }
    session::recording(ran).inspect(|cast| save("session.cast", cast.as_bytes()));
    has_any.then(|| paths::join(".crosscheck", &name))
}
