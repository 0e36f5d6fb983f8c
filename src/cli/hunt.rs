//! `fuzz`, `reduce` and `bisect`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Args, Subcommand};

use super::args::{ExecArgs, SelectArgs};
use super::{Outcome, Problems, Session, environment, print_problems};
use crate::config::{self, Project, Template};
use crate::diagnostic::Diagnostic;
use crate::hunt::{Means, Subject, bisect, fuzz, reduce};
use crate::report::{Conclusion, Console};
use crate::{paths, sys, text};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Make up inputs, and save those on which engines crash, hang or disagree
    Fuzz(FuzzArgs),
    /// Shrink a failing case while it fails in the same way
    Reduce(ReduceArgs),
    /// Find the commit since which a case fails
    Bisect(BisectArgs),
}

#[derive(Debug, Args)]
pub struct FuzzArgs {
    /// A [fuzz.NAME] of the config [default: each in turn]
    fuzzer: Vec<String>,
    /// The first input's seed; each further input has the next [default: the config's, or random]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..1 << 63))]
    seed: Option<u64>,
    /// How many inputs to try
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// How long to search
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// End the search at the first failure
    #[arg(long, value_parser = BoolishValueParser::new())]
    fail_fast: bool,
    /// Save findings as they were made
    #[arg(long, value_parser = BoolishValueParser::new())]
    no_reduce: bool,
    /// Where findings go [default: among the suite's cases]
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    #[command(flatten)]
    work: WorkArgs,
}

#[derive(Debug, Args)]
pub struct ReduceArgs {
    #[command(flatten)]
    case: CaseArgs,
    /// Where the smallest source so far is kept
    #[arg(short, long, value_name = "FILE", required_unless_present = "candidate")]
    output: Option<PathBuf>,
    /// A shell command that fails if {source} must be discarded [default: those of the suite's fuzzers]
    #[arg(long, value_name = "COMMAND")]
    valid: Option<String>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Also write a test script for C-Vise
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// For that script: the file to test
    #[arg(long, hide = true, requires = "goal")]
    candidate: Option<PathBuf>,
    /// For that script: the failure to look for
    #[arg(long, hide = true, requires = "candidate")]
    goal: Option<String>,
    #[command(flatten)]
    work: WorkArgs,
}

#[derive(Debug, Args)]
pub struct BisectArgs {
    #[command(flatten)]
    case: CaseArgs,
    /// A commit at which the case passes [default: look back for one]
    #[arg(long, value_name = "COMMIT")]
    good: Option<String>,
    /// A commit at which it fails
    #[arg(long, value_name = "COMMIT", default_value = "HEAD")]
    bad: String,
    /// A shell command that builds the engines [default: the config's `build`]
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    #[command(flatten)]
    work: WorkArgs,
}

#[derive(Debug, Args)]
struct CaseArgs {
    /// The case's path or name
    case: String,
    /// Only this engine
    #[arg(short, long, value_delimiter = ',')]
    engine: Vec<String>,
    /// The case's suite, if several have it
    #[arg(short, long, value_delimiter = ',')]
    suite: Vec<String>,
}

#[derive(Debug, Args)]
struct WorkArgs {
    /// How many inputs run at once [default: the number of cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// Where scratch directories go [default: the system's temporary directory]
    #[arg(long, value_name = "DIR")]
    scratch_dir: Option<PathBuf>,
    /// Changes nothing: these commands never use the cache
    #[arg(long, hide = true, value_parser = BoolishValueParser::new())]
    no_cache: bool,
}

fn seconds(text: &str) -> Result<Duration, String> {
    config::seconds(text.trim().trim_end_matches('s').parse().unwrap_or(-1.0))
        .map_err(|problem| problem.message)
}

pub fn run(session: &Session, command: &Command) -> Outcome {
    let (Command::Fuzz(FuzzArgs { work, .. })
    | Command::Reduce(ReduceArgs { work, .. })
    | Command::Bisect(BisectArgs { work, .. })) = command;
    let pool = session.pool(&ExecArgs { jobs: work.jobs, ..ExecArgs::default() });
    let means = Means { pool: &pool, cancel: &session.cancel, scratch: work.scratch_dir.as_deref() };
    match command {
        Command::Fuzz(args) => run_fuzzers(session, args, means),
        Command::Reduce(args) => run_reduce(session, args, means),
        Command::Bisect(args) => run_bisect(session, args, means),
    }
}

/// A hunt changes its suite, so it gets a project of its own.
fn own_project(session: &Session) -> Result<Project, Problems> {
    Session::load_project(&session.args, &session.cwd)
}

fn subject(session: &Session, args: &CaseArgs) -> Result<Subject, Problems> {
    let CaseArgs { case, engine, suite } = args;
    let select = SelectArgs {
        filter: vec![case.clone()],
        engine: engine.clone(),
        suite: suite.clone(),
        ..SelectArgs::default()
    };
    Ok(Subject::of(&session.plan(&session.world(None)?, &select)?)?)
}

fn run_fuzzers(session: &Session, args: &FuzzArgs, means: Means) -> Outcome {
    let Project { fuzzers, root, .. } = &session.project;
    if fuzzers.is_empty() {
        let example =
            "add one, such as [fuzz.random] with generate = \"csmith --seed {seed}\", or with mutate = true";
        return Err(Diagnostic::new("the config has no fuzzer").help(example).into());
    }
    let names: Vec<&str> = fuzzers.iter().map(|fuzzer| fuzzer.name.as_str()).collect();
    let options = fuzz::Options {
        seed: args.seed,
        count: args.count,
        time: args.time,
        fail_fast: args.fail_fast,
        no_reduce: args.no_reduce,
        save: args.save.as_ref().map(|dir| paths::relative(&session.cwd.join(dir), root)),
        env: Vec::new(),
        shows_progress: true,
        invocation: session.invocation(),
    };
    let mut worst = Conclusion::Green;
    for index in crate::plan::by_name("fuzzer", &args.fuzzer, &names)? {
        match fuzz::fuzz(own_project(session)?, index, &options, means) {
            Ok(summary) => {
                Console::default().print(format!(
                    "{}{}: {}",
                    summary.details,
                    text::visible(names[index].as_bytes()),
                    summary.totals
                ));
                worst = worst.max(summary.conclusion);
            }
            Err(problems) => {
                print_problems(&problems);
                worst = worst.max(Conclusion::ProvesNothing);
            }
        }
        if session.cancel.is_raised() || (args.fail_fast && worst != Conclusion::Green) {
            break;
        }
    }
    Ok(worst)
}

fn run_reduce(session: &Session, args: &ReduceArgs, means: Means) -> Outcome {
    let valid = args.valid.as_deref().map(Template::parse).transpose()?.map(config::Command::Shell);
    let request = reduce::Request { subject: subject(session, &args.case)?, valid, means };
    if let (Some(file), Some(goal)) = (&args.candidate, &args.goal) {
        return reduce::check(own_project(session)?, &request, goal, file);
    }
    let script = args
        .script
        .as_deref()
        .map(|file| Ok::<_, Diagnostic>((file, reduce_again(session, args)?)))
        .transpose()?;
    let file = args.output.as_deref().unwrap_or(Path::new(""));
    reduce::reduce(own_project(session)?, &request, &reduce::Output { file, time: args.time, script })
}

/// A command that works on the same case, from any directory.
fn reduce_again(session: &Session, args: &ReduceArgs) -> Result<String, Diagnostic> {
    let program = std::env::current_exe().map_err(|error| Diagnostic::io("find", "this program", &error))?;
    let mut words = vec![sys::bytes(&program).to_vec(), b"reduce".into()];
    let mut add = |option: &str, value: &[u8]| words.push([option.as_bytes(), b"=", value].concat());
    add("--dir", sys::bytes(&session.cwd));
    session.args.config.iter().for_each(|file| add("--config", sys::bytes(file)));
    let CaseArgs { case, engine, suite } = &args.case;
    for (option, values) in [
        ("--var", &session.args.var[..]),
        ("--engine", engine),
        ("--suite", suite),
        ("--valid", args.valid.as_slice()),
    ] {
        values.iter().for_each(|value| add(option, value.as_bytes()));
    }
    words.push(case.as_bytes().into());
    Ok(words.iter().map(|word| text::quote(word)).collect::<Vec<_>>().join(" "))
}

fn run_bisect(session: &Session, args: &BisectArgs, means: Means) -> Outcome {
    let file = session.args.config.clone().map_or_else(|| config::find(&session.cwd), Ok)?;
    let content =
        std::fs::read_to_string(&file).map_err(|error| Diagnostic::io("read", file.display(), &error))?;
    let load = |root: &Path| {
        let mut project =
            Project::parse(root, &file.file_name().unwrap_or_default().to_string_lossy(), &content)?;
        let cwd = paths::tidy(&root.join(paths::relative(&session.cwd, &session.project.root)));
        environment::override_variables(&mut project, &session.args.var, &cwd)?;
        Ok(project)
    };
    bisect::bisect(&bisect::Request {
        project: &session.project,
        subject: subject(session, &args.case)?,
        good: args.good.as_deref(),
        bad: &args.bad,
        build: args.build.as_deref().or(session.project.build.as_deref()),
        load: &load,
        means,
    })
}
