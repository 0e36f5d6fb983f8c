//! `lint`: every problem that can be found without running a job.

use super::args::{LintArgs, SelectArgs};
use super::{Outcome, Problems, Session};
use crate::report::{Conclusion, Console};
use crate::schedule::{self, Claims, Preflight};
use crate::{gate, text};

pub fn lint(session: &Session, args: &LintArgs) -> Outcome {
    let project = &session.project;
    let has_only_stages = project.suites.is_empty() && !project.gates.stages.is_empty();
    let checked = if args.config_only || has_only_stages {
        Ok("the config".to_owned())
    } else {
        jobs(session, &args.select)
    };
    match (checked, gate::lint(project)) {
        (Ok(checked), problems) if problems.is_empty() => {
            Console::default().print(format!("no problems in {checked}"))
        }
        (checked, problems) => return Err([checked.err().unwrap_or_default(), problems].concat()),
    }
    Ok(Conclusion::Green)
}

/// Says how many were checked.
fn jobs(session: &Session, select: &SelectArgs) -> Result<String, Problems> {
    let world = session.world(None)?;
    let plan = session.plan(&world, select)?;
    let mut problems = Preflight::check(&plan, false).err().unwrap_or_default();
    problems.extend(schedule::require_ratchets(&plan).err());
    problems.extend(Claims::read(&plan).err().unwrap_or_default());
    let mut seen = foldhash::HashSet::default();
    for id in plan.jobs.iter().take_while(|_| !session.cancel.is_raised()) {
        let found = plan.scope(*id).prepare().err().into_iter().chain(plan.scope(*id).lint());
        problems.extend(found.filter(|problem| seen.insert(problem.clone())));
    }
    for notice in world.machine().take_notices() {
        Console::default().print(format!("note: {notice}"));
    }
    let cases = plan.jobs.chunk_by(|a, b| a.same_case(b)).count();
    let checked = format!("{} of {}", text::count(plan.jobs.len(), "job"), text::count(cases, "case"));
    if problems.is_empty() { Ok(checked) } else { Err(problems) }
}
