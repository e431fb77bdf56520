//! Conversions between numbers.

use samebits_fpenv::Overflow;
use samebits_graph::{Node, Op};
use samebits_types::{F32, F64, I32, I64, ScalarFloatMode, ScalarIntMode, U8, U32, U64};

use super::compile::Compiler;
use super::float::double;
use super::routine::{Routine, Width, Word, routine, with_word};
use super::tape::Reg;

/// The nearest f64 whose last bit is set if that is inexact, so that it can be rounded again.
macro_rules! to_odd {
    ($int:ty) => {
        routine!(|a: $int| {
            let sticky = if a & 0x7ff == 0 { a } else { a & !0x7ff | 0x800 };
            (if a.abs_diff(0) < 1 << 53 { a } else { sticky }) as f64
        })
    };
}

impl Compiler<'_> {
    /// A cast that states its direction, or takes a random number.
    pub fn rounded_cast(&mut self, node: &Node, operands: &[Reg]) -> Reg {
        let (a, to) = (operands[0], node.ty().element());
        let random = operands.get(1).copied().unwrap_or_else(|| self.constant(U32, 0));
        let Some((from, to)) =
            node.operand_element().float().zip(to.float().filter(|&it| it != F64))
        else {
            let one_lane = self.one_lane(node);
            let routine = with_word!(a.width, A => with_word!(Width::of(to), R => {
                routine!(|a: A, b: u32| R::wrap(one_lane([a.as_u64(), b.into(), 0])))
            }));
            return self.tape.emit(routine, &[a, random]);
        };
        let wide = self.as_f64(from, a);
        let rounded = self.directed(to, [wide, random], node.rounding(0));
        self.narrow(to, rounded, node.overflow())
    }

    pub fn cast(&mut self, node: &Node, a: Reg) -> Reg {
        let (from, to, overflow) = (node.operand_element(), node.ty().element(), node.overflow());
        let [from_int, to_int] = [from, to].map(|element| element.int().unwrap_or(U8));
        match (from.float(), to.float()) {
            (Some(from), Some(to)) => self.float_to_float(from, to, a, overflow),
            (Some(from), None) => self.float_to_int(from, to_int, a),
            (None, Some(to)) => self.int_to_float(from_int, to, a, overflow),
            (None, None) if overflow == Overflow::Saturate => self.saturate(from_int, to_int, a),
            (None, None) => self.int_cast(from_int, to_int, a),
        }
    }

    fn saturate(&mut self, from: ScalarIntMode, to: ScalarIntMode, a: Reg) -> Reg {
        let clamped = self.clamp(from, a, to.min_value(), to.max_value());
        self.int_cast(from, to, clamped)
    }

    /// `a` as its mode reads it, with the NaN that the machine makes of it.
    fn as_f64(&mut self, from: ScalarFloatMode, a: Reg) -> Reg {
        let read = self.read(from, a);
        let wide = self.widen(from, read);
        self.tape.emit(double::arithmetic(Op::Canonicalize, self.env.rules().nan()), &[wide])
    }

    fn float_to_float(
        &mut self,
        from: ScalarFloatMode,
        to: ScalarFloatMode,
        a: Reg,
        overflow: Overflow,
    ) -> Reg {
        let wide = self.as_f64(from, a);
        match (to, overflow) {
            (F64, Overflow::Plain) => self.write(F64, wide),
            (F64, Overflow::Saturate) => {
                let finite = self.tape.emit(
                    routine!(|a: f64| if a.is_infinite() { f64::MAX.copysign(a) } else { a }),
                    &[wide],
                );
                self.write(F64, finite)
            }
            _ => self.narrow(to, wide, overflow),
        }
    }

    /// A subnormal gives 0 whether it is flushed or not.
    fn float_to_int(&mut self, from: ScalarFloatMode, to: ScalarIntMode, a: Reg) -> Reg {
        if (from, to) == (F32, I32) {
            return self.tape.emit(routine!(|a: f32| a as i32), &[a]);
        }
        let wide = self.widen(from, a);
        let (int, routine) = if to.is_signed() {
            (I64, routine!(|a: f64| a as i64))
        } else {
            (U64, routine!(|a: f64| a as u64))
        };
        let whole = self.tape.emit(routine, &[wide]);
        self.saturate(int, to, whole)
    }

    fn int_to_float(
        &mut self,
        from: ScalarIntMode,
        to: ScalarFloatMode,
        a: Reg,
        overflow: Overflow,
    ) -> Reg {
        let int = if from.size() < 4 { I32 } else { from };
        let a = self.int_cast(from, int, a);
        let routine: Routine = match (int, to) {
            (I32, F32) => routine!(|a: i32| a as f32),
            (U32, F32) => routine!(|a: u32| a as f32),
            (I64, F32) => routine!(|a: i64| a as f32),
            (_, F32) => routine!(|a: u64| a as f32),
            (I32, _) => routine!(|a: i32| f64::from(a)),
            (U32, _) => routine!(|a: u32| f64::from(a)),
            (I64, F64) => routine!(|a: i64| a as f64),
            (_, F64) => routine!(|a: u64| a as f64),
            (I64, _) => to_odd!(i64),
            _ => to_odd!(u64),
        };
        let result = self.tape.emit(routine, &[a]);
        if matches!(to, F32 | F64) { result } else { self.narrow(to, result, overflow) }
    }
}
