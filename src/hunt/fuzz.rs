//! `fuzz`: makes up inputs, and saves a small case for each cause of failure.

use std::fmt::Write;
use std::time::{Duration, Instant};

use super::findings::{Cause, Triage};
use super::generate::Generator;
use super::lab::Lab;
use super::reduce::{excerpt, size};
use super::reducer::Reducer;
use super::search::{MOST_COUNTED, Search, Tally};
use super::{Means, Problems, Subject, candidate, failure, save};
use crate::case::{Case, Field, Value};
use crate::config::command::Env;
use crate::config::fuzz::Fuzzer;
use crate::config::{Engine, Project, Suite};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::digest::{digest, digest_of};
use crate::judge::Verdict;
use crate::plan::{Prepared, Scope, World};
use crate::report::terminal::{BOLD, DIM, badge, paint};
use crate::report::{Conclusion, Console, Status};
use crate::{paths, text};

const COUNT: u64 = 1000;
/// A generator that repeats one input this often has forgotten its seed.
const MOST_REPEATS: u64 = 20;

/// What overrides the config for one run.
#[derive(Clone, Default)]
pub struct Options {
    pub seed: Option<u64>,
    pub count: Option<u64>,
    pub time: Option<Duration>,
    pub fail_fast: bool,
    pub no_reduce: bool,
    /// From the root.
    pub save: Option<String>,
    /// Set for every job.
    pub env: Env,
    pub shows_progress: bool,
    /// The start of a command that runs crosscheck as the user did.
    pub invocation: String,
}

pub struct Summary {
    pub conclusion: Conclusion,
    /// One line.
    pub totals: String,
    /// The findings in full, and notes.
    pub details: String,
    /// An optional engine is missing, without which nothing can be compared.
    pub lacks_peer: bool,
}

impl Options {
    /// The same inputs in every run, and nothing written to the tree.
    pub fn for_gate(fuzzer: &Fuzzer, env: &Env, invocation: &str) -> Self {
        let (seed, count) = (fuzzer.seed.or(Some(1)), fuzzer.count.or(Some(COUNT)));
        Self {
            seed,
            count,
            save: Some(save::STATE_DIR.into()),
            env: env.clone(),
            invocation: invocation.into(),
            ..Self::default()
        }
    }
}

/// Runs the fuzzer at this index of the project.
pub fn fuzz(
    mut project: Project,
    index: usize,
    options: &Options,
    means: Means,
) -> Result<Summary, Problems> {
    let started = Instant::now();
    let corpus = Generator::corpus(&means.world(&project)?, &project.fuzzers[index])?;
    let suite = project.fuzzers[index].suite;
    let compares = project.suites[suite].compares_engines();
    let (subject, file_name) = blank_subject(&project, index, means)?;
    candidate::generalize(&mut project.suites[suite], &file_name, &[]);
    let (mut world, fuzzer) = (means.world(&project)?, &project.fuzzers[index]);
    world.env = options.env.clone();
    let lab = Lab::open(&world, means.pool, subject)?;
    if let Some(engine) = lab.engines().find(|engine| ignores_input(&lab, engine)) {
        let problem = Diagnostic::new(format!("the engine `{}` never gets the input", engine.name));
        let help = "fuzzing needs engines that use `{source}`, in a command or as `stdin`";
        return Err(problem.help(help).at(&fuzzer.place).into());
    }

    let seed = options.seed.or(fuzzer.seed).unwrap_or_else(|| fastrand::u64(1..1_000_000_000));
    let (count, time) = match (options.count, options.time) {
        (None, None) => (fuzzer.count, fuzzer.time),
        given => given,
    };
    let search = Search {
        lab: &lab,
        generator: &Generator::new(fuzzer, corpus),
        valid: fuzzer.valid.as_ref(),
        seeds: seed..seed.saturating_add(count.unwrap_or(if time.is_some() { u64::MAX } else { COUNT })),
        deadline: time.map(|time| Instant::now() + time),
        fail_fast: options.fail_fast,
    };
    let progress = options.shows_progress.then(|| Status::new(Console { on_stderr: true }, None));
    let mut tally = search.run(progress.as_ref())?;

    let reduce_time = if options.no_reduce {
        Some(Duration::ZERO)
    } else {
        Some(fuzzer.reduce_time).filter(|time| !time.is_zero())
    };
    let valid: Vec<_> = fuzzer.valid.iter().collect();
    let reducer =
        Reducer { lab: &lab, valid: &valid, deadline: reduce_time.map(|time| Instant::now() + time) };
    let triage = Triage { reducer: &reducer, most: fuzzer.findings, progress: progress.as_ref() };
    let causes = triage.run(std::mem::take(&mut tally.specimens))?;
    drop(progress);

    let run = Run { lab: &lab, fuzzer, options, compares };
    let mut details = String::new();
    for cause in &causes {
        details += &run.present(cause)?;
    }
    run.notes(&tally, &causes).iter().for_each(|note| _ = writeln!(details, "note: {note}"));
    let doubt = doubt(&tally, fuzzer).filter(|_| !lab.is_cancelled());
    doubt.iter().for_each(|problem| _ = writeln!(details, "{}", problem.render()));
    let conclusion = match doubt {
        _ if lab.is_cancelled() => Conclusion::Interrupted,
        _ if tally.failed > 0 => Conclusion::Failed,
        Some(_) => Conclusion::ProvesNothing,
        None => Conclusion::Green,
    };
    let (findings, time) = (text::count(causes.len(), "finding"), text::seconds(started.elapsed()));
    Ok(Summary {
        conclusion,
        totals: format!("{findings} in {tally} (from seed {seed}, {time})"),
        details,
        lacks_peer: lab.lacks_peer(),
    })
}

/// The case that every input becomes the source of, and that source's file name.
fn blank_subject(project: &Project, index: usize, means: Means) -> Result<(Subject, String)> {
    let (world, fuzzer) = (means.world(project)?, &project.fuzzers[index]);
    let suite = &project.suites[fuzzer.suite];
    let model = save::new_case(&world.context(suite, None), fuzzer.save.as_deref(), "fuzz");
    let file_name = paths::name(&save::source_path(&model)).to_owned();
    // Commands can use the case's directory, so it has to exist.
    let mut dirs = paths::ancestors(paths::parent(&model.place.file));
    let dir = dirs.find(|dir| project.root.join(dir).is_dir()).unwrap_or_default();
    let mut case = Case::new(model.name, Place::file(paths::join(dir, &file_name)));
    let timeout = fuzzer.timeout.map(|timeout| Value::Text(timeout.as_secs_f64().to_string().into()));
    case.fields.extend(timeout.map(|timeout| Field::new("timeout", timeout, fuzzer.place.clone())));
    case.fields.extend(naming_fields(&world, suite));
    let engines = suite.engines.iter().map(|index| *index as u32).collect();
    let case = candidate::with_source(&case, "".into());
    Ok((Subject { suite: fuzzer.suite as u32, engines, case, file: None }, file_name))
}

/// The fields that the suite names its sources by, such as a block's language, from its first case.
fn naming_fields(world: &World, suite: &Suite) -> Vec<Field> {
    let template = suite.field(candidate::SOURCE).and_then(|source| source.save_as.as_ref());
    let names: Vec<&str> = template.iter().flat_map(|template| template.names()).collect();
    if names.iter().all(|name| suite.field(name).is_none()) {
        return Vec::new();
    }
    let first = world.context(suite, None).read_suite().cases.into_iter().take(1);
    first.flat_map(|case| case.fields).filter(|field| names.contains(&&*field.name)).collect()
}

/// Whether the engine's job is the same whatever the input.
fn ignores_input(lab: &Lab, engine: &Engine) -> bool {
    let [first, second] = ["1", "2"].map(|source| {
        let case = candidate::with_source(lab.case(), source.into());
        match Scope::new(lab.world, lab.suite(), engine, &case).prepare() {
            Ok(Prepared::Run(job)) => Some(digest_of(&job.task)),
            _ => None,
        }
    });
    first.is_some() && first == second
}

/// Why a run without findings would prove nothing.
fn doubt(tally: &Tally, fuzzer: &Fuzzer) -> Option<Diagnostic> {
    let (tried, accepted) = (tally.tried(), tally.passed + tally.failed);
    let problem = if accepted == 0 || (accepted as f64) < tried as f64 * fuzzer.min_accepted {
        let examples =
            [&tally.rejected, &tally.discarded].into_iter().filter_map(|waste| waste.first.as_ref());
        let mut problem = Diagnostic::new(format!(
            "only {accepted} of {tried} inputs were accepted, so this run proves nothing"
        ));
        problem.help = examples
            .map(|(seed, reason)| format!("seed {seed}: {reason}"))
            .reduce(|all, line| all + "\n" + &line);
        problem
    } else if tally.distinct.len() == 1 && tried >= MOST_REPEATS {
        Diagnostic::new("every input was the same, so this run proves nothing")
            .help("does the generator use `{seed}`?")
    } else {
        return None;
    };
    Some(problem.at(&fuzzer.place))
}

struct Run<'a> {
    lab: &'a Lab<'a>,
    fuzzer: &'a Fuzzer,
    options: &'a Options,
    /// As the config has it, the suite compares its engines, so a case needs no stored output.
    compares: bool,
}

impl Run<'_> {
    /// Saves the cause unless it is flaky, and gives its part of the report.
    fn present(&self, cause: &Cause) -> Result<String> {
        let case = candidate::with_source(self.lab.case(), cause.source.clone());
        let (account, expectations) = match &cause.flaky {
            Some(how) => (format!("  {how}\n"), Vec::new()),
            None if self.lab.is_cancelled() => {
                ("  the run was interrupted before this was confirmed\n".into(), Vec::new())
            }
            None => self.lab.run_alone(&case, |jobs| (failure::describe(jobs), save::expectations(jobs))),
        };
        let verdicts = cause.failure.red().map(|symptom| symptom.verdict);
        let (verdict, title) = match cause.flaky {
            Some(_) => (Verdict::Flaky, "not saved".to_owned()),
            None => {
                let worst =
                    verdicts.min_by_key(|verdict| (*verdict != Verdict::Crash, *verdict != Verdict::Timeout));
                (
                    worst.unwrap_or(Verdict::Fail),
                    self.save(cause, if self.compares { &[] } else { &expectations })?,
                )
            }
        };
        let mut shown =
            format!("{} {}\n{}{account}", badge(verdict), paint(BOLD, title), excerpt(&cause.source));
        let unfinished = if cause.is_reduced { "" } else { ", not fully reduced" };
        let (invocation, name) = (&self.options.invocation, text::quote(self.fuzzer.name.as_bytes()));
        for (label, fact) in [
            (
                "size",
                format!(
                    "{}, from {}{unfinished}",
                    size(&cause.source),
                    text::count(cause.original_size, "byte")
                ),
            ),
            ("alike", text::count(cause.inputs as usize, "input")),
            ("again", format!("{invocation} fuzz {name} --seed {} --count 1", cause.seed)),
        ] {
            _ = writeln!(shown, "  {} {fact}", paint(DIM, format!("{label:>5}")));
        }
        Ok(shown + "\n")
    }

    /// The name comes from the content, so a finding that is found again is not saved again.
    fn save(&self, cause: &Cause, expectations: &[(String, bstr::BString)]) -> Result<String> {
        let project = self.lab.world.project;
        let hash: String = text::hex(&digest(&cause.source)[..5]);
        let dir = self.options.save.as_deref().or(self.fuzzer.save.as_deref());
        let case = save::new_case(
            &self.lab.world.context(self.lab.suite(), None),
            dir,
            &format!("{}{hash}", save::PREFIX),
        );
        if paths::below(&case.place.file, save::STATE_DIR).is_some() {
            project.make_state_dir("").map_err(|error| Diagnostic::io("make", save::STATE_DIR, &error))?;
        }
        let is_new = save::create(&project.root, &case, &cause.source, expectations)?;
        Ok(format!("{}{}", case.place, if is_new { "" } else { " (it exists, and was left as it is)" }))
    }

    fn notes(&self, tally: &Tally, causes: &[Cause]) -> Vec<String> {
        let unexplained = tally.failed - causes.iter().map(|cause| cause.inputs).sum::<u64>();
        let distinct = tally.distinct.len();
        let is_repetitive = (2..MOST_COUNTED).contains(&distinct) && (distinct as u64) < tally.tried() / 2;
        let notes = [
            (self.lab.engines().count() == 1)
                .then(|| "with one engine, only crashes and hangs can be found".into()),
            is_repetitive.then(|| format!("only {distinct} inputs were distinct")),
            (unexplained > 0).then(|| {
                format!(
                    "{} may have other causes; see `findings` and `reduce_time`",
                    text::count(unexplained as usize, "more failing input")
                )
            }),
        ];
        self.lab.world.machine().take_notices().into_iter().chain(notes.into_iter().flatten()).collect()
    }
}
