//! The pipeline.

use samebits_graph::{Kernel, Op, OpSet, Rewriter};
use samebits_types::ScalarFloatMode;

use crate::{Error, Target};

impl Target {
    /// `kernel` in the nodes that this machine has.
    pub fn lower(&self, kernel: &Kernel) -> Result<Kernel, Error> {
        let kernel = self.lower_math(kernel)?;
        self.check(&kernel)?;
        Ok(kernel)
    }

    fn lower_math(&self, kernel: &Kernel) -> Result<Kernel, Error> {
        // The tables of a math function hold words, not floats.
        let lookup = OpSet::from(Op::Lookup);
        let ops = |format: ScalarFloatMode| {
            (self.ops(format) - lookup) | (self.ops(format.bits_type()) & lookup)
        };
        let matchers: Vec<_> = ScalarFloatMode::ALL
            .iter()
            .map(|&format| samebits_math::patterns(false, ops(format)))
            .collect();
        Ok(Rewriter::default()
            .run(kernel, |expr| matchers[expr.element().float()?.index()].apply(expr))?)
    }
}
