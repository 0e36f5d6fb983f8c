//! What changed from one report to another.

use foldhash::HashMap;

use crate::judge::Verdict;
use crate::report::terminal::{GREEN, RED, paint, section, time};
use crate::report::{Record, Report};
use crate::text;

/// A job is slower if it takes this many times as long, and this many seconds more.
const SLOWER_BY: f32 = 1.5;
const NOISE_SECONDS: f32 = 0.1;
const MOST_LISTED: usize = 30;

/// Each list holds a line for each job.
#[derive(Default)]
pub struct Changes {
    pub failing: Vec<String>,
    passing: Vec<String>,
    /// Skipped or gone, and so no longer checked.
    dropped: Vec<String>,
    /// With the seconds lost.
    slower: Vec<(f32, String)>,
    added: usize,
}

fn names(job: &Record) -> [&str; 3] {
    [&job.suite, &job.case, &job.engine]
}

impl Changes {
    pub fn between(old: &Report, new: &Report) -> Self {
        let mut before: HashMap<[&str; 3], &Record> = old.jobs.iter().map(|job| (names(job), job)).collect();
        let has_one_suite =
            old.jobs.iter().chain(&new.jobs).map(|job| &job.suite).is_sorted_by(|a, b| a == b);
        let title = |job: &Record| match has_one_suite {
            true => job.title(),
            false => format!("{}: {}", text::visible(job.suite.as_bytes()), job.title()),
        };
        let mut changes = Self::default();
        for job in &new.jobs {
            changes.add(before.remove(&names(job)), job, &title);
        }
        let gone =
            old.jobs.iter().filter(|job| job.verdict != Verdict::Skip && before.contains_key(&names(job)));
        changes.dropped.extend(gone.map(|job| format!("{}: {} -> gone", title(job), job.verdict.name())));
        changes.slower.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        changes
    }

    fn add(&mut self, old: Option<&Record>, new: &Record, title: &dyn Fn(&Record) -> String) {
        let line = || {
            let reason = text::visible(new.reason.as_bytes());
            let reason = if reason.is_empty() { reason } else { format!(" ({reason})") };
            let was = old.map_or("new", |old| old.verdict.name());
            format!("{}: {was} -> {}{reason}", title(new), new.verdict.name())
        };
        self.added += usize::from(old.is_none());
        let was = old.map(|old| old.verdict);
        match new.verdict {
            _ if new.is_interrupted() => {}
            Verdict::Skip if was.is_some_and(|was| was != Verdict::Skip) => self.dropped.push(line()),
            Verdict::Pass if was.is_some_and(|was| was != Verdict::Pass) => self.passing.push(line()),
            verdict if !verdict.is_green() && was.map_or(new.counts, Verdict::is_green) => {
                self.failing.push(line())
            }
            _ => {}
        }
        // A cached job has no time to compare.
        let Some(old) = old.filter(|old| old.verdict == new.verdict && !old.cached && !new.cached) else {
            return;
        };
        if new.seconds > old.seconds * SLOWER_BY && new.seconds > old.seconds + NOISE_SECONDS {
            let line = format!("{}: {} -> {}", title(new), time(old.seconds), time(new.seconds));
            self.slower.push((new.seconds - old.seconds, line));
        }
    }

    pub fn render(&self, verbose: bool) -> String {
        let slower: Vec<String> = self.slower.iter().map(|(_, line)| line.clone()).collect();
        let sections = [
            ("Newly failing", &self.failing),
            ("Newly passing", &self.passing),
            ("No longer checked", &self.dropped),
            ("Slower", &slower),
        ];
        let most = if verbose { usize::MAX } else { MOST_LISTED };
        let mut out = sections.map(|(title, lines)| section(title, lines, most)).concat();
        if sections.iter().any(|(_, lines)| lines.len() > most) {
            out += "`--verbose` lists them all.\n";
        }
        let totals = sections.map(|(title, lines)| format!("{} {}", lines.len(), title.to_lowercase()));
        let style = if self.failing.is_empty() { GREEN } else { RED };
        out + &paint(style.bold(), format!("{}, {} added", totals.join(", "), self.added))
    }
}
