//! `samebits diff`.

mod opt;
mod report;

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::solver::Proving;
use super::source::Document;
use crate::check::diff::{Candidate, Diff, Difference, Obstacle, Side, Verdict};
use crate::fpenv::DenormalMode;
use crate::interp::MAX_VSCALE;
use opt::Opt;
use report::{Entry, Totals, demangled};

/// The seconds that the functions share, unless they are told otherwise.
const DEFAULT_SECONDS: u64 = 20;
/// What each step of the search for a pass may take. The difference showed among the first inputs.
const BISECTION_BUDGET: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Options {
    /// The original: a `.sb` or `.ll` file, or `-` for standard input
    a: PathBuf,
    /// What replaces it
    #[arg(required_unless_present = "opt", conflicts_with = "opt")]
    b: Option<PathBuf>,
    /// Compare with what these passes of LLVM's `opt` make of it, such as `instcombine` or `O2`, and name the pass at fault
    #[arg(long, value_name = "PASSES", allow_hyphen_values = true)]
    opt: Option<String>,
    /// Prove that the functions are the same, with Bitwuzla, cvc5 or Z3
    #[arg(long)]
    prove: bool,
    #[command(flatten)]
    proving: Proving,
    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,
    /// Share about N seconds among the functions [default: 20, or no limit with `--samples`]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    seconds: Option<u64>,
    /// Try every input up to 32 bits, and all the samples, however long that takes
    #[arg(long, conflicts_with_all = ["seconds", "samples"])]
    exhaustive: bool,
    /// Compare only this function
    #[arg(long = "fn", value_name = "NAME")]
    function: Option<String>,
    /// Try edge cases and N seeded inputs [default: as time allows, every input up to 32 bits, else 1048576]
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

impl Options {
    fn diff<'a>(&self) -> Diff<'a> {
        let mut diff = Diff::new()
            .with_seed(self.seed)
            .with_elements(self.elements)
            .with_optional_flush(self.optional_flush);
        let seconds = self
            .seconds
            .or((!self.exhaustive && self.samples.is_none()).then_some(DEFAULT_SECONDS));
        diff = seconds.map_or(diff, |seconds| diff.with_time_budget(Duration::from_secs(seconds)));
        diff = self.samples.map_or(diff, |count| diff.with_samples(count));
        diff = self.max_steps.map_or(diff, |steps| diff.with_step_limit(steps));
        diff = self.denormal.map_or(diff, |mode| diff.with_denormal(mode));
        self.vscale.map_or(diff, |vscale| diff.with_vscale(vscale))
    }

    /// The functions of `document` that are asked for. `--fn` may give a name as it is printed.
    fn functions<'d>(&self, document: &'d Document) -> Vec<Candidate<'d>> {
        let mut named = document.functions(self.function.as_deref());
        if named.is_empty() {
            named = document.functions(None);
            named.retain(|it| Some(demangled(it.name())) == self.function);
        }
        named
    }

    /// The commands that show `difference` again, if `run` can make its calls.
    fn replay(
        &self,
        documents: &[Document; 2],
        name: &str,
        difference: &Difference,
    ) -> Vec<String> {
        let own = |side: Side| documents[side as usize].own_name(name, &documents[0]);
        let runs = |side: Side| {
            documents[side as usize].functions(Some(own(side))).iter().any(|it| it.kernel().is_ok())
        };
        let is_plain = difference.has_call()
            && difference.has_defined_arguments()
            && runs(Side::A)
            && runs(Side::B);
        let sides =
            self.b.iter().flat_map(|b| [(&self.a, Side::A), (b, Side::B)]).filter(|_| is_plain);
        sides.map(|(path, side)| replay(path, own(side), difference, side)).collect()
    }
}

/// The pass after which `original` first differs.
fn culprit(
    opt: &Opt<'_>,
    passes: &[String],
    diff: &Diff<'_>,
    original: Candidate<'_>,
) -> Result<String> {
    // Where it is the only one, there is nothing to search for.
    if let [first, others @ ..] = passes
        && others.iter().all(|it| it == first)
    {
        return Ok(first.clone());
    }
    let is_broken = |text: String| {
        let document = Document::of_llvm("the output of `opt`", text)?;
        let verdict = |it| diff.with_time_budget(BISECTION_BUDGET).compare(original, it);
        Ok(document
            .functions(Some(original.name()))
            .into_iter()
            .any(|it| matches!(verdict(it), Verdict::Differs(_))))
    };
    let run = opt.bisect(passes.len(), is_broken)?.checked_sub(1);
    Ok(run.map_or("one that `opt` cannot skip".into(), |run| passes[run].clone()))
}

/// Says whether no function differs.
pub fn run(options: &Options, out: &mut impl Write) -> Result<bool> {
    let is_piped = |path: &PathBuf| path.as_os_str() == "-";
    ensure!(
        !is_piped(&options.a) || !options.b.as_ref().is_some_and(is_piped),
        "only one of the two files can be standard input"
    );
    let original = Document::read(&options.a)?;
    ensure!(options.opt.is_none() || original.is_llvm(), "`--opt` is for LLVM IR");
    let source = original.text().to_owned();
    let opt = options.opt.as_ref().map(|passes| Opt::new(passes, &source)).transpose()?;
    let (replacement, passes) = match (&opt, &options.b) {
        (Some(opt), _) => opt.run(None).and_then(|(text, passes)| {
            Ok((Document::of_llvm("the output of `opt`", text)?, passes))
        })?,
        (None, path) => (Document::read(path.as_ref().unwrap_or(&options.a))?, Vec::new()),
    };
    let documents = [original, replacement];
    ensure!(
        !options.optional_flush || documents.iter().any(Document::is_llvm),
        "`--optional-flush` is for LLVM IR; in `.sb`, flushing is exact"
    );
    let [mut a, mut b] = documents.each_ref().map(|document| options.functions(document));
    let is_internal = |it: &Candidate<'_>| {
        options.function.is_none() && it.llvm().is_some_and(|it| it.is_internal())
    };
    // A pass may add or remove what only its own module calls. That is checked within its callers.
    if opt.is_some() {
        let [of_a, of_b] =
            [&a, &b].map(|all| HashSet::<&str>::from_iter(all.iter().map(|it| it.name())));
        a.retain(|it| of_b.contains(it.name()) || !is_internal(it));
        b.retain(|it| of_a.contains(it.name()) || !is_internal(it));
    }
    if a.is_empty() && b.is_empty() {
        let wanted = options
            .function
            .as_ref()
            .map_or("any function".into(), |name| format!("a function `{name}`"));
        bail!("neither {} nor {} has {wanted}", documents[0].name, documents[1].name);
    }

    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{wide_bar} {percent:>3}% {msg}")?);
    let progress = |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    };
    let (solver, plain) = (options.proving.solver(options.prove)?, options.diff());
    let diff = solver.as_ref().map_or(plain, |solver| plain.with_solver(solver));
    let (mut totals, mut entries, mut outcome) = (Totals::default(), Vec::new(), Ok(()));
    diff.with_progress(&progress).compare_each(a.clone(), b, |name, verdict, count| {
        let mut entry = Entry { name, verdict, replay: Vec::new(), pass: None };
        if let (Verdict::Differs(difference), Some(original)) =
            (&entry.verdict, a.iter().find(|it| it.name() == name))
        {
            if is_internal(original) && documents[0].is_used(name) {
                entry.verdict = Verdict::NotChecked(Obstacle::Internal);
            } else {
                entry.replay = options.replay(&documents, name, difference);
                let pass = opt.as_ref().map(|opt| culprit(opt, &passes, &diff, *original));
                entry.pass =
                    pass.map(|it| it.unwrap_or_else(|error| format!("unknown, since {error}")));
            }
        }
        totals.add(&entry);
        progress(totals.functions() as u64, count as u64);
        bar.set_message(format!("{} of {count}", totals.functions()));
        if options.json {
            entries.push(entry.json());
        } else if outcome.is_ok() {
            // The exit status tells of every function, even if nobody reads on.
            outcome = bar.suspend(|| write!(out, "{entry}").and_then(|()| out.flush()));
        }
    });
    bar.finish_and_clear();
    if options.json {
        outcome = writeln!(
            out,
            "{:#}",
            serde_json::json!({ "functions": entries, "totals": totals.json() })
        );
    } else if totals.functions() > 1 {
        let _ = write!(io::stderr(), "\n{totals}");
    }
    let unchecked = totals.count("not checked");
    if totals.count("differs") > 0 {
        return Ok(false);
    }
    ensure!(
        unchecked == 0,
        "{unchecked} {} not checked",
        if unchecked == 1 { "function was" } else { "functions were" }
    );
    outcome?;
    Ok(true)
}
