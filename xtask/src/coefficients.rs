//! Runs the Sollya scripts of `samebits-math`, and writes what they print as Rust.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use samebits::fpenv::Float;
use samebits::types::F64;

const HEADER: &str = "//! Written by `cargo xtask coefficients` from the scripts in `sollya/`, which say what each is.
//! The constant term comes first.

#![allow(clippy::approx_constant)]

use crate::kit::primitives::Fitted;
";

#[derive(clap::Args)]
pub struct Options {
    /// Only check that the committed coefficients are what the scripts give
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<bool> {
    let math = crate::workspace().join("crates/samebits-math");
    let (path, source) =
        (math.join("src/kit/coefficients.rs"), to_rust(&run_scripts(&math.join("sollya"))?)?);
    if !options.check {
        fs::write(path, source)?;
        return Ok(true);
    }
    let is_current = fs::read_to_string(path)? == source;
    say!(
        "{}",
        if is_current {
            "The coefficients are current."
        } else {
            "The coefficients are stale; run `cargo xtask coefficients`."
        }
    );
    Ok(is_current)
}

fn run_scripts(folder: &Path) -> Result<String> {
    let mut printed = String::new();
    for entry in fs::read_dir(folder)? {
        let script = entry?.file_name();
        let output =
            Command::new("sollya").arg(&script).current_dir(folder).stdin(Stdio::null()).output();
        let output = output.context("cannot run `sollya`; install the package `sollya`")?;
        ensure!(
            output.stderr.is_empty(),
            "{}: {}",
            script.display(),
            String::from_utf8_lossy(&output.stderr)
        );
        printed += &String::from_utf8(output.stdout)?;
    }
    Ok(printed)
}

/// Each line is `NAME FORMAT COEFFICIENT`, or `NAME FORMAT error LOG2`. The format `wide` is for a
/// constant that is only used in one format.
fn to_rust(printed: &str) -> Result<String> {
    let number =
        |text: &str| Float::parse(F64, text).with_context(|| format!("Sollya printed `{text}`"));
    let mut constants: BTreeMap<&str, BTreeMap<&str, String>> = BTreeMap::new();
    for line in printed.lines() {
        let (name, format, entry) = match line.split(' ').collect::<Vec<_>>()[..] {
            [name, format, "error", log2] => {
                (name, format, format!("// The relative error is 2^{:.1}.", number(log2)?.to_f64()))
            }
            [name, format, value] => {
                (name, format, format!("{:?}, // {value}", number(value)?.to_f64()))
            }
            _ => bail!("Sollya printed `{line}`"),
        };
        writeln!(constants.entry(name).or_default().entry(format).or_default(), "        {entry}")?;
    }
    let mut source = HEADER.to_owned();
    for (name, formats) in constants {
        if let Some(entries) = formats.get("wide") {
            let entries = entries.replace("        ", "    ");
            writeln!(
                source,
                "\n#[rustfmt::skip]\npub(crate) const {name}: &[f64] = &[\n{entries}];"
            )?;
            continue;
        }
        writeln!(source, "\n#[rustfmt::skip]\npub(crate) const {name}: Fitted = Fitted {{")?;
        formats.iter().try_for_each(|(format, entries)| {
            writeln!(source, "    {format}: &[\n{entries}    ],")
        })?;
        source += "};\n";
    }
    Ok(source)
}
