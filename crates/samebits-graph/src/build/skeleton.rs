//! Building statements: memory accesses, loops, branches and returns.

use samebits_types::{BOOL, Type};

use super::space_of;
use crate::error::require;
use crate::typing::check_same;
use crate::{
    Access, Attr, Block, Effect, Error, Expr, Graph, If, Load, Location, Loop, MAX_NESTING, Node,
    NodeId, Op, Statement, Store,
};

#[derive(Default)]
pub(super) struct Skeleton {
    /// The block being built, and those that enclose it, outermost first.
    pub current: Block,
    pub enclosing: Vec<Block>,
    /// The result types, once some path has returned.
    pub results: Option<Vec<Type>>,
    pub location: Option<Location>,
    statements: u32,
    values: u32,
}

/// Where a load or store goes, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Address<'g> {
    /// The address of lane 0.
    pub pointer: Expr<'g>,
    /// Which lanes are accessed, if not all.
    pub mask: Option<Expr<'g>>,
    /// The byte order, alignment, flags and metadata.
    pub access: Access,
}

impl<'g> Address<'g> {
    /// Every lane, from `pointer` on.
    pub fn new(pointer: Expr<'g>, access: Access) -> Self {
        Self { pointer, mask: None, access }
    }

    /// Only the lanes where `mask` is true.
    #[must_use]
    pub fn masked(self, mask: Expr<'g>) -> Self {
        Self { mask: Some(mask), ..self }
    }
}

/// A loop whose body is being built.
#[must_use = "a loop must be closed"]
#[derive(Debug)]
pub struct OpenLoop<'g> {
    /// The start, end and step, then the initial values.
    operands: Vec<Expr<'g>>,
    index: Expr<'g>,
    carried: Vec<Expr<'g>>,
    opened: Opened,
}

/// A branch whose blocks are being built.
#[must_use = "a branch must be closed"]
#[derive(Debug)]
pub struct OpenIf<'g> {
    condition: Expr<'g>,
    then: Option<Block>,
    opened: Opened,
}

/// Where a nested block began.
#[derive(Clone, Copy, Debug)]
struct Opened {
    depth: usize,
    location: Option<Location>,
    number: u32,
}

fn ids(values: &[Expr<'_>]) -> Vec<NodeId> {
    values.iter().map(|value| value.id()).collect()
}

fn check_types(what: &str, wanted: &[Type], given: &[Type]) -> Result<(), Error> {
    let (expected, found) = (wanted.len(), given.len());
    require!(expected == found, Type, "expected {expected} of {what}, found {found}");
    wanted
        .iter()
        .zip(given)
        .try_for_each(|(&a, &b)| check_same(format_args!("each of {what}"), a, b))
}

impl Graph {
    /// Says where the statements that follow were written, for messages.
    pub fn set_location(&self, location: Option<Location>) {
        self.skeleton.borrow_mut().location = location;
    }

    pub(crate) fn location(&self) -> Option<Location> {
        self.skeleton.borrow().location
    }

    /// Whether every path through the current block has returned, so that nothing may follow.
    pub fn has_returned(&self) -> bool {
        self.skeleton.borrow().current.returns
    }

    /// Reads a `ty` from memory.
    pub fn load<'g>(
        &'g self,
        ty: impl Into<Type>,
        address: Address<'g>,
    ) -> Result<Expr<'g>, Error> {
        let ty = ty.into();
        self.check_address(ty, &address)?;
        let (result, Address { pointer, mask, access }) = (self.value(ty), address);
        self.push(Effect::Load(Load {
            result: result.id(),
            pointer: pointer.id(),
            mask: mask.map(Expr::id),
            access,
        }))?;
        Ok(result)
    }

    /// Writes `value` to memory.
    pub fn store<'g>(&'g self, value: Expr<'g>, address: Address<'g>) -> Result<(), Error> {
        self.check_address(self.types_of(&[value])?[0], &address)?;
        let Address { pointer, mask, access } = address;
        self.push(Effect::Store(Store {
            value: value.id(),
            pointer: pointer.id(),
            mask: mask.map(Expr::id),
            access,
        }))
    }

    /// Ends the call with `results`. Every return must give the same types.
    pub fn ret(&self, results: &[Expr<'_>]) -> Result<(), Error> {
        let types = self.types_of(results)?;
        require!(
            types.iter().all(|ty| ty.element().pointer().is_none()),
            Type,
            "a pointer cannot be returned"
        );
        check_types(
            "the results",
            self.skeleton.borrow_mut().results.get_or_insert_with(|| types.to_vec()),
            &types,
        )?;
        self.push(Effect::Return(ids(results)))
    }

    /// Opens a [`Loop`] that carries values from one iteration to the next. What is built until it
    /// is closed goes into its body.
    ///
    /// ```
    /// # use samebits_graph::Graph;
    /// # use samebits_types::U32;
    /// let graph = Graph::new("triangle");
    /// let n = graph.param("n", U32);
    /// let body = graph.open_loop(n.literal(0), n, n.literal(1), &[n.literal(0)])?;
    /// let next = body.carried()[0] + body.index();
    /// let sum = body.close(&[next])?;
    /// graph.finish(&sum)?;
    /// # Ok::<(), samebits_graph::Error>(())
    /// ```
    pub fn open_loop<'g>(
        &'g self,
        start: Expr<'g>,
        end: Expr<'g>,
        step: Expr<'g>,
        initial: &[Expr<'g>],
    ) -> Result<OpenLoop<'g>, Error> {
        let operands = [&[start, end, step], initial].concat();
        let types = self.types_of(&operands)?;
        types[1..3]
            .iter()
            .try_for_each(|&ty| check_same("a loop's bounds and step", types[0], ty))?;
        require!(
            types[0].is_scalar() && start.element().int().is_some(),
            Type,
            "a loop counts in integers, not {}",
            types[0]
        );
        let opened = self.open_block()?;
        let carried = types[3..].iter().map(|&ty| self.value(ty)).collect();
        Ok(OpenLoop { operands, index: self.value(types[0]), carried, opened })
    }

    /// Opens an [`If`]. What is built goes into its first block until
    /// [`otherwise`](OpenIf::otherwise), and then into its second.
    pub fn open_if<'g>(&'g self, condition: Expr<'g>) -> Result<OpenIf<'g>, Error> {
        let ty = self.types_of(&[condition])?[0];
        let advice = if ty.is_array() { "; `select` chooses for each element" } else { "" };
        require!(
            ty == BOOL.into(),
            Type,
            "the condition of `if` must be one bool, not {ty}{advice}"
        );
        Ok(OpenIf { condition, then: None, opened: self.open_block()? })
    }

    fn check_address(&self, ty: Type, address: &Address<'_>) -> Result<(), Error> {
        require!(
            !ty.is_array(),
            Type,
            "an array cannot be loaded or stored; make it a parameter or a result"
        );
        let space = space_of(self.types_of(&[address.pointer])?[0])?;
        address.access.check(ty, space, address.mask.is_some(), self.attributes.layout())?;
        let wanted = ty.with_element(BOOL);
        for mask in self.types_of(address.mask.as_slice())? {
            require!(
                mask == wanted,
                Type,
                "the mask of a {ty} access must be {wanted}, not {mask}"
            );
        }
        Ok(())
    }

    fn value(&self, ty: Type) -> Expr<'_> {
        let mut skeleton = self.skeleton.borrow_mut();
        skeleton.values += 1;
        self.intern(Node::leaf(Op::Value, ty, Attr::Index(skeleton.values)))
    }

    /// Counts a statement that begins here.
    fn begin(&self) -> Result<Opened, Error> {
        let mut skeleton = self.skeleton.borrow_mut();
        require!(
            !skeleton.current.returns,
            Structure,
            "this can never run, because every path before it returns"
        );
        skeleton.statements += 1;
        Ok(Opened {
            depth: skeleton.enclosing.len(),
            location: skeleton.location,
            number: skeleton.statements,
        })
    }

    pub(crate) fn push(&self, effect: Effect) -> Result<(), Error> {
        self.append(effect, self.begin()?);
        Ok(())
    }

    fn append(&self, effect: Effect, Opened { location, number, .. }: Opened) {
        let block = &mut self.skeleton.borrow_mut().current;
        block.returns = match &effect {
            Effect::Return(_) => true,
            Effect::If(branch) => branch.then.returns && branch.otherwise.returns,
            _ => false,
        };
        block.may_return |= effect.may_return();
        block.statements.push(Statement { effect, location, number });
    }

    fn open_block(&self) -> Result<Opened, Error> {
        let opened = self.begin()?;
        if opened.depth >= MAX_NESTING {
            return Err(Error::too_deep().near(opened.location));
        }
        let skeleton = &mut *self.skeleton.borrow_mut();
        skeleton.enclosing.push(std::mem::take(&mut skeleton.current));
        Ok(opened)
    }

    /// Takes the block that was opened at `opened`, and leaves an empty one in its place.
    fn take_block(&self, opened: Opened) -> Result<Block, Error> {
        let mut skeleton = self.skeleton.borrow_mut();
        require!(
            skeleton.enclosing.len() == opened.depth + 1,
            Structure,
            "blocks must be closed innermost first"
        );
        Ok(std::mem::take(&mut skeleton.current))
    }

    fn close_block(&self, opened: Opened) -> Result<Block, Error> {
        let block = self.take_block(opened)?;
        let skeleton = &mut *self.skeleton.borrow_mut();
        skeleton.current = skeleton.enclosing.pop().unwrap_or_default();
        Ok(block)
    }
}

impl<'g> OpenLoop<'g> {
    /// The index of the current iteration.
    pub fn index(&self) -> Expr<'g> {
        self.index
    }

    /// The carried values at the start of the current iteration.
    pub fn carried(&self) -> &[Expr<'g>] {
        &self.carried
    }

    /// Ends the body, which hands `next` to the following iteration, and gives the carried values
    /// after the loop. If the body has returned, `next` is ignored.
    pub fn close(self, next: &[Expr<'g>]) -> Result<Vec<Expr<'g>>, Error> {
        let graph = self.index.graph();
        let (mut body, types) = (graph.close_block(self.opened)?, graph.types_of(&self.carried)?);
        if !body.returns {
            check_types("the values that this loop carries", &types, &graph.types_of(next)?)?;
            body.yields = ids(next);
        }
        let results: Vec<Expr<'g>> = types.iter().map(|&ty| graph.value(ty)).collect();
        let operands = ids(&self.operands);
        let effect = Loop {
            start: operands[0],
            end: operands[1],
            step: operands[2],
            index: self.index.id(),
            initial: operands[3..].to_vec(),
            carried: ids(&self.carried),
            body,
            results: ids(&results),
        };
        graph.append(Effect::For(Box::new(effect)), self.opened);
        Ok(results)
    }
}

impl<'g> OpenIf<'g> {
    /// Ends the first block and begins the second.
    pub fn otherwise(&mut self) -> Result<(), Error> {
        require!(self.then.is_none(), Structure, "a branch has only two blocks");
        self.then = Some(self.condition.graph().take_block(self.opened)?);
        Ok(())
    }

    /// Ends the branch, and gives `if_true` or `if_false`, by which block ran. The values of a
    /// block that has returned are ignored.
    pub fn close(
        mut self,
        if_true: &[Expr<'g>],
        if_false: &[Expr<'g>],
    ) -> Result<Vec<Expr<'g>>, Error> {
        let graph = self.condition.graph();
        let mut then = self.then.take().map_or_else(|| graph.take_block(self.opened), Ok)?;
        let mut otherwise = graph.close_block(self.opened)?;
        let mut types: Option<Vec<Type>> = None;
        for (block, values) in [(&mut then, if_true), (&mut otherwise, if_false)] {
            if !block.returns {
                let given = graph.types_of(values)?;
                check_types(
                    "the values that this `if` gives",
                    types.get_or_insert_with(|| given.to_vec()),
                    &given,
                )?;
                block.yields = ids(values);
            }
        }
        let results: Vec<Expr<'g>> =
            types.into_iter().flatten().map(|ty| graph.value(ty)).collect();
        let effect = If { condition: self.condition.id(), then, otherwise, results: ids(&results) };
        graph.append(Effect::If(Box::new(effect)), self.opened);
        Ok(results)
    }
}
