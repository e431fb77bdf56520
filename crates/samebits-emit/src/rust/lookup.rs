//! Reading tables. The guards keep an index in range.

use samebits_graph::Node;
use samebits_types::{BOOL, U64};

use super::POINTER;
use super::body::Body;
use super::scalar::bitcast;
use super::shape::{Shape, Value};
use super::unit::x86;
use crate::prepare::permute::is_permute;

impl Body<'_, '_> {
    pub fn lookup(&mut self, node: &Node, index: Value) -> Value {
        let (table, element) = (node.table().unwrap_or_default(), node.ty().element());
        let (result, is_x86) = (self.shape(node.ty()), self.module.unit.arch() == Some("x86_64"));
        let register =
            result.register().filter(|&it| is_x86 && it == it.filled() && element != BOOL);
        let is_permute = is_permute(self.module.platform, node);
        if let Some(lanes) = register
            .filter(|it| index.shape.register().is_some_and(|own| own.signed() == it.signed()))
        {
            if is_permute {
                let registers =
                    table.chunks(lanes.count).map(|part| self.module.constant(result, part));
                let operands = Vec::from_iter([index].into_iter().chain(registers));
                return self.module.spelled(
                    "permute",
                    &operands,
                    result,
                    &x86::permute(lanes, operands.len() - 1),
                );
            }
            if let Some((pair, column)) =
                self.rows.pair(self.kernel, node).filter(|_| lanes.count > 2)
            {
                let entries =
                    Vec::from_iter(pair[0].iter().zip(pair[1]).flat_map(|(&a, &b)| [a, b]));
                let operands = [self.table(U64.into(), &entries), self.offsets(node, index)];
                return self.module.spelled(
                    "column",
                    &operands,
                    result,
                    &x86::column(lanes, column),
                );
            }
            if lanes.bytes() == 64 && element.size() >= 4 {
                let operands = [self.table(element, table), index];
                return self.module.spelled("gather", &operands, result, &x86::gather(lanes));
            }
        }
        let word = element.bits_type();
        let entry = |pointer: &str, index: &str| {
            // The index of a permute is taken modulo the length.
            let modulo = if is_permute { format!(" % {}", table.len()) } else { String::new() };
            let bits = format!("*{pointer}.cast::<{word}>().add({index} as usize{modulo})");
            if element == BOOL { bits + " != 0" } else { bitcast(word.into(), element, &bits) }
        };
        let operands = [self.table(element, table), index];
        match result {
            Shape::Scalar(_) => self.module.compute("lookup", &operands, result, &entry("a", "b")),
            _ => self.module.by_lanes("lookup", &operands, result, |_, x| entry(&x[0], &x[1])),
        }
    }

    fn table(&mut self, element: samebits_types::ScalarMode, entries: &[u64]) -> Value {
        Value::new(format!("&raw const {} as _", self.module.table(element, entries)), POINTER)
    }

    /// Twice each lane of the index of `node`. They go through memory, which leaves the vector unit free.
    fn offsets(&mut self, node: &Node, index: Value) -> Value {
        let (key, lanes) = (node.operands()[0], index.shape.lanes().with(U64));
        let offsets = Value::new(format!("o{}", key.index()), Shape::Array(lanes));
        if !self.known_offsets.contains(&key) {
            let doubled = self.module.on_unit(
                samebits_graph::Op::Add,
                &[index.clone(), index],
                Shape::Register(lanes),
                None,
            );
            let reads = (0..lanes.count)
                .map(|lane| format!("lanes.cast::<u64>().add({lane}).read_volatile()"));
            let body = format!(
                "let mut room = core::mem::MaybeUninit::uninit();\nlet lanes = room.as_mut_ptr();\n\
                core::ptr::write_volatile(lanes, a);\n[{}]",
                crate::lines::joined(reads)
            );
            let value = self.module.compute(
                "offsets",
                &[doubled.expect("every unit adds")],
                offsets.shape,
                &body,
            );
            self.statements.push((offsets.text.clone(), value.text));
            self.known_offsets.push(key);
        }
        offsets
    }
}
