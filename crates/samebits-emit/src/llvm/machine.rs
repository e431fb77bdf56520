//! How LLVM spells a machine, its types and its calling convention.

use samebits_fpenv::DenormalMode;
use samebits_target::Architecture;
use samebits_types::{ByteOrder, F32, F64, Layout, ScalarMode, Type};

use crate::{Passing, Platform};

pub(super) struct Machine<'a> {
    pub platform: &'a Platform,
    pub cpu: Option<&'a Architecture>,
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

impl<'a> Machine<'a> {
    pub fn of(platform: &'a Platform) -> Self {
        let (cpu, order) =
            (platform.cpu(), platform.target().byte_order().unwrap_or(ByteOrder::HOST));
        Self {
            platform,
            cpu,
            order,
            vscale_unit: cpu.map_or(1, |cpu| cpu.llvm_vscale.max(1) as usize),
        }
    }

    pub fn heading(&self) -> String {
        match self.cpu {
            Some(Architecture { llvm_triple, llvm_data_layout, .. }) => {
                format!(
                    "target datalayout = \"{llvm_data_layout}\"\ntarget triple = \"{llvm_triple}\"\n"
                )
            }
            None => format!("target datalayout = \"{:#}\"\n", Layout::Native(self.order)),
        }
    }

    /// The type of a `size_t`. Where its width is not known, a pointer is passed in the same way.
    pub fn size_type(&self) -> String {
        self.cpu.map_or("ptr".into(), |cpu| format!("i{}", cpu.pointer_width))
    }

    /// The constraint of `asm` for a register that holds `ty`, if there surely is one.
    pub fn register(&self, ty: Type) -> Option<&'a str> {
        if !ty.is_vector() && ty.element().float().is_none() {
            return Some("r");
        }
        let (cpu, bytes) = (self.cpu?, ty.size().to_constant()? as u32);
        let place = match ty.is_vector() {
            false => usize::from(bytes == 8),
            true if ty.lanes_at(1) > 1 && cpu.vector_bytes.contains(&bytes) => 2,
            true => return None,
        };
        Some(cpu.constraints[place].as_str()).filter(|it| !it.is_empty())
    }

    /// A function that assembles only for a machine on which the module is right.
    pub fn check(&self, has_floats: bool) -> String {
        let assembly = match self.cpu {
            Some(cpu) => format!(r#""{}", ""()"#, cpu.own_instruction),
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
            _ if element.size() == 4 && self.cpu.is_some_and(|cpu| cpu.sign_extends_u32) => {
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
            Passing::Count | Passing::Length => format!("{} %{name}", self.size_type()),
            Passing::Input(_) | Passing::Output(_) | Passing::Scratch => format!("ptr %{name}"),
        }
    }

    /// The attributes of a function. If it computes with floats, it does so in `mode`.
    pub fn attributes(&self, is_private: bool, mode: Option<DenormalMode>) -> String {
        let floats = mode.map(|mode| {
            // With two units in different modes, LLVM must not assume either.
            let has_two = self.platform.target().vector_mode(F32).is_some_and(|it| it != mode);
            let single = if has_two { r#" "denormal-fp-math-f32"="dynamic,dynamic""# } else { "" };
            // Options of `llc` set these unless a function has. `noimplicitfloat` stops the vectorisers.
            let fast = ["unsafe", "no-nans", "no-infs", "no-signed-zeros", "approx-func"];
            let fast: String = fast.map(|name| format!(r#" "{name}-fp-math"="false""#)).concat();
            // For WebAssembly it makes LLVM 22 copy a vector as an `i128`, and crash.
            let scalar =
                if self.cpu.is_some_and(Architecture::is_wasm) { "" } else { " noimplicitfloat" };
            format!(r#"{scalar} "denormal-fp-math"="{mode}"{single}{fast}"#)
        });
        format!(
            "nounwind{}{}{}",
            if is_private { r#" noinline "samebits-private""# } else { "" },
            floats.unwrap_or_default(),
            self.cpu.map(|cpu| format!(" {}", cpu.llvm_attributes)).unwrap_or_default()
        )
    }
}
