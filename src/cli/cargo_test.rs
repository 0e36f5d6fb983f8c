//! A project's suites as a test target of Cargo: one test for each job.

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use clap::CommandFactory;
use libtest_mimic::{Arguments, Completion, Failed, Trial};

use super::args::{Cli, Command, ExecArgs, RunArgs};
use super::{Problems, Session, environment, parse, print_problems};
use crate::diagnostic::Diagnostic;
use crate::judge::Verdict;
use crate::plan::{JobId, Plan, Prepared, World};
use crate::report::{Console, Record, Report, failure};
use crate::schedule::{self, Preflight};
use crate::sys::{self, signals::Cancel};
use crate::text;

/// The `main` of a test target with `harness = false`, for `cargo test` and nextest. It runs the
/// suites of the nearest `crosscheck.toml`, with `variables` in place of those under `[var]`.
///
/// Call it before anything else: crosscheck starts the same binary again to watch over jobs.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     crosscheck::cargo_test(&[("mylang", "target/debug/mylang")])
/// }
/// ```
pub fn cargo_test(variables: &[(&str, &str)]) -> ExitCode {
    sys::warden::serve_if_asked();
    let tested = start(variables).and_then(|(session, args)| test(&session, &args, &Arguments::from_args()));
    tested.unwrap_or_else(|problems| {
        print_problems(&problems);
        ExitCode::from(2)
    })
}

/// The command line belongs to Cargo, so crosscheck's options come from the environment alone.
fn start(variables: &[(&str, &str)]) -> Result<(Session, RunArgs), Problems> {
    let cwd =
        std::env::current_dir().map_err(|error| Diagnostic::io("find", "the current directory", &error))?;
    let Cli { project: mut args, command } =
        parse(Cli::command(), &["crosscheck".into(), "run".into()], &cwd, &[]);
    let Command::Run(run) = command else { unreachable!("that is the command that was parsed") };
    args.var.splice(..0, variables.iter().map(|(name, value)| format!("{name}={value}")));
    let project = Session::load_project(&args, &cwd)?;
    let problems = environment::check(&environment::options(&Cli::command()), &project);
    if !problems.is_empty() {
        return Err(problems);
    }
    let cancel = Cancel::on_interrupt().map_err(|error| Diagnostic::io("listen for", "Ctrl-C", &error))?;
    Ok((Session { project, cwd, cancel, args, jobserver: None }, run))
}

fn test(session: &Session, args: &RunArgs, arguments: &Arguments) -> Result<ExitCode, Problems> {
    let world = session.world(Some(&args.exec))?;
    let mut plan = match plan_one(session, &world, args, arguments) {
        Some(plan) => plan,
        None => session.plan(&world, &args.select)?,
    };
    let preflight = Preflight::check(&plan, false)?;
    // Each test only looks its job up in one run of them all, which keeps batches and prefork.
    let answers = Arc::new(OnceLock::<foldhash::HashMap<String, Told>>::new());
    let trial = |id: &JobId| {
        let (name, answers) = (name(schedule::names(&plan, *id)), answers.clone());
        Trial::ignorable_test(name.clone(), move || {
            answers.get().and_then(|all| all.get(&name)).map_or(Err("it did not run".into()), Told::answer)
        })
        .with_ignored_flag(is_excused(&plan, &preflight, *id))
    };
    let trials: Vec<Trial> = plan.jobs.iter().map(trial).collect();
    if plan.is_whole && trials.iter().all(Trial::has_ignored_flag) {
        return Err(Diagnostic::new("every job is skipped or is outside the ratchet").into());
    }
    let is_named: Vec<bool> = trials.iter().map(|trial| !arguments.is_filtered_out(trial)).collect();
    if is_named.contains(&false) {
        plan.narrow(&is_named);
    }
    if arguments.list || plan.jobs.is_empty() || arguments.bench {
        return Ok(libtest_mimic::run(arguments, trials).exit_code());
    }
    let exec = &args.exec;
    let threads = arguments.test_threads.map(|threads| threads.clamp(1, 4096) as u16);
    let pool = session.pool(&ExecArgs { jobs: exec.jobs.or(threads), ..exec.clone() });
    let report = schedule::run(&plan, session.options(exec, &pool), &mut ())?;
    if report.interrupted {
        return Ok(ExitCode::from(130));
    }
    let invocation = session.invocation_of("crosscheck".as_ref());
    answers.get_or_init(|| report.jobs.iter().map(|job| tell(job, &invocation)).collect());
    let status = libtest_mimic::run(arguments, trials).exit_code();
    report.notices.iter().for_each(|notice| Console { on_stderr: true }.print(format!("note: {notice}")));
    let problems: Problems = report.failures.iter().chain(&report.errors).map(Diagnostic::new).collect();
    if problems.is_empty() { Ok(status) } else { Err(problems) }
}

/// nextest starts a process for each test, which must not read every suite again.
fn plan_one<'w>(
    session: &Session,
    world: &'w World<'w>,
    args: &RunArgs,
    arguments: &Arguments,
) -> Option<Plan<'w>> {
    let wanted = arguments.filter.as_deref().filter(|_| arguments.exact)?;
    let (suite, rest) = wanted.split_once("::")?;
    let (case, _engine) = rest.rsplit_once("::")?;
    let mut select = args.select.clone();
    (select.suite, select.filter, select.shard) = (vec![suite.into()], vec![case.into()], Default::default());
    let plan = session.plan(world, &select).ok()?;
    plan.jobs.iter().any(|id| name(schedule::names(&plan, *id)) == wanted).then_some(plan)
}

fn name(names: [&str; 3]) -> String {
    text::visible(names.join("::").as_bytes())
}

/// Known before the run, because nextest takes any test that it starts and that exits 0 for a pass.
fn is_excused(plan: &Plan, preflight: &Preflight, id: JobId) -> bool {
    let [suite, case, engine] = schedule::names(plan, id);
    let ratchet = plan.suite(id).ratchet.as_ref().and_then(|file| plan.world.list(file).ok());
    ratchet.is_some_and(|list| !list.is_empty() && !list.contains(suite, case, engine))
        || preflight.absent.iter().any(|(engine, _)| *engine == id.engine)
        || matches!(plan.scope(id).prepare(), Ok(Prepared::Skip(_)))
}

enum Told {
    Passed,
    Skipped(String),
    Failed(String),
}

impl Told {
    fn answer(&self) -> Result<Completion, Failed> {
        match self {
            Self::Passed => Ok(Completion::Completed),
            Self::Skipped(reason) => Ok(Completion::ignored_with(reason)),
            Self::Failed(text) => Err(text.into()),
        }
    }
}

fn tell(job: &Record, invocation: &str) -> (String, Told) {
    let told = match job.verdict {
        Verdict::Skip => Told::Skipped(job.reason.to_string()),
        verdict if verdict.is_green() => Told::Passed,
        _ => {
            // A job outside the ratchet is only asked about with `--ignored`.
            let alone = Report { jobs: vec![Record { counts: true, ..job.clone() }], ..Report::default() };
            let text = failure::render(&alone, invocation, false);
            Told::Failed(anstream::adapter::strip_str(text.trim_end()).to_string())
        }
    };
    (name([&job.suite, &job.case, &job.engine]), told)
}
