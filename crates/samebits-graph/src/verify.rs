//! The rules that span statements. Those of one node or access are checked as it is built.

use std::collections::{BTreeMap, HashSet};

use samebits_types::{Extent, Layout, PRIVATE, Poly, ScalarMode, Type};

use crate::error::require;
use crate::scope::Scopes;
use crate::signature::check_name;
use crate::{Attr, Block, Effect, Error, Kernel, NodeId, Op};

pub(crate) fn verify(kernel: &Kernel) -> Result<(), Error> {
    check_name(kernel.name())?;
    let mut names = HashSet::new();
    for name in kernel.params().iter().map(|param| param.name()) {
        check_name(name)?;
        require!(names.insert(name), Signature, "there are two parameters named `{name}`");
    }
    check_lengths(kernel, &names)?;
    // Without nested blocks every value is in scope.
    if kernel.body.statements.iter().any(|statement| !statement.effect.blocks().is_empty()) {
        Scopes::of(kernel)?;
    }
    if kernel.attributes().layout() == Layout::Portable && !kernel.slots().is_empty() {
        SlotWidths { kernel, places: kernel.slot_offsets(), written: BTreeMap::new() }
            .block(kernel.body())?;
    }
    Ok(())
}

/// Each named length must be that of some parameter, and must not be one of their `names`.
fn check_lengths(kernel: &Kernel, names: &HashSet<&str>) -> Result<(), Error> {
    let lengths: HashSet<&str> = kernel.lengths().into_iter().collect();
    for name in kernel.lengths() {
        check_name(name)?;
        require!(!names.contains(name), Signature, "`{name}` names both a parameter and a length");
    }
    for node in &kernel.nodes {
        let own =
            if let Attr::Name(name) = *node.attr() { Some(Extent::Named(name)) } else { None };
        for extent in node.ty().extents().iter().chain(&own) {
            if let Extent::Named(name) = extent {
                require!(lengths.contains(name), Signature, "no parameter has the length `{name}`");
            }
        }
        require!(
            !(node.ty().is_array() && kernel.attributes().is_strict()),
            Strict,
            "a `strict` kernel cannot have arrays"
        );
    }
    Ok(())
}

impl Kernel {
    /// For each node that is a slot's address plus constants, the slot and the offset in bytes.
    pub fn slot_offsets(&self) -> Vec<Option<(usize, Poly)>> {
        let mut places: Vec<Option<(usize, Poly)>> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            places.push(match (node.op(), node.operands()) {
                (Op::Slot, _) => node.index().map(|slot| (slot, Poly::default())),
                (Op::Offset, &[base, bytes]) => places[base.index()].and_then(|(slot, offset)| {
                    Some((slot, offset.checked_add(self.known_integer(bytes)?)?))
                }),
                _ => None,
            });
        }
        places
    }

    /// The value of a constant, if it is an integer that does not wrap at any plausible vscale.
    fn known_integer(&self, id: NodeId) -> Option<Poly> {
        let (node, int) = (&self[id], self[id].ty().element().int()?);
        match (node.constant(), node.poly()) {
            (Some(bits), _) => Some(Poly::from(int.value_of(bits) as i64)),
            (_, Some(poly)) if node.op() == Op::Poly && int.bit_size() == 64 => Some(poly),
            _ => None,
        }
    }
}

/// Finds the loads that certainly read a slot at another width than it was written, and so would
/// see the machine's byte order. It looks at vscale 1; the interpreter catches the rest.
struct SlotWidths<'k> {
    kernel: &'k Kernel,
    places: Vec<Option<(usize, Poly)>>,
    /// By slot and start, the end and the lane type of what is known to have been stored last.
    written: BTreeMap<(usize, i64), (i64, ScalarMode)>,
}

impl SlotWidths<'_> {
    /// Gives whether the block may store to private memory.
    fn block(&mut self, block: &Block) -> Result<bool, Error> {
        let mut stores = false;
        for statement in &block.statements {
            match &statement.effect {
                Effect::Load(load) if load.mask.is_none() => {
                    self.load(load.pointer, self.kernel[load.result].ty())
                        .map_err(|error| error.at(statement))?;
                }
                Effect::Store(store) if self.kernel[store.pointer].ty() == PRIVATE.into() => {
                    self.store(store.pointer, self.kernel[store.value].ty(), store.mask.is_some());
                    stores = true;
                }
                effect => {
                    for inner in effect.blocks() {
                        if self.block(inner)? {
                            self.written.clear();
                            stores = true;
                        }
                    }
                }
            }
        }
        Ok(stores)
    }

    fn span(&self, pointer: NodeId, ty: Type) -> Option<(usize, i64, i64)> {
        let (slot, offset) = self.places[pointer.index()]?;
        Some((slot, offset.eval(&[0])?, offset.checked_add(ty.size())?.eval(&[0])?))
    }

    fn overlapping(
        &self,
        slot: usize,
        start: i64,
        end: i64,
    ) -> impl Iterator<Item = (i64, ScalarMode)> {
        let before_end = self.written.range((slot, i64::MIN)..(slot, end)).rev();
        before_end
            .take_while(move |(_, stored)| stored.0 > start)
            .map(|(key, stored)| (key.1, stored.1))
    }

    fn store(&mut self, pointer: NodeId, ty: Type, masked: bool) {
        let Some((slot, start, end)) = self.span(pointer, ty) else {
            return self.written.clear();
        };
        for (stale, _) in self.overlapping(slot, start, end).collect::<Vec<_>>() {
            self.written.remove(&(slot, stale));
        }
        if !masked {
            self.written.insert((slot, start), (end, ty.element()));
        }
    }

    fn load(&self, pointer: NodeId, ty: Type) -> Result<(), Error> {
        let Some((slot, start, end)) = self.span(pointer, ty) else { return Ok(()) };
        for (stored_at, stored) in self.overlapping(slot, start, end) {
            require!(
                stored.size() == ty.element().size()
                    && (start - stored_at) % i64::from(stored.size()) == 0,
                Access,
                "this reads {ty} at byte {start} of a private slot where {stored} was written at byte {stored_at}, which would show the machine's byte order; load {stored} and write `bitcast<T>(x, little)` or `bitcast<T>(x, big)`"
            );
        }
        Ok(())
    }
}
