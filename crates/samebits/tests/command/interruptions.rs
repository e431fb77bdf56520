//! Signals and closed pipes.
#![cfg(target_os = "linux")]

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::folder::Folder;

/// A compiler whose helper never ends, and says who it is.
const STUCK_COMPILER: &str = r#"#!/bin/sh
case "$*" in *kernels.c*) sleep 600 & echo $! >> "$HOME/helpers"; wait ;; esac
exec cc "$@"
"#;

fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..6000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        holds()
    })
}

fn is_running(id: &str) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn a_signal_leaves_no_process_no_folder_and_the_old_report() {
    for (name, number) in [("INT", 2), ("TERM", 15), ("HUP", 1)] {
        let folder = Folder::with(&[("stuck-cc", STUCK_COMPILER)]);
        folder.prints("chmod +x stuck-cc; mkdir out tmp; echo old > out/report.json", 0);
        // A test that is run in the background inherits signals that are ignored.
        let mut fuzz = Command::new("env")
            .args(["--default-signal", env!("CARGO_BIN_EXE_samebits")])
            .args("fuzz --stage native --count 1 --json out/report.json".split(' '))
            .envs(
                [("SAMEBITS_CC", "stuck-cc"), ("TMPDIR", "tmp"), ("HOME", ".")]
                    .map(|(name, path)| (name, folder.path(path))),
            )
            .current_dir(folder.path("."))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let helpers = || fs::read_to_string(folder.path("helpers")).unwrap_or_default();
        assert!(eventually(|| helpers().ends_with('\n')) && helpers().lines().all(is_running));
        assert_ne!(folder.prints("ls -A tmp", 0), "");

        folder.prints(&format!("kill -{name} {}", fuzz.id()), 0);
        assert_eq!(fuzz.wait().unwrap().signal(), Some(number));
        assert!(eventually(|| !helpers().lines().any(is_running)));
        assert_eq!(folder.prints("ls -A tmp; ls -A out; cat out/*", 0), "report.json\nold\n");
    }
}

#[test]
fn a_closed_pipe_ends_a_native_batch_quietly() {
    let folder = Folder::with(&[("f.sb", "fn f(x: u8) -> u8 { return x + 1 }")]);
    let run = "TMPDIR=$PWD/tmp samebits run f.sb --batch --engine native; echo $? > status";
    let ending =
        folder.shell(&format!("mkdir tmp; yes 1 | ({run}) | head -1; cat status; ls -A tmp"));
    assert_eq!((&*ending.output, &*ending.errors), ("0x02\n0\n", ""));
}

#[test]
fn a_closed_pipe_loses_neither_the_report_nor_the_verdict() {
    let folder = Folder::with(&[("f.sb", "fn f(x: f16) -> f16 { return x }")]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = Command::new(env!("CARGO_BIN_EXE_samebits"))
        .args("sweep f.sb --against sin --json report.json".split(' '))
        .current_dir(folder.path("."))
        .stdout(writer)
        .status();
    assert_eq!(status.unwrap().code(), Some(1));
    assert!(folder.prints("samebits merge report.json", 1).contains("65536 of f16"));
}
