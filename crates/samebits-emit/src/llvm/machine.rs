//! How LLVM spells a machine, its types and its calling convention.

use samebits_fpenv::DenormalMode;
use samebits_target::{Architecture, Target};
use samebits_types::{ByteOrder, F32, F64, Layout, ScalarMode, Type};

use crate::Passing;

pub(super) struct Machine {
    pub architecture: Option<Architecture>,
    pub order: ByteOrder,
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

    /// The type of a `size_t`. Where its width is not known, a pointer is passed in the same way.
    pub fn size_type(&self) -> &'static str {
        match self.architecture {
            Some(Architecture::Armv7Neon) => "i32",
            Some(_) => "i64",
            None => "ptr",
        }
    }

    /// The constraint of `asm` for a register that holds `ty`, if there surely is one.
    pub fn register(&self, ty: Type) -> Option<&'static str> {
        use Architecture::*;
        if !ty.is_vector() && ty.element().float().is_none() {
            return Some("r");
        }
        let bytes = ty.size().to_constant().filter(|_| !ty.is_vector() || ty.lanes_at(1) > 1)?;
        match (self.architecture?, ty.is_vector(), bytes) {
            (X86_64 | X86_64V3, false, _)
            | (X86_64 | X86_64V3, true, 16)
            | (X86_64V3, true, 32) => Some("x"),
            (X86_64V4, false, _) | (X86_64V4, true, 16 | 32 | 64) => Some("v"),
            (Aarch64 | Aarch64Sve, false, _) | (Aarch64 | Aarch64Sve, true, 8 | 16) => Some("w"),
            (Armv7Neon, false, 4) => Some("t"),
            (Armv7Neon, _, 8 | 16) => Some("w"),
            (Riscv64V | S390x, false, _) => Some("f"),
            (S390x, true, 16) => Some("v"),
            _ => None,
        }
    }

    /// A function that assembles only for a machine on which the module is right.
    pub fn check(&self, has_floats: bool) -> String {
        use Architecture::*;
        let instruction = |text: &str| format!(r#""{text}", ""()"#);
        let assembly = match self.architecture {
            Some(X86_64 | X86_64V3 | X86_64V4) => instruction("movq %rax, %rax"),
            Some(Aarch64 | Aarch64Sve) => instruction("orr x0, x0, xzr"),
            Some(Armv7Neon) => instruction("vmov.f32 s0, s0"),
            Some(Riscv64V) => instruction("addiw a0, a0, 0"),
            Some(S390x) => instruction("lgr %r0, %r0"),
            // Of the machines that LLVM knows, only those with extended precision align a double so little.
            _ if has_floats => concat!(
                r#"".if ${0:c} < 8\0A.error \22samebits: x87 quiets NaNs; build for x86-64\22\0A.endif", "#,
                r#""i"(i32 ptrtoint (ptr getelementptr ({ i8, double }, ptr null, i32 0, i32 1) to i32))"#
            )
            .into(),
            _ => return String::new(),
        };
        format!(
            "\n; This is never called. It fails to assemble for a machine that this module is not for.\n\
            define internal void @sb_check_machine() {} {{\n  call void asm sideeffect {assembly}\n  ret void\n}}\n\
            @llvm.compiler.used = appending global [1 x ptr] [ptr @sb_check_machine], section \"llvm.metadata\"\n",
            self.attributes(true, None)
        )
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

    /// How a function returns a scalar, with the extension that C callers count on.
    pub fn returned(&self, returned: Option<ScalarMode>) -> String {
        let Some(element) = returned else { return "void".into() };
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

    /// A parameter, with its type.
    pub fn param(&self, (name, passing): &(String, Passing)) -> String {
        match *passing {
            Passing::Value(element) => format!("{} %{name}", element_type(element)),
            Passing::Count => format!("{} %{name}", self.size_type()),
            Passing::Input(_) | Passing::Output(_) => format!("ptr %{name}"),
        }
    }

    /// The attributes of a function. If it computes with floats, it does so in `mode`.
    pub fn attributes(&self, is_private: bool, mode: Option<DenormalMode>) -> String {
        let floats = mode.map(|mode| {
            // With two units in different modes, LLVM must not assume either.
            let has_two = self.architecture == Some(Architecture::Armv7Neon)
                && mode != DenormalMode::PRESERVE_SIGN;
            let single = if has_two { r#" "denormal-fp-math-f32"="dynamic,dynamic""# } else { "" };
            // Options of `llc` set these unless a function has. `noimplicitfloat` stops the vectorisers.
            let fast = ["unsafe", "no-nans", "no-infs", "no-signed-zeros", "approx-func"];
            let fast: String = fast.map(|name| format!(r#" "{name}-fp-math"="false""#)).concat();
            format!(r#" noimplicitfloat "denormal-fp-math"="{mode}"{single}{fast}"#)
        });
        format!(
            "nounwind{}{}{}",
            if is_private { r#" noinline "samebits-private""# } else { "" },
            floats.unwrap_or_default(),
            self.names().map(|names| format!(" {}", names[2])).unwrap_or_default()
        )
    }
}
