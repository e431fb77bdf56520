//! The function that a user calls. It runs the body in the right mode, whatever its caller's is.

use samebits_fpenv::{Denormal, DenormalMode};

use super::MODE_SWITCH;
use super::helpers::Helpers;
use super::syntax::{prototype, type_name};
use crate::Function;
use crate::function::Fallback;
use crate::lines::{Lines, joined};

/// The names that an entry calls.
pub(super) struct Callees {
    pub body: String,
    /// The probe and the integer path.
    pub software: Option<(String, String)>,
}

/// The preprocessor's test of whether the control register is used to set the mode of `function`.
pub(super) fn uses_control(function: &Function) -> String {
    let DenormalMode { output, input } = function.mode();
    let has_mode = match (output, input) {
        (Denormal::PositiveZero, _) | (_, Denormal::PositiveZero) => " && 0",
        _ if output != input => " && SB_FLUSH_OUTPUTS != SB_FLUSH_INPUTS",
        (Denormal::PreserveSign, _) => " && SB_FLUSH_OUTPUTS",
        _ => "",
    };
    format!(
        "SB_HAS_CONTROL{has_mode}{}",
        if function.fallback.is_some() { " && SB_GNU" } else { "" }
    )
}

/// Defines what the entry of `function` needs.
pub(super) fn prepare(function: &Function, helpers: &mut Helpers) {
    if function.needs_mode() && !helpers.is_opencl {
        helpers.define("sb_set_mode", || MODE_SWITCH.into());
        if function.fallback == Some(Fallback::Fenv) {
            let test = uses_control(function);
            helpers.define(&test, || format!("#if !({test})\n#include <fenv.h>\n#endif"));
        }
    }
}

pub(super) fn write(
    function: &Function,
    name: &str,
    callees: &Callees,
    is_opencl: bool,
    out: &mut Lines,
) {
    let entry = Entry { function, callees };
    // Inlined, the body could move past a change of mode in the caller.
    let head = if is_opencl { "__kernel" } else { "SB_PUBLIC SB_NOINLINE" };
    out.open(format!("{head} {}", prototype(&function.params, function.returned, name, is_opencl)));
    if !function.needs_mode() {
        out.push(entry.tail_call(&callees.body));
    } else if is_opencl {
        entry.fall_back(out);
    } else {
        out.directive(format!("#if {}", uses_control(function)));
        entry.set_control(out);
        out.directive("#else");
        entry.fall_back(out);
        out.directive("#endif");
    }
    out.close();
}

struct Entry<'a> {
    function: &'a Function,
    callees: &'a Callees,
}

impl Entry<'_> {
    fn call(&self, callee: &str) -> String {
        format!("{callee}({})", joined(self.function.params.iter().map(|param| &param.0)))
    }

    fn tail_call(&self, callee: &str) -> String {
        match self.function.returned {
            Some(_) => format!("return {};", self.call(callee)),
            None => format!("{{ {}; return; }}", self.call(callee)),
        }
    }

    /// Calls the body between two statements.
    fn between(&self, before: &str, after: &str, out: &mut Lines) {
        let Function { params, returned, .. } = self.function;
        out.push(
            "/* Through a volatile pointer, so that no arithmetic can move out of the mode. */",
        );
        let pointer = prototype(params, *returned, "(*volatile sb_call)", false);
        out.push(format!("{pointer} = {};", self.callees.body));
        out.push(before);
        let result = returned.map(|element| format!("const {} sb_result = ", type_name(element)));
        out.push(format!("{}{};", result.as_deref().unwrap_or(""), self.call("sb_call")));
        out.push(after);
        result.inspect(|_| out.push("return sb_result;"));
    }

    fn set_control(&self, out: &mut Lines) {
        let mode = self.function.mode();
        let parts = [(mode.output, "SB_FLUSH_OUTPUTS"), (mode.input, "SB_FLUSH_INPUTS")];
        let union = |first, is_in: fn(Denormal) -> bool| {
            let bits = parts.iter().filter(|part| is_in(part.0)).map(|part| part.1);
            std::iter::once(first).chain(bits).collect::<Vec<_>>().join(" | ")
        };
        out.push(format!(
            "const sb_control sb_bits = {}, sb_wanted = {};",
            union("SB_ROUNDING", |part| part != Denormal::Dynamic),
            union("0", |part| part == Denormal::PreserveSign)
        ));
        out.push("const sb_control sb_found = sb_get_mode(sb_bits);");
        out.push(format!(
            "if (!SB_RARELY(sb_found != sb_wanted)) {}",
            self.tail_call(&self.callees.body)
        ));
        self.between("sb_set_mode(sb_bits, sb_wanted);", "sb_set_mode(sb_bits, sb_found);", out);
    }

    fn fall_back(&self, out: &mut Lines) {
        let mode = self.function.mode();
        if let Some((probe, software)) = &self.callees.software {
            out.push(format!("if ({probe}()) {}", self.tail_call(&self.callees.body)));
            out.push(self.tail_call(software));
        } else if self.function.fallback == Some(Fallback::Fenv) {
            let set =
                if mode.is_dynamic() { "fesetround(FE_TONEAREST)" } else { "fesetenv(FE_DFL_ENV)" };
            out.push("fenv_t sb_found;");
            self.between(&format!("fegetenv(&sb_found), {set};"), "feupdateenv(&sb_found);", out);
        } else {
            out.directive(format!(
                "#error \"samebits: there is no way to set the denormal mode {mode} here\""
            ));
        }
    }
}
