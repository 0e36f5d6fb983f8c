//! Tightens ratchets and baselines from a run. Loosening one takes an explicit request.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::rewrite::Rewrite;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::judge::Verdict;
use crate::plan::list::{self, JobList};
use crate::plan::{JobId, Plan};
use crate::report::{Record, Report};
use crate::text;

#[derive(Default)]
pub struct Update {
    pub rewrites: Vec<Rewrite>,
    /// Changes for the worse, which were left out.
    pub regressions: Vec<String>,
    /// Listed jobs that could not be judged, which stay as they are.
    pub unjudged: Vec<String>,
}

#[derive(Default)]
struct Changes<'a> {
    add: Vec<&'a Record>,
    /// With all the engines that the case's bare name stands for.
    drop: Vec<(&'a Record, Vec<&'a str>)>,
    /// Entries whose case is gone.
    forget: Vec<&'a str>,
}

/// What the run says about a job and a list.
struct Standing<'a> {
    file: &'a str,
    /// `None` if the run does not tell.
    belongs: Option<bool>,
    /// True for a ratchet, false for a baseline.
    is_good: bool,
}

pub fn update(plan: &Plan, report: &Report, accept_regressions: bool) -> Result<Update> {
    let mut update = Update::default();
    let mut files: BTreeMap<&str, Changes> = BTreeMap::new();
    for (id, job) in plan.jobs.iter().zip(&report.jobs) {
        for Standing { file, belongs, is_good } in standings(plan, *id, job)? {
            let (list, changes) = (plan.world.list(file)?, files.entry(file).or_default());
            let is_listed = list.contains(&job.suite, &job.case, &job.engine);
            match belongs.filter(|belongs| *belongs != is_listed) {
                Some(false) if job.verdict == Verdict::Error => {
                    update.unjudged.push(format!("{file}: {}: {}", job.title(), job.reason));
                }
                Some(belongs) if belongs != is_good && !accept_regressions && list.content.is_some() => {
                    update.regressions.push(format!("{file}: {}: {}", job.title(), job.reason));
                }
                Some(true) => changes.add.push(job),
                Some(false) => changes.drop.push((job, engines(plan, *id, file)?)),
                None => {}
            }
        }
    }
    for unknown in &plan.unknown_entries {
        files.entry(&unknown.file).or_default().forget.push(&unknown.entry);
    }
    for (file, changes) in files {
        let list = plan.world.list(file)?;
        if list.content.is_none() || changes.add.len() + changes.drop.len() + changes.forget.len() > 0 {
            let new = Some(rewritten(&list, &changes)?.into_bytes());
            update.rewrites.push(Rewrite {
                file: file.into(),
                old: list.content.clone().map(String::into_bytes),
                new,
            });
        }
    }
    Ok(update)
}

fn standings<'a>(plan: &'a Plan, id: JobId, job: &Record) -> Result<Vec<Standing<'a>>> {
    let suite = plan.suite(id);
    let passes = job.verdict == Verdict::Pass;
    let ratchet =
        |file| Standing { file, belongs: (job.verdict != Verdict::Skip).then_some(passes), is_good: true };
    let mut standings: Vec<Standing> = suite.ratchet.as_deref().map(ratchet).into_iter().collect();
    for (detector, file) in
        suite.detectors.iter().filter_map(|detector| Some((detector, detector.baseline.as_deref()?)))
    {
        let trips = job.has_mark(&detector.name);
        if plan.scope(id).allows(detector.when.as_ref())? {
            standings.push(Standing { file, belongs: (trips || passes).then_some(trips), is_good: false });
        }
    }
    Ok(standings)
}

/// The engines that a line with only this case's name speaks for.
fn engines<'a>(plan: &'a Plan, id: JobId, file: &str) -> Result<Vec<&'a str>> {
    let suite = plan.suite(id);
    let detector = suite.detectors.iter().find(|detector| detector.baseline.as_deref() == Some(file));
    let mut names = Vec::new();
    for id in suite.engines.iter().map(|engine| JobId { engine: *engine as u32, ..id }) {
        names.extend(
            plan.scope(id).allows(detector.and_then(|d| d.when.as_ref()))?.then_some(&*plan.engine(id).name),
        );
    }
    Ok(names)
}

/// Sorted, with each comment still above its line. Lines that lose nothing keep their spelling.
fn rewritten(list: &JobList, changes: &Changes) -> Result<String> {
    let content = list.content.as_deref().unwrap_or_default();
    let (mut dropped, mut split): (HashSet<String>, HashMap<String, &[&str]>) = Default::default();
    dropped.extend(changes.forget.iter().map(|entry| (*entry).to_owned()));
    for (job, engines) in &changes.drop {
        for name in list::spellings(&job.suite, &job.case) {
            dropped.insert(format!("{name} {}", job.engine));
            split.insert(name, engines);
        }
    }
    let (mut lines, mut head, mut comments) = (Vec::new(), None, String::new());
    for line in content.trim_start_matches('\u{feff}').lines() {
        let Some((_, entry)) = text::entries(line).next() else {
            comments += &format!("{line}\n");
            continue;
        };
        head.get_or_insert_with(|| std::mem::take(&mut comments));
        let entries = list::expand(entry)?;
        if !entries.iter().any(|entry| dropped.contains(entry) || split.contains_key(entry)) {
            lines.push((line.to_owned(), std::mem::take(&mut comments)));
            continue;
        }
        for entry in entries {
            let each = split
                .get(&entry)
                .map(|engines| engines.iter().map(|engine| format!("{entry} {engine}")).collect());
            let kept = each.unwrap_or(vec![entry]).into_iter().filter(|entry| !dropped.contains(entry));
            lines.extend(kept.map(|entry| (entry, std::mem::take(&mut comments))));
        }
    }
    for job in &changes.add {
        lines.push((
            line_for(job).map_err(|problem| problem.at(&Place::file(list.file.clone())))?,
            String::new(),
        ));
    }
    lines.sort_by_cached_key(|(line, _)| natural(line));
    lines.dedup_by(|later, earlier| later.0 == earlier.0 && later.1.is_empty());
    let head = head.unwrap_or_else(|| std::mem::take(&mut comments));
    let body: String = lines.iter().map(|(line, comments)| format!("{comments}{line}\n")).collect();
    let all = head + &body + &comments;
    Ok(if content.contains("\r\n") { all.replace('\n', "\r\n") } else { all })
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
