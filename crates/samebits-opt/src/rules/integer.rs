//! Rules for integers, which wrap, and for `bool`s.

use samebits_graph::{Expr, Literal, Rule, rule, rules};

use super::not_floats;
use crate::Guard;

fn zero(like: Expr<'_>) -> Expr<'_> {
    like.literal(Literal::Bits(0))
}

fn ones(like: Expr<'_>) -> Expr<'_> {
    like.literal(Literal::Bits(like.element().mask()))
}

fn log2(c: Expr<'_>) -> u32 {
    c.constant().map_or(0, u64::trailing_zeros) % c.element().bit_size()
}

pub(super) fn arithmetic() -> Vec<Rule> {
    rules![
        rule("int-add-zero", |[x]| x + 0, |[x]| x),
        rule("int-sub-zero", |[x]| x - 0, |[x]| x),
        rule("int-zero-sub", |[x]| 0 - x, |[x]| -x),
        rule("int-mul-one", |[x]| x * 1, |[x]| x),
        rule("int-mul-zero", |[x]| x * 0, |[x]| zero(x)),
        rule("int-mul-minus-one", |[x]| x * -1, |[x]| -x),
        rule("int-div-one", |[x]| x / 1, |[x]| x),
        rule("int-div-zero", |[x]| x / 0, |[x]| zero(x)),
        rule("int-rem-zero", |[x]| x % 0, |[x]| x),
        rule("int-sub-self", |[x]| x - x, |[x]| zero(x)).for_types(not_floats),
        rule("int-add-sub", |[x, y]| (x + y) - y, |[x, _]| x).for_types(not_floats),
        rule("int-sub-add", |[x, y]| (x - y) + y, |[x, _]| x).for_types(not_floats),
        rule("int-neg-sub", |[x, y]| -(x - y), |[x, y]| y - x).for_types(not_floats),
        rule(
            "int-add-constants",
            |[x, c, d]| (x + c.constant()) + d.constant(),
            |[x, c, d]| x + (c + d)
        )
        .for_types(not_floats),
        rule(
            "int-mul-constants",
            |[x, c, d]| (x * c.constant()) * d.constant(),
            |[x, c, d]| x * (c * d)
        )
        .for_types(not_floats),
        rule("int-div-power-of-two", |[x, c]| x / c.constant(), |[x, c]| x >> log2(c))
            .for_types(not_floats)
            .given(Guard::PowerOfTwo(1))
            .given(Guard::NotNegative(0)),
        rule("int-rem-power-of-two", |[x, c]| x % c.constant(), |[x, c]| x & (c - 1))
            .given(Guard::PowerOfTwo(1))
            .given(Guard::NotNegative(0)),
        rule("int-abs-positive", |[x]| x.abs(), |[x]| x)
            .for_types(not_floats)
            .given(Guard::NotNegative(0)),
        rule("int-min-self", |[x]| x.min(x), |[x]| x).for_types(not_floats),
        rule("int-max-self", |[x]| x.max(x), |[x]| x).for_types(not_floats),
    ]
}

pub(super) fn bitwise() -> Vec<Rule> {
    rules![
        rule("and-self", |[x]| x & x, |[x]| x),
        rule("or-self", |[x]| x | x, |[x]| x),
        rule("xor-self", |[x]| x ^ x, |[x]| zero(x)),
        rule("and-zero", |[x]| x & Literal::Bits(0), |[x]| zero(x)),
        rule("or-zero", |[x]| x | Literal::Bits(0), |[x]| x),
        rule("xor-zero", |[x]| x ^ Literal::Bits(0), |[x]| x),
        rule("and-ones", |[x]| x & -1, |[x]| x),
        rule("or-ones", |[x]| x | -1, |[x]| ones(x)),
        rule("xor-ones", |[x]| x ^ -1, |[x]| !x),
        rule("and-true", |[x]| x & true, |[x]| x),
        rule("or-true", |[x]| x | true, |[x]| ones(x)),
        rule("xor-true", |[x]| x ^ true, |[x]| !x),
        rule("not-not", |[x]| !!x, |[x]| x),
        rule("and-not-self", |[x]| x & !x, |[x]| zero(x)),
        rule("or-not-self", |[x]| x | !x, |[x]| ones(x)),
        rule("xor-xor", |[x, y]| (x ^ y) ^ y, |[x, _]| x),
        rule("and-or", |[x, y]| x & (x | y), |[x, _]| x),
        rule("or-and", |[x, y]| x | (x & y), |[x, _]| x),
        rule(
            "and-constants",
            |[x, c, d]| (x & c.constant()) & d.constant(),
            |[x, c, d]| x & (c & d)
        ),
        rule("and-needless", |[x, c]| x & c.constant(), |[x, _]| x).given(Guard::WithinMask(0, 1)),
        rule("shl-zero", |[x]| x << 0, |[x]| x),
        rule("shr-zero", |[x]| x >> 0, |[x]| x),
        rule("bswap-bswap", |[x]| x.bswap().bswap(), |[x]| x),
        rule("bswap-byte", |[x]| x.bswap(), |[x]| x).for_types(|[x]| x.element().size() == 1),
    ]
}

pub(super) fn comparisons() -> Vec<Rule> {
    rules![
        rule("int-le-self", |[x, all]| all.is(x.le(x)), |[_, all]| ones(all)).for_types(not_floats),
        rule("not-eq", |[x, y]| !x.equals(y), |[x, y]| x.differs(y)),
        rule("not-ne", |[x, y]| !x.differs(y), |[x, y]| x.equals(y)),
        rule("int-not-lt", |[x, y]| !x.lt(y), |[x, y]| y.le(x)).for_types(not_floats),
        rule("int-not-le", |[x, y]| !x.le(y), |[x, y]| y.lt(x)).for_types(not_floats),
        rule("eq-true", |[x]| x.equals(true), |[x]| x),
        rule("eq-false", |[x]| x.equals(false), |[x]| !x),
    ]
}
