//! Which stages a gate is about, and which of them this run is to run.

use super::changed;
use crate::config::Project;
use crate::config::gate::Gates;
use crate::config::stage::{Stage, Work};
use crate::diagnostic::{Diagnostic, Result};
use crate::plan::Shard;

/// What the user asked for.
pub struct Choice<'a> {
    /// A gate, or else a stage.
    pub name: Option<&'a str>,
    pub stages: &'a [String],
    pub skip: &'a [String],
    pub changed: Option<&'a str>,
    pub shard: Option<&'a Shard>,
}

pub struct Lineup<'p> {
    /// In the config's order, and with all that they need.
    pub entries: Vec<Entry<'p>>,
    pub notices: Vec<String>,
}

pub struct Entry<'p> {
    pub stage: &'p Stage,
    /// Positions in the lineup.
    pub needs: Vec<usize>,
    pub role: Role,
    /// Several shards may run a stage, and exactly one gives it a record.
    pub is_ours: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Role {
    Run,
    /// With the reason. What needs it still runs.
    LeftOut(String),
    OtherShard,
}

impl<'p> Lineup<'p> {
    pub fn new(project: &'p Project, choice: &Choice) -> Result<Self> {
        let gates = &project.gates;
        if gates.stages.is_empty() {
            return Err(Diagnostic::new("the config has no stage and no suite")
                .help("add one, such as [stage.build] with run = \"make\""));
        }
        let mut notices = Vec::new();
        let mut roles = roles(project, choice, &mut notices)?;
        if !roles.contains(&Some(Role::Run)) {
            return Err(Diagnostic::new("no stage is selected"));
        }
        let is_ours = match choice.shard {
            Some(shard) => share(gates, &mut roles, shard),
            None => vec![true; roles.len()],
        };
        let listed: Vec<usize> = (0..roles.len()).filter(|index| roles[*index].is_some()).collect();
        let entry = |index: &usize| {
            let stage = &gates.stages[*index];
            let needs = stage.needs.iter().filter_map(|need| listed.binary_search(need).ok()).collect();
            Some(Entry { stage, needs, role: roles[*index].clone()?, is_ours: is_ours[*index] })
        };
        let entries = listed.iter().filter_map(entry).collect();
        if gates.stages.iter().any(|stage| !stage.is_implied) {
            for (stage, role) in gates.stages.iter().zip(&roles).filter(|(stage, _)| stage.is_implied) {
                let fate = if *role == Some(Role::Run) { "it runs after them" } else { "it is not run here" };
                notices.push(format!("{}, so {fate}", super::coverage::uncovered(stage, project)));
            }
        }
        Ok(Self { entries, notices })
    }

    /// The names of the stages that are to run.
    pub fn to_run(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|entry| entry.role == Role::Run).map(|entry| entry.stage.name.as_str())
    }

    pub fn has_fixed_point(&self) -> bool {
        let is_one = |entry: &Entry| matches!(entry.stage.work, Work::FixedPoint { .. });
        self.entries.iter().any(|entry| entry.role == Role::Run && is_one(entry))
    }
}

/// For each stage of the config; `None` if it has nothing to do with this gate.
fn roles(project: &Project, choice: &Choice, notices: &mut Vec<String>) -> Result<Vec<Option<Role>>> {
    let gates = &project.gates;
    let asked = asked(gates, choice)?;
    let is_asked = gates.with_needs(asked.iter().copied());
    let is_affected = match choice.changed {
        None => is_asked.clone(),
        Some(revision) => {
            let (affected, notice) = changed::stages(project, revision)?;
            notices.extend(notice);
            gates.with_needs(affected.into_iter().filter(|index| is_asked[*index]))
        }
    };
    let skipped = choice.skip.iter().map(|pattern| gates.matching(pattern));
    let skipped = skipped.collect::<Result<Vec<_>>>()?.concat();
    let is_whole = choice.name.is_none() && choice.stages.is_empty();
    let role = |(index, stage): (usize, &Stage)| match choice.changed {
        _ if !is_asked[index] => {
            stage.manual.as_ref().filter(|_| is_whole).map(|why| Role::LeftOut(format!("manual: {why}")))
        }
        _ if skipped.contains(&index) => Some(Role::LeftOut("left out by --skip".into())),
        Some(revision) if !is_affected[index] => {
            Some(Role::LeftOut(format!("no change since {revision} selects it")))
        }
        _ => Some(Role::Run),
    };
    Ok(gates.stages.iter().enumerate().map(role).collect())
}

/// The stages of the gate, narrowed by `--stage`.
fn asked(gates: &Gates, choice: &Choice) -> Result<Vec<usize>> {
    let picked = (!choice.stages.is_empty()).then(|| gates.pick(choice.stages)).transpose()?;
    let Some(name) = choice.name else { return Ok(picked.unwrap_or_else(|| gates.automatic())) };
    let members = members(gates, name)?;
    let Some(picked) = picked else { return Ok(members) };
    let is_member = gates.with_needs(members);
    for pattern in choice.stages.iter().filter(|pattern| !pattern.starts_with('!')) {
        if !gates.matching(pattern)?.iter().any(|index| is_member[*index]) {
            return Err(Diagnostic::new(format!("the gate `{name}` has no stage `{pattern}`")));
        }
    }
    Ok(picked.into_iter().filter(|index| is_member[*index]).collect())
}

fn members(gates: &Gates, name: &str) -> Result<Vec<usize>> {
    let system = std::env::consts::OS;
    match gates.named.iter().find(|gate| gate.name == name) {
        Some(gate) if gate.is_for(system) => Ok(gate.stages.clone()),
        Some(gate) => {
            let systems = gate.systems.join(" and ");
            Err(Diagnostic::new(format!("the gate `{name}` is for {systems}, not {system}")).at(&gate.place))
        }
        None => {
            let stage = gates.stages.iter().position(|stage| stage.name == name);
            let names = gates.named.iter().map(|gate| &gate.name).chain(gates.stages.iter().map(|s| &s.name));
            let unknown =
                || Diagnostic::new(format!("there is no gate or stage `{name}`")).suggest(name, names);
            stage.map(|index| vec![index]).ok_or_else(unknown)
        }
    }
}

/// Deals the stages out to the shards, and gives which are ours. Every shard still runs its part of
/// each suite, and whatever its own stages need.
fn share(gates: &Gates, roles: &mut [Option<Role>], shard: &Shard) -> Vec<bool> {
    let runs = |index: &usize| roles[*index] == Some(Role::Run);
    let is_divisible = |index: &usize| gates.stages[*index].suites().is_some();
    let all = || 0..gates.stages.len();
    let needed = gates.with_needs(all().filter(runs).flat_map(|index| gates.stages[index].needs.clone()));
    // Commands that nothing needs come first, so that they are spread evenly.
    let mut order: Vec<usize> = all().collect();
    order.sort_by_key(|index| !runs(index) || is_divisible(index) || needed[*index]);
    let mut is_ours = vec![false; roles.len()];
    order.iter().skip(shard.index - 1).step_by(shard.count).for_each(|index| is_ours[*index] = true);
    let is_here = gates.with_needs(all().filter(|at| runs(at) && (is_ours[*at] || is_divisible(at))));
    for index in all().filter(|index| !is_here[*index]) {
        if roles[index] == Some(Role::Run) {
            roles[index] = Some(Role::OtherShard);
        }
    }
    is_ours
}
