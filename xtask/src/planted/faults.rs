//! Mistakes that are easy to make.

/// An expression, and a wrong one to put in its place.
pub struct Fault {
    pub name: &'static str,
    /// Under `crates`.
    pub file: &'static str,
    pub right: &'static str,
    pub wrong: &'static str,
    /// What `fuzz` needs to be told so that it runs that code.
    pub options: &'static str,
}

pub const FAULTS: &[Fault] = &[
    Fault {
        name: "opt: a subnormal equals zero only if flushed",
        file: "samebits-opt/src/rules/canonicalize.rs",
        right: "Needs::IEEE_INPUTS",
        wrong: "Needs::empty()",
        options: "",
    },
    Fault {
        name: "opt: a negative quotient is shifted",
        file: "samebits-facts/src/guard.rs",
        right: "integer_range().filter(|range| *range.start() >= 0)",
        wrong: "integer_range().filter(|range| *range.end() >= 0)",
        options: "",
    },
    Fault {
        name: "opt: facts forget that integers wrap",
        file: "samebits-facts/src/integer.rs",
        right: "exact.filter(|exact| full.contains(exact.low) && full.contains(exact.high))",
        wrong: "exact.map(|exact| saturated(exact.low, exact.high))",
        options: "",
    },
    Fault {
        name: "opt: infinity minus itself is zero",
        file: "samebits-opt/src/rules/float.rs",
        right: "FloatClass::NAN | FloatClass::INFINITY",
        wrong: "FloatClass::NAN",
        options: "",
    },
    Fault {
        name: "lowering: flushing loses the sign",
        file: "samebits-legalize/src/flush.rs",
        right: "x.is_tiny().select(signed_zero, x.value)",
        wrong: "x.is_subnormal().select(zero, x.value)",
        options: "",
    },
    Fault {
        name: "lowering: an fnuz NaN has a sign",
        file: "samebits-legalize/src/bitwise.rs",
        right: "y.is_zero().select(0, y.sign())",
        wrong: "y.sign()",
        options: "",
    },
    Fault {
        name: "lowering: 16-bit lanes are not swapped",
        file: "samebits-memory/src/lower.rs",
        right: "ty.element().size() > 1",
        wrong: "ty.element().size() > 2",
        options: "",
    },
    Fault {
        name: "lowering: a tail of one element is lost",
        file: "samebits-vector/src/map.rs",
        right: "whole.lt(n)",
        wrong: "(whole + 1).lt(n)",
        options: "",
    },
    Fault {
        name: "lowering: copysign shows a machine's NaN",
        file: "samebits-legalize/src/nan.rs",
        right: "Op::CopySign => &node.operands()[1..],",
        wrong: "Op::CopySign => &[],",
        options: "",
    },
    Fault {
        name: "emitters: no barriers",
        file: "samebits-emit/src/prepare/barrier.rs",
        right: "x.bitcast(x.element())",
        wrong: "x",
        options: "--stage native --via llvm",
    },
    Fault {
        name: "C: the caller's rounding is kept",
        file: "samebits-emit/src/c/entry.rs",
        right: "\"SB_ROUNDING\"",
        wrong: "\"0\"",
        options: "",
    },
    Fault {
        name: "emitters: 2^31 does not saturate",
        file: "samebits-emit/src/prepare/guard.rs",
        right: "x.ge(above)",
        wrong: "x.gt(above)",
        options: "",
    },
    Fault {
        name: "emitters: x % 0 is 0",
        file: "samebits-emit/src/prepare/guard.rs",
        right: "if is_quotient { a.literal(0) } else { a }",
        wrong: "a.literal(0)",
        options: "",
    },
    Fault {
        name: "C: ~ negates a bool",
        file: "samebits-emit/src/c_family/scalar.rs",
        right: "format!(\"!{a}\")",
        wrong: "format!(\"~{a}\")",
        options: "",
    },
    Fault {
        name: "LLVM: signed integers extend with zeros",
        file: "samebits-emit/src/llvm/node.rs",
        right: "\"sext\"\n",
        wrong: "\"zext\"",
        options: "--via llvm",
    },
];
