//! How a value is held, and how its lanes are reached.

use std::fmt;

use samebits_types::{BOOL, ScalarIntMode, ScalarMode, Type};

use super::lanes::{Lanes, held};
use super::scalar::{literal, type_name};
use super::unit::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Scalar(ScalarMode),
    Array(Lanes),
    /// The first lanes of a vector register. Any others hold anything.
    Register(Lanes),
    /// `bool`s as a register of signed lanes, each 0 or -1.
    Mask(Lanes),
    /// So many `bool`s as the low bits of an integer.
    Bits(usize),
}

impl Shape {
    pub fn scalar(element: ScalarMode) -> Self {
        Self::Scalar(held(element))
    }

    /// The shape of a value of `ty`, unless what computes it gives a narrower mask.
    pub fn of(ty: Type, unit: &dyn Unit) -> Self {
        let (lanes, most) = (Lanes::of(ty), unit.register_bytes());
        match lanes.count {
            _ if !ty.is_vector() => Self::Scalar(lanes.element),
            count if count < 2 || !count.is_power_of_two() || lanes.bytes() > most => {
                Self::Array(lanes)
            }
            _ if lanes.element != BOOL => Self::Register(lanes),
            count if unit.has_bit_masks() => Self::Bits(count),
            count => {
                let word = ScalarIntMode::unsigned_of_width(8 * (most / count).min(8) as u32);
                Self::Mask(lanes.with(word.expect("it is a power of two").signed()))
            }
        }
    }

    /// The shape of a mask that is made from `lanes`, or chooses among them.
    pub fn mask_for(lanes: Lanes, unit: &dyn Unit) -> Self {
        if unit.has_bit_masks() { Self::Bits(lanes.count) } else { Self::Mask(lanes.signed()) }
    }

    /// The lanes that it stands for.
    pub fn lanes(self) -> Lanes {
        match self {
            Self::Scalar(element) => Lanes { element, count: 1 },
            Self::Array(lanes) | Self::Register(lanes) => lanes,
            Self::Mask(lanes) => lanes.with(BOOL),
            Self::Bits(count) => Lanes { element: BOOL, count },
        }
    }

    /// The lanes of its register, if it is one.
    pub fn register(self) -> Option<Lanes> {
        if let Self::Register(lanes) | Self::Mask(lanes) = self { Some(lanes) } else { None }
    }

    pub fn rust_type(self, unit: &dyn Unit) -> String {
        match self {
            Self::Scalar(element) => type_name(element),
            Self::Array(lanes) => lanes.array(),
            Self::Register(lanes) | Self::Mask(lanes) => unit.register_type(lanes.filled()),
            Self::Bits(count) => format!("u{}", count.max(8)),
        }
    }

    /// The statement after which [`lane`](Self::lane) can read the variable `name`.
    pub fn opening(self, name: &str) -> Option<String> {
        self.register()
            .map(|lanes| format!("let {name}: {} = cast({name});", lanes.filled().array()))
    }

    /// One lane of the variable `name`. A scalar stands for any.
    pub fn lane(self, name: &str, index: &str) -> String {
        match self {
            Self::Scalar(_) => name.into(),
            Self::Array(_) | Self::Register(_) => format!("{name}[{index}]"),
            Self::Mask(_) => format!("({name}[{index}] < 0)"),
            Self::Bits(_) => format!("({name} >> {index} & 1 != 0)"),
        }
    }

    /// The statement that declares `r` as zeros, and the expression for it once its lanes are [set](Self::set).
    pub fn building(self) -> [String; 2] {
        let zeros = |lanes: Lanes| format!("[{}; {}]", literal(lanes.element, 0), lanes.count);
        let (zero, result) = match self {
            Self::Scalar(element) => (literal(element, 0), "r"),
            Self::Array(lanes) => (zeros(lanes), "r"),
            Self::Register(lanes) | Self::Mask(lanes) => (zeros(lanes.filled()), "cast(r)"),
            Self::Bits(count) => (format!("0u{}", count.max(8)), "r"),
        };
        [format!("let mut r = {zero};"), result.into()]
    }

    /// The statement that sets a lane of `r`, once.
    pub fn set(self, index: &str, x: &str) -> String {
        match self {
            Self::Scalar(_) => format!("r = {x};"),
            Self::Array(_) | Self::Register(_) => format!("r[{index}] = {x};"),
            Self::Mask(lanes) => format!("r[{index}] = -(({x}) as {});", lanes.element),
            Self::Bits(count) => format!("r |= (({x}) as u{}) << {index};", count.max(8)),
        }
    }
}

/// A part of a helper's name.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Scalar(element) => write!(f, "{element}"),
            Self::Mask(lanes) => write!(f, "m{}x{}", lanes.element.bit_size(), lanes.count),
            _ => write!(f, "{}", self.lanes()),
        }
    }
}

/// An expression, and how it holds its value.
#[derive(Clone, Debug)]
pub(super) struct Value {
    pub text: String,
    pub shape: Shape,
}

impl Value {
    pub fn new(text: impl Into<String>, shape: Shape) -> Self {
        Self { text: text.into(), shape }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
