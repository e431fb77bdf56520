//! The vector units that stable Rust reaches through `core::arch`.
//!
//! A unit spells an op as an expression in `$a`, `$b` and `$c`. Each of those, and the result, is transmuted to
//! whatever register type is needed. An op that a unit does not spell is done one lane at a time.

mod neon;
mod wasm;
pub(super) mod x86;

use samebits_graph::Op;
use samebits_target::{Registers, Target};
use samebits_types::ByteOrder;

use super::lanes::Lanes;

/// One lanewise op on registers.
#[derive(Clone, Copy)]
pub(super) struct Operation {
    pub op: Op,
    /// The lanes of its last operand, and of its result.
    pub from: Lanes,
    pub to: Lanes,
    /// The bits in every lane of its last operand, if that is a constant.
    pub constant: Option<u64>,
}

/// What a barrier stands on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Held {
    Integer,
    Float,
    Vector,
}

pub(super) trait Unit {
    /// Rust's `target_arch` for it.
    fn arch(&self) -> Option<&'static str>;

    /// What else must hold at compile time, as arguments of `cfg(all(…))`.
    fn conditions(&self) -> &'static str;

    /// The features that its functions enable, and the width in bits that the CPU must be found to have first.
    fn detected(&self) -> Option<(&'static str, u32)> {
        None
    }

    /// The bytes of its widest register, or 0 if vectors are arrays.
    fn register_bytes(&self) -> usize;

    fn has_bit_masks(&self) -> bool {
        false
    }

    /// The type of a register that `lanes` fill.
    fn register_type(&self, lanes: Lanes) -> String;

    /// The body of a function that gives `a` back through a barrier.
    fn barrier(&self, held: Held) -> String;

    fn spell(&self, operation: Operation) -> Option<String>;

    /// Whether any lane of the mask `$a` is true, which fills a register. It is not transmuted.
    fn any(&self, lanes: Lanes) -> String;

    /// The lanes at the pointer `a` that the mask `$b` has, or with `stores` the statement that writes `$c` there.
    fn masked(&self, _lanes: Lanes, _stores: bool) -> Option<String> {
        None
    }
}

/// The body of a barrier that is an empty `asm!`, on a register of this class.
fn asm_barrier(class: &str) -> String {
    format!(
        "let mut a = a;\ncore::arch::asm!(\"/* {{0}} */\", inout({class}) a, options(pure, nomem, nostack, preserves_flags));\na"
    )
}

const THROUGH_MEMORY: &str = "core::ptr::read_volatile(&a)";

/// A machine of which nothing is known.
struct Plain;

impl Unit for Plain {
    fn arch(&self) -> Option<&'static str> {
        None
    }

    fn conditions(&self) -> &'static str {
        ""
    }

    fn register_bytes(&self) -> usize {
        0
    }

    fn register_type(&self, lanes: Lanes) -> String {
        lanes.array()
    }

    fn barrier(&self, _: Held) -> String {
        THROUGH_MEMORY.into()
    }

    fn spell(&self, _: Operation) -> Option<String> {
        None
    }

    fn any(&self, _: Lanes) -> String {
        unreachable!("it has no registers")
    }
}

pub(super) fn of(target: &Target) -> &'static dyn Unit {
    let is_little = target.byte_order() == Some(ByteOrder::Little);
    let Some(cpu) = target.architecture().filter(|_| is_little) else { return &Plain };
    let is_wide = matches!(target.registers(), Registers::Fixed(512..));
    match cpu.family.as_str() {
        "x86-64" if is_wide && cpu.has("avx512vl") => &x86::AVX512,
        "x86-64" if cpu.has("avx2") => &x86::AVX2,
        "x86-64" => &x86::SSE2,
        "AArch64" => &neon::Neon,
        _ if cpu.is_wasm() && cpu.has("simd128") => &wasm::Simd128,
        _ => &Plain,
    }
}
