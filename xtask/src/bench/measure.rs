//! Timing several loops in turns, and finding the error of each.

use std::time::{Duration, Instant};

use anyhow::Result;
use samebits::fpenv::{DenormalMode, Float};

use super::arrays::Arrays;
use super::cases::{Case, Group};
use super::peers::Loop;

/// The elements that are timed, and those whose error is found.
const TIMED: usize = 4096;
const JUDGED: usize = 1 << 16;
/// Each loop has this many turns, of a few passes each, and its quickest counts.
const TURNS: usize = 200;
const PASSES: usize = 4;
/// Intel cores power their wide units down after about 0.7 ms of scalar code, and change their clock
/// with the width. Without this, a loop would pay for the one before it.
const WARM_UP: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
pub struct Figures {
    /// For one element.
    pub nanoseconds: f64,
    pub max_ulp: f64,
}

fn max_ulp(case: &Case, calls: &[[Float; 2]], run: &mut Loop<'_>) -> Result<f64> {
    let (function, mut arrays) = (case.claim.function, Arrays::new(calls));
    let [x, y, out] = arrays.parts();
    run([x, y], out)?;
    let results = out.chunks(case.claim.format.size() as usize);
    calls.iter().zip(results).try_fold(0.0, |worst: f64, (call, bytes)| {
        let result = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Ok(worst.max(function.error(&call[..function.arity()], result, DenormalMode::IEEE)?.ulps()))
    })
}

/// The figures of a loop that is missing are NaN.
pub fn measure<const N: usize>(
    case: &Case,
    mut loops: [Option<Loop<'_>>; N],
) -> Result<[Figures; N]> {
    let calls = case.calls(if case.group == Group::Slow { TIMED } else { JUDGED })?;
    let mut figures = [Figures { nanoseconds: f64::NAN, max_ulp: f64::NAN }; N];
    let present = figures
        .iter_mut()
        .zip(&mut loops)
        .filter_map(|(figures, run)| Some((figures, run.as_mut()?)));
    let mut present = Vec::from_iter(present);
    for (figures, run) in &mut present {
        figures.max_ulp = max_ulp(case, &calls, run)?;
    }
    let mut arrays = Arrays::new(&calls[..TIMED]);
    let [x, y, out] = arrays.parts();
    // The slow path takes a thousand times as long, and the other groups matter less.
    let turns = TURNS
        / match case.group {
            Group::Slow => 100,
            Group::NoFma | Group::Other => 4,
            _ => 1,
        };
    for _ in 0..turns {
        for (figures, run) in &mut present {
            let warm = Instant::now() + WARM_UP;
            while Instant::now() < warm {
                run([x, y], out)?;
            }
            let started = Instant::now();
            (0..PASSES).try_for_each(|_| run([x, y], out))?;
            let each = started.elapsed().as_secs_f64() * 1e9 / (PASSES * TIMED) as f64;
            figures.nanoseconds = figures.nanoseconds.min(each);
        }
    }
    Ok(figures)
}
