//! What the functions share.

pub(crate) mod angle;
pub(crate) mod coefficients;
pub(crate) mod double_word;
pub(crate) mod faithful;
pub(crate) mod fast;
mod pi;
pub(crate) mod primitives;
pub(crate) mod real;
pub(crate) mod slow;
