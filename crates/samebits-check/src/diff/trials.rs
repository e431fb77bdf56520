//! The further inputs of LLVM IR: arguments that are poison or `undef`, and the values that B's own
//! `undef`s and NaNs take. A trial has a column for each of these after those of a call.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use samebits_graph::Param;
use samebits_llvm::ArgumentState::{Defined, Poison, Undef};

use super::side::Pair;
use super::word::Word;

/// One lane of one parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Lane {
    pub param: usize,
    pub lane: usize,
}

/// The columns that a pair's trials have. A pair that makes plain calls has none.
pub(super) struct TrialColumns {
    /// The states of the arguments, if they have any, and then the seed.
    pub params: Vec<Param>,
    /// The lanes of each of those.
    pub lanes: Vec<usize>,
    /// The parameters that A does not mark `noundef`.
    open: Vec<usize>,
}

impl TrialColumns {
    pub fn new(pair: &Pair<'_>) -> Self {
        let params = pair.params().split_off(pair.a.plain.params().len());
        let lanes = params.iter().map(|param| param.ty().lanes_at(pair.machine.vscale())).collect();
        let may_be_poison =
            |param: &Param| param.bounds().is_some_and(|it| it.contains(Poison as u64));
        let open = (0..params.len()).filter(|&index| may_be_poison(&params[index])).collect();
        Self { params, lanes, open }
    }

    /// The lanes of the arguments that may be poison or `undef`.
    pub fn open_lanes(&self) -> impl Iterator<Item = Lane> {
        self.open
            .iter()
            .flat_map(|&param| (0..self.lanes[param]).map(move |lane| Lane { param, lane }))
    }

    /// Makes the lane `poisoned` poison in every row, or else picks at least one lane in each.
    pub fn fill<W: Word>(
        &self,
        columns: &mut [Vec<W>],
        rows: usize,
        poisoned: Option<Lane>,
        rng: &mut Xoshiro256PlusPlus,
    ) {
        let Some((seeds, states)) = columns.split_last_mut() else { return };
        *seeds = (0..rows).map(|_| W::wrap(rng.next_u32().into())).collect();
        for (column, lanes) in states.iter_mut().zip(&self.lanes) {
            *column = vec![W::wrap(Defined as u64); rows * lanes];
        }
        for row in 0..rows {
            let mut set = |param: usize, lanes: std::ops::Range<usize>, state| {
                states[param][row * self.lanes[param]..][lanes].fill(W::wrap(state as u64));
            };
            if let Some(Lane { param, lane }) = poisoned {
                set(param, lane..lane + 1, Poison);
                continue;
            }
            while let Some(&param) = self.open.choose(rng) {
                let (all, one) = (0..self.lanes[param], rng.random_range(0..self.lanes[param]));
                let lanes = if rng.random_ratio(1, 4) { all } else { one..one + 1 };
                set(param, lanes, if rng.random() { Poison } else { Undef });
                // One poison operand hides most others, so few rows have several.
                if rng.random_ratio(2, 3) {
                    break;
                }
            }
        }
    }
}
