//! Two functions as functions of real numbers, which is all that a rewriting flag keeps of them.

use samebits_fpenv::{Float, FloatClass, FpEnv};
use samebits_graph::{Kernel, Node, Op};
use samebits_interp::Argument;
use samebits_oracle::{Ball, Function};
use samebits_smt::flatten;
use samebits_types::{ScalarFloatMode, ScalarMode};

use super::arbiter::Arbiter;
use super::inputs::{Batch, Space, Stage};
use super::side::Pair;
use super::{Diff, Difference, Obstacle};

/// The samples of one pair, and the operations that they may take in all.
const SAMPLES: usize = 1 << 11;
const WORK: usize = 1 << 20;
const WITNESS_ROWS: usize = 32;
/// A constant of B is taken to have been rounded no more often than this.
const MAX_ROUNDINGS: usize = 16;

#[derive(Clone, Copy)]
enum Lane {
    /// A value of its type, and for a float how far it may be from what it stands for, as a fraction of itself.
    Bits(u64, f64),
    Real(Ball),
    /// There is no such real number.
    Undefined,
    /// It is out of range, or an error bound leaves it in doubt.
    Unknown,
}

impl Lane {
    fn real(self, format: ScalarFloatMode) -> Result<Ball, Self> {
        match self {
            Self::Bits(bits, doubt) => {
                let x = Float::from_bits(format, bits).to_f64();
                Ball::new(x, x.abs() * doubt).ok_or(if x.is_finite() {
                    Self::Unknown
                } else {
                    Self::Undefined
                })
            }
            Self::Real(x) => Ok(x),
            other => Err(other),
        }
    }

    fn of_truth(truth: bool) -> Self {
        Self::Bits(truth.into(), 0.0)
    }
}

fn rounded(op: Op, x: Ball) -> Option<Ball> {
    match op {
        Op::Floor => x.floor(),
        Op::Ceil => (-x).floor().map(|it| -it),
        Op::Rint => x.plus(Ball::new(0.5, f64::MIN_POSITIVE)?)?.floor(),
        _ => rounded(if x.nearest() < 0.0 { Op::Ceil } else { Op::Floor }, x),
    }
}

/// An op on floats, with no rounding.
fn on_reals(node: &Node, format: ScalarFloatMode, operands: &[Lane]) -> Result<Lane, Lane> {
    let (op, zero) = (node.op(), Ball::of_integer(0));
    // A whole exponent is exact, or a negative base would have no power.
    let is_whole = |bits| op == Op::Pow && Float::from_bits(format, bits).to_f64().fract() == 0.0;
    let exact = |&x: &Lane| {
        if let Lane::Bits(bits, _) = x
            && is_whole(bits)
        {
            Lane::Bits(bits, 0.0)
        } else {
            x
        }
    };
    let x = operands.iter().map(exact).map(|x| x.real(format)).collect::<Result<Vec<_>, _>>()?;
    let (a, b) = (x[0], x[x.len().min(2) - 1]);
    let order = || a.compare(b).ok_or(Lane::Unknown);
    let result = match op {
        Op::Eq | Op::Ne => return Ok(Lane::of_truth(order()?.is_eq() == (op == Op::Eq))),
        Op::Lt => return Ok(Lane::of_truth(order()?.is_lt())),
        Op::Le => return Ok(Lane::of_truth(order()?.is_le())),
        Op::Add => a.plus(b),
        Op::Sub => a.plus(-b),
        Op::Mul => a.times(b),
        Op::Div => a.over(b),
        Op::Fma => a.times(b).and_then(|it| it.plus(x[2])),
        Op::Neg => Some(-a),
        Op::Abs => Some(a.abs()),
        Op::CopySign => b
            .compare(zero)
            .filter(|it| it.is_ne())
            .map(|sign| if sign.is_lt() { -a.abs() } else { a.abs() }),
        Op::Min | Op::Minimum => Some(if order()?.is_lt() { a } else { b }),
        Op::Max | Op::Maximum => Some(if order()?.is_gt() { a } else { b }),
        Op::Floor | Op::Ceil | Op::Trunc | Op::Rint => rounded(op, a),
        Op::Canonicalize => Some(a),
        _ if op.is_cast() => match node.ty().element().int() {
            Some(int) => {
                let whole = rounded(Op::Trunc, a).ok_or(Lane::Unknown)?;
                return Ok(Lane::Bits(int.saturate(whole.nearest() as i128), 0.0));
            }
            None => Some(a),
        },
        _ => match op.name().parse::<Function>() {
            Ok(function) if function.nearest([a, b].map(Ball::nearest)).is_nan() => {
                return Err(Lane::Undefined);
            }
            Ok(function) => Ball::apply(function, [a, b]),
            Err(_) => None,
        },
    };
    result.map(Lane::Real).ok_or(Lane::Unknown)
}

fn on_lanes(node: &Node, operands: &[Lane]) -> Lane {
    let (op, from, to) = (node.op(), node.operand_element(), node.ty().element());
    let bits = |at: usize| match operands.get(at) {
        Some(&Lane::Bits(bits, _)) => Some(bits),
        other => other.is_none().then_some(0),
    };
    let rounds =
        node.is_float_arithmetic() && to.float().is_some() && !matches!(op, Op::Min | Op::Max);
    match (op, [0, 1, 2].map(bits), from.float()) {
        (Op::Select, [Some(condition), ..], _) => operands[if condition != 0 { 1 } else { 2 }],
        (Op::Select, ..) => Lane::Unknown,
        // `ldexp` puts its result together from bits, which it rounds if they are not those of a normal number.
        (Op::Bitcast, [Some(x), ..], None)
            if to.float().is_some_and(|it| !FloatClass::NORMAL.contains(FloatClass::of(it, x))) =>
        {
            Lane::Unknown
        }
        (_, [Some(x), ..], None) if rounds => {
            Lane::Real(Ball::of_integer(from.int().map_or(x.into(), |int| int.value_of(x))))
        }
        (_, [Some(a), Some(b), Some(c)], _) if !rounds => {
            let doubt = operands
                .iter()
                .map(|x| if let Lane::Bits(_, doubt) = x { *doubt } else { 0.0 })
                .fold(0.0, f64::max);
            node.evaluate([a, b, c], &mut FpEnv::default())
                .map_or(Lane::Unknown, |bits| Lane::Bits(bits, doubt))
        }
        (_, _, Some(format)) => on_reals(node, format, operands).unwrap_or_else(|lane| lane),
        _ => Lane::Unknown,
    }
}

/// The results of a [flattened](flatten) kernel, each of whose constants may have been rounded `roundings` times.
fn evaluate(kernel: &Kernel, arguments: &[u64], roundings: usize) -> Vec<Lane> {
    let mut lanes: Vec<Lane> = Vec::with_capacity(kernel.nodes().len());
    for (_, node) in kernel.nodes() {
        // A subnormal has fewer bits.
        let doubt = |format: ScalarFloatMode| {
            let magnitude = node.constant().map_or(0, |bits| format.with_sign(bits, false));
            roundings as f64 / 2.0 / magnitude.clamp(1, format.min_normal()) as f64
        };
        lanes.push(match (node.constant(), node.index().filter(|_| node.op() == Op::Param)) {
            (Some(bits), _) => Lane::Bits(bits, node.ty().element().float().map_or(0.0, doubt)),
            (_, Some(index)) => Lane::Bits(arguments[index], 0.0),
            _ => {
                on_lanes(node, &Vec::from_iter(node.operands().iter().map(|id| lanes[id.index()])))
            }
        });
    }
    let returned = kernel.body().statements().iter().flat_map(|it| it.effect().operands());
    returned.map(|id| lanes[id.index()]).collect()
}

/// The magnitude of the float constant in each operand that is one, in order of size.
fn constants_used(kernel: &Kernel) -> Vec<u64> {
    let magnitude =
        |node: &Node| Some(node.ty().element().float()?.with_sign(node.constant()?, false));
    let magnitudes = Vec::from_iter(kernel.nodes().map(|(_, node)| magnitude(node)));
    let operands = kernel.nodes().flat_map(|(_, node)| node.operands());
    let mut used = Vec::from_iter(operands.filter_map(|id| magnitudes[id.index()]));
    used.sort_unstable();
    used
}

/// Whether `a` and `b` agree, or `None` if that cannot be told. B may be undefined only at a special input.
fn agree(element: ScalarMode, a: Lane, b: Lane, is_ordinary: bool) -> Option<bool> {
    match (element.float(), a, b) {
        (Some(format), ..) => match (a.real(format).ok()?, b.real(format)) {
            (a, Ok(b)) => Some(a.meets(b)),
            (_, b) => (is_ordinary && matches!(b, Err(Lane::Undefined))).then_some(false),
        },
        (None, Lane::Bits(a, _), Lane::Bits(b, _)) => Some(a == b),
        _ => None,
    }
}

/// On how many samples the results that A may have rewritten agree, or a call on which they do not. The first
/// samples have some or all of the arguments of `witness`, on which the bits differ.
pub(super) fn compare(
    pair: &Pair<'_>,
    diff: &Diff<'_>,
    rewritten: &[bool],
    witness: &[Argument],
) -> Result<Result<u64, Box<Difference>>, Obstacle> {
    let (vscale, space) = (pair.machine.vscale(), Space::new(pair, diff).tame());
    let [a, b] =
        [&pair.a, &pair.b].map(|side| flatten(side.plain, vscale).map_err(Obstacle::cannot_run));
    let (a, b, mut arbiter) =
        (a?, b?, Arbiter::new(pair, &pair.machine).map_err(Obstacle::cannot_run)?);
    // Each constant of A may have been folded into one of B, with a rounding, unless B still has them all.
    let [of_a, of_b] = [&a, &b].map(constants_used);
    let roundings = if of_a == of_b { 0 } else { of_a.len().clamp(1, MAX_ROUNDINGS) };
    let owners = pair.a.plain.results().iter().zip(rewritten);
    let owners = Vec::from_iter(
        owners.flat_map(|(ty, &it)| std::iter::repeat_n((ty.element(), it), ty.lanes_at(vscale))),
    );

    let (mut batch, mut agreed) = (Batch::<u64>::default(), 0);
    space.fill(
        Stage::Samples,
        0,
        (WORK / pair.a.kernel().nodes().len().max(a.nodes().len()).max(1))
            .clamp(WITNESS_ROWS + 16, SAMPLES),
        &mut batch,
    );
    for row in 0..batch.rows {
        let (mut arguments, _) = space.arguments(&batch, row);
        let is_kept = |at: usize| row < WITNESS_ROWS && (row / 2) >> (at % 4) & 1 == 0;
        for (_, (own, known)) in
            arguments.iter_mut().zip(witness).enumerate().filter(|it| is_kept(it.0))
        {
            *own = known.clone();
        }
        let lanes = |it: &Argument| {
            if let Argument::Value(it) = it { Vec::from_iter(it.bits()) } else { Vec::new() }
        };
        let bits = Vec::from_iter(arguments.iter().flat_map(lanes));
        let results =
            evaluate(&a, &bits, 0).into_iter().zip(evaluate(&b, &bits, roundings)).zip(&owners);
        let verdicts = Vec::from_iter(results.map(|((a, b), &(element, is_rewritten))| {
            is_rewritten
                .then(|| agree(element, a, b, row >= WITNESS_ROWS && Space::is_tame_row(row)))
                .flatten()
        }));
        if !verdicts.contains(&Some(false)) {
            agreed += u64::from(verdicts.contains(&Some(true)));
            continue;
        }
        // It counts only if the bits differ too, and A is defined.
        let [of_a, of_b] = [&pair.a, &pair.b].map(|side| vec![false; side.choices().len()]);
        if let Some(difference) = arbiter
            .difference_in(&arguments, &of_a, &of_b, &verdicts)
            .map_err(Obstacle::cannot_run)?
        {
            return Ok(Err(difference
                .noted("they differ as functions of real numbers too, which no flag allows")));
        }
    }
    Ok(Ok(agreed))
}
