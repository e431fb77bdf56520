//! What LLVM's operations mean, as nodes. Nothing here reads text.
//!
//! Loops are unrolled, so all of a function is computed, and a branch only decides which values are
//! selected. What the result does not need is dropped when the kernel is finished.

mod address;
mod buffers;
mod bytes;
mod cast;
pub mod draws;
mod events;
mod exposure;
mod float;
mod fold;
mod integer;
mod known_bits;
pub mod lanes;
pub mod logic;
pub mod memory;
pub mod nan;
mod relaxed;
mod undef;
mod validity;
mod vector;

use std::fmt::Display;

use hashbrown::{HashMap, HashSet};
use samebits_fpenv::DenormalModes;
use samebits_graph::{Expr, Graph, NodeId};
use samebits_types::{BOOL, ByteOrder, U32};

pub use cast::resize;
pub use integer::Flags;

use super::setting::Survey;
use super::syntax::attributes::Promises;
use super::syntax::layout::DataLayout;
use super::{FastMath, Read, Role};
use draws::Draws;
use lanes::Lanes;
use logic::{and, any, is_zero, not, or, spread};
use samebits_source::{Fault, Span};

/// A place where LLVM allows two results.
pub struct Site<'g> {
    pub span: Span,
    /// What taking the second does.
    pub effect: &'static str,
    /// The lanes in which the two differ.
    pub matters: Expr<'g>,
}

/// The state of building one kernel.
pub struct Builder<'g> {
    pub graph: &'g Graph,
    /// `None` for the plain kernel, which has only values.
    pub role: Option<Role>,
    /// The modes whose output part is applied by choice, if the graph does not apply it.
    pub optional_flush: Option<DenormalModes>,
    pub order: ByteOrder,
    pointer_size: u64,
    /// Whether this is a replacement that is taken to be a rewritten formula.
    pub is_rewritten: bool,
    /// Where a replacement that has a seed gets its arbitrary values.
    pub draws: Option<Draws<'g>>,
    /// Whether the NaNs that are drawn are all quiet.
    pub has_quiet_nans: bool,
    /// Whether the target's arithmetic may give a NaN a payload that no operand has.
    pub has_extra_payloads: bool,
    /// The instruction being built.
    pub at: Span,
    /// Whether control comes to it.
    pub reached: Expr<'g>,
    /// Whether the call so far has undefined behaviour.
    pub undefined: Expr<'g>,
    /// Each instruction that may have it, and whether it does.
    pub hazards: Vec<(Span, Expr<'g>)>,
    /// Whether it has ended without returning, and whether that is only because it is followed no further.
    stopped: Expr<'g>,
    pub is_cut: Expr<'g>,
    pub sites: Vec<Site<'g>>,
    /// The flags of each float instruction, and its value.
    pub flags: Vec<(FastMath, Expr<'g>)>,
    /// Those of any but a `select` or a `phi`.
    computing_flags: FastMath,
    /// The calls of declared functions, and how many were made, as a `u32`.
    records: Vec<events::Record<'g>>,
    calls: Expr<'g>,
    /// How many of those could write each of [`Locations::UNGIVEN`](crate::effects::Locations::UNGIVEN).
    writing_calls: [Expr<'g>; 2],
    /// The place among them of one that does not return if it need not, and whether that has happened.
    pub exiting_call: Option<Expr<'g>>,
    has_exited: Expr<'g>,
    exposed: Vec<exposure::Exposed<'g>>,
    /// What is found, if this reading is only a survey.
    pub survey: Option<Survey>,
    /// In a survey, each integer parameter with its number, and the nodes that were searched for them.
    pub integers: Vec<(usize, Expr<'g>)>,
    surveyed: HashSet<NodeId>,
    folds: HashMap<NodeId, Expr<'g>>,
    /// How many of the sites stand for a nondeterministic bit.
    searched_bits: u32,
    objects: Vec<memory::Object<'g>>,
    /// The work done other than building nodes, and the limit of both together.
    work: u64,
    budget: u64,
}

impl<'g> Builder<'g> {
    pub fn new(graph: &'g Graph, layout: &DataLayout, at: Span, budget: u64) -> Self {
        Self {
            graph,
            role: None,
            optional_flush: None,
            order: layout.order,
            pointer_size: layout.pointer_size,
            is_rewritten: false,
            draws: None,
            has_quiet_nans: false,
            has_extra_payloads: false,
            at,
            reached: graph.constant(BOOL, true),
            undefined: graph.constant(BOOL, false),
            hazards: Vec::new(),
            stopped: graph.constant(BOOL, false),
            is_cut: graph.constant(BOOL, false),
            sites: Vec::new(),
            flags: Vec::new(),
            computing_flags: FastMath::empty(),
            records: Vec::new(),
            calls: graph.constant(U32, 0),
            writing_calls: [graph.constant(U32, 0); 2],
            exiting_call: None,
            has_exited: graph.constant(BOOL, false),
            exposed: Vec::new(),
            survey: None,
            integers: Vec::new(),
            surveyed: HashSet::new(),
            folds: HashMap::new(),
            searched_bits: 0,
            objects: vec![memory::Object::nowhere(graph)],
            work: 0,
            budget,
        }
    }

    pub fn fault(&self, message: impl Display) -> Fault {
        self.at.fault(message)
    }

    pub fn require(&self, holds: bool, message: impl Display) -> Read<()> {
        if holds { Ok(()) } else { Err(self.fault(message)) }
    }

    pub fn spent(&self) -> u64 {
        self.work + self.graph.node_count() as u64
    }

    /// Accounts for work that is about to be done, and that the length of the text does not bound.
    pub fn spend(&mut self, work: u64) -> Read<()> {
        self.graph.check_size().map_err(|error| self.fault(error))?;
        let fits = self.spent().saturating_add(work) <= self.budget;
        self.require(fits, "this is too large once its calls, types and memory are expanded")?;
        self.work += work;
        Ok(())
    }

    /// Coming here with any lane of `condition` true is undefined behaviour.
    pub fn forbid(&mut self, condition: Expr<'g>) {
        if self.role.is_some() {
            let happens =
                and(and(self.reached, any(self.folded(condition))), not(self.has_ended()));
            self.undefined = or(self.undefined, happens);
            self.hazards.extend((!is_zero(happens)).then_some((self.at, happens)));
        }
    }

    /// A new parameter, whose lanes say where the second of two results is taken. The two differ in
    /// the lanes `matters`.
    fn choice(&mut self, matters: Expr<'g>, effect: &'static str) -> Expr<'g> {
        let takes_second = self.graph.param(format!("choice{}", self.sites.len()), matters.ty());
        let matters = and(matters, spread(self.reached, matters.ty()));
        self.sites.push(Site { span: self.at, effect, matters });
        takes_second
    }

    /// `result`, which is poison where `condition` is true, or may be for other values of `operands`.
    fn poison_if(
        &self,
        result: Lanes<'g>,
        condition: Expr<'g>,
        operands: &[Lanes<'g>],
    ) -> Lanes<'g> {
        result.poisoned(operands.iter().fold(condition, |all, &x| or(all, self.open(x))))
    }

    /// `x`, which is held to what its attributes promise.
    pub fn hold(&mut self, mut x: Lanes<'g>, promises: &Promises) -> Read<Lanes<'g>> {
        if let Some(classes) = promises.excluded.filter(|_| !self.is_rewritten) {
            self.require(x.data().is_float(), "`nofpclass` is for floats")?;
            let is_excluded = self.class_test(x, classes);
            x = self.poison_if(x, is_excluded.value, &[is_excluded]);
        }
        if !promises.ranges.is_empty() {
            let mut is_inside = x.no_lanes();
            for &(width, start, end) in &promises.ranges {
                let fits = !x.data().is_float() && x.width == width;
                self.require(fits, format_args!("a range of i{width} is not for {}", x.data()))?;
                is_inside = or(is_inside, integer::is_in_range(x, start, end));
            }
            x = self.poison_if(x, not(is_inside), &[x]);
        }
        if promises.is_defined {
            self.forbid(self.is_ill_defined(x));
        }
        Ok(self.folded_lanes(x))
    }

    /// `result` must be `argument`, which is marked `returned`.
    pub fn check_returned(&mut self, argument: Lanes<'g>, result: Lanes<'g>) {
        if self.role.is_some() && argument.data() == result.data() {
            let is_vague = |x: Lanes<'g>| or(x.poison, x.undef);
            let is_other = undef::bits_differ(argument.value, result.value);
            self.forbid(and(is_other, not(or(is_vague(argument), is_vague(result)))));
        }
    }
}
