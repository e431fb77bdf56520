//! The pipeline.

use std::collections::HashMap;

use samebits_fpenv::{DenormalModes, FloatRules, NanRule, Tininess};
use samebits_graph::{Kernel, Node, Op, OpSet, Rewriter};
use samebits_legalize::{depends_on_tininess, fix_nans_of, narrow_counters, promote, scalarize};
use samebits_math::{MathOptions, patterns_on};
use samebits_opt::Optimizer;
use samebits_types::{ByteOrder, F64, Layout, ScalarMode, U64};
use samebits_vector::{Registers, expand_polynomials, fix_vscale, forward_stores, map_interleaved};

use crate::{Error, Target};

impl Target {
    /// `kernel` in the nodes that this machine has, with the default [`Lowering`].
    pub fn lower(&self, kernel: &Kernel) -> Result<Kernel, Error> {
        Lowering::default().run(kernel, self)
    }
}

/// The choices in lowering a kernel for a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Lowering {
    host_order: Option<ByteOrder>,
    vscale: u32,
    maps: bool,
    /// `None` for only where the hardware might give another result.
    flushes_in_software: Option<bool>,
    fixes_nans: bool,
    math: MathOptions,
}

impl Default for Lowering {
    fn default() -> Self {
        Self {
            host_order: None,
            vscale: 1,
            maps: false,
            flushes_in_software: None,
            fixes_nans: true,
            math: MathOptions::default(),
        }
    }
}

impl Lowering {
    /// Sets the order of `host` accesses. By default each has the order that it states.
    pub fn with_host_order(self, host_order: Option<ByteOrder>) -> Self {
        Self { host_order, ..self }
    }

    /// Sets the length that scalable vectors get on a target that has none. The default is 1.
    pub fn with_vscale(self, vscale: u32) -> Self {
        Self { vscale, ..self }
    }

    /// Makes a loop over arrays of a scalar kernel, as [`samebits_vector::map`] describes, or one over rows of an
    /// array kernel, as [`samebits_array::map`] does. On a target with no byte order, the arrays have that of the machine that this runs on.
    pub fn with_map(self, maps: bool) -> Self {
        Self { maps, ..self }
    }

    /// With `false`, flushing is the machine's own, which differs from machine to machine at the least
    /// normal number. With `true`, a static mode is done in software even where the hardware would give
    /// the same bits. By default the hardware does it only there. A strict kernel always has the
    /// machine's own.
    pub fn with_software_flush(self, flushes_in_software: bool) -> Self {
        Self { flushes_in_software: Some(flushes_in_software), ..self }
    }

    /// With `false`, arithmetic gives the machine's own NaNs rather than the one that a kernel means.
    pub fn with_fixed_nans(self, fixes_nans: bool) -> Self {
        Self { fixes_nans, ..self }
    }

    /// Sets how math is lowered, such as the accuracy of each op. By default it is correctly rounded.
    pub fn with_math(self, math: MathOptions) -> Self {
        Self { math, ..self }
    }

    /// Whether it makes a loop over arrays.
    pub fn maps(self) -> bool {
        self.maps
    }

    /// The length that scalable vectors get on a target that has none.
    pub fn vscale(self) -> u32 {
        self.vscale
    }

    /// The rules that `kernel` follows once it is lowered, on a machine that has `hardware`'s. They are
    /// what a kernel means, apart from what these choices and `strict` leave to the machine.
    pub fn rules(self, kernel: &Kernel, hardware: FloatRules) -> FloatRules {
        let is_strict = kernel.attributes().is_strict();
        let nan = match hardware.nan() {
            own if !self.fixes_nans => own,
            // These raise invalid for `fma(0, inf, quiet NaN)`.
            NanRule::Arm | NanRule::S390x | NanRule::DefaultNan => NanRule::DefaultNan,
            _ => NanRule::Fixed,
        };
        let keeps_flush = is_strict || self.keeps_machine_flush();
        hardware.with_nan(nan).with_flush(if keeps_flush {
            hardware.flush()
        } else {
            Tininess::Subnormal
        })
    }

    /// The order of `host` accesses, if it is not the one that each states.
    pub fn host_order(self) -> Option<ByteOrder> {
        self.host_order
    }

    /// How it lowers math.
    pub fn math(self) -> MathOptions {
        self.math
    }

    /// Whether arithmetic gives the one NaN that a kernel means.
    pub fn fixes_nans(self) -> bool {
        self.fixes_nans
    }

    /// Whether flushing is left to the machine's own rule.
    pub fn keeps_machine_flush(self) -> bool {
        self.flushes_in_software == Some(false)
    }

    /// `kernel` in the nodes that `target` has, or an error that says what it lacks.
    pub fn run(self, kernel: &Kernel, target: &Target) -> Result<Kernel, Error> {
        let lowered = self.passes(kernel, target, |kernel, _| kernel)?;
        // Only an error needs to know where each node came from.
        target.check(&lowered).map_or_else(|_| self.traced(kernel, target), |()| Ok(lowered))
    }

    /// The same, with the origin of each node.
    pub(crate) fn traced(self, kernel: &Kernel, target: &Target) -> Result<Kernel, Error> {
        let lowered = self.passes(&kernel.clone().traced(), target, Kernel::or_from)?;
        target.check_lowered(&lowered, kernel).map(|()| lowered)
    }

    /// `credit` is told what a pass is for, if that adds nodes of its own.
    fn passes(
        self,
        kernel: &Kernel,
        target: &Target,
        credit: fn(Kernel, &'static str) -> Kernel,
    ) -> Result<Kernel, Error> {
        target.check_params(kernel)?;
        let ops = |element| target.ops(element);
        let attributes =
            kernel.attributes().with_denormals(target.resolve(kernel.attributes().denormals()));
        let mut kernel =
            kernel.map_nodes(attributes, |graph, node, operands| graph.try_copy(node, operands))?;
        let maps_scalars = self.maps && !kernel.has_arrays();
        if kernel.needs_loops() {
            kernel = self.lower_memory(kernel, target)?;
            kernel = match self.maps && !maps_scalars {
                true => samebits_array::map(&kernel, target.array_hardware())?,
                false => samebits_array::lower(&kernel, target.array_hardware())?,
            };
            kernel = credit(kernel, "a loop over an array");
        }
        if !target.has_type(U64) {
            kernel = credit(narrow_counters(&kernel)?, "a loop's counter");
        }
        kernel = self.derive(kernel, target)?;
        if self.fixes_nans {
            kernel = fix_nans_of(&kernel, |node| self.may_give_own_nan(node, target))?;
            kernel = credit(kernel, "the repair of a NaN");
        }
        kernel = crate::integral::lower(self.lower_math(kernel, target)?, target)?;
        kernel = credit(self.lower_memory(kernel, target)?, "a memory access");
        if target.registers() != Registers::Scalable {
            kernel = fix_vscale(&kernel, self.vscale)?;
        }
        // The math ops that are left are the target's own instructions.
        let optimizer =
            Optimizer::default().with_math_folding(false).with_integral_subroutines(false);
        let optimizer = optimizer.with_float_rules(self.rules(&kernel, target.rules()));
        kernel = optimizer.run(&kernel)?;
        if kernel.uses_memory() {
            kernel = optimizer.run(&forward_stores(&kernel)?)?;
        }
        let tininess =
            if self.keeps_machine_flush() { Tininess::Subnormal } else { target.rules().flush() };
        let mut machine =
            samebits_legalize::Machine::new(&ops, self.hardware_modes(&kernel, target, tininess)?);
        let reciprocal_error = |format| target.estimate_error(Op::RcpEstimate, format);
        (machine.tininess, machine.has_half_casts) = (tininess, target.has_half_casts);
        machine.reciprocal_error = &reciprocal_error;
        kernel = credit(machine.legalize(&kernel)?, "a memory access");
        if maps_scalars {
            let (count, word) = (interleaving(&kernel, target), target.array_hardware().word());
            kernel = map_interleaved(&kernel, target.registers(), count, word)?;
            kernel = promote(credit(kernel, "the loop of `--map`"), ops)?;
        }
        if kernel.nodes().any(|(_, node)| target.needs_scalar_unit(node, kernel.attributes())) {
            kernel =
                scalarize(&kernel, |node| target.needs_scalar_unit(node, kernel.attributes()))?;
        }
        let is_legal = |node: &Node| node.op() == Op::Poly || target.lacking_type(node).is_none();
        kernel = optimizer.with_legal_nodes(&is_legal).run(&kernel)?;
        if kernel
            .nodes()
            .any(|(_, node)| node.op() == Op::Poly && target.lacking_type(node).is_some())
        {
            kernel = expand_polynomials(&kernel)?;
        }
        Ok(kernel)
    }

    /// `kernel`, with each math op that `target` lacks made from its own instructions, if it has any that serve.
    pub fn derive(self, kernel: Kernel, target: &Target) -> Result<Kernel, samebits_graph::Error> {
        if target.instructions().all(|it| it.0.is_estimate()) {
            return Ok(kernel);
        }
        Rewriter::default()
            .run(&kernel, |x| samebits_math::derived(x, |it| target.ops(it), self.math))
    }

    /// Whether the NaN that the arithmetic `node` gives may be made by `target`'s hardware.
    fn may_give_own_nan(self, node: &Node, target: &Target) -> bool {
        let (op, element) = (node.op(), node.ty().element());
        let ops = target.ops(element);
        // A compiler may use any unit of a known machine, and so is not taken at the target's word.
        let has_one_nan = target.architecture().is_none() && !target.rules().nan().keeps_payloads();
        let is_software = match element.size() {
            ..4 => !ops.ops().any(Op::is_arithmetic),
            _ if op == Op::Div => !ops.has(op) && !target.ops(F64).has(op),
            _ => op.math_function().is_some() && !ops.has(op),
        };
        !has_one_nan && !is_software
    }

    /// The modes that the machine is put in. Correcting its `tininess` takes much more code than
    /// flushing in software, and is worth that only where it keeps the vector unit.
    fn hardware_modes(
        self,
        kernel: &Kernel,
        target: &Target,
        tininess: Tininess,
    ) -> Result<DenormalModes, Error> {
        let own = target.hardware_modes(kernel, false);
        let needs_software = |node: &Node| {
            let keeps_vectors = |format| target.vector_mode(format) == Some(own.of(format));
            target.lacking_type(node).is_none()
                && !node.ty().element().float().is_some_and(keeps_vectors)
        };
        let prefers_software = match self.flushes_in_software {
            _ if kernel.attributes().is_strict() && target.denormal_modes().is_some() => false,
            Some(chosen) => chosen,
            None => tininess != Tininess::Subnormal && depends_on_tininess(kernel, needs_software)?,
        };
        Ok(if prefers_software { target.hardware_modes(kernel, true) } else { own })
    }

    fn lower_memory(self, mut kernel: Kernel, target: &Target) -> Result<Kernel, Error> {
        if let Some(host) = self.host_order {
            kernel = samebits_memory::resolve_host_order(&kernel, host)?;
        }
        let needs_order =
            (self.maps || kernel.has_arrays()) && kernel.attributes().layout() == Layout::Portable;
        Ok(match target.byte_order().or(needs_order.then_some(ByteOrder::HOST)) {
            Some(order) => samebits_memory::lower(&kernel, order)?,
            None => kernel,
        })
    }

    fn lower_math(self, kernel: Kernel, target: &Target) -> Result<Kernel, Error> {
        kernel.nodes().try_for_each(|(_, node)| self.math.check(node))?;
        let (hardware, mut matchers) =
            (target.math_hardware(kernel.attributes().denormals()), HashMap::new());
        let mut lower = |kernel: &Kernel| {
            let lowered = Rewriter::default().run(kernel, |expr| {
                let matcher = matchers.entry(expr.element()).or_insert_with(|| {
                    patterns_on(hardware, false, target.math_ops(expr.element()), self.math)
                });
                matcher.apply(expr)
            })?;
            lowered.inline_subroutines(|call| !target.ops(call.ty().element()).has(Op::Call))
        };
        // A subroutine has no math function, but may have a square root or an integer power.
        let kernel = kernel.map_subroutines(|callee| {
            let estimate = OpSet::from(Op::RsqrtEstimate);
            Self::default().lower_math(
                callee.clone(),
                &target.clone().without(ScalarMode::data_types(), estimate),
            )
        })?;
        crate::growth::check(&kernel, &mut lower)?;
        Ok(lower(&kernel)?)
    }
}

/// How many registers of elements a loop takes at a time. A math function is one long chain of dependent
/// operations, and a CPU is idle unless it has several at hand.
fn interleaving(kernel: &Kernel, target: &Target) -> u32 {
    /// A longer loop gains nothing, and takes long to compile.
    const MOST_NODES: usize = 768;
    let has_math = kernel.nodes().any(|(_, node)| node.op() == Op::Call);
    let most = match target.registers() {
        _ if !has_math || target.architecture().is_none() => 1,
        // AVX-512 has twice as many registers to hold the chains.
        Registers::Fixed(512..) => 4,
        _ => 2,
    };
    1 << (MOST_NODES / kernel.nodes().len().max(1)).clamp(1, most).ilog2()
}
