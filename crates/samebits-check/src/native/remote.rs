//! A compiled function of one or two floats that runs under an emulator or an OpenCL driver.

use std::time::Duration;

use samebits_fpenv::DenormalMode;
use samebits_interp::Argument;
use samebits_types::{ByteOrder, ScalarFloatMode};

use super::bytes::{from_bytes, to_bytes};
use super::{Native, Session};
use crate::Error;
use crate::sweep::{SLICE_SHARE, Subject, call_text};

/// Each clone starts a session when it first needs one.
#[derive(Debug)]
pub(super) struct Remote {
    native: Native,
    format: ScalarFloatMode,
    denormal: DenormalMode,
    session: Option<Box<Session>>,
}

impl Clone for Remote {
    fn clone(&self) -> Self {
        Self::new(self.native.clone(), self.format, self.denormal)
    }
}

impl Remote {
    pub fn new(native: Native, format: ScalarFloatMode, denormal: DenormalMode) -> Self {
        Self { native, format, denormal, session: None }
    }

    fn time_limit(&self) -> Duration {
        self.native.0.toolchain.time_limit
    }

    pub fn run_bytes(&mut self, inputs: &[&[u8]], results: &mut [u8]) -> Result<(), Error> {
        let buffers = inputs.iter().map(|bytes| bytes.to_vec()).collect();
        results.copy_from_slice(&self.call(buffers, results.len(), self.time_limit())?);
        Ok(())
    }

    fn session(&mut self) -> Result<Box<Session>, Error> {
        self.session.take().map_or_else(|| self.native.start().map(Box::new), Ok)
    }

    /// The results for `inputs`, which have `length` bytes each.
    fn call(
        &mut self,
        inputs: Vec<Vec<u8>>,
        length: usize,
        limit: Duration,
    ) -> Result<Vec<u8>, Error> {
        let (arity, count) = (inputs.len(), length as u64 / u64::from(self.format.size()));
        let buffers = inputs.into_iter().chain([vec![0; length]]).map(Argument::Buffer);
        let arguments: Vec<Argument> = buffers.chain([count.into()]).collect();
        let mut session = self.session()?;
        session.time_limit = limit;
        let outcome = session.call(0, &arguments, self.denormal)?;
        self.session = Some(session);
        Ok(outcome.buffers()[arity].bytes().into())
    }

    fn on_bits(
        &mut self,
        arguments: &[&[u64]],
        results: &mut [u64],
        limit: Duration,
    ) -> Result<(), Error> {
        let order = self.native.0.emitter.target().byte_order().unwrap_or(ByteOrder::HOST);
        let element = self.format.into();
        let inputs =
            arguments.iter().map(|it| to_bytes(element, it.iter().copied(), order)).collect();
        let bytes = self.call(inputs, results.len() * self.format.size() as usize, limit)?;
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
        let Err(error) = self.on_bits(arguments, results, self.time_limit() / SLICE_SHARE) else {
            return Ok(());
        };
        let format = self.format;
        let on = |error: &Error, what: &str, row: usize| {
            let call: Vec<u64> = arguments.iter().map(|column| column[row]).collect();
            Error::Tool(format!("on {what} {}, {error}", call_text(format, &call)))
        };
        for (row, result) in results.chunks_mut(1).enumerate() {
            let columns: Vec<&[u64]> = arguments.iter().map(|column| &column[row..=row]).collect();
            self.on_bits(&columns, result, self.time_limit())
                .map_err(|it| on(&it, "the input", row))?;
        }
        match error {
            Error::TimeLimit(_) => Ok(()),
            _ => Err(on(&error, "an array that starts with the input", 0)),
        }
    }
}
