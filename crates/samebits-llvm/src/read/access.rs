//! `alloca`, `load`, `store`, `getelementptr` and globals.

use samebits_types::BOOL;

use super::types::{Shape, Ty};
use super::{Reader, Value};
use crate::meaning::Flags;
use crate::meaning::lanes::{Data, Lanes};
use crate::meaning::logic::{and, is_zero};
use crate::meaning::memory::{Leaf, Piece, Pointer};
use crate::names::Names;
use crate::setting::{Buffer, Owner};
use crate::syntax::lexer::Token;
use crate::{FastMath, Read, Role};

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

    /// Only what memory holds at the end is compared, so `volatile` makes no difference.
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
        let value = self.load_value(&pointer, ty)?;
        // Under `"no-signed-zeros-fp-math"`, SROA gives `nsz` to the phis that it makes of loads.
        match self.frame.flags.contains(FastMath::NSZ) && self.build.role == Some(Role::Original) {
            true => self.relaxed_choice(FastMath::NSZ, &value),
            false => Ok(value),
        }
    }

    pub fn load_value(&mut self, pointer: &Pointer<'g>, ty: Ty) -> Read<Value<'g>> {
        let leaves = self.pieces(ty)?.into_iter().map(|(offset, piece)| {
            let place = self.build.moved(pointer, offset as i64)?;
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

    pub fn store_value(&mut self, pointer: &Pointer<'g>, value: &Value<'g>) -> Read<()> {
        for ((offset, piece), leaf) in self.pieces(value.ty)?.into_iter().zip(&*value.leaves) {
            let place = self.build.moved(pointer, offset as i64)?;
            self.build.store(&place, piece, leaf)?;
        }
        Ok(())
    }

    /// `llvm.masked.load` or `llvm.masked.store`, lane by lane. Before LLVM 22 the alignment is an argument.
    pub fn masked_access(
        &mut self,
        is_store: bool,
        arguments: &[Value<'g>],
    ) -> Read<Option<Value<'g>>> {
        let (pointer, alignment, mask, given) = match (is_store, arguments) {
            (false, [pointer, mask, given]) | (true, [given, pointer, mask]) => {
                (pointer, None, mask, given)
            }
            (false, [pointer, alignment, mask, given])
            | (true, [given, pointer, alignment, mask]) => {
                (pointer, self.as_lanes(alignment)?.known(), mask, given)
            }
            _ => return Ok(None),
        };
        let (pointer, mask, given) =
            (self.as_pointer(pointer)?, self.as_lanes(mask)?, self.as_lanes(given)?);
        let (data, reached) = (given.data(), self.build.reached);
        if mask.data() != Data::int(1).shaped(data.ty)
            || !data.ty.is_vector()
            || data.ty.is_scalable()
            || data.width % 8 != 0
        {
            return Ok(None);
        }
        let (piece, mut lanes) = (Piece::of(data.lane()), Vec::new());
        for at in 0..data.count() {
            let (is_active, mut lane) = (self.build.folded_lanes(mask.lane(at)), given.lane(at));
            self.build.steer(is_active);
            self.build.reached = and(reached, is_active.value);
            if !is_zero(self.build.reached) {
                self.build.check_alignment(&pointer, alignment.unwrap_or(1));
                let place = self.build.moved(&pointer, at as i64 * piece.size as i64)?;
                if is_store {
                    self.build.store(&place, piece, &Leaf::Lanes(lane))?;
                } else {
                    let loaded = self.build.load(&place, piece)?;
                    lane = Lanes::merge(is_active.value, self.build.as_number(&loaded), lane);
                }
            }
            self.build.reached = reached;
            lanes.push(lane);
        }
        Ok(Some(if is_store { self.void() } else { self.value_of(Lanes::gather(&lanes, data)) }))
    }

    pub fn element_pointer(&mut self, flags: Flags) -> Read<Value<'g>> {
        let (element, base) = (self.ty()?, self.address()?);
        self.build.require(
            !self.types[element].is_scalable,
            "an offset in scalable vectors is not supported",
        )?;
        let (mut ty, mut pointer) = (self.intern(Shape::Array(0, element)), base.clone());
        while self.has_operand() && self.lexer.eat(",") {
            let (token, index) = (self.lexer.peek(), self.scalar_integer()?);
            let element = match self.types[ty].shape {
                Shape::Array(_, element) => Some(element),
                Shape::Data(data) if data.ty.is_vector() => {
                    Some(self.intern(Shape::Data(data.lane())))
                }
                _ => None,
            };
            (ty, pointer) = if let Some(element) = element {
                let size = self.types[element].size;
                self.build.require(size <= u32::MAX.into(), "an object must be under 4 GiB")?;
                let mut moved = self.build.indexed(&pointer, index, size)?;
                if flags.special || flags.nsw {
                    moved = self.build.without_overflow(moved, index, size)?;
                }
                (
                    element,
                    if flags.nuw && size > 0 {
                        self.build.forwards(moved, index, size)?
                    } else {
                        moved
                    },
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
        if flags.special || flags.nuw || flags.nsw {
            pointer = self.build.without_wrapping(&base, pointer)?;
        }
        let pointer = if flags.special { self.build.in_bounds(pointer) } else { pointer };
        Ok(self.pointer_value(pointer))
    }

    /// The address of a global or a function. A constant is read when it is first used.
    pub fn global(&mut self, name: Token<'s>) -> Read<Pointer<'g>> {
        let known = self.globals.get(name.name()).cloned();
        if let Some(pointer) = known.or_else(|| self.pointer_to(&Owner::Global(name.name().into())))
        {
            return Ok(pointer);
        }
        // It has its value on every path, not only on those that come here.
        let reached =
            std::mem::replace(&mut self.build.reached, self.build.graph.constant(BOOL, true));
        let is_function = [&self.index.functions, &self.index.declarations]
            .iter()
            .any(|it| it.contains_key(name.name()));
        let pointer = match self.index.globals.get(name.name()) {
            Some(&span) => self.elsewhere(span, |reader| reader.variable(name)),
            None if is_function => self.constant(name, None),
            None => Err(name.fault("is not defined")),
        };
        self.build.reached = reached;
        pointer
    }

    /// Reads what follows `name =`.
    fn variable(&mut self, name: Token<'s>) -> Read<Pointer<'g>> {
        let (mut is_external, mut is_internal) = (false, false);
        while !matches!(self.lexer.peek().text, "constant" | "global") {
            match self.lexer.peek().text {
                "" | "alias" | "ifunc" | "extern_weak" => return Err(name.unsupported()),
                "external" | "externally_initialized" => is_external = true,
                "internal" | "private" => is_internal = true,
                _ => {}
            }
            self.lexer.skip()?;
        }
        let (is_constant, ty) = (self.lexer.next().text == "constant", self.ty()?);
        if is_constant && !is_external {
            return self.constant(name, Some(ty));
        } else if is_internal {
            return Err(name.fault("is a variable of this module alone, which is not supported"));
        }
        self.require_setting(name.span, format_args!("the variable {name}"))?;
        let own =
            Buffer::new(Owner::Global(name.name().into()), &Names::default().fresh(name.name()));
        let own = Buffer {
            promised_size: self.types[ty].size,
            may_overlap: !is_constant,
            is_constant,
            ..own
        };
        let pointer = self.build.add_buffer(&own, None)?;
        self.globals.insert(name.name(), pointer.clone());
        Ok(pointer)
    }

    /// An object that cannot be written. If it has a type, its value follows.
    fn constant(&mut self, name: Token<'s>, ty: Option<Ty>) -> Read<Pointer<'g>> {
        let pointer = self.build.allocate(ty.map_or(0, |ty| self.types[ty].size), None)?;
        self.build.name_object(&pointer, name.name());
        self.globals.insert(name.name(), pointer.clone());
        if let Some(ty) = ty {
            let value = self.operand(ty)?;
            self.store_value(&pointer, &value)?;
        }
        self.build.seal(&pointer);
        Ok(pointer)
    }
}
