//! Forwarding a private store to a load.

use samebits_graph::{
    Access, AccessFlags, Block, Effect, Error, Expr, Graph, Kernel, Load, Statement, Store,
    Translation, Translator,
};
use samebits_types::{PRIVATE, Poly, PolyRange};

/// The stores that are remembered. It keeps the pass linear.
const MAX_KNOWN: usize = 64;

/// `kernel`, without the loads from private slots whose value is known: a store of the same type
/// *must* have had the same address at every vector length, and no store since *may* overlap it.
pub fn forward_stores(kernel: &Kernel) -> Result<Kernel, Error> {
    if kernel.slots().is_empty() {
        return Ok(kernel.clone());
    }
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let mut forwarding = Forwarding { kernel, places: kernel.slot_offsets(), known: Vec::new() };
    Translation::with_same_signature(kernel, &graph).finish(&mut forwarding)
}

#[derive(Clone, Copy)]
struct Stored<'g> {
    slot: usize,
    bytes: PolyRange<2, i64>,
    alignment: u32,
    value: Expr<'g>,
}

struct Forwarding<'k, 'g> {
    kernel: &'k Kernel,
    places: Vec<Option<(usize, Poly)>>,
    known: Vec<Stored<'g>>,
}

fn is_observable(access: &Access) -> bool {
    access.flags().intersects(AccessFlags::VOLATILE | AccessFlags::ATOMIC)
}

impl<'g> Forwarding<'_, 'g> {
    /// Forgets whatever `store` may overwrite, and gives its place if that is known.
    fn clobber(&mut self, store: &Store) -> Option<(usize, PolyRange<2, i64>)> {
        let Some((slot, offset)) = self.places[store.pointer.index()] else {
            self.known.retain(|_| self.kernel[store.pointer].ty() != PRIVATE.into());
            return None;
        };
        let bytes = PolyRange::new(offset, self.kernel[store.value].ty().size());
        self.known.retain(|stored| stored.slot != slot || !stored.bytes.maybe_overlaps(bytes));
        Some((slot, bytes))
    }

    fn value_of(&self, load: &Load) -> Option<Expr<'g>> {
        let (slot, offset) = self.places[load.pointer.index()]
            .filter(|_| load.mask.is_none() && !is_observable(&load.access))?;
        let ty = self.kernel[load.result].ty();
        // A load that promises more alignment could be at fault where the store was not.
        let is_same = |stored: &&Stored<'g>| {
            stored.slot == slot
                && stored.bytes.start().known_eq(offset)
                && stored.value.ty() == ty
                && load.access.alignment(ty.element()) <= stored.alignment
        };
        self.known.iter().find(is_same).map(|stored| stored.value)
    }
}

impl<'g> Translator<'g> for Forwarding<'_, 'g> {
    type Error = Error;

    fn statement(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Error> {
        match statement.effect() {
            Effect::Load(load) => {
                if let Some(value) = self.value_of(load) {
                    translation.values(self, &[load.pointer])?;
                    translation.define(&[value]);
                    return Ok(());
                }
            }
            Effect::Store(store) => {
                let value = translation.values(self, &[store.pointer, store.value])?[1];
                if let Some((slot, bytes)) = self
                    .clobber(store)
                    .filter(|_| store.mask.is_none() && !is_observable(&store.access))
                {
                    self.known.insert(
                        0,
                        Stored {
                            slot,
                            bytes,
                            alignment: store.access.alignment(value.element()),
                            value,
                        },
                    );
                    self.known.truncate(MAX_KNOWN);
                }
            }
            effect => {
                for inner in effect.blocks().into_iter().flat_map(|block| block.walk()) {
                    if let Effect::Store(store) = inner.effect() {
                        self.clobber(store);
                    }
                }
            }
        }
        translation.copy_statement(self, statement)
    }

    /// What a block stores is known only inside it.
    fn block(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        block: &Block,
    ) -> Result<Vec<Expr<'g>>, Error> {
        let outside = self.known.clone();
        let yields = translation.block(self, block)?;
        self.known = outside;
        Ok(yields)
    }
}
