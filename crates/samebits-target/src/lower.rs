//! The pipeline.

use std::collections::HashMap;

use samebits_graph::{Kernel, Node, Op, OpSet, Rewriter};
use samebits_legalize::{fix_nans, legalize, scalarize};
use samebits_math::{MathOptions, patterns_with};
use samebits_opt::{Optimizer, optimize};
use samebits_types::{ByteOrder, F64, Layout, ScalarMode};
use samebits_vector::{Registers, expand_polynomials, fix_vscale, forward_stores};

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
    flushes_in_software: bool,
    fixes_nans: bool,
    math: MathOptions,
}

impl Default for Lowering {
    fn default() -> Self {
        Self {
            host_order: None,
            vscale: 1,
            maps: false,
            flushes_in_software: false,
            fixes_nans: false,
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

    /// Makes a loop over arrays of a scalar kernel, as [`samebits_vector::map`] describes. On a target
    /// with no byte order, the arrays have that of the machine that this runs on.
    pub fn with_map(self, maps: bool) -> Self {
        Self { maps, ..self }
    }

    /// Flushes in software even where the hardware could, so that every machine gives the same result
    /// at the least normal number, and no caller has to set a mode. `dynamic` stays the hardware's.
    pub fn with_software_flush(self, flushes_in_software: bool) -> Self {
        Self { flushes_in_software, ..self }
    }

    /// Makes arithmetic give one NaN on every machine.
    pub fn with_fixed_nans(self, fixes_nans: bool) -> Self {
        Self { fixes_nans, ..self }
    }

    /// Sets how math is lowered, such as the accuracy of each op. By default it is faithful.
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

    /// `kernel` in the nodes that `target` has, or an error that says what it lacks.
    pub fn run(self, kernel: &Kernel, target: &Target) -> Result<Kernel, Error> {
        let attributes =
            kernel.attributes().with_denormals(target.resolve(kernel.attributes().denormals()));
        let mut kernel =
            kernel.map_nodes(attributes, |graph, node, operands| graph.try_copy(node, operands))?;
        if self.fixes_nans {
            kernel = fix_nans(&kernel)?;
        }
        kernel = self.lower_memory(self.lower_math(&kernel, target)?, target)?;
        if target.registers() != Registers::Scalable {
            kernel = fix_vscale(&kernel, self.vscale)?;
        }
        kernel = optimize(&forward_stores(&optimize(&kernel)?)?)?;
        kernel = legalize(
            &kernel,
            |element| target.ops(element),
            target.hardware_modes(&kernel, self.flushes_in_software),
        )?;
        if self.maps {
            kernel = samebits_vector::map(&kernel, target.registers())?;
        }
        if kernel.nodes().any(|(_, node)| target.needs_scalar_unit(node, kernel.attributes())) {
            kernel =
                scalarize(&kernel, |node| target.needs_scalar_unit(node, kernel.attributes()))?;
        }
        let is_legal = |node: &Node| node.op() == Op::Poly || target.lacking_type(node).is_none();
        kernel = Optimizer::default().with_legal_nodes(&is_legal).run(&kernel)?;
        if kernel
            .nodes()
            .any(|(_, node)| node.op() == Op::Poly && target.lacking_type(node).is_some())
        {
            kernel = expand_polynomials(&kernel)?;
        }
        target.check(&kernel)?;
        Ok(kernel)
    }

    fn lower_memory(self, mut kernel: Kernel, target: &Target) -> Result<Kernel, Error> {
        if let Some(host) = self.host_order {
            kernel = samebits_memory::resolve_host_order(&kernel, host)?;
        }
        let needs_order = self.maps && kernel.attributes().layout() == Layout::Portable;
        Ok(match target.byte_order().or(needs_order.then_some(ByteOrder::HOST)) {
            Some(order) => samebits_memory::lower(&kernel, order)?,
            None => kernel,
        })
    }

    fn lower_math(self, kernel: &Kernel, target: &Target) -> Result<Kernel, Error> {
        for (_, node) in kernel.nodes() {
            if self.math.needs_f64(node)? && !target.ops(F64).has(Op::Mul) {
                return Err(Error::NoF64 { target: target.name().into(), op: node.op() });
            }
        }
        let (lookup, mut matchers) = (OpSet::from(Op::Lookup), HashMap::new());
        let mut lower = |kernel: &Kernel| {
            Rewriter::default().run(kernel, |expr| {
                let is_wide = expr.op().is_math() && self.math.needs_f64(&expr.node()) == Ok(true);
                let element: ScalarMode = if is_wide { F64.into() } else { expr.element() };
                let matcher = matchers.entry(element).or_insert_with(|| {
                    // The tables of a math function hold words, not floats.
                    let words = target.ops(element.bits_type()) & lookup;
                    patterns_with(false, (target.ops(element) - lookup) | words, self.math)
                });
                matcher.apply(expr)
            })
        };
        crate::growth::check(kernel, &mut lower)?;
        Ok(lower(kernel)?)
    }
}
