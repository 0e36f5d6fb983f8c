//! Changes a file that lists jobs, and keeps the rest of it as it was written.

use foldhash::{HashMap, HashSet};

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::plan::list::{self, JobList, Ranges};
use crate::report::Record;
use crate::text;

/// A job, with all the engines that its case's bare name stands for.
type Job<'a> = (&'a Record, Vec<&'a str>);

#[derive(Default)]
pub struct Changes<'a> {
    pub add: Vec<Job<'a>>,
    pub drop: Vec<Job<'a>>,
    /// Entries whose case is gone.
    pub forget: Vec<&'a str>,
}

#[derive(Default)]
struct Line {
    /// The comments above it.
    above: String,
    text: String,
    ranges: Option<Ranges>,
}

/// Sorted, with each comment still above its line. Lines that do not change keep their spelling.
pub fn rewritten(list: &JobList, changes: &Changes) -> Result<String> {
    let content = list.content.as_deref().unwrap_or_default();
    let removal = Removal::of(changes);
    let (mut lines, mut head, mut comments) = (Vec::new(), None, String::new());
    for text in content.trim_start_matches('\u{feff}').lines() {
        let Some((_, entry)) = text::entries(text).next() else {
            comments += &format!("{text}\n");
            continue;
        };
        head.get_or_insert_with(|| std::mem::take(&mut comments));
        let (kept, ranges) = removal.apply(text, entry)?;
        lines.extend(ranges.map(|ranges| Line {
            above: std::mem::take(&mut comments),
            text: text.into(),
            ranges: Some(ranges),
        }));
        lines.extend(kept.into_iter().map(|text| Line {
            above: std::mem::take(&mut comments),
            text,
            ranges: None,
        }));
    }
    add(&mut lines, &changes.add).map_err(|problem| problem.at(&Place::file(list.file.clone())))?;
    lines.iter_mut().try_for_each(Line::respell)?;
    lines.sort_by_cached_key(|line| natural(&line.text));
    lines.dedup_by(|later, earlier| later.text == earlier.text && later.above.is_empty());
    let head = head.unwrap_or_else(|| std::mem::take(&mut comments));
    let body: String = lines.iter().map(|line| format!("{}{}\n", line.above, line.text)).collect();
    let all = head + &body + &comments;
    Ok(if content.contains("\r\n") { all.replace('\n', "\r\n") } else { all })
}

impl Line {
    /// Makes the text say what the ranges now are.
    fn respell(&mut self) -> Result<()> {
        let Some(ranges) = &self.ranges else { return Ok(()) };
        let entry = text::entries(&self.text).next().map_or("", |(_, entry)| entry);
        if Ranges::parse(entry)?.as_ref() != Some(ranges) {
            self.text = self.text.replacen(entry, &ranges.to_string(), 1);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Removal<'a> {
    dropped: HashSet<String>,
    /// Bare names that lose an engine, with all that they stood for.
    split: HashMap<String, &'a [&'a str]>,
}

impl<'a> Removal<'a> {
    fn of(changes: &'a Changes) -> Self {
        let mut removal = Self::default();
        removal.dropped.extend(changes.forget.iter().map(|entry| (*entry).to_owned()));
        for (job, engines) in &changes.drop {
            for name in list::spellings(&job.suite, &job.case) {
                removal.dropped.insert(format!("{name} {}", job.engine));
                removal.split.insert(name, engines);
            }
        }
        removal
    }

    /// The plain lines and the ranges that are left of a line.
    fn apply(&self, text: &str, entry: &str) -> Result<(Vec<String>, Option<Ranges>)> {
        let is_touched = |entry: &String| self.dropped.contains(entry) || self.split.contains_key(entry);
        let (entries, mut ranges) = (list::expand(entry)?, Ranges::parse(entry)?);
        match &mut ranges {
            Some(ranges) => {
                let kept =
                    ranges.numbers.iter().copied().filter(|number| !is_touched(&ranges.entry(*number)));
                ranges.numbers = kept.collect();
            }
            None if !is_touched(&entries[0]) => return Ok((vec![text.to_owned()], None)),
            None => {}
        }
        let each = entries.iter().flat_map(|entry| {
            let engines = self.split.get(entry).copied().unwrap_or_default();
            engines.iter().map(move |engine| format!("{entry} {engine}"))
        });
        Ok((each.filter(|entry| !self.dropped.contains(entry)).collect(), ranges))
    }
}

/// A numbered case joins a line of ranges for its engine, or one for all engines if all are added.
fn add(lines: &mut Vec<Line>, jobs: &[Job]) -> Result<()> {
    let keys = lines.iter().enumerate().filter_map(|(at, line)| Some((line.ranges.as_ref()?, at)));
    let homes: HashMap<(String, String), usize> =
        keys.map(|(ranges, at)| ((ranges.file.clone(), ranges.engine.clone()), at)).collect();
    for case in jobs.chunk_by(|(a, _), (b, _)| (&a.suite, &a.case) == (&b.suite, &b.case)) {
        for (job, engines) in case {
            let home = |engine: &str| {
                list::spellings(&job.suite, &job.case).find_map(|name| {
                    let (file, number) = name.rsplit_once('#')?;
                    let at = homes.get(&(file.to_owned(), engine.to_owned()))?;
                    Some((*at, number.parse::<u32>().ok().filter(|it| it.to_string() == number)?))
                })
            };
            match home("").filter(|_| case.len() == engines.len()).or_else(|| home(&job.engine)) {
                Some((at, number)) => {
                    lines[at].ranges.iter_mut().for_each(|it| _ = it.numbers.insert(number))
                }
                None => lines.push(Line { text: line_for(job)?, ..Line::default() }),
            }
        }
    }
    Ok(())
}

/// Refuses a name that would be read back as a comment, or as other entries.
fn line_for(job: &Record) -> Result<String> {
    let line = format!("{} {}", job.case, job.engine);
    let read: Vec<_> = text::entries(&line).map(|(_, entry)| list::expand(entry)).collect::<Result<_>>()?;
    if read.concat() == [line.as_str()] {
        return Ok(line);
    }
    Err(Diagnostic::new(format!("a list cannot name `{}`", job.title())).help("rename the case, or skip it"))
}

/// Sorts `#9` before `#10`.
fn natural(line: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = line.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec())).collect()
}
