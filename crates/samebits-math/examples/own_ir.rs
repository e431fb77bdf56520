//! Lowers `sin` for a machine of your own, and walks the result into your own IR. It needs only
//! `samebits-graph` and `samebits-math`.

use std::error::Error;

use samebits_graph::types::{F32, ScalarMode};
use samebits_graph::{Effect, Graph, Kernel, Op, OpSet, Param};

/// An IR in which the value of each instruction is known by its position.
#[derive(Debug)]
enum Instruction {
    Argument,
    Immediate(u64),
    Compute(Op, ScalarMode, Vec<usize>),
    Return(usize),
}

fn translate(kernel: &Kernel) -> Result<Vec<Instruction>, String> {
    // Each node comes after its operands, and is numbered from 0.
    let mut code = Vec::new();
    for (_, node) in kernel.nodes() {
        let operands = node.operands().iter().map(|operand| operand.index()).collect();
        code.push(match (node.op(), node.constant()) {
            (_, Some(bits)) => Instruction::Immediate(bits),
            (Op::Param, _) => Instruction::Argument,
            (op, _) if op.is_math() || matches!(op, Op::Div | Op::Lookup) => {
                return Err(format!("this machine has no `{op}`"));
            }
            (op, _) => Instruction::Compute(op, node.ty().element(), operands),
        });
    }
    for statement in kernel.body().statements() {
        match statement.effect() {
            Effect::Return(values) => code.push(Instruction::Return(values[0].index())),
            other => return Err(format!("this machine cannot do {other:?}")),
        }
    }
    Ok(code)
}

fn main() -> Result<(), Box<dyn Error>> {
    let graph = Graph::new("sine");
    // These bounds leave out the reduction of large angles.
    let x = graph.add_param(Param::new("x", F32).with_bounds(-10.0, 10.0)?);
    let kernel = graph.finish(&[x.sin()])?;

    // Of the ops that lowering can do without, this machine has only fma.
    let lowered = kernel.rewrite(&samebits_math::patterns(false, OpSet::of(&[Op::Fma])))?;

    assert!(translate(&kernel).is_err());
    for (position, instruction) in translate(&lowered)?.iter().enumerate() {
        match instruction {
            Instruction::Argument => println!("%{position} = argument"),
            Instruction::Immediate(bits) => println!("%{position} = {bits:#x}"),
            Instruction::Compute(op, ty, operands) => {
                println!("%{position} = {op}.{ty} {operands:?}")
            }
            Instruction::Return(value) => println!("return %{value}"),
        }
    }
    Ok(())
}
