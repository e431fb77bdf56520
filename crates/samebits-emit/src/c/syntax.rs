//! Types, literals and signatures.

use samebits_fpenv::{Float, FloatClass};
use samebits_types::{BOOL, F32, F64, ScalarMode, U8};

use crate::Passing;
use crate::lines::joined;

/// A narrow float is its bits, and a pointer is its address, which may wrap as a pointer may not.
pub(super) fn type_name(element: ScalarMode) -> String {
    match element {
        ScalarMode::Bool => "bool".into(),
        ScalarMode::Float(F32) => "float".into(),
        ScalarMode::Float(F64) => "double".into(),
        ScalarMode::Pointer(_) => "uintptr_t".into(),
        ScalarMode::Int(int) if int.is_signed() => format!("int{}_t", int.bit_size()),
        _ => format!("uint{}_t", element.bit_size()),
    }
}

/// The literal with these bits. An infinity and a NaN have none.
pub(super) fn literal(element: ScalarMode, bits: u64) -> Option<String> {
    let text = match element {
        ScalarMode::Bool => (bits != 0).to_string(),
        ScalarMode::Float(format @ (F32 | F64)) => {
            let value = Float::from_bits(format, bits);
            if value.class().intersects(FloatClass::NAN | FloatClass::INFINITY) {
                return None;
            }
            let is_short = (value.to_f64() * 256.0).fract() == 0.0 && value.to_f64().abs() < 1e6;
            let digits =
                if is_short { format!("{:?}", value.to_f64()) } else { format!("{value:x}") };
            // With no suffix, `-fsingle-precision-constant` would round it.
            if format == F32 { digits + "f" } else { format!("(double){digits}L") }
        }
        ScalarMode::Int(int) if int.is_signed() => match int.value_of(bits) {
            least if least == int.min_value() && int.size() >= 4 => {
                format!("-{} - 1", int.max_value())
            }
            value => value.to_string(),
        },
        _ => {
            let digits = if bits < 256 { bits.to_string() } else { format!("{bits:#x}") };
            digits + if element.size() >= 4 { "u" } else { "" }
        }
    };
    Some(match element.int() {
        Some(int) if int.size() == 8 => format!("({})({text})", type_name(element)),
        _ if text.starts_with('-') => format!("({text})"),
        _ => text,
    })
}

/// The type that stands for `element` in memory, and in the signature of an OpenCL kernel.
pub(super) fn stored(element: ScalarMode) -> ScalarMode {
    if element == BOOL { U8.into() } else { element }
}

pub(super) fn prototype(
    params: &[(String, Passing)],
    returned: Option<ScalarMode>,
    name: &str,
    is_opencl: bool,
) -> String {
    let type_name = |element| type_name(if is_opencl { stored(element) } else { element });
    let pointee = |element: Option<ScalarMode>| element.map_or("void".into(), type_name);
    let space = if is_opencl { "__global " } else { "" };
    let params = joined(params.iter().map(|(name, passing)| match *passing {
        Passing::Value(element) => format!("{} {name}", type_name(element)),
        Passing::Count => format!("{} {name}", if is_opencl { "uint64_t" } else { "size_t" }),
        Passing::Input(element) => format!("{space}const {} *{name}", pointee(element)),
        Passing::Output(element) => format!("{space}{} *{name}", pointee(element)),
    }));
    format!("{} {name}({})", pointee(returned), if params.is_empty() { "void" } else { &params })
}
