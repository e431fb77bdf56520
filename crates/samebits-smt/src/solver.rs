//! Finding a solver, and asking it.

use std::fmt;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use samebits_fpenv::DenormalMode;

use crate::{Error, Problem};

/// In the order of their speed on floats. Bitwuzla's own wheel has no program, but a module for Python.
const PROGRAMS: [&str; 4] = ["bitwuzla", "python3", "cvc5", "z3"];

const PYTHON: &str = "import sys, bitwuzla as b
options = b.Options()
options.set(b.Option.PRODUCE_MODELS, True)
b.Parser(b.TermManager(), options).parse(sys.stdin.read(), False, False)";

/// What a solver says of a [`Problem`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// No values of the unknowns meet what is required.
    Unsatisfiable,
    /// These bits of the unknowns do, for some values of the math functions.
    Satisfiable(Vec<u64>),
    /// It does not say, for this reason.
    Unknown(String),
}

/// An installed solver. It prints as its name.
#[derive(Clone, Debug)]
pub struct Solver {
    program: PathBuf,
    name: &'static str,
    arguments: &'static [&'static str],
    time_limit: Duration,
}

impl Solver {
    /// How long one problem may take, unless [`with_time_limit`](Self::with_time_limit) says.
    pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(10);

    /// The one that `SAMEBITS_SOLVER` names, or else the first of Bitwuzla, cvc5 and Z3 that is installed.
    pub fn find() -> Result<Self, Error> {
        if let Ok(program) = std::env::var("SAMEBITS_SOLVER") {
            return Self::named(&program);
        }
        let advice = "no solver was found; install `bitwuzla` with pip, or `cvc5` or `z3` with your system's packages";
        PROGRAMS
            .iter()
            .find_map(|program| Self::named(program).ok())
            .ok_or_else(|| Error::NoSolver(advice.into()))
    }

    /// The solver with this name or path: `bitwuzla`, `cvc5`, `z3`, or a `python` that has the module `bitwuzla`.
    pub fn named(program: &str) -> Result<Self, Error> {
        let refusal = |why: &str| Error::NoSolver(format!("the solver `{program}` {why}"));
        let program = which::which(program).map_err(|_| refusal("was not found"))?;
        let file = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let (name, arguments): (_, &[_]) = match () {
            () if file.starts_with("bitwuzla") => ("Bitwuzla", &[]),
            // `-P` keeps the current folder out of the search for modules.
            () if file.starts_with("python") => ("Bitwuzla", &["-P", "-c", PYTHON]),
            () if file.starts_with("cvc5") => ("cvc5", &["--lang=smt2", "--fp-exp"]),
            () if file.starts_with("z3") => ("Z3", &["-in"]),
            () => return Err(refusal("is not named as Bitwuzla, cvc5, Z3 or Python is")),
        };
        let solver = Self { program, name, arguments, time_limit: Self::DEFAULT_TIME_LIMIT };
        match solver.solve(&Problem::new(DenormalMode::IEEE, 1)) {
            Answer::Satisfiable(_) => Ok(solver),
            _ => Err(refusal("does not answer")),
        }
    }

    /// Gives up on a problem after this long.
    #[must_use]
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Asks about the [abstract](Problem::script) problem, and if that is no proof, about the problem itself.
    pub fn solve(&self, problem: &Problem<'_>) -> Answer {
        let started = Instant::now();
        let ask = |is_abstract, limit| match self.run(&problem.script(is_abstract), limit) {
            Ok(Some(output)) => self.answer(&output, problem.unknowns()),
            Ok(None) => Answer::Unknown(format!(
                "{self} found no answer in {} s",
                self.time_limit.as_secs_f64()
            )),
            Err(error) => Answer::Unknown(format!("{self} cannot be run: {error}")),
        };
        if problem.is_absurd()
            || (problem.has_arithmetic() && ask(true, self.time_limit / 4) == Answer::Unsatisfiable)
        {
            return Answer::Unsatisfiable;
        }
        ask(false, self.time_limit.saturating_sub(started.elapsed()))
    }

    /// What it prints, unless it is still running after `limit`.
    fn run(&self, script: &str, limit: Duration) -> io::Result<Option<String>> {
        let mut command = Command::new(&self.program);
        command
            .args(self.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn()?;
        let (mut input, mut output) =
            child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let ((sender, receiver), script) = (mpsc::channel(), script.to_owned());
        // These end when the pipes close. A solver that has failed may not read all of the script.
        std::thread::spawn(move || input.write_all(script.as_bytes()));
        std::thread::spawn(move || {
            let mut text = String::new();
            sender.send(output.read_to_string(&mut text).map(|_| text))
        });
        let text = receiver.recv_timeout(limit).ok();
        child.kill().and_then(|()| child.wait())?;
        text.transpose()
    }

    /// Only the first line counts, so that nothing is believed after an error.
    fn answer(&self, output: &str, unknowns: usize) -> Answer {
        let (first, rest) = output.split_once('\n').unwrap_or((output, ""));
        let bits = |word: &str| match word.split_at_checked(2)? {
            ("#b", digits) => u64::from_str_radix(digits, 2).ok(),
            ("#x", digits) => u64::from_str_radix(digits, 16).ok(),
            _ => None,
        };
        let values = Vec::from_iter(rest.split([' ', '\n', '\r', '(', ')']).filter_map(bits));
        match first.trim() {
            "unsat" => Answer::Unsatisfiable,
            "sat" if values.len() == unknowns => Answer::Satisfiable(values),
            "" => Answer::Unknown(format!("{self} gave no answer")),
            other => Answer::Unknown(format!(
                "{self} answered `{}`",
                String::from_iter(other.chars().take(200))
            )),
        }
    }
}

impl fmt::Display for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
