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

/// Whether the op is written as a call of its own name.
pub fn is_called(op: Op) -> bool {
    use Op::*;
    op.symbol().is_none()
        && !matches!(
            op,
            Const
                | Param
                | Value
                | Length
                | PowInt
                | CastRounded
                | Call
                | Element
                | Greatest
                | Least
        )
}

/// Whether the op is written `name<T>(…)`.
pub fn states_type(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Cast | CastSat
            | CastRounded
            | CastStochastic
            | ToWord
            | FromWord
            | Bitcast
            | Lookup
            | Splat
            | Series
            | FirstLanes
            | Extract
            | ConstVector
            | Poly
            | Vscale
            | Broadcast
    )
}

/// The built-in functions of the first release. A file's own function of any other name hides the
/// built-in one, so that no new built-in changes what a file means.
const RESERVED: &str = "abs all any bitcast bswap canonicalize cast cast_sat ceil copysign cos exp exp2 \
    extract extract_even extract_odd first_lanes floor fma insert interleave_hi interleave_lo lanes load \
    log log2 lookup max maximum min minimum poly pow reverse rint select series shuffle sin slot splat \
    sqrt store tanh trunc vector vscale xpow";

/// Whether a call of `name` means the built-in function even in a file that defines `name`.
pub fn is_reserved(name: &str) -> bool {
    RESERVED.split(' ').any(|word| word == name)
}

/// A count with its noun, such as `1 argument` or `2 arguments`, for messages.
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
