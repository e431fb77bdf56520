//! One function: its values, its parameters and its control flow.

use std::collections::HashMap;
use std::fmt;

use samebits_graph::{Access, Block, Effect, If, Kernel, Loop, NodeId};
use samebits_target::Bug;
use samebits_types::Type;
use samebits_vector::Frame;

use super::Globals;
use super::machine::{Machine, element_type};
use crate::lines::joined;
use crate::prepare::barrier::is_real;
use crate::prepare::definition::{Definition, Role};
use crate::prepare::plan::{Item, Rare};
use crate::prepare::rows::Rows;
use crate::prepare::software::Software;
use crate::{Error, Passing};

/// An operand. It prints with its type.
#[derive(Clone)]
pub(super) struct Value {
    pub ty: String,
    pub name: String,
}

impl Value {
    pub fn new(ty: impl Into<String>, name: impl ToString) -> Self {
        Self { ty: ty.into(), name: name.to_string() }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

/// The block from which control arrives, and the values that it brings.
type Edge = (String, Vec<Value>);

pub(super) struct Body<'a> {
    pub machine: &'a Machine<'a>,
    pub definition: &'a Definition,
    pub kernel: &'a Kernel,
    pub frame: Frame,
    pub software: &'a Software,
    pub globals: &'a mut Globals,
    pub values: HashMap<NodeId, Value>,
    pub rows: Rows,
    /// By the block and the index: the offset of each lane's row.
    pub offsets: HashMap<(String, NodeId), Vec<Value>>,
    maps: bool,
    /// What goes at the top of the function.
    allocas: String,
    lines: Vec<String>,
    pub label: String,
    names: usize,
}

impl<'a> Body<'a> {
    /// The text of a function, and of the subroutines that it is the first to call.
    pub fn write(
        machine: &Machine<'_>,
        definition: &Definition,
        software: &Software,
        globals: &mut Globals,
    ) -> Result<String, Error> {
        let Definition { kernel, role, .. } = definition;
        let callees = globals.subroutines.add(machine.platform, kernel, *role, &|_| true)?;
        let all = [definition].into_iter().chain(&callees);
        let texts = all.map(|it| Body::function(machine, it, software, globals));
        Ok(texts.collect::<Result<Vec<_>, _>>()?.join("\n"))
    }

    fn function(
        machine: &'a Machine<'a>,
        definition: &'a Definition,
        software: &'a Software,
        globals: &'a mut Globals,
    ) -> Result<String, Error> {
        let kernel = &definition.kernel;
        let is_odd = |ty: &Type| {
            ty.is_scalable() && (ty.lanes_at(1) < 2 || !ty.lanes_at(1).is_power_of_two())
        };
        if let Some(ty) = kernel.nodes().map(|(_, node)| node.ty()).find(is_odd) {
            return Err(Error::unsupported(
                kernel,
                format!(
                    "LLVM cannot compile {ty}; its scalable vectors have 2, 4, 8, … lanes at vscale 1"
                ),
            ));
        }
        let mut body = Self {
            machine,
            definition,
            kernel,
            frame: Frame::new(kernel.slots()),
            software,
            globals,
            values: HashMap::new(),
            rows: Rows::of(kernel),
            offsets: HashMap::new(),
            maps: definition.maps,
            allocas: String::new(),
            lines: Vec::new(),
            label: "entry".into(),
            names: 0,
        };
        if definition.reads_mode() {
            body.lines.push(r#"  call void asm sideeffect "", ""() nounwind"#.into());
        }
        // GlobalISel leaves a function with this constraint to the other instruction selector.
        if machine.platform.may_have_bug(Bug::OddShuffleHangs)
            && kernel.nodes().any(|(_, node)| !node.ty().lanes_at(1).is_power_of_two())
        {
            body.lines.push(r#"  call void asm sideeffect "", "X"(i32 0) nounwind"#.into());
        }
        body.parameters();
        body.leaves();
        body.items(&definition.plan());
        Ok(format!(
            "{} {{\nentry:\n{}{}\n}}\n",
            body.heading(),
            body.allocas,
            body.lines.join("\n")
        ))
    }

    fn heading(&self) -> String {
        let (Definition { symbol, role, params, returned, .. }, kernel) =
            (self.definition, self.kernel);
        // Only a routine takes and gives vectors by value.
        let param = |(index, param): (usize, &(String, Passing))| match param {
            (name, Passing::Value(_)) => {
                format!("{} %{name}", self.ty(kernel.params()[index].ty()))
            }
            _ => self.machine.param(param),
        };
        let result = match (returned, kernel.results()) {
            (Some(_), &[ty]) if ty.is_vector() => self.ty(ty),
            _ => self.machine.returned(*returned),
        };
        let has_floats = kernel.nodes().any(|(_, node)| is_real(node.ty().element()));
        let (is_private, mode) = (*role != Role::Public, kernel.attributes().denormals().general());
        // LLVM spills to unaligned places, and one that crosses a page makes a loop three times as slow.
        let aligns = self.definition.has_arrays && self.machine.platform.has("avx2");
        format!(
            "define {}{result} @{symbol}({}) {}{}",
            if is_private { "internal " } else { "" },
            joined(params.iter().enumerate().map(param)),
            if aligns { "alignstack(64) " } else { "" },
            self.machine.attributes(is_private, has_floats.then_some(mode))
        )
    }

    pub fn ty(&self, ty: Type) -> String {
        self.machine.shaped(ty, 1, &element_type(ty.element()))
    }

    pub fn get(&self, id: NodeId) -> Value {
        self.values[&id].clone()
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn line(&mut self, instruction: String) {
        self.lines.push(format!("  {instruction}"));
    }

    /// The result of an instruction.
    pub fn op(&mut self, ty: &str, instruction: String) -> Value {
        let name = self.fresh("%v");
        self.line(format!("{name} = {instruction}"));
        Value::new(ty, name)
    }

    pub fn binary(&mut self, opcode: &str, a: &Value, b: impl fmt::Display) -> Value {
        self.op(&a.ty, format!("{opcode} {a}, {b}"))
    }

    /// Calls an intrinsic, whose name is completed by the types that it is overloaded on.
    pub fn call(
        &mut self,
        result: &str,
        name: &str,
        overloads: &[&str],
        arguments: &[Value],
    ) -> Value {
        let mangled = |ty: &&str| {
            format!(
                ".{}",
                ty.replace("<vscale x ", "nxv")
                    .replace('<', "v")
                    .replace(" x ", "")
                    .replace('>', "")
                    .replace("float", "f32")
                    .replace("double", "f64")
                    .replace("ptr", "p0")
            )
        };
        let callee =
            format!("{result} @llvm.{name}{}", overloads.iter().map(mangled).collect::<String>());
        self.globals
            .declarations
            .insert(format!("{callee}({})", joined(arguments.iter().map(|argument| &argument.ty))));
        let call = format!("call {callee}({})", joined(arguments));
        if result == "void" {
            self.line(call);
            Value::new(result, "")
        } else {
            self.op(result, call)
        }
    }

    pub fn alloca(&mut self, ty: &str) -> Value {
        // A scalable vector of several registers would ask for more than a frame can give.
        self.aligned_alloca(ty, 16)
    }

    pub fn aligned_alloca(&mut self, ty: &str, alignment: usize) -> Value {
        let name = self.fresh("%memory");
        self.allocas += &format!("  {name} = alloca {ty}, align {alignment}\n");
        Value::new("ptr", name)
    }

    pub fn begin(&mut self, label: &str) {
        self.lines.push(format!("{label}:"));
        self.label = label.into();
    }

    fn parameters(&mut self) {
        for ((id, node), (name, passing)) in
            self.kernel.nodes().zip(&self.definition.params).take(self.kernel.params().len())
        {
            let (name, ty) = (format!("%{name}"), node.ty());
            let value = match passing {
                Passing::Input(_) if ty.is_vector() => {
                    self.load(ty, &Value::new("ptr", name), None, &Access::default())
                }
                Passing::Count | Passing::Length if self.machine.size_type() == "ptr" => {
                    self.convert("ptrtoint", Value::new("ptr", name), &self.ty(ty))
                }
                Passing::Count | Passing::Length => {
                    self.resize(Value::new(self.machine.size_type(), name), false, ty)
                }
                _ => Value::new(self.ty(ty), name),
            };
            self.values.insert(id, value);
        }
    }

    fn items(&mut self, items: &[Item<'_>]) {
        for item in items {
            match item {
                Item::Node(id) => {
                    let value = self.node(*id);
                    self.values.insert(*id, value);
                }
                Item::Rare(rare) => self.rare(rare),
                Item::Statement(statement, blocks) => self.effect(statement.effect(), blocks),
            }
        }
    }

    fn effect(&mut self, effect: &Effect, blocks: &[Vec<Item<'_>>]) {
        // Only the outermost loop of a mapped kernel is over its arrays.
        let maps = std::mem::take(&mut self.maps);
        match effect {
            Effect::Load(load) => {
                let value = self.load(
                    self.kernel[load.result].ty(),
                    &self.get(load.pointer),
                    load.mask,
                    &load.access,
                );
                let value = self.in_data_order(load.pointer, load.result, value);
                self.values.insert(load.result, value);
            }
            Effect::Store(store) => {
                let value = self.in_data_order(store.pointer, store.value, self.get(store.value));
                let ty = self.kernel[store.value].ty();
                self.store(ty, value, &self.get(store.pointer), store.mask, &store.access)
            }
            Effect::For(l) => self.for_loop(l, &blocks[0], maps),
            Effect::If(branch) => self.branch(branch, blocks),
            Effect::Return(values) if self.definition.returned.is_some() => {
                self.line(format!("ret {}", self.get(values[0])))
            }
            Effect::Return(values) => {
                for (index, &value) in values.iter().enumerate() {
                    self.store(
                        self.kernel[value].ty(),
                        self.get(value),
                        &Value::new("ptr", format!("%result{index}")),
                        None,
                        &Access::default(),
                    );
                }
                self.line("ret void".into());
            }
            Effect::Anchor(_) => {}
        }
        self.maps = maps;
    }

    fn edge(&self, values: &[NodeId]) -> Edge {
        (self.label.clone(), values.iter().map(|&id| self.get(id)).collect())
    }

    fn phi(&self, name: &str, index: usize, edges: &[Edge]) -> String {
        format!(
            "  {name} = phi {} {}",
            edges[0].1[index].ty,
            joined(
                edges.iter().map(|(label, values)| format!("[ {}, %{label} ]", values[index].name))
            )
        )
    }

    /// Begins a block in which `ids` have the values that `edges` bring.
    fn join(&mut self, label: &str, ids: &[NodeId], edges: &[Edge]) {
        self.begin(label);
        for (index, &id) in ids.iter().enumerate() {
            let name = self.fresh("%v");
            self.lines.push(self.phi(&name, index, edges));
            self.values.insert(id, Value::new(&edges[0].1[index].ty, name));
        }
    }

    fn rare(&mut self, rare: &Rare<'_>) {
        let is_needed =
            self.reduce("or", self.kernel[rare.condition].ty(), self.get(rare.condition));
        // Any rarer, and LLVM keeps the arm's values on the stack to spare the loop's constants. But a call
        // overwrites every vector register, and should be the one to pay for that.
        let is_call =
            |item: &Item<'_>| matches!(item, Item::Node(id) if self.kernel[*id].callee().is_some());
        let odds = if rare.items.iter().any(is_call) { 2000 } else { 4 };
        let weights = self.globals.metadata(format!("!\"branch_weights\", i32 1, i32 {odds}"));
        let [arm, done] = ["rare", "common"].map(|stem| self.fresh(stem));
        self.line(format!("br {is_needed}, label %{arm}, label %{done}, !prof {weights}"));
        let if_skipped = |&(id, value): &(NodeId, Option<NodeId>)| {
            value.map_or_else(|| self.constant(self.kernel[id].ty(), 0), |value| self.get(value))
        };
        let skipped = (self.label.clone(), rare.escaping.iter().map(if_skipped).collect());
        self.begin(&arm);
        self.items(&rare.items);
        self.line(format!("br label %{done}"));
        let ids: Vec<NodeId> = rare.escaping.iter().map(|pair| pair.0).collect();
        self.join(&done, &ids, &[skipped, self.edge(&ids)]);
    }

    /// The edge out of a block, unless it returns.
    fn block(&mut self, block: &Block, items: &[Item<'_>]) -> Option<Edge> {
        self.items(items);
        (!block.returns()).then(|| self.edge(block.yields()))
    }

    fn branch(&mut self, branch: &If, blocks: &[Vec<Item<'_>>]) {
        let [then, otherwise, done] = ["then", "else", "endif"].map(|stem| self.fresh(stem));
        self.line(format!("br {}, label %{then}, label %{otherwise}", self.get(branch.condition)));
        let mut edges = Vec::new();
        for (label, block, items) in
            [(then, &branch.then, &blocks[0]), (otherwise, &branch.otherwise, &blocks[1])]
        {
            self.begin(&label);
            if let Some(edge) = self.block(block, items) {
                self.line(format!("br label %{done}"));
                edges.push(edge);
            }
        }
        if !edges.is_empty() {
            self.join(&done, &branch.results, &edges);
        }
    }

    fn for_loop(&mut self, l: &Loop, body: &[Item<'_>], is_over_arrays: bool) {
        let [start, end, step] = [l.start, l.end, l.step].map(|id| self.get(id));
        let less = if self.kernel[l.index].ty().element().int().is_some_and(|int| int.is_signed()) {
            "slt"
        } else {
            "ult"
        };
        let has_room = self.op("i1", format!("icmp {less} {start}, {}", end.name));
        let advances = self.op("i1", format!("icmp {less} {} 0, {}", step.ty, step.name));
        let enters = self.binary("and", &has_room, advances.name);
        let [top, done] = ["loop", "endloop"].map(|stem| self.fresh(stem));
        self.line(format!("br {enters}, label %{top}, label %{done}"));
        let mut entering = vec![self.edge(&[&l.initial[..], &[l.start]].concat())];
        let (ids, first_phi) = ([&l.carried[..], &[l.index]].concat(), self.lines.len() + 1);
        self.join(&top, &ids, &entering);
        let phis: Vec<Value> = ids.iter().map(|&id| self.get(id)).collect();
        if let Some((label, mut values)) = self.block(&l.body, body) {
            let index = self.get(l.index);
            let next = self.binary("add", &index, &step.name);
            // An array is too short for its index to wrap. Any other loop looks at what is left.
            let (lesser, greater) = if is_over_arrays {
                (next.clone(), end)
            } else {
                (step, self.binary("sub", &end, index.name))
            };
            let goes_on = self.op("i1", format!("icmp ult {lesser}, {}", greater.name));
            self.line(format!("br {goes_on}, label %{top}, label %{done}"));
            values.push(next);
            entering.push((label, values));
            phis.iter().enumerate().for_each(|(index, phi)| {
                self.lines[first_phi + index] = self.phi(&phi.name, index, &entering)
            });
        }
        self.join(&done, &l.results, &entering);
    }
}
