//! Whole files.

use samebits_target::Architecture;
use samebits_types::ByteOrder;

use super::body::Body;
use super::entry::{self, Callees};
use super::gnu;
use super::helpers::Helpers;
use super::syntax::prototype;
use crate::barrier::{is_real, with_barriers};
use crate::definition::{Definition, Role};
use crate::function::Fallback;
use crate::guard::guard;
use crate::lines::Lines;
use crate::software::Software;
use crate::split::split;
use crate::{Emitter, Error, Function, Language};

pub(crate) fn header(functions: &[Function]) -> String {
    let mut out = Lines::default();
    out.push("/* Written by samebits. */\n#pragma once\n\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n");
    out.push("#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    for function in functions {
        function.notes.iter().for_each(|note| out.push(format!("/* {note} */")));
        for name in [&function.symbol].into_iter().chain(&function.wrapper) {
            out.push(prototype(&function.params, function.returned, name, false) + ";");
        }
    }
    out.push("\n#ifdef __cplusplus\n}\n#endif");
    out.text
}

/// A source file, while its functions are written.
pub(super) struct File<'a> {
    pub emitter: &'a Emitter,
    pub helpers: Helpers,
    pub software: Software,
    pub out: Lines,
}

pub(crate) fn source(emitter: &Emitter, functions: &[Function]) -> Result<String, Error> {
    let is_opencl = emitter.language == Language::OpenCl;
    let (helpers, software) = (Helpers::new(is_opencl), Software::new(emitter.language));
    let mut file = File { emitter, helpers, software, out: Lines::default() };
    functions.iter().try_for_each(|function| file.function(function))?;

    let has_floats =
        |it: &Function| it.guarded.nodes().any(|(_, node)| is_real(node.ty().element()));
    let order =
        emitter.target.byte_order().filter(|_| functions.iter().any(Function::depends_on_order));
    let name = crate::names::plain_text(emitter.target.name());
    let parts = [
        Some(format!("/* Written by samebits for the target {name}. */\n")),
        Some(if is_opencl { include_str!("opencl.h") } else { include_str!("prelude.h") }.into()),
        (!is_opencl).then(|| machine(emitter.machine())),
        (!is_opencl && functions.iter().any(has_floats)).then(|| include_str!("floats.h").into()),
        order.map(|order| order_check(order, is_opencl)),
        Some(file.helpers.finish()),
    ];
    Ok(parts.into_iter().flatten().collect::<Vec<_>>().join("\n") + &file.out.text)
}

impl File<'_> {
    fn function(&mut self, function: &Function) -> Result<(), Error> {
        entry::prepare(function, &mut self.helpers);
        let falls_back = function.needs_mode() && function.fallback == Some(Fallback::Software);
        let software = falls_back.then(|| self.integer_path(function)).transpose()?;
        self.out.push("");
        function.notes.iter().for_each(|note| self.out.push(format!("/* {note} */")));
        let callees = Callees { body: self.bodies(function)?, software };
        if let Some(name) = function.entry() {
            self.out.push("");
            entry::write(function, name, &callees, self.helpers.is_opencl, &mut self.out);
        }
        Ok(())
    }

    /// Writes the body with GNU vectors, if it can have them, and without. Gives its name.
    fn bodies(&mut self, function: &Function) -> Result<String, Error> {
        let plain = function
            .definition(function.role(), with_barriers(&function.guarded, self.emitter.language)?);
        let mask_lanes = gnu::mask_bits(&plain.kernel).filter(|_| !self.helpers.is_opencl);
        if mask_lanes.is_some() {
            let emitter = self.emitter;
            let kernel = match split(function.kernel(), gnu::register_bytes(emitter))? {
                Some(parts) => with_barriers(
                    &guard(&parts, emitter.language, emitter.machine())?,
                    emitter.language,
                )?,
                None => plain.kernel.clone(),
            };
            self.helpers.define("SB_VECTORS", || include_str!("vectors.h").into());
            self.out.push("#if SB_VECTORS");
            Body::write(self, &function.definition(function.role(), kernel), mask_lanes)?;
            self.out.push("#else");
        }
        Body::write(self, &plain, None)?;
        mask_lanes.inspect(|_| self.out.push("#endif"));
        Ok(plain.symbol)
    }

    /// Writes the probe and the integer path of `function`, and gives their names.
    fn integer_path(&mut self, function: &Function) -> Result<(String, String), Error> {
        let written = self.software.definitions.len();
        let probe = self.software.add(&function.guarded)?;
        let path = function.definition(Role::Software, function.guarded.clone());
        let routines: Vec<Definition> = self.software.definitions[written..].to_vec();
        self.out.push("\n/* For a machine whose float mode is wrong, and cannot be set. */");
        // Routines are shared only by functions of one mode, and so of one condition.
        let is_optional = !self.helpers.is_opencl;
        if is_optional {
            self.out.push(format!("#if !({})", entry::uses_control(function)));
        }
        routines.iter().chain([&path]).try_for_each(|it| Body::write(self, it, None))?;
        if is_optional {
            self.out.push("#endif");
        }
        Ok((probe, path.symbol))
    }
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
    format!(
        "#if {is_wrong}\n#error \"samebits: this was lowered for a {order}-endian machine\"\n#endif\n"
    )
}

/// Refuses any other machine than `architecture`, and turns on the instructions of an x86 level, so
/// that no compiler flag is needed for them.
fn machine(architecture: Option<Architecture>) -> String {
    use Architecture::*;
    const V3: &str = "avx2,fma,bmi,bmi2,f16c,lzcnt,movbe";
    let (test, name) = match architecture {
        Some(X86_64 | X86_64V3 | X86_64V4) => ("defined(__x86_64__) || defined(_M_X64)", "x86-64"),
        Some(Aarch64 | Aarch64Sve) => ("defined(__aarch64__) || defined(_M_ARM64)", "AArch64"),
        Some(Armv7Neon) => ("defined(__arm__)", "32-bit Arm"),
        Some(Riscv64V) => ("defined(__riscv)", "RISC-V"),
        Some(S390x) => ("defined(__s390x__)", "s390x"),
        _ => ("", ""),
    };
    let check = match architecture {
        Some(_) => format!(
            "#if !({test})\n#error \"samebits: this was emitted for {name}; the target minimal builds anywhere\"\n#endif\n\
            #define SB_TRUSTS_VECTORS 1"
        ),
        None => include_str!("any_machine.h").trim_end().into(),
    };
    let features = match architecture {
        Some(X86_64V3) => Some(("SB_GNU", V3.into())),
        Some(X86_64V4) => {
            Some(("SB_GNU", format!("{V3},avx512f,avx512bw,avx512cd,avx512dq,avx512vl")))
        }
        // `-mfpmath=neon` would move scalar arithmetic to a unit that always flushes.
        None | Some(Armv7Neon) => {
            Some(("defined(__clang__) && defined(__arm__)", "no-neonfp".into()))
        }
        _ => None,
    };
    let target = features.map_or("#define SB_TARGET".into(), |(test, features): (_, String)| {
        format!("#if {test}\n#define SB_TARGET __attribute__((target(\"{features}\")))\n#else\n#define SB_TARGET\n#endif")
    });
    format!("{check}\n{target}\n#define SB_HELPER static inline SB_UNUSED SB_TARGET\n")
}
