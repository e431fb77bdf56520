//! Bringing an angle near zero: d = q · π/2 + r.

mod cody_waite;
mod payne_hanek;

use samebits_graph::Expr;

pub use cody_waite::cody_waite_reduction;
pub(crate) use cody_waite::{MAX_CODY_WAITE, cody_waite};
pub(crate) use payne_hanek::payne_hanek;
pub use payne_hanek::payne_hanek_reduction;

use crate::pair::Pair;

#[derive(Clone, Copy)]
pub(crate) struct Reduced<'g> {
    pub r: Pair<'g>,
    /// An unsigned word whose low two bits are the quadrant.
    pub q: Expr<'g>,
}
