//! Random nodes on arrays, and reductions.

use samebits_graph::{Expr, Op, array};
use samebits_types::{BOOL, Extent, ScalarIntMode, Type};

use super::Builder;

impl<'g> Builder<'g> {
    /// The shapes of a kernel with arrays. The first has every name.
    pub(super) fn array_shapes(&mut self) -> Vec<Type> {
        let mut extent = |name| {
            if self.one_in(4) {
                Extent::Fixed(self.pick(&[0, 1, 2, 3, 5, 20]))
            } else {
                Extent::Named(name)
            }
        };
        let (m, n) = (extent("m"), extent("n"));
        let all: &[&[Extent]] =
            if self.one_in(2) { &[&[n], &[n]] } else { &[&[m, n], &[n, m], &[m, m], &[m], &[n]] };
        all.iter().flat_map(|extents| array::of(BOOL, extents.iter().copied())).collect()
    }

    /// `x` as a scalar, unless the array type `shape` can be broadcast from it.
    pub(super) fn fitted(&mut self, mut x: Expr<'g>, shape: Type) -> Expr<'g> {
        let fits = |x: Expr<'g>| {
            shape.is_array()
                && array::common_extents([x.ty(), shape]).is_ok_and(|it| it == shape.extents())
        };
        while x.ty().is_array() && !fits(x) {
            x = match self.below(3) {
                0 => x.graph().try_sum(Op::Sum, None, &[x]).unwrap_or(x),
                1 => x.graph().try_apply(Op::Greatest, &[x]).unwrap_or(x),
                _ => x.at(self.below(3) as u64),
            };
        }
        x
    }

    /// A node that makes, rearranges or reduces an array, or that reduces a vector.
    pub(super) fn array_node(&mut self) -> Option<Expr<'g>> {
        use Op::*;
        let op = self.pick(&[
            Sum, Sum, Sum, Dot, Dot, MatMul, MatMul, Greatest, Least, ArgMax, Column, Transpose,
            Element, Indices, Length,
        ]);
        let (ty, other, graph) = (self.ty(), self.ty(), self.graph);
        let (a, element) = (self.value(ty), self.one_in(3).then_some(other.element()));
        let made = match op {
            Sum => graph.try_sum(op, element, &[a]),
            Dot => graph.try_sum(op, element, &[a, self.value(ty)]),
            MatMul => {
                let first = self.shapes[0].with_element(ty.element());
                let (a, mut b) =
                    (if ty.is_array() { a } else { self.value(first) }, self.value(first));
                if b.ty().extents().len() == 2
                    && b.ty().extents().first() != a.ty().extents().last()
                {
                    b = b.transpose();
                }
                graph.try_sum(op, element, &[a, b])
            }
            Element => {
                let indices = other.with_element(self.pick(ScalarIntMode::ALL));
                graph.try_apply(op, &[a, self.value(indices)])
            }
            Indices => graph.indices(*ty.extents().first()?),
            Length => Ok(graph.length(*ty.extents().last()?)),
            _ => graph.try_apply(op, &[a]),
        };
        // It joins a result, so that it stays live.
        let (made, wanted) = (made.ok()?, self.pick(&self.results.clone()));
        let earlier = self.latest(wanted);
        self.pool.push(made);
        let made = self.converted(made, wanted);
        Some(if wanted.element() == BOOL { made ^ earlier } else { made + earlier })
    }
}
