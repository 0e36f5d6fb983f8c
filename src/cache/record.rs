//! Turns a step's system calls into the paths that it depends on.
//!
//! A traced attempt is stopped before it does anything that could be seen outside its private
//! directory, so it can be thrown away and run again untraced.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;

use super::Cache;
use super::facts::{Fact, Kind, Look};
use crate::sys::trace::{self, Access, Call, Effect};
use crate::{sys, text};

const MOST_LINKS: usize = 40;
/// Past this, tracing would eat into the step's timeout.
const MOST_CALLS: usize = 200_000;
const HARMLESS_DEVICES: [&str; 8] = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts"];

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub outside: HashMap<BString, (Arc<Fact>, Look)>,
    /// By path from the private directory.
    pub private: BTreeMap<BString, Look>,
    /// They were reached by climbing out of the root, so they hold only for this root.
    pub tied_to_root: bool,
    /// One lies beside the root, where any search upwards starts, so they hold only in that directory.
    pub tied_to_parent: bool,
}

pub struct Recorder {
    cache: Arc<Cache>,
    private: BString,
    inputs: Inputs,
    /// Paths that lead nowhere near the private directory, and so resolve as they did before.
    seen: HashMap<BString, u8>,
    /// Files that the step made in a shared temporary directory. It must remove them again.
    temporary: Vec<BString>,
    calls: usize,
    pub given_up: Option<String>,
}

/// Where a path leads.
enum Target {
    Private(BString),
    Outside(Arc<Fact>),
    /// The state of the machine or of the step itself, which the cache does not follow.
    Unseen,
    /// The lookup fails before the last part.
    Nowhere,
}

impl Recorder {
    pub(super) fn new(cache: Arc<Cache>, private: &[u8]) -> Self {
        let (inputs, seen, temporary) = Default::default();
        Self { cache, private: private.into(), inputs, seen, temporary, calls: 0, given_up: None }
    }

    pub fn fresh(&self) -> Self {
        Self::new(self.cache.clone(), &self.private)
    }

    pub fn has_given_up(&self) -> bool {
        self.given_up.is_some()
    }

    /// Gives up too if `other` has; true if so.
    pub fn give_up_with(&mut self, other: &Self) -> bool {
        self.given_up = self.given_up.take().or_else(|| other.given_up.clone());
        self.has_given_up()
    }

    pub fn cannot_trace(&mut self) {
        self.cache.lose_tracing();
        self.given_up = Some("reads cannot be traced here".into());
    }

    /// The step's temporary files that are still there.
    pub(super) fn leftovers(&self) -> impl Iterator<Item = &std::path::Path> {
        self.temporary.iter().map(|path| sys::path(path)).filter(|path| path.symlink_metadata().is_ok())
    }

    pub fn into_inputs(self) -> Inputs {
        self.inputs
    }

    pub fn include(&mut self, other: &Inputs) {
        other.outside.values().for_each(|(fact, look)| self.note(fact, *look));
        other.private.iter().for_each(|(path, look)| self.note_private(path, *look));
        self.inputs.tied_to_root |= other.tied_to_root;
        self.inputs.tied_to_parent |= other.tied_to_parent;
    }

    /// Whether the call may go on.
    pub fn see(&mut self, call: Call) -> bool {
        if self.given_up.is_none() {
            self.calls += 1;
            self.given_up = self.follow(call).err();
        }
        self.given_up.is_none()
    }

    /// For a file that crosscheck reads on the step's behalf.
    pub fn read(&mut self, path: &[u8]) {
        self.see(Call::Access(Access { path: path.into(), follow: true, effect: Effect::Open }, None));
    }

    /// For a file that crosscheck is about to write on the step's behalf; false if it must not.
    pub fn write(&mut self, path: &[u8]) -> bool {
        self.see(Call::Access(Access { path: path.into(), follow: true, effect: Effect::Write }, None))
    }

    /// For a declared input: the path, and everything below it.
    pub(super) fn read_all(&mut self, path: &[u8]) {
        self.read(path);
        let mut walk = ignore::WalkBuilder::new(sys::path(path));
        walk.standard_filters(false).follow_links(true);
        walk.filter_entry(|entry| !matches!(sys::bytes(entry.file_name()), b".git" | b".crosscheck"));
        walk.build().flatten().for_each(|entry| self.read(sys::bytes(entry.path())));
    }

    fn follow(&mut self, call: Call) -> Result<(), String> {
        match call {
            _ if self.calls > MOST_CALLS => Err(format!("it names files more than {MOST_CALLS} times")),
            Call::Harmless => Ok(()),
            Call::Opaque(reason) => Err(reason.to_owned()),
            Call::Access(first, second) => {
                [Some(first), second].iter().flatten().try_for_each(|a| self.access(a, 0))
            }
            Call::Connect(path) => match self.resolve(&path, true)?.0 {
                Target::Nowhere => Ok(()),
                Target::Outside(fact) if matches!(fact.kind, Kind::Absent(_)) => Ok(()),
                _ => Err(format!("it connects to `{}`", text::visible(&path))),
            },
        }
    }

    fn access(&mut self, access: &Access, depth: usize) -> Result<(), String> {
        let Access { path, follow, effect } = access;
        let way = 1 << (2 * (*effect as u8).min(3) + u8::from(*follow));
        if !effect.changes() && self.seen.get(path).is_some_and(|ways| ways & way != 0) {
            return Ok(());
        }
        let look = match effect {
            Effect::ReadLink => Look::Shape,
            Effect::Inspect => Look::Content,
            Effect::Open => Look::Listing,
            Effect::Execute => Look::Program,
            _ => Look::Subtree,
        };
        let shown = || text::visible(path);
        let (target, is_lasting) = self.resolve(path, *follow)?;
        let interpreter = match target {
            Target::Private(name) => {
                self.note_private(&name, look);
                let runs = *effect == Effect::Execute && sys::files::is_executable(sys::path(path));
                if runs { trace::interpreter(sys::path(path))? } else { None }
            }
            Target::Outside(fact) if effect.changes() && is_bound_to_fail(*effect, &fact) => None,
            Target::Outside(fact) if *effect == Effect::CreateFile && is_in_temp_dir(&fact.path) => {
                self.inputs.outside.remove(&fact.path);
                self.temporary.push(fact.path.clone());
                None
            }
            Target::Outside(_) if effect.changes() => {
                return Err(format!("it writes `{}`, outside its scratch directory", shown()));
            }
            Target::Outside(fact) if fact.kind == Kind::Special && *effect == Effect::Open => {
                return Err(format!("it reads `{}`, which is not a plain file", shown()));
            }
            Target::Outside(fact) => {
                self.note(&fact, look);
                let runs = *effect == Effect::Execute && fact.kind == Kind::File;
                let find = || Box::new(trace::interpreter(sys::path(&fact.path)));
                if runs { (**fact.interpreter.get_or_init(find)).clone()? } else { None }
            }
            Target::Unseen
                if effect.changes() && (path.starts_with(b"/sys") || path.starts_with(b"/proc/sys")) =>
            {
                return Err(format!("it writes `{}`", shown()));
            }
            Target::Unseen | Target::Nowhere => None,
        };
        if let Some(path) = interpreter {
            if !path.starts_with(b"/") || depth > 4 {
                return Err(format!("the interpreter of `{}` cannot be followed", shown()));
            }
            self.access(&Access { path, follow: true, effect: Effect::Execute }, depth + 1)?;
        }
        if is_lasting && !effect.changes() {
            *self.seen.entry(path.clone()).or_default() |= way;
        }
        Ok(())
    }

    /// Walks the path as the kernel would, and notes each part on the way. Also tells whether the
    /// walk stayed clear of the private directory, where things change.
    fn resolve(&mut self, path: &[u8], follow: bool) -> Result<(Target, bool), String> {
        let follow = follow || path.ends_with(b"/") || path.ends_with(b"/.");
        let mut rest: Vec<u8> = path.to_vec();
        let mut here: Vec<u8> = Vec::with_capacity(path.len());
        let (mut at, mut links, mut is_lasting) = (0, 0, true);
        while at < rest.len() {
            let end = rest[at..].find_byte(b'/').map_or(rest.len(), |length| at + length);
            let part = &rest[std::mem::replace(&mut at, end + 1)..end];
            if part.is_empty() || part == b"." {
                continue;
            }
            let parent = here.len();
            if part == b".." {
                self.inputs.tied_to_root |= here == self.cache.facts.root;
                here.truncate(here.rfind_byte(b'/').unwrap_or(0));
                continue;
            }
            here.push(b'/');
            here.extend_from_slice(part);
            if let Some(verdict) = machine_state(&here, rest.get(at..).unwrap_or_default()) {
                return verdict.map(|()| (Target::Unseen, true));
            }
            if self.temporary.iter().any(|path| *path == here) {
                return Ok((Target::Unseen, false));
            }
            let (link, is_dir) = if let Some(name) = below(&here, &self.private) {
                is_lasting = false;
                self.note_private(name, Look::Shape);
                let is_plain = name.is_empty() || (end == rest.len() && !follow);
                let link = if is_plain { None } else { std::fs::read_link(sys::path(&here)).ok() };
                (link.map(|target| BString::from(sys::bytes(&target))), true)
            } else if self.is_on_the_way(&here) {
                (None, true)
            } else if below(&self.private, &here[..parent]).is_some_and(|name| !name.contains(&b'/')) {
                // Beside the private directory there are only others like it.
                return Ok((Target::Unseen, true));
            } else {
                self.inputs.tied_to_parent |= parent > 0 && here[..parent] == *self.cache.facts.above_root();
                let fact = self.fact(&here);
                self.note(&fact, Look::Shape);
                match &fact.kind {
                    Kind::Link(target) => (Some(target.clone()), false),
                    kind => (None, *kind == Kind::Dir),
                }
            };
            let is_last = rest[end..].iter().all(|byte| *byte == b'/');
            match link {
                Some(target) if follow || !is_last => {
                    links += 1;
                    if links > MOST_LINKS {
                        return Ok((Target::Nowhere, is_lasting));
                    }
                    here.truncate(if target.starts_with(b"/") { 0 } else { parent });
                    (rest, at) = ([&target[..], &rest[end..]].concat(), 0);
                }
                _ if !is_last && !is_dir => return Ok((Target::Nowhere, is_lasting)),
                _ => {}
            }
        }
        Ok(match below(&here, &self.private) {
            Some(name) => (Target::Private(name.into()), false),
            None => (Target::Outside(self.fact(if here.is_empty() { b"/" } else { &here })), is_lasting),
        })
    }

    /// The root and the private directory have no links in their paths, and they can move.
    fn is_on_the_way(&self, path: &[u8]) -> bool {
        below(&self.cache.facts.root, path).is_some() || below(&self.private, path).is_some()
    }

    fn fact(&self, path: &[u8]) -> Arc<Fact> {
        self.inputs
            .outside
            .get(path.as_bstr())
            .map_or_else(|| self.cache.facts.get(path), |(fact, _)| fact.clone())
    }

    fn note(&mut self, fact: &Arc<Fact>, look: Look) {
        if look < Look::Listing && self.is_on_the_way(&fact.path) {
            return;
        }
        match self.inputs.outside.get_mut(&fact.path) {
            Some((_, known)) if *known >= look => return,
            Some((_, known)) => *known = look,
            None => _ = self.inputs.outside.insert(fact.path.clone(), (fact.clone(), look)),
        }
        self.inputs.tied_to_root |=
            below(&self.cache.facts.root, &fact.path).is_some_and(|name| !name.is_empty());
        self.cache.facts.pin_down(fact, look);
    }

    fn note_private(&mut self, name: &[u8], look: Look) {
        match self.inputs.private.get_mut(name.as_bstr()) {
            Some(known) => *known = look.max(*known),
            None => _ = self.inputs.private.insert(name.into(), look),
        }
    }
}

/// As when `mkdir -p` starts from the top. The memory of the run is not enough to rely on here.
fn is_bound_to_fail(effect: Effect, fact: &Fact) -> bool {
    let exists = sys::path(&fact.path).symlink_metadata().is_ok();
    effect != Effect::Write && exists == (effect != Effect::Remove)
}

fn is_in_temp_dir(path: &[u8]) -> bool {
    path.rsplit_once_str("/").is_some_and(|(dir, _)| matches!(dir, b"/tmp" | b"/var/tmp" | b"/dev/shm"))
}

/// The rest of `path` below `dir`; empty if they are the same.
pub(super) fn below<'a>(path: &'a [u8], dir: &[u8]) -> Option<&'a [u8]> {
    let rest = path.strip_prefix(dir)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(b"/") }
}

/// For a path into `/proc`, `/sys` or `/dev`: whether the cache can do without following it.
fn machine_state(here: &[u8], rest: &[u8]) -> Option<Result<(), String>> {
    let parts = || rest.split_str("/").filter(|part| !part.is_empty()).collect::<Vec<_>>();
    let is_opaque = match here {
        b"/sys" => rest.contains_str(".."),
        b"/proc" => match parts()[..] {
            // The status would show the filter; the others lead back to ordinary files.
            [_, b"status"] | [_, b"cwd" | b"root", _, ..] | [_, b"fd", _, _, ..] => true,
            _ => rest.contains_str(".."),
        },
        _ => match here.strip_prefix(b"/dev/")? {
            b"fd" => parts().len() > 1,
            b"stdin" | b"stdout" | b"stderr" => false,
            name => HARMLESS_DEVICES.iter().any(|device| device.as_bytes() == name).then_some(false)?,
        },
    };
    let reason = || format!("it reads `{}/{}`", text::visible(here), text::visible(rest));
    Some(if is_opaque { Err(reason()) } else { Ok(()) })
}
