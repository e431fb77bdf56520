//! Calling one kernel from another, by copying it.

mod predicate;

use samebits_fpenv::DenormalModes;
use samebits_types::{BOOL, Layout, Type};

pub use predicate::Predicated;

use crate::error::require;
use crate::{Access, Address, Error, Expr, Graph, Kernel, Literal, Param, Slot, array};

impl Graph {
    /// Calls `callee` here, and gives its results.
    ///
    /// If all its parameters and results are scalars, arguments may be arrays, or vectors of one length, and it is
    /// applied to each element. Its named lengths take those of its arguments. Its parameters' bounds are dropped. If it does not flush, it takes this
    /// graph's denormal modes.
    ///
    /// It fails if the arguments do not fit, if `callee` has other modes or another layout, if this graph
    /// is strict and `callee` has float arithmetic that is not, or if the copy is too large or too deep.
    ///
    /// ```
    /// use samebits_graph::{Graph, types::F32};
    ///
    /// let callee = Graph::new("square");
    /// let x = callee.param("x", F32);
    /// let square = callee.finish(&[x * x])?;
    ///
    /// let caller = Graph::new("norm");
    /// let [a, b] = ["a", "b"].map(|name| caller.param(name, F32));
    /// let sum = caller.inline(&square, &[a])?[0] + caller.inline(&square, &[b])?[0];
    /// assert!(caller.finish(&[sum])?.to_string().contains("return a * a + b * b"));
    /// # Ok::<(), samebits_graph::Error>(())
    /// ```
    pub fn inline<'g>(
        &'g self,
        callee: &Kernel,
        arguments: &[Expr<'g>],
    ) -> Result<Vec<Expr<'g>>, Error> {
        self.check_attributes(callee)?;
        let (types, renamed) = (self.types_of(arguments)?, &mut None);
        let callee = match callee.lengths().is_empty() || types.len() != callee.params().len() {
            true => callee,
            false => renamed.insert(array::with_lengths_of(callee, &types)?),
        };
        let (shape, location) = (shape_of_call(callee, &types)?, self.location());
        let is_serial = || {
            let varying =
                Predicated::varying(callee, arguments.iter().map(|it| !it.ty().is_scalar()));
            Predicated::is_serial(callee, &varying)
        };
        let results = match !shape.is_scalar() && is_serial() {
            true if shape.is_array() => Err(Error::of_type(format!(
                "`{}` cannot be applied to each element, since it has memory, vectors, arrays or a loop whose bounds vary",
                callee.name()
            ))),
            true => self.lane_by_lane(callee, arguments, shape),
            false => self.copy(callee, arguments, shape),
        };
        self.set_location(location);
        results
    }

    fn check_attributes(&self, callee: &Kernel) -> Result<(), Error> {
        let (name, own, other) = (callee.name(), self.attributes(), callee.attributes());
        require!(
            [DenormalModes::default(), own.denormals()].contains(&other.denormals()),
            Signature,
            "`{name}` has another denormal mode than its caller"
        );
        require!(
            [Layout::Portable, own.layout()].contains(&other.layout()),
            Signature,
            "`{name}` is {}, but its caller is {}",
            other.layout(),
            own.layout()
        );
        let is_float_free = || callee.nodes().all(|(_, node)| !node.is_float_arithmetic());
        require!(
            !own.is_strict() || other.is_strict() || is_float_free(),
            Strict,
            "`{name}` is not `strict`, so a kernel that is cannot use it"
        );
        Ok(())
    }

    fn copy<'g>(
        &'g self,
        callee: &Kernel,
        arguments: &[Expr<'g>],
        shape: Type,
    ) -> Result<Vec<Expr<'g>>, Error> {
        let slots: Vec<Expr<'g>> = callee.slots().iter().map(|&slot| self.add_slot(slot)).collect();
        Predicated::new(self, shape, None).copy(callee, arguments, &slots)
    }

    /// Calls `callee` in a loop over the lanes, which pass through slots.
    fn lane_by_lane<'g>(
        &'g self,
        callee: &Kernel,
        arguments: &[Expr<'g>],
        shape: Type,
    ) -> Result<Vec<Expr<'g>>, Error> {
        let at = |pointer: Expr<'g>| Address::new(pointer, Access::default());
        let spilled = |&argument: &Expr<'g>| {
            let slot = self.add_slot(Slot::for_type(argument.ty()));
            self.store(argument, at(slot)).map(|()| slot)
        };
        let inputs =
            arguments.iter().map(|it| it.ty().is_vector().then(|| spilled(it)).transpose());
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let types = callee.results().iter().map(|ty| shape.with_element(ty.element()));
        let outputs: Vec<_> = types.map(|ty| (ty, self.add_slot(Slot::for_type(ty)))).collect();

        let lanes = self.lanes(shape);
        let open = self.open_loop(lanes.literal(0), lanes, lanes.literal(1), &[])?;
        let lane = |slot: Expr<'g>, like: Expr<'g>| {
            at(slot + open.index() * Literal::Bits(like.element().size().into()))
        };
        let scalar = |(&argument, slot): (&Expr<'g>, Option<Expr<'g>>)| {
            slot.map_or(Ok(argument), |slot| self.load(argument.element(), lane(slot, argument)))
        };
        let scalars = arguments.iter().zip(inputs).map(scalar).collect::<Result<Vec<_>, _>>()?;
        for (result, &(_, slot)) in
            self.copy(callee, &scalars, BOOL.into())?.into_iter().zip(&outputs)
        {
            self.store(result, lane(slot, result))?;
        }
        open.close(&[])?;
        outputs.into_iter().map(|(ty, slot)| self.load(ty, at(slot))).collect()
    }
}

/// A `bool` type with the lanes that `callee` is applied to.
fn shape_of_call(callee: &Kernel, given: &[Type]) -> Result<Type, Error> {
    let (name, params) = (callee.name(), callee.params());
    let (wanted, count) = (params.len(), given.len());
    require!(
        wanted == count,
        Type,
        "`{name}` takes {}, not {count}",
        crate::syntax::counted(wanted, "argument")
    );
    let mut types = params.iter().map(Param::ty).chain(callee.results().iter().copied());
    let is_scalar = types.all(Type::is_scalar);
    let shape = match given.iter().find(|ty| is_scalar && !ty.is_scalar()) {
        Some(ty) if ty.is_vector() => ty.with_element(BOOL),
        Some(_) => array::of(BOOL, array::common_extents(given)?)?,
        None => BOOL.into(),
    };
    for (param, &ty) in params.iter().zip(given) {
        let element = param.ty().element();
        let wanted = match !ty.is_scalar() && is_scalar && element.pointer().is_none() {
            true if shape.is_array() => ty.with_element(element),
            true => shape.with_element(element),
            false => param.ty(),
        };
        require!(
            ty == wanted,
            Type,
            "the argument `{}` of `{name}` must be {wanted}, not {ty}",
            param.name()
        );
    }
    Ok(shape)
}
