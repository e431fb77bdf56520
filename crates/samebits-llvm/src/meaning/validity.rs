//! What makes an access undefined, apart from being outside its object. Only a model needs this.

use samebits_graph::Expr;
use samebits_types::I64;

use super::Builder;
use super::address::{NOWHERE, PAGE};
use super::lanes::Lanes;
use super::logic::{and, like, nonzero, not, or, resized};
use super::memory::{Place, Pointer};
use crate::syntax::attributes::Promises;
use crate::{Read, Role};

impl<'g> Builder<'g> {
    /// How many bytes into its object `place` is, as an `i64`.
    pub(super) fn offset_of(&self, place: Place<'g>) -> Expr<'g> {
        let offset = self.graph.constant(I64, place.offset);
        place.index.map_or(offset, |(index, stride)| index * stride + offset)
    }

    /// The places of `pointer`, in a model.
    fn modelled_places(&self, pointer: &Pointer<'g>) -> Vec<Place<'g>> {
        pointer.iter().copied().filter(|_| self.role.is_some()).collect()
    }

    /// Whether `place` lacks this alignment. A survey notes that its buffer needs it.
    fn is_misaligned(&mut self, place: Place<'g>, alignment: u64) -> Expr<'g> {
        let object = &self.objects[place.object];
        if let (Some(survey), Some(number)) = (&mut self.survey, object.surveyed) {
            survey.buffers[number].alignment = survey.buffers[number].alignment.max(alignment);
        }
        let (low_bits, varying) = (alignment.saturating_sub(1), place.index.map_or(0, |it| it.1));
        let base = if object.is_shared { object.address as i64 } else { 0 };
        let is_short = object.alignment.is_some_and(|own| own < alignment);
        if is_short || self.role.is_none() || (base | place.offset | varying) as u64 & low_bits == 0
        {
            return like(place.applies, is_short.into());
        }
        let address = self.offset_of(place) + base;
        self.folded(nonzero(address & like(address, low_bits)))
    }

    /// An access at `pointer` promises this alignment.
    pub fn check_alignment(&mut self, pointer: &Pointer<'g>, alignment: u64) {
        for &place in pointer.iter() {
            let is_misaligned = self.is_misaligned(place, alignment);
            self.forbid(and(place.applies, is_misaligned));
        }
    }

    /// `pointer`, which is held to what its attributes promise.
    pub fn hold_pointer(&mut self, pointer: &Pointer<'g>, promises: &Promises) -> Pointer<'g> {
        let (mut places, mut is_placed) = (pointer.to_vec(), like(self.reached, 0));
        for place in &mut places {
            let is_sound = self.keeps(*place, promises);
            if self.role.is_some() {
                place.applies = and(place.applies, is_sound);
                is_placed = or(is_placed, place.applies);
            }
        }
        if promises.is_defined {
            self.forbid(not(is_placed));
        }
        if places.iter().map(|it| it.applies).eq(pointer.iter().map(|it| it.applies)) {
            pointer.clone()
        } else {
            places.into()
        }
    }

    fn keeps(&mut self, place: Place<'g>, promises: &Promises) -> Expr<'g> {
        if place.object == NOWHERE {
            // Of a number that is not known, a replacement may rely on metadata that is not read.
            let is_judged = place.index.is_none() || self.role == Some(Role::Original);
            return match promises.is_not_null && is_judged {
                true => self.folded(nonzero(self.offset_of(place))),
                false => like(place.applies, 1),
            };
        }
        let is_aligned = not(self.is_misaligned(place, promises.alignment));
        if promises.readable == 0 {
            return is_aligned;
        }
        self.survey_extent(place, promises.readable);
        let is_inside = match self.objects[place.object].size.checked_sub(promises.readable) {
            Some(last) => self.folded(self.offset_of(place).to_bits().le(last)),
            None => like(place.applies, 0),
        };
        and(is_aligned, is_inside)
    }

    /// The result of `getelementptr inbounds`, which is poison unless it is in its object or at its end.
    pub fn in_bounds(&mut self, pointer: Pointer<'g>) -> Pointer<'g> {
        pointer.iter().for_each(|&place| _ = self.survey_extent(place, 0));
        if self.role.is_none() {
            return pointer;
        }
        let bounded = |&place: &Place<'g>| {
            let size = self.objects[place.object].size;
            let is_inside = match place.index {
                // Nothing is known of the object that a number points into.
                _ if place.object == NOWHERE => like(place.applies, 1),
                None => like(place.applies, (place.offset as u64 <= size).into()),
                Some(_) => self.offset_of(place).to_bits().le(size),
            };
            Place { applies: and(place.applies, is_inside), ..place }
        };
        pointer.iter().map(bounded).collect()
    }

    /// `getelementptr inbounds` is also poison if `index` elements of `size` bytes are more than an offset holds.
    pub fn without_overflow(
        &mut self,
        pointer: Pointer<'g>,
        index: Lanes<'g>,
        size: u64,
    ) -> Read<Pointer<'g>> {
        if self.role.is_none() || size <= 1 {
            return Ok(pointer);
        }
        let most = (self.address_type().mask() >> 1) / size;
        let fits = self.folded(resized(index.signed(), I64).abs().to_bits().le(most));
        self.restricted(&pointer, fits)
    }

    /// The result of `getelementptr nuw`, which is poison if `index` elements of `size` bytes go past the last address.
    /// Where that depends on a made-up address, it is poison only in an original.
    pub fn forwards(
        &mut self,
        pointer: Pointer<'g>,
        index: Lanes<'g>,
        size: u64,
    ) -> Read<Pointer<'g>> {
        let last = self.address_type().mask();
        let most = match self.role {
            None => return Ok(pointer),
            Some(Role::Original) => last >> 3,
            Some(_) => last.saturating_sub(PAGE),
        };
        let is_forwards =
            self.folded((resized(index.signed(), I64).to_bits() & last).le(most / size));
        self.restricted(&pointer, is_forwards)
    }

    /// A pointer that is made from a number has no known object. An original keeps the promises of `getelementptr` only if it
    /// does not move, or stays well within the addresses.
    pub fn without_wrapping(
        &mut self,
        base: &Pointer<'g>,
        pointer: Pointer<'g>,
    ) -> Read<Pointer<'g>> {
        if self.role != Some(Role::Original) || base.iter().all(|place| place.object != NOWHERE) {
            return Ok(pointer);
        }
        let [from, to] = [base, &pointer].map(|it| self.address_of(it).value);
        let is_sound = self.folded(or(from.equals(to), and(from.gt(0), to.gt(0))));
        self.restricted(&pointer, is_sound)
    }

    /// The two blocks of a `memcpy` must be the same or apart.
    pub fn check_overlap(&mut self, to: &Pointer<'g>, from: &Pointer<'g>, size: u64) -> Read<()> {
        self.spend((to.len() * from.len()) as u64)?;
        for target in self.modelled_places(to) {
            for &source in from.iter().filter(|source| source.object == target.object) {
                let gap = (self.offset_of(target) - self.offset_of(source)).abs().to_bits();
                let overlaps = gap.differs(0) & gap.lt(size);
                self.forbid(and(and(target.applies, source.applies), overlaps));
            }
        }
        Ok(())
    }

    /// After `llvm.lifetime.start` the object is alive, and holds nothing. After `llvm.lifetime.end` a
    /// load from it is poison, and a store to it is undefined.
    pub fn mark_lifetime(&mut self, pointer: &Pointer<'g>, is_start: bool) -> Read<()> {
        let is_local = pointer.iter().all(|place| !self.objects[place.object].is_shared);
        self.require(is_local, "a lifetime of the caller's memory is not supported")?;
        for place in self.modelled_places(pointer) {
            let (happens, object) =
                (and(self.reached, place.applies), &mut self.objects[place.object]);
            object.is_dead = if is_start {
                and(object.is_dead, not(happens))
            } else {
                or(object.is_dead, happens)
            };
            // On a path that goes round this, the bytes are still needed.
            if is_start && happens == object.exists {
                object.bytes.clear();
            }
        }
        Ok(())
    }

    /// Whether `pointer` is in an object whose lifetime has ended.
    pub(super) fn is_dead(&self, pointer: &Pointer<'g>) -> Expr<'g> {
        let is_dead = |place: &Place<'g>| and(place.applies, self.objects[place.object].is_dead);
        pointer.iter().map(is_dead).fold(like(self.reached, 0), or)
    }
}
