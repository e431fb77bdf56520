//! Lanes as they lie in a machine's memory. A sweep may put 2^32 of them through here, so each size
//! has its own loop.

use samebits_graph::{Kernel, Param};
use samebits_interp::Argument;
use samebits_types::{ByteOrder, ScalarMode, Type};

/// What an output array holds before the call.
pub(crate) const UNWRITTEN: u8 = 0xa5;

/// The bytes of `lanes`.
pub(crate) fn to_bytes(
    element: ScalarMode,
    lanes: impl Iterator<Item = u64>,
    order: ByteOrder,
) -> Vec<u8> {
    fn sized<const N: usize>(lanes: impl Iterator<Item = u64>, order: ByteOrder) -> Vec<u8> {
        let little = |bits: u64| std::array::from_fn(|i| bits.to_le_bytes()[i]);
        let mut lanes: Vec<[u8; N]> = lanes.map(little).collect();
        if order == ByteOrder::Big {
            lanes.iter_mut().for_each(|lane| lane.reverse());
        }
        lanes.into_flattened()
    }
    match element.size() {
        1 => sized::<1>(lanes, order),
        2 => sized::<2>(lanes, order),
        4 => sized::<4>(lanes, order),
        _ => sized::<8>(lanes, order),
    }
}

/// The lanes in `bytes`.
pub(crate) fn from_bytes(element: ScalarMode, bytes: &[u8], order: ByteOrder) -> Vec<u64> {
    fn sized<const N: usize>(bytes: &[u8], order: ByteOrder) -> Vec<u64> {
        let bits = |lane: &[u8; N]| {
            let mut word = [0; 8];
            word[..N].copy_from_slice(lane);
            if order == ByteOrder::Big {
                word[..N].reverse();
            }
            u64::from_le_bytes(word)
        };
        bytes.as_chunks().0.iter().map(bits).collect()
    }
    match element.size() {
        1 => sized::<1>(bytes, order),
        2 => sized::<2>(bytes, order),
        4 => sized::<4>(bytes, order),
        _ => sized::<8>(bytes, order),
    }
}

/// The arguments of the mapped form of a scalar `kernel`, whose `count` elements go round `calls`. A
/// uniform parameter has its value in the first call, and each output has `spare` bytes after its end.
pub(crate) fn as_arrays(
    kernel: &Kernel,
    calls: &[Vec<Argument>],
    count: usize,
    order: ByteOrder,
    spare: usize,
) -> Vec<Argument> {
    let lane =
        |argument: &Argument| if let Argument::Value(it) = argument { it.bits().sum() } else { 0 };
    let input = |(index, param): (usize, &Param)| match param.is_uniform() {
        true => calls[0][index].clone(),
        false => {
            let column = calls.iter().cycle().take(count).map(|call| lane(&call[index]));
            Argument::Buffer(to_bytes(param.ty().element(), column, order))
        }
    };
    let output =
        |ty: &Type| Argument::Buffer(vec![UNWRITTEN; count * ty.element().size() as usize + spare]);
    let inputs = kernel.params().iter().enumerate().map(input);
    inputs.chain(kernel.results().iter().map(output)).chain([(count as u64).into()]).collect()
}
