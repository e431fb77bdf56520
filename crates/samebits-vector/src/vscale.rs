//! Making the vector length explicit: as a constant, or as arithmetic on the run-time parameter.

use samebits_graph::{
    Address, Attr, Expr, Graph, Kernel, Literal, Node, Op, Slot, Translation, Translator,
};
use samebits_types::{Poly, Type};

use crate::Error;

/// `kernel` at one vector length, with only fixed vectors and no polynomials.
pub fn fix_vscale(kernel: &Kernel, vscale: u32) -> Result<Kernel, Error> {
    let (graph, mut fixed) =
        (Graph::with_attributes(kernel.name(), kernel.attributes()), Fixed { vscale });
    let mut params = Vec::new();
    for param in kernel.params() {
        params.push(graph.add_param(param.clone().with_shape(fixed.ty(param.ty())?)));
    }
    let mut slots = Vec::new();
    for slot in kernel.slots() {
        slots.push(graph.add_slot(Slot::new(fixed.value(slot.size()), slot.alignment())?));
    }
    Translation::new(kernel, &graph, &params, &slots)?.finish(&mut fixed)
}

struct Fixed {
    vscale: u32,
}

impl Fixed {
    fn ty(&self, ty: Type) -> Result<Type, Error> {
        if !ty.is_scalable() {
            return Ok(ty);
        }
        let lanes = (ty.lanes_at(1) as u32).saturating_mul(self.vscale);
        Type::fixed(ty.element(), lanes).map_err(|_| Error::Lanes(ty, self.vscale))
    }

    /// A size or a lane offset. What overflows is refused later, as too large.
    fn value(&self, poly: Poly) -> i64 {
        poly.eval(&[self.vscale.saturating_sub(1).into()]).unwrap_or(i64::MAX)
    }
}

impl<'g> Translator<'g> for Fixed {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let ty = self.ty(node.ty())?;
        Ok(match (node.op(), node.constant_lane(0, self.vscale)) {
            (Op::Poly | Op::Vscale, Some(bits)) => graph.constant(ty, Literal::Bits(bits)),
            (op, _) => {
                let attr = node.poly().map_or_else(
                    || node.attr().clone(),
                    |offset| Attr::Poly(self.value(offset).into()),
                );
                graph.try_node(op, ty, operands, attr)?
            }
        })
    }

    fn load(
        &mut self,
        graph: &'g Graph,
        ty: Type,
        address: Address<'g>,
    ) -> Result<Expr<'g>, Error> {
        Ok(graph.load(self.ty(ty)?, address)?)
    }
}

/// `kernel`, with each polynomial constant as a product and a sum on [`Op::Vscale`].
pub fn expand_polynomials(kernel: &Kernel) -> Result<Kernel, samebits_graph::Error> {
    kernel.map_nodes(kernel.attributes(), |graph, node, operands| {
        let Some(poly) = node.poly().filter(|_| node.op() == Op::Poly) else {
            return graph.try_copy(node, operands);
        };
        let [constant, slope] = poly.coefficients();
        let [constant, slope] =
            [constant.wrapping_sub(slope), slope].map(|c| c as u64 & node.ty().element().mask());
        let vscale = graph.try_node(Op::Vscale, node.ty(), &[], Attr::None)?;
        let scaled = if slope == 1 { vscale } else { vscale * Literal::Bits(slope) };
        Ok(if constant == 0 { scaled } else { scaled + Literal::Bits(constant) })
    })
}
