//! Kernels as `.sb` text, which `samebits-text` reads back as the same kernels.

mod expression;
mod literal;
mod names;

use std::fmt;

use crate::{Access, Block, Effect, If, Kernel, Loop, Module, NodeId, Param, Step};
use samebits_fpenv::DenormalMode;
use samebits_types::Layout;

pub use expression::print_operation;
pub use literal::print_literal;

use expression::Expressions;
use names::Names;

/// Deeper blocks are not indented further, so that the text stays linear in size.
const MAX_INDENT: usize = 16;

/// The text of a module.
pub fn print(module: &Module) -> String {
    file(module.layout(), module.kernels())
}

/// The text of a module that holds only `kernel`.
pub fn print_kernel(kernel: &Kernel) -> String {
    file(kernel.attributes().layout(), std::slice::from_ref(kernel))
}

fn file(layout: Layout, kernels: &[Kernel]) -> String {
    let names = Names::of(kernels);
    let mut text = format!("layout {layout}\n");
    for kernel in kernels {
        text += &format!("\n{}{}", signature(kernel.name(), kernel), attributes(kernel));
        text += &body(kernel, &names);
    }
    for &callee in &names.subroutines {
        text += &format!("\nprivate {}", signature(names.of_subroutine(callee), callee.kernel()));
        text += &body(callee.kernel(), &names);
    }
    text
}

/// The same as [`print()`].
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print(self))
    }
}

/// The same as [`print_kernel`].
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print_kernel(self))
    }
}

fn join(parts: impl IntoIterator<Item: ToString>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}

fn body(kernel: &Kernel, names: &Names<'_>) -> String {
    let expressions = Expressions::new(kernel, names);
    let mut printer = Printer { kernel, expressions, text: " {\n".into(), depth: 1 };
    for (index, slot) in kernel.slots().iter().enumerate() {
        let (name, size) = (printer.expressions.slot_name(index), literal::poly(slot.size()));
        printer.line(format!("{name} = slot({size}, align {})", slot.alignment()));
    }
    let mut steps = kernel.schedule();
    steps.pop_if(|step| matches!(step, Step::Statement { statement, .. } if *statement.effect() == Effect::Return(Vec::new())));
    printer.steps(&steps);
    printer.text + "}\n"
}

fn signature(name: &str, kernel: &Kernel) -> String {
    let mut text = format!("fn {name}({})", join(kernel.params().iter().map(param)));
    match kernel.results() {
        [] => {}
        [only] => text += &format!(" -> {only}"),
        several => text += &format!(" -> ({})", join(several)),
    }
    text
}

fn attributes(kernel: &Kernel) -> String {
    let (mut text, denormals) = (String::new(), kernel.attributes().denormals());
    let parts = |mode: DenormalMode| format!("({}, {})", mode.output, mode.input);
    if denormals.general() != DenormalMode::IEEE {
        text += &format!(" denormal{}", parts(denormals.general()));
    }
    text.extend(
        denormals.overrides().map(|(format, mode)| format!(" denormal<{format}>{}", parts(mode))),
    );
    text + if kernel.attributes().is_strict() { " strict" } else { "" }
}

fn param(param: &Param) -> String {
    let mut text = format!("{}: {}", param.name(), param.ty());
    if let Some(bounds) = param.bounds() {
        text += &format!(
            " in [{}]",
            join(
                [bounds.low(), bounds.high()].map(|bits| print_literal(param.ty().element(), bits))
            )
        );
    }
    text + if param.is_uniform() { " uniform" } else { "" }
}

struct Printer<'k> {
    kernel: &'k Kernel,
    expressions: Expressions<'k>,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        let indent = std::iter::repeat_n("  ", self.depth.min(MAX_INDENT));
        self.text.extend(indent.chain([line.as_ref(), "\n"]));
    }

    fn steps(&mut self, steps: &[Step<'_>]) {
        for step in steps {
            match step {
                Step::Node(id) => {
                    if let Some(assignment) = self.expressions.define(*id) {
                        self.line(assignment);
                    }
                }
                Step::Rare { steps, .. } => self.steps(steps),
                Step::Statement { statement, blocks } => self.effect(statement.effect(), blocks),
            }
        }
    }

    fn effect(&mut self, effect: &Effect, blocks: &[Vec<Step<'_>>]) {
        let line = match effect {
            Effect::Load(load) => {
                let (name, ty) =
                    (self.expressions.name(load.result), self.kernel[load.result].ty());
                format!(
                    "{name} = load<{ty}>({}{})",
                    self.expressions.typed(load.pointer),
                    self.flags(&load.access, load.mask)
                )
            }
            Effect::Store(store) => {
                let operands =
                    join([store.pointer, store.value].map(|id| self.expressions.typed(id)));
                format!("store({operands}{})", self.flags(&store.access, store.mask))
            }
            Effect::Return(values) if values.is_empty() => "return".to_owned(),
            Effect::Return(values) => {
                format!("return {}", join(values.iter().map(|&id| self.expressions.bare(id))))
            }
            Effect::For(l) => return self.for_loop(l, &blocks[0]),
            Effect::If(branch) => return self.branch(branch, blocks),
            // An anchored node has a line of its own, which anchors it again when it is read.
            _ => return,
        };
        self.line(line);
    }

    fn flags(&mut self, access: &Access, mask: Option<NodeId>) -> String {
        let mut flags: Vec<String> = access.order().iter().map(ToString::to_string).collect();
        flags.extend(access.flags().iter_names().map(|(name, _)| name.to_lowercase()));
        flags.extend(access.stated_alignment().map(|bytes| format!("align {bytes}")));
        flags.extend(mask.map(|mask| format!("mask {}", self.expressions.bare(mask))));
        flags.extend(access.metadata().map(|metadata| {
            let attributes =
                metadata.attributes().iter().map(|attribute| literal::string(attribute));
            format!(
                "meta({})",
                join(
                    [metadata.version().to_string(), metadata.is_host().to_string()]
                        .into_iter()
                        .chain(attributes)
                )
            )
        }));
        flags.iter().flat_map(|flag| [", ", flag]).collect()
    }

    fn assign(&mut self, targets: &[NodeId], values: &[NodeId]) {
        for (&target, &value) in targets.iter().zip(values) {
            let line =
                format!("{} = {}", self.expressions.name(target), self.expressions.typed(value));
            self.line(line);
        }
    }

    fn for_loop(&mut self, l: &Loop, body: &[Step<'_>]) {
        // One variable is a carried value inside the loop, and its result after it.
        l.results
            .iter()
            .zip(&l.carried)
            .for_each(|(&result, &carried)| self.expressions.alias(result, carried));
        self.assign(&l.carried, &l.initial);
        let names = &mut self.expressions;
        let is_typed = self.kernel[l.end].constant().is_none();
        let start = if is_typed { names.bare(l.start) } else { names.typed(l.start) };
        let mut head = format!("for {} in {start}..{}", names.name(l.index), names.bare(l.end));
        if self.kernel[l.step].constant() != Some(1) {
            head += &format!(" step {}", names.bare(l.step));
        }
        self.line(head + " {");
        self.depth += 1;
        if l.body.returns() {
            // Only what the body assigns is read back as carried.
            self.assign(&l.carried, &l.carried);
        }
        self.steps(body);
        if let [_, _, ..] = l.body.yields() {
            // The assignments happen one by one, so every value is read before the first.
            let held: Vec<String> = l.carried.iter().map(|&id| self.expressions.name(id)).collect();
            for (name, &value) in held.iter().zip(l.body.yields()) {
                let line = format!("{name}_next = {}", self.expressions.typed(value));
                self.line(line);
            }
            held.iter().for_each(|name| self.line(format!("{name} = {name}_next")));
        } else {
            self.assign(&l.carried, l.body.yields());
        }
        self.depth -= 1;
        self.line("}");
    }

    fn branch(&mut self, branch: &If, blocks: &[Vec<Step<'_>>]) {
        let head = format!("if {} {{", self.expressions.bare(branch.condition));
        self.line(head);
        self.arm(branch, &branch.then, &blocks[0]);
        if !blocks[1].is_empty() || !branch.otherwise.yields().is_empty() {
            self.line("} else {");
            self.arm(branch, &branch.otherwise, &blocks[1]);
        }
        self.line("}");
    }

    fn arm(&mut self, branch: &If, block: &Block, steps: &[Step<'_>]) {
        self.depth += 1;
        self.steps(steps);
        self.assign(&branch.results, block.yields());
        self.depth -= 1;
    }
}
