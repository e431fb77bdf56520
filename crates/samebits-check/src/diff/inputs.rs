//! The inputs of a comparison: edge cases, samples, or all of them.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use samebits_graph::Param;
use samebits_interp::{Argument, Value};

use super::Diff;
use super::domain::Domain;
use super::edges::{edges_of, negated};
use super::memory::{Buffers, LongCall, Recipe, ordinary, usages};
use super::side::Pair;
use super::trials::{Lane, TrialColumns};
use super::word::Word;
use crate::generate::Inputs;

const MAX_EDGE_CASES: u64 = 1 << 16;
const POOL_VALUES: usize = 1024;
const MAX_SMALL_COUNT: u64 = 70;
/// What the other counts are beside a long one. They may be strides, or offsets that must be aligned.
const COMPANIONS: [u64; 10] = [0, 0, 1, 1, 1, 2, 3, 4, 8, 16];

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
    /// Calls with long buffers, shortest first, in which this count is long, or else all are.
    Long(Option<usize>),
    /// Every input. In a trial, one lane may be poison throughout instead.
    Everything(Option<Lane>),
}

impl Stage {
    /// What keeps its random numbers apart from those of other stages.
    fn salt(self) -> u64 {
        match self {
            Self::Edges => 0,
            Self::Short => 1 << 62,
            Self::Samples => 2 << 62,
            Self::Long(_) | Self::Everything(_) => 3 << 62,
        }
    }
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
    /// `None` if there is no pointer.
    pub buffers: Option<Buffers>,
    pub trial: TrialColumns,
    /// Whether half of the samples have only ordinary numbers, so that no NaN or infinity hides the rest.
    is_tame: bool,
    seed: u64,
}

fn is_pointer(param: &Param) -> bool {
    param.ty().element().pointer().is_some()
}

impl Supply {
    /// The value for a call with long buffers. `is_long` says whether this is one of its long counts.
    fn beside(&self, call: LongCall, is_long: bool, rng: &mut Xoshiro256PlusPlus) -> u64 {
        let (element, bounds) = (self.param.ty().element(), self.param.bounds());
        let sample = self.sample(rng, Stage::Samples, None);
        let Some(int) = element.int() else {
            let is_ordinary = element.float().is_some() && call.recipe != Recipe::Edges;
            let fits = |&bits: &u64| is_ordinary && bounds.is_none_or(|it| it.contains(bits));
            return Some(ordinary(element, rng.next_u64())).filter(fits).unwrap_or(sample);
        };
        let count = match self.is_count {
            true if is_long => call.count,
            true => COMPANIONS.choose(rng).copied().unwrap_or(1),
            // An integer that is only compared with an index may be a limit too.
            false if rng.random() => call.count.saturating_sub(rng.random_range(0..3)),
            false => return sample,
        };
        let [low, high] = bounds.map_or([0, int.max_value()], |it| {
            [it.low(), it.high()].map(|bits| int.value_of(bits))
        });
        int.wrap(i128::from(count).clamp(low, high))
    }

    /// A float near 1 or -1, or a small integer. In every other tame row none is negative.
    fn tame(&self, row: usize, random: u64) -> Option<u64> {
        let (element, is_signed) = (self.param.ty().element(), !row.is_multiple_of(4));
        let bits = match element.float() {
            Some(_) => ordinary(element, random >> u32::from(!is_signed)),
            None if is_signed => (random % 200).wrapping_sub(100) & element.mask(),
            None => (random % 8) & element.mask(),
        };
        self.param.bounds().is_none_or(|it| it.contains(bits)).then_some(bits)
    }

    fn sample(&self, rng: &mut Xoshiro256PlusPlus, stage: Stage, twin: Option<u64>) -> u64 {
        let (element, bounds) = (self.param.ty().element(), self.param.bounds());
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
                from(&self.pool) ^ ((random >> 4) & (element.mask() >> (element.precision() / 3)))
            }
            _ => return self.domain.any(any),
        } & element.mask();
        if bounds.is_none_or(|it| it.contains(bits)) { bits } else { self.domain.any(any) }
    }
}

impl Space {
    pub fn new(pair: &Pair<'_>, diff: &Diff<'_>) -> Self {
        let seed = diff.seed;
        let (kernels, mut inputs) = ([pair.a.plain, pair.b.plain], Inputs::new(seed));
        let (params, usages) = (kernels[0].params(), usages(kernels));
        let mut last_of_type = std::collections::HashMap::new();
        let supply = |(index, param): (usize, &Param)| Supply {
            param: param.clone(),
            lanes: param.ty().lanes_at(pair.machine.vscale()),
            domain: Domain::of(param),
            edges: edges_of(param, kernels, Some(index)),
            pool: (0..POOL_VALUES).map(|_| inputs.lane(param)).collect(),
            is_count: usages[index].is_count,
            twin: last_of_type.insert(param.ty(), index),
        };
        let supplies = params.iter().enumerate().map(supply).collect();
        let buffers = Buffers::new(kernels, &usages, diff.elements, seed);
        let is_tame =
            pair.a.function.and_then(|it| it.setting()).is_some_and(|it| !it.is_complete());
        Self { supplies, buffers, trial: TrialColumns::new(pair), is_tame, seed }
    }

    pub fn tame(self) -> Self {
        Self { is_tame: true, ..self }
    }

    pub fn is_tame_row(row: usize) -> bool {
        row.is_multiple_of(2)
    }

    /// The lanes of one call's arguments.
    pub fn lanes(&self) -> usize {
        self.supplies.iter().map(|supply| supply.lanes).sum()
    }

    /// The parameters on which a loop's range or an address depends.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        (0..self.supplies.len()).filter(|&index| self.supplies[index].is_count)
    }

    pub fn long_calls(&self) -> &[LongCall] {
        self.buffers.as_ref().map_or(&[], |buffers| &buffers.long_calls)
    }

    /// The number of inputs, if it fits. The lane `poisoned` has only one value.
    pub fn size(&self, poisoned: Option<Lane>) -> Option<u64> {
        let times = |size: u64, (index, supply): (usize, &Supply)| {
            let is_poisoned = poisoned.is_some_and(|lane| lane.param == index);
            (usize::from(is_poisoned)..supply.lanes)
                .try_fold(size, |size, _| size.checked_mul(supply.domain.size()?))
        };
        self.supplies.iter().enumerate().try_fold(1, times)
    }

    fn edge_combinations(&self) -> u64 {
        self.supplies
            .iter()
            .fold(1, |count, supply| count.saturating_mul(supply.edges.len() as u64))
    }

    pub fn edge_cases(&self) -> u64 {
        if self.buffers.is_none() { self.edge_combinations().min(MAX_EDGE_CASES) } else { 0 }
    }

    /// Fills `batch` with `rows` inputs of a stage, from the one numbered `first`.
    pub fn fill<W: Word>(&self, stage: Stage, first: u64, rows: usize, batch: &mut Batch<W>) {
        let mut rng =
            Xoshiro256PlusPlus::seed_from_u64(self.seed.rotate_left(40) ^ first ^ stage.salt());
        let has_every_edge = self.edge_combinations() <= MAX_EDGE_CASES;
        batch.rows = rows;
        batch.columns.resize(self.supplies.len() + self.trial.params.len(), Vec::new());
        // How many inputs in a row have the same value in the lane in hand.
        let mut period = 1u64;
        for (index, supply) in self.supplies.iter().enumerate() {
            let (earlier, [column, ..]) = batch.columns.split_at_mut(index) else { continue };
            column.resize(rows * supply.lanes, W::default());
            match stage {
                Stage::Everything(poisoned) => {
                    for lane in (0..supply.lanes)
                        .filter(|&lane| poisoned != Some(Lane { param: index, lane }))
                    {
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
                Stage::Long(only) => {
                    let (calls, is_long) = (
                        &self.long_calls()[first as usize..],
                        only.is_none_or(|only| only == index),
                    );
                    for (&call, lanes) in calls.iter().zip(column.chunks_mut(supply.lanes)) {
                        lanes.fill_with(|| W::wrap(supply.beside(call, is_long, &mut rng)));
                    }
                }
                Stage::Short | Stage::Samples => {
                    for (at, lane) in column.iter_mut().enumerate() {
                        let twin = supply.twin.map(|twin| earlier[twin][at].into());
                        let row = at / supply.lanes;
                        let tame = (self.is_tame && Self::is_tame_row(row))
                            .then(|| supply.tame(row, rng.next_u64()));
                        *lane = W::wrap(
                            tame.flatten().unwrap_or_else(|| supply.sample(&mut rng, stage, twin)),
                        );
                    }
                }
            }
        }
        let poisoned = if let Stage::Everything(lane) = stage { lane } else { None };
        self.trial.fill(&mut batch.columns[self.supplies.len()..], rows, poisoned, &mut rng);
    }

    /// The arguments of a row, in which each pointer is still to be given a buffer, and a seed for those.
    pub fn arguments<W: Word>(&self, batch: &Batch<W>, row: usize) -> (Vec<Argument>, u64) {
        let own = self.supplies.iter().map(|supply| (&supply.param, &supply.lanes));
        let params = own.chain(self.trial.params.iter().zip(&self.trial.lanes));
        let mut seed = 0;
        let argument = |((param, lanes), column): ((&Param, &usize), &Vec<W>)| {
            let lanes = column[row * lanes..][..*lanes].iter().map(|&lane| lane.into());
            if !is_pointer(param) {
                return Value::from_bits(param.ty().element(), lanes).into();
            }
            seed = lanes.sum();
            Argument::Buffer(Vec::new())
        };
        (params.zip(&batch.columns).map(argument).collect(), seed)
    }
}
