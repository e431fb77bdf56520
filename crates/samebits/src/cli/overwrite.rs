//! Refusing an output that would overwrite an input or another output.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use same_file::Handle;

use super::campaign::Output;

/// Fails if an output cannot be written, or is the same file as an input, a redirected standard
/// stream or another output. A command calls this once, before any work.
///
/// Each output comes with its option, and is `None` if that was not given. A device or a pipe loses
/// nothing, so any number of options may name it.
pub fn check(
    inputs: impl IntoIterator<Item: AsRef<Path>>,
    outputs: &[(&str, Option<&Path>)],
) -> Result<()> {
    let inputs: Vec<_> = inputs.into_iter().collect();
    let mut earlier: Vec<(String, PathBuf)> = Vec::new();
    for (option, path) in outputs.iter().filter_map(|&(option, path)| Some((option, path?))) {
        let output = Output::open(path)?;
        let Some(file) = output.destination() else { continue };
        let gap = if option.ends_with('=') { "" } else { " " };
        let named = format!("`{option}{gap}{}`", path.display());
        if let Some(input) = inputs.iter().find(|input| is_same(input.as_ref(), file)) {
            let input = input.as_ref().display();
            bail!("{named} would overwrite the input {input}; give it another path");
        } else if let Some(stream) = stream_at(file) {
            bail!("{named} would overwrite the file of standard {stream}; give it another path");
        } else if let Some((other, _)) = earlier.iter().find(|(_, other)| is_same(other, file)) {
            bail!("{other} and {named} would write the same file; give each its own path");
        }
        earlier.push((named, file.into()));
    }
    Ok(())
}

/// Whether `path` leads to the file whose canonical path is `file`, or to a hard link of it.
fn is_same(path: &Path, file: &Path) -> bool {
    // Comparing opens both, and opening a named pipe would block.
    path == file || path.is_file() && same_file::is_same_file(path, file).unwrap_or(false)
}

/// The standard stream that is redirected from or to `file`.
fn stream_at(file: &Path) -> Option<&'static str> {
    let file = Handle::from_path(file).ok()?;
    [("input", Handle::stdin()), ("output", Handle::stdout()), ("error", Handle::stderr())]
        .into_iter()
        .find(|(_, stream)| stream.as_ref().is_ok_and(|stream| *stream == file))
        .map(|(name, _)| name)
}
