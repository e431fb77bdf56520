//! The compilers and emulators of each architecture.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use samebits_emit::{Emitter, Language};
use samebits_target::{Architecture, Target};

use crate::{Error, tool};

mod rustc;

const CLANGS: [&str; 5] = ["clang-22", "clang-21", "clang-20", "clang-19", "clang"];

/// How emitted code is compiled.
///
/// By default C goes to `cc`, or to the cross gcc of a foreign target, and LLVM IR to the newest
/// clang, as does C for WebAssembly. The variables `SAMEBITS_CC`, `SAMEBITS_CXX`, `SAMEBITS_CLANG`, `SAMEBITS_RUSTC` and
/// `SAMEBITS_NVCC` name other programs for `cc`, `c++`, clang, `rustc` and `nvcc`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Toolchain {
    clang: Option<String>,
    flags: Vec<String>,
    uses_gpu: bool,
    pub(crate) time_limit: Duration,
}

impl Default for Toolchain {
    fn default() -> Self {
        let uses_gpu = has_gpu();
        Self { clang: None, flags: Vec::new(), uses_gpu, time_limit: Duration::from_secs(300) }
    }
}

/// Whether NVIDIA's driver is loaded, on Linux or under WSL.
pub(crate) fn has_gpu() -> bool {
    ["/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so"].iter().any(|path| Path::new(path).exists())
}

pub(crate) fn no_gpu() -> Error {
    Error::Missing("there is no NVIDIA GPU".into())
}

/// The architecture of `target`, unless the machine that this runs on takes its code.
pub(crate) fn foreign(target: &Target) -> Result<Option<&Architecture>, Error> {
    match target.architecture().filter(|it| !it.is_device() && !it.is_native()) {
        Some(it) if it.emulator.is_empty() => Err(Error::MissingInstructions(target.name().into())),
        foreign => Ok(foreign),
    }
}

pub(crate) fn chosen(variable: &str, defaults: &[&str], package: &str) -> Result<PathBuf, Error> {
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

    /// Gives the kernels' compiler these flags after `-O2` or rustc's `-Copt-level=3`, or an OpenCL driver these build options. A
    /// `-fsanitize` also goes to the linker.
    pub fn with_flags(self, flags: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { flags: flags.into_iter().map(Into::into).collect(), ..self }
    }

    /// Runs CUDA on a GPU, or with `false` builds it for the host, which tests only its logic. By default it uses a
    /// GPU if there is one.
    pub fn with_gpu(self, uses_gpu: bool) -> Self {
        Self { uses_gpu, ..self }
    }

    /// The choice of [`with_gpu`](Self::with_gpu).
    pub fn uses_gpu(&self) -> bool {
        self.uses_gpu
    }

    /// Whether Rust for `target` can be run, once the tools are installed.
    pub fn builds_rust_for(target: &Target) -> bool {
        target.architecture().is_none_or(|it| !it.rust_triple.is_empty())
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
            (_, Language::Rust) => return rustc::command(emitter.target()),
            (_, Language::Cuda) if self.uses_gpu => {
                // Without a GPU, it is no use saying that the compiler is missing.
                return nvcc().map_err(|error| if has_gpu() { error } else { no_gpu() });
            }
            (None, Language::Cuda) => {
                return chosen("SAMEBITS_CXX", &["c++", "g++", "clang++"], "g++").map(Command::new);
            }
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

    /// Compiles `source` to `output` in `folder`, with `step` as `-c` or `-S`. The object of Rust is a static library.
    pub fn compile(
        &self,
        emitter: &Emitter,
        source: &str,
        step: &str,
        output: &str,
        folder: &Path,
    ) -> Result<(), Error> {
        let mut compiler = self.kernel_compiler(emitter)?;
        let usual: &[&str] = if is_wasm(emitter.target()) { &["-O2"] } else { &["-O2", "-fPIC"] };
        let (file, defaults, step): (_, &[&str], _) = match emitter.language() {
            Language::Rust if step == "-S" => ("kernels.rs", &["-Copt-level=3"], "--emit=asm"),
            Language::Rust => ("kernels.rs", &["-Copt-level=3"], "--emit=link"),
            Language::Cuda if self.uses_gpu => ("kernels.cu", &[], step),
            Language::Cuda => ("kernels.cpp", usual, step),
            Language::Llvm => ("kernels.ll", usual, step),
            _ => ("kernels.c", usual, step),
        };
        let start = if emitter.language() == Language::Rust { rustc::CRATE_ROOT } else { "" };
        std::fs::write(folder.join(file), [start, source].concat())?;
        compiler.args(defaults).args(&self.flags).args([step, file, "-o", output]);
        let silent = format!("`{}` wrote no {output}", compiler.get_program().display());
        tool::run(compiler, folder, self.time_limit)?;
        if folder.join(output).exists() { Ok(()) } else { Err(Error::Build(silent)) }
    }

    /// Links `files` as `kernels.so`.
    pub(crate) fn link_shared(
        &self,
        target: &Target,
        files: &[&str],
        folder: &Path,
    ) -> Result<(), Error> {
        // A kernel's name must not be bound to a function that this process already has.
        let binding = if cfg!(target_os = "linux") { "-Wl,-Bsymbolic" } else { "-fPIC" };
        self.link(
            target,
            &[&["-shared", "-fPIC", binding], files, &["-o", "kernels.so", "-lm"]].concat(),
            folder,
        )
    }

    /// Compiles and links C with the target's gcc.
    pub fn link(&self, target: &Target, arguments: &[&str], folder: &Path) -> Result<(), Error> {
        let sanitizers = self.flags.iter().filter(|flag| flag.starts_with("-fsanitize"));
        let (linkage, mut linker) = (foreign(target)?.map(|_| "-static"), gcc(target)?);
        linker.arg("-O1").args(arguments).args(sanitizers).args(linkage);
        tool::run(linker, folder, self.time_limit)
    }
}

pub(crate) fn is_wasm(target: &Target) -> bool {
    target.architecture().is_some_and(Architecture::is_wasm)
}

pub(crate) fn nvcc() -> Result<Command, Error> {
    chosen("SAMEBITS_NVCC", &["nvcc"], "nvidia-cuda-toolkit").map(Command::new)
}

/// The C compiler that links for `target`.
pub(crate) fn gcc(target: &Target) -> Result<Command, Error> {
    let Some(Architecture { gnu_triple, debian, flags, .. }) = foreign(target)? else {
        return chosen("SAMEBITS_CC", &["cc", "gcc", "clang"], "gcc").map(Command::new);
    };
    if is_wasm(target) {
        let mut command = Command::new(chosen("SAMEBITS_CLANG", &CLANGS, "clang-22 lld-22")?);
        command.arg(format!("--target={gnu_triple}")).args(flags);
        return Ok(command);
    }
    let packages = format!("gcc-{gnu_triple} libc6-dev-{debian}-cross");
    let mut command = Command::new(tool::find(&[&format!("{gnu_triple}-gcc")], &packages)?);
    command.args(flags);
    Ok(command)
}

/// The command that starts `program` with vectors of 128 × `vscale` bits, if the target's are scalable.
pub(crate) fn launcher(target: &Target, program: &Path, vscale: u32) -> Result<Command, Error> {
    let Some(cpu) = foreign(target)? else { return Ok(Command::new(program)) };
    if cpu.is_wasm() {
        let mut command = Command::new(tool::find(&[&cpu.emulator, "nodejs"], "nodejs")?);
        command.args(["--eval", include_str!("../runner/wasm.js")]).arg(program);
        return Ok(command);
    }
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
