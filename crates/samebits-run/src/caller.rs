//! The float mode that a caller leaves the machine in.

use std::fmt;

use samebits_emit::Function;
use samebits_fpenv::{Denormal, DenormalMode};
use samebits_target::Target;

use crate::Error;

const ROUNDINGS: [&str; 4] = ["to nearest", "up", "down", "toward zero"];

/// What code for `target` really runs on. For a target of no architecture, that is this machine.
pub fn hardware(target: &Target) -> Target {
    match (target.architecture(), target.denormal_modes()) {
        (Some(_), _) => target.clone(),
        // There `dynamic` is `ieee`, whatever mode this machine is in.
        (_, Some(only @ [DenormalMode::IEEE])) => Target::host().with_denormal_modes(only),
        _ => Target::host(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Caller {
    pub denormal: DenormalMode,
    /// Its place among `ROUNDINGS`.
    rounding: u64,
}

impl Caller {
    /// One that has set the denormal mode `chosen`. It is an error if `function` follows a mode that
    /// the machine lacks.
    pub fn choosing(
        chosen: DenormalMode,
        function: &Function,
        target: &Target,
    ) -> Result<Self, Error> {
        let denormal = match hardware(target).check_run_time_mode(chosen) {
            Ok(()) => chosen,
            Err(error) if function.mode().is_dynamic() => return Err(error.into()),
            Err(_) => DenormalMode::IEEE,
        };
        Ok(Self { denormal, rounding: 0 })
    }

    /// The other callers to whom `function` must give the same bits as to this one.
    pub fn others(self, function: &Function, target: &Target) -> Vec<Self> {
        if target.is_device() || target.architecture().is_some_and(|it| !it.has_float_modes) {
            return Vec::new();
        }
        // The machine may have modes that the code does not use, as Rust uses none.
        let is_here = target.architecture().is_none_or(|it| it.is_native());
        let machine = if is_here { Target::host() } else { target.clone() };
        let modes =
            machine.denormal_modes().filter(|_| !function.mode().is_dynamic()).unwrap_or_default();
        let modes = || modes.iter().copied().filter(|&mode| mode != self.denormal);
        let flushing = modes().map(|denormal| Self { denormal, rounding: 0 });
        let both = modes().take(1).map(|denormal| Self { denormal, rounding: 3 });
        flushing.chain((1..4).map(|rounding| Self { rounding, ..self })).chain(both).collect()
    }

    /// Its mode as the driver takes it.
    pub fn bits(self) -> u64 {
        let flushes = |part| u64::from(part != Denormal::Ieee);
        flushes(self.denormal.output) | flushes(self.denormal.input) << 1 | self.rounding << 2
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "a caller under {} that rounds {}",
            self.denormal, ROUNDINGS[self.rounding as usize]
        )
    }
}
