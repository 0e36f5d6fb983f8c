//! FileCheck as a command: in a pipeline of this process, or as `crosscheck filecheck`.

use super::{Checks, parse_args, verify};
use crate::text::visible;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;

const MISMATCH: i32 = 1;
const UNUSABLE: i32 = 2;

const HELP: &str = "\
Checks text against the FileCheck directives in a file.

Usage: crosscheck filecheck [OPTIONS] CHECK_FILE

Options, with one dash or two:
  --input-file FILE               The text to check [default: standard input]
  --check-prefix PREFIX           A prefix of directives; repeatable [default: CHECK]
  --check-prefixes A,B            Several prefixes
  --comment-prefixes A,B          Prefixes that hide the rest of a line [default: COM,RUN]
  -DNAME=VALUE, -D#NAME=EXPR      Define a string or numeric variable
  --implicit-check-not PATTERN    Forbid a pattern between matches; repeatable
  --match-full-lines              A match must cover its line
  --strict-whitespace             Compare spaces and tabs exactly
  --ignore-case                   Ignore the case of ASCII letters
  --enable-var-scope              Forget variables without `$` at labels
  --allow-empty                   Accept an empty input
  --allow-unused-prefixes         Accept a prefix that no directive has
  --allow-deprecated-dag-overlap  Let -DAG matches overlap

Exit status: 0 the input matches; 1 it does not; 2 nothing could be checked.
";

/// How the command ended. It writes nothing to stdout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// 0 for a match, 1 for a mismatch, 2 for a bad check file or an empty or unreadable input.
    /// A command line that does not parse gives 1, as it does in LLVM.
    pub status: i32,
    pub stderr: Vec<u8>,
}

/// Runs FileCheck with no I/O of its own. `read` gets paths that are already joined to `cwd`.
pub fn run(
    args: &[OsString],
    cwd: &Path,
    stdin: &mut dyn FnMut() -> io::Result<Vec<u8>>,
    read: &mut dyn FnMut(&Path) -> io::Result<Vec<u8>>,
) -> Outcome {
    let mut load = |path: &Path| {
        let (name, bytes) = match path.as_os_str() == "-" {
            true => ("<stdin>".into(), stdin()),
            false => (visible(path.as_os_str().as_encoded_bytes()), read(&cwd.join(path))),
        };
        let bytes = bytes.map_err(|error| format!("error: cannot read {name}: {error}\n"))?;
        Ok((name, bytes))
    };
    let (status, stderr) = check(args, &mut load).err().unwrap_or_default();
    Outcome { status, stderr: stderr.into_bytes() }
}

/// Like [`run`], after the options in `preset`, which is the value of `FILECHECK_OPTS`.
pub fn run_after(
    preset: &[u8],
    args: &[OsString],
    cwd: &Path,
    stdin: &mut dyn FnMut() -> io::Result<Vec<u8>>,
    read: &mut dyn FnMut(&Path) -> io::Result<Vec<u8>>,
) -> Outcome {
    let Some(preset) = str::from_utf8(preset).ok().and_then(shlex::split) else {
        return Outcome {
            status: UNUSABLE,
            stderr: "error: FILECHECK_OPTS cannot be split into words\n".into(),
        };
    };
    let args: Vec<_> = preset.into_iter().map(OsString::from).chain(args.to_vec()).collect();
    run(&args, cwd, stdin, read)
}

/// A file's name for messages, and its bytes.
type Loaded = Result<(String, Vec<u8>), String>;

fn check(args: &[OsString], load: &mut dyn FnMut(&Path) -> Loaded) -> Result<(), (i32, String)> {
    let unusable = |message| (UNUSABLE, message);
    let invocation = parse_args(args).map_err(|why| (MISMATCH, format!("error: {why}\n")))?;
    let (check_name, text) = load(&invocation.check_file).map_err(unusable)?;
    let checks = Checks::parse(&text, &invocation.options)
        .map_err(|failure| unusable(failure.render(&check_name, "")))?;
    let input_file = invocation.input_file.as_deref().unwrap_or(Path::new("-"));
    let (input_name, input) = load(input_file).map_err(unusable)?;
    let refused = input.is_empty() && !invocation.options.allow_empty;
    let status = if refused { UNUSABLE } else { MISMATCH };
    verify::verify(&checks, input).map_err(|f| (status, f.render(&check_name, &input_name)))
}

/// Runs FileCheck on this process's files and streams, after the options in `FILECHECK_OPTS`.
pub fn main(args: &[OsString]) -> u8 {
    let alone = |names: &[&str]| matches!(args, [arg] if names.iter().any(|name| arg == name));
    // A closed stream must not change the status, so errors in writing are dropped.
    if alone(&["-h", "-help", "--help"]) {
        let _ = io::stdout().write_all(HELP.as_bytes());
        return 0;
    }
    if alone(&["-version", "--version"]) {
        let _ = writeln!(io::stdout(), "crosscheck filecheck {}", env!("CARGO_PKG_VERSION"));
        return 0;
    }
    let preset = std::env::var_os("FILECHECK_OPTS").unwrap_or_default();
    let mut stdin = || {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    };
    let outcome = run_after(preset.as_encoded_bytes(), args, Path::new(""), &mut stdin, &mut |path| {
        std::fs::read(path)
    });
    let _ = io::stderr().write_all(&outcome.stderr);
    outcome.status as u8
}
