//! Powers of integers, by repeated squaring.

use std::ops::{Add, Mul, Neg, Shl, Sub};

use ibig::IBig;
use ibig::ops::Abs;
use samebits_facts::facts;
use samebits_graph::{Expr, Literal};
use samebits_types::{I64, ScalarIntMode, ScalarMode, U64};

use crate::Error;

/// The exponent of [`xpow_int`]: an integer node, a literal, or an untyped expression of those.
///
/// The operators here compute on true integers, where those of nodes wrap. A literal is exact at any
/// size. An expression gets `i64` or `u64`, whichever holds its bounds, and is refused if neither does.
///
/// ```
/// use samebits_graph::Graph;
/// use samebits_math::{Exponent, xpow_int};
/// use samebits_types::{U8, U16, U64};
///
/// let graph = Graph::new("f");
/// let (x, small, any) = (graph.param("x", U16), graph.param("a", U8), graph.param("b", U64));
/// assert!(xpow_int(x, Exponent::from(1) << 200, U16).is_ok());
/// assert!(xpow_int(x, Exponent::from(small) * 1000 - 1, U16).is_ok());
/// assert!(xpow_int(x, Exponent::from(any) + 1, U16).is_err());
/// ```
#[derive(Clone, Debug)]
pub struct Exponent<'g>(Result<Bounded<'g>, Error>);

#[derive(Clone, Debug)]
struct Bounded<'g> {
    /// A node with its value, or at least with the low 64 bits. `None` for a literal.
    node: Option<Expr<'g>>,
    low: IBig,
    high: IBig,
}

impl<'g> From<Expr<'g>> for Exponent<'g> {
    fn from(node: Expr<'g>) -> Self {
        let range = node.element().int().and(facts(node).integer_range());
        let (low, high) = match range {
            Some(range) => range.into_inner(),
            None => return Self(Err(Error::of_type("xpow_int", "integer exponents", node.ty()))),
        };
        Self(Ok(Bounded { node: Some(node), low: low.into(), high: high.into() }))
    }
}

impl Exponent<'_> {
    fn literal(value: IBig) -> Self {
        Self(Ok(Bounded { node: None, low: value.clone(), high: value }))
    }
}

macro_rules! literals {
    ($($int:ty)*) => {$(
        impl From<$int> for Exponent<'_> {
            fn from(value: $int) -> Self {
                Self::literal(value.into())
            }
        }
    )*};
}

literals!(i32 u32 i64 u64 i128 u128);

/// The low 64 bits of `value`, in two's complement.
fn low_bits(value: &IBig) -> u64 {
    u64::try_from(value & IBig::from(u64::MAX)).expect("it was masked")
}

impl<'g> Bounded<'g> {
    /// For an operation whose extremes are at the corners.
    fn combine(
        self,
        other: Self,
        exact: fn(&IBig, &IBig) -> IBig,
        wrapping: fn(Expr<'g>, Expr<'g>) -> Expr<'g>,
    ) -> Result<Self, Error> {
        let node = match (self.node, other.node) {
            (Some(a), Some(b)) => {
                check_alike(a, b)?;
                Some(wrapping(a.cast(U64), b.cast(U64)))
            }
            (Some(a), None) => Some(wrapping(a.cast(U64), other.word_beside(a))),
            (None, b) => b.map(|b| wrapping(self.word_beside(b), b.cast(U64))),
        };
        let mut corners = [&self.low, &self.high]
            .map(|a| [&other.low, &other.high].map(|b| exact(a, b)))
            .concat();
        corners.sort();
        Ok(Self { node, low: corners[0].clone(), high: corners[3].clone() })
    }

    fn word_beside(&self, node: Expr<'g>) -> Expr<'g> {
        node.cast(U64).literal(Literal::Bits(low_bits(&self.low)))
    }

    /// A node with the lanes of `base` that gives the same powers.
    fn typed(self, base: Expr<'g>) -> Result<Expr<'g>, Error> {
        let holds = |int: &ScalarIntMode| {
            self.low >= int.min_value().into() && self.high <= int.max_value().into()
        };
        let Some(node) = self.node.filter(|_| self.low != self.high) else {
            // The powers of an odd number repeat every 2^62, and those of an even one end at 0.
            let period = IBig::from(1u64 << 62);
            let size = (&self.low).abs();
            let size = if size < period { size } else { size % &period + period };
            let value = i128::from(low_bits(&size)) * if self.low < IBig::from(0) { -1 } else { 1 };
            return Ok(base.graph().constant(base.ty().with_element(I64), value));
        };
        check_alike(base, node)?;
        let int = node.element().int().into_iter().chain([I64, U64]).find(holds);
        Ok(node.cast(int.ok_or(Error::Exponent)?))
    }
}

fn check_alike(a: Expr<'_>, b: Expr<'_>) -> Result<(), Error> {
    let is_alike = std::ptr::eq(a.graph(), b.graph()) && a.ty().same_shape(b.ty());
    let expected = "nodes of one graph with the same lanes";
    if is_alike { Ok(()) } else { Err(Error::of_type("xpow_int", expected, b.ty())) }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<'g, T: Into<Self>> $trait<T> for Exponent<'g> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self(self.0.and_then(|a| a.combine(other.into().0?, |a, b| a.$method(b), Expr::$method)))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul);

impl Neg for Exponent<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}

impl Shl<u16> for Exponent<'_> {
    type Output = Self;

    fn shl(self, count: u16) -> Self {
        self * Self::literal(IBig::from(1) << usize::from(count))
    }
}

/// `base` to the power `exponent` in the integer type `ty`, wrapping as repeated products do. It is
/// `None` if `ty` is not an integer type.
///
/// A negative exponent gives 0, except that a base of 1 gives 1, and in a signed type a base of -1
/// gives -1 or 1 as the exponent is odd or even.
pub fn xpow_int<'g>(
    base: Expr<'g>,
    exponent: impl Into<Exponent<'g>>,
    ty: impl Into<ScalarMode>,
) -> Result<Option<Expr<'g>>, Error> {
    let Some(int) = ty.into().int() else { return Ok(None) };
    if base.element().pointer().is_some() {
        return Err(Error::of_type("xpow_int", "numbers", base.ty()));
    }
    let exponent = exponent.into().0?.typed(base)?;
    Ok(power(if base.element() == int.into() { base } else { base.cast(int) }, exponent))
}

/// `None` unless both are integers.
pub(crate) fn power<'g>(base: Expr<'g>, exponent: Expr<'g>) -> Option<Expr<'g>> {
    let (int, range) = (base.element().int()?, facts(exponent).integer_range()?);
    // The powers of an odd number repeat within half the range of its type.
    let period = 1i128 << (int.bit_size() - 1);
    let wrapping = if range.start() == range.end() {
        let size = range.end().abs();
        of_constant(base, if size < period { size } else { size % period + period })
    } else if *range.end() < 2 * period {
        // A negative exponent needs only its last bit.
        of_low_bits(base, exponent, range.end().max(&1).ilog2() + 1)
    } else {
        let reduced = exponent.lt(period).select(exponent, exponent | period);
        of_low_bits(base, reduced, int.bit_size())
    };
    let is_unit = if int.is_signed() { base.abs() } else { base }.equals(1);
    Some(match (*range.start() < 0, *range.end() < 0) {
        (false, _) => wrapping,
        (true, true) => is_unit.select(wrapping, 0),
        (true, false) => (is_unit | exponent.ge(0)).select(wrapping, 0),
    })
}

fn squares(base: Expr<'_>) -> impl Iterator<Item = Expr<'_>> {
    std::iter::successors(Some(base), |&square| Some(square * square))
}

fn of_constant(base: Expr<'_>, exponent: i128) -> Expr<'_> {
    let places = (0..i128::BITS - exponent.leading_zeros()).zip(squares(base));
    let factors = places.filter(|(place, _)| exponent >> place & 1 == 1).map(|pair| pair.1);
    factors.reduce(Mul::mul).unwrap_or(base.literal(1))
}

fn of_low_bits<'g>(base: Expr<'g>, exponent: Expr<'g>, count: u32) -> Expr<'g> {
    let is_set = |place: u32| (exponent & Literal::Bits(1 << place)).differs(0);
    let factors =
        (0..count).zip(squares(base)).map(|(place, square)| is_set(place).select(square, 1));
    factors.reduce(Mul::mul).expect("an exponent has a bit")
}
