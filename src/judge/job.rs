//! One job's verdict.

use super::check::Examiner;
use super::expect::{Check, Source, Steps, Want};
use super::output::{self, Lack};
use super::peer::Peer;
use super::{Judgement, Mark, Mismatch, Status, Trial, Verdict, detect, shown};
use crate::config::{Channel, Effect};
use crate::diagnostic::Place;
use crate::exec::{CAUSE, Ending, Outcome};

/// Something that decides the verdict at once, and that no xfail excuses.
struct Fault(Verdict, String, Option<Place>);

pub fn judge(trial: &Trial, peer: &Peer) -> Judgement {
    let mut judgement = Judgement::new(Verdict::Pass, String::new());
    let result =
        trial.outcomes.last().ok_or_else(|| Fault(Verdict::Error, "no step ran".into(), None)).and_then(
            |last| {
                let mut judge =
                    Judge { trial, peer, last, at: trial.outcomes.len() - 1, judgement: &mut judgement };
                judge.soundness()?;
                // A file that is missing explains a later step's failure, which an xfail would excuse.
                judge.files(|step| step + 1 < trial.outcomes.len())?;
                if !judge.ending()? {
                    return Ok(());
                }
                judge.files(|step| step + 1 == trial.outcomes.len())?;
                judge.checks()?;
                judge.substance()
            },
        );
    let Judgement { verdict, reason, mismatches, .. } = &mut judgement;
    *verdict = match (result, &trial.expect.xfail) {
        (Err(Fault(verdict, message, place)), _) => {
            mismatches.insert(0, Mismatch { place, ..Mismatch::new(message) });
            verdict
        }
        (Ok(()), None) if mismatches.is_empty() => Verdict::Pass,
        (Ok(()), None) => Verdict::Fail,
        (Ok(()), Some((_, place))) if mismatches.is_empty() => {
            let message = match place.line {
                0 => format!("it passes, but is marked as a known failure: remove {place}"),
                _ => format!("it passes, but {place} marks it as a known failure"),
            };
            mismatches.push(Mismatch::new(message));
            Verdict::Xpass
        }
        (Ok(()), Some((why, _))) => {
            *reason = if why.is_empty() { mismatches[0].message.clone() } else { why.clone() };
            Verdict::Xfail
        }
    };
    if let Some(first) = mismatches.first().filter(|_| reason.is_empty()) {
        *reason = first.message.clone();
    }
    judgement
}

struct Judge<'a> {
    trial: &'a Trial<'a>,
    peer: &'a Peer<'a>,
    /// The step that ended the job, and its index.
    last: &'a Outcome,
    at: usize,
    judgement: &'a mut Judgement,
}

impl Judge<'_> {
    fn name(&self, step: usize) -> String {
        match &self.trial.expect.steps[..] {
            [] | [_] => "it".into(),
            steps => format!("`{}`", steps[step.min(steps.len() - 1)].name),
        }
    }

    fn cause(&self) -> Option<String> {
        self.last.named(CAUSE.as_bytes()).map(ToString::to_string)
    }

    fn how_it_ended(&self) -> String {
        self.cause().unwrap_or_else(|| format!("{} {}", self.name(self.at), self.last.ending))
    }

    fn place(&self, step: usize) -> Option<Place> {
        self.trial.expect.steps.get(step)?.place.clone()
    }

    fn complain(&mut self, message: String, place: Option<Place>) {
        self.judgement.mismatches.push(Mismatch { place, ..Mismatch::new(message) });
    }

    /// Whether the job may rightly have ended at the step where it did.
    fn may_end_here(&self) -> bool {
        let expect = self.trial.expect;
        self.at + 1 >= expect.steps.len()
            || expect.accepts_like_peer
            || expect.reject.as_ref().is_some_and(|reject| reject.step.is_none_or(|step| step == self.at))
    }

    /// Limits, signals, crash reports and missing programs.
    fn soundness(&mut self) -> Result<(), Fault> {
        let (expect, ending) = (self.trial.expect, &self.last.ending);
        let trips = detect::trips(expect, self.trial.outcomes);
        let is_canary = |name: &str| expect.trips.iter().any(|(wanted, _)| wanted == name);
        self.judgement.marks =
            trips.iter().filter(|trip| !is_canary(&trip.detector.name)).map(|trip| trip.mark()).collect();
        let allowed = || expect.exit.allowed.iter().flatten().filter(|_| self.may_end_here());
        let verdict = match ending {
            Ending::Error(message) => {
                return Err(Fault(Verdict::Error, message.clone(), self.place(self.at)));
            }
            Ending::Interrupted => return Err(Fault(Verdict::Error, super::INTERRUPTED.into(), None)),
            Ending::Timeout(_) => Some(Verdict::Timeout),
            Ending::Overflow(..) => Some(Verdict::Fail),
            Ending::Signal(_) if !allowed().any(|status| status.allows(ending)) => Some(Verdict::Crash),
            _ => None,
        };
        if let Some(verdict) = verdict {
            return Err(Fault(verdict, self.how_it_ended(), self.place(self.at)));
        }
        if let Some((step, line)) = detect::crash(expect, self.trial.outcomes) {
            return Err(Fault(Verdict::Crash, format!("{} crashed: {line}", self.name(step)), None));
        }
        for (effect, verdict) in [(Effect::Crash, Verdict::Crash), (Effect::Fail, Verdict::Fail)] {
            if let Some(trip) =
                trips.iter().find(|trip| trip.effect == effect && !is_canary(&trip.detector.name))
            {
                let baseline = trip.detector.baseline.as_ref().map(|file| format!(", and is not in {file}"));
                let (name, detector, baseline) =
                    (self.name(trip.step), &trip.detector.name, baseline.unwrap_or_default());
                let message = format!("{name} trips `{detector}`{baseline}: {}", trip.line);
                return Err(Fault(verdict, message, Some(trip.detector.place.clone())));
            }
        }
        let is_asked = allowed().any(|status| matches!(status, Status::Code(_)) && status.allows(ending));
        if let Some(line) = detect::missing_program(self.last).filter(|_| !is_asked) {
            return Err(Fault(Verdict::Error, format!("a program is missing: {line}"), self.place(self.at)));
        }
        match expect.trips.iter().find(|(name, _)| !trips.iter().any(|trip| trip.detector.name == *name)) {
            Some((name, place)) => {
                Err(Fault(Verdict::Fail, format!("this canary does not trip `{name}`"), Some(place.clone())))
            }
            None => Ok(()),
        }
    }

    /// Where and how the job ended. False if its output is then not worth checking.
    fn ending(&mut self) -> Result<bool, Fault> {
        let (expect, ending, name) = (self.trial.expect, &self.last.ending, self.name(self.at));
        let had_to_reject = expect.reject.as_ref().is_some_and(|reject| reject.step == Some(self.at));
        if ending.is_success() && self.at + 1 < expect.steps.len() && !had_to_reject {
            return Err(Fault(Verdict::Fail, format!("the job ended after {name}"), self.place(self.at + 1)));
        }
        if let Some(reject) = &expect.reject {
            let step = reject
                .step
                .map_or_else(String::new, |step| format!(" by {}", self.name(step)).replace(" by it", ""));
            if ending.is_success() || !self.may_end_here() {
                let what = if ending.is_success() {
                    "it was accepted".to_owned()
                } else {
                    format!("{name} {ending}")
                };
                self.complain(format!("it must be rejected{step}, but {what}"), reject.place.clone());
                return Ok(false);
            }
        } else if !self.may_end_here() {
            self.complain(self.how_it_ended(), self.place(self.at));
            return Ok(false);
        }
        let peer = match self.peer {
            Peer::Other(peer) => peer.outcomes.last().map(|last| (peer.engine, &last.ending)),
            _ => None,
        };
        let complaint = match (&expect.exit.allowed, peer) {
            (_, Some((engine, theirs)))
                if expect.accepts_like_peer && theirs.is_success() != ending.is_success() =>
            {
                let (own, theirs) =
                    if ending.is_success() { ("accepts", "rejects") } else { ("rejects", "accepts") };
                self.complain(format!("it {own} what {engine} {theirs}"), None);
                return Ok(false);
            }
            (Some(allowed), _) if allowed.iter().any(|status| status.allows(ending)) => None,
            (Some(allowed), _) if allowed[..] == [Status::Code(0)] && self.cause().is_some() => self.cause(),
            (Some(allowed), _) => Some(format!("{name} {ending}; expected {}", Status::describe(allowed))),
            (None, Some((engine, theirs))) => {
                (theirs != ending).then(|| format!("{name} {ending}; {engine} {theirs}"))
            }
            (None, None) if matches!(self.peer, Peer::Itself) || ending.is_success() => None,
            (None, None) => Some(format!("{name} {ending}; expected status 0")),
        };
        let place = expect.exit.source.place().or_else(|| self.place(self.at));
        let mismatch =
            complaint.map(|message| Mismatch { place, field: Some("exit".into()), ..Mismatch::new(message) });
        self.judgement.mismatches.extend(mismatch);
        Ok(true)
    }

    fn files(&mut self, is_due: impl Fn(usize) -> bool) -> Result<(), Fault> {
        for file in &self.trial.expect.files {
            let step = file.step.unwrap_or(self.at);
            let Some(outcome) = self.trial.outcomes.get(step).filter(|_| is_due(step)) else { continue };
            let path = shown(&file.path);
            match (file.exists, outcome.named(&file.path)) {
                (false, Some(_)) => {
                    self.complain(format!("`{path}` must not be created"), file.place.clone())
                }
                (true, found)
                    if found.is_none_or(|content| content.is_empty())
                        && (outcome.ending.is_success() || file.step.is_none()) =>
                {
                    let state = if found.is_some() { "left `{}` empty" } else { "did not create `{}`" };
                    return Err(Fault(
                        Verdict::Fail,
                        format!("{} {}", self.name(step), state.replace("{}", &path)),
                        file.place.clone(),
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn checks(&mut self) -> Result<(), Fault> {
        let Trial { expect, outcomes, tools, .. } = *self.trial;
        for check in &expect.checks {
            let place = check.source.place();
            let broken = |message: String| Fault(Verdict::Error, message, place.clone());
            let peer = match (&check.want, self.peer) {
                (Want::Anything, _) | (Want::Peer(None), Peer::None) => continue,
                (Want::Peer(_), Peer::Other(peer)) => match theirs(peer, check) {
                    Some(text) => Some((peer.engine, text.map_err(broken)?)),
                    None => continue,
                },
                _ => None,
            };
            let actual = match output::actual(expect, check, outcomes, tools) {
                Ok(actual) => actual,
                Err(Lack::NotReached) if !check.source.is_stated() => continue,
                Err(Lack::NotReached) => {
                    return Err(broken(format!("the job ends before `{}` can be checked", check.field.name)));
                }
                Err(Lack::Error(message)) => return Err(broken(message)),
            };
            let examiner = Examiner { expect, check, tools, subject: self.subject(check), actual: &actual };
            let parts = &mut self.judgement.parts;
            let found = match (&check.want, &peer, self.peer) {
                (Want::Peer(_), _, Peer::Itself) => continue,
                (_, Some((_, wanted)), _) => examiner.text(wanted, parts),
                (Want::Text(wanted) | Want::Peer(Some(wanted)), ..) => examiner.text(wanted, parts),
                (Want::Items(items), ..) => examiner.items(items),
                _ => continue,
            };
            self.judgement.checked_text |= check.kind().wants_output() && !actual.is_empty();
            for mut mismatch in found.map_err(broken)? {
                match (&peer, &check.source) {
                    (Some((engine, _)), _) => mismatch.message += &format!(" from {engine}'s"),
                    (None, Source::Unstated) => {
                        mismatch.message =
                            format!("{} is not empty, and the case expects none", examiner.subject)
                    }
                    _ => {}
                }
                let place = place.clone().or_else(|| self.place(self.at));
                self.report(check, Mismatch { place, field: Some(check.field.name.clone()), ..mismatch });
            }
        }
        Ok(())
    }

    /// An interpreter that is given no program reads an empty stdin, and succeeds in silence.
    fn substance(&self) -> Result<(), Fault> {
        let is_hollow = self.judgement.mismatches.is_empty() && !self.judgement.checked_text;
        let Some(place) = self.trial.expect.unfed.clone().filter(|_| is_hollow) else { return Ok(()) };
        let message = "the engine never gets the program: use `{source}` in its command, or as its `stdin`";
        Err(Fault(Verdict::Error, message.into(), Some(place)))
    }

    fn report(&mut self, check: &Check, mismatch: Mismatch) {
        let is_soft = |step: &usize| self.trial.expect.steps.get(*step).is_some_and(|info| info.is_soft);
        if matches!(&check.steps, Steps::Only(steps) if !steps.is_empty() && steps.iter().all(is_soft)) {
            let place = mismatch.place.map_or_else(String::new, |place| format!("{place}: "));
            self.judgement.marks.push(Mark { detector: "soft".into(), line: place + &mismatch.message });
        } else {
            self.judgement.mismatches.push(mismatch);
        }
    }

    fn subject(&self, check: &Check) -> String {
        let channel = self.channel(check);
        let is_excerpt = !check.spec.extract.is_empty() && *check.field.name != *check.on.name();
        if is_excerpt { format!("`{}` in {channel}", check.field.name) } else { channel }
    }

    fn channel(&self, check: &Check) -> String {
        match (&check.on, &check.steps) {
            (Channel::Named(name), _) if check.spec.artifact.is_some() => format!("`{}`", shown(name)),
            (on, Steps::Only(steps)) if steps.len() == 1 && self.trial.expect.steps.len() > 1 => {
                format!("{} of {}", on.name(), self.name(steps[0]))
            }
            (on, _) => on.name().to_owned(),
        }
    }
}

/// The peer's text for the same field, if it has that check.
fn theirs(peer: &Trial, check: &Check) -> Option<Result<bstr::BString, String>> {
    let same = |other: &&Check| {
        other.field.name == check.field.name && (other.steps == check.steps || !check.spec.steps.is_empty())
    };
    match output::actual(peer.expect, peer.expect.checks.iter().find(same)?, peer.outcomes, peer.tools) {
        Ok(text) => Some(Ok(text.into_owned().into())),
        Err(Lack::NotReached) => None,
        Err(Lack::Error(message)) => Some(Err(format!("{}: {message}", peer.engine))),
    }
}
