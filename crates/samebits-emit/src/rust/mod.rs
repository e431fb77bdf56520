//! Stable Rust that needs only `core`.
//!
//! A file has a safe function for each kernel, and a private module with a body for each target. A body is written
//! in small helpers, each of which is an intrinsic or a loop over lanes.

mod access;
mod body;
mod dispatch;
mod lookup;
mod module;
mod node;
mod ops;
mod public;
mod scalar;
mod shape;
mod unit;

use std::collections::{HashMap, HashSet};

use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Op, OpSet, Subroutine};
use samebits_target::{Registers, Role as Use, Target};
use samebits_types::{GLOBAL, ScalarMode};

use crate::lines::Lines;
use crate::prepare::barrier::is_real;
use crate::prepare::definition::{Definition, Passing, Role};
use crate::prepare::guard::guard;
use crate::{Conventions, Error, Function, Language, Platform, Writer, c_family, with_barriers};
use body::Body;
pub(crate) use dispatch::variants;
use module::{Module, Tables};
use public::Names;
use shape::Shape;

const POINTER: Shape = Shape::Scalar(GLOBAL);
const PRIVATE: &str = "sb_private";

pub(crate) struct Rust;

impl Writer for Rust {
    fn conventions(&self) -> Conventions {
        Conventions { restrict, has_calls: true, has_float_modes: false, is_memory_safe: true, ..Conventions::new("Rust") }
    }

    fn source(&self, platform: &Platform, functions: &[Function]) -> Result<String, Error> {
        if let (true, [first, ..]) = (platform.target().is_device(), functions) {
            let reason = format!("this device takes {}, not Rust", Language::default_for(platform.target()));
            return Err(Error::unsupported(first.kernel(), reason));
        }
        let functions = Vec::from_iter(functions.iter().filter(|it| platform.exports_to_c || !it.is_sizer).cloned());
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
    let target = c_family::restrict(target).with_denormal_modes(&[DenormalMode::IEEE]);
    let most = 8 * unit.register_bytes() as u32;
    let bits = if let Registers::Fixed(bits) = target.registers() { bits.min(most) } else { most };
    // Without a unit, a mapped kernel takes one element at a time, and a kernel's own vectors are arrays.
    let target = target.with_registers(Registers::Fixed(bits.max(32)));
    // `core` has these only as intrinsics.
    let lacking = OpSet::of(&[Op::Fma, Op::Sqrt, Op::Floor, Op::Ceil, Op::Trunc, Op::Rint]);
    if most == 0 { target.without(ScalarMode::data_types(), lacking).with_half_casts(false) } else { target }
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
        .partition(|it| !seen.insert(&it.name) && it.call.roles().contains(&Use::Rows));
    let write = |functions: &[&Function], private: &str, out: &mut Lines| {
        let mut names = Names::new(functions.iter().map(|it| it.name.as_str()));
        functions.iter().for_each(|it| public::write(it, &mut names, private, out));
    };
    write(&own, PRIVATE, out);
    if !slices.is_empty() {
        out.extend("\n/// The kernels, on each element or row of slices.\n#[allow(unreachable_pub)]");
        out.open("pub mod slices");
        write(&slices, &format!("super::{PRIVATE}"), out);
        out.close();
    }
}

/// What the modules of a file share: tables, and the subroutines that have only integers.
struct Shared<'a> {
    tables: Tables,
    module: Module<'a>,
    symbols: HashMap<Subroutine, String>,
}

impl Shared<'_> {
    /// Lets `module` call each subroutine of `kernel` that has only integers.
    fn bind(&mut self, module: Option<&mut Module<'_>>, kernel: &Kernel) -> Result<(), Error> {
        let has_floats = |it: &Subroutine| it.kernel().all_nodes().any(|node| is_real(node.ty().element()));
        let callees = Vec::from_iter(kernel.subroutines().into_iter().filter(|it| it.has_loop() && !has_floats(it)));
        for &callee in &callees {
            if !self.symbols.contains_key(callee) {
                let symbol = format!("integers{}_{}", self.symbols.len(), callee.name());
                self.define(callee, &symbol)?;
                self.module.subroutines.bind(callee, symbol.clone());
                self.symbols.insert(callee.clone(), symbol);
            }
        }
        if let Some(module) = module {
            callees.iter().for_each(|&it| module.subroutines.bind(it, format!("shared::{}", self.symbols[it])));
        }
        Ok(())
    }

    fn define(&mut self, callee: &Subroutine, symbol: &str) -> Result<(), Error> {
        let kernel = guard(callee.kernel(), self.module.platform)?;
        let params = kernel.params().iter().map(|it| (format!("p_{}", it.name()), Passing::Value(it.ty().element())));
        let definition = Definition::routine(symbol.into(), params.collect(), kernel.clone());
        define(&mut self.module, &mut self.tables, &definition, true)
    }
}

/// Writes `definition`, after the subroutines that `module` still lacks for it.
fn define(module: &mut Module<'_>, tables: &mut Tables, definition: &Definition, is_subroutine: bool) -> Result<(), Error> {
    for callee in module.subroutines.add(module.platform, &definition.kernel, Role::Private, &|_| true)? {
        Body::write(module, tables, &callee, true);
    }
    Body::write(module, tables, definition, is_subroutine);
    Ok(())
}

fn write_module(module: Module<'_>, name: &str, condition: &str, out: &mut Lines) {
    if module.functions.text.is_empty() {
        return;
    }
    out.extend(&format!("\n#[cfg({condition})]"));
    out.open(format!("mod {name}"));
    out.push("use super::*;");
    module.unit.arch().inspect(|arch| out.push(format!("use core::arch::{arch}::*;")));
    out.extend(&["\n", &module.helpers.text, &module.functions.text].concat());
    out.close();
}

fn write_private(platform: &Platform, functions: &[Function], out: &mut Lines) -> Result<(), Error> {
    out.extend(&format!("\n{}", include_str!("heading.rs.in")));
    out.open(format!("mod {PRIVATE}"));
    out.extend(include_str!("prelude.rs.in"));
    dispatch::refusals(platform, functions, out);
    let platforms = Vec::from_iter(platform.variants.iter().map(|it| &it.platform).chain([platform]));
    if platform.runs_anywhere || unit::of(platform.target()).detected().is_some() {
        let condition = dispatch::condition(&unit::x86::AVX2);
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

    let any_machine = Platform::new(Rust.conventions(), &Target::minimal());
    let mut shared = Shared { tables: Tables::default(), module: Module::new(&any_machine), symbols: HashMap::new() };
    for (index, &own) in platforms.iter().enumerate() {
        let mut module = Module::new(own);
        for function in functions {
            let Some(lowered) = function.variants.get(index).map_or(Some(function), Option::as_ref) else { continue };
            let kernel = match module.unit.register_bytes() {
                0 => lowered.guarded.clone(),
                _ => lowered.in_registers(own)?,
            };
            shared.bind(Some(&mut module), &kernel)?;
            let definition = Definition {
                symbol: private_name(function),
                params: function.params.clone(),
                ..lowered.definition(Role::Private, with_barriers(&kernel, own)?)
            };
            define(&mut module, &mut shared.tables, &definition, false)?;
        }
        let is_fallback = index == platform.variants.len();
        let condition = if is_fallback { dispatch::fallback_condition(own) } else { dispatch::condition(module.unit) };
        write_module(module, &dispatch::module_name(own), &condition, out);
    }
    write_module(shared.module, "shared", "all()", out);
    out.extend(&format!("\n{}", shared.tables.out.text));
    out.close();
    Ok(())
}
