//! Building, rewriting, scheduling and printing.

use samebits::check::generate::Features;
use samebits::graph::{ErrorKind, Graph, Literal, Matcher, Op, Rewriter, Step, rule, rules};
use samebits::interp::{Bulk, Machine};
use samebits::text::print_kernel;
use samebits::types::{F32, I32};

use crate::common::{call, count, for_random_kernels, kernel};

#[test]
fn constants_are_interned_by_their_bits_and_nothing_is_simplified() {
    let graph = Graph::new("f");
    let x = graph.param("x", F32);
    assert_eq!(x * 1.0, x * 1.0);
    assert_eq!((x * 1.0).op(), Op::Mul);
    assert_ne!(x.literal(0.0), x.literal(-0.0));
    assert_ne!(x.literal(Literal::Bits(0x7fc0_0000)), x.literal(Literal::Bits(0x7fc0_0001)));
}

#[test]
fn mistakes_in_building_are_typed_errors() {
    let (graph, other) = (Graph::new("f"), Graph::new("g"));
    let (x, n) = (graph.param("x", F32), graph.param("n", I32));
    assert_eq!(graph.try_apply(Op::Add, &[x, n]).unwrap_err().kind(), ErrorKind::Type);
    assert_eq!(graph.try_apply(Op::Rem, &[x, x]).unwrap_err().kind(), ErrorKind::Type);
    assert_eq!(
        graph.try_apply(Op::Add, &[x, other.param("x", F32)]).unwrap_err().kind(),
        ErrorKind::ForeignNode
    );
    let body = graph.open_loop(n.literal(0), n, n.literal(1), &[]).unwrap();
    let index = body.index();
    body.close(&[]).unwrap();
    assert_eq!(graph.finish(&[index]).unwrap_err().kind(), ErrorKind::Structure);
}

#[test]
fn a_pattern_zero_is_not_negative_zero_and_rules_that_undo_each_other_run_out_of_fuel() {
    let matcher = Matcher::new(rules![rule("sub-zero", |[x]| x - 0.0, |[x]| x)]);
    assert_eq!(
        count(
            &kernel("fn f(x: f32) -> f32 { return x - 0.0 - -0.0 }").rewrite(&matcher).unwrap(),
            Op::Sub
        ),
        1
    );
    let endless = Matcher::new(rules![rule("swap", |[x, y]| x - y, |[x, y]| y - x)]);
    assert_eq!(
        kernel("fn f(x: f32) -> f32 { return x - 1 }").rewrite(&endless).unwrap_err().kind(),
        ErrorKind::OutOfFuel
    );
    let twice = kernel("fn f(x: f32) -> f32 { return x - 0.0 - 1.0 - 0.0 }");
    let ends_within =
        |steps| Rewriter::default().with_fuel(steps).run(&twice, |x| matcher.apply(x));
    assert_eq!([1, 2].map(|steps| ends_within(steps).is_ok()), [false, true]);
}

#[test]
fn the_schedule_hoists_invariants_and_sets_rare_arms_apart() {
    let looped =
        kernel("fn f(x: f32, k: f32, n: u8) -> f32 { for i in 0..n { x = x + k * k }; return x }");
    assert!(matches!(looped.schedule()[0], Step::Node(id) if looped[id].op() == Op::Mul));
    let rare = kernel("fn f(x: f32) -> f32 { y = x * x; return select(x < 0, sqrt(y), y, rare) }");
    let arms: Vec<_> = rare
        .schedule()
        .into_iter()
        .filter_map(|step| if let Step::Rare { steps, .. } = step { Some(steps) } else { None })
        .collect();
    assert!(matches!(arms.concat()[..], [Step::Node(id)] if rare[id].op() == Op::Sqrt));
}

#[test]
fn random_kernels_print_and_read_back_unchanged() {
    for_random_kernels(3000, Features::all(), |_, kernel| {
        let text = print_kernel(kernel);
        let read = crate::common::kernel(&text);

        assert!(read == *kernel, "{text}");
    });
}

#[test]
fn a_chain_of_a_million_nodes_goes_through_every_stage_on_a_small_stack() {
    let work = || {
        let source = format!(
            "fn chain(x: i32) -> i32 {{\n{}return x\n}}",
            "x = -(-x) + 1\n".repeat(333_334)
        );
        let parsed = kernel(&source);
        assert!(parsed.nodes().len() > 1_000_000);
        let rewritten =
            parsed.rewrite(&Matcher::new(rules![rule("neg-neg", |[x]| -(-x), |[x]| x)])).unwrap();
        assert_eq!(count(&rewritten, Op::Neg), 0);
        assert_eq!(
            call(&parsed, &Machine::default(), &[5.into()]).unwrap().results(),
            [333_339.into()]
        );
        assert_eq!(
            Bulk::new(&parsed, &Machine::default()).unwrap().call_all(&[vec![5.into()]]).unwrap()
                [0]
            .results(),
            [333_339.into()]
        );
        assert!(kernel(&print_kernel(&parsed)) == parsed);
        assert_eq!(samebits::opt::optimize(&parsed).unwrap().nodes().len(), 3);
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap();
}
