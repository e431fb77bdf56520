//! Code for a CPU, which is this machine's or an emulator's.

use std::path::Path;

use samebits_emit::{Emitter, MODE_SWITCH, Output, Passing};
use samebits_target::Registers;

use super::{Program, Runner, c_type, entry, wasm};
use crate::toolchain::{is_wasm, launcher};
use crate::{Error, Toolchain};

/// Links C, LLVM IR or Rust with a driver in C, or gives WebAssembly to one in JavaScript.
#[derive(Clone, Copy, Debug)]
pub struct Cpu;

impl Runner for Cpu {
    fn check(&self, emitter: &Emitter, _: &Toolchain) -> Result<(), Error> {
        let target = emitter.target();
        launcher(target, Path::new(""), 1)?;
        if is_wasm(target) { wasm::check(target) } else { Ok(()) }
    }

    fn build(&self, program: &Program) -> Result<(), Error> {
        let (object, adapters) = (program.compile("")?, adapters(&program.output, ""));
        if is_wasm(program.emitter.target()) {
            return wasm::link(program, &adapters, object);
        }
        link(program, &adapters, object)
    }

    fn self_test(&self, emitter: &Emitter, output: &Output) -> (&'static str, String) {
        let parts = [adapters(output, ""), cpu(emitter, false), CAN_ENTER.into()];
        ("cc THIS.c KERNELS.o && ./a.out", parts.join("\n"))
    }
}

pub(super) fn link(program: &Program, adapters: &str, object: &str) -> Result<(), Error> {
    std::fs::write(program.folder().join("calls.c"), adapters)?;
    let hooks = crate::hooks::write(&program.emitter, &program.output, program.folder())?;
    let hooks = Vec::from_iter(hooks.iter().map(String::as_str));
    program
        .link(&cpu(&program.emitter, true), &[&["calls.c", object], &hooks[..], &["-lm"]].concat())
}

/// Whether the machine has a mode. With one bit for both, it cannot flush only inputs or only outputs.
const CAN_ENTER: &str = "#define SB_CAN_ENTER(mode) \\
    ((mode) % 4 == 0 || (SB_FLUSH_OUTPUTS && ((mode) % 4 == 3 || SB_FLUSH_OUTPUTS != SB_FLUSH_INPUTS)))
";

/// For each function, one that takes the address of each argument and then of the result. `repeat` goes before the call.
pub(crate) fn adapters(output: &Output, repeat: &str) -> String {
    let mut text = output.header().replace("#pragma once\n", "");
    for (number, function) in output.functions().iter().enumerate() {
        let argument = |(index, passing)| match passing {
            Passing::Value(element) => format!("*({} *)sb_at[{index}]", c_type(element)),
            Passing::Count | Passing::Length => format!("(size_t)*(uint64_t *)sb_at[{index}]"),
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
            "static void sb_call{number}(void **sb_at) {{ (void)sb_at; {repeat}{}{}({}); }}\n",
            result.unwrap_or_default(),
            entry(function),
            arguments.join(", ")
        );
    }
    let names: String =
        (0..output.functions().len()).map(|number| format!("sb_call{number}, ")).collect();
    text + &format!("void (*const sb_calls[])(void **) = {{{names}0}};\n")
}

/// The part of a driver that calls the adapters. With `<fenv.h>` it also reads the exception flags.
fn cpu(emitter: &Emitter, has_fenv: bool) -> String {
    let is_scalable = emitter.target().registers() == Registers::Scalable;
    let settings = format!(
        "#define SB_SCALABLE {}\n#define SB_HAS_FENV {}",
        u8::from(is_scalable),
        u8::from(has_fenv)
    );
    [&settings, MODE_SWITCH, include_str!("cpu.c")].join("\n")
}
