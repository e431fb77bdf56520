//! The options of `--prove`.

use std::time::Duration;

use anyhow::Result;

use crate::check::smt::Solver;

#[derive(clap::Args)]
pub struct Proving {
    /// Give the solver this long for each question
    #[arg(long, value_name = "N", requires = "prove", default_value_t = Solver::DEFAULT_TIME_LIMIT.as_secs(), value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    solver_seconds: u64,
}

impl Proving {
    /// The solver, if one `is_wanted`. It is an error if there is none, since a proof was asked for.
    pub fn solver(&self, is_wanted: bool) -> Result<Option<Solver>> {
        let limit = Duration::from_secs(self.solver_seconds);
        Ok(is_wanted.then(|| Solver::find().map(|it| it.with_time_limit(limit))).transpose()?)
    }
}
