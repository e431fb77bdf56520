//! One kernel and its calls.

use std::fmt;
use std::str::FromStr;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Param};
use samebits_interp::{Argument, Error as InterpreterError, Machine, Outcome, Reference};

use crate::Error;
use crate::arguments::word;
use crate::file_test::{Case, FileTest};

/// A kernel, calls to make of it, and the state of the machine that makes them.
///
/// `{:?}` prints it as a [file test](FileTest) with the interpreter's results, and it is parsed from one.
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct Batch {
    pub(crate) kernel: Kernel,
    pub(crate) calls: Vec<Vec<Argument>>,
    pub(crate) denormal: DenormalMode,
    pub(crate) vscale: u32,
    /// The seed of the flags that it is compiled with, unless they are chosen for it.
    pub(crate) flags_seed: Option<u64>,
}

impl Batch {
    /// These calls, under `ieee,ieee` and at vscale 1.
    pub fn new(kernel: Kernel, calls: Vec<Vec<Argument>>) -> Self {
        Self { kernel, calls, denormal: DenormalMode::IEEE, vscale: 1, flags_seed: None }
    }

    /// Sets what `dynamic` stands for.
    pub fn with_denormal(self, denormal: DenormalMode) -> Self {
        Self { denormal, ..self }
    }

    /// Sets the vector length in units of 128 bits.
    pub fn with_vscale(self, vscale: u32) -> Self {
        Self { vscale, ..self }
    }

    /// The kernel.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The arguments of each call. A pointer's is a buffer.
    pub fn calls(&self) -> &[Vec<Argument>] {
        &self.calls
    }

    /// What `dynamic` stands for. The kernel's attributes have its other modes.
    pub fn denormal(&self) -> DenormalMode {
        self.denormal
    }

    /// The vector length in units of 128 bits.
    pub fn vscale(&self) -> u32 {
        self.vscale
    }

    /// `machine` in this batch's state.
    pub fn machine(&self, machine: Machine) -> Machine {
        machine.with_denormal(self.denormal).with_vscale(self.vscale)
    }

    /// Makes the calls of `kernel`, which may be one that was made from this batch's, on the reference
    /// engine.
    pub fn interpret(
        &self,
        kernel: &Kernel,
        machine: Machine,
    ) -> Result<Vec<Outcome>, InterpreterError> {
        let mut engine = Reference::new(kernel, &self.machine(machine))?;
        self.calls.iter().map(|call| engine.call(call)).collect()
    }

    /// Whether `kernel` can be mapped over arrays.
    pub(crate) fn is_scalar(kernel: &Kernel) -> bool {
        let mut types = kernel.params().iter().map(Param::ty).chain(kernel.results().to_vec());
        !kernel.has_arrays() && types.all(|ty| ty.is_scalar() && ty.element().pointer().is_none())
    }

    /// The arguments of one call as the command line takes them.
    pub(crate) fn words(&self, call: &[Argument]) -> String {
        call.iter().map(|it| format!(" {}", word(self.kernel.params(), call, it))).collect()
    }

    /// The file test that expects `outcomes`.
    pub(crate) fn file(&self, outcomes: &[Outcome]) -> String {
        let mut text = samebits_text::print(&self.kernel.clone().into());
        for (call, outcome) in self.calls.iter().zip(outcomes) {
            let (name, words) = (self.kernel.name(), self.words(call));
            let state = format!("denormal={} vscale={}", self.denormal, self.vscale);
            text += &format!("#> {state} {name}{words} => {}\n", self.outcome_text(outcome));
        }
        text
    }

    pub(crate) fn outcome_text(&self, outcome: &Outcome) -> String {
        match outcome.raised().filter(|_| self.kernel.attributes().is_strict()) {
            Some(raised) => format!("{outcome} flags:{raised}").trim().into(),
            None => outcome.to_string(),
        }
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.interpret(&self.kernel, Machine::default()) {
            Ok(outcomes) => f.write_str(&self.file(&outcomes)),
            Err(error) => write!(f, "{}# {error}", self.file(&[])),
        }
    }
}

impl FromStr for Batch {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let test = FileTest::parse(text)?;
        let first = test.cases().first().ok_or_else(|| {
            Error::Input("there is no call to make; one is a line like `#> f 1.5 => 3`".into())
        })?;
        let state = |case: &Case| (case.kernel, case.denormal(), case.vscale());
        let is_odd = |case: &&Case| state(case) != state(first) || case.host_order().is_some();
        if let Some(odd) = test.cases().iter().find(is_odd) {
            return Err(Error::Input(format!(
                "line {}: the calls must share one function, mode and vscale, and have no host order",
                odd.line()
            )));
        }
        let kernel = test.kernel_of(first);
        let mut engine = Reference::new(kernel, &first.machine(Machine::default()))?;
        for case in test.cases() {
            let located = |error| Error::Input(format!("line {}: {error}", case.line()));
            engine.call(case.arguments()).map_err(located)?;
        }
        let calls = test.cases().iter().map(|case| case.arguments().to_vec()).collect();
        Ok(Self::new(kernel.clone(), calls)
            .with_denormal(first.denormal())
            .with_vscale(first.vscale()))
    }
}
