//! The project's own tasks.

mod coefficients;
mod verify;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

/// The project's own tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Show that lowered exp2, log2 and sin are under 1 ulp on every f32 input
    Verify(verify::Options),
    /// Fit the polynomials again with Sollya
    Coefficients(coefficients::Options),
}

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn main() -> ExitCode {
    let passed = match Task::parse() {
        Task::Verify(options) => verify::run(&options),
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
