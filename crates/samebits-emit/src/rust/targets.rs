//! The modules that hold the bodies: one for each target, and some that all the targets share.
//!
//! rustc gives a module to one thread, so many bodies are dealt into several.

use std::collections::HashMap;

use samebits_graph::{Op, Subroutine};
use samebits_target::Target;

use super::body::Body;
use super::module::Module;
use super::{Rust, dispatch, private_name};
use crate::lines::Lines;
use crate::prepare::definition::{Definition, Passing, Role};
use crate::prepare::guard::guard;
use crate::{Error, Function, Platform, Writer, parallel, with_barriers};

/// The subroutines that have only integers are alike on every target, and go in at most so many modules.
const SHARED_MODULES: usize = 8;

enum Job<'a> {
    /// The variant with this number, or past those the file's own target.
    Target(usize),
    Shared(usize, Vec<&'a Subroutine>),
}

/// Where each shared subroutine is.
type Paths<'a> = HashMap<&'a Subroutine, String>;

pub(super) fn write(platform: &Platform, functions: &[Function]) -> Result<String, Error> {
    let (mut paths, mut shared) = (Paths::new(), vec![Vec::new(); SHARED_MODULES]);
    let forms = functions.iter().flat_map(|it| it.variants.iter().flatten().chain([it]));
    for callee in forms.flat_map(|it| it.guarded.subroutines()).filter(|it| it.is_integral()) {
        let (number, module) = (paths.len(), paths.len() % SHARED_MODULES);
        paths.entry(callee).or_insert_with(|| {
            shared[module].push(callee);
            format!("shared{module}::integers{number}_{}", callee.name())
        });
    }
    let shared =
        shared.into_iter().enumerate().map(|(number, callees)| Job::Shared(number, callees));
    let jobs = Vec::from_iter((0..=platform.variants.len()).map(Job::Target).chain(shared));
    let run = |job: &Job<'_>| match job {
        Job::Target(index) => target_module(platform, functions, *index, &paths),
        Job::Shared(number, callees) => shared_module(*number, callees, &paths),
    };
    parallel::map(&jobs, platform.threads, run).into_iter().collect()
}

fn shared_module(
    number: usize,
    callees: &[&Subroutine],
    paths: &Paths<'_>,
) -> Result<String, Error> {
    let any_machine = Platform::new(Rust.conventions(), &Target::minimal());
    let mut module = Module::new(&any_machine);
    for &callee in callees {
        let kernel = guard(callee.kernel(), &any_machine)?;
        let params = kernel
            .params()
            .iter()
            .map(|it| (format!("p_{}", it.name()), Passing::Value(it.ty().element())));
        let (params, symbol) =
            (params.collect(), paths[callee].rsplit(':').next().unwrap_or_default());
        define(&mut module, &Definition::routine(symbol.into(), params, kernel), paths, true)?;
    }
    Ok(finish(module, &format!("shared{number}"), None))
}

fn target_module(
    platform: &Platform,
    functions: &[Function],
    index: usize,
    paths: &Paths<'_>,
) -> Result<String, Error> {
    let variant = platform.variants.get(index).map(|it| &it.platform);
    let own = variant.unwrap_or(platform);
    let mut module = Module::new(own);
    for function in functions {
        let Some(form) =
            variant.map_or(Some(function), |_| dispatch::variant(platform, function, index))
        else {
            continue;
        };
        let kernel = if module.unit.register_bytes() == 0 {
            form.guarded.clone()
        } else {
            form.in_registers(own)?
        };
        // These are exact on the bits in LLVM, and without barriers a caller's loop of `fabs` is vectorised.
        let is_of_signs = kernel
            .nodes()
            .all(|(_, it)| matches!(it.op(), Op::Param | Op::Abs | Op::Neg | Op::CopySign));
        let kernel = if is_of_signs { kernel } else { with_barriers(&kernel, own)? };
        let definition = Definition {
            symbol: private_name(function),
            params: function.params.clone(),
            ..form.definition(Role::Private, kernel)
        };
        define(&mut module, &definition, paths, false)?;
    }
    let condition = variant
        .map_or_else(|| dispatch::fallback_condition(own), |_| dispatch::condition(module.unit));
    Ok(finish(module, &dispatch::module_name(own), Some(&condition)))
}

/// Writes `definition`, after the subroutines that `module` still lacks for it.
fn define(
    module: &mut Module<'_>,
    definition: &Definition,
    paths: &Paths<'_>,
    is_subroutine: bool,
) -> Result<(), Error> {
    for (&callee, path) in
        definition.kernel.subroutines().into_iter().filter_map(|it| paths.get_key_value(it))
    {
        module.subroutines.bind(callee, path.clone());
    }
    for callee in
        module.subroutines.add(module.platform, &definition.kernel, Role::Private, &|_| true)?
    {
        Body::write(module, &callee, true);
    }
    Body::write(module, definition, is_subroutine);
    Ok(())
}

fn finish(module: Module<'_>, name: &str, condition: Option<&str>) -> String {
    let mut out = Lines::default();
    if !module.functions.text.is_empty() {
        out.push("");
        condition.inspect(|condition| out.push(format!("#[cfg({condition})]")));
        out.open(format!("mod {name}"));
        out.push("use super::*;");
        module.unit.arch().inspect(|arch| out.push(format!("use core::arch::{arch}::*;")));
        out.extend(&["\n", &module.helpers.text, &module.functions.text].concat());
        out.close();
    }
    out.text
}
