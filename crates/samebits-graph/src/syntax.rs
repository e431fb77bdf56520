//! How tightly operators bind, as in Rust. Greater is tighter.

/// Comparisons, which do not chain.
pub(crate) const COMPARISON: u8 = 1;
/// `-x` and `!x`.
pub(crate) const PREFIX: u8 = 8;
/// Names, literals, calls and parentheses.
pub(crate) const ATOM: u8 = 9;

pub(crate) fn of_infix(symbol: &str) -> Option<u8> {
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
