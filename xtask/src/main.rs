//! The project's own tasks.

/// Like `println!`, but a closed pipe only loses the text, and the exit status is still right.
macro_rules! say {
    ($($text:tt)*) => {{
        let _ = std::io::Write::write_all(&mut std::io::stdout(), (format!($($text)*) + "\n").as_bytes());
    }};
}

mod bench;
mod c_library;
mod coefficients;
mod cross;
mod planted;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// The project's own tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask", after_help = "Example:\n  cargo xtask verify --quick")]
enum Task {
    /// Run `samebits verify`: show that lowered math is correctly rounded, and check the rules
    #[command(disable_help_flag = true)]
    Verify {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        options: Vec<OsString>,
    },
    /// Run every file test through real compilers on every instruction set, against the interpreter
    #[command(after_help = "Example:\n  cargo xtask cross --only s390x")]
    Cross(cross::Options),
    /// Plant faults in a copy of the workspace, and see that `samebits fuzz` finds each
    #[command(after_help = "Example:\n  cargo xtask planted")]
    Planted(planted::Options),
    /// Time emitted math beside SLEEF, libmvec and CORE-MATH, and draw the README's chart
    #[command(after_help = "Example:\n  cargo xtask bench --only 'AVX2 log'")]
    Bench(bench::Options),
    /// Build samebits-libm as a static and a shared C library, with a header
    #[command(after_help = "Example:\n  cargo xtask c-library target/libm")]
    CLibrary(c_library::Options),
    /// Fit the polynomials again with Sollya
    #[command(after_help = "Example:\n  cargo xtask coefficients --check")]
    Coefficients(coefficients::Options),
}

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn run(task: Task) -> Result<ExitCode> {
    samebits::check::clean_up_on_interrupt()?;
    let passed = match task {
        Task::Verify { options } => {
            let command = ["samebits", "verify"].map(OsString::from);
            return Ok(samebits::cli::main(command.into_iter().chain(options)));
        }
        Task::Cross(options) => cross::run(&options)?,
        Task::Planted(options) => planted::run(&options)?,
        Task::Bench(options) => bench::run(&options)?,
        Task::CLibrary(options) => c_library::run(&options)?,
        Task::Coefficients(options) => coefficients::run(&options)?,
    };
    Ok(ExitCode::from(u8::from(!passed)))
}

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::from(2)
    })
}
