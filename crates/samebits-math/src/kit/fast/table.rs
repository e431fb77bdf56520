//! Tables, each computed when it is first needed.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use samebits_fpenv::Float;
use samebits_graph::Expr;
use samebits_types::ScalarFloatMode;

use super::Working;

/// The bits of each column, by the table's name, format and number of rows.
type Tables = HashMap<(&'static str, ScalarFloatMode, u32), Arc<[Vec<u64>]>>;

impl Working {
    /// The entries of the row at `index` modulo `rows`, which is a power of two. `row` computes a row from its
    /// number, and must be the same for the same name, working format and number of rows.
    pub fn row<'g, const N: usize>(
        self,
        name: &'static str,
        rows: u32,
        index: Expr<'g>,
        row: impl Fn(u32) -> [f64; N],
    ) -> [Expr<'g>; N] {
        static TABLES: LazyLock<Mutex<Tables>> = LazyLock::new(Mutex::default);
        let format = self.p.format;
        let compute = || {
            let all: Vec<[f64; N]> = (0..rows).map(row).collect();
            let column =
                |at: usize| all.iter().map(|row| Float::from_f64(format, row[at]).bits()).collect();
            (0..N).map(column).collect()
        };
        let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
        let columns = Arc::clone(tables.entry((name, format, rows)).or_insert_with(compute));
        drop(tables);
        std::array::from_fn(|at| self.p.lookup(index & (rows - 1), &columns[at]).bitcast(format))
    }
}
