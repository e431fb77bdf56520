//! Stable Rust that needs only `core`.
//!
//! A file has a safe function for each kernel, and a private module with a body for each target. A body is written
//! in small helpers, each of which is an intrinsic or a loop over lanes.

mod access;
mod body;
mod dispatch;
mod lanes;
mod lookup;
mod module;
mod node;
mod ops;
mod public;
mod scalar;
mod shape;
mod targets;
mod unit;

use std::collections::HashSet;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Op, OpSet};
use samebits_target::{Registers, Role, Target};
use samebits_types::{GLOBAL, ScalarMode};

use crate::lines::Lines;
use crate::{Conventions, Error, Function, Platform, Writer};
pub(crate) use dispatch::variants;
use public::Names;
use shape::Shape;

const POINTER: Shape = Shape::Scalar(GLOBAL);
const PRIVATE: &str = "sb_private";

pub(crate) struct Rust;

impl Writer for Rust {
    fn conventions(&self) -> Conventions {
        Conventions {
            restrict,
            has_calls: true,
            has_float_modes: false,
            is_memory_safe: true,
            ..Conventions::new("Rust")
        }
    }

    fn source(&self, platform: &Platform, functions: &[Function]) -> Result<String, Error> {
        platform.refuse_device(functions.first().map(Function::kernel))?;
        let functions = Vec::from_iter(
            functions.iter().filter(|it| platform.exports_to_c || !it.is_sizer).cloned(),
        );
        let mut out = Lines::default();
        let machine = match platform.target().name() {
            _ if platform.runs_anywhere => "any machine".into(),
            name => format!("the target {}", crate::names::plain_text(name)),
        };
        out.push(format!("// Written by samebits for {machine}."));
        write_public(&functions, &mut out);
        if platform.runs_anywhere {
            out.extend(include_str!("simd.rs.in"));
        }
        write_private(platform, &functions, &mut out)?;
        Ok(out.text)
    }
}

fn restrict(target: Target) -> Target {
    let unit = unit::of(&target);
    let integers = ScalarMode::data_types().filter(|it| it.float().is_none());
    let target = target
        .without(integers, OpSet::of(&[Op::Abs, Op::Min, Op::Max]))
        .with_denormal_modes(&[DenormalMode::IEEE]);
    let most = 8 * unit.register_bytes() as u32;
    let bits = if let Registers::Fixed(bits) = target.registers() { bits.min(most) } else { most };
    // Without a unit, a mapped kernel takes one element at a time, and a kernel's own vectors are arrays.
    let target = target.with_registers(Registers::Fixed(bits.max(32)));
    // `core` has these only as intrinsics.
    let lacking = OpSet::of(&[Op::Fma, Op::Sqrt, Op::Floor, Op::Ceil, Op::Trunc, Op::Rint]);
    if unit.arch().is_none() {
        target.without(ScalarMode::data_types(), lacking).with_half_casts(false)
    } else {
        target
    }
}

fn private_name(function: &Function) -> String {
    format!("run_{}", function.symbol)
}

/// A mapped form that follows its kernel goes in the module `slices`.
fn write_public(functions: &[Function], out: &mut Lines) {
    let mut seen = HashSet::new();
    let (slices, own): (Vec<&Function>, Vec<&Function>) = functions
        .iter()
        .filter(|it| !it.is_sizer)
        .partition(|it| !seen.insert(&it.name) && it.call.roles().contains(&Role::Rows));
    let write = |functions: &[&Function], private: &str, out: &mut Lines| {
        let mut names = Names::new(functions.iter().map(|it| it.name.as_str()));
        functions.iter().for_each(|it| public::write(it, &mut names, private, out));
    };
    write(&own, PRIVATE, out);
    if !slices.is_empty() {
        out.extend(
            "\n/// The kernels, on each element or row of slices.\n#[allow(unreachable_pub)]",
        );
        out.open("pub mod slices");
        write(&slices, &format!("super::{PRIVATE}"), out);
        out.close();
    }
}

fn write_private(
    platform: &Platform,
    functions: &[Function],
    out: &mut Lines,
) -> Result<(), Error> {
    out.extend(&format!("\n{}", include_str!("heading.rs.in")));
    out.open(format!("mod {PRIVATE}"));
    out.extend(include_str!("prelude.rs.in"));
    dispatch::refusals(platform, functions, out);
    if platform.runs_anywhere || unit::of(platform.target()).detected().is_some() {
        let condition = dispatch::condition(&unit::x86::SSE2);
        out.extend(&format!("\n#[cfg({condition})]\npub use detect::*;\n#[cfg({condition})]"));
        out.open("mod detect");
        out.extend(concat!("use super::atomic;\n\n", include_str!("detect.rs.in")));
        out.close();
    }
    functions.iter().for_each(|function| dispatch::write(platform, function, out));
    if platform.exports_to_c {
        out.extend(concat!("\n", include_str!("mode.rs.in")));
        functions.iter().for_each(|function| dispatch::export(function, out));
    }

    out.extend(&targets::write(platform, functions)?);
    out.close();
    Ok(())
}
