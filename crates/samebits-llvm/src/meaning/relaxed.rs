//! What fast-math flags do to an instruction.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hashbrown::HashMap;
use samebits_fpenv::FloatClass;
use samebits_graph::{Expr, NodeId, Op};

use super::Builder;
use super::lanes::Lanes;
use super::logic::{and, any, is_in_class, is_zero, or, pick, spread};
use crate::fast_math::Instructions;
use crate::{FastMath, Role};

fn is_a_zero(x: Lanes<'_>) -> Expr<'_> {
    is_in_class(x.value, FloatClass::ZERO)
}

/// The operands of `name` in which the sign of a zero decides more than the sign of another zero.
fn sign_readers(name: &str) -> &'static [usize] {
    match name {
        "fdiv" | "copysign" => &[1],
        "pow" | "powi" | "rsqrt" | "tgamma" => &[0],
        "atan2" => &[0, 1],
        _ => &[],
    }
}

impl<'g> Builder<'g> {
    /// Whether a model follows `flag`. A replacement that was rewritten has other values on the way, so it does not.
    fn heeds(&self, flags: FastMath, flag: FastMath) -> bool {
        flags.intersects(flag) && self.role.is_some() && !self.is_rewritten
    }

    fn with_either_zero(&mut self, x: Lanes<'g>, is_free: Expr<'g>) -> Lanes<'g> {
        let is_free = self.folded(is_free);
        if is_zero(is_free) {
            return x;
        }
        let is_flipped = and(is_free, self.choice(is_free, "takes the other zero"));
        Lanes { value: pick(is_flipped, -x.value, x.value), ..x }
    }

    /// Lets `nsz` change the zeros among the operands of `name`.
    pub fn relax_operands(&mut self, flags: FastMath, name: &str, operands: &mut [Lanes<'g>]) {
        for &index in sign_readers(name) {
            if let Some(x) = operands.get_mut(index).filter(|x| x.data().is_float())
                && self.heeds(flags, FastMath::NSZ)
            {
                *x = self.with_either_zero(*x, is_a_zero(*x));
            }
        }
    }

    /// `result` of `name`, as `flags` leave it. A `select` and a `phi` are their own operand.
    pub fn relax(
        &mut self,
        flags: FastMath,
        name: &str,
        operands: &[Lanes<'g>],
        mut result: Lanes<'g>,
    ) -> Lanes<'g> {
        let floats = Vec::from_iter(operands.iter().copied().filter(|x| x.data().is_float()));
        let (shape, gives_float) = (result.value.ty(), result.data().is_float());
        if floats.is_empty() && !gives_float {
            return result;
        }
        let own_lanes = |lanes: Expr<'g>| match lanes.ty().same_shape(shape) {
            true => lanes,
            false => spread(any(lanes), shape),
        };
        for (flag, class) in
            [(FastMath::NNAN, FloatClass::NAN), (FastMath::NINF, FloatClass::INFINITY)]
        {
            let all = floats.iter().copied().chain(gives_float.then_some(result));
            for x in all.filter(|_| self.heeds(flags, flag)) {
                result = result.poisoned(own_lanes(or(is_in_class(x.value, class), self.open(x))));
            }
        }
        if gives_float && self.heeds(flags, FastMath::NSZ) {
            // Every release of LLVM frees the sign of an operand. Only some free that of a result.
            let is_explained = match (self.role, name) {
                (Some(Role::Original), _) => is_a_zero(result),
                (_, "fabs" | "copysign" | "pow" | "powi" | "atan2" | "log" | "log2" | "log10") => {
                    result.no_lanes()
                }
                (_, "fdiv" | "frem" | "fmod" | "ldexp") => own_lanes(is_a_zero(floats[0])),
                (_, "fadd" | "fsub" | "fma" | "fmuladd") => {
                    own_lanes(is_a_zero(floats[floats.len() - 1]))
                }
                _ => floats.iter().map(|&x| own_lanes(is_a_zero(x))).fold(result.no_lanes(), or),
            };
            result = self.with_either_zero(result, and(is_a_zero(result), is_explained));
        }
        if name != "select" {
            self.computing_flags |= flags;
        }
        self.flags.push((flags, result.value));
        result
    }

    /// `!fpmath` lets the instruction before it be approximated.
    pub fn approximate_last(&mut self) {
        self.flags.last_mut().into_iter().for_each(|(flags, _)| *flags |= FastMath::AFN);
        self.computing_flags |= FastMath::AFN;
    }

    /// For each of `results`, whether it depends on an instruction that may be rewritten.
    pub fn may_be_rewritten(&self, results: &[Lanes<'g>]) -> Vec<bool> {
        let rewritable =
            self.flags.iter().filter(|(flags, _)| flags.intersects(FastMath::REWRITING));
        let known: HashMap<NodeId, bool> = rewritable.map(|(_, x)| (x.id(), true)).collect();
        if known.is_empty() {
            return vec![false; results.len()];
        }
        bottom_up(&Vec::from_iter(results.iter().map(|x| x.value)), known, |_, operands| {
            operands.contains(&true)
        })
    }

    /// The flags of all float instructions. Arithmetic has a hash of its formula, which is alike in any function.
    pub fn instructions(&self) -> Instructions {
        let all = self.flags.iter().map(|it| it.0).collect::<FastMath>();
        let is_listed = |it: &&(FastMath, Expr<'g>)| {
            all.intersects(FastMath::REWRITING) && it.1.node().is_float_arithmetic()
        };
        // Where two constants fold to the first, the outer instruction becomes the inner one.
        let with_inner = |&(flags, x): &(FastMath, Expr<'g>)| {
            let has_constant = x.operands().iter().any(|it| it.is_constant());
            let inner =
                x.operands().into_iter().filter(move |it| has_constant && it.op() == x.op());
            inner.chain([x]).map(move |it| (flags, it))
        };
        let (flags, values): (Vec<_>, Vec<_>) =
            self.flags.iter().filter(is_listed).flat_map(with_inner).unzip();
        let formulas = bottom_up(&values, HashMap::new(), |x, operands: &mut [u64]| {
            if matches!(x.op(), Op::Add | Op::Mul) {
                operands.sort_unstable();
            }
            BuildHasherDefault::<DefaultHasher>::new().hash_one((
                x.op(),
                x.ty(),
                x.node().attr(),
                operands,
            ))
        });
        Instructions::new(all, self.computing_flags, formulas.into_iter().zip(flags))
    }
}

/// What `combine` makes of each of `roots`, given what it made of the operands or what is `known` of them.
fn bottom_up<'g, T: Copy>(
    roots: &[Expr<'g>],
    mut known: HashMap<NodeId, T>,
    combine: impl Fn(Expr<'g>, &mut [T]) -> T,
) -> Vec<T> {
    let mut pending = roots.to_vec();
    while let Some(&x) = pending.last() {
        let (operands, waiting) = (x.operands(), pending.len());
        if !known.contains_key(&x.id()) {
            pending.extend(operands.iter().filter(|it| !known.contains_key(&it.id())));
            if pending.len() > waiting {
                continue;
            }
            let made = combine(x, &mut Vec::from_iter(operands.iter().map(|it| known[&it.id()])));
            known.insert(x.id(), made);
        }
        pending.pop();
    }
    roots.iter().map(|x| known[&x.id()]).collect()
}
