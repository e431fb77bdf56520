//! The integer path, for output that cannot set the machine's mode because it knows no architecture.
//!
//! A probe asks the machine for its mode with arithmetic. If that is not the kernel's, a second body
//! runs, which calls a routine of integer operations for each float operation. A module has each routine
//! once.

use std::collections::HashMap;

use samebits_fpenv::{Denormal, DenormalMode, FloatRules, FpEnv};
use samebits_graph::{Attr, Attributes, Expr, Graph, Kernel, Literal, Node, Op};
use samebits_legalize::{lacking_type, legalize};
use samebits_opt::Optimizer;
use samebits_target::Target;
use samebits_types::{BOOL, ScalarFloatMode, ScalarMode, Type};

use super::guard::guard;
use crate::prepare::barrier::with_barriers;
use crate::prepare::definition::{Definition, Passing};
use crate::{Error, Platform};

/// Whether the result of `node` depends on the mode. A cast to an integer truncates in any, and a hook is called in any.
pub(crate) fn needs_routine(node: &Node) -> bool {
    node.is_float_arithmetic() && !node.op().is_math() && node.ty().element().int().is_none()
}

/// The routines and the probes of a module.
pub(crate) struct Software {
    /// The language, on any machine.
    platform: Platform,
    /// The op, the type of its operands, that of its result, and the mode.
    numbers: HashMap<(Op, Type, Type, DenormalMode), usize>,
    pub definitions: Vec<Definition>,
}

impl Software {
    pub fn new(own: &Platform) -> Self {
        let platform = Platform::new(own.conventions, &Target::minimal());
        Self { platform, numbers: HashMap::new(), definitions: Vec::new() }
    }

    /// In a language without vectors, a routine takes one lane.
    fn key(&self, kernel: &Kernel, node: &Node) -> (Op, Type, Type, DenormalMode) {
        let ty = if self.platform.conventions.has_vectors {
            node.ty()
        } else {
            node.ty().element().into()
        };
        let mode = kernel.attributes().denormals().general();
        (node.op(), ty.with_element(node.operand_element()), ty, mode)
    }

    /// The name of the routine for `node`, once its `kernel` has been [added](Self::add).
    pub fn routine(&self, kernel: &Kernel, node: &Node) -> &str {
        &self.definitions[self.numbers[&self.key(kernel, node)]].symbol
    }

    /// Defines the routines that `kernel` needs and its probe, and gives the name of the probe.
    pub fn add(&mut self, kernel: &Kernel) -> Result<String, Error> {
        let mut types = Vec::new();
        let callees = kernel.subroutines().into_iter().map(|it| guard(it.kernel(), &self.platform));
        let callees = callees.collect::<Result<Vec<_>, _>>()?;
        let nodes = [kernel].into_iter().chain(&callees).flat_map(Kernel::nodes);
        for (_, node) in nodes.filter(|(_, node)| needs_routine(node)) {
            let key @ (op, from, to, _) = self.key(kernel, node);
            if !self.numbers.contains_key(&key) {
                let routine = self.integer_form(op, from, to, kernel.attributes())?;
                let number = self.define(&format!("{op}_{from}"), &routine)?;
                self.numbers.insert(key, number);
            }
            for ty in [from, to].into_iter().filter(|ty| ty.element().float().is_some()) {
                if !types.contains(&ty) {
                    types.push(ty);
                }
            }
        }
        let number = self.define("is_in_mode", &probe(&types, kernel.attributes())?)?;
        Ok(self.definitions[number].symbol.clone())
    }

    fn define(&mut self, stem: &str, kernel: &Kernel) -> Result<usize, Error> {
        let kernel = with_barriers(&guard(kernel, &self.platform)?, &self.platform)?;
        let known = self.definitions.iter().position(|it| it.kernel == kernel);
        Ok(known.unwrap_or_else(|| {
            let params = kernel.params().iter();
            let params =
                params.map(|it| (format!("p_{}", it.name()), Passing::Value(it.ty().element())));
            let symbol = format!("sb_{stem}_{}", self.definitions.len());
            self.definitions.push(Definition::routine(symbol, params.collect(), kernel));
            self.definitions.len() - 1
        }))
    }

    fn integer_form(
        &self,
        op: Op,
        from: Type,
        to: Type,
        attributes: Attributes,
    ) -> Result<Kernel, Error> {
        let graph = Graph::with_attributes("routine", attributes);
        let operands: Vec<Expr<'_>> =
            ('a'..).take(op.arity()).map(|it| graph.param(it, from)).collect();
        let kernel = graph.finish(&[graph.try_node(op, to, &operands, Attr::None)?])?;

        let ops = |element: ScalarMode| {
            self.platform
                .target()
                .ops(element)
                .filter(|op| element.float().is_none() || !op.is_arithmetic())
        };
        let kernel =
            legalize(&kernel, ops, attributes.denormals()).map_err(samebits_target::Error::from)?;
        let is_legal = |node: &Node| lacking_type(node, ops).is_none();
        Ok(Optimizer::default().with_legal_nodes(&is_legal).run(&kernel)?)
    }
}

/// A kernel that says whether arithmetic on each of `types` rounds to nearest and flushes as
/// `attributes` say. A vector unit can have a mode of its own, as 32-bit NEON has.
fn probe(types: &[Type], attributes: Attributes) -> Result<Kernel, Error> {
    let graph = Graph::with_attributes("probe", attributes);
    let mut tests = Vec::new();
    for (&ty, format) in types.iter().filter_map(|ty| ty.element().float().map(|it| (ty, it))) {
        let mode = attributes.denormals().of(format);
        let mut env = FpEnv::new(mode, FloatRules::PORTABLE);
        for (a, b, part) in telling_sums(format, mode) {
            let sum =
                |ty: Type| (graph.constant(ty, Literal::Bits(a)) + Literal::Bits(b)).to_bits();
            let own = sum(ty);
            let is_right = match part {
                Denormal::Dynamic if ty.is_vector() => own.equals(sum(format.into()).splat(ty)),
                Denormal::Dynamic => continue,
                _ => own.equals(Literal::Bits(env.add(format, a, b))),
            };
            tests.push(if ty.is_vector() { is_right.extract(BOOL, 0) } else { is_right });
        }
    }
    let all = tests.into_iter().reduce(|a, b| a & b);
    Ok(graph.finish(&[all.unwrap_or(graph.constant(BOOL, true))])?)
}

/// Pairs of terms whose sum shows the mode, each with the part of the denormal `mode` that it shows.
fn telling_sums(format: ScalarFloatMode, mode: DenormalMode) -> Vec<(u64, u64, Denormal)> {
    let (one, least) = (format.one(), format.min_normal());
    let half_ulp = one - u64::from(format.significand_bits()) * least;
    let mut sums = vec![
        // The first is lost by rounding down, and by rounding twice as x87 does. The second, by rounding up.
        (one, half_ulp + 1, Denormal::Ieee),
        (one, half_ulp - least, Denormal::Ieee),
        (least, format.negate(least + 1), mode.output),
        (least, 1, mode.input),
    ];
    if matches!(mode.input, Denormal::PreserveSign | Denormal::PositiveZero) {
        sums.push((format.negate(1), format.negate(0), mode.input));
    }
    sums
}
