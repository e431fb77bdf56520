//! Numbers as people type them, and NumPy's files as buffers. NumPy saved those in `tests/npy`.

use samebits::check::arguments::parse_scalar;
use samebits::types::{BOOL, F32, F64, I32, ScalarMode, U64};

use crate::folder::{Folder, workspace};
use crate::{prints, refuses};

#[track_caller]
fn reads(element: impl Into<ScalarMode>, words: &str, bits: impl Into<u64>) {
    let (element, bits) = (element.into(), bits.into());
    for word in words.split(' ') {
        assert_eq!(parse_scalar(element, word).map_err(|it| it.to_string()), Ok(bits), "{word}");
    }
}

#[track_caller]
fn names(element: impl Into<ScalarMode>, words: &str, cause: &str) {
    let element = element.into();
    for word in words.split(' ') {
        let error = parse_scalar(element, word).expect_err(word).to_string();
        assert!(error.contains(cause), "{word}: {error}");
    }
}

#[test]
fn each_spelling_of_a_number_is_read() {
    let infinities = "inf Inf INF +Infinity ∞ 1.#INF 1.#INF00 1.#INF00e+000";
    reads(F32, infinities, f32::INFINITY.to_bits());
    reads(F32, "-Infinity -Inf -1.#INF \u{2212}∞", f32::NEG_INFINITY.to_bits());
    reads(F32, "nan NaN NAN 1.#QNAN 1.#QNAN0 0x7fc0'0000u", 0x7fc0_0000_u32);
    reads(F32, "-NaN -1.#IND -1.#IND00 -nan(ind)", 0xffc0_0000_u32);
    let thousands = "1_000 1'000 1\u{202f}000 1E+03 1.0D3 1000.f 1e3F 1_000f32 1e3_f64 1000.0L";
    reads(F32, thousands, 1000f32.to_bits());
    reads(F32, "0.1f 0.1d 0.1:f32 0x1.99999ap-4f", 0.1f32.to_bits());
    reads(F64, "\u{2212}1.5 -1.5f -0x1.8p0F", (-1.5f64).to_bits());
    reads(I32, "1_000 1000.0 1000. 1e3 1.00E+03 1000u 1000LL 1_000_i32", 1000_u32);
    reads(I32, "-2.50e1", (-25i32).cast_unsigned());
    reads(U64, "18446744073709551615.0 1.8446744073709551615e19", u64::MAX);
    reads(BOOL, "true TRUE True 1", true);
}

#[test]
fn what_is_no_number_or_could_be_two_names_its_cause() {
    names(F32, "1#2 1.#J 1.5x 5% $5 --1 _1 1_ 1__0 1.2.3 f 1e e5 (1) #N/A", "is not a number");
    names(F32, "1,5 1,000.5", "comma");
    names(F32, "1.#SNAN sNaN nan(0x1)", "which bits");
    names(F32, "1e39 1E39f64", "too large for f32");
    names(F64, "0.1f", "rounds it to f32");
    names(I32, "1.5 1e-1 1.000 NaN", "not an integer");
    names(I32, "3e9 2_147_483_648", "out of range");
}

#[test]
fn every_command_takes_those_spellings() {
    let same = "fn f(x: f32) -> f32 { return x }";
    for (word, shown) in [
        ("1.#INF", "0x7f800000 inf\n"),
        ("-Infinity", "0xff800000 -inf\n"),
        ("NaN", "0x7fc00000 nan\n"),
        ("1_000", "0x447a0000 1000.0\n"),
        ("1.0f", "0x3f800000 1.0\n"),
    ] {
        assert_eq!(prints(same, &format!("run FILE {word}")), shown);
        assert!(prints("", &format!("inspect f32 {word}")).contains(&shown[..10]));
    }
    refuses(same, "run FILE 1,5", "decimal point");
    // From 1024 up, f16 has 6 binades of 1024 values, and the infinity.
    let sine = "fn f(x: f16) -> f16 { return sin(x) }";
    assert!(prints(sine, "sweep FILE --against sin --range 1_024,1.#INF").contains("6145 of f16"));
}

fn with_arrays(source: &str) -> Folder {
    let folder = Folder::with(&[("f.sb", source)]);
    for file in workspace().join("tests/npy").read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), folder.path("").join(file.file_name())).unwrap();
    }
    folder
}

const SECOND: &str = "fn f(p: global) -> f32 { return load<f32>(p + 4, little) }";

#[test]
fn an_array_is_its_data() {
    let folder = with_arrays(SECOND);
    for name in ["f32", "matrix", "version3", "bits"] {
        assert_eq!(folder.prints(&format!("samebits run f.sb @{name}.npy"), 0), "0x40200000 2.5\n");
    }
    assert_eq!(folder.prints("cat f32.npy | samebits run f.sb @/dev/stdin", 0), "0x40200000 2.5\n");
    let batch = folder.prints("echo @f32.npy | samebits run f.sb --batch", 0);
    assert_eq!(batch, "0x40200000 hex:0000c03f00002040\n");
    let big = with_arrays(&SECOND.replace("little", "big"));
    assert_eq!(big.prints("samebits run f.sb @big.npy", 0), "0x40200000 2.5\n");
}

#[test]
fn an_array_that_would_be_misread_is_refused() {
    let folder = with_arrays(SECOND);
    folder.prints("head -c 132 f32.npy > cut.npy; head -c 40 f32.npy > stub.npy", 0);
    folder.prints("LC_ALL=C sed 's/(2,), }   /(1000,), }/' f32.npy > long.npy", 0);
    let vast = "LC_ALL=C sed 's/(2,), } \\{21\\}/(99999999999,99999999999), }/' f32.npy > vast.npy";
    folder.prints(&format!(r"{vast}; printf '\223NUMPY\2\0\377\377\377\377' > head.npy"), 0);
    folder.prints("cat f32.npy f32.npy > two.npy; echo 1 2 3 4 > text.npy", 0);
    for (words, cause) in [
        ("f64.npy", "'<f8', but the kernel loads little-endian f32"),
        ("big.npy", "'>f4', but the kernel loads little-endian f32"),
        ("i32.npy", "'<i4'"),
        ("fortran.npy", "Fortran order"),
        ("strings.npy", "not a number"),
        ("cut.npy", "promises 8 bytes of data, but it has 4"),
        ("two.npy", "but it has more"),
        ("stub.npy", "not a whole .npy file"),
        ("text.npy", "not a whole .npy file"),
        ("vast.npy", "39999999999200000000004 bytes"),
        ("head.npy", "header is too long"),
        ("x.npz", "archive"),
        ("long.npy --max-memory 200", "4000 bytes, and `--max-memory` leaves 200"),
    ] {
        folder.refuses(&format!("samebits run f.sb @{words}"), cause);
    }
}

#[test]
fn a_buffer_that_is_written_as_an_array_has_the_type_that_was_stored() {
    let source = "fn f(p: global) -> f32 { x = load<f32>(p, big); store(p, x + 1, big); return x }";
    let folder = Folder::with(&[("f.sb", source)]);
    folder.prints("samebits run f.sb zero:8 --write p=out.npy", 0);
    let saved = std::fs::read(folder.path("out.npy")).unwrap();
    let text = String::from_utf8_lossy(&saved);
    assert!(
        text.contains("'>f4'")
            && text.contains("(2,")
            && saved.ends_with(b"\n\x3f\x80\0\0\0\0\0\0"),
        "{text}"
    );
    assert_eq!(
        folder.prints("samebits run f.sb @out.npy", 0),
        "0x3f800000 1.0\np hex:4000000000000000\n"
    );
}
