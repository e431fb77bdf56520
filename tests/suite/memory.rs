//! One kernel leaves the same bytes on either byte order.

use samebits::check::generate::{Features, Inputs};
use samebits::fpenv::DenormalMode;
use samebits::graph::{Access, AccessFlags, Direction, Effect, Kernel, Op};
use samebits::interp::{Argument, ErrorKind, Machine};
use samebits::memory::{Intrinsic, IntrinsicForm, lower, raise, resolve_host_order};
use samebits::target::Target;
use samebits::text::{parse, print_kernel};
use samebits::types::{ByteOrder, Type};

use crate::common::{assert_same, call, count, for_random_kernels, kernel, workspace};

const ORDERS: [ByteOrder; 2] = [ByteOrder::Little, ByteOrder::Big];

fn types() -> impl Iterator<Item = String> {
    let elements = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"];
    elements.into_iter().flat_map(|element| {
        ["", "x2", "x3", "x4", "x8", "x16"].map(|lanes| format!("{element}{lanes}"))
    })
}

fn on(order: ByteOrder) -> Machine {
    Machine::default().with_byte_order(order)
}

#[test]
fn every_type_and_order_moves_the_bytes_that_it_should_in_every_mode() {
    for ((ty, mode), (from, to)) in types()
        .flat_map(|ty| DenormalMode::all().map(move |mode| (ty.clone(), mode)))
        .flat_map(|pair| [(0, 0), (0, 1), (1, 0), (1, 1)].map(|orders| (pair.clone(), orders)))
    {
        let (from, to, parsed) = (ORDERS[from], ORDERS[to], ty.parse::<Type>().unwrap());
        let portable = kernel(&format!(
            "fn f(a: global, b: global) denormal({mode}) {{ store(b, load<{ty}>(a, {from}), {to}) }}"
        ));
        let (lane, size) =
            (parsed.element().size() as usize, parsed.size().to_constant().unwrap() as usize);
        // A signalling NaN and a subnormal of each float type come first, in one order or the other.
        let special =
            parsed.element().float().map_or([1, 2], |format| [format.exponent_mask() | 1, 1]);
        for first in special {
            let mut source: Vec<u8> =
                first.to_le_bytes()[..lane].iter().copied().chain(1..).take(size).collect();
            if from == ByteOrder::Big {
                source[..lane].reverse();
            }
            let mut wanted = source.clone();
            if from != to {
                wanted.chunks_mut(lane).for_each(<[u8]>::reverse);
            }
            wanted.push(0xee);
            let arguments = [Argument::Buffer(source), Argument::Buffer(vec![0xee; size + 1])];
            let expected =
                call(&portable, &Machine::default().with_trace(true), &arguments).unwrap();
            assert_eq!(expected.buffers()[1].bytes(), wanted, "{ty} {from} {to}");
            for order in ORDERS {
                let lowered = lower(&portable, order).unwrap();
                assert_eq!(
                    count(&lowered, Op::Bswap),
                    usize::from(from != to && lane > 1),
                    "{}",
                    print_kernel(&lowered)
                );
                for kernel in [&portable, &lowered] {
                    let got = call(
                        kernel,
                        &on(order).with_trace(true).with_denormal(DenormalMode::PRESERVE_SIGN),
                        &arguments,
                    )
                    .unwrap();
                    assert_eq!(
                        (got.buffers(), got.trace()),
                        (expected.buffers(), expected.trace())
                    );
                }
            }
        }
    }
}

fn accesses(kernel: &Kernel) -> Vec<Access> {
    let access = |effect: &Effect| match effect {
        Effect::Load(load) => Some(load.access.clone().with_order(None)),
        Effect::Store(store) => Some(store.access.clone().with_order(None)),
        _ => None,
    };
    kernel.body().walk().filter_map(|statement| access(statement.effect())).collect()
}

#[test]
fn random_kernels_agree_in_all_three_forms_and_raising_is_undone_by_lowering() {
    for_random_kernels(2000, Features::all() - Features::MATH, |seed, portable| {
        let host = [None, Some(ByteOrder::Little), Some(ByteOrder::Big)][seed as usize % 3];
        let resolved =
            host.map_or(portable.clone(), |host| resolve_host_order(portable, host).unwrap());
        for order in ORDERS {
            let lowered = lower(&resolved, order).unwrap();
            assert_eq!(accesses(&lowered), accesses(portable));
            assert_same(
                (portable, &Machine::default().with_host_order(host)),
                (&lowered, &on(order)),
                3,
            );
            for native in [samebits::opt::optimize(&lowered).unwrap(), lowered] {
                let raised = raise(&native).unwrap();
                assert_eq!(print_kernel(&lower(&raised, order).unwrap()), print_kernel(&native));
                assert_same((&native, &on(order)), (&raised, &on(order.opposite())), 2);
            }
        }
    });
}

#[test]
fn raising_folds_a_swap_into_the_order() {
    let native = kernel(
        "layout little\nfn f(p: global) { store(p, bswap(bitcast<u32>(-bitcast<f32>(bswap(load<u32>(p, host)))))) }",
    );
    assert_eq!(
        raise(&native).unwrap(),
        kernel("fn f(p: global) { store(p, -load<f32>(p, big, host), big) }")
    );
}

#[test]
fn a_target_without_bswap_gets_shifts_and_masks() {
    let portable = kernel("fn f(p: global) -> u64 { return load<u64>(p, big) }");
    let lowered = "riscv64-v".parse::<Target>().unwrap().lower(&portable).unwrap();
    assert_eq!((count(&lowered, Op::Bswap), count(&lowered, Op::Shl)), (0, 3));
    assert_same((&portable, &Machine::default()), (&lowered, &Machine::default()), 20);
}

#[test]
fn the_verifier_says_what_to_write_instead() {
    for (body, advice) in [
        ("x = load<u32>(p)", "add `little` or `big`"),
        ("x = load<u32>(q, big)", "remove `big`"),
        ("x = bitcast<u16x2>(load<u32>(p, big))", "write `bitcast<u16x2>(x, little)`"),
        ("t = slot<u32>(); store(t, 1:u32); x = load<u8>(t)", "load u32 and write"),
        ("x = load<u32>(p, big, align 3)", "write a power of two"),
        ("x = load<u32x4>(p, big, atomic, align 16)", "write one unmasked atomic"),
        ("x = load<u32>(p, big, atomic, align 2)", "write `align 4`"),
    ] {
        let error = parse(&format!("fn f(p: global, q: private) {{\n{body}\n}}")).unwrap_err();
        assert!(error.message().contains(advice) && error.location().line == 2, "{error}");
    }
}

#[test]
fn a_bad_access_names_its_statement_and_offset() {
    for (body, kind, offset) in [
        ("x = load<u32>(p + i * 4, big)", ErrorKind::OutOfBounds, "offset 8"),
        ("store(p - i, i, big)", ErrorKind::OutOfBounds, "offset -2"),
        ("x = load<u32>(p + i, big)", ErrorKind::Misaligned, "offset 2"),
        ("t = slot<u32>(); x = load<u8>(t + i)", ErrorKind::Uninitialised, "offset 2"),
        (
            "t = slot<u32>(); store(t, 1:u32); x = load<u8>(t + i)",
            ErrorKind::WidthMismatch,
            "offset 2",
        ),
    ] {
        let kernel = kernel(&format!("fn f(p: global, i: u8) {{\n{body}\n}}"));
        let error =
            call(&kernel, &Machine::default(), &[Argument::Buffer(vec![0; 11]), 2u8.into()])
                .unwrap_err();
        assert!(
            error.kind() == kind
                && error.to_string().contains("at line 2")
                && error.to_string().contains(offset),
            "{error}"
        );
    }
}

#[test]
fn an_access_has_both_forms_of_its_intrinsic() {
    let access =
        Access::portable(ByteOrder::Little).with_flags(AccessFlags::VOLATILE).with_alignment(16);
    let of = |ty: &str, form| {
        Intrinsic::new(Direction::Store, ty.parse::<Type>().unwrap(), &access, form)
    };
    assert_eq!(
        of("u16x3", IntrinsicForm::OrderInName).unwrap().name(),
        "llvm.portable.store.e.v3i16"
    );
    let short = of("f64", IntrinsicForm::OrderInArgument).unwrap();
    assert_eq!(
        (short.name(), short.constants()),
        (
            "llvm.portable.store.f64",
            "i32 16, i1 false, i1 true, i1 false, i1 true, i1 false, i1 false"
        )
    );
    assert_eq!(
        [of("bf16", IntrinsicForm::OrderInName), of("f32x5", IntrinsicForm::OrderInName)],
        [None, None]
    );
}

#[test]
fn the_pcm_example_converts_samples_on_every_target() {
    let pcm = kernel(&std::fs::read_to_string(workspace().join("examples/pcm.sb")).unwrap());
    let mut inputs = Inputs::new(0);
    let samples: Vec<i16> = (0..200).map(|_| inputs.bits(samebits::types::I16) as i16).collect();
    let wanted: Vec<u8> = samples
        .iter()
        .flat_map(|&sample| (f32::from(sample) / 32768.0 * 0.7).to_le_bytes())
        .collect();
    let arguments = [
        Argument::Buffer(samples.iter().flat_map(|sample| sample.to_be_bytes()).collect()),
        Argument::Buffer(vec![0; 800]),
        200u64.into(),
        0.7f32.into(),
    ];
    for target in Target::all() {
        let outcome =
            call(&target.lower(&pcm).unwrap(), &samebits::check::machine_of(&target), &arguments)
                .unwrap();
        assert_eq!(outcome.buffers()[1].bytes(), wanted, "{}", target.name());
    }
}
