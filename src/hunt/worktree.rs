//! A git worktree of our own, so that the user's checkout, index and bisect state stay as they are.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::git::git;
use crate::diagnostic::{Diagnostic, Result};
use crate::text;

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
