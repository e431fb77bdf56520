//! Folding and rules, to a fixed point.

use samebits_fpenv::FloatRules;
use samebits_graph::{Error, Expr, Kernel, Matcher, Node, Rewriter};

use crate::fold::{Fold, fold, is_silent};
use crate::{Explanation, Obstacle, rules};

/// `kernel` with its constants folded and the built-in [`rules`] applied.
pub fn optimize(kernel: &Kernel) -> Result<Kernel, Error> {
    Optimizer::default().run(kernel)
}

/// The constant folder, with a list of rules. The default has the built-in [`rules`].
#[derive(Clone, Copy)]
#[must_use]
pub struct Optimizer<'a> {
    rules: &'a Matcher,
    is_legal: Option<&'a dyn Fn(&Node) -> bool>,
    float_rules: FloatRules,
    folds_math: bool,
    enters_integral: bool,
}

impl Default for Optimizer<'_> {
    fn default() -> Self {
        Self::new(rules())
    }
}

impl<'a> Optimizer<'a> {
    /// The constant folder with other rules.
    pub fn new(rules: &'a Matcher) -> Self {
        Self {
            rules,
            is_legal: None,
            float_rules: FloatRules::PORTABLE,
            folds_math: true,
            enters_integral: true,
        }
    }

    /// Folds constants to the NaNs and the flushing of some hardware, rather than to what a kernel
    /// means.
    pub fn with_float_rules(self, float_rules: FloatRules) -> Self {
        Self { float_rules, ..self }
    }

    /// With `false`, a math function of constants stays. That is for a machine whose own instruction would
    /// not give the correctly rounded value.
    pub fn with_math_folding(self, folds_math: bool) -> Self {
        Self { folds_math, ..self }
    }

    /// With `false`, the subroutines that [have only integers](samebits_graph::Subroutine::is_integral) stay as they are.
    pub fn with_integral_subroutines(self, enters_integral: bool) -> Self {
        Self { enters_integral, ..self }
    }

    /// Declines a rewrite unless `is_legal` accepts its result and that result's operands, which is
    /// all that a built-in rule builds. So a kernel that is legal for a machine stays so.
    pub fn with_legal_nodes(self, is_legal: &'a dyn Fn(&Node) -> bool) -> Self {
        Self { is_legal: Some(is_legal), ..self }
    }

    /// Optimises `kernel`, in time linear in its size.
    pub fn run(self, kernel: &Kernel) -> Result<Kernel, Error> {
        self.observed(kernel, None)
    }

    /// Optimises `kernel`, and says what was done and what was not.
    pub fn explain(self, kernel: &Kernel) -> Result<(Kernel, Explanation), Error> {
        let mut explanation = Explanation::default();
        Ok((self.observed(kernel, Some(&mut explanation))?, explanation))
    }

    fn observed(
        self,
        kernel: &Kernel,
        mut explanation: Option<&mut Explanation>,
    ) -> Result<Kernel, Error> {
        let optimised = Rewriter::default().with_droppable_anchors(is_silent).run(kernel, |expr| {
            let mut notes: Vec<(String, Option<Obstacle>)> = Vec::new();
            let next = self.step(expr, |name, obstacle| {
                notes.extend(explanation.as_ref().map(|_| (name.into(), obstacle)))
            });
            let is_legal =
                |node: Expr<'_>| self.is_legal.is_none_or(|is_legal| is_legal(&node.node()));
            if next
                .is_some_and(|next| !(is_legal(next) && next.operands().into_iter().all(is_legal)))
            {
                return None;
            }
            if let Some(explanation) = &mut explanation {
                // An obstacle is of no interest if another rule did the job.
                let shown = notes.iter().filter(|note| note.1.is_none() || next.is_none());
                shown.for_each(|(name, obstacle)| explanation.record(name, *obstacle));
            }
            next
        });
        optimised?.map_some_subroutines(
            |it| self.enters_integral || !it.is_integral(),
            |callee| self.observed(callee, None),
        )
    }

    fn step<'g>(
        self,
        expr: Expr<'g>,
        mut note: impl FnMut(&str, Option<Obstacle>),
    ) -> Option<Expr<'g>> {
        let may_fold = self.folds_math || !expr.op().is_math();
        match may_fold.then(|| fold(expr, self.float_rules)).flatten() {
            Some(Fold::Done(name, folded)) => {
                note(name, None);
                return Some(folded);
            }
            Some(Fold::HeldBack(name, obstacle)) => note(name, Some(obstacle)),
            None => {}
        }
        self.rules.apply_observed(expr, |rule, unmet| {
            let obstacle =
                (!unmet.is_empty()).then(|| Obstacle::Needs(unmet, crate::fold::mode_of(expr)));
            note(rule.name(), obstacle);
        })
    }
}
