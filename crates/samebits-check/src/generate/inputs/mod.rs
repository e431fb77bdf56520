//! Inputs that are rich in edge cases.

mod terms;

use std::collections::HashMap;
use std::sync::LazyLock;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits_graph::{Kernel, Op, Param};
use samebits_interp::{Argument, Value};
use samebits_types::{BOOL, ByteOrder, Extent, F16, F32, F64, ScalarMode};

use crate::arrays::as_arrays;

/// The bytes of a buffer. That is room for any access of a random kernel at any vector length.
const BUFFER_BYTES: usize = 2048;

/// Lengths about the ends of vectors, and of the tiles and runs of a matrix product.
const LENGTHS: [usize; 20] =
    [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 65, 97, 129, 257, 1030];
/// About the most elements of one array.
pub(crate) const MOST_ELEMENTS: usize = 1 << 15;

/// The value of each named length.
pub(crate) type Lengths = HashMap<&'static str, usize>;

/// Whether the fixed lengths of some parameter are too great for calls to be made up.
#[cfg(any(feature = "diff", feature = "native"))]
pub(crate) fn has_huge_array(kernel: &Kernel) -> bool {
    kernel.params().iter().any(|it| it.ty().lengths(|_| 1).fold(1, usize::saturating_mul) > 1 << 24)
}

/// The values of `element` at which operations change their behaviour.
pub(crate) fn edges(element: ScalarMode) -> Vec<u64> {
    let mask = element.mask();
    let sign = element.float().map_or(mask / 2 + 1, |format| format.sign_mask());
    let mut edges: Vec<u64> = match element.float() {
        Some(format) => {
            let (one, unit, top) = (format.one(), format.min_normal(), format.max_finite());
            let magnitudes = [
                0,
                1,
                unit / 2,
                unit.saturating_sub(1),
                unit,
                unit + 1,
                one - unit,
                one - 2,
                one - 1,
                one,
                one + 1,
                one + unit / 2,
                one + unit,
                top,
                top + 1,
                top + 2,
                format.quiet_nan().wrapping_sub(1),
                format.quiet_nan(),
                sign - 1,
            ];
            magnitudes.into_iter().flat_map(|bits| [bits, bits | sign]).collect()
        }
        None => {
            let width = u64::from(element.precision());
            [0, 1, 2, 3, 4, 15, width - 1, width, sign / 2, sign - 1, sign]
                .into_iter()
                .flat_map(|bits| [bits, bits.wrapping_neg()])
                .collect()
        }
    };
    edges.iter_mut().for_each(|bits| *bits &= mask);
    edges.sort_unstable();
    edges.dedup();
    edges
}

pub(super) fn bits(rng: &mut Xoshiro256PlusPlus, element: ScalarMode) -> u64 {
    static EDGES: LazyLock<Vec<(ScalarMode, Vec<u64>)>> = LazyLock::new(|| {
        ScalarMode::data_types().map(|element| (element, edges(element))).collect()
    });
    let any = rng.random::<u64>();
    let bits = match (rng.random_range(0..8), element.float()) {
        (0..3, _) => match EDGES.iter().find(|row| row.0 == element) {
            Some((_, edges)) => edges[rng.random_range(0..edges.len())],
            None => 0,
        },
        (3..7, Some(format)) => {
            let (bias, precision) =
                (format.exponent_bias() as u64, u64::from(format.significand_bits()));
            let field = match rng.random_range(0..4) {
                0 => rng.random_range(0..3),
                1 => rng.random_range(0..=precision),
                2 => bias + rng.random_range(0..66),
                _ => (bias + 2).saturating_sub(rng.random_range(0..5)),
            };
            let fraction = any
                << if rng.random() {
                    rng.random_range(0..format.fraction_bits().max(1))
                } else {
                    0
                };
            (field << format.fraction_bits() & format.exponent_mask())
                | (fraction & format.fraction_mask())
                | ((any >> 63) * format.sign_mask())
        }
        (3..6, None) => (any as i64 >> rng.random_range(0..64)) as u64,
        _ => any,
    };
    bits & element.mask()
}

/// A seeded source of arguments, with many zeros, subnormals, ties, infinities and NaNs.
#[derive(Clone, Debug)]
pub struct Inputs(Xoshiro256PlusPlus);

impl Inputs {
    /// The same seed gives the same arguments.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// The bits of one value.
    pub fn bits(&mut self, element: impl Into<ScalarMode>) -> u64 {
        bits(&mut self.0, element.into())
    }

    /// The bits of one lane of an argument for `param`, within its bounds.
    pub fn lane(&mut self, param: &Param) -> u64 {
        let element = param.ty().element();
        let Some(bounds) = param.bounds() else { return self.bits(element) };
        let end = if self.0.random() { bounds.low() } else { bounds.high() };
        (0..8).map(|_| self.bits(element)).find(|&bits| bounds.contains(bits)).unwrap_or(end)
    }

    /// The arguments of one call. Each pointer gets a buffer of 2,048 bytes.
    pub fn call(&mut self, kernel: &Kernel, vscale: u32) -> Vec<Argument> {
        let lengths = self.lengths(kernel, MOST_ELEMENTS);
        kernel
            .params()
            .iter()
            .map(|param| self.argument(param, vscale, BUFFER_BYTES, &lengths))
            .collect()
    }

    /// One argument of a call that has these named lengths.
    #[cfg(feature = "diff")]
    pub(crate) fn argument_for(
        &mut self,
        param: &Param,
        vscale: u32,
        lengths: &Lengths,
    ) -> Argument {
        self.argument(param, vscale, BUFFER_BYTES, lengths)
    }

    /// Named lengths for `kernel`. Those of any one array, or of a matrix product, multiply to at most `most`.
    pub(crate) fn lengths(&mut self, kernel: &Kernel, most: usize) -> Lengths {
        let drawn = |name| (name, LENGTHS[self.0.random_range(0..LENGTHS.len())]);
        let mut lengths: Lengths = kernel.lengths().into_iter().map(drawn).collect();
        for (_, node) in kernel.nodes().take(if lengths.is_empty() { 0 } else { usize::MAX }) {
            let inner =
                (node.op() == Op::MatMul).then(|| &kernel[node.operands()[1]].ty().extents()[0]);
            let named = |it: &Extent| if let Extent::Named(name) = *it { Some(name) } else { None };
            let names = Vec::from_iter(node.ty().extents().iter().chain(inner).filter_map(named));
            while names.iter().map(|name| lengths[name].max(1)).product::<usize>() > most.max(1) {
                lengths
                    .entry(names[self.0.random_range(0..names.len())])
                    .and_modify(|it| *it = it.div_ceil(3));
            }
        }
        lengths
    }

    /// An array for `param`.
    pub(crate) fn array(&mut self, param: &Param, named: &Lengths) -> Value {
        let ty = param.ty();
        let lengths = Vec::from_iter(ty.lengths(|name| named[name]));
        let mut elements = terms::elements(&mut self.0, ty.element(), lengths.iter().product());
        let is_outside =
            |bits: &&mut u64| param.bounds().is_some_and(|bounds| !bounds.contains(**bits));
        elements.iter_mut().filter(is_outside).for_each(|bits| *bits = self.lane(param));
        Value::from_bits(ty.element(), elements).with_lengths(&lengths).expect("it has that many")
    }

    /// The arguments of the mapped form of a scalar `kernel`, for arrays of `count` elements in `order`.
    pub fn arrays(&mut self, kernel: &Kernel, count: usize, order: ByteOrder) -> Vec<Argument> {
        let calls: Vec<Vec<Argument>> = (0..count.max(1)).map(|_| self.call(kernel, 1)).collect();
        as_arrays(kernel, &calls, count, (order, samebits_types::U64), 0)
    }

    /// Calls of a random kernel, with buffers that are just large enough. They agree on each uniform
    /// parameter, so that they can be one call of its mapped form.
    pub(super) fn calls(
        &mut self,
        kernel: &Kernel,
        vscale: u32,
        count: usize,
    ) -> Vec<Vec<Argument>> {
        let (mut calls, bytes) = (Vec::<Vec<Argument>>::new(), 192 + 64 * vscale as usize);
        for _ in 0..count {
            let lengths = self.lengths(kernel, MOST_ELEMENTS / 64);
            let argument = |(index, param): (usize, &Param)| match calls.first() {
                Some(first) if param.is_uniform() && !param.ty().is_array() => first[index].clone(),
                _ => self.argument(param, vscale, bytes, &lengths),
            };
            let call = kernel.params().iter().enumerate().map(argument).collect();
            calls.push(call);
        }
        calls
    }

    fn argument(
        &mut self,
        param: &Param,
        vscale: u32,
        bytes: usize,
        lengths: &Lengths,
    ) -> Argument {
        let ty = param.ty();
        if ty.is_array() {
            return self.array(param, lengths).into();
        } else if ty.element().pointer().is_some() {
            return Argument::Buffer(self.buffer(bytes));
        }
        Value::from_bits(ty.element(), (0..ty.lanes_at(vscale)).map(|_| self.lane(param))).into()
    }

    /// Floats of each width, in both byte orders.
    fn buffer(&mut self, size: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(size);
        while bytes.len() < size {
            let element =
                [F16.into(), F32.into(), F32.into(), F64.into(), BOOL][self.0.random_range(0..5)];
            let is_big: bool = self.0.random();
            for _ in 0..8 / element.size() {
                let lane = &mut self.bits(element).to_le_bytes()[..element.size() as usize];
                if is_big {
                    lane.reverse();
                }
                bytes.extend_from_slice(lane);
            }
        }
        bytes
    }
}
