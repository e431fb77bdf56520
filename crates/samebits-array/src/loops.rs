//! Loops over vectors of elements, and the memory that they pass through.

use std::cell::RefCell;
use std::collections::HashMap;

use samebits_graph::{Access, Address, Error, Expr, Graph, Literal, Slot};
use samebits_types::{BOOL, Poly, ScalarMode, Type};

use crate::Hardware;

pub(crate) type Values<'g> = Vec<Expr<'g>>;

/// Gives the next values of a loop from a chunk and the carried ones.
type Trip<'a, 'g> = &'a dyn Fn(Chunk<'g>, &[Expr<'g>]) -> Result<Values<'g>, Error>;

/// The elements that one trip of a loop takes.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'g> {
    pub first: Expr<'g>,
    /// A `bool` type with its lanes. It may be a scalar.
    pub shape: Type,
    /// How many elements are left from `first` on, unless they surely fill the lanes.
    pub left: Option<Expr<'g>>,
}

impl<'g> Chunk<'g> {
    pub fn single(at: Expr<'g>) -> Self {
        Self { first: at, shape: BOOL.into(), left: None }
    }

    pub fn mask(self) -> Option<Expr<'g>> {
        self.left.map(|left| samebits_vector::first_lanes(left, self.shape))
    }

    /// The scalar or vector `x` in its lanes.
    pub fn spread(self, x: Expr<'g>) -> Expr<'g> {
        match x.constant() {
            _ if x.ty().same_shape(self.shape) => x,
            Some(bits) => {
                x.graph().constant(self.shape.with_element(x.element()), Literal::Bits(bits))
            }
            None => x.splat(self.shape),
        }
    }

    /// The index of each lane.
    pub fn indices(self) -> Expr<'g> {
        if self.shape.is_vector() { self.first.series(1, self.shape) } else { self.first }
    }

    /// Its part with the lanes of `shape`, from the lane `offset` on.
    pub fn part(self, offset: Expr<'g>, shape: Type) -> Self {
        let left = self.left.map(|left| left.lt(offset).select(0, left - offset));
        Self { first: self.first + offset, shape, left }
    }
}

/// The place of an element in the array at `pointer`.
pub(crate) fn place<'g>(pointer: Expr<'g>, element: ScalarMode, index: Expr<'g>) -> Address<'g> {
    Address::new(pointer + index * element.size(), Access::default())
}

pub(crate) fn load<'g>(
    pointer: Expr<'g>,
    element: ScalarMode,
    at: Chunk<'g>,
) -> Result<Expr<'g>, Error> {
    let mut address = place(pointer, element, at.first);
    address.mask = at.mask();
    pointer.graph().load(at.shape.with_element(element), address)
}

pub(crate) fn store<'g>(pointer: Expr<'g>, value: Expr<'g>, at: Chunk<'g>) -> Result<(), Error> {
    let mut address = place(pointer, value.element(), at.first);
    address.mask = at.mask();
    pointer.graph().store(at.spread(value), address)
}

/// `x` as `element`. A cast to the same float type would flush.
pub(crate) fn converted(x: Expr<'_>, element: impl Into<ScalarMode>) -> Expr<'_> {
    let element = element.into();
    if x.element() == element { x } else { x.cast(element) }
}

pub(crate) struct Loops<'g> {
    pub graph: &'g Graph,
    pub hardware: Hardware,
    slots: RefCell<HashMap<(&'static str, Type, u32), Expr<'g>>>,
}

impl<'g> Loops<'g> {
    pub fn new(graph: &'g Graph, hardware: Hardware) -> Self {
        Self { graph, hardware, slots: RefCell::default() }
    }

    pub fn word(&self, value: impl Into<Poly>) -> Expr<'g> {
        self.graph.poly(self.hardware.word, value.into())
    }

    pub fn lanes(&self, shape: Type) -> Expr<'g> {
        self.word(shape.lanes())
    }

    /// A slot for `count` values of `ty`. All who ask for one of a `purpose` share it.
    pub fn slot(&self, purpose: &'static str, ty: Type, count: u32) -> Result<Expr<'g>, Error> {
        let slot = Slot::new(ty.size() * i64::from(count), if ty.is_vector() { 64 } else { 8 })?;
        let mut slots = self.slots.borrow_mut();
        Ok(*slots.entry((purpose, ty, count)).or_insert_with(|| self.graph.add_slot(slot)))
    }

    /// A loop over `start..end`, whose `body` is given the index and the carried values.
    pub fn range(
        &self,
        [start, end, step]: [Expr<'g>; 3],
        initial: &[Expr<'g>],
        body: impl FnOnce(Expr<'g>, &[Expr<'g>]) -> Result<Values<'g>, Error>,
    ) -> Result<Values<'g>, Error> {
        let open = self.graph.open_loop(start, end, step, initial)?;
        let next = body(open.index(), open.carried())?;
        open.close(&next)
    }

    /// Runs `body` for each multiple of `step` below `end`.
    pub fn each(
        &self,
        end: Expr<'g>,
        step: impl Into<Poly>,
        body: impl FnOnce(Expr<'g>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let body = |index, _: &_| body(index).map(|()| Vec::new());
        self.range([self.word(0), end, self.word(step)], &[], body).map(drop)
    }

    /// What `body` gives if `condition` holds, and else `otherwise`.
    pub fn when(
        &self,
        condition: Expr<'g>,
        otherwise: &[Expr<'g>],
        body: impl FnOnce() -> Result<Values<'g>, Error>,
    ) -> Result<Values<'g>, Error> {
        let open = self.graph.open_if(condition)?;
        open.close(&body()?, otherwise)
    }

    /// `shape`, or a shorter vector if that holds a known `length`.
    pub fn fitted(&self, shape: Type, length: Expr<'g>) -> Type {
        match length.constant().map(u64::next_power_of_two) {
            Some(1) => BOOL.into(),
            Some(lanes) if !shape.is_scalable() && lanes < shape.lanes_at(1) as u64 => {
                Type::fixed(BOOL, lanes as u32).unwrap_or(shape)
            }
            _ => shape,
        }
    }

    /// Takes `length` elements: in whole vectors of `whole` while it can, if that is given, and then in vectors of
    /// `rest` with a mask.
    pub fn chunks(
        &self,
        length: Expr<'g>,
        (whole, rest): (Option<Type>, Type),
        initial: &[Expr<'g>],
        body: Trip<'_, 'g>,
    ) -> Result<Values<'g>, Error> {
        let (mut start, mut carried) = (self.word(0), initial.to_vec());
        if let Some(shape) = whole.filter(|it| it.is_vector() && !it.is_scalable()) {
            let lanes = shape.lanes_at(1) as u64;
            let end = match length.constant() {
                Some(length) => self.word((length - length % lanes) as i64),
                None => length - (length & (lanes - 1)),
            };
            if end != start {
                let body = |first, carried: &_| body(Chunk { first, shape, left: None }, carried);
                carried = self.range([start, end, self.lanes(shape)], &carried, body)?;
            }
            start = end;
        }
        if start == length {
            return Ok(carried);
        }
        self.range([start, length, self.lanes(rest)], &carried, |first, carried| {
            body(
                Chunk { first, shape: rest, left: rest.is_vector().then(|| length - first) },
                carried,
            )
        })
    }

    /// The vector that has what `each` gives for each active lane of `chunk`, by its number. The other lanes are zero.
    pub fn gather(
        &self,
        chunk: Chunk<'g>,
        element: ScalarMode,
        each: impl FnOnce(Expr<'g>) -> Result<Expr<'g>, Error>,
    ) -> Result<Expr<'g>, Error> {
        let (slot, lanes) =
            (self.slot("gathered", chunk.shape.with_element(element), 1)?, self.lanes(chunk.shape));
        let count = chunk.left.map_or(lanes, |left| left.min(lanes));
        self.each(count, 1, |lane| store(slot, each(lane)?, Chunk::single(lane)))?;
        load(slot, element, Chunk { first: self.word(0), ..chunk })
    }

    /// Stores `x` in a slot, and gives that.
    pub fn spill(&self, purpose: &'static str, x: Expr<'g>) -> Result<Expr<'g>, Error> {
        let slot = self.slot(purpose, x.ty(), 1)?;
        self.graph.store(x, Address::new(slot, Access::default())).map(|()| slot)
    }

    /// Joins the lanes of the vectors in `state`, in no particular order.
    pub fn across(
        &self,
        mut state: Values<'g>,
        merge: impl Fn(&[Expr<'g>], &[Expr<'g>]) -> Values<'g>,
    ) -> Result<Values<'g>, Error> {
        const PURPOSES: [&str; 4] = ["lanes 0", "lanes 1", "lanes 2", "lanes 3"];
        let shape = state[0].ty();
        if shape.is_scalable() {
            let spilled = state.iter().zip(PURPOSES).map(|(&x, purpose)| self.spill(purpose, x));
            let slots = spilled.collect::<Result<Values<'g>, _>>()?;
            let read = |lane| {
                let each = |(&slot, x): (&Expr<'g>, &Expr<'g>)| {
                    load(slot, x.element(), Chunk::single(lane))
                };
                slots.iter().zip(&state).map(each).collect::<Result<Values<'g>, _>>()
            };
            let bounds = [self.word(1), self.lanes(shape), self.word(1)];
            return self
                .range(bounds, &read(self.word(0))?, |lane, all| Ok(merge(all, &read(lane)?)));
        }
        while state[0].ty().is_vector() {
            let half = state[0].ty().lanes_at(1) as u32 / 2;
            let shape = Type::fixed(BOOL, half).ok().filter(|_| half > 1).unwrap_or(BOOL.into());
            let [low, high] = [0, i64::from(half)].map(|offset| {
                Vec::from_iter(
                    state.iter().map(|x| x.extract(shape.with_element(x.element()), offset)),
                )
            });
            state = merge(&low, &high);
        }
        Ok(state)
    }
}
