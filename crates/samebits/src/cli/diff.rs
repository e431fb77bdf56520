//! `samebits diff`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::source::Document;
use crate::check::diff::{Candidate, Diff, Difference, Obstacle, Side, Verdict};
use crate::fpenv::DenormalMode;
use crate::interp::MAX_VSCALE;

#[derive(clap::Args)]
pub struct Options {
    /// The original: a `.sb` or `.ll` file, or `-` for standard input
    a: PathBuf,
    /// What replaces it
    b: PathBuf,
    /// Compare only this function
    #[arg(long = "fn", value_name = "NAME")]
    function: Option<String>,
    /// Try edge cases and N seeded inputs [default: every input up to 32 bits, else 1048576]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    samples: Option<u64>,
    /// Pick other samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Let LLVM IR leave a subnormal result unflushed, as LLVM does
    #[arg(long)]
    optional_flush: bool,
    /// Try only this run-time mode for `dynamic` [default: all nine]
    #[arg(long, value_name = "OUT,IN")]
    denormal: Option<DenormalMode>,
    /// Try only this vector length, in units of 128 bits [default: several from 1 to 16]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_VSCALE)))]
    vscale: Option<u32>,
    /// Leave out an input on which a loop takes more steps than this [default: 1048576, or 1024 for
    /// each element of a long buffer]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// Try counts and buffers of up to N elements, and longer ones near the kernels' constants
    #[arg(long, value_name = "N", default_value_t = Diff::DEFAULT_ELEMENTS, value_parser = clap::value_parser!(u64).range(1..=Diff::MAX_ELEMENTS))]
    elements: u64,
}

/// `word` as a shell reads it back.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "_-+.,:/@".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// The command that makes one side's call again.
fn replay(path: &std::path::Path, function: &str, difference: &Difference, side: Side) -> String {
    let mut words = vec![path.display().to_string(), "--fn".into(), function.into()];
    words.extend(difference.words(side));
    words.extend(
        difference.denormal().into_iter().flat_map(|mode| ["--denormal".into(), mode.to_string()]),
    );
    words.extend(
        difference.vscale().into_iter().flat_map(|vscale| ["--vscale".into(), vscale.to_string()]),
    );
    let has_flags =
        difference.behaviour(side).outcome().is_some_and(|outcome| outcome.raised().is_some());
    words.extend(has_flags.then(|| "--flags".into()));
    words.iter().fold("samebits run".into(), |line, word| line + " " + &quoted(word))
}

/// Says whether no function differs.
pub fn run(options: &Options, out: &mut impl Write) -> Result<bool> {
    let paths = [&options.a, &options.b];
    ensure!(
        paths.iter().any(|path| path.as_os_str() != "-"),
        "only one of the two files can be standard input"
    );
    let documents = [Document::read(&options.a)?, Document::read(&options.b)?];
    ensure!(
        !options.optional_flush || documents.iter().any(Document::is_llvm),
        "`--optional-flush` is for LLVM IR; in `.sb`, flushing is exact"
    );
    let [a, b]: [Vec<Candidate<'_>>; 2] =
        documents.each_ref().map(|document| document.functions(options.function.as_deref()));
    if a.is_empty() && b.is_empty() {
        let wanted = options
            .function
            .as_ref()
            .map_or("any function".into(), |name| format!("a function `{name}`"));
        bail!("neither {} nor {} has {wanted}", documents[0].name, documents[1].name);
    }

    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{wide_bar} {percent:>3}% {eta}")?);
    let progress = |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    };
    let mut diff = Diff::new()
        .with_seed(options.seed)
        .with_elements(options.elements)
        .with_optional_flush(options.optional_flush)
        .with_progress(&progress);
    diff = options.samples.map_or(diff, |count| diff.with_samples(count));
    diff = options.max_steps.map_or(diff, |steps| diff.with_step_limit(steps));
    diff = options.denormal.map_or(diff, |mode| diff.with_denormal(mode));
    diff = options.vscale.map_or(diff, |vscale| diff.with_vscale(vscale));

    let (mut differs, mut unchecked, mut written) = (false, 0, Ok(()));
    for (name, verdict) in diff.compare_all(a, b) {
        bar.finish_and_clear();
        let mut text = format!("{name}: {verdict:#}\n");
        match &verdict {
            Verdict::Same(_) => {}
            // `run` cannot be given poison or `undef`.
            Verdict::Differs(difference) if !difference.has_defined_arguments() => differs = true,
            Verdict::Differs(difference) => {
                differs = true;
                let [a, b] = [Side::A, Side::B].map(|side| {
                    let own = documents[side as usize].own_name(name, &documents[0]);
                    replay(paths[side as usize], own, difference, side)
                });
                text += &format!("  replay: {a}\n          {b}\n");
            }
            _ => unchecked += 1,
        }
        // The exit status tells of every function, even if nobody reads on.
        written = written.and_then(|()| out.write_all(text.as_bytes())).and_then(|()| out.flush());
        if let Verdict::NotChecked(Obstacle::Refused(side, error)) = verdict {
            let _ = writeln!(io::stderr(), "{}", error.in_file(&documents[side as usize].name));
        }
        bar.reset();
    }
    bar.finish_and_clear();
    if differs {
        return Ok(false);
    }
    ensure!(
        unchecked == 0,
        "{unchecked} {} not checked",
        if unchecked == 1 { "function was" } else { "functions were" }
    );
    written?;
    Ok(true)
}
