//! Code for an OpenCL device.

use std::path::Path;

use samebits_emit::{Emitter, Function, Output, Passing};
use samebits_types::ScalarMode;

use super::{Program, Runner, c_type, entry};
use crate::{Error, Toolchain};

/// Hands OpenCL C to the installed driver.
#[derive(Clone, Copy, Debug)]
pub struct OpenCl {
    /// Whether the kernels are called from one that has them all. That is quicker for many, because a
    /// driver takes most of a second to prepare each kernel that the host starts.
    pub is_bundled: bool,
}

impl Runner for OpenCl {
    fn check(&self, _: &Emitter, _: &Toolchain) -> Result<(), Error> {
        let has_driver = std::fs::read_dir("/etc/OpenCL/vendors")
            .is_ok_and(|mut it| it.next().is_some())
            || std::env::var_os("OCL_ICD_VENDORS").is_some();
        let (tool, package) = match "/usr/include/CL/cl.h" {
            _ if !has_driver => ("an OpenCL driver", "pocl-opencl-icd"),
            header if !Path::new(header).is_file() => (header, "ocl-icd-opencl-dev"),
            _ => return Ok(()),
        };
        Err(Error::MissingTool { tool: tool.into(), package: package.into() })
    }

    fn build(&self, program: &Program) -> Result<(), Error> {
        let (Program { output, toolchain, .. }, folder) = (program, program.folder());
        let bundle = if self.is_bundled { bundle(output) } else { String::new() };
        std::fs::write(folder.join("kernels.cl"), [output.source(), &bundle].concat())?;
        program.link(&opencl(output, toolchain, self.is_bundled), &["-lOpenCL"])
    }

    fn self_test(&self, _: &Emitter, output: &Output) -> (&'static str, String) {
        let settings = "#define SB_CAN_ENTER(mode) 1\n#define SB_SOURCE_PATH sb_source_path\n";
        let part = [settings, &opencl(output, &Toolchain::default(), false)].concat();
        ("cc THIS.c -lOpenCL && ./a.out KERNELS.cl", part)
    }
}

/// An OpenCL kernel that calls any of the others, on arguments that lie in one buffer.
fn bundle(output: &Output) -> String {
    let argument = |(index, passing)| {
        let address = format!("(sb_arena + sb_at[{index}])");
        match passing {
            Passing::Value(ScalarMode::Bool) => format!("*{address}"),
            Passing::Value(element) => format!("*(__global {} *){address}", c_type(element)),
            Passing::Count | Passing::Length => format!("*(__global ulong *){address}"),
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
fn opencl(output: &Output, toolchain: &Toolchain, is_bundled: bool) -> String {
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
