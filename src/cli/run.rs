//! `run`, and the commands that only look: `list` and `why`.

use std::io::{BufWriter, Write};

use super::args::{RunArgs, SelectArgs, WhyArgs};
use super::{Outcome, Problems, Session};
use crate::diagnostic::Diagnostic;
use crate::exec::{Executor, Local, Mode};
use crate::plan::{Prepared, World};
use crate::report::{self, Conclusion, Console, Report, Reports};
use crate::schedule;
use crate::text;

pub fn run(session: &Session, args: &RunArgs) -> Outcome {
    if args.output.list {
        return list(session, &args.select, false);
    }
    let report = run_in(session, &session.world(Some(&args.exec))?, args)?;
    let conclusion = report.conclusion();
    crate::drop_later(report);
    Ok(conclusion)
}

pub fn run_in(session: &Session, world: &World, args: &RunArgs) -> Result<Report, Problems> {
    // Planned first, since the timings may be in the very file that a report is about to replace.
    let plan = session.plan(world, &args.select)?;
    let mut reports = Reports::open(&args.output.report, &session.project.root)?;
    let pool = session.pool(&args.exec);
    let mut terminal = session.terminal(reports.console(), &args.exec);
    let options =
        schedule::Options { fail_fast: args.output.fail_fast, ..session.options(&args.exec, &pool) };
    let mut report = schedule::run(&plan, options, &mut (&mut terminal, &mut reports))?;
    report::write_collected(&session.project, &report);
    reports.finish(&mut report);
    terminal.finish(&report);
    crate::drop_later(plan.cases);
    Ok(report)
}

pub fn list(session: &Session, args: &SelectArgs, as_json: bool) -> Outcome {
    let world = session.world(None)?;
    let plan = session.plan(&world, args)?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    let written = plan.jobs.iter().try_for_each(|id| {
        let [suite, case, engine] = schedule::names(&plan, *id);
        match as_json {
            true => {
                writeln!(out, "{}", serde_json::json!({ "suite": suite, "case": case, "engine": engine }))
            }
            false => writeln!(out, "{}", text::visible(format!("{case} [{engine}]").as_bytes())),
        }
    });
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::io("write", "the list", &error).into())
        }
        _ => Ok(Conclusion::Green),
    }
}

pub fn why(session: &Session, args: &WhyArgs) -> Outcome {
    let world = session.world(Some(&args.exec))?;
    let plan = session.plan(&world, &args.select)?;
    let mut local =
        Local::new(world.machine().clone()).map_err(|error| Diagnostic::io("start", "a worker", &error))?;
    for id in plan.jobs.iter().take_while(|_| !session.cancel.is_raised()) {
        let scope = plan.scope(*id);
        let label = scope.label();
        let last = world.machine().cache.as_ref().and_then(|cache| cache.last_cause(&label));
        let answer = match scope.prepare()? {
            Prepared::Skip(reason) => format!("is skipped: {reason}"),
            Prepared::Run(job) if job.task.reuse.is_none() => {
                "always runs: the cache is off for it".to_owned()
            }
            Prepared::Run(job) if job.task.batch.is_some() => {
                "runs whenever anything in its batch has changed or was not green".to_owned()
            }
            Prepared::Run(job) => {
                match local.run(&[&job.task], Mode::Explain).pop().and_then(|seen| seen.receipt?.into_cause())
                {
                    Some(cause) => format!("will run: {cause}"),
                    None => format!(
                        "is cached{}",
                        last.map_or_else(String::new, |cause| format!("; it last ran because {cause}"))
                    ),
                }
            }
        };
        Console::default()
            .print(text::visible(format!("{} [{}] {answer}", label.case, label.engine).as_bytes()));
    }
    Ok(Conclusion::Green)
}
