//! The built-in rules. `cargo xtask verify` checks each one that is listed here.

// A pattern spells out the very expressions that these lints call pointless.
#![allow(clippy::eq_op, clippy::erasing_op)]

mod canonicalize;
mod cast;
mod float;
mod integer;
mod select;

use std::sync::LazyLock;

use samebits_graph::{Matcher, Rule, rule, rules};
use samebits_types::Type;

/// The built-in rules, which are exact wherever their guards and their needs are met.
pub fn rules() -> &'static Matcher {
    static RULES: LazyLock<Matcher> = LazyLock::new(|| {
        let lists = [
            canonicalize::all(),
            float::all(),
            integer::arithmetic(),
            integer::bitwise(),
            integer::comparisons(),
            select::all(),
            cast::all(),
            permutes(),
        ];
        Matcher::new(lists.into_iter().flatten())
    });
    &RULES
}

/// Whether the first capture is a float.
fn floats<const N: usize>(types: [Type; N]) -> bool {
    types[0].element().float().is_some()
}

/// Whether the first capture is an integer or a `bool`.
fn not_floats<const N: usize>(types: [Type; N]) -> bool {
    !floats(types)
}

fn permutes() -> Vec<Rule> {
    rules![
        rule("reverse-reverse", |[v]| v.reverse().reverse(), |[v]| v),
        rule(
            "even-of-interleaved",
            |[a, b]| a.interleave_lo(b).extract_even(a.interleave_hi(b)),
            |[a, _]| a
        ),
        rule(
            "odd-of-interleaved",
            |[a, b]| a.interleave_lo(b).extract_odd(a.interleave_hi(b)),
            |[_, b]| b
        ),
        rule(
            "low-of-extracted",
            |[a, b]| a.extract_even(b).interleave_lo(a.extract_odd(b)),
            |[a, _]| a
        ),
        rule(
            "high-of-extracted",
            |[a, b]| a.extract_even(b).interleave_hi(a.extract_odd(b)),
            |[_, b]| b
        ),
    ]
}
