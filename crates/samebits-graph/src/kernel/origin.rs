//! What each node of a rewritten kernel stands for.

use super::{Kernel, NodeId};

/// What a node was built for. A node that serves several purposes has the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// This node of the kernel that was [traced](Kernel::traced).
    Node(NodeId),
    /// Something that a pass added, [in its own words](Kernel::or_from).
    Pass(&'static str),
}

/// The origin of each node, if a kernel is traced. It is no part of what the kernel means, so `==` ignores it.
#[derive(Clone, Debug, Default, Eq)]
pub(crate) struct Origins(pub Vec<Option<Origin>>);

impl Origins {
    pub fn get(&self, index: usize) -> Option<Origin> {
        self.0.get(index).copied().flatten()
    }

    pub fn set(&mut self, index: usize, origin: Option<Origin>) {
        if origin.is_some() {
            self.0.resize(self.0.len().max(index + 1), None);
            self.0[index] = origin;
        }
    }
}

impl PartialEq for Origins {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Kernel {
    /// This kernel, with each node as its own origin. What a [`Translation`](crate::Translation) builds for a node
    /// inherits that.
    #[must_use]
    pub fn traced(mut self) -> Self {
        self.origins = Origins(self.nodes().map(|(id, _)| Some(Origin::Node(id))).collect());
        self
    }

    /// This kernel, in which the nodes that have no origin have that of a `pass`.
    #[must_use]
    pub fn or_from(mut self, pass: &'static str) -> Self {
        self.origins.0.resize(self.nodes.len(), None);
        self.origins.0.iter_mut().for_each(|it| _ = it.get_or_insert(Origin::Pass(pass)));
        self
    }

    /// What the node `id` was built for, if that is known.
    pub fn origin(&self, id: NodeId) -> Option<Origin> {
        self.origins.get(id.index())
    }
}
