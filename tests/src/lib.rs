//! What the test suite and the fuzz targets share. Its doctests are the manual's Rust examples.

pub mod readers;

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    mod readme {}
    #[doc = include_str!("../../docs/campaigns.md")]
    mod campaigns {}
    #[doc = include_str!("../../docs/command-line.md")]
    mod command_line {}
    #[doc = include_str!("../../docs/differential-testing.md")]
    mod differential_testing {}
    #[doc = include_str!("../../docs/fuzzing.md")]
    mod fuzzing {}
    #[doc = include_str!("../../docs/optimiser.md")]
    mod optimiser {}
    #[doc = include_str!("../../docs/targets.md")]
    mod targets {}
    #[doc = include_str!("../../docs/tutorial.md")]
    mod tutorial {}
}
