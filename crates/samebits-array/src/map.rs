//! A kernel with arrays as a loop over rows of them.

use samebits_graph::{Error, Graph, Kernel};
use samebits_types::{Extent, Type};
use samebits_vector::Error as MapError;

use crate::loops::{Chunk, Loops, load, store};
use crate::{Hardware, Role, Signature, lower};

/// The lowered kernel that calls `kernel` once for each row. Each result, and each parameter that is not uniform, has
/// one more dimension in front. [`Signature`] gives the order of its parameters.
pub fn map(kernel: &Kernel, hardware: Hardware) -> Result<Kernel, MapError> {
    let mut types =
        kernel.params().iter().map(|it| it.ty()).chain(kernel.results().iter().copied());
    if let Some(ty) = types.find(|ty| ty.is_vector() || ty.element().pointer().is_some()) {
        return Err(MapError::NotScalar(kernel.name().into(), ty));
    }
    let (inner, outer) = (Signature::of(kernel, false), Signature::of(kernel, true));
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let (loops, params) = (Loops::new(&graph, hardware), outer.declare(&graph, hardware.word));
    let param = |role: Role| outer.roles().iter().position(|&it| it == role).map(|at| params[at]);
    let given = |role: Role| param(role).expect("the mapped kernel has it too");
    loops.each(given(Role::Rows), 1, |row| {
        let of_row = |role, ty: Type| {
            let length = |extent: &Extent| match *extent {
                Extent::Fixed(length) => loops.word(length as i64),
                Extent::Named(name) => given(Role::Length(name)),
            };
            given(role)
                + ty.extents().iter().map(length).fold(row * ty.element().size(), |a, b| a * b)
        };
        let argument = |&role: &Role| -> Result<_, Error> {
            Ok(match role {
                Role::Kept(index) if param(role).is_none() => load(
                    given(Role::Input(index)),
                    kernel.params()[index].ty().element(),
                    Chunk::single(row),
                )?,
                Role::Input(index) if !kernel.params()[index].is_uniform() => {
                    of_row(role, kernel.params()[index].ty())
                }
                Role::Output(index) => of_row(role, kernel.results()[index]),
                _ => given(role),
            })
        };
        let arguments = inner.roles().iter().map(argument).collect::<Result<Vec<_>, _>>()?;
        let returned = graph.inline(&lower(kernel, hardware)?, &arguments)?;
        returned
            .into_iter()
            .enumerate()
            .try_for_each(|(index, it)| store(given(Role::Output(index)), it, Chunk::single(row)))
    })?;
    Ok(graph.finish(&[])?)
}
