//! A stage that fuzzes, with the same inputs in every run.

use super::outcome::Done;
use super::run::{Context, Problems};
use crate::config::stage::Stage;
use crate::hunt::{Means, fuzz};
use crate::judge::Verdict;
use crate::report::Conclusion;

pub fn run(context: &Context, stage: &Stage, fuzzer: usize) -> Result<Done, Problems> {
    let project = (context.own_project)()?;
    let options = fuzz::Options::for_gate(&project.fuzzers[fuzzer], &stage.env, context.invocation);
    let means = Means { pool: context.options.pool, cancel: context.cancel, scratch: context.scratch };
    let summary = fuzz::fuzz(project, fuzzer, &options, means)?;
    let verdict = match summary.conclusion {
        Conclusion::Green => Verdict::Pass,
        Conclusion::Failed => Verdict::Fail,
        Conclusion::ProvesNothing if summary.lacks_peer => {
            return Ok(Done::new(
                Verdict::Skip,
                "an optional engine is missing, so there is nothing to compare with",
            ));
        }
        Conclusion::ProvesNothing => Verdict::Error,
        Conclusion::Interrupted => return Ok(Done::interrupted()),
    };
    let mut done = Done::new(verdict, summary.totals);
    let details = anstream::adapter::strip_str(summary.details.trim_end()).to_string();
    if verdict.is_green() {
        done.notices.extend(details.lines().map(|note| note.trim_start_matches("note: ").to_owned()));
    } else {
        done.detail.excerpts.push(("fuzz".into(), details));
    }
    Ok(done)
}
