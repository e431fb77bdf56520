//! C11, with GNU vectors where the compiler has them.

mod dialect;
mod entry;

use crate::c_family::syntax::prototype;
use crate::c_family::{self, File, gnu};
use crate::lines::Lines;
use crate::{Conventions, Error, Function, Platform, Writer, with_barriers};
use dialect::DIALECT;

/// C that defines `sb_get_mode` and `sb_set_mode` for the bits `SB_ROUNDING`, `SB_FLUSH_OUTPUTS` and
/// `SB_FLUSH_INPUTS` of the control register, if `SB_HAS_CONTROL`. It needs `<stdint.h>`.
pub const MODE_SWITCH: &str = include_str!("mode_switch.h");

pub(crate) struct C;

impl Writer for C {
    fn conventions(&self) -> Conventions {
        Conventions { restrict: c_family::restrict, has_calls: true, ..Conventions::new("C") }
    }

    fn source(&self, platform: &Platform, functions: &[Function]) -> Result<String, Error> {
        let mut file = File::new(platform, &DIALECT);
        for function in functions {
            entry::prepare(function, &mut file.helpers);
            let integer_path = file.integer_path(function, Some(&entry::uses_control(function)))?;
            file.notes(function);
            let body = bodies(&mut file, function)?;
            entry::Entry { function, body, integer_path }.write(&mut file.out);
        }
        let machine = machine(platform);
        let mut prelude = vec![include_str!("prelude.h"), &machine];
        prelude
            .extend(functions.iter().any(Function::has_floats).then_some(include_str!("floats.h")));
        Ok(file.finish(functions, &prelude, |order| {
            let name = order.to_string().to_uppercase();
            format!("defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_{name}_ENDIAN__")
        }))
    }
}

/// Writes the body with GNU vectors, if it can have them, and without. Gives its name.
fn bodies(file: &mut File<'_>, function: &Function) -> Result<String, Error> {
    let platform = file.platform;
    let plain = function.definition(function.role(), with_barriers(&function.guarded, platform)?);
    let mask_lanes = gnu::mask_bits(&plain.kernel);
    if mask_lanes.is_some() {
        let kernel = with_barriers(&function.in_registers(platform)?, platform)?;
        file.helpers.define("SB_VECTORS", || include_str!("vectors.h").into());
        file.out.push("#if SB_VECTORS");
        file.define(&function.definition(function.role(), kernel), mask_lanes)?;
        file.out.push("#else");
    }
    file.define(&plain, None)?;
    mask_lanes.inspect(|_| file.out.push("#endif"));
    Ok(plain.symbol)
}

/// Refuses any other machine than the target's, and turns on its features, so that no compiler flag is
/// needed for them.
fn machine(platform: &Platform) -> String {
    let Some(cpu) = platform.cpu() else { return [include_str!("any_machine.h"), HELPER].concat() };
    let (test, name, features) = (&cpu.c_test, &cpu.family, cpu.features.join(","));
    let attribute = match cpu.c_features_test.as_str() {
        told if told.is_empty() || features.is_empty() => "#define SB_TARGET".into(),
        told => format!(
            "#if {told}\n#define SB_TARGET __attribute__((target(\"{features}\")))\n#else\n#define SB_TARGET\n#endif"
        ),
    };
    format!(
        "#if !({test})\n#error \"samebits: this was emitted for {name}; the target minimal builds anywhere\"\n#endif\n\
        #define SB_TRUSTS_VECTORS 1\n{attribute}\n{HELPER}"
    )
}

const HELPER: &str = "#define SB_HELPER static inline SB_UNUSED SB_TARGET\n";

pub(crate) fn header(functions: &[Function]) -> String {
    let mut out = Lines::default();
    out.push("/* Written by samebits. */\n#pragma once\n\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n");
    out.push("#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    for function in functions {
        function.notes.iter().for_each(|note| out.push(format!("/* {note} */")));
        for name in [&function.symbol].into_iter().chain(&function.wrapper) {
            out.push(prototype(&function.params, function.returned, name, &DIALECT) + ";");
        }
    }
    out.push("\n#ifdef __cplusplus\n}\n#endif");
    out.text
}
