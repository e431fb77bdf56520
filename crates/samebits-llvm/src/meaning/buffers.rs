//! The caller's memory: what pointer parameters and mutable globals point at.

use hashbrown::HashSet;
use samebits_graph::{Expr, Op};

use super::Builder;
use super::address::NOWHERE;
use super::lanes::{Data, Lanes};
use super::memory::{Leaf, Piece, Place, Pointer};
use crate::Read;
use crate::effects::Effects;
use crate::setting::{Buffer, Owner};

/// The elements of a buffer whose index is not known while reading.
const INDEXED_ELEMENTS: i64 = 8;

impl<'g> Builder<'g> {
    /// A buffer that holds the lanes of `contents`. In a survey it holds nothing, and grows with each access.
    pub fn add_buffer(
        &mut self,
        buffer: &Buffer,
        contents: Option<Lanes<'g>>,
    ) -> Read<Pointer<'g>> {
        let (size, count) = (buffer.element_size(), contents.map_or(0, |x| x.data().count()));
        let pointer = self.allocate(count as u64 * size, None)?;
        let address = match &buffer.owner {
            // It is no more aligned than the original needs.
            Owner::Parameter(number) => {
                self.address_for(number) & !(buffer.alignment - 1) | buffer.alignment
            }
            Owner::Global(name) => self.address_for(name),
        };
        let object = pointer[0].object;
        let lead = buffer.leading_elements() * size;
        (self.objects[object].address, self.objects[object].is_shared) =
            (address.wrapping_sub(lead), true);
        self.objects[object].is_constant = buffer.is_constant;
        self.objects[object].exists = pointer[0].applies;
        for (lane, x) in (0..count).zip(contents.into_iter().cycle()) {
            self.write(
                object,
                lane as u64 * size,
                Piece::of(buffer.element()),
                Leaf::Lanes(x.lane(lane)),
            );
        }
        if let Some(survey) = &mut self.survey {
            self.objects[object].surveyed = Some(survey.buffers.len());
            survey.buffers.push(buffer.clone());
        }
        self.moved(&pointer, lead as i64)
    }

    /// What each element of `buffer`, which is at `pointer`, holds now.
    pub fn contents(&mut self, buffer: &Buffer, pointer: &Pointer<'g>) -> Read<Vec<Lanes<'g>>> {
        let piece = Piece::of(buffer.element());
        let element =
            |at| self.read(pointer[0].object, at * piece.size, piece).map(|it| self.as_number(&it));
        (0..buffer.elements()).map(element).collect()
    }

    /// Notes the integer parameters that `x` depends on.
    pub fn survey_counts(&mut self, x: Expr<'g>) {
        let Some(survey) = &mut self.survey else { return };
        let (mut pending, seen): (_, &mut HashSet<_>) = (vec![x], &mut self.surveyed);
        while let Some(x) = pending.pop() {
            if !seen.insert(x.id()) {
                continue;
            } else if x.op() == Op::Param {
                survey.counts.extend(self.integers.iter().filter(|it| it.1 == x).map(|it| it.0));
            }
            pending.extend(x.operands());
        }
    }

    /// Notes the constants among integers that are compared, or that cut a count short.
    pub fn survey_limits(&mut self, operands: &[Lanes<'g>]) {
        let limits = operands.iter().filter(|x| !x.data().is_float()).filter_map(|x| x.known());
        self.survey.iter_mut().for_each(|survey| {
            survey.limits.extend(limits.clone().filter(|&it| it < u32::MAX.into()))
        });
    }

    /// Notes the buffers that a callee may access through the arguments `passed`.
    pub(super) fn survey_passed(
        &mut self,
        passed: &[Leaf<'g>],
        Effects { reads, writes }: Effects,
    ) {
        let Some(survey) = &mut self.survey else { return };
        for (at, leaf) in passed
            .iter()
            .enumerate()
            .filter(|it| reads.has_argument(it.0) || writes.has_argument(it.0))
        {
            let Leaf::Pointer(pointer) = leaf else { continue };
            for number in pointer.iter().filter_map(|place| self.objects[place.object].surveyed) {
                let buffer = &mut survey.buffers[number];
                (buffer.size, buffer.is_accessed) = (buffer.size.max(1), true);
                buffer.is_written |= writes.has_argument(at) && !buffer.is_constant;
            }
        }
    }

    /// Notes the `!tbaa` tag of the latest instruction.
    pub fn tag_accessed(&mut self, tag: &str) {
        let Some(survey) = &mut self.survey else { return };
        survey
            .accessed
            .iter()
            .for_each(|&number| _ = survey.buffers[number].tag.get_or_insert_with(|| tag.into()));
    }

    /// Notes that nothing else reaches what `pointer` points at.
    pub fn keep_apart(&mut self, pointer: &Pointer<'g>) {
        let Some(survey) = &mut self.survey else { return };
        let numbers = pointer.iter().filter_map(|place| self.objects[place.object].surveyed);
        numbers.for_each(|number| survey.buffers[number].may_overlap = false);
    }

    /// Notes the same of what the latest instruction accessed.
    pub fn keep_accessed_apart(&mut self) {
        let Some(survey) = &mut self.survey else { return };
        survey.accessed.iter().for_each(|&number| survey.buffers[number].may_overlap = false);
    }

    /// In a survey, makes the buffer of `place` hold `size` bytes there, and gives it.
    pub(super) fn survey_extent(&mut self, place: Place<'g>, size: u64) -> Option<&mut Buffer> {
        let number = self.objects[place.object].surveyed?;
        place.index.into_iter().for_each(|(index, _)| self.survey_counts(index));
        let reach =
            place.index.map_or(0, |(_, stride)| stride.max(size as i64) * (INDEXED_ELEMENTS - 1));
        let end = place.offset.saturating_add(reach).saturating_add(size as i64);
        let survey = self.survey.as_mut()?;
        survey.accessed.push(number);
        let buffer = &mut survey.buffers[number];
        buffer.size = buffer.size.max(end.max(0) as u64);
        if place.index.is_none() && buffer.is_parameter() {
            buffer.lead = buffer.lead.max(place.offset.min(0).unsigned_abs());
        }
        self.objects[place.object].size = buffer.size;
        Some(buffer)
    }

    /// Refuses an access that cannot be followed. In a survey it says whether this one is of a buffer, and notes it.
    pub(super) fn survey_access(
        &mut self,
        place: Place<'g>,
        piece: Piece,
        writes: bool,
    ) -> Read<bool> {
        let is_followed = place.object != NOWHERE || place.index.is_none();
        self.require(is_followed, "an access through a pointer that comes from the caller's memory, or from a number, is not supported")?;
        let element = piece.data.map_or(self.address_type(), Data::lane);
        let Some(buffer) = self.survey_extent(place, piece.size) else { return Ok(false) };
        buffer.is_written |= writes;
        buffer.is_accessed = true;
        if element.width >= 16 && element.width.is_power_of_two() {
            buffer.element.get_or_insert(element);
        }
        Ok(true)
    }

    /// A value of which a survey knows nothing.
    pub(super) fn unknown(&mut self, data: Data) -> Lanes<'g> {
        let name = format!("unknown{}", self.graph.node_count());
        Lanes::exact(self.graph.param(name, data.ty), data.width)
    }
}
