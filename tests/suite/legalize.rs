//! What software does in a machine's place is exact.

use rayon::prelude::*;
use samebits::check::generate::{Features, Inputs};
use samebits::fpenv::{DenormalMode, FloatClass};
use samebits::graph::{Attr, Graph, Kernel, Op, OpSet};
use samebits::interp::{Bulk, Machine};
use samebits::legalize::{Error, fix_nans, flush_in_software, lacking_type, legalize};
use samebits::text::print_kernel;
use samebits::types::{ScalarFloatMode, ScalarMode};

use crate::common::{RULES, assert_same, call, for_random_kernels, kernel};

fn without(lacking: &'static [Op]) -> impl Fn(ScalarMode) -> OpSet + Copy {
    move |_| OpSet::all() - OpSet::of(lacking)
}

/// Compares a one-op kernel with its replacement: on every input up to 16 bits, else on samples.
fn assert_exact(before: &Kernel, after: &Kernel) {
    let elements: Vec<ScalarMode> =
        before.params().iter().map(|param| param.ty().element()).collect();
    let (bits, mut inputs, mut shift) =
        (elements.iter().map(|element| element.precision()).sum::<u32>(), Inputs::new(1), 0);
    let mut columns: Vec<Vec<u64>> = Vec::new();
    for element in &elements {
        columns.push(if bits <= 16 {
            (0..1 << bits).map(|all| all >> shift & element.mask()).collect()
        } else {
            (0..60_000).map(|_| inputs.bits(*element)).collect()
        });
        shift += element.precision();
    }
    let run = |kernel: &Kernel, columns: &[Vec<u64>]| {
        let mut results = vec![0u64; columns[0].len()];
        let columns: Vec<_> = columns.iter().map(|column| column[..].into()).collect();
        Bulk::new(kernel, &Machine::default())
            .unwrap()
            .run(&columns, &mut [(&mut results[..]).into()])
            .unwrap();
        results
    };
    if let (Some(format), 3) = (elements[0].float(), columns.len()) {
        // Half of the addends nearly cancel the product.
        for row in (0..columns[0].len()).step_by(2) {
            let product =
                samebits::fpenv::FpEnv::default().mul(format, columns[0][row], columns[1][row]);
            columns[2][row] = format.negate(product) ^ (row as u64 / 2 % 3);
        }
    }
    let is_nan = |bits| {
        before.results()[0]
            .element()
            .float()
            .is_some_and(|format| FloatClass::of(format, bits) == FloatClass::QUIET_NAN)
    };
    for (row, (wanted, got)) in
        run(before, &columns).into_iter().zip(run(after, &columns)).enumerate()
    {
        let arguments = || columns.iter().map(|column| column[row]).collect::<Vec<_>>();
        assert!(
            wanted == got || (is_nan(wanted) && is_nan(got)),
            "{}of {:x?} is {wanted:x}, not {got:x}",
            print_kernel(before),
            arguments()
        );
    }
}

/// Each op on each type that has it.
fn one_op_kernels(ops: &[Op]) -> Vec<Kernel> {
    let pairs = ScalarMode::data_types()
        .flat_map(|from| ScalarMode::data_types().map(move |to| (from, to)));
    let build = |op: Op, (from, to): (ScalarMode, ScalarMode)| {
        let graph = Graph::new(op.name());
        let operands: Vec<_> =
            ["a", "b", "c"][..op.arity()].iter().map(|&name| graph.param(name, from)).collect();
        graph.finish(&[graph.try_node(op, to, &operands, Attr::None).ok()?]).ok()
    };
    ops.iter().flat_map(|&op| pairs.clone().filter_map(move |pair| build(op, pair))).collect()
}

#[test]
fn every_float_op_can_be_done_with_integers_alone() {
    let ops: Vec<Op> = Op::ALL
        .iter()
        .copied()
        .filter(|op| {
            (op.is_arithmetic() && !op.is_math()) || matches!(op, Op::Neg | Op::Abs | Op::CopySign)
        })
        .collect();
    let moves = OpSet::of(&[Op::Bitcast, Op::Select]);
    let has = |element: ScalarMode| if element.float().is_some() { moves } else { OpSet::all() };
    let is_covered = |kernel: &Kernel| {
        kernel.results()[0].element().float().is_some()
            || kernel.nodes().any(|(_, node)| node.op().is_comparison())
    };
    one_op_kernels(&ops).par_iter().filter(|kernel| is_covered(kernel)).for_each(|kernel| {
        let legal = legalize(kernel, has, DenormalMode::IEEE).unwrap();
        assert!(
            legal.nodes().all(|(_, node)| lacking_type(node, has).is_none()),
            "{}",
            print_kernel(kernel)
        );
        assert_exact(kernel, &legal);
    });
}

#[test]
fn narrow_floats_through_f32_and_ieee_on_flushing_hardware_are_exact() {
    let ops: Vec<Op> =
        Op::ALL.iter().copied().filter(|op| op.is_arithmetic() && !op.is_math()).collect();
    let has = |element: ScalarMode| {
        if element.float().is_some_and(|format| format.size() < 4) {
            OpSet::of(&[Op::Bitcast, Op::Select])
        } else {
            OpSet::all()
        }
    };
    one_op_kernels(&ops).par_iter().for_each(|kernel| {
        for hardware in [DenormalMode::IEEE, DenormalMode::PRESERVE_SIGN] {
            assert_exact(kernel, &legalize(kernel, has, hardware).unwrap());
        }
    });
}

#[test]
fn integer_ops_have_exact_replacements() {
    const LACKING: &[Op] = &[Op::Neg, Op::Abs, Op::Min, Op::Max, Op::Rem, Op::Bswap, Op::CastSat];
    one_op_kernels(LACKING).par_iter().for_each(|kernel| {
        let legal = legalize(kernel, without(LACKING), DenormalMode::IEEE).unwrap();
        assert!(
            legal.nodes().all(|(_, node)| !LACKING.contains(&node.op())),
            "{}",
            print_kernel(&legal)
        );
        assert_exact(kernel, &legal);
    });
}

#[test]
fn software_flushing_gives_the_same_bits_on_any_ieee_machine() {
    for_random_kernels(1500, Features::all() - Features::STRICT, |seed, kernel| {
        match flush_in_software(kernel) {
            Ok(flushed) => {
                assert!(ScalarFloatMode::ALL.iter().all(|&format| {
                    flushed.attributes().denormals().of(format) == DenormalMode::IEEE
                }));
                let rules = RULES[seed as usize % 3];
                assert_same(
                    (kernel, &Machine::default()),
                    (&fix_nans(&flushed).unwrap(), &Machine::default().with_rules(rules)),
                    12,
                );
            }
            Err(error) => assert!(
                matches!(error, Error::Dynamic(_)) && kernel.attributes().denormals().is_dynamic(),
                "{error}"
            ),
        }
    });
    let strict =
        kernel("fn f(x: f32) -> f32 denormal(preserve-sign, ieee) strict { return x * x }");
    assert!(matches!(flush_in_software(&strict), Err(Error::Strict { .. })));
}

#[test]
fn with_one_nan_every_machine_gives_every_bit() {
    for_random_kernels(
        1000,
        Features::all() - Features::MODES - Features::STRICT,
        |seed, kernel| {
            let (fixed, mut inputs) = (fix_nans(kernel).unwrap(), Inputs::new(seed));
            assert_same(
                (kernel, &Machine::default().with_rules(RULES[3])),
                (&fixed, &Machine::default()),
                4,
            );
            for arguments in (0..6).map(|_| inputs.call(kernel, 1)) {
                let [first, others @ ..] = RULES.map(|rules| {
                    call(&fixed, &Machine::default().with_rules(rules), &arguments)
                        .unwrap()
                        .to_string()
                });
                assert!(others.iter().all(|other| *other == first), "{}", print_kernel(&fixed));
            }
        },
    );
}
