//! Builds samebits-libm as a C library.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

#[derive(clap::Args)]
pub struct Options {
    /// The folder that the header and the libraries go in
    folder: PathBuf,
}

pub fn run(options: &Options) -> Result<bool> {
    let folder = &options.folder;
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args([
        "rustc",
        "--package=samebits-libm",
        "--release",
        "--features=c",
        "--crate-type=staticlib,cdylib",
    ]);
    cargo
        .args(["--config=profile.release.debug=false", "--message-format=json-render-diagnostics"]);
    let output = cargo.current_dir(crate::workspace()).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the build failed");
    let copy = |from: &Path, name: &Path| {
        let to = folder.join(name);
        fs::copy(from, &to)
            .with_context(|| format!("cannot write {}", to.display()))
            .map(|_| say!("{}", to.display()))
    };
    for message in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let message = message?;
        if let Some(out) = message["out_dir"].as_str().filter(|it| it.contains("samebits-libm-")) {
            copy(&Path::new(out).join("kernels.h"), "samebits_libm.h".as_ref())?;
        } else if message["target"]["name"] == "samebits_libm" {
            for path in
                message["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str)
            {
                copy(path.as_ref(), Path::new(path).file_name().unwrap_or_default().as_ref())?;
            }
        }
    }
    Ok(true)
}
