//! How C spells what differs within its family.

use samebits_graph::Op;
use samebits_types::{BOOL, F32, ScalarMode};

use crate::c_family::Dialect;
use crate::c_family::helpers::Helpers;
use crate::c_family::syntax::type_name;
use crate::prepare::barrier::is_real;

pub(super) const DIALECT: Dialect = Dialect {
    public: "SB_PUBLIC SB_TARGET",
    private: "SB_PRIVATE SB_TARGET",
    hook: "SB_PUBLIC ",
    global: "",
    count: "size_t",
    passed_bool: BOOL,
    bool_and: "&",
    tables: "static SB_UNUSED const",
    has_double_literals: true,
    has_nontemporal_accesses: true,
    faults_if_unaligned: false,
    operation: |_, _| None,
    work_items: None,
    prologue: |_, definition| definition.reads_mode().then(|| "SB_READS_MODE;".into()),
    barrier,
    math,
    copy: |_, size, stores| match stores {
        true => format!("SB_COPY((void *)address, &x, {size});"),
        false => format!("SB_COPY(&x, (void *)address, {size});"),
    },
    atomic: |word| Some(format!("SB_ATOMIC({})", type_name(word.into()))),
    atomics: crate::c_family::ATOMICS,
    has_private_atomics: true,
};

fn barrier(helpers: &mut Helpers, element: ScalarMode, x: &str, _: bool) -> String {
    let place = if is_real(element) { "SB_FLOAT_REGISTER" } else { "\"+r\"" };
    let (ty, name) = (type_name(element), format!("SB_BARRIER_{element}"));
    let (barrier, pinned) = (helpers.barrier_macro(), helpers.pinned(&ty, "x"));
    let name = helpers.define(&name, || {
        format!("#if SB_GNU\n#define {name}(x) {barrier}({ty}, {place}, x)\n#else\n#define {name}(x) {pinned}\n#endif")
    });
    format!("{name}({x})")
}

fn math(helpers: &mut Helpers, op: Op, element: ScalarMode) -> String {
    let is_single = element == F32.into();
    let standard = format!("SB_MATH({op}{})", if is_single { "f" } else { "" });
    let ty = type_name(element);
    if op == Op::Fma {
        return standard;
    }
    if op != Op::Sqrt {
        let control = match op {
            Op::Floor => 9,
            Op::Ceil => 10,
            Op::Trunc => 11,
            _ => 0,
        };
        // gcc calls the library when it optimises for size.
        let small = format!(
            "#elif defined(__x86_64__) && defined(__OPTIMIZE_SIZE__)\n__asm__(\"rounds{} {{${control}, %0, %0|%0, %0, {control}}}\" : \"+x\"(x));\nreturn x;",
            if is_single { 's' } else { 'd' }
        );
        let body = format!(
            "#if !SB_GNU\nif (x != x) return x + x;\n{small}\n#endif\nreturn {standard}(x);"
        );
        return helpers.function(&ty, &format!("sb_{op}_{element}"), &format!("{ty} x"), &body);
    }
    // The built-in would call the library, to set errno.
    let [x86, aarch64, arm, riscv, s390x] = match is_single {
        true => [
            "sqrtss %0, %0",
            "fsqrt %s0, %s0",
            "vsqrt.f32 %0, %0",
            "fsqrt.s %0, %0",
            "sqebr %0, %0",
        ],
        false => [
            "sqrtsd %0, %0",
            "fsqrt %d0, %d0",
            "vsqrt.f64 %P0, %P0",
            "fsqrt.d %0, %0",
            "sqdbr %0, %0",
        ],
    };
    let machines = [
        ("__x86_64__", x86, 'x'),
        ("__aarch64__", aarch64, 'w'),
        ("__ARM_NEON", arm, if is_single { 't' } else { 'w' }),
        ("__riscv_flen", riscv, 'f'),
        ("__s390x__", s390x, 'f'),
    ];
    let cases = machines.map(|(name, text, register)| {
        format!("if SB_GNU && defined({name})\n__asm__(\"{text}\" : \"+{register}\"(x));\n")
    });
    helpers.function(
        &ty,
        &format!("sb_sqrt_{element}"),
        &format!("{ty} x"),
        &format!("#{}#else\nx = {standard}(x);\n#endif\nreturn x;", cases.join("#el")),
    )
}
