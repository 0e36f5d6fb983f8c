//! An action's files, as the directories that the protocol hashes.

use std::collections::BTreeMap;

use bazel_remote_apis::build::bazel::remote::execution::v2::{Digest, Directory, DirectoryNode, FileNode};
use prost::Message;

use super::blobs::Blob;
use crate::paths;

#[derive(Clone, Default)]
pub struct Tree {
    /// With whether each is executable.
    files: BTreeMap<String, (Blob, bool)>,
    dirs: BTreeMap<String, Tree>,
}

impl Tree {
    pub fn add_dir(&mut self, path: &str) -> &mut Self {
        let parts = path.split('/').filter(|part| !part.is_empty());
        parts.fold(self, |tree, part| tree.dirs.entry(part.to_owned()).or_default())
    }

    pub fn add_file(&mut self, path: &str, blob: Blob, is_executable: bool) {
        self.add_dir(paths::parent(path)).files.insert(paths::name(path).to_owned(), (blob, is_executable));
    }

    /// Gives the tree's digest, and adds all its content to `blobs`.
    pub fn seal(self, blobs: &mut Vec<Blob>) -> Digest {
        let mut directory = Directory::default();
        for (name, (blob, is_executable)) in self.files {
            let digest = Some(blob.digest.clone());
            directory.files.push(FileNode { name, digest, is_executable, node_properties: None });
            blobs.push(blob);
        }
        for (name, tree) in self.dirs {
            directory.directories.push(DirectoryNode { name, digest: Some(tree.seal(blobs)) });
        }
        let blob = Blob::of(directory.encode_to_vec());
        let digest = blob.digest.clone();
        blobs.push(blob);
        digest
    }
}
