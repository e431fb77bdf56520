//! Tests a pass of your own against the interpreter.

use samebits::check::fuzz::Fuzz;
use samebits::graph::{Kernel, Matcher, Needs, rule, rules};

fn main() {
    let fuzz = Fuzz::default().with_count(2000);

    let sound = Matcher::new(rules![
        rule("neg-neg", |[x]| -(-x), |[x]| x),
        rule("add-neg", |[x, y]| x + -y, |[x, y]| x - y).needs(Needs::IEEE_INPUTS),
    ]);
    let report = fuzz.pass(|kernel: &Kernel| kernel.rewrite(&sound));
    assert!(report.holds(), "{report}");

    // This is true of real numbers, and false of -0.
    let unsound = Matcher::new(rules![rule("add-zero", |[x]| x + 0.0, |[x]| x)]);
    let report = fuzz.with_count(100_000).pass(|kernel: &Kernel| kernel.rewrite(&unsound));

    // A failure prints as a `.sb` file, with the input and both results in its comments.
    println!("{}", report.failures()[0]);
}
