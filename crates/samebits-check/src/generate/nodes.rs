//! Random pure nodes.

use rand::RngExt;
use samebits_fpenv::{Overflow, Rounding};
use samebits_graph::{Attr, Expr, Literal, Op};
use samebits_types::{BOOL, Poly, ScalarIntMode, Type, U8, U16, U32, U64};

use super::{Builder, Features, inputs};

impl<'g> Builder<'g> {
    fn table(&mut self, ty: Type, count: usize) -> Attr {
        Attr::Table((0..count).map(|_| inputs::bits(&mut self.rng, ty.element())).collect())
    }

    pub(super) fn constant(&mut self, ty: Type) -> Expr<'g> {
        let identities =
            ty.element().float().map(|format| [0, format.one(), format.one(), format.negate(0)]);
        let bits = match identities.filter(|_| self.one_in(2)) {
            Some(identities) => self.pick(&identities),
            None => inputs::bits(&mut self.rng, ty.element()),
        };
        self.graph.constant(ty, Literal::Bits(bits))
    }

    /// The last value of type `ty`, or one that is made from some other value.
    pub(super) fn latest(&mut self, ty: Type) -> Expr<'g> {
        if let Some(&found) = self.pool.iter().rev().find(|value| value.ty() == ty) {
            return found;
        }
        let other = self.pick(&self.pool.clone());
        self.converted(other, ty)
    }

    pub(super) fn converted(&mut self, other: Expr<'g>, ty: Type) -> Expr<'g> {
        let mut other = self.fitted(other, ty);
        if other.ty().is_vector() && !other.ty().same_shape(ty) {
            other = other.extract(other.element(), 0);
        }
        if ty.is_array() {
            other = other.broadcast(ty);
        } else if ty.is_vector() && !other.ty().is_vector() {
            other = other.splat(ty);
        }
        let made = match ty.element() {
            element if element == other.element() => other,
            BOOL => other.equals(self.constant(other.ty())),
            element => other.cast(element),
        };
        self.legal(made).unwrap_or_else(|| self.constant(ty))
    }

    pub(super) fn value(&mut self, ty: Type) -> Expr<'g> {
        let same: Vec<Expr<'g>> =
            self.pool.iter().copied().filter(|value| value.ty() == ty).collect();
        match self.rng.random_range(0..8) {
            0 | 1 => self.constant(ty),
            2..5 if !same.is_empty() => self.pick(&same),
            _ => self.latest(ty),
        }
    }

    /// Adds a node to the pool, unless several ops that it draws do not fit their types.
    pub(super) fn grow(&mut self) {
        const COMMON: [Op; 8] = [
            Op::Add,
            Op::Mul,
            Op::Mul,
            Op::Canonicalize,
            Op::Cast,
            Op::Select,
            Op::Lt,
            Op::Bitcast,
        ];
        let node = (0..4).find_map(|_| {
            if self.has_arrays && self.one_in(2) {
                return self.array_node();
            }
            if self.has_reals() && self.one_in(8) {
                let node = if self.one_in(3) { self.nan_source() } else { self.choices() };
                return node.and_then(|node| self.legal(node));
            }
            if self.one_in(4) {
                return self.idiom().and_then(|node| self.legal(node));
            }
            let (op, ty) =
                (if self.one_in(4) { self.pick(&COMMON) } else { self.pick(Op::ALL) }, self.ty());
            self.node(op, ty).and_then(|node| self.legal(node))
        });
        self.pool.extend(node);
    }

    fn node(&mut self, op: Op, ty: Type) -> Option<Expr<'g>> {
        let (element, other) = (ty.element(), self.ty());
        let (scalar, lanes) = (Type::from(element), ty.lanes_at(1));
        let (operands, attr) = match op {
            _ if op.is_math() && !self.features.contains(Features::MATH) => return None,
            Op::PowInt => (vec![ty, ty.with_element(self.pick(ScalarIntMode::ALL))], Attr::None),
            _ if op.is_homogeneous() => (vec![ty; op.arity()], Attr::None),
            _ if op.is_comparison() => {
                return self.graph.try_apply(op, &[self.value(ty), self.value(ty)]).ok();
            }
            Op::Select => (
                vec![if self.one_in(4) { BOOL.into() } else { ty.with_element(BOOL) }, ty, ty],
                if self.one_in(3) { Attr::Rare } else { Attr::None },
            ),
            Op::Cast | Op::CastSat => (vec![ty.with_element(other.element())], Attr::None),
            Op::CastRounded => {
                let overflow = self.pick(&[Overflow::Plain, Overflow::Saturate]);
                (
                    vec![ty.with_element(other.element())],
                    Attr::Rounding(self.pick(&Rounding::DIRECTIONS), overflow),
                )
            }
            Op::CastStochastic => {
                (vec![ty.with_element(other.element()), ty.with_element(U32)], Attr::None)
            }
            // A target that lists `bitcast` has these too, but its back end need only expect them from lowering.
            Op::ToWord | Op::FromWord if self.is_narrowed() => return None,
            Op::FromWord => (vec![ty.with_element(self.pick(&[U16, U32, U64]))], Attr::None),
            Op::ToWord => (vec![ty.with_element(other.element())], Attr::None),
            Op::Bitcast => return self.bitcast(ty),
            Op::Call => return self.call(ty),
            Op::Lookup => {
                let count = self.rng.random_range(1..20);
                (vec![ty.with_element(self.pick(ScalarIntMode::ALL))], self.table(ty, count))
            }
            Op::ConstVector => (Vec::new(), self.table(ty, lanes)),
            Op::Poly if self.features.contains(Features::SCALABLE) => (
                Vec::new(),
                Attr::Poly(Poly::new([(); 2].map(|()| self.rng.random_range(-9..200)))),
            ),
            Op::Vscale if self.features.contains(Features::SCALABLE) => (Vec::new(), Attr::None),
            Op::Splat | Op::Series => (vec![scalar; op.arity()], Attr::None),
            Op::FirstLanes if ty.is_vector() => {
                return Some((self.value(U8.into()).cast(U64) & 31).first_lanes(ty));
            }
            Op::Any | Op::All => {
                return self.graph.try_apply(op, &[self.value(ty.with_element(BOOL))]).ok();
            }
            Op::Shuffle => (
                vec![ty; 2],
                Attr::Table(
                    (0..lanes).map(|_| self.rng.random_range(0..2 * lanes as u64)).collect(),
                ),
            ),
            Op::Extract | Op::Insert => {
                let half = if ty.is_scalable() && lanes > 2 && self.one_in(2) {
                    Type::scalable
                } else {
                    Type::fixed
                };
                let part = half(element, lanes as u32 / 2)
                    .ok()
                    .filter(|_| self.one_in(2))
                    .unwrap_or(scalar);
                let room = (ty.lanes() - part.lanes()).coefficients();
                let offset =
                    Attr::Poly(Poly::new(room.map(|most| self.rng.random_range(0..=most.max(0)))));
                let whole = self.value(ty);
                let part = self.graph.try_node(Op::Extract, part, &[whole], offset.clone()).ok()?;
                return if op == Op::Extract && !part.ty().is_vector() {
                    Some(part)
                } else {
                    self.graph.try_node(Op::Insert, ty, &[self.value(ty), part], offset).ok()
                };
            }
            _ => return None,
        };
        let operands: Vec<Expr<'g>> = operands.into_iter().map(|ty| self.value(ty)).collect();
        self.graph.try_node(op, ty, &operands, attr).ok()
    }

    /// A call of a new subroutine, in all lanes or in some.
    fn call(&mut self, ty: Type) -> Option<Expr<'g>> {
        let other = ty.with_element(self.ty().element());
        let types = &[other, ty][self.below(2)..];
        let callee = self.subroutine(&Vec::from_iter(types.iter().map(|it| it.element())))?;
        let arguments = Vec::from_iter(types.iter().map(|&it| self.value(it)));
        let mask = self.one_in(2).then(|| self.value(ty.with_element(BOOL)));
        callee.call(&arguments, mask).ok()
    }

    /// A value of `ty` that has been through its bits, or through bytes in some order.
    fn bitcast(&mut self, ty: Type) -> Option<Expr<'g>> {
        let size = ty.element().is_number().then(|| ty.lanes_at(1) as u32 * ty.element().size())?;
        let x = self.value(ty);
        if self.features.contains(Features::VECTORS)
            && !ty.is_array()
            && size <= 16
            && self.one_in(2)
        {
            let bytes =
                if ty.is_scalable() { Type::scalable(U8, size) } else { Type::fixed(U8, size) }
                    .ok()?;
            let [first, second] = [(); 2].map(|()| self.order());
            return Some(x.bitcast_lanes(bytes, first).reverse().bitcast_lanes(ty, second));
        }
        let other = self.value(ty.with_element(ty.element().bits_type()));
        Some((x.to_bits() ^ other).bitcast(ty.element()))
    }
}
