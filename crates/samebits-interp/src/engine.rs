//! One interface to both engines.

use samebits_graph::Kernel;

use crate::map::Rows;
use crate::{Argument, Bulk, Error, Machine, Outcome, Reference, Value};

/// Which engine runs a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Engine {
    /// [`Reference`].
    #[default]
    Reference,
    /// [`Bulk`], for the kernels that it [supports](Bulk::supports). The calls of any other kernel
    /// cannot be batched, and go one by one to the reference engine, which hands back the loops over arrays.
    Bulk,
}

/// A kernel that is ready to run on either engine.
#[derive(Debug)]
pub struct Interpreter<'k> {
    kernel: &'k Kernel,
    machine: Machine,
    engine: Prepared<'k>,
}

#[derive(Debug)]
enum Prepared<'k> {
    Reference(Box<Reference<'k>>),
    Bulk(Box<Bulk>),
}

impl<'k> Interpreter<'k> {
    /// Prepares `kernel` to run on `machine`.
    pub fn new(kernel: &'k Kernel, machine: &Machine, engine: Engine) -> Result<Self, Error> {
        let engine = match engine {
            Engine::Bulk if Bulk::supports(kernel) => {
                Prepared::Bulk(Box::new(Bulk::new(kernel, machine)?))
            }
            Engine::Bulk if kernel.has_arrays() => {
                Prepared::Reference(Box::new(Reference::new(kernel, machine)?.accelerated()?))
            }
            _ => Prepared::Reference(Box::new(Reference::new(kernel, machine)?)),
        };
        Ok(Self { kernel, machine: machine.clone(), engine })
    }

    /// Makes one call for each row. Each result, and each argument that is not uniform, has one more dimension in front.
    pub fn map(&mut self, arguments: &[Argument]) -> Result<Vec<Value>, Error> {
        let rows = Rows::new(self.kernel, &self.machine, arguments)?;
        match &mut self.engine {
            Prepared::Reference(engine) => rows.one_by_one(engine),
            Prepared::Bulk(engine) => rows.in_bulk(engine),
        }
    }

    /// Makes each call, and gives their outcomes in order.
    pub fn call_all(&mut self, calls: &[Vec<Argument>]) -> Vec<Result<Outcome, Error>> {
        match &mut self.engine {
            Prepared::Reference(engine) => {
                calls.iter().map(|arguments| engine.call(arguments)).collect()
            }
            Prepared::Bulk(engine) => match engine.call_all(calls) {
                Ok(outcomes) => outcomes.into_iter().map(Ok).collect(),
                // One bad call must not take the others with it.
                Err(_) => calls
                    .chunks(1)
                    .map(|call| engine.call_all(call).map(|mut one| one.remove(0)))
                    .collect(),
            },
        }
    }
}
