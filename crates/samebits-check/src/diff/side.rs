//! One of the two functions, and what it does on one call.

use std::ops::RangeInclusive;
use std::sync::Arc;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Param};
use samebits_interp::{Argument, Machine, Reference, Value};
use samebits_llvm::{self as llvm, Choice, Model, Modelling};
use samebits_text::ParseError;
use samebits_types::{BOOL, Type};

use super::{Obstacle, Side};

/// A closure whose types are those of the kernel.
#[derive(Clone, Copy)]
pub(super) struct Erased<'a>(pub &'a (dyn Fn(&[u64], &mut [u64]) + Sync));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trial {
    /// The arguments are well defined, and B draws its arbitrary bits from a seed.
    Draws,
    /// Also, some argument is poison or `undef`.
    Arguments,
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

    /// The function of LLVM IR that it is, if it is one.
    pub fn llvm(self) -> Option<&'a llvm::Function> {
        if let Origin::Llvm(function) = self.0 { Some(function) } else { None }
    }

    pub(super) fn is_llvm(self) -> bool {
        self.llvm().is_some()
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
        modelling: Modelling,
    ) -> Result<Prepared<'a>, Obstacle> {
        let refusal = |error| Obstacle::Refused(side, error);
        let plain = self.kernel().map_err(|error| refusal(error.clone()))?;
        let model =
            self.llvm().map(|function| function.model(modelling)).transpose().map_err(refusal)?;
        Ok(Prepared { plain, function: self.llvm(), model: model.map(Arc::new), modelling })
    }
}

/// A function in one mode.
#[derive(Clone)]
pub(super) struct Prepared<'a> {
    pub plain: &'a Kernel,
    pub function: Option<&'a llvm::Function>,
    pub model: Option<Arc<Model>>,
    modelling: Modelling,
}

impl Prepared<'_> {
    /// What is run.
    pub fn kernel(&self) -> &Kernel {
        self.model.as_deref().map_or(self.plain, Model::kernel)
    }

    pub fn choices(&self) -> &[Choice] {
        self.model.as_deref().map_or(&[], Model::choices)
    }

    /// The parameters of [`kernel`](Self::kernel) that come before its choices.
    pub fn inputs(&self) -> &[Param] {
        let params = self.kernel().params();
        &params[..params.len() - self.choices().len()]
    }

    pub fn choice_types(&self) -> impl Iterator<Item = Type> {
        self.kernel().params()[self.inputs().len()..].iter().map(Param::ty)
    }

    /// For each lane of each choice, which choice it is a lane of.
    pub fn choice_lanes(&self, vscale: u32) -> Vec<usize> {
        let lanes = |(choice, ty): (usize, Type)| std::iter::repeat_n(choice, ty.lanes_at(vscale));
        self.choice_types().enumerate().flat_map(lanes).collect()
    }

    /// The arguments of [`kernel`](Self::kernel), given those of the pair and a `bool` for each choice lane.
    pub fn arguments(
        &self,
        given: &[Argument],
        takes_second: &[bool],
        vscale: u32,
    ) -> Vec<Argument> {
        let own = self.inputs().iter().zip(given).map(|(param, argument)| match argument {
            Argument::Value(value) => Value::from_bits(param.ty().element(), value.bits()).into(),
            other => other.clone(),
        });
        let mut lanes = takes_second.iter().map(|&lane| u64::from(lane));
        let choice =
            |ty: Type| Value::from_bits(BOOL, lanes.by_ref().take(ty.lanes_at(vscale))).into();
        own.chain(self.choice_types().map(choice)).collect()
    }

    /// The line of LLVM IR at which a call of [`kernel`](Self::kernel) first has undefined behaviour.
    pub fn undefined_line(&self, arguments: &[Argument], machine: &Machine) -> Option<u64> {
        let model = self.function?.model(self.modelling.with_undefined_line(true)).ok()?;
        let outcome = Reference::new(model.kernel(), machine).ok()?.call(arguments).ok()?;
        outcome.results().last()?.bits().next()
    }

    /// Sorts the results of [`kernel`](Self::kernel), or anything else that there is one of for each.
    pub fn parts<'r, T>(&self, results: &'r [T]) -> Parts<'r, T> {
        let count = self.plain.results().len();
        let (values, mut rest) = results.split_at(count);
        // A plain kernel has no more, so its other parts are empty.
        let mut next = |count: usize| rest.split_off(..count).unwrap_or_default();
        let (poison, nondet, undefined) = (next(count), next(count), next(1).first());
        let (matters, nan_bits) = (next(self.choices().len()), next(count));
        Parts { values, poison, nondet, undefined, matters, nan_bits, cut: next(1).first() }
    }
}

/// The results of a [`Model`]. A plain kernel has only values.
pub(super) struct Parts<'r, T> {
    pub values: &'r [T],
    pub poison: &'r [T],
    pub nondet: &'r [T],
    pub undefined: Option<&'r T>,
    pub matters: &'r [T],
    pub nan_bits: &'r [T],
    pub cut: Option<&'r T>,
}

impl<'r, T> Parts<'r, T> {
    /// What a judge needs of B: each result, and of a model their poison, whether the call is undefined, and whether it was cut.
    pub fn report(&self) -> impl Iterator<Item = &'r T> + use<'r, T> {
        self.values.iter().chain(self.poison).chain(self.undefined).chain(self.cut)
    }
}

pub(super) fn is_set(value: &Value) -> bool {
    value.bits().any(|bits| bits != 0)
}

/// Both functions in one mode and at one vector length.
pub(super) struct Pair<'a> {
    pub a: Prepared<'a>,
    pub b: Prepared<'a>,
    /// What runs in place of B, which then only gives the types.
    pub closure: Option<Erased<'a>>,
    pub machine: Machine,
    pub has_loop: bool,
    pub searches_briefly: bool,
    /// These are `None` where they make no difference.
    pub denormal: Option<DenormalMode>,
    pub vscale: Option<u32>,
    /// `None` if it makes plain calls.
    pub trial: Option<Trial>,
}

impl Pair<'_> {
    /// Whether the rules are LLVM's.
    pub fn is_llvm(&self) -> bool {
        self.a.model.is_some() || self.b.model.is_some()
    }

    /// What an input has a value for: A's inputs, and then B's seed if it has one.
    pub fn params(&self) -> Vec<Param> {
        [self.a.inputs(), &self.b.inputs()[self.a.inputs().len()..]].concat()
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
}
