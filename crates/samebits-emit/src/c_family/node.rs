//! Variables, their lanes, and the statement that computes each node.

use samebits_graph::CrossLane::*;
use samebits_graph::{NodeId, Op, View};
use samebits_types::{BOOL, Poly, Type};

use super::body::Body;
use super::syntax::type_name;

impl Body<'_> {
    /// Whether a value of `ty` is one C value, rather than an array.
    pub fn is_whole(&self, ty: Type) -> bool {
        !ty.is_vector() || self.mask_lanes.is_some()
    }

    pub fn name(&self, id: NodeId) -> String {
        self.aliases.get(&id).cloned().unwrap_or_else(|| format!("v{}", id.index()))
    }

    pub fn poly(&mut self, poly: Poly) -> String {
        match poly.coefficients() {
            [constant, 0] => constant.to_string(),
            [constant, slope] if constant == slope => {
                format!("{slope} * {}", self.helpers.vscale())
            }
            [constant, slope] => {
                format!("({constant} + {slope} * ({} - 1))", self.helpers.vscale())
            }
        }
    }

    /// The expression for a value that [is whole](Self::is_whole).
    pub fn whole(&mut self, id: NodeId) -> String {
        let node = &self.kernel[id];
        match node.op() {
            Op::Const | Op::ConstVector if node.ty().is_vector() => self.vector_constant(node),
            _ if node.ty().is_vector() => self.name(id),
            _ => self.lane(id, ""),
        }
    }

    /// The expression for one lane. A scalar stands for any.
    pub fn lane(&mut self, id: NodeId, index: &str) -> String {
        let (node, element) = (&self.kernel[id], self.kernel[id].ty().element());
        match node.op() {
            Op::Const => self.helpers.constant(element, node.constant().unwrap_or(0)),
            Op::ConstVector => self.helpers.entry(element, node.table().unwrap_or_default(), index),
            Op::Vscale => format!("({}){}", type_name(element), self.helpers.vscale()),
            Op::Slot => format!(
                "((uintptr_t)sb_frame + {})",
                self.poly(self.frame.offsets()[node.index().unwrap_or(0)])
            ),
            _ if !node.ty().is_vector() || self.lane_locals.contains(&id) => self.name(id),
            _ if element == BOOL && self.mask_lanes.is_some() => {
                format!("({}[{index}] != 0)", self.name(id))
            }
            _ => format!("{}[{index}]", self.name(id)),
        }
    }

    pub fn whole_type(&mut self, ty: Type) -> String {
        if ty.is_vector() { self.vector_type(ty) } else { type_name(ty.element()) }
    }

    /// Declares a variable that starts as zero.
    pub fn declare(&mut self, name: &str, ty: Type) {
        let line = match self.is_whole(ty) {
            true => format!(
                "{} {name} = {};",
                self.whole_type(ty),
                if ty.is_vector() { "{0}" } else { "0" }
            ),
            false => format!("{} {name}[{}] = {{0}};", type_name(ty.element()), ty.lanes_at(16)),
        };
        self.out.push(line);
    }

    /// Writes `statement` for each lane `l` of `ty`.
    pub fn each_lane(&mut self, ty: Type, statement: &str) {
        let count = self.poly(ty.lanes());
        self.out.push(if ty.is_vector() {
            format!("for (size_t l = 0; l < {count}; l++) {statement}")
        } else {
            statement.into()
        });
    }

    /// Sets each lane `l` of a variable.
    pub fn set_lanes(&mut self, name: &str, ty: Type, value: &str) {
        self.each_lane(
            ty,
            &match (ty.is_vector(), self.mask_lanes) {
                (false, _) => format!("{name} = {value};"),
                (true, Some(_)) if ty.element() == BOOL => {
                    format!("{name}[l] = ({value}) ? -1 : 0;")
                }
                (true, _) => format!("{name}[l] = {value};"),
            },
        );
    }

    pub fn assign(&mut self, name: &str, value: NodeId) {
        let ty = self.kernel[value].ty();
        if self.is_whole(ty) {
            let line = format!("{name} = {};", self.whole(value));
            self.out.push(line);
        } else {
            let lane = self.lane(value, "l");
            self.set_lanes(name, ty, &lane);
        }
    }

    /// Gives the node `id` a value that is whole.
    pub fn define(&mut self, id: NodeId, value: &str) {
        let declaration = if self.declared.contains(&id) {
            String::new()
        } else {
            format!("const {} ", self.whole_type(self.kernel[id].ty()))
        };
        self.out.push(format!("{declaration}{} = {value};", self.name(id)));
    }

    /// Gives the node `id` a value for each lane `l`.
    pub fn define_lanes(&mut self, id: NodeId, value: &str) {
        let (name, ty) = (self.name(id), self.kernel[id].ty());
        if !ty.is_vector() {
            return self.define(id, value);
        }
        if !self.declared.contains(&id) {
            self.declare(&name, ty);
        }
        self.set_lanes(&name, ty, value);
    }

    /// The expression for whether some lane of `mask` is `truth`. It may write statements first.
    pub fn some_lane(&mut self, mask: NodeId, truth: bool) -> String {
        let ty = self.kernel[mask].ty();
        if self.is_whole(ty) {
            let whole = self.whole(mask);
            return if ty.is_vector() {
                self.any_lane(ty, &format!("{}{whole}", if truth { "" } else { "~" }))
            } else {
                whole
            };
        }
        let (name, lane) = (self.temporary(), self.lane(mask, "l"));
        self.out.push(format!("bool {name} = false;"));
        self.each_lane(ty, &format!("{name} |= {}{lane};", if truth { "" } else { "!" }));
        name
    }

    pub fn node(&mut self, id: NodeId) {
        let node = &self.kernel[id];
        if let Some(value) =
            (node.ty().is_vector() && self.mask_lanes.is_some()).then(|| self.vector(id)).flatten()
        {
            return self.define(id, &value);
        }
        if node.op() == Op::Bitcast && !node.is_lanewise() {
            return self.regroup(id);
        }
        let value = self.lane_value(id);
        self.define_lanes(id, &value);
    }

    /// The expression that computes lane `l` of a node.
    pub fn lane_value(&mut self, id: NodeId) -> String {
        let node = &self.kernel[id];
        if !node.is_lanewise() {
            return self.across_lanes(id);
        }
        // A bitcast can make a scalar of a vector of one lane.
        let index = if node.ty().is_vector() { "l" } else { "0" };
        let operands = node.operands().iter().map(|&operand| self.lane(operand, index)).collect();
        self.scalar(node, operands)
    }

    /// Lane `l` of an op that is not lanewise.
    fn across_lanes(&mut self, id: NodeId) -> String {
        let node = &self.kernel[id];
        let (a, b, element) =
            (node.operands()[0], node.operands()[node.operands().len() - 1], node.ty().element());
        let (count, offset) =
            (self.poly(self.kernel[a].ty().lanes()), self.poly(node.poly().unwrap_or_default()));
        let mut either = |condition: String, first: String, second: String| {
            format!("{condition} ? {} : {}", self.lane(a, &first), self.lane(b, &second))
        };
        let mut joined = |index: &str| {
            either(
                format!("{index} < {count}"),
                format!("({index}) % ({count})"),
                format!("({index}) % ({count})"),
            )
        };
        let View::CrossLane(op) = node.op().view() else { unreachable!("it is not lanewise") };
        match op {
            ExtractEven => joined("2 * l"),
            ExtractOdd => joined("2 * l + 1"),
            InterleaveLo => either("l % 2 == 0".into(), "l / 2".into(), "l / 2".into()),
            InterleaveHi => either(
                format!("({count} + l) % 2 == 0"),
                format!("({count} + l) / 2"),
                format!("({count} + l) / 2"),
            ),
            Shuffle => {
                let source = self.helpers.entry(
                    samebits_types::U16.into(),
                    node.table().unwrap_or_default(),
                    "l",
                );
                let index = format!("{source} % {count}");
                format!("{source} < {count} ? {} : {}", self.lane(a, &index), self.lane(b, &index))
            }
            Reverse => self.lane(a, &format!("{count} - 1 - l")),
            Extract => {
                self.lane(a, &if node.ty().is_vector() { format!("{offset} + l") } else { offset })
            }
            Insert => {
                let part = self.poly(self.kernel[b].ty().lanes());
                format!(
                    "l - {offset} < {part} ? {} : {}",
                    self.lane(b, &format!("(l - {offset}) % ({part})")),
                    self.lane(a, "l")
                )
            }
            Series => format!(
                "({})((uint64_t){} + l * (uint64_t){})",
                type_name(element),
                self.lane(a, ""),
                self.lane(b, "")
            ),
            FirstLanes => format!("l < {}", self.lane(a, "")),
            Offset => format!("{} + (uintptr_t){}", self.lane(a, ""), self.lane(b, "")),
            Any => self.some_lane(a, true),
            All => format!("!{}", self.some_lane(a, false)),
            Splat => self.lane(a, ""),
        }
    }
}
