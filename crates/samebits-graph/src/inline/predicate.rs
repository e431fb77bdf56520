//! Running a kernel's statements for several elements at once.
//!
//! A mask tells which elements have come this way and not yet returned. A block is skipped when it
//! is empty, so with one element at a time exactly the written statements run. A value that is the
//! same for all elements stays a scalar.

use std::collections::HashSet;

use samebits_types::Type;

use crate::{
    Access, Address, Block, Effect, Error, ErrorKind, Expr, Graph, If, Kernel, Literal, Loop, Node,
    Op, Slot, Statement, Translation, Translator,
};

/// What follows an early return is nested in a block that can be skipped, and that block hands on
/// every value. Past this many such blocks, each statement is skipped by itself, so that neither the
/// depth nor the size grows with the number of returns.
const MAX_NESTED_RETURNS: usize = 8;

fn loops(kernel: &Kernel) -> impl Iterator<Item = &Loop> {
    kernel.body().walk().filter_map(|statement| match statement.effect() {
        Effect::For(l) => Some(&**l),
        _ => None,
    })
}

/// Copies a kernel's statements into a graph, for a vector of elements or for one. A `return` there
/// ends only the copy.
#[derive(Debug)]
pub struct Predicated<'g> {
    graph: &'g Graph,
    shape: Type,
    /// Where each result is stored as soon as it is returned. Without these, results are values.
    outputs: Option<Vec<Address<'g>>>,
    /// What each element has returned so far, if results are values.
    results: Vec<Expr<'g>>,
    /// One of these stands in for a pointer that no element will use.
    pointers: Vec<Expr<'g>>,
    /// `None` for all elements.
    active: Option<Expr<'g>>,
    /// The open blocks that hold what follows an early return.
    nested_returns: usize,
}

impl<'g> Predicated<'g> {
    /// For each node of `kernel`, whether it may differ from element to element, given that for each parameter.
    pub fn varying(kernel: &Kernel, params: impl IntoIterator<Item = bool>) -> Vec<bool> {
        let indices: HashSet<_> = loops(kernel).map(|l| l.index).collect();
        let mut varying = Vec::from_iter(params);
        for (id, node) in kernel.nodes().skip(varying.len()) {
            let is_source = node.op() == Op::Value && !indices.contains(&id);
            varying
                .push(is_source || node.operands().iter().any(|operand| varying[operand.index()]));
        }
        varying
    }

    /// Whether `kernel` must take one element at a time, given its [`varying`](Self::varying) nodes.
    pub fn is_serial(kernel: &Kernel, varying: &[bool]) -> bool {
        loops(kernel).any(|l| [l.start, l.end, l.step].iter().any(|id| varying[id.index()]))
            || kernel.attributes().is_strict()
            || kernel.uses_memory()
            || kernel.nodes().any(|(_, node)| !node.ty().is_scalar())
    }

    /// A copy for the lanes of the `bool` type `shape`, of which those in `active` take part.
    pub fn new(graph: &'g Graph, shape: Type, active: Option<Expr<'g>>) -> Self {
        let (results, pointers) = Default::default();
        Self { graph, shape, outputs: None, results, pointers, active, nested_returns: 0 }
    }

    /// Stores the results at `outputs`, rather than give them.
    #[must_use]
    pub fn with_outputs(self, outputs: Vec<Address<'g>>) -> Self {
        Self { outputs: Some(outputs), ..self }
    }

    /// Builds the body of `kernel` on these counterparts of its parameters and slots. It fails if that
    /// would be too large or too deep.
    pub fn copy(
        mut self,
        kernel: &Kernel,
        arguments: &[Expr<'g>],
        slots: &[Expr<'g>],
    ) -> Result<Vec<Expr<'g>>, Error> {
        self.pointers = [slots, arguments].concat();
        self.pointers.retain(|it| it.element().pointer().is_some());
        if self.outputs.is_none() {
            let zero = |&ty: &Type| self.widened(self.graph.constant(ty, Literal::Bits(0)));
            self.results = kernel.results().iter().map(zero).collect();
        }
        self.run(&mut Translation::new(kernel, self.graph, arguments, slots)?, kernel.body())?;
        Ok(self.results)
    }

    /// What a block hands on besides its own values.
    fn state(&self) -> Vec<Expr<'g>> {
        self.results.iter().copied().chain([self.mask()]).collect()
    }

    /// Takes the state off the end of `values`.
    fn restore(&mut self, values: &mut Vec<Expr<'g>>) {
        self.active = values.pop();
        self.results = values.split_off(values.len() - self.results.len());
    }

    /// In a call on scalars, only a `return` needs a mask.
    fn is_copied_as_it_is(&self, statement: &Statement) -> bool {
        self.outputs.is_none() && self.shape.is_scalar() && !statement.effect().may_return()
    }

    fn widened(&self, value: Expr<'g>) -> Expr<'g> {
        match value.constant() {
            _ if self.shape.is_array() => value.broadcast(self.shape),
            _ if self.shape.is_scalar() || value.ty().is_vector() => value,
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
    fn run(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        block: &Block,
    ) -> Result<Vec<Expr<'g>>, Error> {
        let returns = block.statements().iter().filter(|it| it.effect().may_return()).count();
        if !self.graph.attributes().is_strict() || returns <= MAX_NESTED_RETURNS {
            return self.rest(translation, block, block.statements(), &mut Ok);
        }
        // A strict kernel always nests, so its yields leave the innermost block through slots. It
        // takes one element at a time, and if that is still active then it has stored them.
        let (graph, mut places) = (self.graph, Vec::new());
        let mut store = |yields: Vec<Expr<'g>>| {
            let mut pointers = Vec::new();
            for value in yields {
                if value.element().pointer().is_some() {
                    pointers.push(value);
                    places.push(None);
                } else {
                    let slot = graph.add_slot(Slot::for_type(value.ty()));
                    graph.store(value, Address::new(slot, Access::default()))?;
                    places.push(Some((slot, value.ty())));
                }
            }
            Ok(pointers)
        };
        let mut pointers =
            self.rest(translation, block, block.statements(), &mut store)?.into_iter();
        let mut load = |place| match place {
            Some((slot, ty)) => Ok(graph.load(ty, Address::new(slot, Access::default()))?),
            None => Ok(pointers.next().expect("each pointer was handed on")),
        };
        self.if_any(|_| places.into_iter().map(&mut load).collect())
    }

    /// Runs the last `statements` of `block`, and gives what `hand_on` makes of its yields.
    fn rest(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        block: &Block,
        statements: &[Statement],
        hand_on: &mut dyn FnMut(Vec<Expr<'g>>) -> Result<Vec<Expr<'g>>, Error>,
    ) -> Result<Vec<Expr<'g>>, Error> {
        // A strict kernel's arithmetic must stay in the block that computed it, so that always nests.
        let may_nest =
            self.nested_returns < MAX_NESTED_RETURNS || self.graph.attributes().is_strict();
        let mut some_have_returned = false;
        for (index, statement) in statements.iter().enumerate() {
            self.graph.set_location(statement.location());
            // A predicated branch already skips each of its blocks.
            let skips_itself =
                matches!(statement.effect(), Effect::If(_)) && !self.is_copied_as_it_is(statement);
            if some_have_returned && !skips_itself {
                self.skippable(translation, statement)?;
            } else {
                self.statement(translation, statement)?;
            }
            let is_final = block.returns() && index + 1 == statements.len();
            some_have_returned |= statement.effect().may_return() && !is_final;
            if some_have_returned && may_nest {
                self.nested_returns += 1;
                let yields = self.if_any(|this| {
                    this.rest(translation, block, &statements[index + 1..], hand_on)
                });
                self.nested_returns -= 1;
                return yields;
            }
        }
        let yields = translation.values(self, block.yields())?;
        hand_on(yields.into_iter().map(|value| self.widened(value)).collect())
    }

    /// Builds one statement so that it runs only if some element is active.
    fn skippable(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Error> {
        let results = self.if_any(|this| {
            this.statement(translation, statement)?;
            Ok(translation.take_results(statement))
        })?;
        translation.define(&results);
        Ok(())
    }

    /// Builds `body` so that it runs only if some element is active.
    fn if_any(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<Vec<Expr<'g>>, Error>,
    ) -> Result<Vec<Expr<'g>>, Error> {
        // A branch would keep an array from being fused with its uses.
        if self.shape.is_array() {
            return body(self);
        }
        let (mask, before) = (self.mask(), self.state());
        let condition = if self.shape.is_vector() { mask.any() } else { mask };
        let open = self.graph.open_if(condition).map_err(|error| self.explained(error))?;
        let mut values = body(self)?;
        let unused = |value: &Expr<'g>| {
            let pointer = self.pointers.iter().find(|pointer| pointer.ty() == value.ty());
            pointer.copied().unwrap_or_else(|| value.literal(Literal::Bits(0)))
        };
        let skipped: Vec<Expr<'g>> = values.iter().map(unused).chain(before).collect();
        values.extend(self.state());
        let mut results = open.close(&values, &skipped)?;
        self.restore(&mut results);
        Ok(results)
    }

    /// The source may be within the limit on nesting, so the error says what mapping has added.
    fn explained(&self, error: Error) -> Error {
        match error.kind() {
            _ if self.outputs.is_none() => error,
            ErrorKind::Limit if self.graph.attributes().is_strict() && self.nested_returns > 0 => {
                error.because(
                    "`--map` nests what follows each early `return` of a strict kernel one deeper",
                )
            }
            ErrorKind::Limit => {
                error.because("`--map` adds blocks for its loop and for early returns")
            }
            _ => error,
        }
    }

    fn finish_elements(&mut self, results: &[Expr<'g>]) -> Result<(), Error> {
        for (&result, output) in results.iter().zip(self.outputs.iter().flatten()) {
            let mut address = output.clone();
            address.mask = self.active.filter(|_| self.shape.is_vector());
            self.graph.store(self.widened(result), address)?;
        }
        let returned = |(&new, &old): (&Expr<'g>, &Expr<'g>)| match self.active {
            Some(active) if !self.shape.is_scalar() => active.select(self.widened(new), old),
            // A block runs for one element only if that is active.
            _ => self.widened(new),
        };
        self.results = results.iter().zip(&self.results).map(returned).collect();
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
            operands[3..].iter().map(|&value| self.widened(value)).chain(self.state()).collect();
        let open = self.graph.open_loop(operands[0], operands[1], operands[2], &initial);
        let open = open.map_err(|error| self.explained(error))?;
        let mut carried = open.carried().to_vec();
        self.restore(&mut carried);
        translation.define(&[open.index()]);
        translation.define(&carried);
        let mut next = if returns {
            self.if_any(|this| this.run(translation, &l.body))?
        } else {
            self.active = before;
            self.run(translation, &l.body)?
        };
        if l.body.returns() {
            next = carried;
        }
        next.extend(self.state());
        let mut results = open.close(&next)?;
        self.restore(&mut results);
        self.active = self.active.filter(|_| returns).or(before);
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
        if self.shape.is_scalar() || operands.iter().all(|operand| operand.ty().is_scalar()) {
            return graph.try_copy(node, operands);
        }
        let widened = |(index, &operand)| {
            if (node.op(), index) == (Op::Select, 0) && self.shape.is_vector() {
                operand
            } else {
                self.widened(operand)
            }
        };
        let operands: Vec<Expr<'g>> = operands.iter().enumerate().map(widened).collect();
        graph.try_node(
            node.op(),
            self.shape.with_element(node.ty().element()),
            &operands,
            node.attr().clone(),
        )
    }

    fn keeps_anchor(&mut self, _: Expr<'g>) -> bool {
        self.graph.attributes().is_strict()
    }

    fn statement(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Error> {
        let operands = translation.values(self, &statement.effect().operands())?;
        match statement.effect() {
            _ if self.is_copied_as_it_is(statement) => translation.copy_statement(self, statement),
            Effect::Return(_) => self.finish_elements(&operands),
            Effect::If(branch) => {
                self.branch(translation, branch, operands[0], statement.effect().may_return())
            }
            Effect::For(l) => {
                self.for_loop(translation, l, &operands, statement.effect().may_return())
            }
            _ => translation.copy_statement(self, statement),
        }
    }
}
