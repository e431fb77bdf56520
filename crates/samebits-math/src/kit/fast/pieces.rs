//! A smooth function as a table of polynomials, one for each piece of its domain.
//!
//! There are few rows, so that a column fits in registers. The degree, and the number of terms that need a double word,
//! are the least for which the derived error is small enough.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use samebits_graph::Expr;
use samebits_types::ScalarFloatMode;

use super::Working;
use super::wide::Wide;
use crate::kit::double_word::DoubleWord;
use crate::kit::fit::{economise, interpolated};
use crate::kit::primitives::power_of_two;
use crate::kit::real::Real;

const ROWS: u32 = 16;
/// So many that what the interpolation misses is nothing beside what is dropped from it.
const NODES: usize = 26;

/// The centres of the pieces are the x for which x + `offset` has `bits` fraction bits, from `first` on.
pub(crate) struct Pieces {
    pub name: &'static str,
    /// It has no zero but at a centre.
    pub function: fn(Real) -> Real,
    pub offset: f64,
    pub bits: u32,
    pub first: f64,
}

/// Coefficients by row: the high parts, and then the low parts of the first `doubles`.
struct Table {
    rows: Vec<Vec<f64>>,
    doubles: usize,
    error: f64,
}

/// A polynomial in h = x - centre, for |h| up to `radius`.
struct Piece {
    radius: f64,
    /// Of the powers of h / `radius`.
    terms: Vec<Real>,
    /// The least magnitude of the function at an end. If it is zero at the centre, all else is proportional to h too.
    least: f64,
    /// What economisation has changed.
    change: f64,
}

impl Piece {
    /// Horner's rule rounds a term twice in each step. A double word has 16u² in place of u.
    fn rounding(&self, w: Working, doubles: usize) -> f64 {
        let weight = |n: usize| match n.checked_sub(doubles) {
            Some(steps) => (2 * steps + 2) as f64 * w.u(),
            None => (16 * doubles) as f64 * w.u() * w.u(),
        };
        self.terms.iter().enumerate().map(|(n, it)| weight(n) * it.size()).sum::<f64>() / self.least
    }

    fn row(&self, w: Working, doubles: usize) -> Vec<f64> {
        let parts = |n: usize| {
            let unit = Real::from(self.radius.powi(n as i32));
            let term = self.terms[n].clone() / unit.clone();
            if n >= doubles {
                return [term.rounded(w.precision()), 0.0];
            }
            // For an exact sum, the high part is a multiple of the last place of the product that it is added to.
            let product = self.terms[n + 1..].iter().map(Real::size).sum::<f64>() / unit.size();
            let most = (1.01 * product).max(term.size());
            let place = f64::from_bits(most.to_bits() >> 52 << 52) * 2.0 * w.u();
            let high = (term.rounded(w.precision()) / place).round() * place;
            [high, (term - high).rounded(w.precision())]
        };
        let all = Vec::from_iter((0..self.terms.len()).map(parts));
        all.iter().map(|it| it[0]).chain(all[..doubles].iter().map(|it| it[1])).collect()
    }
}

impl Pieces {
    fn piece(&self, row: u32) -> Piece {
        let shift = f64::MANTISSA_DIGITS - 1 - self.bits;
        let at = |row: u32| {
            f64::from_bits((self.first + self.offset).to_bits() + (u64::from(row) << shift))
                - self.offset
        };
        let (centre, radius) = (at(row), (at(row + 1) - at(row)) / 2.0);
        let value = |t: Real| (self.function)(t * radius + centre);
        // A zero must be exact.
        let constant = Some(value(0.0.into())).filter(|it| !it.is_below(100)).unwrap_or(0.0.into());
        let slope = interpolated(NODES, |t| (value(t.clone()) - constant.clone()) / t);
        let least = value(1.0.into()).size().min(value((-1.0).into()).size());
        Piece { radius, terms: [vec![constant], slope].concat(), least, change: 0.0 }
    }

    fn table(&self, w: Working) -> Table {
        let goal = power_of_two(if w.is_single() { -42 } else { w.pick(-36, -71) });
        let mut pieces = Vec::from_iter((0..ROWS).map(|row| self.piece(row)));
        let worst = |pieces: &[Piece], of: &dyn Fn(&Piece) -> f64| {
            pieces.iter().map(of).fold(0.0, f64::max)
        };
        let shortened = |piece: &Piece| {
            let mut slope = piece.terms[1..].to_vec();
            let change = piece.change + economise(&mut slope);
            Piece { terms: [&piece.terms[..1], &slope].concat(), change, ..*piece }
        };
        let truncation = |piece: &Piece| piece.change / piece.least;
        loop {
            let shorter = Vec::from_iter(pieces.iter().map(shortened));
            if worst(&shorter, &truncation) > goal {
                break;
            }
            pieces = shorter;
        }
        let doubles = (0..NODES).find(|&n| worst(&pieces, &|it| it.rounding(w, n)) <= goal);
        let doubles = doubles.expect("a double word is precise enough");
        let error = 1.02 * worst(&pieces, &|it| truncation(it) + it.rounding(w, doubles));
        Table { rows: pieces.iter().map(|it| it.row(w, doubles)).collect(), doubles, error }
    }

    /// The function of `x` + `shift`, where that is a whole number. The sum must be within the pieces.
    pub fn at<'g>(&self, w: Working, x: Expr<'g>, shift: Option<Expr<'g>>) -> Wide<'g> {
        type Tables = HashMap<(&'static str, ScalarFloatMode, bool), Arc<Table>>;
        static TABLES: LazyLock<Mutex<Tables>> = LazyLock::new(Mutex::default);
        let (p, key) = (w.p, (self.name, w.p.format, w.is_single()));
        let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
        let table = Arc::clone(tables.entry(key).or_insert_with(|| Arc::new(self.table(w))));
        drop(tables);

        // Halves go down, so that h is exact next to a centre of zero.
        let (offset, dropped) =
            (shift.unwrap_or(x.literal(self.offset)), p.format.fraction_bits() - self.bits);
        let number = ((x + offset).to_bits() + ((1u64 << (dropped - 1)) - 1)) >> dropped;
        let h = x - ((number << dropped).bitcast(p.format) - offset);
        let first =
            x.literal(self.first + self.offset).constant().expect("it is a literal") >> dropped;
        let column = |at: usize| {
            // The table is rotated, to save a subtraction.
            let row = |index: u64| (index.wrapping_sub(first) % u64::from(ROWS)) as usize;
            let entries = Vec::from_iter((0..ROWS.into()).map(|index| table.rows[row(index)][at]));
            p.entry(number & (ROWS - 1), &entries)
        };

        let terms = table.rows[0].len() - table.doubles;
        let tail = p.horner(h, (table.doubles..terms).map(column));
        let step = |higher: Wide<'g>, n: usize| {
            let product = p.two_product(h, higher.high);
            let sum = DoubleWord::fast_two_sum(column(n), product.high);
            let lows =
                higher.low.map_or(column(terms + n), |low| p.mul_add(h, low, column(terms + n)));
            let value = DoubleWord { high: sum.high, low: (sum.low + product.low) + lows };
            w.double(value, 16.0 * w.u(), table.error)
        };
        (0..table.doubles).rev().fold(w.single(tail, table.error), step)
    }
}
