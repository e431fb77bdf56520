//! Counts and buffers for kernels that take pointers.
//!
//! How long a buffer must be depends on the call, so A is run once to see which bytes it accesses.

mod contents;
mod counts;
mod usage;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use samebits_graph::{Kernel, Param};
use samebits_interp::{Argument, Error, ErrorKind, Outcome, Reference};
use samebits_types::{ByteOrder, ScalarMode, Type, U8};

use contents::Contents;
pub(super) use contents::{Recipe, ordinary};
pub(super) use counts::LongCall;
use usage::Format;
pub(super) use usage::{Usage, usages};

use super::edges::edges_of;

const MIN_BYTES: usize = 2048;
/// A buffer starts with this many more elements than the count, and grows only if A needs that.
const SPARE_ELEMENTS: usize = 16;
const MAX_FIRST_ELEMENTS: usize = 1 << 13;
/// How far buffers grow to let A finish, with short counts and with long ones.
const SHORT_CEILING: usize = 1 << 16;
const LONG_CEILING: usize = 1 << 22;
/// A sample with a greater count gets the least buffers, since it would take long.
const MAX_SAMPLED_COUNT: u64 = 256;

/// How much of its buffers a call of A accessed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reach {
    /// The greatest count among its arguments.
    pub count: u64,
    /// The most elements from the start of a buffer.
    pub elements: u64,
    /// The lanes of all accesses, as a measure of its cost.
    pub lanes: u64,
}

struct Pointer {
    ty: Type,
    /// The ways in which its buffer may be filled. There is at least one.
    contents: Vec<Contents>,
    indices: Option<Format>,
}

/// The pointer parameters of two kernels.
pub(super) struct Buffers {
    /// An entry for each parameter.
    pointers: Vec<Option<Pointer>>,
    is_count: Vec<bool>,
    thresholds: Vec<u64>,
    /// In order of count.
    pub long_calls: Vec<LongCall>,
}

/// One buffer of a call.
struct Plan<'b> {
    /// Which argument it is.
    place: usize,
    pointer: &'b Pointer,
    contents: &'b Contents,
    seed: u64,
}

impl Pointer {
    fn new(param: &Param, usage: &Usage, kernels: [&Kernel; 2]) -> Self {
        let mut nodes = kernels.iter().flat_map(|kernel| kernel.nodes());
        let has_floats = nodes.any(|(_, node)| node.ty().element().float().is_some());
        let mut formats = usage.formats.clone();
        // Floats may be loaded as integers, and then bitcast.
        for &Format { element, order } in usage.formats.iter().filter(|_| has_floats) {
            let fits = |float: &ScalarMode| {
                element.int().is_some() && float.float().is_some() && float.size() == element.size()
            };
            let floats = ScalarMode::data_types().filter(fits).take(2);
            formats.extend(floats.map(|element| Format { element, order }));
        }
        if formats.is_empty() {
            formats.push(Format { element: U8.into(), order: ByteOrder::Little });
        }
        let contents = |format: Format| Contents {
            format,
            edges: edges_of(&Param::new("element", format.element), kernels, None),
        };
        Self {
            ty: param.ty(),
            contents: formats.into_iter().map(contents).collect(),
            indices: usage.indices,
        }
    }

    fn element_size(&self) -> usize {
        self.contents.iter().map(|contents| contents.format.size()).max().unwrap_or(1)
    }
}

/// How many bytes from the start of each buffer were accessed.
fn extents(outcome: &Outcome, reach: &mut Reach) -> Vec<usize> {
    let mut extents = vec![0; outcome.buffers().len()];
    for access in outcome.trace() {
        let Some(last) = access.lanes.iter().rposition(|&is_accessed| is_accessed) else {
            continue;
        };
        let end = (access.offset + (last as i64 + 1) * i64::from(access.lane_size)) as u64;
        extents[access.buffer] = extents[access.buffer].max(end as usize);
        reach.elements = reach.elements.max(end / u64::from(access.lane_size));
        reach.lanes += access.lanes.len() as u64;
    }
    extents
}

fn bytes_at(arguments: &mut [Argument], place: usize) -> &mut Vec<u8> {
    match &mut arguments[place] {
        Argument::Buffer(bytes) => bytes,
        _ => unreachable!("a plan is only made for a buffer"),
    }
}

impl Buffers {
    /// `None` if the kernels take no pointer. Long counts reach at least `elements`.
    pub fn new(kernels: [&Kernel; 2], usages: &[Usage], elements: u64, seed: u64) -> Option<Self> {
        let pointer = |(param, usage): (&Param, &Usage)| {
            param.ty().element().pointer().map(|_| Pointer::new(param, usage, kernels))
        };
        let pointers: Vec<_> = kernels[0].params().iter().zip(usages).map(pointer).collect();
        pointers.iter().flatten().next()?;
        let thresholds = counts::thresholds(kernels);
        let is_fixed = usages.iter().all(|usage| !usage.is_count && usage.indices.is_none());
        let long_calls = counts::long_calls(&thresholds, elements, is_fixed, seed);
        Some(Self {
            pointers,
            is_count: usages.iter().map(|usage| usage.is_count).collect(),
            thresholds,
            long_calls,
        })
    }

    fn greatest_count(&self, arguments: &[Argument]) -> u64 {
        let greatest = |(argument, _): (&Argument, &bool)| {
            let Argument::Value(value) = argument else { return None };
            let int = value.element().int()?;
            value.bits().map(|bits| int.value_of(bits).max(0) as u64).max()
        };
        arguments
            .iter()
            .zip(&self.is_count)
            .filter(|pair| *pair.1)
            .filter_map(greatest)
            .max()
            .unwrap_or(0)
    }

    /// Makes each pointer an alias or an empty buffer, and says how to fill the buffers.
    fn plan(&self, arguments: &mut [Argument], rng: &mut Xoshiro256PlusPlus) -> Vec<Plan<'_>> {
        // Equal buffers let a comparison of two run to their end.
        let (mut plans, shared_seed) =
            (Vec::<Plan<'_>>::new(), rng.random_ratio(1, 3).then(|| rng.next_u64()));
        let format_number = rng.random::<u32>() as usize;
        for (place, pointer) in self.pointers.iter().enumerate() {
            let Some(pointer) = pointer else { continue };
            let buffer = rng.random_range(0..plans.len().max(1));
            if plans.get(buffer).is_some_and(|plan| plan.pointer.ty == pointer.ty)
                && rng.random_ratio(1, 8)
            {
                let offset = if rng.random() { 0 } else { 4 << rng.random_range(0..4) };
                arguments[place] = Argument::Alias { buffer, offset };
                continue;
            }
            arguments[place] = Argument::Buffer(Vec::new());
            let contents = &pointer.contents[format_number % pointer.contents.len()];
            plans.push(Plan {
                place,
                pointer,
                contents,
                seed: shared_seed.unwrap_or(rng.next_u64()),
            });
        }
        plans
    }

    /// Replaces each pointer among `arguments` with a buffer that is long enough for A, or an alias.
    /// `probe` runs A with a trace, and its error is given if no such buffers were found.
    pub fn supply(
        &self,
        arguments: &mut [Argument],
        long: Option<LongCall>,
        seed: u64,
        probe: &mut Reference<'_>,
    ) -> Result<Reach, Error> {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let given = self.greatest_count(arguments);
        let (count, ceiling) = match long {
            Some(call) => (call.count, LONG_CEILING.max(32 * call.count as usize)),
            None if given > MAX_SAMPLED_COUNT => (0, 0),
            None => (given.max(rng.random_range(0..32)), SHORT_CEILING),
        };
        let sampled = if rng.random() { Recipe::Edges } else { Recipe::nth(rng.next_u64()) };
        let recipe = long.map_or(sampled, |call| call.recipe);
        let has_indices = long.is_some() || rng.random_ratio(3, 4);
        let plans = self.plan(arguments, rng);
        let fill = |arguments: &mut [Argument], plan: &Plan<'_>, size: usize| {
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(plan.seed);
            let mut bytes =
                plan.contents.bytes(recipe, size.next_power_of_two().max(MIN_BYTES), rng);
            if let Some(format) = plan.pointer.indices.filter(|_| has_indices) {
                format.put_indices(&mut bytes, count, rng);
            }
            *bytes_at(arguments, plan.place) = bytes;
        };
        for plan in &plans {
            let elements = (count as usize + SPARE_ELEMENTS).min(MAX_FIRST_ELEMENTS);
            fill(arguments, plan, elements * plan.pointer.element_size());
        }

        let mut reach = Reach { count: if ceiling > 0 { given } else { 0 }, ..Reach::default() };
        let outcome = match probe.call(arguments) {
            Err(error) if error.kind() == ErrorKind::OutOfBounds && ceiling > 0 => {
                // Zeros are quick to make, and the access may be one that no buffer satisfies.
                plans.iter().for_each(|plan| bytes_at(arguments, plan.place).resize(ceiling, 0));
                let outcome = probe.call(arguments)?;
                let mut refilled = arguments.to_vec();
                let needed = extents(&outcome, &mut Reach::default());
                plans.iter().zip(needed).for_each(|(plan, size)| fill(&mut refilled, plan, size));
                // The zeros stay if A needs them, as a scan for a terminator does.
                probe
                    .call(&refilled)
                    .inspect(|_| arguments.swap_with_slice(&mut refilled))
                    .unwrap_or(outcome)
            }
            result => result?,
        };
        let extents = extents(&outcome, &mut reach);
        if recipe.has_outlier() {
            self.add_outliers(arguments, &plans, &extents, rng);
        }
        // In buffers that end where A stops, B cannot read too far unnoticed.
        if rng.random() {
            plans
                .iter()
                .zip(extents)
                .for_each(|(plan, end)| bytes_at(arguments, plan.place).truncate(end));
        }
        Ok(reach)
    }

    /// Changes the same element of one buffer or of all: the last, one at a threshold, or any.
    fn add_outliers(
        &self,
        arguments: &mut [Argument],
        plans: &[Plan<'_>],
        extents: &[usize],
        rng: &mut Xoshiro256PlusPlus,
    ) {
        let only = rng.random::<bool>().then(|| rng.random_range(0..plans.len()));
        let threshold = self.thresholds.choose(rng).map_or(0, |&index| index as usize);
        let (kind, any) = (rng.random_range(0..4), rng.random::<u32>() as usize);
        for (number, (plan, extent)) in plans.iter().zip(extents).enumerate() {
            let (format, length) = (plan.contents.format, extent / plan.contents.format.size());
            if length == 0 || only.is_some_and(|only| only != number) {
                continue;
            }
            let key = |argument: &Argument| match argument {
                Argument::Value(value) if value.element() == format.element => value.bits().next(),
                _ => None,
            };
            let outlier =
                plan.contents.outlier(&Vec::from_iter(arguments.iter().filter_map(key)), rng);
            let index = [length - 1, length - 1, threshold.min(length - 1), any % length][kind];
            let bytes = &mut bytes_at(arguments, plan.place)[index * format.size()..];
            format.write(outlier, &mut bytes[..format.size()]);
        }
    }
}
