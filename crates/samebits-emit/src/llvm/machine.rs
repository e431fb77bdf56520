//! How LLVM spells a machine, its types and its calling convention.

use samebits_fpenv::{Denormal, DenormalMode, DenormalModes};
use samebits_target::{Architecture, Target};
use samebits_types::{ByteOrder, F32, F64, Layout, ScalarMode, Type};

use crate::lines::joined;
use crate::{Error, Function, Passing};

pub(super) struct Machine {
    pub architecture: Option<Architecture>,
    order: ByteOrder,
    /// LLVM's vscale for a register of 128 bits.
    pub vscale_unit: usize,
}

pub(super) fn element_type(element: ScalarMode) -> String {
    match element {
        ScalarMode::Float(F32) => "float".into(),
        ScalarMode::Float(F64) => "double".into(),
        ScalarMode::Pointer(_) => "ptr".into(),
        _ => format!("i{}", element.precision()),
    }
}

impl Machine {
    pub fn of(target: &Target) -> Self {
        let architecture = target.architecture();
        Self {
            architecture,
            order: target.byte_order().unwrap_or(ByteOrder::HOST),
            vscale_unit: if architecture == Some(Architecture::Riscv64V) { 2 } else { 1 },
        }
    }

    /// The triple, the data layout and the attributes that choose the instructions.
    fn names(&self) -> Option<[&'static str; 3]> {
        const X86: &str =
            "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
        const AARCH64: &str = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32";
        Some(match self.architecture? {
            Architecture::X86_64 => ["x86_64-unknown-linux-gnu", X86, r#""target-cpu"="x86-64""#],
            Architecture::X86_64V3 => {
                ["x86_64-unknown-linux-gnu", X86, r#""target-cpu"="x86-64-v3""#]
            }
            Architecture::X86_64V4 => [
                "x86_64-unknown-linux-gnu",
                X86,
                r#""target-cpu"="x86-64-v4" "min-legal-vector-width"="512""#,
            ],
            Architecture::Aarch64 => {
                ["aarch64-unknown-linux-gnu", AARCH64, r#""target-features"="+neon""#]
            }
            Architecture::Aarch64Sve => [
                "aarch64-unknown-linux-gnu",
                AARCH64,
                r#"vscale_range(1,16) "target-features"="+neon,+sve""#,
            ],
            Architecture::Armv7Neon => [
                "armv7-unknown-linux-gnueabihf",
                "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
                r#""target-features"="+neon,+vfp4""#,
            ],
            Architecture::Riscv64V => [
                "riscv64-unknown-linux-gnu",
                "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
                r#"vscale_range(2,1024) "target-features"="+m,+a,+f,+d,+c,+v""#,
            ],
            Architecture::S390x => [
                "s390x-unknown-linux-gnu",
                "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
                r#""target-cpu"="z14""#,
            ],
            _ => return None,
        })
    }

    pub fn heading(&self) -> String {
        match self.names() {
            Some([triple, layout, _]) => {
                format!("target datalayout = \"{layout}\"\ntarget triple = \"{triple}\"\n")
            }
            None => format!("target datalayout = \"{:#}\"\n", Layout::Native(self.order)),
        }
    }

    pub fn is_x86(&self) -> bool {
        matches!(
            self.architecture,
            Some(Architecture::X86_64 | Architecture::X86_64V3 | Architecture::X86_64V4)
        )
    }

    pub fn size_type(&self) -> &'static str {
        if self.architecture == Some(Architecture::Armv7Neon) { "i32" } else { "i64" }
    }

    /// `element` with the lanes of `shape`, times `factor`.
    pub fn shaped(&self, shape: Type, factor: usize, element: &str) -> String {
        match shape.lanes_at(1) * factor {
            _ if !shape.is_vector() => element.into(),
            lanes if shape.is_scalable() => {
                format!("<vscale x {} x {element}>", lanes / self.vscale_unit)
            }
            lanes => format!("<{lanes} x {element}>"),
        }
    }

    /// What a function returns, with the extension that C callers count on.
    fn returned(&self, function: &Function) -> String {
        let Some(element) = function.returned else { return "void".into() };
        let extension = match element {
            _ if element.size() == 8 || element == F32.into() => "",
            _ if element.size() == 4 && self.architecture == Some(Architecture::Riscv64V) => {
                "signext "
            }
            ScalarMode::Int(int) if int.is_signed() => "signext ",
            _ => "zeroext ",
        };
        format!("{extension}{}", element_type(element))
    }

    fn params(&self, function: &Function) -> String {
        joined(function.params.iter().map(|(name, passing)| match *passing {
            Passing::Value(element) => format!("{} %{name}", element_type(element)),
            Passing::Count => format!("{} %{name}", self.size_type()),
            Passing::Input(_) | Passing::Output(_) => format!("ptr %{name}"),
        }))
    }

    /// The head of a function. Only f32 may have an override among `modes`.
    pub fn definition(&self, function: &Function, name: &str, modes: DenormalModes) -> String {
        let single = modes
            .overrides()
            .map(|(_, mode)| format!(" \"denormal-fp-math-f32\"=\"{mode}\""))
            .collect::<String>();
        let mode = modes.general();
        let instructions = self.names().map(|names| format!(" {}", names[2])).unwrap_or_default();
        let (returned, params) = (self.returned(function), self.params(function));
        format!(
            "define {returned} @{name}({params}) nounwind \"denormal-fp-math\"=\"{mode}\"{single}{instructions} {{\nentry:\n"
        )
    }

    /// The twin of `function` that sets its mode. It calls through an opaque pointer, so that no
    /// arithmetic can move out of the mode.
    pub fn wrapper(&self, function: &Function, name: &str) -> Result<String, Error> {
        let (word, get, set, outputs, inputs) = match self.architecture {
            _ if self.is_x86() => {
                ("i32", "stmxcsr ($1); movl ($1), $0", "movl $0, ($1); ldmxcsr ($1)", 0x8000, 0x40)
            }
            Some(Architecture::Aarch64 | Architecture::Aarch64Sve) => {
                ("i64", "mrs $0, fpcr", "msr fpcr, $0", 1 << 24, 1 << 24)
            }
            Some(Architecture::Armv7Neon) => {
                ("i32", "vmrs $0, fpscr", "vmsr fpscr, $0", 1 << 24, 1 << 24)
            }
            _ => {
                return Err(Error::unsupported(
                    function.kernel(),
                    "there is no known way to set this target's denormal mode",
                ));
            }
        };
        let (mode, all): (_, i32) = (function.mode(), outputs | inputs);
        let wanted = [(mode.output, outputs), (mode.input, inputs)]
            .into_iter()
            .filter(|part| part.0 != Denormal::Ieee)
            .fold(0, |bits, part| bits | part.1);
        let switch = |step: &str, bits: &str| {
            format!(
                "  %{step} = call {word} asm sideeffect \"{get}\", \"=r,r,~{{memory}}\"(ptr %scratch)\n  %{step}.kept = and {word} %{step}, {}\n  %{step}.set = or {word} %{step}.kept, {bits}\n  call void asm sideeffect \"{set}\", \"r,r,~{{memory}}\"({word} %{step}.set, ptr %scratch)\n",
                !all
            )
        };
        let (result, returned) = function.returned.map_or(("", "void".into()), |element| {
            ("%result = ", element_type(element) + " %result")
        });
        Ok([
            format!(
                "\n{}  %scratch = alloca i32\n",
                self.definition(function, name, DenormalMode::DYNAMIC.into())
            ),
            format!("  %callee = call ptr asm \"\", \"=r,0\"(ptr @{})\n", function.symbol),
            switch("before", &wanted.to_string()),
            format!(
                "  %saved = and {word} %before, {all}\n  {result}call {} %callee({})\n",
                self.returned(function),
                self.params(function)
            ),
            switch("after", "%saved"),
            format!("  ret {returned}\n}}\n"),
        ]
        .concat())
    }
}
