//! A git worktree of our own, so that the user's checkout, index and bisect state stay as they are.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;
use tempfile::TempDir;

use crate::diagnostic::{Diagnostic, Result};
use crate::{sys, text};

/// Inside a hook these point git at the user's checkout, wherever it is started.
pub const GIT_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// What git prints, less the final line break.
pub fn git(dir: &Path, arguments: &[&str]) -> Result<String> {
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
    Ok(output.stdout.trim_end_with(|c| c == '\n').to_str_lossy().into_owned())
}

/// The full name of a commit in the user's repository.
pub fn resolve(root: &Path, revision: &str) -> Result<String> {
    let arguments =
        ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")];
    git(root, &arguments).map_err(|_| Diagnostic::new(format!("`{revision}` is not a commit")))
}

/// Dropping it removes it, and git's record of it.
pub struct Worktree {
    user_root: PathBuf,
    pub top: PathBuf,
    /// Where the project is in it.
    pub root: PathBuf,
    _dir: TempDir,
}

impl Worktree {
    /// `prefix` leads from the top of the repository to the project.
    pub fn new(user_root: &Path, prefix: &str, scratch: Option<&Path>, commit: &str) -> Result<Self> {
        let parent = scratch.map_or_else(std::env::temp_dir, Path::to_owned);
        let failed = |error| Diagnostic::io("make a worktree in", parent.display(), &error);
        std::fs::create_dir_all(&parent).map_err(failed)?;
        let dir =
            tempfile::Builder::new().prefix("crosscheck-bisect-").tempdir_in(&parent).map_err(failed)?;
        let top = dir.path().canonicalize().map_err(failed)?.join("bisect");
        let root = top.join(prefix).components().collect();
        let worktree = Self { user_root: user_root.to_owned(), root, top, _dir: dir };
        git(
            user_root,
            &["worktree", "add", "--detach", "--no-checkout", &worktree.top.to_string_lossy(), commit],
        )?;
        Ok(worktree)
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        git(&self.top, arguments)
    }

    /// Ignored files stay, so that builds are incremental.
    pub fn check_out(&self, commit: &str) -> Result<()> {
        self.git(&["checkout", "--quiet", "--force", "--detach", commit])?;
        self.git(&["clean", "--quiet", "--force", "-d"])?;
        if self.top.join(".gitmodules").exists() {
            self.git(&["submodule", "update", "--quiet", "--init", "--recursive", "--force"])?;
        }
        Ok(())
    }

    /// The short name and the subject.
    pub fn title(&self, commit: &str) -> Result<String> {
        let title = self.git(&["show", "--no-patch", "--no-show-signature", "--format=%h %s", commit])?;
        Ok(text::brief(title.as_bytes(), 100))
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        _ = git(&self.user_root, &["worktree", "remove", "--force", "--force", &self.top.to_string_lossy()]);
    }
}
