//! Deep and long kernels cost in step with their text, and still compute the same.

use samebits::graph::Kernel;
use samebits::interp::{Argument, Machine, Reference, Value};
use samebits::target::{Lowering, Target};
use samebits::text::{parse, print_kernel};
use samebits::types::{U32, U64};

const DEPTH: u32 = 200;

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// A function that sets `variables` to x + 0, x + 1…, triples each between `before` and `after`, and
/// returns their sum.
fn tripling(variables: u32, attribute: &str, before: &str, after: &str) -> String {
    let set = lines(variables, |i| format!("v{i} = x + {i}"));
    let triple = lines(variables, |i| format!("v{i} = v{i} * 3"));
    let sum: String = (0..variables).map(|i| format!(" + v{i}")).collect();
    format!("fn f(x: u32) -> u32 {attribute} {{\n{set}{before}{triple}{after}return 0{sum}\n}}")
}

fn sum(variables: u32, x: u32, is_tripled: bool) -> u32 {
    (0..variables).map(|i| x + i).sum::<u32>() * if is_tripled { 3 } else { 1 }
}

fn kernel(source: &str) -> Kernel {
    parse(source).unwrap().kernels()[0].clone()
}

/// Checks a kernel, alone and mapped over arrays, against `wanted`, and their sizes against its text.
#[track_caller]
fn check(source: &str, wanted: impl Fn(u32) -> u32) {
    let inputs = [0, 1, 7, 8, 9, 150, DEPTH - 1, DEPTH, 1000, 3, 12];
    let (kernel, machine) = (kernel(source), Machine::default());
    let mut engine = Reference::new(&kernel, &machine).unwrap();
    for x in inputs {
        let outcome = engine.call(&[Argument::Value(Value::from_bits(U32, [x.into()]))]).unwrap();
        assert_eq!(outcome.results()[0].bits().next(), Some(wanted(x).into()), "at {x}");
    }
    let text = print_kernel(&kernel);
    assert!(kernel.nodes().len() < source.len() && text.len() < 10 * source.len());
    assert!(self::kernel(&text) == kernel);

    let target: Target = "x86-64-v3".parse().unwrap();
    let mapped = Lowering::default().with_map(true).run(&kernel, &target).unwrap();
    assert!(mapped.nodes().len() < 2 * source.len());
    let bytes = |values: [u32; 11]| values.map(u32::to_le_bytes).concat();
    let count = Argument::Value(Value::from_bits(U64, [11]));
    let arguments = [Argument::Buffer(bytes(inputs)), Argument::Buffer(vec![0; 44]), count];
    let outcome = Reference::new(&mapped, &machine).unwrap().call(&arguments).unwrap();
    assert_eq!(outcome.buffers()[1].bytes(), bytes(inputs.map(wanted)));
}

#[test]
fn nested_branches_do_not_multiply_variables() {
    let (open, close) = (lines(DEPTH, |i| format!("if x > {i} {{")), lines(DEPTH, |_| "}".into()));
    check(&tripling(2000, "", &open, &close), |x| sum(2000, x, x >= DEPTH));
    let chain: String = (0..DEPTH).map(|i| format!("if x == {i} {{}} else ")).collect();
    check(&tripling(500, "", &(chain + "{"), "}\n"), |x| sum(500, x, x >= DEPTH));
}

#[test]
fn nor_do_nested_loops() {
    let open = lines(DEPTH, |i| format!("for i in 0..cast<u32>(x > {i}) {{"));
    check(&tripling(500, "", &open, &lines(DEPTH, |_| "}".into())), |x| sum(500, x, x >= DEPTH));
}

#[test]
fn nor_do_early_returns() {
    let returns =
        "if x > 0 {\n".to_owned() + &lines(DEPTH, |i| format!("if x == {i} {{ return {i} }}"));
    for (variables, attribute) in [(2000, ""), (500, "strict")] {
        let wanted = |x| if (1..DEPTH).contains(&x) { x } else { sum(variables, x, x > 0) };
        check(&tripling(variables, attribute, &returns, "}\n"), wanted);
    }
}

#[test]
fn temporaries_stay_in_their_block() {
    let chain: String = (0..DEPTH).map(|i| format!("if x == {i} {{ return 0 }} else ")).collect();
    let steps = lines(500, |i| format!("t{} = t{i} + x", i + 1));
    let source =
        format!("fn f(x: u32) -> u32 {{\n{chain}{{\nt0 = x\n{steps}y = t500\n}}\nreturn y\n}}");
    check(&source, |x| if x < DEPTH { 0 } else { 501 * x });
    assert!(!kernel(&source).uses_memory());
}

#[test]
fn a_variable_in_a_slot_still_keeps_one_type() {
    let (open, close) = (lines(DEPTH, |_| "if x > 0 {".into()), lines(DEPTH, |_| "}".into()));
    for block in ["if x > 0", "for i in 0..x"] {
        let source = tripling(100, "", &open, &format!("{close}{block} {{ v0 = x > 1 }}\n"));
        assert!(parse(&source).unwrap_err().message().contains("both"));
    }
}

#[test]
fn ten_thousand_early_returns_are_mapped() {
    let returns = lines(10_000, |i| format!("if x == {i} * 2 {{ return x + {i} }}"));
    let rest =
        "y = x\nfor i in 0..9 { y = y + 1 }\nfor i in 0..9 { if i == 5 { return y } }\nreturn 0";
    let source = format!("fn f(x: u32) -> u32 {{\n{returns}{rest}\n}}");
    check(&source, |x| if x.is_multiple_of(2) { x + x / 2 } else { x + 9 });
}
