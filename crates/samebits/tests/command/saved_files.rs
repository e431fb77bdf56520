//! Sources and reports in the forms in which they arrive.

use std::fs;

use crate::folder::Folder;
use crate::{prints, samebits};

const DOUBLE: &str = "define float @f(float %x) {\n  %y = fadd float %x, %x\n  ret float %y\n}\n";
const SIX: &str = "0x40c00000 6.0\n";

#[test]
fn llvm_ir_needs_no_extension() {
    for start in ["", "; ModuleID = '<stdin>'\nsource_filename = \"f.c\"\n\n", "%t = type i8\r"] {
        let source = format!("{start}{DOUBLE}");
        assert_eq!(samebits("", "run - 3", &source).1, SIX);
        assert_eq!(prints(&source, "run FILE 3"), SIX);
    }
    assert_eq!(samebits("", "run - 3", "; fn f(x: f32) -> f32 { return x + x }").1, SIX);
    let folder = Folder::with(&[("f.ll", DOUBLE)]);
    assert_eq!(folder.prints("bash -c 'samebits run <(cat f.ll) 3'", 0), SIX);
    for bitcode in [r"BC\300\336\065\024\0", r"\336\300\027\013\0"] {
        folder.refuses(&format!("printf '{bitcode}' | samebits opt -"), "llvm-dis");
    }
}

#[test]
fn files_that_windows_saved_give_the_clean_result() {
    let source = "# é\nfn f(x: f8e5m2) -> f8e5m2 {\n  return sqrt(x)\n}\n";
    let fault = "# é\nfn f(p: global) {\n  store(p, 1:u8, big)\n}\n";
    let folder = Folder::with(&[("f.sb", source)]);
    let report = folder.prints("samebits sweep f.sb --against sqrt --json", 0);
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let files = [("g.sb", source), ("h.sb", fault), ("g.ll", DOUBLE), ("r.json", &report)];
        for (name, text) in files {
            let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
            fs::write(folder.path(name), bytes).unwrap();
        }
        assert_eq!(folder.prints("samebits sweep g.sb --against sqrt --json", 0), report);
        assert_eq!(folder.prints("samebits merge r.json --json", 0), report);
        assert_eq!(folder.prints("samebits run - 3 < g.ll", 0), SIX);
        folder.refuses("samebits run h.sb zero:0", "3 |   store(p, 1:u8, big)");
        for (command, file) in [("opt", "g.sb"), ("opt", "g.ll"), ("merge", "r.json")] {
            let unmarked = format!("tail -c +3 {file} > un{file}; samebits {command} un{file}");
            folder.refuses(&unmarked, "byte order mark");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_file_that_is_not_executable_does_not_hide_a_program() {
    let folder = Folder::with(&[("f.ll", DOUBLE), ("cc", ""), ("gcc", "")]);
    assert_eq!(folder.prints("PATH=$PWD:$PATH samebits run f.ll 3 --engine native", 0), SIX);
}
