//! One loop over lanes for a run of lanewise nodes, where vectors are arrays. With a loop for each
//! node, gcc takes time quadratic in their number, and every value goes through memory.

use std::collections::HashMap;

use samebits_graph::{NodeId, Op};

use super::body::Body;
use super::syntax::type_name;

impl Body<'_> {
    /// Computes `nodes`, each after its operands.
    pub fn nodes(&mut self, nodes: &[NodeId]) {
        if self.mask_lanes.is_some() {
            return nodes.iter().for_each(|&id| self.node(id));
        }
        let (kernel, mut run) = (self.kernel, Vec::new());
        for &id in nodes {
            let (node, ty) = (&kernel[id], kernel[id].ty());
            let is_by_lane = ty.is_vector() && (node.is_lanewise() || node.op() == Op::Splat);
            let needs_vector = node.operands().iter().any(|&it| kernel[it].ty().is_vector());
            let fits = |&first: &NodeId| is_by_lane && kernel[first].ty().lanes() == ty.lanes();
            if (is_by_lane || needs_vector) && !run.first().is_none_or(fits) {
                self.lane_loop(&std::mem::take(&mut run));
            }
            if is_by_lane { run.push(id) } else { self.node(id) }
        }
        self.lane_loop(&run);
    }

    /// Only the values that are used after the loop get an array.
    fn lane_loop(&mut self, run: &[NodeId]) {
        let kernel = self.kernel;
        if run.len() < 2 {
            return run.iter().for_each(|&id| self.node(id));
        }
        let mut uses_inside = HashMap::new();
        for &operand in run.iter().flat_map(|&id| kernel[id].operands()) {
            *uses_inside.entry(operand).or_insert(0) += 1;
        }
        for &id in run {
            if self.declared.contains(&id) {
                continue;
            }
            if uses_inside.get(&id) == Some(&self.uses[id.index()]) {
                self.lane_locals.insert(id);
            } else {
                self.declare(&self.name(id), kernel[id].ty());
            }
        }
        let count = self.poly(kernel[run[0]].ty().lanes());
        self.out.open(format!("for (size_t l = 0; l < {count}; l++)"));
        for &id in run {
            let (name, value) = (self.name(id), self.lane_value(id));
            self.out.push(match self.lane_locals.contains(&id) {
                true => format!("const {} {name} = {value};", type_name(kernel[id].ty().element())),
                false => format!("{name}[l] = {value};"),
            });
        }
        self.out.close();
        self.lane_locals = Default::default();
    }
}
