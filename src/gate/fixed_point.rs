//! The fixed point of a self-hosting compiler. Its steps build the compiler from one generation of
//! its own output, and have it compile itself to the next. The seed is generation 0.

use std::path::Path;

use bstr::ByteSlice;
use ring::digest::{SHA256, digest};

use super::command::{self, Commands};
use super::outcome::Done;
use super::run::Problems;
use crate::config::stage::{NEXT, PREVIOUS};
use crate::config::{Setting, Template};
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::{Executor, Local, Mode, SCRATCH, Seed, SeedContent};
use crate::judge::Verdict;
use crate::report::{Problem, diff};
use crate::update::rewrite::{self, Rewrite};
use crate::{paths, sys, text};

/// `{previous}` and `{next}`. They are the same paths in every generation, as output may hold them.
pub fn variables(seed: &str) -> Vec<(String, Setting)> {
    let path = |name| Setting::Text(Template::literal(format!("{SCRATCH}/{}", file_name(name, seed))));
    [PREVIOUS, NEXT].map(|name| (name.to_owned(), path(name))).into()
}

/// With the seed's extension, by which compilers know a file's language.
fn file_name(stem: &str, seed: &str) -> String {
    format!("{stem}{}", &paths::name(seed)[paths::stem(seed).len()..])
}

/// Why the check ended early.
type Stop = Box<Done>;

struct Generations<'a> {
    commands: &'a Commands<'a>,
    executor: Local,
    seed: String,
    /// From the seed on.
    contents: Vec<Vec<u8>>,
}

pub fn run(commands: &Commands, seed: &Template, update: bool) -> Result<Done, Problems> {
    let seed = commands.scope().rooted(seed)?;
    let contents = vec![read_seed(commands, &seed)?];
    commands.clear_kept();
    let mut generations = Generations { commands, executor: commands.executor()?, seed, contents };
    if let Err(mut done) = generations.check(update) {
        done.detail.kept = Some(commands.kept("")).filter(|kept| commands.absolute(kept).exists());
        return Ok(*done);
    }
    let done = generations.conclude(update)?;
    commands.clear_kept();
    Ok(done)
}

fn read_seed(commands: &Commands, seed: &str) -> Result<Vec<u8>> {
    let unreadable = |error| Diagnostic::io("read the seed", seed, &error).at(&commands.stage.place);
    std::fs::read(commands.absolute(seed)).map_err(unreadable)
}

impl Generations<'_> {
    fn check(&mut self, update: bool) -> Result<(), Stop> {
        self.make_up_to(3)?;
        let advice =
            "The compiler does not reproduce itself: its output is unstable, or it miscompiles itself.";
        self.compare(2, advice)?;
        if self.contents[1] == self.contents[2] {
            return Ok(());
        }
        if !update {
            let advice = "Generations 2 and 3 are the same, so code generation has changed.\n\
                          `crosscheck gate --update-seed` installs the new seed.";
            return self.compare(1, advice);
        }
        // The strict check again, with generation 2 as the seed, before that is installed.
        self.make_up_to(5)?;
        self.compare(3, advice).and_then(|()| self.compare(4, advice))
    }

    fn make_up_to(&mut self, last: usize) -> Result<(), Stop> {
        for number in self.contents.len()..=last {
            let content = self.make(number).map_err(|mut done| {
                if !self.commands.world.machine().cancel.is_raised() {
                    done.reason = format!("generation {number}: {}", done.reason);
                }
                done
            })?;
            self.contents.push(content);
        }
        Ok(())
    }

    /// Starts from an empty directory, so that nothing of an earlier generation can stand in.
    fn make(&mut self, number: usize) -> Result<Vec<u8>, Stop> {
        let commands = self.commands;
        let (dir, next) = (commands.kept(&number.to_string()), file_name(NEXT, &self.seed));
        let previous = match number - 1 {
            0 => self.seed.clone(),
            earlier => paths::join(&commands.kept(&earlier.to_string()), &next),
        };
        let mut task = commands.task().map_err(|problem| Done::broken(&[problem]))?;
        let content = SeedContent::Copy(sys::bytes(&commands.absolute(&previous)).into());
        task.seeds.push(Seed { path: file_name(PREVIOUS, &self.seed).into(), content });
        let observation = self.executor.run(&[&task], Mode::Plain).pop().unwrap_or_default();
        let is_kept = commands.keep_scratch(&observation, &dir);
        commands.keep_log(&task, &observation, &dir);
        let done = command::judge(&task, &observation);
        match read_generation(&commands.absolute(&dir).join(next)) {
            _ if done.verdict != Verdict::Pass => Err(done.into()),
            _ if !is_kept => Err(Done::new(Verdict::Error, format!("cannot write to {dir}")).into()),
            Some(content) => Ok(content),
            None => Err(Done::new(Verdict::Error, "the steps wrote nothing to `{next}`").into()),
        }
    }

    /// Fails unless this generation and the one after it are the same.
    fn compare(&self, number: usize, advice: &str) -> Result<(), Stop> {
        let (old, new) = (&self.contents[number], &self.contents[number + 1]);
        if old == new {
            return Ok(());
        }
        let offset = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let place = format!("line {}, byte {}", text::line_at(old, offset), offset + 1);
        let message = format!("generations {number} and {} differ at {place}", number + 1);
        let mut done = Done::new(Verdict::Fail, &message);
        let prints = self.contents.iter().enumerate().skip(1);
        let prints: Vec<String> =
            prints.map(|(n, content)| format!("{n}: {}", fingerprint(content))).collect();
        done.detail.excerpts.push(("generations".into(), prints.join("\n")));
        let diff = first_difference(old, new, offset);
        done.detail.problems.push(Problem { message, diff, note: advice.into(), place: None });
        Err(done.into())
    }

    fn conclude(mut self, update: bool) -> Result<Done> {
        let (seed, name) = (&self.seed, &self.commands.stage.name);
        let fixed = self.contents.pop().unwrap_or_default();
        let mut done = Done::new(Verdict::Pass, fingerprint(&fixed));
        if fixed == self.contents[0] {
            return Ok(done);
        }
        if !update {
            done.notices.push(format!("{name}: `{seed}` is behind the source; `--update-seed` renews it"));
            return Ok(done);
        }
        if read_seed(self.commands, seed)? != self.contents[0] {
            return Err(Diagnostic::new(format!("`{seed}` changed during the check, so it was not updated")));
        }
        let how =
            if self.contents[1] == fixed { "" } else { " in two steps, as code generation has changed" };
        done.notices.push(format!("{name}: updated `{seed}`{how}"));
        let rewrite = Rewrite { file: seed.as_str().into(), old: None, new: Some(fixed) };
        rewrite::apply(&self.commands.world.project.root, &[rewrite])?;
        Ok(done)
    }
}

/// Two generations that are both missing or empty do not agree on anything.
fn read_generation(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| std::fs::read(path).ok()).flatten().filter(|content| !content.is_empty())
}

/// As `wc -l` and `sha256sum` would give them.
fn fingerprint(content: &[u8]) -> String {
    let hash = text::hex(digest(&SHA256, content).as_ref());
    format!("{}, SHA-256 {hash}", text::count(content.find_iter("\n").count(), "line"))
}

/// The first hunk of a diff; for binary files, the bytes from `offset` on.
fn first_difference(old: &[u8], new: &[u8], offset: usize) -> Vec<diff::Line> {
    if old.contains(&0) || new.contains(&0) {
        let line = |(side, content): (diff::Side, &[u8])| {
            let bytes: Vec<String> = content[offset..].iter().take(16).map(|b| format!("{b:02x}")).collect();
            diff::Line { side, text: bytes.join(" ") }
        };
        return [(diff::Side::Expected, old), (diff::Side::Actual, new)].map(line).into();
    }
    let mut lines = diff::lines(old, new);
    let is_next_hunk = |line: &diff::Line| line.side == diff::Side::Gap && line.text.starts_with("line");
    lines.truncate(lines.iter().skip(1).position(is_next_hunk).map_or(usize::MAX, |at| at + 1));
    lines
}
