//! Arguments to one function for each command. Only this module picks exit statuses.

mod abandon;
mod args;
mod cargo_test;
mod environment;
mod gate;
mod hunt;
mod lint;
mod run;
mod saved;
mod session;
mod setup;
mod update;
mod watch;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::config::Alias;
use crate::diagnostic::Diagnostic;
use crate::exec::remote;
use crate::report::{Conclusion, Console};
use crate::sys::{self, signals::Cancel};
use args::{Cli, Command};
pub use cargo_test::cargo_test;
use session::Session;

const MOST_PROBLEMS: usize = 100;
const MOST_ALIKE: usize = 12;

type Problems = Vec<Diagnostic>;
type Outcome = Result<Conclusion, Problems>;

/// The whole `crosscheck` command.
pub fn main() -> ExitCode {
    sys::warden::serve_if_asked();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(status) =
        crate::lit::tools::run_if_named(&arguments).or_else(|| remote::run_if_asked(&arguments))
    {
        return status.into();
    }
    // It runs once for each RUN line in a shell, and needs none of our options.
    if arguments.get(1).is_some_and(|command| command == "filecheck") {
        return crate::filecheck::main(&arguments[2..]).into();
    }
    let (jobserver, grammar) = (sys::jobserver(), Cli::command());
    let arguments = with_command_first(&grammar, arguments);
    let start = std::env::current_dir().unwrap_or_default();
    let cancel =
        Cancel::on_interrupt().map_err(|error| Diagnostic::io("listen for", "Ctrl-C", &error).into());
    let outcome = cancel.clone().and_then(|cancel| dispatch(grammar, &arguments, &start, cancel, jobserver));
    let interrupted = cancel.is_ok_and(|cancel| cancel.is_raised());
    let conclusion = outcome.unwrap_or_else(|problems| {
        print_problems(&problems);
        abandon::reports(&arguments, &start, &problems, interrupted);
        Conclusion::ProvesNothing
    });
    ExitCode::from(match conclusion {
        _ if interrupted => 130,
        Conclusion::Green => 0,
        Conclusion::Failed => 1,
        Conclusion::ProvesNothing => 2,
        Conclusion::Interrupted => 130,
    })
}

fn dispatch(
    grammar: clap::Command,
    arguments: &[OsString],
    start: &Path,
    cancel: Cancel,
    jobserver: Option<jobserver::Client>,
) -> Outcome {
    let options = environment::options(&grammar);
    let mut cli = parse(grammar, arguments, start, &[]);
    match cli.project.color {
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        clap::ColorChoice::Auto => {}
    }
    if let Some(dir) = &cli.project.dir {
        std::env::set_current_dir(dir).map_err(|error| Diagnostic::io("enter", dir.display(), &error))?;
    }
    let cwd =
        std::env::current_dir().map_err(|error| Diagnostic::io("find", "the current directory", &error))?;
    match &cli.command {
        Command::Setup(command) => return setup::run(command, &cli.project),
        Command::Filecheck => return Err(Diagnostic::new("options of `filecheck` come after it").into()),
        Command::Merge(args) => return saved::merge(args, &cwd),
        Command::Compare(args) => return saved::compare(args),
        _ => {}
    }
    let mut project = Session::load_project(&cli.project, &cwd)?;
    let problems = environment::check(&options, &project);
    if !problems.is_empty() {
        return Err(problems);
    }
    if environment::has_aliases_in_use(&project) {
        cli = parse(Cli::command(), arguments, start, &project.aliases);
        environment::override_variables(&mut project, &cli.project.var, &cwd)?;
    }
    if let Some(exec) = cli.command.remote_exec() {
        exec.server = remote::Server::connect(&exec.remote, &cancel)?.map(Into::into);
    } else if let Command::Watch(args) = &cli.command {
        args.run.exec.remote.refuse()?;
    }
    let session = Session { project, cwd, cancel, args: cli.project, jobserver };
    match &cli.command {
        Command::Run(args) => run::run(&session, args),
        Command::List(args) => run::list(&session, &args.select, args.json),
        Command::Lint(args) => lint::lint(&session, args),
        Command::Why(args) => run::why(&session, args),
        Command::Bless(args) => update::bless(&session, args),
        Command::Ratchet(args) => update::ratchet(&session, args),
        Command::Hunt(command) => hunt::run(&session, command),
        Command::Watch(args) => watch::watch(session, args),
        Command::Gate(args) => gate::gate(&session, args),
        Command::Filecheck | Command::Setup(_) | Command::Merge(_) | Command::Compare(_) => {
            unreachable!("they need no project")
        }
    }
}

/// Ends the process on bad usage, with status 2.
fn parse(grammar: clap::Command, arguments: &[OsString], start: &Path, aliases: &[Alias]) -> Cli {
    let matches = environment::bind(grammar, aliases).try_get_matches_from(arguments);
    matches.and_then(|matches| Cli::from_arg_matches(&matches)).unwrap_or_else(|error| {
        if error.use_stderr() {
            abandon::reports(
                arguments,
                start,
                &[Diagnostic::new(format!("bad usage: {}", error.kind()))],
                false,
            );
        }
        error.exit()
    })
}

/// Options may come before the command, and no command means `run`.
fn with_command_first(cli: &clap::Command, mut arguments: Vec<OsString>) -> Vec<OsString> {
    let options = || {
        cli.get_subcommands()
            .chain([cli])
            .flat_map(clap::Command::get_arguments)
            .filter(|arg| arg.get_action().takes_values())
    };
    let takes_next = |word: &str| match word.strip_prefix("--") {
        Some(long) => options().any(|arg| arg.get_long() == Some(long)),
        None => {
            word.chars().position(|short| options().any(|arg| arg.get_short() == Some(short)))
                == Some(word.len() - 1)
        }
    };
    let mut at = 1;
    while let Some(word) =
        arguments.get(at).and_then(|word| word.to_str()).filter(|word| word.starts_with('-') && *word != "--")
    {
        if matches!(word, "-h" | "--help" | "-V" | "--version") {
            return vec![arguments[0].clone(), arguments[at].clone()];
        }
        at += 1 + usize::from(takes_next(word));
    }
    let is_command =
        arguments.get(at).is_some_and(|word| word == "help" || cli.find_subcommand(word).is_some());
    let command = if is_command { arguments.remove(at) } else { "run".into() };
    arguments.insert(arguments.len().min(1), command);
    arguments
}

/// Problems that differ only in the names they quote are cut short, so that they hide no others.
fn print_problems(problems: &[Diagnostic]) {
    let kind = |problem: &Diagnostic| problem.message.split('`').step_by(2).collect::<String>();
    let mut counts: foldhash::HashMap<String, usize> = Default::default();
    let is_among_first = |problem: &&Diagnostic| {
        let count = counts.entry(kind(problem)).or_default();
        *count += 1;
        *count <= MOST_ALIKE
    };
    let mut shown: Vec<String> =
        problems.iter().filter(is_among_first).take(MOST_PROBLEMS).map(Diagnostic::render).collect();
    if problems.len() > shown.len() {
        shown.push(format!("and {} more like these", problems.len() - shown.len()));
    }
    Console { on_stderr: true }.print(shown.join("\n\n"));
}
