//! The attributes that affect results. All others are passed over.

use samebits_fpenv::{Denormal, DenormalMode, DenormalModes, FloatClass};
use samebits_types::F32;

use super::lexer::{Kind, Lexer, Token};
use super::number;
use crate::effects::{Effects, Locations, Reach};
use crate::{FastMath, Read};
use samebits_source::{At, Fault, Span};

/// What a function says of itself, in its heading or in a group.
#[derive(Clone, Debug, Default)]
pub struct FunctionAttributes {
    general: Option<DenormalMode>,
    single: Option<DenormalMode>,
    /// The least and the greatest vscale, in LLVM's unit.
    pub vscales: Option<(u64, u64)>,
    pub never_returns: bool,
    pub will_return: bool,
    pub never_unwinds: bool,
    pub effects: Effects,
    pub is_allocator: bool,
    pub flags: FastMath,
    /// `"samebits-body"`: it only puts the machine in the mode of this function, and calls that.
    pub body: Option<String>,
    /// `"samebits-private"`: it is a part of another function that samebits emitted.
    pub is_private: bool,
}

impl FunctionAttributes {
    pub fn denormals(&self) -> DenormalModes {
        let general = self.general.unwrap_or_default();
        DenormalModes::from(general).with_override(F32, self.single.unwrap_or(general))
    }

    pub fn add(&mut self, other: &Self) {
        self.general = other.general.or(self.general);
        self.single = other.single.or(self.single);
        self.vscales = other.vscales.or(self.vscales);
        self.never_returns |= other.never_returns;
        self.will_return |= other.will_return;
        self.never_unwinds |= other.never_unwinds;
        self.effects = self.effects.within(other.effects);
        self.is_allocator |= other.is_allocator;
        self.flags |= other.flags;
        self.body = other.body.clone().or(self.body.take());
        self.is_private |= other.is_private;
    }

    /// Reads one attribute.
    pub fn read(&mut self, lexer: &mut Lexer<'_>) -> Read<()> {
        let key = lexer.peek();
        lexer.skip()?;
        match key.text {
            "noreturn" => self.never_returns = true,
            "willreturn" => self.will_return = true,
            "nounwind" => self.never_unwinds = true,
            "readonly" | "speculatable" => self.limit_to(Locations::all(), Locations::empty()),
            "allockind" => self.is_allocator = true,
            "readnone" => self.limit_to(Locations::empty(), Locations::empty()),
            "memory" => self.read_effects(lexer)?,
            r#""samebits-private""# => self.is_private = true,
            "denormal_fpenv" => self.read_environment(lexer)?,
            "vscale_range" => {
                lexer.expect("(")?;
                let least = lexer.count()?;
                let greatest = if lexer.eat(",") { lexer.count()? } else { least };
                self.vscales = Some((least, if greatest == 0 { u64::MAX } else { greatest }));
                lexer.expect(")")?;
            }
            _ if key.kind == Kind::String && lexer.eat("=") => {
                let value = lexer.expect_kind(Kind::String, "a string")?;
                match key.name() {
                    "denormal-fp-math" => self.general = Some(value.name().parse().at(value.span)?),
                    "samebits-body" => self.body = Some(value.name().into()),
                    "denormal-fp-math-f32" => {
                        self.single = Some(value.name().parse().at(value.span)?)
                    }
                    name if value.name() == "true" => self.flags |= FastMath::of_attribute(name),
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn limit_to(&mut self, reads: Locations, writes: Locations) {
        self.effects =
            self.effects.within(Effects { reads: Reach::of(reads), writes: Reach::of(writes) });
    }

    /// `(read, argmem: readwrite)`. `errno` does not count.
    fn read_effects(&mut self, lexer: &mut Lexer<'_>) -> Read<()> {
        let (mut reads, mut writes, mut is_first) = (Locations::empty(), Locations::empty(), true);
        lexer.expect("(")?;
        while lexer.has_item(")", std::mem::take(&mut is_first))? {
            let locations = match (lexer.peek().kind == Kind::Label).then(|| lexer.next().name()) {
                None => Locations::all(),
                Some("argmem") => Locations::ARGUMENTS,
                Some("inaccessiblemem") => Locations::INACCESSIBLE,
                Some(_) => Locations::empty(),
            };
            let access = lexer.next().text;
            reads.set(locations, access.contains("read"));
            writes.set(locations, access.contains("write"));
        }
        self.limit_to(reads, writes);
        Ok(())
    }

    /// `(OUT|IN, float: OUT|IN)`, where either half, and `|IN`, may be left out.
    fn read_environment(&mut self, lexer: &mut Lexer<'_>) -> Read<()> {
        let part = |token: Token<'_>| {
            let is_named = |mode: &Denormal| mode.name().replace('-', "") == token.text;
            let wanted = "`ieee`, `preservesign`, `positivezero` or `dynamic`";
            Denormal::ALL.into_iter().find(is_named).ok_or_else(|| token.is_not(wanted))
        };
        lexer.expect("(")?;
        loop {
            let is_single = lexer.eat("float:") || (lexer.eat("float") && lexer.eat(":"));
            let output = part(lexer.next())?;
            let input = if lexer.eat("|") { part(lexer.next())? } else { output };
            *(if is_single { &mut self.single } else { &mut self.general }) =
                Some(DenormalMode::new(output, input));
            if !lexer.has_item(")", false)? {
                return Ok(());
            }
        }
    }
}

/// What a parameter, an argument or a result promises about its value.
#[derive(Clone, Debug, Default)]
pub struct Promises {
    /// `noundef`: poison here is undefined behaviour.
    pub is_defined: bool,
    /// `returned`: the function gives this argument back.
    pub is_returned: bool,
    /// `nofpclass`: these classes become poison.
    pub excluded: Option<FloatClass>,
    /// `range`: a value outside all of these becomes poison. Each is a width, a start and an end.
    pub ranges: Vec<(u32, u64, u64)>,
    /// `nonnull` and `align`: another pointer becomes poison.
    pub is_not_null: bool,
    pub alignment: u64,
    /// `dereferenceable`: this many bytes exist, unless the pointer is null.
    pub readable: u64,
    /// `noalias`.
    pub is_unaliased: bool,
    /// `writeonly`, `readonly`, and `readnone` for both.
    pub is_not_read: bool,
    pub is_not_written: bool,
    /// `byval` or `sret`: where the type is written that it points at.
    pub pointee: Option<Span>,
    /// `byval`: the callee gets a copy.
    pub is_copied: bool,
}

impl Promises {
    /// Reads attributes up to the first word for which `ends` holds.
    pub fn read(lexer: &mut Lexer<'_>, ends: fn(&str) -> bool) -> Read<Self> {
        let mut promises = Self::default();
        while matches!(lexer.peek().kind, Kind::Word | Kind::String) && !ends(lexer.peek().text) {
            let word = lexer.next();
            match word.text {
                "noundef" => promises.is_defined = true,
                "returned" => promises.is_returned = true,
                "nofpclass" => promises.excluded = Some(classes(lexer)?),
                "range" => {
                    lexer.expect("(")?;
                    promises.read_range(lexer)?;
                    lexer.expect(")")?;
                }
                "nonnull" => promises.is_not_null = true,
                "noalias" => promises.is_unaliased = true,
                "writeonly" => promises.is_not_read = true,
                "readonly" => promises.is_not_written = true,
                "readnone" => (promises.is_not_read, promises.is_not_written) = (true, true),
                "dereferenceable" | "dereferenceable_or_null" => {
                    promises.is_not_null |= word.text == "dereferenceable";
                    promises.is_defined = true;
                    promises.readable = lexer.expect("(").and_then(|()| lexer.count())?;
                    lexer.expect(")")?;
                }
                "align" if !lexer.is_at("(") => promises.alignment = lexer.count()?,
                "cc" => lexer.skip()?,
                "byval" | "sret" => {
                    promises.is_copied |= word.text == "byval";
                    let start = lexer.peek().span.end;
                    lexer.skip()?;
                    promises.pointee =
                        Some(Span { start, end: lexer.peek().span.start.max(start) });
                }
                "inalloca" | "preallocated" => return Err(word.unsupported()),
                _ if lexer.eat("=") => lexer.skip()?,
                _ => lexer.skip_arguments()?,
            }
        }
        Ok(promises)
    }

    /// `i32 0, 12`. In metadata the type is written twice.
    pub fn read_range(&mut self, lexer: &mut Lexer<'_>) -> Read<()> {
        let ty = lexer.next();
        let width = integer_width(ty.text).ok_or_else(|| ty.is_not("an integer type"))?;
        let width = supported_width(ty, width)?;
        let start = number::integer(lexer.next(), width)?;
        lexer.expect(",")?;
        lexer.eat(ty.text);
        self.ranges.push((width, start, number::integer(lexer.next(), width)?));
        Ok(())
    }
}

/// The N of `iN`.
pub fn integer_width(word: &str) -> Option<u32> {
    word.strip_prefix('i').filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

pub fn supported_width(ty: Token<'_>, width: u32) -> Result<u32, Fault> {
    match width {
        1..=64 => Ok(width),
        _ => Err(ty.fault("is not supported; an integer has from 1 to 64 bits")),
    }
}

fn classes(lexer: &mut Lexer<'_>) -> Read<FloatClass> {
    lexer.expect("(")?;
    let mut classes = FloatClass::empty();
    while !lexer.eat(")") {
        let word = lexer.next();
        let unsigned = |name: &str| match name {
            "inf" => Some(FloatClass::INFINITY),
            "norm" => Some(FloatClass::NORMAL),
            "sub" => Some(FloatClass::SUBNORMAL),
            "zero" => Some(FloatClass::ZERO),
            _ => None,
        };
        let signed = |sign: char, side| Some(unsigned(word.text.strip_prefix(sign)?)? & side);
        let class = match word.text {
            "all" => Some(FloatClass::all()),
            "nan" => Some(FloatClass::NAN),
            "snan" => Some(FloatClass::SIGNALLING_NAN),
            "qnan" => Some(FloatClass::QUIET_NAN),
            name => unsigned(name)
                .or(signed('n', FloatClass::NEGATIVE))
                .or(signed('p', FloatClass::POSITIVE))
                .or(name.parse().ok().and_then(FloatClass::from_bits)),
        };
        classes |= class.ok_or_else(|| word.is_not("a float class"))?;
    }
    Ok(classes)
}
