//! Calls to a running program. `runner/main.c` describes what is said.

use std::io::{self, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::Arc;
use std::time::Duration;

use samebits_fpenv::{DenormalMode, Exceptions};
use samebits_interp::{Argument, Outcome};
use samebits_target::Registers;
use samebits_types::ByteOrder;
use tempfile::NamedTempFile;

use crate::Error;
use crate::caller::Caller;
use crate::cleanup::Process;
use crate::request::Request;
use crate::runner::Program;
use crate::{tool, toolchain};

/// A running [`Native`](crate::Native) program, which stops when this is dropped. A crash or a hang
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
    time_limit: Duration,
}

/// The bit of an answer that says that the function changed its caller's mode.
const CHANGED_MODE: u64 = 0x100;
/// This much can be written to any pipe while its reader is busy.
const PIPE_CAPACITY: usize = 4096;
/// The bytes of a request before its objects.
const HEADER_SIZE: usize = 32;

/// The flags and the objects that come back.
type Answer = (u64, Vec<Vec<u8>>);

fn numbers(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|it| it.to_le_bytes()).collect()
}

/// The objects and the arguments, as they are sent.
fn body_of(Request { objects, places, .. }: &Request) -> Vec<u8> {
    let mut body = numbers(&[objects.len() as u64]);
    for object in objects {
        body.extend(numbers(&[object.len() as u64]));
        body.extend_from_slice(object);
    }
    body.extend(numbers(&[&[places.len() as u64], places.as_flattened()].concat()));
    body
}

impl Session {
    pub(crate) fn start(program: Arc<Program>, vscale: u32) -> Result<Self, Error> {
        let (folder, target) = (program.folder(), program.emitter.target());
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
        let (answers, time_limit) = (BufReader::new(answers), program.toolchain.time_limit);
        let mut session = Self { process, program, vscale, requests, answers, log, time_limit };
        let found = session.receive().map_err(|_| session.failure())?;
        if is_scalable && found != u64::from(vscale) {
            return Err(Error::Call(format!(
                "the machine was asked for vscale {vscale}, and has {found}"
            )));
        }
        Ok(session)
    }

    /// Limits each later call.
    pub fn set_time_limit(&mut self, limit: Duration) {
        self.time_limit = limit;
    }

    /// The vector length that its kernels run at.
    pub fn vscale(&self) -> u32 {
        self.vscale
    }

    /// Calls the function at `index` as a user would who has set the denormal mode `denormal`, which
    /// only `dynamic` follows. Arguments are checked as the interpreter checks them, but accesses are not.
    pub fn call(
        &mut self,
        index: usize,
        arguments: &[Argument],
        denormal: DenormalMode,
    ) -> Result<Outcome, Error> {
        let (request, caller) = self.prepare(index, arguments, denormal)?;
        Ok(self.call_from(&[caller], index, &request)?.remove(0))
    }

    /// Like [`call`](Self::call), and calls again from each other mode that a caller may be in. It is an
    /// error if that changes a bit.
    pub fn call_from_every_mode(
        &mut self,
        index: usize,
        arguments: &[Argument],
        denormal: DenormalMode,
    ) -> Result<Outcome, Error> {
        let (request, caller) = self.prepare(index, arguments, denormal)?;
        let others =
            caller.others(&self.program.output.functions()[index], self.program.emitter.target());
        let mut outcomes = self.call_from(&[&[caller], &others[..]].concat(), index, &request)?;
        let outcome = outcomes.remove(0);
        for (other, changed) in others.into_iter().zip(outcomes) {
            if changed != outcome {
                let [first, second] = [&outcome, &changed].map(|it| {
                    let flags = it.raised().map(|raised| format!(" flags:{raised}"));
                    format!("{:.200}{}", it.to_string(), flags.unwrap_or_default())
                });
                return Err(Error::Mode(format!("{first} for {caller}, and {second} for {other}")));
            }
        }
        Ok(outcome)
    }

    fn prepare(
        &self,
        index: usize,
        arguments: &[Argument],
        denormal: DenormalMode,
    ) -> Result<(Request, Caller), Error> {
        let Program { emitter, output, .. } = &*self.program;
        let function = output
            .functions()
            .get(index)
            .ok_or_else(|| Error::Call(format!("there is no function number {index}")))?;
        let order = emitter.target().byte_order().unwrap_or(ByteOrder::HOST);
        Ok((
            Request::new(function, emitter.language(), arguments, self.vscale, order)?,
            Caller::choosing(denormal, function, emitter.target())?,
        ))
    }

    /// What the call gives to each of `callers`. Small requests go together, since a round trip takes longer than most calls.
    fn call_from(
        &mut self,
        callers: &[Caller],
        index: usize,
        request: &Request,
    ) -> Result<Vec<Outcome>, Error> {
        let (body, mut answers) = (body_of(request), Vec::new());
        for group in callers.chunks((PIPE_CAPACITY / (HEADER_SIZE + body.len())).max(1)) {
            answers
                .extend(self.exchange(group, index, request, &body).map_err(|_| self.failure())?);
        }
        let outcome = |(caller, (raised, objects)): (&Caller, Answer)| {
            if raised & CHANGED_MODE != 0 {
                return Err(Error::Mode(format!("the native code changed the mode of {caller}")));
            }
            let raised = Exceptions::from_bits_truncate(raised as u8);
            Ok(request.outcome(&self.program.output.functions()[index], objects, raised))
        };
        callers.iter().zip(answers).map(outcome).collect()
    }

    /// Sends `request` once for each of `callers`, and then reads the answers.
    fn exchange(
        &mut self,
        callers: &[Caller],
        index: usize,
        request: &Request,
        body: &[u8],
    ) -> io::Result<Vec<Answer>> {
        let (seconds, mut message) =
            (self.time_limit.as_secs().max(1), io::BufWriter::new(&mut self.requests));
        for (later, caller) in (0..callers.len() as u64).rev().zip(callers) {
            message.write_all(&numbers(&[index as u64, caller.bits(), seconds, later]))?;
            message.write_all(body)?;
        }
        message.into_inner()?;
        let answer = |_| {
            let mut objects = Vec::from_iter(request.objects.iter().map(|it| vec![0; it.len()]));
            let raised = self.receive()?;
            objects.iter_mut().try_for_each(|object| self.answers.read_exact(object))?;
            Ok((raised, objects))
        };
        callers.iter().map(answer).collect()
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
                let seconds = self.time_limit.as_secs().max(1);
                return Error::TimeLimit(format!(
                    "the native code was stopped after {seconds} s (`--max-seconds`)"
                ));
            }
            Ok(Some(status)) => format!("crashed ({status})"),
            Err(error) => format!("was lost: {error}"),
        };
        Error::Crash(
            format!("the native code {how}\n{}", tool::log_tail(self.log.path())).trim_end().into(),
        )
    }
}
