//! Reading tables.

use samebits_graph::Node;
use samebits_types::{BOOL, ScalarMode, Type, U32, U64};

use super::body::{Body, Value};
use super::machine::element_type;
use super::node::list;
use crate::prepare::permute::is_permute;

impl Body<'_> {
    /// The index has been clamped, so it is not negative.
    pub fn lookup(&mut self, node: &Node, index: Value) -> Value {
        if is_permute(self.machine.platform, node) {
            return self.table_in_registers(node, index);
        }
        let (ty, table, element) =
            (node.ty(), node.table().unwrap_or_default(), node.ty().element());
        let word = if node.operand_element().size() == 8 { U64 } else { U32 };
        let index = self.resize(index, false, ty.with_element(word));
        if let Some((pair, column)) = self.rows.pair(self.kernel, node) {
            let offsets = self.offsets(node, index);
            return self.column(ty, pair, column, &offsets);
        }
        let stored: ScalarMode = if element == BOOL { element.bits_type().into() } else { element };
        let global = self.constant_array(stored, table);
        let (pointers, loaded) =
            (self.machine.shaped(ty, 1, "ptr"), self.ty(ty.with_element(stored)));
        let address = self.op(
            &pointers,
            format!("getelementptr {}, ptr {global}, {index}", element_type(stored)),
        );
        let entry = if ty.is_vector() {
            let arguments = [
                address,
                Value::new("i32", stored.size()),
                self.constant(ty.with_element(BOOL), 1),
                Value::new(&loaded, "poison"),
            ];
            self.call(&loaded, "masked.gather", &[&loaded, &pointers], &arguments)
        } else {
            self.op(&loaded, format!("load {loaded}, {address}"))
        };
        self.convert("trunc", entry, &self.ty(ty))
    }

    fn constant_array(&mut self, element: ScalarMode, entries: &[u64]) -> String {
        let (length, list) = (entries.len(), list(element, entries.iter().copied()));
        self.globals.table(format!("[{length} x {}] [{list}]", element_type(element)))
    }

    fn table_in_registers(&mut self, node: &Node, index: Value) -> Value {
        let (ty, name) = (node.ty(), self.ty(node.ty()));
        let register = |part: &[u64]| {
            Value::new(&name, format!("<{}>", list(ty.element(), part.iter().copied())))
        };
        let mut operands =
            Vec::from_iter(node.table().unwrap_or_default().chunks(ty.lanes_at(1)).map(register));
        let intrinsic = match (ty.element().size(), ty.lanes_at(1), operands.len()) {
            (4, _, 2) => "x86.avx512.vpermi2var.d.512",
            (_, _, 2) => "x86.avx512.vpermi2var.q.512",
            (4, 8, _) => "x86.avx2.permd",
            (4, ..) => "x86.avx512.permvar.si.512",
            (_, 4, _) => "x86.avx512.permvar.di.256",
            _ => "x86.avx512.permvar.di.512",
        };
        operands.insert(1, index);
        self.call(&name, intrinsic, &[], &operands)
    }

    /// Twice each lane of the index of `node`. They go through memory, which leaves the vector unit free.
    /// A store that crosses a cache line is not forwarded to the loads.
    fn offsets(&mut self, node: &Node, index: Value) -> Vec<Value> {
        let key = (self.label.clone(), node.operands()[0]);
        if let Some(known) = self.offsets.get(&key) {
            return known.clone();
        }
        let wide = self.resize(index, false, node.ty().with_element(U64));
        let (doubled, memory) = (
            self.binary("add", &wide, &wide.name),
            self.aligned_alloca(&wide.ty, 8 * node.ty().lanes_at(1)),
        );
        self.line(format!("store volatile {doubled}, {memory}"));
        let lane = |lane: usize| {
            let address = self.op("ptr", format!("getelementptr i64, {memory}, i64 {lane}"));
            self.op("i64", format!("load volatile i64, {address}"))
        };
        let offsets = Vec::from_iter((0..node.ty().lanes_at(1)).map(lane));
        self.offsets.insert(key, offsets.clone());
        offsets
    }

    /// One column of the rows at `offsets`, by a load for each. The other column shares the loads, which is
    /// quicker than two gathers.
    fn column(&mut self, ty: Type, pair: [&[u64]; 2], column: usize, offsets: &[Value]) -> Value {
        let entries = Vec::from_iter(pair[0].iter().zip(pair[1]).flat_map(|(&a, &b)| [a, b]));
        let (global, lanes) = (self.constant_array(U64.into(), &entries), offsets.len());
        let [even, odd] = [0, 1].map(|first| {
            let rows = Vec::from_iter(offsets[first..].iter().step_by(2).map(|offset| {
                let address = self.op("ptr", format!("getelementptr i64, ptr {global}, {offset}"));
                self.op("<2 x i64>", format!("load <2 x i64>, {address}, align 8"))
            }));
            self.concatenated(&rows)
        });
        let sources = (0..lanes).map(|lane| lane % 2 * lanes + (lane & !1) + column);
        let words = self.shuffle(ty.with_element(U64), &even, &odd, sources);
        self.convert("bitcast", words, &self.ty(ty))
    }

    fn concatenated(&mut self, rows: &[Value]) -> Value {
        let [_, _, ..] = rows else { return rows[0].clone() };
        let (first, second) = rows.split_at(rows.len() / 2);
        let [first, second] = [first, second].map(|half| self.concatenated(half));
        let ty = Type::fixed(U64, 2 * rows.len() as u32).expect("there are few rows");
        self.shuffle(ty, &first, &second, 0..2 * rows.len())
    }
}
