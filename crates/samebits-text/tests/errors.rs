//! Bad text gets a message and a place. A `§` marks where the caret must be.

use samebits_text::{MAX_SOURCE_SIZE, parse, parse_bytes};

#[track_caller]
fn check(marked: &str, message: &str) {
    let before = &marked[..marked.find('§').unwrap()];
    let place =
        (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count() + 1);
    let error = parse(&marked.replace('§', "")).expect_err(marked);
    assert!(error.message().contains(message), "{error}");
    assert_eq!(
        (error.location().line as usize, error.location().column as usize),
        place,
        "{error}"
    );
}

#[track_caller]
fn check_body(body: &str, message: &str) {
    check(&format!("fn f(x: f32, n: i32, p: global, v: f32x4, s: f32x4n) {{\n{body}\n}}"), message);
}

#[test]
fn an_error_shows_its_line_and_a_caret() {
    let error =
        parse("# é\nfn f(x: f32) -> f32 {\n  return x + nope\n}").unwrap_err().in_file("k.sb");
    let expected = "`nope` has no value here\n --> k.sb:3:14\n  |\n3 |   return x + nope\n  |              ^^^^";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn syntax() {
    check("§fun f() {}", "expected `fn`");
    check("layout §middle", "`portable`, `little` or `big`");
    check("fn f() {}\n§layout big", "before every function");
    check("fn f() {}\nfn §f() {}", "already a function");
    check("fn f() §{", "never closed");
    check("fn f(x: §float) {}", "not a type");
    check("fn f(x: §f32x4097) {}", "4096 lanes");
    check("fn f(x: f32, §x: f32) {}", "two parameters");
    check("fn f() §fast {}", "unknown attribute");
    check("fn f() strict §strict {}", "twice");
    check("fn f() denormal(ieee, §flush-all) {}", "`flush-all` is not a denormal mode");
    check("fn f() denormal<§i32>(ieee, ieee) {}", "float format");
    check("fn f(x: f32 §in [1, 0]) {}", "empty");
    check("fn f(x: f32 §in [nan, 0]) {}", "NaN");
    check_body("y = sin(x§\nreturn", "expected `,` or `)`");
    check_body("y = x +§ # more\nx", "end of the line");
    check_body("y = x §x", "end of the statement");
    check_body("y = x §− x", r"`\u{2212}`");
    check_body("y = x < x §< x", "do not chain");
    check_body("y = §sinc(x)", "unknown function");
    check_body("y = §cast(x)", "needs a type");
    check_body("y = fma(x, x§)", "another argument");
    check_body("y = sin(x, §x)", "too many");
    check_body("§sin(x)", "expected a statement");
}

#[test]
fn private_functions() {
    let with = |body: &str| format!("private fn {body}\nfn f(x: f32) -> f32 {{ return g(x) }}");
    check(&with("§g(x: f32) -> f32 { return x * log(2.0:f32) }"), "`g` cannot use `log`");
    check(&with("g(x: f32) -> f32 { §if x < 1 { return x }; return -x }"), "use `select`");
    check(
        &with("g(x: f32) -> f32 { §for i in 0..cast<u64>(x) { x = -x }; return x }"),
        "each bound",
    );
    let callee = "fn g(x: f32) -> f32 { return x }";
    check(
        &format!("private {callee}\nfn f(x: f32) -> f32 strict {{ return §g(x) }}"),
        "`strict` kernel",
    );
    check(
        &format!("{callee}\nfn f(x: f32) -> f32 {{ return g(x, §mask x < 1) }}"),
        "only a `private fn`",
    );
}

#[test]
fn literals() {
    check_body("y = §1.0", "no type to take");
    check_body("y = §1 < 2", "no type to take");
    check_body("y = cast<f32>(§1)", "no type to take");
    check_body("y = x + §1e39", "too large for f32");
    check_body("y = n + §0x80000000", "out of range for i32");
    check_body("y = n + §1.5", "not an integer");
    check_body("y = §-1:u8", "out of range");
    check_body("y = §inf:f8e4m3fn", "no infinity");
    check_body("y = x + §1.2.3", "not a number");
}

#[test]
fn types() {
    check_body("y = x §+ n", "f32 and i32");
    check_body("y = x §% x", "takes integers");
    check_body("y = v §* x", "`splat`");
    check_body("y = v §+ s", "fixed and scalable vectors do not mix");
    check_body("y = §bitcast<f32x4>(s)", "16 + 16X bytes");
    check_body("y = §series<f32x4n>(0, 1)", "round differently");
    check_body("y = §extract<f32x2>(s, 3)", "may be out of range");
    check_body("y = §extract<f32>(v, poly(0, 1))", "may be out of range");
    check_body("y = §insert(s, x, poly(3, -1))", "may be out of range");
    check_body("y = §shuffle(s, s, [0])", "fixed vectors");
    check_body("y = p §+ x", "moves by an integer");
    check("fn f(x: f32) -> f64 { return §x }", "must be f64");
    check("fn f(x: f32) -> f32 strict { return §sin(x) }", "`strict`");
}

#[test]
fn control_flow() {
    check("fn f(c: bool) -> i32 { if c { return 1 } §}", "without a `return`");
    check("fn f() -> i32 { §return 1, 2 }", "has 1 results");
    check_body("return; §y = x", "never run");
    check_body("if §n { }", "one bool");
    check_body("for i in §x..x { }", "counts in integers");
    check_body("§for i in 0..n { x = i }", "`x` is carried");
    check_body("§if n < 0 { x = n }", "`x` is carried");
    check_body("if n < 0 { y = x }\nz = §y", "`y` has no value");
    check_body("for i in 0..n { }\nz = §i", "`i` has no value");
}

#[test]
fn portable_form() {
    check_body("y = §load<f32>(p)", "add `little` or `big`");
    check_body("q = slot<f32>(); §store(q, x, big)", "remove `big`");
    check("layout big; fn f(p: global) { y = §load<u8>(p, big) }", "states no byte order");
    check_body("y = §bitcast<u64x2>(v)", "write `bitcast<u64x2>(x, little)`");
    check_body("y = §load<f32>(p, big, align 3)", "power of two");
    check_body("y = §load<f32x4>(p, big, atomic, align 16)", "one access");
    check_body("y = §load<f32>(p, big, atomic, align 2)", "write `align 4`");
    check_body("y = load<f32>(p, big, §little)", "contradicts");
    check_body("y = load<f32>(p, §quick)", "unknown flag");
    check_body("y = §load<f32x4>(p, big, mask s < s)", "must be boolx4");
    check_body("y = load<f32>(p, big, meta(120, true, §\"open))", "never closed");
    check_body("q = slot(8); store(q, x)\n§y = load<u8>(q + 1)", "where f32 was written");
    check_body(
        "q = slot(16); store(q, v)\nif n < 0 { §y = load<f32>(q + 2) }",
        "where f32 was written",
    );
}

#[test]
fn limits() {
    let nested = |depth: usize| {
        format!("fn f(x: f32) -> f32 {{ return {}x{} }}", "abs(".repeat(depth), ")".repeat(depth))
    };
    assert!(parse(&nested(256)).is_ok());
    assert!(parse(&nested(257)).unwrap_err().message().contains("256 deep"));
    let blocks = |depth: usize| {
        format!("fn f(c: bool) {{ {}{} }}", "if c {".repeat(depth), "}".repeat(depth))
    };
    assert!(parse(&blocks(256)).is_ok());
    for text in
        [blocks(257), blocks(100_000), format!("fn f(x: f32) {{ y = {}x }}", "-".repeat(1_000_000))]
    {
        let error = parse(&text).unwrap_err();
        assert!(error.message().contains("256 deep") && error.to_string().len() < 1000);
    }
    assert!(parse(&" ".repeat(MAX_SOURCE_SIZE + 1)).unwrap_err().message().contains("64 MiB"));
}

#[test]
fn utf16_needs_its_byte_order_mark() {
    let clean = "fn f() {} # \u{e9}\n";
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
        assert_eq!(parse_bytes(&utf16(&format!("\u{feff}{clean}"))), parse(clean));
        assert!(parse_bytes(&utf16(clean)).unwrap_err().message().contains("byte order mark"));
    }
}

#[test]
fn a_lone_literal_has_no_comment() {
    let error = samebits_text::parse_literal(samebits_types::F32.into(), "1.#INF").unwrap_err();
    assert!(error.message().contains("`#`"));
}

#[test]
fn a_habit_from_numpy_gets_what_to_write() {
    let habits = [
        ("y = x§.sum()", "call a function"),
        ("y = x §@ x", "`matmul(a, b)`"),
        ("y = x§**2", "`pow(x, y)`"),
        ("y = x[§1:]", "no slices"),
        ("y = §where(x, x, x)", "`select(c, a, b)`"),
        ("y = §arctan2(x, x)", "`atan2(…)`"),
        ("§x[0] = 1", "to change one element"),
        ("§x += 1", "`x = x + y`"),
    ];
    habits.into_iter().for_each(|(body, advice)| check_body(body, advice));
}
