//! Measuring a Python function.
//!
//! The sweep's threads send their inputs to the caller's thread. So the function need not be thread-safe, it runs in
//! the caller's own float mode, and Ctrl-C reaches it.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};
use samebits_check::Error;
use samebits_check::oracle::Function;
use samebits_check::sweep::{Subject, Sweep, SweepReport};
use samebits_graph::fpenv::DenormalMode;

use crate::buffer::{Bytes, elements, invalid, require_length};
use crate::element::format_named;

/// So many consecutive inputs go to Python at once.
const BATCH: usize = 1 << 17;
const TICK: Duration = Duration::from_millis(100);

/// The bytes of each argument, those of an element, and where the bytes of the results go.
type Request = (Vec<Vec<u8>>, usize, Sender<Vec<u8>>);

#[derive(Clone)]
struct Remote {
    requests: Sender<Request>,
    /// The first input of the last batch, and its results.
    ready: (u32, Vec<u32>),
}

impl Remote {
    fn call<T: Pod>(&self, arguments: &[&[T]], results: &mut [T]) -> Result<(), Error> {
        let (sender, answer) = mpsc::channel();
        let columns = arguments.iter().map(|it| cast_slice(it).to_vec()).collect();
        let bytes = self
            .requests
            .send((columns, size_of::<T>(), sender))
            .ok()
            .and_then(|()| answer.recv().ok());
        cast_slice_mut(results)
            .copy_from_slice(&bytes.ok_or_else(|| Error::Input("the sweep was stopped".into()))?);
        Ok(())
    }
}

impl Subject for Remote {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        self.call(arguments, results)
    }

    fn run_32(&mut self, inputs: &[u32], results: &mut [u32]) -> Result<(), Error> {
        self.call(&[inputs], results)
    }

    fn run_consecutive(
        &mut self,
        inputs: RangeInclusive<u32>,
        results: &mut [u32],
    ) -> Result<(), Error> {
        let place = inputs.start().checked_sub(self.ready.0).map(|it| it as usize);
        if let Some(known) = place.and_then(|it| self.ready.1.get(it..it + results.len())) {
            results.copy_from_slice(known);
            return Ok(());
        }
        let batch = Vec::from_iter(inputs.clone().take(BATCH.max(results.len())));
        let mut answers = vec![0; batch.len()];
        self.call(&[&batch], &mut answers)?;
        results.copy_from_slice(&answers[..results.len()]);
        self.ready = (*inputs.start(), answers);
        Ok(())
    }
}

/// `call(size, columns)` gives the bits of the results, as words of `size` bytes like those of each column.
#[pyfunction]
pub fn sweep<'py>(
    call: &Bound<'py, PyAny>,
    against: &str,
    format: &str,
    ranges: Vec<[f64; 2]>,
    samples: Option<u64>,
    seed: u64,
    progress: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, function, format) =
        (call.py(), against.parse::<Function>().map_err(invalid)?, format_named(format)?);
    // The function may itself need the package's pool, so the sweep must not fill that.
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(crate::threads::get_num_threads()).build();
    let (pool, counts) = (pool.map_err(invalid)?, [0, 0].map(AtomicU64::new));
    let (requests, mut received) = mpsc::channel::<Request>();
    let measure = || {
        let note = |done, total| {
            counts[0].fetch_max(done, Ordering::Relaxed);
            counts[1].fetch_max(total, Ordering::Relaxed);
        };
        let mut sweep =
            Sweep::new(function).with_seed(seed).with_profile(true).with_progress(&note);
        for (&[low, high], narrow) in
            ranges.iter().zip([Sweep::with_range, Sweep::with_second_range])
        {
            sweep = narrow(sweep, low..=high);
        }
        let (sweep, subject) = (
            samples.into_iter().fold(sweep, Sweep::with_samples),
            Remote { requests, ready: (0, Vec::new()) },
        );
        sweep.subject(&subject, format, &vec![None; function.arity()], DenormalMode::IEEE)
    };
    let report = std::thread::scope(|scope| {
        let (worker, mut shown) = (scope.spawn(|| pool.install(measure)), Instant::now());
        let served = loop {
            let waiting = &mut received;
            let step = match py.detach(move || waiting.recv_timeout(TICK)) {
                Ok(request) => answer(call, request),
                Err(RecvTimeoutError::Timeout) => Ok(()),
                Err(RecvTimeoutError::Disconnected) => break Ok(()),
            };
            let show = |()| {
                if shown.elapsed() >= TICK {
                    shown = Instant::now();
                    progress.call1((
                        counts[0].load(Ordering::Relaxed),
                        counts[1].load(Ordering::Relaxed),
                    ))?;
                }
                Ok(())
            };
            if let Err(error) = step.and_then(|()| py.check_signals()).and_then(show) {
                break Err(error);
            }
        };
        // Each thread stops at its next request.
        drop(received);
        let report =
            py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        served.and_then(|()| report.map_err(invalid))
    })?;
    progress.call1((report.inputs(), report.inputs()))?;
    samebits_run::float_mode::in_default_mode(|| described(py, &report))
}

fn answer(call: &Bound<'_, PyAny>, (columns, size, sender): Request) -> PyResult<()> {
    let arrays = Vec::from_iter(columns.iter().map(|it| PyByteArray::new(call.py(), it)));
    let results: Bytes = call.call1((size, arrays))?.extract()?;
    require_length(results.len_bytes(), &[columns[0].len()])?;
    // If the thread is gone, the sweep has failed for a reason of its own.
    let _ = sender.send(elements(&results)?.to_vec());
    Ok(())
}

fn described<'py>(py: Python<'py>, report: &SweepReport) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("max_ulp", report.max_ulp())?;
    fields.set_item(
        "worst",
        report.worst().map(|it| Vec::from_iter(it.arguments().iter().map(|x| x.to_f64()))),
    )?;
    fields.set_item("inputs", report.inputs())?;
    fields.set_item("correct", report.correct())?;
    fields.set_item("wrong_specials", report.wrong_specials())?;
    fields.set_item("is_exhaustive", report.is_exhaustive())?;
    fields.set_item("text", report.to_string())?;
    fields.set_item("svg", report.plot())?;
    Ok(fields)
}
