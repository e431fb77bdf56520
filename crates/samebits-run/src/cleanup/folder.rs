//! Temporary folders.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::hold;

/// A folder that is removed when this is dropped, or on an interruption.
#[derive(Debug)]
pub(crate) struct Folder(PathBuf);

impl Folder {
    pub fn new() -> io::Result<Self> {
        let mut pending = hold();
        let path = tempfile::Builder::new().prefix("samebits-").tempdir()?.keep();
        pending.folders.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // There is nobody to tell of a failure.
        let _ = fs::remove_dir_all(&self.0);
        hold().folders.retain(|folder| *folder != self.0);
    }
}
