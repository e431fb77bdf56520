//! A user of the Rust that `suite/rust.rs` emits.

#![deny(warnings, missing_docs, unsafe_code, unsafe_op_in_unsafe_fn, clippy::pedantic)]
#![allow(clippy::float_cmp)]

pub mod kernels {
    //! The output.
    include!("kernels.rs");
}

fn panic_of(call: fn()) -> String {
    *std::panic::catch_unwind(call).unwrap_err().downcast().unwrap()
}

fn main() {
    for bits in [512, 256, 0] {
        kernels::simd::limit(bits);
        assert_eq!(kernels::exp2(3.0), 8.0);
        assert_eq!(kernels::samebits_match(1, 2, 3), (6, true));
        assert_eq!(kernels::flip([1, 2, 3]), [3, 2, 1]);
        let mut out = [0.0; 67];
        kernels::slices::exp2(&[-1.0; 67], &mut out);
        assert_eq!(out, [0.5; 67]);
        kernels::softmax(&[7.0; 4], &mut out[..4]);
        assert_eq!(out[..5], [0.25, 0.25, 0.25, 0.25, 0.5]);
        kernels::linear(&[1.0, 2.0], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], &mut out[..3], 1, 2, 3);
        assert_eq!(out[..3], [9.0, 12.0, 15.0]);
        let mut scratch = vec![0; kernels::cube_scratch(2) + 1];
        kernels::cube(&[1.0, 1.0, 0.0, 1.0], &mut out[..4], 2, &mut scratch[1..]);
        assert_eq!(out[..4], [1.0, 3.0, 0.0, 1.0]);
        let (mut least, mut greatest) = (0, 0);
        kernels::range(&[3, 1, 2], &mut least, &mut greatest);
        assert_eq!((least, greatest), (1, 3));
        // The index breaks its declared bounds, and is still clamped.
        assert_eq!(kernels::pick(&[1, 2, 3], 1 << 30), 3);
        #[allow(unsafe_code)]
        // SAFETY: it loads one byte.
        let loaded = unsafe { kernels::peek([5u8].as_ptr()) };
        assert_eq!(loaded, 5);
    }
    std::panic::set_hook(Box::new(|_| {}));
    assert_eq!(panic_of(|| kernels::slices::exp2(&[0.0; 2], &mut [0.0])), "`out` has 1 elements, and must have 2");
    assert_eq!(panic_of(|| kernels::cube(&[0.0; 4], &mut [0.0; 4], 2, &mut [])), "the scratch memory has 0 bytes, and needs 64");
    let wrapping = || kernels::linear(&[], &[], &mut [], 1 << 32, 1 << 32, 1 << 32);
    assert!(panic_of(wrapping).starts_with("`a` has 0 elements"));
}
