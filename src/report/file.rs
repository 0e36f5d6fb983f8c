//! The reports that a command was asked for, from before its first job to after its last.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::format::{self, Events};
use super::{Console, Observer, Record, Report, github};
use crate::config::Project;
use crate::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, Debug)]
enum Format {
    Whole(fn(&Report, &mut dyn Write) -> io::Result<()>),
    /// Written as the run goes.
    Events,
}

const FORMATS: &[(&str, Format)] = &[
    ("json", Format::Whole(format::json)),
    ("junit", Format::Whole(format::junit)),
    ("tap", Format::Whole(format::tap)),
    ("html", Format::Whole(format::html)),
    ("events", Format::Events),
];

/// `FORMAT=FILE`, where `-` is stdout.
#[derive(Clone, Debug)]
pub struct Destination {
    format: Format,
    path: PathBuf,
}

impl Destination {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (name, path) = text
            .split_once('=')
            .filter(|(_, path)| !path.is_empty())
            .ok_or("expected FORMAT=FILE, such as json=report.json")?;
        let unknown = || {
            Diagnostic::new(format!("there is no format `{name}`"))
                .suggest(name, FORMATS.iter().map(|(name, _)| name))
                .to_string()
        };
        let (_, format) = FORMATS.iter().find(|(known, _)| *known == name).ok_or_else(unknown)?;
        Ok(Self { format: *format, path: path.into() })
    }

    fn is_stdout(&self) -> bool {
        self.path.as_os_str() == "-"
    }

    fn is_same_file(&self, other: &Self) -> bool {
        let real = |it: &Self| it.path.canonicalize().ok().filter(|_| !it.is_stdout());
        self.path == other.path || real(self).is_some_and(|own| Some(own) == real(other))
    }

    /// A pipe or a device cannot take back what it was given.
    fn is_rewritable(&self) -> bool {
        !self.is_stdout() && self.path.metadata().map_or(true, |found| found.is_file() || found.is_dir())
    }

    fn create(&self) -> io::Result<Box<dyn Write + Send>> {
        if self.is_stdout() {
            return Ok(Box::new(io::stdout()));
        }
        self.path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        Ok(Box::new(File::create(&self.path)?))
    }

    fn write(&self, report: &Report) -> io::Result<()> {
        match self.format {
            Format::Events => Events::new(self.create()?).finish(report),
            Format::Whole(write) => {
                let mut out = BufWriter::with_capacity(1 << 16, self.create()?);
                write(report, &mut out).and_then(|()| out.flush())
            }
        }
    }

    fn failed(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::io("write the report", self.path.display(), error)
    }
}

pub struct Reports<'a> {
    outputs: Vec<(&'a Destination, Option<Events>)>,
    /// What the places in a report start from.
    root: &'a Path,
}

impl<'a> Reports<'a> {
    /// Marks each file as unfinished: a bad path shows at once, and a run that is killed leaves a red report.
    pub fn open(destinations: &'a [Destination], root: &'a Path) -> Result<Self> {
        let unfinished = unproven(vec!["the run did not finish".into()]);
        let mut outputs = Vec::new();
        for (index, destination) in destinations.iter().enumerate() {
            if destinations[..index].iter().any(|earlier| earlier.is_same_file(destination)) {
                return Err(Diagnostic::new(format!(
                    "two reports would go to `{}`",
                    destination.path.display()
                )));
            }
            let stream = match destination.format {
                Format::Events => destination.create().map(Events::new).map(Some),
                Format::Whole(_) if destination.is_rewritable() => {
                    destination.write(&unfinished).map(|()| None)
                }
                Format::Whole(_) => Ok(None),
            };
            outputs.push((destination, stream.map_err(|error| destination.failed(&error))?));
        }
        Ok(Self { outputs, root })
    }

    /// For a command that ends in `problems` before it has a report.
    pub fn abandon(destinations: &[Destination], problems: &[Diagnostic], interrupted: bool) {
        let mut report = unproven(problems.iter().map(Diagnostic::to_string).collect());
        report.interrupted = interrupted;
        // The command has failed already, and has said why.
        destinations.iter().for_each(|destination| _ = destination.write(&report));
        let console = Console { on_stderr: true };
        github::publish(&mut report, Path::new(""), console);
    }

    /// In place of [`Observer::start`], where the number of jobs is not known.
    pub fn start_uncounted(&mut self) {
        self.streams().for_each(|stream| stream.begin(None));
    }

    pub fn console(&self) -> Console {
        Console { on_stderr: self.outputs.iter().any(|(destination, _)| destination.is_stdout()) }
    }

    /// A report that cannot be written becomes one of the run's errors, also in the files written before it.
    pub fn finish(self, report: &mut Report) {
        let (console, errors) = (self.console(), report.errors.len());
        let mut written = Vec::new();
        for (destination, stream) in self.outputs {
            match stream.map_or_else(|| destination.write(report), |stream| stream.finish(report)) {
                Ok(()) => written.push(destination),
                Err(error) => report.errors.push(destination.failed(&error).to_string()),
            }
        }
        if report.errors.len() > errors {
            written.retain(|destination| destination.is_rewritable());
            written.iter().for_each(|destination| _ = destination.write(report));
        }
        github::publish(report, self.root, console);
    }

    fn streams(&mut self) -> impl Iterator<Item = &mut Events> {
        self.outputs.iter_mut().filter_map(|(_, stream)| stream.as_mut())
    }
}

impl Observer for Reports<'_> {
    fn start(&mut self, jobs: usize) {
        self.streams().for_each(|stream| stream.start(jobs));
    }

    fn job(&mut self, record: &Record) {
        self.streams().for_each(|stream| stream.job(record));
    }
}

impl<A: Observer, B: Observer> Observer for (&mut A, &mut B) {
    fn start(&mut self, jobs: usize) {
        self.0.start(jobs);
        self.1.start(jobs);
    }

    fn job(&mut self, record: &Record) {
        self.0.job(record);
        self.1.job(record);
    }
}

fn unproven(errors: Vec<String>) -> Report {
    Report { format: Report::FORMAT, errors, ..Report::default() }
}

/// A log for each detector, of this run's matches.
pub fn write_collected(project: &Project, report: &Report) {
    let mut logs: BTreeMap<&str, String> = BTreeMap::new();
    for job in &report.jobs {
        for mark in job.detail.iter().flat_map(|detail| &detail.marks) {
            *logs.entry(&mark.detector).or_default() += &format!("{}: {}\n", job.title(), mark.line);
        }
    }
    // The matches are in the report too, so a read-only tree loses nothing.
    _ = std::fs::remove_dir_all(project.state_dir().join("collected"));
    for (detector, log) in logs {
        _ = project
            .make_state_dir("collected")
            .and_then(|dir| std::fs::write(dir.join(format!("{}.log", detector.replace('/', "_"))), log));
    }
}
