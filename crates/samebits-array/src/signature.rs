//! How a kernel with arrays is called once it is lowered.

use std::collections::HashSet;

use samebits_graph::{Error, Expr, Graph, Kernel, Param};
use samebits_types::{Extent, GLOBAL, ScalarIntMode, Type};

use crate::plan::{Plan, slot_size};

/// Each array in the scratch memory takes a multiple of this many bytes.
const GRAIN: u64 = 64;

/// What one parameter of a lowered kernel is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The kernel's parameter with this number, as it was.
    Kept(usize),
    /// A pointer to the elements of that parameter.
    Input(usize),
    /// A pointer to room for the result with this number.
    Output(usize),
    /// The length with this name.
    Length(&'static str),
    /// How many calls a mapped kernel makes.
    Rows,
    /// A pointer to memory that the call may use as it likes.
    Scratch,
}

/// The parameters that lowering gives a kernel: its own, then its results, then its named lengths, and then
/// scratch memory if it needs any. One scalar result is still returned.
#[derive(Clone, Debug)]
pub struct Signature {
    name: String,
    params: Vec<Param>,
    results: Vec<Type>,
    roles: Vec<Role>,
    scratch: Vec<Type>,
}

impl Signature {
    /// That of `kernel`, or with `maps` that of [its loop over rows](crate::map).
    pub fn of(kernel: &Kernel, maps: bool) -> Self {
        Self::planned(kernel, &Plan::of(kernel), maps)
    }

    pub(crate) fn planned(kernel: &Kernel, plan: &Plan, maps: bool) -> Self {
        let (params, results) = (kernel.params(), kernel.results());
        let role = |(index, param): (usize, &Param)| match param.ty().is_array()
            || (maps && !param.is_uniform())
        {
            true => Role::Input(index),
            false => Role::Kept(index),
        };
        let are_returned =
            !maps && (!kernel.has_arrays() || matches!(results, [only] if only.is_scalar()));
        let types = plan.temporaries.iter().map(|&id| kernel[id].ty());
        let scratch = Vec::from_iter(types.filter(|&ty| slot_size(ty).is_none()));
        let roles = (params.iter().enumerate().map(role))
            .chain((0..results.len()).filter(|_| !are_returned).map(Role::Output))
            .chain(kernel.lengths().into_iter().map(Role::Length))
            .chain(maps.then_some(Role::Rows))
            .chain((!scratch.is_empty()).then_some(Role::Scratch));
        Self {
            name: kernel.name().into(),
            params: params.into(),
            results: results.into(),
            roles: roles.collect(),
            scratch,
        }
    }

    /// What each parameter of the lowered kernel is for.
    pub fn roles(&self) -> &[Role] {
        &self.roles
    }

    /// The parameters of the kernel as it was written.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// Its results as it was written.
    pub fn results(&self) -> &[Type] {
        &self.results
    }

    /// The bytes of scratch memory for these values of the named lengths. It saturates.
    pub fn scratch_size(&self, length: impl Fn(&str) -> u64) -> u64 {
        let times = |size: u64, extent: &Extent| match *extent {
            Extent::Fixed(fixed) => size.saturating_mul(fixed),
            Extent::Named(name) => size.saturating_mul(length(name)),
        };
        let size = |ty: &Type| ty.extents().iter().fold(ty.element().size().into(), times);
        self.scratch
            .iter()
            .map(|ty| size(ty).div_ceil(GRAIN).saturating_mul(GRAIN))
            .fold(0, u64::saturating_add)
    }

    /// The arrays that lie in the scratch memory, each in a multiple of 64 bytes.
    pub fn scratch(&self) -> &[Type] {
        &self.scratch
    }

    /// The kernel `NAME_scratch`, which gives that size from the named lengths, if there is scratch memory. They are
    /// `word`s.
    pub fn scratch_kernel(&self, word: ScalarIntMode) -> Result<Option<Kernel>, Error> {
        let graph = Graph::new(format!("{}_scratch", self.name));
        let lengths = Vec::from_iter(
            Param::lengths(&self.params).into_iter().map(|name| (name, graph.param(name, word))),
        );
        let length = |extent| match extent {
            Extent::Fixed(fixed) => graph.constant(word, fixed),
            Extent::Named(name) => {
                lengths.iter().find(|it| it.0 == name).expect("a parameter has it").1
            }
        };
        let total = self.scratch.iter().map(|&ty| padded_size(ty, length)).reduce(|a, b| a + b);
        total.map(|total| graph.finish(&[total])).transpose()
    }

    /// Adds the lowered parameters to `graph`. Lengths are `word`s.
    pub(crate) fn declare<'g>(&self, graph: &'g Graph, word: ScalarIntMode) -> Vec<Expr<'g>> {
        let lengths = Param::lengths(&self.params);
        let taken: HashSet<&str> = self.params.iter().map(Param::name).chain(lengths).collect();
        let fresh = |mut name: String| {
            while taken.contains(name.as_str()) {
                name.push('_');
            }
            name
        };
        let declare = |role: &Role| match *role {
            Role::Kept(index) => graph.add_param(self.params[index].clone()),
            Role::Input(index) => graph.param(self.params[index].name(), GLOBAL),
            Role::Output(_) if self.results.len() == 1 => graph.param(fresh("out".into()), GLOBAL),
            Role::Output(index) => graph.param(fresh(format!("out{index}")), GLOBAL),
            Role::Length(name) => graph.param(name, word),
            Role::Rows => graph.param(fresh("rows".into()), word),
            Role::Scratch => graph.param(fresh("scratch".into()), GLOBAL),
        };
        self.roles.iter().map(declare).collect()
    }
}

/// The bytes that an array takes in the scratch memory.
pub(crate) fn padded_size<'g>(ty: Type, length: impl Fn(Extent) -> Expr<'g>) -> Expr<'g> {
    let elements =
        ty.extents().iter().map(|&it| length(it)).reduce(|a, b| a * b).expect("it is an array");
    (elements * ty.element().size() + (GRAIN - 1)) >> GRAIN.ilog2() << GRAIN.ilog2()
}
