//! Intrinsics. Each is known by its name and the types of its arguments and result.

use samebits_fpenv::{FloatClass, Rounding};
use samebits_graph::{Attr, Op};
use samebits_types::{F16, Poly, Type, U64};

use super::types::{Shape, Ty};
use super::{Reader, Value};
use crate::meaning::Flags;
use crate::meaning::lanes::{Data, Lanes};
use crate::meaning::logic::{and, nonzero, not, or, resized, spread};
use crate::meaning::memory::{Leaf, Piece};
use crate::{FastMath, Read};
use samebits_source::At;

/// Whether `whole` is a vector like `half`, with twice the lanes.
fn is_double(whole: Data, half: Data) -> bool {
    half.ty.is_vector()
        && whole.lane() == half.lane()
        && whole.count() == 2 * half.count()
        && whole.ty.is_scalable() == half.ty.is_scalable()
}

impl<'g> Reader<'_, 'g> {
    /// The result of the intrinsic `name`, or `None` if there is none for these types.
    pub fn intrinsic(
        &mut self,
        name: &str,
        ty: Ty,
        flags: FastMath,
        arguments: &[Value<'g>],
    ) -> Read<Option<Value<'g>>> {
        if let ("frexp" | "modf" | "sincos", [x, places @ ..]) = (name, arguments)
            && !places.is_empty()
        {
            return self.with_stored_results(name, x, places);
        } else if matches!(name, "memcpy" | "memmove" | "memset") {
            return self.block_operation(name, arguments);
        } else if matches!(name, "masked.load" | "masked.store") {
            return self.masked_access(name == "masked.store", arguments);
        } else if let ("lifetime.start" | "lifetime.end", [.., object]) = (name, arguments) {
            self.build.mark_lifetime(&self.as_pointer(object)?, name == "lifetime.start")?;
            return Ok(Some(self.void()));
        }
        let operands =
            arguments.iter().map(|argument| self.as_lanes(argument)).collect::<Read<Vec<_>>>();
        let Ok(mut operands) = operands else { return Ok(None) };
        self.build.relax_operands(flags, name, &mut operands);
        let flags = if name == "powi" { flags | FastMath::POWI } else { flags };
        let result = match (self.types[ty].shape.clone(), name, &operands[..]) {
            (Shape::Void, "assume", &[holds]) if holds.data() == Data::int(1) => {
                self.build.forbid(or(not(holds.value), or(holds.poison, self.build.open(holds))));
                Some(self.void())
            }
            (Shape::Data(to), ..) => {
                let result = match name.strip_prefix("vector.") {
                    Some(name) => self.on_vectors(name, to, &operands)?,
                    None => self.lanewise(name, to, &operands)?,
                };
                result.map(|result| self.value_of(result))
            }
            _ => self.with_two_results(name, &operands)?.map(|pair| {
                let fields = pair.map(|x| self.intern(Shape::Data(x.data())));
                Value {
                    ty: self.intern(Shape::Struct(fields.into(), false)),
                    leaves: pair.map(Leaf::Lanes).into(),
                }
            }),
        };
        let relaxed =
            |it| self.map_lanes(&it, |reader, x| Ok(reader.build.relax(flags, name, &operands, x)));
        result.map(relaxed).transpose()
    }

    /// C's `frexp`, `modf` or `sincos`, which store their last results at `places`.
    fn with_stored_results(
        &mut self,
        name: &str,
        x: &Value<'g>,
        places: &[Value<'g>],
    ) -> Read<Option<Value<'g>>> {
        let results = self.with_two_results(name, &[self.as_lanes(x)?])?;
        let Some(results) = results.filter(|_| places.len() <= 2) else { return Ok(None) };
        for (place, &x) in places.iter().rev().zip(results.iter().rev()) {
            self.build.store(&self.as_pointer(place)?, Piece::of(x.data()), &Leaf::Lanes(x))?;
        }
        Ok(Some(if places.len() == 2 { self.void() } else { self.value_of(results[0]) }))
    }

    /// `llvm.fptrunc.round`, if there is one for these types and this rounding.
    pub fn narrow(&mut self, ty: Ty, arguments: &[Value<'g>], rounding: &str) -> Option<Value<'g>> {
        let rounding = match rounding.strip_prefix("round.")? {
            "tonearest" => Rounding::TiesToEven,
            "tonearestaway" => Rounding::TiesAway,
            "towardzero" => Rounding::TowardZero,
            "upward" => Rounding::Up,
            "downward" => Rounding::Down,
            _ => return None,
        };
        let ([x], &Shape::Data(to)) = (arguments, &self.types[ty].shape) else { return None };
        let fits =
            |x: &Lanes<'g>| x.data().is_float() && to.is_float() && to.ty.same_shape(x.value.ty());
        let result = self.build.narrowed(self.as_lanes(x).ok().filter(fits)?, to, rounding);
        Some(self.value_of(result))
    }

    fn lanewise(
        &mut self,
        name: &str,
        to: Data,
        operands: &[Lanes<'g>],
    ) -> Read<Option<Lanes<'g>>> {
        let (graph, build) = (self.build.graph, &mut self.build);
        let are_alike = operands.windows(2).all(|pair| pair[0].data() == pair[1].data());
        let is_float = operands.first().is_some_and(|x| x.data().is_float());
        let keeps_shape = operands.first().is_some_and(|x| x.value.ty().same_shape(to.ty));
        let gives_int = !to.is_float();
        build.survey_limits(operands);
        Ok(match (name, operands) {
            ("arithmetic.fence" | "ssa.copy" | "expect" | "expect.with.probability", &[x, ..]) => {
                Some(x)
            }
            ("vscale", []) if to == Data::int(to.width) => {
                let unit = i64::from(self.index.vscale_unit);
                let vscale = graph.poly(U64, Poly::new([unit, unit]));
                let result = Lanes::exact(to.wrap(vscale), to.width);
                Some(if to.width < 8 { result.poisoned(vscale.gt(to.mask())) } else { result })
            }
            ("stepvector", []) if gives_int && to.ty.is_vector() => {
                Some(Lanes::exact(to.wrap(build.lane_numbers(to.ty)), to.width))
            }
            ("get.active.lane.mask", &[base, end])
                if are_alike && base.data() == Data::int(base.width) && to.ty.is_vector() =>
            {
                let [first, last] = [base, end].map(|x| resized(x.unsigned(), U64));
                let is_active = build.lane_numbers(to.ty).lt(spread(last - first.min(last), to.ty));
                Some(Lanes::derived(is_active, 1, operands))
            }
            ("is.fpclass", &[x, classes]) if is_float => {
                let classes =
                    classes.known().and_then(|bits| FloatClass::from_bits(bits.try_into().ok()?));
                classes.map(|classes| build.class_test(x, classes))
            }
            // The casts are here for their constrained forms.
            (
                "fptosi.sat" | "fptoui.sat" | "fptosi" | "fptoui" | "sitofp" | "uitofp" | "fptrunc"
                | "fpext",
                &[x],
            ) => Some(build.convert(name, Flags::default(), x, to)?),
            ("fadd" | "fsub" | "fmul" | "fdiv", [_, _]) if is_float && are_alike => {
                Op::from_name(&name[1..]).map(|op| build.arithmetic(op, operands))
            }
            ("lround" | "llround" | "lrint" | "llrint", [_]) if is_float => {
                let whole = build.float_intrinsic(name.trim_start_matches('l'), operands);
                whole.map(|whole| build.integral_to_int(whole, to)).transpose()?
            }
            ("convert.to.fp16", &[x]) => {
                let half = build.convert("fptrunc", Flags::default(), x, Data::float(F16))?;
                Some(build.bitcast(half, to)?)
            }
            ("convert.from.fp16", &[x]) => {
                let half = build.bitcast(x, Data::float(F16))?;
                Some(build.convert("fpext", Flags::default(), half, to)?)
            }
            ("powi", &[x, n]) if is_float && n.data() == Data::int(n.width) => {
                Some(build.powi(x, n))
            }
            // It may always be false.
            ("is.constant", [_]) => Some(Lanes::constant(graph, Data::int(1), 0)),
            ("abs", &[x]) if !is_float => Some(build.with_awkward_input(name, x, true)),
            ("ldexp", &[x, n])
                if is_float && !n.data().is_float() && n.value.ty().same_shape(x.value.ty()) =>
            {
                build.ldexp(x, n)
            }
            ("abs" | "ctlz" | "cttz", &[x, is_poison]) if !is_float => {
                is_poison.known().map(|is_poison| build.with_awkward_input(name, x, is_poison != 0))
            }
            ("scmp" | "ucmp", &[a, b])
                if are_alike && keeps_shape && !is_float && gives_int && to.width > 1 =>
            {
                Some(build.three_way(name == "scmp", a, b, to))
            }
            _ if !are_alike => None,
            _ if is_float => build.float_intrinsic(name, operands),
            _ => build.integer_intrinsic(name, operands),
        })
    }

    /// `llvm.vector.NAME`.
    fn on_vectors(
        &mut self,
        name: &str,
        to: Data,
        operands: &[Lanes<'g>],
    ) -> Read<Option<Lanes<'g>>> {
        let (build, unit) = (&mut self.build, i64::from(self.index.vscale_unit));
        // The index of a scalable part counts in units of vscale.
        let offset = |part: Data, index: Lanes<'g>| {
            let index = i64::from(u16::try_from(index.known()?).ok()?);
            Some(Attr::Poly(if part.ty.is_scalable() {
                Poly::new([index * unit; 2])
            } else {
                index.into()
            }))
        };
        let moved = |op, shape: Data, attr: Option<Attr>, operands: &[Lanes<'g>]| {
            attr.map(|attr| build.rearrange(op, shape.ty, attr, operands)).transpose()
        };
        match (name, operands, name.strip_prefix("reduce.")) {
            ("reverse", &[x], _) => moved(Op::Reverse, x.data(), Some(Attr::None), &[x]),
            ("extract", &[x, index], _) => moved(Op::Extract, to, offset(to, index), &[x]),
            ("insert", &[x, part, index], _) if x.data().lane() == part.data().lane() => {
                moved(Op::Insert, x.data(), offset(part.data(), index), &[x, part])
            }
            ("interleave2", &[a, b], _) if a.data() == b.data() && is_double(to, a.data()) => {
                build.interleave(a, b, to).map(Some)
            }
            (_, &[x], Some(name)) if x.value.ty().is_vector() => build.reduce(name, None, x),
            (_, &[start, x], Some(name)) if start.data() == x.data().lane() => {
                build.reduce(name, Some(start), x)
            }
            _ => Ok(None),
        }
    }

    fn with_two_results(
        &mut self,
        name: &str,
        operands: &[Lanes<'g>],
    ) -> Read<Option<[Lanes<'g>; 2]>> {
        let overflowing =
            name.strip_suffix(".with.overflow").and_then(|name| name.strip_prefix(['s', 'u']));
        match (name, overflowing, operands) {
            (_, Some(opcode @ ("add" | "sub" | "mul")), &[a, b])
                if a.data() == b.data() && !a.data().is_float() =>
            {
                Ok(Some(self.build.with_overflow(opcode, name.starts_with('s'), a, b)))
            }
            ("frexp", _, &[x]) if x.data().is_float() => Ok(self.build.frexp(x)),
            ("modf", _, &[x]) if x.data().is_float() => Ok(Some(self.build.modf(x))),
            ("sincos" | "sincospi", _, &[x]) if x.data().is_float() => {
                let ops =
                    if name == "sincos" { [Op::Sin, Op::Cos] } else { [Op::Sinpi, Op::Cospi] };
                Ok(Some(ops.map(|op| self.build.arithmetic(op, &[x]))))
            }
            ("vector.deinterleave2", _, &[x]) if x.data().count().is_multiple_of(2) => {
                let (ty, count) = (x.value.ty(), x.data().count() as u32 / 2);
                let make = if ty.is_scalable() { Type::scalable } else { Type::fixed };
                let half = make(ty.element(), count).at(self.build.at)?;
                let part =
                    |offset| self.build.rearrange(Op::Extract, half, Attr::Poly(offset), &[x]);
                self.build.deinterleave(part(Poly::default())?, part(half.lanes())?).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// `memcpy`, `memmove` or `memset`.
    fn block_operation(&mut self, name: &str, arguments: &[Value<'g>]) -> Read<Option<Value<'g>>> {
        let [target, source, size, _] = arguments else { return Ok(None) };
        let (target, length) = (self.as_pointer(target)?, self.as_lanes(size)?);
        let Some(size) = length.known() else {
            // The settings that fix the counts will follow it.
            self.require_setting(self.build.at, format_args!("a `{name}` of a varying length"))?;
            self.build.survey_counts(length.value);
            self.build.cut(and(self.build.reached, nonzero(length.value)));
            return Ok(Some(self.void()));
        };
        if name == "memset" {
            let byte = self.as_lanes(source)?;
            self.build.require(byte.data() == Data::int(8), "`memset` takes an i8")?;
            self.build.spend(size)?;
            for offset in 0..size {
                let place = self.build.moved(&target, offset as i64)?;
                self.build.store(&place, Piece::of(byte.data()), &Leaf::Lanes(byte))?;
            }
        } else {
            let source = self.as_pointer(source)?;
            if name == "memcpy" {
                self.build.check_overlap(&target, &source, size)?;
            }
            self.build.copy(&target, &source, size, self.index.layout.pointer_size)?;
        }
        Ok(Some(self.void()))
    }
}
