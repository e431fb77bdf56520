//! Lays out a stack frame whose size is known only at run time, with `samebits-types` alone.

use std::error::Error;

use samebits_types::{Poly, PolyRange, Type};

const ALIGNMENT: i64 = 16;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut end, mut slots) = (Poly::from(0), Vec::new());
    for name in ["f64", "f32x4n", "u8x3", "f64x2n"] {
        let ty: Type = name.parse()?;
        let start = end.aligned_upper_bound(ALIGNMENT).ok_or("the frame is too large")?;
        println!("{name:7} starts at {start}");
        slots.push(PolyRange::new(start, ty.size()));
        end = start + ty.size();
    }

    // These hold at every vector length.
    assert!(slots.windows(2).all(|pair| !pair[0].maybe_overlaps(pair[1])));
    assert!(end.known_ge(64) && end.maybe_gt(4096));

    // X is vscale - 1, so this is for 512-bit registers.
    assert_eq!(end.eval(&[3]), Some(16 + 64 + 16 + 64));
    Ok(())
}
