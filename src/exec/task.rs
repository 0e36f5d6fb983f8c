//! What to run, and what was seen. Both are plain data, so they can be hashed and sent.

use std::sync::Arc;
use std::time::Duration;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::pipeline::Line;
use super::scratch::Scratch;
use super::terminal::Session;
use crate::cache::Receipt;
use crate::config::Framing;

/// Stands for the job's private directory, which is chosen only when the task runs.
pub const PRIVATE: &str = "\0private\0";
pub const SCRATCH: &str = "\0private\0/work";
pub const HOME: &str = "\0private\0/home";
pub const TMPDIR: &str = "\0private\0/tmp";

/// Under this name, a step of several commands records which one failed and how.
pub const CAUSE: &str = "\0cause";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// Names the job in notices and in the cache's explanations.
    pub label: Label,
    pub seeds: Vec<Seed>,
    pub steps: Vec<Step>,
    pub max_output: usize,
    pub grace: Duration,
    pub prefork: bool,
    /// Tasks that differ only in their stdin share a process.
    pub batch: Option<Framing>,
    pub reuse: Option<Reuse>,
    /// Files and directories to take along, when it runs on another machine.
    pub ships: Vec<BString>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Label {
    pub suite: Arc<str>,
    pub case: Arc<str>,
    pub engine: Arc<str>,
}

/// Lets the cache serve a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reuse {
    /// Changes when the job's expectations do.
    pub expectations: [u8; 16],
    /// What the steps read, for when that cannot be traced.
    pub inputs: Option<Vec<BString>>,
}

/// Something that the job finds in its scratch directory, at `path`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seed {
    pub path: BString,
    pub content: SeedContent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SeedContent {
    Bytes(BString),
    Copy(BString),
    Link(BString),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub name: Arc<str>,
    pub action: Action,
    pub dir: BString,
    /// `NAME=value`.
    pub env: Vec<BString>,
    pub timeout: Option<Duration>,
    pub artifacts: Vec<Artifact>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Process(Process),
    Pipelines(Line),
    Terminal(Session),
    /// Gives an outcome for each input that it answers.
    Batch {
        argv: Vec<BString>,
        framing: Framing,
        inputs: Vec<BString>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub argv: Vec<BString>,
    pub stdin: BString,
    /// A file that also gets stdout.
    pub stdout: Option<BString>,
    /// Stderr goes into stdout.
    pub merge: bool,
}

/// A file to look at when the step ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Artifact {
    pub path: BString,
    pub wanted: Wanted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Wanted {
    /// Only the first byte is kept, which tells an empty file from a full one.
    Presence,
    Content,
}

impl Task {
    /// The step that gave the outcome at `index`. Only the last step can give several.
    pub fn step_of(&self, index: usize) -> Option<&Step> {
        self.steps.get(index).or(self.steps.last())
    }

    /// One command that is not a job: a probe, a normaliser, a warm-up.
    pub fn errand(process: Process, dir: BString, env: Vec<BString>, timeout: Option<Duration>) -> Self {
        let step = Step {
            name: "run".into(),
            action: Action::Process(process),
            dir,
            env,
            timeout,
            artifacts: Vec::new(),
        };
        Self {
            label: Label::default(),
            seeds: Vec::new(),
            steps: vec![step],
            max_output: 1 << 30,
            grace: Duration::from_secs(1),
            prefork: false,
            batch: None,
            reuse: None,
            ships: Vec::new(),
        }
    }
}

impl Action {
    /// Every string that can hold a path, but for what goes to stdin.
    pub fn words_mut(&mut self) -> Vec<&mut BString> {
        match self {
            Self::Process(process) => process.argv.iter_mut().chain(&mut process.stdout).collect(),
            Self::Pipelines(line) => line.words_mut(),
            Self::Batch { argv, .. } | Self::Terminal(Session { argv, .. }) => argv.iter_mut().collect(),
        }
    }

    /// What goes to stdin.
    pub fn inputs_mut(&mut self) -> Vec<&mut BString> {
        match self {
            Self::Process(process) => vec![&mut process.stdin],
            Self::Pipelines(_) => Vec::new(),
            Self::Terminal(session) => session.texts_mut(),
            Self::Batch { inputs, .. } => inputs.iter_mut().collect(),
        }
    }
}

impl Step {
    /// The command that the step starts with.
    pub fn argv(&self) -> &[BString] {
        match &self.action {
            Action::Process(Process { argv, .. }) | Action::Batch { argv, .. } => argv,
            Action::Pipelines(line) => line.program(),
            Action::Terminal(session) => &session.argv,
        }
    }

    pub fn variable(&self, name: &str) -> Option<&[u8]> {
        super::environment::get(&self.env, name)
    }
}

#[derive(Debug, Default)]
pub struct Observation {
    /// One for each step that was reached.
    pub steps: Vec<Outcome>,
    /// It ran in a fork server or a batch, so a plain start might differ.
    pub shortcut: bool,
    /// The job's directory, if it left anything there. Dropping it cleans up.
    pub scratch: Option<Scratch>,
    /// Accepting it lets the cache keep the steps.
    pub receipt: Option<Receipt>,
}

impl Observation {
    pub fn of(ending: Ending) -> Self {
        Self { steps: vec![Outcome::of(ending)], ..Self::default() }
    }

    pub fn is_cached(&self) -> bool {
        !self.steps.is_empty() && self.steps.iter().all(|step| step.cached)
    }
}

/// How one step went. In its text, the private directory and the root have their stable names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub ending: Ending,
    pub stdout: BString,
    pub stderr: BString,
    /// Artifacts that exist, by path, and anything else that the step recorded.
    pub named: Vec<(BString, BString)>,
    /// Processes that it left running, which were killed.
    pub leaked: u32,
    pub elapsed: Duration,
    pub cached: bool,
}

impl Outcome {
    pub fn of(ending: Ending) -> Self {
        let (stdout, stderr) = Default::default();
        Self { ending, stdout, stderr, named: Vec::new(), leaked: 0, elapsed: Duration::ZERO, cached: false }
    }

    pub fn named(&self, name: &[u8]) -> Option<&BString> {
        self.named.iter().find(|(key, _)| key == name).map(|(_, content)| content)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ending {
    Exit(i32),
    /// By name, since numbers differ between systems.
    Signal(String),
    Timeout(Duration),
    /// What passed the limit, and the limit.
    Overflow(String, usize),
    /// The step could not be run, through no fault of the case.
    Error(String),
    Interrupted,
}

impl Ending {
    pub fn is_success(&self) -> bool {
        *self == Self::Exit(0)
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Exit(code) => write!(f, "exited with status {code}"),
            Self::Signal(name) => write!(f, "was killed by {name}"),
            Self::Timeout(limit) => write!(f, "timed out after {}", crate::text::seconds(*limit)),
            Self::Overflow(what, limit) => {
                write!(f, "passed the limit of {limit} bytes in {what} (`max_output`)")
            }
            Self::Error(message) => f.write_str(message),
            Self::Interrupted => f.write_str("was interrupted"),
        }
    }
}
