//! The compilers and emulators of each architecture.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use samebits_emit::{Emitter, Language};
use samebits_target::{Architecture, Target};

use super::tool;
use crate::Error;

const CLANGS: [&str; 5] = ["clang-22", "clang-21", "clang-20", "clang-19", "clang"];

/// How emitted code is compiled.
///
/// By default C goes to `cc`, or to the cross gcc of a foreign target, and LLVM IR to the newest
/// clang. The variables `SAMEBITS_CC` and `SAMEBITS_CLANG` name other programs for `cc` and clang.
#[derive(Clone, Debug)]
#[must_use]
pub struct Toolchain {
    clang: Option<String>,
    flags: Vec<String>,
    pub(super) time_limit: Duration,
}

impl Default for Toolchain {
    fn default() -> Self {
        Self { clang: None, flags: Vec::new(), time_limit: Duration::from_secs(300) }
    }
}

/// A foreign machine, as Debian has tools for it.
struct Cross {
    triple: &'static str,
    qemu: &'static str,
    /// Debian's name for it.
    debian: &'static str,
    flags: &'static [&'static str],
}

/// `None` for the machine that this runs on.
fn cross(target: &Target) -> Result<Option<Cross>, Error> {
    use Architecture::*;
    let new = |triple, qemu, debian, flags| Ok(Some(Cross { triple, qemu, debian, flags }));
    match (target.architecture(), Architecture::host()) {
        (None | Some(OpenCl), _)
        | (Some(X86_64), Some(X86_64V3 | X86_64V4))
        | (Some(X86_64V3), Some(X86_64V4)) => Ok(None),
        (own, host) if own == host => Ok(None),
        (Some(Aarch64), _) => {
            new("aarch64-linux-gnu", "qemu-aarch64", "arm64", &["-march=armv8-a"])
        }
        (Some(Aarch64Sve), _) => {
            new("aarch64-linux-gnu", "qemu-aarch64", "arm64", &["-march=armv8.2-a+sve"])
        }
        (Some(Armv7Neon), _) => {
            new("arm-linux-gnueabihf", "qemu-arm", "armhf", &["-march=armv7-a", "-mfpu=neon-vfpv4"])
        }
        (Some(Riscv64V), _) => {
            new("riscv64-linux-gnu", "qemu-riscv64", "riscv64", &["-march=rv64gcv"])
        }
        (Some(S390x), _) => new("s390x-linux-gnu", "qemu-s390x", "s390x", &["-march=z14"]),
        // An emulator gets x86's flushing wrong, so only the real thing will do.
        _ => Err(Error::MissingInstructions(target.name().into())),
    }
}

fn chosen(variable: &str, defaults: &[&str], package: &str) -> Result<PathBuf, Error> {
    match std::env::var(variable) {
        Ok(name) => tool::find(&[&name], package),
        Err(_) => tool::find(defaults, package),
    }
}

impl Toolchain {
    /// Compiles the kernels, C too, with this clang, such as `clang-19`.
    pub fn with_clang(self, program: impl Into<String>) -> Self {
        Self { clang: Some(program.into()), ..self }
    }

    /// Gives the kernels' compiler these flags after `-O2`, or an OpenCL driver these build options. A
    /// `-fsanitize` also goes to the linker.
    pub fn with_flags(self, flags: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { flags: flags.into_iter().map(Into::into).collect(), ..self }
    }

    pub(crate) fn flags(&self) -> &[String] {
        &self.flags
    }

    /// Limits each compilation and each call. The default is 300 seconds.
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// The name of each clang that is installed, newest first, or of the one that `SAMEBITS_CLANG` names.
    pub(crate) fn clangs() -> Vec<String> {
        let (versions, plain) = CLANGS.split_at(CLANGS.len() - 1);
        let found = |names: &[&str]| -> Vec<String> {
            names
                .iter()
                .filter(|name| tool::find(&[name], "").is_ok())
                .map(|&name| name.into())
                .collect()
        };
        match (std::env::var("SAMEBITS_CLANG"), found(versions)) {
            (Ok(name), _) => vec![name],
            (_, versions) if versions.is_empty() => found(plain),
            (_, versions) => versions,
        }
    }

    /// The name of the program that compiles what `emitter` writes, if there is one.
    pub(crate) fn compiler_name(&self, emitter: &Emitter) -> Option<String> {
        Some(self.kernel_compiler(emitter).ok()?.0.file_name()?.display().to_string())
    }

    /// Checks that this machine has what it takes to compile and run what `emitter` writes.
    pub fn check(&self, emitter: &Emitter) -> Result<(), Error> {
        self.kernel_compiler(emitter)?;
        gcc(emitter.target())?;
        if emitter.language() == Language::OpenCl {
            let has_driver = std::fs::read_dir("/etc/OpenCL/vendors")
                .is_ok_and(|mut files| files.next().is_some())
                || std::env::var_os("OCL_ICD_VENDORS").is_some();
            if !has_driver {
                return Err(Error::MissingTool {
                    tool: "an OpenCL driver".into(),
                    package: "pocl-opencl-icd".into(),
                });
            }
            let (header, package) = ("/usr/include/CL/cl.h", "ocl-icd-opencl-dev");
            if !Path::new(header).is_file() {
                return Err(Error::MissingTool { tool: header.into(), package: package.into() });
            }
        }
        launcher(emitter.target(), Path::new(""), 1).map(drop)
    }

    /// The program that compiles the kernels, and its flags for the target.
    fn kernel_compiler(&self, emitter: &Emitter) -> Result<(PathBuf, Vec<String>), Error> {
        let clang = match (&self.clang, emitter.language()) {
            (Some(name), _) => tool::find(&[name], name)?,
            (None, Language::Llvm) => chosen("SAMEBITS_CLANG", &CLANGS, "clang-22")?,
            (None, _) => return gcc(emitter.target()),
        };
        let flags: Option<Vec<String>> = cross(emitter.target())?.map(|cross| {
            [format!("--target={}", cross.triple)]
                .into_iter()
                .chain(cross.flags.iter().map(|&flag| flag.into()))
                .collect()
        });
        let quiet = ["-Wno-override-module", "-fno-crash-diagnostics"].map(String::from);
        Ok((clang, [flags.unwrap_or_default(), quiet.into()].concat()))
    }

    fn run(
        &self,
        (program, flags): (PathBuf, Vec<String>),
        arguments: &[&str],
        folder: &Path,
    ) -> Result<(), Error> {
        let arguments: Vec<OsString> =
            flags.iter().map(OsString::from).chain(arguments.iter().map(OsString::from)).collect();
        tool::run(&program, &arguments, folder, self.time_limit)
    }

    /// Compiles `source` to `output` in `folder`, with `step` as `-c` or `-S`.
    pub(super) fn compile(
        &self,
        emitter: &Emitter,
        source: &str,
        step: &str,
        output: &str,
        folder: &Path,
    ) -> Result<(), Error> {
        let file = if emitter.language() == Language::Llvm { "kernels.ll" } else { "kernels.c" };
        std::fs::write(folder.join(file), source)?;
        let arguments: Vec<&str> = ["-O2", "-fPIC"]
            .into_iter()
            .chain(self.flags.iter().map(String::as_str))
            .chain([step, file, "-o", output])
            .collect();
        let compiler = self.kernel_compiler(emitter)?;
        let silent = Error::Tool(format!("`{}` wrote no {output}", compiler.0.display()));
        self.run(compiler, &arguments, folder)?;
        if folder.join(output).exists() { Ok(()) } else { Err(silent) }
    }

    /// Compiles and links C with the target's gcc.
    pub(super) fn link(
        &self,
        target: &Target,
        arguments: &[&str],
        folder: &Path,
    ) -> Result<(), Error> {
        let sanitizers =
            self.flags.iter().map(String::as_str).filter(|flag| flag.starts_with("-fsanitize"));
        let linkage = cross(target)?.map(|_| "-static");
        self.run(
            gcc(target)?,
            &["-O1"]
                .into_iter()
                .chain(arguments.iter().copied())
                .chain(sanitizers)
                .chain(linkage)
                .collect::<Vec<_>>(),
            folder,
        )
    }
}

fn gcc(target: &Target) -> Result<(PathBuf, Vec<String>), Error> {
    let Some(Cross { triple, debian, flags, .. }) = cross(target)? else {
        return Ok((chosen("SAMEBITS_CC", &["cc", "gcc", "clang"], "gcc")?, Vec::new()));
    };
    let program =
        tool::find(&[&format!("{triple}-gcc")], &format!("gcc-{triple} libc6-dev-{debian}-cross"))?;
    Ok((program, flags.iter().map(|&flag| flag.into()).collect()))
}

pub(super) fn is_foreign(target: &Target) -> bool {
    !matches!(cross(target), Ok(None))
}

/// The command that starts `program` with vectors of 128 × `vscale` bits, if the target's are scalable.
pub(super) fn launcher(target: &Target, program: &Path, vscale: u32) -> Result<Command, Error> {
    let Some(cross) = cross(target)? else { return Ok(Command::new(program)) };
    let mut command = Command::new(tool::find(&[cross.qemu], "qemu-user")?);
    let (cpu, most) = match target.architecture() {
        Some(Architecture::Aarch64Sve) => {
            (format!("max,sve-default-vector-length={}", 16 * vscale), 16)
        }
        Some(Architecture::Riscv64V) => {
            (format!("rv64,v=true,vlen={},elen=64,vext_spec=v1.0", 128 * vscale), 8)
        }
        _ => {
            command.arg(program);
            return Ok(command);
        }
    };
    if !vscale.is_power_of_two() || vscale > most {
        return Err(Error::Tool(format!(
            "native code for `{}` runs at a vscale that is a power of two up to {most}, not {vscale}",
            target.name()
        )));
    }
    command.args(["-cpu", &cpu]).arg(program);
    Ok(command)
}
