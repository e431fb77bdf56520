//! `samebits fuzz`.

use crate::folder::Folder;

/// A C compiler that subtracts where a kernel adds.
const WRONG_COMPILER: &str = r#"#!/bin/sh
case "$*" in *kernels.c*) sed -i -E '/^ *const (float|double) /s/ \+ / - /' kernels.c ;; esac
exec cc "$@"
"#;

#[test]
fn a_wrong_compiler_leaves_a_small_file_whose_command_replays_it() {
    let folder = Folder::with(&[("wrong-cc", WRONG_COMPILER)]);
    let wrongly = "chmod +x wrong-cc; SAMEBITS_CC=./wrong-cc";
    let line = format!("{wrongly} samebits fuzz --target minimal --stage native --size 4");
    let output = folder.prints(&line, 1);
    for label in ["# input:", "# wanted: 0x", "# got:    0x", "\ndiffers"] {
        assert!(output.contains(label), "{output}");
    }
    let replay = output.lines().find_map(|line| line.strip_prefix("# replay: ")).unwrap();
    folder.prints(&format!("{wrongly} {replay}"), 1);
    folder.prints(replay, 0);
}

#[test]
fn shards_merge_into_the_whole() {
    let (folder, line) = (Folder::with(&[]), "samebits fuzz --stage passes --count 41 --size 5");
    folder.prints(
        &format!("{line} --shard 1/2 --json 1.json && {line} --shard 2/2 --json 2.json"),
        0,
    );
    assert_eq!(folder.prints("samebits merge 2.json 1.json", 0), folder.prints(line, 0));
    folder.prints(&format!("{line} --seed 1 --shard 2/2 --json 2.json"), 0);
    folder.refuses("samebits merge 1.json 2.json", "mismatched");
}

#[test]
fn what_cannot_be_checked_is_refused() {
    let folder = Folder::with(&[("bare.sb", "fn f(x: f32) -> f32 { return x }")]);
    folder.refuses("samebits fuzz --stage linking", "the stages are opt, lower");
    folder.refuses("samebits fuzz --count 0", "--count");
    folder.refuses("samebits fuzz --out absent", "absent is not a folder");
    folder.refuses("samebits fuzz --replay bare.sb", "there is no call to make");
    folder.refuses("SAMEBITS_CC=absent-cc samebits fuzz", "absent-cc was not found");
}

#[test]
fn a_fault_of_the_environment_is_no_finding() {
    let full = "#!/bin/sh\necho 'cc1: error: No space left on device' >&2; exit 1\n";
    let folder = Folder::with(&[("full-cc", full)]);
    for (setting, cause) in [
        ("TMPDIR=/absent", "a temporary file cannot be used"),
        ("SAMEBITS_CC=false", "false` failed"),
        ("SAMEBITS_CC=true", "true` wrote no kernels."),
        ("chmod +x full-cc; SAMEBITS_CC=./full-cc", "No space left"),
    ] {
        folder.refuses(&format!("{setting} samebits fuzz --stage native --count 20"), cause);
    }
    folder.refuses("samebits fuzz --stage native --cflags --absent-flag", "absent-flag");
    folder.refuses("samebits fuzz --stage native --cflags -ffast-math", "samebits: -ffast-math");
    assert_eq!(folder.prints("ls | grep -c ^fuzz-", 1), "0\n");
}

#[test]
fn an_empty_shard_merges_but_an_empty_job_does_not_hold() {
    let (folder, line) = (Folder::with(&[]), "samebits fuzz --count 1 --stage opt");
    let both =
        |line| format!("{line} --shard 1/2 --json 1.json && {line} --shard 2/2 --json 2.json");
    assert!(folder.prints(&both(line), 0).contains("there was no kernel to try"));
    assert_eq!(folder.prints("samebits merge 1.json 2.json", 0), folder.prints(line, 0));

    let is_skipped = |line: &String| folder.shell(line).status == 2;
    let mut lines = (0..).map(|seed| format!("samebits fuzz --count 1 --stage map --seed {seed}"));
    folder.prints(&both(&lines.find(is_skipped).unwrap()), 0);
    folder.refuses("samebits merge 1.json 2.json", "no kernel was checked");
}
