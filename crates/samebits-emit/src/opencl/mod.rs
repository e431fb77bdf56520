//! OpenCL C.

use samebits_fpenv::DenormalMode;
use samebits_graph::{Op, OpSet};
use samebits_target::{Registers, Target};
use samebits_types::{ByteOrder, F32, ScalarMode, U8};

use crate::c_family::helpers::Helpers;
use crate::c_family::syntax::{prototype, tail_call, type_name};
use crate::c_family::{self, Dialect, File};
use crate::names::starts_with_any;
use crate::{Conventions, Error, Function, Platform, Writer, is_barrier, with_barriers};

pub(crate) struct OpenCl;

impl Writer for OpenCl {
    fn conventions(&self) -> Conventions {
        Conventions {
            restrict,
            reserves,
            runs_on_cpu: false,
            has_calls: true,
            ..Conventions::new("OpenCL C")
        }
    }

    fn source(&self, platform: &Platform, functions: &[Function]) -> Result<String, Error> {
        let mut file = File::new(platform, &DIALECT);
        for function in functions {
            let integer_path = file.integer_path(function, None)?;
            file.notes(function);
            let body =
                function.definition(function.role(), with_barriers(&function.guarded, platform)?);
            file.define(&body, None)?;
            let Some(name) = function.entry() else { continue };
            let (out, call) = (&mut file.out, |callee| tail_call(function, callee));
            out.push("");
            out.open(format!("__kernel {}", prototype(&function.params, None, name, &DIALECT)));
            if let Some([probe, path]) = &integer_path {
                out.push(format!("if ({probe}()) {}", call(&body.symbol)));
                out.push(call(path));
            } else {
                out.push(call(&body.symbol));
            }
            out.close();
        }
        Ok(file.finish(functions, &[include_str!("prelude.h")], |order| {
            format!(
                "{}defined(__ENDIAN_LITTLE__)",
                if order == ByteOrder::Little { "!" } else { "" }
            )
        }))
    }
}

fn restrict(target: Target) -> Target {
    c_family::restrict(target)
        .without([F32.into()], OpSet::of(&[Op::Div, Op::Sqrt]))
        .with_denormal_modes(&[DenormalMode::IEEE])
        .with_registers(Registers::Fixed(32))
}

const PREFIXES: &str = "as_ async_ atom_ cl_ convert_ fast_ get_ half_ native_ read_image sub_group_ \
    vload vstore work_group_ write_image";

fn reserves(name: &str) -> bool {
    let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let mut types = "char uchar short ushort int uint long ulong half float double bool".split(' ');
    include_str!("names.txt").split_whitespace().any(|word| word == name)
        || types.any(|it| it == element)
        || starts_with_any(name, PREFIXES)
}

const DIALECT: Dialect = Dialect {
    public: "__kernel",
    private: "SB_PRIVATE",
    hook: "",
    global: "__global ",
    count: "uint64_t",
    passed_bool: ScalarMode::Int(U8),
    // `&` widens them to integers, and for AVX-512, PoCL's LLVM 15 can crash on that.
    bool_and: "&&",
    tables: "__constant",
    // No suffix keeps `-cl-single-precision-constant` from rounding one.
    has_double_literals: false,
    has_nontemporal_accesses: false,
    faults_if_unaligned: false,
    operation: |_, _| None,
    work_items: Some(["get_global_id(0)", "get_global_size(0)"]),
    prologue: |helpers, definition| {
        let has_barriers = definition.kernel.nodes().any(|(_, node)| is_barrier(node));
        has_barriers
            .then(|| format!("const uint32_t sb_zero = {};", helpers.pinned("uint32_t", "0")))
    },
    // There is no `asm`, and a volatile value would go through memory each time.
    barrier: |helpers, element, x, is_second| {
        let (word, sign) = (element.bits_type().into(), if is_second { '^' } else { '+' });
        let bits = helpers.bitcast(element, word, x);
        helpers.bitcast(word, element, &format!("({bits} {sign} sb_zero)"))
    },
    math,
    copy: |space, size, stores| {
        let [memory, value] =
            [&*format!("(({space}uint8_t *)address)[i]"), "((uint8_t *)&x)[i]"].map(String::from);
        let [to, from] = if stores { [memory, value] } else { [value, memory] };
        format!("for (int i = 0; i < {size}; i++) {to} = {from};")
    },
    atomic: |word| match word.size() {
        4 => Some("atomic_uint".into()),
        8 => Some("atomic_ulong".into()),
        _ => None,
    },
    atomics: c_family::ATOMICS,
    has_private_atomics: false,
};

fn math(helpers: &mut Helpers, op: Op, element: ScalarMode) -> String {
    let (ty, standard) = (type_name(element), format!("SB_MATH({op})"));
    let Some(format) = element.float().filter(|_| !matches!(op, Op::Fma | Op::Sqrt)) else {
        return standard;
    };
    // PoCL 3 rounds by way of an int, which is undefined for a NaN or a large number.
    let (word, quiet) = (if format == F32 { "uint" } else { "ulong" }, format.quiet_mask());
    let body = format!(
        "if (x != x) return as_{ty}(as_{word}(x) | {quiet:#x}u);\nreturn fabs(x) < 0x1p{}f ? {standard}(x) : x;",
        format.fraction_bits()
    );
    helpers.function(&ty, &format!("sb_{op}_{element}"), &format!("{ty} x"), &body)
}
