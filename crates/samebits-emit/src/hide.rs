//! Which operands a compiler must not see through.
//!
//! Compilers fold floats as if nothing were flushed and no NaN were signalling. An operand that has
//! passed through an empty barrier is unknown to them, and the barrier is no instruction.

use std::collections::HashSet;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Effect, Kernel, Node, NodeId, Op};
use samebits_target::{Architecture, Target};
use samebits_types::{F32, F64, ScalarFloatMode};

use crate::{Emitter, Language};

/// Whether compiled code for `node` may raise a float exception. Compilers divide integer vectors on
/// NEON, and shift them on SSE2, by way of floats.
pub(crate) fn may_raise(node: &Node) -> bool {
    node.is_float_arithmetic() || matches!(node.op(), Op::Div | Op::Rem | Op::Shl)
}

/// Whether it is a float constant of that magnitude.
fn is_zero_or_one(node: &Node) -> bool {
    let constant = node.constant().zip(node.ty().element().float());
    constant
        .is_some_and(|(bits, format)| [0, format.one()].contains(&format.with_sign(bits, false)))
}

/// The fmas whose every use could turn out to be a negation.
fn exposed_fmas(kernel: &Kernel) -> HashSet<&Node> {
    let nodes = || kernel.nodes().map(|(_, node)| node);
    let absorbs = |node: &&Node| {
        matches!(node.op(), Op::Add | Op::Sub | Op::Mul | Op::Fma)
            && !node.operands().iter().any(|&id| is_zero_or_one(&kernel[id]))
    };
    let mut fmas: HashSet<&Node> = nodes().filter(|node| node.op() == Op::Fma).collect();
    for &operand in nodes().filter(absorbs).flat_map(Node::operands) {
        fmas.remove(&kernel[operand]);
    }
    fmas
}

/// What keeps a compiler from changing how a result is computed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Barrier {
    /// No negation is folded into it.
    Fence,
    /// Nor does it move to a vector unit, which has another mode.
    Register,
}

pub(crate) struct Hiding<'k> {
    kernel: &'k Kernel,
    /// Whether the machine flushes, so that no fold at all can be trusted.
    flushes: bool,
    target: &'k Target,
    /// For each node, whether no compiler can work out its value.
    is_unknown: Vec<bool>,
    /// Empty unless gcc may be the compiler.
    exposed_fmas: HashSet<&'k Node>,
}

impl<'k> Hiding<'k> {
    pub fn new(kernel: &'k Kernel, emitter: &'k Emitter) -> Self {
        let (target, language) = (emitter.target(), emitter.language());
        let mut is_unknown: Vec<bool> =
            kernel.nodes().map(|(_, node)| node.op() == Op::Param).collect();
        for statement in kernel.body().walk() {
            if let Effect::Load(load) = statement.effect() {
                is_unknown[load.result.index()] = kernel.slots().is_empty();
            }
        }
        for (id, node) in kernel.nodes() {
            let passes_on = node.operand_element().float().is_some()
                && (node.is_float_arithmetic() || matches!(node.op(), Op::Neg | Op::Splat));
            is_unknown[id.index()] |=
                passes_on && node.operands().iter().any(|operand| is_unknown[operand.index()]);
        }
        let flushes = kernel.attributes().denormals().general() != DenormalMode::IEEE;
        let exposed_fmas =
            if language == Language::Llvm { HashSet::new() } else { exposed_fmas(kernel) };
        Self { kernel, flushes, target, is_unknown, exposed_fmas }
    }

    /// Whether the operand of `node` at `index` goes through a barrier.
    pub fn hides(&self, node: &Node, index: usize) -> bool {
        let (Some(format), true) = (node.operand_element().float(), node.is_float_arithmetic())
        else {
            return false;
        };
        let (id, operand) = (node.operands()[index], &self.kernel[node.operands()[index]]);
        // qemu 7 gets s390x's widening multiplication wrong, which compilers make of two casts.
        let may_widen = (node.op(), format, index) == (Op::Mul, F64, 0)
            && self.target.architecture() == Some(Architecture::S390x);
        // PoCL 3 folds an operation on a constant NaN to that NaN, even if it signals.
        let signals = operand.constant().is_some_and(|bits| format.is_signalling(bits));
        if self.flushes || may_widen || signals || self.keeps_nan(node) {
            return true;
        }
        // Under `ieee`, all that a fold can get wrong is to leave a signalling NaN unquieted.
        let may_be_identity = match operand.constant() {
            Some(_) => is_zero_or_one(operand),
            None => !self.is_unknown[id.index()],
        };
        match node.op() {
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Fma => {
                may_be_identity && node.operands().iter().any(|&other| self.may_signal(other))
            }
            Op::Cast => {
                node.ty().element() == F32.into()
                    && operand.op() != Op::Param
                    && (operand.op() == Op::Cast || self.may_signal(id))
            }
            _ => false,
        }
    }

    /// What the result of `node` goes through.
    pub fn result_barrier(&self, node: &Node) -> Option<Barrier> {
        use Architecture::{Aarch64, Aarch64Sve, Armv7Neon};
        let format = node.operand_element().float().filter(|_| node.is_float_arithmetic())?;
        if self.has_other_unit(format) {
            return Some(Barrier::Register);
        }
        // LLVM makes Arm's `-(a × b) - c` of a negated fma, which has the other zero. gcc makes that
        // mistake on any machine, if the negation is the fma's only use.
        let is_arm = matches!(self.target.architecture(), Some(Aarch64 | Aarch64Sve | Armv7Neon));
        let may_be_negated = node.op() == Op::Fma && (is_arm || self.exposed_fmas.contains(node));
        (may_be_negated || self.keeps_nan(node)).then_some(Barrier::Fence)
    }

    /// Whether `node` is `canonicalize`, which is written `x * 1.0` and keeps a NaN's sign. Compilers
    /// would move a negation before or after it onto the 1.
    fn keeps_nan(&self, node: &Node) -> bool {
        let (Op::Mul, &[_, factor], Some(format)) =
            (node.op(), node.operands(), node.ty().element().float())
        else {
            return false;
        };
        self.kernel[factor].constant() == Some(format.one())
    }

    /// Whether some unit may flush `format`. A compiler that does not know it may turn a test of a
    /// float's bits into a comparison.
    pub fn may_flush(&self, format: ScalarFloatMode) -> bool {
        self.flushes || self.has_other_unit(format)
    }

    pub fn has_other_unit(&self, format: ScalarFloatMode) -> bool {
        self.target
            .vector_mode(format)
            .is_some_and(|other| other != self.kernel.attributes().denormals().of(format))
    }

    fn may_signal(&self, id: NodeId) -> bool {
        let node = &self.kernel[id];
        match (node.constant(), node.ty().element().float()) {
            (Some(bits), Some(format)) => format.is_signalling(bits),
            _ => !node.is_float_arithmetic(),
        }
    }
}
