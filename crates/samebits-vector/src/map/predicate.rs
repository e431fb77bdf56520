//! Running a kernel's statements for several elements at once.
//!
//! A mask tells which elements have come this way and not yet returned. A block is skipped when it
//! is empty, so with one element at a time exactly the written statements run. A value that is the
//! same for all elements stays a scalar.

use samebits_graph::{
    Address, Block, Effect, Expr, Graph, If, Literal, Loop, Node, Op, Statement, Translation,
    Translator,
};
use samebits_types::Type;

use crate::Error;

pub(super) struct Predicated<'g> {
    pub graph: &'g Graph,
    pub shape: Type,
    pub outputs: Vec<Address<'g>>,
    /// It stands in for a pointer that no element will use.
    pub some_slot: Option<Expr<'g>>,
    /// `None` for all elements.
    pub active: Option<Expr<'g>>,
}

fn may_return(statement: &Statement) -> bool {
    let is_return = |statement: &Statement| matches!(statement.effect(), Effect::Return(_));
    statement.effect().blocks().into_iter().flat_map(Block::walk).any(is_return)
}

impl<'g> Predicated<'g> {
    fn widened(&self, value: Expr<'g>) -> Expr<'g> {
        match value.constant() {
            _ if !self.shape.is_vector() || value.ty().is_vector() => value,
            Some(bits) => {
                self.graph.constant(self.shape.with_element(value.element()), Literal::Bits(bits))
            }
            None => value.splat(self.shape),
        }
    }

    fn mask(&self) -> Expr<'g> {
        self.active.unwrap_or_else(|| self.graph.constant(self.shape, true))
    }

    /// The values of `block`'s yields, which mean nothing for an element that is not active at its end.
    pub fn run(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        block: &Block,
    ) -> Result<Vec<Expr<'g>>, Error> {
        self.rest(translation, block, block.statements())
    }

    fn rest(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        block: &Block,
        statements: &[Statement],
    ) -> Result<Vec<Expr<'g>>, Error> {
        for (index, statement) in statements.iter().enumerate() {
            self.graph.set_location(statement.location());
            self.statement(translation, statement)?;
            if may_return(statement) && !(block.returns() && index + 1 == statements.len()) {
                return self.if_any(|this| this.rest(translation, block, &statements[index + 1..]));
            }
        }
        Ok(translation
            .values(self, block.yields())?
            .into_iter()
            .map(|value| self.widened(value))
            .collect())
    }

    /// Builds `body` so that it runs only if some element is active.
    fn if_any(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<Vec<Expr<'g>>, Error>,
    ) -> Result<Vec<Expr<'g>>, Error> {
        let before = self.mask();
        let open =
            self.graph.open_if(if self.shape.is_vector() { before.any() } else { before })?;
        let mut values = body(self)?;
        let unused = |value: &Expr<'g>| match (value.element().pointer(), self.some_slot) {
            (Some(_), Some(slot)) => slot,
            _ => value.literal(Literal::Bits(0)),
        };
        let skipped: Vec<Expr<'g>> = values.iter().map(unused).chain([before]).collect();
        values.push(self.mask());
        let mut results = open.close(&values, &skipped)?;
        self.active = results.pop();
        Ok(results)
    }

    fn finish_elements(&mut self, results: &[Expr<'g>]) -> Result<(), Error> {
        for (&result, output) in results.iter().zip(&self.outputs) {
            let mut address = output.clone();
            address.mask = self.active.filter(|_| self.shape.is_vector());
            self.graph.store(self.widened(result), address)?;
        }
        self.active = Some(self.mask().literal(false));
        Ok(())
    }

    fn branch(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        branch: &If,
        condition: Expr<'g>,
        returns: bool,
    ) -> Result<(), Error> {
        let (before, taken) = (self.active, self.widened(condition));
        let mut side = |mask: Expr<'g>, block: &Block| {
            self.active = Some(before.map_or(mask, |before| before & mask));
            Ok::<_, Error>((self.if_any(|this| this.run(translation, block))?, self.mask()))
        };
        let ((if_true, true_mask), (if_false, false_mask)) =
            (side(taken, &branch.then)?, side(!taken, &branch.otherwise)?);
        self.active = if returns { Some(true_mask | false_mask) } else { before };
        translation.define(&match (branch.then.returns(), branch.otherwise.returns()) {
            (true, _) => if_false,
            (_, true) => if_true,
            _ => if_true.into_iter().zip(if_false).map(|(a, b)| condition.select(a, b)).collect(),
        });
        Ok(())
    }

    fn for_loop(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        l: &Loop,
        operands: &[Expr<'g>],
        returns: bool,
    ) -> Result<(), Error> {
        let before = self.active;
        let initial: Vec<Expr<'g>> =
            operands[3..].iter().map(|&value| self.widened(value)).chain([self.mask()]).collect();
        let open = self.graph.open_loop(operands[0], operands[1], operands[2], &initial)?;
        let (mask, carried) = open.carried().split_last().expect("the mask is carried");
        translation.define(&[open.index()]);
        translation.define(carried);
        let mut next = if returns {
            self.active = Some(*mask);
            self.if_any(|this| this.run(translation, &l.body))?
        } else {
            self.run(translation, &l.body)?
        };
        if l.body.returns() {
            next = carried.to_vec();
        }
        next.push(self.mask());
        let mut results = open.close(&next)?;
        self.active = results.pop().filter(|_| returns).or(before);
        translation.define(&results);
        Ok(())
    }
}

impl<'g> Translator<'g> for Predicated<'g> {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        if !self.shape.is_vector() || !operands.iter().any(|operand| operand.ty().is_vector()) {
            return Ok(graph.try_copy(node, operands)?);
        }
        let widened = |(index, &operand)| {
            if (node.op(), index) == (Op::Select, 0) { operand } else { self.widened(operand) }
        };
        let operands: Vec<Expr<'g>> = operands.iter().enumerate().map(widened).collect();
        Ok(graph.try_node(
            node.op(),
            self.shape.with_element(node.ty().element()),
            &operands,
            node.attr().clone(),
        )?)
    }

    fn statement(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Error> {
        let operands = translation.values(self, &statement.effect().operands())?;
        match statement.effect() {
            Effect::Return(_) => self.finish_elements(&operands),
            Effect::If(branch) => {
                self.branch(translation, branch, operands[0], may_return(statement))
            }
            Effect::For(l) => self.for_loop(translation, l, &operands, may_return(statement)),
            _ => translation.copy_statement(self, statement),
        }
    }
}
