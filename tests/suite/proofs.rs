//! The encoding in SMT-LIB, and what is proved with it.

use rayon::prelude::*;
use samebits::check::diff::{Diff, Verdict};
use samebits::check::generate::{Features, Inputs};
use samebits::check::rules::{Proof, check_rule};
use samebits::check::smt::{Answer, Problem, Solver, flatten};
use samebits::check::verify::Effort;
use samebits::fpenv::{DenormalMode, FloatClass, Overflow, Rounding};
use samebits::graph::{Attributes, Expr, Graph, Kernel, Lanewise, Literal, Op, Param, Rule, rule};
use samebits::interp::{Argument, CorrectlyRounded, Machine, Value};
use samebits::opt::Guard;
use samebits::types::{BOOL, F16, F32, F64, I8, I16, I32, I64, ScalarMode, U8, U16, U32, U64};

use crate::common::{call, for_random_kernels, kernel};
use crate::diff_langref::module;

fn solver() -> Solver {
    Solver::find().unwrap().with_time_limit(std::time::Duration::from_secs(300))
}

fn lanes(kernel: &Kernel, machine: &Machine, arguments: &[Value]) -> Vec<u64> {
    let outcome =
        call(kernel, machine, &Vec::from_iter(arguments.iter().cloned().map(Argument::from)))
            .unwrap();
    outcome.results().iter().flat_map(Value::bits).collect()
}

#[test]
fn a_flattened_kernel_gives_the_same_bits() {
    let flattened = std::sync::atomic::AtomicU32::new(0);
    for_random_kernels(1500, Features::all() - Features::MEMORY, |seed, kernel| {
        let Ok(flat) = flatten(kernel, 2) else { return };
        let (machine, mut inputs) = (Machine::default().with_vscale(2), Inputs::new(seed));
        for _ in 0..8 {
            let value = |it: &Param| {
                Value::from_bits(
                    it.ty().element(),
                    Vec::from_iter((0..it.ty().lanes_at(2)).map(|_| inputs.lane(it))),
                )
            };
            let arguments = Vec::from_iter(kernel.params().iter().map(value));
            let scalars = Vec::from_iter(
                arguments
                    .iter()
                    .flat_map(|it| it.bits().map(|bits| Value::from_bits(it.element(), [bits]))),
            );
            assert_eq!(
                lanes(&flat, &machine, &scalars),
                lanes(kernel, &machine, &arguments),
                "{kernel}"
            );
        }
        flattened.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    });
    assert!(flattened.into_inner() > 500);
}

/// A kernel with a result for each op on `element` that has an encoding, and for each cast from it.
fn every_op(element: ScalarMode, mode: DenormalMode) -> Kernel {
    let graph = Graph::with_attributes("all", Attributes::default().with_denormals(mode));
    let x = ["x", "y", "z"].map(|name| graph.param(name, element));
    let ops =
        Lanewise::ALL.iter().map(|it| it.op()).filter(|op| !op.is_math() && *op != Op::PowInt);
    let mut results =
        Vec::from_iter(ops.filter_map(|op| graph.try_apply(op, &x[..op.arity()]).ok()));
    results.push(x[0].equals(x[1]).select(x[1], x[2]));
    if element != BOOL {
        // These meet a NaN that has had its sign changed.
        results.extend([x[0].to_bits(), -(x[0] + x[1]), (-x[0]).abs() * x[1]]);
        results.extend(element.int().map(|_| x[0].lookup(U16, &[5, 6, 7])));
    }
    for to in [
        F16.into(),
        F32.into(),
        F64.into(),
        I8.into(),
        U16.into(),
        I32.into(),
        U64.into(),
        ScalarMode::from(I64),
    ] {
        results.push(x[0].cast(to));
        results.extend((element != BOOL).then(|| x[0].cast_sat(to)));
        let directions = Rounding::DIRECTIONS
            .into_iter()
            .filter(|_| element != BOOL && element.float().or(to.float()).is_some());
        results.extend(directions.map(|it| x[0].cast_rounded(to, it, Overflow::Plain)));
    }
    graph.finish(&results).unwrap()
}

fn edges(element: ScalarMode) -> Vec<u64> {
    let (top, all) = (1 << (element.precision() - 1), element.mask());
    let Some(format) = element.float() else {
        return [0, 1, 2, 7, 65, top - 1, top, top + 1, all - 1, all, all / 3]
            .map(|it| it & all)
            .into();
    };
    let (least, infinity) = (format.min_normal(), format.exponent_mask());
    let ties = [0.5, 2.5, 127.5, 128.0, 65520.0, 2147483648.0, 1.8446744073709552e19, 3e-8];
    let ties = ties.map(|it| samebits::fpenv::Float::from_f64(format, it).bits());
    let sizes = [0, 1, least - 1, least, format.one(), infinity - 1, infinity, infinity + 1]
        .into_iter()
        .chain(ties);
    sizes.flat_map(|it| [it, it | top]).collect()
}

/// The formula must allow the interpreter's results, and no others.
#[test]
#[ignore = "needs a solver"]
fn each_op_is_encoded_as_the_interpreter_has_it() {
    let integers =
        [I8, U8, I16, U16, I32, U32, I64, U64].map(ScalarMode::from).into_iter().chain([BOOL]);
    // Each mode is encoded alike in every format.
    let flushing = ["preserve-sign,positive-zero", "ieee"].map(|it| it.parse().unwrap());
    let wide = [F32, F64].into_iter().flat_map(|it| flushing.map(|mode| (it.into(), mode)));
    let floats = DenormalMode::DYNAMIC.concrete().map(|mode| (F16.into(), mode)).chain(wide);
    let (all, solver) =
        (Vec::from_iter(integers.map(|it| (it, DenormalMode::IEEE)).chain(floats)), solver());
    all.par_iter().enumerate().for_each(|(seed, &(element, mode))| {
        let (kernel, edges, mut inputs) =
            (every_op(element, mode), edges(element), Inputs::new(seed as u64));
        let (mut problem, mut got, mut wanted) = (Problem::new(mode, 1), Vec::new(), Vec::new());
        for (row, &edge) in edges.iter().enumerate() {
            let bits = [
                edge,
                if row % 2 == 0 {
                    edges[(7 * row + seed) % edges.len()]
                } else {
                    inputs.bits(element)
                },
                inputs.bits(element),
            ];
            let unknowns = Vec::from_iter(
                kernel.params().iter().flat_map(|it| problem.parameter(it).unwrap()),
            );
            unknowns.iter().zip(bits).for_each(|(&x, bits)| problem.require_bits(x, bits));
            got.extend(problem.call(&kernel, &unknowns).unwrap());
            let results = lanes(
                &kernel,
                &Machine::default(),
                &bits.map(|it| Value::from_bits(element, [it])),
            );
            wanted.extend(
                results
                    .iter()
                    .zip(kernel.results())
                    .map(|(&bits, ty)| problem.constant(ty.element(), bits)),
            );
        }
        assert!(matches!(solver.solve(&problem), Answer::Satisfiable(_)), "{element} {mode}");
        let differ = problem.differ(&got, &wanted);
        problem.require(differ);
        assert_eq!(solver.solve(&problem), Answer::Unsatisfiable, "{element} {mode}");
    });
}

#[test]
#[ignore = "needs a solver"]
fn a_math_function_has_its_special_values_and_no_others() {
    let (exp, solver) = (kernel("fn f(x: f64) -> f64 { return exp(x) }"), solver());
    for (x, wanted, is_known) in
        [(f64::NEG_INFINITY, 0.0f64, true), (-0.0, 1.0, true), (1e10, f64::INFINITY, false)]
    {
        let mut problem = Problem::new(DenormalMode::IEEE, 1).with_math(&CorrectlyRounded);
        let unknown = problem.parameter(&exp.params()[0]).unwrap();
        problem.require_bits(unknown[0], x.to_bits());
        let (got, wanted) =
            (problem.call(&exp, &unknown).unwrap(), problem.constant(F64.into(), wanted.to_bits()));
        let differ = problem.differ(&got, &[wanted]);
        problem.require(differ);
        assert_eq!(solver.solve(&problem) == Answer::Unsatisfiable, is_known, "{x}");
    }
}

#[test]
#[ignore = "needs a solver"]
fn a_difference_on_one_input_in_two_to_the_64_is_found() {
    let solver = solver();
    let a = kernel("fn f(x: u64) -> u64 { return x }");
    let b = kernel(
        "fn f(x: u64) -> u64 { return select(x * 0x9e3779b97f4a7c15 == 0x0123456789abcdef, 0, x) }",
    );
    assert!(matches!(Diff::new().compare(&a, &b), Verdict::Same(_)));
    let Verdict::Differs(found) = Diff::new().with_solver(&solver).compare(&a, &b) else {
        panic!()
    };
    let Argument::Value(x) = &found.arguments()[0] else { panic!() };
    assert_eq!(x.bits().sum::<u64>().wrapping_mul(0x9e37_79b9_7f4a_7c15), 0x0123_4567_89ab_cdef);

    let verdict = |a: &str, b: &str| {
        let [a, b] = [a, b].map(|body| module("double (double %x, double %y)", body));
        Diff::new()
            .with_samples(1000)
            .with_solver(&solver)
            .compare(&a.functions()[0], &b.functions()[0])
            .to_string()
    };
    let needle = "%i = bitcast double %x to i64; %m = mul i64 %i, 6364136223846793005; %c = icmp eq i64 %m, 12345; %r = select i1 %c, double %y, double %x";
    assert!(verdict("%r = fmul double %x, 1.0", needle).starts_with("differs"));
    assert!(
        verdict("%r = fmul double %x, 2.0", "%r = fadd double %x, %x").starts_with("same (proved)")
    );
    assert!(
        verdict("%r = fmul nnan nsz double %x, 0.0", "%r = fneg double -0.0")
            .starts_with("same (proved)")
    );
    let scaled = |by| {
        needle.replace(
            "%r = select i1 %c, double %y",
            &format!("%s = fmul fast double %y, {by}; %r = select i1 %c, double %s"),
        )
    };
    assert!(verdict(&scaled("3.0"), &scaled("5.0")).starts_with("differs"));
    let even = verdict(
        "%r = call double @cos(double %x)",
        "%n = fneg double %x; %r = call double @cos(double %n)",
    );
    assert!(
        even.starts_with("same (sampled)")
            && even.contains("not proved: it depends on the values of a math function"),
        "{even}"
    );
}

#[test]
#[ignore = "needs a solver"]
fn a_solver_that_runs_out_of_time_leaves_the_samples() {
    let solver = solver().with_time_limit(std::time::Duration::from_millis(300));
    let a = kernel("fn f(x: u64, y: u64) -> u64 { return x % y }");
    let b = kernel(
        "fn f(x: u64, y: u64) -> u64 { return x - (x / y >> 1) * (y + y) - (x / y & 1) * y }",
    );
    let text = Diff::new().with_samples(1000).with_solver(&solver).compare(&a, &b).to_string();
    assert!(
        text.starts_with("same (sampled)") && text.contains("found no answer in 0.3 s"),
        "{text}"
    );
}

#[test]
#[ignore = "needs a solver"]
fn a_rule_that_samples_pass_is_refuted_or_proved() {
    fn needle(x: Expr<'_>) -> Expr<'_> {
        (x * Literal::Bits(0x9e37_79b9_7f4a_7c15))
            .equals(Literal::Bits(0x0123_4567_89ab_cdef))
            .select(!x, x)
    }
    let solver = solver();
    let check = |rule: Rule| check_rule(&rule, Effort::Quick.with_proof(&solver)).unwrap();
    let planted = Rule::from(
        rule("planted", |[x]| !!x, |[x]| needle(x)).for_types(|[x]| x.element() == U64.into()),
    );
    assert!(check_rule(&planted, Effort::Full).unwrap().counterexample.is_none());
    assert!(check(planted).counterexample.is_some());

    let floats = |[x]: [samebits::types::Type; 1]| x.element().float().is_some();
    let (positive, classes) = (
        rule("positive", |[x]| x.abs(), |[x]| x).for_types(floats),
        FloatClass::NEGATIVE | FloatClass::NAN,
    );
    assert_eq!(
        check(positive.clone().given(Guard::Never(0, classes)).into()).proof,
        Some(Proof::Proved)
    );
    let opaque = check(positive.when(move |[x]| samebits::opt::facts(x).is_never(classes)).into());
    assert!(matches!(opaque.proof, Some(Proof::Sampled(why)) if why.contains("cannot read")));
}
