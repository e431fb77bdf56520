//! Saying what a target lacks in the terms in which a kernel was written.

use samebits_graph::{Effect, Kernel, Node, NodeId, Op, Origin};
use samebits_types::{Type, U64};

use crate::{Error, Target};

/// What `node` is, as its author would say.
pub(crate) fn described(node: &Node) -> String {
    let (op, from, to) = (node.written_op(), node.operand_element(), node.ty().element());
    let name = match (op, node.callee()) {
        (_, Some(callee)) => return format!("the call of `{}`", callee.name()),
        (Op::Greatest, _) => "max",
        (Op::Least, _) => "min",
        _ => op.name(),
    };
    match op.is_cast() || op == Op::Bitcast {
        true => format!("`{name}` from {from} to {to}"),
        false => format!(
            "`{name}` on {}",
            if op.is_comparison() || op.is_reduction() { from } else { to }
        ),
    }
}

impl Target {
    /// Checks that it has every node of `kernel`.
    pub fn check(&self, kernel: &Kernel) -> Result<(), Error> {
        self.check_lowered(kernel, kernel)
    }

    /// Checks that it can hold the parameters of a kernel that is yet to be lowered.
    pub(crate) fn check_params(&self, kernel: &Kernel) -> Result<(), Error> {
        let lacking = kernel.params().iter().find(|it| !self.holds(it.ty().element()));
        lacking.map_or(Ok(()), |param| {
            let (name, ty) = (kernel.name(), param.ty());
            let need = format!("`{name}` needs the type {} for `{}`", ty.element(), param.name());
            Err(self.illegal(kernel, Op::Param, ty, [need, String::new()], None))
        })
    }

    /// The same check of `lowered`, whose [origins](Kernel::origin) are in `written`.
    pub(crate) fn check_lowered(&self, lowered: &Kernel, written: &Kernel) -> Result<(), Error> {
        let Some((id, node)) = self.first_lacking(lowered) else { return Ok(()) };
        let (op, name, ty) =
            (node.op(), written.name(), self.lacking_type(node).unwrap_or(node.ty()));
        let lack = match op {
            _ if !self.has_type(ty.element()) => format!("the type {}", ty.element()),
            Op::Const | Op::ConstVector | Op::Param | Op::Value => format!("the type {ty}"),
            _ => format!(
                "`{op}` on {}",
                if self.ops(ty.element()).has(op) { ty } else { ty.element().into() }
            ),
        };
        // Nodes are numbered in the order in which statements need them.
        let needs_it =
            |effect: &Effect| effect.operands().iter().chain(effect.results()).any(|&it| it >= id);
        let is_inside = |effect: &Effect| {
            !effect.blocks().is_empty() && effect.operands().iter().all(|&it| it < id)
        };
        let user =
            lowered.body().walk().find(|it| needs_it(it.effect()) && !is_inside(it.effect()));
        let words = match lowered.origin(id).filter(|_| !node.operands().is_empty()) {
            Some(Origin::Node(own))
                if written[own].op() != op
                    || written[own].ty().element() != node.ty().element() =>
            {
                [
                    format!("`{name}` needs {}", described(&written[own])),
                    format!(", and cannot make without {lack}"),
                ]
            }
            Some(Origin::Pass(pass)) => [format!("{pass} in `{name}` needs {lack}"), String::new()],
            _ if ty.element() == U64.into()
                && user.is_some_and(|it| matches!(it.effect(), Effect::For(_))) =>
            {
                [
                    format!("`{name}` needs {lack}"),
                    "; count in another, as in `for i in 0:u32..4`".into(),
                ]
            }
            _ => [format!("`{name}` needs {lack}"), String::new()],
        };
        Err(self.illegal(written, op, ty, words, user.and_then(|it| it.location())))
    }

    /// A node that it lacks, and the node of `kernel` that is that or calls it. A constant comes last, since what uses
    /// it says more.
    fn first_lacking<'k>(&self, kernel: &'k Kernel) -> Option<(NodeId, &'k Node)> {
        let all = kernel.nodes().flat_map(|(id, node)| {
            let inner = node.callee().into_iter().flat_map(|it| it.node_kinds());
            std::iter::once(node).chain(inner).map(move |it| (id, it))
        });
        let lacking = all.filter(|(_, node)| !self.has(node, kernel.attributes()));
        lacking.min_by_key(|(_, node)| matches!(node.op(), Op::Const | Op::ConstVector))
    }

    fn illegal(
        &self,
        kernel: &Kernel,
        op: Op,
        ty: Type,
        [need, advice]: [String; 2],
        location: Option<samebits_graph::Location>,
    ) -> Error {
        let (kernel, target) = (kernel.name().into(), self.name().into());
        Error::Illegal {
            kernel,
            target,
            op,
            ty,
            need: need.into(),
            advice: advice.into(),
            location,
        }
    }
}
