//! What a declared function sees of the buffers, and what it writes to them.

use samebits_graph::Expr;

use super::Builder;
use super::lanes::{Data, Lanes};
use super::logic::{and, is_zero, like, or, retyped};
use super::memory::{Leaf, Piece, Pointer};
use crate::Read;
use crate::effects::Reach;
use crate::setting::{Buffer, Calls};

/// A callee is shown a buffer if that has no more elements, or no more over all its calls.
const MAX_SEEN: u64 = 16;
const MAX_SEEN_IN_ALL: u64 = 256;

/// A buffer whose contents may change.
pub struct Exposed<'g> {
    pub buffer: Buffer,
    pointer: Pointer<'g>,
    initial: Vec<Lanes<'g>>,
}

impl<'g> Builder<'g> {
    /// Lets callees reach `buffer`, which is at `pointer` and is not yet written.
    pub fn expose(&mut self, buffer: &Buffer, pointer: Pointer<'g>) -> Read<()> {
        let initial = self.contents(buffer, &pointer)?;
        self.exposed.push(Exposed { buffer: buffer.clone(), pointer, initial });
        Ok(())
    }

    /// The exposed buffers that a callee is shown.
    pub(super) fn visible_to(&self, calls: Calls) -> Vec<usize> {
        let reads = calls.effects.reads;
        let is_visible = |&at: &usize| {
            let buffer = &self.exposed[at].buffer;
            let count = buffer.elements();
            (reads.has_arguments() || (reads.has_other() && buffer.may_overlap))
                && (count <= MAX_SEEN || count * calls.most.max(1) as u64 <= MAX_SEEN_IN_ALL)
        };
        (0..self.exposed.len()).filter(is_visible).collect()
    }

    /// Whether a call with the arguments `passed` reaches an exposed buffer.
    fn reaches(&self, at: usize, reach: Reach, passed: &[Leaf<'g>]) -> Expr<'g> {
        let Exposed { buffer, pointer, .. } = &self.exposed[at];
        let mut reaches = like(self.reached, (reach.has_other() && buffer.may_overlap).into());
        for (number, leaf) in passed.iter().enumerate() {
            if let (Leaf::Pointer(places), true) = (leaf, reach.has_argument(number)) {
                let own = places.iter().filter(|it| it.object == pointer[0].object);
                reaches = own.map(|it| it.applies).fold(reaches, or);
            }
        }
        reaches
    }

    /// The elements of an exposed buffer, or zeros if the call cannot read it.
    pub(super) fn seen(
        &mut self,
        at: usize,
        reads: Reach,
        passed: &[Leaf<'g>],
    ) -> Read<Vec<Lanes<'g>>> {
        let (buffer, pointer) = (self.exposed[at].buffer.clone(), self.exposed[at].pointer.clone());
        let (reaches, zero) =
            (self.reaches(at, reads, passed), Lanes::constant(self.graph, buffer.element(), 0));
        Ok(self
            .contents(&buffer, &pointer)?
            .into_iter()
            .map(|x| Lanes::merge(reaches, x, zero))
            .collect())
    }

    /// Makes each element that a call may write its first value, stepped on by the number of calls so far.
    pub(super) fn overwrite(&mut self, writes: Reach, passed: &[Leaf<'g>]) -> Read<()> {
        let reached = self.reached;
        for at in 0..self.exposed.len() {
            self.reached = and(reached, self.reaches(at, writes, passed));
            if is_zero(self.reached) {
                continue;
            }
            let Exposed { buffer, pointer, initial } = &self.exposed[at];
            let (element, pointer, initial) = (buffer.element(), pointer.clone(), initial.clone());
            let indices = buffer.indices();
            let (piece, whole) = (Piece::of(element), Data::int(element.width));
            // A float changes by an eighth or so, which no later rounding hides.
            let step =
                whole.wrap(self.calls) << element.format().map_or(0, |it| it.fraction_bits() - 3);
            for (x, index) in initial.into_iter().zip(indices) {
                let value =
                    retyped(retyped(x.value, whole.ty.element()) + step, element.ty.element());
                let place = self.moved(&pointer, index * piece.size as i64)?;
                self.store(&place, piece, &Leaf::Lanes(Lanes::exact(value, element.width)))?;
            }
        }
        self.reached = reached;
        Ok(())
    }
}
