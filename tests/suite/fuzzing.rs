//! The generator, the shrinker, and what a user hands to `Fuzz`.

use std::collections::HashSet;
use std::time::Duration;

use quickcheck::{Arbitrary, Gen};
use samebits::check::campaign::{Shard, ShardReport, merge};
use samebits::check::fuzz::{
    Answer, Backend, Batch, Failure, Fuzz, FuzzReport, Refusal, Stage, Stages,
};
use samebits::check::generate::Generator;
use samebits::emit::Language;
use samebits::fpenv::DenormalMode;
use samebits::graph::{Kernel, Matcher, Op, rule, rules};
use samebits::interp::Machine;
use samebits::target::Target;
use samebits::types::ScalarMode;

use crate::common::{accelerator, count};

fn only_failure(report: &FuzzReport) -> (&Failure, Batch) {
    assert!(!report.holds() && report.failures().len() == 1, "{report}");
    (&report.failures()[0], report.failures()[0].batch().unwrap())
}

#[test]
fn random_kernels_have_every_op_type_and_mode() {
    let kernels: Vec<Kernel> =
        (0..3000).map(|seed| Generator::default().with_arrays(16).kernel(seed)).collect();
    let nodes = || kernels.iter().flat_map(Kernel::nodes).map(|(_, node)| node);
    let ops: HashSet<Op> = nodes().map(|node| node.op()).collect();
    assert_eq!(Op::ALL.iter().filter(|op| !ops.contains(op)).collect::<Vec<_>>(), [&Op::Add; 0]);
    let elements: HashSet<ScalarMode> = nodes().map(|node| node.ty().element()).collect();
    assert!(ScalarMode::data_types().all(|element| elements.contains(&element)));
    let modes: HashSet<_> =
        kernels.iter().map(|it| it.attributes().denormals().general()).collect();
    assert_eq!(modes, DenormalMode::all().collect());
    assert_eq!(Generator::default().batch(7), Generator::default().batch(7));
}

#[test]
fn a_narrowed_generator_keeps_to_its_target() {
    let named = Target::NAMES.iter().map(|name| name.parse().unwrap());
    for target in named.chain([accelerator(), Target::new("empty")]) {
        let (generator, mut nodes) = (Generator::default().narrowed_to(&target), 0);
        for kernel in (0..300).map(|seed| generator.kernel(seed)) {
            target.check(&kernel).unwrap();
            nodes += kernel.nodes().len();
        }
        assert!(nodes > 2000 || target.name() == "empty", "{nodes} nodes for {}", target.name());
    }
}

#[test]
fn a_wrong_pass_is_shrunk_to_a_file_that_fails_again() {
    let unsound = Matcher::new(rules![rule("add-zero", |[x]| x + 0.0, |[x]| x.canonicalize())]);
    let pass = |kernel: &Kernel| kernel.rewrite(&unsound);
    let report = Fuzz::default().with_count(20_000).pass(pass);
    let (failure, batch) = only_failure(&report);
    assert_eq!((count(batch.kernel(), Op::Add), batch.calls().len()), (1, 1), "{failure}");
    assert!(batch.kernel().nodes().len() <= 3, "{failure}");

    let saved: Batch = failure.to_string().parse().unwrap();
    assert!(!Fuzz::default().only(saved.clone()).pass(pass).holds());
    assert!(Fuzz::default().only(saved).pass(samebits::opt::optimize).holds());
}

#[test]
fn an_error_or_a_panic_in_a_pass_is_a_failure() {
    let fails = |kernel: &Kernel| match count(kernel, Op::Sqrt) {
        0 => Ok(kernel.clone()),
        _ => Err("no roots\nat all"),
    };
    let panics = |kernel: &Kernel| {
        fails(kernel).map_err(|why| -> String { std::panic::resume_unwind(Box::new(why)) })
    };
    for report in [Fuzz::default().pass(fails), Fuzz::default().pass(panics)] {
        let (failure, batch) = only_failure(&report);
        assert!(failure.to_string().contains("no roots") && batch.kernel().nodes().len() == 2);
        assert_eq!(failure.to_string().parse::<Batch>().unwrap(), batch);
    }
}

/// The interpreter, but for what `change` does to each batch.
struct Careless(fn(Batch) -> Result<Batch, Refusal>);

impl Backend for Careless {
    fn run(&self, batch: &Batch) -> Answer {
        Ok(self.0(batch.clone())?.interpret(batch.kernel(), Machine::default())?)
    }
}

#[test]
fn a_back_end_must_heed_the_mode_and_the_vector_length() {
    let fuzz = Fuzz::default().with_count(20_000);
    let report = fuzz.backend(&Careless(|batch| Ok(batch.with_denormal(DenormalMode::IEEE))));
    assert_ne!(only_failure(&report).1.denormal(), DenormalMode::IEEE);
    let report = fuzz.backend(&Careless(|batch| Ok(batch.with_vscale(1))));
    assert!(only_failure(&report).1.vscale() > 1);
}

#[test]
fn what_is_unsupported_is_counted_and_nothing_checked_is_no_success() {
    let fuzz = Fuzz::default().with_count(200);
    let report = fuzz.backend(&Careless(|batch| match batch.kernel().uses_memory() {
        true => Err(Refusal::Unsupported),
        false => Ok(batch),
    }));
    let tally = &report.tallies()[0];
    assert!(report.holds() && tally.skipped > 20 && tally.same + tally.skipped == 200, "{report}");
    let report = fuzz.backend(&Careless(|_| Err(Refusal::Unsupported)));
    assert!(!report.holds() && report.is_idle() && report.to_string().contains("not checked"));
}

#[test]
fn time_alone_ends_a_run() {
    let report = Fuzz::default().with_time(Duration::from_millis(500)).backend(&Careless(Ok));
    assert!(report.failures().is_empty(), "{report}");
    assert!(Fuzz::default().with_time(Duration::ZERO).backend(&Careless(Ok)).is_idle());
}

#[test]
fn shards_add_up_to_the_whole_and_keep_their_failures() {
    let shards = |count, run: &dyn Fn(Shard) -> FuzzReport| {
        let saved = |index| {
            let shard = Shard::new(index, count).unwrap();
            let json = ShardReport::new(shard, run(shard)).to_json();
            (index, ShardReport::from_json(json.as_bytes()).unwrap())
        };
        (1..=count).map(saved).collect::<Vec<_>>()
    };
    let fuzz = |shard| Fuzz::default().with_seed(5).with_count(101).with_shard(shard);
    let sound = |shard| fuzz(shard).pass(samebits::opt::optimize);
    assert_eq!(merge(shards(3, &sound)).unwrap(), shards(1, &sound)[0].1);

    let broken = |shard| fuzz(shard).pass(|_: &Kernel| Err("no"));
    let merged = merge(shards(2, &broken)).unwrap();
    assert!(!merged.findings().holds() && merged.to_string().matches("fails on seed").count() == 2);

    let resized = |shard: Shard| {
        let generator = Generator::default().with_size(10 * shard.index());
        fuzz(shard).with_generator(generator).pass(samebits::opt::optimize)
    };
    assert!(merge(shards(2, &resized)).unwrap_err().to_string().contains("generator"));
}

#[test]
fn quickcheck_gets_batches_that_run_and_shrink() {
    let mut source = Gen::from_size_and_seed(100, 1);
    for batch in (0..10).map(|_| Batch::arbitrary(&mut source)) {
        let smaller: Vec<Batch> = batch.shrink().take(20).collect();
        assert!(!smaller.is_empty() && !smaller.contains(&batch));
        for batch in smaller.iter().chain([&batch]) {
            batch.interpret(batch.kernel(), Machine::default()).unwrap();
        }
    }
}

#[test]
fn every_stage_agrees_with_the_interpreter_on_the_host() {
    let report = Fuzz::default().with_count(16).stages(&Stages::new(&Target::host())).unwrap();
    assert!(report.holds() && report.tallies().iter().all(|tally| tally.same > 0), "{report}");
}

#[test]
#[ignore = "needs clang, qemu and PoCL"]
fn so_does_native_code_for_each_target() {
    for target in Target::NAMES.iter().filter(|name| !name.starts_with("x86")) {
        let machine: Target = target.parse().unwrap();
        let stages = Stages::new(&machine).only(&[Stage::Native]);
        let stages =
            if machine.is_device() { stages } else { stages.with_language(Language::Llvm) };
        let report = Fuzz::default().with_count(16).stages(&stages).unwrap();
        assert!(report.holds(), "{target}: {report}");
    }
}
