//! `FileCheck`, `not` and `count` as programs, for the lines that a shell runs. crosscheck acts as
//! one when it is started through a link of that name.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::process::Command;

use bstr::BString;

use crate::exec::Ending;
use crate::exec::pipeline::{self, Not};
use crate::{filecheck, sys, text};

pub const NAMES: [&str; 3] = ["FileCheck", "not", "count"];

/// The tool's exit status, if the command line starts with a tool's name.
pub fn run_if_named(command_line: &[OsString]) -> Option<u8> {
    let (program, arguments) = command_line.split_first()?;
    match Path::new(program).file_name()?.to_str()? {
        "FileCheck" => Some(filecheck::main(arguments)),
        "not" => Some(not(arguments)),
        "count" => Some(count(arguments)),
        _ => None,
    }
}

fn not(arguments: &[OsString]) -> u8 {
    let (not, arguments) = match arguments.split_first() {
        Some((first, rest)) if first == "--crash" => (Not::Crashes, rest),
        _ => (Not::Fails, arguments),
    };
    let Some((program, arguments)) = arguments.split_first() else {
        eprintln!("not: no command is given");
        return 1;
    };
    let env = not.env().iter().filter_map(|entry| entry.split_once('='));
    let status = match Command::new(program).args(arguments).envs(env).status() {
        Ok(status) => status,
        Err(error) => {
            eprintln!(
                "not: `{}` was not found, or cannot start: {error}",
                text::visible(sys::bytes(program))
            );
            return 127;
        }
    };
    match not.apply(status.code().map_or(Ending::Signal(String::new()), Ending::Exit)) {
        Ending::Exit(code) => code as u8,
        _ => sys::signals::die_like(status),
    }
}

fn count(arguments: &[OsString]) -> u8 {
    let mut input = Vec::new();
    let arguments: Vec<BString> = arguments.iter().map(|word| sys::bytes(word).into()).collect();
    let (status, message) = match io::stdin().read_to_end(&mut input) {
        Ok(_) => pipeline::count(&arguments, &input),
        Err(error) => (2, format!("count: cannot read stdin: {error}\n")),
    };
    eprint!("{message}");
    status as u8
}
