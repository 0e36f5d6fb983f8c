//! A server of the Remote Execution API as the place where tasks run.

use std::io;

use super::Backend;
use crate::exec::Executor;
use crate::exec::remote::{Dispatcher, Server};
use crate::plan::Plan;

impl Backend for Server {
    fn executor(&self, plan: &Plan) -> io::Result<Box<dyn Executor + '_>> {
        let remote = plan.world.remote.clone().ok_or_else(|| io::Error::other("the plan is a local one"))?;
        Ok(Box::new(Dispatcher(remote)))
    }

    fn pack(&self) -> usize {
        self.pack
    }
}
