//! A build script is a process of its own, so each test runs this program again as one.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// The exit status of a script that compiles `files` in `folder`, its instructions to Cargo, and its errors.
fn run(folder: &Path, files: &str, arch: &str) -> (Option<i32>, Vec<String>, String) {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args([
            "--exact",
            "a_file_is_compiled_for_one_architecture_and_watched",
            "--nocapture",
            "--quiet",
        ])
        .current_dir(folder);
    let variables = [
        ("FILES", files),
        ("OUT_DIR", "."),
        ("CARGO_CFG_TARGET_ARCH", arch),
        ("CARGO_CFG_TARGET_ENDIAN", "little"),
    ];
    let output = command.envs(variables).output().unwrap();
    let hints = String::from_utf8(output.stdout).unwrap();
    let hints = hints.lines().filter(|it| it.starts_with("cargo:")).map(String::from).collect();
    (output.status.code(), hints, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_file_is_compiled_for_one_architecture_and_watched() {
    if let Ok(files) = env::var("FILES") {
        return match files.split_once(',') {
            Some((a, b)) => samebits_build::Build::new().file(a).file(b).compile("both"),
            None => samebits_build::compile(files),
        };
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my.sb"), "\u{feff}fn f(x: f32) -> f32 {\r\n  return x * x\r\n}")
        .unwrap();
    let (status, hints, _) = run(folder.path(), "my.sb", "aarch64");
    assert_eq!((status, hints), (Some(0), vec!["cargo::rerun-if-changed=my.sb".into()]));
    let source = fs::read_to_string(folder.path().join("my.rs")).unwrap();
    assert!(
        source.contains("pub fn f(x: f32) -> f32")
            && source.contains("pub fn f(x: &[f32], out: &mut [f32])")
    );
    assert!(source.contains("vmulq_f32") && !source.contains("_mm256"));
}

#[test]
fn an_error_names_its_place_and_the_file_is_still_watched() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("bad.sb", "fn f(x: f32) -> f32 {\n  return x % 2\n}"),
        ("good.sb", "fn f(x: f32) -> f32 { return x }"),
        ("strict.sb", "fn g(x: f32) -> f32 strict { return x + x }"),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    for (files, message) in [
        ("bad.sb", "bad.sb:2:12\n  |\n2 |   return x % 2\n  |            ^"),
        ("none.sb", "error: cannot read none.sb: "),
        ("good.sb,good.sb", "error: both good.sb and good.sb have a function `f`"),
        (
            "good.sb,strict.sb",
            "error: strict.sb: `g` cannot be emitted: it is `strict`, and Rust cannot keep",
        ),
    ] {
        let (status, hints, errors) = run(folder.path(), files, "x86_64");
        assert!(status == Some(1) && errors.contains(message), "{errors}");
        assert_eq!(
            hints,
            Vec::from_iter(files.split(',').map(|it| format!("cargo::rerun-if-changed={it}")))
        );
    }
}
