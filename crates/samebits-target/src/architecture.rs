//! How compilers address an instruction set, and how its code is run.

use samebits_source::Fault;
use toml_span::Value;

use crate::field::{Field, named};

/// A fault of a compiler or an emulator, which emitted code steers around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bug {
    /// LLVM crashes on a nontemporal load that it narrows to under 4 bytes.
    NarrowedNontemporalLoad,
    /// LLVM 19 converts vectors of 64-bit integers to f32 by way of f64.
    VectorCastRoundsTwice,
    /// At -O0, LLVM 22's GlobalISel never finishes some shuffles of three lanes.
    OddShuffleHangs,
    /// gcc has no register for an `asm` operand that is a vector of f64.
    NoF64VectorRegister,
    /// qemu 7 dies on the conversions that truncate, which LLVM uses for scalars too.
    TruncatingCastCrashes,
    /// LLVM's `bswap` of a few 16-bit lanes reads the wrong half of a word.
    ShortByteSwap,
}

named!(Bug: "narrowed-nontemporal-load" NarrowedNontemporalLoad, "odd-shuffle-hangs" OddShuffleHangs,
    "vector-cast-rounds-twice" VectorCastRoundsTwice, "no-f64-vector-register" NoF64VectorRegister,
    "truncating-cast-crashes" TruncatingCastCrashes, "short-byte-swap" ShortByteSwap);

macro_rules! architecture {
    ($($(#[$doc:meta])* $field:ident: $ty:ty $(= $default:expr)?,)*) => {
        /// The `[architecture]` of a target file. Each key is the name of a field, with `-` for `_`.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Architecture {
            $($(#[$doc])* pub $field: $ty,)*
        }

        impl Architecture {
            pub(crate) fn blank() -> Self {
                Self { $($field: None$(.or(Some($default)))?.unwrap_or_default(),)* }
            }

            /// Sets the field of `key`, and says whether there is one.
            pub(crate) fn set(&mut self, key: &str, value: &Value<'_>) -> Result<bool, Fault> {
                match key.replace('-', "_").as_str() {
                    $(stringify!($field) => self.$field = Field::read(value)?,)*
                    _ => return Ok(false),
                }
                Ok(true)
            }

            pub(crate) fn entries(&self) -> Vec<(String, String)> {
                vec![$((stringify!($field).replace('_', "-"), self.$field.write()),)*]
            }
        }
    };
}

architecture! {
    /// What messages call it. `OpenCL` and `CUDA` are the families that are no CPU.
    family: String,
    /// Rust's name for a little-endian machine that runs it directly, if that has the `features`.
    host: String,
    /// The features that it needs, as gcc's `target` attribute names them.
    features: Vec<String>,
    /// The bits of a pointer.
    pointer_width: u32 = 64,
    /// Whether it has rounding modes and exception flags.
    has_float_modes: bool = true,
    /// Whether C callers count on a returned `u32` being extended with its top bit.
    sign_extends_u32: bool,
    /// The known faults of its tools.
    bugs: Vec<Bug>,
    /// The preprocessor's test for it.
    c_test: String,
    /// The preprocessor's test for a compiler that is told the `features`. If it is empty, none is.
    c_features_test: String,
    /// LLVM's name for it.
    llvm_triple: String,
    /// LLVM's description of its types.
    llvm_data_layout: String,
    /// The function attributes that choose its instructions.
    llvm_attributes: String,
    /// The module's `target-abi`, if it needs one.
    llvm_abi: String,
    /// LLVM's vscale for a register of 128 bits.
    llvm_vscale: u32 = 1,
    /// An instruction that assembles for no other family.
    own_instruction: String,
    /// The `asm` constraints for an f32, an f64 and a vector.
    constraints: [String; 3],
    /// The sizes of the vectors that the last constraint takes.
    vector_bytes: Vec<u32>,
    /// Assembly that reads the float control register into `$0`, and that writes it. `$1` is scratch memory.
    control_access: [String; 2],
    /// The bits of that register.
    control_width: u32,
    /// Its bits for rounding, for flushing outputs and for flushing inputs.
    control_bits: [u32; 3],
    /// The prefix of its cross gcc.
    gnu_triple: String,
    /// What a cross compiler is told.
    flags: Vec<String>,
    /// rustc's name for it, if `check` is to run Rust output for it.
    rust_triple: String,
    /// Debian's name for it, for saying what to install.
    debian: String,
    /// The qemu that runs its code, or `node`. If it is empty, only the real CPU will do.
    emulator: String,
    /// qemu's `-cpu`, in which `{bits}` and `{bytes}` stand for the vector length.
    emulator_cpu: String,
    /// The vector lengths that qemu has, in units of 128 bits.
    emulator_vscales: Vec<u32>,
}

impl Architecture {
    /// Whether it is an OpenCL device.
    pub fn is_opencl(&self) -> bool {
        self.family == "OpenCL"
    }

    /// Whether it is an NVIDIA GPU.
    pub fn is_cuda(&self) -> bool {
        self.family == "CUDA"
    }

    /// Whether it is a device with a language of its own, rather than a CPU.
    pub fn is_device(&self) -> bool {
        self.is_opencl() || self.is_cuda()
    }

    /// Whether it is WebAssembly.
    pub fn is_wasm(&self) -> bool {
        self.family == "WebAssembly"
    }

    /// Whether `feature` is among its features.
    pub fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|own| own == feature)
    }

    /// Whether the CPU that this runs on has its instructions.
    pub fn is_native(&self) -> bool {
        let is_host = self.host == std::env::consts::ARCH && cfg!(target_endian = "little");
        is_host && self.features.iter().all(|feature| is_detected(feature))
    }
}

fn is_detected(feature: &str) -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! detect {
            ($($name:tt)*) => { $(feature == $name && is_x86_feature_detected!($name))||* };
        }
        detect!("avx2" "fma" "bmi2" "f16c" "lzcnt" "movbe" "avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")
            || feature == "bmi" && is_x86_feature_detected!("bmi1")
    }
    #[cfg(not(target_arch = "x86_64"))]
    feature.is_empty()
}
