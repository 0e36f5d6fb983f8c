//! Edits to whole new files, put in place all at once.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use crate::case::{Change, Edit};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::sys::files;

const CHANGED: &str = "this file changed during the run";

/// `None` is a file that does not exist.
#[derive(Debug)]
pub struct Rewrite {
    pub file: Arc<str>,
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

/// What each edited file becomes. `read_at` is when the edits' offsets were taken.
pub fn combine(root: &Path, edits: Vec<Edit>, read_at: SystemTime) -> Result<Vec<Rewrite>> {
    let mut by_file: BTreeMap<Arc<str>, Vec<Change>> = BTreeMap::new();
    edits.into_iter().for_each(|edit| by_file.entry(edit.file).or_default().push(edit.change));
    let mut rewrites = Vec::new();
    for (file, mut changes) in by_file {
        let path = root.join(&*file);
        // A link to the null device is a way to expect nothing, and its target is not ours to replace.
        if fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file()) {
            return Err(refuse(&file, "this is not a plain file"));
        }
        let old = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| Diagnostic::io("read", &file, &error))?),
        };
        let modified = fs::metadata(&path).and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time > read_at && time <= SystemTime::now()) {
            return Err(refuse(&file, CHANGED));
        }
        changes.sort_by_key(|change| {
            if let Change::Splice(range, _) = change { (range.start, range.end) } else { (0, 0) }
        });
        changes.dedup();
        let new = match &changes[..] {
            [Change::Write(content)] => Some(content.to_vec()),
            [Change::Remove] => None,
            splices => Some(
                splice(old.as_deref().unwrap_or_default(), splices)
                    .ok_or_else(|| refuse(&file, "two changes to this file conflict"))?,
            ),
        };
        rewrites.extend((new != old).then_some(Rewrite { file, old, new }));
    }
    Ok(rewrites)
}

/// For rewrites whose old content was read before a run.
pub fn require_unchanged(root: &Path, rewrites: &[Rewrite]) -> Result<()> {
    let changed = rewrites.iter().find(|rewrite| fs::read(root.join(&*rewrite.file)).ok() != rewrite.old);
    changed.map_or(Ok(()), |rewrite| Err(refuse(&rewrite.file, CHANGED)))
}

fn refuse(file: &Arc<str>, why: &str) -> Diagnostic {
    Diagnostic::new(format!("nothing was written, because {why}")).at(&Place::file(file.clone()))
}

fn splice(old: &[u8], changes: &[Change]) -> Option<Vec<u8>> {
    let (mut new, mut done) = (Vec::with_capacity(old.len()), 0);
    for change in changes {
        let Change::Splice(range, text) = change else { return None };
        new.extend_from_slice(old.get(done..range.start)?);
        new.extend_from_slice(text);
        done = range.end;
    }
    new.extend_from_slice(old.get(done..)?);
    Some(new)
}

/// Every new file is complete on disk before any old one is replaced.
pub fn apply(root: &Path, rewrites: &[Rewrite]) -> Result<()> {
    let stage = |rewrite: &Rewrite| -> io::Result<_> {
        let path = root.join(&*rewrite.file);
        let Some(content) = &rewrite.new else { return Ok((path, None)) };
        // Through a link, so that it stays one.
        let path = path.canonicalize().unwrap_or(path);
        let dir = path.parent().unwrap_or(root);
        fs::create_dir_all(dir)?;
        // Named like an editor's lock file, so that discovery passes over one left by `kill -9`.
        let mut file = tempfile::Builder::new()
            .prefix(".#crosscheck")
            .permissions(files::default_permissions())
            .tempfile_in(dir)?;
        file.write_all(content)?;
        if let Ok(metadata) = fs::metadata(&path) {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        Ok((path, Some(file.into_temp_path())))
    };
    let failed = |rewrite: &Rewrite, error: &io::Error| Diagnostic::io("write", &rewrite.file, error);
    let staged: Vec<_> = rewrites
        .iter()
        .map(|rewrite| stage(rewrite).map_err(|error| failed(rewrite, &error)))
        .collect::<Result<_>>()?;
    for (rewrite, (path, file)) in rewrites.iter().zip(staged) {
        let done = file
            .map_or_else(|| fs::remove_file(&path), |file| file.persist(&path).map_err(|error| error.error));
        done.map_err(|error| failed(rewrite, &error))?;
    }
    Ok(())
}
