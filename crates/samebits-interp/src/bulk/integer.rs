//! Integer and `bool` instructions. One routine serves every type of a register width: flipping the
//! sign bit turns signed order into unsigned order, and a mask wraps the result.

use std::sync::Arc;

use samebits_graph::{Node, Op};
use samebits_types::{ScalarIntMode, ScalarMode, U32, U64};

use super::compile::Compiler;
use super::routine::{Width, Word, routine, with_word};
use super::tape::Reg;

/// The sign bit of a signed type, else 0.
fn sign_of(int: ScalarIntMode) -> u64 {
    int.wrap(int.min_value())
}

impl Compiler<'_> {
    pub fn integer(&mut self, op: Op, element: ScalarMode, operands: &[Reg]) -> Reg {
        let routine = with_word!(Width::of(element), W => {
            let (mask, sign, bits) = (element.mask() as W, element.int().map_or(0, sign_of) as W, W::from(element.precision()));
            match op {
                Op::Add => routine!(|a: W, b: W| a.wrapping_add(b) & mask),
                Op::Sub => routine!(|a: W, b: W| a.wrapping_sub(b) & mask),
                Op::Mul => routine!(|a: W, b: W| a.wrapping_mul(b) & mask),
                Op::Neg => routine!(|a: W| a.wrapping_neg() & mask),
                Op::Abs => routine!(|a: W| if a & sign == 0 { a } else { a.wrapping_neg() & mask }),
                Op::Min => routine!(|a: W, b: W| (a ^ sign).min(b ^ sign) ^ sign),
                Op::Max => routine!(|a: W, b: W| (a ^ sign).max(b ^ sign) ^ sign),
                Op::And => routine!(|a: W, b: W| a & b),
                Op::Or => routine!(|a: W, b: W| a | b),
                Op::Xor => routine!(|a: W, b: W| a ^ b),
                Op::Not => routine!(|a: W| a ^ mask),
                Op::Shl => routine!(|a: W, b: W| a.wrapping_shl((b & (bits - 1)) as _) & mask),
                Op::Shr if sign == 0 => routine!(|a: W, b: W| a.wrapping_shr((b & (bits - 1)) as _)),
                Op::Shr => routine!(|a: W, b: W| {
                    let extended = (a ^ sign).wrapping_sub(sign).cast_signed();
                    extended.wrapping_shr((b & (bits - 1)) as _).cast_unsigned() & mask
                }),
                Op::Bswap => routine!(|a: W| a.swap_bytes().wrapping_shr(bits.wrapping_neg() as _)),
                Op::Eq => routine!(|a: W, b: W| u32::from(a == b)),
                Op::Ne => routine!(|a: W, b: W| u32::from(a != b)),
                Op::Lt => routine!(|a: W, b: W| u32::from(a ^ sign < b ^ sign)),
                Op::Le => routine!(|a: W, b: W| u32::from(a ^ sign <= b ^ sign)),
                _ => unreachable!("`{op}` is not an integer op"),
            }
        });
        self.tape.emit(routine, operands)
    }

    /// Extends or wraps.
    pub fn int_cast(&mut self, from: ScalarIntMode, to: ScalarIntMode, a: Reg) -> Reg {
        if from.size() == to.size() {
            return a;
        }
        let (sign, mask) = (sign_of(from), to.mask());
        let routine = with_word!(a.width, A => with_word!(Width::of(to.into()), R => {
            routine!(|a: A| R::wrap((a.as_u64() ^ sign).wrapping_sub(sign) & mask))
        }));
        self.tape.emit(routine, &[a])
    }

    /// `a`, a value of `int`, brought into the range from `low` to `high`.
    pub fn clamp(&mut self, int: ScalarIntMode, mut a: Reg, low: i128, high: i128) -> Reg {
        for (op, limit, is_needed) in
            [(Op::Max, low, low > int.min_value()), (Op::Min, high, high < int.max_value())]
        {
            if is_needed {
                let limit = self.constant(int, int.wrap(limit));
                a = self.integer(op, int.into(), &[a, limit]);
            }
        }
        a
    }

    pub fn lookup(&mut self, node: &Node, index: Reg) -> Reg {
        let (int, table) =
            (node.operand_element().int().unwrap_or(U64), node.table().unwrap_or(&[0]));
        let index = self.clamp(int, index, 0, table.len() as i128 - 1);
        let index = self.int_cast(int.unsigned(), U32, index);
        let routine = with_word!(Width::of(node.ty().element()), W => {
            if table.len() <= 8 {
                // A few blends are quicker than a gather.
                let entries: [W; 8] = std::array::from_fn(|i| W::wrap(table[i.min(table.len() - 1)]));
                routine!(|index: u32| {
                    let pick = |bit: u32, a: W, b: W| if index & bit == 0 { a } else { b };
                    let [a, b, c, d, e, f, g, h] = entries;
                    pick(4, pick(2, pick(1, a, b), pick(1, c, d)), pick(2, pick(1, e, f), pick(1, g, h)))
                })
            } else {
                let entries: Arc<[W]> = table.iter().map(|&bits| W::wrap(bits)).collect();
                routine!(|index: u32| entries[(index as usize).min(entries.len() - 1)])
            }
        });
        self.tape.emit(routine, &[index])
    }
}
