//! How fast large kernels go through each stage, at two sizes.

use anyhow::{Result, ensure};
use samebits::graph::{Graph, Kernel, Matcher, Module, rule, rules};
use samebits::types::F32;
use samebits_benches::{best_of, timed};

const SIZES: [usize; 2] = [100_000, 1_000_000];

/// A chain of about `nodes` nodes, in which a rule fires once in five.
fn chain(nodes: usize) -> Result<Kernel> {
    let graph = Graph::new("chain");
    let x = graph.param("x", F32);
    Ok(graph.finish(&[(0..nodes / 5).fold(x, |value, _| (-(-value) * x + 0.5).abs())])?)
}

fn row(name: &str, stage: impl Fn(&Kernel, &str) -> Result<()>) -> Result<()> {
    print!("{name:10}");
    for size in SIZES {
        let kernel = chain(size)?;
        let text = samebits::text::print_kernel(&kernel);
        let [seconds] = best_of(7, [&mut || Ok(timed(|| stage(&kernel, &text))?.0)])?;
        print!(" {:10.1}", kernel.nodes().len() as f64 / seconds / 1e6);
    }
    println!();
    Ok(())
}

fn main() -> Result<()> {
    println!("Millions of nodes a second\n{:10} {:>10} {:>10}", "nodes", SIZES[0], SIZES[1]);
    let matcher = Matcher::new(rules![
        rule("neg-neg", |[x]| -(-x), |[x]| x),
        rule("abs-neg", |[x]| (-x).abs(), |[x]| x.abs()),
        rule("double", |[x]| x * 2.0, |[x]| x + x),
        rule("add-neg", |[x, y]| x + -y, |[x, y]| x - y),
    ]);
    let shrinks = |before: &Kernel, after: Kernel| {
        ensure!(after.nodes().len() < before.nodes().len(), "no rule fired");
        Ok(())
    };
    row("build", |kernel, _| chain(kernel.nodes().len()).map(drop))?;
    row("rewrite", |kernel, _| shrinks(kernel, kernel.rewrite(&matcher)?))?;
    row("optimise", |kernel, _| shrinks(kernel, samebits::opt::optimize(kernel)?))?;
    row("parse", |_, text| Ok(samebits::text::parse(text).map(drop::<Module>)?))?;
    row("print", |kernel, _| {
        std::hint::black_box(samebits::text::print_kernel(kernel));
        Ok(())
    })
}
