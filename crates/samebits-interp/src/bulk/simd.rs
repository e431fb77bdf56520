//! The instruction sets that the engine is compiled for.

use std::fmt;

use fearless_simd::{Level, Simd as _};

/// A set of vector instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Simd {
    pub(super) level: Level,
    name: &'static str,
}

impl Simd {
    /// Each set that this CPU has, the best first: AVX-512, AVX2 or NEON, and the baseline.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            ("AVX-512", best.as_avx512().map(|s| s.level())),
            ("AVX2", best.as_avx2().map(|s| s.level())),
        ];
        #[cfg(target_arch = "aarch64")]
        let levels = [("NEON", best.as_neon().map(|s| s.level()))];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
        let levels = [("SIMD", Some(best))];
        let levels = levels.into_iter().chain([("baseline", Some(Level::baseline()))]);
        levels.filter_map(|(name, level)| Some(Self { level: level?, name })).collect()
    }

    /// The best set that this CPU has.
    pub fn best() -> Self {
        Self::available()[0]
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
