//! One function: its parameters and its control flow.

use std::collections::{HashMap, HashSet};

use samebits_graph::{Block, Effect, If, Kernel, Loop, NodeId};
use samebits_types::{BOOL, ScalarIntMode, Type, U64};
use samebits_vector::Frame;

use super::File;
use super::helpers::Helpers;
use super::syntax::{prototype, type_name};
use crate::lines::{Lines, joined};
use crate::prepare::definition::{Definition, Role};
use crate::prepare::plan::{Item, Rare};
use crate::prepare::software::Software;
use crate::prepare::subroutine::Subroutines;
use crate::{Error, Passing, Platform};

type WorkItems = Option<[&'static str; 2]>;

/// Where the lanes of a value lie.
pub(super) struct Place {
    /// An expression of type `uintptr_t`.
    pub address: String,
    pub is_global: bool,
    pub mask: Option<NodeId>,
    pub alignment: u32,
    pub is_volatile: bool,
}

impl Place {
    pub fn plain(pointer: &str, is_global: bool) -> Self {
        Self {
            address: format!("(uintptr_t){pointer}"),
            is_global,
            mask: None,
            alignment: 1,
            is_volatile: false,
        }
    }

    pub fn of_lane(&self, ty: Type) -> String {
        if ty.is_vector() {
            format!("{} + l * {}", self.address, ty.element().size())
        } else {
            self.address.clone()
        }
    }
}

pub(super) struct Body<'a> {
    pub platform: &'a Platform,
    pub definition: &'a Definition,
    pub kernel: &'a Kernel,
    pub frame: Frame,
    pub software: &'a Software,
    pub subroutines: &'a Subroutines,
    /// The lanes of a mask, if vectors are GNU vectors.
    pub mask_lanes: Option<ScalarIntMode>,
    pub helpers: &'a mut Helpers,
    pub out: &'a mut Lines,
    /// The values that are held in another's variable.
    pub aliases: HashMap<NodeId, String>,
    /// The nodes whose variable is declared before they are computed.
    pub declared: HashSet<NodeId>,
    /// The vectors of which the lane loop being written holds only the current lane.
    pub lane_locals: HashSet<NodeId>,
    pub uses: Vec<u32>,
    temporaries: usize,
    /// Those among which the statements at this depth are shared out.
    work_items: WorkItems,
}

impl<'a> Body<'a> {
    pub fn write(
        file: &'a mut File<'_>,
        definition: &'a Definition,
        mask_lanes: Option<ScalarIntMode>,
    ) -> Result<(), Error> {
        let File { platform, helpers, software, subroutines, out } = file;
        let (kernel, dialect) = (&definition.kernel, helpers.dialect);
        let mut body = Self {
            platform,
            definition,
            kernel,
            frame: Frame::new(kernel.slots()),
            software,
            subroutines,
            mask_lanes,
            helpers,
            out,
            aliases: HashMap::new(),
            declared: HashSet::new(),
            lane_locals: HashSet::new(),
            uses: kernel.use_counts(),
            temporaries: 0,
            work_items: dialect.work_items.filter(|_| definition.maps),
        };
        let Definition { symbol, role, params, returned, .. } = definition;
        let head = if *role == Role::Public { dialect.public } else { dialect.private };
        let signature = match kernel.results() {
            // Only a subroutine takes and gives vectors by value.
            &[ty] if returned.is_some() && ty.is_vector() => {
                let typed = params.iter().zip(kernel.params());
                let list = joined(
                    typed.map(|((name, _), it)| format!("{} {name}", body.vector_type(it.ty()))),
                );
                format!("{} {symbol}({list})", body.vector_type(ty))
            }
            _ => prototype(params, *returned, symbol, dialect),
        };
        body.out.open(format!("{head} {signature}"));
        (dialect.prologue)(body.helpers, definition).inspect(|line| body.out.push(line));
        body.parameters();
        if !kernel.slots().is_empty() {
            let (size, alignment) =
                (body.frame.size().eval(&[15]).unwrap_or(0), body.frame.alignment());
            // Zeros keep compilers from warning, but the panels of a matrix product would take long to clear.
            let zeros = if definition.has_arrays && size > 4096 { "" } else { " = {0}" };
            body.out.push(format!("SB_ALIGNED({alignment}) uint8_t sb_frame[{size}]{zeros};"));
            body.out.push("(void)sb_frame;");
        }
        body.items(&definition.plan())?;
        body.out.close();
        Ok(())
    }

    pub fn temporary(&mut self) -> String {
        self.temporaries += 1;
        format!("t{}", self.temporaries)
    }

    fn parameters(&mut self) {
        for ((id, node), (name, passing)) in
            self.kernel.nodes().zip(&self.definition.params).take(self.kernel.params().len())
        {
            match passing {
                _ if self.uses[id.index()] == 0 => self.out.push(format!("(void){name};")),
                Passing::Input(_) if node.ty().is_vector() => {
                    self.read(id, &Place::plain(name, true))
                }
                Passing::Value(BOOL) if self.helpers.dialect.passed_bool != BOOL => {
                    self.define(id, &format!("{name} != 0"))
                }
                Passing::Value(_) => drop(self.aliases.insert(id, name.clone())),
                _ => self.define(id, &format!("({}){name}", type_name(node.ty().element()))),
            }
        }
    }

    fn items(&mut self, items: &[Item<'_>]) -> Result<(), Error> {
        let node_of = |item: &Item<'_>| if let Item::Node(id) = item { Some(*id) } else { None };
        for group in items.chunk_by(|a, b| node_of(a).and(node_of(b)).is_some()) {
            match &group[0] {
                Item::Node(_) => self.nodes(&group.iter().filter_map(node_of).collect::<Vec<_>>()),
                Item::Rare(rare) => self.rare(rare)?,
                Item::Statement(statement, blocks) => self.effect(statement.effect(), blocks)?,
            }
        }
        Ok(())
    }

    fn effect(&mut self, effect: &Effect, blocks: &[Vec<Item<'_>>]) -> Result<(), Error> {
        let work_items = std::mem::take(&mut self.work_items);
        match effect {
            Effect::Load(load) => self.load(load)?,
            Effect::Store(store) => self.store(store)?,
            Effect::For(l) => self.for_loop(l, &blocks[0], work_items)?,
            Effect::If(branch) => self.branch(branch, blocks, work_items)?,
            Effect::Return(values) => self.results(values),
            Effect::Anchor(_) => {}
        }
        self.work_items = work_items;
        let anchored = if let Effect::Anchor(id) = effect { Some(id) } else { None };
        for &unused in
            effect.results().iter().filter(|id| self.uses[id.index()] == 0).chain(anchored)
        {
            self.out.push(format!("(void){};", self.name(unused)));
        }
        Ok(())
    }

    fn results(&mut self, values: &[NodeId]) {
        if self.definition.returned.is_some() {
            let line = format!("return {};", self.whole(values[0]));
            return self.out.push(line);
        }
        values.iter().enumerate().for_each(|(index, &value)| {
            self.write_to(value, &Place::plain(&format!("result{index}"), true))
        });
        self.out.push("return;");
    }

    /// Declares the variable of `id` ahead of its value, and gives its name.
    pub fn declare_early(&mut self, id: NodeId) -> String {
        let name = self.name(id);
        if self.declared.insert(id) {
            self.declare(&name, self.kernel[id].ty());
        }
        name
    }

    fn rare(&mut self, rare: &Rare<'_>) -> Result<(), Error> {
        for &(id, skipped) in &rare.escaping {
            let name = self.declare_early(id);
            skipped.inspect(|&value| self.assign(&name, value));
        }
        let is_needed = self.some_lane(rare.condition, true);
        self.out.open(format!("if (SB_RARELY({is_needed}))"));
        self.items(&rare.items)?;
        self.out.close();
        Ok(())
    }

    fn block(
        &mut self,
        block: &Block,
        items: &[Item<'_>],
        variables: &[NodeId],
    ) -> Result<(), Error> {
        self.items(items)?;
        // A value that is itself one of the variables is saved before any of them changes.
        let mut saved = HashMap::new();
        for &value in block
            .yields()
            .iter()
            .zip(variables)
            .filter(|(value, own)| value != own && variables.contains(value))
            .map(|pair| pair.0)
        {
            let name = self.temporary();
            self.declare(&name, self.kernel[value].ty());
            self.assign(&name, value);
            saved.insert(value, name);
        }
        let names: Vec<String> = variables.iter().map(|&id| self.name(id)).collect();
        self.aliases.extend(saved.clone());
        for ((&value, name), _) in block
            .yields()
            .iter()
            .zip(&names)
            .zip(variables)
            .filter(|((value, _), own)| value != own)
        {
            self.assign(name, value);
        }
        saved.keys().for_each(|id| drop(self.aliases.remove(id)));
        Ok(())
    }

    fn branch(
        &mut self,
        branch: &If,
        blocks: &[Vec<Item<'_>>],
        work_items: WorkItems,
    ) -> Result<(), Error> {
        branch.results.iter().for_each(|&id| drop(self.declare_early(id)));
        let is_first = work_items.map(|[own, _]| format!(" && {own} == 0")).unwrap_or_default();
        let condition = self.whole(branch.condition);
        self.out.open(format!("if ({condition}{is_first})"));
        self.block(&branch.then, &blocks[0], &branch.results)?;
        if !blocks[1].is_empty() || !branch.otherwise.yields().is_empty() {
            self.out.otherwise();
            self.block(&branch.otherwise, &blocks[1], &branch.results)?;
        }
        self.out.close();
        Ok(())
    }

    fn for_loop(
        &mut self,
        l: &Loop,
        body: &[Item<'_>],
        work_items: WorkItems,
    ) -> Result<(), Error> {
        for ((&carried, &initial), &result) in l.carried.iter().zip(&l.initial).zip(&l.results) {
            let name = self.declare_early(carried);
            self.assign(&name, initial);
            self.aliases.insert(result, name);
        }
        let int = self.kernel[l.index].ty().element().int().unwrap_or(U64);
        let (index, ty, unsigned) =
            (self.name(l.index), type_name(int.into()), type_name(int.unsigned().into()));
        let [mut start, end, mut step] = [l.start, l.end, l.step].map(|id| self.whole(id));
        if let Some([own, count]) = work_items {
            (start, step) = (format!("{own} * {step}"), format!("{count} * {step}"));
        }
        // The arrays of a mapped kernel are too short for its index to wrap.
        let is_array_loop = self.definition.maps && self.out.depth == 1;
        let is_unit = self.kernel[l.step].constant() == Some(1)
            && self.kernel[l.end].constant() != Some(int.wrap(int.min_value()));
        let last = if is_array_loop || is_unit {
            self.out
                .open(format!("for ({ty} {index} = {start}; {index} < {end}; {index} += {step})"));
            None
        } else {
            let [bound, stride] = [(); 2].map(|()| self.temporary());
            self.out.push(format!("{ty} {index} = {start}, {bound} = {end}, {stride} = {step};"));
            self.out.open(format!(
                "if ({index} < {bound} && {stride} > 0) for (;; {index} += {stride})"
            ));
            Some(format!(
                "if (({unsigned})(({unsigned}){bound} - ({unsigned}){index}) <= ({unsigned}){stride}) break;"
            ))
        };
        self.block(&l.body, body, &l.carried)?;
        last.inspect(|line| self.out.push(line));
        self.out.close();
        Ok(())
    }
}
