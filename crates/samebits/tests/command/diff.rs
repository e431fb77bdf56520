//! `samebits diff`, and `.ll` files in the other commands.

use crate::folder::Folder;

const BEFORE: &str = "define i8 @twice(i8 %x) {\n %r = mul i8 %x, 2\n ret i8 %r\n}
define i8 @\"it's odd\"(i8 %x) {\n %r = srem i8 %x, 2\n ret i8 %r\n}
define float @hasty(float %x) {\n %r = fadd fast float %x, %x\n ret float %r\n}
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
            "hasty: not checked: line 10 of A, in `@hasty`: the fast-math flag `fast` is not supported",
            "gone: not checked: only A has it",
            "retyped: not checked: A is () -> (i8), but B is () -> (i16)",
            "new: not checked: only B has it",
        ]
    );
    folder.prints(&format!("{line} --fn twice"), 0);
    folder.refuses(&format!("{line} --fn hasty"), "a.ll:10:12");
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
fn other_commands_do_the_functions_that_were_read_and_then_fail() {
    let ending = folder().shell("samebits opt a.ll");
    assert!(ending.status == 2 && ending.output.contains("fn twice"), "{ending:?}");
    assert!(ending.errors.contains("`@hasty`"), "{ending:?}");
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn the_walkthrough_finds_llvms_wrong_fold_and_nothing_else() {
    let statuses = Folder::with(&[]).follow("differential-testing.md", "Finding a wrong fold");
    assert_eq!(statuses, [0, 0, 1, 0, 0, 0]);
}
