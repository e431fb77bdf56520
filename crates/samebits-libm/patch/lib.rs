//! `samebits-libm`, for the crates that depend on `libm`.

#![no_std]

pub use samebits_libm::*;
