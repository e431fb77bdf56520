//! The built-in targets.

use std::str::FromStr;

use samebits_fpenv::{Denormal, DenormalMode, FloatRules, NanRule, Tininess};
use samebits_graph::{Op, OpSet};
use samebits_types::{ByteOrder, F32, ScalarMode};
use samebits_vector::Registers;

use crate::{Error, Target};

/// An instruction set that a back end and a runner know how to address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Architecture {
    /// x86-64 with SSE2 only.
    X86_64,
    /// x86-64 with AVX2 and FMA.
    X86_64V3,
    /// x86-64 with AVX-512.
    X86_64V4,
    /// AArch64 with NEON.
    Aarch64,
    /// AArch64 with SVE.
    Aarch64Sve,
    /// 32-bit Arm with NEON and VFPv4.
    Armv7Neon,
    /// RV64GC with the vector extension.
    Riscv64V,
    /// IBM z14.
    S390x,
    /// An OpenCL device with `double`.
    OpenCl,
}

const ROUNDING: OpSet = OpSet::of(&[Op::Floor, Op::Ceil, Op::Trunc, Op::Rint]);
const IEEE: DenormalMode = DenormalMode::IEEE;
const FLUSHING: DenormalMode = DenormalMode::PRESERVE_SIGN;

#[cfg(test)]
const _: () = assert!(Op::ALL.len() == 66, "say which of the named targets lack the new op");

fn all_but_math() -> OpSet {
    OpSet::all().ops().filter(|&op| !op.is_math() && op != Op::PowInt).map(OpSet::from).collect()
}

/// What compilers give exactly on any CPU that has the instruction. Their `min` and `max` differ
/// from ours on zeros and signalling NaNs, and narrow floats are only moved.
fn compiled_ops(element: ScalarMode) -> OpSet {
    let ops = all_but_math() - OpSet::of(&[Op::CastSat, Op::Poly]);
    match element.float() {
        Some(format) if format.size() < 4 => {
            ops.ops().filter(|op| !op.is_arithmetic()).map(OpSet::from).collect::<OpSet>()
                - OpSet::of(&[Op::Neg, Op::Abs, Op::CopySign])
        }
        Some(_) => ops - OpSet::of(&[Op::Min, Op::Max, Op::Minimum, Op::Maximum]),
        None => ops,
    }
}

impl Architecture {
    /// The best that the machine that this runs on has, if it is a known one.
    pub fn host() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has { ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* }; }
            Some(
                match (
                    has!("avx2" "fma" "bmi1" "bmi2" "f16c" "lzcnt" "movbe"),
                    has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"),
                ) {
                    (true, true) => Self::X86_64V4,
                    (true, false) => Self::X86_64V3,
                    _ => Self::X86_64,
                },
            )
        }
        #[cfg(not(target_arch = "x86_64"))]
        cfg!(all(target_arch = "aarch64", target_endian = "little")).then_some(Self::Aarch64)
    }

    fn target(self, name: &str) -> Target {
        use Registers::{Fixed, Scalable};
        let (none, swap) = (OpSet::empty(), OpSet::from(Op::Bswap));
        let outputs_only = DenormalMode::new(Denormal::PreserveSign, Denormal::Ieee);
        let inputs_only = DenormalMode::new(Denormal::Ieee, Denormal::PreserveSign);
        let x86 = [IEEE, FLUSHING, outputs_only, inputs_only];
        let (registers, rules, modes, lacking): (_, _, &[DenormalMode], _) = match self {
            Self::X86_64 => (Fixed(128), FloatRules::X86, &x86, ROUNDING | Op::Fma.into()),
            Self::X86_64V3 => (Fixed(256), FloatRules::X86, &x86, none),
            Self::X86_64V4 => (Fixed(512), FloatRules::X86, &x86, none),
            Self::Aarch64 => (Fixed(128), FloatRules::ARM, &[IEEE, FLUSHING], none),
            Self::Aarch64Sve => (Scalable, FloatRules::ARM, &[IEEE, FLUSHING], none),
            Self::Armv7Neon => (
                Fixed(128),
                FloatRules::ARM.with_nan(NanRule::DefaultNan),
                &[IEEE, FLUSHING],
                ROUNDING,
            ),
            Self::Riscv64V => (Scalable, FloatRules::RISCV, &[IEEE], ROUNDING | swap),
            Self::S390x => (Fixed(128), FloatRules::S390X, &[IEEE], none),
            // Flushing is only a hint in OpenCL, and a device may have one NaN.
            Self::OpenCl => {
                (Fixed(32), FloatRules::GENERIC.with_nan(NanRule::DefaultNan), &[IEEE], swap)
            }
        };
        let order = if self == Self::S390x { ByteOrder::Big } else { ByteOrder::Little };
        let target = Target::new(name)
            .with_architecture(self)
            .with_byte_order(order)
            .with_registers(registers)
            .with_rules(rules)
            .with_denormal_modes(modes);
        let target = ScalarMode::data_types().fold(target, |target, element| {
            target.with_ops(element, compiled_ops(element) - lacking)
        });
        match self {
            Self::Armv7Neon => target.with_vector_mode(F32, FLUSHING),
            // OpenCL does not promise to round these two correctly in f32.
            Self::OpenCl => {
                let ops = target.ops(F32) - OpSet::of(&[Op::Div, Op::Sqrt]);
                target.with_ops(F32, ops)
            }
            _ => target,
        }
    }
}

const NAMED: [(&str, Architecture); 8] = [
    ("x86-64-v3", Architecture::X86_64V3),
    ("x86-64-v4", Architecture::X86_64V4),
    ("aarch64", Architecture::Aarch64),
    ("aarch64-sve", Architecture::Aarch64Sve),
    ("armv7-neon", Architecture::Armv7Neon),
    ("riscv64-v", Architecture::Riscv64V),
    ("s390x", Architecture::S390x),
    ("opencl", Architecture::OpenCl),
];

impl Target {
    /// The names of the built-in targets, which [`FromStr`] takes.
    pub const NAMES: &[&str] = &[
        "host", "minimal", NAMED[0].0, NAMED[1].0, NAMED[2].0, NAMED[3].0, NAMED[4].0, NAMED[5].0,
        NAMED[6].0, NAMED[7].0,
    ];

    /// The built-in targets.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::host(), Self::minimal()]
            .into_iter()
            .chain(NAMED.map(|(name, architecture)| architecture.target(name)))
    }

    /// A machine with no fma, square root, lookup, byte swap or math instruction. It has no byte order
    /// and any denormal mode, so what is lowered for it runs anywhere.
    pub fn minimal() -> Self {
        let ops = all_but_math() - OpSet::of(&[Op::Fma, Op::Sqrt, Op::Lookup, Op::Bswap]);
        ScalarMode::data_types()
            .fold(Self::new("minimal").with_registers(Registers::Fixed(128)), |target, element| {
                target.with_ops(element, ops)
            })
    }

    /// The machine that this runs on. One of an unknown kind is `minimal`, with its byte order.
    pub fn host() -> Self {
        let unknown = || Self::minimal().with_name("host").with_byte_order(ByteOrder::HOST);
        Architecture::host().map_or_else(unknown, |architecture| architecture.target("host"))
    }

    /// This machine as a compiler reaches it: without the ops that C and LLVM cannot be trusted to
    /// give exactly, and with a byte order. If it has no architecture, the code may be built for any,
    /// so nothing is assumed of its NaNs and its tininess.
    #[must_use]
    pub fn through_compiler(&self) -> Self {
        let types = ScalarMode::data_types().filter(|&element| self.has_type(element));
        // Without knowing the machine, a compiler would call the math library to round.
        let lacking = if self.architecture().is_some() { OpSet::empty() } else { ROUNDING };
        let target = types.fold(self.clone(), |target, element| {
            // No other op stands for a math instruction, so it stays for a back end to refuse.
            let math: OpSet =
                self.ops(element).ops().filter(|op| op.is_math()).map(OpSet::from).collect();
            target.with_ops(element, (self.ops(element) & compiled_ops(element) | math) - lacking)
        });
        let target = match self.architecture() {
            Some(_) => target,
            None => target.with_rules(FloatRules::GENERIC.with_flush(Tininess::BeforeRounding)),
        };
        target.with_byte_order(self.byte_order().unwrap_or(ByteOrder::HOST))
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::all()
            .find(|target| target.name() == name)
            .ok_or_else(|| Error::UnknownTarget(name.into()))
    }
}
