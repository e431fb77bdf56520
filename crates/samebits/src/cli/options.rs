//! The options that several commands share.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::check::machine_of;
use crate::check::native::Toolchain;
use crate::check::oracle::Function;
use crate::emit::{Emitter, Language};
use crate::fpenv::{DenormalMode, FloatRules};
use crate::graph::{Kernel, Op};
use crate::interp::{Engine, MAX_VSCALE, Machine};
use crate::target::{self, Lowering, MathOptions, Target};
use crate::types::ByteOrder;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum EngineName {
    /// One call at a time, with software floats
    Reference,
    /// Many calls at once, on this CPU's vector unit
    Bulk,
    /// Compiled code, under qemu for a foreign target
    Native,
}

impl EngineName {
    pub fn interpreted(self) -> Engine {
        if self == Self::Bulk { Engine::Bulk } else { Engine::Reference }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Via {
    C,
    Llvm,
    Rust,
    Cuda,
}

/// The choices in lowering, other than the target and `--map`.
#[derive(clap::Args)]
pub struct Choices {
    /// The vector length in units of 128 bits, from 1 to 16
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_VSCALE)))]
    vscale: u32,
    /// The byte order of `host` accesses [default: the one that each states]
    #[arg(long, value_name = "little|big")]
    host_order: Option<ByteOrder>,
    /// `false` gives the machine's own flushing, and `true` uses software even where the hardware is
    /// right [default: software only where the hardware might differ]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    software_flush: Option<bool>,
    /// `false` gives the machine's own NaNs, rather than one NaN on every machine
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", default_value_t = true, action = clap::ArgAction::Set)]
    fix_nans: bool,
    /// `faithful` gives math within 1 ulp in about 0.6 of the time. `sin=faithful` sets it for one function
    /// [default: correct]
    #[arg(long, value_name = "correct|faithful", value_parser = accuracies)]
    accuracy: Option<MathOptions>,
    /// Lower a missing `sqrt` as `xpow(x, 0.5)`, which is many ulps off
    #[arg(long)]
    sqrt_by_xpow: bool,
}

fn accuracies(text: &str) -> Result<MathOptions> {
    text.split(',').try_fold(MathOptions::default(), |options, part| {
        let Some((name, accuracy)) = part.split_once('=') else {
            return Ok(options.with_accuracy(part.trim().parse()?));
        };
        let function = name.trim().parse::<Function>().ok();
        let Some(op) = function.and_then(|it| Op::from_name(it.name())) else {
            anyhow::bail!("`{name}` is not one of {}", Function::names());
        };
        Ok(options.with_accuracy_of(op, accuracy.trim().parse()?))
    })
}

impl Choices {
    pub fn lowering(&self) -> Lowering {
        self.software_flush
            .into_iter()
            .fold(Lowering::default(), Lowering::with_software_flush)
            .with_vscale(self.vscale)
            .with_host_order(self.host_order)
            .with_fixed_nans(self.fix_nans)
            .with_math(self.accuracy.unwrap_or_default().with_sqrt_by_xpow(self.sqrt_by_xpow))
    }
}

/// A built-in target, or the one in a file.
pub fn target(text: &str) -> Result<Target, target::Error> {
    let path = Path::new(text);
    let is_file = || path.extension().is_some() || path.components().count() > 1 || path.is_file();
    text.parse().or_else(|unknown| match path.with_extension("toml") {
        _ if is_file() => Target::from_file(path),
        file if file.is_file() => Target::from_file(file),
        _ => Err(unknown),
    })
}

pub fn cuda() -> Target {
    "cuda".parse().expect("it is built in")
}

/// How native code is made.
#[derive(clap::Args)]
pub struct Compiling {
    /// The language that native code is compiled from [default: c, or a device's own]
    #[arg(long)]
    via: Option<Via>,
    /// Flags for the compiler of native code, after -O2
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    cflags: Option<String>,
    #[command(flatten)]
    limit: TimeLimit,
}

#[derive(clap::Args)]
pub struct TimeLimit {
    /// The most seconds that one compilation or native call may take
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    max_seconds: u32,
}

impl Compiling {
    /// Says so if code for `target` is CUDA that will not run on a GPU.
    pub fn warn_of_host_build(&self, target: &Target) {
        if self.language(target) == Language::Cuda && !self.toolchain().uses_gpu() {
            let _ = writeln!(
                io::stderr(),
                "note: there is no NVIDIA GPU, so the CUDA is built for the host"
            );
        }
    }

    pub fn language(&self, target: &Target) -> Language {
        match self.via.unwrap_or(Via::C) {
            Via::C => Language::default_for(target),
            Via::Llvm => Language::Llvm,
            Via::Rust => Language::Rust,
            Via::Cuda => Language::Cuda,
        }
    }

    /// The target of native code, if none is named.
    pub fn default_target(&self) -> Target {
        match self.via {
            Some(Via::Cuda) => cuda(),
            _ => Target::host(),
        }
    }

    pub fn toolchain(&self) -> Toolchain {
        self.limit.toolchain().with_flags(self.cflags.iter().flat_map(|it| it.split_whitespace()))
    }
}

impl TimeLimit {
    fn duration(&self) -> Duration {
        Duration::from_secs(self.max_seconds.into())
    }

    pub fn toolchain(&self) -> Toolchain {
        Toolchain::default().with_time_limit(self.duration())
    }
}

/// How a kernel is run.
#[derive(clap::Args)]
pub struct Running {
    /// Lower first for this built-in target or target file, and model its machine
    #[arg(long, value_name = "T|FILE.toml", value_parser = target)]
    target: Option<Target>,
    /// The run-time mode for `dynamic`
    #[arg(long, value_name = "OUT,IN", default_value = "ieee,ieee")]
    pub denormal: DenormalMode,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    compiling: Compiling,
    /// The most steps that one interpreted call may take
    #[arg(long, value_name = "N", default_value_t = Machine::DEFAULT_STEP_LIMIT)]
    max_steps: u64,
    /// The most bytes that one call's buffers and slots may have, and each of its arrays
    #[arg(long, value_name = "BYTES", default_value_t = Machine::DEFAULT_MEMORY_LIMIT)]
    pub max_memory: usize,
}

impl Running {
    pub fn time_limit(&self) -> Duration {
        self.compiling.limit.duration()
    }

    /// The files that its target was read from.
    pub fn files(&self) -> &[PathBuf] {
        self.target.as_ref().map_or(&[], Target::files)
    }

    pub fn vscale(&self) -> u32 {
        self.choices.vscale
    }

    fn check_mode(&self, kernel: &Kernel, target: &Target) -> Result<()> {
        Ok(if kernel.attributes().denormals().is_dynamic() {
            target.check_run_time_mode(self.denormal)
        } else {
            Ok(())
        }?)
    }

    /// The kernel to interpret, and the machine to run it on.
    pub fn prepare(&self, kernel: &Kernel) -> Result<(Kernel, Machine)> {
        self.prepare_mapped(kernel, false)
    }

    /// The same, where with `maps` a target lowers the kernel's mapped form.
    pub fn prepare_mapped(&self, kernel: &Kernel, maps: bool) -> Result<(Kernel, Machine)> {
        // Ignoring them would pass for a test of compiled code.
        ensure!(
            self.compiling.via.is_none() && self.compiling.cflags.is_none(),
            "`--via` and `--cflags` are for compiled code; add `--engine native`"
        );
        let (kernel, machine) = match &self.target {
            Some(target) => {
                self.check_mode(kernel, target)?;
                (self.choices.lowering().with_map(maps).run(kernel, target)?, machine_of(target))
            }
            None => {
                let rules = self.choices.lowering().rules(kernel, FloatRules::GENERIC);
                (kernel.clone(), Machine::default().with_rules(rules))
            }
        };
        let machine = machine
            .with_denormal(self.denormal)
            .with_vscale(self.choices.vscale)
            .with_host_order(self.choices.host_order);
        Ok((kernel, machine.with_step_limit(self.max_steps).with_memory_limit(self.max_memory)))
    }

    /// How to compile `kernel`. With no target, it is for the host.
    pub fn native(&self, kernel: &Kernel) -> Result<(Emitter, Toolchain)> {
        let target = self.target.clone().unwrap_or_else(|| self.compiling.default_target());
        let emitter = Emitter::new(self.compiling.language(&target), &target);
        self.check_mode(kernel, &target)?;
        self.check_mode(kernel, emitter.target())
            .with_context(|| format!("in {}, `dynamic` is always `ieee`", emitter.language()))?;
        self.compiling.warn_of_host_build(&target);
        Ok((emitter.with_lowering(self.choices.lowering()), self.compiling.toolchain()))
    }
}

/// How `lower` and `emit` lower, for any target.
#[derive(clap::Args)]
pub struct Destination {
    /// Turn each scalar kernel into a vectorised loop over arrays, and each array kernel into a loop over rows
    #[arg(long)]
    map: bool,
    #[command(flatten)]
    choices: Choices,
}

impl Destination {
    pub fn lowering(&self) -> Lowering {
        self.choices.lowering().with_map(self.map)
    }
}
