//! The append-only, hash-consed store of nodes.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::kernel::Origins;
use crate::{Node, NodeId, Origin};

#[derive(Default)]
pub(super) struct Arena {
    nodes: Vec<Node>,
    pub origins: Origins,
    /// Each id with its node's hash, so that growing and probing need not touch the nodes.
    index: HashTable<(NodeId, u32)>,
    hasher: DefaultHashBuilder,
}

/// The table takes its buckets from the low bits and its tags from the high ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Arena {
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn reserve(&mut self, additional: usize) {
        self.nodes.reserve(additional);
        self.index.reserve(additional, |&(_, hash)| spread(hash));
    }

    pub fn intern(&mut self, node: Node, origin: Option<Origin>) -> NodeId {
        let hash = self.hasher.hash_one(&node) as u32;
        let is_same =
            |&(id, other): &(NodeId, u32)| other == hash && self.nodes[id.index()] == node;
        let entry = self.index.entry(spread(hash), is_same, |&(_, hash)| spread(hash));
        let id = entry.or_insert((NodeId::new(self.nodes.len()), hash)).get().0;
        if id.index() == self.nodes.len() {
            self.nodes.push(node);
            self.origins.set(id.index(), origin);
        }
        id
    }
}
