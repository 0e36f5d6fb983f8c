//! Asking git, the same inside a hook as outside.

use std::path::Path;
use std::process::{Command, Stdio};

use bstr::ByteSlice;

use crate::diagnostic::{Diagnostic, Result};
use crate::{sys, text};

/// Inside a hook these point git at the user's checkout, wherever it is started.
pub const GIT_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

pub fn output(dir: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.current_dir(dir).args(["-c", &format!("core.hooksPath={}", sys::NULL_DEVICE)]).args(arguments);
    GIT_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    let output =
        command.stdin(Stdio::null()).output().map_err(|error| Diagnostic::io("run", "git", &error))?;
    if !output.status.success() {
        let problem =
            Diagnostic::new(format!("`git {}` failed", text::visible(arguments.join(" ").as_bytes())));
        return Err(problem.help(text::tail(&[output.stdout, output.stderr].concat(), 10)));
    }
    Ok(output.stdout)
}

/// What git prints, less the final line break.
pub fn git(dir: &Path, arguments: &[&str]) -> Result<String> {
    Ok(output(dir, arguments)?.trim_end_with(|c| c == '\n').to_str_lossy().into_owned())
}

/// The full name of a commit in the user's repository.
pub fn resolve(root: &Path, revision: &str) -> Result<String> {
    let arguments =
        ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")];
    git(root, &arguments).map_err(|_| Diagnostic::new(format!("`{revision}` is not a commit")))
}
