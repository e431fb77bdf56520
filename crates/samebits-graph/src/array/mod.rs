//! Arrays, whose lengths may be given at run time, and reductions.
//!
//! Operations apply to each element, and broadcast as in NumPy. Two named lengths fit only if they have one name.
//!
//! ```
//! use samebits_graph::{Graph, array, types::F32};
//!
//! let graph = Graph::new("softmax");
//! let x = graph.param("x", array::of(F32, ["n"])?);
//! let e = (x - x.greatest()).exp();
//! let kernel = graph.finish(&[e / e.sum()])?;
//! assert!(kernel.to_string().contains("exp(x - max(x))"));
//! # Ok::<(), samebits_graph::Error>(())
//! ```

mod build;
mod rename;
pub(crate) mod typing;

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::collections::HashSet;
use std::sync::{LazyLock, Mutex, PoisonError};

use samebits_types::{Extent, ScalarMode, Shape, Type};

use crate::Error;
pub(crate) use rename::with_lengths_of;

/// The most that a fixed length may be.
pub const MAX_LENGTH: u64 = u32::MAX as u64;

/// The length with this name. A [`Type`] is `Copy`, so each name and each shape is kept until the process ends.
pub fn named(name: &str) -> Extent {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = names.get(name).copied().unwrap_or_else(|| String::from(name).leak());
    names.insert(kept);
    Extent::Named(kept)
}

/// The type of an array with one or two of these `extents`, which are names or numbers. With none it is a scalar.
pub fn of(
    element: impl Into<ScalarMode>,
    extents: impl IntoIterator<Item: Into<Extent>>,
) -> Result<Type, Error> {
    static SHAPES: LazyLock<Mutex<HashSet<&'static Shape>>> = LazyLock::new(Mutex::default);
    let shape = match Vec::from_iter(extents.into_iter().map(Into::into))[..] {
        [] => return Ok(element.into().into()),
        [length] => Shape::List([length]),
        [rows, columns] => Shape::Matrix([rows, columns]),
        _ => return Err(Error::of_type("an array has at most two dimensions")),
    };
    if shape.extents().iter().any(|it| matches!(*it, Extent::Fixed(length) if length > MAX_LENGTH))
    {
        return Err(Error::of_type(format!(
            "a fixed length is at most {MAX_LENGTH}; give it a name"
        )));
    }
    let mut shapes = SHAPES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = shapes.get(&shape).copied().unwrap_or_else(|| Box::leak(Box::new(shape)));
    shapes.insert(kept);
    Type::array(element, kept).map_err(|error| Error::of_type(error.to_string()))
}

/// The extents that arrays of `types` broadcast to. A scalar fits any.
pub fn common_extents(types: impl IntoIterator<Item: Borrow<Type>>) -> Result<Vec<Extent>, Error> {
    let (mut common, mut widest): (Vec<Extent>, Option<Type>) = Default::default();
    for ty in types.into_iter().map(|it| *it.borrow()).filter(|ty| !ty.is_scalar()) {
        let (first, missing) =
            (*widest.get_or_insert(ty), ty.extents().len().saturating_sub(common.len()));
        let misfit = |why: String| Error::of_type(format!("{first} and {ty} do not fit: {why}"));
        if first.is_vector() != ty.is_vector() {
            return Err(misfit("vectors and arrays do not mix".into()));
        }
        common.splice(..0, ty.extents()[..missing].iter().copied());
        for (own, &other) in common.iter_mut().rev().zip(ty.extents().iter().rev()) {
            if *own == Extent::Fixed(1) {
                *own = other;
            } else if ![*own, Extent::Fixed(1)].contains(&other) {
                let is_column = [(first, ty), (ty, first)]
                    .iter()
                    .any(|(a, b)| a.extents().len() == 2 && a.extents()[..1] == *b.extents());
                let advice = if is_column { "; `column` makes one value for each row" } else { "" };
                return Err(misfit(format!("the lengths `{own}` and `{other}` differ{advice}")));
            }
        }
    }
    Ok(common)
}
