//! A number of lanes of one type.

use std::fmt;

use samebits_types::{ScalarIntMode, ScalarMode, Type};

use super::scalar::type_name;
use crate::prepare::barrier::is_real;

/// A narrow float is its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Lanes {
    pub element: ScalarMode,
    pub count: usize,
}

impl Lanes {
    pub fn of(ty: Type) -> Self {
        Self { element: held(ty.element()), count: ty.lanes_at(1) }
    }

    pub fn with(self, element: impl Into<ScalarMode>) -> Self {
        Self { element: element.into(), ..self }
    }

    /// The lanes of a mask that is as wide as these.
    pub fn signed(self) -> Self {
        self.with(self.element.bits_type().signed())
    }

    pub fn bytes(self) -> usize {
        self.count * self.element.size() as usize
    }

    /// The lanes of the least register that holds these.
    pub fn filled(self) -> Self {
        Self { count: self.count.max(16 / self.element.size() as usize), ..self }
    }

    pub fn is_float(self) -> bool {
        is_real(self.element)
    }

    pub fn is_signed(self) -> bool {
        self.element.int().is_some_and(ScalarIntMode::is_signed)
    }

    pub fn array(self) -> String {
        format!("[{}; {}]", type_name(self.element), self.count)
    }
}

impl fmt::Display for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.element, self.count)
    }
}

pub(super) fn held(element: ScalarMode) -> ScalarMode {
    if element.float().is_some() && !is_real(element) {
        element.bits_type().into()
    } else {
        element
    }
}
