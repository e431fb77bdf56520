//! Keeping variables in slots, where carrying them would cost depth × variables.
//!
//! A variable that is assigned under 200 nested blocks is a result of all 200. A function that carries
//! too many values for its length is read a second time, with such variables in private slots. Then an
//! assignment is one store and a use is one load, at any depth.

use hashbrown::{HashMap, HashSet};
use samebits_graph::{Access, Address, Expr, Slot};
use samebits_types::Type;

use super::Parser;
use super::variables::Binding;
use samebits_source::{At, Fault, Span};

/// A function may carry this many values, and this many more for each statement. Printed text assigns
/// every value that it carries, so it is always read back as the same kernel.
const FREE_CARRIED: usize = 4096;
const CARRIED_PER_STATEMENT: usize = 4;

/// Where the variables of a function are kept.
pub(super) enum Storage<'s, 'g> {
    /// As values. It has how many more may be carried, and is `None` once too many have been.
    Values(Option<usize>),
    /// Those in `names` are in slots. A variable may change its type, and has a slot for each.
    Slots { names: HashSet<&'s str>, slots: HashMap<(&'s str, Type), Expr<'g>> },
}

impl Default for Storage<'_, '_> {
    fn default() -> Self {
        Self::Values(Some(FREE_CARRIED))
    }
}

impl Storage<'_, '_> {
    pub fn count_statement(&mut self) {
        if let Self::Values(Some(left)) = self {
            *left += CARRIED_PER_STATEMENT;
        }
    }

    /// Counts the values that a loop or a branch carries. It fails to end the first reading.
    pub fn count_carried(&mut self, count: usize, span: Span) -> Result<(), Fault> {
        if let Self::Values(left) = self {
            *left = left.and_then(|left| left.checked_sub(count));
        }
        if self.needs_slots() { Err(span.fault("too many values are carried")) } else { Ok(()) }
    }

    pub fn needs_slots(&self) -> bool {
        matches!(self, Self::Values(None))
    }
}

impl<'s, 'g> Parser<'s, 'g> {
    /// The value of the variable `name` here, if it has one.
    pub(super) fn read(&self, name: &str, span: Span) -> Result<Option<Expr<'g>>, Fault> {
        match self.variables.get(name) {
            Some(Binding::Slot(slot, ty)) => {
                self.graph.load(ty, Address::new(slot, Access::default())).map(Some).at(span)
            }
            other => Ok(other.and_then(Binding::value)),
        }
    }

    pub(super) fn write(
        &mut self,
        name: &'s str,
        value: Expr<'g>,
        span: Span,
    ) -> Result<(), Fault> {
        let ty = value.ty();
        match &mut self.storage {
            // Memory cannot hold a pointer or an array.
            Storage::Slots { names, slots }
                if names.contains(name) && ty.element().pointer().is_none() && !ty.is_array() =>
            {
                let new_slot = || self.graph.add_slot(Slot::for_type(ty));
                let slot = *slots.entry((name, ty)).or_insert_with(new_slot);
                self.graph.store(value, Address::new(slot, Access::default())).at(span)?;
                // A binding that stays as it was gives the enclosing blocks nothing to merge.
                if self.variables.get(name).map(Binding::ty) != Some(ty) {
                    self.variables.set(name, Binding::Slot(slot, ty));
                }
            }
            _ => self.variables.set(name, Binding::Value(value)),
        }
        Ok(())
    }
}
