//! No output replaces an input or another output, however its path is spelled.
#![cfg(unix)]

use std::fs;

use crate::folder::Folder;

const SINE: &str = "fn f(x: f8e5m2) -> f8e5m2 { return sin(x) }";
const COPY: &str = "fn f(a: global, b: global) { store(b, load<u8>(a, little), little) }";
const SWEEP: &str = "samebits sweep --against sin";

fn folder() -> Folder {
    let folder = Folder::with(&[("s.sb", SINE), ("c.sb", COPY), ("data", "x")]);
    folder.prints("mkdir d && ln -s d link && ln -s s.sb soft && ln s.sb hard", 0);
    folder.prints("ln -s d/new dangling && ln -s dangling twice", 0);
    folder
}

#[test]
fn a_source_survives_every_spelling_of_its_path() {
    let folder = folder();
    for path in ["s.sb", "./s.sb", "d/../s.sb", "link/../s.sb", "\"$PWD\"/s.sb", "soft", "hard"] {
        for option in ["--json", "--plot"] {
            folder.refuses(&format!("{SWEEP} s.sb {option} {path}"), "would overwrite the input");
            folder.refuses(&format!("{SWEEP} {path} {option} s.sb"), "would overwrite the input");
        }
        folder.refuses(&format!("{SWEEP} - --json {path} < s.sb"), "standard input");
        for option in ["--header", "--self-test"] {
            let emit = format!("samebits emit s.sb --to c --target minimal {option} {path}");
            folder.refuses(&emit, "would overwrite the input");
        }
        folder.refuses(
            &format!("samebits fuzz --replay s.sb --json {path}"),
            "would overwrite the input",
        );
        folder.refuses(&format!("{SWEEP} /dev/stdin --json {path} < s.sb"), "would overwrite");
    }
    assert_eq!(fs::read_to_string(folder.path("s.sb")).unwrap(), SINE);
}

#[test]
fn two_outputs_cannot_share_a_file_that_is_yet_to_be_made() {
    let folder = folder();
    for path in ["d/new", "d/../d/new", "link/new", "dangling", "twice"] {
        folder.refuses(&format!("{SWEEP} s.sb --json d/new --plot {path}"), "the same file");
        let run = format!("samebits run c.sb hex:01 zero:1 --write a={path} --write b=d/new");
        folder.refuses(&run, "the same file");
        let emit =
            format!("samebits emit s.sb --to c --target minimal --header {path} --self-test d/new");
        folder.refuses(&emit, "the same file");
    }
    assert!(!folder.path("d/new").exists());
    folder.refuses(&format!("{SWEEP} s.sb --json out > out"), "standard output");
    folder.refuses("samebits verify --quick --json out >> out", "standard output");
}

#[test]
fn buffers_reports_and_libraries_are_inputs_too() {
    let folder = folder();
    folder.refuses("samebits run c.sb @data zero:1 --write b=./data", "the input data");
    folder.refuses("samebits run c.sb @data zero:1 --write b=c.sb", "the input c.sb");
    folder.prints(&format!("{SWEEP} s.sb --json r.json && cp r.json before"), 0);
    for option in ["--json", "--plot"] {
        folder.refuses(&format!("samebits merge r.json {option} d/../r.json"), "the input r.json");
    }
    folder.prints("cp data d/libx.so.1.0 && ln -s libx.so.1.0 d/libx.so", 0);
    for library in ["d/libx.so", "libx.so"] {
        let sweep = format!("{SWEEP} --lib {library}:sinf --type f32 --json d/libx.so.1.0");
        folder.refuses(&sweep, "would overwrite the input");
    }
    assert_eq!(folder.prints("cmp r.json before && cat data d/libx.so", 0), "xx");
}

#[test]
fn the_refusal_comes_before_any_work() {
    let folder = Folder::with(&[("bad.sb", "this is no kernel")]);
    folder.refuses(&format!("{SWEEP} bad.sb --json bad.sb"), "would overwrite");
    folder.refuses("samebits run bad.sb --write p=missing/out", "cannot write missing/out");
}

#[test]
fn old_outputs_devices_and_links_are_still_written() {
    let folder = folder();
    folder.prints(&format!("{SWEEP} s.sb --json /dev/null --plot /dev/null"), 0);
    let run = "samebits run c.sb @data zero:1 --write";
    assert_eq!(folder.prints(&format!("{run} b=twice && {run} b=twice && cat d/new"), 0), "x");
    let appended = format!("printf y > log && {run} b=/dev/stdout >> log && cat log");
    assert_eq!(folder.prints(&appended, 0), "yx");
}
