//! What the test suite and the fuzz targets share. Its doctests are the manual's Rust examples.

pub mod readers;

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    mod readme {}
    #[doc = include_str!("../../docs/arrays.md")]
    mod arrays {}
    #[doc = include_str!("../../docs/campaigns.md")]
    mod campaigns {}
    #[doc = include_str!("../../docs/differential-testing.md")]
    mod differential_testing {}
    #[doc = include_str!("../../docs/fuzzing.md")]
    mod fuzzing {}
    #[doc = include_str!("../../docs/optimiser.md")]
    mod optimiser {}
    #[doc = include_str!("../../docs/tutorial.md")]
    mod tutorial {}
    #[doc = include_str!("../../docs/how-to/lower-for-your-machine.md")]
    mod lower_for_your_machine {}
    #[doc = include_str!("../../docs/how-to/measure-a-math-library.md")]
    mod measure_a_math_library {}
    #[doc = include_str!("../../docs/how-to/test-a-compiler-pass.md")]
    mod test_a_compiler_pass {}
}
