//! The slow path: fixed-point arithmetic on integers, with so many places that every result is settled.

pub(crate) mod elementary;
pub(crate) mod float;
pub(crate) mod multiword;
mod scaled;
pub(crate) mod special;
