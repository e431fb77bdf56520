//! This workspace's own passes, engines and emitters, as back ends.

mod compiled;
mod flags;
mod interpreted;
mod mapped;

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use samebits_emit::{Emitter, Language};
use samebits_target::{Lowering, Target};

use super::backend::Pass;
use super::{Backend, Batch};
use crate::Error;
use compiled::Compiled;
use flags::Flags;
use interpreted::{IN_BULK, Lowered, RAISED};
use mapped::Mapped;
use samebits_run::{Toolchain, hardware};

/// A part of this workspace that is compared with the reference engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// The optimiser.
    Opt,
    /// Lowering for the target.
    Lower,
    /// Lowering with all static flushing in software, of kernels that flush.
    Soft,
    /// Lowering to each byte order and raising again, of kernels that use memory.
    Raise,
    /// Mapping over arrays, of scalar kernels that are not strict.
    Map,
    /// The bulk engine, on the kernels that it supports.
    Bulk,
    /// Emitted and compiled code.
    Native,
    /// The same for mapped kernels.
    NativeMap,
}

impl Stage {
    /// Every stage.
    pub const ALL: &[Self] = &[
        Self::Opt,
        Self::Lower,
        Self::Soft,
        Self::Raise,
        Self::Map,
        Self::Bulk,
        Self::Native,
        Self::NativeMap,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Opt => "opt",
            Self::Lower => "lower",
            Self::Soft => "soft",
            Self::Raise => "raise",
            Self::Map => "map",
            Self::Bulk => "bulk",
            Self::Native => "native",
            Self::NativeMap => "native-map",
        }
    }

    /// Whether it needs a compiler.
    pub fn is_compiled(self) -> bool {
        matches!(self, Self::Native | Self::NativeMap)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Stage {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|stage| stage.name() == name).ok_or_else(|| {
            let names: Vec<&str> = Self::ALL.iter().map(|stage| stage.name()).collect();
            Error::Input(format!("there is no stage `{name}`; the stages are {}", names.join(", ")))
        })
    }
}

/// The stages that [`Fuzz::stages`](super::Fuzz::stages) checks for one target.
#[derive(Clone, Debug)]
#[must_use]
pub struct Stages {
    pub(super) target: Target,
    pub(super) chosen: Vec<Stage>,
    language: Language,
    toolchain: Toolchain,
    /// `None` if the toolchain's own flags are used.
    flags: Option<Flags>,
}

impl Stages {
    /// Every stage, with native code through C, or the language of a device.
    pub fn new(target: &Target) -> Self {
        Self {
            target: target.clone(),
            chosen: Stage::ALL.to_vec(),
            language: Language::default_for(target),
            toolchain: Toolchain::default(),
            flags: Some(Flags::default()),
        }
    }

    /// Only these stages.
    pub fn only(self, stages: &[Stage]) -> Self {
        let chosen = Stage::ALL.iter().copied().filter(|stage| stages.contains(stage)).collect();
        Self { chosen, ..self }
    }

    /// Compiles native code from this language.
    pub fn with_language(self, language: Language) -> Self {
        Self { language, ..self }
    }

    /// Compiles native code in this way. If it has no flags of its own, most compilations get random ones.
    pub fn with_toolchain(self, toolchain: Toolchain) -> Self {
        let flags = self.flags.filter(|_| toolchain.flags().is_empty());
        Self { toolchain, flags, ..self }
    }

    /// How `batch` is compiled.
    fn toolchain_for(&self, batch: &Batch) -> Toolchain {
        let Some((flags, seed)) = self.flags.as_ref().zip(batch.flags_seed) else {
            return self.toolchain.clone();
        };
        let emitter = Emitter::new(self.language, &self.target);
        self.toolchain.clone().with_flags(flags.draw(seed, &emitter, &self.toolchain))
    }

    /// What a report calls them.
    pub(super) fn subject(&self) -> String {
        match self.chosen.iter().any(|stage| stage.is_compiled()) {
            true => format!("{} through {:?}", self.target.name(), self.language),
            false => self.target.name().into(),
        }
    }

    /// It puts a fault of the environment into `halt`.
    pub(super) fn backend<'a>(
        &'a self,
        stage: Stage,
        halt: &'a OnceLock<Error>,
    ) -> Result<Box<dyn Backend + 'a>, Error> {
        let (target, plain) = (&self.target, Lowering::default());
        let lowered =
            |lowering| Lowered { target: target.clone(), lowering, is_soft: stage == Stage::Soft };
        let compiled = |lowering| {
            let emitter =
                Emitter::new(self.language, target).with_lowering(lowering).with_c_exports(true);
            let is_ready = self.toolchain.check(&emitter);
            let hardware = hardware(emitter.target());
            is_ready.map(|()| Compiled { emitter, stages: self, hardware, halt })
        };
        Ok(match stage {
            Stage::Opt => Box::new(Pass(samebits_opt::optimize)),
            Stage::Lower => Box::new(lowered(plain)),
            Stage::Soft => Box::new(lowered(plain.with_software_flush(true))),
            Stage::Raise => Box::new(RAISED),
            Stage::Map => {
                Box::new(Mapped::new(lowered(plain), lowered(plain.with_map(true)), target))
            }
            Stage::Bulk => Box::new(IN_BULK),
            Stage::Native => Box::new(compiled(plain)?),
            Stage::NativeMap => {
                Box::new(Mapped::new(compiled(plain)?, compiled(plain.with_map(true))?, target))
            }
        })
    }

    /// The command that repeats a failure of `stage`, but for its file.
    pub(super) fn replay(&self, stage: Stage, batch: &Batch) -> String {
        let mut command = format!("samebits fuzz --target {} --stage {stage}", self.target.name());
        if stage.is_compiled() {
            let flags = self.toolchain_for(batch).flags().join(" ");
            command += match self.language {
                Language::Llvm => " --via llvm",
                Language::Rust => " --via rust",
                Language::Cuda => " --via cuda",
                _ => "",
            };
            command.extend(
                (!flags.is_empty())
                    .then(|| format!(" --cflags '{}'", flags.replace('\'', r"'\''"))),
            );
        }
        command + " --replay"
    }
}
