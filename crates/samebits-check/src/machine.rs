//! A target as the interpreter simulates it.

use std::sync::OnceLock;

use samebits_fpenv::{Float, FloatClass};
use samebits_graph::Op;
use samebits_interp::{Bulk, Machine, Math};
use samebits_target::{Model, Target};
use samebits_types::ScalarFloatMode;

use crate::Error;
use crate::callable::Callable;

/// The simulated hardware of `target`: its byte order, its own rules for tininess and NaNs, and the models of its own
/// instructions. A kernel that was lowered for it gives the plain interpreter's bits there, unless it uses one of those
/// for a math function.
pub fn machine_of(target: &Target) -> Machine {
    let machine = with_models(Machine::default().with_rules(target.rules()), target);
    target.byte_order().into_iter().fold(machine, Machine::with_byte_order)
}

/// `machine` with the models of the instructions of `target`.
pub(crate) fn with_models(machine: Machine, target: &Target) -> Machine {
    let described = target.instructions().filter(|it| it.2.model.is_some() || it.2.error.is_some());
    let modelled = |(op, format, own): (_, _, &samebits_target::Instruction)| Modelled {
        op,
        format,
        model: own.model_of(op, format),
        bound: own.error.filter(|_| own.model.is_some()),
        loaded: OnceLock::new(),
    };
    match Vec::from_iter(described.map(modelled)) {
        all if all.is_empty() => machine,
        all => machine.with_math(Models { all, failure: OnceLock::new() }),
    }
}

struct Modelled {
    op: Op,
    format: ScalarFloatMode,
    model: Model,
    /// The bound of an estimate, if its model is not made from that.
    bound: Option<f64>,
    loaded: OnceLock<Result<Callable, String>>,
}

impl Modelled {
    fn load(&self) -> Result<Callable, Error> {
        match &self.model {
            Model::Kernel(kernel, _) => {
                Ok(Callable::kernel(Bulk::new(kernel, &Machine::default())?))
            }
            #[cfg(feature = "sweep")]
            Model::Library(path, symbol) => {
                let function = crate::sweep::LibraryFunction::load(
                    path,
                    symbol,
                    self.format,
                    self.op.arity(),
                )?;
                Ok(Callable::library(&function))
            }
            _ => Err(Error::Signature("a library needs the feature `sweep`".into())),
        }
    }

    fn call(&self, columns: &[&[u64]]) -> Result<Vec<u64>, String> {
        let loaded = self.loaded.get_or_init(|| self.load().map_err(|error| error.to_string()));
        let results = loaded.as_ref()?.call(columns).map_err(|error| error.to_string())?;
        for (bound, (&x, &result)) in
            self.bound.into_iter().cycle().zip(columns[0].iter().zip(&results))
        {
            self.hold_to(bound, [x, result].map(|bits| Float::from_bits(self.format, bits)))?;
        }
        Ok(results)
    }

    /// Lowering relies on the bound, so an estimate beyond it would give wrong bits unnoticed.
    fn hold_to(&self, bound: f64, [x, result]: [Float; 2]) -> Result<(), String> {
        let wanted =
            if self.op == Op::RcpEstimate { x.to_f64() } else { x.to_f64().sqrt() }.recip();
        let is_normal = |it: Float| FloatClass::NORMAL.contains(it.class());
        let error = (result.to_f64() / wanted - 1.0).abs();
        // Near the ends of the range the estimate may itself be flushed, or overflow.
        let is_covered = [1.0 - bound, 1.0 + bound]
            .iter()
            .all(|it| is_normal(Float::from_f64(self.format, wanted * it)));
        match error <= bound + f64::EPSILON || !is_normal(x) || !is_covered {
            true => Ok(()),
            false => Err(format!(
                "at {x} it gives {result}, a relative error of {error:.3e}, but its bound is {bound:.3e}"
            )),
        }
    }
}

/// Any op that has no model is correctly rounded.
struct Models {
    all: Vec<Modelled>,
    failure: OnceLock<String>,
}

#[cfg(feature = "core-math")]
const OTHERS: Option<&dyn Math> = Some(&samebits_interp::CorrectlyRounded);
#[cfg(not(feature = "core-math"))]
const OTHERS: Option<&dyn Math> = None;

impl Models {
    fn find(&self, op: Op, format: ScalarFloatMode) -> Option<&Modelled> {
        self.all.iter().find(|it| (it.op, it.format) == (op, format))
    }
}

impl Math for Models {
    fn has(&self, op: Op, format: ScalarFloatMode) -> bool {
        self.find(op, format).is_some() || OTHERS.is_some_and(|it| it.has(op, format))
    }

    fn evaluate(&self, op: Op, format: ScalarFloatMode, operands: &[u64]) -> u64 {
        match (self.find(op, format), OTHERS) {
            (None, Some(others)) => others.evaluate(op, format, operands),
            _ => self.evaluate_all(op, format, &Vec::from_iter(operands.chunks(1)))[0],
        }
    }

    fn evaluate_all(&self, op: Op, format: ScalarFloatMode, columns: &[&[u64]]) -> Vec<u64> {
        let own = self.find(op, format).filter(|_| self.failure.get().is_none());
        let noted =
            |why| _ = self.failure.set(format!("the model of `{op}` on {format} failed: {why}"));
        own.and_then(|it| it.call(columns).map_err(noted).ok())
            .unwrap_or_else(|| vec![0; columns[0].len()])
    }

    fn prefers_batches(&self, op: Op, format: ScalarFloatMode) -> bool {
        self.find(op, format).is_some()
    }

    fn failure(&self) -> Option<String> {
        self.failure.get().cloned()
    }

    fn identity(&self) -> Option<String> {
        let text = |it: &Modelled| match &it.model {
            Model::Kernel(kernel, _) => format!("{} {kernel}", it.op),
            Model::Library(path, symbol) => {
                format!("{} {symbol} {:?}", it.op, std::fs::read(path).ok())
            }
            other => format!("{other:?}"),
        };
        Some(self.all.iter().map(text).collect())
    }
}
