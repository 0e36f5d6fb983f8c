//! JSON reports, read back.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::HashMap;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::report::Report;
use crate::text;

pub struct Saved {
    pub file: String,
    pub report: Report,
}

/// Reports every file that cannot be read.
pub fn read_all(files: &[PathBuf]) -> Result<Vec<Saved>, Vec<Diagnostic>> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let results: Vec<Result<Saved>> = std::thread::scope(|scope| {
        let shares = files.chunks(files.len().div_ceil(threads).max(1));
        let readers: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().map(|file| read(file)).collect::<Vec<_>>()))
            .collect();
        readers.into_iter().flat_map(|reader| reader.join().expect("reading does not panic")).collect()
    });
    let problems: Vec<Diagnostic> =
        results.iter().filter_map(|result| result.as_ref().err().cloned()).collect();
    if problems.is_empty() { Ok(results.into_iter().flatten().collect()) } else { Err(problems) }
}

fn read(path: &Path) -> Result<Saved> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let file = path.display().to_string();
    let bytes = std::fs::read(path).map_err(|error| Diagnostic::io("read", &file, &error))?;
    let refuse = |message: String, line| Diagnostic::new(message).at(&Place::new(file.as_str(), line));
    let other_format = |format| {
        refuse(format!("this report has format {format}, and this crosscheck reads {}", Report::FORMAT), 0)
    };
    let Ok(content) = str::from_utf8(text::without_bom(&bytes)) else {
        return Err(refuse("this is not a JSON report: it is not UTF-8".into(), 0));
    };
    if bytes.trim().is_empty() {
        return Err(refuse("this report is empty".into(), 0).help("its run did not start, or was killed"));
    }
    match serde_json::from_str::<Report>(content) {
        Ok(report) if report.format == Report::FORMAT => Ok(Saved { file, report }),
        Ok(report) => Err(other_format(report.format)),
        Err(error) => Err(match serde_json::from_str(content) {
            Ok(Version { format }) if format != Report::FORMAT => other_format(format),
            _ if error.is_eof() => refuse("this report is cut short".into(), error.line()),
            _ => refuse(
                format!("this is not a JSON report: {}", text::brief(error.to_string().as_bytes(), 200)),
                error.line(),
            ),
        }),
    }
}

/// Seconds for each suite and case. A cached job tells nothing of its time, so it adds no entry.
pub fn timings(files: &[PathBuf]) -> Result<HashMap<(String, String), f64>, Vec<Diagnostic>> {
    let mut timings = HashMap::default();
    for job in read_all(files)?.iter().flat_map(|saved| &saved.report.jobs).filter(|job| !job.cached) {
        // Bounded, so that no sum overflows whatever the file says.
        let seconds = f64::from(job.seconds).clamp(0.0, 1e6);
        *timings.entry((job.suite.to_string(), job.case.to_string())).or_default() += seconds;
    }
    Ok(timings)
}
