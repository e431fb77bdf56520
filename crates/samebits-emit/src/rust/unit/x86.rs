//! AVX2 and AVX-512, and the square root of SSE2.

use samebits_graph::Op;
use samebits_types::{F32, F64};

use super::{Held, Operation, Unit, asm_barrier};
use crate::rust::lanes::Lanes;

pub(in crate::rust) struct X86 {
    /// The bytes of a register. With only SSE2 it is 0, and vectors are arrays.
    bytes: usize,
}

pub(in crate::rust) static SSE2: X86 = X86 { bytes: 0 };
pub(super) static AVX2: X86 = X86 { bytes: 32 };
pub(super) static AVX512: X86 = X86 { bytes: 64 };

/// The start of the name of an intrinsic on the register that holds `lanes`.
fn prefix(lanes: Lanes) -> &'static str {
    match lanes.filled().bytes() {
        16 => "_mm",
        32 => "_mm256",
        _ => "_mm512",
    }
}

/// The end of the name of one that ignores signs.
fn suffix(lanes: Lanes) -> String {
    match lanes.element.float() {
        Some(F32) => "ps".into(),
        Some(_) => "pd".into(),
        None => format!("epi{}", lanes.element.bit_size()),
    }
}

fn suffix_with_sign(lanes: Lanes) -> String {
    if lanes.is_signed() { suffix(lanes) } else { suffix(lanes).replace("epi", "epu") }
}

/// The suffix of an intrinsic that takes its mask from the top bit of each lane.
fn by_top_bits(lanes: Lanes) -> &'static str {
    match lanes.element.size() {
        4 => "ps",
        8 => "pd",
        _ => "epi8",
    }
}

fn bitwise(name: &str, lanes: Lanes, a: &str, b: &str) -> String {
    format!("{}_{name}_si{}({a}, {b})", prefix(lanes), 8 * lanes.filled().bytes())
}

/// A register with these bits in each lane.
fn repeated(lanes: Lanes, bits: u64) -> String {
    let word = lanes.element.bits_type();
    format!("cast([{:#x}_{word}; {}])", bits & word.mask(), lanes.filled().count)
}

fn sign_bits(lanes: Lanes) -> String {
    repeated(lanes, 1 << (lanes.element.bit_size() - 1))
}

impl X86 {
    fn is_512(&self) -> bool {
        self.bytes == 64
    }

    fn comparison(&self, op: Op, lanes: Lanes) -> String {
        let (p, s) = (prefix(lanes), suffix(lanes));
        if lanes.is_float() {
            let predicate = if op == Op::Ne { "NEQ_UQ".into() } else { format!("{op}_OQ") };
            let mask = if self.is_512() { "_mask" } else { "" };
            return format!("{p}_cmp_{s}{mask}::<_CMP_{}>($a, $b)", predicate.to_uppercase());
        }
        if self.is_512() {
            let name = if op == Op::Ne { "neq" } else { op.name() };
            // A register may have more lanes than the vector, and so a wider mask.
            return format!(
                "{p}_cmp{name}_{}_mask($a, $b) as u{}",
                suffix_with_sign(lanes),
                lanes.count.max(8)
            );
        }
        let [a, b] = ["$a", "$b"].map(|x| match lanes.is_signed() {
            true => x.into(),
            false => bitwise("xor", lanes, x, &sign_bits(lanes)),
        });
        let not = |x: String| bitwise("xor", lanes, &x, &repeated(lanes, u64::MAX));
        match op {
            Op::Eq => format!("{p}_cmpeq_{s}($a, $b)"),
            Op::Ne => not(format!("{p}_cmpeq_{s}($a, $b)")),
            Op::Lt => format!("{p}_cmpgt_{s}({b}, {a})"),
            _ => not(format!("{p}_cmpgt_{s}({a}, {b})")),
        }
    }

    fn shift(&self, op: Op, lanes: Lanes) -> Option<String> {
        let (p, s, size) = (prefix(lanes), suffix(lanes), lanes.element.size());
        (size >= 4 || (size == 2 && self.is_512())).then_some(())?;
        Some(match (op, lanes.is_signed()) {
            (Op::Shl, _) => format!("{p}_sllv_{s}($a, $b)"),
            (_, false) => format!("{p}_srlv_{s}($a, $b)"),
            _ if size < 8 || self.is_512() => format!("{p}_srav_{s}($a, $b)"),
            _ => {
                let sign = format!("{p}_srlv_{s}({}, $b)", sign_bits(lanes));
                let flipped = bitwise("xor", lanes, &format!("{p}_srlv_{s}($a, $b)"), &sign);
                format!("{p}_sub_{s}({flipped}, {sign})")
            }
        })
    }

    fn product(&self, lanes: Lanes) -> Option<String> {
        let p = prefix(lanes);
        match lanes.element.size() {
            1 => None,
            // LLVM drops the products of halves that it knows to be zero.
            8 if !self.is_512() => Some(format!(
                "{p}_add_epi64({p}_mul_epu32($a, $b), {p}_slli_epi64::<32>({p}_add_epi64(\
                {p}_mul_epu32({p}_srli_epi64::<32>($a), $b), {p}_mul_epu32($a, {p}_srli_epi64::<32>($b)))))"
            )),
            _ => Some(format!("{p}_mullo_{}($a, $b)", suffix(lanes))),
        }
    }

    fn cast(&self, from: Lanes, to: Lanes) -> Option<String> {
        let p = prefix(if from.bytes() > to.bytes() { from } else { to });
        let sizes = [from, to].map(|it| it.element.size());
        let has = |int: Lanes| {
            int.element.size() >= 4
                && (self.is_512() || (int.is_signed() && int.element.size() == 4))
        };
        Some(match (from.is_float(), to.is_float()) {
            (true, true) if sizes[0] == sizes[1] => "a".into(),
            (true, true) => format!("{p}_cvt{}_{}($a)", suffix(from), suffix(to)),
            (true, false) if has(to) => {
                format!("{p}_cvtt{}_{}($a)", suffix(from), suffix_with_sign(to))
            }
            // Only one of 512 bits takes unsigned lanes to f32.
            (false, true)
                if has(from) && (from.is_signed() || sizes != [4, 4] || p == "_mm512") =>
            {
                format!("{p}_cvt{}_{}($a)", suffix_with_sign(from), suffix(to))
            }
            (false, false) if sizes[0] == sizes[1] => "a".into(),
            (false, false) if sizes[0] < sizes[1] => {
                format!("{p}_cvt{}_{}($a)", suffix_with_sign(from), suffix(to))
            }
            (false, false) if self.is_512() => {
                format!("{p}_cvt{}_{}($a)", suffix(from), suffix(to))
            }
            (false, false) if sizes == [8, 4] && from.count == 4 => {
                "_mm_shuffle_ps::<0x88>(_mm256_castps256_ps128($a), _mm256_extractf128_ps::<1>($a))"
                    .into()
            }
            _ => return None,
        })
    }
}

/// A cast between f16 and f32, by F16C. `floats` are its f32 lanes.
pub(in crate::rust) fn half_cast(floats: Lanes, widens: bool) -> String {
    format!("{}_{}($a)", prefix(floats), if widens { "cvtph_ps" } else { "cvtps_ph::<0>" })
}

/// The entries of the registers `$b`, and `$c` if there are two, at the indices `$a`.
pub(in crate::rust) fn permute(lanes: Lanes, registers: usize) -> String {
    let (p, s) = (prefix(lanes), suffix(lanes.signed()));
    match (registers, lanes.bytes(), lanes.element.size()) {
        (2, ..) => format!("{p}_permutex2var_{s}($b, $a, $c)"),
        (_, 32, 4) => "_mm256_permutevar8x32_epi32($b, $a)".into(),
        _ => format!("{p}_permutexvar_{s}($a, $b)"),
    }
}

/// One column of the rows of two 64-bit entries that start `b[lane]` entries into the table `a`.
pub(in crate::rust) fn column(lanes: Lanes, column: usize) -> String {
    let [even, odd] = [0, 1].map(|first| {
        let row = |lane| format!("_mm_loadu_si128(a.cast::<u64>().add(b[{lane}] as usize).cast())");
        let rows = Vec::from_iter((first..lanes.count).step_by(2).map(row));
        let halves = rows.chunks(2).map(|two| format!("_mm256_set_m128i({}, {})", two[1], two[0]));
        match &Vec::from_iter(halves)[..] {
            [low, high] => {
                format!("_mm512_inserti64x4::<1>(_mm512_castsi256_si512({low}), {high})")
            }
            halves => halves[0].clone(),
        }
    });
    format!("{}_unpack{}_epi64({even}, {odd})", prefix(lanes), ["lo", "hi"][column])
}

/// The entries of the table `a` at the indices `$b`, which fill a register of AVX-512 and are as wide as the entries.
pub(in crate::rust) fn gather(lanes: Lanes) -> String {
    let (bits, size) = (lanes.element.bit_size(), lanes.element.size());
    format!("_mm512_i{bits}gather_epi{bits}::<{size}>($b, a.cast())")
}

/// The body of a function that gives `a` `op` `b` for scalar floats as a float whose bits are all set or all clear.
pub(in crate::rust) fn scalar_mask(op: Op, lanes: Lanes) -> String {
    let name = if op == Op::Ne { "neq" } else { op.name() };
    scalar_instruction(&format!("vcmp{name}{}", suffix(lanes).replace('p', "s")), &["a", "b"])
}

/// The body of a function that gives the float `b` if the top bit of `a` is set, and else `c`.
pub(in crate::rust) fn scalar_blend(lanes: Lanes) -> String {
    scalar_instruction(&format!("vblendv{}", suffix(lanes)), &["c", "b", "a"])
}

fn scalar_instruction(name: &str, operands: &[&str]) -> String {
    let inputs: String = operands.iter().map(|it| format!("in(xmm_reg) {it}, ")).collect();
    let places = ", {}".repeat(operands.len());
    format!(
        "let r;\ncore::arch::asm!(\"{name} {{}}{places}\", lateout(xmm_reg) r, {inputs}options(pure, nomem, nostack, preserves_flags));\nr"
    )
}

impl Unit for X86 {
    fn arch(&self) -> Option<&'static str> {
        Some("x86_64")
    }

    fn conditions(&self) -> &'static str {
        r#"target_feature = "sse2", not(miri), not(target_env = "sgx")"#
    }

    fn detected(&self) -> Option<(&'static str, u32)> {
        // With BMI2, LLVM loads a bit count into a part of a register, and so each call waits for the one before.
        match self.bytes {
            64 => Some(("avx512bw,avx512cd,avx512dq,avx512vl", 512)),
            32 => Some(("avx2,f16c,fma", 256)),
            _ => None,
        }
    }

    fn register_bytes(&self) -> usize {
        self.bytes
    }

    fn has_bit_masks(&self) -> bool {
        self.is_512()
    }

    fn register_type(&self, lanes: Lanes) -> String {
        let kind = match lanes.element.float() {
            Some(F32) => "",
            Some(F64) => "d",
            _ => "i",
        };
        format!("__m{}{kind}", 8 * lanes.bytes())
    }

    fn barrier(&self, held: Held) -> String {
        asm_barrier(match held {
            Held::Integer => "reg",
            // Only this class has all 32 registers, and it takes the narrower types too.
            _ if self.is_512() => "zmm_reg",
            _ if self.bytes == 32 => "ymm_reg",
            _ => "xmm_reg",
        })
    }

    fn spell(&self, Operation { op, from, to, .. }: Operation) -> Option<String> {
        let (p, s) = (prefix(to), suffix(to));
        let round = |control: u8| {
            format!("{p}_round{}_{s}::<{control}>($a)", if p == "_mm512" { "scale" } else { "" })
        };
        Some(match op {
            Op::Add | Op::Sub => format!("{p}_{op}_{s}($a, $b)"),
            Op::Mul | Op::Div if to.is_float() => format!("{p}_{op}_{s}($a, $b)"),
            Op::Mul => return self.product(to),
            Op::Fma => format!("{p}_fmadd_{s}($a, $b, $c)"),
            Op::Sqrt => format!("{p}_sqrt_{s}($a)"),
            Op::Rint => round(8),
            Op::Floor => round(9),
            Op::Ceil => round(10),
            Op::Trunc => round(11),
            Op::Neg if to.is_float() => format!("{p}_xor_{s}($a, {})", sign_bits(to)),
            Op::Abs => format!("{p}_andnot_{s}({}, $a)", sign_bits(to)),
            Op::CopySign => {
                format!("{p}_or_{s}({p}_andnot_{s}({0}, $a), {p}_and_{s}({0}, $b))", sign_bits(to))
            }
            Op::Neg => format!("{p}_sub_{s}({}, $a)", repeated(to, 0)),
            Op::And | Op::Or | Op::Xor => bitwise(op.name(), to, "$a", "$b"),
            Op::Not => bitwise("xor", to, "$a", &repeated(to, u64::MAX)),
            Op::Shl | Op::Shr => return self.shift(op, to),
            Op::Eq | Op::Ne | Op::Lt | Op::Le => self.comparison(op, from),
            Op::Select if self.is_512() => format!("{p}_mask_blend_{s}(a as _, $c, $b)"),
            Op::Select => format!("{p}_blendv_{}($c, $b, $a)", by_top_bits(to)),
            Op::Cast => return self.cast(from, to),
            _ => return None,
        })
    }

    fn any(&self, lanes: Lanes) -> String {
        format!("{}_movemask_{}($a) != 0", prefix(lanes), by_top_bits(lanes))
    }

    fn masked(&self, lanes: Lanes, stores: bool) -> Option<String> {
        let (p, s) = (prefix(lanes), suffix(lanes.signed()));
        // A register may have more lanes than the vector. LLVM 21 can drop the zeros that widen such a mask when it
        // spills that, so the mask comes from a general register.
        let mask = match lanes == lanes.filled() {
            true => "b as _".into(),
            false => {
                let (valid, barrier) =
                    ((1u32 << lanes.count) - 1, asm_barrier("reg").replace('\n', " "));
                format!("{{ let a = b as u32 & {valid:#x}; {barrier} }} as _")
            }
        };
        Some(match (self.is_512(), stores) {
            (true, true) => format!("{p}_mask_storeu_{s}(a.cast(), {mask}, $c)"),
            (true, false) => format!("{p}_maskz_loadu_{s}({mask}, a.cast())"),
            _ if lanes.element.size() < 4 || lanes != lanes.filled() => return None,
            (_, true) => format!("{p}_maskstore_{s}(a.cast(), $b, $c)"),
            (_, false) => format!("{p}_maskload_{s}(a.cast(), $b)"),
        })
    }
}
