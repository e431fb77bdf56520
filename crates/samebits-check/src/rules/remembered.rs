//! Both sides of a rule, on each machine, ask for nearly the same values of a math function.

use std::cell::RefCell;

use samebits_graph::Op;
use samebits_interp::{CorrectlyRounded, Math};
use samebits_types::ScalarFloatMode;

type Call = (Op, ScalarFloatMode, [u64; 2]);

const PLACE_BITS: u32 = 18;

thread_local! {
    /// The last call that hashed to each place, and its result.
    static KNOWN: RefCell<Vec<Option<(Call, u64)>>> = RefCell::new(vec![None; 1 << PLACE_BITS]);
}

/// [`CorrectlyRounded`], with a cache.
pub(super) struct Remembered;

impl Math for Remembered {
    fn has(&self, op: Op, format: ScalarFloatMode) -> bool {
        CorrectlyRounded.has(op, format)
    }

    fn evaluate(&self, op: Op, format: ScalarFloatMode, operands: &[u64]) -> u64 {
        let call = (op, format, [operands[0], operands[operands.len() - 1]]);
        let mix = |hash: u64, &bits: &u64| {
            (hash.rotate_left(32) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let place = (operands.iter().fold(0, mix) >> (u64::BITS - PLACE_BITS)) as usize;
        KNOWN.with_borrow_mut(|known| match known[place] {
            Some((last, result)) if last == call => result,
            _ => known[place].insert((call, CorrectlyRounded.evaluate(op, format, operands))).1,
        })
    }
}
