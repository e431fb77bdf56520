//! Callers' arrays, and moving them in and out of registers.

use std::ops::Range;

use samebits_types::{F32, F64, ScalarFloatMode, ScalarMode};

use super::routine::{Frame, Place, Width, Word};

macro_rules! columns {
    ($($(#[$doc:meta])* $column:ident $slices:ident $derives:tt [$($mut:tt)?] $cast:ident;)*) => {$(
        $(#[$doc])*
        #[derive $derives]
        pub struct $column<'a> {
            slice: $slices<'a>,
            format: Option<ScalarFloatMode>,
        }

        #[derive $derives]
        enum $slices<'a> {
            U8(&'a $($mut)? [u8]),
            U16(&'a $($mut)? [u16]),
            U32(&'a $($mut)? [u32]),
            U64(&'a $($mut)? [u64]),
        }

        columns!(@from $column $slices [$($mut)?] $cast u8 U8 None, i8 U8 None, u16 U16 None, i16 U16 None,
            u32 U32 None, i32 U32 None, f32 U32 Some(F32), u64 U64 None, i64 U64 None, f64 U64 Some(F64));
    )*};
    (@from $column:ident $slices:ident $mut:tt $cast:ident $($native:ident $size:ident $format:expr),*) => {
        $(columns!(@one $column $slices $mut $cast $native $size $format);)*
    };
    (@one $column:ident $slices:ident [$($mut:tt)?] $cast:ident $native:ident $size:ident $format:expr) => {
        impl<'a> From<&'a $($mut)? [$native]> for $column<'a> {
            fn from(slice: &'a $($mut)? [$native]) -> Self {
                Self { slice: $slices::$size(bytemuck::$cast(slice)), format: $format }
            }
        }
    };
}

columns! {
    /// One parameter's arguments for many calls. It is made from a slice of the parameter's type, or
    /// of integers at least as wide that hold its bits.
    Column Slice (Clone, Copy, Debug) [] cast_slice;
    /// Room for one result of many calls. It is made like a [`Column`].
    ColumnMut SliceMut (Debug) [mut] cast_slice_mut;
}

macro_rules! each_size {
    ($slices:ident, $value:expr, $slice:ident => $body:expr) => {
        match $value {
            $slices::U8($slice) => $body,
            $slices::U16($slice) => $body,
            $slices::U32($slice) => $body,
            $slices::U64($slice) => $body,
        }
    };
}

/// Copies every `from_step`th word to every `to_step`th.
fn copy<A: Word, B: Word>(from: &[A], from_step: usize, to: &mut [B], to_step: usize) {
    if (from_step, to_step) != (1, 1) {
        to.iter_mut()
            .step_by(to_step)
            .zip(from.iter().step_by(from_step))
            .for_each(|(to, from)| *to = B::wrap(from.as_u64()));
    } else if size_of::<A>() == size_of::<B>() {
        to.copy_from_slice(bytemuck::cast_slice(from));
    } else {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = B::wrap(from.as_u64()));
    }
}

fn read<A: Word, B: Word>(from: &[A], step: usize, register: &mut [B], rows: usize) {
    let (used, spare) = register.split_at_mut(rows);
    copy(from, step, used, 1);
    // The spare lanes of the last chunk repeat a real call, so they take no path of their own.
    spare.fill(used[0]);
}

impl Column<'_> {
    pub(super) fn len(self) -> usize {
        each_size!(Slice, self.slice, slice => slice.len())
    }

    pub(super) fn get(self, index: usize) -> u64 {
        each_size!(Slice, self.slice, slice => slice[index].as_u64())
    }

    pub(super) fn holds(self, element: ScalarMode) -> bool {
        fn size<T>(_: &[T]) -> u32 {
            size_of::<T>() as u32
        }
        self.format.is_none_or(|format| element == format.into())
            && each_size!(Slice, self.slice, slice => size(slice)) >= element.size()
    }

    /// Fills the register at `place` with lane `lane` of `lanes` of the calls in `rows`.
    pub(super) fn read(
        self,
        rows: Range<usize>,
        lane: usize,
        lanes: usize,
        frame: &mut Frame,
        place: Place,
    ) {
        let (range, rows) = (rows.start * lanes + lane..rows.end * lanes, rows.len());
        each_size!(Slice, self.slice, slice => match place.width {
            Width::W32 => read(&slice[range], lanes, frame.lanes_mut::<u32>(place, rows), rows),
            Width::W64 => read(&slice[range], lanes, frame.lanes_mut::<u64>(place, rows), rows),
        });
    }
}

impl ColumnMut<'_> {
    pub(super) fn as_column(&self) -> Column<'_> {
        let slice = match &self.slice {
            SliceMut::U8(slice) => Slice::U8(slice),
            SliceMut::U16(slice) => Slice::U16(slice),
            SliceMut::U32(slice) => Slice::U32(slice),
            SliceMut::U64(slice) => Slice::U64(slice),
        };
        Column { slice, format: self.format }
    }

    /// The opposite of [`Column::read`].
    pub(super) fn write(
        &mut self,
        rows: Range<usize>,
        lane: usize,
        lanes: usize,
        frame: &mut Frame,
        place: Place,
    ) {
        let (range, rows) = (rows.start * lanes + lane..rows.end * lanes, rows.len());
        each_size!(SliceMut, &mut self.slice, slice => match place.width {
            Width::W32 => copy(&frame.lanes_mut::<u32>(place, rows)[..rows], 1, &mut slice[range], lanes),
            Width::W64 => copy(&frame.lanes_mut::<u64>(place, rows)[..rows], 1, &mut slice[range], lanes),
        });
    }
}
