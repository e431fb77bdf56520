//! `target datalayout`: the byte order, and where the fields of a struct fall.

use hashbrown::HashMap;
use samebits_types::ByteOrder;

#[derive(Debug)]
pub struct DataLayout {
    pub order: ByteOrder,
    pub pointer_size: u64,
    /// In bytes, by LLVM's letter for the kind of type and by its width in bits.
    alignments: HashMap<(char, u64), u64>,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self { order: ByteOrder::Little, pointer_size: 8, alignments: [(('i', 64), 4)].into() }
    }
}

impl DataLayout {
    /// Parts that say nothing of sizes or order are passed over.
    pub fn new(text: &str) -> Self {
        let mut layout = Self::default();
        for part in text.split('-') {
            let mut letters = part.chars();
            let (kind, mut fields) = (letters.next(), letters.as_str().split(':'));
            let [first, second] =
                [(); 2].map(|()| fields.next()?.parse::<u16>().ok().map(u64::from));
            match (kind, first, second) {
                (Some('E'), ..) => layout.order = ByteOrder::Big,
                (Some('p'), None | Some(0), Some(bits @ 8..)) => layout.pointer_size = bits / 8,
                (Some(kind @ ('i' | 'f' | 'v')), Some(width), Some(bits @ 8..)) => {
                    layout.alignments.insert((kind, width), bits / 8);
                }
                _ => {}
            }
        }
        layout
    }

    /// The alignment in bytes of an integer (`i`), a float (`f`) or a vector (`v`).
    pub fn alignment(&self, kind: char, bits: u64) -> u64 {
        let natural = bits.div_ceil(8).next_power_of_two();
        let width = if kind == 'i' { natural * 8 } else { bits };
        [bits, width]
            .iter()
            .find_map(|&it| self.alignments.get(&(kind, it)))
            .copied()
            .unwrap_or(natural)
    }
}
