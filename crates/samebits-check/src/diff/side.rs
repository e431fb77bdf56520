//! One of the two functions, and what it does on one call.

use std::fmt;
use std::ops::RangeInclusive;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Param};
use samebits_interp::{Argument, Machine, Outcome, Value};
use samebits_text::ParseError;
use samebits_text::llvm::{self, Choice, Model, Modelling, Role};
use samebits_types::{BOOL, Type};

use super::Obstacle;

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

/// A function to compare: a [`Kernel`], or an [`llvm::Function`].
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a>(Origin<'a>);

#[derive(Clone, Copy, Debug)]
enum Origin<'a> {
    Kernel(&'a Kernel),
    Llvm(&'a llvm::Function),
}

impl<'a> From<&'a Kernel> for Candidate<'a> {
    fn from(kernel: &'a Kernel) -> Self {
        Self(Origin::Kernel(kernel))
    }
}

impl<'a> From<&'a llvm::Function> for Candidate<'a> {
    fn from(function: &'a llvm::Function) -> Self {
        Self(Origin::Llvm(function))
    }
}

impl<'a> Candidate<'a> {
    /// Its name in its source.
    pub fn name(self) -> &'a str {
        match self.0 {
            Origin::Kernel(kernel) => kernel.name(),
            Origin::Llvm(function) => function.name(),
        }
    }

    /// Its kernel, unless the reader refused it.
    pub fn kernel(self) -> Result<&'a Kernel, &'a ParseError> {
        match self.0 {
            Origin::Kernel(kernel) => Ok(kernel),
            Origin::Llvm(function) => function.kernel(),
        }
    }

    pub(super) fn is_llvm(self) -> bool {
        matches!(self.0, Origin::Llvm(_))
    }

    pub(super) fn vscales(self) -> RangeInclusive<u32> {
        match self.0 {
            Origin::Kernel(_) => 1..=u32::MAX,
            Origin::Llvm(function) => function.vscales(),
        }
    }

    pub(super) fn prepare(
        self,
        side: Side,
        mode: DenormalMode,
        optional_flush: bool,
    ) -> Result<Prepared<'a>, Obstacle> {
        let refusal = |error| Obstacle::Refused(side, error);
        let plain = self.kernel().map_err(|error| refusal(error.clone()))?;
        let Origin::Llvm(function) = self.0 else { return Ok(Prepared { plain, model: None }) };
        let modelling =
            Modelling::new(if side == Side::A { Role::Original } else { Role::Replacement });
        let model =
            function.model(modelling.with_denormal(mode).with_optional_flush(optional_flush));
        Ok(Prepared { plain, model: Some(model.map_err(refusal)?) })
    }
}

/// A function in one mode.
#[derive(Clone)]
pub(super) struct Prepared<'a> {
    pub plain: &'a Kernel,
    pub model: Option<Model>,
}

impl Prepared<'_> {
    /// What is run.
    pub fn kernel(&self) -> &Kernel {
        self.model.as_ref().map_or(self.plain, Model::kernel)
    }

    pub fn choices(&self) -> &[Choice] {
        self.model.as_ref().map_or(&[], Model::choices)
    }

    pub fn choice_types(&self) -> impl Iterator<Item = Type> {
        self.kernel().params()[self.plain.params().len()..].iter().map(Param::ty)
    }

    /// For each lane of each choice, which choice it is a lane of.
    pub fn choice_lanes(&self, vscale: u32) -> Vec<usize> {
        let lanes = |(choice, ty): (usize, Type)| std::iter::repeat_n(choice, ty.lanes_at(vscale));
        self.choice_types().enumerate().flat_map(lanes).collect()
    }

    /// The arguments of [`kernel`](Self::kernel), given those of A and a `bool` for each choice lane.
    pub fn arguments(
        &self,
        given: &[Argument],
        takes_second: &[bool],
        vscale: u32,
    ) -> Vec<Argument> {
        let own = self.plain.params().iter().zip(given).map(|(param, argument)| match argument {
            Argument::Value(value) => Value::from_bits(param.ty().element(), value.bits()).into(),
            other => other.clone(),
        });
        let mut lanes = takes_second.iter().map(|&lane| u64::from(lane));
        let choice =
            |ty: Type| Value::from_bits(BOOL, lanes.by_ref().take(ty.lanes_at(vscale))).into();
        own.chain(self.choice_types().map(choice)).collect()
    }

    /// Sorts the results of [`kernel`](Self::kernel), or anything else that there is one of for each.
    pub fn parts<'r, T>(&self, results: &'r [T]) -> Parts<'r, T> {
        let count = self.plain.results().len();
        let (values, rest) = results.split_at(count);
        match rest.get(2 * count) {
            None => Parts { values, poison: &[], loose: &[], undefined: None, matters: &[] },
            undefined => Parts {
                values,
                poison: &rest[..count],
                loose: &rest[count..2 * count],
                undefined,
                matters: &rest[2 * count + 1..],
            },
        }
    }
}

/// The results of a [`Model`]. A plain kernel has only values.
pub(super) struct Parts<'r, T> {
    pub values: &'r [T],
    pub poison: &'r [T],
    pub loose: &'r [T],
    pub undefined: Option<&'r T>,
    pub matters: &'r [T],
}

pub(super) fn is_set(value: &Value) -> bool {
    value.bits().any(|bits| bits != 0)
}

impl Parts<'_, Value> {
    pub fn is_undefined(&self) -> bool {
        self.undefined.is_some_and(is_set)
    }

    /// Whether some of the result may be anything.
    pub fn is_open(&self) -> bool {
        self.poison.iter().chain(self.loose).chain(self.undefined).any(is_set)
    }
}

/// Both functions in one mode and at one vector length.
pub(super) struct Pair<'a> {
    pub a: Prepared<'a>,
    pub b: Prepared<'a>,
    pub machine: Machine,
    /// These are `None` where they make no difference.
    pub denormal: Option<DenormalMode>,
    pub vscale: Option<u32>,
}

impl Pair<'_> {
    /// Whether the rules are LLVM's.
    pub fn is_llvm(&self) -> bool {
        self.a.model.is_some() || self.b.model.is_some()
    }

    /// The choices that B is run with: all of them if it has two at most, and else all first, all
    /// second, and the two ways of alternating.
    pub fn variants_of_b(&self) -> Vec<Vec<bool>> {
        let count = self.b.choices().len();
        let patterns = [[false, false], [true, true], [false, true], [true, false]];
        let variant = |pattern: &[bool; 2]| (0..count).map(|choice| pattern[choice % 2]).collect();
        patterns[..1 << count.min(2)].iter().map(variant).collect()
    }

    /// The choices of A that are the most likely to match those of B.
    pub fn likely_match(&self, of_b: &[bool]) -> Vec<bool> {
        let of_b = of_b.iter().copied().cycle().chain(std::iter::repeat(false));
        of_b.take(self.a.choices().len()).collect()
    }

    /// How many lanes that B gives are not allowed by this run of A.
    pub fn mismatches(&self, a: &Outcome, b: &Outcome) -> usize {
        if !self.is_llvm() {
            return usize::from(!a.matches(b));
        }
        let (wanted, got) = (self.a.parts(a.results()), self.b.parts(b.results()));
        if wanted.is_undefined() || (self.a.model.is_none() && a.is_steered_by_nan()) {
            return 0;
        } else if got.is_undefined() {
            return usize::MAX;
        }
        let in_result = |(index, (x, y)): (usize, (&Value, &Value))| {
            let lanes = |part: &[Value]| {
                part.get(index).map_or(vec![0; x.bits().len()], |value| value.bits().collect())
            };
            let (may_be_poison, loose, is_poison) =
                (lanes(wanted.poison), lanes(wanted.loose), lanes(got.poison));
            let is_admitted =
                self.a.model.is_none() && x.admits(&Value::from_bits(x.element(), y.bits()));
            let is_nan = |bits| x.element().float().is_some_and(|format| format.is_nan(bits));
            let is_wrong = |&(lane, (x, y)): &(usize, (u64, u64))| {
                let is_same =
                    is_admitted || (x ^ y) & !loose[lane] == 0 || (is_nan(x) && is_nan(y));
                may_be_poison[lane] == 0 && (is_poison[lane] != 0 || !is_same)
            };
            x.bits().zip(y.bits()).enumerate().filter(is_wrong).count()
        };
        wanted.values.iter().zip(got.values).enumerate().map(in_result).sum()
    }
}
