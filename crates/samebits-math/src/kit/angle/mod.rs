//! Bringing an angle near zero: d = q · π/2 + r.

mod cody_waite;
mod payne_hanek;

use samebits_graph::Expr;

pub(crate) use cody_waite::cody_waite;
pub use cody_waite::cody_waite_reduction;
pub(crate) use payne_hanek::payne_hanek;
pub use payne_hanek::payne_hanek_reduction;

use crate::kit::double_word::DoubleWord;

#[derive(Clone, Copy)]
pub(crate) struct Reduced<'g> {
    pub r: DoubleWord<'g>,
    /// An unsigned word whose low two bits are the quadrant.
    pub q: Expr<'g>,
}
