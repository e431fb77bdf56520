//! Results that other libraries have got wrong, and ones measured on real machines.

use samebits_fpenv::*;
use samebits_types::*;

fn env(mode: &str, rules: FloatRules) -> FpEnv {
    FpEnv::new(mode.parse::<DenormalMode>().unwrap(), rules)
}

#[test]
fn casts_round_once() {
    let mut env = FpEnv::default();
    assert_eq!(env.convert(F32, BF16, 0x0040_0000, Overflow::Plain), 0x0040);
    assert_eq!(env.convert(F64, F16, 0x3ff0_0200_4000_0000, Overflow::Plain), 0x3c01);
    assert_eq!(env.convert(F64, F16, 0x3ff0_0200_0000_1000, Overflow::Plain), 0x3c01);
    let rounded = env.int_to_float(BF16, (1 << 40) + (1 << 32) + 1, Overflow::Plain);
    assert_eq!(Float::from_bits(BF16, rounded).to_f64(), 2f64.powi(40) + 2f64.powi(33));
}

#[test]
fn fp8_specials() {
    let (mut env, big) = (FpEnv::default(), 465f32.to_bits().into());
    assert_eq!(env.convert(F8E4M3FNUZ, F16, 0x80, Overflow::Plain), 0x7e00);
    assert_eq!(env.convert(F32, F8E4M3FN, big, Overflow::Plain), 0x7f);
    assert_eq!(env.convert(F32, F8E4M3FN, big, Overflow::Saturate), 0x7e);
}

#[test]
fn arithmetic_traps() {
    let mut env = FpEnv::default();
    let small = Float::parse(F32, "0x1.fffffcp-25").unwrap().bits();
    assert_eq!(env.fma(F32, 0x3f80_0001, small, 0x3f80_0001), 0x3f80_0001);
    assert_eq!(env.add(F32, 0x0001_0000, 0x0001_0000), 0x0002_0000);
    assert_eq!(env.max(F32, 0x7f80_0001, 0xff80_0000), 0xff80_0000);
    assert_eq!(env.sqrt(F32, 0x8000_0000), 0x8000_0000);
    assert!(F32.is_nan(env.sqrt(F32, 0xff80_0000)));
}

#[test]
fn canonicalize_quiets_and_keeps_true_zeros() {
    let mut env = env("positive-zero", FloatRules::GENERIC);
    assert_eq!([0x8000_0000, 0x8000_0001].map(|a| env.canonicalize(F32, a)), [0x8000_0000, 0]);
    assert_eq!((env.canonicalize(F16, 0xfe01), env.raised()), (0xfe01, Exceptions::empty()));
    assert_eq!((env.canonicalize(F16, 0x7d00), env.raised()), (0x7f00, Exceptions::INVALID));
}

#[test]
fn canonicalize_is_times_one_and_keeps_equality() {
    for mode in DenormalMode::DYNAMIC.concrete() {
        for &format in ScalarFloatMode::ALL.iter().filter(|format| format.size() <= 2) {
            let keeps_equality = mode.output == Denormal::Ieee || mode.input != Denormal::Ieee;
            let (mut a, mut b) =
                (FpEnv::new(mode, FloatRules::X86), FpEnv::new(mode, FloatRules::X86));
            for x in 0..=format.bits_type().mask() {
                let canonical = a.canonicalize(format, x);
                let product = b.mul(format, x, format.one());
                assert_eq!((canonical, a.take_raised()), (product, b.take_raised()));
                let stays_equal =
                    a.clone().equal(format, canonical, x) == a.clone().equal(format, x, x);
                assert_eq!(stays_equal, keeps_equality || !format.is_subnormal(x), "{mode} {x:x}");
            }
        }
    }
}

#[test]
fn flushing_matches_the_machines() {
    let machines = [
        env("ieee", FloatRules::X86),
        env("preserve-sign,ieee", FloatRules::X86),
        env("ieee,preserve-sign", FloatRules::X86),
        env("preserve-sign", FloatRules::ARM),
        env("preserve-sign", FloatRules::GENERIC),
    ];
    let row = |op: &dyn Fn(&mut FpEnv) -> u64| machines.clone().map(|mut env| op(&mut env));
    let (normal, minus) = (0x0080_0000, 0x8000_0000);
    assert_eq!(row(&|e| e.mul(F32, 0x3f7f_fffe, 0x0080_0001)), [normal, normal, normal, 0, normal]);
    assert_eq!(row(&|e| e.mul(F32, 0x3f7f_ffff, normal)), [normal, 0, normal, 0, normal]);
    assert_eq!(
        row(&|e| e.mul(F32, 0x8080_0000, 0x3f00_0000)),
        [0x8040_0000, minus, 0x8040_0000, minus, minus]
    );
    assert_eq!(row(&|e| e.mul(F32, 1, 0x4b00_0000)), [normal, normal, 0, 0, 0]);
    assert_eq!(row(&|e| e.equal(F32, 1, 0).into()), [0, 0, 1, 1, 1]);
    assert_eq!(row(&|e| e.sqrt(F32, minus + 1)), [0xffc0_0000, 0xffc0_0000, minus, minus, minus]);
    let floor = row(&|e| e.to_integral(F32, minus + 1, ToIntegral::Floor));
    assert_eq!(floor, [0xbf80_0000, 0xbf80_0000, minus, minus, minus]);
}

#[test]
fn a_cast_reads_and_writes_through_different_modes() {
    let modes = DenormalModes::default().with_override(F32, DenormalMode::PRESERVE_SIGN);
    let mut env = FpEnv::new(modes, FloatRules::GENERIC);
    assert_eq!(env.convert(F16, F32, 1, Overflow::Plain), 0x3380_0000);
    assert_eq!(env.convert(F32, F16, 0x3380_0000, Overflow::Plain), 1);
    assert_eq!(env.convert(BF16, F32, 0x8001, Overflow::Plain), 0x8000_0000);
    assert_eq!(env.convert(F32, F64, 1, Overflow::Plain), 0);
}

#[test]
fn nans_match_the_machines() {
    let machines = [FloatRules::X86, FloatRules::ARM, FloatRules::S390X, FloatRules::RISCV];
    let row = |op: &dyn Fn(&mut FpEnv) -> u64| machines.map(|rules| op(&mut env("ieee", rules)));
    let default = 0x7fc0_0000;
    assert_eq!(row(&|e| e.div(F32, 0, 0)), [0xffc0_0000, default, default, default]);
    assert_eq!(
        row(&|e| e.add(F32, 0x7fc0_0001, 0xff80_0002)),
        [0x7fc0_0001, 0xffc0_0002, 0xffc0_0002, default]
    );
    assert_eq!(
        row(&|e| e.fma(F32, 0, 0x7f80_0000, 0x7fc0_0005)),
        [0x7fc0_0005, default, 0x7fc0_0005, default]
    );
}

#[test]
fn modes_read_and_print_as_in_llvm() {
    for mode in DenormalMode::all() {
        assert_eq!(mode.to_string().parse(), Ok(mode));
    }
    let mode = DenormalMode::new(Denormal::PositiveZero, Denormal::Dynamic);
    assert_eq!((mode.to_string().as_str(), mode.concrete().count()), ("positive-zero,dynamic", 3));
    assert!("ieee,flush".parse::<DenormalMode>().unwrap_err().to_string().contains("`flush`"));
}

#[test]
fn text_rounds_once() {
    let bits = |format, text: &str| Float::parse(format, text).map(Float::bits);
    // Halfway between two f16 values, then a hair to either side that f64 cannot see.
    assert_eq!(bits(F16, "1.00048828125"), Ok(0x3c00));
    assert_eq!(bits(F16, "1.00048828125000000000000000001"), Ok(0x3c01));
    assert_eq!(bits(F16, "1.00146484374999999999999999999"), Ok(0x3c01));
    assert_eq!(bits(F32, "0x1.000001000000000000000000000000000000001p0"), Ok(0x3f80_0001));
    assert_eq!(bits(F32, "-0X1P-149"), Ok(0x8000_0001));
    assert_eq!(bits(F64, &format!("0.{}1e100001", "0".repeat(100_000))), Ok(1f64.to_bits()));
    assert_eq!(bits(F64, "1e-99999999999999999999999"), Ok(0));
    assert_eq!(bits(F16, "65520"), Err(ParseFloatError::TooLarge(F16)));
    assert_eq!(bits(F64, "1e309"), Err(ParseFloatError::TooLarge(F64)));
    assert_eq!(bits(F8E4M3FN, "inf"), Err(ParseFloatError::NoInfinity(F8E4M3FN)));
    for text in ["", ".", "1e", "0x", "1.2.3", "--1", "1_0", "e5"] {
        assert_eq!(bits(F32, text), Err(ParseFloatError::Malformed), "{text}");
    }
}

#[test]
fn every_narrow_number_prints_and_reads_back() {
    for &format in ScalarFloatMode::ALL {
        let step = format.bits_type().mask() / 0xffff;
        for bits in (0..=0xffff).map(|i| i * step.max(1)).filter(|&bits| !format.is_nan(bits)) {
            let value = Float::from_bits(format, bits & !format.padding_mask());
            assert_eq!(Float::parse(format, &format!("{value:x}")), Ok(value));
            assert_eq!(Float::parse(format, &value.to_string()), Ok(value));
            if format == F32 {
                assert_eq!(value.to_string().parse::<f32>().unwrap().to_bits(), bits as u32);
            }
        }
    }
    assert_eq!(Float::from_bits(F16, 0x7bff).to_string(), "65504.0");
}
