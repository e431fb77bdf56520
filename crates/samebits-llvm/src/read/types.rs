//! Types. They are interned, so that comparing two takes no longer if they are large.

use std::rc::Rc;

use hashbrown::HashMap;
use samebits_graph::MAX_NESTING;
use samebits_types::{BF16, F16, F32, F64, Type};

use super::{Reader, too_deep};
use crate::Read;
use crate::meaning::lanes::Data;
use crate::meaning::memory::Piece;
use crate::syntax::attributes::{integer_width, supported_width};
use crate::syntax::lexer::Kind;
use samebits_source::At;

const OTHER_TYPES: [&str; 9] = [
    "fp128",
    "x86_fp80",
    "ppc_fp128",
    "x86_amx",
    "x86_mmx",
    "label",
    "metadata",
    "token",
    "target",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(usize);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Shape {
    #[default]
    Void,
    Data(Data),
    Pointer,
    Array(u64, Ty),
    /// Its fields, and whether they are packed.
    Struct(Rc<[Ty]>, bool),
}

/// A field of a struct, or an element of an array.
#[derive(Clone, Copy)]
pub struct Member {
    pub ty: Ty,
    pub offset: u64,
    pub first_leaf: u64,
}

/// Its numbers saturate, and are checked where they are used.
#[derive(Default)]
pub struct Entry {
    pub shape: Shape,
    /// With its padding.
    pub size: u64,
    pub leaves: u64,
    pub alignment: u64,
    /// Whether its size depends on vscale.
    pub is_scalable: bool,
    /// How many types a walk through it meets.
    weight: u64,
    depth: usize,
    fields: Vec<Member>,
}

#[derive(Default)]
pub struct Types<'s> {
    entries: Vec<Entry>,
    interned: HashMap<Shape, Ty>,
    named: HashMap<&'s str, Ty>,
}

pub fn starts_type(word: &str) -> bool {
    matches!(word, "void" | "half" | "bfloat" | "float" | "double" | "ptr")
        || OTHER_TYPES.contains(&word)
        || integer_width(word).is_some()
}

impl std::ops::Index<Ty> for Types<'_> {
    type Output = Entry;

    fn index(&self, ty: Ty) -> &Entry {
        &self.entries[ty.0]
    }
}

impl Types<'_> {
    pub fn describe(&self, ty: Ty) -> String {
        match &self[ty].shape {
            Shape::Void => "void".into(),
            Shape::Data(data) => data.to_string(),
            Shape::Pointer => "ptr".into(),
            Shape::Array(count, _) => format!("an array of {count}"),
            Shape::Struct(fields, _) => format!("a struct of {}", fields.len()),
        }
    }

    pub fn member(&self, ty: Ty, index: u64) -> Option<Member> {
        match self[ty].shape {
            Shape::Array(count, ty) if index < count => Some(Member {
                ty,
                offset: self[ty].size.saturating_mul(index),
                first_leaf: self[ty].leaves.saturating_mul(index),
            }),
            _ => self[ty].fields.get(usize::try_from(index).ok()?).copied(),
        }
    }
}

impl Reader<'_, '_> {
    pub fn intern(&mut self, shape: Shape) -> Ty {
        if let Some(&ty) = self.types.interned.get(&shape) {
            return ty;
        }
        let (layout, types) = (&self.index.layout, &self.types);
        let mut entry = Entry { shape: shape.clone(), alignment: 1, weight: 1, ..Entry::default() };
        let padded =
            |size: u64, alignment| size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        let mut append = |ty: Ty, count: u64, is_packed: bool| {
            let (member, alignment) = (&types[ty], if is_packed { 1 } else { types[ty].alignment });
            let (offset, first_leaf) = (padded(entry.size, alignment), entry.leaves);
            entry.size = offset.saturating_add(member.size.saturating_mul(count));
            entry.leaves = first_leaf.saturating_add(member.leaves.saturating_mul(count));
            entry.weight = entry.weight.saturating_add(member.weight.saturating_mul(count));
            entry.alignment = entry.alignment.max(alignment);
            entry.is_scalable |= member.is_scalable;
            entry.depth = entry.depth.max(member.depth + 1);
            Member { ty, offset, first_leaf }
        };
        match &shape {
            Shape::Void => {}
            &Shape::Array(count, ty) => _ = append(ty, count, false),
            Shape::Struct(fields, is_packed) => {
                entry.fields = fields.iter().map(|&ty| append(ty, 1, *is_packed)).collect();
            }
            Shape::Pointer => {
                (entry.size, entry.alignment, entry.leaves) =
                    (layout.pointer_size, layout.pointer_size, 1)
            }
            &Shape::Data(data) => {
                entry.is_scalable = data.ty.is_scalable();
                let kind = if data.ty.is_vector() {
                    'v'
                } else if data.is_float() {
                    'f'
                } else {
                    'i'
                };
                (entry.size, entry.alignment, entry.leaves) =
                    (Piece::of(data).size, layout.alignment(kind, data.bit_size()), 1);
            }
        }
        entry.size = padded(entry.size, entry.alignment);
        let ty = Ty(self.types.entries.len());
        self.types.entries.push(entry);
        self.types.interned.insert(shape, ty);
        ty
    }

    pub fn ty(&mut self) -> Read<Ty> {
        let token = self.lexer.next();
        let shape = match token.text {
            "void" => Shape::Void,
            "half" => Shape::Data(Data::float(F16)),
            "bfloat" => Shape::Data(Data::float(BF16)),
            "float" => Shape::Data(Data::float(F32)),
            "double" => Shape::Data(Data::float(F64)),
            "ptr" => {
                if self.lexer.eat("addrspace") {
                    self.lexer.skip()?;
                }
                Shape::Pointer
            }
            "{" => self.nested(|reader| reader.fields(false))?,
            "<" if self.lexer.eat("{") => self.nested(|reader| reader.fields(true))?,
            "<" => self.nested(Self::vector_type)?,
            "[" => {
                let count = self.lexer.count()?;
                self.lexer.expect("x")?;
                let element = self.nested(Self::ty)?;
                self.lexer.expect("]")?;
                Shape::Array(count, element)
            }
            _ if token.kind == Kind::Local => {
                if let Some(&ty) = self.types.named.get(token.name()) {
                    return Ok(ty);
                }
                let &span =
                    self.index.types.get(token.name()).ok_or_else(|| token.is_not("a type"))?;
                let ty = self.elsewhere(span, |reader| {
                    reader.lexer.expect("type").and_then(|()| reader.ty())
                })?;
                self.types.named.insert(token.name(), ty);
                return Ok(ty);
            }
            word if OTHER_TYPES.contains(&word) => return Err(token.unsupported()),
            word => {
                let width = integer_width(word).ok_or_else(|| token.is_not("a type"))?;
                Shape::Data(Data::int(supported_width(token, width)?))
            }
        };
        let ty = self.intern(shape);
        if self.types[ty].depth > MAX_NESTING {
            return Err(too_deep(token.span));
        }
        Ok(ty)
    }

    fn fields(&mut self, is_packed: bool) -> Read<Shape> {
        let mut fields = Vec::new();
        while self.lexer.has_item("}", fields.is_empty())? {
            fields.push(self.ty()?);
        }
        if is_packed {
            self.lexer.expect(">")?;
        }
        Ok(Shape::Struct(fields.into(), is_packed))
    }

    fn vector_type(&mut self) -> Read<Shape> {
        let is_scalable = self.lexer.eat("vscale");
        if is_scalable {
            self.lexer.expect("x")?;
        }
        let (count_span, count) = (self.lexer.peek().span, self.lexer.count()?);
        let count = u32::try_from(count).unwrap_or(u32::MAX);
        self.lexer.expect("x")?;
        let (first, lane) = (self.lexer.peek(), self.ty()?);
        let lane = match self.types[lane].shape {
            Shape::Data(lane) if !lane.ty.is_vector() => lane,
            _ => return Err(first.fault("is not supported as the type of a lane")),
        };
        self.lexer.expect(">")?;
        let ty = match is_scalable {
            true => Type::scalable(lane.ty.element(), count.saturating_mul(self.index.vscale_unit)),
            false => Type::fixed(lane.ty.element(), count),
        };
        Ok(Shape::Data(lane.shaped(ty.at(count_span)?)))
    }

    /// A type that is not an aggregate or a pointer.
    pub fn data_type(&mut self) -> Read<Data> {
        let (first, ty) = (self.lexer.peek(), self.ty()?);
        match self.types[ty].shape {
            Shape::Data(data) => Ok(data),
            _ => {
                Err(first.span.fault(format!("{} is not supported here", self.types.describe(ty))))
            }
        }
    }

    /// The offset and the type of each leaf of `ty`.
    pub fn pieces(&mut self, ty: Ty) -> Read<Vec<(u64, Piece)>> {
        self.build.spend(self.types[ty].weight)?;
        let (mut pieces, mut pending) = (Vec::new(), vec![(0u64, ty)]);
        while let Some((offset, ty)) = pending.pop() {
            match self.types[ty].shape {
                Shape::Data(data) => pieces.push((offset, Piece::of(data))),
                Shape::Pointer => {
                    pieces.push((offset, Piece { data: None, size: self.types[ty].size }))
                }
                _ => {
                    let start = pending.len();
                    let members = (0..).map_while(|index| self.types.member(ty, index));
                    pending.extend(
                        members.map(|member| (offset.saturating_add(member.offset), member.ty)),
                    );
                    pending[start..].reverse();
                }
            }
        }
        Ok(pieces)
    }
}
