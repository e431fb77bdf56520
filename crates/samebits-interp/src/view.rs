//! An array as a way through some elements, so that a broadcast or a transpose copies nothing.

use std::sync::Arc;

use samebits_types::{ScalarMode, U64};

use crate::lane::Lane;
use crate::packed::Packed;

/// A list is a matrix of one row, and a scalar is one of one element.
#[derive(Clone, Debug)]
pub(crate) struct View {
    /// With none, each element is its own number.
    pub data: Option<Arc<Packed>>,
    /// The rows, and the columns.
    pub lengths: [usize; 2],
    pub strides: [usize; 2],
}

impl View {
    pub fn dense(data: impl Into<Arc<Packed>>, lengths: [usize; 2]) -> Self {
        Self { data: Some(data.into()), lengths, strides: [lengths[1], 1] }
    }

    pub fn repeated(element: ScalarMode, lane: Lane, lengths: [usize; 2]) -> Self {
        let mut one = Packed::zeros(element, 1);
        one.set(0, lane);
        Self { data: Some(one.into()), lengths, strides: [0, 0] }
    }

    pub fn element(&self) -> ScalarMode {
        self.data.as_ref().map_or(U64.into(), |data| data.element)
    }

    pub fn broadcast(self, lengths: [usize; 2]) -> Self {
        let strides =
            [0, 1].map(|axis| if self.lengths[axis] == 1 { 0 } else { self.strides[axis] });
        Self { lengths, strides, ..self }
    }

    pub fn transposed(mut self) -> Self {
        self.lengths.reverse();
        self.strides.reverse();
        self
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> Lane {
        let index = row * self.strides[0] + column * self.strides[1];
        self.data.as_ref().map_or(Lane::from(index as u64), |data| data.get(index))
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = Lane> + Clone {
        (0..self.lengths[1]).map(move |column| self.get(row, column))
    }

    /// Its data, if that is just its elements in order.
    pub fn as_dense(&self) -> Option<&Arc<Packed>> {
        let is_in_order =
            |axis: usize, stride| self.lengths[axis] < 2 || self.strides[axis] == stride;
        let is_dense = is_in_order(0, self.lengths[1]) && is_in_order(1, 1);
        self.data.as_ref().filter(|data| {
            is_dense && Some(data.len) == self.lengths[0].checked_mul(self.lengths[1])
        })
    }

    /// Where its `count` elements from the number `first` on are: in its own data, or else copied to `spare`.
    pub fn stretch<'a>(
        &'a self,
        first: usize,
        count: usize,
        spare: &'a mut Packed,
    ) -> (&'a Packed, usize) {
        if let Some(data) = self.as_dense() {
            return (data, first);
        }
        let mut at = 0;
        while at < count {
            let (row, column) = ((first + at) / self.lengths[1], (first + at) % self.lengths[1]);
            let run = (count - at).min(self.lengths[1] - column);
            let start = row * self.strides[0] + column * self.strides[1];
            match &self.data {
                Some(data) => spare.gather((at, run), data, (start, self.strides[1])),
                None => {
                    (0..run).for_each(|step| spare.set(at + step, self.get(row, column + step)))
                }
            }
            at += run;
        }
        (spare, 0)
    }
}
