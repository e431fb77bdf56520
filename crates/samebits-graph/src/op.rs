//! The operations. `docs/architecture.md` says what a new one needs.

use std::fmt;

/// How an op's result type follows from its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Typing {
    /// Integers or floats, all of the result's type.
    Numbers,
    /// Integers, all of the result's type.
    Integers,
    /// Integers or `bool`s, all of the result's type.
    Bits,
    /// Floats, all of the result's type.
    Floats,
    /// Like `Floats`, for the functions that mean their correctly rounded value.
    Math,
    /// Vectors, all of the result's type.
    Permute,
    /// Two of one type, giving `bool` lanes.
    Compare,
    /// A rule of its own.
    Own,
}

macro_rules! ops {
    ($($(#[$about:meta])* $view:ident($group:ident) {
        $($(#[$doc:meta])* $op:ident $name:expr, $arity:expr, $typing:ident;)*
    })*) => {
        /// What a pure node computes. To handle every op, match on its [`view`](Self::view).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Op {
            $($($(#[$doc])* $op,)*)*
        }

        /// An op, sorted into its group. This enum and those in it are exhaustive: when a release adds
        /// an op, a `match` on them stops compiling, where a wildcard over [`Op`] would hide it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum View {
            $($(#[$about])* $view($group),)*
        }

        $(
            $(#[$about])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum $group {
                $($(#[$doc])* $op,)*
            }

            impl $group {
                /// Every op of the group.
                pub const ALL: &[Self] = &[$(Self::$op),*];

                /// The op of the same name.
                pub const fn op(self) -> Op {
                    match self { $(Self::$op => Op::$op,)* }
                }
            }
        )*

        impl Op {
            /// Every op. `ALL[op as usize]` is `op`.
            pub const ALL: &[Self] = &[$($(Self::$op,)*)*];

            /// The op, sorted into its group.
            #[inline]
            pub const fn view(self) -> View {
                match self { $($(Self::$op => View::$view($group::$op),)*)* }
            }

            /// The op's name. For an op that is written as a call, this is its spelling.
            pub const fn name(self) -> &'static str {
                match self { $($(Self::$op => $name,)*)* }
            }

            /// The op with this name.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($($name => Some(Self::$op),)*)* _ => None }
            }

            /// The number of operands.
            #[inline]
            pub const fn arity(self) -> usize {
                match self { $($(Self::$op => $arity,)*)* }
            }

            #[inline]
            pub(crate) const fn typing(self) -> Typing {
                match self { $($(Self::$op => Typing::$typing,)*)* }
            }
        }
    };
}

macro_rules! table {
($($(#[$doc:meta])* $op:ident $name:ident $single:ident($($operand:ident),*);)*) => { ops! {
/// An op with no operands.
Leaf(Leaf) {
    /// A constant, the same in every lane. It has [`Attr::Bits`](crate::Attr::Bits).
    Const "const", 0, Own;
    /// A fixed vector of constants. It has [`Attr::Table`](crate::Attr::Table).
    ConstVector "vector", 0, Own;
    /// The integer C0 + C1·(vscale - 1), wrapped. It has [`Attr::Poly`](crate::Attr::Poly).
    Poly "poly", 0, Own;
    /// The vector length in units of 128 bits.
    Vscale "vscale", 0, Own;
    /// The parameter at [`Attr::Index`](crate::Attr::Index).
    Param "param", 0, Own;
    /// A value that a statement defines: what was loaded, a loop's index, or a carried value.
    Value "value", 0, Own;
    /// The address of the private slot at [`Attr::Index`](crate::Attr::Index).
    Slot "slot", 0, Own;
    /// The `u64` length that the parameters' types call [`Attr::Name`](crate::Attr::Name).
    Length "length", 0, Own;
}

/// An op that works lane by lane. Only a bitcast may change the number of lanes.
Lanewise(Lanewise) {
    /// `a + b`. Integers wrap.
    Add "add", 2, Numbers;
    /// `a - b`.
    Sub "sub", 2, Numbers;
    /// `a * b`.
    Mul "mul", 2, Numbers;
    /// `a / b`. On integers it truncates, `a / 0` is 0, and `MIN / -1` is `MIN`.
    Div "div", 2, Numbers;
    /// `a % b`, with the sign of `a`. `a % 0` is `a`.
    Rem "rem", 2, Integers;
    /// `-a`. On floats it changes only the sign.
    Neg "neg", 1, Numbers;
    /// The magnitude. On floats it changes only the sign, and `abs(MIN)` is `MIN`.
    Abs "abs", 1, Numbers;
    /// The lesser. It ignores a NaN, and -0 is below +0.
    Min "min", 2, Numbers;
    /// The greater. It ignores a NaN, and +0 is above -0.
    Max "max", 2, Numbers;

    /// `a & b`.
    And "and", 2, Bits;
    /// `a | b`.
    Or "or", 2, Bits;
    /// `a ^ b`.
    Xor "xor", 2, Bits;
    /// `!a`.
    Not "not", 1, Bits;
    /// `a << b`, with `b` modulo the width.
    Shl "shl", 2, Integers;
    /// `a >> b`, with `b` modulo the width. It is arithmetic on signed types.
    Shr "shr", 2, Integers;
    /// The bytes in reverse order.
    Bswap "bswap", 1, Integers;

    /// `a == b`.
    Eq "eq", 2, Compare;
    /// `a != b`, which is true for a NaN.
    Ne "ne", 2, Compare;
    /// `a < b`, and `b > a`.
    Lt "lt", 2, Compare;
    /// `a <= b`, and `b >= a`.
    Le "le", 2, Compare;
    /// `b` if `a`, else `c`. One `bool` may choose between whole vectors. It may have
    /// [`Attr::Rare`](crate::Attr::Rare).
    Select "select", 3, Own;

    /// `a * b + c`, rounded once.
    Fma "fma", 3, Floats;
    /// The correctly rounded square root.
    Sqrt "sqrt", 1, Floats;
    /// `a` with the sign of `b`.
    CopySign "copysign", 2, Floats;
    /// The lesser, or NaN if either is.
    Minimum "minimum", 2, Floats;
    /// The greater, or NaN if either is.
    Maximum "maximum", 2, Floats;
    /// Rounds to an integral value, towards -∞.
    Floor "floor", 1, Floats;
    /// Rounds to an integral value, towards +∞.
    Ceil "ceil", 1, Floats;
    /// Rounds to an integral value, towards zero.
    Trunc "trunc", 1, Floats;
    /// Rounds to the nearest integral value, ties to even.
    Rint "rint", 1, Floats;
    /// `a * 1.0`: quiets a NaN, and flushes as the mode says.
    Canonicalize "canonicalize", 1, Floats;

    /// `exp2(b * log2(abs(a)))`, which is quick but loses accuracy as the result leaves 1. A
    /// negative `a` gives NaN unless it is -∞ or `b` is an integer, and a negative result if `b` is
    /// odd. Any `a` to the power 0 is 1. A narrow float is cast to f32 and back.
    XPow "xpow", 2, Math;
    /// An estimate of 1 / `a`. It is correctly rounded, unless a target lists it as an instruction of its own.
    RcpEstimate "rcp_estimate", 1, Math;
    /// The same for 1 / √`a`.
    RsqrtEstimate "rsqrt_estimate", 1, Math;
    /// The integer `a` to the power `b`, which may be of another integer type. It wraps. A negative `b`
    /// gives 0, unless `a` is 1 or -1. It is spelled `pow`.
    PowInt "pow_int", 2, Own;

    /// The same number in another type, rounded once. Integers wrap; float to integer truncates and
    /// saturates, with NaN as 0.
    Cast "cast", 1, Own;
    /// Like `Cast`, but what is out of range becomes the nearest finite value.
    CastSat "cast_sat", 1, Own;
    /// A `Cast` or a `CastSat` from or to a float, in the direction of [`Attr::Rounding`](crate::Attr::Rounding).
    CastRounded "cast_rounded", 1, Own;
    /// Like `Cast` from or to a float, but it rounds away from zero if the dropped fraction of a last place, plus the
    /// `u32` `b` over 2^32, is at least 1.
    CastStochastic "cast_stochastic", 2, Own;
    /// The bits of the number `a` in a wider unsigned integer, with zeros above them.
    ToWord "to_word", 1, Own;
    /// The narrower number that has the low bits of the unsigned integer `a`.
    FromWord "from_word", 1, Own;
    /// The same bits in another type. If the lane count changes, it is a store and a load in the
    /// order of [`Attr::Order`](crate::Attr::Order), or else in the machine's.
    Bitcast "bitcast", 1, Own;
    /// The entry of [`Attr::Table`](crate::Attr::Table) at index `a`, which is clamped.
    Lookup "lookup", 1, Own;
    /// The [`Attr::Callee`](crate::Attr::Callee) of `a` and `b` where `c` is true, and zero bits
    /// elsewhere. For a subroutine of one parameter, `b` is `a`.
    Call "call", 3, Own;
}

/// A math function, which means its correctly rounded value in each lane.
Math(MathFunction) {
    $($(#[$doc])* $op stringify!($name), [$(stringify!($operand)),*].len(), Math;)*
}

/// An op that moves, numbers or combines lanes, or moves a pointer.
CrossLane(CrossLane) {
    /// The pointer `a` moved by `b` bytes.
    Offset "offset", 2, Own;
    /// A vector with the scalar `a` in every lane.
    Splat "splat", 1, Own;
    /// An integer vector whose lane `i` is `a + i * b`.
    Series "series", 2, Own;
    /// A mask that is true in the lanes whose index is below the `u64` `a`.
    FirstLanes "first_lanes", 1, Own;
    /// The first half of `a0, b0, a1, b1, …`.
    InterleaveLo "interleave_lo", 2, Permute;
    /// The second half of `a0, b0, a1, b1, …`.
    InterleaveHi "interleave_hi", 2, Permute;
    /// The even lanes of `a` followed by `b`.
    ExtractEven "extract_even", 2, Permute;
    /// The odd lanes of `a` followed by `b`.
    ExtractOdd "extract_odd", 2, Permute;
    /// The lanes in reverse order.
    Reverse "reverse", 1, Permute;
    /// The lanes of the fixed vectors `a` followed by `b` that [`Attr::Table`](crate::Attr::Table)
    /// lists.
    Shuffle "shuffle", 2, Own;
    /// The lane or subvector of `a` that starts at lane [`Attr::Poly`](crate::Attr::Poly).
    Extract "extract", 1, Own;
    /// `a` with the lane or subvector `b` put at lane [`Attr::Poly`](crate::Attr::Poly).
    Insert "insert", 2, Own;
    /// Whether any lane of a mask is true.
    Any "any", 1, Own;
    /// Whether every lane of a mask is true.
    All "all", 1, Own;
}

/// An op that makes or rearranges an array.
Array(ArrayOp) {
    /// The `u64` array 0, 1, 2 and so on.
    Indices "indices", 0, Own;
    /// `a`, repeated along each dimension that it lacks or that has the length 1.
    Broadcast "broadcast", 1, Own;
    /// An array of `m` elements as a matrix of `m` rows and one column.
    Column "column", 1, Own;
    /// A matrix with its rows as columns.
    Transpose "transpose", 1, Own;
    /// The element or row of `a` at each index of `b`, which is clamped. An empty array gives zero.
    Element "element", 2, Own;
}

/// An op that combines the last dimension of an array, or the lanes of a vector.
Reduction(Reduction) {
    /// The exact sum, rounded once to the result's type. Integers are cast to that, and wrap.
    Sum "sum", 1, Own;
    /// The same for the exact products of `a` and `b`.
    Dot "dot", 2, Own;
    /// The same for each row of `a` with each column of the matrix `b`.
    MatMul "matmul", 2, Own;
    /// The greatest. It ignores NaNs, and of nothing is the type's least value. It is spelled `max`, or `any`.
    Greatest "greatest", 1, Own;
    /// The least. It is spelled `min`, or `all`.
    Least "least", 1, Own;
    /// The first index of the greatest as a `u64`, or 0 if there is none.
    ArgMax "argmax", 1, Own;
}
}};
}

crate::for_each_math_function!(table);

impl Op {
    /// Whether it is a math function, which means its correctly rounded value until it is lowered.
    pub const fn is_math(self) -> bool {
        matches!(self.typing(), Typing::Math)
    }

    /// Whether it is `rcp_estimate` or `rsqrt_estimate`.
    pub const fn is_estimate(self) -> bool {
        matches!(self, Op::RcpEstimate | Op::RsqrtEstimate)
    }

    /// Whether it gives a number in another type, as near as its rounding allows.
    pub const fn is_cast(self) -> bool {
        matches!(self, Op::Cast | Op::CastSat | Op::CastRounded | Op::CastStochastic)
    }

    /// The math function that it is. `xpow` and the estimates are none.
    pub const fn math_function(self) -> Option<MathFunction> {
        if let View::Math(function) = self.view() { Some(function) } else { None }
    }

    /// Whether it is a [`Reduction`].
    #[inline]
    pub const fn is_reduction(self) -> bool {
        matches!(self.view(), View::Reduction(_))
    }

    /// Whether it compares two values.
    pub const fn is_comparison(self) -> bool {
        matches!(self.typing(), Typing::Compare)
    }

    /// Whether every operand has the type of the result.
    pub const fn is_homogeneous(self) -> bool {
        !matches!(self.typing(), Typing::Compare | Typing::Own)
    }

    /// Whether its first two operands can trade places, up to the machine's choice of NaN.
    pub const fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | Min | Max | And | Or | Xor | Eq | Ne | Fma | Minimum | Maximum)
    }

    /// Whether it treats floats as numbers, which are flushed and may raise exceptions, rather than
    /// as bits.
    #[inline]
    pub const fn is_arithmetic(self) -> bool {
        match self.typing() {
            Typing::Numbers | Typing::Floats => !matches!(self, Op::Neg | Op::Abs | Op::CopySign),
            Typing::Math | Typing::Compare => true,
            Typing::Integers | Typing::Bits | Typing::Permute => false,
            Typing::Own => self.is_cast(),
        }
    }

    /// The operator that spells it, if it has one.
    pub const fn symbol(self) -> Option<&'static str> {
        Some(match self {
            Op::Add | Op::Offset => "+",
            Op::Sub | Op::Neg => "-",
            Op::Mul => "*",
            Op::Div => "/",
            Op::Rem => "%",
            Op::And => "&",
            Op::Or => "|",
            Op::Xor => "^",
            Op::Not => "!",
            Op::Shl => "<<",
            Op::Shr => ">>",
            Op::Eq => "==",
            Op::Ne => "!=",
            Op::Lt => "<",
            Op::Le => "<=",
            _ => return None,
        })
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A set of ops, such as those that a machine has.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct OpSet(u128);

bitflags::bitflags! {
    impl OpSet: u128 {
        const _ = (1 << Op::ALL.len()) - 1;
    }
}

impl OpSet {
    /// The set of these ops.
    pub const fn of(mut ops: &[Op]) -> Self {
        let mut bits = 0;
        while let [op, rest @ ..] = ops {
            bits |= 1 << *op as u32;
            ops = rest;
        }
        Self(bits)
    }

    /// Whether `op` is in the set.
    pub const fn has(self, op: Op) -> bool {
        self.contains(Self::of(&[op]))
    }

    /// The ops in the set.
    pub fn ops(self) -> impl Iterator<Item = Op> {
        Op::ALL.iter().copied().filter(move |&op| self.has(op))
    }

    /// The ops in the set that `keep` accepts.
    #[must_use]
    pub fn filter(self, keep: impl Fn(Op) -> bool) -> Self {
        self.ops().filter(|&op| keep(op)).map(Self::from).collect()
    }
}

impl From<Op> for OpSet {
    fn from(op: Op) -> Self {
        Self::of(&[op])
    }
}

impl fmt::Debug for OpSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.ops()).finish()
    }
}
