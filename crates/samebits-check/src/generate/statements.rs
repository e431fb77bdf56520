//! Random accesses, branches and loops.

use rand::RngExt;
use samebits_graph::{Access, AccessFlags, Address, Error, Expr, Metadata, Slot};
use samebits_types::{BOOL, ScalarIntMode, Type, U8};

use super::{Builder, Features};

const MAX_DEPTH: usize = 2;

impl<'g> Builder<'g> {
    pub(super) fn block(&mut self, depth: usize) -> Result<(), Error> {
        let controls = self.features.contains(Features::CONTROL) && depth < MAX_DEPTH;
        for _ in 0..if depth == 0 { self.size } else { 1 + self.size / 4 } {
            match self.rng.random_range(0..30) {
                0 if controls => self.branch(depth)?,
                1 if controls => self.for_loop(depth)?,
                2..7 if !self.buffers.is_empty() => self.global_access()?,
                7 if !self.buffers.is_empty() => self.slot()?,
                8 if !self.buffers.is_empty() && self.has_reals() => self.adjacent_stores()?,
                _ => self.grow(),
            }
        }
        Ok(())
    }

    /// Builds a nested block, and gives values of `types` from it.
    fn nested(
        &mut self,
        depth: usize,
        inputs: &[Expr<'g>],
        types: &[Type],
        may_return: bool,
    ) -> Result<Vec<Expr<'g>>, Error> {
        let outer = self.pool.len();
        self.pool.extend(inputs);
        self.block(depth + 1)?;
        let values = types.iter().map(|&ty| self.value(ty)).collect();
        if may_return && self.one_in(4) {
            self.graph.ret(&self.returned())?;
        }
        self.pool.truncate(outer);
        Ok(values)
    }

    fn branch(&mut self, depth: usize) -> Result<(), Error> {
        let condition = self.value(BOOL.into());
        let Some(condition) = self.legal(condition) else { return Ok(()) };
        let (types, mut open) = ([self.ty(), self.ty()], self.graph.open_if(condition)?);
        let if_true = self.nested(depth, &[], &types, true)?;
        let may_return = !self.graph.has_returned();
        open.otherwise()?;
        let if_false = self.nested(depth, &[], &types, may_return)?;
        self.pool.extend(open.close(&if_true, &if_false)?);
        Ok(())
    }

    fn for_loop(&mut self, depth: usize) -> Result<(), Error> {
        let (int, types) = (self.pick(ScalarIntMode::ALL), [self.ty(), self.ty()]);
        let start = self.pick(&[0, int.min_value(), int.max_value() - 3]);
        let (start, step) = (
            self.graph.constant(int, start),
            self.graph.constant(int, self.rng.random_range(0..8) / 3 + i32::from(!self.one_in(8))),
        );
        let count = if self.one_in(2) { self.value(int.into()) & 3 } else { start.literal(3) };
        let Some(end) = self.legal(start + count) else { return Ok(()) };
        let initial = types.map(|ty| self.value(ty));
        let open = self.graph.open_loop(start, end, step, &initial)?;
        let may_return = self.one_in(3);
        let next =
            self.nested(depth, &[open.carried(), &[open.index()]].concat(), &types, may_return)?;
        self.pool.extend(open.close(&next)?);
        Ok(())
    }

    fn global_access(&mut self) -> Result<(), Error> {
        let (ty, alignment, buffer) =
            (self.ty(), self.pick(&[1, 2, 4, 8, 8, 16]), self.pick(&self.buffers.clone()));
        let mut flags =
            AccessFlags::from_bits_truncate(self.rng.random::<u8>() & self.rng.random::<u8>());
        let is_masked = self.one_in(4);
        if is_masked || alignment < 8 || !matches!(ty.size().to_constant(), Some(4 | 8)) {
            flags -= AccessFlags::ATOMIC;
        }
        let mut access =
            Access::default().with_order(self.order()).with_alignment(alignment).with_flags(flags);
        if self.one_in(8) {
            access = access.with_metadata(Metadata::new(120, true, ["endian(host)", "*/ \"\n"]));
        }
        let pointer = buffer + (self.value(U8.into()) & 7) * alignment;
        let mut address = Address::new(self.legal(pointer).unwrap_or(buffer), access);
        if is_masked {
            let mask = self.value(ty.with_element(BOOL));
            address.mask = self.legal(mask);
        }
        if self.one_in(2) {
            self.graph.store(self.value(ty), address)
        } else {
            self.graph.load(ty, address).map(|value| self.pool.push(value))
        }
    }

    /// Fills a slot, overwrites some of it, and reads it back.
    fn slot(&mut self) -> Result<(), Error> {
        let ty = self.ty();
        let slot = self.graph.add_slot(Slot::new(ty.size() * 2, self.pick(&[8, 32]))?);
        let (element, second) =
            (Type::from(ty.element()), self.graph.poly(samebits_types::U64, ty.size()));
        let at = |pointer| Address::new(pointer, Access::default());
        let overwritten = self.pick(&[slot, slot + second, slot + element.element().size()]);
        if self.legal(overwritten).and(self.legal(slot + second)).is_none() {
            return Ok(());
        }
        for (pointer, ty) in [(slot, ty), (slot + second, ty), (overwritten, element)] {
            self.graph.store(self.value(ty), at(pointer))?;
        }
        for pointer in [slot, slot + second] {
            self.pool.push(self.graph.load(ty, at(pointer))?);
        }
        Ok(())
    }
}
