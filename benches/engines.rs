//! A 30-op f32 polynomial on one thread: the bulk engine beside NumPy, and the reference engine
//! beside LLVM's interpreter. Each pair must give the same bits.

use std::fmt::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use samebits::fpenv::DenormalMode;
use samebits::graph::{Attributes, Graph, Kernel};
use samebits::interp::{Bulk, Machine, Reference, Simd};
use samebits::types::F32;
use samebits_benches::{baseline, best_of, output_of, timed};

const OPS: usize = 30;
const BULK_ELEMENTS: usize = 1 << 20;
const REFERENCE_CALLS: usize = 1 << 18;

/// The highest degree first.
fn coefficients() -> Vec<f64> {
    (0..=OPS / 2).map(|i| f64::from(1.0 / (OPS - i) as f32)).collect()
}

fn polynomial(mode: DenormalMode) -> Result<Kernel> {
    let graph = Graph::with_attributes("polynomial", Attributes::default().with_denormals(mode));
    let (x, coefficients) = (graph.param("x", F32), coefficients());
    Ok(graph.finish(&[coefficients[1..]
        .iter()
        .fold(x.literal(coefficients[0]), |higher, &term| higher * x + term)])?)
}

fn inputs(count: usize) -> Vec<f32> {
    (0..count).map(|i| i as f32 / count as f32).collect()
}

fn report(name: &str, seconds: f64, elements: usize, baseline: f64) {
    println!(
        "{name:28} {:8.3} ns per op and element {:6.1}x",
        seconds * 1e9 / (OPS * elements) as f64,
        baseline / seconds
    );
}

fn bulk() -> Result<()> {
    let x = inputs(BULK_ELEMENTS);
    let own = |mode: DenormalMode| -> Result<(f64, u64)> {
        let (mut engine, mut y) =
            (Bulk::new(&polynomial(mode)?, &Machine::default())?, vec![0u32; x.len()]);
        let [best] = best_of(
            30,
            [&mut || Ok(timed(|| Ok(engine.run(&[x[..].into()], &mut [(&mut y[..]).into()])?))?.0)],
        )?;
        Ok((best, y.into_iter().map(u64::from).sum()))
    };
    let wanted = own(DenormalMode::IEEE)?.1;
    let mut numpy = || {
        let mut command = Command::new("python3");
        command
            .arg(baseline("polynomial.py"))
            .arg(x.len().to_string())
            .args(coefficients().iter().map(f64::to_string));
        let printed = output_of(&mut command, "python3-numpy")?;
        let (seconds, sum) = printed.trim().split_once(' ').context("NumPy printed no time")?;
        ensure!(sum.parse() == Ok(wanted), "NumPy gave other bits");
        Ok(seconds.parse()?)
    };
    let [numpy, ieee, flushing] = best_of(
        5,
        [&mut numpy, &mut || Ok(own(DenormalMode::IEEE)?.0), &mut || {
            Ok(own(DenormalMode::PRESERVE_SIGN)?.0)
        }],
    )?;
    for (name, seconds) in [
        ("NumPy, in place".into(), numpy),
        (format!("bulk, {}", Simd::best()), ieee),
        ("bulk, flushing".into(), flushing),
    ] {
        report(&name, seconds, x.len(), numpy);
    }
    Ok(())
}

/// A program that calls the polynomial `calls` times, and exits with 0 if the bits sum to `wanted`.
fn llvm_program(calls: usize, wanted: u64) -> Result<String> {
    let literal = |value: f64| format!("0x{:016X}", value.to_bits());
    let (mut text, mut higher) =
        ("define float @polynomial(float %x) {\n".to_owned(), literal(coefficients()[0]));
    for (i, &term) in coefficients()[1..].iter().enumerate() {
        writeln!(
            text,
            "%p{i} = fmul float {higher}, %x\n%s{i} = fadd float %p{i}, {}",
            literal(term)
        )?;
        higher = format!("%s{i}");
    }
    Ok(format!(
        "{text}ret float {higher}\n}}
        define i32 @main() {{
        entry: br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %sum = phi i64 [0, %entry], [%total, %loop]
          %whole = uitofp i32 %i to float
          %x = fdiv float %whole, {calls}.0
          %y = call float @polynomial(float %x)
          %bits = bitcast float %y to i32
          %wide = zext i32 %bits to i64
          %total = add i64 %sum, %wide
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, {calls}
          br i1 %more, label %loop, label %done
        done:
          %wrong = icmp ne i64 %total, {wanted}
          %status = zext i1 %wrong to i32
          ret i32 %status
        }}"
    ))
}

fn reference() -> Result<()> {
    let (kernel, folder) = (polynomial(DenormalMode::IEEE)?, tempfile::tempdir()?);
    let own = |calls: usize| {
        let mut engine = Reference::new(&kernel, &Machine::default())?;
        timed(|| {
            inputs(calls)
                .into_iter()
                .map(|x| Ok(engine.call(&[x.into()])?.results()[0].bits().sum::<u64>()))
                .sum()
        })
    };
    let lli = |calls: usize| {
        let path = folder.path().join("polynomial.ll");
        std::fs::write(&path, llvm_program(calls, own(calls)?.1)?)?;
        Ok(timed(|| {
            output_of(Command::new("lli-22").arg("-force-interpreter").arg(&path), "llvm-22")
        })?
        .0)
    };
    let [start_up, lli, own] = best_of(
        5,
        [&mut || lli(1), &mut || lli(REFERENCE_CALLS), &mut || Ok(own(REFERENCE_CALLS)?.0)],
    )?;
    // The loop around the call has 11 instructions of its own, which are not held against `lli`.
    let lli = (lli - start_up) * OPS as f64 / (OPS + 11) as f64;
    report("lli -force-interpreter", lli, REFERENCE_CALLS, lli);
    report("reference", own, REFERENCE_CALLS, lli);
    Ok(())
}

fn main() -> Result<()> {
    bulk()?;
    reference()
}
