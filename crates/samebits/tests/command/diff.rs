//! `samebits diff`, and `.ll` files in the other commands.

use crate::folder::Folder;

const BEFORE: &str = "define i8 @twice(i8 %x) {\n %r = mul i8 %x, 2\n ret i8 %r\n}
define i8 @\"it's odd\"(i8 %x) {\n %r = srem i8 %x, 2\n ret i8 %r\n}
define float @hasty(float %x) {\n %r = atomicrmw fadd ptr null, float %x monotonic\n ret float %r\n}
define void @gone() {\n ret void\n}
define i8 @retyped() {\n ret i8 0\n}";

const AFTER: &str = "define i8 @twice(i8 %x) {\n %r = shl i8 %x, 1\n ret i8 %r\n}
define i8 @\"it's odd\"(i8 %x) {\n %r = and i8 %x, 1\n ret i8 %r\n}
define float @hasty(float %x) {\n ret float %x\n}
define void @new() {\n ret void\n}
define i16 @retyped() {\n ret i16 0\n}";

fn folder() -> Folder {
    let twice = "fn twice(x: u8) -> u8 { return x + x }";
    Folder::with(&[("a.ll", BEFORE), ("b.ll", AFTER), ("twice.sb", twice)])
}

#[test]
fn each_function_gets_a_verdict_and_a_difference_decides_the_status() {
    let (folder, line) = (folder(), "samebits diff a.ll b.ll");
    let output = folder.prints(line, 1);
    assert_eq!(
        output.lines().filter(|line| !line.starts_with(' ')).collect::<Vec<_>>(),
        [
            "twice: same (exhaustive): 256 calls",
            "it's odd: differs",
            "hasty: not checked: line 10 of A, in `@hasty`: the instruction `atomicrmw` is not supported",
            "gone: not checked: only A has it",
            "retyped: not checked: A is () -> (i8), but B is () -> (i16)",
            "new: not checked: only B has it",
        ]
    );
    folder.prints(&format!("{line} --fn twice"), 0);
    folder.refuses(&format!("{line} --fn hasty"), "1 function was not checked");
    for name in ["gone", "new", "retyped"] {
        folder.refuses(&format!("{line} --fn {name}"), "1 function was not checked");
    }
    folder.refuses(&format!("{line} --fn absent"), "neither a.ll nor b.ll has a function `absent`");
    folder.refuses("samebits diff a.ll absent.ll", "cannot read absent.ll");
    folder.refuses("samebits diff - -", "only one of the two");
}

#[test]
fn the_replay_commands_give_the_two_results() {
    let folder = folder();
    let output = folder.prints("samebits diff a.ll b.ll", 1);
    let replays = output.lines().filter_map(|line| Some(&line[line.find("samebits run")?..]));
    let results: Vec<String> = replays.map(|line| folder.prints(line, 0)).collect();
    assert_eq!(results, ["0xff -1\n", "0x01 1\n"]);
}

#[test]
fn kernels_are_compared_with_their_optimised_form_and_with_llvm() {
    let folder = folder();
    let line = "samebits opt examples/wave.sb | samebits diff examples/wave.sb - --samples 100";
    assert!(folder.prints(line, 0).contains("same (sampled)"));
    folder.prints("samebits diff twice.sb b.ll --fn twice", 0);
    folder.prints(
        "samebits emit twice.sb --to llvm --target host > c.ll && samebits diff twice.sb c.ll",
        0,
    );
    folder.refuses("samebits diff twice.sb twice.sb --optional-flush", "is for LLVM IR");
}

#[test]
fn a_poison_argument_is_shown_and_counted_and_has_no_replay() {
    let function =
        |body| format!("define i1 @f(i1 noundef %c, i1 %x) {{\n %r = {body}\n ret i1 %r\n}}");
    let (guarded, plain) = (function("select i1 %c, i1 %x, i1 false"), function("and i1 %c, %x"));
    let folder = Folder::with(&[("select.ll", &guarded), ("and.ll", &plain)]);
    assert_eq!(
        folder.prints("samebits diff select.ll and.ll", 1),
        "f: differs
  input:  c = 0x0 (false), x = poison
  mode:   ieee,ieee
  A:      0x0 (false)
  B:      poison
"
    );
    let output = folder.prints("samebits diff and.ll select.ll", 0);
    assert!(output.starts_with("f: same (exhaustive): 4 calls\n  also: "), "{output}");
    assert!(output.contains(" trials with an argument that is poison or undef; in "), "{output}");
}

#[test]
fn an_original_that_is_always_undefined_exits_with_2() {
    let folder =
        Folder::with(&[("a.ll", "define i8 @twice(i8 %x) {\n unreachable\n}"), ("b.ll", AFTER)]);
    let ending = folder.shell("samebits diff a.ll b.ll --fn twice");
    assert!(ending.status == 2 && ending.output.contains("nothing was compared"), "{ending:?}");
}

#[test]
fn elements_says_how_long_buffers_get_and_a_difference_in_them_replays() {
    // No constant says that B stops at 70 × 90 bytes.
    let sum = |end| {
        format!(
            "fn sum(p: global, n: u32) -> u8 {{ k = 70:u32; s = 0:u8
                   for i in 0..{end} {{ s = s + load<u8>(p + i, little) }}; return s }}"
        )
    };
    let folder = Folder::with(&[("a.sb", &sum("n")), ("b.sb", &sum("min(n, k * 90)"))]);
    let line = "samebits diff a.sb b.sb --samples 1 --elements";
    let output = folder.prints(&format!("{line} 500"), 0);
    assert!(output.contains("counts up to 501 and buffers of up to 501 elements"), "{output}");
    let output = folder.prints(&format!("{line} 7000"), 1);
    for (side, replay) in ["A:", "B:"].iter().zip(output.lines().skip(5)) {
        let result = folder.prints(&replay[replay.find("samebits run").unwrap()..], 0);
        let bits = result.split(' ').next().unwrap();
        assert!(output.contains(&format!("{side}      {bits} ")), "{side} {bits}");
    }
    folder.refuses(&format!("{line} 0"), "--elements");
}

#[test]
fn other_commands_do_the_functions_that_were_read_and_then_fail() {
    let ending = folder().shell("samebits opt a.ll");
    assert!(ending.status == 2 && ending.output.contains("fn twice"), "{ending:?}");
    assert!(ending.errors.contains("`@hasty`"), "{ending:?}");
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn the_walkthrough_finds_llvms_wrong_fold_and_nothing_else() {
    let statuses = Folder::with(&[]).follow("differential-testing.md", "Finding a wrong fold");
    assert_eq!(statuses, [0, 0, 1, 0, 0, 0, 0]);
}

const PAIR: [(&str, &str); 2] = [
    (
        "a.ll",
        "define i8 @_ZN4demo4same17h0123456789abcdefE(i8 %x) { ret i8 %x }\ndefine i8 @_Z5wronga(i8 %x) { ret i8 %x }\ndefine fp128 @wide(fp128 %x) { ret fp128 %x }",
    ),
    (
        "b.ll",
        "define i8 @_ZN4demo4same17h0123456789abcdefE(i8 %x) { ret i8 %x }\ndefine i8 @_Z5wronga(i8 %x) { ret i8 0 }\ndefine fp128 @wide(fp128 %x) { ret fp128 %x }",
    ),
];

#[test]
fn names_are_demangled_and_verdicts_are_totalled_or_given_as_json() {
    let folder = Folder::with(&PAIR);
    let text = folder.prints("samebits diff a.ll b.ll 2>&1", 1);
    for part in [
        "demo::same: same (exhaustive)",
        "wrong(signed char): differs",
        "3 functions: 1 same, 1 differs, 1 not checked",
    ] {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(text.matches("line 3 of A").count(), 1, "{text}");
    folder.prints("samebits diff a.ll b.ll --fn demo::same", 0);

    let json: serde_json::Value =
        serde_json::from_str(&folder.prints("samebits diff a.ll b.ll --json", 1)).unwrap();
    let verdicts =
        Vec::from_iter(json["functions"].as_array().unwrap().iter().map(|it| &it["verdict"]));
    assert_eq!(verdicts, ["same", "differs", "not checked"]);
    assert_eq!(
        (&json["functions"][1]["name"], &json["totals"]["differs"]),
        (&"_Z5wronga".into(), &1.into())
    );
}

#[test]
fn a_proof_with_no_solver_is_an_error() {
    Folder::with(&PAIR)
        .refuses("SAMEBITS_SOLVER=./absent samebits diff a.ll b.ll --prove", "was not found");
}
