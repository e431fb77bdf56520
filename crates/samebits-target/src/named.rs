//! The built-in targets.

use std::str::FromStr;

use samebits_fpenv::FloatRules;
use samebits_graph::{Op, OpSet};
use samebits_types::ScalarMode;

use crate::{Error, Target};

/// What `minimal` lacks and a CPU has.
const FAST_OPS: OpSet = OpSet::of(&[Op::Fma, Op::Sqrt, Op::Lookup]);

fn with_every_type(name: &str, lacking: OpSet) -> Target {
    let ops =
        Op::ALL.iter().filter(|op| !op.is_math()).map(|&op| OpSet::from(op)).collect::<OpSet>()
            - lacking;
    ScalarMode::data_types()
        .fold(Target::new(name), |target, element| target.with_ops(element, ops))
}

impl Target {
    /// The names of the built-in targets, which [`FromStr`] takes.
    pub const NAMES: &[&str] = &["host", "minimal"];

    /// A machine with no fma, square root, lookup or math instruction.
    pub fn minimal() -> Self {
        with_every_type("minimal", FAST_OPS)
    }

    /// The machine that this runs on.
    pub fn host() -> Self {
        with_every_type("host", OpSet::empty()).with_rules(if cfg!(target_arch = "aarch64") {
            FloatRules::ARM
        } else {
            FloatRules::X86
        })
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "host" => Ok(Self::host()),
            "minimal" => Ok(Self::minimal()),
            _ => Err(Error::UnknownTarget(name.into())),
        }
    }
}
