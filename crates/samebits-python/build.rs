//! Compiles the kernels that samebits-libm does not have: math on f16, and the reductions.

#[cfg(not(feature = "extension"))]
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}

#[cfg(feature = "extension")]
fn main() {
    use samebits_build::graph::{MathFunction, Op};
    use samebits_build::{Build, Lowering};

    println!("cargo::rerun-if-changed=build.rs");
    let kernel = |op: Op| {
        let operands = &["x", "y", "z"][..op.arity()];
        format!(
            "fn {op}({}: f16) -> f16 {{ return {op}({}) }}\n",
            operands.join(": f16, "),
            operands.join(", ")
        )
    };
    let ops = MathFunction::ALL.iter().map(|it| it.op()).chain([Op::Sqrt, Op::Fma]);
    let halves = Build::new().text("f16", String::from_iter(ops.map(kernel)));
    halves.with_lowering(Lowering::default().with_map(true)).compile("halves");

    let template = include_str!("src/reductions.sb.in");
    let add = |build: Build, ty| build.text(ty, template.replace("$T", ty));
    ["f16", "f32", "f64"].into_iter().fold(Build::new(), add).compile("reductions");
}
