//! Register memory, and the vector loops over it. All of the crate's `unsafe` code is here.
//!
//! A routine is a plain function on one lane. It is inlined into a loop over chunks of 16 lanes,
//! which the compiler vectorises once for each instruction set.

use std::cell::RefCell;

use bytemuck::{Pod, Zeroable};
use samebits_types::{F64, ScalarMode};

use super::simd::{Simd, dispatch};

/// The lanes that a loop handles at a time.
pub(super) const CHUNK: usize = 16;

/// The size of a register's lanes. A narrower value is zero-extended, and a `bool` is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Width {
    W32,
    W64,
}

impl Width {
    pub fn of(element: ScalarMode) -> Self {
        if element.size() == 8 { Self::W64 } else { Self::W32 }
    }

    /// `None` for `()`, which stands for an operand that is not there.
    fn of_lane<T>() -> Option<Self> {
        const { assert!(matches!(size_of::<T>(), 0 | 4 | 8)) };
        (size_of::<T>() > 0).then_some(if size_of::<T>() == 8 { Self::W64 } else { Self::W32 })
    }

    /// The cache lines in one chunk.
    pub fn lines(self) -> usize {
        if self == Self::W64 { 2 } else { 1 }
    }
}

/// An unsigned integer that holds a lane's bits.
pub(super) trait Word: Pod + Send + Sync {
    fn wrap(bits: u64) -> Self;
    fn as_u64(self) -> u64;
}

macro_rules! words {
    ($($word:ty)*) => {$(
        impl Word for $word {
            #[inline(always)]
            fn wrap(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn as_u64(self) -> u64 {
                self.into()
            }
        }
    )*};
}

words!(u8 u16 u32 u64);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

/// Where a register is in a frame. A constant is one chunk that stands for all of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub line: u32,
    pub width: Width,
    pub is_constant: bool,
}

/// The memory of all registers.
///
/// A register whose chunks are all alike is *uniform*, and only its first chunk is kept. What is
/// computed from uniform registers alone costs one chunk. In a sweep of consecutive inputs, that is
/// all the work on exponents and most conditions.
#[derive(Clone)]
pub(super) struct Frame {
    lines: Vec<Line>,
    /// For the first line of each register.
    is_uniform: Vec<bool>,
}

impl Frame {
    pub fn new(lines: usize) -> Self {
        Self { lines: vec![Line::zeroed(); lines], is_uniform: vec![false; lines] }
    }

    pub fn mark_uniform(&mut self, place: Place) {
        self.is_uniform[place.line as usize] = true;
    }

    /// The chunks of a register that cover `rows` calls, or the first if it is uniform.
    fn lanes<T: Pod>(&self, place: Place, rows: usize) -> &[T] {
        let rows =
            if self.is_uniform[place.line as usize] { CHUNK } else { rows.next_multiple_of(CHUNK) };
        &bytemuck::cast_slice(&self.lines[place.line as usize..])[..rows]
    }

    /// The chunks of a register that cover `rows` calls, which it stops being uniform for.
    pub fn lanes_mut<T: Pod>(&mut self, place: Place, rows: usize) -> &mut [T] {
        let lanes = &mut bytemuck::cast_slice_mut(&mut self.lines[place.line as usize..])
            [..rows.next_multiple_of(CHUNK)];
        if std::mem::take(&mut self.is_uniform[place.line as usize]) {
            let (first, others) = lanes.split_at_mut(CHUNK);
            others.chunks_exact_mut(CHUNK).for_each(|chunk| chunk.copy_from_slice(first));
        }
        lanes
    }

    /// Whether the register of `lines` lines a chunk that starts at `start` is uniform.
    #[inline]
    fn finds_uniform(&self, start: usize, lines: usize, chunks: usize) -> bool {
        let register = &self.lines[start..start + chunks * lines];
        let first_lane =
            |chunk: usize| bytemuck::cast_ref::<Line, [u32; 16]>(&register[chunk * lines])[0];
        let bytes = |lines| bytemuck::cast_slice::<Line, u8>(lines);
        first_lane(0) == first_lane(chunks - 1)
            && first_lane(0) == first_lane(chunks / 2)
            && bytes(&register[lines..]) == bytes(&register[..register.len() - lines])
    }

    /// Whether a `bool` register is true for any of `rows` calls.
    pub fn any(&self, place: Place, rows: usize, simd: Simd) -> bool {
        let lanes: &[u32] = self.lanes(place, rows);
        dispatch!(simd, lanes.iter().fold(0, |any, lane| any | lane) != 0)
    }

    /// Whether an f32 or f64 register holds a NaN for any of `rows` calls.
    pub fn has_nan(&self, place: Place, rows: usize, simd: Simd) -> bool {
        match place.width {
            Width::W32 => {
                let lanes: &[u32] = self.lanes(place, rows);
                dispatch!(simd, lanes.iter().fold(0, |most, lane| most.max(lane << 1)))
                    > f32::INFINITY.to_bits() << 1
            }
            Width::W64 => {
                let lanes: &[u64] = self.lanes(place, rows);
                // Only a NaN's magnitude is above that of infinity, and carries into the sign.
                let carry = |lane: &u64| (lane & u64::MAX >> 1) + F64.fraction_mask();
                dispatch!(simd, lanes.iter().fold(0, |any, lane| any | carry(lane))) >> 63 != 0
            }
        }
    }
}

/// A register as a loop walks it: its first line, and the bytes from one chunk to the next.
#[derive(Clone, Copy, Default)]
struct Walk {
    start: u32,
    stride: u32,
}

/// The registers of one instruction, which all lie within `frame` for `chunks` chunks.
pub(super) struct Operands<'a> {
    frame: &'a mut [Line],
    walks: [Walk; 4],
    chunks: usize,
}

impl Operands<'_> {
    /// Writes `f` of every lane, and tells whether `is_suspect` holds of any result.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn map<A: Pod, B: Pod, C: Pod, R: Pod>(
        &mut self,
        f: impl Fn(A, B, C) -> R,
        is_suspect: impl Fn(R) -> bool,
    ) -> bool {
        let base = self.frame.as_mut_ptr().cast::<u8>();
        let [x, y, z, _] = self.walks.map(|walk| walk.stride as usize);
        let [mut a, mut b, mut c, mut out] =
            self.walks.map(|walk| base.wrapping_add(walk.start as usize * size_of::<Line>()));
        let mut suspects = [0u32; CHUNK];
        for _ in 0..self.chunks {
            // SAFETY: `Bound::new` checked that these lane types have the registers' widths, and
            // `Bound::run` that every chunk lies within the frame, which is borrowed exclusively.
            // Lines are aligned for any lane, and `Pod` types accept any bits.
            let lanes = unsafe {
                (*a.cast::<[A; CHUNK]>(), *b.cast::<[B; CHUNK]>(), *c.cast::<[C; CHUNK]>())
            };
            let mut results = [R::zeroed(); CHUNK];
            for lane in 0..CHUNK {
                results[lane] = f(lanes.0[lane], lanes.1[lane], lanes.2[lane]);
                suspects[lane] |= u32::from(is_suspect(results[lane])).wrapping_neg();
            }
            // SAFETY: as above. A result is never a constant, so it has every chunk.
            unsafe { *out.cast::<[R; CHUNK]>() = results };
            (a, b, c) = (a.wrapping_add(x), b.wrapping_add(y), c.wrapping_add(z));
            out = out.wrapping_add(size_of::<[R; CHUNK]>());
        }
        suspects.iter().fold(0, |any, &suspect| any | suspect) != 0
    }
}

/// A block is first run speculatively, with whichever NaNs the CPU makes. Only if one of those would show
/// is it run again, with the NaNs of the modelled machine.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    Speculative,
    Exact,
}

/// What a routine has to do with the bits of a NaN.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NanBits {
    /// Its result may depend on them in any way.
    Shows,
    /// It treats all NaNs alike, and gives none.
    Ignores,
    /// They reach its result only if that is a NaN.
    Passes,
    /// As `Passes`, and in the speculative pass it makes NaNs of its own.
    Makes,
}

/// A function of up to three lanes, as a vector loop.
pub(super) struct Routine {
    /// The widths of the operands, then of the result.
    widths: [Option<Width>; 4],
    run: Box<Loop>,
    /// What runs instead in an exact pass.
    exact: Option<Box<Loop>>,
    pub nan_bits: NanBits,
}

type Loop = dyn Fn(Simd, &mut Operands<'_>) + Send + Sync;

/// A function on lanes. Each loop takes its own clone, so that what it captured sits in registers.
pub(super) trait LaneFn<A, B, C, R>:
    Fn(A, B, C) -> R + Clone + Send + Sync + 'static
{
}

impl<A, B, C, R, F: Fn(A, B, C) -> R + Clone + Send + Sync + 'static> LaneFn<A, B, C, R> for F {}

impl Routine {
    fn with<A, B, C, R>(run: impl Fn(Simd, &mut Operands<'_>) + Send + Sync + 'static) -> Self {
        let widths = [
            Width::of_lane::<A>(),
            Width::of_lane::<B>(),
            Width::of_lane::<C>(),
            Width::of_lane::<R>(),
        ];
        Self { widths, run: Box::new(run), exact: None, nan_bits: NanBits::Shows }
    }

    pub fn new<A: Pod, B: Pod, C: Pod, R: Pod>(f: impl LaneFn<A, B, C, R>) -> Self {
        Self::with::<A, B, C, R>(move |simd, operands| {
            dispatch!(simd, operands.map(f.clone(), |_| false));
        })
    }

    /// Runs `fast`, and if any of its results is suspect, `exact` over the whole block instead.
    pub fn screened<A: Pod, B: Pod, C: Pod, R: Pod>(
        fast: impl LaneFn<A, B, C, R>,
        is_suspect: impl Fn(R) -> bool + Copy + Send + Sync + 'static,
        exact: Self,
    ) -> Self {
        let screened = Self::with::<A, B, C, R>(|_, _| {});
        assert_eq!(screened.widths, exact.widths);
        Self::with::<A, B, C, R>(move |simd, operands| {
            if dispatch!(simd, operands.map(fast.clone(), is_suspect)) {
                (exact.run)(simd, operands);
            }
        })
    }

    /// Takes two operands and a mask. `f` gets the lanes where that is true, all at once, and the others give zero.
    pub fn gathered<A: Word, B: Word, R: Word>(
        f: impl Fn([&[u64]; 2]) -> Vec<u64> + Send + Sync + 'static,
    ) -> Self {
        Self::with::<A, B, u32, R>(move |_, operands| {
            let columns = RefCell::new((Vec::new(), Vec::new()));
            let gather = |a: A, b: B, mask: u32| {
                columns.borrow_mut().extend((mask != 0).then(|| (a.as_u64(), b.as_u64())));
                R::zeroed()
            };
            operands.map(gather, |_| false);
            let (a, b) = columns.take();
            let results = RefCell::new(f([&a, &b]).into_iter());
            let scatter = |_: A, _: B, mask: u32| {
                let result = (mask != 0).then(|| results.borrow_mut().next()).flatten();
                R::wrap(result.unwrap_or(0))
            };
            operands.map(scatter, |_| false);
        })
    }

    /// This routine in the speculative pass, and `exact`, which differs only in its NaNs, otherwise.
    pub fn or_exactly(self, exact: Self) -> Self {
        assert_eq!(self.widths, exact.widths);
        Self { exact: Some(exact.run), nan_bits: NanBits::Makes, ..self }
    }

    pub fn with_nan_bits(self, nan_bits: NanBits) -> Self {
        Self { nan_bits, ..self }
    }

    pub fn result_width(&self) -> Width {
        self.widths[3].expect("a routine has a result")
    }
}

/// Makes a [`Routine`] of a closure on one, two or three lanes.
macro_rules! routine {
    (|$a:ident: $x:ty| $body:expr) => {
        routine!(|$a: $x, _b: (), _c: ()| $body)
    };
    (|$a:ident: $x:ty, $b:ident: $y:ty| $body:expr) => {
        routine!(|$a: $x, $b: $y, _c: ()| $body)
    };
    (|$a:ident: $x:ty, $b:ident: $y:ty, $c:ident: $z:ty| $body:expr) => {
        $crate::bulk::routine::Routine::new(
            #[inline(always)]
            move |$a: $x, $b: $y, $c: $z| $body,
        )
    };
}

pub(super) use routine;

/// Evaluates `$body` with `$word` as the unsigned type of a [`Width`].
macro_rules! with_word {
    ($width:expr, $word:ident => $body:expr) => {
        match $width {
            $crate::bulk::routine::Width::W32 => {
                type $word = u32;
                $body
            }
            $crate::bulk::routine::Width::W64 => {
                type $word = u64;
                $body
            }
        }
    };
}

pub(super) use with_word;

/// A routine with the places of its operands and result.
pub(super) struct Bound {
    routine: Routine,
    walks: [Walk; 4],
    /// The most chunks that it may run on, and the lines that it then reaches.
    max_chunks: usize,
    end: usize,
}

impl Bound {
    pub fn new(routine: Routine, operands: &[Place], result: Place, max_chunks: usize) -> Self {
        let places = [operands.first(), operands.get(1), operands.get(2), Some(&result)];
        assert_eq!(places.map(|place| place.map(|place| place.width)), routine.widths);
        assert!(!result.is_constant);
        let stride = |place: &Place| if place.is_constant { 0 } else { place.width.lines() };
        let walk = |place: &Place| Walk {
            start: place.line,
            stride: (stride(place) * size_of::<Line>()) as u32,
        };
        let end = |place: &Place| {
            place.line as usize + (max_chunks - 1) * stride(place) + place.width.lines()
        };
        let end = places.into_iter().flatten().map(end).max().unwrap_or(0);
        Self {
            routine,
            walks: places.map(|place| place.map(walk).unwrap_or_default()),
            max_chunks,
            end,
        }
    }

    #[inline]
    pub fn run(&self, frame: &mut Frame, chunks: usize, simd: Simd, pass: Pass) {
        assert!(chunks <= self.max_chunks && self.end <= frame.lines.len());
        let mut walks = self.walks;
        for walk in &mut walks[..3] {
            if frame.is_uniform[walk.start as usize] {
                walk.stride = 0;
            }
        }
        let is_uniform = walks[0].stride | walks[1].stride | walks[2].stride == 0;
        let run = match (&self.routine.exact, pass) {
            (Some(exact), Pass::Exact) => exact,
            _ => &self.routine.run,
        };
        run(
            simd,
            &mut Operands {
                frame: &mut frame.lines,
                walks,
                chunks: if is_uniform { 1 } else { chunks },
            },
        );
        let (start, lines) =
            (walks[3].start as usize, walks[3].stride as usize / size_of::<Line>());
        frame.is_uniform[start] = is_uniform || frame.finds_uniform(start, lines, chunks);
    }
}
