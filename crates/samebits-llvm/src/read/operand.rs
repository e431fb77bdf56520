//! Operands: local values, and every kind of constant.

use super::types::{Shape, Ty};
use super::{Reader, Value};
use crate::Read;
use crate::meaning::lanes::{Data, Lanes};
use crate::meaning::memory::{Leaf, Pointer};
use crate::syntax::attributes::Promises;
use crate::syntax::lexer::{Kind, Token};
use crate::syntax::number;

const CONSTANT_OPCODES: [&str; 14] = [
    "add",
    "sub",
    "mul",
    "shl",
    "xor",
    "trunc",
    "bitcast",
    "ptrtoint",
    "inttoptr",
    "addrspacecast",
    "getelementptr",
    "extractelement",
    "insertelement",
    "shufflevector",
];

pub fn starts_value(word: &str) -> bool {
    matches!(word, "null" | "undef" | "poison" | "zeroinitializer" | "splat" | "c")
        || CONSTANT_OPCODES.contains(&word)
        || number::is_number(word)
}

/// The bytes of a string, in which `\` is followed by two hex digits or by itself.
fn unescaped(text: &str) -> Vec<u8> {
    let (mut bytes, mut at) = (Vec::new(), 0);
    while let Some(&first) = text.as_bytes().get(at) {
        let escaped =
            text.get(at + 1..at + 3).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        let (byte, length) = match (first, escaped) {
            (b'\\', Some(byte)) => (byte, 3),
            (b'\\', None) => (first, 2),
            _ => (first, 1),
        };
        bytes.push(byte);
        at += length;
    }
    bytes
}

impl<'s, 'g> Reader<'s, 'g> {
    pub fn value_of(&mut self, lanes: Lanes<'g>) -> Value<'g> {
        Value { ty: self.intern(Shape::Data(lanes.data())), leaves: [Leaf::Lanes(lanes)].into() }
    }

    pub fn pointer_value(&mut self, pointer: Pointer<'g>) -> Value<'g> {
        Value { ty: self.intern(Shape::Pointer), leaves: [Leaf::Pointer(pointer)].into() }
    }

    pub fn as_lanes(&self, value: &Value<'g>) -> Read<Lanes<'g>> {
        match (&self.types[value.ty].shape, &*value.leaves) {
            (Shape::Data(_), [Leaf::Lanes(lanes)]) => Ok(*lanes),
            _ => Err(self
                .build
                .fault(format!("this is not supported on {}", self.types.describe(value.ty)))),
        }
    }

    pub fn as_pointer(&self, value: &Value<'g>) -> Read<Pointer<'g>> {
        match (&self.types[value.ty].shape, &*value.leaves) {
            (Shape::Pointer, [Leaf::Pointer(pointer)]) => Ok(pointer.clone()),
            _ => Err(self
                .build
                .fault(format!("expected ptr, found {}", self.types.describe(value.ty)))),
        }
    }

    pub fn check_type(&self, at: Token<'_>, wanted: Ty, found: Ty) -> Read<()> {
        if wanted == found {
            return Ok(());
        }
        let [wanted, found] = [wanted, found].map(|ty| self.types.describe(ty));
        Err(at.span.fault(format!("expected {wanted}, found {found}")))
    }

    /// A type and a value.
    pub fn typed(&mut self) -> Read<Value<'g>> {
        let ty = self.ty()?;
        self.operand(ty)
    }

    /// A type, which must be `wanted`, and a value.
    pub fn typed_as(&mut self, wanted: Ty) -> Read<Value<'g>> {
        let (first, ty) = (self.lexer.peek(), self.ty()?);
        self.check_type(first, wanted, ty)?;
        self.operand(ty)
    }

    /// A type and a value, which is a scalar or a vector.
    pub fn lanes(&mut self) -> Read<Lanes<'g>> {
        let value = self.typed()?;
        self.as_lanes(&value)
    }

    /// A type, which must be `wanted`, and a value.
    pub fn lanes_as(&mut self, wanted: Data) -> Read<Lanes<'g>> {
        let ty = self.intern(Shape::Data(wanted));
        self.typed_as(ty).and_then(|value| self.as_lanes(&value))
    }

    /// A type and a value, which is one integer.
    pub fn scalar_integer(&mut self) -> Read<Lanes<'g>> {
        let (first, x) = (self.lexer.peek(), self.lanes()?);
        if x.data() == Data::int(x.width) { Ok(x) } else { Err(first.is_not("an integer")) }
    }

    pub fn operand(&mut self, ty: Ty) -> Read<Value<'g>> {
        let (token, graph) = (self.lexer.next(), self.build.graph);
        let value = match (token.text, self.types[ty].shape.clone()) {
            _ if token.kind == Kind::Local => match self.local(token)? {
                value if self.build.draws.is_none() => value,
                value => self.map_lanes(&value, |reader, x| Ok(reader.build.used(x)))?,
            },
            _ if token.kind == Kind::Global => {
                let pointer = self.global(token)?;
                self.pointer_value(pointer)
            }
            ("undef" | "poison" | "zeroinitializer", _) | ("null", Shape::Pointer) => {
                self.filled(ty, token.text)?
            }
            (opcode, _) if CONSTANT_OPCODES.contains(&opcode) => {
                self.nested(|reader| reader.constant_expression(token))?
            }
            ("splat", Shape::Data(data)) if data.ty.is_vector() => {
                self.lexer.expect("(")?;
                let lane = self.nested(|reader| reader.lanes_as(data.lane()))?;
                self.lexer.expect(")")?;
                self.value_of(lane.splat(data.ty))
            }
            ("<", Shape::Data(data)) if data.ty.is_vector() && !data.ty.is_scalable() => {
                self.vector(token, data)?
            }
            (word, Shape::Data(data)) if !data.ty.is_vector() && number::is_number(word) => {
                let bits = match data.format() {
                    Some(format) => number::float(token, format)?,
                    None => number::integer(token, data.width)?,
                };
                self.value_of(Lanes::constant(graph, data, bits))
            }
            ("c", Shape::Array(..)) => self.string()?,
            ("[", Shape::Array(..)) => self.members(ty, "]")?,
            ("{", Shape::Struct(_, false)) => self.members(ty, "}")?,
            ("<", Shape::Struct(_, true)) => {
                self.lexer.expect("{")?;
                let value = self.members(ty, "}")?;
                self.lexer.expect(">")?;
                value
            }
            _ => return Err(token.is_not(&format!("a value of type {}", self.types.describe(ty)))),
        };
        self.check_type(token, ty, value.ty)?;
        Ok(value)
    }

    /// The value of `ty` that is `undef`, `poison` or else zero throughout.
    pub fn filled(&mut self, ty: Ty, filling: &str) -> Read<Value<'g>> {
        let (pieces, build) = (self.pieces(ty)?, &self.build);
        let leaves = pieces.into_iter().map(|(_, piece)| match (piece.data, filling) {
            (None, "null" | "zeroinitializer") => Leaf::Pointer(build.null()),
            (None, _) | (_, "undef") => build.unwritten(piece),
            (Some(data), "poison") => Leaf::Lanes(Lanes::poison(build.graph, data)),
            (Some(data), _) => Leaf::Lanes(Lanes::constant(build.graph, data, 0)),
        });
        Ok(Value { ty, leaves: leaves.collect() })
    }

    fn vector(&mut self, open: Token<'_>, data: Data) -> Read<Value<'g>> {
        let mut lanes = Vec::new();
        while self.lexer.has_item(">", lanes.is_empty())? {
            lanes.push(self.nested(|reader| reader.lanes_as(data.lane()))?);
        }
        if lanes.len() != data.count() {
            return Err(open.span.fault(format!("{data} does not have {} lanes", lanes.len())));
        }
        Ok(self.value_of(Lanes::gather(&lanes, data)))
    }

    fn string(&mut self) -> Read<Value<'g>> {
        let (text, byte) = (self.lexer.expect_kind(Kind::String, "a string")?.name(), Data::int(8));
        let (bytes, element) = (unescaped(text), self.intern(Shape::Data(byte)));
        let leaves = bytes
            .iter()
            .map(|&bits| Leaf::Lanes(Lanes::constant(self.build.graph, byte, bits.into())));
        Ok(Value {
            leaves: leaves.collect(),
            ty: self.intern(Shape::Array(bytes.len() as u64, element)),
        })
    }

    fn members(&mut self, ty: Ty, close: &str) -> Read<Value<'g>> {
        let (mut leaves, mut count) = (Vec::new(), 0);
        while let Some(member) = self.types.member(ty, count) {
            if count > 0 {
                self.lexer.expect(",")?;
            }
            let value = self.nested(|reader| reader.typed_as(member.ty))?;
            self.build.spend(value.leaves.len() as u64)?;
            leaves.extend_from_slice(&value.leaves);
            count += 1;
        }
        self.lexer.expect(close)?;
        Ok(Value { ty, leaves: leaves.into() })
    }

    /// `value` with `change` made to each scalar and vector in it.
    pub fn map_lanes(
        &mut self,
        value: &Value<'g>,
        mut change: impl FnMut(&mut Self, Lanes<'g>) -> Read<Lanes<'g>>,
    ) -> Read<Value<'g>> {
        self.build.spend(value.leaves.len() as u64)?;
        let leaves = value.leaves.iter().map(|leaf| match leaf {
            &Leaf::Lanes(x) => change(self, x).map(Leaf::Lanes),
            Leaf::Pointer(_) => Ok(leaf.clone()),
        });
        Ok(Value { ty: value.ty, leaves: leaves.collect::<Read<_>>()? })
    }

    pub fn hold(&mut self, value: &Value<'g>, promises: &Promises) -> Read<Value<'g>> {
        self.build.spend(value.leaves.len() as u64)?;
        let leaves = value.leaves.iter().map(|leaf| match leaf {
            &Leaf::Lanes(x) => self.build.hold(x, promises).map(Leaf::Lanes),
            Leaf::Pointer(pointer) => Ok(Leaf::Pointer(self.build.hold_pointer(pointer, promises))),
        });
        Ok(Value { ty: value.ty, leaves: leaves.collect::<Read<_>>()? })
    }
}
