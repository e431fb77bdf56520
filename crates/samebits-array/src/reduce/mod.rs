//! Reductions as loops.
//!
//! A float sum goes by Ziv's method, as math does. It is [estimated](estimate) with a bound on its error. If that leaves
//! the rounding in doubt, it is estimated again with one more word, which settles zeros, small integers and ties. What
//! is still in doubt is summed [exactly](exact), in fixed point.

pub(crate) mod estimate;
mod exact;
mod extreme;

use samebits_graph::{Error, Expr, Node, Op};
use samebits_types::{ScalarMode, Type};

use crate::loops::{Chunk, Loops, Values, converted};
use estimate::Estimator;
use extreme::Extreme;

/// Gives the operands of some reductions at a chunk, one after another.
pub(crate) type Terms<'a, 'g> = &'a dyn Fn(Chunk<'g>) -> Result<Values<'g>, Error>;

/// A reduction, with the element of its operands and that of its result.
#[derive(Clone, Copy)]
pub(crate) struct Reduction {
    pub op: Op,
    pub from: ScalarMode,
    pub to: ScalarMode,
}

impl Reduction {
    pub fn of(node: &Node) -> Self {
        Self { op: node.op(), from: node.operand_element(), to: node.ty().element() }
    }
}

/// What each lane of a loop keeps of a reduction, as a few values.
#[derive(Clone, Copy)]
pub(crate) enum Fold {
    Extreme(Extreme),
    /// A sum of integers in this type.
    Wrapping(ScalarMode),
    Estimate(Estimator),
}

impl Fold {
    pub fn new(loops: &Loops<'_>, reduction: Reduction) -> Self {
        match (reduction.op, reduction.from.float().zip(reduction.to.float())) {
            (Op::Greatest | Op::Least | Op::ArgMax, _) => {
                Self::Extreme(Extreme::new(loops, reduction))
            }
            (_, Some((from, to))) => Self::Estimate(Estimator::new(loops, from, to)),
            _ => Self::Wrapping(reduction.to),
        }
    }

    /// The widest type that it keeps.
    pub fn element(self) -> ScalarMode {
        match self {
            Self::Extreme(extreme) => extreme.widest(),
            Self::Wrapping(element) => element,
            Self::Estimate(estimator) => estimator.working.into(),
        }
    }

    pub fn initial<'g>(self, loops: &Loops<'g>, shape: Type) -> Values<'g> {
        match self {
            Self::Extreme(extreme) => extreme.initial(loops.graph, shape),
            Self::Wrapping(element) => vec![loops.graph.constant(shape.with_element(element), 0)],
            Self::Estimate(estimator) => estimator.initial(loops.graph, shape),
        }
    }

    /// Takes in the elements of `chunk`, or the products of two.
    pub fn step<'g>(
        self,
        state: &[Expr<'g>],
        operands: &[Expr<'g>],
        chunk: Chunk<'g>,
    ) -> Values<'g> {
        let widened = operands.iter().map(|&x| converted(x, self.element()));
        match self {
            Self::Extreme(extreme) => extreme.step(state, operands[0], chunk),
            Self::Wrapping(_) => {
                let term = widened.reduce(|a, b| a * b).expect("it has an operand");
                vec![state[0] + chunk.mask().map_or(term, |mask| mask.select(term, 0))]
            }
            // The other lanes add -0, which changes nothing.
            Self::Estimate(estimator) => {
                let masked = |(x, zero): (Expr<'g>, f64)| {
                    chunk.mask().map_or(x, |mask| mask.select(x, zero))
                };
                estimator.step(state, &Vec::from_iter(widened.zip([-0.0, 0.0]).map(masked)))
            }
        }
    }

    pub fn merge<'g>(self, a: &[Expr<'g>], b: &[Expr<'g>]) -> Values<'g> {
        match self {
            Self::Extreme(_) => extreme::merge(a, b),
            Self::Wrapping(_) => vec![a[0] + b[0]],
            Self::Estimate(_) => estimate::merge(a, b),
        }
    }
}

/// The scalar state of each fold after `length` elements. Each has the number of its operands beside it. With
/// `is_quick` the loop is written twice, so that most of its trips need no mask.
fn run<'g>(
    loops: &Loops<'g>,
    folds: &[(Fold, usize)],
    (length, shape, is_quick): (Expr<'g>, Type, bool),
    terms: Terms<'_, 'g>,
) -> Result<Vec<Values<'g>>, Error> {
    // A chunk is cut into parts whose state fills one register.
    let part = |fold: Fold| match loops.hardware.lanes(fold.element().size(), 1) {
        part if !shape.is_scalable() && part.lanes_at(1) < shape.lanes_at(1) => part,
        _ => shape,
    };
    let offsets = |fold| (0..shape.lanes_at(1) as i64).step_by(part(fold).lanes_at(1));
    let initial = |&(fold, _): &(Fold, usize)| fold.initial(loops, part(fold));
    let all = Vec::from_iter(folds.iter().flat_map(|it| initial(it).repeat(offsets(it.0).count())));
    let all =
        loops.chunks(length, (is_quick.then_some(shape), shape), &all, &|chunk, mut state| {
            let (terms, mut next) = (terms(chunk)?, Vec::new());
            let mut terms = &terms[..];
            for entry @ &(fold, arity) in folds {
                let operands = terms.split_off(..arity).expect("each has its operands");
                for offset in offsets(fold) {
                    let cut = |x: &Expr<'g>| match part(fold) {
                        part if part == shape => *x,
                        part => x.extract(part.with_element(x.element()), offset),
                    };
                    let own = state.split_off(..initial(entry).len()).expect("each has its state");
                    let chunk = chunk.part(loops.word(offset), part(fold));
                    let chunk = Chunk { left: chunk.left.filter(|_| shape.is_vector()), ..chunk };
                    next.extend(fold.step(own, &Vec::from_iter(operands.iter().map(cut)), chunk));
                }
            }
            Ok(next)
        })?;
    let mut rest = &all[..];
    let joined = |entry @ &(fold, _): &(Fold, usize)| {
        let parts = offsets(fold)
            .map(|_| rest.split_off(..initial(entry).len()).expect("it has a state").to_vec());
        let state = parts.reduce(|a, b| fold.merge(&a, &b)).expect("it has a part");
        loops.across(state, |a, b| fold.merge(a, b))
    };
    folds.iter().map(joined).collect()
}

/// The value of each of `reductions` of `length` elements, from one loop on vectors of `shape`. A sum that is then in
/// doubt reads its own operands again, through `one`.
pub(crate) fn reduce<'g>(
    loops: &Loops<'g>,
    reductions: &[Reduction],
    length: Expr<'g>,
    shape: Type,
    all: Terms<'_, 'g>,
    one: &dyn Fn(usize, Chunk<'g>) -> Result<Values<'g>, Error>,
) -> Result<Values<'g>, Error> {
    let folds = Vec::from_iter(reductions.iter().map(|&it| (Fold::new(loops, it), it.op.arity())));
    let states = run(loops, &folds, (length, shape, true), all)?;
    let finish =
        |(index, (&(fold, arity), state)): (usize, (&(Fold, usize), Values<'g>))| match fold {
            Fold::Extreme(extreme) => Ok(extreme.finish(&state, length)),
            Fold::Wrapping(_) => Ok(state[0]),
            Fold::Estimate(estimator) => {
                let (value, is_in_doubt) = estimator.rounded(&state, length);
                let again =
                    || settle(loops, estimator.deeper(), arity, length, &|chunk| one(index, chunk));
                Ok(loops.when(is_in_doubt, &[value], || Ok(vec![again()?]))?[0])
            }
        };
    folds.iter().zip(states).enumerate().map(finish).collect()
}

/// A sum that was in doubt, from one more estimate or else exactly.
pub(crate) fn settle<'g>(
    loops: &Loops<'g>,
    estimator: Estimator,
    arity: usize,
    length: Expr<'g>,
    terms: Terms<'_, 'g>,
) -> Result<Expr<'g>, Error> {
    let shape = loops.fitted(loops.hardware.lanes(estimator.from.size().max(4), 1), length);
    let state = run(loops, &[(Fold::Estimate(estimator), arity)], (length, shape, false), terms)?;
    let (value, is_in_doubt) = estimator.rounded(&state[0], length);
    let exactly = || Ok(vec![exact::sum(loops, estimator, arity, length, terms)?]);
    Ok(loops.when(is_in_doubt, &[value], exactly)?[0])
}

/// `x` as the denormal mode reads it. A NaN stays one.
fn as_read(x: Expr<'_>) -> Expr<'_> {
    let modes = x.graph().attributes().denormals();
    match x.element().float().map(|format| modes.of(format).input) {
        None | Some(samebits_graph::fpenv::Denormal::Ieee) => x,
        Some(_) => x.equals(0.0).select(x.canonicalize(), x),
    }
}
