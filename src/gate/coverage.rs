//! The proof that the named gates leave nothing out.

use std::collections::BTreeSet;

use crate::config::gate::{Gate, Gates};
use crate::config::stage::Stage;
use crate::config::{Condition, Project};
use crate::diagnostic::Diagnostic;

pub fn lint(project: &Project) -> Vec<Diagnostic> {
    let gates = &project.gates;
    let mut problems = Vec::new();
    if gates.stages.iter().any(|stage| !stage.is_implied) || !gates.named.is_empty() {
        problems.extend(gates.stages.iter().filter(|stage| stage.is_implied).map(|stage| {
            Diagnostic::new(uncovered(stage, project)).at(&stage.place).help("add it to a stage's `suites`")
        }));
    }
    let systems: BTreeSet<&str> =
        gates.named.iter().flat_map(|gate| &gate.systems).map(String::as_str).collect();
    for gate in &gates.named {
        problems.extend(emptiness(gates, gate));
    }
    if systems.is_empty() && !gates.named.is_empty() {
        problems.extend(gaps(gates, None));
    }
    problems.extend(systems.into_iter().flat_map(|system| gaps(gates, Some(system))));
    problems
}

/// What an implied stage stands for.
pub fn uncovered(stage: &Stage, project: &Project) -> String {
    let Some(suites) = stage.suites() else { return String::new() };
    let suite = project.suites.iter().find(|suite| *suite.name == *suites.names[0]);
    let is_whole = suite.is_some_and(|suite| suite.engines.len() == suites.engines.len());
    let engines = if is_whole { String::new() } else { format!(" on {}", suites.engines.join(", ")) };
    format!("none of the stages runs the suite `{}`{engines}", suites.names[0])
}

fn emptiness(gates: &Gates, gate: &Gate) -> Option<Diagnostic> {
    let is_empty_on = |system| !gate.stages.iter().any(|index| may_run(&gates.stages[*index], system));
    let system = gate.systems.iter().map(|system| Some(system.as_str()));
    let system = [None].into_iter().chain(system).find(|system| is_empty_on(*system))?;
    Some(Diagnostic::new(format!("the gate `{}` has no stage{}", gate.name, on(system))).at(&gate.place))
}

/// The stages that no gate for this system runs.
fn gaps(gates: &Gates, system: Option<&str>) -> Vec<Diagnostic> {
    let parts = gates.named.iter().filter(|gate| system.is_none_or(|system| gate.is_for(system)));
    let is_covered = gates.with_needs(parts.flat_map(|gate| gate.stages.iter().copied()));
    let missing = gates.stages.iter().zip(is_covered).filter(|(stage, is_covered)| {
        !is_covered && !stage.is_implied && stage.manual.is_none() && may_run(stage, system)
    });
    let problem = |(stage, _): (&Stage, bool)| {
        Diagnostic::new(format!("the stage `{}` is in no gate{}", stage.name, on(system)))
            .at(&stage.place)
            .help("add it to one, or say why not with `manual = \"REASON\"` or `when`")
    };
    missing.map(problem).collect()
}

fn on(system: Option<&str>) -> String {
    system.map_or_else(String::new, |system| format!(" on {system}"))
}

fn may_run(stage: &Stage, system: Option<&str>) -> bool {
    stage.when.as_ref().zip(system).and_then(|(when, system)| decide(when, system)) != Some(false)
}

/// The condition's value, if the system alone settles it.
fn decide(condition: &Condition, system: &str) -> Option<bool> {
    let settled_by = |parts: &[Condition], decisive: bool| {
        let values: Vec<Option<bool>> = parts.iter().map(|part| decide(part, system)).collect();
        match values.contains(&Some(decisive)) {
            true => Some(decisive),
            false => (!values.contains(&None)).then_some(!decisive),
        }
    };
    match condition {
        Condition::Equals(name, literal) if name == "os" => Some(literal == system),
        Condition::Matches(name, regex) if name == "os" => Some(regex.is_match(system.as_bytes())),
        Condition::Not(inner) => decide(inner, system).map(|holds| !holds),
        Condition::All(parts) => settled_by(parts, false),
        Condition::Any(parts) => settled_by(parts, true),
        _ => None,
    }
}
