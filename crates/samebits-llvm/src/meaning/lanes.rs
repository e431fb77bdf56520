//! LLVM's scalars and vectors, with what is known of each lane beside its value.

use std::fmt;

use samebits_graph::{Expr, Graph, Literal};
use samebits_types::{BF16, BOOL, F16, F32, I8, ScalarFloatMode, ScalarIntMode, Type, U8};

use super::logic::{bits, like, mask, nonzero, or, pick, resized, retyped, spread};

/// An integer or float type, or a vector of one. `i1` is held as `bool`, and any other integer
/// sign-extended in the narrowest signed type that has room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Data {
    pub ty: Type,
    /// The bits of one lane.
    pub width: u32,
}

impl Data {
    /// `width` is from 1 to 64.
    pub fn int(width: u32) -> Self {
        let container = ScalarIntMode::unsigned_of_width(width.next_power_of_two().max(8));
        let element = container.filter(|_| width > 1).map_or(BOOL, |int| int.signed().into());
        Self { ty: element.into(), width }
    }

    pub fn float(format: ScalarFloatMode) -> Self {
        Self { ty: format.into(), width: format.bit_size() }
    }

    pub fn format(self) -> Option<ScalarFloatMode> {
        self.ty.element().float()
    }

    pub fn is_float(self) -> bool {
        self.format().is_some()
    }

    /// This element with the lanes of `shape`.
    pub fn shaped(self, shape: Type) -> Self {
        Self { ty: shape.with_element(self.ty.element()), ..self }
    }

    pub fn lane(self) -> Self {
        self.shaped(BOOL.into())
    }

    /// Integers of this width and shape.
    pub fn as_int(self) -> Self {
        Self::int(self.width).shaped(self.ty)
    }

    /// The lanes at vscale 1.
    pub fn count(self) -> usize {
        self.ty.lanes_at(1)
    }

    /// The bits of all lanes at vscale 1.
    pub fn bit_size(self) -> u64 {
        self.count() as u64 * u64::from(self.width)
    }

    /// The low `width` bits.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    /// How a lane with these low bits is held.
    pub fn held(self, low_bits: u64) -> u64 {
        let spare = 64 - self.width;
        ((low_bits << spare) as i64 >> spare) as u64 & self.ty.element().mask()
    }

    /// The low bits of `x`, an integer of any type, as an integer of this one.
    pub fn wrap(self, x: Expr<'_>) -> Expr<'_> {
        let element = self.ty.element();
        match element.precision() - self.width {
            _ if x.constant().is_some() => {
                let wide = resized(x, ScalarIntMode::I64).constant().unwrap_or(0);
                bits(x, self.ty, self.held(wide))
            }
            _ if element == BOOL => (x & 1).differs(0),
            0 => resized(x, element),
            spare => resized(x, element) << spare >> spare,
        }
    }
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = match self.format() {
            None => format!("i{}", self.width),
            Some(F16) => "half".into(),
            Some(BF16) => "bfloat".into(),
            Some(F32) => "float".into(),
            Some(_) => "double".into(),
        };
        match (self.ty.is_vector(), self.ty.is_scalable()) {
            (false, _) => f.write_str(&element),
            (true, false) => write!(f, "<{} x {element}>", self.count()),
            (true, true) => write!(f, "<vscale x {} x {element}>", self.count()),
        }
    }
}

/// A value of a [`Data`] type. Each other node has the same lanes.
#[derive(Clone, Copy)]
pub struct Lanes<'g> {
    /// One value that it may have.
    pub value: Expr<'g>,
    pub width: u32,
    pub poison: Expr<'g>,
    /// The bits that may be otherwise, as an integer of the same width. It may have too many.
    pub nondet: Expr<'g>,
    /// Where the nondeterministic bits may come from `undef`, rather than from `freeze` or a NaN.
    pub undef: Expr<'g>,
    /// Where the value is a NaN, the bits that may be otherwise as long as it stays one. It has the
    /// type of `nondet`.
    pub nan_bits: Expr<'g>,
}

impl<'g> Lanes<'g> {
    /// A value that is nothing but itself.
    pub fn exact(value: Expr<'g>, width: u32) -> Self {
        let none = bits(value, value.ty().with_element(BOOL), 0);
        let nondet = bits(value, Data::int(width).shaped(value.ty()).ty, 0);
        Self { value, width, poison: none, nondet, undef: none, nan_bits: nondet }
    }

    pub fn constant(graph: &'g Graph, data: Data, low_bits: u64) -> Self {
        Self::exact(graph.constant(data.ty, Literal::Bits(data.held(low_bits))), data.width)
    }

    pub fn poison(graph: &'g Graph, data: Data) -> Self {
        let zero = Self::constant(graph, data, 0);
        zero.poisoned(like(zero.poison, 1))
    }

    /// A value in which each lane may depend on every bit of that lane of `operands`.
    pub fn derived(value: Expr<'g>, width: u32, operands: &[Self]) -> Self {
        let result = Self::exact(value, width);
        let union = |part: fn(Self) -> Expr<'g>| {
            operands.iter().fold(result.poison, |all, &x| or(all, spread(part(x), value.ty())))
        };
        let nondet = mask(union(Self::is_nondet), result.nondet.ty());
        Self { poison: union(|x| x.poison), undef: union(|x| x.undef), nondet, ..result }
    }

    pub fn data(self) -> Data {
        Data { ty: self.value.ty(), width: self.width }
    }

    pub fn parts(self) -> [Expr<'g>; 5] {
        [self.value, self.poison, self.nondet, self.undef, self.nan_bits]
    }

    pub fn from_parts([value, poison, nondet, undef, nan_bits]: [Expr<'g>; 5], width: u32) -> Self {
        Self { value, width, poison, nondet, undef, nan_bits }
    }

    /// `false` in every lane.
    pub fn no_lanes(self) -> Expr<'g> {
        like(self.poison, 0)
    }

    pub fn is_nondet(self) -> Expr<'g> {
        nonzero(self.nondet)
    }

    /// The low bits of every lane, if it is one well-defined constant.
    pub fn known(self) -> Option<u64> {
        let is_exact = self.poison.constant() == Some(0) && self.nondet.constant() == Some(0);
        self.value.constant().filter(|_| is_exact).map(|bits| bits & self.data().mask())
    }

    pub fn poisoned(self, condition: Expr<'g>) -> Self {
        Self { poison: or(self.poison, spread(condition, self.value.ty())), ..self }
    }

    /// The nondeterministic bits as a value of their own.
    pub fn nondet_bits(self) -> Self {
        Self { value: self.nondet, ..self }
    }

    /// An integer as a signed number.
    pub fn signed(self) -> Expr<'g> {
        if self.width == 1 {
            mask(self.value, self.value.ty().with_element(I8))
        } else {
            self.value
        }
    }

    /// An integer as an unsigned number.
    pub fn unsigned(self) -> Expr<'g> {
        let (x, unsigned) = (self.value, self.value.element().bits_type());
        match x.constant() {
            Some(value) => bits(x, x.ty().with_element(unsigned), value & self.data().mask()),
            None if self.width == 1 => x.cast(U8),
            None if self.width == unsigned.bit_size() => retyped(x, unsigned),
            None => retyped(x, unsigned) & self.data().mask(),
        }
    }

    pub fn number(self, is_signed: bool) -> Expr<'g> {
        if is_signed { self.signed() } else { self.unsigned() }
    }

    /// `a` where `condition`, which is well defined, is true, and else `b`.
    pub fn merge(condition: Expr<'g>, a: Self, b: Self) -> Self {
        let (x, y) = (a.parts(), b.parts());
        Self::from_parts(std::array::from_fn(|i| pick(condition, x[i], y[i])), a.width)
    }
}
