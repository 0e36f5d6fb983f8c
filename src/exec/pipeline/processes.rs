//! Programs that run side by side, joined by real pipes.

use std::io::{self, PipeReader};
use std::time::Instant;

use super::Command;
use super::run::{Finished, Runner};
use super::streams::{Sink, Streams};
use crate::exec::Ending;
use crate::exec::host::{Child, Ended, Halt, Spawn};
use crate::exec::process::{Drain, Feed};
use crate::sys::{AsHandle, Interest};

/// A child and where its stderr goes, or why it was not started.
type Member = Result<(Child, Sink), String>;

struct Group<'a> {
    members: Vec<Member>,
    feed: Feed<'a>,
    /// Each member's stderr, and then what comes out of the last.
    drains: Vec<Drain>,
}

impl Runner<'_> {
    /// Takes the input from `piped`, and leaves the output there.
    pub(super) fn processes(
        &mut self,
        commands: &[Command],
        piped: &mut Vec<u8>,
    ) -> Result<Vec<Finished>, Halt> {
        let input = std::mem::take(piped);
        let mut group = self.start(commands, &input)?;
        let deadline = self.limits.timeout.map(|timeout| self.started + timeout);
        let all_ended = self.pump_until(&mut group, deadline)?;
        let in_time = |(child, _): &(Child, Sink)| self.host.ended(*child).cloned();
        let ends: Vec<Option<Ended>> =
            group.members.iter().map(|member| member.as_ref().ok().and_then(in_time)).collect();
        if !all_ended && self.overflow(&group).is_none() {
            self.terminate(&mut group);
        }
        group.drains.iter_mut().try_for_each(|drain| drain.finish(self.limits.max_output))?;
        self.host.finish();
        self.leaked += ends.iter().flatten().map(|ended| ended.leaked).sum::<u32>();
        let overflow = self.overflow(&group);
        *piped = group.drains.pop().map(|drain| drain.bytes).unwrap_or_default();
        let finished = |((member, drain), ended): ((Member, Drain), Option<Ended>)| {
            let ending =
                overflow.clone().or(ended.map(|ended| ended.ending)).unwrap_or(self.limits.timed_out());
            member.map_or_else(Finished::unstarted, |(_, sink)| Finished {
                ending,
                stderr: drain.bytes,
                sink: Some(sink),
            })
        };
        Ok(group.members.into_iter().zip(group.drains).zip(ends).map(finished).collect())
    }

    fn start<'a>(&mut self, commands: &[Command], input: &'a [u8]) -> Result<Group<'a>, Halt> {
        let (feed, mut upstream): (_, Option<PipeReader>) = Feed::new(input)?;
        let mut group = Group { members: Vec::new(), feed, drains: Vec::new() };
        let null = self.host.null();
        for command in commands {
            let ((downstream, pipe), (errors, stderr)) = (io::pipe()?, io::pipe()?);
            let upstream = upstream.replace(downstream);
            group.drains.push(Drain::new(Some(errors)));
            let streams = match Streams::open(self.host, &self.state, command)? {
                Ok(streams) => streams,
                Err(message) => {
                    group.members.push(Err(message));
                    continue;
                }
            };
            let stdin =
                streams.stdin.as_ref().map(AsHandle::as_fd).or(upstream.as_ref().map(AsHandle::as_fd));
            let [out, err] = [&streams.stdout, &streams.stderr].map(|sink| match sink {
                Sink::Pipe => pipe.as_fd(),
                Sink::Stderr => stderr.as_fd(),
                Sink::File(file, _) => file.as_fd(),
            });
            let env = self.state.env_of(command);
            let spawn = Spawn { argv: &command.argv, env: &env, dir: &self.state.dir, terminal: false };
            let starting = Instant::now();
            // A rejection that rests on the status alone could come from a broken fork server.
            let is_thin = !command.nots.is_empty() && matches!(streams.stderr, Sink::Stderr);
            let prefork = self.host.prefork.clone();
            self.host.prefork.take_if(|_| is_thin);
            let child = self.host.spawn(&spawn, [stdin.unwrap_or(null.as_fd()), out, err]);
            self.host.prefork = prefork;
            // Starting a fork server is not the step's own time.
            self.started += starting.elapsed();
            group.members.push(Ok((child?, streams.stderr)));
        }
        group.drains.push(Drain::new(upstream));
        Ok(group)
    }

    /// Sends SIGTERM, and keeps what is printed during the grace period.
    fn terminate(&mut self, group: &mut Group) {
        self.running(group).into_iter().for_each(|child| self.host.terminate(child));
        // A timeout stands even if the signal spoils the trace.
        _ = self.pump_until(group, Some(Instant::now() + self.limits.grace));
    }

    /// True if all have ended, and false at the deadline or past the limit of output.
    fn pump_until(&mut self, group: &mut Group, deadline: Option<Instant>) -> Result<bool, Halt> {
        while !self.running(group).is_empty() {
            if self.overflow(group).is_some() || deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Ok(false);
            }
            let wanted = group.drains.iter().map(Drain::interest).chain([group.feed.interest()]);
            let (indexes, mut interests): (Vec<usize>, Vec<Interest>) =
                wanted.enumerate().filter_map(|(index, interest)| Some((index, interest?))).unzip();
            self.host.wait(&mut interests, deadline)?;
            let ready = indexes.into_iter().zip(&interests).filter(|(_, interest)| interest.ready);
            for index in ready.map(|(index, _)| index).collect::<Vec<_>>() {
                match group.drains.get_mut(index) {
                    Some(drain) => drain.read(),
                    None => group.feed.write(),
                }
            }
        }
        Ok(true)
    }

    fn running(&self, group: &Group) -> Vec<Child> {
        let children = group.members.iter().flatten().map(|(child, _)| *child);
        children.filter(|child| self.host.ended(*child).is_none()).collect()
    }

    fn overflow(&self, group: &Group) -> Option<Ending> {
        let index = group.drains.iter().position(|drain| drain.bytes.len() > self.limits.max_output)?;
        let stream = if index < group.members.len() { "stderr" } else { "stdout" };
        Some(Ending::Overflow(stream.into(), self.limits.max_output))
    }
}
