//! The file tests, on both engines and as lowered for every target. `cargo xtask cross` takes them to
//! real compilers.

use samebits::check::file_test::FileTest;
use samebits::check::machine_of;
use samebits::interp::{Bulk, Engine, Interpreter, Machine, Simd};
use samebits::opt::optimize;
use samebits::target::{Error, Lowering, Target};
use samebits::text::{parse, print};

use crate::common::{call, call_lowered, files};

fn all() -> Vec<(String, FileTest)> {
    let parsed = |(name, text): (String, String)| {
        let test = FileTest::parse(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
        (name, test)
    };
    files("tests/files", "sb").into_iter().map(parsed).collect()
}

#[test]
fn every_kernel_has_a_case_and_survives_printing() {
    for (name, test) in all() {
        assert_eq!(&parse(&print(test.module())).unwrap(), test.module(), "{name}");
        for kernel in test.module().kernels() {
            assert!(
                test.cases().iter().any(|case| test.kernel_of(case) == kernel),
                "{name}: `{}` is never called",
                kernel.name()
            );
        }
    }
}

#[test]
fn both_engines_give_the_expected_results_before_and_after_optimising() {
    let mut faults = Vec::new();
    for (name, test) in all() {
        for case in test.cases() {
            let machine = case.machine(Machine::default());
            for kernel in [test.kernel_of(case).clone(), optimize(test.kernel_of(case)).unwrap()] {
                let mut outcomes = vec![
                    call(&kernel, &machine, case.arguments())
                        .unwrap_or_else(|error| panic!("{name}:{}: {error}", case.line())),
                ];
                let mut bulk = Interpreter::new(&kernel, &machine, Engine::Bulk).unwrap();
                outcomes.push(bulk.call_all(&[case.arguments().to_vec()]).remove(0).unwrap());
                for simd in Simd::available().into_iter().filter(|_| Bulk::supports(&kernel)) {
                    outcomes.extend(
                        Bulk::new(&kernel, &machine)
                            .unwrap()
                            .with_simd(simd)
                            .call_all(&[case.arguments().to_vec()])
                            .unwrap(),
                    );
                }
                faults.extend(
                    outcomes
                        .iter()
                        .find_map(|outcome| case.mismatch(outcome))
                        .map(|fault| format!("{name}, {fault}")),
                );
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_target_gives_the_expected_results() {
    let mut faults = Vec::new();
    for (name, test) in all() {
        for (target, case) in Target::all()
            .flat_map(|target| test.cases().iter().map(move |case| (target.clone(), case)))
        {
            let lowering =
                Lowering::default().with_vscale(case.vscale()).with_host_order(case.host_order());
            let lowered = match lowering.run(test.kernel_of(case), &target) {
                Err(Error::Legalize(error))
                    if error.to_string().contains("`strict`")
                        && ["minimal", "opencl"].contains(&target.name()) =>
                {
                    continue;
                }
                lowered => lowered.unwrap_or_else(|error| {
                    panic!("{name}:{} on {}: {error}", case.line(), target.name())
                }),
            };
            if target.check_run_time_mode(case.denormal()).is_ok() {
                let outcome = call_lowered(
                    test.kernel_of(case),
                    &lowered,
                    &case.machine(machine_of(&target)),
                    case.arguments(),
                );
                faults.extend(
                    case.mismatch(&outcome)
                        .map(|fault| format!("{name} on {}, {fault}", target.name())),
                );
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_wrong_expectation_is_a_mismatch() {
    for wrong in ["2 hex:01 flags:", "1 hex:02 flags:", "1 hex:01 flags:inexact", "nan _"] {
        let test = FileTest::parse(&format!(
            "fn f(x: f32, p: global) -> f32 {{ return x }}\n#> f 1 hex:01 => {wrong}"
        ))
        .unwrap();
        let case = &test.cases()[0];
        assert!(
            case.mismatch(
                &call(test.kernel_of(case), &Machine::default(), case.arguments()).unwrap()
            )
            .is_some(),
            "{wrong}"
        );
    }
}
