//! Kernels as formulas of SMT-LIB, and the solvers that decide them.
//!
//! A float is its bits, so a formula sees signed zeros and NaNs as a kernel does. A math function is uninterpreted, but
//! for its special values. So [`Answer::Unsatisfiable`] is a proof, and an assignment must still be run to be believed.
//!
//! ```no_run
//! use samebits_smt::fpenv::DenormalMode;
//! use samebits_smt::{Answer, Problem, Solver, graph::Graph, types::F64};
//!
//! let graph = Graph::new("f");
//! let x = graph.param("x", F64);
//! let kernel = graph.finish(&[x * 2.0, x + x])?;
//!
//! let mut problem = Problem::new(DenormalMode::IEEE, 1);
//! let arguments = problem.parameter(&kernel.params()[0])?;
//! let results = problem.call(&kernel, &arguments)?;
//! let differ = problem.differ(&results[..1], &results[1..]);
//! problem.require(differ);
//! assert_eq!(Solver::find()?.solve(&problem), Answer::Unsatisfiable);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod flatten;
mod problem;
mod solver;
mod terms;

pub use flatten::flatten;
pub use problem::{Lane, Problem};
pub use samebits_graph::{self as graph, fpenv, types};
pub use solver::{Answer, Solver};

/// Why there is nothing to ask, or nobody.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The kernel has this, which no formula stands for.
    #[error("{0} cannot be encoded")]
    Unsupported(String),
    /// No solver is installed, or the one that was named does not answer.
    #[error("{0}")]
    NoSolver(String),
    /// A kernel could not be built.
    #[error(transparent)]
    Graph(#[from] samebits_graph::Error),
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::Unsupported(what.to_string())
}
