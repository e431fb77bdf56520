//! WebAssembly's 128-bit SIMD. It has no stable `asm!`, so its barriers are instructions.

use samebits_graph::Op;

use super::{Held, Operation, THROUGH_MEMORY, Unit};
use crate::rust::lanes::Lanes;

pub(super) struct Simd128;

fn cast(from: Lanes, to: Lanes) -> Option<String> {
    let ([source, result], sizes) =
        ([from, to].map(Lanes::filled), [from, to].map(|it| it.element.size()));
    Some(match ([from, to].map(Lanes::is_float), sizes) {
        ([x, y], [a, b]) if a == b && x == y => "a".into(),
        ([true, true], [4, _]) => "f64x2_promote_low_f32x4($a)".into(),
        ([true, true], _) => "f32x4_demote_f64x2_zero($a)".into(),
        ([true, false], [4, 4]) => format!("{result}_trunc_sat_f32x4($a)"),
        ([true, false], [8, 4]) => format!("{result}_trunc_sat_f64x2_zero($a)"),
        ([false, true], [4, 4]) => format!("f32x4_convert_{source}($a)"),
        ([false, true], [4, 8]) => format!("f64x2_convert_low_{source}($a)"),
        ([false, false], [a, b]) if b == 2 * a => {
            format!("{}_extend_low_{source}($a)", result.signed())
        }
        ([false, false], [8, 4]) => "i32x4_shuffle::<0, 2, 0, 2>($a, $a)".into(),
        _ => return None,
    })
}

impl Unit for Simd128 {
    fn arch(&self) -> Option<&'static str> {
        Some("wasm32")
    }

    fn conditions(&self) -> &'static str {
        r#"target_feature = "simd128""#
    }

    fn register_bytes(&self) -> usize {
        16
    }

    fn register_type(&self, _: Lanes) -> String {
        "v128".into()
    }

    fn barrier(&self, held: Held) -> String {
        match held {
            Held::Integer | Held::Float => THROUGH_MEMORY.into(),
            // The load is off the critical path.
            _ => "static ZERO: v128 = u64x2(0, 0);\nv128_xor(a, core::ptr::read_volatile(&ZERO))"
                .into(),
        }
    }

    fn spell(&self, Operation { op, from, to, constant }: Operation) -> Option<String> {
        let (p, size) = (from.filled(), from.element.size());
        Some(match op {
            Op::Mul if size == 1 => return None,
            Op::Div if !to.is_float() => return None,
            Op::Lt | Op::Le if size == 8 && !from.is_float() && !from.is_signed() => {
                let flipped = |x| format!("v128_xor({x}, i64x2_splat(i64::MIN))");
                format!("i64x2_{op}({}, {})", flipped("$a"), flipped("$b"))
            }
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Eq | Op::Ne | Op::Lt | Op::Le => {
                format!("{p}_{op}($a, $b)")
            }
            Op::Neg if !to.is_float() => format!("{}_neg($a)", p.signed()),
            Op::Neg | Op::Abs | Op::Sqrt | Op::Floor | Op::Ceil | Op::Trunc => {
                format!("{p}_{op}($a)")
            }
            Op::CopySign => format!("v128_bitselect($b, $a, {p}_splat(-0.0))"),
            Op::Rint => format!("{p}_nearest($a)"),
            Op::And | Op::Or | Op::Xor => format!("v128_{op}($a, $b)"),
            Op::Not => "v128_not($a)".into(),
            Op::Shl | Op::Shr => format!("{p}_{op}($a, {})", constant?),
            Op::Select => "v128_bitselect($b, $c, $a)".into(),
            Op::Cast => return cast(from, to),
            _ => return None,
        })
    }

    fn any(&self, _: Lanes) -> String {
        "v128_any_true($a)".into()
    }
}
