//! Types, literals and signatures.

use samebits_fpenv::{Float, FloatClass};
use samebits_types::{BOOL, F32, F64, ScalarMode, U8};

use super::Dialect;
use crate::lines::joined;
use crate::{Function, Passing};

/// A narrow float is its bits, and a pointer is its address, which may wrap as a pointer may not.
pub(crate) fn type_name(element: ScalarMode) -> String {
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
pub(crate) fn literal(element: ScalarMode, bits: u64) -> Option<String> {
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

/// The type that stands for `element` in memory.
pub(crate) fn stored(element: ScalarMode) -> ScalarMode {
    if element == BOOL { U8.into() } else { element }
}

pub(crate) fn prototype(
    params: &[(String, Passing)],
    returned: Option<ScalarMode>,
    name: &str,
    dialect: &Dialect,
) -> String {
    let type_name =
        |element| type_name(if element == BOOL { dialect.passed_bool } else { element });
    let pointee = |element: Option<ScalarMode>| element.map_or("void".into(), type_name);
    let space = dialect.global;
    let params = joined(params.iter().map(|(name, passing)| match *passing {
        Passing::Value(element) => format!("{} {name}", type_name(element)),
        Passing::Scratch => format!("{space}void *{name}"),
        Passing::Count | Passing::Length => format!("{} {name}", dialect.count),
        Passing::Input(element) => format!("{space}const {} *{name}", pointee(element)),
        Passing::Output(element) => format!("{space}{} *{name}", pointee(element)),
    }));
    format!("{} {name}({})", pointee(returned), if params.is_empty() { "void" } else { &params })
}

/// A call of `callee` with the parameters of `function`.
pub(crate) fn call(function: &Function, callee: &str) -> String {
    format!("{callee}({})", joined(function.params.iter().map(|param| &param.0)))
}

pub(crate) fn tail_call(function: &Function, callee: &str) -> String {
    match function.returned {
        Some(_) => format!("return {};", call(function, callee)),
        None => format!("{{ {}; return; }}", call(function, callee)),
    }
}
