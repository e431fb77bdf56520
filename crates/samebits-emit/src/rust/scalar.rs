//! Scalar types, literals and operators.

use samebits_graph::Lanewise::*;
use samebits_graph::{Node, View};
use samebits_types::{BOOL, F32, F64, ScalarMode};

use crate::prepare::barrier::{is_half_cast, is_real};

/// A narrow float is its bits.
pub(super) fn type_name(element: ScalarMode) -> String {
    match element {
        ScalarMode::Pointer(_) => "*mut u8".into(),
        ScalarMode::Float(_) if !is_real(element) => element.bits_type().to_string(),
        _ => element.to_string(),
    }
}

/// The constant with these bits.
pub(super) fn literal(element: ScalarMode, bits: u64) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match element {
        ScalarMode::Bool => (bits != 0).to_string(),
        ScalarMode::Pointer(_) => "core::ptr::null_mut::<u8>()".into(),
        // Rust prints the shortest decimal that it reads back as the same number.
        ScalarMode::Float(F32) if single.is_finite() => format!("{single:?}f32"),
        ScalarMode::Float(F64) if double.is_finite() => format!("{double:?}f64"),
        ScalarMode::Float(F32 | F64) => format!("{element}::from_bits({bits:#x})"),
        ScalarMode::Int(int) if int.is_signed() => format!("{}{int}", int.value_of(bits)),
        _ if bits < 256 => format!("{bits}{}", element.bits_type()),
        _ => format!("{bits:#x}_{}", element.bits_type()),
    }
}

/// The bits of `x`, which is of type `from`, as a `to`.
pub(super) fn bitcast(from: ScalarMode, to: ScalarMode, x: &str) -> String {
    match [from, to].map(type_name) {
        [source, result] if source == result => x.into(),
        [source, result] => format!("cast::<{source}, {result}>({x})"),
    }
}

/// One lane of the lanewise `node`, if Rust's own operators give it.
pub(super) fn operation(node: &Node, operands: &[String]) -> Option<String> {
    let (op, from, to) = (node.op(), node.operand_element(), node.ty().element());
    let (a, b, result) = (&operands[0], operands.last()?, type_name(to));
    let View::Lanewise(own) = op.view() else { unreachable!("lowering leaves no `{op}`") };
    Some(match own {
        Select => format!("if {a} {{ {} }} else {{ {b} }}", operands[1]),
        Cast if is_half_cast(node) => return None,
        Cast if from == BOOL => format!("{a} as u8 as {result}"),
        // The guards keep it in range.
        Cast if is_real(from) && !is_real(to) => format!("{from}::to_int_unchecked::<{to}>({a})"),
        Cast => format!("{a} as {result}"),
        Bitcast => bitcast(from, to, a),
        Abs | CopySign => format!("{to}::{op}({})", operands.join(", ")),
        Bswap => format!("{to}::swap_bytes({a})"),
        Add | Sub | Mul | Div | Rem | Neg if !is_real(to) => {
            format!("{to}::wrapping_{op}({})", operands.join(", "))
        }
        Neg | Not => format!("{}{a}", op.symbol()?),
        // The guards keep a shift count in range.
        Add | Sub | Mul | Div | Rem | And | Or | Xor | Shl | Shr | Eq | Ne | Lt | Le => {
            format!("{a} {} {b}", op.symbol()?)
        }
        Lookup | Call | Fma | Sqrt | Floor | Ceil | Trunc | Rint => return None,
        Min | Max | Minimum | Maximum | Canonicalize | XPow | PowInt | CastSat | RcpEstimate
        | RsqrtEstimate | CastRounded | CastStochastic | ToWord | FromWord => {
            unreachable!("lowering for Rust leaves no `{op}`")
        }
    })
}
