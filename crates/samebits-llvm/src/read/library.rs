//! The functions of C's library that LLVM knows, and so may fold or turn into others.

use samebits_graph::Op;

/// How the names of those begin that we do not know. A pass may rightly turn a call of one into other calls.
const UNKNOWN_FAMILIES: [&str; 7] = ["str", "stp", "mem", "_Zn", "_Zd", "__rust_", "__mem"];
const UNKNOWN: [&str; 22] = [
    "printf",
    "fprintf",
    "sprintf",
    "snprintf",
    "puts",
    "fputs",
    "putchar",
    "fputc",
    "fwrite",
    "malloc",
    "calloc",
    "realloc",
    "aligned_alloc",
    "free",
    "bcmp",
    "ffs",
    "isdigit",
    "atoi",
    "cabs",
    "logb",
    "ilogb",
    "nan",
];
/// What follows a family in the name of one of its functions.
const ENDINGS: [&str; 14] = [
    "len", "nlen", "cpy", "ncpy", "cat", "ncat", "cmp", "ncmp", "chr", "rchr", "str", "move",
    "set", "pcpy",
];

/// The intrinsic that `callee` is, in `double` or `float`. What it does to `errno` is ignored.
pub fn intrinsic_of(callee: &str) -> Option<&str> {
    let known = |name| match name {
        "fmin" => Some("minnum"),
        "fmax" => Some("maxnum"),
        "scalbn" => Some("ldexp"),
        "sqrt" | "fmod" | "remainder" | "ldexp" | "nextafter" | "fabs" | "copysign" | "fma"
        | "fdim" => Some(name),
        "floor" | "ceil" | "trunc" | "rint" | "nearbyint" | "round" | "roundeven" => Some(name),
        "lround" | "llround" | "lrint" | "llrint" | "frexp" | "modf" | "sincos" => Some(name),
        _ => Op::from_name(name)?.math_function().map(|_| name),
    };
    match callee {
        "abs" | "labs" | "llabs" => Some("abs"),
        _ => known(callee).or_else(|| known(callee.strip_suffix('f')?)),
    }
}

/// Whether LLVM knows what `callee` does, and we do not.
pub fn is_known_only_to_llvm(callee: &str) -> bool {
    let is_of = |family: &&str| {
        callee
            .strip_prefix(family)
            .is_some_and(|rest| family.starts_with('_') || ENDINGS.contains(&rest))
    };
    UNKNOWN_FAMILIES.iter().any(is_of)
        || UNKNOWN
            .iter()
            .any(|name| callee.strip_prefix(name).is_some_and(|rest| matches!(rest, "" | "f")))
}
