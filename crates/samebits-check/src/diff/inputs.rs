//! The inputs of a comparison: edge cases, samples, or all of them.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use samebits_graph::{Effect, Kernel, Op, Param};
use samebits_interp::{Argument, Column, ColumnMut, Value};

use super::domain::Domain;
use super::side::Pair;
use crate::generate::{Inputs, edges};

const MAX_EDGE_CASES: u64 = 1 << 16;
/// The most constants of the two kernels that count as edges of one parameter.
const MAX_CONSTANTS: usize = 32;
const POOL_VALUES: usize = 1024;
/// The usual size of a buffer, and that of one in 16.
const BUFFER_BYTES: [usize; 2] = [2048, 1 << 16];
const MAX_SMALL_COUNT: u64 = 70;

/// A lane in a column: 32 bits where every type fits that, since it is twice as fast.
pub(super) trait Word: Copy + Default + Into<u64> + Send {
    fn wrap(bits: u64) -> Self;
    fn column(lanes: &[Self]) -> Column<'_>;
    fn column_mut(lanes: &mut [Self]) -> ColumnMut<'_>;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            fn wrap(bits: u64) -> Self {
                bits as Self
            }

            fn column(lanes: &[Self]) -> Column<'_> {
                lanes.into()
            }

            fn column_mut(lanes: &mut [Self]) -> ColumnMut<'_> {
                lanes.into()
            }
        }
    )*};
}

words!(u32, u64);

/// A column for each parameter, in which a row's lanes are adjacent. A pointer has a seed.
#[derive(Default)]
pub(super) struct Batch<W> {
    pub columns: Vec<Vec<W>>,
    pub rows: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Combinations of edges, the same in every lane.
    Edges,
    /// Samples in which the integers that decide a loop's range or an address are small.
    Short,
    Samples,
    Everything,
}

/// What is passed for one parameter.
struct Supply {
    param: Param,
    lanes: usize,
    domain: Domain,
    edges: Vec<u64>,
    pool: Vec<u64>,
    is_count: bool,
    /// The parameter before it of the same type. Equal arguments are an edge case too.
    twin: Option<usize>,
}

pub(super) struct Space {
    supplies: Vec<Supply>,
    /// Buffers are cut from this.
    bytes: Vec<u8>,
    seed: u64,
}

/// For each node, whether a loop's range or an address depends on it.
fn counts(kernel: &Kernel) -> Vec<bool> {
    let mut is_count = vec![false; kernel.nodes().len()];
    for statement in kernel.body().walk() {
        if let Effect::For(l) = statement.effect() {
            [l.start, l.end, l.step].iter().for_each(|id| is_count[id.index()] = true);
        }
    }
    for (id, node) in kernel.nodes().rev() {
        if is_count[id.index()] || node.op() == Op::Offset {
            node.operands().iter().for_each(|operand| is_count[operand.index()] = true);
        }
    }
    is_count
}

/// The edges of a type and of its bounds, and the constants of the kernels with their neighbours.
fn edges_of(param: &Param, kernels: [&Kernel; 2], index: usize) -> Vec<u64> {
    let element = param.ty().element();
    let nodes = kernels.iter().flat_map(|kernel| kernel.nodes()).map(|(_, node)| node);
    let constants = nodes.filter(|node| node.ty().element().precision() == element.precision());
    let mut constants: Vec<u64> = constants.filter_map(|node| node.constant()).collect();
    constants.sort_unstable();
    constants.dedup();
    let bounds = kernels.iter().filter_map(|kernel| kernel.params()[index].bounds());
    let spacing = constants.len().div_ceil(MAX_CONSTANTS).max(1);
    let marks = constants
        .into_iter()
        .step_by(spacing)
        .chain(bounds.flat_map(|bounds| [bounds.low(), bounds.high()]));
    let near = |bits: u64| [bits.wrapping_sub(1), bits, bits.wrapping_add(1), negated(param, bits)];
    let mut all: Vec<u64> =
        marks.flat_map(near).map(|bits| bits & element.mask()).chain(edges(element)).collect();
    all.retain(|&bits| param.bounds().is_none_or(|bounds| bounds.contains(bits)));
    all.sort_unstable();
    all.dedup();
    all
}

fn negated(param: &Param, bits: u64) -> u64 {
    param.ty().element().float().map_or(bits.wrapping_neg(), |format| format.negate(bits))
}

fn is_pointer(param: &Param) -> bool {
    param.ty().element().pointer().is_some()
}

impl Supply {
    fn sample(&self, rng: &mut Xoshiro256PlusPlus, stage: Stage, twin: Option<u64>) -> u64 {
        let (random, any) = (rng.next_u64(), rng.next_u64());
        let from = |values: &[u64]| values[(((any >> 32) * values.len() as u64) >> 32) as usize];
        let bits = match (random % 16, twin) {
            _ if is_pointer(&self.param) => return any,
            _ if stage == Stage::Short && self.is_count => any % (MAX_SMALL_COUNT >> (random % 4)),
            (0, Some(twin)) => twin,
            (1, Some(twin)) => {
                [negated(&self.param, twin), twin.wrapping_add(1), twin.wrapping_sub(1)]
                    [any as usize % 3]
            }
            (0..5, _) => from(&self.edges),
            (5..9, _) => from(&self.pool),
            // The size of a value from the pool, with other low bits.
            (9..13, _) => {
                from(&self.pool)
                    ^ ((random >> 4)
                        & (self.param.ty().element().mask()
                            >> (self.param.ty().element().precision() / 3)))
            }
            _ => return self.domain.any(any),
        } & self.param.ty().element().mask();
        if self.param.bounds().is_none_or(|bounds| bounds.contains(bits)) {
            bits
        } else {
            self.domain.any(any)
        }
    }
}

impl Space {
    pub fn new(pair: &Pair<'_>, seed: u64) -> Self {
        let (kernels, mut inputs) = ([pair.a.plain, pair.b.plain], Inputs::new(seed));
        let (params, counts) = (kernels[0].params(), kernels.map(counts));
        let mut last_of_type = std::collections::HashMap::new();
        let supply = |(index, param): (usize, &Param)| Supply {
            param: param.clone(),
            lanes: param.ty().lanes_at(pair.machine.vscale()),
            domain: Domain::of(param),
            edges: edges_of(param, kernels, index),
            pool: (0..POOL_VALUES).map(|_| inputs.lane(param)).collect(),
            is_count: param.ty().element().int().is_some()
                && counts.iter().any(|counts| counts[index]),
            twin: last_of_type.insert(param.ty(), index),
        };
        let supplies = params.iter().enumerate().map(supply).collect();
        let mut bytes = Vec::new();
        while params.iter().any(is_pointer) && bytes.len() < 2 * BUFFER_BYTES[1] {
            for argument in inputs.call(kernels[0], 1) {
                if let Argument::Buffer(buffer) = argument {
                    bytes.extend(buffer);
                }
            }
        }
        Self { supplies, bytes, seed }
    }

    /// The lanes of one call's arguments.
    pub fn lanes(&self) -> usize {
        self.supplies.iter().map(|supply| supply.lanes).sum()
    }

    pub fn has_counts(&self) -> bool {
        self.supplies.iter().any(|supply| supply.is_count)
    }

    /// The number of inputs, if it fits.
    pub fn size(&self) -> Option<u64> {
        let times = |size: u64, supply: &Supply| {
            size.checked_mul(supply.domain.size()?.checked_pow(supply.lanes as u32)?)
        };
        self.supplies.iter().try_fold(1, times)
    }

    fn edge_combinations(&self) -> u64 {
        self.supplies
            .iter()
            .fold(1, |count, supply| count.saturating_mul(supply.edges.len() as u64))
    }

    pub fn edge_cases(&self) -> u64 {
        if self.bytes.is_empty() { self.edge_combinations().min(MAX_EDGE_CASES) } else { 0 }
    }

    /// Fills `batch` with `rows` inputs of a stage, from the one numbered `first`.
    pub fn fill<W: Word>(&self, stage: Stage, first: u64, rows: usize, batch: &mut Batch<W>) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(
            self.seed.rotate_left(40) ^ first ^ (stage as u64) << 62,
        );
        let has_every_edge = self.edge_combinations() <= MAX_EDGE_CASES;
        batch.rows = rows;
        batch.columns.resize(self.supplies.len(), Vec::new());
        // How many inputs in a row have the same value in the lane in hand.
        let mut period = 1u64;
        for (index, supply) in self.supplies.iter().enumerate() {
            let (earlier, [column, ..]) = batch.columns.split_at_mut(index) else { continue };
            column.resize(rows * supply.lanes, W::default());
            match stage {
                Stage::Everything => {
                    for lane in 0..supply.lanes {
                        supply.domain.enumerate(first, period, &mut column[lane..], supply.lanes);
                        period *= supply.domain.size().unwrap_or(1);
                    }
                }
                Stage::Edges => {
                    let count = supply.edges.len() as u64;
                    for (number, lanes) in (first..).zip(column.chunks_mut(supply.lanes)) {
                        let place = if has_every_edge { number / period } else { rng.next_u64() };
                        lanes.fill(W::wrap(supply.edges[(place % count) as usize]));
                    }
                    period = period.saturating_mul(count);
                }
                Stage::Short | Stage::Samples => {
                    for (at, lane) in column.iter_mut().enumerate() {
                        let twin = supply.twin.map(|twin| earlier[twin][at].into());
                        *lane = W::wrap(supply.sample(&mut rng, stage, twin));
                    }
                }
            }
        }
    }

    pub fn arguments<W: Word>(&self, batch: &Batch<W>, row: usize) -> Vec<Argument> {
        let mut buffers = Vec::new();
        let argument = |(supply, column): (&Supply, &Vec<W>)| {
            let (ty, lanes) = (supply.param.ty(), &column[row * supply.lanes..][..supply.lanes]);
            if !is_pointer(&supply.param) {
                return Value::from_bits(ty.element(), lanes.iter().map(|&lane| lane.into()))
                    .into();
            }
            let seed = lanes[0].into() as usize;
            let [kind, which, size] = [0, 4, 8].map(|shift| seed >> shift & 15);
            // Pointers may alias, wholly or in part.
            if kind < 2 && buffers.get(which % buffers.len().max(1)) == Some(&ty) {
                return Argument::Alias {
                    buffer: which % buffers.len(),
                    offset: (kind * (4 << (size % 4))) as u64,
                };
            }
            buffers.push(ty);
            let start = (seed >> 12) % (BUFFER_BYTES[1] / 8) * 8;
            Argument::Buffer(self.bytes[start..][..BUFFER_BYTES[usize::from(size == 0)]].to_vec())
        };
        self.supplies.iter().zip(&batch.columns).map(argument).collect()
    }
}
