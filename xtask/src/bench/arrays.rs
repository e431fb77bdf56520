//! The memory that a loop is timed on.

use samebits::fpenv::Float;

/// Two input arrays and an output, each at the start of a cache line.
pub struct Arrays {
    bytes: Vec<u8>,
    length: usize,
}

impl Arrays {
    const LINE: usize = 64;
    /// Without it, a load could seem to follow a store that is a multiple of 4 KiB away.
    const GAP: usize = 21 * Self::LINE;

    pub fn new(calls: &[[Float; 2]]) -> Self {
        let size = calls[0][0].format().size() as usize;
        let length = calls.len() * size;
        let mut arrays = Self { bytes: vec![0; 3 * (length + Self::GAP) + Self::LINE], length };
        for (column, array) in arrays.parts().into_iter().take(2).enumerate() {
            for (element, call) in array.chunks_mut(size).zip(calls) {
                element.copy_from_slice(&call[column].bits().to_le_bytes()[..size]);
            }
        }
        arrays
    }

    pub fn parts(&mut self) -> [&mut [u8]; 3] {
        let start = self.bytes.as_ptr().align_offset(Self::LINE);
        let mut parts = self.bytes[start..].chunks_mut(self.length + Self::GAP);
        [(); 3].map(|()| &mut parts.next().expect("there is room for three")[..self.length])
    }
}
