//! `gate`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::BoolishValueParser;

use super::args::{ExecArgs, OutputArgs};
use super::{Outcome, Problems, Session};
use crate::diagnostic::Diagnostic;
use crate::gate::{self, Choice, Context, Lineup, Progress};
use crate::plan::Shard;
use crate::report::{self, Conclusion, Console, Reports};
use crate::schedule::Options;

#[derive(Debug, Args)]
pub struct GateArgs {
    /// A gate of the config, or a stage [default: every stage]
    #[arg(value_name = "NAME")]
    pub gate: Option<String>,
    /// Only these stages and what they need; a name or a glob
    #[arg(long, value_delimiter = ',')]
    pub stage: Vec<String>,
    /// Leave these stages out, even where others need them
    #[arg(long, value_name = "STAGE", value_delimiter = ',')]
    pub skip: Vec<String>,
    /// Only the stages that the changes since a git revision select
    #[arg(long, value_name = "REV")]
    pub changed: Option<String>,
    /// Replace the seed of each fixed point that holds
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub update_seed: bool,
    #[command(flatten)]
    pub shard: ShardArgs,
    #[command(flatten)]
    pub exec: ExecArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Clone, Debug, Default, Args)]
pub struct ShardArgs {
    /// Only the Ith of N parts
    #[arg(long, value_name = "I/N", value_parser = Shard::parse)]
    pub shard: Option<Shard>,
    /// Balance the shards by the times in this JSON report
    #[arg(long, value_name = "FILE")]
    pub timings: Vec<PathBuf>,
}

impl ShardArgs {
    pub fn load(&self) -> Result<Option<Shard>, Problems> {
        let timings = (!self.timings.is_empty()).then(|| gate::saved::timings(&self.timings)).transpose()?;
        Ok(self.shard.clone().map(|shard| Shard { timings, ..shard }))
    }
}

pub fn gate(session: &Session, args: &GateArgs) -> Outcome {
    // Before the reports are opened: one may be the timings, and a new file is a change to git.
    let (lineup, shard) = choose(session, args)?;
    if args.output.list {
        lineup.to_run().for_each(|name| Console::default().print(crate::text::visible(name.as_bytes())));
        return Ok(Conclusion::Green);
    }
    let mut reports = Reports::open(&args.output.report, &session.project.root)?;
    reports.start_uncounted();
    let console = reports.console();
    let pool = session.pool(&args.exec);
    let context = Context {
        project: &session.project,
        cancel: &session.cancel,
        options: Options { fail_fast: args.output.fail_fast, ..session.options(&args.exec, &pool) },
        world: &|cancel| session.world_until(Some(&args.exec), cancel),
        own_project: &|| Session::load_project(&session.args, &session.cwd),
        scratch: args.exec.scratch_dir.as_deref(),
        invocation: &session.invocation(),
        shard,
        update_seed: args.update_seed,
        progress: Progress::new(console, args.exec.verbose, &lineup, &mut reports),
    };
    let mut report = gate::run(&context, &lineup);
    let tally = context.progress.end();
    report::write_collected(&session.project, &report);
    reports.finish(&mut report);
    session.terminal(console, &args.exec).finish(&report);
    console.print(tally.render(&report));
    Ok(report.conclusion())
}

fn choose<'p>(session: &'p Session, args: &GateArgs) -> Result<(Lineup<'p>, Option<Shard>), Problems> {
    let shard = args.shard.load()?;
    let choice = Choice {
        name: args.gate.as_deref(),
        stages: &args.stage,
        skip: &args.skip,
        changed: args.changed.as_deref(),
        shard: shard.as_ref(),
    };
    let lineup = Lineup::new(&session.project, &choice)?;
    if args.update_seed && !lineup.has_fixed_point() {
        return Err(Diagnostic::new("no selected stage has a `seed` to update").into());
    }
    Ok((lineup, shard))
}
