//! The type rules of the ops on arrays, and of reductions.

use samebits_types::{BOOL, Extent, ScalarMode, Type, U64};

use super::{common_extents, of};
use crate::error::require;
use crate::typing::check_same;
use crate::{Error, Op};

/// How the text format spells `op`.
pub(crate) fn spelling(op: Op, element: ScalarMode) -> &'static str {
    match (op, element) {
        (Op::Greatest, BOOL) => "any",
        (Op::Least, BOOL) => "all",
        (Op::Greatest, _) => "max",
        (Op::Least, _) => "min",
        _ => op.name(),
    }
}

/// The result type of any of them but `indices` and `broadcast`. A sum may have another element.
pub(crate) fn implied_type(op: Op, operands: &[Type]) -> Result<Type, Error> {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let (element, name) = (a.element(), spelling(op, a.element()));
    match (op, a.extents(), b.extents()) {
        (Op::Column, &[length], _) => of(element, [length, Extent::Fixed(1)]),
        (Op::Column, ..) => {
            Err(Error::of_type(format!("`column` takes an array of one dimension, not {a}")))
        }
        (Op::Transpose, &[rows, columns], _) => of(element, [columns, rows]),
        (Op::Transpose, ..) => Err(Error::of_type(format!("`transpose` takes a matrix, not {a}"))),
        (Op::Element, [_, rest @ ..], indices) => {
            let is_index = b.element().int().is_some() && !b.is_vector();
            require!(is_index, Type, "an index is an integer or an array of them, not {b}");
            of(element, [indices, rest].concat())
        }
        (Op::Element, ..) => Err(Error::of_type(format!("only an array can be indexed, not {a}"))),
        (Op::MatMul, [rows @ .., inner], &[other, columns]) => {
            check_inner(name, [a, b], [*inner, other])?;
            check_same("the elements of `matmul`", element.into(), b.element().into())?;
            of(element, [rows, &[columns]].concat())
        }
        (Op::MatMul, ..) => Err(Error::of_type(format!("`matmul` takes arrays, not {a} and {b}"))),
        (_, extents, _) => {
            require!(!a.is_scalar(), Type, "`{name}` takes an array or a vector, not {a}");
            check_same(format_args!("the operands of `{name}`"), a, b)?;
            let is_any_or_all = matches!(op, Op::Greatest | Op::Least) && a.is_array();
            require!(
                element.is_number() || is_any_or_all,
                Type,
                "`{name}` takes numbers, not {a}; `cast` it"
            );
            let kept = extents.split_last().map_or(&[][..], |it| it.1).iter().copied();
            of(if op == Op::ArgMax { U64.into() } else { element }, kept)
        }
    }
}

/// The dimension that a product sums over does not broadcast.
pub(super) fn check_inner(name: &str, [a, b]: [Type; 2], inner: [Extent; 2]) -> Result<(), Error> {
    let [first, second] = inner;
    require!(
        first == second,
        Type,
        "`{name}` of {a} and {b} needs the lengths `{first}` and `{second}` to be the same"
    );
    Ok(())
}

pub(crate) fn check(op: Op, ty: Type, operands: &[Type]) -> Result<(), Error> {
    let implied = match (op, operands) {
        (Op::Indices, _) => of(U64, [ty.extents().first().copied().unwrap_or(Extent::Fixed(0))])?,
        (Op::Broadcast, &[from]) => {
            require!(ty.is_array(), Type, "`broadcast` gives an array, not {ty}");
            of(from.element(), common_extents([from, ty])?)?
        }
        (Op::Sum | Op::Dot | Op::MatMul, _) => {
            let (own, from, to) =
                (implied_type(op, operands)?, operands[0].element(), ty.element());
            let are_alike = from.float().is_some() == to.float().is_some();
            require!(
                are_alike && from.is_number() && to.is_number(),
                Type,
                "`{op}` of {from} cannot give {to}; `cast` the elements first"
            );
            own.with_element(to)
        }
        _ => implied_type(op, operands)?,
    };
    require!(ty == implied, Type, "this `{op}` gives {implied}, not {ty}");
    Ok(())
}
