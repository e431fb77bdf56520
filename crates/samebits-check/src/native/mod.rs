//! Running emitted code: on this machine, under qemu, or on an OpenCL device.

mod session;
mod subject;
mod tool;
mod toolchain;

use std::fs;
use std::sync::Arc;

use samebits_emit::{Emitter, Function, Language, MODE_SWITCH, Output, Passing};
use samebits_graph::Kernel;
use samebits_types::{F32, F64, ScalarMode};
use tempfile::TempDir;

pub use session::Session;
pub(crate) use session::{from_bytes, to_bytes};
pub use subject::NativeFunction;
pub use toolchain::Toolchain;

use crate::Error;

/// Kernels that were compiled into a program that answers calls. Its files go when the last clone and
/// session of it do.
///
/// ```
/// use samebits_check::{Native, Toolchain};
/// use samebits_emit::{Emitter, Language};
/// use samebits_fpenv::DenormalMode;
/// use samebits_target::Target;
///
/// let module = samebits_text::parse("fn f(x: f32) -> f32 { return exp2(x) }")?;
/// let emitter = Emitter::new(Language::C, &Target::host());
/// let mut session = Native::build(&emitter, module.kernels(), &Toolchain::default())?.start()?;
/// let outcome = session.call(0, &[10.0f32.into()], DenormalMode::IEEE)?;
/// assert_eq!(outcome.results(), [1024.0f32.into()]);
/// # Ok::<(), samebits_check::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Native(Arc<Program>);

#[derive(Debug)]
struct Program {
    emitter: Emitter,
    output: Output,
    toolchain: Toolchain,
    folder: TempDir,
}

fn new_folder() -> std::io::Result<TempDir> {
    tempfile::Builder::new().prefix("samebits-").tempdir()
}

impl Native {
    /// Emits and compiles `kernels`.
    pub fn build(
        emitter: &Emitter,
        kernels: &[Kernel],
        toolchain: &Toolchain,
    ) -> Result<Self, Error> {
        toolchain.check(emitter)?;
        let (output, folder, target) = (emitter.emit(kernels)?, new_folder()?, emitter.target());
        let (driver, libraries) = if emitter.language() == Language::OpenCl {
            fs::write(folder.path().join("kernels.cl"), output.source())?;
            (opencl_driver(emitter, &output, toolchain), &["-lOpenCL"][..])
        } else {
            toolchain.compile(emitter, output.source(), "-c", "kernels.o", folder.path())?;
            fs::write(folder.path().join("kernels.h"), output.header())?;
            fs::write(folder.path().join("calls.c"), adapters(&output))?;
            let driver = [
                include_str!("driver.c"),
                MODE_SWITCH,
                "extern void (*const sb_calls[])(void **);",
                include_str!("cpu.c"),
            ]
            .join("\n");
            (driver, &["calls.c", "kernels.o", "-lm"][..])
        };
        fs::write(folder.path().join("driver.c"), driver)?;
        toolchain.link(
            target,
            &[&["driver.c", "-o", "driver"], libraries].concat(),
            folder.path(),
        )?;
        Ok(Self(Arc::new(Program {
            emitter: emitter.clone(),
            output,
            toolchain: toolchain.clone(),
            folder,
        })))
    }

    /// The assembly that `toolchain` makes of `kernels`.
    pub fn assembly(
        emitter: &Emitter,
        kernels: &[Kernel],
        toolchain: &Toolchain,
    ) -> Result<String, Error> {
        let folder = new_folder()?;
        toolchain.compile(
            emitter,
            emitter.emit(kernels)?.source(),
            "-S",
            "kernels.s",
            folder.path(),
        )?;
        Ok(fs::read_to_string(folder.path().join("kernels.s"))?)
    }

    /// The function of each kernel, in order.
    pub fn functions(&self) -> &[Function] {
        self.0.output.functions()
    }

    /// Starts the program, at the vscale that it was lowered with.
    pub fn start(&self) -> Result<Session, Error> {
        self.start_at(self.0.emitter.lowering().vscale())
    }

    /// Starts the program at this vector length, which only a target with scalable vectors heeds.
    pub fn start_at(&self, vscale: u32) -> Result<Session, Error> {
        Session::start(Arc::clone(&self.0), vscale)
    }
}

fn c_type(element: ScalarMode) -> String {
    match element {
        ScalarMode::Bool => "bool".into(),
        ScalarMode::Float(F32) => "float".into(),
        ScalarMode::Float(F64) => "double".into(),
        ScalarMode::Int(int) if int.is_signed() => format!("int{}_t", int.bit_size()),
        _ => format!("uint{}_t", element.bit_size()),
    }
}

/// For each function, one that takes the address of each argument and then of the result.
fn adapters(output: &Output) -> String {
    let mut text = "#include \"kernels.h\"\n".to_owned();
    for (number, function) in output.functions().iter().enumerate() {
        let argument = |(index, passing)| match passing {
            Passing::Value(element) => format!("*({} *)sb_at[{index}]", c_type(element)),
            Passing::Count => format!("(size_t)*(uint64_t *)sb_at[{index}]"),
            _ => format!("sb_at[{index}]"),
        };
        let arguments: Vec<String> = function.passings().enumerate().map(argument).collect();
        let result = function
            .returned()
            .map(|element| format!("*({} *)sb_at[{}] = ", c_type(element), arguments.len()));
        text += &format!(
            "static void sb_call{number}(void **sb_at) {{ {}{}({}); }}\n",
            result.unwrap_or_default(),
            function.symbol(),
            arguments.join(", ")
        );
    }
    let names: String =
        (0..output.functions().len()).map(|number| format!("sb_call{number}, ")).collect();
    text + &format!("void (*const sb_calls[])(void **) = {{{names}0}};\n")
}

fn opencl_driver(emitter: &Emitter, output: &Output, toolchain: &Toolchain) -> String {
    let names: String =
        output.functions().iter().map(|function| format!("\"{}\", ", function.symbol())).collect();
    let options = if output.source().contains("atomic_load") { "-cl-std=CL3.0" } else { "" };
    let settings = format!(
        "static const char *const sb_names[] = {{{names}0}};\nstatic const size_t sb_work_items = {};\n#define SB_BUILD_SECONDS {}\n#define SB_BUILD_OPTIONS \"{options}\"",
        if emitter.lowering().maps() { 3 } else { 1 },
        toolchain.time_limit.as_secs()
    );
    [include_str!("driver.c"), &settings, include_str!("opencl.c")].join("\n")
}
