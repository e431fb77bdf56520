//! One thing that fuzzing found.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Batch;
use super::compare::Fault;

/// A shrunk batch that went wrong. It prints as a `.sb` file with the story in its comments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    stage: String,
    seed: u64,
    /// The batch as a file test.
    test: String,
    input: String,
    wanted: String,
    got: String,
    replay: String,
}

fn file_name(stage: &str, seed: u64) -> String {
    format!("fuzz-{}-{seed}.sb", stage.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}

impl Failure {
    /// `replay` is the start of a command that takes the file last, if there is a better one than `run`.
    pub(super) fn new(stage: &str, seed: u64, fault: &Fault, replay: Option<String>) -> Self {
        let Fault { batch, wanted, got } = fault;
        let call = got.as_ref().map_or(0, |(call, _)| *call);
        let input = batch.calls.get(call).map(|call| batch.words(call)).unwrap_or_default();
        let state = format!(" --denormal {} --vscale {}", batch.denormal, batch.vscale);
        let file = file_name(stage, seed);
        Self {
            stage: stage.into(),
            seed,
            test: batch.file(wanted),
            wanted: wanted.get(call).map(|it| batch.outcome_text(it)).unwrap_or_default(),
            got: got.as_ref().map_or_else(String::clone, |(_, got)| batch.outcome_text(got)),
            replay: match replay {
                Some(start) => format!("{start} {file}"),
                None => format!("samebits run {file}{input}{state}"),
            },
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
        file_name(&self.stage, self.seed)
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
        for (label, text) in [
            ("input", &self.input),
            ("wanted", &self.wanted),
            ("got", &self.got),
            ("replay", &self.replay),
        ] {
            // A compiler's message has many lines, and each must stay a comment.
            let text = text.replace(['\n', '\r'], "\n#         ");
            writeln!(f, "{}", format!("# {:8}{text}", format!("{label}:")).trim_end())?;
        }
        f.write_str(&self.test)
    }
}
