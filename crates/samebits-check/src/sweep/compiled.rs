//! A compiled function of one or two floats, for sweeps and benchmarks.

use std::ops::RangeInclusive;

use samebits_emit::{Emitter, Language};
use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Param};
use samebits_run::{MappedLibrary, Native, Toolchain};

use super::isolated::Isolated;
use super::remote::Remote;
use super::{ModeChange, Subject, Sweep};
use crate::Error;

/// A kernel that can be swept, mapped over arrays and compiled. As a [`Subject`] it runs in a process
/// for each clone, so a crash or a hang is an error that names the input.
#[derive(Clone, Debug)]
pub struct NativeFunction(Code);

#[derive(Clone, Debug)]
enum Code {
    Host(Isolated, MappedLibrary),
    Remote(Remote),
}

impl NativeFunction {
    /// Compiles `kernel`, to run with `dynamic` standing for `denormal`.
    pub fn build(
        emitter: &Emitter,
        kernel: &Kernel,
        toolchain: &Toolchain,
        denormal: DenormalMode,
    ) -> Result<Self, Error> {
        let format = Sweep::format_of(kernel)?;
        if kernel.params().iter().any(Param::is_uniform) {
            return Err(Error::Signature(format!(
                "`{}` cannot be swept natively, because a parameter is uniform",
                kernel.name()
            )));
        }
        if !matches!(emitter.language(), Language::OpenCl | Language::Cuda)
            && Toolchain::is_native(emitter.target())
        {
            let library = MappedLibrary::build(emitter, kernel, format, toolchain, denormal)?;
            return Ok(Self(Code::Host(Isolated::new(library.callee().clone()), library)));
        }
        let emitter = emitter.clone().with_lowering(emitter.lowering().with_map(true));
        let native = Native::build(&emitter, std::slice::from_ref(kernel), toolchain)?;
        let order = emitter.target().byte_order().expect("an emitter's target has one");
        let time_limit = toolchain.time_limit();
        let (session, ready) = Default::default();
        let remote = Remote { native, format, order, denormal, time_limit, session, ready };
        Ok(Self(Code::Remote(remote)))
    }

    /// Runs it on an array for each parameter, in the target's byte order. This is for benchmarks: code
    /// for the host runs in this very process, with no time limit. It is an error unless all the slices
    /// have one length and are aligned for an element.
    pub fn run_bytes(&mut self, inputs: &[&[u8]], results: &mut [u8]) -> Result<(), Error> {
        match &mut self.0 {
            Code::Host(_, library) => Ok(library.run(inputs, results)?),
            Code::Remote(remote) => remote.run_bytes(inputs, results),
        }
    }
}

impl Subject for NativeFunction {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        match &mut self.0 {
            Code::Host(workers, _) => workers.run(arguments, results),
            Code::Remote(remote) => remote.run(arguments, results),
        }
    }

    fn run_consecutive(
        &mut self,
        inputs: RangeInclusive<u32>,
        results: &mut [u32],
    ) -> Result<(), Error> {
        match &mut self.0 {
            Code::Host(workers, _) => workers.run_consecutive(inputs, results),
            Code::Remote(remote) => remote.run_consecutive(inputs, results),
        }
    }

    fn take_mode_change(&self) -> Option<ModeChange> {
        match &self.0 {
            Code::Host(workers, _) => workers.take_mode_change(),
            Code::Remote(_) => None,
        }
    }
}
