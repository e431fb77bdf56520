//! Buffers and slots, and the checks on each access.

use std::ops::Range;

use samebits_graph::{Access, Direction, Kernel, MAX_ALIGNMENT};
use samebits_types::{BOOL, ByteOrder, GLOBAL, Layout, ScalarMode};

use crate::error::require;
use crate::lane::Lane;
use crate::{Argument, Buffer, Error, Machine, TracedAccess};

/// The size of a trace is checked once in this many accesses, since a check may ask the system.
const TRACE_CHECK_INTERVAL: usize = 64;

/// A byte, and its nondeterministic bits.
type Byte = (u8, u8);

pub(super) fn to_bytes(
    lane: Lane,
    element: ScalarMode,
    order: ByteOrder,
) -> impl Iterator<Item = Byte> {
    let size = element.size();
    let shifts =
        (0..size).map(move |i| 8 * if order == ByteOrder::Little { i } else { size - 1 - i });
    shifts.map(move |shift| ((lane.bits >> shift) as u8, (lane.nondet >> shift) as u8))
}

pub(super) fn from_bytes(bytes: &[Byte], order: ByteOrder) -> Lane {
    let push = |lane: Lane, &(bits, nondet): &Byte| Lane {
        bits: lane.bits << 8 | u64::from(bits),
        nondet: lane.nondet << 8 | u64::from(nondet),
    };
    match order {
        ByteOrder::Little => bytes.iter().rev().fold(Lane::default(), push),
        ByteOrder::Big => bytes.iter().fold(Lane::default(), push),
    }
}

/// The lanes that one access touches.
pub(super) struct Place {
    pub direction: Direction,
    pub object: usize,
    pub offset: i64,
    pub element: ScalarMode,
    pub lanes: Vec<bool>,
}

/// How a byte of private memory was last written.
#[derive(Clone, Copy, PartialEq)]
enum Written {
    Never,
    /// By the caller, at no particular width.
    Before,
    /// As byte `position` of a lane of `size` bytes.
    InLane {
        size: u8,
        position: u8,
    },
}

struct Object<'a> {
    /// The parameter that it came in by. A slot has none.
    param: Option<&'a str>,
    alignment: u32,
    data: Buffer,
    /// Only private memory has this.
    written: Option<Vec<Written>>,
}

/// The slots, then the buffers.
pub(super) struct Memory<'a> {
    kernel: &'a Kernel,
    machine: &'a Machine,
    order: ByteOrder,
    objects: Vec<Object<'a>>,
    trace: Vec<TracedAccess>,
}

impl<'a> Memory<'a> {
    pub fn new(
        kernel: &'a Kernel,
        machine: &'a Machine,
        order: ByteOrder,
        arguments: &[Argument],
    ) -> Result<Self, Error> {
        let slots = kernel.slots().iter().map(|slot| {
            (
                slot.alignment(),
                slot.size().eval(&[u64::from(machine.vscale) - 1]).unwrap_or(i64::MAX),
            )
        });
        let buffers =
            kernel.params().iter().zip(arguments).filter_map(|(param, argument)| match argument {
                Argument::Buffer(bytes) => Some((param, bytes)),
                _ => None,
            });
        let sizes = slots
            .clone()
            .map(|slot| slot.1 as u128)
            .chain(buffers.clone().map(|buffer| buffer.1.len() as u128));
        machine.check_memory("the buffers and slots", sizes.sum())?;

        let data = |bytes: Vec<u8>| Buffer { bytes, nondet: Vec::new() };
        let slots = slots.map(|(alignment, size)| Object {
            param: None,
            alignment,
            data: data(vec![0; size as usize]),
            written: Some(vec![Written::Never; size as usize]),
        });
        let buffers = buffers.map(|(param, bytes)| {
            let written = (param.ty() != GLOBAL.into()).then(|| vec![Written::Before; bytes.len()]);
            Object {
                param: Some(param.name()),
                alignment: MAX_ALIGNMENT,
                data: data(bytes.clone()),
                written,
            }
        });
        Ok(Self {
            kernel,
            machine,
            order,
            objects: slots.chain(buffers).collect(),
            trace: Vec::new(),
        })
    }

    pub fn finish(self) -> (Vec<Buffer>, Vec<TracedAccess>) {
        (
            self.objects
                .into_iter()
                .skip(self.kernel.slots().len())
                .map(|object| object.data)
                .collect(),
            self.trace,
        )
    }

    pub fn load(&mut self, place: &Place, access: &Access) -> Result<Vec<Lane>, Error> {
        let (order, mut lanes) =
            (self.begin(place, access)?, vec![Lane::default(); place.lanes.len()]);
        for (lane, range) in place.ranges() {
            self.check_written(place, range.clone())?;
            let data = &self.objects[place.object].data;
            let bytes: smallvec::SmallVec<[Byte; 8]> =
                range.map(|i| (data.bytes[i], data.nondet.get(i).copied().unwrap_or(0))).collect();
            let Lane { bits, nondet } = from_bytes(&bytes, order);
            lanes[lane] = if place.element == BOOL {
                Lane { bits: (bits != 0).into(), nondet: (nondet != 0).into() }
            } else {
                Lane { bits, nondet }
            };
        }
        Ok(lanes)
    }

    pub fn store(&mut self, place: &Place, access: &Access, lanes: &[Lane]) -> Result<(), Error> {
        let order = self.begin(place, access)?;
        let Object { data, written, .. } = &mut self.objects[place.object];
        for (lane, range) in place.ranges() {
            if lanes[lane].nondet != 0 && data.nondet.len() < range.end {
                data.nondet.resize(range.end, 0);
            }
            for (i, (bits, nondet)) in
                range.clone().zip(to_bytes(lanes[lane], place.element, order))
            {
                data.bytes[i] = bits;
                if let Some(old) = data.nondet.get_mut(i) {
                    *old = nondet;
                }
                if let Some(written) = written {
                    written[i] = Written::InLane {
                        size: range.len() as u8,
                        position: (i - range.start) as u8,
                    };
                }
            }
        }
        Ok(())
    }

    /// Checks and records an access, and gives the byte order of its data.
    fn begin(&mut self, place: &Place, access: &Access) -> Result<ByteOrder, Error> {
        let (object, offset) = (&self.objects[place.object], place.offset);
        let (lane_size, alignment) = (place.element.size(), access.alignment(place.element));
        let active =
            || place.lanes.iter().enumerate().filter(|lane| *lane.1).map(|lane| lane.0 as i128);
        if let (Some(first), Some(last)) = (active().next(), active().next_back()) {
            let [start, end] =
                [first, last + 1].map(|lane| i128::from(offset) + lane * i128::from(lane_size));
            let (size, name) = (object.data.bytes.len(), || self.name(place));
            require!(
                0 <= start && end <= size as i128,
                OutOfBounds,
                "is out of bounds: it touches {} bytes at offset {start} of {}, which has {size}",
                end - start,
                name()
            );
            require!(
                offset % i64::from(alignment) == 0,
                Misaligned,
                "is misaligned: offset {offset} of {} is not a multiple of {alignment}",
                name()
            );
            require!(
                alignment <= object.alignment,
                Misaligned,
                "is misaligned: it needs {alignment} at offset {offset} of {}, which is only aligned to {}",
                name(),
                object.alignment
            );
        }
        if self.machine.traces && object.written.is_none() {
            if self.trace.len().is_multiple_of(TRACE_CHECK_INTERVAL) {
                let bytes = self.trace.len() * (size_of::<TracedAccess>() + place.lanes.len());
                self.machine.check_memory("the trace's entries", bytes as u128)?;
            }
            let (direction, buffer) = (place.direction, place.object - self.kernel.slots().len());
            self.trace.push(TracedAccess {
                direction,
                buffer,
                offset,
                lane_size,
                lanes: place.lanes.clone(),
                alignment,
                flags: access.flags(),
            });
        }
        Ok(access.data_order(self.machine.host_order).unwrap_or(self.order))
    }

    fn check_written(&self, place: &Place, range: Range<usize>) -> Result<(), Error> {
        let Some(written) = &self.objects[place.object].written else { return Ok(()) };
        let is_portable = self.kernel.attributes().layout() == Layout::Portable;
        for offset in range.clone() {
            require!(
                written[offset] != Written::Never,
                Uninitialised,
                "reads uninitialised memory at offset {offset} of {}",
                self.name(place)
            );
            if let Written::InLane { size, position } = written[offset] {
                require!(
                    !is_portable
                        || (usize::from(size), usize::from(position))
                            == (range.len(), offset - range.start),
                    WidthMismatch,
                    "reads {} at offset {} of {}, which was written at another width ({size} bytes at offset {}); load what was stored and write `bitcast<T>(x, little)` or `bitcast<T>(x, big)`",
                    place.element,
                    range.start,
                    self.name(place),
                    offset - usize::from(position)
                );
            }
        }
        Ok(())
    }

    fn name(&self, place: &Place) -> String {
        self.objects[place.object]
            .param
            .map_or_else(|| format!("slot {}", place.object), |name| format!("`{name}`"))
    }
}

impl Place {
    /// Each active lane with its bytes, once the access is known to be in bounds.
    fn ranges(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let size = self.element.size() as usize;
        (0..self.lanes.len()).filter(|&lane| self.lanes[lane]).map(move |lane| {
            let start = (self.offset + (lane * size) as i64) as usize;
            (lane, start..start + size)
        })
    }
}
