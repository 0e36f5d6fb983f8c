//! The FileCheck matcher, through its public interface.

mod command;
mod differential;
mod directives;
mod generate;
mod limits;
mod lint;
mod patterns;

use crosscheck::filecheck::{self, Outcome};
use generate::Trial;
use std::ffi::OsString;
use std::path::Path;

/// The exit status for some options, a check file and an input.
type Row = (i32, &'static str, &'static str, &'static str);

fn trial(&(_, args, checks, input): &(i32, &str, &str, &str)) -> Trial {
    let args = args.split_whitespace().map(String::from).collect();
    Trial { args, checks: checks.into(), input: input.into() }
}

fn outcome(trial: &Trial) -> Outcome {
    let mut args = vec![OsString::from("checks")];
    args.extend(trial.args.iter().map(OsString::from));
    let mut stdin = || Ok(trial.input.clone());
    filecheck::run(&args, Path::new(""), &mut stdin, &mut |_| Ok(trial.checks.clone()))
}

#[track_caller]
fn check(rows: &[Row]) {
    for row in rows {
        let Outcome { status, stderr } = outcome(&trial(row));
        assert_eq!(status, row.0, "{row:?}\n{}", String::from_utf8_lossy(&stderr));
        assert_eq!(stderr.is_empty(), status == 0, "{row:?}");
    }
}
