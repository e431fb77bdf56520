use std::path::{Path, PathBuf};

use rayon::prelude::*;
use samebits::array::Signature;
use samebits::check::generate::{Features, Generator, Inputs};
use samebits::check::native::FlatCall;
use samebits::fpenv::{DenormalMode, FloatRules};
use samebits::graph::{Kernel, Op, OpSet};
use samebits::interp::{Argument, Error, Machine, Outcome, Reference};
use samebits::target::{Accuracy, Lowering, MathOptions, Target};
use samebits::text::{parse, print_kernel};
use samebits::types::{BF16, BOOL, F32, I16, I32, ScalarMode, U16, U32};

pub const RULES: [FloatRules; 6] = [
    FloatRules::GENERIC,
    FloatRules::X86,
    FloatRules::ARM,
    FloatRules::RISCV,
    FloatRules::S390X,
    FloatRules::PORTABLE,
];

/// Only f32 and bf16, nothing wider than 32 bits, and flushing always on.
pub fn accelerator() -> Target {
    let floats = OpSet::of(&[
        Op::Add,
        Op::Sub,
        Op::Mul,
        Op::Eq,
        Op::Ne,
        Op::Lt,
        Op::Le,
        Op::Select,
        Op::Cast,
        Op::Bitcast,
    ]);
    let integers = floats | OpSet::of(&[Op::And, Op::Or, Op::Xor, Op::Not, Op::Shl, Op::Shr]);
    let target = Target::new("accelerator")
        .with_denormal_modes(&[DenormalMode::PRESERVE_SIGN])
        .with_ops(F32, floats)
        .with_ops(BF16, floats);
    [BOOL, I16.into(), U16.into(), I32.into(), U32.into()]
        .into_iter()
        .fold(target, |target, element: ScalarMode| target.with_ops(element, integers))
}

/// The target in a file of `examples`.
pub fn example_target(name: &str) -> Target {
    Target::from_file(workspace().join("examples").join(name))
        .unwrap_or_else(|error| panic!("{error}"))
}

pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The name and the text of each file in `folder` of the workspace that has this extension.
pub fn files(folder: &str, extension: &str) -> Vec<(String, String)> {
    let mut paths: Vec<_> =
        workspace().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    let name = |path: &Path| path.file_name().unwrap().display().to_string();
    paths.iter().map(|path| (name(path), std::fs::read_to_string(path).unwrap())).collect()
}

#[track_caller]
pub fn kernel(source: &str) -> Kernel {
    parse(source).unwrap_or_else(|error| panic!("{error}")).kernels()[0].clone()
}

pub fn count(kernel: &Kernel, op: Op) -> usize {
    kernel.nodes().filter(|(_, node)| node.op() == op).count()
}

pub fn call(kernel: &Kernel, machine: &Machine, arguments: &[Argument]) -> Result<Outcome, Error> {
    Reference::new(kernel, machine)?.call(arguments)
}

/// What `kernel` does, going by a call of its `lowered` form.
#[track_caller]
pub fn call_lowered(
    kernel: &Kernel,
    lowered: &Kernel,
    machine: &Machine,
    arguments: &[Argument],
) -> Outcome {
    let Some(order) = lowered.attributes().layout().byte_order().filter(|_| kernel.has_arrays())
    else {
        return call(lowered, machine, arguments).unwrap();
    };
    let flat =
        FlatCall::new(&Signature::of(kernel, false), lowered, arguments, machine.vscale(), order)
            .unwrap();
    flat.restore(&call(lowered, machine, flat.arguments()).unwrap())
}

/// How many times as many cases a random test takes.
pub fn scale() -> u64 {
    std::env::var("SAMEBITS_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// Checks `property` of `count` random kernels, times the scale.
pub fn for_random_kernels(count: u64, features: Features, property: impl Fn(u64, &Kernel) + Sync) {
    let generator = Generator::default().with_features(features).with_size(50);
    (0..count * scale())
        .into_par_iter()
        .panic_fuse()
        .for_each(|seed| property(seed, &generator.kernel(seed)));
}

/// Each run-time mode that can make a difference to `kernel`.
pub fn run_time_modes(kernel: &Kernel) -> impl Iterator<Item = DenormalMode> + use<> {
    if kernel.attributes().denormals().is_dynamic() {
        DenormalMode::DYNAMIC
    } else {
        DenormalMode::IEEE
    }
    .concrete()
}

/// Checks that `after` on its machine does what `before` does on its own, traces included. Every bit
/// counts, unless `before` is on hardware with NaNs of its own.
#[track_caller]
pub fn assert_same(before: (&Kernel, &Machine), after: (&Kernel, &Machine), calls: usize) {
    let [mut wanted, mut got] = [before, after].map(|(kernel, machine)| {
        Reference::new(kernel, &machine.clone().with_trace(true)).unwrap()
    });
    let mut inputs = Inputs::new(calls as u64);
    for _ in 0..calls {
        let arguments = inputs.call(before.0, before.1.vscale());
        let (wanted, got) = (wanted.call(&arguments).unwrap(), got.call(&arguments));
        let is_exact = !before.1.rules().nan().keeps_payloads();
        let is_right = if is_exact { Outcome::matches } else { Outcome::admits };
        let is_same = |got: &Outcome| is_right(&wanted, got) && wanted.trace() == got.trace();
        assert!(
            (!is_exact && wanted.is_steered_by_nan()) || got.as_ref().is_ok_and(is_same),
            "{}became\n{}on {:?}\nwith {:.200}\nwanted {:.300} {:?}\ngot    {:.300}",
            print_kernel(before.0),
            print_kernel(after.0),
            after.1,
            arguments.iter().map(Argument::to_string).collect::<Vec<_>>().join(" "),
            wanted.to_string(),
            wanted.raised(),
            got.map_or_else(|error| error.to_string(), |got| format!("{got} {:?}", got.raised())),
        );
    }
}

pub fn faithful() -> Lowering {
    Lowering::default().with_math(MathOptions::default().with_accuracy(Accuracy::Faithful))
}

/// What `command` prints. It must succeed.
#[track_caller]
pub fn succeed(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?}: {}\n{out:.2000}\n{errors:.4000}", output.status);
    out.into()
}
