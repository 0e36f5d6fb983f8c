//! From a selection to the ids of its jobs.

use std::collections::BTreeSet;

use bstr::BString;

use super::list::UnknownEntry;
use super::select::by_name;
use super::{JobId, Plan, Selection, World, with_peers};
use crate::config::Project;
use crate::diagnostic::{Diagnostic, Place, Result};

type Problems = Vec<Diagnostic>;

impl<'w> Plan<'w> {
    pub fn new(world: &'w World<'w>, selection: &Selection) -> Result<Self, Problems> {
        let project = world.project;
        if project.suites.is_empty() {
            let help = "add one, such as [suite.lang] with files = \"tests/*.my\"";
            return Err(Diagnostic::new("the config has no suite").help(help).into());
        }
        let suite_names: Vec<&str> = project.suites.iter().map(|suite| &*suite.name).collect();
        let engine_names: Vec<&str> = project.engines.iter().map(|engine| &*engine.name).collect();
        let suites = by_name("suite", &selection.suites, &suite_names)?;
        let engines = by_name("engine", &selection.engines, &engine_names)?;
        let only = selection.paths();
        let cases = world.discover(&suites, only.as_deref())?;
        let unknown_entries =
            if only.is_none() { world.unknown_entries(&suites, &cases)? } else { Vec::new() };
        let has_all_cases = only.is_none() && suites.len() == suite_names.len();
        let mut plan = Self {
            world,
            cases,
            unknown_entries: tolerated(project, selection, unknown_entries)?,
            jobs: Vec::new(),
            identity: String::new(),
            total: 0,
            shard: selection.shard.as_ref().map(|shard| [shard.index, shard.count]),
            is_whole: has_all_cases && engines.len() == engine_names.len() && selection.takes_every_case(),
            has_all_cases,
        };
        let tags = plan.expand(selection, &engines)?;
        let problems = plan.unknown_tags(selection, &tags);
        let may_be_empty = plan.total > 0 && selection.shard.as_ref().is_some_and(|shard| shard.may_be_empty);
        match plan.total {
            _ if !problems.is_empty() => Err(problems),
            _ if !plan.jobs.is_empty() || may_be_empty => Ok(plan),
            0 => Err(Diagnostic::new("no job is selected").into()),
            _ => Err(Diagnostic::new("this shard has no jobs").into()),
        }
    }

    /// Fills in the jobs. Gives the tags that it met, if anything asks about tags.
    fn expand(&mut self, selection: &Selection, engines: &[usize]) -> Result<BTreeSet<String>, Problems> {
        let chosen = self.choose_cases(selection)?;
        let members = selection.shard.as_ref().map(|shard| {
            let names = chosen.iter().map(|id| (&*self.suite(*id).name, &*self.case(*id).name));
            shard.members(&names.collect::<Vec<_>>())
        });
        let needs_tags = !selection.tags.is_empty() || self.compared_tags().next().is_some();
        let (mut identity, mut problems, mut met) = (blake3::Hasher::new(), Vec::new(), BTreeSet::new());
        for (position, case) in chosen.into_iter().enumerate() {
            let suite = self.suite(case);
            let mut planned = Vec::with_capacity(suite.engines.len());
            for id in suite.engines.iter().map(|engine| JobId { engine: *engine as u32, ..case }) {
                match self.tags_if_planned(id, needs_tags) {
                    Ok(None) => {}
                    Ok(Some(tags)) => {
                        met.extend(tags.iter().map(BString::to_string));
                        planned.push((
                            id,
                            engines.contains(&(id.engine as usize)) && has_tags(&tags, &selection.tags),
                        ));
                    }
                    Err(problem) if problems.last() == Some(&problem) => {}
                    Err(problem) => problems.push(problem),
                }
            }
            for id in with_peers(suite, &planned) {
                identity.update(
                    [&*suite.name, &self.case(id).name, &self.engine(id).name, ""].join("\0").as_bytes(),
                );
                self.total += 1;
                if members.as_ref().is_none_or(|members| members[position]) {
                    self.jobs.push(id);
                }
            }
        }
        self.identity = identity.finalize().to_hex()[..32].to_owned();
        if problems.is_empty() { Ok(met) } else { Err(problems) }
    }

    fn tags_if_planned(&self, id: JobId, needs_tags: bool) -> Result<Option<Vec<BString>>> {
        let scope = self.scope(id);
        let is_planned = scope.is_planned()?;
        let tags = if needs_tags && is_planned { scope.list("tags")?.0 } else { Vec::new() };
        Ok(is_planned.then_some(tags))
    }

    /// The tags that conditions name, where a slip can be told from the cases alone.
    fn compared_tags(&self) -> impl Iterator<Item = (&'w String, &'w Place)> + use<'w> {
        let project = self.world.project;
        let is_declared =
            project.suites.iter().filter_map(|suite| suite.field("tags")).any(|tags| !tags.values.is_empty());
        let is_checked = self.is_whole && !is_declared;
        let uses = project.uses.iter().filter(move |(name, ..)| is_checked && name == "tags");
        uses.filter_map(|(_, tag, place)| Some((tag.as_ref()?, place)))
    }

    fn unknown_tags(&self, selection: &Selection, met: &BTreeSet<String>) -> Problems {
        let unknown = |tag: &str| {
            (!met.contains(tag))
                .then(|| Diagnostic::new(format!("no selected case has the tag `{tag}`")).suggest(tag, met))
        };
        // Leaving out a tag that a few chosen cases happen to lack is no slip.
        let typed = selection.tags.iter().filter(|tag| !tag.starts_with('!') || selection.filters.is_empty());
        let typed = typed.filter_map(|tag| unknown(tag.trim_start_matches('!')));
        typed.chain(self.compared_tags().filter_map(|(tag, place)| Some(unknown(tag)?.at(place)))).collect()
    }

    /// The cases that the filters pick, as ids without an engine.
    fn choose_cases(&self, selection: &Selection) -> Result<Vec<JobId>, Vec<Diagnostic>> {
        let mut is_used = vec![false; selection.filters.len()];
        let mut chosen = Vec::new();
        for (suite, cases) in (0..).zip(&self.cases) {
            for (index, case) in (0..).zip(cases) {
                let mut is_picked = selection.filters.is_empty();
                for (filter, is_used) in selection.filters.iter().zip(&mut is_used) {
                    let matches = filter.matches(case);
                    (is_picked, *is_used) = (is_picked || matches, *is_used || matches);
                }
                if is_picked && !selection.excludes.iter().any(|regex| regex.is_match(&case.name)) {
                    chosen.push(JobId { suite, case: index, engine: 0 });
                }
            }
        }
        let unused = selection.filters.iter().zip(is_used).filter(|(_, is_used)| !is_used);
        let names = || self.cases.iter().flatten().map(|case| &*case.name);
        let problems: Vec<Diagnostic> = unused.map(|(filter, _)| filter.matches_nothing(names())).collect();
        if problems.is_empty() { Ok(chosen) } else { Err(problems) }
    }
}

/// The entries, if the selection is about to drop them all.
fn tolerated(
    project: &Project,
    selection: &Selection,
    entries: Vec<UnknownEntry>,
) -> Result<Vec<UnknownEntry>, Problems> {
    let is_skip_list =
        |file: &str| project.suites.iter().flat_map(|suite| &suite.lists).any(|list| list == file);
    if entries.iter().all(|unknown| selection.drops_unknown_entries && !is_skip_list(&unknown.file)) {
        return Ok(entries);
    }
    Err(entries.into_iter().map(|unknown| unknown.problem).collect())
}

fn has_tags(own: &[BString], wanted: &[String]) -> bool {
    let has = |tag: &str| own.iter().any(|own| own == tag);
    let mut required = wanted.iter().filter(|tag| !tag.starts_with('!')).peekable();
    (required.peek().is_none() || required.any(|tag| has(tag)))
        && !wanted.iter().filter_map(|tag| tag.strip_prefix('!')).any(has)
}
