//! What is timed, and on which inputs.

use std::fmt;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits::check::oracle::Function;
use samebits::check::verify::Claim;
use samebits::fpenv::{DenormalMode, Float};
use samebits::target::{Accuracy, Target};
use samebits::types::{F32, F64};

/// The line of the summary that a case counts towards.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// The eight functions, on everyday arguments.
    Usual,
    AllMagnitudes,
    Correct,
}

pub struct Case {
    pub claim: Claim,
    pub group: Group,
}

impl Case {
    pub fn all(target: &Target) -> Vec<Self> {
        let mut cases = Vec::new();
        for mut claim in Claim::all(DenormalMode::IEEE) {
            let is_timed = [F32, F64].contains(&claim.format) && claim.function != Function::Sqrt;
            if !is_timed || claim.target.name() != "host" {
                continue;
            }
            claim.target = target.clone();
            let groups: &[Group] = match (claim.accuracy, claim.function) {
                (Accuracy::Faithful, Function::Sin) => &[Group::Usual, Group::AllMagnitudes],
                (Accuracy::Faithful, _) => &[Group::Usual],
                _ => &[Group::Correct],
            };
            cases.extend(groups.iter().map(|&group| Self { claim: claim.clone(), group }));
        }
        cases.sort_by_key(|case| case.group as u8);
        cases
    }

    /// The first `count` of its seeded calls. A function of one argument ignores the second.
    pub fn calls(&self, count: usize) -> Vec<[Float; 2]> {
        let (format, mut rng) = (self.claim.format, Xoshiro256PlusPlus::seed_from_u64(0));
        let call = |_| {
            let [u, v]: [f64; 2] = [(); 2].map(|()| rng.random_range(-1.0..1.0));
            let any_size = (u * f64::from(format.max_exponent() - 1)).exp2().copysign(v);
            let arguments = match self.group {
                Group::AllMagnitudes => [any_size; 2],
                _ => self.claim.function.everyday([u, v]),
            };
            arguments.map(|value| Float::from_f64(format, value))
        };
        (0..count).map(call).collect()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let note = match self.group {
            Group::Usual => "",
            Group::AllMagnitudes => ", any size",
            Group::Correct => ", correct",
        };
        f.pad(&format!("{} {}{note}", self.claim.function, self.claim.format))
    }
}
