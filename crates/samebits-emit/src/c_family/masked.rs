//! Masks of the first lanes, and loads and stores under a mask, on GNU vectors.

use samebits_graph::{NodeId, Op};
use samebits_types::{BOOL, Type};

use super::body::{Body, Place};
use super::syntax::type_name;
use crate::lines::joined;

impl Body<'_> {
    /// The vector 0, 1, 2 and so on, of the integer type `ty`.
    pub fn lane_numbers(&mut self, ty: Type) -> String {
        format!("(({}){{{}}})", self.vector_type(ty), joined(0..ty.lanes_at(1)))
    }

    /// The mask of the first `count` lanes, as signed integers that are as wide as the lanes of `ty`.
    pub fn first_lanes(&mut self, ty: Type, count: &str) -> String {
        let (lanes, int) = (ty.lanes_at(1), self.lanes_for(ty).bits_type().signed());
        let (vector, numbers) =
            (self.vector_type(ty.with_element(int)), self.lane_numbers(ty.with_element(int)));
        let count = format!("({})({count} < {lanes} ? {count} : {lanes})", type_name(int.into()));
        format!("(({vector})({numbers} < ({vector}){{SB_{lanes}({count})}}))")
    }

    /// How many lanes of `ty` the access at `place` takes, if it takes the first ones and could be one instruction.
    pub fn active_lanes(&mut self, ty: Type, place: &Place) -> Option<String> {
        let is_plain =
            ty.is_vector() && self.is_whole(ty) && ty.element() != BOOL && !place.is_volatile;
        // The count of a mask that was declared ahead may be out of scope.
        let is_tail =
            |id: &NodeId| self.kernel[*id].op() == Op::FirstLanes && !self.declared.contains(id);
        let mask = place.mask.filter(is_tail).filter(|_| is_plain)?;
        self.out.push(format!("(void){};", self.name(mask)));
        Some(self.whole(self.kernel[mask].operands()[0]))
    }

    /// The statement that loads the first `count` lanes of `memory` into the variable `name`, or with `stores` the other
    /// way. It is `None` unless the CPU has an instruction that leaves the other bytes alone.
    pub fn masked_move(
        &mut self,
        ty: Type,
        [name, memory, count]: [&str; 3],
        stores: bool,
    ) -> Option<String> {
        let (lanes, size) = (ty.lanes_at(1), ty.element().size());
        let (instruction, operands, mask) = if self.platform.has("avx512bw") && self.is_register(ty)
        {
            let bits = format!(
                "(uint{}_t)({count} < {lanes} ? (1ull << ({count} & 63)) - 1 : ~0ull)",
                lanes.max(16)
            );
            let operands = if stores {
                "%1, %0%{%2%}|%0%{%2%}, %1"
            } else {
                "%1, %0%{%2%}%{z%}|%0%{%2%}%{z%}, %1"
            };
            (format!("vmovdqu{}", 8 * size), operands, format!("\"Yk\"({bits})"))
        } else if self.platform.has("avx2") && self.is_register(ty) && size >= 4 {
            let mask = format!("\"x\"({})", self.first_lanes(ty, count));
            (
                format!("vpmaskmov{}", if size == 4 { 'd' } else { 'q' }),
                "%1, %2, %0|%0, %2, %1",
                mask,
            )
        } else {
            return None;
        };
        let register = if self.platform.has("avx512bw") { 'v' } else { 'x' };
        let ends = match stores {
            true => format!("\"+m\"({memory}) : \"{register}\"({name})"),
            false => format!("\"={register}\"({name}) : \"m\"({memory})"),
        };
        Some(format!("__asm__(\"{instruction} {{{operands}}}\" : {ends}, {mask});"))
    }
}
