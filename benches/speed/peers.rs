//! Other runners, installed under `target` on first use.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::time;

fn home() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers")
}

fn installed(program: PathBuf, install: impl FnOnce()) -> PathBuf {
    if !program.exists() {
        eprintln!("installing {}", program.display());
        install();
    }
    program
}

/// `lit`, `turnt`, or a `python` that has pexpect.
pub fn python(program: &str) -> PathBuf {
    let venv = home().join("venv");
    installed(venv.join("bin/turnt"), || {
        time(Command::new("python3").args(["-m", "venv"]).arg(&venv));
        time(Command::new(venv.join("bin/pip")).args(["install", "lit", "turnt", "pexpect"]));
    });
    venv.join("bin").join(program)
}

fn cargo_install(program: &str, source: &[&str]) -> PathBuf {
    installed(home().join("bin").join(program), || {
        time(
            Command::new("cargo")
                .arg("install")
                .args(source)
                .arg("--root")
                .arg(home())
                .arg("--target-dir")
                .arg(home()),
        );
    })
}

pub fn goldentests() -> PathBuf {
    cargo_install("goldentests", &["goldentests", "--features", "binary"])
}

/// lang_tester is a library, so a few lines of ours drive it.
pub fn lang_tester() -> PathBuf {
    cargo_install(
        "lang-tester-peer",
        &["--path", concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/lang_tester")],
    )
}
