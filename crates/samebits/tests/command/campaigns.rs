//! `--shard`, `--json`, `--plot`, `merge` and `verify`.

use std::fs;

use crate::folder::Folder;

const SWEEP: &str = "samebits sweep sine.sb --against sin --target minimal";

fn folder() -> Folder {
    Folder::with(&[("sine.sb", "fn sine(x: f16) -> f16 { return sin(x) }")])
}

/// Checks that `line` in three shards prints, saves and exits as it does whole.
#[track_caller]
fn assert_shards_add_up(folder: &Folder, line: &str, status: i32) {
    let whole = folder.prints(&format!("{line} --json whole.json"), status);
    for shard in 0..3 {
        let ending = folder.shell(&format!("{line} --shard {shard}/3 --json > {shard}.json"));
        assert!(ending.status <= status, "{ending:?}");
    }
    let merged = folder.prints("samebits merge 2.json 0.json 1.json --json merged.json", status);
    assert_eq!(merged, whole);
    folder.prints("cmp whole.json merged.json", 0);
}

#[test]
fn merged_sweeps_print_save_plot_and_exit_as_the_whole_does() {
    let folder = folder();
    assert_shards_add_up(&folder, SWEEP, 0);
    assert_shards_add_up(&folder, &format!("{SWEEP} --max-ulp 0.4 --range -inf,-0x1p-9"), 1);
    folder.prints(&format!("{SWEEP} --max-ulp 0.4 --range -inf,-0x1p-9 --plot whole.svg"), 1);
    folder.prints("samebits merge ?.json --plot merged.svg", 1);
    folder.prints("grep -q '<svg' whole.svg && cmp whole.svg merged.svg", 0);
}

#[test]
fn merged_verifications_print_and_save_as_the_whole_does() {
    let folder = folder();
    assert_shards_add_up(&folder, "samebits verify --quick --only 'log2 f'", 0);
    folder.refuses("samebits merge ?.json --plot a.svg", "needs the report of a sweep");
    folder.refuses("samebits verify --only sinc", "no claim has that text");
}

#[test]
fn merge_refuses_missing_repeated_mismatched_and_damaged_shards() {
    let folder = folder();
    for shard in 1..=3 {
        folder.prints(&format!("{SWEEP} --shard {shard}/3 --json {shard}.json"), 0);
    }
    folder.refuses("samebits merge 1.json 3.json", "1 of 3 shards is missing: 2/3");
    folder.refuses("samebits merge 2.json", "2 of 3 shards are missing: 1/3, 3/3 (or 0/3)");
    folder.refuses("samebits merge 1.json 2.json 3.json 2.json", "shard 2/3 is repeated");
    folder.refuses("samebits merge 1.json 2.json 4.json", "cannot read 4.json");
    for (third, message) in [
        (format!("{SWEEP} --shard 3/4 --json"), "the number of shards is 3 in one, and 4"),
        (format!("{SWEEP} --shard 3/3 --max-ulp 2 --json"), "the bound is null in one, and 2.0"),
        (format!("{SWEEP} --shard 3/3 --range 0,1 --json"), "the ranges"),
        (format!("{SWEEP} --shard 3/3 --fix-nans=false --json"), "the subject"),
        ("samebits verify --quick --only 'sin f16' --shard 3/3 --json".into(), "the kind"),
        (r#"sed 's/"release": "/&9/' 3.json"#.into(), "the release"),
        (r#"sed 's/"version": 1/&0/' 3.json"#.into(), "format version 10"),
        (r#"sed 's/"inputs": /&1/' 3.json"#.into(), "do not add up"),
        ("head -c 300 3.json".into(), "cannot read odd.json: this is not a whole report"),
        ("true".into(), "cannot read odd.json: this is not a whole report"),
    ] {
        folder.prints(&format!("{third} > odd.json"), 0);
        folder.refuses("samebits merge 1.json 2.json odd.json --json whole.json", message);
        assert!(!folder.path("whole.json").exists());
    }
    for shard in ["4/3", "0/0", "1", "-1/3", "a/b"] {
        folder.refuses(&format!("{SWEEP} --shard={shard}"), "is not a shard");
    }
}

#[test]
#[cfg(unix)]
fn a_report_replaces_the_old_one_whole_or_not_at_all() {
    let folder = folder();
    folder.prints("mkdir out && echo old > out/real.json && ln -s out/real.json link.json", 0);
    // The limit on a file's size stops the write half-way, as a full disk would.
    folder.refuses(&format!("trap '' XFSZ; ulimit -f 1; {SWEEP} --json link.json"), "cannot write");
    assert_eq!(folder.prints("cat link.json && ls -A out", 0), "old\nreal.json\n");

    folder.prints(&format!("umask 022; {SWEEP} --json link.json && test -L link.json"), 0);
    assert!(folder.prints("ls -l out/real.json", 0).starts_with("-rw-r--r--"));
    let saved = fs::read_to_string(folder.path("out/real.json")).unwrap();
    let through_pipe =
        format!("mkfifo pipe; {SWEEP} --json pipe > text & cat pipe; wait; test -p pipe");
    assert_eq!(folder.prints(&through_pipe, 0), saved);

    for path in ["absent/a.json", "out", "new/"] {
        let ending = folder.shell(&format!("{SWEEP} --json {path}"));
        assert!(ending.status == 2 && ending.output.is_empty(), "{ending:?}");
    }
}

#[test]
fn the_slurm_script_runs_the_shard_of_its_array_task() {
    let folder = folder();
    let script = "sh examples/shards.sbatch 'my reports' sweep sine.sb --against sin";
    for task in ["1 SLURM_ARRAY_TASK_COUNT=2", "2 SLURM_ARRAY_TASK_COUNT=1 SHARDS=2"] {
        folder.prints(&format!("SLURM_ARRAY_TASK_ID={task} {script}"), 0);
    }
    assert!(folder.prints("samebits merge my*/*.json", 0).contains("65536 of f16, exhaustive"));
    assert!(folder.shell(script).errors.contains("sbatch --array"));
}

#[test]
fn the_manuals_campaign_runs_as_shown() {
    assert_eq!(Folder::with(&[]).follow("campaigns.md", "Shards"), [0, 0, 0, 2, 0, 0]);
}

#[test]
fn every_commands_help_has_an_example() {
    let folder = folder();
    let help = folder.prints("samebits --help", 0);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names =
        listed.map_while(|line| line.split_whitespace().next()).filter(|&name| name != "help");
    let has_example = |name: &&str| {
        let help = folder.prints(&format!("samebits {name} --help"), 0);
        assert!(help.split("Example").nth(1).unwrap().contains(&format!("samebits {name}")));
    };
    assert!(names.inspect(has_example).count() > 10);
}

#[test]
fn verify_says_what_ran() {
    // Two accuracies, two targets and two modes.
    let output = Folder::with(&[]).prints("samebits verify --quick --only 'exp2 f16'", 0);
    let wanted = "Every claim with `exp2 f16` in its name holds. Checked:\n  8 claims on every input (f16)\n  no rules\n";
    assert!(output.starts_with(wanted), "{output}");
    let row = output.lines().find(|line| line.starts_with("exp2")).unwrap();
    assert_eq!(
        Vec::from_iter(row.split_whitespace().map(|it| it.ends_with('*'))),
        [false, false, false, true, false, false, true]
    );
    assert!(!output.contains("worst input"));
    let details =
        Folder::with(&[]).prints("samebits verify --quick --only 'exp2 f16' --details", 0);
    assert!(details.starts_with(output.trim_end()) && details.contains("worst input"));
}
