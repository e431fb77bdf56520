//! Comparing two kernels that take or give arrays, on seeded calls that get longer.

use std::collections::HashMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use samebits_graph::{Kernel, Op, Param};
use samebits_interp::{Argument, Engine, ErrorKind, Interpreter, Machine, Value};
use samebits_types::{Extent, ScalarMode, Type};

use super::side::Pair;
use super::tally::{Findings, Tally};
use super::{Diff, Difference, Obstacle};
use crate::generate::Inputs;
use crate::generate::inputs::{MOST_ELEMENTS, has_huge_array};

const SAMPLES: u64 = 1 << 13;
const CALLS_PER_CHUNK: u64 = 64;
/// How many calls are made with each long length, and the most such lengths.
const CALLS_PER_LENGTH: u64 = 8;
const MOST_LONG_LENGTHS: usize = 48;

/// `ty`, with the names that `kernel` has for its lengths changed to those of `other`.
pub(super) fn renamed(ty: Type, kernel: &Kernel, other: &Kernel) -> Type {
    let names: HashMap<_, _> = kernel.lengths().into_iter().zip(other.lengths()).collect();
    let extent = |&own: &Extent| match own {
        Extent::Named(name) => Extent::Named(names.get(name).unwrap_or(&"?")),
        fixed => fixed,
    };
    let array = ty
        .is_array()
        .then(|| samebits_graph::array::of(ty.element(), ty.extents().iter().map(extent)));
    array.and_then(Result::ok).unwrap_or(ty)
}

/// The most dimensions of one array or matrix product in `kernel` that have the length which `first` calls `name`.
fn degree(kernel: &Kernel, first: &Kernel, name: &'static str) -> usize {
    let own = first
        .lengths()
        .into_iter()
        .zip(kernel.lengths())
        .find(|it| it.0 == name)
        .map(|it| Extent::Named(it.1));
    let of_node = |(_, node): (_, &samebits_graph::Node)| {
        let inner =
            (node.op() == Op::MatMul).then(|| &kernel[node.operands()[1]].ty().extents()[0]);
        node.ty().extents().iter().chain(inner).filter(|&&it| Some(it) == own).count()
    };
    kernel.nodes().map(of_node).max().unwrap_or(0)
}

struct Calls<'p> {
    pair: &'p Pair<'p>,
    seed: u64,
    samples: u64,
    /// Each constant of either kernel, and its neighbours.
    constants: Vec<(ScalarMode, u64)>,
    /// A name, and a length for it that the user or a constant suggests.
    long: Vec<(&'static str, usize)>,
}

impl<'p> Calls<'p> {
    fn new(diff: &Diff<'_>, pair: &'p Pair<'p>) -> Self {
        let nodes = [&pair.a, &pair.b].into_iter().flat_map(|it| it.plain.nodes());
        let own = nodes.filter_map(|(_, node)| Some((node.ty().element(), node.constant()?)));
        let near = |(element, bits): (ScalarMode, u64)| {
            [0, 1, !0].map(|step| (element, bits.wrapping_add(step) & element.mask()))
        };
        let constants = Vec::from_iter(own.flat_map(near));
        let counts = constants.iter().filter(|it| it.0.int().is_some()).map(|it| it.1);
        let mut lengths =
            Vec::from_iter(counts.chain([diff.elements]).filter(|&it| it <= Diff::MAX_ELEMENTS));
        lengths.sort_unstable();
        lengths.dedup();
        // Work on every pair or triple of elements must stay short.
        let longest = |name| match [&pair.a, &pair.b]
            .map(|it| degree(it.plain, pair.a.plain, name))
            .into_iter()
            .max()
        {
            Some(degree @ 2..) => 1 << (18 / degree),
            _ => u64::MAX,
        };
        let long = lengths.iter().rev().take(MOST_LONG_LENGTHS).rev();
        let long = long.flat_map(|&length| {
            pair.a
                .plain
                .lengths()
                .into_iter()
                .map(move |name| (name, length.min(longest(name)) as usize))
        });
        Self {
            pair,
            seed: diff.seed,
            samples: diff.samples.unwrap_or(SAMPLES),
            constants,
            long: long.collect(),
        }
    }

    fn count(&self) -> u64 {
        self.samples.saturating_add(self.long.len() as u64 * CALLS_PER_LENGTH)
    }

    /// The first calls are short, so that a difference is easy to read.
    fn call(&self, number: u64) -> Vec<Argument> {
        let (kernel, mut rng) = (
            self.pair.a.plain,
            Xoshiro256PlusPlus::seed_from_u64(self.seed.rotate_left(32) ^ number),
        );
        let (mut inputs, long) = (
            Inputs::new(rng.random()),
            number.checked_sub(self.samples).map(|it| self.long[(it / CALLS_PER_LENGTH) as usize]),
        );
        let most = if long.is_some() {
            4
        } else {
            (1 + number / 16).min(MOST_ELEMENTS as u64 / 8) as usize
        };
        let mut lengths = inputs.lengths(kernel, most);
        lengths.extend(long);
        let argument = |param: &Param| {
            let argument = inputs.argument_for(param, self.pair.machine.vscale(), &lengths);
            let alike =
                Vec::from_iter(self.constants.iter().filter(|it| it.0 == param.ty().element()));
            let Argument::Value(value) = &argument else { return argument };
            let chosen = alike.choose(&mut rng).filter(|it| {
                number % 4 == 3 && param.bounds().is_none_or(|bounds| bounds.contains(it.1))
            });
            let (Some(chosen), at) = (chosen, rng.random_range(0..value.bits().len().max(1)))
            else {
                return argument;
            };
            let bits = value
                .bits()
                .enumerate()
                .map(|(index, own)| if index == at { chosen.1 } else { own });
            Value::from_bits(value.element(), bits)
                .with_lengths(&value.lengths())
                .map_or(argument.clone(), Argument::Value)
        };
        kernel.params().iter().map(argument).collect()
    }

    fn chunk(&self, first: u64, machine: &Machine) -> Result<Tally, Obstacle> {
        let prepare =
            |kernel| Interpreter::new(kernel, machine, Engine::Bulk).map_err(Obstacle::cannot_run);
        let (mut a, mut b, mut tally) =
            (prepare(self.pair.a.plain)?, prepare(self.pair.b.plain)?, Tally::default());
        for number in first..self.count().min(first + CALLS_PER_CHUNK) {
            let call = [self.call(number)];
            match (a.call_all(&call).remove(0), b.call_all(&call).remove(0)) {
                (Err(error), _) | (_, Err(error)) if error.kind() == ErrorKind::Limit => {
                    (tally.over_limit, tally.unanswered) =
                        (tally.over_limit + 1, tally.unanswered + 1);
                    tally.excuse.get_or_insert(error.to_string());
                }
                (Err(error), _) => {
                    tally.refused += 1;
                    tally.excuse.get_or_insert(error.to_string());
                }
                (Ok(of_a), Ok(of_b)) if of_a.matches(&of_b) => {
                    let sizes = call[0]
                        .iter()
                        .map(|it| if let Argument::Value(it) = it { it.bits().len() } else { 0 });
                    (tally.calls, tally.longest_array) =
                        (tally.calls + 1, sizes.fold(tally.longest_array, usize::max));
                }
                (Ok(of_a), of_b) => {
                    tally.difference =
                        Some(Difference::new(self.pair, &call[0], &of_a, &of_b, &[]).into())
                }
            }
            if tally.should_stop() {
                break;
            }
        }
        Ok(tally)
    }
}

pub(super) fn run(diff: &Diff<'_>, pairs: &[Pair<'_>]) -> Result<Findings, Obstacle> {
    if has_huge_array(pairs[0].a.plain) {
        return Err(Obstacle::cannot_run("it has a fixed array that is too large to sample"));
    }
    let all = Vec::from_iter(pairs.iter().map(|pair| Calls::new(diff, pair)));
    let (total, mut done, mut findings) =
        (all.iter().map(Calls::count).fold(0, u64::saturating_add), 0, Findings::default());
    for calls in &all {
        let machine = calls
            .pair
            .machine
            .clone()
            .with_step_limit(diff.step_limit.unwrap_or(Machine::DEFAULT_STEP_LIMIT / 16));
        // Waves of a fixed size make the outcome the same for any number of threads.
        for wave in (0..calls.count()).step_by(16 * CALLS_PER_CHUNK as usize) {
            let end = calls.count().min(wave.saturating_add(16 * CALLS_PER_CHUNK));
            let firsts = Vec::from_iter((wave..end).step_by(CALLS_PER_CHUNK as usize));
            for tally in
                firsts.into_par_iter().map(|first| calls.chunk(first, &machine)).collect::<Vec<_>>()
            {
                findings.calls.add(tally?);
                if findings.calls.should_stop() {
                    return Ok(findings);
                }
            }
            done += end - wave;
            (diff.progress)(done, total);
        }
    }
    Ok(findings)
}
