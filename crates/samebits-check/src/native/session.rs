//! Calls to a running program. `driver/main.c` describes what is said.

use std::io::{self, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::Arc;

use samebits_emit::{Function, Language, Passing};
use samebits_fpenv::{Denormal, DenormalMode, Exceptions};
use samebits_interp::{Argument, Outcome, Value};
use samebits_target::{Registers, Target};
use samebits_types::ByteOrder;
use tempfile::NamedTempFile;

use super::bytes::{from_bytes, to_bytes};
use super::{Program, tool, toolchain};
use crate::Error;
use crate::leftovers::Process;

/// A running [`Native`](crate::native::Native) program, which stops when this is dropped. A crash or a hang
/// in it is an error, and ends it.
#[derive(Debug)]
pub struct Session {
    /// First, so that it has stopped before its folder goes.
    process: Process,
    program: Arc<Program>,
    vscale: u32,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    log: NamedTempFile,
}

/// The mode that `function` runs in when `dynamic` is `chosen`, if the machine has it.
pub(super) fn mode_for(
    function: &Function,
    target: &Target,
    chosen: DenormalMode,
) -> Result<DenormalMode, Error> {
    let mode = function.mode().resolve(chosen);
    if target.architecture().is_none() {
        Target::host().check_run_time_mode(mode)?
    } else {
        target.check_run_time_mode(mode)?
    }
    Ok(mode)
}

impl Session {
    pub(super) fn start(program: Arc<Program>, vscale: u32) -> Result<Self, Error> {
        let (folder, target) = (program.folder.path(), program.emitter.target());
        let (log, is_scalable) =
            (NamedTempFile::new_in(folder)?, target.registers() == Registers::Scalable);
        let mut command = toolchain::launcher(target, &folder.join("driver"), vscale)?;
        command
            .current_dir(folder)
            .env("POCL_CACHE_DIR", folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log.reopen()?);
        let mut process = Process::start(&mut command)?;
        let (requests, answers) = process.take_pipes().expect("both are piped");
        let vscale = if is_scalable { vscale } else { program.emitter.lowering().vscale() };
        let mut session =
            Self { process, program, vscale, requests, answers: BufReader::new(answers), log };
        let found = session.receive().map_err(|_| session.failure())?;
        if is_scalable && found != u64::from(vscale) {
            return Err(Error::Tool(format!(
                "the machine was asked for vscale {vscale}, and has {found}"
            )));
        }
        Ok(session)
    }

    /// The vector length that its kernels run at.
    pub fn vscale(&self) -> u32 {
        self.vscale
    }

    /// Calls the lowered kernel at `index`, with `dynamic` standing for `denormal`. Arguments are
    /// checked as the interpreter checks them, but accesses are not.
    pub fn call(
        &mut self,
        index: usize,
        arguments: &[Argument],
        denormal: DenormalMode,
    ) -> Result<Outcome, Error> {
        let program = Arc::clone(&self.program);
        let function = program
            .output
            .functions()
            .get(index)
            .ok_or_else(|| Error::Signature(format!("there is no function number {index}")))?;
        let (kernel, target, is_opencl) = (
            function.kernel(),
            program.emitter.target(),
            program.emitter.language() == Language::OpenCl,
        );
        Argument::check_all(kernel.params(), arguments, self.vscale)?;
        let (mode, order) =
            (mode_for(function, target, denormal)?, target.byte_order().unwrap_or(ByteOrder::HOST));

        let (mut objects, mut buffers, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (argument, passing) in arguments.iter().zip(function.passings()) {
            places.push([
                objects.len() as u64,
                0,
                matches!(passing, Passing::Value(_) | Passing::Count).into(),
            ]);
            match argument {
                Argument::Value(value) => {
                    objects.push(to_bytes(value.element(), value.bits(), order))
                }
                Argument::Buffer(bytes) => {
                    buffers.push(objects.len());
                    objects.push(bytes.clone())
                }
                &Argument::Alias { buffer, offset } if offset == 0 || !is_opencl => {
                    *places.last_mut().expect("just pushed") = [buffers[buffer] as u64, offset, 0]
                }
                _ => {
                    return Err(Error::Signature(
                        "OpenCL cannot pass a pointer into the middle of a buffer".into(),
                    ));
                }
            }
        }
        let first_result = objects.len();
        for ty in kernel.results() {
            places.push([objects.len() as u64, 0, 0]);
            objects.push(vec![0; ty.lanes_at(self.vscale) * ty.element().size() as usize]);
        }
        let flush =
            u64::from(mode.output != Denormal::Ieee) | u64::from(mode.input != Denormal::Ieee) << 1;
        let raised = self
            .exchange([index as u64, flush], &mut objects, &places)
            .map_err(|_| self.failure())?;

        let results = kernel
            .results()
            .iter()
            .zip(&objects[first_result..])
            .map(|(ty, bytes)| {
                Value::from_bits(ty.element(), from_bytes(ty.element(), bytes, order))
            })
            .collect();
        let raised =
            kernel.attributes().is_strict().then(|| Exceptions::from_bits_truncate(raised as u8));
        Ok(Outcome::new(
            results,
            buffers.into_iter().map(|index| std::mem::take(&mut objects[index])),
            raised,
        ))
    }

    fn exchange(
        &mut self,
        call: [u64; 2],
        objects: &mut [Vec<u8>],
        places: &[[u64; 3]],
    ) -> io::Result<u64> {
        let numbers = |numbers: &[u64]| {
            numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>()
        };
        let mut request = numbers(&[
            call[0],
            call[1],
            self.program.toolchain.time_limit.as_secs().max(1),
            objects.len() as u64,
        ]);
        for object in objects.iter() {
            request.extend(numbers(&[object.len() as u64]));
            request.extend(object);
        }
        request.extend(numbers(&[&[places.len() as u64], places.as_flattened()].concat()));
        self.requests.write_all(&request)?;
        let raised = self.receive()?;
        objects.iter_mut().try_for_each(|object| self.answers.read_exact(object))?;
        Ok(raised)
    }

    fn receive(&mut self) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.answers.read_exact(&mut bytes).map(|()| u64::from_le_bytes(bytes))
    }

    /// Why the program has stopped answering.
    fn failure(&mut self) -> Error {
        let how = match self.process.wait(self.program.toolchain.time_limit) {
            Ok(None) => "stopped answering".into(),
            Ok(Some(status)) if status.to_string().contains("SIGALRM") => {
                format!("was stopped after {} s", self.program.toolchain.time_limit.as_secs())
            }
            Ok(Some(status)) => format!("crashed ({status})"),
            Err(error) => format!("was lost: {error}"),
        };
        Error::Tool(
            format!("the native code {how}\n{}", tool::log_tail(self.log.path())).trim_end().into(),
        )
    }
}
