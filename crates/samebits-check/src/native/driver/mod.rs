//! The source of the program that answers calls of emitted code.

use samebits_emit::{Emitter, Function, MODE_SWITCH, Output, Passing};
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

/// For each function, one that takes the address of each argument and then of the result.
pub(super) fn adapters(output: &Output) -> String {
    let mut text = "#include \"kernels.h\"\n".to_owned();
    for (number, function) in output.functions().iter().enumerate() {
        let argument = |(index, passing)| match passing {
            Passing::Value(element) => format!("*({} *)sb_at[{index}]", c_type(element)),
            Passing::Count => format!("(size_t)*(uint64_t *)sb_at[{index}]"),
            _ => format!("sb_at[{index}]"),
        };
        let arguments: Vec<String> = function.passings().enumerate().map(argument).collect();
        let result = function
            .returned()
            .map(|element| format!("*({} *)sb_at[{}] = ", c_type(element), arguments.len()));
        text += &format!(
            "static void sb_call{number}(void **sb_at) {{ {}{}({}); }}\n",
            result.unwrap_or_default(),
            function.symbol(),
            arguments.join(", ")
        );
    }
    let names: String =
        (0..output.functions().len()).map(|number| format!("sb_call{number}, ")).collect();
    text + &format!("void (*const sb_calls[])(void **) = {{{names}0}};\n")
}

pub(super) fn cpu() -> String {
    let calls = "extern void (*const sb_calls[])(void **);";
    [include_str!("main.c"), MODE_SWITCH, calls, include_str!("cpu.c")].join("\n")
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
        format!("    case {number}: {}({}); break;\n", function.symbol(), arguments.join(", "))
    };
    let cases: String = output.functions().iter().enumerate().map(case).collect();
    format!(
        "__kernel void sb_bundle(ulong sb_function, __global uchar *sb_arena) {{
    __global const ulong *sb_at = (__global const ulong *)sb_arena;
    switch (sb_function) {{\n{cases}    }}\n}}\n"
    )
}

pub(super) fn opencl(
    emitter: &Emitter,
    output: &Output,
    toolchain: &Toolchain,
    is_bundled: bool,
) -> String {
    let names: String =
        output.functions().iter().map(|function| format!("\"{}\", ", function.symbol())).collect();
    let options = if output.source().contains("atomic_load") { "-cl-std=CL3.0" } else { "" };
    let settings = [
        format!("#define SB_NAMES {names}0"),
        format!("#define SB_WORK_ITEMS {}", if emitter.lowering().maps() { 3 } else { 1 }),
        format!("#define SB_BUILD_SECONDS {}", toolchain.time_limit.as_secs()),
        format!("#define SB_BUILD_OPTIONS \"{options}\""),
    ];
    let calls = match is_bundled {
        true => include_str!("opencl_bundled.c"),
        false => include_str!("opencl_direct.c"),
    };
    [include_str!("main.c"), &settings.join("\n"), include_str!("opencl.c"), calls].join("\n")
}
