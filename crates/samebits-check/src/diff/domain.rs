//! The values that one lane of a parameter can have, numbered.

use samebits_graph::Param;

use super::word::Word;

/// Two runs of consecutive bit patterns, each a start and a length.
pub(super) struct Domain([(u64, u128); 2]);

impl Domain {
    pub fn of(param: &Param) -> Self {
        let element = param.ty().element();
        let run =
            |first: u64, last: u64| (first, (u128::from(last) + 1).saturating_sub(first.into()));
        let Some(bounds) = param.bounds() else { return Self([run(0, element.mask()), (0, 0)]) };
        let (low, high) = (bounds.low(), bounds.high());
        Self(match element.float() {
            None if low <= high => [run(low, high), (0, 0)],
            None => [run(0, high), run(low, element.mask())],
            Some(format) => {
                let (low, high) = (format.rank(low), format.rank(high));
                let magnitudes = |sign: u64, least: i64, greatest: i64| match greatest {
                    ..0 => (0, 0),
                    _ => run(sign | least.max(0) as u64, sign | greatest as u64),
                };
                let least_negative = (-high).max((!format.has_negative_zero()).into());
                [magnitudes(0, low, high), magnitudes(format.sign_mask(), least_negative, -low)]
            }
        })
    }

    pub fn size(&self) -> Option<u64> {
        (self.0[0].1 + self.0[1].1).try_into().ok()
    }

    /// The value with this number, and how many consecutive patterns begin with it.
    fn at(&self, number: u64) -> (u64, u128) {
        let [(start, length), second] = self.0;
        match u128::from(number).checked_sub(length) {
            None => (start + number, length - u128::from(number)),
            Some(beyond) => (second.0 + beyond as u64, second.1 - beyond),
        }
    }

    /// Any of the values, by a random number.
    pub fn any(&self, random: u64) -> u64 {
        self.at(((u128::from(random) * (self.0[0].1 + self.0[1].1)) >> 64) as u64).0
    }

    /// Counts through the values from the input numbered `number`, keeping each for `period` inputs,
    /// and writes them to every `step`th word of `column`.
    pub fn enumerate<W: Word>(
        &self,
        mut number: u64,
        period: u64,
        mut column: &mut [W],
        step: usize,
    ) {
        let size = self.size().unwrap_or(u64::MAX);
        while !column.is_empty() {
            let (bits, consecutive) = self.at(number / period % size);
            let (rows, increment) =
                if period == 1 { (consecutive, 1) } else { ((period - number % period).into(), 0) };
            let (run, rest) =
                column.split_at_mut((rows * step as u128).min(column.len() as u128) as usize);
            let write = |(row, word): (usize, &mut W)| {
                *word = W::wrap(bits + if increment == 1 { row as u64 } else { 0 })
            };
            // Apart, so that the usual case is vectorised.
            if step == 1 {
                run.iter_mut().enumerate().for_each(write)
            } else {
                run.iter_mut().step_by(step).enumerate().for_each(write)
            }
            (number, column) = (number.saturating_add(rows as u64), rest);
        }
    }
}
