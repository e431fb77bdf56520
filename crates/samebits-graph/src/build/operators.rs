//! The operators and methods that nodes and patterns share.

/// Gives `$term` its operators. It must have `apply(op, [terms])` and `literal(self, Literal)`.
macro_rules! operators {
    ($term:ident) => {
        impl<'a> From<$term<'a>> for $crate::Operand<$term<'a>> {
            fn from(term: $term<'a>) -> Self {
                Self::Term(term)
            }
        }

        impl $term<'_> {
            #[track_caller]
            fn beside(self, operand: impl Into<$crate::Operand<Self>>) -> Self {
                match operand.into() {
                    $crate::Operand::Term(term) => term,
                    $crate::Operand::Literal(literal) => self.literal(literal),
                }
            }

            #[track_caller]
            fn arms(a: $crate::Operand<Self>, b: $crate::Operand<Self>) -> [Self; 2] {
                let (($crate::Operand::Term(typed), _) | (_, $crate::Operand::Term(typed))) = (a, b) else {
                    panic!("both arms of this `select` are literals, so they have no type to take");
                };
                [typed.beside(a), typed.beside(b)]
            }

            /// `if_true` where `self` is true, else `if_false`. At most one may be a literal.
            #[track_caller]
            pub fn select(
                self,
                if_true: impl Into<$crate::Operand<Self>>,
                if_false: impl Into<$crate::Operand<Self>>,
            ) -> Self {
                let [a, b] = Self::arms(if_true.into(), if_false.into());
                Self::apply($crate::Op::Select, [self, a, b])
            }

            /// `self * factor + addend`, rounded once.
            #[track_caller]
            pub fn fma(
                self,
                factor: impl Into<$crate::Operand<Self>>,
                addend: impl Into<$crate::Operand<Self>>,
            ) -> Self {
                Self::apply($crate::Op::Fma, [self, self.beside(factor), self.beside(addend)])
            }

            /// `self > other`, which is built as `other < self`.
            #[track_caller]
            pub fn gt(self, other: impl Into<$crate::Operand<Self>>) -> Self {
                self.beside(other).lt(self)
            }

            /// `self >= other`, which is built as `other <= self`.
            #[track_caller]
            pub fn ge(self, other: impl Into<$crate::Operand<Self>>) -> Self {
                self.beside(other).le(self)
            }

            operators!(@unary abs Abs, bswap Bswap, sqrt Sqrt, floor Floor, ceil Ceil, trunc Trunc,
                rint Rint, canonicalize Canonicalize, rcp_estimate RcpEstimate, rsqrt_estimate RsqrtEstimate,
                reverse Reverse, any Any, all All);
            $crate::for_each_math_function!(math_methods);
            operators!(@binary equals Eq, differs Ne, lt Lt, le Le, min Min, max Max, minimum Minimum,
                maximum Maximum, copysign CopySign, xpow XPow, pow_int PowInt, interleave_lo InterleaveLo,
                interleave_hi InterleaveHi, extract_even ExtractEven, extract_odd ExtractOdd);
        }

        operators!(@prefix $term Neg neg);
        operators!(@prefix $term Not not);
        operators!(@infix $term Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem,
            BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr);
    };
    (@unary $($method:ident $op:ident),*) => {$(
        #[doc = concat!("See [`Op::", stringify!($op), "`](crate::Op::", stringify!($op), ").")]
        #[track_caller]
        pub fn $method(self) -> Self {
            Self::apply($crate::Op::$op, [self])
        }
    )*};
    (@binary $($method:ident $op:ident),*) => {$(
        #[doc = concat!("See [`Op::", stringify!($op), "`](crate::Op::", stringify!($op), ").")]
        #[track_caller]
        pub fn $method(self, other: impl Into<$crate::Operand<Self>>) -> Self {
            Self::apply($crate::Op::$op, [self, self.beside(other)])
        }
    )*};
    (@prefix $term:ident $trait:ident $method:ident) => {
        impl std::ops::$trait for $term<'_> {
            type Output = Self;

            #[track_caller]
            fn $method(self) -> Self {
                Self::apply($crate::Op::$trait, [self])
            }
        }
    };
    (@infix $term:ident $($trait:ident $method:ident $op:ident),*) => {$(
        impl<T: Into<$crate::Operand<Self>>> std::ops::$trait<T> for $term<'_> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: T) -> Self {
                Self::apply($crate::Op::$op, [self, self.beside(other)])
            }
        }

        operators!(@literal_first $term $trait $method i32);
        operators!(@literal_first $term $trait $method f64);
    )*};
    (@literal_first $term:ident $trait:ident $method:ident $native:ty) => {
        impl<'a> std::ops::$trait<$term<'a>> for $native {
            type Output = $term<'a>;

            #[track_caller]
            fn $method(self, other: $term<'a>) -> $term<'a> {
                std::ops::$trait::$method(other.beside(self), other)
            }
        }
    };
}

macro_rules! math_methods {
    ($($(#[$doc:meta])* $op:ident $name:ident $single:ident(a $(, $other:ident)*);)*) => {$(
        #[doc = concat!("See [`Op::", stringify!($op), "`](crate::Op::", stringify!($op), ").")]
        #[track_caller]
        pub fn $name(self $(, $other: impl Into<$crate::Operand<Self>>)*) -> Self {
            Self::apply($crate::Op::$op, [self $(, self.beside($other))*])
        }
    )*};
}

pub(crate) use {math_methods, operators};
