//! An output language of your own: scalar kernels as Lisp-like text.
//!
//! The emitter lowers each kernel to the ops that the language has, guards them, and orders them. What is
//! left for a writer is spelling.

use samebits::emit::{Conventions, Emitter, Error, Function, Item, Platform, Writer};
use samebits::emit::{is_barrier, plan, with_barriers};
use samebits::graph::{Block, Effect, Kernel, NodeId, Op, View};
use samebits::target::Target;
use samebits::types::ScalarMode;

struct Toy;

impl Writer for Toy {
    fn conventions(&self) -> Conventions {
        let mut conventions = Conventions::new("Toy");
        // Lowering then makes `abs` from the ops that are left.
        conventions.restrict = |target| target.without(ScalarMode::data_types(), Op::Abs.into());
        conventions.reserves = |name| matches!(name, "define" | "let" | "set" | "opaque");
        conventions
    }

    fn source(&self, platform: &Platform, functions: &[Function]) -> Result<String, Error> {
        let mut text = format!("; For {}.\n", platform.target().name());
        for function in functions {
            // Without barriers, a compiler of the language could fuse or fold float operations.
            let kernel = with_barriers(function.guarded(), platform)?;
            if kernel.uses_memory() || kernel.nodes().any(|(_, node)| node.ty().is_vector()) {
                return Err(Error::unsupported(&kernel, "Toy has no memory and no vectors"));
            }
            let mut body = Body { kernel: &kernel, text: String::new(), depth: 1 };
            body.items(&plan(&kernel));
            let params: Vec<NodeId> =
                kernel.nodes().take(kernel.params().len()).map(|it| it.0).collect();
            text.extend(function.notes().iter().map(|note| format!("; {note}\n")));
            text += &format!(
                "(define ({} {}){})\n",
                function.symbol(),
                body.values(&params),
                body.text
            );
        }
        Ok(text)
    }
}

struct Body<'k> {
    kernel: &'k Kernel,
    text: String,
    depth: usize,
}

impl Body<'_> {
    fn line(&mut self, line: String) {
        self.text += &format!("\n{}{line}", "  ".repeat(self.depth));
    }

    fn values(&self, ids: &[NodeId]) -> String {
        let value = |&id: &NodeId| match self.kernel[id].constant() {
            Some(bits) => format!("({} {bits:#x})", self.kernel[id].ty()),
            None => format!("v{}", id.index()),
        };
        Vec::from_iter(ids.iter().map(value)).join(" ")
    }

    fn items(&mut self, items: &[Item<'_>]) {
        for item in items {
            match item {
                Item::Node(id) => self.node(*id),
                // Skipping these would only save time.
                Item::Rare(rare) => self.items(&rare.items),
                Item::Statement(statement, blocks) => self.statement(statement.effect(), blocks),
            }
        }
    }

    fn node(&mut self, id: NodeId) {
        let node = &self.kernel[id];
        let operator = match node.op().view() {
            _ if is_barrier(node) => "opaque".into(),
            View::Lanewise(_) => format!("{}.{}", node.op(), node.ty()),
            _ => unreachable!("none is left"),
        };
        let table = node.table().map(|table| format!(" {table:?}")).unwrap_or_default();
        self.line(format!(
            "(let v{} ({operator} {}{table}))",
            id.index(),
            self.values(node.operands())
        ));
    }

    fn set(&mut self, variables: &[NodeId], values: &[NodeId]) {
        if !values.is_empty() {
            self.line(format!("(set ({}) ({}))", self.values(variables), self.values(values)));
        }
    }

    fn block(&mut self, head: String, block: &Block, items: &[Item<'_>], variables: &[NodeId]) {
        self.line(format!("({head}"));
        self.depth += 1;
        self.items(items);
        self.set(variables, block.yields());
        self.depth -= 1;
        self.text += ")";
    }

    fn statement(&mut self, effect: &Effect, blocks: &[Vec<Item<'_>>]) {
        match effect {
            Effect::For(l) => {
                self.set(&l.carried, &l.initial);
                let head = format!("for ({})", self.values(&[l.index, l.start, l.end, l.step]));
                self.block(head, &l.body, &blocks[0], &l.carried);
                self.set(&l.results, &l.carried);
            }
            Effect::If(it) => {
                let condition = self.values(&[it.condition]);
                self.block(format!("when {condition}"), &it.then, &blocks[0], &it.results);
                self.block(format!("unless {condition}"), &it.otherwise, &blocks[1], &it.results);
            }
            Effect::Return(values) => self.line(format!("(return {})", self.values(values))),
            Effect::Anchor(_) => {}
            Effect::Load(_) | Effect::Store(_) => unreachable!("memory was refused"),
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = samebits::text::parse(
        "fn halve(x: f32, n: u32) -> f32 {
           for i in 0..n { if abs(x) > 1.0 { x = x * 0.5 } }
           return x
         }",
    )?;
    print!("{}", Emitter::new(Toy, &Target::minimal()).emit(module.kernels())?.source());
    Ok(())
}
