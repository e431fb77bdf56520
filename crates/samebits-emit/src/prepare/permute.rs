//! Small tables held in registers. An x86 permute reads one in a cycle or two, and a gather in dozens.

use samebits_graph::{Expr, Node, Op};
use samebits_types::{ByteOrder, Type, U32, U64};

use crate::Platform;

/// The most permutes that are still quicker than a gather.
const MOST_PERMUTES: usize = 4;

/// The entries that one permute chooses among, for a result of type `ty`. One of 512 bits reads two registers.
fn capacity(platform: &Platform, ty: Type) -> Option<usize> {
    let (size, bytes) = (ty.element().size(), ty.size().to_constant()?);
    let has_permute = match (size, bytes) {
        (4, 32) => platform.has("avx2"),
        (4 | 8, 32 | 64) => platform.has("avx512vl"),
        _ => false,
    };
    has_permute.then(|| ty.lanes_at(1) * if bytes == 64 { 2 } else { 1 })
}

/// Whether the `lookup` of a guarded kernel is one instruction. If so, its index is taken modulo the
/// length of its table.
pub(crate) fn is_permute(platform: &Platform, node: &Node) -> bool {
    node.table().is_some_and(|table| {
        let sizes = capacity(platform, node.ty()).map(|most| [node.ty().lanes_at(1), most]);
        sizes.is_some_and(|sizes| sizes.contains(&table.len()))
    })
}

/// A `lookup` whose index is in range, as permutes, if it is small enough.
pub(crate) fn split<'g>(platform: &Platform, lookup: Expr<'g>) -> Option<Expr<'g>> {
    let (ty, word) = (lookup.ty(), lookup.element().bits_type());
    let halves = Type::fixed(U32, 2 * ty.lanes_at(1) as u32)
        .ok()
        .filter(|_| word == U64 && !ty.is_scalable());
    let whole = capacity(platform, ty);
    let lanes = whole.or(halves.and_then(|halves| capacity(platform, halves)))?;
    let mut table =
        lookup.node().table().filter(|table| table.len() <= MOST_PERMUTES * lanes)?.to_vec();
    table.resize(table.len().next_power_of_two(), 0);
    let lanes =
        if whole.is_some() && table.len() <= ty.lanes_at(1) { ty.lanes_at(1) } else { lanes };
    let index = unmasked(lookup.operands()[0], table.len() as u64 - 1);
    let index = if index.element() == word.into() { index } else { index.cast(word) };
    let bits =
        in_registers(index, &table, lanes, &|part| match halves.filter(|_| whole.is_none()) {
            None => index.lookup(word, part),
            Some(halves) => by_halves(index, halves, part),
        });
    Some(if bits.ty() == ty { bits } else { bits.bitcast(ty.element()) })
}

/// Chooses among the parts of `table`, of `lanes` entries each, that `read` looks `index` up in.
fn in_registers<'g>(
    index: Expr<'g>,
    table: &[u64],
    lanes: usize,
    read: &dyn Fn(&[u64]) -> Expr<'g>,
) -> Expr<'g> {
    if table.len() <= lanes {
        return read(&table.repeat(lanes / table.len()));
    }
    let (first, second) = table.split_at(table.len() / 2);
    let [first, second] = [first, second].map(|part| in_registers(index, part, lanes, read));
    (index & (table.len() as u64 / 2)).equals(0).select(first, second)
}

/// AVX2 permutes only 32-bit lanes, so each half of an entry has a table of its own.
fn by_halves<'g>(index: Expr<'g>, halves: Type, table: &[u64]) -> Expr<'g> {
    let order = Some(ByteOrder::Little);
    let half = |shift: u32| {
        let words: Vec<u64> = table.iter().map(|bits| bits >> shift & U32.mask()).collect();
        index.bitcast_lanes(halves, order).lookup(U32, &words).bitcast_lanes(index.ty(), order)
    };
    let has_low = table.iter().any(|bits| bits & U32.mask() != 0);
    if has_low { half(32) << 32 | (half(0) & U32.mask()) } else { half(32) << 32 }
}

/// `index`, or what it was masked from if the mask kept the bits of `last`.
fn unmasked(index: Expr<'_>, last: u64) -> Expr<'_> {
    match index.operands()[..] {
        [x, mask]
            if index.op() == Op::And && mask.constant().is_some_and(|mask| mask & last == last) =>
        {
            x
        }
        _ => index,
    }
}
