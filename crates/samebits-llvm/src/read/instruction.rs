//! The instructions that compute, which constant expressions share.

use std::rc::Rc;

use samebits_graph::Op;

use super::types::{Shape, Ty};
use super::{Reader, Value};
use crate::meaning::lanes::{Data, Lanes};
use crate::meaning::logic::not;
use crate::meaning::memory::Leaf;
use crate::meaning::{Flags, resize};
use crate::syntax::lexer::{Kind, Token};
use crate::{FastMath, Read, Role};

impl<'s, 'g> Reader<'s, 'g> {
    pub fn instruction(&mut self, opcode: Token<'s>) -> Read<Value<'g>> {
        match opcode.text {
            "tail" | "musttail" | "notail" => {
                self.build.at = self.lexer.peek().span;
                self.lexer.expect("call").and_then(|()| self.call())
            }
            "call" | "invoke" => self.call(),
            "phi" => Err(opcode.fault("must come before the other instructions of its block")),
            "alloca" => self.alloca(),
            "load" => self.load(),
            "store" => self.store(),
            _ => self.flags(opcode).and_then(|flags| self.operation(opcode, flags, false)),
        }
    }

    pub fn constant_expression(&mut self, opcode: Token<'s>) -> Read<Value<'g>> {
        let flags = self.flags(opcode)?;
        self.lexer.expect("(")?;
        let value = self.operation(opcode, flags, true)?;
        self.lexer.expect(")")?;
        Ok(value)
    }

    /// The fast-math flags that follow, with those of the function.
    pub fn fast_math(&mut self) -> FastMath {
        let mut flags = self.frame.flags;
        while let Some(flag) = FastMath::of_word(self.lexer.peek().text) {
            self.lexer.next();
            flags |= flag;
        }
        flags
    }

    /// What a `select` or a `phi` with `flags` gives, if it chose `value`.
    pub fn relaxed_choice(&mut self, flags: FastMath, value: &Value<'g>) -> Read<Value<'g>> {
        self.map_lanes(value, |reader, x| Ok(reader.build.relax(flags, "select", &[x], x)))
    }

    fn flags(&mut self, opcode: Token<'_>) -> Read<Flags> {
        let mut flags = Flags::default();
        loop {
            flags.fast |= self.fast_math();
            match (self.lexer.peek().text, opcode.text) {
                ("nsw", "add" | "sub" | "mul" | "shl" | "trunc") => flags.nsw = true,
                ("nuw", "add" | "sub" | "mul" | "shl" | "trunc" | "getelementptr") => {
                    flags.nuw = true
                }
                ("exact", "udiv" | "sdiv" | "lshr" | "ashr")
                | ("disjoint", "or")
                | ("nneg", "zext" | "uitofp")
                | ("inbounds", "getelementptr")
                | ("samesign", "icmp") => flags.special = true,
                // A replacement is not held to it, since a pointer that wraps is far outside its object.
                ("nusw", "getelementptr") => flags.nsw = self.build.role == Some(Role::Original),
                _ => return Ok(flags),
            }
            self.lexer.next();
        }
    }

    fn operation(&mut self, opcode: Token<'s>, flags: Flags, is_constant: bool) -> Read<Value<'g>> {
        let result = match opcode.text {
            "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr"
            | "and" | "or" | "xor" => {
                let [a, b] = self.pair(opcode, false, is_constant)?;
                if matches!(opcode.text, "and" | "urem" | "srem") {
                    self.build.survey_limits(&[b]);
                }
                self.build.integer(opcode.text, flags, a, b)
            }
            "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => {
                let mut operands = self.pair(opcode, true, is_constant)?;
                self.build.relax_operands(flags.fast, opcode.text, &mut operands);
                let result = match Op::from_name(&opcode.text[1..]) {
                    Some(Op::Rem) | None => self.build.float_intrinsic("fmod", &operands),
                    Some(op) => Some(self.build.arithmetic(op, &operands)),
                };
                self.build.relax(
                    flags.fast,
                    opcode.text,
                    &operands,
                    result.ok_or_else(|| opcode.unsupported())?,
                )
            }
            "fneg" => {
                let x = self.typed().and_then(|x| self.number(opcode, true, &x))?;
                self.build.relax(flags.fast, opcode.text, &[x], Lanes { value: -x.value, ..x })
            }
            "icmp" | "fcmp" => {
                let (predicate, is_float) = (self.lexer.next(), opcode.text == "fcmp");
                let [a, b] = self.pair(opcode, is_float, is_constant)?;
                self.build.survey_limits(&[a, b]);
                let result = match is_float {
                    true => self.build.compare_floats(predicate.text, a, b),
                    false => self.build.compare_integers(predicate.text, flags, a, b),
                };
                let result =
                    result.ok_or_else(|| predicate.is_not(&format!("a predicate of {opcode}")))?;
                self.build.relax(flags.fast, opcode.text, &[a, b], result)
            }
            "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "sitofp" | "uitofp" | "fptosi"
            | "fptoui" => {
                let x = self.lanes()?;
                let to = self.lexer.expect("to").and_then(|()| self.data_type())?;
                let result = self.build.convert(opcode.text, flags, x, to)?;
                self.build.relax(flags.fast, opcode.text, &[x], result)
            }
            "bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" => {
                return self.reinterpret(opcode);
            }
            "extractelement" | "insertelement" | "shufflevector" => self.on_lanes(opcode)?,
            "select" => return self.select().and_then(|it| self.relaxed_choice(flags.fast, &it)),
            "freeze" => {
                let value = self.typed()?;
                return self.map_lanes(&value, |reader, x| Ok(reader.build.freeze(x)));
            }
            "extractvalue" | "insertvalue" => return self.on_member(opcode),
            "getelementptr" => return self.element_pointer(flags),
            _ => {
                return Err(opcode
                    .span
                    .fault(format!("the instruction {opcode} is not supported")));
            }
        };
        Ok(self.value_of(result))
    }

    /// A cast that keeps the bits.
    fn reinterpret(&mut self, opcode: Token<'_>) -> Read<Value<'g>> {
        let x = self.typed()?;
        let to = self.lexer.expect("to").and_then(|()| self.ty())?;
        let result = match (opcode.text, self.types[to].shape.clone()) {
            ("bitcast" | "addrspacecast", Shape::Pointer) => return self.as_pointer(&x).map(|_| x),
            ("bitcast", Shape::Data(to)) => self.build.bitcast(self.as_lanes(&x)?, to)?,
            ("ptrtoint" | "ptrtoaddr", Shape::Data(to)) if to == Data::int(to.width) => {
                resize(self.build.address_of(&self.as_pointer(&x)?), false, to)
            }
            ("inttoptr", Shape::Pointer)
                if self.as_lanes(&x).is_ok_and(|x| x.data() == Data::int(x.width)) =>
            {
                let pointer = self.build.pointer_at(resize(
                    self.as_lanes(&x)?,
                    false,
                    self.build.address_type(),
                ));
                return Ok(self.pointer_value(pointer));
            }
            _ => {
                let [from, to] = [x.ty, to].map(|ty| self.types.describe(ty));
                return Err(self.build.fault(format!("{opcode} cannot turn {from} into {to}")));
            }
        };
        Ok(self.value_of(result))
    }

    /// An operand of `opcode`. `icmp` takes the address of a pointer.
    fn number(&mut self, opcode: Token<'_>, is_float: bool, x: &Value<'g>) -> Read<Lanes<'g>> {
        if let ("icmp", Ok(pointer)) = (opcode.text, self.as_pointer(x)) {
            return Ok(self.build.address_of(&pointer));
        }
        let (x, wanted) = (self.as_lanes(x)?, if is_float { "floats" } else { "integers" });
        let fits = x.data().is_float() == is_float;
        self.build.require(fits, format_args!("{opcode} takes {wanted}, not {}", x.data()))?;
        Ok(x)
    }

    /// Two operands of one type, which an instruction writes once and a constant twice.
    fn pair(
        &mut self,
        opcode: Token<'_>,
        is_float: bool,
        is_constant: bool,
    ) -> Read<[Lanes<'g>; 2]> {
        let first = self.typed()?;
        let (a, ty) = (self.number(opcode, is_float, &first)?, first.ty);
        self.lexer.expect(",")?;
        let b = if is_constant { self.typed_as(ty) } else { self.operand(ty) }?;
        if Rc::ptr_eq(&first.leaves, &b.leaves) && matches!(opcode.text, "sub" | "xor" | "icmp") {
            return Ok([self.build.against_itself(a); 2]);
        }
        Ok([a, self.number(opcode, is_float, &b)?])
    }

    fn on_lanes(&mut self, opcode: Token<'_>) -> Read<Lanes<'g>> {
        let x = self.lanes()?;
        let data = x.data();
        self.build
            .require(data.ty.is_vector(), format_args!("{opcode} takes a vector, not {data}"))?;
        self.lexer.expect(",")?;
        if opcode.text == "extractelement" {
            let index = self.scalar_integer()?;
            return self.build.extract_element(x, index);
        }
        let is_insert = opcode.text == "insertelement";
        let other = self.lanes_as(if is_insert { data.lane() } else { data })?;
        self.lexer.expect(",")?;
        if is_insert {
            let index = self.scalar_integer()?;
            return self.build.insert_element(x, other, index);
        }
        let mask = self.lanes()?;
        let fits = mask.value.ty().is_vector() && mask.data().lane() == Data::int(32);
        self.build.require(fits, "the mask must be a vector of i32")?;
        self.build.shuffle(x, other, mask)
    }

    fn select(&mut self) -> Read<Value<'g>> {
        let condition = self.lanes()?;
        let a = self.lexer.expect(",").and_then(|()| self.typed())?;
        let b = self.lexer.expect(",").and_then(|()| self.typed_as(a.ty))?;
        let shape = condition.value.ty();
        let has_shape =
            matches!(self.types[a.ty].shape, Shape::Data(data) if data.ty.same_shape(shape));
        if condition.width != 1 || (shape.is_vector() && !has_shape) {
            let (condition, arms) = (condition.data(), self.types.describe(a.ty));
            return Err(self.build.fault(format!("{condition} cannot select {arms}")));
        }
        self.build.spend(a.leaves.len() as u64)?;
        let leaves = a.leaves.iter().zip(&*b.leaves).map(|pair| match pair {
            (&Leaf::Lanes(a), &Leaf::Lanes(b)) => {
                Ok(Leaf::Lanes(self.build.select(condition, a, b)))
            }
            (a, b) => match self.build.merge(condition.value, a, b)? {
                Leaf::Pointer(pointer) => {
                    let is_sound = not(self.build.is_bad_in_address(condition));
                    self.build.restricted(&pointer, is_sound).map(Leaf::Pointer)
                }
                other => Ok(other),
            },
        });
        Ok(Value { ty: a.ty, leaves: leaves.collect::<Read<_>>()? })
    }

    fn on_member(&mut self, opcode: Token<'_>) -> Read<Value<'g>> {
        let whole = self.typed()?;
        let part = match opcode.text {
            "insertvalue" => Some(self.lexer.expect(",").and_then(|()| self.typed())?),
            _ => None,
        };
        let (ty, start) = self.member_path(whole.ty)?;
        let range = start..start + self.types[ty].leaves as usize;
        let Some(part) = part else {
            self.build.spend(range.len() as u64)?;
            return Ok(Value { ty, leaves: whole.leaves[range].into() });
        };
        self.check_type(opcode, ty, part.ty)?;
        self.build.spend(whole.leaves.len() as u64)?;
        let leaves =
            [&whole.leaves[..range.start], &part.leaves, &whole.leaves[range.end..]].concat();
        Ok(Value { ty: whole.ty, leaves: leaves.into() })
    }

    /// The type and the first leaf of the member of `ty` that a list of numbers names.
    fn member_path(&mut self, mut ty: Ty) -> Read<(Ty, usize)> {
        let mut first_leaf = 0;
        loop {
            self.lexer.expect(",")?;
            let (token, index) = (self.lexer.peek(), self.lexer.count()?);
            let absent = || token.fault(&format!("is not a member of {}", self.types.describe(ty)));
            let member = self.types.member(ty, index).ok_or_else(absent)?;
            (ty, first_leaf) = (member.ty, first_leaf + member.first_leaf as usize);
            if !self.has_operand() {
                return Ok((ty, first_leaf));
            }
        }
    }

    /// Whether a comma and one more operand follow, rather than an alignment or metadata.
    pub fn has_operand(&self) -> bool {
        let next = self.lexer.second();
        self.lexer.is_at(",")
            && next.kind != Kind::Metadata
            && !matches!(next.text, "align" | "addrspace")
    }
}
