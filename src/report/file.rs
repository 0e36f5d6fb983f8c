//! Reports that are written to files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use super::Report;
use crate::config::Project;
use crate::diagnostic::{Diagnostic, Result};

type Writer = fn(&Report, &mut dyn Write) -> io::Result<()>;

const FORMATS: &[(&str, Writer)] = &[("json", json)];

fn json(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, report)?;
    out.write_all(b"\n").and_then(|()| out.flush())
}

/// `FORMAT=FILE`, where `-` is stdout.
#[derive(Clone, Debug)]
pub struct Destination {
    writer: Writer,
    path: PathBuf,
}

impl Destination {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (format, path) = text
            .split_once('=')
            .filter(|(_, path)| !path.is_empty())
            .ok_or("expected FORMAT=FILE, such as json=report.json")?;
        let unknown = || {
            Diagnostic::new(format!("there is no format `{format}`"))
                .suggest(format, FORMATS.iter().map(|(name, _)| name))
                .to_string()
        };
        let (_, writer) = FORMATS.iter().find(|(name, _)| *name == format).ok_or_else(unknown)?;
        Ok(Self { writer: *writer, path: path.into() })
    }

    pub fn is_stdout(&self) -> bool {
        self.path.as_os_str() == "-"
    }

    /// Before the run: a bad path shows at once, and an old green report cannot outlive a run that fails to start.
    pub fn prepare(&self) -> Result<()> {
        if self.is_stdout() { Ok(()) } else { self.create().map(drop).map_err(|error| self.failed(&error)) }
    }

    pub fn write(&self, report: &Report) -> Result<()> {
        let written = match self.is_stdout() {
            true => (self.writer)(report, &mut io::stdout().lock()),
            false => self.create().and_then(|mut file| (self.writer)(report, &mut file)),
        };
        written.map_err(|error| self.failed(&error))
    }

    fn create(&self) -> io::Result<File> {
        self.path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        File::create(&self.path)
    }

    fn failed(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::io("write the report", self.path.display(), error)
    }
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
