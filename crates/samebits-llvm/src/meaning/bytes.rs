//! The bytes of an object, and the values that they are read and written as.

use std::rc::Rc;

use samebits_source::At;
use samebits_types::{ByteOrder, I8, Type};

use super::Builder;
use super::cast::resize;
use super::lanes::{Data, Lanes};
use super::logic::is_zero;
use super::memory::{Byte, Leaf, Piece};
use crate::Read;

impl<'g> Builder<'g> {
    /// `piece`, or a vector of its bytes if reading it at this object and offset could spread one
    /// byte's poison to the others.
    pub(super) fn faithful(&self, at: Option<(usize, u64)>, piece: Piece) -> Piece {
        let Some(data) = piece.data.filter(|data| data.width > 8 && data.width.is_multiple_of(8))
        else {
            return piece;
        };
        let is_harmless = |(object, offset): (usize, u64)| {
            let has_poison = |at| match self.objects[object].bytes.get(&at) {
                Some(Byte::Of(leaf, _)) => matches!(**leaf, Leaf::Lanes(x) if !is_zero(x.poison)),
                _ => false,
            };
            matches!(self.whole(object, offset, piece), Some(Leaf::Lanes(x)) if x.width == data.width)
                || !(offset..offset + piece.size).any(has_poison)
        };
        match self.role.is_none() || at.is_some_and(is_harmless) {
            true => piece,
            false => self.byte_vector(data).map_or(piece, Piece::of),
        }
    }

    pub fn unwritten(&self, piece: Piece) -> Leaf<'g> {
        piece.data.map_or_else(|| Leaf::Pointer([].into()), |data| Leaf::Lanes(self.undef(data)))
    }

    pub(super) fn is_unwritten(&self, object: usize, offset: u64, piece: Piece) -> bool {
        (offset..offset + piece.size).all(|at| !self.objects[object].bytes.contains_key(&at))
    }

    /// How far up a number of `size` bytes its byte at `index` is.
    fn shift_of(&self, index: u64, size: u64) -> u64 {
        8 * if self.order == ByteOrder::Big { size - 1 - index } else { index }
    }

    /// The lane of `data` as a piece, if it is a vector that a buffer holds lane by lane.
    fn lane_piece(&self, object: usize, data: Data) -> Option<Piece> {
        let is_split =
            self.objects[object].is_shared && data.ty.is_vector() && !data.ty.is_scalable();
        (is_split && data.width.is_multiple_of(8)).then(|| Piece::of(data.lane()))
    }

    pub(super) fn write(&mut self, object: usize, offset: u64, piece: Piece, value: Leaf<'g>) {
        if let Leaf::Lanes(x) = value
            && let Some(part) = self.lane_piece(object, x.data())
        {
            let write = |at: usize| {
                self.write(object, offset + at as u64 * part.size, part, Leaf::Lanes(x.lane(at)))
            };
            return (0..x.data().count()).for_each(write);
        }
        let known = match &value {
            Leaf::Lanes(x) if !x.value.ty().is_vector() => x.known(),
            _ => None,
        };
        let value = Rc::new(value);
        for index in 0..piece.size {
            let byte = match known {
                Some(bits) => Byte::Known((bits >> self.shift_of(index, piece.size)) as u8),
                None => Byte::Of(value.clone(), index),
            };
            self.objects[object].bytes.insert(offset + index, byte);
        }
    }

    /// The value that was stored at `offset`, if the bytes of `piece` there are all still its own.
    fn whole(&self, object: usize, offset: u64, piece: Piece) -> Option<&Leaf<'g>> {
        let stored = &self.objects[object].bytes;
        let Some(Byte::Of(whole, 0)) = stored.get(&offset) else { return None };
        let is_in_place = |at: u64| matches!(stored.get(&(offset + at)), Some(Byte::Of(leaf, index)) if Rc::ptr_eq(leaf, whole) && *index == at);
        (0..piece.size).all(is_in_place).then_some(whole)
    }

    pub(super) fn read(&mut self, object: usize, offset: u64, piece: Piece) -> Read<Leaf<'g>> {
        match (self.whole(object, offset, piece), piece.data) {
            _ if self.is_unwritten(object, offset, piece) => Ok(self.unwritten(piece)),
            (Some(pointer @ Leaf::Pointer(_)), None) => Ok(pointer.clone()),
            (_, None) => {
                let address = self.read_number(object, offset, self.address_type())?;
                Ok(Leaf::Pointer(self.pointer_at(address)))
            }
            (_, Some(data)) => self.read_number(object, offset, data).map(Leaf::Lanes),
        }
    }

    fn read_number(&mut self, object: usize, offset: u64, data: Data) -> Read<Lanes<'g>> {
        let piece = Piece::of(data);
        let whole = self.whole(object, offset, piece).cloned().map(|leaf| self.as_number(&leaf));
        if let Some(x) = whole.filter(|x| x.data().bit_size() == data.bit_size()) {
            return self.bitcast(x, data);
        } else if let Some(part) = self.lane_piece(object, data) {
            let lane =
                |at: usize| self.read_number(object, offset + at as u64 * part.size, data.lane());
            return Ok(Lanes::gather(
                &(0..data.count()).map(lane).collect::<Read<Vec<_>>>()?,
                data,
            ));
        }
        let stored = &self.objects[object].bytes;
        let bytes: Vec<_> =
            (offset..offset + piece.size).map(|at| stored.get(&at).cloned()).collect();
        let add = |all: u64, (byte, at): (&Option<Byte<'g>>, u64)| match byte {
            Some(Byte::Known(byte)) if !data.ty.is_vector() => {
                Some(all | u64::from(*byte) << self.shift_of(at, piece.size))
            }
            _ => None,
        };
        if let Some(bits) = bytes.iter().zip(0..).try_fold(0, add) {
            return Ok(Lanes::constant(self.graph, data, bits));
        }
        let bytes = bytes.iter().map(|byte| self.byte(byte.as_ref())).collect::<Read<Vec<_>>>()?;
        let mut all = Lanes::gather(&bytes, self.byte_vector(data)?);
        if !data.bit_size().is_multiple_of(8) {
            let padded = self.bitcast(all, Data::int(8 * piece.size as u32))?;
            all = resize(padded, false, Data::int(data.bit_size() as u32));
        }
        self.bitcast(all, data)
    }

    /// `leaf`, or its address if it is a pointer.
    pub fn as_number(&mut self, leaf: &Leaf<'g>) -> Lanes<'g> {
        match leaf {
            &Leaf::Lanes(x) => x,
            Leaf::Pointer(pointer) => self.address_of(pointer),
        }
    }

    /// The vector of the bytes that `data` is stored as.
    fn byte_vector(&self, data: Data) -> Read<Data> {
        let has_bytes =
            !data.ty.is_scalable() && (data.bit_size() <= 64 || data.bit_size().is_multiple_of(8));
        self.require(has_bytes, format_args!("an access to a part of {data} is not supported"))?;
        Ok(Data { ty: Type::fixed(I8, Piece::of(data).size as u32).at(self.at)?, width: 8 })
    }

    fn byte(&mut self, byte: Option<&Byte<'g>>) -> Read<Lanes<'g>> {
        let (leaf, index) = match byte {
            None => return Ok(self.undef(Data::int(8))),
            Some(&Byte::Known(bits)) => {
                return Ok(Lanes::constant(self.graph, Data::int(8), bits.into()));
            }
            Some(Byte::Of(leaf, index)) => (leaf, *index),
        };
        let mut x = self.as_number(leaf);
        let (bytes, bits) = (self.byte_vector(x.data())?, x.data().bit_size() as u32);
        if !bits.is_multiple_of(8) {
            x = resize(
                self.bitcast(x, Data::int(bits))?,
                false,
                Data::int(bits.next_multiple_of(8)),
            );
        }
        Ok(self.bitcast(x, bytes)?.lane(index as usize))
    }
}
