//! A kernel made ready for any language: lowered, guarded, between barriers, scheduled, and with an ABI.

pub(crate) mod barrier;
pub(crate) mod definition;
pub(crate) mod function;
pub(crate) mod guard;
pub(crate) mod permute;
pub(crate) mod plan;
pub(crate) mod rows;
pub(crate) mod software;
pub(crate) mod split;
pub(crate) mod subroutine;
