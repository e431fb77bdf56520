//! Exact float sums at vector speed. Every term is first widened to f64.

use samebits_fpenv::{Accumulator, Denormal, Float, FpEnv, Overflow};
use samebits_graph::{Node, Op};
use samebits_types::{F32, F64, ScalarFloatMode};

use super::Simd;
use super::array::STRETCH;
use super::simd::dispatch;
use crate::packed::Packed;
use crate::view::View;
use crate::{Error, Machine};

const LANES: usize = 32;

struct Summer<'e> {
    simd: Simd,
    from: ScalarFloatMode,
    to: ScalarFloatMode,
    env: &'e mut FpEnv,
    spare: Packed,
    products: Vec<f64>,
}

/// Computes `node` into `out` if it is a sum of floats, and says whether it is. For a `matmul`, `b` has been transposed.
pub(crate) fn all(
    simd: Simd,
    node: &Node,
    (a, b): (&View, Option<&View>),
    env: &mut FpEnv,
    machine: &Machine,
    out: &mut Packed,
) -> Result<bool, Error> {
    let formats = node.operand_element().float().zip(node.ty().element().float());
    let is_sum = matches!(node.op(), Op::Sum | Op::Dot | Op::MatMul);
    let Some((from, to)) = formats.filter(|_| is_sum && a.lengths[1] > 0 && out.len > 0) else {
        return Ok(false);
    };
    let (length, (mut x, mut y)) = (a.lengths[1], Default::default());
    let mut summer = Summer {
        simd,
        from,
        to,
        env,
        spare: Packed::zeros(from.into(), STRETCH.min(length)),
        products: Vec::new(),
    };
    match b.filter(|_| node.op() == Op::MatMul) {
        Some(b) => {
            // The columns of B are widened once, as many at a time as stay in the cache.
            let (columns, band) = (b.lengths[0], (16 * STRETCH).div_ceil(length));
            machine.check_memory("a row of a `matmul` and a column", 16 * length as u128)?;
            for first in (0..columns).step_by(band) {
                summer.widen(b, first * length, band.min(columns - first) * length, &mut y);
                for row in 0..a.lengths[0] {
                    summer.widen(a, row * length, length, &mut x);
                    for (column, y) in (first..).zip(y.chunks(length)) {
                        out.set(row * columns + column, summer.whole(&x, y).into());
                    }
                }
            }
        }
        None => {
            for row in 0..out.len {
                let mut sum = (length > STRETCH).then(Accumulator::new);
                for first in (0..length).step_by(STRETCH) {
                    let (first, count) = (row * length + first, STRETCH.min(length - first));
                    summer.widen(a, first, count, &mut x);
                    b.inspect(|b| summer.widen(b, first, count, &mut y));
                    sum.iter_mut().for_each(|sum| summer.add(sum, &x, &y));
                }
                let bits = match sum {
                    Some(sum) => summer.env.round_sum(to, &sum),
                    None => summer.whole(&x, &y),
                };
                out.set(row, bits.into());
            }
        }
    }
    Ok(true)
}

impl Summer<'_> {
    /// Makes `wide` the `count` elements of `view` from the number `first` on, as the denormal mode reads them.
    fn widen(&mut self, view: &View, first: usize, count: usize, wide: &mut Vec<f64>) {
        let (from, env, most) = (self.from, &*self.env, self.spare.len);
        wide.clear();
        for start in (0..count).step_by(most) {
            let count = most.min(count - start);
            let (data, at) = view.stretch(first + start, count, &mut self.spare);
            let plain = |at| Float::from_bits(from, env.read(from, data.get(at).bits)).to_f64();
            dispatch!(
                self.simd,
                match (from, env.mode(from).input) {
                    (F32, Denormal::Ieee) => wide.extend(
                        data.words::<f32>()[at..at + count].iter().map(|&it| f64::from(it))
                    ),
                    (F64, Denormal::Ieee) => wide.extend_from_slice(&data.words()[at..at + count]),
                    _ => wide.extend((at..at + count).map(plain)),
                }
            );
        }
    }

    /// The rounded sum of `x`, or of its products with `y` unless that is empty.
    fn whole(&mut self, x: &[f64], y: &[f64]) -> u64 {
        if self.from != F64 && self.to != F64 {
            let (sum, size) = dispatch!(
                self.simd,
                match y {
                    [] => estimate(x, x, |x, _| x),
                    _ => estimate(x, y, |x, y| x * y),
                }
            );
            // Each term goes through fewer additions than this, and each of those is off by half an epsilon.
            let error = size * (x.len() / LANES + 2 * LANES) as f64 * f64::EPSILON;
            let [low, high] = [sum - error, sum + error]
                .map(|it| self.env.convert(F64, self.to, it.to_bits(), Overflow::Plain));
            if low == high && error < sum.abs() {
                return low;
            }
        }
        let mut sum = Accumulator::new();
        self.add(&mut sum, x, y);
        self.env.round_sum(self.to, &sum)
    }

    fn add(&mut self, sum: &mut Accumulator, x: &[f64], y: &[f64]) {
        /// Below this, what a product lacks may be lost.
        const LEAST: f64 = f64::MIN_POSITIVE / (f64::EPSILON * f64::EPSILON);
        let (products, pairs) = (&mut self.products, || x.iter().zip(y));
        let is_safe = |all: bool, (x, y): (&f64, &f64)| {
            all & ((x * y).abs() < f64::INFINITY)
                & (((x * y).abs() > LEAST) | (*x == 0.0) | (*y == 0.0))
        };
        dispatch!(
            self.simd,
            if y.is_empty() {
                sum.add_slice(x);
            } else if self.from != F64 || pairs().fold(true, is_safe) {
                products.clear();
                products.extend(pairs().map(|(x, y)| x * y));
                sum.add_slice(products);
                if self.from == F64 {
                    // A zero that is added must be -0, which leaves the sign of a sum alone.
                    products
                        .iter_mut()
                        .zip(pairs())
                        .for_each(|(it, (x, y))| *it = -(0.0 - x.mul_add(*y, -*it)));
                    sum.add_slice(products);
                }
            } else {
                pairs().for_each(|(&x, &y)| sum.add_product(x, y));
            }
        );
    }
}

/// About the sum of the terms, and that of their sizes.
#[inline(always)]
fn estimate(x: &[f64], y: &[f64], term: impl Fn(f64, f64) -> f64) -> (f64, f64) {
    let ((xs, x_rest), (ys, y_rest)) = (x.as_chunks::<LANES>(), y.as_chunks::<LANES>());
    let (mut sums, mut sizes) = ([0.0; LANES], [0.0; LANES]);
    for (x, y) in xs.iter().zip(ys) {
        for lane in 0..LANES {
            sums[lane] += term(x[lane], y[lane]);
            sizes[lane] += term(x[lane], y[lane]).abs();
        }
    }
    let rest = x_rest.iter().zip(y_rest).map(|(&x, &y)| term(x, y));
    let used = if xs.is_empty() { 0 } else { LANES };
    rest.fold(
        (sums[..used].iter().sum(), sizes[..used].iter().sum()),
        |(sum, size): (f64, f64), it| (sum + it, size + it.abs()),
    )
}
