//! The instruction sets that the engine is compiled for.

use std::fmt;

use pulp::Arch;

/// A set of vector instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Simd(Arch);

impl Simd {
    /// Each set that this CPU has, the best first: AVX-512, AVX2, and the baseline, which on AArch64 is
    /// NEON.
    pub fn available() -> Vec<Self> {
        let sets = [
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            pulp::x86::V4::try_new().map(Arch::V4),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            pulp::x86::V3::try_new().map(Arch::V3),
            Some(Arch::Scalar),
        ];
        sets.into_iter().flatten().map(Self).collect()
    }

    /// The best set that this CPU has.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// Calls `work`, compiled for this set. Only what is inlined gets the instructions, so mark the
    /// closure and its loops `#[inline(always)]`.
    #[inline(always)]
    pub fn vectorize<R>(self, work: impl FnOnce() -> R) -> R {
        // The bound matters: a closure that was not declared `FnOnce` is called through a shim, which
        // is not inlined.
        self.0.dispatch(work)
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Arch::V4(_) => "AVX-512",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Arch::V3(_) => "AVX2",
            _ => "baseline",
        })
    }
}

/// Evaluates `$body`, compiled for the set `$simd`.
macro_rules! dispatch {
    ($simd:expr, $body:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $body,
        )
    };
}

pub(super) use dispatch;
