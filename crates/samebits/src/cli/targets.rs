//! `samebits targets`.

use std::io::Write;

use anyhow::Result;

use crate::check::native::Toolchain;
use crate::emit::{Emitter, Language};
use crate::graph::Op;
use crate::target::{Registers, Target};
use crate::types::F32;

#[derive(clap::Args)]
pub struct Options {
    /// Print this target as a file that needs no other
    #[arg(long, value_name = "T|FILE.toml", value_parser = super::options::target)]
    show: Option<Target>,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    if let Some(target) = &options.show {
        return Ok(out.write_all(target.to_toml().as_bytes())?);
    }
    let mut row = |[name, order, vectors, fma, modes, runs]: [&str; 6]| {
        writeln!(out, "{name:12} {order:7} {vectors:9} {fma:4} {modes:6} {runs}")
    };
    row(["target", "order", "vectors", "fma", "modes", "runs here"])?;
    for target in Target::all() {
        let vectors = match target.registers() {
            Registers::Fixed(bits @ 64..) => format!("{bits} bits"),
            Registers::Scalable => "scalable".into(),
            _ => "none".into(),
        };
        let order = target.byte_order().map_or("any".into(), |order| order.to_string());
        let modes = target.denormal_modes().map_or("any".into(), |modes| modes.len().to_string());
        row([
            target.name(),
            &order,
            &vectors,
            if target.ops(F32).has(Op::Fma) { "yes" } else { "no" },
            &modes,
            &runs(&target),
        ])?;
    }
    Ok(())
}

fn runs(target: &Target) -> String {
    let check = |language| Toolchain::default().check(&Emitter::new(language, target));
    let first = Language::default_for(target);
    match check(first) {
        Err(error) => return format!("no: {error}"),
        Ok(()) if first == Language::Cuda && !Toolchain::default().uses_gpu() => {
            return "only built for the host: there is no GPU".into();
        }
        Ok(()) if target.is_device() => return "yes".into(),
        Ok(()) => {}
    }
    let (mut ways, mut lacks) = (vec!["c"], String::new());
    let rust = Toolchain::builds_rust_for(target).then_some((Language::Rust, "rust"));
    for (language, name) in [(Language::Llvm, "llvm")].into_iter().chain(rust) {
        match check(language) {
            Ok(()) => ways.push(name),
            Err(error) => lacks += &format!("; for {name}, {error}"),
        }
    }
    format!("yes, via {}{lacks}", ways.join(", "))
}
