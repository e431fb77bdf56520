//! What the printer and the parser of `.sb` text must agree on.

use crate::Op;

/// The precedence of comparisons, which do not chain.
pub const COMPARISON: u8 = 1;
/// The precedence of `-x` and `!x`.
pub const PREFIX: u8 = 8;
/// The precedence of names, literals, calls and parentheses.
pub const ATOM: u8 = 9;

/// How tightly an infix operator binds, as in Rust. Greater is tighter.
pub fn precedence(symbol: &str) -> Option<u8> {
    Some(match symbol {
        "==" | "!=" | "<" | "<=" | ">" | ">=" => COMPARISON,
        "|" => 2,
        "^" => 3,
        "&" => 4,
        "<<" | ">>" => 5,
        "+" | "-" => 6,
        "*" | "/" | "%" => 7,
        _ => return None,
    })
}

/// Whether the op is written `name<T>(…)`.
pub fn states_type(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Cast | CastSat
            | Bitcast
            | Lookup
            | Splat
            | Series
            | FirstLanes
            | Extract
            | ConstVector
            | Poly
            | Vscale
    )
}
