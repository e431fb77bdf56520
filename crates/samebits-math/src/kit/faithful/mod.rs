//! Short, straight-line algorithms that are within 1 ulp, and use no type wider than their argument.

pub(crate) mod exponential;
pub(crate) mod logarithm;
pub(crate) mod sine;
