//! C11 and OpenCL C.
//!
//! A vector is an array, with a loop for each run of ops. Where the compiler has GNU vectors, a second
//! body uses those instead, and a loop for each op that they lack.

mod access;
mod body;
mod entry;
mod file;
mod gnu;
mod helpers;
mod instructions;
mod lane_loop;
mod node;
mod scalar;
mod syntax;

pub(crate) use file::{header, source};

/// C that defines `sb_get_mode` and `sb_set_mode` for the bits `SB_ROUNDING`, `SB_FLUSH_OUTPUTS` and
/// `SB_FLUSH_INPUTS` of the control register, if `SB_HAS_CONTROL`. It needs `<stdint.h>`.
pub const MODE_SWITCH: &str = include_str!("mode_switch.h");
