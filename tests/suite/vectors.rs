//! Kernels for any vector length.

use rayon::prelude::*;
use samebits::check::generate::{Features, Inputs};
use samebits::graph::{Effect, Kernel, Op, Slot};
use samebits::interp::{Argument, Machine, Reference, Value};
use samebits::opt::optimize;
use samebits::target::Target;
use samebits::text::{parse, print_kernel};
use samebits::types::{ByteOrder, Poly, ScalarMode, U16};
use samebits::vector::{
    Error, Frame, Registers, expand_polynomials, fix_vscale, forward_stores, map,
};

use crate::common::{assert_same, call, count, for_random_kernels, kernel};

const ORDERS: [ByteOrder; 2] = [ByteOrder::Little, ByteOrder::Big];

fn element_at(bytes: &[u8], element: ScalarMode, index: usize, order: ByteOrder) -> Value {
    let mut lane = bytes[index * element.size() as usize..][..element.size() as usize].to_vec();
    if order == ByteOrder::Little {
        lane.reverse();
    }
    Value::from_bits(element, [lane.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte))])
}

/// The buffers are exactly `n` elements long, so the interpreter refuses any access past them.
fn assert_maps(
    scalar: &Kernel,
    mapped: &[Kernel],
    vscale: u32,
    lengths: impl Iterator<Item = usize>,
) {
    let (order, machine) = (
        scalar.attributes().layout().byte_order().unwrap(),
        Machine::default().with_vscale(vscale),
    );
    let mut one = Reference::new(scalar, &machine).unwrap();
    let mut engines: Vec<_> =
        mapped.iter().map(|kernel| Reference::new(kernel, &machine).unwrap()).collect();
    for n in lengths {
        let arguments = Inputs::new(n as u64).arrays(scalar, n, order);
        let element = |index: usize| -> Vec<Argument> {
            let argument = |(param, argument): (&samebits::graph::Param, &Argument)| match argument
            {
                Argument::Buffer(bytes) => {
                    element_at(bytes, param.ty().element(), index, order).into()
                }
                uniform => uniform.clone(),
            };
            scalar.params().iter().zip(&arguments).map(argument).collect()
        };
        let wanted: Vec<_> = (0..n).map(|index| one.call(&element(index)).unwrap()).collect();
        for (engine, kernel) in engines.iter_mut().zip(mapped) {
            let context = || {
                format!(
                    "{}{}at vscale {vscale} with n = {n}",
                    print_kernel(scalar),
                    print_kernel(kernel)
                )
            };
            let got =
                engine.call(&arguments).unwrap_or_else(|error| panic!("{}: {error}", context()));
            let outputs = &got.buffers()[got.buffers().len() - scalar.results().len()..];
            for (index, wanted) in
                wanted.iter().enumerate().filter(|(_, wanted)| !wanted.is_steered_by_nan())
            {
                let is_same = |(value, output): (&Value, &samebits::interp::Buffer)| {
                    value.admits(&element_at(output.bytes(), value.element(), index, order))
                };
                assert!(
                    wanted.results().iter().zip(outputs).all(is_same),
                    "{}, element {index}",
                    context()
                );
            }
            if scalar.attributes().is_strict()
                && !wanted.iter().any(|wanted| wanted.is_steered_by_nan())
            {
                assert_eq!(
                    got.raised(),
                    Some(wanted.iter().filter_map(|wanted| wanted.raised()).collect()),
                    "{}",
                    context()
                );
            }
        }
    }
}

#[test]
fn a_mapped_kernel_gives_the_scalar_bits_at_every_length_for_every_n() {
    let sources = [
        "fn f(x: f32, k: f32 uniform) -> f32 { return sin(x) * k + log2(x) }",
        "fn f(x: f64, h: f16) -> (f64, bool) denormal(preserve-sign, preserve-sign) { return exp2(x), h * h < 1 }",
        "fn f(x: i32, c: bool) -> i32 { if c { return x / 3 }; for i in 0:i32..3 { x = x * 5 + i; if x < 0 { return i } }; return x }",
    ];
    let jobs: Vec<_> = sources
        .iter()
        .flat_map(|source| ORDERS.map(|order| (source, order)))
        .flat_map(|job| (1..=16).map(move |vscale| (job, vscale)))
        .collect();
    jobs.into_par_iter().for_each(|((source, order), vscale)| {
        let scalar = Target::minimal().with_byte_order(order).lower(&kernel(source)).unwrap();
        let mapped = map(&scalar, Registers::Scalable).unwrap();
        let lanes = mapped
            .nodes()
            .find(|(_, node)| node.ty().is_scalable())
            .unwrap()
            .1
            .ty()
            .lanes_at(vscale);
        let (optimised, fixed) = (optimize(&mapped).unwrap(), fix_vscale(&mapped, vscale).unwrap());
        assert!(fixed.nodes().all(|(_, node)| !node.ty().is_scalable()));
        assert_maps(
            &scalar,
            &[mapped, optimised, optimize(&fixed).unwrap(), fixed],
            vscale,
            0..=2 * lanes + 2,
        );
    });
}

#[test]
fn random_scalar_kernels_can_be_mapped() {
    for_random_kernels(
        1200,
        Features::MODES | Features::CONTROL | Features::STRICT,
        |seed, portable| {
            let scalar = samebits::memory::lower(portable, ORDERS[seed as usize % 2]).unwrap();
            let mapped = [Registers::Scalable, Registers::Fixed(128), Registers::Scalar]
                .map(|registers| map(&scalar, registers).unwrap());
            let optimised = mapped.each_ref().map(|kernel| optimize(kernel).unwrap());
            assert_maps(
                &scalar,
                &[mapped, optimised].concat(),
                1 + seed as u32 % 16,
                [0, 1, 5, 35].into_iter(),
            );
        },
    );
}

#[test]
fn an_output_may_be_an_input_and_only_scalar_kernels_are_mapped() {
    let mapped = map(
        &kernel("layout big\nfn f(x: u16) -> (u16, u16) { return x + 1, x * 2 }"),
        Registers::Fixed(32),
    )
    .unwrap();
    let arguments = [
        Argument::Buffer(vec![0, 1, 0, 2, 0, 3]),
        Argument::Alias { buffer: 0, offset: 0 },
        Argument::Buffer(vec![0; 6]),
        3u64.into(),
    ];
    assert_eq!(
        call(&mapped, &Machine::default(), &arguments).unwrap().to_string(),
        "hex:000200030004 hex:000200040006"
    );
    assert!(matches!(
        map(&kernel("layout big\nfn f(x: u8x2) {}"), Registers::Scalable),
        Err(Error::NotScalar(..))
    ));
}

#[test]
fn fixing_the_length_expanding_polynomials_and_forwarding_change_no_result() {
    for_random_kernels(1500, Features::all() - Features::MATH, |seed, kernel| {
        let vscale = 1 + seed as u32 % 16;
        let (machine, expanded) =
            (Machine::default().with_vscale(vscale), expand_polynomials(kernel).unwrap());
        assert_eq!(count(&expanded, Op::Poly), 0);
        assert_same(
            (kernel, &machine),
            (&fix_vscale(kernel, vscale).unwrap(), &Machine::default()),
            2,
        );
        assert_same((kernel, &machine), (&expanded, &machine), 2);
        assert_same((kernel, &machine), (&forward_stores(kernel).unwrap(), &machine), 2);
    });
}

#[test]
fn a_store_is_forwarded_only_if_it_must_be_the_one() {
    for (between, loads) in [
        ("", 0),
        ("store(t + poly<u64>(16, 16), 1:i32)", 0),
        ("store(slot<i32>(), 1:i32); store(p, 1:i32, big)", 0),
        // At vscale 1 this is past the vector, and at any other it is inside.
        ("store(t + 16, 1:i32)", 1),
        ("store(t + i, 1:i32)", 1),
        ("if i > 0 { store(t, 1:i32) }", 1),
    ] {
        let source = format!(
            "fn f(v: i32x4n, i: u8, p: global) -> i32x4n {{ t = slot<i32x8n>(); store(t, v); {between}\n return load<i32x4n>(t) }}"
        );
        let forwarded = forward_stores(&kernel(&source)).unwrap();
        assert_eq!(
            forwarded
                .body()
                .walk()
                .filter(|statement| matches!(statement.effect(), Effect::Load(_)))
                .count(),
            loads,
            "{between}"
        );
    }
}

#[test]
fn slots_stay_apart_and_aligned_at_every_length() {
    let mut inputs = Inputs::new(0);
    for _ in 0..2000 {
        let mut next = |limit: u64| (inputs.bits(U16) % limit) as i64;
        let slots: Vec<Slot> = (0..next(9))
            .map(|_| {
                Slot::new(Poly::new([1 + next(70), next(2) * next(50)]), 1 << next(8)).unwrap()
            })
            .collect();
        let frame = Frame::new(&slots);
        for x in 0..16 {
            let at = |poly: Poly| poly.eval(&[x]).unwrap();
            let mut spans: Vec<_> = slots
                .iter()
                .zip(frame.offsets())
                .map(|(slot, &offset)| (at(offset), at(offset + slot.size()), slot.alignment()))
                .collect();
            spans.sort_unstable();
            assert!(spans.iter().all(|&(start, end, alignment)| start >= 0
                && end <= at(frame.size())
                && start % i64::from(alignment) == 0
                && frame.alignment() >= alignment));
            assert!(spans.windows(2).all(|pair| pair[0].1 <= pair[1].0), "{slots:?}");
        }
    }
}

#[test]
fn mixed_shapes_and_doubtful_offsets_are_located_errors() {
    for (expression, message) in [
        ("a + b", "fixed and scalable vectors do not mix"),
        ("extract<f32>(b, 4)", "may be out of range"),
        ("extract<f32x4>(b, poly(0, 8))", "may be out of range"),
        ("insert(a, b, 0)", "may be out of range"),
        ("series<f32x4n>(1, 2)", "round differently"),
        ("shuffle(b, b, [0])", "fixed vectors"),
    ] {
        let error =
            parse(&format!("fn f(a: f32x4, b: f32x4n) {{\n  x = {expression}\n}}")).unwrap_err();
        assert!(error.message().contains(message) && error.location().line == 2, "{error}");
    }
}
