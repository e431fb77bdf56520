//! Laying out private slots.

use std::cmp::Reverse;

use samebits_graph::Slot;
use samebits_types::Poly;

/// Where each private slot lies in one block of memory. At every vector length the slots are apart
/// and aligned, if the block is.
///
/// ```
/// use samebits_graph::Slot;
/// use samebits_types::{F64, Type};
/// use samebits_vector::Frame;
///
/// let frame = Frame::new(&[Slot::for_type("f32x4n".parse::<Type>()?), Slot::for_type(F64)]);
/// assert_eq!(format!("{:?} of {}", frame.offsets(), frame.size()), "[8, 0] of 24 + 16X");
/// # Ok::<(), samebits_types::InvalidType>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    offsets: Vec<Poly>,
    size: Poly,
    alignment: u32,
}

impl Frame {
    /// Fixed slots come first, so that their offsets are constants, and the most aligned first among
    /// each kind, so that little is lost between them.
    pub fn new(slots: &[Slot]) -> Self {
        let aligned = |offset: Poly, alignment: u32| {
            offset
                .aligned_upper_bound(alignment.into())
                .expect("slots are far smaller than 2^63 bytes")
        };
        let mut order: Vec<usize> = (0..slots.len()).collect();
        order.sort_by_key(|&i| {
            (slots[i].size().to_constant().is_none(), Reverse(slots[i].alignment()))
        });
        let (mut offsets, mut end) = (vec![Poly::default(); slots.len()], Poly::default());
        for i in order {
            offsets[i] = aligned(end, slots[i].alignment());
            end = offsets[i] + slots[i].size();
        }
        let alignment = slots.iter().map(|slot| slot.alignment()).max().unwrap_or(1);
        Self { offsets, size: aligned(end, alignment), alignment }
    }

    /// The offset of each slot in bytes, in the order that they were given.
    pub fn offsets(&self) -> &[Poly] {
        &self.offsets
    }

    /// The size of the block in bytes, which is a multiple of its alignment.
    pub fn size(&self) -> Poly {
        self.size
    }

    /// The alignment that the block needs.
    pub fn alignment(&self) -> u32 {
        self.alignment
    }
}
