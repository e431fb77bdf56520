//! What the functions share.

pub(crate) mod angle;
pub(crate) mod coefficients;
pub(crate) mod double_word;
pub(crate) mod faithful;
pub(crate) mod fast;
pub(crate) mod fit;
pub(crate) mod pi;
pub(crate) mod primitives;
mod quotient;
pub(crate) mod real;
pub(crate) mod slow;
pub(crate) mod special;
