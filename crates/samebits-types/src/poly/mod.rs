//! Integers that depend on run-time parameters.

mod compare;
mod divide;
mod range;

use core::{array, fmt, hash::Hash, ops};

pub use range::PolyRange;

/// The polynomials that measure vectors: C0 + C1·X, where X is vscale - 1.
pub type Poly = PolyInt<2, i64>;

/// An integer type that can be the coefficient of a [`PolyInt`]: the primitives up to 64 bits.
pub trait Coefficient: Copy + Ord + Hash + Default + fmt::Debug + sealed::Widen {}

mod sealed {
    /// Sums and differences of coefficients are exact in `i128`, so that is where they are done.
    pub trait Widen: Into<i128> + TryFrom<i128> {}
}

/// C0 + C1·X1 + … with `N` coefficients of type `C`, where each X is a nonnegative integer that is
/// known only at run time.
///
/// ```
/// use samebits_types::PolyInt;
///
/// let size = PolyInt::<2, u16>::new([2, 2]);
/// assert!(size.maybe_le(4) && !size.known_le(4) && !size.ordered(4));
/// assert!(size.known_ne(5));
/// assert_eq!((size * 4).to_string(), "8 + 8X");
/// assert_eq!(size.eval(&[3]), Some(8));
/// ```
///
/// Whether one is less than another can depend on X, so there is no `<`:
///
/// ```compile_fail,E0369
/// # use samebits_types::PolyInt;
/// let (a, b) = (PolyInt::<2, u16>::new([2, 2]), PolyInt::<2, u16>::new([4, 0]));
/// let _ = a < b;
/// ```
///
/// `==` compares coefficients, and so means [`known_eq`](Self::known_eq).
///
/// With `N` = 1 it is a constant and converts without a check. Otherwise it does not:
///
/// ```
/// # use samebits_types::PolyInt;
/// assert_eq!(u16::from(PolyInt::<1, u16>::new([4])), 4);
/// ```
///
/// ```compile_fail,E0277
/// # use samebits_types::PolyInt;
/// assert_eq!(u16::from(PolyInt::<2, u16>::new([4, 0])), 4);
/// ```
///
/// The operators panic when a coefficient overflows, and each has a `checked_` twin.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct PolyInt<const N: usize, C>([C; N]);

macro_rules! coefficients {
    ($($int:ty)*) => {$(
        impl sealed::Widen for $int {}
        impl Coefficient for $int {}

        impl From<PolyInt<1, $int>> for $int {
            fn from(constant: PolyInt<1, $int>) -> Self {
                constant.0[0]
            }
        }
    )*};
}

coefficients!(i8 i16 i32 i64 u8 u16 u32 u64);

impl<const N: usize, C: Coefficient> PolyInt<N, C> {
    /// The polynomial with these coefficients, the constant term first.
    pub const fn new(coefficients: [C; N]) -> Self {
        const { assert!(N > 0, "a polynomial has a constant term") };
        Self(coefficients)
    }

    /// The coefficients, the constant term first.
    pub const fn coefficients(self) -> [C; N] {
        self.0
    }

    /// The value, if it does not depend on any X.
    pub fn to_constant(self) -> Option<C> {
        self.0[1..].iter().all(|&c| c == C::default()).then_some(self.0[0])
    }

    /// The value at X1, X2, …. `None` if it does not fit `C`, or `x` does not hold `N - 1` values.
    pub fn eval(self, x: &[u64]) -> Option<C> {
        if x.len() != N - 1 {
            return None;
        }
        let wide = self.wide();
        let mut terms = wide[1..].iter().zip(x);
        let sum = terms.try_fold(wide[0], |sum, (c, &x)| sum.checked_add(c.checked_mul(x.into())?));
        C::try_from(sum?).ok()
    }

    /// The same polynomial with another coefficient type, if it fits.
    pub fn convert<D: Coefficient>(self) -> Option<PolyInt<N, D>> {
        PolyInt::narrow(self.wide())
    }

    /// `self + other`, unless a coefficient overflows.
    pub fn checked_add(self, other: impl Into<Self>) -> Option<Self> {
        Self::narrow(sum(self.wide(), other.into().wide()))
    }

    /// `self - other`, unless a coefficient overflows.
    pub fn checked_sub(self, other: impl Into<Self>) -> Option<Self> {
        Self::narrow(difference(self.wide(), other.into().wide()))
    }

    /// `-self`, unless a coefficient overflows.
    pub fn checked_neg(self) -> Option<Self> {
        Self::narrow(self.wide().map(|c| -c))
    }

    /// `self * other`, unless a coefficient overflows or neither is a constant.
    pub fn checked_mul(self, other: impl Into<Self>) -> Option<Self> {
        let other = other.into();
        match (self.to_constant(), other.to_constant()) {
            (_, Some(factor)) => self.scaled(factor.into()),
            (Some(factor), _) => other.scaled(factor.into()),
            (None, None) => None,
        }
    }

    /// `self << count`, unless a coefficient overflows or `count` is 64 or more.
    pub fn checked_shl(self, count: u32) -> Option<Self> {
        self.scaled(1u64.checked_shl(count)?.into())
    }

    fn scaled(self, factor: i128) -> Option<Self> {
        // A product that saturates is far outside every coefficient type.
        Self::narrow(self.wide().map(|c| c.saturating_mul(factor)))
    }

    fn wide(self) -> [i128; N] {
        self.0.map(Into::into)
    }

    fn narrow(wide: [i128; N]) -> Option<Self> {
        let mut narrow = [C::default(); N];
        for (to, from) in narrow.iter_mut().zip(wide) {
            *to = C::try_from(from).ok()?;
        }
        Some(Self(narrow))
    }
}

fn sum<const N: usize>(a: [i128; N], b: [i128; N]) -> [i128; N] {
    array::from_fn(|i| a[i] + b[i])
}

fn difference<const N: usize>(a: [i128; N], b: [i128; N]) -> [i128; N] {
    array::from_fn(|i| a[i] - b[i])
}

impl<const N: usize, C: Coefficient> From<C> for PolyInt<N, C> {
    fn from(constant: C) -> Self {
        Self::new(array::from_fn(|i| if i == 0 { constant } else { C::default() }))
    }
}

impl<const N: usize, C: Coefficient> Default for PolyInt<N, C> {
    fn default() -> Self {
        Self::from(C::default())
    }
}

const OVERFLOW: &str = "a coefficient overflowed";

macro_rules! operator {
    ($trait:ident::$method:ident($right:ty) => $checked:ident) => {
        impl<const N: usize, C: Coefficient> ops::$trait<$right> for PolyInt<N, C> {
            type Output = Self;

            #[track_caller]
            fn $method(self, right: $right) -> Self {
                self.$checked(right).expect(OVERFLOW)
            }
        }
    };
}

operator!(Add::add(Self) => checked_add);
operator!(Add::add(C) => checked_add);
operator!(Sub::sub(Self) => checked_sub);
operator!(Sub::sub(C) => checked_sub);
operator!(Mul::mul(C) => checked_mul);
operator!(Shl::shl(u32) => checked_shl);

impl<const N: usize, C: Coefficient> ops::Neg for PolyInt<N, C> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        self.checked_neg().expect(OVERFLOW)
    }
}

impl<const N: usize, C: Coefficient> fmt::Display for PolyInt<N, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wide = self.wide();
        write!(f, "{}", wide[0])?;
        for (i, &c) in wide.iter().enumerate().skip(1).filter(|&(_, &c)| c != 0) {
            f.write_str(if c < 0 { " - " } else { " + " })?;
            if c.abs() != 1 {
                write!(f, "{}", c.abs())?;
            }
            if N == 2 { f.write_str("X")? } else { write!(f, "X{i}")? }
        }
        Ok(())
    }
}

impl<const N: usize, C: Coefficient> fmt::Debug for PolyInt<N, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
