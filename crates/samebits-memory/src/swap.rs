//! Swapping the bytes of each lane, on integers.

use samebits_graph::{Address, Expr, Op};
use samebits_types::{ByteOrder, ScalarMode};

/// `address`, stating this order.
pub(crate) fn stated(mut address: Address<'_>, order: impl Into<Option<ByteOrder>>) -> Address<'_> {
    address.access = address.access.with_order(order.into());
    address
}

/// The integers on which lanes of `element` are swapped.
pub(crate) fn carrier(element: ScalarMode) -> ScalarMode {
    if element.float().is_some() { element.bits_type().into() } else { element }
}

/// `x` as lanes of `element`, which has their size.
pub(crate) fn retyped(x: Expr<'_>, element: ScalarMode) -> Expr<'_> {
    if x.element() == element { x } else { x.bitcast(element) }
}

/// What `x` is a swap of, if it is one.
pub(crate) fn unswapped(mut x: Expr<'_>) -> Option<Expr<'_>> {
    while x.op() == Op::Bitcast && x.node().is_lanewise() {
        x = x.operands()[0];
    }
    (x.op() == Op::Bswap).then(|| x.operands()[0])
}

/// `x` swapped, as integers. Two swaps cancel.
pub(crate) fn swapped(x: Expr<'_>) -> Expr<'_> {
    match x.element().size() {
        1 => x,
        _ => unswapped(x).unwrap_or_else(|| retyped(x, carrier(x.element())).bswap()),
    }
}
