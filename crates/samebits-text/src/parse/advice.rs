//! What to write in place of a habit from NumPy or C.

use samebits_source::Fault;

use crate::lexer::{Kind, Lexer};

/// For a function that there is not.
pub(super) fn for_function(name: &str) -> Option<String> {
    let own = match name {
        "where" => "select(c, a, b)",
        "clip" => "clamp(x, lo, hi)",
        "arange" => "indices(n)",
        "power" => "pow(x, y)",
        "mean" => "sum(x) / cast<T>(n)",
        "zeros" | "ones" | "full" => "broadcast<T[n]>(0)",
        "len" | "size" => return Some("the `n` of a parameter's type `T[n]` is its length".into()),
        "arctan2" | "arctan" | "arcsin" | "arccos" | "arcsinh" | "arccosh" | "arctanh" => {
            &format!("a{}(…)", &name[3..])
        }
        _ if name.parse::<samebits_types::Type>().is_ok() => &format!("cast<{name}>(x)"),
        _ => return None,
    };
    Some(format!("write `{own}`"))
}

/// Fails at the next token, which follows a value, if that starts an operator of another language.
pub(super) fn check_operator(lexer: &Lexer<'_>) -> Result<(), Fault> {
    let advice = match (lexer.peek().text, || lexer.peek_second().text) {
        (".", _) => "a value has no methods or fields; call a function, as in `sum(x)`",
        ("@", _) => "there is no `@`; write `matmul(a, b)`",
        ("*", second) if second() == "*" => "there is no `**`; write `pow(x, y)`",
        _ => return Ok(()),
    };
    Err(lexer.peek().span.fault(advice))
}

/// For a statement that starts with a name, and goes on with what `lexer` has.
pub(super) fn for_statement(lexer: &Lexer<'_>) -> &'static str {
    match (lexer.peek().text, lexer.peek_second().text) {
        ("[", _) => "; to change one element, write `x = select(indices(n) == i, value, x)`",
        ("+" | "-" | "*" | "/", "=") => "; for `x += y`, write `x = x + y`",
        _ => "",
    }
}

/// Fails if the index that `lexer` is at is a slice.
pub(super) fn check_index(lexer: &Lexer<'_>) -> Result<(), Fault> {
    let mut ahead = *lexer;
    let first = ahead.take();
    // A name after the colon may be the type of a literal.
    let is_open = ahead.eat(":") && ahead.peek().kind != Kind::Word;
    match first.text == ":" || is_open {
        true => Err(first
            .span
            .fault("there are no slices; index with an array, as in `x[indices(n) + 1]`")),
        false => Ok(()),
    }
}
