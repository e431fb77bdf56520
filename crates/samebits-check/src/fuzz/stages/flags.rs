//! Random compiler flags, of those that touch floats or change how they are optimised.

use std::sync::OnceLock;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use samebits_emit::{Emitter, Language};

use samebits_run::{Native, Toolchain};

/// A compilation gets at most one of each group. They are those of gcc and of clang together.
const FOR_COMPILERS: &[&[&str]] = &[
    &["-O0", "-O1", "-O3", "-O3", "-Os", "-Ofast"],
    &["-ffp-contract=fast", "-ffp-contract=on"],
    &[
        "-ffast-math",
        "-funsafe-math-optimizations",
        "-ffp-model=fast",
        "-ffp-model=strict",
        "-frounding-math",
    ],
    &[
        "-fassociative-math",
        "-freciprocal-math",
        "-fapprox-func",
        "-fno-signed-zeros",
        "-fno-honor-nans",
    ],
    &["-fno-trapping-math", "-fsignaling-nans", "-fno-math-errno"],
    &[
        "-fdenormal-fp-math=preserve-sign",
        "-fdenormal-fp-math=positive-zero",
        "-fsingle-precision-constant",
    ],
    &["-fexcess-precision=fast", "-fexcess-precision=standard", "-ffloat-store"],
    &["-march=native", "-mrecip=all", "-masm=intel", "-mfpmath=neon"],
    &["-ftree-vectorize", "-funroll-loops"],
    &["-std=c11", "-xc++"],
];

const FOR_OPENCL: &[&[&str]] = &[
    &["-cl-denorms-are-zero"],
    &["-cl-mad-enable", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations"],
    &["-cl-single-precision-constant"],
];

const FOR_RUSTC: &[&[&str]] = &[
    &["-Copt-level=0", "-Copt-level=0", "-Copt-level=1", "-Copt-level=s", "-Copt-level=z"],
    &["-Cdebug-assertions=on"],
    &["-Cllvm-args=-fp-contract=fast"],
    &["-Ctarget-cpu=native", "-Ctarget-feature=+simd128,+relaxed-simd"],
    &["-Ccodegen-units=1"],
];

const FOR_NVCC: &[&[&str]] = &[&["--use_fast_math", "--ftz=true", "--prec-div=false"], &["-G"]];

/// The flags that a compiler takes and that the output does not refuse, found when they are first needed.
#[derive(Clone, Debug, Default)]
pub(super) struct Flags(OnceLock<Vec<Vec<&'static str>>>);

impl Flags {
    /// The flags of this seed. One seed in three has none, since that is how most code is built.
    pub fn draw(&self, seed: u64, emitter: &Emitter, toolchain: &Toolchain) -> Vec<&'static str> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        if seed == 0 || rng.random_ratio(1, 3) {
            return Vec::new();
        }
        let groups = self.0.get_or_init(|| usable(emitter, toolchain));
        let pick =
            |group: &Vec<_>| group.choose(&mut rng).copied().filter(|_| rng.random_ratio(2, 5));
        let mut flags: Vec<&str> = groups.iter().filter_map(pick).collect();
        // Flags that a compiler takes one by one may not go together.
        while flags.len() > 1 && !are_taken(&flags, emitter, toolchain) {
            flags.pop();
        }
        flags
    }
}

fn are_taken(flags: &[&str], emitter: &Emitter, toolchain: &Toolchain) -> bool {
    let module =
        samebits_text::parse("fn f(x: f32) -> f32 { return x * x }").expect("it is well formed");
    let toolchain = toolchain.clone().with_flags(flags.iter().copied());
    emitter.language() == Language::OpenCl
        || (emitter.language() == Language::Cuda && toolchain.uses_gpu())
        || Native::assembly(emitter, module.kernels(), &toolchain).is_ok()
}

fn usable(emitter: &Emitter, toolchain: &Toolchain) -> Vec<Vec<&'static str>> {
    let groups = match emitter.language() {
        Language::OpenCl => FOR_OPENCL,
        Language::Rust => FOR_RUSTC,
        Language::Cuda if toolchain.uses_gpu() => FOR_NVCC,
        _ => FOR_COMPILERS,
    };
    // rustc only warns of a CPU or a feature that its target does not know.
    let is_wasm = emitter.target().architecture().is_some_and(|it| it.is_wasm());
    let is_known = |flag: &str| match flag {
        "-Ctarget-cpu=native" => Toolchain::is_native(emitter.target()),
        _ => is_wasm || !flag.contains("simd128"),
    };
    let is_usable = |flag: &&str| {
        (*flag != "-xc++" || emitter.language() == Language::C)
            && is_known(flag)
            && are_taken(&[flag], emitter, toolchain)
    };
    groups.iter().map(|group| group.iter().copied().filter(is_usable).collect()).collect()
}
