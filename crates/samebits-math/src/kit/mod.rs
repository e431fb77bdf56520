//! What the functions share.

pub(crate) mod angle;
pub(crate) mod coefficients;
pub(crate) mod double_word;
pub(crate) mod exponential;
pub(crate) mod logarithm;
mod pi;
pub(crate) mod primitives;
pub(crate) mod real;
pub(crate) mod rounding_test;
pub(crate) mod series;
pub(crate) mod sine;
