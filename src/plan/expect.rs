//! A job's expectations: what the case states, and the defaults for the rest.

use bstr::{BString, ByteSlice};

use super::scope::{Data, Resolved, Scope};
use super::steps::Steps;
use crate::case::Field;
use crate::config::{ACCEPTS, Channel, CheckSpec, Effect, FieldSpec, Kind};
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::{Action, Artifact, Wanted};
use crate::judge::{self, Check, Exit, Expect, Presence, Reject, Source, Status, StepInfo, Want};

impl<'a> Scope<'a> {
    /// Also tells the steps what to record.
    pub(super) fn expect(&self, steps: &mut Steps) -> Result<Expect<'a>> {
        let unfed = self.unfed()?;
        let reject = self.reject(&steps.infos)?;
        if let Some(step) =
            reject.as_ref().and_then(|reject| reject.step).filter(|_| steps.run.len() == steps.infos.len())
        {
            steps.run.truncate(step + 1);
        }
        let exit = self.exit(reject.is_some())?;
        let mut expect = Expect {
            accepts_like_peer: self.agrees_on(ACCEPTS) && reject.is_none() && !exit.source.is_stated(),
            checks: self.checks(steps)?,
            own_checks: steps.own_checks.take().unwrap_or_default(),
            steps: std::mem::take(&mut steps.infos),
            exit,
            reject,
            unfed,
            files: std::mem::take(&mut steps.files),
            shells: std::mem::take(&mut steps.shells),
            xfail: self
                .reason("xfail")?
                .map(|(why, resolved)| (why, resolved.source.place().unwrap_or(self.case.place.clone())))
                .or(steps.xfail.take()),
            detectors: Vec::new(),
            trips: Vec::new(),
            normalizers: Vec::new(),
        };
        for (field, exists) in [("creates", true), ("never_creates", false)] {
            let (paths, place) = self.list(field)?;
            expect.files.extend(paths.into_iter().map(|path| Presence {
                path,
                step: None,
                exists,
                place: place.clone(),
            }));
        }
        self.refuse_leftovers(&expect)?;
        for normalizer in &self.suite.normalizers {
            expect.normalizers.extend(self.allows(normalizer.when.as_ref())?.then_some(normalizer));
        }
        self.arm_detectors(&mut expect)?;
        self.prepare_recording(&mut expect, steps)?;
        Ok(expect)
    }

    /// The text of a setting that is on, such as `skip`; empty if it gives no reason.
    pub fn reason(&self, name: &str) -> Result<Option<(String, Resolved<'a>)>> {
        let setting = self.setting(name)?.filter(|(_, resolved)| resolved.holds());
        Ok(setting.map(|(text, resolved)| {
            let is_yes = crate::text::truth(text.as_bytes()) == Some(true);
            (if is_yes { String::new() } else { crate::text::brief(text.as_bytes(), 500) }, resolved)
        }))
    }

    fn agrees_on(&self, name: &str) -> bool {
        self.suite.agree.iter().any(|field| field == name)
    }

    fn reject(&self, steps: &[StepInfo]) -> Result<Option<Reject>> {
        let Some((name, resolved)) = self.reason("reject")? else { return Ok(None) };
        let known = || self.world.project.step_names(self.suite);
        let step = match steps.iter().position(|step| *step.name == *name) {
            Some(index) => Some(index),
            None if name.is_empty() || name == "any" => None,
            // An engine that has no such phase, like an interpreter, may reject at any.
            None if known().contains(&name.as_str()) => None,
            None => {
                return Err(resolved.locate(
                    Diagnostic::new(format!("no engine has a step `{name}`")).suggest(&name, known()),
                ));
            }
        };
        Ok(Some(Reject { step, place: resolved.source.place() }))
    }

    fn exit(&self, is_rejected: bool) -> Result<Exit<'a>> {
        let setting = self
            .setting("exit")?
            .filter(|(text, resolved)| resolved.source.is_stated() || !is_rejected || text != "0");
        if let Some((text, resolved)) = setting {
            let allowed =
                Status::parse(&text, self.suite.shell_status).map_err(|problem| resolved.locate(problem))?;
            return Ok(Exit { allowed: Some(allowed), source: resolved.source });
        }
        let Resolved { data, source } = self.get("exit")?;
        let allowed = match data {
            _ if is_rejected => Some(Status::Nonzero),
            Data::Off => return Ok(Exit { allowed: Some(vec![Status::Any]), source }),
            _ if self.agrees_on("exit") => None,
            _ if self.agrees_on(ACCEPTS) => Some(Status::Any),
            _ => Some(Status::Code(0)),
        };
        Ok(Exit { allowed: allowed.map(|status| vec![status]), source: Source::Unstated })
    }

    /// The checks that the case ties to one of its own steps, in the order of the steps.
    fn step_checks(&self, first_own: usize) -> Result<Vec<Check<'a>>> {
        let mut own: Vec<&Field> = self.case.fields.iter().filter(|field| field.step.is_some()).collect();
        own.sort_by_key(|field| (field.step, &field.name));
        let mut checks = Vec::new();
        for named in own.chunk_by(|a, b| (a.step, &a.name) == (b.step, &b.name)) {
            let Some(field) = self.suite.field(&named[0].name) else { continue };
            let (Some(spec), Some(step)) = (&field.check, named[0].step) else { continue };
            for written in self.for_this_engine(named.iter().copied()) {
                let steps = judge::Steps::Only(vec![first_own + step as usize]);
                checks.extend(self.check(field, spec, steps, self.one(field, written, true)?)?);
            }
        }
        Ok(checks)
    }

    fn checks(&self, planned: &Steps) -> Result<Vec<Check<'a>>> {
        let (steps, may_print) = (&planned.infos[..], planned.own_checks.is_some());
        let (mut checks, mut unstated) = (Vec::new(), Vec::new());
        for field in &self.suite.fields {
            let Some(spec) = &field.check else { continue };
            let resolved = self.field(field)?;
            let is_candidate =
                matches!(&*field.name, "stdout" | "stderr" | "output") || self.agrees_on(&field.name);
            if resolved.data == Data::Off || (resolved.data == Data::Absent && !is_candidate) {
                continue;
            }
            let Some(chosen) = choose_steps(&spec.steps, steps) else { continue };
            let list = if resolved.is_present() { &mut checks } else { &mut unstated };
            list.extend(self.check(field, spec, chosen, resolved)?);
        }
        checks.extend(self.step_checks(planned.first_own)?);
        // Asking for some text on a stream lifts the default that there is none.
        let overlaps = |default: &Check, other: &Check| {
            let is_stream = |check: &Check| !matches!(check.on, Channel::Named(_));
            let either_is_merged = default.on == Channel::Output || other.on == Channel::Output;
            let has_last = other.steps == judge::Steps::All
                || matches!(&other.steps, judge::Steps::Only(only) if only.contains(&(steps.len() - 1)));
            (default.on == other.on || (either_is_merged && is_stream(default) && is_stream(other)))
                && (default.steps == other.steps || has_last)
        };
        let is_lifted = |check: &Check| {
            let lifts = |other: &Check| {
                other.source.is_stated() && other.kind().wants_output() && overlaps(check, other)
            };
            matches!(check.source, Source::Default(_))
                && check.kind() == Kind::Equals
                && checks.iter().any(lifts)
        };
        let mut lifted = checks.iter().map(is_lifted).collect::<Vec<_>>().into_iter();
        checks.retain(|_| lifted.next() == Some(false));
        for mut check in unstated {
            let is_main = *check.field.name == *self.suite.main_stream();
            // Text that a whole suite rules out says nothing of what each case should print.
            let speaks_for_it = |other: &Check| match other.source {
                Source::Unstated => false,
                Source::Default(_) => !matches!(other.kind(), Kind::Excludes | Kind::Forbids),
                _ => true,
            };
            let is_covered = checks.iter().any(|other| speaks_for_it(other) && overlaps(&check, other));
            let empty = (is_main && !is_covered && !may_print).then(BString::default);
            check.want = match empty {
                _ if self.agrees_on(&check.field.name) => Want::Peer(empty),
                Some(empty) if !self.suite.compares_engines() => Want::Text(empty),
                _ if &*check.field.name == "stderr"
                    && self.suite.main_stream() == "stdout"
                    && !is_covered =>
                {
                    Want::Anything
                }
                _ => continue,
            };
            checks.push(check);
        }
        Ok(checks)
    }

    fn check(
        &self,
        field: &'a FieldSpec,
        spec: &'a CheckSpec,
        steps: judge::Steps,
        resolved: Resolved<'a>,
    ) -> Result<Option<Check<'a>>> {
        let on = match &spec.artifact {
            Some(path) => Channel::Named(self.word(path)?.to_str_lossy().into_owned()),
            None => spec.on.clone(),
        };
        if spec.kind == Kind::Tap && !resolved.holds() {
            return Ok(None);
        }
        let Resolved { data, source } = resolved;
        let want = match data {
            Data::Absent | Data::Off => Want::Anything,
            Data::Text(text) if !spec.kind.takes_list() => Want::Text(text),
            Data::List(items) if spec.kind.takes_list() => Want::Items(items),
            data if spec.kind.takes_list() => Want::Items(self.content(&data)?.into_iter().collect()),
            data => Want::Text(self.content(&data)?.unwrap_or_default()),
        };
        let located =
            |message: String| Diagnostic::new(message).at(&source.place().unwrap_or(self.case.place.clone()));
        match (&want, spec.kind) {
            (Want::Items(items), _) if items.iter().any(|item| item.is_empty()) => {
                return Err(located(format!("`{}` has an empty item, which checks nothing", field.name)));
            }
            (Want::Items(items), _) if items.is_empty() => return Ok(None),
            (Want::Items(items), Kind::Matches | Kind::Forbids) => {
                items.iter().try_for_each(|item| judge::regex(item).map(drop)).map_err(located)?
            }
            _ => {}
        }
        let directives = match &want {
            Want::Text(text) if spec.kind == Kind::FileCheck => match self.directives(spec, text, &source)? {
                None => return Ok(None),
                parsed => parsed.map(Box::new),
            },
            _ => None,
        };
        Ok(Some(Check { field, spec, on, steps, want, source, directives }))
    }

    fn arm_detectors(&self, expect: &mut Expect<'a>) -> Result<()> {
        for detector in &self.suite.detectors {
            if !self.allows(detector.when.as_ref())? {
                continue;
            }
            let is_new = |file: &String| {
                self.world
                    .list(file)
                    .map(|list| !list.contains(&self.suite.name, &self.case.name, &self.engine.name))
            };
            let fails = detector.baseline.as_ref().map_or(Ok(false), is_new)?
                || detector.fail_when.as_ref().map_or(Ok(false), |condition| self.test(condition))?;
            expect.detectors.push((detector, if fails { Effect::Fail } else { detector.effect }));
        }
        let (names, place) = self.list("trips")?;
        let place = place.unwrap_or(self.case.place.clone());
        for name in names.iter().map(|name| name.to_str_lossy().into_owned()) {
            if !self.suite.detectors.iter().any(|detector| detector.name == name) {
                let known = self.suite.detectors.iter().map(|detector| &detector.name);
                return Err(Diagnostic::new(format!("there is no detector `{name}`"))
                    .suggest(&name, known)
                    .at(&place));
            }
            if expect.detectors.iter().any(|(detector, _)| detector.name == name) {
                expect.trips.push((name, place.clone()));
            }
        }
        Ok(())
    }

    /// Merges streams, and asks for artifacts, in the steps whose checks need that.
    fn prepare_recording(&self, expect: &mut Expect, steps: &mut Steps) -> Result<()> {
        let count = steps.run.len();
        let may_end_early =
            expect.accepts_like_peer || expect.reject.as_ref().is_some_and(|reject| reject.step.is_none());
        let covers = |chosen: &judge::Steps, index: usize| match chosen {
            judge::Steps::Last => may_end_early || index + 1 == count,
            judge::Steps::All => true,
            judge::Steps::Only(only) => only.contains(&index),
        };
        for (index, step) in steps.run.iter_mut().enumerate() {
            let here = || {
                expect
                    .checks
                    .iter()
                    .filter(|check| covers(&check.steps, index) && !matches!(check.want, Want::Anything))
            };
            let needs_order = here().any(|check| {
                check.on == Channel::Output && matches!(check.kind(), Kind::Equals | Kind::FileCheck)
            });
            if let (Action::Process(process), true) = (&mut step.action, needs_order) {
                if let Some(apart) =
                    here().find(|check| matches!(check.on, Channel::Stdout | Channel::Stderr))
                {
                    let message = format!(
                        "`{}` cannot be checked, since `output` merges the step's streams",
                        apart.field.name
                    );
                    return Err(
                        Diagnostic::new(message).at(&apart.source.place().unwrap_or(self.case.place.clone()))
                    );
                }
                (process.merge, expect.steps[index].merged) = (true, true);
            }
            let contents = here().filter(|check| check.spec.artifact.is_some());
            step.artifacts.extend(
                contents.map(|check| Artifact { path: check.on.name().into(), wanted: Wanted::Content }),
            );
            let files = expect
                .files
                .iter()
                .filter(|file| file.step.map_or(covers(&judge::Steps::Last, index), |own| own == index));
            step.artifacts
                .extend(files.map(|file| Artifact { path: file.path.clone(), wanted: Wanted::Presence }));
        }
        Ok(())
    }
}

/// `None` if this job has none of the named steps.
pub(super) fn choose_steps(names: &[String], steps: &[StepInfo]) -> Option<judge::Steps> {
    if names.is_empty() {
        return Some(judge::Steps::Last);
    }
    if names.iter().any(|name| name == "all") {
        return Some(judge::Steps::All);
    }
    let only: Vec<usize> =
        (0..steps.len()).filter(|index| names.iter().any(|name| **name == *steps[*index].name)).collect();
    (!only.is_empty()).then_some(judge::Steps::Only(only))
}
