//! The values at which two kernels are the most likely to differ.

use samebits_graph::{Kernel, Param};

use crate::generate::edges;

/// The most constants of the two kernels that count as edges of one parameter.
const MAX_CONSTANTS: usize = 32;

/// The edges of a type and of its bounds, and the constants of the kernels with their neighbours.
/// `index` says which parameter of theirs `param` is, if it is one.
pub(super) fn edges_of(param: &Param, kernels: [&Kernel; 2], index: Option<usize>) -> Vec<u64> {
    let element = param.ty().element();
    let nodes = kernels.iter().flat_map(|kernel| kernel.nodes()).map(|(_, node)| node);
    let constants = nodes.filter(|node| node.ty().element().precision() == element.precision());
    let mut constants: Vec<u64> = constants.filter_map(|node| node.constant()).collect();
    constants.sort_unstable();
    constants.dedup();
    let bounds = kernels.iter().filter_map(|kernel| kernel.params()[index?].bounds());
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

pub(super) fn negated(param: &Param, bits: u64) -> u64 {
    param.ty().element().float().map_or(bits.wrapping_neg(), |format| format.negate(bits))
}
