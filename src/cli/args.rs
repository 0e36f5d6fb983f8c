//! The command line.

use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::BoolishValueParser;
use clap::{Args, Parser, Subcommand};
use regex::Regex;

use super::gate::{GateArgs, ShardArgs};
use super::saved::{CompareArgs, MergeArgs};
use crate::exec::remote;
use crate::report::Destination;

/// Runs a language's tests on all its engines.
///
/// With no command, crosscheck runs. Each option can also come from a variable: --fail-fast from
/// CROSSCHECK_FAIL_FAST, and so on.
#[derive(Debug, Parser)]
#[command(name = "crosscheck", version, args_override_self = true, max_term_width = 100)]
#[command(override_usage = "crosscheck [-C DIR] [COMMAND] [OPTIONS] [FILTER]...")]
#[command(
    after_help = "Exit status: 0 green, 1 something failed, 2 the run proves nothing, 130 interrupted."
)]
pub struct Cli {
    #[command(flatten)]
    pub project: ProjectArgs,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run jobs (the default)
    Run(RunArgs),
    /// Show the selected jobs
    List(ListArgs),
    /// Check the config and every case, without running any
    Lint(LintArgs),
    /// Rewrite expectations to what the engines do
    Bless(BlessArgs),
    /// Add new passes to ratchets, and tighten baselines
    Ratchet(RatchetArgs),
    /// Say why a job runs instead of coming from the cache
    Why(WhyArgs),
    /// Run again whenever a file or the compiler changes
    Watch(WatchArgs),
    /// Run stages: suites, commands and fixed points
    Gate(GateArgs),
    /// Sum the JSON reports of shards, and check that nothing is missing
    Merge(MergeArgs),
    /// Show what fails, passes or is slower in one JSON report than in another
    Compare(CompareArgs),
    #[command(flatten)]
    Hunt(super::hunt::Command),
    /// Check text against CHECK directives, with FileCheck's command line
    Filecheck,
    #[command(flatten)]
    Setup(super::setup::Command),
}

impl Command {
    /// Its options for running, if it can run its jobs on a cluster.
    pub fn remote_exec(&mut self) -> Option<&mut ExecArgs> {
        match self {
            Self::Run(RunArgs { exec, output, .. }) | Self::Gate(GateArgs { exec, output, .. }) => {
                (!output.list).then_some(exec)
            }
            Self::Bless(BlessArgs { exec, .. }) | Self::Ratchet(RatchetArgs { exec, .. }) => Some(exec),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Project")]
pub struct ProjectArgs {
    /// Act as if started in DIR
    #[arg(short = 'C', long, value_name = "DIR", global = true)]
    pub dir: Option<PathBuf>,
    /// The config, in place of the nearest crosscheck.toml
    #[arg(long, value_name = "FILE", global = true)]
    pub config: Option<PathBuf>,
    /// Override a variable of the config; NAME alone turns a switch on
    #[arg(long, value_name = "NAME[=VALUE]", global = true)]
    pub var: Vec<String>,
    /// When to use colours
    #[arg(long, value_name = "WHEN", global = true, default_value = "auto")]
    pub color: clap::ColorChoice,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectArgs {
    /// A path, or else a regex on case names
    pub filter: Vec<String>,
    /// Only this engine
    #[arg(short, long, value_delimiter = ',')]
    pub engine: Vec<String>,
    /// Only this suite
    #[arg(short, long, value_delimiter = ',')]
    pub suite: Vec<String>,
    /// Only cases with this tag; !TAG leaves such cases out
    #[arg(short, long, value_delimiter = ',')]
    pub tag: Vec<String>,
    /// Leave out cases whose name matches
    #[arg(long, value_name = "RE")]
    pub exclude: Vec<Regex>,
    #[command(flatten)]
    pub shard: ShardArgs,
    /// Only jobs that failed when they last ran
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub failed: bool,
    #[arg(skip)]
    pub drops_unknown_entries: bool,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Running")]
pub struct ExecArgs {
    /// How many jobs run at once [default: the number of cores; with --remote, 64 actions]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    /// Run every step, and leave the cache alone
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub no_cache: bool,
    /// Where the cache is [default: .crosscheck/cache]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// The cache's size limit, such as 500M [default: 2G]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub cache_size: Option<u64>,
    /// Where scratch directories go [default: the system's temporary directory]
    #[arg(long, value_name = "DIR")]
    pub scratch_dir: Option<PathBuf>,
    /// Run a failed job up to N more times; a pass is then flaky
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub retries: usize,
    /// Show every job, and every failure in full
    #[arg(short, long, value_parser = BoolishValueParser::new())]
    pub verbose: bool,
    #[command(flatten)]
    pub remote: remote::Settings,
    /// The connection, once a command that can use one has made it.
    #[arg(skip)]
    pub server: Option<Arc<remote::Server>>,
}

#[derive(Clone, Debug, Default, Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub select: SelectArgs,
    #[command(flatten)]
    pub exec: ExecArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

/// What `run` and `gate` both take.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Results")]
pub struct OutputArgs {
    /// Start nothing more after a failure
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub fail_fast: bool,
    /// Also write a report: json, junit, tap, html or events; - is stdout
    #[arg(long, value_name = "FORMAT=FILE", value_parser = Destination::parse)]
    pub report: Vec<Destination>,
    /// Show what would run, and run nothing
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub list: bool,
}

#[derive(Debug, Args)]
pub struct ListArgs {
    /// Print a JSON object for each job
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub json: bool,
    #[command(flatten)]
    pub select: SelectArgs,
}

#[derive(Debug, Args)]
pub struct LintArgs {
    /// Check only the config, as before the engines are built
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub config_only: bool,
    #[command(flatten)]
    pub select: SelectArgs,
}

#[derive(Debug, Args)]
pub struct BlessArgs {
    /// Change nothing, and fail if something would change
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub check: bool,
    /// Take the values from each suite's oracle alone
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub from_oracle: bool,
    #[command(flatten)]
    pub select: SelectArgs,
    #[command(flatten)]
    pub exec: ExecArgs,
}

#[derive(Debug, Args)]
pub struct RatchetArgs {
    /// Change nothing, and fail if something would change
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub check: bool,
    /// Also drop jobs that no longer pass, and allow new entries in baselines
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub accept_regressions: bool,
    #[command(flatten)]
    pub select: SelectArgs,
    #[command(flatten)]
    pub exec: ExecArgs,
}

#[derive(Debug, Args)]
pub struct WhyArgs {
    #[command(flatten)]
    pub select: SelectArgs,
    #[command(flatten)]
    pub exec: ExecArgs,
}

#[derive(Debug, Args)]
pub struct WatchArgs {
    /// A shell command to run first each time [default: the config's `build`]
    #[arg(long, value_name = "COMMAND")]
    pub build: Option<String>,
    #[command(flatten)]
    pub run: RunArgs,
}

fn size(text: &str) -> Result<u64, String> {
    let text = text.trim().to_uppercase();
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = text[digits.len()..].trim_end_matches('B').trim_end_matches('I');
    let power = ["", "K", "M", "G", "T"].iter().position(|known| *known == unit);
    let bytes = digits
        .trim()
        .parse::<u64>()
        .ok()
        .zip(power)
        .and_then(|(number, power)| number.checked_mul(1 << (10 * power)));
    bytes.ok_or_else(|| "expected a size such as 500M or 2G".into())
}
