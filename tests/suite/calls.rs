//! Calls in text, and `Graph::inline`. `files/calls.sb` has what they compute.

use samebits::check::generate::{Features, Generator, Inputs};
use samebits::graph::{Expr, Graph, Kernel};
use samebits::interp::{Argument, Machine, Reference, Value};
use samebits::text::parse;
use samebits::types::{BOOL, Type};

use crate::common::{assert_same, for_random_kernels, kernel};

/// A kernel that only calls `callee`, with the lanes of `shape` for each of its scalars.
fn caller(callee: &Kernel, shape: Option<Type>) -> Kernel {
    let graph = Graph::with_attributes("caller", callee.attributes());
    let params = callee.params().iter().cloned();
    let params =
        params.map(|param| shape.into_iter().fold(param, |param, shape| param.with_shape(shape)));
    let arguments: Vec<Expr<'_>> = params.map(|param| graph.add_param(param)).collect();
    graph.finish(&graph.inline(callee, &arguments).unwrap()).unwrap()
}

#[test]
fn a_call_does_what_its_callee_does() {
    for_random_kernels(600, Features::all(), |_, callee| {
        assert_same((callee, &Machine::default()), (&caller(callee, None), &Machine::default()), 8);
    });
}

#[test]
fn a_scalar_function_applies_to_each_lane() {
    let is_scalar = |ty: Type| !ty.is_vector() && ty.element().pointer().is_none();
    let kernels =
        (0..1500).map(|seed| (seed, Generator::default().kernel(seed))).filter(|(_, it)| {
            let mut types =
                it.params().iter().map(|param| param.ty()).chain(it.results().iter().copied());
            !it.params().is_empty() && types.all(is_scalar)
        });
    let compare = |(seed, callee): &(u64, Kernel)| {
        let (wide, machine) =
            (caller(callee, Type::scalable(BOOL, 2).ok()), Machine::default().with_vscale(2));
        let mut inputs = Inputs::new(*seed);
        let calls: Vec<Vec<Argument>> = (0..4).map(|_| inputs.call(callee, 2)).collect();
        let bits = |argument: &Argument| {
            if let Argument::Value(it) = argument { it.bits().sum() } else { 0 }
        };
        let column = |index: usize| {
            Value::from_bits(
                callee.params()[index].ty().element(),
                calls.iter().map(|call| bits(&call[index])),
            )
        };
        let arguments: Vec<Argument> =
            (0..callee.params().len()).map(|index| column(index).into()).collect();
        let got = Reference::new(&wide, &machine).unwrap().call(&arguments).unwrap();
        for (lane, call) in calls.iter().enumerate() {
            let wanted = Reference::new(callee, &machine).unwrap().call(call).unwrap();
            let lanes = got.results().iter().map(|result| result.bits().nth(lane).unwrap());
            assert!(lanes.eq(wanted.results().iter().flat_map(Value::bits)), "{callee}");
        }
    };
    assert!(kernels.inspect(compare).count() > 200);
}

#[test]
fn what_follows_many_early_returns_runs_only_if_none_was_taken() {
    let exits: String = (0..20).map(|n| format!("if n == {n} {{ return }}\n")).collect();
    let source = format!("fn g(p: global, n: u8) {{ {exits} if n > 5 {{ store(p, n, little) }} }}");
    let callee = kernel(&source);
    let run = |n: u8| {
        let arguments = [Argument::Buffer(vec![0]), n.into()];
        Reference::new(&caller(&callee, None), &Machine::default())
            .unwrap()
            .call(&arguments)
            .unwrap()
            .to_string()
    };
    assert_eq!([run(15), run(21)], ["hex:00", "hex:15"]);
}

#[track_caller]
fn refuses(source: &str, parts: &[&str]) {
    let error = parse(source).unwrap_err().to_string();
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
}

#[test]
fn an_error_in_a_callee_shows_both_places() {
    let source = "fn f(n: i32) -> i32 { return half(n) }\nfn half<T>(x: T) -> T { return x * 0.5 }";
    refuses(
        source,
        &["<text>:2:36", "not an integer", "`half` is called here, with T = i32", "<text>:1:30"],
    );
    let modes = "fn f(x: f32) -> f32 denormal(preserve-sign) { return g(x) }\nfn g(x: f32) -> f32 denormal(ieee) { return x }";
    refuses(modes, &["`g` states another denormal mode", "<text>:2:4", "<text>:1:54"]);
    refuses(
        "fn f(x: f32) -> f32 strict { return g(x) }\nfn g(x: f32) -> f32 { return sin(x) }",
        &["`strict`", "`g` is called here"],
    );
}

#[test]
fn a_wrong_call_or_constant_says_why() {
    let items = "const K: f32 = 1\nfn one<T>(x: T) -> T { return x }\nfn two(x: f32) -> (f32, f32) { return x, x }";
    for (body, message) in [
        ("y = one(x, x)", "`one` takes 1 argument, not 2"),
        ("y = one(1)", "state it, as in `one<f32>(…)`"),
        ("y = one<f32, f32>(x)", "`one` takes 1 type, not 2"),
        ("y = two(x)", "`two` has 2 results, but 1 is wanted here"),
        ("two(x)", "`two` has 2 results, but 0 are wanted here"),
        ("a, b = two(1:u8)", "the argument `x` of `two` must be f32, not u8"),
        ("a, b = sin(x)", "only a call of one of the file's functions"),
        ("for i in 0..3 { K = K + 1 }", "`K` is a constant"),
        ("y = three(x)", "unknown function `three`"),
    ] {
        refuses(&format!("fn f(x: f32) {{ {body} }}\n{items}"), &[message]);
    }
    refuses("const K: f32 = 1:f64", &["must be f32, not f64"]);
    refuses("const K: f32 = 1\nconst K: f32 = 2", &["already a constant `K`"]);
    refuses(
        "fn f(x: f32) -> f32 { return g(x) }\nfn h(x: float) {}\nfn g(x: f32) -> f32 { return x }",
        &["not a type"],
    );
}

#[test]
fn recursion_and_runaway_expansion_are_refused() {
    refuses("fn f(x: u8) -> u8 { return f(x) }", &["recursion is not supported: `f` uses `f`"]);
    refuses(
        "fn f(x: u8) -> u8 { return g(x) }\nfn g<T>(x: T) -> T { return f(x) }",
        &["`f` uses `g` uses `f`"],
    );
    refuses("const A: u8 = B\nconst B: u8 = A", &["`A` uses `B` uses `A`"]);
    let chain = |length: usize, body: &str| -> String {
        let link = |n: usize| {
            format!(
                "fn f{n}(x: f32) -> f32 {{ return {} }}\n",
                body.replace('g', &format!("f{}", n + 1))
            )
        };
        (0..length)
            .map(link)
            .chain([format!("fn f{length}(x: f32) -> f32 {{ return x * x + 1 }}")])
            .collect()
    };
    refuses(&chain(60, "g(g(x))"), &["each call is a copy of its callee"]);
    refuses(&chain(5000, "g(x)"), &["at most 100 deep"]);
    assert_eq!(parse(&chain(100, "g(x) + 1")).unwrap().kernels().len(), 101);
}
