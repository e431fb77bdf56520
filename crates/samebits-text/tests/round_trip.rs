//! What text means, and that printing and reading again changes nothing.

use samebits_text::{parse, parse_bytes, print};

/// Text that already is as the printer writes it.
const PRINTED: &str = r#"layout portable

fn wave(x: f32, k: f32 in [-4.0, 4.0] uniform) -> f32 denormal(preserve-sign, ieee) denormal<f16>(ieee, dynamic) {
  v5 = sin(x * k) + 0.125
  return select(v5 < 0.0, -v5, v5 * 1.0, rare)
}

fn constants(x: f32) -> (f32, f32, f16x4, bool, u32) {
  return -(1.0:f32) - -0.0, x * bitcast<f32>(0x7f800001) + 0x1p-149, nan, true, 0xffffffff
}

fn order(a: i32, b: i32) -> bool {
  return (a - (b - a) << 2 & (a | b) < 3) == (a == -(-b))
}

fn vectors(a: i32, f: u16x4) -> (i32x2, u64, f32x4, bool) {
  v3 = series<i32x4n>(a, 3)
  v7 = extract<i32x2>(insert(reverse(v3), vscale<i32>(), poly(3, 4)), poly(2, 2))
  v10 = bitcast<u64>(shuffle(f, vector<u16x4>([1, 2, 3, 4]), [0, 7, 1, 1]), big)
  return v7, v10, lookup<f32x4>(f, [1.0, inf]), any(v3 < 0)
}
"#;

#[track_caller]
fn round_trip(source: &str) -> String {
    let module = parse(source).unwrap_or_else(|error| panic!("{error}"));
    let printed = print(&module);
    assert_eq!(parse(&printed).unwrap_or_else(|error| panic!("{error}")), module, "{printed}");
    printed
}

#[track_caller]
fn same(a: &str, b: &str) {
    assert_eq!(round_trip(a), round_trip(b));
}

#[test]
fn printed_text_is_a_fixed_point() {
    assert_eq!(round_trip(PRINTED), PRINTED);
}

#[test]
fn memory_and_control_flow() {
    let printed = round_trip(
        r#"fn f(src: global, n: u64, a: f32, b: f32) -> f32 {
             t = slot<f32x4n>(align 16)
             for i in 0..n step 2 {
               x = load<f32x4n>(src + i * 4, big, host, align 4, mask first_lanes<boolx4n>(n - i),
                                meta(120, true, "endian(host)", "a \"b\" \\ \u{a}é"))
               store(t, x, volatile)
               if a < b { return a } else if b < 0 { c = b; src = src - 4 } else { c = a }
               a = b; b = c
             }
             return b
           }"#,
    );
    assert!(
        printed.contains(r#"meta(120, true, "endian(host)", "a \"b\" \\ \u{a}\u{e9}")"#),
        "{printed}"
    );
}

#[test]
fn a_strict_kernel_keeps_each_operation_where_it_was_written() {
    let printed = round_trip(
        "fn f(a: f32, c: bool, n: u8) -> f32 strict {
           unused = a * 2
           if c { b = -(a / 3) } else { b = a }
           for i in 0..n { b = a / 3 }
           return b
         }",
    );
    let lines: Vec<_> = printed.lines().filter(|line| line.contains(['*', '/'])).collect();
    assert_eq!(lines, ["  v4 = a * 2.0", "    v6 = a / 3.0", "    v6 = a / 3.0"]);
}

#[test]
fn no_name_collides_with_a_built_in() {
    round_trip(
        "fn fn(inf: f32, v2: f32, v_3: f32, true: bool, big: global, load: f32) -> f32 {
           for = inf + inf:f32; return = for * for; sin = sin(return) * return; else = load < v2
           if else & true { if = sin } else { if = -inf }
           store = load<f32>(big, big)
           return if + store + v_3
         }",
    );
}

#[test]
fn operators_have_rusts_precedence() {
    let function = |body: &str| format!("fn f(a: i32, b: i32) -> bool {{ return {body} }}");
    same(
        &function("a | b ^ a & b << a + b * -a > b"),
        &function("b < (a | (b ^ (a & (b << (a + (b * (-a)))))))"),
    );
    same(&function("a - b - a == a / b % a"), &function("((a - b) - a) == ((a / b) % a)"));
}

#[test]
fn literals_take_their_type_from_around_them() {
    same(
        "fn f(x: f16, c: bool) -> (f16, u8) { y = x; y = 3; return select(c, 1, 0x2) * (1 + 1e0) * y, 255 }",
        "fn f(x: f16, c: bool) -> (f16, u8) { return select(c, 1:f16, 2:f16) * (1:f16 + 1:f16) * 3:f16, 255:u8 }",
    );
    same("fn f() -> f32 { return bitcast<f32>(0x3f800000) }", "fn f() -> f32 { return 1.0 }");
    same("layout E; fn f() {}", "layout big\nfn f() -> () { return }");
}

#[test]
fn untidy_files_read_like_clean_ones() {
    let clean = parse("fn f(x: u8) -> u8 {\n  return x & 0xab\n}\n").unwrap();
    let untidy = b"\xef\xbb\xbf# caf\xe9 \xe2\x80\x94\r\nfn f(\r\n\tx: u8,\r\n) -> u8\r\n{\r\n\treturn x & 0XAB ;\r\n}";
    assert_eq!(parse_bytes(untidy).unwrap(), clean);
    assert_eq!(parse("# old\rfn f(x: u8) -> u8 {\r  return x & 0xab\r}\r").unwrap(), clean);
}
