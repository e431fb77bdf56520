//! The compilers and emulators of each architecture.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use samebits_emit::{Emitter, Language};
use samebits_target::{Architecture, Target};

use crate::Error;
use crate::tool;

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
    pub(crate) time_limit: Duration,
}

impl Default for Toolchain {
    fn default() -> Self {
        Self { clang: None, flags: Vec::new(), time_limit: Duration::from_secs(300) }
    }
}

/// The architecture of `target`, unless the machine that this runs on takes its code.
fn foreign(target: &Target) -> Result<Option<&Architecture>, Error> {
    match target.architecture().filter(|it| !it.is_opencl() && !it.is_native()) {
        Some(it) if it.emulator.is_empty() => Err(Error::MissingInstructions(target.name().into())),
        foreign => Ok(foreign),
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

    /// The flags of [`with_flags`](Self::with_flags).
    pub fn flags(&self) -> &[String] {
        &self.flags
    }

    /// Limits each compilation and each call. The default is 300 seconds.
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// The name of each clang that is installed, newest first, or of the one that `SAMEBITS_CLANG` names.
    pub fn clangs() -> Vec<String> {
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
    pub fn compiler_name(&self, emitter: &Emitter) -> Option<String> {
        let compiler = self.kernel_compiler(emitter).ok()?;
        Some(Path::new(compiler.get_program()).file_name()?.display().to_string())
    }

    /// Whether the machine that this runs on takes the code of `target` with no emulator.
    pub fn is_native(target: &Target) -> bool {
        matches!(foreign(target), Ok(None))
    }

    /// The limit on each compilation and each call.
    pub fn time_limit(&self) -> Duration {
        self.time_limit
    }

    pub(crate) fn check_programs(&self, emitter: &Emitter) -> Result<(), Error> {
        self.kernel_compiler(emitter).and_then(|_| gcc(emitter.target())).map(drop)
    }

    /// The program that compiles the kernels, with its flags for the target.
    fn kernel_compiler(&self, emitter: &Emitter) -> Result<Command, Error> {
        let clang = match (&self.clang, emitter.language()) {
            (Some(name), _) => tool::find(&[name], name)?,
            (None, Language::Llvm) => chosen("SAMEBITS_CLANG", &CLANGS, "clang-22")?,
            (None, _) => return gcc(emitter.target()),
        };
        let mut command = Command::new(clang);
        if let Some(cpu) = foreign(emitter.target())? {
            command.arg(format!("--target={}", cpu.gnu_triple)).args(&cpu.flags);
        }
        command.args(["-Wno-override-module", "-fno-crash-diagnostics"]);
        Ok(command)
    }

    /// Compiles `source` to `output` in `folder`, with `step` as `-c` or `-S`.
    pub fn compile(
        &self,
        emitter: &Emitter,
        source: &str,
        step: &str,
        output: &str,
        folder: &Path,
    ) -> Result<(), Error> {
        let file = if emitter.language() == Language::Llvm { "kernels.ll" } else { "kernels.c" };
        std::fs::write(folder.join(file), source)?;
        let mut compiler = self.kernel_compiler(emitter)?;
        compiler.args(["-O2", "-fPIC"]).args(&self.flags).args([step, file, "-o", output]);
        let silent = format!("`{}` wrote no {output}", compiler.get_program().display());
        tool::run(compiler, folder, self.time_limit)?;
        if folder.join(output).exists() { Ok(()) } else { Err(Error::Build(silent)) }
    }

    /// Compiles and links C with the target's gcc.
    pub fn link(&self, target: &Target, arguments: &[&str], folder: &Path) -> Result<(), Error> {
        let sanitizers = self.flags.iter().filter(|flag| flag.starts_with("-fsanitize"));
        let (linkage, mut linker) = (foreign(target)?.map(|_| "-static"), gcc(target)?);
        linker.arg("-O1").args(arguments).args(sanitizers).args(linkage);
        tool::run(linker, folder, self.time_limit)
    }
}

fn gcc(target: &Target) -> Result<Command, Error> {
    let Some(Architecture { gnu_triple, debian, flags, .. }) = foreign(target)? else {
        return chosen("SAMEBITS_CC", &["cc", "gcc", "clang"], "gcc").map(Command::new);
    };
    let packages = format!("gcc-{gnu_triple} libc6-dev-{debian}-cross");
    let mut command = Command::new(tool::find(&[&format!("{gnu_triple}-gcc")], &packages)?);
    command.args(flags);
    Ok(command)
}

/// The command that starts `program` with vectors of 128 × `vscale` bits, if the target's are scalable.
pub(crate) fn launcher(target: &Target, program: &Path, vscale: u32) -> Result<Command, Error> {
    let Some(cpu) = foreign(target)? else { return Ok(Command::new(program)) };
    let mut command = Command::new(tool::find(&[&cpu.emulator], "qemu-user")?);
    if let Some(most) =
        cpu.emulator_vscales.last().filter(|_| !cpu.emulator_vscales.contains(&vscale))
    {
        return Err(Error::Call(format!(
            "native code for `{}` runs at a vscale that is a power of two up to {most}, not {vscale}",
            target.name()
        )));
    } else if !cpu.emulator_cpu.is_empty() {
        let [bits, bytes] = [128, 16].map(|unit| (unit * vscale).to_string());
        command
            .arg("-cpu")
            .arg(cpu.emulator_cpu.replace("{bits}", &bits).replace("{bytes}", &bytes));
    }
    command.arg(program);
    Ok(command)
}
