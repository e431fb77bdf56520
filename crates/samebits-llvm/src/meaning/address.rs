//! Pointers as numbers. Each object has one address, which is made up from its name.

use std::hash::{DefaultHasher, Hash, Hasher};

use samebits_types::{BOOL, I64};

use super::Builder;
use super::lanes::{Data, Lanes};
use super::logic::{not, or, pick, resized};
use super::memory::{Place, Pointer};

/// The object of `null`, and of every number that is in no other. It has no bytes.
pub(super) const NOWHERE: usize = 0;
pub(super) const PAGE: u64 = 4096;

impl<'g> Builder<'g> {
    /// The integer that is as wide as a pointer.
    pub fn address_type(&self) -> Data {
        Data::int(8 * self.pointer_size.min(8) as u32)
    }

    /// It is the same in both functions of a pair, and leaves room for any offset that is tried.
    pub(super) fn address_for(&self, name: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        hasher.finish() & (self.address_type().mask() >> 2) & !(PAGE - 1) | PAGE
    }

    pub fn null(&self) -> Pointer<'g> {
        let applies = self.graph.constant(BOOL, true);
        [Place { applies, object: NOWHERE, offset: 0, index: None }].into()
    }

    /// `ptrtoint`. A pointer with no place is poison.
    pub fn address_of(&mut self, pointer: &Pointer<'g>) -> Lanes<'g> {
        let (mut address, mut is_placed) = (None, self.graph.constant(BOOL, false));
        for &place in pointer.iter() {
            let own = self.offset_of(place) + self.objects[place.object].address as i64;
            address = Some(address.map_or(own, |other| pick(place.applies, own, other)));
            is_placed = or(is_placed, place.applies);
            if let Some(survey) = &mut self.survey {
                survey.is_partial |= place.object != NOWHERE;
            }
        }
        let (data, address) = (self.address_type(), address.unwrap_or(self.graph.constant(I64, 0)));
        self.folded_lanes(Lanes::exact(data.wrap(address), data.width).poisoned(not(is_placed)))
    }

    /// `inttoptr`.
    pub fn pointer_at(&mut self, address: Lanes<'g>) -> Pointer<'g> {
        let address = self.folded_lanes(address);
        let applies = not(self.is_bad_in_address(address));
        let Some(address) = address.known() else {
            let index = Some((resized(address.unsigned(), I64), 1));
            return [Place { applies, object: NOWHERE, offset: 0, index }].into();
        };
        let is_inside = |&object: &usize| {
            address.wrapping_sub(self.objects[object].address) <= self.objects[object].size
        };
        let object = (0..self.objects.len()).find(is_inside).unwrap_or(NOWHERE);
        let offset = address.wrapping_sub(self.objects[object].address) as i64;
        [Place { applies, object, offset, index: None }].into()
    }
}
