//! The shapes that optimisers look for, which chance alone would seldom build.

use samebits_graph::{Attr, Expr, Literal, Op, Pattern};
use samebits_types::{BOOL, Type};

use super::{Builder, Features};

impl<'g> Builder<'g> {
    /// The pattern of one of the optimiser's rules, whether or not its conditions hold.
    pub(super) fn idiom(&mut self) -> Option<Expr<'g>> {
        let rules = samebits_opt::rules().rules();
        let rule = &rules[self.below(rules.len())];
        let (operand, mut captures) = (self.ty(), vec![None; rule.captures()]);
        let is_test = matches!(rule.pattern(), Pattern::Apply(Op::Not, _)) && self.one_in(2);
        let ty = if is_test { operand.with_element(BOOL) } else { operand };
        self.instance(rule.pattern(), [ty, operand], &mut captures)
    }

    /// A match of `pattern`, of type `ty` unless it compares. What it compares are `compared`s.
    fn instance(
        &mut self,
        pattern: &Pattern,
        [ty, compared]: [Type; 2],
        captures: &mut [Option<Expr<'g>>],
    ) -> Option<Expr<'g>> {
        match pattern {
            &Pattern::Capture(index) => {
                Some(*captures[index].get_or_insert_with(|| self.value(ty)))
            }
            &Pattern::Constant(index) => {
                Some(*captures[index].get_or_insert_with(|| self.constant(ty)))
            }
            &Pattern::Literal(literal) => {
                let bits = Pattern::literal_bits(literal, ty.element())?;
                Some(self.graph.constant(ty, Literal::Bits(bits)))
            }
            Pattern::Named(_, inner) => self.instance(inner, [ty, compared], captures),
            Pattern::Apply(op, _) if op.is_math() && !self.features.contains(Features::MATH) => {
                None
            }
            Pattern::Apply(op, patterns) => {
                let is_cast = matches!(op, Op::Cast | Op::CastSat | Op::Bitcast);
                let mut operands = Vec::new();
                for (index, pattern) in patterns.iter().enumerate() {
                    let own = match op {
                        Op::Select if index == 0 => ty.with_element(BOOL),
                        _ if op.is_comparison() => compared,
                        _ if is_cast => ty.with_element(self.ty().element()),
                        _ => ty,
                    };
                    operands.push(self.instance(pattern, [own, compared], captures)?);
                }
                match is_cast {
                    true => self.graph.try_node(*op, ty, &operands, Attr::None).ok(),
                    false => self.graph.try_apply(*op, &operands).ok(),
                }
            }
            _ => None,
        }
    }
}
