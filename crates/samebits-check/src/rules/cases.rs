//! The operands that a rule is tried on.

use std::borrow::Cow;

use samebits_types::ScalarMode;

use crate::effort::Effort;
use crate::generate::{Inputs, edges};

/// One column for each operand.
pub(super) type Batch = Vec<Vec<u64>>;

/// Every combination is tried up to this many bits of operands in all: three bytes and a `bool`.
const MAX_EXHAUSTIVE_BITS: u32 = 25;
const BATCH_BITS: u32 = 14;

pub(super) fn is_exhaustive(elements: &[ScalarMode], effort: Effort) -> bool {
    let bits: u32 = elements.iter().map(|element| element.precision()).sum();
    elements.iter().all(|element| element.size() == 1)
        && bits <= if effort == Effort::Quick { 9 } else { MAX_EXHAUSTIVE_BITS }
}

/// The combinations of the values of `elements` with these numbers.
fn counted(elements: &[ScalarMode], numbers: std::ops::Range<u64>) -> Batch {
    let column = |shift: &mut u32, element: &ScalarMode| {
        let (place, mask) = (*shift, element.mask());
        let column = numbers.clone().map(|number| number >> place & mask).collect();
        *shift += element.precision();
        Some(column)
    };
    elements.iter().scan(0, column).collect()
}

/// Up to `count` combinations of edges: all of them if there are no more.
pub(super) fn of_edges(elements: &[ScalarMode], count: usize) -> Batch {
    let edges: Vec<Vec<u64>> = elements.iter().map(|&element| edges(element)).collect();
    let total: usize = edges.iter().map(Vec::len).product();
    // A prime stride visits the combinations in a scattered order, each once.
    let column = |divisor: &mut usize, edges: &Vec<u64>| {
        let column = (0..count.min(total))
            .map(|index| edges[index * 1_000_003 % total / *divisor % edges.len()])
            .collect();
        *divisor *= edges.len();
        Some(column)
    };
    edges.iter().scan(1, column).collect()
}

/// Every combination of small operands. Otherwise edges, samples, and each value of each operand of
/// up to 16 bits beside samples of the others.
pub(super) struct Cases {
    elements: Vec<ScalarMode>,
    /// The batches, unless they are every combination. Those are too many to keep, and quick to make.
    sampled: Option<Vec<Batch>>,
}

impl Cases {
    pub fn new(elements: &[ScalarMode], effort: Effort) -> Self {
        let sampled = (!is_exhaustive(elements, effort)).then(|| sampled(elements, effort));
        Self { elements: elements.to_vec(), sampled }
    }

    pub fn batches(&self) -> Box<dyn Iterator<Item = Cow<'_, Batch>> + '_> {
        if let Some(batches) = &self.sampled {
            return Box::new(batches.iter().map(Cow::Borrowed));
        }
        let total = 1u64 << self.elements.iter().map(|element| element.precision()).sum::<u32>();
        let batch =
            move |first| counted(&self.elements, first..total.min(first + (1 << BATCH_BITS)));
        Box::new((0..total).step_by(1 << BATCH_BITS).map(batch).map(Cow::Owned))
    }
}

fn sampled(elements: &[ScalarMode], effort: Effort) -> Vec<Batch> {
    let (mut inputs, count) = (Inputs::new(0), if effort == Effort::Quick { 256 } else { 4096 });
    let samples: Batch = elements
        .iter()
        .map(|&element| (0..count).map(|_| inputs.bits(element)).collect())
        .collect();
    let swept = (0..elements.len())
        .filter(|&index| effort != Effort::Quick && elements[index].size() <= 2)
        .map(|index| {
            let rows = (elements[index].mask() as usize + 1).max(count);
            let mut batch: Batch =
                samples.iter().map(|column| column.repeat(rows / count)).collect();
            batch[index] = (0..rows as u64).map(|bits| bits & elements[index].mask()).collect();
            batch
        });
    [of_edges(elements, 16 * count), samples.clone()].into_iter().chain(swept).collect()
}
