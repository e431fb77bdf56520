//! Fixed-point numbers of many words.

use std::ops::{Add, Mul, Neg, Sub};

use samebits_graph::{Expr, Graph};
use samebits_types::ScalarIntMode;

use crate::kit::real::Real;

/// The most limbs by which a number can be scaled up.
pub(crate) const SPARE_LIMBS: usize = 4;

/// A precision, and the graph that its numbers are built in.
#[derive(Clone, Copy)]
pub(crate) struct Multiword<'g> {
    pub graph: &'g Graph,
    /// The signed type that holds a limb.
    pub word: ScalarIntMode,
    /// The number of limbs after the point.
    pub limbs: u32,
    has_lookup: bool,
}

/// A signed whole part, and then the limbs of a fraction that is not negative.
///
/// Sums are exact. A product is too small by at most one last place for each limb.
#[derive(Clone)]
pub(crate) struct Fixed<'g> {
    pub m: Multiword<'g>,
    pub limbs: Vec<Expr<'g>>,
}

impl<'g> Multiword<'g> {
    /// A precision of at least `places` binary places.
    pub fn new(graph: &'g Graph, word: ScalarIntMode, places: u32, has_lookup: bool) -> Self {
        let empty = Self { graph, word, limbs: 0, has_lookup };
        Self { limbs: places.div_ceil(empty.limb_bits()), ..empty }
    }

    /// A word has room for the sum of 31 products of limbs, so carries are needed only once in a product.
    pub fn limb_bits(self) -> u32 {
        self.word.bit_size() / 2 - 3
    }

    pub fn limb_mask(self) -> u64 {
        (1 << self.limb_bits()) - 1
    }

    pub fn places(self) -> u32 {
        self.limbs * self.limb_bits()
    }

    pub fn integer(self, value: i64) -> Expr<'g> {
        self.graph.constant(self.word, value)
    }

    pub fn constant(self, value: impl Into<Real>) -> Fixed<'g> {
        let digits = value.into().digits(self.limb_bits(), self.limbs);
        self.of_limbs(digits.into_iter().map(|digit| self.integer(digit)))
    }

    /// The number that starts with these limbs.
    pub fn of_limbs(self, limbs: impl IntoIterator<Item = Expr<'g>>) -> Fixed<'g> {
        let padded = limbs.into_iter().chain(std::iter::repeat(self.integer(0)));
        Fixed { m: self, limbs: padded.take(self.limbs as usize + 1).collect() }
    }

    /// The number with these sums at the weights of its limbs, and beyond.
    pub fn carried(self, mut columns: Vec<Expr<'g>>) -> Fixed<'g> {
        for index in (1..columns.len()).rev() {
            columns[index - 1] = columns[index - 1] + (columns[index] >> self.limb_bits());
            columns[index] = columns[index] & self.limb_mask();
        }
        self.of_limbs(columns)
    }

    pub fn lookup(self, index: Expr<'g>, table: &[u64]) -> Expr<'g> {
        match self.has_lookup {
            true => index.lookup(self.word, table),
            false => index.lookup_by_selects(self.word, table),
        }
    }

    /// The entry of `table` at `index`.
    pub fn entry(self, index: Expr<'g>, table: &[Real]) -> Fixed<'g> {
        let rows = Vec::from_iter(table.iter().map(|it| it.digits(self.limb_bits(), self.limbs)));
        let column =
            |limb: usize| Vec::from_iter(rows.iter().map(|row| self.word.wrap(row[limb].into())));
        self.of_limbs((0..=self.limbs as usize).map(|limb| self.lookup(index, &column(limb))))
    }

    /// What `step` makes of `first` in `count` trips of a loop. It gets the number of the trip too.
    pub fn repeat(
        self,
        count: usize,
        first: Fixed<'g>,
        step: impl FnOnce(Fixed<'g>, Expr<'g>) -> Fixed<'g>,
    ) -> Fixed<'g> {
        let [start, end, stride] = [0, count as i64, 1].map(|bound| self.integer(bound));
        let open =
            self.graph.open_loop(start, end, stride, &first.limbs).expect("its bounds are words");
        let next = step(self.of_limbs(open.carried().iter().copied()), open.index());
        self.of_limbs(open.close(&next.limbs).expect("it carries words"))
    }

    /// The power series in `x` with these coefficients, for as long as they matter where |`x`| ≤ `most`.
    pub fn series(
        self,
        x: &Fixed<'g>,
        most: f64,
        coefficients: impl Iterator<Item = Real>,
    ) -> Fixed<'g> {
        let mut power = Real::from(1.0);
        let matters = |coefficient: &Real| {
            let term = coefficient.clone() * power.clone();
            power = power.clone() * most;
            !term.is_below(self.places())
        };
        self.polynomial(x, &Vec::from_iter(coefficients.take_while(matters)))
    }

    /// The polynomial in `x` with these coefficients, the constant one first.
    pub fn polynomial(self, x: &Fixed<'g>, coefficients: &[Real]) -> Fixed<'g> {
        let table = Vec::from_iter(coefficients.iter().rev().cloned());
        self.repeat(table.len(), self.constant(0.0), |higher, trip| {
            let mut columns = higher.columns(x);
            for (column, limb) in columns.iter_mut().zip(self.entry(trip, &table).limbs) {
                *column = *column + limb;
            }
            self.carried(columns)
        })
    }
}

impl<'g> Fixed<'g> {
    pub fn floor(&self) -> Expr<'g> {
        self.limbs[0]
    }

    /// Its fraction plus `whole`.
    pub fn with_floor(&self, whole: Expr<'g>) -> Self {
        self.m.of_limbs([whole].into_iter().chain(self.limbs[1..].iter().copied()))
    }

    /// 1 if its fraction is at least a half, and else 0.
    pub fn half_bit(&self) -> Expr<'g> {
        self.limbs[1] >> (self.m.limb_bits() - 1)
    }

    pub fn select(condition: Expr<'g>, a: &Self, b: &Self) -> Self {
        a.m.of_limbs(a.limbs.iter().zip(&b.limbs).map(|(&a, &b)| condition.select(a, b)))
    }

    pub fn negated_if(&self, condition: Expr<'g>) -> Self {
        Self::select(condition, &-self, self)
    }

    pub fn abs(&self) -> Self {
        self.negated_if(self.floor().lt(0))
    }

    /// The sums of the products of limbs, by weight, down to one beyond the last limb.
    fn columns(&self, other: &Self) -> Vec<Expr<'g>> {
        let column = |weight: usize| {
            let pairs =
                (0..=weight).filter_map(|i| self.limbs.get(i).zip(other.limbs.get(weight - i)));
            let products =
                pairs.filter(|(a, b)| a.constant() != Some(0) && b.constant() != Some(0));
            products.map(|(&a, &b)| a * b).reduce(Add::add).unwrap_or(self.m.integer(0))
        };
        (0..=self.limbs.len()).map(column).collect()
    }

    /// It over 2^`count`, rounded down.
    pub fn shifted_down(&self, count: u32) -> Self {
        Self { m: self.m, limbs: shifted_down(self.m, &self.limbs, count) }
    }

    /// It times 2^`exponent`, where that has a whole part of less than a limb, and `exponent` is at most
    /// [`SPARE_LIMBS`].
    pub fn scaled(&self, exponent: Expr<'g>) -> Self {
        let (m, bits) = (self.m, self.m.limb_bits());
        let count = SPARE_LIMBS as i32 * bits as i32 - exponent;
        let most = ((m.limbs + 1 + SPARE_LIMBS as u32) * bits).next_power_of_two() - 1;
        let count = count.lt(most).select(count, most);
        let mut limbs = [&self.limbs[..], &[m.integer(0); SPARE_LIMBS]].concat();
        for step in (0..=most.ilog2()).map(|bit| 1u32 << bit) {
            let (is_taken, moved) = ((count & step).differs(0), shifted_down(m, &limbs, step));
            limbs = moved
                .into_iter()
                .zip(limbs)
                .map(|(moved, kept)| is_taken.select(moved, kept))
                .collect();
        }
        let (result, unused) = (m.of_limbs(limbs.split_off(SPARE_LIMBS)), m.word.bit_size() - bits);
        result.with_floor(result.floor() << unused >> unused)
    }
}

fn shifted_down<'g>(m: Multiword<'g>, limbs: &[Expr<'g>], count: u32) -> Vec<Expr<'g>> {
    let (bits, mask) = (m.limb_bits(), m.limb_mask());
    let (whole, rest) = ((count / bits) as isize, count % bits);
    // The first limb is signed, and so stands for all that would come before it.
    let upper = |index: isize, more: u32| {
        limbs[0] >> (index.unsigned_abs() as u32 * bits + more).min(m.word.bit_size() - 1)
    };
    let limb = |index: isize| match index - whole {
        from @ ..=0 if index == 0 => upper(from, rest),
        from @ ..=0 => upper(from, rest) & mask,
        from if rest == 0 => limbs[from as usize],
        from => (limbs[from as usize - 1] << (bits - rest) | limbs[from as usize] >> rest) & mask,
    };
    (0..limbs.len() as isize).map(limb).collect()
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $columns:expr;)*) => {$(
        impl<'g> $trait for &Fixed<'g> {
            type Output = Fixed<'g>;

            fn $method(self, other: Self) -> Fixed<'g> {
                let ($a, $b) = (self, other);
                self.m.carried($columns)
            }
        }
    )*};
}

operators! {
    Add add |a, b| a.limbs.iter().zip(&b.limbs).map(|(&a, &b)| a + b).collect();
    Sub sub |a, b| a.limbs.iter().zip(&b.limbs).map(|(&a, &b)| a - b).collect();
    Mul mul |a, b| a.columns(b);
}

impl<'g> Neg for &Fixed<'g> {
    type Output = Fixed<'g>;

    fn neg(self) -> Fixed<'g> {
        &self.m.constant(0.0) - self
    }
}
