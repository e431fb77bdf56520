//! The float control registers of the calling thread, which code under test may leave changed.

/// The rounding, flushing and trapping of this thread, without its exception flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct FloatMode(u64);

impl FloatMode {
    /// What Rust and the oracles assume.
    pub const DEFAULT: Self = Self(registers::DEFAULT);

    /// That of this thread.
    #[inline(always)]
    pub fn current() -> Self {
        Self(registers::read())
    }

    /// Returns to the default mode, and gives the mode that it found if that was another.
    #[inline(always)]
    pub fn reset() -> Option<Self> {
        let found = Self::current();
        (found != Self::DEFAULT).then(|| {
            registers::write(registers::DEFAULT);
            found
        })
    }

    /// How it differs from the default, such as `flush-to-zero on`.
    pub fn difference(self) -> String {
        let changed = self.0 ^ registers::DEFAULT;
        let fields = registers::FIELDS.iter().filter(|(mask, _)| changed & mask != 0);
        match fields.map(|field| field.1).collect::<Vec<_>>().join(" and ") {
            names if names.is_empty() => "the float mode changed".into(),
            names => names,
        }
    }
}

/// The part of the mode that is cheap enough to read after every call. It lacks the x87 control word, so
/// a batch of calls must end with [`FloatMode::reset`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Glance(pub u32);

impl Glance {
    /// No mode looks like this.
    pub const NONE: Self = Self(u32::MAX);

    /// Reads the mode of this thread.
    #[inline(always)]
    pub fn take(&mut self) {
        registers::glance(&mut self.0);
    }

    /// Whether it is that of [`FloatMode::DEFAULT`].
    #[inline(always)]
    pub fn is_default(self) -> bool {
        self.0 & !registers::FLAGS == registers::DEFAULT as u32
    }
}

/// Does `work` in the default mode. A program linked with `-ffast-math` starts its threads in another.
pub fn in_default_mode<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(FloatMode);
    impl Drop for Restore {
        fn drop(&mut self) {
            registers::write(self.0.0);
        }
    }
    // A call that is not inlined keeps the arithmetic between the two switches.
    #[inline(never)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let _restore = FloatMode::reset().map(Restore);
    apart(work)
}

/// MXCSR, with the x87 control word above it.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod registers {
    use std::arch::asm;

    const X87: u64 = if cfg!(windows) { 0x27f } else { 0x37f };
    pub const FLAGS: u32 = 0x3f;
    pub const DEFAULT: u64 = X87 << 32 | 0x1f80;
    pub const FIELDS: &[(u64, &str)] = &[
        (0x8000, "flush-to-zero on"),
        (0x40, "denormals-are-zero on"),
        (0xc00 << 32 | 0x6000, "the rounding mode changed"),
        (0x3f << 32 | 0x1f80, "traps on"),
        (0x300 << 32, "the x87 precision changed"),
    ];

    #[inline(always)]
    pub fn glance(sse: &mut u32) {
        // SAFETY: the instruction only stores 32 bits there.
        unsafe { asm!("stmxcsr [{}]", in(reg) sse, options(nostack, preserves_flags)) };
    }

    #[inline(always)]
    pub fn read() -> u64 {
        let (mut sse, mut x87) = (0u32, 0u16);
        // SAFETY: each instruction only stores a register into a local of that size.
        unsafe {
            asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) &raw mut sse, in(reg) &raw mut x87, options(nostack, preserves_flags));
        }
        u64::from(x87) << 32 | u64::from(sse & !FLAGS)
    }

    #[cold]
    pub fn write(mode: u64) {
        let (sse, x87) = (mode as u32, (mode >> 32) as u16);
        // SAFETY: `mode` is the default or was read from these registers, so no reserved bit is set.
        // A pending x87 trap is cleared first, since `fldcw` would take it.
        unsafe {
            asm!("ldmxcsr [{}]", "fnclex", "fldcw [{}]", in(reg) &raw const sse, in(reg) &raw const x87, options(nostack));
        }
    }
}

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod registers {
    use std::arch::asm;

    pub const FLAGS: u32 = 0;
    pub const DEFAULT: u64 = 0;
    pub const FIELDS: &[(u64, &str)] = &[
        (1 << 24 | 1 << 19 | 1, "flush-to-zero on"),
        (3 << 22, "the rounding mode changed"),
        (0x9f00, "traps on"),
    ];

    #[inline(always)]
    pub fn glance(mode: &mut u32) {
        *mode = read() as u32;
    }

    #[inline(always)]
    pub fn read() -> u64 {
        let mode;
        // SAFETY: any program may read FPCR.
        unsafe { asm!("mrs {}, fpcr", out(reg) mode, options(nostack, preserves_flags)) };
        mode
    }

    #[cold]
    pub fn write(mode: u64) {
        // SAFETY: `mode` is the default or was read from FPCR.
        unsafe { asm!("msr fpcr, {}", in(reg) mode, options(nostack, preserves_flags)) };
    }
}

/// The rounding mode is all that standard C can tell of.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
#[allow(unsafe_code)]
mod registers {
    use std::ffi::c_int;

    // SAFETY: these are C's declarations, and both take any value.
    unsafe extern "C" {
        safe fn fegetround() -> c_int;
        safe fn fesetround(mode: c_int) -> c_int;
    }

    pub const FLAGS: u32 = 0;
    pub const DEFAULT: u64 = 0;
    pub const FIELDS: &[(u64, &str)] = &[(u64::MAX, "the rounding mode changed")];

    pub fn glance(mode: &mut u32) {
        *mode = read() as u32;
    }

    pub fn read() -> u64 {
        fegetround() as u64
    }

    pub fn write(mode: u64) {
        fesetround(mode as c_int);
    }
}
