//! The project's own tasks.

mod bench;
mod coefficients;
mod cross;
mod planted;

// `cargo xtask verify` is `samebits verify`, in a release build of this checkout.
#[path = "../../crates/samebits/src/bin/samebits/campaign.rs"]
mod campaign;
#[path = "../../crates/samebits/src/bin/samebits/verify.rs"]
mod verify;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

/// The project's own tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Show that lowered math is under 1 ulp on every f32 input, and check the rules
    #[command(after_help = "Example:\n  cargo xtask verify --quick")]
    Verify(verify::Options),
    /// Run every file test through real compilers on every instruction set, against the interpreter
    Cross(cross::Options),
    /// Plant faults in a copy of the workspace, and see that `samebits fuzz` finds each
    Planted(planted::Options),
    /// Time emitted math beside SLEEF, libmvec and CORE-MATH, and draw the README's chart
    Bench(bench::Options),
    /// Fit the polynomials again with Sollya
    Coefficients(coefficients::Options),
}

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn main() -> ExitCode {
    let passed = match Task::parse() {
        Task::Verify(options) => verify::run(&options, &mut std::io::stdout()),
        Task::Cross(options) => cross::run(&options),
        Task::Planted(options) => planted::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Coefficients(options) => coefficients::run(&options),
    };
    match passed {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
