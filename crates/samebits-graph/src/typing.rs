//! The type rules of the pure ops.

use samebits_fpenv::Rounding;
use samebits_types::{BOOL, Layout, PolyRange, ScalarMode, Type, U32, U64};

use crate::error::require;
use crate::op::Typing;
use crate::{Attr, Error, Op, View, array};

/// The result type of an op whose operands imply it.
pub(crate) fn implied_type(op: Op, operands: &[Type]) -> Result<Type, Error> {
    check_arity(op, operands)?;
    match op {
        _ if op.is_homogeneous() => Ok(operands[0]),
        _ if op.is_comparison() => Ok(operands[0].with_element(BOOL)),
        Op::Select => Ok(operands[1]),
        Op::Offset | Op::Insert | Op::PowInt => Ok(operands[0]),
        Op::Any | Op::All => Ok(BOOL.into()),
        Op::Column | Op::Transpose | Op::Element => array::typing::implied_type(op, operands),
        _ if op.is_reduction() => array::typing::implied_type(op, operands),
        _ => Err(Error::of_type(format!("`{op}` needs its result type to be stated"))),
    }
}

pub(crate) fn check_arity(op: Op, operands: &[Type]) -> Result<(), Error> {
    let (wanted, given) = (op.arity(), operands.len());
    require!(wanted == given, Type, "`{op}` takes {wanted} operands, not {given}");
    Ok(())
}

/// Checks that `a` and `b`, which `what` needs to agree, do.
pub(crate) fn check_same(what: impl std::fmt::Display, a: Type, b: Type) -> Result<(), Error> {
    if a == b {
        return Ok(());
    }
    let advice = match (a.is_vector(), b.is_vector()) {
        (true, true) if a.is_scalable() != b.is_scalable() => {
            "; fixed and scalable vectors do not mix"
        }
        (true, false) | (false, true) => "; `splat` makes a vector of a scalar",
        _ if a.same_shape(b) && a.element().is_number() && b.element().is_number() => {
            "; `cast` one of them"
        }
        _ => "",
    };
    Err(Error::of_type(format!("{what} must have one type, not {a} and {b}{advice}")))
}

/// Checks a whole node, other than the leaves that only a graph can make.
pub(crate) fn check(
    op: Op,
    ty: Type,
    operands: &[Type],
    attr: &Attr,
    layout: Layout,
) -> Result<(), Error> {
    check_arity(op, operands)?;
    let has_attr = matches!(
        (op, attr),
        (Op::Const, Attr::Bits(_))
            | (Op::ConstVector | Op::Lookup | Op::Shuffle, Attr::Table(_))
            | (Op::Poly | Op::Extract | Op::Insert, Attr::Poly(_))
            | (Op::Bitcast, Attr::Order(_))
            | (Op::Select, Attr::Rare)
            | (Op::CastRounded, Attr::Rounding(..))
            | (Op::Length, Attr::Name(_))
            | (Op::Call, Attr::Callee(_))
    );
    let needs_attr = matches!(
        op,
        Op::Const
            | Op::ConstVector
            | Op::Lookup
            | Op::Shuffle
            | Op::Poly
            | Op::Extract
            | Op::Insert
            | Op::CastRounded
    );
    require!(has_attr || (!needs_attr && *attr == Attr::None), Type, "`{op}` cannot have {attr:?}");

    if op.is_math() || op.is_reduction() || matches!(op, Op::Neg | Op::Abs | Op::CopySign) {
        let name = op.symbol().unwrap_or(array::typing::spelling(op, ty.element()));
        [ty, operands[0]].iter().try_for_each(|it| check_signed(name, it.element()))?;
    }
    if let View::Array(_) | View::Reduction(_) = op.view() {
        return array::typing::check(op, ty, operands);
    } else if op.typing() == Typing::Own {
        return check_own(op, ty, operands, attr, layout);
    }
    let (name, first) = (op.symbol().unwrap_or(op.name()), operands[0]);
    for &other in &operands[1..] {
        check_same(format_args!("the operands of `{name}`"), first, other)?;
    }
    let element = first.element();
    let (fits, wanted) = match op.typing() {
        Typing::Compare if matches!(op, Op::Eq | Op::Ne) => {
            (element.pointer().is_none(), "numbers or bools")
        }
        Typing::Numbers | Typing::Compare => (element.is_number(), "numbers"),
        Typing::Integers => (element.int().is_some(), "integers"),
        Typing::Bits => (element.int().is_some() || element == BOOL, "integers or bools"),
        Typing::Floats | Typing::Math => (element.float().is_some(), "floats"),
        Typing::Permute | Typing::Own => (first.is_vector(), "vectors"),
    };
    require!(fits, Type, "`{name}` takes {wanted}, not {first}");
    check_result(op, ty, operands)
}

/// Fails if `element` is a scale, which the operation with this `name` cannot take or give.
fn check_signed(name: &str, element: ScalarMode) -> Result<(), Error> {
    require!(
        !element.float().is_some_and(|format| format.is_scale()),
        Type,
        "there is no `{name}` on {element}, which has no sign and no zero; `cast` it to f32 first"
    );
    Ok(())
}

fn check_result(op: Op, ty: Type, operands: &[Type]) -> Result<(), Error> {
    let implied = implied_type(op, operands)?;
    require!(ty == implied, Type, "this `{op}` gives {implied}, not {ty}");
    Ok(())
}

fn check_constants(ty: Type, bits: &[u64]) -> Result<(), Error> {
    let element = ty.element();
    require!(element.pointer().is_none(), Type, "there are no pointer constants");
    require!(!bits.is_empty(), Type, "a table needs at least one entry");
    require!(
        bits.iter().all(|&bits| bits <= element.mask()),
        Type,
        "a constant has more bits than {element}"
    );
    Ok(())
}

fn is_scalar_int(ty: Type) -> bool {
    ty.is_scalar() && ty.element().int().is_some()
}

fn check_own(
    op: Op,
    ty: Type,
    operands: &[Type],
    attr: &Attr,
    layout: Layout,
) -> Result<(), Error> {
    let element = ty.element();
    let is_fixed_list = |table: &[u64]| ty.is_vector() && ty.lanes().known_eq(table.len() as i64);
    match (op, operands, attr) {
        (Op::Const, _, Attr::Bits(bits)) => check_constants(ty, &[*bits])?,
        (Op::ConstVector, _, Attr::Table(lanes)) => {
            require!(
                !ty.is_scalable(),
                Type,
                "only a fixed vector can list its lanes; use `splat` or `series` for {ty}"
            );
            require!(is_fixed_list(lanes), Type, "{ty} is not a vector of {} lanes", lanes.len());
            check_constants(ty, lanes)?;
        }
        (Op::Poly | Op::Vscale, ..) => {
            require!(is_scalar_int(ty), Type, "`{op}` gives an integer, not {ty}")
        }
        (Op::Length, _, Attr::Name(_)) => {
            require!(ty == U64.into(), Type, "a length is a u64, not {ty}")
        }
        (Op::Select, &[condition, a, b], _) => {
            check_same("the arms of `select`", a, b)?;
            require!(
                condition.element() == BOOL,
                Type,
                "the condition of `select` must be bool, not {condition}"
            );
            require!(
                (condition.is_scalar() && !a.is_array()) || condition.same_shape(a),
                Type,
                "a {condition} cannot select lanes of {a}"
            );
            check_result(op, ty, operands)?;
        }
        (_, &[from, ..], _) if op.is_cast() => check_cast(op, ty, from, operands.get(1), attr)?,
        (Op::ToWord | Op::FromWord, &[from], _) => {
            let (word, number) = if op == Op::ToWord { (ty, from) } else { (from, ty) };
            let is_wider = |int: samebits_types::ScalarIntMode| {
                !int.is_signed() && int.size() > number.element().size()
            };
            require!(
                word.element().int().is_some_and(is_wider)
                    && number.element().is_number()
                    && from.same_shape(ty),
                Type,
                "`{op}` goes between a number and a wider unsigned integer, not from {from} to {ty}"
            );
        }
        (Op::PowInt, &[base, exponent], _) => {
            let are_integers = base.element().int().and(exponent.element().int()).is_some();
            require!(
                are_integers && base.same_shape(exponent),
                Type,
                "`pow` on integers takes two with the same lanes, not {base} and {exponent}"
            );
            check_result(op, ty, operands)?;
        }
        (Op::Bitcast, &[from], _) => check_bitcast(from, ty, attr, layout)?,
        (Op::Lookup, &[index], Attr::Table(table)) => {
            require!(
                index.element().int().is_some(),
                Type,
                "a `lookup` index must be an integer, not {index}"
            );
            require!(index.same_shape(ty), Type, "a {index} index cannot look up {ty}");
            check_constants(ty, table)?;
        }
        (Op::Call, &[a, b, mask], Attr::Callee(callee)) => {
            let (name, params) = (callee.name(), callee.kernel().params());
            for (param, given) in params.iter().zip([a, b]) {
                let wanted = ty.with_element(param.ty().element());
                check_same(
                    format_args!("`{}` of `{name}` and its argument", param.name()),
                    wanted,
                    given,
                )?;
            }
            let wanted = ty.with_element(BOOL);
            require!(mask == wanted, Type, "the mask of this call must be {wanted}, not {mask}");
            require!(element == callee.result(), Type, "`{name}` does not give {ty}");
        }
        (Op::Offset, &[pointer, bytes], _) => {
            let is_valid = pointer.element().pointer().is_some() && is_scalar_int(bytes);
            require!(is_valid, Type, "a pointer moves by an integer; this is {pointer} + {bytes}");
            check_result(op, ty, operands)?;
        }
        (Op::Splat | Op::Series, ..) => {
            require!(ty.is_vector(), Type, "`{op}` gives a vector, not {ty}");
            require!(
                op == Op::Splat || element.int().is_some(),
                Type,
                "`series` is for integers only: with floats, base + i * step and adding step i times round differently"
            );
            for &operand in operands {
                require!(
                    operand == element.into(),
                    Type,
                    "`{op}<{ty}>` takes {element}, not {operand}"
                );
            }
        }
        (Op::FirstLanes, &[count], _) => {
            require!(
                ty.is_vector() && element == BOOL,
                Type,
                "`{op}` gives a vector of bool, not {ty}"
            );
            require!(count == U64.into(), Type, "`{op}` takes a u64, not {count}");
        }
        (Op::Shuffle, &[a, b], Attr::Table(lanes)) => {
            check_same("the operands of `shuffle`", a, b)?;
            require!(
                a.is_vector() && !a.is_scalable(),
                Type,
                "`shuffle` takes fixed vectors, not {a}; scalable ones have the five permutes"
            );
            require!(
                is_fixed_list(lanes) && element == a.element(),
                Type,
                "this `shuffle` does not give {ty}"
            );
            let count = 2 * a.lanes_at(1) as u64;
            require!(
                lanes.iter().all(|&lane| lane < count),
                Type,
                "the lanes of this `shuffle` are numbered below {count}"
            );
        }
        (Op::Extract, &[whole], Attr::Poly(offset)) => check_part(whole, ty, *offset)?,
        (Op::Insert, &[whole, part], Attr::Poly(offset)) => {
            check_part(whole, part, *offset)?;
            check_result(op, ty, operands)?;
        }
        (Op::Any | Op::All, &[mask], _) => {
            require!(
                mask.is_vector() && mask.element() == BOOL,
                Type,
                "`{op}` takes a vector of bool, not {mask}"
            );
            check_result(op, ty, operands)?;
        }
        _ => {
            return Err(Error::of_type(format!(
                "a `{op}` node comes from its own method of `Graph`"
            )));
        }
    }
    Ok(())
}

fn check_cast(
    op: Op,
    to: Type,
    from: Type,
    random: Option<&Type>,
    attr: &Attr,
) -> Result<(), Error> {
    let name = if op == Op::CastRounded { Op::Cast } else { op };
    require!(from.same_shape(to), Type, "`{name}` keeps the lanes, so {from} cannot become {to}");
    require!(
        from.element().pointer().is_none() && to.element().is_number(),
        Type,
        "`{name}` cannot turn {from} into {to}"
    );
    require!(
        matches!(op, Op::Cast | Op::CastSat)
            || from.element().float().or(to.element().float()).is_some(),
        Type,
        "a cast from {from} to {to} does not round; write `cast` or `cast_sat` with one argument"
    );
    if let Attr::Rounding(rounding, _) = attr {
        require!(
            Rounding::DIRECTIONS.contains(rounding),
            Type,
            "`{op}` cannot round as {rounding}"
        );
    }
    if let Some(&random) = random {
        let wanted = to.with_element(U32);
        require!(
            random == wanted,
            Type,
            "the random number of `{op}` must be {wanted}, not {random}"
        );
    }
    Ok(())
}

fn check_bitcast(from: Type, to: Type, attr: &Attr, layout: Layout) -> Result<(), Error> {
    let is_number = |ty: Type| ScalarMode::is_number(ty.element());
    require!(
        is_number(from) && is_number(to),
        Type,
        "`bitcast` takes and gives numbers, not {from} and {to}"
    );
    let is_by_element = from.same_shape(to) || !(from.is_array() || to.is_array());
    require!(
        is_by_element,
        Type,
        "`bitcast` keeps the shape of an array, so {from} cannot become {to}"
    );
    let (from_size, to_size) = (from.size(), to.size());
    require!(
        from_size.known_eq(to_size),
        Type,
        "`bitcast` keeps the size, but {from} has {from_size} bytes and {to} has {to_size}"
    );
    let depends_on_order = from.element().size() != to.element().size();
    require!(
        !depends_on_order || layout != Layout::Portable || *attr != Attr::None,
        Access,
        "a bitcast from {from} to {to} depends on byte order; write `bitcast<{to}>(x, little)` or `bitcast<{to}>(x, big)`"
    );
    Ok(())
}

fn check_part(whole: Type, part: Type, offset: samebits_types::Poly) -> Result<(), Error> {
    require!(
        whole.is_vector() && !part.is_array() && whole.element() == part.element(),
        Type,
        "{part} is not a part of {whole}"
    );
    require!(
        PolyRange::new(0, whole.lanes()).known_encloses(PolyRange::new(offset, part.lanes())),
        Type,
        "{part} at lane {offset} may be out of range: {whole} has {} lanes",
        whole.lanes()
    );
    Ok(())
}
