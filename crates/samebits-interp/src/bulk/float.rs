//! Float instructions.
//!
//! The CPU does IEEE arithmetic in its default mode. Flushing is done on the bits around it. Its NaNs
//! are never trusted: a block in which one would show is done again with the modelled machine's rule.

use samebits_fpenv::{Denormal, NanRule, Overflow, Tininess};
use samebits_graph::{Node, NodeId, Op};
use samebits_types::{F32, F64, ScalarFloatMode};
use smallvec::SmallVec;

use super::compile::{Compiler, padded};
use super::fuse::{Fusion, HORNER_STEPS, horner};
use super::routine::{LaneFn, NanBits, Routine, Width, Word, routine, with_word};
use super::tape::Reg;

/// The routines for a format that the CPU has.
macro_rules! native {
    ($module:ident, $float:ident, $word:ident, $format:ident) => {
        pub(super) mod $module {
            use super::*;

            const QUIET: $word = $format.quiet_mask() as $word;

            /// A [`NanRule`] in a form without branches.
            #[derive(Clone, Copy)]
            pub struct Nans {
                default: $word,
                payload: $word,
                prefers_signalling: bool,
                is_arm_fma: bool,
            }

            impl Nans {
                pub fn new(rule: NanRule, op: Op) -> Self {
                    Self {
                        default: rule.default_nan($format) as $word,
                        payload: if rule.keeps_payloads() { !0 } else { 0 },
                        prefers_signalling: rule.prefers_signalling(),
                        is_arm_fma: rule == NanRule::Arm && op == Op::Fma,
                    }
                }

                /// `result`, or if it is a NaN, the one that the machine makes of these operands.
                #[inline(always)]
                pub fn settle(self, result: $float, a: $float, b: $float, c: $float) -> $float {
                    let is_bad_product =
                        self.is_arm_fma & (a * b).is_nan() & !a.is_nan() & !b.is_nan();
                    let (a, b, c) = if self.is_arm_fma { (c, a, b) } else { (a, b, c) };
                    let or = |wins: bool, x: $float, other: $word| {
                        if wins { x.to_bits() } else { other }
                    };
                    let first = or(
                        a.is_nan() & !is_bad_product,
                        a,
                        or(b.is_nan(), b, or(c.is_nan(), c, self.default)),
                    );
                    let wins = |x: $float| {
                        self.prefers_signalling & x.is_nan() & (x.to_bits() & QUIET == 0)
                    };
                    let chosen = or(wins(a), a, or(wins(b), b, or(wins(c), c, first)));
                    let nan = (chosen & self.payload) | (self.default & !self.payload) | QUIET;
                    if result.is_nan() { $float::from_bits(nan) } else { result }
                }
            }

            /// An operand, or `()` for one that is not there.
            pub trait Operand: bytemuck::Pod {
                fn number(self) -> $float;
            }

            impl Operand for $float {
                #[inline(always)]
                fn number(self) -> $float {
                    self
                }
            }

            impl Operand for () {
                #[inline(always)]
                fn number(self) -> $float {
                    0.0
                }
            }

            pub fn with_nans<B: Operand, C: Operand>(
                nans: Nans,
                f: impl LaneFn<$float, B, C, $float> + Copy,
            ) -> Routine {
                let exact = routine!(|a: $float, b: B, c: C| nans.settle(
                    f(a, b, c),
                    a,
                    b.number(),
                    c.number()
                ));
                Routine::new(f).or_exactly(exact)
            }

            /// `a * b` and then its sum with `c`, or their difference, each rounded.
            pub fn product_and_sum(op: Op, is_product_first: bool, rule: NanRule) -> Routine {
                type F = $float;
                let (nans, subtracts) = (Nans::new(rule, op), op == Op::Sub);
                let speculative = match (subtracts, is_product_first) {
                    (false, _) => routine!(|a: F, b: F, c: F| a * b + c),
                    (true, true) => routine!(|a: F, b: F, c: F| a * b - c),
                    (true, false) => routine!(|a: F, b: F, c: F| c - a * b),
                };
                speculative.or_exactly(routine!(|a: F, b: F, c: F| {
                    let product = nans.settle(a * b, a, b, 0.0);
                    let (x, y) = if is_product_first { (product, c) } else { (c, product) };
                    nans.settle(if subtracts { x - y } else { x + y }, x, y, 0.0)
                }))
            }

            /// Steps of Horner's rule on `(higher, x)`, each an fma or a product and a sum.
            pub fn horner(
                op: Op,
                is_x_first: bool,
                terms: [f64; HORNER_STEPS],
                rule: NanRule,
            ) -> Routine {
                type F = $float;
                let (nans, terms) = (Nans::new(rule, op), terms.map(|term| term as F));
                // Every step after the first chooses between the same two NaNs.
                let settle = move |result: F, higher: F, x: F| {
                    let (a, b) = if is_x_first { (x, higher) } else { (higher, x) };
                    nans.settle(result, a, b, 0.0)
                };
                macro_rules! steps {
                    ($step:expr) => {{
                        let steps = move |higher: F, x: F| {
                            terms.iter().fold(higher, |higher, &term| $step(higher, x, term))
                        };
                        routine!(|higher: F, x: F| steps(higher, x)).or_exactly(routine!(
                            |higher: F, x: F| settle(
                                steps(higher, x),
                                settle(F::NAN, higher, x),
                                x
                            )
                        ))
                    }};
                }
                if op == Op::Fma {
                    steps!(F::mul_add)
                } else {
                    steps!(|a: F, b: F, c: F| a * b + c)
                }
            }

            /// The lesser or greater of two numbers, where -0 is below +0.
            #[inline(always)]
            fn pick(a: $float, b: $float, wants_less: bool) -> $float {
                let tie =
                    if wants_less { a.to_bits() | b.to_bits() } else { a.to_bits() & b.to_bits() };
                if a == b {
                    $float::from_bits(tie)
                } else if (a < b) == wants_less {
                    a
                } else {
                    b
                }
            }

            pub fn arithmetic(op: Op, rule: NanRule) -> Routine {
                let (nans, wants_less) = (Nans::new(rule, op), matches!(op, Op::Min | Op::Minimum));
                type F = $float;
                match op {
                    Op::Add => with_nans(nans, |a: F, b: F, ()| a + b),
                    Op::Sub => with_nans(nans, |a: F, b: F, ()| a - b),
                    Op::Mul => with_nans(nans, |a: F, b: F, ()| a * b),
                    Op::Div => with_nans(nans, |a: F, b: F, ()| a / b),
                    Op::Fma => with_nans(nans, F::mul_add),
                    Op::Sqrt => with_nans(nans, |a: F, (), ()| a.sqrt()),
                    Op::Floor => with_nans(nans, |a: F, (), ()| a.floor()),
                    Op::Ceil => with_nans(nans, |a: F, (), ()| a.ceil()),
                    Op::Trunc => with_nans(nans, |a: F, (), ()| a.trunc()),
                    Op::Rint => with_nans(nans, |a: F, (), ()| a.round_ties_even()),
                    Op::Canonicalize => with_nans(nans, |a: F, (), ()| a),
                    Op::Min | Op::Max => with_nans(nans, move |a: F, b: F, ()| {
                        if a.is_nan() {
                            b
                        } else if b.is_nan() {
                            a
                        } else {
                            pick(a, b, wants_less)
                        }
                    }),
                    Op::Minimum | Op::Maximum => with_nans(nans, move |a: F, b: F, ()| {
                        if a.is_nan() | b.is_nan() { F::NAN } else { pick(a, b, wants_less) }
                    }),
                    Op::Eq => routine!(|a: F, b: F| u32::from(a == b)),
                    Op::Ne => routine!(|a: F, b: F| u32::from(a != b)),
                    Op::Lt => routine!(|a: F, b: F| u32::from(a < b)),
                    Op::Le => routine!(|a: F, b: F| u32::from(a <= b)),
                    _ => unreachable!("`{op}` is not float arithmetic"),
                }
            }

            /// A product, quotient or fma on a machine that looks at tininess before the result has
            /// its format. That matters only to the rare lanes that round to the least normal number,
            /// which go to `one_lane`.
            pub fn near_underflow(
                op: Op,
                rule: NanRule,
                one_lane: impl Fn([u64; 3]) -> u64 + Clone + Send + Sync + 'static,
            ) -> Routine {
                fn screen(
                    f: impl LaneFn<$float, $float, $float, $float> + Copy,
                    nans: Nans,
                    one_lane: impl Fn([u64; 3]) -> u64 + Clone + Send + Sync + 'static,
                ) -> Routine {
                    let is_edge = |result: $float| result.abs() == $float::MIN_POSITIVE;
                    let settled =
                        move |a: $float, b: $float, c: $float| nans.settle(f(a, b, c), a, b, c);
                    let exact =
                        routine!(|a: $float, b: $float, c: $float| match settled(a, b, c) {
                            result if is_edge(result) => $float::from_bits(Word::wrap(one_lane(
                                [a, b, c].map(|x| x.to_bits().as_u64())
                            ))),
                            result => result,
                        });
                    let with_nans = Routine::screened(
                        #[inline(always)]
                        move |a, b, c| settled(a, b, c),
                        is_edge,
                        exact,
                    );
                    Routine::screened(
                        f,
                        move |result: $float| is_edge(result) | result.is_nan(),
                        with_nans,
                    )
                }
                let nans = Nans::new(rule, op);
                match op {
                    Op::Mul => screen(|a, b, _| a * b, nans, one_lane),
                    Op::Div => screen(|a, b, _| a / b, nans, one_lane),
                    _ => screen($float::mul_add, nans, one_lane),
                }
            }
        }
    };
}

native!(single, f32, u32, F32);
native!(double, f64, u64, F64);

impl Compiler<'_> {
    /// Compiles the node `id` if it is part of a fusion, and tells whether it is.
    pub fn fused(&mut self, id: NodeId) -> bool {
        let (kernel, node, rule) = (self.kernel, &self.kernel[id], self.env.rules().nan());
        let is_single = node.ty().element() == F32.into();
        match self.fusions[id.index()] {
            Fusion::None => return false,
            Fusion::Absorbed => {}
            Fusion::Product(side) => {
                let [product, other] =
                    [side, 1 - side].map(|side| node.operands()[usize::from(side)]);
                let operands = [kernel[product].operands(), &[other]].concat();
                let routine =
                    if is_single { single::product_and_sum } else { double::product_and_sum };
                self.each_lane(id, &operands, || routine(node.op(), side == 0, rule));
            }
            Fusion::Horner(side) => {
                let mut steps = horner(kernel, id, side.into()).expect("it was planned");
                steps.reverse();
                let (routine, terms) = (
                    if is_single { single::horner } else { double::horner },
                    steps.map(|step| step.term),
                );
                let operands = [1 - side, side].map(|side| steps[0].factors[usize::from(side)]);
                self.each_lane(id, &operands, || routine(node.op(), side == 0, terms, rule));
            }
        }
        true
    }

    fn each_lane(&mut self, id: NodeId, operands: &[NodeId], routine: impl Fn() -> Routine) {
        self.values[id.index()] = (0..self.kernel[id].ty().lanes_at(self.machine.vscale))
            .map(|lane| {
                let operands: Vec<_> =
                    operands.iter().map(|id| self.values[id.index()][lane]).collect();
                self.tape.emit(routine(), &operands)
            })
            .collect();
    }

    pub fn float(&mut self, node: &Node, format: ScalarFloatMode, operands: &[Reg]) -> Reg {
        let (op, rules) = (node.op(), self.env.rules());
        if !op.is_arithmetic() {
            let nan_bits = if op == Op::CopySign { NanBits::Shows } else { NanBits::Passes };
            return self.tape.emit(sign_op(op, format).with_nan_bits(nan_bits), operands);
        }
        let mut operands: SmallVec<[Reg; 3]> =
            operands.iter().map(|&operand| self.read(format, operand)).collect();
        if op.is_comparison() {
            return self.compare_unflushed(op, format, [operands[0], operands[1]]);
        }
        if format != F32 && format != F64 {
            // An f64 has enough spare bits that rounding twice does no harm, except in an fma.
            operands.iter_mut().for_each(|operand| *operand = self.widen(format, *operand));
            let routine = if op == Op::Fma {
                fma_to_odd(rules.nan())
            } else {
                double::arithmetic(op, rules.nan())
            };
            let result = self.tape.emit(routine, &operands);
            return self.narrow(format, result, Overflow::Plain);
        }
        let flushes_early =
            self.env.mode(format).output != Denormal::Ieee && rules.flush() != Tininess::Subnormal;
        let result = if flushes_early && matches!(op, Op::Mul | Op::Div | Op::Fma) {
            let near_underflow =
                if format == F32 { single::near_underflow } else { double::near_underflow };
            self.tape.emit(near_underflow(op, rules.nan(), self.one_lane(node)), &padded(&operands))
        } else {
            let arithmetic = if format == F32 { single::arithmetic } else { double::arithmetic };
            self.tape.emit(arithmetic(op, rules.nan()), &operands)
        };
        self.write(format, result)
    }

    pub fn compare_unflushed(
        &mut self,
        op: Op,
        format: ScalarFloatMode,
        operands: [Reg; 2],
    ) -> Reg {
        let (arithmetic, operands): (fn(_, _) -> Routine, _) = match format {
            F32 => (single::arithmetic, operands),
            _ => (double::arithmetic, operands.map(|operand| self.widen(format, operand))),
        };
        self.tape
            .emit(arithmetic(op, NanRule::DefaultNan).with_nan_bits(NanBits::Ignores), &operands)
    }

    /// `a` through the input mode.
    pub fn read(&mut self, format: ScalarFloatMode, a: Reg) -> Reg {
        if let Some(&known) =
            self.flushed.iter().rev().find_map(|layer| layer.get(&(a, format.into())))
        {
            return known;
        }
        self.flush(self.env.mode(format).input, format, a)
    }

    /// `a` through the output mode.
    pub fn write(&mut self, format: ScalarFloatMode, a: Reg) -> Reg {
        self.flush(self.env.mode(format).output, format, a)
    }

    fn flush(&mut self, mode: Denormal, format: ScalarFloatMode, a: Reg) -> Reg {
        if mode == Denormal::Ieee {
            return a;
        }
        if let Some(bits) = self.tape.constant_bits(a) {
            return self.constant(format, mode.flush(format, bits));
        }
        let routine = with_word!(a.width, W => {
            let (exponent, fraction) = (format.exponent_mask() as W, format.fraction_mask() as W);
            let kept = mode.flush(format, format.sign_mask() | 1) as W;
            routine!(|a: W| if (a & exponent == 0) & (a & fraction != 0) { a & kept } else { a })
        });
        let flushed = self.tape.emit(routine.with_nan_bits(NanBits::Passes), &[a]);
        if let Some(layer) = self.flushed.last_mut() {
            layer.extend([a, flushed].map(|reg| ((reg, format.into()), flushed)));
        }
        flushed
    }
}

fn sign_op(op: Op, format: ScalarFloatMode) -> Routine {
    with_word!(Width::of(format.into()), W => {
        let sign = format.sign_mask() as W;
        // Without a -0, the zero and the NaN have no sign to give or take.
        let has_sign = move |a: W| a & !sign != 0;
        match (op, format.has_negative_zero()) {
            (Op::Neg, true) => routine!(|a: W| a ^ sign),
            (Op::Abs, true) => routine!(|a: W| a & !sign),
            (_, true) => routine!(|a: W, b: W| (a & !sign) | (b & sign)),
            (Op::Neg, false) => routine!(|a: W| if has_sign(a) { a ^ sign } else { a }),
            (Op::Abs, false) => routine!(|a: W| if has_sign(a) { a & !sign } else { a }),
            (_, false) => routine!(|a: W, b: W| if has_sign(a) { (a & !sign) | if has_sign(b) { b & sign } else { 0 } } else { a }),
        }
    })
}

/// An fma of narrow values, rounded to odd so that it can be rounded again. The product is exact.
fn fma_to_odd(rule: NanRule) -> Routine {
    double::with_nans(double::Nans::new(rule, Op::Fma), |a: f64, b: f64, c: f64| {
        let (product, sum) = (a * b, a * b + c);
        let share = sum - product;
        let error = (product - (sum - share)) + (c - share);
        let is_inexact = error.abs() > 0.0;
        let rounded_away = is_inexact & ((error < 0.0) != (sum < 0.0));
        f64::from_bits(sum.to_bits().wrapping_sub(rounded_away.into()) | u64::from(is_inexact))
    })
}
