//! Arbitrary values for a replacement, which its model derives from a seed that it is given.
//!
//! Each use of an `undef` may see another value. So an `undef` is drawn twice, and a node that depends
//! on one has a twin, which is the same node with the two draws swapped.

use std::cell::{Cell, RefCell};

use hashbrown::HashMap;
use samebits_graph::{Expr, Kernel, NodeId};
use samebits_types::{BOOL, Type, U32, U64};

use super::lanes::Data;
use super::logic::{nonzero, pick, resized, retyped};

/// The most constants of a function that are drawn on purpose.
const MAX_CONSTANTS: usize = 16;
/// Odd multipliers: the first bits of the fractions of the golden ratio, √3 and √11.
const MIXERS: [u32; 3] = [0x9e37_79b9, 0xbb67_ae85, 0x510e_527f];

pub struct Draws<'g> {
    seed: Expr<'g>,
    constants: Vec<u64>,
    count: Cell<u32>,
    twins: RefCell<HashMap<NodeId, Expr<'g>>>,
}

/// The constants of `kernel`, sign-extended. A draw that is one of them may decide a comparison.
pub fn constants_of(kernel: &Kernel) -> Vec<u64> {
    let extended =
        |bits, ty: Type| ty.element().int().map_or(bits, |int| int.value_of(bits) as u64);
    let constants =
        kernel.nodes().filter_map(|(_, node)| Some(extended(node.constant()?, node.ty())));
    constants.take(MAX_CONSTANTS).collect()
}

impl<'g> Draws<'g> {
    /// `seed` is a `u32`.
    pub fn new(seed: Expr<'g>, constants: Vec<u64>) -> Self {
        Self { seed, constants, count: Cell::new(0), twins: RefCell::default() }
    }

    fn next(&self) -> u32 {
        self.count.replace(self.count.get().wrapping_add(1))
    }

    fn hash(&self, number: u32, shape: Type) -> Expr<'g> {
        let key = self.seed + number.wrapping_mul(MIXERS[0]);
        let keys = if shape.is_vector() { key.series(MIXERS[2], shape) } else { key };
        let mixed = MIXERS[1..].iter().fold(keys, |x, &mixer| (x ^ x >> 16) * mixer);
        mixed ^ mixed >> 16
    }

    /// Fresh `u32`s with the lanes of `shape`.
    pub fn random(&self, shape: Type) -> Expr<'g> {
        self.hash(self.next(), shape)
    }

    /// A fresh scalar `bool`. Up to 32 share a hash.
    pub fn coin(&self) -> Expr<'g> {
        let number = self.next();
        nonzero(self.hash(!(number / 32), U32.into()) & (1u32 << (number % 32)))
    }

    /// Any value of `data`. Three in four are edge cases, where poison and undefined behaviour are.
    pub fn value(&self, data: Data) -> Expr<'g> {
        let (int, random) = (data.as_int(), self.random(data.ty));
        if int.ty.element() == BOOL {
            return nonzero(random & 1);
        }
        let sign = 1 << (data.width - 1);
        let mut edges = vec![0, 0, 1, u64::MAX, sign, sign - 1];
        if let Some(format) = data.format() {
            edges.extend([format.one(), format.exponent_mask(), format.exponent_mask() | sign]);
        }
        edges.extend(self.constants.iter().flat_map(|&bits| [bits, bits.wrapping_neg()]));
        edges.iter_mut().for_each(|bits| *bits = int.held(*bits));
        let edge = (((random >> 16) * edges.len() as u32) >> 16).lookup(int.ty.element(), &edges);
        let mut any = self.random(data.ty);
        if data.width > 32 {
            any = resized(any, U64) << 32 | resized(self.random(data.ty), U64);
        }
        retyped(pick(nonzero(random & 3), edge, int.wrap(any)), data.ty.element())
    }

    /// A value of `data` whose twin is another.
    pub fn undef(&self, data: Data) -> Expr<'g> {
        let [value, twin] = [(); 2].map(|()| self.value(data));
        self.twins.borrow_mut().extend([(value.id(), twin), (twin.id(), value)]);
        value
    }

    /// `x`, or any value where it `is_poison`. Every use sees the same, so it is its own twin.
    pub fn frozen(&self, x: Expr<'g>, is_poison: Expr<'g>, data: Data) -> Expr<'g> {
        // Unlike `pick`, this always makes a new node.
        let frozen = is_poison.select(self.value(data), x);
        self.twins.borrow_mut().insert(frozen.id(), frozen);
        frozen
    }

    /// Another value that a use of `x` may see.
    pub fn twin(&self, x: Expr<'g>) -> Expr<'g> {
        let (mut twins, mut pending) = (self.twins.borrow_mut(), vec![x]);
        while let Some(&node) = pending.last() {
            let (operands, waiting) = (node.operands(), pending.len());
            if !twins.contains_key(&node.id()) {
                pending.extend(operands.iter().filter(|it| !twins.contains_key(&it.id())));
                if pending.len() > waiting {
                    continue;
                }
                let swapped: Vec<_> = operands.iter().map(|it| twins[&it.id()]).collect();
                let twin = if swapped == *operands { node } else { node.with_operands(&swapped) };
                twins.insert(node.id(), twin);
                twins.entry(twin.id()).or_insert(node);
            }
            pending.pop();
        }
        twins[&x.id()]
    }
}
