//! Conversions, and `select`.

use samebits_fpenv::Float;
use samebits_graph::Expr;
use samebits_types::{ByteOrder, U64};

use super::lanes::{Data, Lanes};
use super::logic::{and, bits, is_zero, like, mask, nonzero, or, pick, resized, retyped, spread};
use super::nan::{observed, with_nans_recognised};
use super::vector::lane_of;
use super::{Builder, Flags};
use crate::Read;

/// An integer in another width.
pub fn resize(x: Lanes<'_>, is_signed: bool, to: Data) -> Lanes<'_> {
    let is_narrowed = to.width <= x.width;
    let [value, nondet] = [x, x.nondet_bits()].map(|x| to.wrap(x.number(is_signed || is_narrowed)));
    Lanes { value, nondet, nan_bits: like(nondet, 0), width: to.width, ..x }
}

impl<'g> Builder<'g> {
    pub fn select(&self, condition: Lanes<'g>, a: Lanes<'g>, b: Lanes<'g>) -> Lanes<'g> {
        let chosen = Lanes::merge(condition.value, a, b).poisoned(condition.poison);
        let undef = or(chosen.undef, spread(condition.undef, a.value.ty()));
        let is_open = spread(self.open(condition), a.value.ty());
        if is_zero(is_open) {
            return Lanes { undef, ..chosen };
        }
        let [x, y] = [a, b].map(observed);
        let either = or(or(x.nondet, y.nondet), x.value ^ y.value);
        Lanes { nondet: pick(is_open, either, chosen.nondet), undef, ..chosen }
            .poisoned(and(is_open, or(a.poison, b.poison)))
    }

    /// Any cast instruction but `bitcast`, or `fptosi.sat` or `fptoui.sat`.
    pub fn convert(
        &mut self,
        opcode: &str,
        flags: Flags,
        x: Lanes<'g>,
        to: Data,
    ) -> Read<Lanes<'g>> {
        let from = x.data();
        let fits = match (opcode, from.is_float(), to.is_float()) {
            ("trunc", false, false) | ("fptrunc", true, true) => to.width < from.width,
            ("zext" | "sext", false, false) | ("fpext", true, true) => to.width > from.width,
            ("sitofp" | "uitofp", false, true) => true,
            ("fptosi" | "fptoui" | "fptosi.sat" | "fptoui.sat", true, false) => true,
            _ => false,
        };
        let fits = fits && from.ty.same_shape(to.ty);
        self.require(fits, format_args!("`{opcode}` cannot turn {from} into {to}"))?;
        let mut result = match opcode {
            "trunc" | "zext" | "sext" => resize(x, opcode == "sext", to),
            "fptrunc" | "fpext" => self.rounded(x.value.cast(to.ty.element()), &[x]),
            "sitofp" | "uitofp" => {
                Lanes::derived(x.number(opcode == "sitofp").cast(to.ty.element()), to.width, &[x])
            }
            _ => self.float_to_int(opcode, x, to),
        };
        for (is_promised, is_signed) in [(flags.nsw, true), (flags.nuw, false)] {
            if is_promised {
                let is_changed = resize(result, is_signed, from).value.differs(x.value);
                result = self.poison_if(result, is_changed, &[x]);
            }
        }
        Ok(if flags.special { self.poison_if(result, x.signed().lt(0), &[x]) } else { result })
    }

    fn float_to_int(&self, opcode: &str, x: Lanes<'g>, to: Data) -> Lanes<'g> {
        let (is_signed, unsigned) = (opcode.starts_with("fptosi"), to.ty.element().bits_type());
        let end = 1i128 << (to.width - u32::from(is_signed));
        let start = if is_signed { -end } else { 0 };
        let mut value = x.value.cast(if is_signed { unsigned.signed() } else { unsigned });
        if to.width < unsigned.bit_size() {
            value = value.max(start).min(end - 1);
        }
        let result = Lanes::derived(to.wrap(value), to.width, &[x]);
        let Some(format) = x.data().format().filter(|_| !opcode.ends_with(".sat")) else {
            return result;
        };
        // In a narrow format these may round to an infinity, which is itself out of range.
        let [start, end] =
            [start, end].map(|limit| like(x.value, Float::from_f64(format, limit as f64).bits()));
        let whole = x.value.trunc();
        let fits = whole.ge(start) & whole.lt(end) & whole.gt(f64::NEG_INFINITY);
        self.poison_if(result, !fits, &[x])
    }

    pub fn bitcast(&mut self, x: Lanes<'g>, to: Data) -> Read<Lanes<'g>> {
        let from = x.data();
        let fits = from.bit_size() == to.bit_size() && from.ty.is_scalable() == to.ty.is_scalable();
        self.require(fits, format_args!("`bitcast` cannot turn {from} into {to}"))?;
        if from == to {
            return Ok(x);
        }
        let mut x = observed(x);
        if !from.ty.same_shape(to.ty) {
            let (from, to) = (from.as_int(), to.as_int());
            let mut regroup = |part| self.regroup(part, from, to);
            let (value, nondet) = (regroup(x.value)?, regroup(x.nondet)?);
            let poison = nonzero(regroup(mask(x.poison, from.ty))?);
            let undef = nonzero(regroup(mask(x.undef, from.ty))?);
            x = Lanes { nondet, poison, undef, ..Lanes::exact(value, to.width) };
        }
        Ok(match to.is_float() {
            true => with_nans_recognised(Lanes { value: retyped(x.value, to.ty.element()), ..x }),
            false => x,
        })
    }

    /// The bits of the integers `x` in lanes of another width.
    fn regroup(&mut self, x: Expr<'g>, from: Data, to: Data) -> Read<Expr<'g>> {
        let is_whole = |data: Data| data.width == data.ty.element().bit_size();
        if is_zero(x) {
            return Ok(bits(x, to.ty, 0));
        } else if is_whole(from) && is_whole(to) && from.width != to.width {
            return Ok(x.bitcast_lanes(to.ty, Some(self.order)));
        }
        self.require(
            !to.ty.is_scalable(),
            format_args!("a `bitcast` of {from} to {to} is not supported"),
        )?;
        self.spend((from.count() + to.count()) as u64)?;
        // Lanes are counted from the low end of one long integer, where big-endian has its last.
        let is_big = self.order == ByteOrder::Big;
        let lane = |data: Data, place: usize| if is_big { data.count() - 1 - place } else { place };
        let (from_width, to_width) = (from.width as usize, to.width as usize);
        let mut result = bits(x, to.ty, 0);
        for place in 0..to.count() {
            let low = place * to_width;
            let piece = |source: usize| {
                let piece = Lanes::exact(lane_of(x, lane(from, source)), from.width).unsigned();
                match (resized(piece, U64), (source * from_width) as i32 - low as i32) {
                    (piece, 0) => piece,
                    (piece, up @ 1..) => piece << up,
                    (piece, down) => piece >> -down,
                }
            };
            let sources = low / from_width..(low + to_width).div_ceil(from_width);
            let joined = to.lane().wrap(sources.map(piece).fold(bits(x, U64.into(), 0), or));
            result = if to.ty.is_vector() {
                result.insert(joined, lane(to, place) as i64)
            } else {
                joined
            };
        }
        Ok(result)
    }
}
