//! Writing a file all at once.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use samebits_run::cleanup;

/// Where a result will go. Whoever reads it sees what was there before or all of the result, even if
/// this process is killed or the disk fills.
#[derive(Clone, Debug)]
pub struct OutputFile {
    path: PathBuf,
    /// A device or a pipe must be written to, and not replaced.
    is_stream: bool,
}

/// The most links that Linux follows in one path.
const MAX_LINKS: usize = 40;

/// The canonical path of the file that `given` names, which need not exist. A link stays a link, even
/// if its target is yet to be made.
fn destination(given: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(given)?;
    for _ in 0..MAX_LINKS {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::NotFound)?;
        let folder = fs::canonicalize(folder)?;
        match fs::read_link(folder.join(name)) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

impl OutputFile {
    /// Checks that `path` can be written, so that a long run does not fail at its end. It leaves
    /// nothing behind.
    pub fn new(path: impl AsRef<Path>) -> io::Result<Self> {
        let given = path.as_ref();
        let is_folder = given.to_string_lossy().ends_with(std::path::is_separator);
        let kind = fs::metadata(given).ok().map(|existing| existing.file_type());
        if is_folder || kind.is_some_and(|kind| kind.is_dir()) {
            return Err(io::ErrorKind::IsADirectory.into());
        } else if kind.is_some_and(|kind| !kind.is_file()) {
            return Ok(Self { path: given.into(), is_stream: true });
        }
        let file = Self { path: destination(given)?, is_stream: false };
        let _uninterrupted = cleanup::hold();
        file.draft()?;
        Ok(file)
    }

    /// The canonical path of the file that it will replace or make, or `None` for a device or a pipe.
    pub fn destination(&self) -> Option<&Path> {
        (!self.is_stream).then_some(&self.path)
    }

    /// A hidden file in the same folder, since only there is renaming atomic.
    fn draft(&self) -> io::Result<NamedTempFile> {
        // Unlike a temporary file, it gets the permissions of any new file.
        let create = |path: &Path| fs::File::create_new(path);
        let folder = self.path.parent().unwrap_or(&self.path);
        tempfile::Builder::new().prefix(".samebits-").make_in(folder, create)
    }

    /// Replaces the file with `contents`.
    pub fn write(&self, contents: impl AsRef<[u8]>) -> io::Result<()> {
        if self.is_stream {
            return fs::write(&self.path, contents);
        }
        let _uninterrupted = cleanup::hold();
        let mut draft = self.draft()?;
        draft.write_all(contents.as_ref())?;
        draft.as_file().sync_all()?;
        draft.persist(&self.path)?;
        Ok(())
    }
}
