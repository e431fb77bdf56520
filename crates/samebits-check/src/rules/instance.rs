//! A rule's pattern with types.

use samebits_graph::{Attr, Expr, Graph, Literal, Op, Pattern, Rule};
use samebits_types::{BOOL, ScalarMode, Type};

/// A leaf of a pattern that stands for any value.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub capture: usize,
    pub is_constant: bool,
}

/// A pattern, and a type for each leaf and then for each cast.
#[derive(Clone)]
pub(super) struct Instance<'r> {
    pub rule: &'r Rule,
    pub leaves: Vec<Leaf>,
    pub types: Vec<Type>,
}

/// The nodes of a match.
pub(super) struct Match<'g> {
    pub root: Expr<'g>,
    pub captures: Vec<Expr<'g>>,
}

fn is_cast(op: Op) -> bool {
    matches!(op, Op::Cast | Op::CastSat | Op::Bitcast)
}

fn survey(pattern: &Pattern, leaves: &mut Vec<Leaf>, casts: &mut u32) {
    match pattern {
        &(Pattern::Capture(capture) | Pattern::Constant(capture))
            if leaves.iter().all(|leaf| leaf.capture != capture) =>
        {
            leaves.push(Leaf { capture, is_constant: matches!(pattern, Pattern::Constant(_)) })
        }
        Pattern::Named(_, inner) => survey(inner, leaves, casts),
        Pattern::Apply(op, operands) => {
            *casts += u32::from(is_cast(*op));
            operands.iter().for_each(|operand| survey(operand, leaves, casts));
        }
        _ => {}
    }
}

impl<'r> Instance<'r> {
    /// Every way to give `rule` scalar types that it is for. If there is none, vectors of four lanes.
    pub fn all(rule: &'r Rule) -> Vec<Self> {
        let (mut leaves, mut casts, elements) =
            (Vec::new(), 0, ScalarMode::data_types().collect::<Vec<_>>());
        survey(rule.pattern(), &mut leaves, &mut casts);
        let holes = leaves.len() as u32 + casts;
        let numbered = |shape: Type, choice: usize| {
            let element = |hole| elements[choice / elements.len().pow(hole) % elements.len()];
            let types = (0..holes).map(|hole| shape.with_element(element(hole))).collect();
            Self { rule, leaves: leaves.clone(), types }
        };
        let is_accepted = |instance: &Self| {
            let graph = Graph::new("instance");
            let found = instance.build(&graph, &vec![None; leaves.len()]);
            found.is_some_and(|found| rule.accepts_types(&found.captures))
        };
        let with_shape = |shape: Type| -> Vec<Self> {
            (0..elements.len().pow(holes))
                .map(|it| numbered(shape, it))
                .filter(is_accepted)
                .collect()
        };
        let shapes = [BOOL.into()].into_iter().chain(Type::fixed(BOOL, 4));
        shapes.map(with_shape).find(|instances| !instances.is_empty()).unwrap_or_default()
    }

    /// Builds the pattern. A leaf is the constant with these bits, or else a new parameter.
    pub fn build<'g>(&self, graph: &'g Graph, bits: &[Option<u64>]) -> Option<Match<'g>> {
        let mut captures = vec![None; self.rule.captures()];
        for ((leaf, &ty), bits) in self.leaves.iter().zip(&self.types).zip(bits) {
            captures[leaf.capture] = Some(match *bits {
                Some(bits) => graph.constant(ty, Literal::Bits(bits)),
                None => graph.param(char::from(b'a' + leaf.capture as u8), ty),
            });
        }
        let root = node(
            graph,
            self.rule.pattern(),
            &mut captures,
            &mut self.types[self.leaves.len()..].iter(),
        )?;
        Some(Match { root, captures: captures.into_iter().collect::<Option<_>>()? })
    }
}

fn node<'g>(
    graph: &'g Graph,
    pattern: &Pattern,
    captures: &mut [Option<Expr<'g>>],
    casts: &mut std::slice::Iter<'_, Type>,
) -> Option<Expr<'g>> {
    match pattern {
        Pattern::Capture(index) | Pattern::Constant(index) => captures[*index],
        Pattern::Named(index, inner) => {
            node(graph, inner, captures, casts).inspect(|&named| captures[*index] = Some(named))
        }
        Pattern::Apply(op, patterns) => {
            let built: Vec<Option<Expr<'g>>> =
                patterns.iter().map(|pattern| node(graph, pattern, captures, casts)).collect();
            // A literal has the type of its neighbours, unless it is the condition of a `select`.
            let first_arm = usize::from(*op == Op::Select);
            let neighbour = built[first_arm..].iter().flatten().next()?.ty();
            let operand =
                |(index, (pattern, built)): (usize, (&Pattern, &Option<Expr<'g>>))| match pattern {
                    Pattern::Literal(literal) => {
                        let ty = if index < first_arm { BOOL.into() } else { neighbour };
                        Some(graph.constant(
                            ty,
                            Literal::Bits(Pattern::literal_bits(*literal, ty.element())?),
                        ))
                    }
                    _ => *built,
                };
            let operands: Vec<Expr<'g>> =
                patterns.iter().zip(&built).enumerate().map(operand).collect::<Option<_>>()?;
            if is_cast(*op) {
                graph.try_node(*op, *casts.next()?, &operands, Attr::None).ok()
            } else {
                graph.try_apply(*op, &operands).ok()
            }
        }
        _ => None,
    }
}
