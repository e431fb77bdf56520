//! Names, sizes and format constants, against their specifications.

use samebits_types::*;

#[test]
fn format_constants_match_their_specifications() {
    let rows = [
        (F16, 15, 15, 0x7bff, 0x7e00),
        (BF16, 127, 127, 0x7f7f, 0x7fc0),
        (F32, 127, 127, f32::MAX.to_bits().into(), 0x7fc0_0000),
        (F64, 1023, 1023, f64::MAX.to_bits(), 0x7ff8 << 48),
        (F8E4M3FN, 7, 8, 0x7e, 0x7f),
        (F8E5M2, 15, 15, 0x7b, 0x7e),
        (F8E4M3FNUZ, 8, 7, 0x7f, 0x80),
        (F8E5M2FNUZ, 16, 15, 0x7f, 0x80),
    ];
    for (format, bias, max_exponent, max_finite, nan) in rows {
        assert_eq!(ScalarFloatMode::ALL[format.index()], format);
        assert_eq!((format.exponent_bias(), format.max_exponent()), (bias, max_exponent));
        assert_eq!((format.max_finite(), format.quiet_nan()), (max_finite, nan));
    }
}

#[test]
fn the_fnuz_nan_and_zero_survive_sign_changes() {
    for format in [F8E4M3FNUZ, F8E5M2FNUZ] {
        assert_eq!([0x80, 0, 1].map(|bits| format.negate(bits)), [0x80, 0, 0x81]);
        assert_eq!(format.with_sign(0x80, false), 0x80);
    }
}

#[test]
fn type_names_round_trip() {
    for scalar in ScalarMode::data_types() {
        for name in [format!("{scalar}"), format!("{scalar}x3"), format!("{scalar}x4096n")] {
            assert_eq!(name.parse::<Type>().unwrap().to_string(), name);
        }
    }
    assert_eq!("f32x4097".parse::<Type>(), Err(InvalidType::LaneCount));
    assert_eq!("f32x0".parse::<Type>(), Err(InvalidType::LaneCount));
    assert_eq!("globalx2".parse::<Type>(), Err(InvalidType::PointerLanes));
    for name in ["f32x", "f32xn", "f32x+4", "float"] {
        assert_eq!(name.parse::<Type>(), Err(InvalidType::UnknownName));
    }
}

#[test]
fn layouts_read_and_print_as_names_and_letters() {
    for (name, letter) in [("portable", "p"), ("little", "e"), ("big", "E")] {
        let layout: Layout = letter.parse().unwrap();
        assert_eq!(name.parse(), Ok(layout));
        assert_eq!(format!("{layout} {layout:#}"), format!("{name} {letter}"));
    }
}

#[test]
fn vector_sizes_are_polynomials() {
    let mask = MachineMode::from(Type::scalable(BOOL, 4).unwrap());
    assert_eq!([mask.lanes(), mask.size(), mask.precision()], [Poly::new([4, 4]); 3]);
    assert_eq!(mask.bit_size(), Poly::new([32, 32]));
    assert_eq!(Type::fixed(F32, 3).unwrap().size().to_constant(), Some(12));
    assert_eq!(MachineMode::from(ComplexMode::F64).size(), 16.into());
}

#[test]
fn conversions_are_checked() {
    let vector = MachineMode::from(Type::fixed(I32, 1).unwrap());
    assert!(vector.is_a::<VectorMode>() && !vector.is_a::<ScalarIntMode>());
    assert_eq!(Type::from(I32).dyn_cast(), Some(I32));
    assert_eq!(F32.dyn_cast::<ScalarIntMode>(), None);
    assert_eq!(F32.as_a::<ScalarMode>(), ScalarMode::Float(F32));
    assert!(ComplexMode::F32.is_a::<ComplexMode>() && !ComplexMode::F32.is_a::<Type>());
}

#[test]
#[should_panic = "f32x4n is not a"]
fn a_vector_is_not_its_element() {
    Type::scalable(F32, 4).unwrap().as_a::<ScalarFloatMode>();
}
