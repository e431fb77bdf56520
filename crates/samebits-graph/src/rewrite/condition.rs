//! Guards that a solver can read.

use std::fmt::Debug;

use crate::Expr;

/// A guard of a [`Rule`](crate::Rule) that says what it promises. `samebits_facts::Guard` has the usual ones.
pub trait Condition: Debug + Send + Sync {
    /// Whether it is known to hold of these captures.
    fn is_known(&self, captures: &[Expr<'_>]) -> bool;

    /// A `bool` that is true of the captures' values wherever it is known. `None` if it promises nothing of values.
    fn meaning<'g>(&self, captures: &[Expr<'g>]) -> Option<Expr<'g>>;

    /// If it holds only where one capture is one of a few constants, that capture and their bits.
    fn constants(&self, captures: &[Expr<'_>]) -> Option<(usize, Vec<u64>)> {
        let _ = captures;
        None
    }
}
