//! Patterns, rules, and rewriting to a fixed point.

mod condition;
mod matcher;
mod needs;
mod pattern;
mod rule;

use smallvec::SmallVec;

pub use condition::Condition;
pub use matcher::Matcher;
pub use needs::Needs;
pub use pattern::{Pat, Pattern};
pub use rule::{Rule, RuleBuilder, rule};

use crate::error::require;
use crate::{Error, Expr, Graph, Kernel, Node, NodeId, Translation, Translator};

/// Rewrites a kernel's pure nodes, operands first, until nothing more applies.
///
/// What a step builds is rewritten in its turn, and each node is visited once. Statements are
/// copied as they are, so a rewrite cannot alter a memory access.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rewriter {
    fuel: Option<usize>,
    is_silent: Option<fn(Expr<'_>) -> bool>,
}

impl Rewriter {
    /// Allows at most `steps` replacements. The default is 1,024, and 64 more for each node.
    #[must_use]
    pub fn with_fuel(self, steps: usize) -> Self {
        Self { fuel: Some(steps), ..self }
    }

    /// In a strict kernel, lets an unused operation go if `is_silent` proves that it raises nothing.
    #[must_use]
    pub fn with_droppable_anchors(self, is_silent: fn(Expr<'_>) -> bool) -> Self {
        Self { is_silent: Some(is_silent), ..self }
    }

    /// Rewrites `kernel`. `step` gives a node's replacement, which must have its type, or `None`.
    pub fn run(
        self,
        kernel: &Kernel,
        step: impl for<'g> FnMut(Expr<'g>) -> Option<Expr<'g>>,
    ) -> Result<Kernel, Error> {
        let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
        let mut pass = Pass {
            step,
            fuel: self.fuel.unwrap_or(1024 + 64 * kernel.nodes.len()),
            is_silent: self.is_silent,
            normal: Vec::new(),
            stack: Vec::new(),
        };
        Translation::with_same_signature(kernel, &graph).finish(&mut pass)
    }
}

impl Kernel {
    /// This kernel with the rules of `matcher` applied until none matches.
    pub fn rewrite(&self, matcher: &Matcher) -> Result<Kernel, Error> {
        Rewriter::default().run(self, |expr| matcher.apply(expr))
    }
}

enum Task<'g> {
    /// Find this node's normal form.
    Visit(Expr<'g>),
    /// The first has the normal form of the second, which is known by now.
    Forward(Expr<'g>, Expr<'g>),
}

struct Pass<'g, F> {
    step: F,
    fuel: usize,
    is_silent: Option<fn(Expr<'_>) -> bool>,
    normal: Vec<Option<NodeId>>,
    stack: Vec<Task<'g>>,
}

impl<'g, F: FnMut(Expr<'g>) -> Option<Expr<'g>>> Pass<'g, F> {
    fn normal(&self, expr: Expr<'g>) -> Option<Expr<'g>> {
        self.normal.get(expr.id().index()).copied().flatten().map(|id| Expr::new(expr.graph(), id))
    }

    fn set_normal(&mut self, expr: Expr<'g>, normal: Option<Expr<'g>>) {
        if self.normal.len() <= expr.id().index() {
            self.normal.resize(2 * expr.graph().node_count(), None);
        }
        self.normal[expr.id().index()] = normal.map(Expr::id);
    }

    fn visit(&mut self, expr: Expr<'g>) -> Result<(), Error> {
        let operands = expr.operands();
        if let Some(&operand) = operands.iter().find(|&&operand| self.normal(operand).is_none()) {
            self.stack.extend([Task::Visit(expr), Task::Visit(operand)]);
            return Ok(());
        }
        let normal: SmallVec<[Expr<'g>; 3]> =
            operands.iter().filter_map(|&operand| self.normal(operand)).collect();
        let next = if normal == operands {
            self.replace(expr)?
        } else {
            Some(expr.graph().try_copy(&expr.node(), &normal)?)
        };
        match next {
            Some(next) => self.stack.extend([Task::Forward(expr, next), Task::Visit(next)]),
            None => self.set_normal(expr, Some(expr)),
        }
        Ok(())
    }

    fn replace(&mut self, expr: Expr<'g>) -> Result<Option<Expr<'g>>, Error> {
        let Some(next) = (self.step)(expr).filter(|&next| next != expr) else { return Ok(None) };
        let (op, ty) = (expr.op(), expr.ty());
        require!(
            std::ptr::eq(next.graph(), expr.graph()),
            ForeignNode,
            "a `{op}` was rewritten to a node of another graph"
        );
        require!(
            next.ty() == ty,
            Type,
            "a `{op}` of type {ty} was rewritten to one of type {}",
            next.ty()
        );
        require!(
            self.fuel > 0,
            OutOfFuel,
            "rewriting ran out of fuel at a `{op}`; its rules may undo one another"
        );
        self.fuel -= 1;
        expr.graph().check_size()?;
        Ok(Some(next))
    }
}

impl<'g, F: FnMut(Expr<'g>) -> Option<Expr<'g>>> Translator<'g> for Pass<'g, F> {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let root = graph.try_copy(node, operands)?;
        self.stack.push(Task::Visit(root));
        while let Some(task) = self.stack.pop() {
            match task {
                Task::Visit(expr) if self.normal(expr).is_none() => self.visit(expr)?,
                Task::Visit(_) => {}
                Task::Forward(from, to) => self.set_normal(from, self.normal(to)),
            }
        }
        Ok(self.normal(root).expect("the root's tasks have all run"))
    }

    fn keeps_anchor(&mut self, value: Expr<'g>) -> bool {
        !self.is_silent.is_some_and(|is_silent| is_silent(value))
    }
}
