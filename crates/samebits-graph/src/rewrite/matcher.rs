//! Rules indexed by the op at their root.

use crate::{Expr, Needs, Op, Rule};

/// A list of rules, indexed by root op. The first that applies to a node wins.
#[derive(Clone, Debug)]
pub struct Matcher {
    rules: Vec<Rule>,
    by_op: Vec<Vec<usize>>,
}

impl Matcher {
    /// A matcher that tries `rules` in order.
    pub fn new(rules: impl IntoIterator<Item = Rule>) -> Self {
        let rules: Vec<Rule> = rules.into_iter().collect();
        let rules_for = |&op: &Op| {
            (0..rules.len())
                .filter(|&i| rules[i].pattern().root().is_none_or(|root| root == op))
                .collect()
        };
        Self { by_op: Op::ALL.iter().map(rules_for).collect(), rules }
    }

    /// Its rules, in order.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// What the first rule that applies to `expr` builds.
    pub fn apply<'g>(&self, expr: Expr<'g>) -> Option<Expr<'g>> {
        self.apply_observed(expr, |_, _| {})
    }

    /// Like [`apply`](Self::apply), and tells `observe` of each rule that matched and what it lacked
    /// of the float environment. The one that lacked nothing has fired.
    pub fn apply_observed<'g>(
        &self,
        expr: Expr<'g>,
        mut observe: impl FnMut(&Rule, Needs),
    ) -> Option<Expr<'g>> {
        self.by_op[expr.op() as usize].iter().find_map(|&index| {
            let rule = &self.rules[index];
            let captures = rule.find(expr)?;
            let unmet = rule.unmet_needs(expr, &captures);
            observe(rule, unmet);
            unmet.is_empty().then(|| rule.build(&captures))
        })
    }
}
