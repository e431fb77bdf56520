//! One function of the source that is written from a kernel.

use super::plan::{Item, interleaved_plan, plan};
use samebits_graph::Kernel;
use samebits_types::ScalarMode;

/// How one argument of an emitted function is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passing {
    /// A scalar, by value. A narrow float is an unsigned integer with its bits.
    Value(ScalarMode),
    /// The number of elements of a mapped kernel, as a `size_t`.
    Count,
    /// A length of an array, as a `size_t`.
    Length,
    /// A pointer to memory that the function may use as it likes.
    Scratch,
    /// A pointer to an array that is read, of this element if that is known.
    Input(Option<ScalarMode>),
    /// A pointer to an array that may be written.
    Output(Option<ScalarMode>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The user calls it.
    Public,
    /// A function that has checked the mode calls it.
    Private,
    /// Private, and its float arithmetic is calls of routines.
    Software,
}

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub symbol: String,
    pub role: Role,
    pub params: Vec<(String, Passing)>,
    pub returned: Option<ScalarMode>,
    /// It has its guards, and unless its role is `Software`, its barriers.
    pub kernel: Kernel,
    /// Whether its outermost loop is over the arrays of a mapped kernel.
    pub maps: bool,
    /// Whether its global memory is arrays, which have the machine's own byte order.
    pub has_arrays: bool,
    /// Whether its slots may be read at another width than they were written at.
    pub sees_private_order: bool,
}

impl Definition {
    /// The order in which to write it.
    pub fn plan(&self) -> Vec<Item<'_>> {
        if self.has_arrays { interleaved_plan(&self.kernel) } else { plan(&self.kernel) }
    }

    /// Whether the float mode can change its results. It must then not look pure, or an optimiser that
    /// sees its caller could merge or move its calls across a change of mode.
    pub fn reads_mode(&self) -> bool {
        self.kernel.has_float_arithmetic()
    }

    /// A private function of values, with one result.
    pub fn routine(symbol: String, params: Vec<(String, Passing)>, kernel: Kernel) -> Self {
        let returned = kernel.results().first().map(|ty| ty.element());
        Self {
            symbol,
            role: Role::Private,
            params,
            returned,
            kernel,
            maps: false,
            has_arrays: false,
            sees_private_order: false,
        }
    }
}
