//! CUDA C++. Each kernel becomes a device function, and a kernel that the host can launch.

mod ptx;

use std::collections::HashSet;

use samebits_fpenv::DenormalMode;
use samebits_target::{Registers, Target};
use samebits_types::{BOOL, ByteOrder};

use crate::c_family::syntax::{call, prototype, type_name};
use crate::c_family::{self, Dialect, File};
use crate::lines::joined;
use crate::names::starts_with_any;
use crate::prepare::definition::{Definition, Role};
use crate::{Conventions, Error, Function, Platform, Writer, with_barriers};

pub(crate) struct Cuda;

impl Writer for Cuda {
    fn conventions(&self) -> Conventions {
        Conventions {
            restrict,
            reserves,
            runs_on_cpu: false,
            has_calls: true,
            has_float_modes: false,
            keeps_unmapped: true,
            ..Conventions::new("CUDA")
        }
    }

    fn source(&self, platform: &Platform, functions: &[Function]) -> Result<String, Error> {
        if let (false, [first, ..]) =
            (platform.target().architecture().is_none_or(|it| it.is_cuda()), functions)
        {
            return Err(Error::unsupported(first.kernel(), "CUDA is for the target `cuda`"));
        }
        let mut file = File::new(platform, &DIALECT);
        let mut taken = HashSet::from_iter(
            functions
                .iter()
                .flat_map(|it| [it.symbol.clone(), it.wrapper.clone().unwrap_or_default()]),
        );
        for function in functions {
            file.notes(function);
            let device = device_function(function, platform, &mut taken)?;
            file.define(&device, None)?;
            let (is_shared, run) = if function.unmapped.is_some() {
                let body =
                    function.definition(Role::Private, with_barriers(&function.guarded, platform)?);
                file.out.push("");
                file.define(&body, None)?;
                (function.maps, call(function, &body.symbol))
            } else {
                let result = if device.returned.is_some() { "*result0 = " } else { "" };
                (
                    false,
                    format!(
                        "{result}{}({})",
                        device.symbol,
                        joined(device.params.iter().map(|it| &it.0))
                    ),
                )
            };
            for name in [&function.symbol].into_iter().chain(&function.wrapper) {
                let out = &mut file.out;
                out.push(if is_shared {
                    "\n/* The threads share the work. */"
                } else {
                    "\n/* One thread does the work. */"
                });
                out.open(format!(
                    "SB_GLOBAL {}",
                    prototype(&function.params, None, name, &DIALECT)
                ));
                out.push(format!(
                    "if (!SB_IS_IDLE{}) {run};",
                    if is_shared { "" } else { " && SB_THREAD == 0" }
                ));
                out.close();
            }
        }
        Ok(file.finish(functions, &[include_str!("prelude.h")], |order| {
            u8::from(order == ByteOrder::Big).to_string()
        }))
    }
}

/// The function of one call, which returns a lone scalar result as C's does.
fn device_function(
    function: &Function,
    platform: &Platform,
    taken: &mut HashSet<String>,
) -> Result<Definition, Error> {
    let one = function.unmapped.as_deref().unwrap_or(function);
    let mut definition = one.definition(Role::Public, with_barriers(&one.guarded, platform)?);
    definition.symbol = format!("{}_device", function.symbol);
    while !taken.insert(definition.symbol.clone()) {
        definition.symbol.push('_');
    }
    if let &[only] = definition.kernel.results()
        && !only.is_vector()
    {
        definition.params.pop();
        definition.returned = Some(only.element());
    }
    Ok(definition)
}

fn restrict(target: Target) -> Target {
    c_family::restrict(target)
        .with_denormal_modes(&[DenormalMode::IEEE])
        .with_registers(Registers::Fixed(32))
}

const PREFIXES: &str = "atomic cuda make_ surf tex CUDA";

/// What CUDA's headers declare beyond C's library.
fn reserves(name: &str) -> bool {
    let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let mut types =
        "char uchar short ushort int uint long ulong longlong ulonglong float double dim"
            .split(' ');
    let stems = [name, name.strip_suffix('f').unwrap_or(name)];
    include_str!("names.txt").split_whitespace().any(|word| stems.contains(&word))
        || types.any(|it| it == element)
        || starts_with_any(name, PREFIXES)
}

const DIALECT: Dialect = Dialect {
    public: "static inline SB_DEVICE",
    private: "SB_PRIVATE",
    hook: "extern \"C\" SB_DEVICE ",
    global: "",
    count: "size_t",
    passed_bool: BOOL,
    bool_and: "&",
    tables: "static SB_DEVICE const",
    has_double_literals: false,
    has_nontemporal_accesses: false,
    faults_if_unaligned: true,
    work_items: Some(["SB_THREAD", "SB_THREADS"]),
    prologue: |_, _| None,
    barrier: ptx::barrier,
    operation: ptx::operation,
    math: |_, op, _| unreachable!("`{op}` is an instruction"),
    copy: |_, size, stores| match stores {
        true => format!("memcpy((void *)address, &x, {size});"),
        false => format!("memcpy(&x, (void *)address, {size});"),
    },
    atomic: |word| Some(type_name(word.into())),
    atomics: include_str!("atomic.h"),
    has_private_atomics: false,
};
