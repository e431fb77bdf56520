//! What a machine has.

use std::collections::HashMap;

use samebits_fpenv::FloatRules;
use samebits_graph::{Kernel, Node, Op, OpSet};
use samebits_types::{ScalarMode, Type};

use crate::Error;

/// A machine, as lowering and the interpreter see it.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    name: String,
    ops: HashMap<ScalarMode, OpSet>,
    rules: FloatRules,
}

impl Target {
    /// A machine that has no types yet, and [`FloatRules::GENERIC`].
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ops: HashMap::new(), rules: FloatRules::GENERIC }
    }

    /// This machine with the type `element`, and exactly these ops on it and on vectors of it.
    ///
    /// A comparison counts under the type of its operands, and a cast or bitcast under both of its
    /// types. Any other op counts under the type of its result. Constants, parameters, loads and
    /// stores need only the type.
    #[must_use]
    pub fn with_ops(mut self, element: impl Into<ScalarMode>, ops: OpSet) -> Self {
        self.ops.insert(element.into(), ops);
        self
    }

    /// This machine with other rules for tininess and NaNs.
    #[must_use]
    pub fn with_rules(self, rules: FloatRules) -> Self {
        Self { rules, ..self }
    }

    /// This machine under another name.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The ops that it has on `element`.
    pub fn ops(&self, element: impl Into<ScalarMode>) -> OpSet {
        self.ops.get(&element.into()).copied().unwrap_or_default()
    }

    /// Whether it can hold a value of `element`.
    pub fn has_type(&self, element: impl Into<ScalarMode>) -> bool {
        let element = element.into();
        element.pointer().is_some() || self.ops.contains_key(&element)
    }

    /// How it detects tininess and chooses NaNs.
    pub fn rules(&self) -> FloatRules {
        self.rules
    }

    /// Checks that it has every node of `kernel`.
    pub fn check(&self, kernel: &Kernel) -> Result<(), Error> {
        let lacking =
            kernel.nodes().find_map(|(_, node)| Some((node.op(), self.lacking_type(node)?)));
        lacking.map_or(Ok(()), |(op, ty)| {
            Err(Error::Illegal { kernel: kernel.name().into(), target: self.name.clone(), op, ty })
        })
    }

    /// The type on which it lacks the op of `node`, if there is one.
    fn lacking_type(&self, node: &Node) -> Option<Type> {
        let (op, result) = (node.op(), node.ty().element());
        let counted = match op {
            _ if !self.has_type(result) => return Some(node.ty()),
            Op::Const | Op::Param | Op::Value => return None,
            _ if result.pointer().is_some() => return None,
            _ if op.is_comparison() => [node.operand_element(); 2],
            Op::Cast | Op::CastSat | Op::Bitcast => [node.operand_element(), result],
            _ => [result; 2],
        };
        counted
            .into_iter()
            .find(|&element| !self.ops(element).has(op))
            .map(|element| node.ty().with_element(element))
    }
}
