//! One worker's processes. Every step starts, awaits and stops them through here, so tracing,
//! prefork and Ctrl-C work alike for all kinds of step.

mod server;

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use bstr::BString;
use foldhash::HashMap;

use super::environment;
use super::machine::Machine;
use super::task::Ending;
use crate::cache::Recorder;
use crate::sys::warden::{Exit, Launch, Status, Warden};
use crate::sys::{self, Handle, Interest};
use server::Server;

/// Idle wardens beyond this are let go, the oldest first.
const MOST_WARDENS: usize = 12;

/// Why a step stops before its end. Whatever it started is then killed.
#[derive(Debug)]
pub enum Halt {
    Ended(Ending),
    /// Tracing cannot go on, so this attempt does not count.
    Untraceable,
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Ended(Ending::Error(format!("cannot run the step: {error}")))
    }
}

/// A command, with the private directory filled in.
pub struct Spawn<'a> {
    pub argv: &'a [BString],
    pub env: &'a [BString],
    pub dir: &'a [u8],
    pub terminal: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Child(usize);

#[derive(Clone, Debug)]
pub struct Ended {
    pub ending: Ending,
    pub leaked: u32,
}

pub struct Host {
    pub machine: Arc<Machine>,
    /// Present while a step is traced.
    pub recorder: Option<Recorder>,
    /// The engine whose programs may be preforked in this step.
    pub prefork: Option<Arc<str>>,
    /// A fork server has run something since this was last cleared.
    pub forked: bool,
    posts: Vec<Post>,
    programs: HashMap<(BString, BString), PathBuf>,
    null: Arc<File>,
}

struct Post {
    warden: Warden,
    server: Option<Server>,
    /// The name of the program that it runs or ran in this step.
    program: Option<BString>,
    ended: Option<Ended>,
    spent: bool,
}

impl Post {
    fn is_running(&self) -> bool {
        self.program.is_some() && self.ended.is_none()
    }
}

impl Host {
    pub fn new(machine: Arc<Machine>) -> io::Result<Self> {
        let null = Arc::new(File::options().read(true).write(true).open(sys::NULL_DEVICE)?);
        let (posts, programs) = Default::default();
        Ok(Self { machine, recorder: None, prefork: None, forked: false, posts, programs, null })
    }

    /// The null device, for a stream that is not wanted.
    pub fn null(&self) -> Arc<File> {
        self.null.clone()
    }

    /// Starts a process in a session of its own.
    pub fn spawn(&mut self, spawn: &Spawn, streams: [Handle; 3]) -> Result<Child, Halt> {
        let program = self.locate(spawn)?;
        let Spawn { argv, env, dir, terminal } = *spawn;
        let launch = Launch { program: sys::bytes(&program), argv, env, dir, terminal };
        let index = match self.server_for(&launch)? {
            Some(index) => index,
            None => self.vacant_post()?,
        };
        let post = &mut self.posts[index];
        if let Some(listener) = &mut post.warden.listener {
            listener.begin(dir);
        }
        post.warden.launch(&launch, streams).inspect_err(|_| post.spent = true)?;
        post.program = Some(argv[0].clone());
        Ok(Child(index))
    }

    /// Waits until an interest is ready, a child ends, or the deadline passes.
    pub fn wait(&mut self, interests: &mut [Interest], deadline: Option<Instant>) -> Result<(), Halt> {
        loop {
            let any_ended = self.turn(interests, deadline, true)?;
            if self.machine.cancel.is_raised() {
                return Err(Halt::Ended(Ending::Interrupted));
            }
            if self.recorder.as_ref().is_some_and(Recorder::has_given_up) {
                return Err(Halt::Untraceable);
            }
            if any_ended
                || interests.iter().any(|i| i.ready)
                || deadline.is_some_and(|at| at <= Instant::now())
            {
                return Ok(());
            }
        }
    }

    /// How the child ended, once it and all its descendants are gone.
    pub fn ended(&self, child: Child) -> Option<&Ended> {
        self.posts[child.0].ended.as_ref()
    }

    pub fn terminate(&mut self, child: Child) {
        self.posts[child.0].warden.terminate();
    }

    /// Ends a step: kills what still runs, and waits until it is gone.
    pub fn finish(&mut self) {
        self.posts.iter_mut().filter(|post| post.is_running()).for_each(|post| post.warden.kill());
        while self.posts.iter().any(Post::is_running) && self.turn(&mut [], None, false).is_ok() {}
        self.posts.retain(|post| !post.spent && !post.is_running());
        self.posts.drain(..self.posts.len().saturating_sub(MOST_WARDENS));
        for post in &mut self.posts {
            (post.program, post.ended) = (None, None);
        }
    }

    /// Polls once, answers traced calls and collects exits. True if a child ended.
    fn turn(
        &mut self,
        interests: &mut [Interest],
        deadline: Option<Instant>,
        cancellable: bool,
    ) -> io::Result<bool> {
        let mut own = Vec::with_capacity(4);
        for post in self.posts.iter().filter(|post| post.is_running()) {
            own.push(Interest::read(&post.warden));
            own.extend(post.warden.listener.iter().map(Interest::read));
        }
        own.extend(cancellable.then(|| Interest::read(&self.machine.cancel)));
        sys::poll(&mut own, interests, deadline)?;
        let mut ready = own.iter().map(|interest| interest.ready).collect::<Vec<_>>().into_iter();
        let mut any_ended = false;
        for post in self.posts.iter_mut().filter(|post| post.is_running()) {
            let has_ended = ready.next() == Some(true);
            if let Some(listener) = &mut post.warden.listener
                && ready.next() == Some(true)
                && !has_ended
            {
                listener.serve(|call| self.recorder.as_mut().is_some_and(|recorder| recorder.see(call)));
            }
            if has_ended {
                let exit = post.warden.exit();
                post.spent |= !exit.as_ref().is_ok_and(|exit| !exit.survivors);
                post.ended = Some(describe(exit, post.program.as_ref().map_or(&[], |name| name)));
                any_ended = true;
            }
        }
        Ok(any_ended)
    }

    fn locate(&mut self, spawn: &Spawn) -> Result<PathBuf, Halt> {
        let name = spawn.argv.first().ok_or_else(|| io::Error::other("its command is empty"))?;
        let search = environment::get(spawn.env, "PATH").unwrap_or_default();
        let key = (name.clone(), search.into());
        let found = self.programs.get(&key).cloned().or_else(|| {
            let found = environment::find_program(name, spawn.env, spawn.dir)?;
            // What depends on the job's own directories is looked up anew.
            let is_lasting = |path: PathBuf| {
                !path.starts_with(sys::path(spawn.dir)) && !path.starts_with(self.machine.space.path())
            };
            if environment::candidates(name, spawn.env, spawn.dir).all(is_lasting) {
                self.programs.insert(key, found.clone());
            }
            Some(found)
        });
        let missing = || Halt::Ended(Ending::Error(environment::missing_program(name, spawn.dir)));
        let program = found.ok_or_else(missing)?;
        if let Some(recorder) = &mut self.recorder {
            let passed_over =
                environment::candidates(name, spawn.env, spawn.dir).take_while(|path| *path != program);
            passed_over.for_each(|path| recorder.read(sys::bytes(&path)));
        }
        Ok(program)
    }

    fn idle_post(&self, fits: impl Fn(Option<&Server>) -> bool) -> Option<usize> {
        let traced = self.recorder.is_some();
        self.posts.iter().position(|post| {
            post.program.is_none()
                && !post.spent
                && post.warden.listener.is_some() == traced
                && fits(post.server.as_ref())
        })
    }

    fn vacant_post(&mut self) -> Result<usize, Halt> {
        if let Some(index) = self.idle_post(|server| server.is_none()) {
            return Ok(index);
        }
        let warden = Warden::start(self.recorder.is_some())?;
        if let Some(recorder) = self.recorder.as_mut().filter(|_| warden.listener.is_none()) {
            recorder.cannot_trace();
            return Err(Halt::Untraceable);
        }
        self.posts.push(Post { warden, server: None, program: None, ended: None, spent: false });
        Ok(self.posts.len() - 1)
    }
}

fn describe(exit: io::Result<Exit>, program: &[u8]) -> Ended {
    let program = crate::text::visible(program);
    let Ok(Exit { status, leaked, .. }) = exit else {
        let ending = Ending::Error(format!("the process that watched `{program}` was killed"));
        return Ended { ending, leaked: 0 };
    };
    let ending = match status {
        Status::Code(code) => Ending::Exit(code),
        Status::Signal(signal) => Ending::Signal(sys::signals::name(signal)),
        Status::NoDirectory(error) => Ending::Error(format!("cannot enter the step's directory: {error}")),
        Status::NotStarted(error) if error.kind() == io::ErrorKind::NotFound => Ending::Error(format!(
            "cannot start `{program}`: it or its interpreter is missing, or its `#!` line ends in CR"
        )),
        Status::NotStarted(error) => Ending::Error(format!("cannot start `{program}`: {error}")),
    };
    Ended { ending, leaked }
}
