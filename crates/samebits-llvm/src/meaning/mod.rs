//! What LLVM's operations mean, as nodes. Nothing here reads text.
//!
//! A function has no loops, so all of it is computed, and a branch only decides which values are
//! selected. What the result does not need is dropped when the kernel is finished.

mod cast;
pub mod draws;
mod float;
mod integer;
mod known_bits;
pub mod lanes;
pub mod logic;
pub mod memory;
pub mod nan;
mod undef;
mod validity;
mod vector;

use std::fmt::Display;

use samebits_fpenv::DenormalModes;
use samebits_graph::{Expr, Graph};
use samebits_types::{BOOL, ByteOrder};

pub use integer::Flags;

use super::syntax::attributes::Promises;
use super::{Read, Role};
use draws::Draws;
use lanes::Lanes;
use logic::{and, any, not, or, spread};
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
    pub sites: Vec<Site<'g>>,
    /// How many of those stand for a nondeterministic bit.
    searched_bits: u32,
    objects: Vec<memory::Object<'g>>,
    /// The work done other than building nodes, and the limit of both together.
    work: u64,
    budget: u64,
}

impl<'g> Builder<'g> {
    pub fn new(graph: &'g Graph, order: ByteOrder, at: Span, budget: u64) -> Self {
        Self {
            graph,
            role: None,
            optional_flush: None,
            order,
            draws: None,
            has_quiet_nans: false,
            has_extra_payloads: false,
            at,
            reached: graph.constant(BOOL, true),
            undefined: graph.constant(BOOL, false),
            sites: Vec::new(),
            searched_bits: 0,
            objects: Vec::new(),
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
            self.undefined = or(self.undefined, and(self.reached, any(condition)));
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
        if let Some(classes) = promises.excluded {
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
        Ok(x)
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
