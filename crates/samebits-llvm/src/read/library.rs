//! The functions of C's library that LLVM knows, and so may fold or turn into others.

use samebits_graph::Op;

/// Those that we do not know. A pass may rightly turn a call of one into other calls.
const UNKNOWN: &str = "puts fputs putchar fputc fwrite malloc calloc realloc aligned_alloc free bcmp bcopy bzero ffs fls \
    isdigit isascii toascii atoi atol atof cabs logb ilogb nan remquo";
/// The families of functions on strings and memory, and what follows one in a name.
const FAMILIES: [&str; 5] = ["str", "stp", "mem", "wcs", "wmem"];
const ENDINGS: &str = "len nlen cpy ncpy lcpy ccpy pcpy cat ncat lcat cmp ncmp chr rchr str move set pbrk spn cspn dup ndup \
    tol toll toul toull tod tof";
/// How the names of allocators and of checked or internal variants begin.
const RESERVED: [&str; 7] = ["_Zn", "_Zd", "__rust_", "__mem", "__str", "__stp", "__sincospi"];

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
    let is_in = |names: &str, name: Option<&str>| names.split(' ').any(|it| Some(it) == name);
    ["", "f", "l", "ll"].iter().any(|suffix| is_in(UNKNOWN, callee.strip_suffix(suffix)))
        || FAMILIES.iter().any(|family| is_in(ENDINGS, callee.strip_prefix(family)))
        || RESERVED.iter().any(|start| callee.starts_with(start))
        || callee.trim_end_matches("_chk").ends_with("printf")
}
