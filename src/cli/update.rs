//! `bless` and `ratchet`.

use std::time::SystemTime;

use super::args::{BlessArgs, RatchetArgs, SelectArgs};
use super::{Outcome, Problems, Session};
use crate::case::Value;
use crate::diagnostic::Diagnostic;
use crate::judge::Verdict;
use crate::plan::Plan;
use crate::report::terminal::{BOLD, RED, paint};
use crate::report::{Conclusion, Console, Observer, Ran, Record, Report, Terminal, diff, failure};
use crate::schedule::{self, Options};
use crate::text;
use crate::update::bless::Ballot;
use crate::update::ratchet;
use crate::update::rewrite::{self, Rewrite};

/// Shows progress, and not the failures that the command is about to deal with.
struct Progress(Terminal);

impl Observer for Progress {
    fn start(&mut self, jobs: usize) {
        self.0.start(jobs);
    }

    fn job(&mut self, record: &Record) {
        self.0.job(&Record { counts: false, detail: None, ..record.clone() });
    }
}

/// A run that is sound enough to write files from.
fn run(plan: &Plan, options: Options, terminal: Terminal) -> Result<Report, Problems> {
    let mut progress = Progress(terminal);
    let report = schedule::run(plan, Options { ratchets: false, ..options }, &mut progress)?;
    progress.0.clear();
    if report.interrupted || report.checked_nothing() || !report.errors.is_empty() {
        progress.0.finish(&report);
        return Err(Diagnostic::new("nothing was written").into());
    }
    Ok(report)
}

pub fn bless(session: &Session, args: &BlessArgs) -> Outcome {
    bless_round(session, args, 1, Vec::new())
}

/// New comments move a program's lines, and output that cites those is then stale: hence rounds.
fn bless_round(session: &Session, args: &BlessArgs, round: usize, earlier: Vec<Rewrite>) -> Outcome {
    const MOST_ROUNDS: usize = 3;
    let started = SystemTime::now();
    let world = session.world(Some(&args.exec))?;
    let mut plan = session.plan(&world, &args.select)?;
    if args.from_oracle {
        let is_oracle: Vec<bool> =
            plan.jobs.iter().map(|id| plan.suite(*id).oracle == Some(id.engine as usize)).collect();
        plan.narrow(&is_oracle);
        if plan.jobs.is_empty() {
            return Err(Diagnostic::new("no selected suite has an `oracle`").into());
        }
    }
    let (pool, console, ballot) =
        (session.pool(&args.exec), Console::default(), Ballot::new(&plan, args.from_oracle));
    let inspect = |case: &[Ran]| ballot.inspect(case);
    let options = Options { inspect: Some(&inspect), ..session.options(&args.exec, &pool) };
    let report = run(&plan, options, session.terminal(console, &args.exec))?;
    let decision = ballot.decide();
    let mut rewrites = rewrite::combine(&session.project.root, decision.edits, started)?;
    write(session, &rewrites, args.check)?;
    let goes_on = !args.check && round < MOST_ROUNDS && moves_code(&plan, &rewrites);
    rewrites.extend(earlier);
    rewrites.sort_by(|a, b| a.file.cmp(&b.file));
    rewrites.dedup_by(|a, b| a.file == b.file);
    if goes_on {
        return bless_round(session, args, round + 1, rewrites);
    }
    let refused = |job: &Record| format!("{} {}", paint(RED.bold(), "not blessed"), job.title());
    for refusal in &decision.refusals {
        let Diagnostic { message, place, help, .. } = &refusal.problem;
        let place = place.as_ref().map_or_else(String::new, |place| format!("{place}: "));
        console.print(format!("{}: {place}{message}", refused(&report.jobs[refusal.job as usize])));
        help.iter().flat_map(|help| help.lines()).for_each(|line| console.print(format!("  {line}")));
    }
    // These never ran, so the ballot has not heard of them.
    let broken: Vec<&Record> =
        report.jobs.iter().filter(|job| job.verdict == Verdict::Error && job.answer == 0).collect();
    broken.iter().for_each(|job| console.print(format!("{}: {}", refused(job), job.reason)));
    console.print(totals(&rewrites, args.check, decision.refusals.len() + broken.len(), "refused"));
    Ok(match report.conclusion() {
        Conclusion::ProvesNothing => Conclusion::ProvesNothing,
        _ if !decision.refusals.is_empty() || (args.check && !rewrites.is_empty()) => Conclusion::Failed,
        _ => Conclusion::Green,
    })
}

/// Whether a file that is a case's program gains or loses lines.
fn moves_code(plan: &Plan, rewrites: &[Rewrite]) -> bool {
    let lines = |content: &Option<Vec<u8>>| content.as_ref().map(|bytes| text::line_at(bytes, bytes.len()));
    let resized = rewrites.iter().filter(|rewrite| lines(&rewrite.old) != lines(&rewrite.new));
    let resized: foldhash::HashSet<&str> = resized.map(|rewrite| &*rewrite.file).collect();
    let mut fields = plan.cases.iter().flatten().flat_map(|case| &case.fields);
    fields.any(|it| &*it.name == "source" && it.value == Value::File && resized.contains(&*it.place.file))
}

pub fn ratchet(session: &Session, args: &RatchetArgs) -> Outcome {
    let world = session.world(Some(&args.exec))?;
    let select = SelectArgs { drops_unknown_entries: args.accept_regressions, ..args.select.clone() };
    let mut plan = session.plan(&world, &select)?;
    let has_list = |suite: &crate::config::Suite| {
        suite.ratchet.is_some() || suite.detectors.iter().any(|d| d.baseline.is_some())
    };
    plan.narrow(&plan.jobs.iter().map(|id| has_list(plan.suite(*id))).collect::<Vec<_>>());
    if plan.jobs.is_empty() {
        return Err(Diagnostic::new("no selected suite has a `ratchet` or a `baseline`").into());
    }
    let (pool, console) = (session.pool(&args.exec), Console::default());
    let report = run(&plan, session.options(&args.exec, &pool), session.terminal(console, &args.exec))?;
    let update = ratchet::update(&plan, &report, args.accept_regressions)?;
    rewrite::require_unchanged(&session.project.root, &update.rewrites)?;
    write(session, &update.rewrites, args.check)?;
    update
        .regressions
        .iter()
        .for_each(|line| console.print(format!("{} {line}", paint(RED.bold(), "regression"))));
    if !update.regressions.is_empty() {
        console.print("`--accept-regressions` writes these too.");
    }
    update
        .unjudged
        .iter()
        .for_each(|line| console.print(format!("{} {line}", paint(RED.bold(), "not judged"))));
    console.print(totals(&update.rewrites, args.check, update.regressions.len(), "regressed"));
    let is_settled = update.regressions.is_empty() && (!args.check || update.rewrites.is_empty());
    Ok(match is_settled {
        _ if !update.unjudged.is_empty() => Conclusion::ProvesNothing,
        true => Conclusion::Green,
        false => Conclusion::Failed,
    })
}

fn write(session: &Session, rewrites: &[Rewrite], check_only: bool) -> Result<(), Problems> {
    if !check_only {
        rewrite::apply(&session.project.root, rewrites)?;
    }
    for Rewrite { file, old, new } in rewrites {
        let [done, planned] = match (old, new) {
            (None, _) => ["created", "would create"],
            (_, None) => ["removed", "would remove"],
            _ => ["updated", "would update"],
        };
        let lines = diff::lines(old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default());
        let title = paint(
            BOLD,
            format!("{} {}", if check_only { planned } else { done }, text::visible(file.as_bytes())),
        );
        Console::default().print(format!("{title}\n{}", failure::diff(&lines, "  ")).trim_end());
    }
    Ok(())
}

fn totals(rewrites: &[Rewrite], check_only: bool, left: usize, how: &str) -> String {
    format!(
        "{} {}, {left} {how}",
        text::count(rewrites.len(), "file"),
        if check_only { "would change" } else { "changed" }
    )
}
