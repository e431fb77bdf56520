//! A function on floats that any thread can call, on many inputs at once.

use std::sync::{Mutex, PoisonError};

use samebits_interp::Bulk;

use crate::Error;
#[cfg(feature = "sweep")]
use crate::sweep::{LibraryFunction, Subject, isolated::Isolated};

#[derive(Clone, Debug)]
enum Engine {
    Kernel(Bulk),
    #[cfg(feature = "sweep")]
    Library(Box<Isolated>),
}

/// A kernel or a library's function. Each call borrows an engine, so there are as many as run at once.
#[derive(Debug)]
pub(crate) struct Callable {
    first: Engine,
    idle: Mutex<Vec<Engine>>,
}

impl Callable {
    pub fn kernel(engine: Bulk) -> Self {
        Self { first: Engine::Kernel(engine), idle: Mutex::default() }
    }

    #[cfg(feature = "sweep")]
    pub fn library(function: &LibraryFunction) -> Self {
        Self { first: Engine::Library(function.isolated().into()), idle: Mutex::default() }
    }

    /// The bits of the result for each row of `columns`.
    pub fn call(&self, columns: &[&[u64]]) -> Result<Vec<u64>, Error> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut engine, mut results) =
            (idle().pop().unwrap_or_else(|| self.first.clone()), vec![0; columns[0].len()]);
        match &mut engine {
            Engine::Kernel(engine) => {
                let columns = Vec::from_iter(columns.iter().map(|&column| column.into()));
                Bulk::run(engine, &columns, &mut [results[..].as_mut().into()])?;
            }
            #[cfg(feature = "sweep")]
            Engine::Library(workers) => workers.run(columns, &mut results)?,
        }
        idle().push(engine);
        Ok(results)
    }
}
