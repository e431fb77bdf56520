//! Seeded damage to good input. `tests/fuzz` checks the same properties, guided by coverage.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use samebits::check::campaign::ShardReport;
use samebits::check::file_test::FileTest;
use samebits_tests::readers;

use crate::common::files;

const STRANGERS: [&str; 12] =
    ["", "0", "-1", "1e999", "18446744073709551615", "nan", "null", "\"", "é", "\0", "\r", "{"];

fn texts(folder: &str, extension: &str) -> Vec<String> {
    files(folder, extension).into_iter().map(|(_, text)| text).collect()
}

/// `text` with a word or two replaced, and sometimes cut short.
fn damaged(text: &str, rng: &mut Xoshiro256PlusPlus) -> Vec<u8> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric();
    let mut words: Vec<&[u8]> = text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).collect();
    for _ in 0..rng.random_range(1..=2) {
        let [to, from] = [0; 2].map(|_| rng.random_range(0..words.len()));
        let stranger = STRANGERS[rng.random_range(0..STRANGERS.len())].as_bytes();
        words[to] = if rng.random() { words[from] } else { stranger };
    }
    let mut bytes = words.concat();
    if rng.random_ratio(1, 10) {
        bytes.truncate(rng.random_range(0..=bytes.len()));
    }
    bytes
}

#[track_caller]
fn check(reader: fn(&[u8]) -> bool, good: &[String], count: u64) {
    assert!(good.iter().all(|text| reader(text.as_bytes())));
    let is_accepted = |&seed: &u64| {
        let text = &good[seed as usize % good.len()];
        reader(&damaged(text, &mut Xoshiro256PlusPlus::seed_from_u64(seed)))
    };
    let accepted = (0..count).into_par_iter().filter(is_accepted).count() as u64;
    assert!((count / 100..count).contains(&accepted), "{accepted} of {count}");
}

#[test]
fn damaged_kernels_are_refused_or_read() {
    check(readers::sb, &texts("tests/files", "sb"), 5000);
}

#[test]
fn damaged_llvm_is_refused_or_read() {
    check(readers::ll, &texts("tests/llvm", "ll"), 200);
}

#[test]
fn damaged_reports_are_refused_or_read() {
    check(readers::report, &texts("tests/reports", "json"), 3000);
}

#[test]
fn damaged_arguments_are_refused_or_read() {
    let good = "1.5 -0x1.8p-130 0x7fc00000 1,2,3,4 -inf true hex:0011aabb zero:16 alias:p+4 1e-7";
    check(readers::word, &good.split(' ').map(String::from).collect::<Vec<_>>(), 5000);
}

#[test]
fn damaged_command_lines_are_refused_or_read() {
    let good = [
        "run f.sb 1.5 -2 --target minimal --denormal preserve-sign,ieee --vscale 2",
        "sweep f.sb --against sin --shard 1/3 --json 1.json",
        "fuzz --stage opt,lower --count 10 --seed 7",
        "emit f.sb --to c --target host --map --accuracy correct",
        "merge 1.json 2.json",
    ];
    check(readers::command, &good.map(String::from), 1000);
}

#[test]
fn a_stored_report_of_each_kind_opens_whole() {
    let stored = texts("tests/reports", "json");
    assert_eq!(stored.len(), 3);
    for json in stored {
        assert_eq!(ShardReport::from_json(json.as_bytes()).unwrap().to_json(), json);
    }
}

#[test]
fn untidy_reports_and_file_tests_read_like_clean_ones() {
    let untidy = |text: &str| {
        ["\r\n", "\r"].map(|end| format!("\u{feff}{}", text.trim_end().replace('\n', end)))
    };
    for clean in texts("tests/reports", "json") {
        for text in untidy(&clean) {
            assert_eq!(ShardReport::from_json(text.as_bytes()).unwrap().to_json(), clean);
        }
        let utf16: Vec<u8> = clean.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(ShardReport::from_json(&utf16).unwrap_err().to_string().contains("UTF-16"));
        let marked = [&[0xff, 0xfe], &utf16[..]].concat();
        assert_eq!(ShardReport::from_json(&marked).unwrap().to_json(), clean);
    }
    for text in untidy("#> f 1 => 1\nfn f(x: f32) -> f32 { return x }\n#> f 2 => 2\n") {
        let lines: Vec<_> =
            FileTest::parse(&text).unwrap().cases().iter().map(|it| it.line()).collect();
        assert_eq!(lines, [1, 3]);
    }
}
