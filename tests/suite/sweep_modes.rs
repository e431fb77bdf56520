//! Sweeps of closures and subjects that change the float mode, and from a thread that is in another.
#![cfg(target_arch = "x86_64")]
#![allow(unsafe_code)]

use std::hint::black_box;

use samebits::check::Error;
use samebits::check::oracle::Function;
use samebits::check::sweep::{Subject, Sweep};
use samebits::fpenv::DenormalMode;
use samebits::types::F32;

const DEFAULT: u32 = 0x1f80;
const FLUSHING: u32 = 0x9fc0;

fn set_mode(mode: u32) {
    // SAFETY: no reserved bit is set, and each float operation that could see it is behind `black_box`.
    unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const mode) };
}

fn on_subnormals<'a>(function: Function) -> Sweep<'a> {
    Sweep::new(function).with_range(2f64.powi(-149)..=2f64.powi(-135))
}

fn flushing_sine(x: f32) -> f32 {
    set_mode(FLUSHING);
    black_box(black_box(x) * black_box(1.0))
}

fn root_then_flush(x: f32) -> f32 {
    let root = black_box(black_box(x).sqrt());
    set_mode(FLUSHING);
    root
}

#[derive(Clone)]
struct Batches(fn(f32) -> f32);

impl Subject for Batches {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        for (result, &bits) in results.iter_mut().zip(arguments[0]) {
            *result = self.0(f32::from_bits(bits as u32)).to_bits().into();
        }
        Ok(())
    }
}

#[test]
fn a_closure_or_a_subject_cannot_change_the_mode_of_the_oracle_or_of_its_next_call() {
    let cases = [
        (Function::Sin, Batches(flushing_sine), 0),
        (Function::Sqrt, Batches(root_then_flush), 1 << 14),
    ];
    for (function, subject, correct) in cases {
        let sweep = on_subnormals(function);
        for report in
            [sweep.unary(subject.0), sweep.subject(&subject, F32, &[None], DenormalMode::IEEE)]
        {
            let report = report.unwrap();
            assert_eq!((report.correct(), report.holds()), (correct, correct > 0), "{report}");
            let note = report.mode_change().unwrap().to_string();
            assert!(note.starts_with("the call on 0x00000001 left flush-to-zero on"), "{note}");
        }
    }
}

#[test]
fn threads_that_already_flush_judge_as_any_others_and_keep_their_mode() {
    let sweep = on_subnormals(Function::Sin);
    let pool =
        rayon::ThreadPoolBuilder::new().start_handler(|_| set_mode(FLUSHING)).build().unwrap();
    let report = pool.install(|| sweep.unary(|_: f32| 0.0)).unwrap();
    assert!(report.correct() == 0 && report.mode_change().is_none(), "{report}");
    let halves = pool.broadcast(|_| {
        let half = black_box(black_box(f32::MIN_POSITIVE) / 2.0);
        set_mode(DEFAULT);
        half.to_bits()
    });
    assert!(halves.iter().all(|&bits| bits == 0));
}
