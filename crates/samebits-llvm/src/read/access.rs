//! `alloca`, `load`, `store`, `getelementptr` and constant globals.

use samebits_types::BOOL;

use super::types::{Shape, Ty};
use super::{Reader, Value};
use crate::Read;
use crate::meaning::Flags;
use crate::meaning::memory::Pointer;
use crate::syntax::lexer::{Kind, Token};

impl<'s, 'g> Reader<'s, 'g> {
    pub fn void(&mut self) -> Value<'g> {
        Value { ty: self.intern(Shape::Void), leaves: [].into() }
    }

    pub fn alloca(&mut self) -> Read<Value<'g>> {
        let (ty, mut count) = (self.ty()?, 1);
        if self.has_operand() && self.lexer.eat(",") {
            let known = self.scalar_integer()?.known();
            count = known.ok_or_else(|| {
                self.build.fault("an `alloca` of a varying size is not supported")
            })?;
        }
        let size = self.types[ty].size.saturating_mul(count);
        let pointer = self.build.allocate(size, self.stated_alignment()?)?;
        Ok(self.pointer_value(pointer))
    }

    /// Nothing else can see an alloca, so `volatile` makes no difference.
    fn access_flags(&mut self) -> Read<()> {
        if self.lexer.is_at("atomic") {
            return Err(self.lexer.peek().unsupported());
        }
        self.lexer.eat("volatile");
        Ok(())
    }

    fn address(&mut self) -> Read<Pointer<'g>> {
        self.lexer.expect(",")?;
        self.typed().and_then(|value| self.as_pointer(&value))
    }

    /// The `align` that follows. It is passed later, with the metadata.
    fn stated_alignment(&self) -> Read<Option<u64>> {
        let mut ahead = self.lexer;
        (ahead.eat(",") && ahead.eat("align")).then(|| ahead.count()).transpose()
    }

    /// The address of an access of `ty`, which is held to its alignment.
    fn aligned_address(&mut self, ty: Ty) -> Read<Pointer<'g>> {
        let pointer = self.address()?;
        let alignment = self.stated_alignment()?.unwrap_or(self.types[ty].alignment);
        self.build.check_alignment(&pointer, alignment);
        Ok(pointer)
    }

    pub fn load(&mut self) -> Read<Value<'g>> {
        self.access_flags()?;
        let ty = self.ty()?;
        let pointer = self.aligned_address(ty)?;
        let leaves = self.pieces(ty)?.into_iter().map(|(offset, piece)| {
            let place = self.build.moved(&pointer, offset as i64)?;
            self.build.load(&place, piece)
        });
        Ok(Value { ty, leaves: leaves.collect::<Read<_>>()? })
    }

    pub fn store(&mut self) -> Read<Value<'g>> {
        self.access_flags()?;
        let value = self.typed()?;
        let pointer = self.aligned_address(value.ty)?;
        self.store_value(&pointer, &value)?;
        Ok(self.void())
    }

    fn store_value(&mut self, pointer: &Pointer<'g>, value: &Value<'g>) -> Read<()> {
        for ((offset, piece), leaf) in self.pieces(value.ty)?.into_iter().zip(&*value.leaves) {
            let place = self.build.moved(pointer, offset as i64)?;
            self.build.store(&place, piece, leaf)?;
        }
        Ok(())
    }

    pub fn element_pointer(&mut self, flags: Flags) -> Read<Value<'g>> {
        let element = self.ty()?;
        let (mut ty, mut pointer) = (self.intern(Shape::Array(0, element)), self.address()?);
        while self.has_operand() && self.lexer.eat(",") {
            let (token, index) = (self.lexer.peek(), self.scalar_integer()?);
            (ty, pointer) = if let Shape::Array(_, element) = self.types[ty].shape {
                let size = self.types[element].size;
                let is_scalable =
                    matches!(self.types[element].shape, Shape::Data(data) if data.ty.is_scalable());
                self.build
                    .require(!is_scalable, "an offset in scalable vectors is not supported")?;
                self.build.require(size <= u32::MAX.into(), "an object must be under 4 GiB")?;
                let moved = self.build.indexed(&pointer, index, size)?;
                (
                    element,
                    if flags.nuw && size > 0 { self.build.forwards(moved, index)? } else { moved },
                )
            } else {
                let member = index.known().and_then(|field| self.types.member(ty, field));
                let absent = || {
                    token.span.fault(format!("this is not a field of {}", self.types.describe(ty)))
                };
                let member = member.ok_or_else(absent)?;
                (member.ty, self.build.moved(&pointer, member.offset as i64)?)
            };
        }
        Ok(self.pointer_value(if flags.special { self.build.in_bounds(pointer) } else { pointer }))
    }

    /// The address of a constant, which is read when it is first used.
    pub fn global(&mut self, name: Token<'s>) -> Read<Pointer<'g>> {
        if let Some(pointer) = self.globals.get(name.name()) {
            return Ok(pointer.clone());
        }
        let refusal =
            || name.fault("is not supported; a global must be a `constant` that is defined here");
        let &span = self.index.globals.get(name.name()).ok_or_else(refusal)?;
        // It has its value on every path, not only on those that come here.
        let reached =
            std::mem::replace(&mut self.build.reached, self.build.graph.constant(BOOL, true));
        let pointer = self.elsewhere(span, |reader| {
            while !reader.lexer.eat("constant") {
                let word = reader.lexer.peek();
                if word.kind == Kind::End
                    || matches!(
                        word.text,
                        "global" | "external" | "extern_weak" | "externally_initialized"
                    )
                {
                    return Err(refusal());
                }
                reader.lexer.skip()?;
            }
            let ty = reader.ty()?;
            let pointer = reader.build.allocate(reader.types[ty].size, None)?;
            reader.globals.insert(name.name(), pointer.clone());
            let value = reader.operand(ty)?;
            reader.store_value(&pointer, &value)?;
            reader.build.seal(&pointer);
            Ok(pointer)
        });
        self.build.reached = reached;
        pointer
    }
}
