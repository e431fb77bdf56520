//! Allocas, globals and buffers. They are followed while reading, so no access is left in a kernel.
//!
//! Blocks are built in an order that every path keeps, so one memory serves them all: a store
//! selects between its value and the old one, by whether it is reached.

use std::rc::Rc;

use hashbrown::HashMap;
use samebits_graph::{Expr, Graph};
use samebits_types::{BOOL, I64};

use super::Builder;
use super::lanes::{Data, Lanes};
use super::logic::{and, is_zero, not, or, resized};
use crate::Read;

/// A value that is not an aggregate.
#[derive(Clone)]
pub enum Leaf<'g> {
    Lanes(Lanes<'g>),
    Pointer(Pointer<'g>),
}

/// The places that a pointer may have. At most one applies, and an access with none is undefined.
pub type Pointer<'g> = Rc<[Place<'g>]>;

/// The byte at `offset + index * stride` of an object.
#[derive(Clone, Copy)]
pub struct Place<'g> {
    pub(super) applies: Expr<'g>,
    pub(super) object: usize,
    pub(super) offset: i64,
    pub(super) index: Option<(Expr<'g>, i64)>,
}

/// A type that is loaded or stored in one piece, and its size in bytes.
#[derive(Clone, Copy)]
pub struct Piece {
    /// `None` for a pointer.
    pub data: Option<Data>,
    pub size: u64,
}

#[derive(Clone)]
pub(super) enum Byte<'g> {
    Known(u8),
    /// This byte of a value that was stored.
    Of(Rc<Leaf<'g>>, u64),
}

pub(super) struct Object<'g> {
    pub size: u64,
    /// `None` if the target chooses it.
    pub alignment: Option<u64>,
    /// A byte that was never written has no entry.
    pub bytes: HashMap<u64, Byte<'g>>,
    /// Whether it was made, which is so wherever it is used.
    pub exists: Expr<'g>,
    /// Whether its lifetime has ended.
    pub is_dead: Expr<'g>,
    pub is_constant: bool,
    pub address: u64,
    /// Whether it is the caller's, and in a survey which of the buffers it is.
    pub is_shared: bool,
    pub surveyed: Option<usize>,
}

impl<'g> Object<'g> {
    /// The object of `null`.
    pub fn nowhere(graph: &'g Graph) -> Self {
        Self {
            size: 0,
            alignment: None,
            bytes: HashMap::new(),
            exists: graph.constant(BOOL, true),
            is_dead: graph.constant(BOOL, false),
            is_constant: true,
            address: 0,
            is_shared: false,
            surveyed: None,
        }
    }
}

impl Piece {
    pub fn of(data: Data) -> Self {
        Self { data: Some(data), size: data.bit_size().div_ceil(8) }
    }
}

fn gcd(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl<'g> Builder<'g> {
    /// A new object of `size` bytes that are not yet written.
    pub fn allocate(&mut self, size: u64, alignment: Option<u64>) -> Read<Pointer<'g>> {
        self.require(size <= u32::MAX.into(), "an object must be under 4 GiB")?;
        let (exists, address) = (self.reached, self.address_for(("alloca", self.objects.len())));
        let nothing = Object::nowhere(self.graph);
        self.objects.push(Object {
            size,
            alignment,
            exists,
            address,
            is_constant: false,
            ..nothing
        });
        let applies = self.graph.constant(BOOL, true);
        Ok([Place { applies, object: self.objects.len() - 1, offset: 0, index: None }].into())
    }

    /// Gives an object the address of the global `name`.
    pub fn name_object(&mut self, pointer: &Pointer<'g>, name: &str) {
        pointer
            .iter()
            .for_each(|place| self.objects[place.object].address = self.address_for(name));
    }

    /// Makes it undefined to write to an object from now on.
    pub fn seal(&mut self, pointer: &Pointer<'g>) {
        pointer.iter().for_each(|place| self.objects[place.object].is_constant = true);
    }

    /// `pointer` moved by a constant number of bytes.
    pub fn moved(&mut self, pointer: &Pointer<'g>, bytes: i64) -> Read<Pointer<'g>> {
        self.spend(pointer.len() as u64)?;
        Ok(pointer
            .iter()
            .map(|&at| Place { offset: at.offset.wrapping_add(bytes), ..at })
            .collect())
    }

    /// `pointer` moved by `count` elements of `size` bytes.
    pub fn indexed(
        &mut self,
        pointer: &Pointer<'g>,
        count: Lanes<'g>,
        size: u64,
    ) -> Read<Pointer<'g>> {
        let (index, size) = (resized(count.signed(), I64), size as i64);
        if let (Some(_), Some(index)) = (count.known(), index.constant()) {
            return self.moved(pointer, size.wrapping_mul(index as i64));
        }
        self.spend(pointer.len() as u64)?;
        let is_sound = not(self.is_bad_in_address(count));
        let moved = |at: &Place<'g>| {
            let index = match at.index {
                _ if size == 0 => at.index,
                None => Some((index, size)),
                Some((earlier, stride)) => {
                    let unit = gcd(stride, size);
                    Some((earlier * (stride / unit) + index * (size / unit), unit))
                }
            };
            Place { applies: and(at.applies, is_sound), index, ..*at }
        };
        Ok(pointer.iter().map(moved).collect())
    }

    /// `pointer` where `condition` is true, and no place elsewhere.
    pub fn restricted(&mut self, pointer: &Pointer<'g>, condition: Expr<'g>) -> Read<Pointer<'g>> {
        self.spend(pointer.len() as u64)?;
        let places = pointer.iter().map(|&at| Place { applies: and(at.applies, condition), ..at });
        Ok(places.filter(|place| !is_zero(place.applies)).collect())
    }

    /// `a` where `condition` is true, and else `b`. They have one type.
    pub fn merge(&mut self, condition: Expr<'g>, a: &Leaf<'g>, b: &Leaf<'g>) -> Read<Leaf<'g>> {
        Ok(match (a, b) {
            (&Leaf::Lanes(a), &Leaf::Lanes(b)) => Leaf::Lanes(Lanes::merge(condition, a, b)),
            (Leaf::Pointer(a), Leaf::Pointer(b)) if !Rc::ptr_eq(a, b) => {
                let mut places = self.restricted(a, condition)?.to_vec();
                self.spend((a.len() * b.len()) as u64)?;
                let spot = |at: &Place<'g>| (at.object, at.offset, at.index);
                for other in self.restricted(b, not(condition))?.iter() {
                    match places.iter_mut().find(|own| spot(own) == spot(other)) {
                        Some(own) => own.applies = or(own.applies, other.applies),
                        None => places.push(*other),
                    }
                }
                Leaf::Pointer(places.into())
            }
            _ => a.clone(),
        })
    }

    /// The offsets that an access of `size` bytes at `place` can have within its object, and the
    /// position of the one that it has in that list.
    fn offsets(&mut self, place: Place<'g>, size: u64) -> Read<(Vec<u64>, Expr<'g>)> {
        let last = self.objects[place.object].size.checked_sub(size).map_or(-1, |last| last as i64);
        let Some((index, stride)) = place.index else {
            let offset = (0..=last).contains(&place.offset).then_some(place.offset as u64);
            self.spend(size)?;
            return Ok((offset.into_iter().collect(), self.graph.constant(I64, 0)));
        };
        self.spend(((last / stride + 1) as u64).saturating_mul(size.max(1)))?;
        let offsets = (place.offset.rem_euclid(stride)..=last).step_by(stride as usize);
        let position = match place.offset.div_euclid(stride) {
            0 => index,
            first => index + first,
        };
        Ok((offsets.map(|offset| offset as u64).collect(), position))
    }

    fn applies_at(place: Place<'g>, position: Expr<'g>, wanted: usize) -> Expr<'g> {
        place.index.map_or(place.applies, |_| and(place.applies, position.equals(wanted as i64)))
    }

    fn is_within(&self, place: Place<'g>, position: Expr<'g>, count: usize) -> Expr<'g> {
        match place.index {
            Some(_) => and(place.applies, position.to_bits().lt(count as u64)),
            None => and(place.applies, self.graph.constant(BOOL, count > 0)),
        }
    }

    pub fn load(&mut self, pointer: &Pointer<'g>, piece: Piece) -> Read<Leaf<'g>> {
        let (mut result, mut is_valid) = (None, self.graph.constant(BOOL, false));
        for &place in pointer.iter() {
            if self.survey_access(place, piece, false)? {
                let x = self.unknown(piece.data.unwrap_or(self.address_type()));
                result = Some(if piece.data.is_some() {
                    Leaf::Lanes(x)
                } else {
                    Leaf::Pointer(self.pointer_at(x))
                });
                continue;
            }
            let (offsets, position) = self.offsets(place, piece.size)?;
            is_valid = or(is_valid, self.is_within(place, position, offsets.len()));
            let entries = offsets.iter().map(|&offset| self.read(place.object, offset, piece));
            let entries = entries.collect::<Read<Vec<_>>>()?;
            let known = |leaf: &Leaf<'g>| match leaf {
                Leaf::Lanes(x) if !x.value.ty().is_vector() => x.known().and(x.value.constant()),
                _ => None,
            };
            let table: Option<Vec<u64>> = entries.iter().map(known).collect();
            let cases = match (table.filter(|table| table.len() > 1), piece.data) {
                (Some(table), Some(data)) => {
                    let entry =
                        Lanes::exact(position.lookup(data.ty.element(), &table), data.width);
                    vec![(place.applies, Leaf::Lanes(entry))]
                }
                _ => (0..).map(|at| Self::applies_at(place, position, at)).zip(entries).collect(),
            };
            for (applies, entry) in cases {
                result = Some(match result {
                    Some(other) => self.merge(applies, &entry, &other)?,
                    None => entry,
                });
            }
        }
        self.forbid(not(is_valid));
        Ok(match self.here(result.unwrap_or_else(|| self.unwritten(piece))) {
            Leaf::Lanes(x) => Leaf::Lanes(x.poisoned(self.is_dead(pointer))),
            address => address,
        })
    }

    pub fn store(&mut self, pointer: &Pointer<'g>, piece: Piece, value: &Leaf<'g>) -> Read<()> {
        let mut is_valid = self.graph.constant(BOOL, false);
        for &place in pointer.iter() {
            let Object { exists, is_constant, .. } = self.objects[place.object];
            if self.survey_access(place, piece, true)? || is_constant {
                continue;
            }
            let (offsets, position) = self.offsets(place, piece.size)?;
            is_valid = or(is_valid, self.is_within(place, position, offsets.len()));
            for (at, offset) in offsets.into_iter().enumerate() {
                let happens = and(self.reached, Self::applies_at(place, position, at));
                // A plain kernel may give anything for what was never written.
                let is_fresh =
                    self.role.is_none() && self.is_unwritten(place.object, offset, piece);
                let value = if happens == exists || is_fresh {
                    value.clone()
                } else {
                    let kept = self.faithful(Some((place.object, offset)), piece);
                    let new = match (value, kept.data) {
                        (&Leaf::Lanes(x), Some(data)) => Leaf::Lanes(self.bitcast(x, data)?),
                        _ => value.clone(),
                    };
                    let old = self.read(place.object, offset, kept)?;
                    self.merge(happens, &new, &old)?
                };
                self.write(place.object, offset, piece, value);
            }
        }
        self.forbid(or(not(is_valid), self.is_dead(pointer)));
        Ok(())
    }

    /// `memmove`. Where it can, it moves whole values as they were stored.
    pub fn copy(
        &mut self,
        to: &Pointer<'g>,
        from: &Pointer<'g>,
        size: u64,
        pointer_size: u64,
    ) -> Read<()> {
        self.spend(size)?;
        let (mut done, mut pieces) = (0, Vec::new());
        while done < size {
            let source = self.moved(from, done as i64)?;
            let byte = source
                .first()
                .and_then(|at| self.objects[at.object].bytes.get(&(at.offset as u64)));
            let stored = match byte {
                Some(Byte::Of(leaf, 0)) => Some(match &**leaf {
                    Leaf::Lanes(x) => Piece::of(x.data()),
                    Leaf::Pointer(_) => Piece { data: None, size: pointer_size },
                }),
                _ => None,
            };
            let piece =
                stored.filter(|piece| piece.size <= size - done).unwrap_or(Piece::of(Data::int(8)));
            let only_place = match *source {
                [Place { object, offset, index: None, .. }] => Some((object, offset as u64)),
                _ => None,
            };
            let piece = self.faithful(only_place, piece);
            pieces.push((done, piece, self.load(&source, piece)?));
            done += piece.size;
        }
        pieces.into_iter().try_for_each(|(offset, piece, value)| {
            let target = self.moved(to, offset as i64)?;
            self.store(&target, piece, &value)
        })
    }
}
