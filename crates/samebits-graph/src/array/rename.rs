//! Giving a callee the lengths of its arguments.

use hashbrown::HashMap;
use samebits_types::{Extent, Type};

use super::of;
use crate::error::require;
use crate::{Attr, Error, Expr, Graph, Kernel, Node, Translation, Translator};

/// What each name stands for, and the argument that first said so.
struct Renaming<'k>(HashMap<&'static str, (Extent, &'k str)>);

impl Renaming<'_> {
    fn extent(&self, own: Extent) -> Extent {
        let Extent::Named(name) = own else { return own };
        self.0.get(name).map_or(own, |it| it.0)
    }

    fn ty(&self, own: Type) -> Result<Type, Error> {
        let extents = own.extents().iter().map(|&it| self.extent(it));
        if own.is_array() { of(own.element(), extents) } else { Ok(own) }
    }
}

impl<'g> Translator<'g> for Renaming<'_> {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        match *node.attr() {
            Attr::Name(name) => Ok(graph.length(self.extent(name.into()))),
            _ => graph.try_node(node.op(), self.ty(node.ty())?, operands, node.attr().clone()),
        }
    }
}

/// `callee` with the lengths of the `given` types in place of its own names.
pub(crate) fn with_lengths_of(callee: &Kernel, given: &[Type]) -> Result<Kernel, Error> {
    let (name, mut renaming) = (callee.name(), Renaming(HashMap::new()));
    for (param, ty) in callee.params().iter().zip(given) {
        let (own, argument) = (param.ty(), param.name());
        let is_alike = !own.is_array() || own.extents().len() == ty.extents().len();
        require!(is_alike, Type, "the argument `{argument}` of `{name}` must be {own}, not {ty}");
        for (own, &length) in own.extents().iter().zip(ty.extents()) {
            if let Extent::Named(own) = own {
                let (first, other) = *renaming.0.entry(own).or_insert((length, argument));
                require!(
                    first == length,
                    Type,
                    "`{name}` has one length `{own}`, but that is `{first}` in `{other}` and `{length}` in `{argument}`"
                );
            }
        }
    }
    // The names of the parameters could be those of the new lengths.
    let graph = Graph::with_attributes(name, callee.attributes());
    let mut params = Vec::new();
    for param in callee.params() {
        let mut name = param.name().to_owned();
        while renaming.0.values().any(|it| matches!(it.0, Extent::Named(length) if length == name))
        {
            name.push('_');
        }
        params.push(graph.param(name, renaming.ty(param.ty())?));
    }
    let slots = Vec::from_iter(callee.slots().iter().map(|&slot| graph.add_slot(slot)));
    Translation::new(callee, &graph, &params, &slots)?.finish(&mut renaming)
}
