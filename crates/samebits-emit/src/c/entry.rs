//! The function that a user calls. It runs the body in the right mode, whatever its caller's is.

use samebits_fpenv::{Denormal, DenormalMode};

use super::MODE_SWITCH;
use super::dialect::DIALECT;
use crate::Function;
use crate::c_family::helpers::Helpers;
use crate::c_family::syntax::{call, prototype, tail_call, type_name};
use crate::lines::Lines;
use crate::prepare::function::Fallback;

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
    if function.needs_mode() {
        helpers.define("sb_set_mode", || MODE_SWITCH.into());
        if function.fallback == Some(Fallback::Fenv) {
            let test = uses_control(function);
            helpers.define(&test, || format!("#if !({test})\n#include <fenv.h>\n#endif"));
        }
    }
}

pub(super) struct Entry<'a> {
    pub function: &'a Function,
    pub body: String,
    /// The names of the probe and the integer path.
    pub integer_path: Option<[String; 2]>,
}

impl Entry<'_> {
    /// Writes it, unless the body itself is right in any mode.
    pub fn write(&self, out: &mut Lines) {
        let (function, Function { params, returned, .. }) = (self.function, self.function);
        let Some(name) = function.entry() else { return };
        out.push("");
        // Inlined, the body could move past a change of mode in the caller.
        out.open(format!("SB_PUBLIC SB_NOINLINE {}", prototype(params, *returned, name, &DIALECT)));
        if function.needs_mode() {
            out.directive(format!("#if {}", uses_control(function)));
            self.set_control(out);
            out.directive("#else");
            self.fall_back(out);
            out.directive("#endif");
        } else {
            out.push(tail_call(function, &self.body));
        }
        out.close();
    }

    /// Calls the body between two statements.
    fn between(&self, before: &str, after: &str, out: &mut Lines) {
        let Function { params, returned, .. } = self.function;
        out.push(
            "/* Through a volatile pointer, so that no arithmetic can move out of the mode. */",
        );
        let pointer = prototype(params, *returned, "(*volatile sb_call)", &DIALECT);
        out.push(format!("{pointer} = {};", self.body));
        out.push(before);
        let result = returned.map(|element| format!("const {} sb_result = ", type_name(element)));
        out.push(format!("{}{};", result.as_deref().unwrap_or(""), call(self.function, "sb_call")));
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
            tail_call(self.function, &self.body)
        ));
        self.between("sb_set_mode(sb_bits, sb_wanted);", "sb_set_mode(sb_bits, sb_found);", out);
    }

    fn fall_back(&self, out: &mut Lines) {
        let mode = self.function.mode();
        if let Some([probe, software]) = &self.integer_path {
            out.push(format!("if ({probe}()) {}", tail_call(self.function, &self.body)));
            out.push(tail_call(self.function, software));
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
