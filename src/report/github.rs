//! GitHub Actions: annotations in the log, and the step's summary.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::format::{conclusion, explanation, line, markup, outcome, run_problems};
use super::{Console, Record, Report, failure, summary};
use crate::diagnostic::{Diagnostic, Place};
use crate::{paths, text};

/// GitHub shows no more errors than this for one step.
const MOST_ANNOTATIONS: usize = 10;
const LONGEST_MESSAGE: usize = 4000;
const MOST_CAUSES: usize = 30;
const MOST_NAMES: usize = 10;
const LONGEST_TOTALS: usize = 20_000;
/// GitHub drops a step's whole summary if it is any longer.
const LONGEST_SUMMARY: u64 = 1 << 20;

fn is_active() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The runner obeys commands wherever it finds them in the log, so it is told to pass over text that holds one.
pub(super) fn shield(text: String) -> String {
    if !(text.contains("::") || text.contains("##[")) || !is_active() {
        return text;
    }
    let plain = anstream::adapter::strip_str(&text).to_string();
    if !plain.contains("##[") && !plain.split(['\n', '\r']).any(|line| line.trim_start().starts_with("::")) {
        return text;
    }
    // No text holds its own hash.
    let token = blake3::hash(text.as_bytes()).to_hex();
    format!("::stop-commands::{token}\n{text}::{token}::\n")
}

pub(super) fn publish(report: &mut Report, root: &Path, console: Console) {
    if !is_active() {
        return;
    }
    let causes: Vec<Vec<&Record>> =
        failure::by_cause(report).iter().map(|group| group.iter().map(|(job, _)| *job).collect()).collect();
    let commands = annotations(report, &causes, root).concat();
    // Not through the console, which would shield them.
    _ = match console.on_stderr {
        true => io::stderr().write_all(commands.as_bytes()),
        false => io::stdout().write_all(commands.as_bytes()),
    };
    if let Some(file) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|file| !file.is_empty()) {
        let failed = |error| Diagnostic::io("write the step summary", file.display(), &error).to_string();
        let written = append(Path::new(&file), &step_summary(report, &causes));
        report.notices.extend(written.err().map(failed));
    }
}

fn annotations(report: &Report, causes: &[Vec<&Record>], root: &Path) -> Vec<String> {
    let workspace = std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
    let workspace = workspace.and_then(|dir| dir.canonicalize().ok()).unwrap_or_else(|| root.to_owned());
    let of_run = run_problems(report).into_iter().map(|(_, message)| error("", "crosscheck", &message));
    let of_cause = |jobs: &Vec<&Record>| {
        let location = place(jobs[0]).map_or_else(String::new, |place| {
            let file = paths::relative(&root.join(&*place.file), &workspace);
            format!("file={},line={},", property(&file), place.line.max(1))
        });
        error(&location, &format!("{}: {}", jobs[0].verdict.name(), jobs[0].title()), &describe(jobs))
    };
    of_run.chain(causes.iter().map(of_cause)).take(MOST_ANNOTATIONS).collect()
}

/// The expectation that was missed, or else the case.
fn place(job: &Record) -> Option<&Place> {
    let detail = job.detail.as_ref()?;
    detail.problems.iter().find_map(|problem| problem.place.as_ref()).or(detail.place.as_ref())
}

fn error(location: &str, title: &str, message: &str) -> String {
    format!("::error {location}title={}::{}\n", property(title), data(message))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// The first of the jobs that fail for one cause, and the names of the others.
fn describe(jobs: &[&Record]) -> String {
    let mut text = cut(explanation(jobs[0]), LONGEST_MESSAGE);
    jobs[1..].iter().take(MOST_NAMES).for_each(|job| _ = write!(text, "\nalso: {}", job.title()));
    if jobs.len() > MOST_NAMES + 1 {
        _ = write!(text, "\nand {} more", jobs.len() - MOST_NAMES - 1);
    }
    text
}

fn cut(mut text: String, most: usize) -> String {
    if let Some(end) = (most..text.len()).find(|at| text.is_char_boundary(*at)) {
        text.replace_range(end.., "…");
    }
    text
}

/// Each block is HTML on one line, in which Markdown means nothing.
fn step_summary(report: &Report, causes: &[Vec<&Record>]) -> String {
    let preformatted = |text: &str| format!("<pre>{}</pre>", markup(text).replace('\n', "&#10;"));
    let shard = report.shard.map_or_else(String::new, |[index, count]| format!(", shard {index}/{count}"));
    let totals = anstream::adapter::strip_str(&summary::render(report)).to_string();
    let totals: Vec<String> = totals.lines().map(line).collect();
    let mut blocks = vec![
        format!("### crosscheck{shard}: {}", conclusion(report)),
        preformatted(&cut(totals.join("\n"), LONGEST_TOTALS)),
    ];
    for jobs in causes.iter().take(MOST_CAUSES) {
        let [title, outcome] = [jobs[0].title(), cut(outcome(jobs[0]), 200)].map(|text| markup(&text));
        let body = preformatted(&describe(jobs));
        blocks.push(format!("<details><summary><code>{title}</code> {outcome}</summary>{body}</details>"));
    }
    let rest: usize = causes.iter().skip(MOST_CAUSES).map(Vec::len).sum();
    blocks.extend((rest > 0).then(|| format!("The log has {}.", text::count(rest, "more failure"))));
    format!("\n{}\n", blocks.join("\n\n"))
}

fn append(file: &Path, summary: &str) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).open(file)?;
    if file.metadata()?.len() + summary.len() as u64 > LONGEST_SUMMARY {
        return Err(io::Error::other("it would pass GitHub's limit of 1 MiB"));
    }
    file.write_all(summary.as_bytes())
}
