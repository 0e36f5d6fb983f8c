//! Makes expectations say what the engines did. Every job that reads a value gets a vote on it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use bstr::BString;

use crate::case::{Change, Edit, Slot, Value};
use crate::config::{FieldSpec, Kind};
use crate::diagnostic::{Diagnostic, Place};
use crate::exec::Ending;
use crate::judge::{self, Source, Status, Verdict, Want};
use crate::plan::{self, Plan};
use crate::report::Ran;
use crate::{lock, paths, text};

/// Collects votes as a run goes.
pub struct Ballot<'a> {
    plan: &'a Plan<'a>,
    /// Only the oracle votes, and also on what the case leaves to it.
    from_oracle: bool,
    votes: Mutex<BTreeMap<Target, Vec<Vote>>>,
    refusals: Mutex<Vec<Refusal>>,
}

/// One written value: its place, its field, and which slot there.
type Target = (Place, Arc<str>, usize);

struct Vote {
    /// The job's position in the plan.
    job: u32,
    /// `None` if the job is content with what is there.
    wish: Option<Wish>,
}

struct Wish {
    value: BString,
    edits: Result<Vec<Edit>, String>,
    /// It would be nice to record, and the job does not need it.
    is_extra: bool,
}

pub struct Refusal {
    pub job: u32,
    pub problem: Diagnostic,
}

#[derive(Default)]
pub struct Decision {
    pub edits: Vec<Edit>,
    pub refusals: Vec<Refusal>,
}

impl<'a> Ballot<'a> {
    pub fn new(plan: &'a Plan<'a>, from_oracle: bool) -> Self {
        Self { plan, from_oracle, votes: Mutex::default(), refusals: Mutex::default() }
    }

    pub fn inspect(&self, case: &[Ran]) {
        let is_oracle = |ran: &Ran| {
            ran.job.scope.suite.oracle == Some(self.plan.jobs[ran.index as usize].engine as usize)
        };
        let voters: Vec<&Ran> = case.iter().filter(|ran| !self.from_oracle || is_oracle(ran)).collect();
        let is_unsound = |ran: &&&Ran| {
            !ran.judgement.verdict.is_green()
                && (!ran.judgement.is_comparable() || ran.judgement.verdict == Verdict::Xpass)
        };
        let unsound: Vec<&&Ran> = voters.iter().filter(is_unsound).collect();
        for ran in &unsound {
            self.refuse(ran.index, format!("{} ({})", ran.judgement.reason, ran.judgement.verdict.name()));
        }
        for ran in voters.iter().filter(|ran| {
            matches!(ran.judgement.verdict, Verdict::Pass | Verdict::Fail) && ran.judgement.is_comparable()
        }) {
            match unsound.first().filter(|_| ran.judgement.verdict == Verdict::Fail) {
                Some(other) => self.refuse(
                    ran.index,
                    format!("{} gave no result to agree with", other.job.scope.engine.name),
                ),
                None => self.vote(ran),
            }
        }
    }

    fn refuse(&self, job: u32, why: String) {
        lock(&self.refusals).push(Refusal { job, problem: Diagnostic::new(why) });
    }

    fn vote(&self, ran: &Ran) {
        let Ran { job, observation, judgement, .. } = ran;
        let mut unmet: Vec<&judge::Mismatch> = judgement.mismatches.iter().collect();
        let mut take_unmet = |field: &str, source: &Source| {
            let is_it = |m: &&judge::Mismatch| {
                m.field.as_deref() == Some(field) && (source.place().is_none() || m.place == source.place())
            };
            unmet.iter().position(is_it).map(|at| unmet.remove(at)).is_some()
        };
        let cast = |field: &FieldSpec, source: &Source, value: Option<BString>, is_extra| {
            let wish = value.map(|value| Wish { edits: edits(ran, field, source, &value), value, is_extra });
            lock(&self.votes)
                .entry(target(ran, field, source))
                .or_default()
                .push(Vote { job: ran.index, wish });
        };
        for check in job.expect.checks.iter().filter(|check| check.kind() == Kind::Equals) {
            let Ok(actual) = judge::actual(&job.expect, check, &observation.steps, &job.scope) else {
                continue;
            };
            let (is_wanted, is_extra) = match check.want {
                Want::Peer(_) if !self.from_oracle => continue,
                Want::Peer(_) => {
                    (!actual.is_empty() || *check.field.name == *job.scope.suite.main_stream(), true)
                }
                Want::Anything => (judgement.verdict == Verdict::Fail && !actual.is_empty(), true),
                _ => (take_unmet(&check.field.name, &check.source), false),
            };
            if let Some(why) = check.objection_to(&actual).filter(|_| is_wanted) {
                self.refuse(ran.index, format!("`{}` cannot be written: {why}", check.field.name));
            }
            cast(check.field, &check.source, is_wanted.then(|| actual.into_owned().into()), is_extra);
        }
        let (exit, ending) = (&job.expect.exit, observation.steps.last().map(|last| &last.ending));
        // `nonzero` or a signal is a demand, not a record of what happened; so is a step's own check.
        let is_number = job.expect.own_checks.is_empty()
            && exit
                .allowed
                .as_ref()
                .map_or(self.from_oracle, |allowed| matches!(allowed[..], [Status::Code(_)]));
        if let (Some(field), Some(Ending::Exit(code)), true) =
            (job.scope.suite.field("exit"), ending, is_number)
        {
            let is_wanted = take_unmet("exit", &exit.source) || (exit.allowed.is_none() && *code != 0);
            cast(field, &exit.source, is_wanted.then(|| format!("{code}\n").into()), exit.allowed.is_none());
        }
        if let Some(mismatch) = unmet.first() {
            self.refuse(ran.index, format!("this needs an edit by hand: {}", mismatch.message));
        }
    }

    pub fn decide(self) -> Decision {
        let mut refusals = std::mem::take(&mut *lock(&self.refusals));
        let mut granted: Vec<(Vec<u32>, Vec<Edit>)> = Vec::new();
        for ((place, field, _), votes) in std::mem::take(&mut *lock(&self.votes)) {
            let Some((first, wish)) = votes.iter().find_map(|vote| Some((vote, vote.wish.as_ref()?))) else {
                continue;
            };
            let dissent =
                votes.iter().find(|vote| vote.wish.as_ref().is_none_or(|other| other.value != wish.value));
            let problem = match (dissent, &wish.edits) {
                (None, Ok(_)) => {
                    granted.push((votes.iter().map(|vote| vote.job).collect(), agreed_edits(&votes)));
                    continue;
                }
                (Some(_), _) if wish.is_extra => continue,
                (None, Err(_)) if wish.is_extra && !self.from_oracle => continue,
                (None, Err(why)) => Diagnostic::new(format!("`{field}` cannot be written: {why}")),
                (Some(other), _) => {
                    let side = |vote: &Vote| {
                        let id = self.plan.jobs[vote.job as usize];
                        let (case, engine) = (&self.plan.case(id).name, &self.plan.engine(id).name);
                        let shown = |wish: &Wish| text::tail(&wish.value, 20).replace('\n', "\n  ");
                        format!(
                            "{case} [{engine}] gives:\n  {}",
                            vote.wish.as_ref().map_or_else(|| self.present(vote, &field), shown)
                        )
                    };
                    Diagnostic::new(format!("the jobs disagree on `{field}`")).help(format!(
                        "{}\n{}",
                        side(first),
                        side(other)
                    ))
                }
            };
            refusals.push(Refusal { job: first.job, problem: problem.at(&place) });
        }
        // A case is blessed whole or not at all.
        let case = |job: u32| (self.plan.jobs[job as usize].suite, self.plan.jobs[job as usize].case);
        let refused: foldhash::HashSet<_> = refusals.iter().map(|refusal| case(refusal.job)).collect();
        granted.retain(|(jobs, _)| !jobs.iter().any(|job| refused.contains(&case(*job))));
        refusals.sort_by_key(|refusal| refusal.job);
        Decision { edits: granted.into_iter().flat_map(|(_, edits)| edits).collect(), refusals }
    }

    /// What a contented voter printed: the value as it stands.
    fn present(&self, vote: &Vote, field: &str) -> String {
        let scope = self.plan.scope(self.plan.jobs[vote.job as usize]);
        let value = scope.get(field).and_then(|resolved| scope.content(&resolved.data)).ok().flatten();
        format!("{} (as expected now)", text::tail(&value.unwrap_or_default(), 20).replace('\n', "\n  "))
    }
}

/// Votes on one file may know it by several names. If it goes, all of them go.
fn agreed_edits(votes: &[Vote]) -> Vec<Edit> {
    let wished = || votes.iter().filter_map(|vote| vote.wish.as_ref()?.edits.as_ref().ok());
    let is_removal = |edits: &&Vec<Edit>| edits.iter().all(|edit| edit.change == Change::Remove);
    match wished().find(|edits| !is_removal(edits)) {
        Some(edits) => edits.clone(),
        None => wished().flatten().cloned().collect(),
    }
}

fn target(ran: &Ran, field: &FieldSpec, source: &Source) -> Target {
    let case = ran.job.scope.case;
    let address =
        |slot: &Option<Arc<dyn Slot>>| slot.as_ref().map_or(0, |slot| Arc::as_ptr(slot).cast::<()>().addr());
    match (source.whole_file(), source) {
        // Cases that share a file through a link vote together.
        (Some(file), _) => {
            let root = &ran.job.scope.world.project.root;
            let real = root.join(&**file).canonicalize().map(|real| paths::relative(&real, root).into());
            (Place::file(real.unwrap_or_else(|_| file.clone())), field.name.clone(), 0)
        }
        (None, Source::Field(written)) => (written.place.clone(), field.name.clone(), address(&written.slot)),
        _ => (case.place.clone(), field.name.clone(), address(&case.home)),
    }
}

fn edits(ran: &Ran, field: &FieldSpec, source: &Source, value: &[u8]) -> Result<Vec<Edit>, String> {
    let scope = &ran.job.scope;
    let replacements = scope.replacements(field).map_err(|problem| problem.message)?;
    let spelled = plan::invert(field, &replacements, value)
        .ok_or("the field's own spelling cannot express the value")?;
    let through = |slot: &Arc<dyn Slot>, file: &str| {
        let content = scope.world.content(file);
        slot.write(scope.case, &field.name, &content, &spelled)
    };
    let is_program = |file: &Arc<str>| {
        scope
            .case
            .fields
            .iter()
            .any(|it| &*it.name == "source" && it.value == Value::File && it.place.file == *file)
    };
    match source {
        _ if source.whole_file().is_some_and(is_program) => Err("its file is also the case's program".into()),
        Source::Field(written) if written.value == Value::File => {
            let is_vacant = value.is_empty() || (&*field.name == "exit" && value == b"0\n");
            let is_exposing = scope.suite.compares_engines()
                || scope
                    .suite
                    .defaults
                    .iter()
                    .any(|default| default.field == field.name && !is_same(&default.value, value))
                || (written.engine.is_some()
                    && scope.case.fields.iter().any(|f| f.name == field.name && f.engine.is_none()));
            let is_obsolete = is_vacant
                && !is_exposing
                && matches!(&*field.name, "stdout" | "stderr" | "output" | "exit")
                && !field.required;
            Ok(vec![Edit {
                file: written.place.file.clone(),
                change: if is_obsolete { Change::Remove } else { Change::Write(spelled.clone()) },
            }])
        }
        Source::Field(written) => {
            through(written.slot.as_ref().ok_or("its reader cannot write it back")?, &written.place.file)
        }
        Source::File(file) => Ok(vec![Edit { file: file.clone(), change: Change::Write(spelled.clone()) }]),
        Source::Computed(place) => Err(format!("it is computed from {place}")),
        Source::Default(_) | Source::Unstated => {
            through(scope.case.home.as_ref().ok_or("the case has no place for it")?, &scope.case.place.file)
        }
    }
}

fn is_same(setting: &crate::config::Setting, value: &[u8]) -> bool {
    matches!(setting, crate::config::Setting::Text(text) if text.fill(|_| "?").as_bytes() == value.trim_ascii_end())
}
