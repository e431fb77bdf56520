//! Facts about values.

#![forbid(unsafe_code)]

mod facts;

pub use facts::{Facts, facts, facts_given};
