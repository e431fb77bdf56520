//! Why two functions cannot be compared.

use std::fmt;

use samebits_graph::Kernel;
use samebits_text::ParseError;
use samebits_types::Type;

/// Which of the two functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first, which is the original.
    A,
    /// The second, which replaces it.
    B,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Why two functions could not be compared.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// The reader refused this one.
    #[error("line {} of {}, {}", .1.location().line, .0, .1.message())]
    Refused(Side, ParseError),
    /// Only this side has a function of the name.
    #[error("only {0} has it")]
    Unpaired(Side),
    /// Their types differ.
    #[error("A is {0}, but B is {1}")]
    Signatures(String, String),
    /// On these arguments, A has more choices than could be searched for one that matches B.
    #[error("A has too many choices to tell whether it allows B's result for {0}")]
    Undecided(String),
    /// A allows any result in each of this many calls, so no bit of B's was compared.
    #[error(
        "nothing was compared, since A is poison, undefined or nondeterministic in every call ({0})"
    )]
    AlwaysUndefined(u64),
    /// Their bits differ as A's flags may allow, and no sample gave both a value as functions of real numbers.
    #[error(
        "its flags allow other bits, and the two cannot be compared as functions of real numbers"
    )]
    NotReal,
    /// It differs, but only its own module can call it, and so a pass may have fitted it to those calls.
    #[error(
        "it differs, but it is internal, so a pass may fit it to its callers; `--fn` compares it alone"
    )]
    Internal,
    /// They could not be run.
    #[error("{0}")]
    CannotRun(String),
}

impl Obstacle {
    /// What it says, without what is particular to one function, so that like ones can be counted.
    pub fn reason(&self) -> String {
        match self {
            Self::Refused(_, error) => {
                error.message().split_once("`: ").map_or(error.message(), |it| it.1).into()
            }
            Self::Signatures(..) => "their types differ".into(),
            Self::Undecided(_) => "A has too many choices".into(),
            Self::AlwaysUndefined(_) => {
                "A is poison, undefined or nondeterministic in every call".into()
            }
            other => other.to_string(),
        }
    }

    pub(super) fn cannot_run(error: impl fmt::Display) -> Self {
        Self::CannotRun(error.to_string())
    }
}

/// Those of its parameters, and those of its results.
pub(super) fn types(kernel: &Kernel) -> [Vec<Type>; 2] {
    [kernel.params().iter().map(|param| param.ty()).collect(), kernel.results().to_vec()]
}

pub(super) fn signature_text(types: [Vec<Type>; 2]) -> String {
    let [params, results] =
        types.map(|list| list.iter().map(Type::to_string).collect::<Vec<_>>().join(", "));
    format!("({params}) -> ({results})")
}
