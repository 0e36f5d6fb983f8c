//! Compares exit statuses with LLVM's FileCheck.

use crate::generate::{self, Trial};
use crate::{directives, outcome, patterns};
use bstr::ByteSlice;
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// LLVM's regex engine loops for ever on a few patterns; those trials have no verdict to compare.
const DEADLINE: Duration = Duration::from_secs(3);

fn llvm_status(trial: &Trial, dir: &Path) -> Option<i32> {
    std::fs::write(dir.join("checks"), &trial.checks).unwrap();
    std::fs::write(dir.join("input"), &trial.input).unwrap();
    let mut child = Command::new("FileCheck-19")
        .args(["checks", "--input-file=input", "--dump-input=never"])
        .args(&trial.args)
        .current_dir(dir)
        .env_remove("FILECHECK_OPTS")
        .stdin(Stdio::null())
        .stderr(File::create(dir.join("stderr")).unwrap())
        .spawn()
        .expect("FileCheck-19 must be on PATH; Debian has it in llvm-19-tools");
    let started = Instant::now();
    while child.try_wait().unwrap().is_none() && started.elapsed() < DEADLINE {
        std::thread::sleep(Duration::from_micros(500));
    }
    let ended = child.try_wait().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let stderr = std::fs::read(dir.join("stderr")).unwrap();
    // The one syntax error for which LLVM exits with 1.
    if stderr.contains_str("missing closing \"]\" for regex variable") {
        return Some(2);
    }
    ended?.code()
}

fn describe(trial: &Trial) -> String {
    let (checks, input) = (trial.checks.as_bstr(), trial.input.as_bstr());
    format!("{:?}\n  checks {checks:?}\n  input {input:?}", trial.args)
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

#[test]
#[ignore = "needs FileCheck-19"]
fn mutated_files_get_the_same_status() {
    let (first, trials) = (setting("FILECHECK_SEED", 0), setting("FILECHECK_TRIALS", 1000));
    let dir = tempfile::tempdir().unwrap();
    let (mut statuses, mut differences) = ([0; 3], Vec::new());
    for seed in first..first + trials {
        let trial = generate::trial(seed);
        let (theirs, ours) = (llvm_status(&trial, dir.path()), outcome(&trial));
        let Some(theirs) = theirs else {
            println!("seed {seed}: LLVM hung or crashed: {}", describe(&trial));
            continue;
        };
        statuses[theirs as usize] += 1;
        if ours.status != theirs {
            let (status, stderr) = (ours.status, ours.stderr.as_bstr());
            let trial = describe(&trial);
            differences.push(format!("seed {seed}: {status}, LLVM {theirs}: {trial}\n{stderr}"));
        }
    }
    let [passed, failed, invalid] = statuses;
    println!("{trials} trials: {passed} pass, {failed} mismatch, {invalid} invalid");
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    assert!((passed + failed + invalid) * 100 >= trials * 99, "LLVM gave too few verdicts");
    if trials >= 500 {
        assert!(passed * 10 >= trials * 3 && failed * 10 >= trials * 3, "the trials are lopsided");
    }
}

#[test]
#[ignore = "needs FileCheck-19"]
fn the_tables_state_what_llvm_does() {
    let dir = tempfile::tempdir().unwrap();
    let rows = directives::TABLES.iter().chain(patterns::TABLES).copied().flatten();
    let wrong = rows.filter(|row| llvm_status(&crate::trial(row), dir.path()) != Some(row.0));
    assert_eq!(wrong.collect::<Vec<_>>(), [] as [&crate::Row; 0]);
}
