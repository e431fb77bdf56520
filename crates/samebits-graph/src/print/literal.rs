//! The spellings of constants.

use samebits_fpenv::Float;
use samebits_types::{Poly, ScalarMode};

/// Whether only its bits can spell this constant.
pub(super) fn has_payload(element: ScalarMode, bits: u64) -> bool {
    element.float().is_some_and(|format| {
        (format.is_nan(bits) && bits != format.quiet_nan()) || bits & format.padding_mask() != 0
    })
}

/// The literal for the value of `element` with these bits: in decimal if that is short, else in hex.
pub fn print_literal(element: ScalarMode, bits: u64) -> String {
    match element {
        _ if has_payload(element, bits) => format!("bitcast<{element}>({bits:#x})"),
        ScalarMode::Float(format) => {
            let value = Float::from_bits(format, bits);
            let decimal = value.to_string();
            let significand =
                decimal.split('e').next().unwrap_or_default().trim_matches(['-', '0', '.']);
            if significand.len() <= 6 && !format.is_subnormal(bits) {
                decimal
            } else {
                format!("{value:x}")
            }
        }
        ScalarMode::Int(int) if int.is_signed() || bits < 1 << 14 => int.value_of(bits).to_string(),
        ScalarMode::Bool => (bits != 0).to_string(),
        _ => format!("{bits:#x}"),
    }
}

pub(super) fn poly(value: Poly) -> String {
    match value.coefficients() {
        [constant, 0] => constant.to_string(),
        [constant, slope] => format!("poly({constant}, {slope})"),
    }
}

pub(super) fn string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ => c.escape_unicode().to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
