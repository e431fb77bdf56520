//! A compiled function of one or two floats that runs under an emulator or an OpenCL driver.

use std::ops::RangeInclusive;
use std::time::Duration;

use samebits_fpenv::DenormalMode;
use samebits_interp::bytes::{from_bytes, to_bytes};
use samebits_interp::{Argument, Value};
use samebits_run::{Error as RunError, Native, Session};
use samebits_types::{ByteOrder, ScalarFloatMode};

use super::isolated::SLICE_SHARE;
use super::{Subject, call_text};
use crate::Error;

/// The consecutive inputs that go in one call, since a call to a GPU costs as much as many of them.
const RUN: usize = 1 << 18;

/// Each clone starts a session when it first needs one.
#[derive(Debug)]
pub(super) struct Remote {
    pub native: Native,
    pub format: ScalarFloatMode,
    pub order: ByteOrder,
    pub denormal: DenormalMode,
    pub time_limit: Duration,
    pub session: Option<Box<Session>>,
    /// The first of some consecutive inputs, and their results.
    pub ready: (u32, Vec<u64>),
}

impl Clone for Remote {
    fn clone(&self) -> Self {
        Self { native: self.native.clone(), session: None, ready: <_>::default(), ..*self }
    }
}

impl Remote {
    pub fn run_bytes(&mut self, inputs: &[&[u8]], results: &mut [u8]) -> Result<(), Error> {
        if inputs.iter().any(|bytes| bytes.len() != results.len()) {
            return Err(Error::Signature("these arrays do not fit the compiled function".into()));
        }
        let buffers = inputs.iter().map(|bytes| bytes.to_vec()).collect();
        results.copy_from_slice(&self.call(buffers, self.time_limit)?);
        Ok(())
    }

    fn session(&mut self) -> Result<Box<Session>, Error> {
        Ok(self.session.take().map_or_else(|| self.native.start().map(Box::new), Ok)?)
    }

    /// The results for `inputs`, which have one length.
    fn call(&mut self, inputs: Vec<Vec<u8>>, limit: Duration) -> Result<Vec<u8>, Error> {
        let (arity, length) = (inputs.len(), inputs.first().map_or(0, Vec::len));
        let count = length as u64 / u64::from(self.format.size());
        let buffers = inputs.into_iter().chain([vec![0; length]]).map(Argument::Buffer);
        let word = self.native.functions()[0].kernel().params()[arity + 1].ty().element();
        let arguments: Vec<Argument> =
            buffers.chain([Value::from_bits(word, [count]).into()]).collect();
        let mut session = self.session()?;
        session.set_time_limit(limit);
        let outcome = session.call(0, &arguments, self.denormal)?;
        self.session = Some(session);
        Ok(outcome.buffers()[arity].bytes().into())
    }

    /// The results for a column of each argument.
    fn on_bits(&mut self, arguments: &[&[u64]], limit: Duration) -> Result<Vec<u64>, Error> {
        let (element, order) = (self.format.into(), self.order);
        let inputs = arguments.iter().map(|it| to_bytes(element, it.iter().copied(), order));
        Ok(from_bytes(element, &self.call(inputs.collect(), limit)?, order))
    }
}

impl Subject for Remote {
    fn run_consecutive(
        &mut self,
        inputs: RangeInclusive<u32>,
        results: &mut [u32],
    ) -> Result<(), Error> {
        let (first, count) = (*inputs.start(), results.len());
        let mut skipped = first.wrapping_sub(self.ready.0) as usize;
        if skipped.saturating_add(count) > self.ready.1.len() {
            let inputs = Vec::from_iter(inputs.take(RUN.max(count)).map(u64::from));
            let mut ready = vec![0; inputs.len()];
            self.run(&[&inputs], &mut ready)?;
            (self.ready, skipped) = ((first, ready), 0);
        }
        let ready = &self.ready.1[skipped..];
        results.iter_mut().zip(ready).for_each(|(result, &bits)| *result = bits as u32);
        Ok(())
    }

    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        if arguments.iter().any(|column| column.len() != results.len()) {
            return Err(Error::Signature("these arrays do not fit the compiled function".into()));
        }
        // No input is to blame if the program cannot start.
        self.session = Some(self.session()?);
        let whole = self.on_bits(arguments, self.time_limit / SLICE_SHARE);
        let Err(error) = whole.map(|bits| results.copy_from_slice(&bits)) else { return Ok(()) };
        let format = self.format;
        let is_late = |error: &Error| matches!(error, Error::Run(RunError::TimeLimit(_)));
        let on = |error: &Error, what: &str, row: usize| {
            let call: Vec<u64> = arguments.iter().map(|column| column[row]).collect();
            let kind = if is_late(error) { RunError::TimeLimit } else { RunError::Crash };
            Error::Run(kind(format!("on {what} {}, {error}", call_text(format, &call))))
        };
        for (row, result) in results.iter_mut().enumerate() {
            let columns: Vec<&[u64]> = arguments.iter().map(|column| &column[row..=row]).collect();
            let alone = self.on_bits(&columns, self.time_limit);
            *result = alone.map_err(|it| on(&it, "the input", row))?[0];
        }
        if is_late(&error) {
            Ok(())
        } else {
            Err(on(&error, "an array that starts with the input", 0))
        }
    }
}
