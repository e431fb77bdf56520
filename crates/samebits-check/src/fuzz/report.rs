//! What fuzzing found.

use std::fmt;

use super::Batch;
use super::compare::Fault;

/// How much of one stage was checked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The stage's name, or `pass` or `back end` for a user's own.
    pub stage: String,
    /// The kernels that gave the interpreter's bits.
    pub same: u64,
    /// The calls that were made of those.
    pub calls: u64,
    /// The kernels that it does not apply to, or that are refused with a reason.
    pub skipped: u64,
    /// The kernels that went wrong.
    pub failed: u64,
}

/// A shrunk batch that went wrong. It prints as a `.sb` file with the story in its comments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    stage: String,
    seed: u64,
    /// The batch as a file test.
    test: String,
    input: String,
    wanted: String,
    got: String,
    /// The command line, with a hole for the file.
    replay: [String; 2],
}

impl Failure {
    /// `replay` is the start of a command that takes the file last, if there is a better one than `run`.
    pub(super) fn new(stage: &str, seed: u64, fault: &Fault, replay: Option<String>) -> Self {
        let Fault { batch, wanted, got } = fault;
        let call = got.as_ref().map_or(0, |(call, _)| *call);
        let input = batch.calls.get(call).map(|call| batch.words(call)).unwrap_or_default();
        let state = format!(" --denormal {} --vscale {}", batch.denormal, batch.vscale);
        Self {
            stage: stage.into(),
            seed,
            test: batch.file(wanted),
            wanted: wanted.get(call).map(|it| batch.outcome_text(it)).unwrap_or_default(),
            got: got.as_ref().map_or_else(String::clone, |(_, got)| batch.outcome_text(got)),
            replay: replay.map_or(["samebits run".into(), input.clone() + &state], |start| {
                [start, String::new()]
            }),
            input: input.trim().into(),
        }
    }

    /// The name of the stage.
    pub fn stage(&self) -> &str {
        &self.stage
    }

    /// The seed of the kernel before it was shrunk.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The shrunk kernel and its calls.
    pub fn batch(&self) -> Result<Batch, crate::Error> {
        self.test.parse()
    }

    /// The name that its replay command expects its file to have.
    pub fn file_name(&self) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric();
        format!("fuzz-{}-{}.sb", self.stage.replace(|c| !is_plain(c), "-"), self.seed)
    }

    /// The command that replays it. For a user's own pass or back end, that shows the right answer, and
    /// [`Fuzz::only`](super::Fuzz::only) repeats the failure.
    pub fn replay(&self) -> String {
        format!("{} {}{}", self.replay[0], self.file_name(), self.replay[1])
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# The stage `{}` fails on seed {}, which shrinks to this.",
            self.stage.escape_debug(),
            self.seed
        )?;
        let replay = self.replay();
        for (label, text) in [
            ("input", &self.input),
            ("wanted", &self.wanted),
            ("got", &self.got),
            ("replay", &replay),
        ] {
            // A compiler's message has many lines, and each must stay a comment.
            let text = text.replace(['\n', '\r'], "\n#         ");
            writeln!(f, "{}", format!("# {:8}{text}", format!("{label}:")).trim_end())?;
        }
        f.write_str(&self.test)
    }
}

/// What a [`Fuzz`](super::Fuzz) run checked and found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct FuzzReport {
    pub(super) tallies: Vec<Tally>,
    pub(super) failures: Vec<Failure>,
}

impl FuzzReport {
    /// Whether some kernel was checked, and none went wrong.
    pub fn is_same(&self) -> bool {
        let all = || self.tallies.iter();
        all().any(|tally| tally.same > 0) && all().all(|tally| tally.failed == 0)
    }

    /// The counts of each stage.
    pub fn tallies(&self) -> &[Tally] {
        &self.tallies
    }

    /// The failures that were shrunk, in the order of their seeds.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }
}

impl fmt::Display for FuzzReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failures.iter().try_for_each(|failure| writeln!(f, "{failure}"))?;
        writeln!(
            f,
            "{:10} {:>10} {:>11} {:>10} {:>7}",
            "stage", "same", "calls", "skipped", "failed"
        )?;
        for Tally { stage, same, calls, skipped, failed } in &self.tallies {
            writeln!(f, "{stage:10} {same:>10} {calls:>11} {skipped:>10} {failed:>7}")?;
        }
        f.write_str(match self.tallies.iter().any(|tally| tally.failed > 0) {
            true => "differs",
            false if self.is_same() => "same (sampled)",
            false => "not checked: every kernel was skipped",
        })
    }
}
