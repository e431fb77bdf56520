//! Lanes as they lie in a machine's memory. A sweep may put 2^32 of them through here, so each size
//! has its own loop.

use samebits_types::{ByteOrder, ScalarMode};

/// The bytes of `lanes`.
pub fn to_bytes(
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
pub fn from_bytes(element: ScalarMode, bytes: &[u8], order: ByteOrder) -> Vec<u64> {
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
