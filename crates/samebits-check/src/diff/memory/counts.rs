//! The long counts that kernels with buffers are tried with.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits_fpenv::Float;
use samebits_graph::{Kernel, Node, Op};

use super::Recipe;

/// The least power of two that short counts do not go well past.
const FIRST: u64 = 64;
/// A greater constant is not taken for a count.
const MAX_CONSTANT: u64 = 1 << 20;
const MAX_CONSTANTS: usize = 64;
/// The calls with each count, and with each above [`MAX_REPEATED_COUNT`].
const CALLS_PER_COUNT: [u64; 2] = [24, 4];
const MAX_REPEATED_COUNT: u64 = 5000;
/// This many long counts in a row are tried, for the tail of a loop that is unrolled or vectorised.
const REMAINDERS: u64 = 64;

/// A call with a long count.
#[derive(Clone, Copy)]
pub struct LongCall {
    pub count: u64,
    pub recipe: Recipe,
}

fn magnitude(node: &Node) -> Option<u64> {
    let (bits, element) = (node.constant()?, node.ty().element());
    match element.float() {
        Some(format) => Some(Float::from_bits(format, bits).to_f64().abs() as u64),
        None => element.int()?.value_of(bits).unsigned_abs().try_into().ok(),
    }
}

/// The numbers at which a kernel may start to treat its elements in another way.
fn thresholds_of(kernel: &Kernel) -> impl Iterator<Item = u64> {
    let is_int = |node: &Node| node.ty().element().int().is_some();
    let written = kernel.nodes().flat_map(move |(_, node)| {
        let operand = |index: usize| &kernel[node.operands()[index]];
        let implied = match node.op() {
            Op::Shl | Op::Shr => magnitude(operand(1)).map(|shift| 1 << shift.min(63)),
            // An index that is cast to a narrow type wraps.
            Op::Cast if is_int(node) && is_int(operand(0)) => {
                let [to, from] = [node, operand(0)].map(|node| node.ty().element().precision());
                (to < from).then(|| 1 << to)
            }
            Op::Lt | Op::Le | Op::Eq | Op::Ne => magnitude(operand(0)).or(magnitude(operand(1))),
            _ => None,
        };
        [magnitude(node).filter(|_| is_int(node)), implied]
    });
    let bounds = kernel.params().iter().filter(|param| param.ty().element().int().is_some());
    written.flatten().chain(bounds.filter_map(|param| Some(param.bounds()?.high())))
}

/// Those of both kernels, in order. If they are too many, those that only one kernel has are kept.
pub fn thresholds(kernels: [&Kernel; 2]) -> Vec<u64> {
    let [a, b] = kernels.map(|kernel| {
        let usable = thresholds_of(kernel).filter(|number| (2..=MAX_CONSTANT).contains(number));
        usable.collect::<std::collections::BTreeSet<_>>()
    });
    let all = a.symmetric_difference(&b).chain(a.intersection(&b));
    let mut all: Vec<u64> = all.copied().take(MAX_CONSTANTS).collect();
    all.sort_unstable();
    all
}

/// Counts on each side of each threshold and of each power of two up to `elements`, and one between
/// each two powers, in order.
fn counts(thresholds: &[u64], elements: u64, rng: &mut Xoshiro256PlusPlus) -> Vec<u64> {
    let powers = (FIRST.ilog2()..64).map(|power| 1 << power).take_while(|&power| power < elements);
    let mut counts = Vec::new();
    for power in powers.chain([elements]) {
        counts.extend([rng.random_range(power / 2..=power), power - 1, power, power + 1]);
    }
    for &threshold in thresholds {
        // `i > threshold` first holds in a loop of two more.
        counts.extend([threshold, threshold + 2]);
        counts.extend([threshold - 1, threshold + 1].into_iter().filter(|_| threshold <= elements));
    }
    counts.sort_unstable();
    counts.dedup();
    counts
}

/// The calls, shortest first. If no count decides what the kernels access, they are `is_fixed`, and
/// the count only says how much room and time a call gets.
pub fn long_calls(thresholds: &[u64], elements: u64, is_fixed: bool, seed: u64) -> Vec<LongCall> {
    let counts = counts(thresholds, elements, &mut Xoshiro256PlusPlus::seed_from_u64(seed));
    let calls = |count, calls| {
        (0..calls).map(move |number| LongCall { count, recipe: Recipe::nth(number) })
    };
    if let Some(&greatest) = counts.last().filter(|_| is_fixed) {
        return calls(greatest, CALLS_PER_COUNT[0]).collect();
    }
    let repeated = |count| calls(count, CALLS_PER_COUNT[usize::from(count > MAX_REPEATED_COUNT)]);
    let last = elements.min(MAX_REPEATED_COUNT);
    let remainders = (last.saturating_sub(REMAINDERS)..last).flat_map(|count| calls(count, 1));
    let mut all: Vec<_> = counts.into_iter().flat_map(repeated).chain(remainders).collect();
    all.sort_by_key(|call| call.count);
    all
}
