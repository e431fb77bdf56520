//! Whole files.

use samebits_fpenv::Denormal;
use samebits_graph::Kernel;
use samebits_target::Architecture;
use samebits_types::ByteOrder;

use super::body::Body;
use super::helpers::Helpers;
use super::syntax::{prototype, type_name};
use super::{MODE_SWITCH, gnu};
use crate::lines::{Lines, joined};
use crate::{Emitter, Error, Function, Language};

pub(crate) fn header(functions: &[Function]) -> String {
    let mut out = Lines::default();
    out.push("/* Written by samebits. */\n#pragma once\n\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n");
    out.push("#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    for function in functions {
        function.notes().iter().for_each(|note| out.push(format!("/* {note} */")));
        for name in [&function.symbol].into_iter().chain(&function.wrapper) {
            out.push(prototype(function, name, false) + ";");
        }
    }
    out.push("\n#ifdef __cplusplus\n}\n#endif");
    out.text
}

pub(crate) fn source(emitter: &Emitter, functions: &[Function]) -> Result<String, Error> {
    let is_opencl = emitter.language == Language::OpenCl;
    let (mut helpers, mut out) = (Helpers::new(is_opencl), Lines::default());
    for function in functions {
        out.push("");
        function.notes().iter().for_each(|note| out.push(format!("/* {note} */")));
        let mask_bits = gnu::mask_bits(&function.guarded).filter(|_| !is_opencl);
        if mask_bits.is_some() {
            helpers.define("SB_VECTORS", || include_str!("vectors.h").into());
            out.push("#if SB_VECTORS");
            Body::write(emitter, function, mask_bits, &mut helpers, &mut out)?;
            out.push("#else");
        }
        Body::write(emitter, function, None, &mut helpers, &mut out)?;
        mask_bits.inspect(|_| out.push("#endif"));
        if let Some(name) = &function.wrapper {
            helpers.define("sb_switch_mode", || MODE_SWITCH.into());
            wrapper(function, name, &mut out);
        }
    }
    let order = emitter
        .target
        .byte_order()
        .filter(|_| functions.iter().any(|function| depends_on_order(emitter, &function.guarded)));
    let parts = [
        format!(
            "/* Written by samebits for the target {}. */\n",
            crate::names::plain_text(emitter.target.name())
        ),
        if is_opencl {
            include_str!("opencl.h").into()
        } else {
            format!(
                "{}\n{}",
                include_str!("prelude.h"),
                instructions(emitter.target.architecture())
            )
        },
        order.map(|order| order_check(order, is_opencl)).unwrap_or_default(),
        helpers.finish(),
    ];
    Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n") + &out.text)
}

fn depends_on_order(emitter: &Emitter, kernel: &Kernel) -> bool {
    let regroups = kernel
        .nodes()
        .any(|(_, node)| node.op() == samebits_graph::Op::Bitcast && !node.is_lanewise());
    regroups || (kernel.uses_memory() && !emitter.lowering.maps())
}

fn order_check(order: ByteOrder, is_opencl: bool) -> String {
    let is_wrong = match (is_opencl, order) {
        (true, ByteOrder::Little) => "!defined(__ENDIAN_LITTLE__)".into(),
        (true, ByteOrder::Big) => "defined(__ENDIAN_LITTLE__)".into(),
        (false, _) => format!(
            "defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_{}_ENDIAN__",
            order.to_string().to_uppercase()
        ),
    };
    format!("#if {is_wrong}\n#error \"this was lowered for a {order}-endian machine\"\n#endif\n")
}

/// Turns on the instructions of an x86 level, so that no compiler flag is needed for them.
fn instructions(architecture: Option<Architecture>) -> String {
    const V3: &str = "avx2,fma,bmi,bmi2,f16c,lzcnt,movbe";
    let attribute =
        |features: &str| format!("#define SB_TARGET __attribute__((target(\"{features}\")))");
    let choices = match architecture {
        Some(Architecture::X86_64V3) => Some(attribute(V3)),
        Some(Architecture::X86_64V4) => {
            Some(attribute(&format!("{V3},avx512f,avx512bw,avx512cd,avx512dq,avx512vl")))
        }
        _ => None,
    };
    let target = choices.map_or("#define SB_TARGET".into(), |own| {
        format!("#if SB_GNU && defined(__x86_64__)\n{own}\n#else\n#define SB_TARGET\n#endif")
    });
    format!("{target}\n#define SB_HELPER static inline SB_UNUSED SB_TARGET\n")
}

fn wrapper(function: &Function, name: &str, out: &mut Lines) {
    let (mode, symbol) = (function.mode(), &function.symbol);
    let bits = [(mode.output, "SB_FLUSH_OUTPUTS"), (mode.input, "SB_FLUSH_INPUTS")]
        .into_iter()
        .filter(|part| part.0 != Denormal::Ieee);
    let bits = bits.map(|part| part.1).collect::<Vec<_>>().join(" | ");
    out.push("");
    out.open(prototype(function, name, false));
    out.push(format!("_Static_assert({bits}, \"this machine cannot be told to flush\");"));
    out.push("/* Through a volatile pointer, so that no arithmetic can move out of the mode. */");
    out.push(format!("__typeof__({symbol}) *volatile sb_call = {symbol};"));
    out.push(format!("const sb_control sb_saved = sb_switch_mode({bits});"));
    let result =
        function.returned.map(|element| format!("const {} sb_result = ", type_name(element)));
    out.push(format!(
        "{}sb_call({});",
        result.as_deref().unwrap_or(""),
        joined(function.params.iter().map(|param| &param.0))
    ));
    out.push("sb_switch_mode(sb_saved);");
    result.inspect(|_| out.push("return sb_result;"));
    out.close();
}
