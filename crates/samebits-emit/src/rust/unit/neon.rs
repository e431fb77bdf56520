//! NEON on AArch64.

use samebits_graph::Op;

use super::{Held, Operation, Unit, asm_barrier};
use crate::rust::lanes::Lanes;

pub(super) struct Neon;

/// The end of the name of an intrinsic, such as `s32`.
fn suffix(lanes: Lanes) -> String {
    lanes.element.to_string().replace('i', "s")
}

fn cast(from: Lanes, to: Lanes) -> Option<String> {
    let ([source, result], sizes) =
        ([from, to].map(suffix), [from, to].map(|it| it.element.size()));
    let is_float = [from, to].map(Lanes::is_float);
    let low_half = |x: String, half: &str| format!("vcombine_{half}({x}, cast(0u64))");
    Some(match (is_float, sizes) {
        (_, [a, b]) if a == b && is_float[0] == is_float[1] => "a".into(),
        (_, [a, b]) if a == b => format!("vcvtq_{result}_{source}($a)"),
        ([true, true], [4, _]) => "vcvt_f64_f32(vget_low_f32($a))".into(),
        ([true, true], _) => low_half("vcvt_f32_f64($a)".into(), "f32"),
        ([false, false], [a, b]) if b == 2 * a => format!("vmovl_{source}(vget_low_{source}($a))"),
        ([false, false], [a, b]) if a == 2 * b => {
            low_half(format!("vmovn_u{}($a)", 8 * a), &format!("u{}", 8 * b))
        }
        _ => return None,
    })
}

impl Unit for Neon {
    fn arch(&self) -> Option<&'static str> {
        Some("aarch64")
    }

    fn conditions(&self) -> &'static str {
        r#"target_feature = "neon", target_endian = "little", not(miri)"#
    }

    fn register_bytes(&self) -> usize {
        16
    }

    fn register_type(&self, lanes: Lanes) -> String {
        let kind = match () {
            () if lanes.is_float() => "float",
            () if lanes.is_signed() => "int",
            () => "uint",
        };
        format!("{kind}{}x{}_t", lanes.element.bit_size(), lanes.count)
    }

    fn barrier(&self, held: Held) -> String {
        asm_barrier(if held == Held::Integer { "reg" } else { "vreg" })
    }

    fn spell(&self, Operation { op, from, to, .. }: Operation) -> Option<String> {
        let (s, bits) = (suffix(from), from.element.bit_size());
        let not = |x: &str| format!("vmvnq_u8(cast({x}))");
        Some(match op {
            Op::Mul if !to.is_float() && bits == 64 => return None,
            Op::Add | Op::Sub | Op::Mul => format!("v{op}q_{s}($a, $b)"),
            Op::Div if to.is_float() => format!("vdivq_{s}($a, $b)"),
            Op::Fma => format!("vfmaq_{s}($c, $a, $b)"),
            Op::Sqrt => format!("vsqrtq_{s}($a)"),
            Op::Rint => format!("vrndnq_{s}($a)"),
            Op::Floor => format!("vrndmq_{s}($a)"),
            Op::Ceil => format!("vrndpq_{s}($a)"),
            Op::Trunc => format!("vrndq_{s}($a)"),
            Op::Neg => format!("vnegq_{}($a)", s.replace('u', "s")),
            Op::Abs => format!("vabsq_{s}($a)"),
            Op::CopySign => format!("vbslq_{s}(vdupq_n_u{bits}(1 << {}), $b, $a)", bits - 1),
            Op::And => format!("vandq_{s}($a, $b)"),
            Op::Or => format!("vorrq_{s}($a, $b)"),
            Op::Xor => format!("veorq_{s}($a, $b)"),
            Op::Not => not("a"),
            Op::Shl => format!("vshlq_{s}($a, $b)"),
            Op::Shr => format!("vshlq_{s}($a, vnegq_s{bits}($b))"),
            Op::Eq | Op::Lt | Op::Le => format!("vc{op}q_{s}($a, $b)"),
            Op::Ne => not(&format!("vceqq_{s}($a, $b)")),
            Op::Select => format!("vbslq_{s}($a, $b, $c)"),
            Op::Cast => return cast(from, to),
            _ => return None,
        })
    }

    fn any(&self, _: Lanes) -> String {
        "vmaxvq_u32($a) != 0".into()
    }
}
