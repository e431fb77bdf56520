//! The source of the program that answers calls of emitted code.

use samebits_emit::{Emitter, Function, MODE_SWITCH, Output, Passing};
use samebits_target::Registers;
use samebits_types::{F32, F64, ScalarMode};

use super::Toolchain;

fn c_type(element: ScalarMode) -> String {
    match element {
        ScalarMode::Bool => "bool".into(),
        ScalarMode::Float(F32) => "float".into(),
        ScalarMode::Float(F64) => "double".into(),
        ScalarMode::Int(int) if int.is_signed() => format!("int{}_t", int.bit_size()),
        _ => format!("uint{}_t", element.bit_size()),
    }
}

/// The name of `function` that is right in any mode.
pub(super) fn entry(function: &Function) -> &str {
    function.wrapper().unwrap_or(function.symbol())
}

/// For each function, one that takes the address of each argument and then of the result.
pub(super) fn adapters(output: &Output) -> String {
    let mut text = output.header().replace("#pragma once\n", "");
    for (number, function) in output.functions().iter().enumerate() {
        let argument = |(index, passing)| match passing {
            Passing::Value(element) => format!("*({} *)sb_at[{index}]", c_type(element)),
            Passing::Count => format!("(size_t)*(uint64_t *)sb_at[{index}]"),
            Passing::Input(Some(element)) | Passing::Output(Some(element)) => {
                format!("({} *)sb_at[{index}]", c_type(element))
            }
            _ => format!("sb_at[{index}]"),
        };
        let arguments: Vec<String> = function.passings().enumerate().map(argument).collect();
        let result = function
            .returned()
            .map(|element| format!("*({} *)sb_at[{}] = ", c_type(element), arguments.len()));
        text += &format!(
            "static void sb_call{number}(void **sb_at) {{ (void)sb_at; {}{}({}); }}\n",
            result.unwrap_or_default(),
            entry(function),
            arguments.join(", ")
        );
    }
    let names: String =
        (0..output.functions().len()).map(|number| format!("sb_call{number}, ")).collect();
    text + &format!("void (*const sb_calls[])(void **) = {{{names}0}};\n")
}

pub(super) const REQUEST: &str = include_str!("request.h");
pub(super) const SELF_TEST: &str = include_str!("self_test.c");

/// A program that answers calls with this `part`.
pub(super) fn server(part: &str) -> String {
    let settings =
        "#define SB_SOURCE_PATH \"kernels.cl\"\nextern void (*const sb_calls[])(void **);";
    [REQUEST, settings, include_str!("main.c"), part].join("\n")
}

/// The part of a driver that calls the adapters. With `<fenv.h>` it also reads the exception flags.
pub(super) fn cpu(emitter: &Emitter, has_fenv: bool) -> String {
    let is_scalable = emitter.target().registers() == Registers::Scalable;
    let settings = format!(
        "#define SB_SCALABLE {}\n#define SB_HAS_FENV {}",
        u8::from(is_scalable),
        u8::from(has_fenv)
    );
    [&settings, MODE_SWITCH, include_str!("cpu.c")].join("\n")
}

/// An OpenCL kernel that calls any of the others, on arguments that lie in one buffer.
pub(super) fn opencl_bundle(output: &Output) -> String {
    let argument = |(index, passing)| {
        let address = format!("(sb_arena + sb_at[{index}])");
        match passing {
            Passing::Value(ScalarMode::Bool) => format!("*{address}"),
            Passing::Value(element) => format!("*(__global {} *){address}", c_type(element)),
            Passing::Count => format!("*(__global ulong *){address}"),
            _ => format!("(__global void *){address}"),
        }
    };
    let case = |(number, function): (usize, &Function)| {
        let arguments: Vec<String> = function.passings().enumerate().map(argument).collect();
        format!("    case {number}: {}({}); break;\n", entry(function), arguments.join(", "))
    };
    let cases: String = output.functions().iter().enumerate().map(case).collect();
    format!(
        "__kernel void sb_bundle(ulong sb_function, __global uchar *sb_arena) {{
    __global const ulong *sb_at = (__global const ulong *)sb_arena;
    switch (sb_function) {{\n{cases}    }}\n}}\n"
    )
}

/// The part of a driver that builds the OpenCL program at `SB_SOURCE_PATH`, and starts its kernels.
pub(super) fn opencl(output: &Output, toolchain: &Toolchain, is_bundled: bool) -> String {
    let names: String =
        output.functions().iter().map(|function| format!("\"{}\", ", entry(function))).collect();
    let shares = |it: &Function| it.passings().any(|passing| passing == Passing::Count);
    let work_items: String =
        output.functions().iter().map(|it| if shares(it) { "3, " } else { "1, " }).collect();
    let standard = output.source().contains("atomic_load").then(|| "-cl-std=CL3.0".to_owned());
    let options = [Vec::from_iter(standard), toolchain.flags().to_vec()].concat().join(" ");
    let settings = [
        format!("#define SB_NAMES {names}0"),
        format!("#define SB_WORK_ITEMS {work_items}0"),
        format!("#define SB_BUILD_SECONDS {}", toolchain.time_limit.as_secs()),
        format!("#define SB_BUILD_OPTIONS {options:?}"),
    ];
    let calls = match is_bundled {
        true => include_str!("opencl_bundled.c"),
        false => include_str!("opencl_direct.c"),
    };
    [&settings.join("\n"), include_str!("opencl.c"), calls].join("\n")
}
