//! Finds or starts the fork server for a program.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bstr::BString;

use super::{Halt, Host};
use crate::cache::{Inputs, Recorder};
use crate::sys::warden::Launch;
use crate::sys::{self, AsHandle, Interest};

const SERVER_START: Duration = Duration::from_secs(20);

pub(super) struct Server {
    program: PathBuf,
    name: BString,
    env: Vec<BString>,
    /// What it read as it started, which every fork depends on.
    inputs: Option<Inputs>,
}

impl Host {
    /// A fork server for this program and environment, if it can have one.
    pub(super) fn server_for(&mut self, launch: &Launch) -> Result<Option<usize>, Halt> {
        let program = sys::path(launch.program);
        let Some(engine) = self.prefork.clone() else { return Ok(None) };
        if program.starts_with(self.machine.space.path()) || !self.machine.can_prefork(&engine, program) {
            return Ok(None);
        }
        let fits = |s: &Server| s.program == program && s.name == launch.argv[0] && s.env == launch.env;
        let index = match self.idle_post(|server| server.is_some_and(fits)) {
            Some(index) => index,
            None => {
                let index = self.vacant_post()?;
                if let Some(reason) = self.start_server(index, launch)? {
                    self.machine.refuse_prefork(&engine, program, &reason);
                    return Ok(None);
                }
                index
            }
        };
        let inputs = self.posts[index].server.as_ref().and_then(|server| server.inputs.as_ref());
        if let (Some(recorder), Some(inputs)) = (&mut self.recorder, inputs) {
            recorder.include(inputs);
        }
        self.forked = true;
        Ok(Some(index))
    }

    /// Gives the reason if the program turns out not to serve.
    fn start_server(&mut self, index: usize, launch: &Launch) -> Result<Option<String>, Halt> {
        let (mut printed, output) = io::pipe()?;
        let post = &mut self.posts[index];
        post.spent = true;
        if let Some(listener) = &mut post.warden.listener {
            listener.begin(launch.dir);
        }
        if let Err(error) = sys::prefork::start(&mut post.warden, launch, output.as_fd()) {
            return Ok(Some(error.to_string()));
        }
        let mut recorder = self.recorder.as_ref().map(Recorder::fresh);
        let deadline = Instant::now() + SERVER_START;
        let reply = loop {
            let mut interests = vec![Interest::read(&post.warden), Interest::read(&self.machine.cancel)];
            interests.extend(post.warden.listener.iter().map(Interest::read));
            sys::poll(&mut interests, &mut [], Some(deadline))?;
            let [replied, cancelled, called] =
                std::array::from_fn(|at| interests.get(at).is_some_and(|i| i.ready));
            if replied || cancelled || deadline <= Instant::now() {
                break replied.then(|| post.warden.exit());
            }
            if let (Some(listener), Some(recorder), true) = (&mut post.warden.listener, &mut recorder, called)
            {
                listener.serve(|call| recorder.see(call));
            }
        };
        let refusal = sys::prefork::refusal(&mut post.warden, reply);
        if let (Some(own), Some(start)) = (&mut self.recorder, &recorder)
            && own.give_up_with(start)
        {
            return Err(Halt::Untraceable);
        }
        sys::set_nonblocking(&printed)?;
        let prints = io::Read::read(&mut printed, &mut [0]).is_ok();
        if let Some(reason) = refusal.or(prints.then_some("its libraries print as they load")) {
            return Ok(Some(reason.to_owned()));
        }
        let (program, name) = (sys::path(launch.program).to_owned(), launch.argv[0].clone());
        post.server = Some(Server {
            program,
            name,
            env: launch.env.to_vec(),
            inputs: recorder.map(Recorder::into_inputs),
        });
        post.spent = false;
        Ok(None)
    }
}
