//! `run --batch` on tables as people save them.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::folder::Folder;
use crate::samebits;

const SUBTRACT: &str = "fn f(x: f32, y: f32) -> f32 { return x - y }";
const NEGATE: &str = "fn f(x: f32) -> f32 { return -x }";

fn answers(values: &[f32]) -> String {
    values.iter().map(|value| format!("{:#010x}\n", value.to_bits())).collect()
}

#[track_caller]
fn gives(source: &str, options: &str, table: &str, wanted: &str) {
    let (status, output, errors) = samebits(source, &format!("run FILE --batch{options}"), table);
    assert_eq!((status, &*output), (0, wanted), "{table:?}: {errors}");
}

#[track_caller]
fn names(source: &str, table: &str, line: usize, cause: &str) {
    let (status, _, errors) = samebits(source, "run FILE --batch", table);
    let place = format!("line {line} of standard input");
    assert!(
        status == 2 && errors.contains(&place) && errors.contains(cause),
        "{table:?}: {errors}"
    );
}

#[test]
fn an_untidy_table_gives_the_clean_result() {
    for table in [
        "1.5 2\n-3 1234.5\n",
        "1.5,2\r\n-3,1234.5",
        "1.5;2\r-3;1234.5\r",
        "1.5\t2\n-3, 1234.5\n",
        "1.5;2\n-3,1234.5\n",
        "\u{feff}x,y\n\"1.5\",\"2\"\n-3,\"1,234.5\"\n\u{1a}",
        "# calls\n\n1.5 2 # first\n  \n// more\n-3 1234.5\n\n",
        "Run 7 of 12\nDate,2024-03-01\n,,\nleft,right\nmm,mm\n1.5,2,\n,,\n-3,1234.5,\n",
        "sep=;\nx;y\n1,5;2\n-3;1.234,5\n",
        "Y (mm),X (mm)\n2,1.5\n1234.5,-3\n",
        "Values of x and y\n1.5 2\n-3 1234.5\n",
        "id y x\n1 2 1.5\n2 1234.5 -3\n",
        "# y,x\n2,1.5\n1234.5,-3\n",
        "# y x\n2 1.5\n1234.5 -3\n",
        "# takes y from x\n#####\n1.5 2\n-3 1234.5\n",
        "name,x,y\nitem #1,1.5,2\n# a, b, c\nitem #2,-3,1234.5 # last\n",
        "x,y\n1.5,2\n#7,8\n-3,1234.5\n",
        "x,note,y\n1.5,\"two\r\n\r\n# lines, \"\"or\"\" three\",2\n-3,5\" pipe,1234.5\n",
        "y x\n2 1.5\n1234.5 -3\n",
        ",x,note,y\n0,1.5,\"a; b, #c\",2\n1,-3,,1234.5\n",
        "x,y\n1.5,2\n\u{feff}x,y\n-3,1234.5\n",
    ] {
        gives(SUBTRACT, "", table, &answers(&[1.5 - 2.0, -3.0 - 1234.5]));
    }
}

#[test]
fn utf16_gives_the_clean_result() {
    let folder = Folder::with(&[("f.sb", SUBTRACT)]);
    // It is longer than one read, so that a line is cut in two.
    let table = format!("\u{feff}x\ty\r\n{}", "\u{2212}1.25\t2.00\r\n".repeat(12_000));
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = table.encode_utf16().flat_map(order).collect();
        std::fs::write(folder.path("calls"), bytes).unwrap();
        let output = folder.prints("samebits run f.sb --batch < calls", 0);
        assert!(output == answers(&[-3.25; 12_000]));
        folder.refuses("tail -c +3 calls | samebits run f.sb --batch", "byte order mark");
    }
}

#[test]
fn a_comma_that_could_mean_two_things_is_not_guessed() {
    names(NEGATE, "1\n1,5\n", 2, "--decimal-comma");
    names(NEGATE, "x (mm)\n1,5\n", 2, "--decimal-comma");
    names(SUBTRACT, "1,5 2,5\n", 1, "--decimal-comma");
    names(SUBTRACT, "x,y\n1,5,2\n", 2, "--decimal-comma");
    names(SUBTRACT, "1,500;2\n", 1, "`1,500` could be 1.500 or 1500");
    names(SUBTRACT, "1,5;2\n12.000;2\n", 2, "`12.000` could be 12000");
    names(SUBTRACT, "12.000;2\n1,5;2\n", 2, "`12.000` could be 12000");
    names(SUBTRACT, "x;y\n1,5\n", 2, "`y: f32`: it is empty");
    gives(SUBTRACT, "", "0,5;2\n1,500;2\n", &answers(&[-1.5, -0.5]));
    gives(NEGATE, " --decimal-comma", "1,500\n12.000\n", &answers(&[-1.5, -12000.0]));
    for table in ["1,5 2,25\n", "\"1,5\",\"2,25\"\n", "y,x\n\"2,25\",\"1,5\"\n"] {
        gives(SUBTRACT, " --decimal-comma", table, &answers(&[-0.75]));
    }
}

#[test]
fn a_bad_row_does_not_pass_for_a_heading_or_a_comment() {
    for cell in ["1.O", "N/A", "#N/A", "#DIV/0!", "$5"] {
        names(NEGATE, &format!("{cell}\n2\n"), 1, cell);
    }
    names(SUBTRACT, "colour,x,y\n#ff0000,1,2\n", 2, "a row whose `colour` starts with `#`");
    names(NEGATE, "x\n1\n\"\"\n2\n", 3, "the cell is empty");
    for cell in ["########", "-", "Err:502"] {
        names(SUBTRACT, &format!("x,y\n{cell},{cell}\n5,3\n"), 2, "`x: f32`");
    }
    names(SUBTRACT, "one,2\n", 1, "`one` is not a number");
    names(SUBTRACT, "1,2\r\n\r\ntotal,sum\r\n", 3, "`total` is not a number");
    names(SUBTRACT, ",2\n", 1, "it is empty");
    names(SUBTRACT, "1,2,3\n", 1, "expected 2 arguments");
    names(SUBTRACT, "y,z\n1,2\n", 1, "another column");
    names(SUBTRACT, "x,y,x\n1,2,3\n", 1, "two columns are named `x`");
    let (status, _, errors) = samebits(NEGATE, "run FILE --batch", "one\n");
    assert!(
        status == 2 && errors.contains("line 1 is skipped") && errors.contains("no line is a call")
    );
    assert_eq!(samebits(NEGATE, "run FILE --batch", "1\nbad\n2\n").1, answers(&[-1.0]));
}

#[test]
fn commas_still_join_lanes_and_a_blank_line_is_a_call_with_no_arguments() {
    let scale = "fn f(v: u8x2, k: u8) -> u8x2 { return v * splat<u8x2>(k) }";
    gives(scale, "", "v,k\n1,2 3\n1,2;3\n\"1,2\",3\n", &"0x03,0x06\n".repeat(3));
    names(scale, "1,2,3\n", 1, "commas join the lanes");
    gives("fn f() -> u8 { return 7 }", "", "\n# none\n\n", "0x07\n0x07\n");
    gives("fn f(p: global, k: u8) { store(p, k, big) }", "", "zero:1,9\n", "hex:09\n");
}

#[test]
fn each_line_is_answered_before_the_next_is_sent() {
    let folder = Folder::with(&[("f.sb", NEGATE)]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
    command.arg("run").arg(folder.path("f.sb")).arg("--batch");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();
    // The first is shorter than a byte order mark, and one ends with the start of the next.
    for (sent, value) in [("1\n", 1.0), ("2\r", 2.0), ("\n3\r\n4", 3.0), ("5\n# end\n", 45.0)] {
        child.stdin.as_mut().unwrap().write_all(sent.as_bytes()).unwrap();
        assert_eq!(replies.next().unwrap().unwrap() + "\n", answers(&[-value]));
    }
    assert!(child.wait().unwrap().success());
}
