//! The x87 and decimal encodings, against known values and `rustc_apfloat`.

use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::X87DoubleExtended;
use samebits_fpenv::{Encoding, Exceptions, Extended, FpEnv};

#[test]
fn forms_that_real_machines_canonicalize() {
    for (name, bits, class, canonical, is_invalid) in [
        ("f80", 0x0000_8000_0000_0000_0001, "pseudo-denormal", 0x0001_8000_0000_0000_0001, false),
        ("f80", 0x3fff_4000_0000_0000_0000, "unnormal", 0xffff_c000_0000_0000_0000, true),
        ("f80", 0x3fff_0000_0000_0000_0000, "pseudo-zero", 0xffff_c000_0000_0000_0000, true),
        ("f80", 0x7fff_0000_0000_0000_0000, "pseudo-infinity", 0xffff_c000_0000_0000_0000, true),
        ("f80", 0x7fff_4000_0000_0000_0000, "pseudo-NaN", 0xffff_c000_0000_0000_0000, true),
        ("f80", 0x7fff_8000_0000_0000_0001, "signalling NaN", 0x7fff_c000_0000_0000_0001, true),
        ("d64bid", 0x6c7386f26fc10000, "zero", 0x31c0000000000000, false),
        ("d64dpd", 0x22380000000003ff, "finite", 0x22380000000000ff, false),
        ("d64bid", 0x7900000000000001, "infinity", 0x7800000000000000, false),
        ("d64dpd", 0x7900000000000001, "infinity", 0x7800000000000000, false),
        ("f16", 0x7d00, "signalling NaN", 0x7f00, true),
    ] {
        let found = name.parse::<Encoding>().unwrap().inspect(bits, FpEnv::default());
        assert_eq!(
            (&*found.class, found.canonical, found.raised == Exceptions::INVALID),
            (class, canonical, is_invalid),
            "{name} {bits:x}"
        );
    }
}

#[test]
fn decimal_numbers_have_the_bits_that_the_standard_gives_them() {
    for (name, text, bits, printed) in [
        ("d32bid", "1", 0x32800001, "1"),
        ("d32dpd", "-7.50", 0xa23003d0, "-750e-2"),
        ("d32dpd", "9.999999e96", 0x77f3fcff, "9999999e90"),
        ("d32bid", "9.999999e96", 0x77f8967f, "9999999e90"),
        ("d32bid", "1e96", 0x5f8f4240, "1000000e90"),
        ("d64bid", "0e-999", 0, "0e-398"),
        ("d128bid", "1", 0x3040 << 112 | 1, "1"),
        ("d128dpd", "1", 0x2208 << 112 | 1, "1"),
    ] {
        let encoding: Encoding = name.parse().unwrap();
        assert_eq!(encoding.parse(text), Ok(bits), "{name} {text}");
        assert_eq!(encoding.inspect(bits, FpEnv::default()).value, printed);
    }
    for text in ["12345678", "1e97", "1e-102", "0x1p0"] {
        assert!("d32bid".parse::<Encoding>().unwrap().parse(text).is_err(), "{text}");
    }
}

#[test]
fn extended_numbers_round_as_apfloat_does() {
    for text in [
        "0",
        "-0.1",
        "1",
        "3e-4951",
        "1e-4951",
        "3.3e-4932",
        "1.18e4932",
        "18446744073709551617",
        "36893488147419103231",
        "0x1.8p-16445",
        "0x1.23456789abcdef01p3",
        "1e-99999",
    ] {
        let parsed = Extended::parse(text).unwrap();
        assert_eq!(parsed.bits(), text.parse::<X87DoubleExtended>().unwrap().to_bits(), "{text}");
        assert_eq!(Extended::parse(&parsed.to_string()), Ok(parsed));
    }
    assert!(Extended::parse("1.19e4932").is_err());
}
