//! Choosing among the targets of a file: by `cfg`, and then by what the CPU is found to have.

use samebits_target::{Registers, Target};
use samebits_types::ByteOrder;

use super::body::passed_type;
use super::scalar::{literal, type_name};
use super::unit::{self, Unit};
use super::{Rust, private_name};
use crate::conventions::Variant;
use crate::lines::{Lines, joined};
use crate::{Function, Platform, Writer};

/// The machines that Rust for any machine has code of its own for, if `is_wanted` accepts their `target_arch`.
pub(crate) fn variants(is_wanted: impl Fn(&str) -> bool) -> Vec<Variant> {
    let named = |name: &str| name.parse::<Target>().expect("it is built in");
    // One number at a time is quicker in f64 than in the pairs of f32 that suit a vector unit.
    let scalar = named("x86-64-v3").with_registers(Registers::Fixed(32)).with_name("x86-64-fma");
    let baseline =
        Target::from_toml("name = 'x86-64'\nextends = 'x86-64'").expect("it is built in");
    let all = [
        (named("x86-64-v4"), false, true),
        (named("x86-64-v3"), false, true),
        (scalar, true, false),
        (baseline, true, true),
        (named("aarch64"), true, true),
        (named("wasm32"), true, true),
    ];
    let variant = |(target, takes_scalars, takes_vectors): (Target, bool, bool)| {
        let platform = Platform::new(Rust.conventions(), &target);
        Variant { platform, takes_scalars, takes_vectors }
    };
    all.into_iter()
        .filter(|it| unit::of(&it.0).arch().is_some_and(&is_wanted))
        .map(variant)
        .collect()
}

/// The argument of `cfg` under which code for `unit` builds.
pub(super) fn condition(unit: &dyn Unit) -> String {
    let own = |arch| format!("all(target_arch = \"{arch}\", {})", unit.conditions());
    unit.arch().map_or("all()".into(), own)
}

/// The same for the file's own target, which is left out where a variant needs no test at run time.
pub(super) fn fallback_condition(platform: &Platform) -> String {
    let units = platform.variants.iter().map(|it| unit::of(it.platform.target()));
    let others = joined(units.filter(|it| it.detected().is_none()).map(condition));
    if others.is_empty() {
        condition(unit::of(platform.target()))
    } else {
        format!("not(any({others}))")
    }
}

pub(super) fn module_name(platform: &Platform) -> String {
    let name = platform.target().name().chars();
    format!(
        "for_{}",
        String::from_iter(name.map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }))
    )
}

/// Stops a build for a machine that the file is not for.
pub(super) fn refusals(platform: &Platform, functions: &[Function], out: &mut Lines) {
    let (unit, target) = (unit::of(platform.target()), platform.target());
    if let Some(cpu) = platform.cpu().filter(|_| unit.arch().is_some()) {
        let advice = if cpu.is_wasm() { " with `-C target-feature=+simd128`" } else { "" };
        let message = format!(
            "samebits: this was emitted for {}{advice}; with no target, Rust builds anywhere",
            cpu.family
        );
        out.push(format!("#[cfg(not({}))]", condition(unit)));
        out.push(format!("compile_error!({message:?});"));
    }
    if functions.iter().any(Function::depends_on_order) {
        let order = target.byte_order().unwrap_or(ByteOrder::HOST);
        out.push(format!("#[cfg(not(target_endian = \"{order}\"))]"));
        out.push(format!(
            "compile_error!(\"samebits: this was lowered for a {order}-endian machine\");"
        ));
    }
}

fn signature(function: &Function) -> String {
    let params =
        function.params.iter().map(|(name, passing)| format!("{name}: {}", passed_type(*passing)));
    let returned = function.returned.map(|it| format!(" -> {}", type_name(it)));
    format!("({}){}", joined(params), returned.unwrap_or_default())
}

fn call(function: &Function) -> String {
    format!("{}({})", private_name(function), joined(function.params.iter().map(|it| &it.0)))
}

/// What `function` is on the variant at `index`, unless that would only add a test of the CPU to the code of the next.
pub(super) fn variant<'f>(
    platform: &Platform,
    function: &'f Function,
    index: usize,
) -> Option<&'f Function> {
    let (own, unit) =
        (function.variants[index].as_ref()?, unit::of(platform.variants[index].platform.target()));
    let is_scalar = own.guarded.nodes().all(|(_, node)| node.ty().is_scalar());
    let is_same = function.variants[index + 1..]
        .iter()
        .flatten()
        .next()
        .is_some_and(|it| it.guarded == own.guarded);
    (unit.detected().is_none() || !is_scalar || !is_same).then_some(own)
}

/// The function that calls the best code for `function` that the machine can run.
pub(super) fn write(platform: &Platform, function: &Function, out: &mut Lines) {
    let variants =
        (0..platform.variants.len()).filter(|&index| variant(platform, function, index).is_some());
    let variants = variants
        .map(|index| &platform.variants[index].platform)
        .map(|it| (it, condition(unit::of(it.target()))));
    out.push("");
    out.open(format!(
        "#[inline] pub unsafe fn {}{} {{ unsafe",
        private_name(function),
        signature(function)
    ));
    for (platform, condition) in variants.chain([(platform, fallback_condition(platform))]) {
        let call = format!("return {}::{};", module_name(platform), call(function));
        out.push(match unit::of(platform.target()).detected() {
            Some((_, bits)) => {
                format!("#[cfg({condition})] if vector_bits() >= {bits} {{ {call} }}")
            }
            None => format!("#[cfg({condition})] {call}"),
        });
    }
    let name = crate::names::plain_text(platform.target().name());
    out.push(format!("panic!(\"this CPU does not have the instructions of `{name}`\")"));
    out.close_with("} }");
}

/// The functions of the header for `function`.
pub(super) fn export(function: &Function, out: &mut Lines) {
    for symbol in [&function.symbol].into_iter().chain(&function.wrapper) {
        out.extend(&format!("\n#[unsafe(export_name = \"{symbol}\")]"));
        out.open(format!("pub unsafe extern \"C\" fn c_{symbol}{} {{ unsafe", signature(function)));
        let call = call(function);
        out.extend(&match function.returned {
            _ if function.wrapper.as_ref().is_some_and(|twin| twin != symbol) => call,
            Some(element) => format!(
                "let mut result = {};\nin_default_mode(|| result = {call});\nresult",
                literal(element, 0)
            ),
            None => format!("in_default_mode(|| {call});"),
        });
        out.close_with("} }");
    }
}
