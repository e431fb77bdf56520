//! A compiled function of one or two floats that runs under an emulator or an OpenCL driver.

use std::time::Duration;

use samebits_fpenv::DenormalMode;
use samebits_interp::Argument;
use samebits_interp::bytes::{from_bytes, to_bytes};
use samebits_run::{Error as RunError, Native, Session};
use samebits_types::{ByteOrder, ScalarFloatMode};

use super::isolated::SLICE_SHARE;
use super::{Subject, call_text};
use crate::Error;

#[derive(Clone, Debug)]
pub(super) struct Program {
    pub native: Native,
    pub format: ScalarFloatMode,
    pub order: ByteOrder,
    pub denormal: DenormalMode,
    pub time_limit: Duration,
}

/// Each clone starts a session when it first needs one.
#[derive(Debug)]
pub(super) struct Remote {
    program: Program,
    session: Option<Box<Session>>,
}

impl Clone for Remote {
    fn clone(&self) -> Self {
        Self::new(self.program.clone())
    }
}

impl Remote {
    pub fn new(program: Program) -> Self {
        Self { program, session: None }
    }

    pub fn run_bytes(&mut self, inputs: &[&[u8]], results: &mut [u8]) -> Result<(), Error> {
        if inputs.iter().any(|bytes| bytes.len() != results.len()) {
            return Err(Error::Signature("these arrays do not fit the compiled function".into()));
        }
        let buffers = inputs.iter().map(|bytes| bytes.to_vec()).collect();
        results.copy_from_slice(&self.call(buffers, results.len(), self.program.time_limit)?);
        Ok(())
    }

    fn session(&mut self) -> Result<Box<Session>, Error> {
        Ok(self.session.take().map_or_else(|| self.program.native.start().map(Box::new), Ok)?)
    }

    /// The results for `inputs`, which have `length` bytes each.
    fn call(
        &mut self,
        inputs: Vec<Vec<u8>>,
        length: usize,
        limit: Duration,
    ) -> Result<Vec<u8>, Error> {
        let (arity, count) = (inputs.len(), length as u64 / u64::from(self.program.format.size()));
        let buffers = inputs.into_iter().chain([vec![0; length]]).map(Argument::Buffer);
        let arguments: Vec<Argument> = buffers.chain([count.into()]).collect();
        let mut session = self.session()?;
        session.set_time_limit(limit);
        let outcome = session.call(0, &arguments, self.program.denormal)?;
        self.session = Some(session);
        Ok(outcome.buffers()[arity].bytes().into())
    }

    fn on_bits(
        &mut self,
        arguments: &[&[u64]],
        results: &mut [u64],
        limit: Duration,
    ) -> Result<(), Error> {
        let order = self.program.order;
        let element = self.program.format.into();
        let inputs =
            arguments.iter().map(|it| to_bytes(element, it.iter().copied(), order)).collect();
        let bytes =
            self.call(inputs, results.len() * self.program.format.size() as usize, limit)?;
        results.copy_from_slice(&from_bytes(element, &bytes, order));
        Ok(())
    }
}

impl Subject for Remote {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        if arguments.iter().any(|column| column.len() != results.len()) {
            return Err(Error::Signature("these arrays do not fit the compiled function".into()));
        }
        // No input is to blame if the program cannot start.
        self.session = Some(self.session()?);
        let Err(error) = self.on_bits(arguments, results, self.program.time_limit / SLICE_SHARE)
        else {
            return Ok(());
        };
        let format = self.program.format;
        let is_late = |error: &Error| matches!(error, Error::Run(RunError::TimeLimit(_)));
        let on = |error: &Error, what: &str, row: usize| {
            let call: Vec<u64> = arguments.iter().map(|column| column[row]).collect();
            let message = format!("on {what} {}, {error}", call_text(format, &call));
            Error::Run(if is_late(error) {
                RunError::TimeLimit(message)
            } else {
                RunError::Crash(message)
            })
        };
        for (row, result) in results.chunks_mut(1).enumerate() {
            let columns: Vec<&[u64]> = arguments.iter().map(|column| &column[row..=row]).collect();
            self.on_bits(&columns, result, self.program.time_limit)
                .map_err(|it| on(&it, "the input", row))?;
        }
        if is_late(&error) {
            Ok(())
        } else {
            Err(on(&error, "an array that starts with the input", 0))
        }
    }
}
