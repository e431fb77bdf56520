//! The elements of an array, in no more memory than they need.

use samebits_types::{ByteOrder, ScalarMode};

use crate::lane::Lane;

/// Evaluates `$body` with `$slice` as the words of `$packed`, which have the size of its elements.
macro_rules! with_words {
    ($packed:expr, $words:expr, $cast:ident, $slice:ident => $body:expr) => {
        with_words!(@sizes $packed, $words, $cast, $slice, $body, 1 u8, 2 u16, 4 u32, _ u64)
    };
    (@sizes $packed:expr, $words:expr, $cast:ident, $slice:ident, $body:expr, $($size:tt $word:ty),*) => {
        match $packed.element.size() {$($size => {
            let $slice = bytemuck::$cast::<u64, $word>($words);
            $body
        })*}
    };
}

#[derive(Clone, Debug)]
pub(crate) struct Packed {
    pub element: ScalarMode,
    pub len: usize,
    /// In the host's byte order. The type gives the alignment.
    bits: Vec<u64>,
    /// Packed in the same way. It is empty while it would be all zeros.
    nondet: Vec<u64>,
}

impl Packed {
    pub fn zeros(element: ScalarMode, len: usize) -> Self {
        let bits = vec![0; (len * element.size() as usize).div_ceil(8)];
        Self { element, len, bits, nondet: Vec::new() }
    }

    /// A `bool` is true unless its byte is zero.
    pub fn from_bytes(element: ScalarMode, bytes: &[u8], order: ByteOrder) -> Self {
        let mut packed = Self::zeros(element, bytes.len() / element.size() as usize);
        let own = &mut bytemuck::cast_slice_mut(&mut packed.bits)[..bytes.len()];
        own.copy_from_slice(bytes);
        reorder(own, element, order);
        if !element.is_number() {
            own.iter_mut().for_each(|byte| *byte = (*byte != 0).into());
        }
        packed
    }

    pub fn to_bytes(&self, order: ByteOrder) -> Vec<u8> {
        let mut bytes = self.bytes().to_vec();
        reorder(&mut bytes, self.element, order);
        bytes
    }

    /// In the host's order.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.bits)[..self.len * self.element.size() as usize]
    }

    pub fn has_nondet(&self) -> bool {
        !self.nondet.is_empty()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Lane {
        #[allow(clippy::useless_conversion, reason = "one of the words is `u64`")]
        let read = |words: &[u64]| with_words!(self, words, cast_slice, it => u64::from(it[index]));
        Lane {
            bits: read(&self.bits),
            nondet: if self.has_nondet() { read(&self.nondet) } else { 0 },
        }
    }

    /// Each element is set at most once.
    #[inline(always)]
    pub fn set(&mut self, index: usize, lane: Lane) {
        with_words!(self, &mut self.bits, cast_slice_mut, it => it[index] = lane.bits as _);
        if lane.nondet != 0 {
            self.nondet.resize(self.bits.len(), 0);
            with_words!(self, &mut self.nondet, cast_slice_mut, it => it[index] = lane.nondet as _);
        }
    }

    /// Sets the `count` elements from `at` on to every `step`th of `from`, from `first` on. It drops what is nondeterministic.
    pub fn gather(
        &mut self,
        (at, count): (usize, usize),
        from: &Self,
        (first, step): (usize, usize),
    ) {
        fn gather<W: bytemuck::Pod>(to: &mut [W], from: &[u64], (first, step): (usize, usize)) {
            let from: &[W] = &bytemuck::cast_slice(from)[first..];
            match step {
                _ if to.is_empty() => {}
                0 => to.fill(from[0]),
                1 => to.copy_from_slice(&from[..to.len()]),
                _ => {
                    to.iter_mut().zip(from.iter().step_by(step)).for_each(|(to, from)| *to = *from)
                }
            }
        }
        with_words!(self, &mut self.bits, cast_slice_mut, to => gather(&mut to[at..at + count], &from.bits, (first, step)));
    }

    /// Its elements, as a type of their size.
    pub fn words<W: bytemuck::Pod>(&self) -> &[W] {
        &bytemuck::cast_slice(&self.bits)[..self.len]
    }

    pub fn words_mut<W: bytemuck::Pod>(&mut self) -> &mut [W] {
        &mut bytemuck::cast_slice_mut(&mut self.bits)[..self.len]
    }
}

/// Between the host's order and `order`.
fn reorder(bytes: &mut [u8], element: ScalarMode, order: ByteOrder) {
    if (order == ByteOrder::Big) != cfg!(target_endian = "big") {
        bytes.chunks_exact_mut(element.size() as usize).for_each(<[u8]>::reverse);
    }
}
