//! One process that answers many cases.

use std::time::Instant;

use bstr::{BString, ByteSlice};

use super::host::{Halt, Host, Spawn};
use super::process::{Limits, Piped};
use super::scratch::Scratch;
use super::task::{Ending, Outcome, Step};
use crate::config::Framing;
use crate::text;

/// The last outcome of a batch has this entry if the process did something that cannot be laid
/// at one case's door. Its answers then prove nothing, and smaller batches are tried.
pub const UNATTRIBUTED: &[u8] = b"\0unattributed";

impl Framing {
    pub fn request(&self, input: &[u8], into: &mut Vec<u8>) {
        match self {
            Self::Counted => into.extend([format!("{}\n", input.len()).as_bytes(), input].concat()),
            Self::Delimited { input_end, .. } => into.extend([input, input_end].concat()),
        }
    }

    /// Whether the engine would take `input` for more than one case.
    pub fn clashes_with(&self, input: &[u8]) -> bool {
        match self {
            Self::Counted => false,
            Self::Delimited { input_end, .. } => {
                [input, input_end].concat().find(input_end) != Some(input.len())
            }
        }
    }

    /// The first answer in `bytes` and its length. No answer ends within the first `searched`.
    fn answer(&self, bytes: &[u8], searched: usize) -> Result<Option<(Outcome, usize)>, Ending> {
        let outcome = |status, stdout: &[u8], stderr: &[u8]| Outcome {
            stdout: stdout.into(),
            stderr: stderr.into(),
            ..Outcome::of(Ending::Exit(status))
        };
        if let Self::Delimited { output_end, .. } = self {
            let from = searched.saturating_sub(output_end.len());
            let end = bytes[from..].find(output_end).map(|at| from + at);
            return Ok(end.map(|end| (outcome(0, &bytes[..end], b""), end + output_end.len())));
        }
        let Some((header, body)) = bytes.split_once_str("\n") else { return Ok(None) };
        let numbers: Option<Vec<u32>> =
            header.fields().map(|word| word.to_str().ok()?.parse().ok()).collect();
        let Some(&[status @ 0..=255, stdout, stderr]) = numbers.as_deref() else {
            let header = text::brief(header, 60);
            return Err(Ending::Error(format!(
                "expected `STATUS STDOUT_LENGTH STDERR_LENGTH` from the batch, found `{header}`"
            )));
        };
        let (middle, end) = (stdout as usize, stdout as usize + stderr as usize);
        Ok(body
            .get(..end)
            .map(|body| (outcome(status as i32, &body[..middle], &body[middle..]), header.len() + 1 + end)))
    }
}

/// Gives the answers in order. If the process stops early, the last outcome blames the open case.
pub fn run(
    host: &mut Host,
    scratch: &Scratch,
    step: &Step,
    (framing, inputs): (&Framing, &[BString]),
    limits: Limits,
) -> Result<Vec<Outcome>, Halt> {
    let (argv, env, dir) =
        (scratch.fill_all(step.argv()), scratch.fill_all(&step.env), scratch.fill(&step.dir));
    let mut requests = Vec::new();
    inputs.iter().for_each(|input| framing.request(&scratch.fill(input), &mut requests));
    let spawn = Spawn { argv: &argv, env: &env, dir: &dir, terminal: false };
    let mut piped = Piped::start(host, &spawn, &requests, false)?;
    let mut answers: Vec<Outcome> = Vec::new();
    let (mut started, mut deadline) = (Instant::now(), limits.deadline());
    let ending = 'batch: loop {
        let mut searched = piped.stdout.bytes.len();
        let ended = piped.pump(host, deadline, usize::MAX)?;
        let mut consumed = 0;
        while answers.len() < inputs.len() {
            match framing.answer(&piped.stdout.bytes[consumed..], std::mem::take(&mut searched)) {
                Ok(Some((answer, _))) if answer.stdout.len().max(answer.stderr.len()) > limits.max_output => {
                    break 'batch Ending::Overflow("stdout".into(), limits.max_output);
                }
                Ok(Some((answer, length))) => {
                    answers.push(Outcome { elapsed: started.elapsed(), ..answer });
                    (started, deadline, consumed) = (Instant::now(), limits.deadline(), consumed + length);
                }
                Ok(None) => break,
                Err(ending) => break 'batch ending,
            }
        }
        piped.stdout.bytes.drain(..consumed);
        if let Some(ending) = piped.overflow(limits.max_output).or(ended.map(|ended| ended.ending)) {
            break ending;
        }
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            _ = piped.terminate(host, limits);
            break limits.timed_out();
        }
    };
    let (surplus, stderr) = (piped.stdout.bytes, piped.stderr.bytes);
    let is_complete = answers.len() == inputs.len();
    let is_clean = ending.is_success() && surplus.is_empty() && stderr.is_empty();
    // A process that ends well but owes answers may have skipped any of them.
    let unattributed = inputs.len() > 1 && if is_complete { !is_clean } else { ending.is_success() };
    if !is_complete {
        let ending = match ending {
            Ending::Exit(status) => {
                Ending::Error(format!("the batch exited with status {status} before it answered"))
            }
            other => other,
        };
        answers.push(Outcome { stdout: surplus.into(), elapsed: started.elapsed(), ..Outcome::of(ending) });
    } else if let Some(last) = answers.last_mut() {
        if !ending.is_success() {
            last.ending = ending;
        } else if !surplus.is_empty() {
            let surplus = text::brief(&surplus, 60);
            last.ending = Ending::Error(format!("the batch printed `{surplus}` after its last answer"));
        }
    }
    if let Some(last) = answers.last_mut() {
        last.stderr.extend(stderr);
        last.named.extend(unattributed.then(|| (UNATTRIBUTED.into(), BString::default())));
    }
    Ok(answers)
}
