//! One private function: its parameters and its control flow.

use std::collections::{HashMap, HashSet};

use samebits_graph::{AccessFlags, Block, Effect, If, Kernel, Loop, Node, NodeId, Op};
use samebits_types::{Type, U64};
use samebits_vector::Frame;

use super::POINTER;
use super::module::Module;
use super::scalar::type_name;
use super::shape::{Shape, Value};
use crate::Passing;
use crate::lines::{Lines, joined};
use crate::prepare::barrier::is_barrier;
use crate::prepare::definition::Definition;
use crate::prepare::plan::{Item, Rare};
use crate::prepare::rows::Rows;

/// A body of so many nodes, with its barriers and constants, takes about as long as a call.
const MOST_INLINED: usize = 32;
const MOST_NESTED: u32 = 6;

/// The type in which a private function takes an argument.
pub(super) fn passed_type(passing: Passing) -> String {
    match passing {
        Passing::Value(element) => type_name(element),
        Passing::Count | Passing::Length => "usize".into(),
        Passing::Scratch | Passing::Input(_) | Passing::Output(_) => "*mut u8".into(),
    }
}

pub(super) struct Body<'a, 'p> {
    pub module: &'a mut Module<'p>,
    definition: &'a Definition,
    pub kernel: &'a Kernel,
    pub frame: Frame,
    pub rows: Rows,
    /// The shape of each node that has a variable.
    pub shapes: Vec<Option<Shape>>,
    uses: Vec<u32>,
    /// The expression of each node that has no variable, until it is used.
    pub nested: HashMap<NodeId, String>,
    pub is_joint: Vec<bool>,
    /// The nodes that have left a rare branch, and their operands behind.
    pub escaped: HashSet<NodeId>,
    /// The indices whose offsets into a table are in scope.
    pub known_offsets: Vec<NodeId>,
    /// The variables of the current run of nodes, and their values.
    pub statements: Vec<(String, String)>,
    out: Lines,
}

/// For each node, whether it is a barrier that only stands between two of `+`, `-`, `*` and `/`.
fn joints(kernel: &Kernel) -> Vec<bool> {
    let is_plain = |op| matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Div);
    let mut other_uses = kernel.use_counts();
    for (_, node) in kernel.nodes().filter(|(_, node)| is_plain(node.op())) {
        node.operands().iter().for_each(|id| other_uses[id.index()] -= 1);
    }
    let is_joint = |(id, node): (NodeId, &Node)| {
        is_barrier(node) && other_uses[id.index()] == 0 && is_plain(kernel[node.operands()[0]].op())
    };
    kernel.nodes().map(is_joint).collect()
}

fn tuple(items: impl IntoIterator<Item: ToString>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|it| it.to_string()));
    if let [only] = &items[..] { only.clone() } else { format!("({})", items.join(", ")) }
}

impl<'a, 'p> Body<'a, 'p> {
    /// Adds the function to `module`, which has its subroutines.
    pub fn write(module: &'a mut Module<'p>, definition: &'a Definition, is_subroutine: bool) {
        let kernel = &definition.kernel;
        let mut body = Self {
            module,
            definition,
            kernel,
            frame: Frame::new(kernel.slots()),
            rows: Rows::of(kernel),
            shapes: vec![None; kernel.nodes().len()],
            uses: kernel.use_counts(),
            nested: HashMap::new(),
            escaped: HashSet::new(),
            is_joint: joints(kernel),
            known_offsets: Vec::new(),
            statements: Vec::new(),
            out: Lines::default(),
        };
        body.head(is_subroutine);
        body.prologue();
        body.items(&definition.plan());
        body.out.close_with("} }");
        body.module.functions.text += &format!("\n{}", body.out.text);
    }

    pub fn shape(&self, ty: Type) -> Shape {
        Shape::of(ty, self.module.unit)
    }

    fn head(&mut self, is_subroutine: bool) {
        let (Definition { symbol, params, returned, .. }, unit) =
            (self.definition, self.module.unit);
        // Only a subroutine takes vectors by value.
        let param = |(index, (name, passing)): (usize, &(String, Passing))| match is_subroutine {
            true => {
                format!("{name}: {}", self.shape(self.kernel.params()[index].ty()).rust_type(unit))
            }
            false => format!("{name}: {}", passed_type(*passing)),
        };
        let returned = returned
            .map(|_| format!(" -> {}", self.shape(self.kernel.results()[0]).rust_type(unit)));
        self.out.open(format!(
            "{}{}pub unsafe fn {symbol}({}){} {{ unsafe",
            match self.kernel.nodes().len() {
                _ if is_subroutine => "#[inline(never)] ",
                ..=MOST_INLINED => "#[inline] ",
                _ => "",
            },
            self.module.features(),
            joined(params.iter().enumerate().map(param)),
            returned.unwrap_or_default()
        ));
    }

    fn prologue(&mut self) {
        let params = self.kernel.nodes().zip(&self.definition.params);
        for ((id, node), (name, passing)) in params.take(self.kernel.params().len()) {
            let shape = self.shape(node.ty());
            let value = match passing {
                Passing::Input(_) if node.ty().is_vector() => {
                    self.module.load(shape, Value::new(name, POINTER), None, AccessFlags::empty())
                }
                Passing::Count | Passing::Length => {
                    Value::new(format!("{name} as {}", node.ty()), shape)
                }
                _ => Value::new(name, shape),
            };
            self.define(id, value);
        }
        if !self.kernel.slots().is_empty() {
            let (size, alignment) =
                (self.frame.size().eval(&[0]).unwrap_or(0), self.frame.alignment());
            // The panels of a matrix product are written before they are read, and would take long to clear.
            let start = if self.definition.has_arrays && size > 4096 { "uninit" } else { "zeroed" };
            self.out.push(format!("#[repr(align({alignment}))] struct Frame([u8; {size}]);"));
            self.out.push(format!("let mut frame = core::mem::MaybeUninit::<Frame>::{start}();"));
            self.out.push("let frame = frame.as_mut_ptr().cast::<u8>();");
        }
    }

    fn define(&mut self, id: NodeId, value: Value) {
        self.shapes[id.index()] = Some(value.shape);
        self.out.push(format!("let v{} = {value};", id.index()));
    }

    /// Gives each of `ids` a variable of its usual shape, and gives their names as a pattern.
    fn declare(&mut self, ids: &[NodeId], prefix: &str) -> String {
        ids.iter().for_each(|&id| self.shapes[id.index()] = Some(self.shape(self.kernel[id].ty())));
        tuple(ids.iter().map(|id| format!("{prefix}v{}", id.index())))
    }

    /// The values of `ids`, each in its usual shape.
    fn usual(&mut self, ids: &[NodeId]) -> String {
        tuple(ids.iter().map(|&id| self.value_as(id, self.shape(self.kernel[id].ty()))))
    }

    fn items(&mut self, items: &[Item<'_>]) {
        let outer_offsets = self.known_offsets.len();
        let node_of = |item: &Item<'_>| if let Item::Node(id) = item { Some(*id) } else { None };
        for group in items.chunk_by(|a, b| node_of(a).and(node_of(b)).is_some()) {
            match &group[0] {
                Item::Node(_) => self.nodes(&Vec::from_iter(group.iter().filter_map(node_of))),
                Item::Rare(rare) => self.rare(rare),
                Item::Statement(statement, blocks) => self.effect(statement.effect(), blocks),
            }
        }
        self.known_offsets.truncate(outer_offsets);
    }

    /// Computes a run of nodes. An integer with one use in the run becomes a part of that expression.
    fn nodes(&mut self, run: &[NodeId]) {
        let (kernel, mut depths) = (self.kernel, HashMap::new());
        let takes_expressions = |node: &Node| {
            node.ty().is_scalar()
                && node.op().is_homogeneous()
                && node.ty().element().int().is_some()
        };
        let users = run.iter().map(|&id| &kernel[id]).filter(|it| takes_expressions(it));
        let nestable = HashSet::<NodeId>::from_iter(users.flat_map(Node::operands).copied());
        for &id in run {
            let Value { text, shape } = self.node(id);
            let depth = 1 + kernel[id]
                .operands()
                .iter()
                .filter_map(|it| depths.get(it))
                .max()
                .unwrap_or(&0);
            self.shapes[id.index()] = Some(shape);
            if self.uses[id.index()] == 1 && depth <= MOST_NESTED && nestable.contains(&id) {
                depths.insert(id, depth);
                self.nested.insert(id, text);
            } else {
                self.statements.push((format!("v{}", id.index()), text));
            }
        }
        let statements = std::mem::take(&mut self.statements);
        // Each `let` opens a scope, and with debug information LLVM overflows its stack on thousands.
        for chunk in
            statements.chunks(if statements.len() < 256 { 1 } else { 32 + statements.len() / 256 })
        {
            match chunk {
                [(name, text)] => self.out.push(format!("let {name} = {text};")),
                _ => {
                    self.out.push(format!("let {};", tuple(chunk.iter().map(|it| &it.0))));
                    chunk
                        .iter()
                        .for_each(|(name, text)| self.out.push(format!("{name} = {text};")));
                }
            }
        }
    }

    fn effect(&mut self, effect: &Effect, blocks: &[Vec<Item<'_>>]) {
        match effect {
            Effect::Load(load) => {
                let (pointer, mask) =
                    (self.value(load.pointer), load.mask.map(|id| self.value(id)));
                let shape = self.shape(self.kernel[load.result].ty());
                let value = self.module.load(shape, pointer, mask, load.access.flags());
                self.define(load.result, value);
            }
            Effect::Store(store) => {
                let [x, pointer] = [store.value, store.pointer].map(|id| self.value(id));
                let mask = store.mask.map(|id| self.value(id));
                self.out.push(self.module.store(x, pointer, mask, store.access.flags()) + ";");
            }
            Effect::For(l) => self.for_loop(l, &blocks[0]),
            Effect::If(branch) => self.branch(branch, blocks),
            Effect::Return(values) => self.results(values),
            Effect::Anchor(_) => {}
        }
    }

    fn results(&mut self, values: &[NodeId]) {
        if self.definition.returned.is_some() {
            let line = format!("return {};", self.usual(values));
            return self.out.push(line);
        }
        for (index, &id) in values.iter().enumerate() {
            let (x, pointer) = (self.value(id), Value::new(format!("result{index}"), POINTER));
            self.out.push(self.module.store(x, pointer, None, AccessFlags::empty()) + ";");
        }
        self.out.push("return;");
    }

    fn rare(&mut self, rare: &Rare<'_>) {
        let condition = self.value(rare.condition);
        let is_needed = self.module.some_lane(condition, true);
        let names = tuple(rare.escaping.iter().map(|(id, _)| format!("v{}", id.index())));
        self.out.open(format!("let {names} = if {is_needed}"));
        self.out.push("rarely();");
        self.items(&rare.items);
        self.escaped.extend(rare.escaping.iter().map(|it| it.0));
        let computed = Vec::from_iter(rare.escaping.iter().map(|&(id, _)| self.value(id)));
        self.out.push(tuple(&computed));
        self.out.otherwise();
        let skipped = rare.escaping.iter().zip(&computed).map(
            |(&(_, usual), Value { shape, .. })| match usual {
                Some(id) => self.value_as(id, *shape),
                None => self.module.constant(*shape, &[0]),
            },
        );
        let skipped = tuple(skipped);
        self.out.push(skipped);
        self.out.close_with("};");
    }

    /// Writes a block, which ends with what it yields after `start`.
    fn block(&mut self, block: &Block, items: &[Item<'_>], start: &str, end: &str) {
        self.items(items);
        if !block.yields().is_empty() {
            let line = format!("{start}{}{end}", self.usual(block.yields()));
            self.out.push(line);
        }
    }

    fn branch(&mut self, branch: &If, blocks: &[Vec<Item<'_>>]) {
        let (condition, names) = (self.value(branch.condition), self.declare(&branch.results, ""));
        self.out.open(format!("let {names} = if {condition}"));
        self.block(&branch.then, &blocks[0], "", "");
        self.out.otherwise();
        self.block(&branch.otherwise, &blocks[1], "", "");
        self.out.close_with("};");
    }

    fn for_loop(&mut self, l: &Loop, body: &[Item<'_>]) {
        let int = self.kernel[l.index].ty().element().int().unwrap_or(U64);
        let [start, end, step] = [l.start, l.end, l.step].map(|id| self.value(id));
        let (index, carried) = (self.declare(&[l.index], ""), self.declare(&l.carried, ""));
        if !l.carried.is_empty() {
            let line =
                format!("let {} = {};", self.declare(&l.carried, "mut "), self.usual(&l.initial));
            self.out.push(line);
        }
        self.out.push(format!("let mut {index} = {start};"));
        let is_positive = self.kernel[l.step].constant().is_some_and(|bits| int.value_of(bits) > 0);
        let moves = if is_positive { String::new() } else { format!(" && {step} > 0") };
        self.out.open(format!("while {index} < {end}{moves}"));
        self.block(&l.body, body, &format!("{carried} = "), ";");
        // The arrays of a mapped kernel are too short for its index to wrap.
        let cannot_wrap = (self.definition.maps && self.out.depth == 2)
            || self.kernel[l.step].constant() == Some(1);
        let add = if cannot_wrap { "wrapping_add" } else { "saturating_add" };
        self.out.push(format!("{index} = {int}::{add}({index}, {step});"));
        self.out.close();
        if !l.carried.is_empty() {
            let line = format!("let {} = {carried};", self.declare(&l.results, ""));
            self.out.push(line);
        }
    }
}
