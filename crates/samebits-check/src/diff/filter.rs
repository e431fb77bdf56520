//! Settles most inputs on the bulk engine, and leaves the rest to the arbiter.

use samebits_interp::{Bulk, Column, ColumnMut};
use samebits_types::Type;

use super::Obstacle;
use super::inputs::Batch;
use super::side::Pair;
use super::word::Word;
use super::wrap::{REJECTED, judge, reporter};

/// The most ways of making A's choices that are tried in bulk.
const MAX_JUDGES: usize = 8;

/// B with one way of making its choices, and the ways of making A's that have matched it.
#[derive(Clone)]
pub(super) struct Filter {
    reporter: Bulk,
    report: Vec<Type>,
    /// The one that was last of use is first.
    judges: Vec<(Vec<bool>, Bulk)>,
}

/// The buffers of a [`Filter`].
#[derive(Default)]
pub(super) struct Scratch<W> {
    report: Vec<Vec<W>>,
    second_opinion: Vec<u32>,
    /// What the judges made of each row.
    pub codes: Vec<u32>,
}

pub(super) fn has_rejected(codes: &[u32]) -> bool {
    // With no early exit, this is vectorised.
    codes.iter().fold(false, |any, &code| any | (code == REJECTED))
}

impl Filter {
    pub fn new(pair: &Pair<'_>, of_b: &[bool]) -> Result<Self, Obstacle> {
        let kernel = reporter(pair, of_b).map_err(Obstacle::cannot_run)?;
        let reporter = Bulk::new(&kernel, &pair.machine).map_err(Obstacle::cannot_run)?;
        let mut filter = Self { reporter, report: kernel.results().to_vec(), judges: Vec::new() };
        filter.learn(pair, pair.likely_match(of_b))?;
        Ok(filter)
    }

    /// The choices of A that last matched.
    pub fn favourite(&self) -> &[bool] {
        &self.judges[0].0
    }

    pub fn knows(&self, of_a: &[bool]) -> bool {
        self.judges.iter().any(|(known, _)| known == of_a)
    }

    pub fn learn(&mut self, pair: &Pair<'_>, of_a: Vec<bool>) -> Result<(), Obstacle> {
        let kernel = judge(pair, Some(&of_a), &self.report).map_err(Obstacle::cannot_run)?;
        self.judges
            .insert(0, (of_a, Bulk::new(&kernel, &pair.machine).map_err(Obstacle::cannot_run)?));
        self.judges.truncate(MAX_JUDGES);
        Ok(())
    }

    /// Gives each row a code. If some call fails, they are all rejected.
    pub fn run<W: Word>(&mut self, batch: &Batch<W>, pair: &Pair<'_>, scratch: &mut Scratch<W>) {
        scratch.codes.resize(batch.rows, REJECTED);
        if self.try_run(batch, pair, scratch).is_err() {
            scratch.codes.fill(REJECTED);
        }
    }

    fn try_run<W: Word>(
        &mut self,
        batch: &Batch<W>,
        pair: &Pair<'_>,
        scratch: &mut Scratch<W>,
    ) -> Result<(), samebits_interp::Error> {
        let Scratch { report, second_opinion, codes } = scratch;
        report.resize(self.report.len(), Vec::new());
        for (column, ty) in report.iter_mut().zip(&self.report) {
            column.resize(batch.rows * ty.lanes_at(pair.machine.vscale()), W::default());
        }
        let mut inputs: Vec<Column<'_>> =
            batch.columns.iter().map(|column| W::column(column)).collect();
        let mut outputs: Vec<ColumnMut<'_>> =
            report.iter_mut().map(|column| W::column_mut(column)).collect();
        self.reporter.run(&inputs, &mut outputs)?;
        if let Some(closure) = pair.closure {
            closure.judge(batch, &self.report, report, codes);
            return Ok(());
        }
        inputs.extend(report.iter().map(|column| W::column(column)));
        self.judges[0].1.run(&inputs, &mut [(&mut codes[..]).into()])?;
        for index in 1..self.judges.len() {
            if !has_rejected(codes) {
                break;
            }
            second_opinion.resize(batch.rows, REJECTED);
            self.judges[index].1.run(&inputs, &mut [(&mut second_opinion[..]).into()])?;
            codes.iter_mut().zip(&*second_opinion).for_each(|(code, other)| *code |= other);
            if !has_rejected(second_opinion) {
                self.judges[..=index].rotate_right(1);
            }
        }
        Ok(())
    }
}
