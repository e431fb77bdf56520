//! Copying a kernel into a graph, with changes. Every pass is built on this.

use samebits_types::Type;
use smallvec::SmallVec;

use crate::{
    Access, Address, Attributes, Block, Effect, Error, Expr, Graph, Kernel, Node, NodeId, Op,
    Statement,
};

/// What a pass does to each part of a kernel. Each method copies its part unless it is overridden.
pub trait Translator<'g>: Sized {
    /// Why the pass can fail.
    type Error: From<Error>;

    /// Builds the counterpart of `node`, given those of its operands. It is called once per node,
    /// but not for parameters, slots and the values of statements.
    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Self::Error> {
        Ok(graph.try_copy(node, operands)?)
    }

    /// Builds the counterpart of a load.
    fn load(
        &mut self,
        graph: &'g Graph,
        ty: Type,
        address: Address<'g>,
    ) -> Result<Expr<'g>, Self::Error> {
        Ok(graph.load(ty, address)?)
    }

    /// Builds the counterpart of a store.
    fn store(
        &mut self,
        graph: &'g Graph,
        value: Expr<'g>,
        address: Address<'g>,
    ) -> Result<(), Self::Error> {
        Ok(graph.store(value, address)?)
    }

    /// Whether the exceptions of `value`, the counterpart of an anchored node, are still observed.
    fn keeps_anchor(&mut self, _value: Expr<'g>) -> bool {
        true
    }

    /// Builds the counterpart of the block of a loop or a branch, and gives those of its yields.
    fn block(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        block: &Block,
    ) -> Result<Vec<Expr<'g>>, Self::Error> {
        translation.block(self, block)
    }

    /// Builds the counterpart of any statement. Override it to change control flow.
    fn statement(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Self::Error> {
        translation.copy_statement(self, statement)
    }
}

/// A kernel being copied into a graph, and the counterparts of its nodes so far.
///
/// Statements must be taken in order, as [`block`](Self::block) does.
#[derive(Debug)]
pub struct Translation<'k, 'g> {
    kernel: &'k Kernel,
    graph: &'g Graph,
    slots: Vec<Expr<'g>>,
    values: Vec<Expr<'g>>,
}

impl<'k, 'g> Translation<'k, 'g> {
    /// Starts to copy `kernel`, with these counterparts of its parameters and slots.
    pub fn new(
        kernel: &'k Kernel,
        graph: &'g Graph,
        params: &[Expr<'g>],
        slots: &[Expr<'g>],
    ) -> Result<Self, Error> {
        let fits = params.len() == kernel.params.len() && slots.len() == kernel.slots.len();
        crate::error::require!(
            fits,
            Signature,
            "every parameter and slot of `{}` needs a counterpart",
            kernel.name
        );
        graph.reserve(kernel.nodes.len());
        Ok(Self { kernel, graph, slots: slots.to_vec(), values: params.to_vec() })
    }

    /// Starts to copy `kernel`, and gives `graph` the same parameters and slots.
    pub fn with_same_signature(kernel: &'k Kernel, graph: &'g Graph) -> Self {
        graph.reserve(kernel.nodes.len());
        let values = kernel.params.iter().map(|param| graph.add_param(param.clone())).collect();
        Self {
            kernel,
            graph,
            slots: kernel.slots.iter().map(|&slot| graph.add_slot(slot)).collect(),
            values,
        }
    }

    /// The graph that is being built.
    pub fn graph(&self) -> &'g Graph {
        self.graph
    }

    /// Copies the whole body, and finishes the graph.
    pub fn finish<T: Translator<'g>>(mut self, translator: &mut T) -> Result<Kernel, T::Error> {
        self.block(translator, &self.kernel.body)?;
        Ok(self.graph.finish(&[])?)
    }

    /// The counterparts of `ids`, which the current statement reads.
    pub fn values<T: Translator<'g>>(
        &mut self,
        translator: &mut T,
        ids: &[NodeId],
    ) -> Result<Vec<Expr<'g>>, T::Error> {
        let end = ids.iter().map(|id| id.index() + 1).max().unwrap_or(0);
        // What a pass builds on the way is not a written operation, so it is not anchored.
        let anchors = self.graph.set_anchoring(false);
        let outcome = self.advance(translator, end);
        self.graph.set_anchoring(anchors);
        outcome.map(|()| ids.iter().map(|id| self.values[id.index()]).collect())
    }

    fn advance<T: Translator<'g>>(
        &mut self,
        translator: &mut T,
        end: usize,
    ) -> Result<(), T::Error> {
        for node in self.kernel.nodes.get(self.values.len()..end).unwrap_or_default() {
            let operands: SmallVec<[Expr<'g>; 3]> =
                node.operands().iter().map(|id| self.values[id.index()]).collect();
            self.values.push(match node.index() {
                Some(slot) if node.op() == Op::Slot => self.slots[slot],
                _ => self.graph.on_behalf_of(self.kernel.origins.get(self.values.len()), || {
                    translator.node(self.graph, node, &operands)
                })?,
            });
            self.graph.check_size()?;
        }
        Ok(())
    }

    /// Gives the counterparts of the values that the current statement defines next: a loop's index
    /// and carried values before its body, and a statement's results after its blocks.
    pub fn define(&mut self, values: &[Expr<'g>]) {
        self.values.extend(values);
    }

    /// Takes back the counterparts of the results of `statement`, which has just been translated, so
    /// that others can be [defined](Self::define) for them.
    pub fn take_results(&mut self, statement: &Statement) -> Vec<Expr<'g>> {
        self.values.split_off(self.values.len() - statement.effect.results().len())
    }

    /// Translates the statements of `block`, and gives the counterparts of what it yields.
    pub fn block<T: Translator<'g>>(
        &mut self,
        translator: &mut T,
        block: &Block,
    ) -> Result<Vec<Expr<'g>>, T::Error> {
        for statement in &block.statements {
            self.graph.set_location(statement.location);
            translator.statement(self, statement)?;
        }
        self.values(translator, &block.yields)
    }

    /// Builds a statement of the same kind, through the other methods of `translator`.
    pub fn copy_statement<T: Translator<'g>>(
        &mut self,
        translator: &mut T,
        statement: &Statement,
    ) -> Result<(), T::Error> {
        let (graph, operands) =
            (self.graph, self.values(translator, &statement.effect.operands())?);
        let address = |access: &Access, mask: usize| Address {
            pointer: operands[0],
            mask: operands.get(mask).copied(),
            access: access.clone(),
        };
        match &statement.effect {
            Effect::Anchor(_) if translator.keeps_anchor(operands[0]) => {
                graph.push(Effect::Anchor(operands[0].id()))?
            }
            Effect::Anchor(_) => {}
            Effect::Load(load) => {
                let value = translator.load(
                    graph,
                    self.kernel[load.result].ty(),
                    address(&load.access, 1),
                )?;
                self.define(&[value]);
            }
            Effect::Store(store) => {
                translator.store(graph, operands[1], address(&store.access, 2))?
            }
            Effect::For(l) => {
                let open =
                    graph.open_loop(operands[0], operands[1], operands[2], &operands[3..])?;
                self.define(&[open.index()]);
                self.define(open.carried());
                let next = translator.block(self, &l.body)?;
                self.define(&open.close(&next)?);
            }
            Effect::If(branch) => {
                let mut open = graph.open_if(operands[0])?;
                let if_true = translator.block(self, &branch.then)?;
                open.otherwise()?;
                let if_false = translator.block(self, &branch.otherwise)?;
                self.define(&open.close(&if_true, &if_false)?);
            }
            Effect::Return(_) => graph.ret(&operands)?,
        }
        Ok(())
    }
}

impl Kernel {
    /// This kernel with other attributes, and each pure node replaced by what `replace` builds from
    /// it and its new operands. Unlike a rewrite, what it builds is not visited again.
    pub fn map_nodes<E: From<Error>>(
        &self,
        attributes: Attributes,
        replace: impl for<'g> FnMut(&'g Graph, &Node, &[Expr<'g>]) -> Result<Expr<'g>, E>,
    ) -> Result<Kernel, E> {
        struct Nodes<F>(F);

        impl<'g, E, F> Translator<'g> for Nodes<F>
        where
            E: From<Error>,
            F: FnMut(&'g Graph, &Node, &[Expr<'g>]) -> Result<Expr<'g>, E>,
        {
            type Error = E;

            fn node(
                &mut self,
                graph: &'g Graph,
                node: &Node,
                operands: &[Expr<'g>],
            ) -> Result<Expr<'g>, E> {
                (self.0)(graph, node, operands)
            }
        }

        let graph = Graph::with_attributes(self.name(), attributes);
        Translation::with_same_signature(self, &graph).finish(&mut Nodes(replace))
    }
}
