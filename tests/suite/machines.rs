//! The float model against other machines, under qemu, and against gcc's decimal arithmetic.

use std::io::Write;
use std::process::{Command, Stdio};

use samebits::check::generate::Inputs;
use samebits::fpenv::{
    Decimal, DecimalFormat, DecimalValue, DenormalMode, Exceptions, FloatRules, FpEnv, NanRule,
    Overflow,
};
use samebits::types::{F32, F64, U64};

use crate::common::workspace;

/// Compiles a program of `tests/programs`, and gives the hex words of the line that it prints for each
/// line of `input`.
fn answers(
    program: &str,
    compiler: &[&str],
    emulator: Option<&str>,
    input: String,
) -> Vec<Vec<u128>> {
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) =
        (workspace().join("tests/programs").join(program), folder.path().join("program"));
    assert!(
        Command::new(compiler[0])
            .args(&compiler[1..])
            .args(["-O1", "-static", "-o"])
            .arg(&binary)
            .arg(source)
            .status()
            .unwrap()
            .success()
    );
    let mut command = Command::new(emulator.map_or(binary.as_os_str(), AsRef::as_ref));
    let mut child =
        command.arg(&binary).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, lines) = (child.stdin.take().unwrap(), input.lines().count());
    let writer = std::thread::spawn(move || stdin.write_all(input.as_bytes()).unwrap());
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    writer.join().unwrap();
    assert_eq!(output.lines().count(), lines);
    output
        .lines()
        .map(|line| line.split(' ').map(|word| u128::from_str_radix(word, 16).unwrap()).collect())
        .collect()
}

#[test]
#[ignore = "needs qemu-user and gcc-aarch64-linux-gnu"]
fn arms_flushing_nans_and_flags_are_modelled() {
    const FZ: u64 = 1 << 24;
    const DN: u64 = 1 << 25;
    let mut inputs = Inputs::new(0);
    let cases: Vec<_> = (0..200_000)
        .map(|i| ([F32, F64][i % 2], [0, FZ, DN, FZ | DN][i / 2 % 4]))
        .map(|(format, control)| (format, control, [(); 3].map(|()| inputs.bits(format))))
        .collect();
    let cases = [
        cases,
        vec![(F32, FZ, [0x3f7f_fffe, 0x0080_0001, 0]), (F32, 0, [0, 0x7f80_0000, 0x7fc0_0005])],
    ]
    .concat();
    let input = cases
        .iter()
        .map(|(format, control, [a, b, c])| {
            format!("{:x} {control:x} {a:x} {b:x} {c:x}\n", format.size())
        })
        .collect();
    for (&(format, control, [a, b, c]), answer) in cases.iter().zip(answers(
        "aarch64.c",
        &["aarch64-linux-gnu-gcc"],
        Some("qemu-aarch64"),
        input,
    )) {
        let rules = if control & DN == 0 {
            FloatRules::ARM
        } else {
            FloatRules::ARM.with_nan(NanRule::DefaultNan)
        };
        let mut env = FpEnv::new(
            if control & FZ == 0 { DenormalMode::IEEE } else { DenormalMode::PRESERVE_SIGN },
            rules,
        );
        let operations: [&dyn Fn(&mut FpEnv) -> u64; 7] = [
            &|env| env.add(format, a, b),
            &|env| env.sub(format, a, b),
            &|env| env.mul(format, a, b),
            &|env| env.div(format, a, b),
            &|env| env.fma(format, a, b, c),
            &|env| env.sqrt(format, a),
            &|env| env.convert(format, if format == F32 { F64 } else { F32 }, a, Overflow::Plain),
        ];
        let modelled: Vec<u128> = operations
            .iter()
            .flat_map(|operation| [operation(&mut env).into(), env.take_raised().bits().into()])
            .collect();
        assert_eq!(modelled, answer, "{format} {a:x} {b:x} {c:x} with FPCR {control:x}");
    }
}

fn assert_canonical_forms(formats: [DecimalFormat; 3], compiler: &[&str], emulator: Option<&str>) {
    let mut inputs = Inputs::new(0);
    let mut draw = |format: DecimalFormat, index: u64| {
        let mixed = |bits: u64| u128::from((bits ^ index).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let bits = mixed(inputs.bits(U64)) << 64
            | if index.is_multiple_of(5) { 0 } else { mixed(inputs.bits(U64)) };
        // Long coefficients, infinities and NaNs are where most of the non-canonical forms are.
        Decimal::from_bits(
            format,
            bits | [0, 0b11000, 0b11110, 0b11111][index as usize % 4] << (format.bit_size() - 6),
        )
    };
    let cases: Vec<(DecimalFormat, Decimal)> = (0..90_000)
        .map(|index| (formats[index as usize % 3], draw(formats[index as usize % 3], index / 3)))
        .collect();
    let input = cases
        .iter()
        .map(|(format, value)| {
            format!(
                "{:x} {:x} {:x}\n",
                format.bit_size() / 8,
                value.bits() >> 64,
                value.bits() as u64
            )
        })
        .collect();
    let (mut changed, mut signalled) = (0, 0);
    for ((format, value), answer) in
        cases.iter().zip(answers("decimal.c", compiler, emulator, input))
    {
        let (canonical, raised) = value.canonicalize();
        // libgcc does decimal32 in decimal64, and cuts a NaN's scaled payload to 32 bits on the way back.
        let lost = match canonical.value() {
            DecimalValue::Nan { payload, .. } if *format == DecimalFormat::Bid32 => {
                payload - payload * 1_000_000_000 % (1 << 32) / 1_000_000_000
            }
            _ => 0,
        };
        assert_eq!(
            canonical.bits() - lost,
            answer[0],
            "{format:?} {:x} gives {:x}, not {:x}",
            value.bits(),
            answer[0],
            canonical.bits()
        );
        (changed, signalled) = (
            changed + usize::from(canonical != *value),
            signalled + usize::from(raised == Exceptions::INVALID),
        );
    }
    assert!(changed > 30_000 && signalled > 5000);
}

#[test]
#[ignore = "needs gcc for x86-64"]
fn bid_forms_match_gccs_decimal_arithmetic() {
    assert_canonical_forms(
        [DecimalFormat::Bid32, DecimalFormat::Bid64, DecimalFormat::Bid128],
        &["gcc"],
        None,
    );
}

#[test]
#[ignore = "needs qemu-user and gcc-s390x-linux-gnu"]
fn dpd_forms_match_gccs_decimal_arithmetic_on_s390x() {
    assert_canonical_forms(
        [DecimalFormat::Dpd32, DecimalFormat::Dpd64, DecimalFormat::Dpd128],
        &["s390x-linux-gnu-gcc", "-mno-hard-dfp"],
        Some("qemu-s390x"),
    );
}
