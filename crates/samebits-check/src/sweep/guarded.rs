//! Keeping a subject's float mode from the oracle, and from its own next call.

use std::ops::RangeInclusive;

use super::Subject;
use super::mode_change::ModeLog;
use crate::Error;
use samebits_run::float_mode::FloatMode;

/// A subject that returns in the default mode. If a batch changes the mode, its results are dropped and
/// its calls are made again, one at a time.
#[derive(Clone)]
pub(super) struct Guarded<'a, S>(pub S, pub &'a ModeLog);

impl<S: Subject> Guarded<'_, S> {
    pub fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        let (ended, changed) = (self.0.run(arguments, results), FloatMode::reset());
        ended?;
        changed.map_or(Ok(()), |mode| self.one_by_one(arguments, results, mode))
    }

    pub fn run_consecutive(
        &mut self,
        inputs: RangeInclusive<u32>,
        results: &mut [u32],
    ) -> Result<(), Error> {
        let ended = self.0.run_consecutive(inputs.clone(), results);
        let changed = FloatMode::reset();
        ended?;
        if let Some(mode) = changed {
            let inputs: Vec<u64> = inputs.take(results.len()).map(u64::from).collect();
            let mut wide = vec![0; inputs.len()];
            self.one_by_one(&[&inputs], &mut wide, mode)?;
            results.iter_mut().zip(wide).for_each(|(result, bits)| *result = bits as u32);
        }
        Ok(())
    }

    #[cold]
    fn one_by_one(
        &mut self,
        arguments: &[&[u64]],
        results: &mut [u64],
        left_by_batch: FloatMode,
    ) -> Result<(), Error> {
        let call = |row: usize| Vec::from_iter(arguments.iter().map(|column| column[row]));
        let mut has_recurred = false;
        for (row, result) in results.chunks_mut(1).enumerate() {
            let columns: Vec<&[u64]> = arguments.iter().map(|column| &column[row..=row]).collect();
            let (ended, changed) = (self.0.run(&columns, result), FloatMode::reset());
            ended?;
            changed.into_iter().for_each(|mode| self.1.record(&call(row), mode));
            has_recurred |= changed.is_some();
        }
        // Code that sets a mode up once does so in its first call.
        if !has_recurred {
            self.1.record(&call(0), left_by_batch);
        }
        Ok(())
    }
}
