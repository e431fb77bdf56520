//! Which tables share their loads.

use std::collections::HashMap;

use samebits_graph::{Kernel, Node, NodeId, Op};

/// The tables of 64-bit entries that a kernel reads two at a time.
#[derive(Default)]
pub(crate) struct Rows {
    /// By the index that they are read at.
    columns: HashMap<NodeId, Vec<NodeId>>,
}

impl Rows {
    pub fn of(kernel: &Kernel) -> Self {
        let mut rows = Self::default();
        for (id, node) in kernel.nodes().filter(|(_, it)| it.op() == Op::Lookup) {
            let ty = node.ty();
            if ty.element().size() == 8 && !ty.is_scalable() && [2, 4, 8].contains(&ty.lanes_at(1))
            {
                rows.columns.entry(node.operands()[0]).or_default().push(id);
            }
        }
        rows
    }

    /// The two tables that are read together, of which one is that of `node`, and which one.
    pub fn pair<'k>(&self, kernel: &'k Kernel, node: &Node) -> Option<([&'k [u64]; 2], usize)> {
        let all =
            self.columns.get(&node.operands()[0])?.iter().filter_map(|&id| kernel[id].table());
        let length = node.table()?.len();
        let tables: Vec<&[u64]> = all.filter(|it| it.len() == length).take(MOST_COLUMNS).collect();
        let at = tables
            .iter()
            .position(|&it| Some(it) == node.table())
            .filter(|_| node.ty().element().size() == 8)?;
        Some(([tables[at & !1], tables.get(at | 1)?], at & 1))
    }
}

/// Past this many tables at one index, each is read by itself.
const MOST_COLUMNS: usize = 16;
