//! The lanes that calls are batched in.

use samebits_interp::{Column, ColumnMut};

/// A lane in a column: 32 bits where every type fits that, since it is twice as fast.
pub(super) trait Word: Copy + Default + Into<u64> + Send {
    fn wrap(bits: u64) -> Self;
    fn column(lanes: &[Self]) -> Column<'_>;
    fn column_mut(lanes: &mut [Self]) -> ColumnMut<'_>;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            fn wrap(bits: u64) -> Self {
                bits as Self
            }

            fn column(lanes: &[Self]) -> Column<'_> {
                lanes.into()
            }

            fn column_mut(lanes: &mut [Self]) -> ColumnMut<'_> {
                lanes.into()
            }
        }
    )*};
}

words!(u32, u64);
