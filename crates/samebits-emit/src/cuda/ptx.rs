//! Float operations as inline PTX, which `--fmad`, `--ftz`, `--prec-div` and `--use_fast_math` leave alone.

use samebits_graph::{Node, Op};
use samebits_types::{BOOL, F32, I32, ScalarMode, U32};

use crate::c_family::helpers::Helpers;
use crate::c_family::syntax::type_name;
use crate::lines::joined;
use crate::prepare::barrier::is_real;

/// The constraint of `asm` for a register of `element`, which has 4 or 8 bytes.
fn constraint(element: ScalarMode) -> char {
    match (is_real(element), element.size()) {
        (true, 4) => 'f',
        (true, _) => 'd',
        (_, 4) => 'r',
        _ => 'l',
    }
}

/// The type in which an instruction takes or gives `element`.
fn widened(element: ScalarMode) -> ScalarMode {
    match element.int() {
        _ if element.size() >= 4 => element,
        Some(int) if int.is_signed() => I32.into(),
        _ => U32.into(),
    }
}

fn ptx_type(element: ScalarMode) -> String {
    widened(element).to_string().replace('i', "s")
}

/// Defines a helper with one body for the device and one for the host.
fn helper(helpers: &mut Helpers, head: [&str; 3], device: &str, host: &str) -> String {
    let body = format!("#ifdef __CUDA_ARCH__\n{device}\n#else\n{host}\n#endif");
    helpers.function(head[0], head[1], head[2], &body)
}

pub(super) fn barrier(helpers: &mut Helpers, element: ScalarMode, x: &str, _: bool) -> String {
    let ty = type_name(element);
    let device = format!("asm(\"\" : \"+{}\"(x));\nreturn x;", constraint(element));
    let host = format!("volatile {ty} pinned = x;\nreturn pinned;");
    format!(
        "{}({x})",
        helper(helpers, [&ty, &format!("sb_hide_{element}"), &format!("{ty} x")], &device, &host)
    )
}

/// The instruction for `op`, and its expression on the host.
fn spellings(op: Op, from: ScalarMode, to: ScalarMode) -> Option<(String, String)> {
    let (source, result) = (ptx_type(from), ptx_type(to));
    let library =
        |operands| format!("{op}{}({operands})", if from == F32.into() { "f" } else { "" });
    let infix = || op.symbol().map(|symbol| format!("a {symbol} b"));
    let round = |rounding| (format!("cvt.{rounding}.{result}.{source} %0, %1;"), library("a"));
    Some(match op {
        Op::Add | Op::Sub | Op::Mul | Op::Div => {
            (format!("{op}.rn.{result} %0, %1, %2;"), infix()?)
        }
        Op::Fma => (format!("fma.rn.{result} %0, %1, %2, %3;"), library("a, b, c")),
        Op::Sqrt => (format!("sqrt.rn.{result} %0, %1;"), library("a")),
        Op::Floor => round("rmi"),
        Op::Ceil => round("rpi"),
        Op::Trunc => round("rzi"),
        Op::Rint => round("rni"),
        // PTX's `neg` need not keep the payload of a NaN.
        Op::Neg => {
            let (bits, sign) = (to.bit_size(), 1u64 << (to.bit_size() - 1));
            (format!("xor.b{bits} %0, %1, {sign:#x};"), "-a".into())
        }
        Op::Eq | Op::Ne | Op::Lt | Op::Le => {
            let name = if op == Op::Ne { "neu" } else { op.name() };
            (format!("set.{name}.u32.{source} %0, %1, %2;"), infix()?)
        }
        Op::Cast if from != to => {
            let rounding = match () {
                () if !is_real(to) => ".rzi",
                () if is_real(from) && from.size() < to.size() => "",
                () => ".rn",
            };
            (format!("cvt{rounding}.{result}.{source} %0, %1;"), format!("({})a", type_name(to)))
        }
        _ => return None,
    })
}

/// The helper for one lane of `node`, if that computes with floats.
pub(super) fn operation(helpers: &mut Helpers, node: &Node) -> Option<String> {
    let (op, from, to) = (node.op(), node.operand_element(), node.ty().element());
    let (instruction, host) = spellings(op, from, to).filter(|_| is_real(from) || is_real(to))?;
    let (names, result) = (&["a", "b", "c"][..op.arity()], type_name(to));
    let params = joined(names.iter().map(|name| format!("{} {name}", type_name(widened(from)))));
    let inputs =
        joined(names.iter().map(|name| format!("\"{}\"({name})", constraint(widened(from)))));
    let device = format!(
        "{} r;\nasm(\"{instruction}\" : \"={}\"(r) : {inputs});\nreturn {};",
        type_name(widened(to)),
        constraint(widened(to)),
        if to == BOOL { "r != 0".into() } else { format!("({result})r") }
    );
    let name =
        if op == Op::Cast { format!("sb_{from}_to_{to}") } else { format!("sb_{op}_{from}") };
    Some(helper(helpers, [&result, &name, &params], &device, &format!("return {host};")))
}
