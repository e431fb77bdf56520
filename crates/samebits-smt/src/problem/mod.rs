//! A question for a solver.

mod float;
mod integer;

use std::collections::HashMap;

use samebits_fpenv::{DenormalMode, DenormalModes};
use samebits_graph::{Effect, Kernel, Node, Op, Param};
use samebits_interp::Math;
use samebits_types::{BOOL, ScalarMode};

use crate::terms::{Sort, Term, Terms};
use crate::{Error, flatten, unsupported};

/// One scalar of a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    element: ScalarMode,
    /// Its bits, or its truth.
    term: Term,
}

/// Unknown scalars, what kernels make of them, and what is required of that.
#[derive(Clone)]
pub struct Problem<'m> {
    terms: Terms,
    denormal: DenormalMode,
    vscale: u32,
    math: Option<&'m dyn Math>,
    /// The modes of the kernel in hand.
    modes: DenormalModes,
    /// The number that some bits stand for, and the bits of each result of arithmetic.
    numbers: HashMap<Term, Term>,
    encodings: HashMap<Term, Term>,
    unknowns: Vec<Term>,
    required: Vec<Term>,
}

fn sort_of(element: ScalarMode) -> Sort {
    if element == BOOL { Sort::Bool } else { Sort::Bits(element.bit_size()) }
}

/// SMT-LIB has only formats that are built as IEEE 754's are.
fn check(element: ScalarMode) -> Result<(), Error> {
    match element.pointer().is_none() && element.float().is_none_or(|it| it.has_infinity()) {
        true => Ok(()),
        false => Err(unsupported(format_args!("the type {element}"))),
    }
}

impl<'m> Problem<'m> {
    /// One in which `dynamic` stands for `denormal`, and scalable vectors have the length `vscale`.
    pub fn new(denormal: DenormalMode, vscale: u32) -> Self {
        Self {
            terms: Terms::default(),
            denormal,
            vscale,
            math: None,
            modes: DenormalModes::default(),
            numbers: HashMap::new(),
            encodings: HashMap::new(),
            unknowns: Vec::new(),
            required: Vec::new(),
        }
    }

    /// Takes the values of math functions from `math` at zeros, ones, infinities, NaNs and constants.
    #[must_use]
    pub fn with_math(self, math: &'m dyn Math) -> Self {
        Self { math: Some(math), ..self }
    }

    /// A scalar with these bits.
    pub fn constant(&mut self, element: ScalarMode, bits: u64) -> Lane {
        Lane { element, term: self.terms.constant(sort_of(element), bits) }
    }

    /// An unknown for each lane of `param`, within its bounds. An [assignment](crate::Answer::Satisfiable) has the unknowns
    /// in the order in which they were made.
    pub fn parameter(&mut self, param: &Param) -> Result<Vec<Lane>, Error> {
        let element = param.ty().element();
        if param.ty().is_array() {
            return Err(unsupported("an array"));
        }
        check(element)?;
        let lanes = 0..param.ty().lanes_at(self.vscale);
        let lane = |_| {
            let bits = self.terms.variable(if element == BOOL { 1 } else { element.bit_size() });
            let one = self.terms.constant(Sort::Bits(1), 1);
            let x = Lane {
                element,
                term: if element == BOOL { self.terms.equal(bits, one) } else { bits },
            };
            self.unknowns.push(bits);
            if let Some(bounds) = param.bounds() {
                let [low, high] =
                    [bounds.low(), bounds.high()].map(|bits| self.constant(element, bits));
                let ordered = [[low, x], [x, high]].map(|pair| self.is_at_most(pair));
                self.required.extend(ordered);
            }
            x
        };
        Ok(lanes.map(lane).collect())
    }

    fn is_at_most(&mut self, pair: [Lane; 2]) -> Term {
        match pair[0].element.float() {
            Some(format) => {
                let numbers = pair.map(|x| self.number(format, x.term));
                self.terms.test("fp.leq", &numbers)
            }
            None => self.ordered("le", pair[0].element, pair.map(|x| x.term)),
        }
    }

    /// The lanes of the results of `kernel`, given those of its arguments. Exceptions are not encoded.
    pub fn call(&mut self, kernel: &Kernel, arguments: &[Lane]) -> Result<Vec<Lane>, Error> {
        let kernel = flatten(kernel, self.vscale)?;
        let sorts = kernel.params().iter().map(|param| sort_of(param.ty().element()));
        if !sorts.eq(arguments.iter().map(|x| sort_of(x.element))) {
            return Err(unsupported("a call with arguments of other types"));
        }
        self.modes = kernel.attributes().denormals().resolve(self.denormal);
        let mut terms = Vec::new();
        for (_, node) in kernel.nodes() {
            check(node.ty().element())?;
            let operands = Vec::from_iter(node.operands().iter().map(|id| terms[id.index()]));
            terms.push(match node.index().filter(|_| node.op() == Op::Param) {
                Some(index) => arguments[index].term,
                None => self
                    .node(node, &operands)
                    .ok_or_else(|| unsupported(format_args!("`{}`", node.op())))?,
            });
        }
        let returned = kernel.body().statements().last().map(|it| it.effect());
        let Some(Effect::Return(results)) = returned else { return Ok(Vec::new()) };
        let lane = |(id, ty): (&samebits_graph::NodeId, &samebits_types::Type)| Lane {
            element: ty.element(),
            term: terms[id.index()],
        };
        Ok(results.iter().zip(kernel.results()).map(lane).collect())
    }

    fn node(&mut self, node: &Node, operands: &[Term]) -> Option<Term> {
        let (from, to) = (node.operand_element(), node.ty().element());
        match (node.op(), operands, from.float()) {
            (Op::Const, ..) => Some(self.constant(to, node.constant()?).term),
            (Op::Select, &[condition, a, b], _) => Some(self.selected(to, condition, a, b)),
            (Op::Bitcast | Op::ToWord | Op::FromWord, &[x], _) => {
                Some(self.terms.resized(x, false, to.bit_size()))
            }
            (Op::Lookup, &[index], _) => self.lookup(from.int()?, index, to, node.table()?),
            (Op::Cast | Op::CastSat | Op::CastRounded, &[x], _) => self.cast(node, x),
            (op, _, Some(format)) => self.on_floats(op, format, operands),
            (op, _, None) => self.on_integers(op, from, operands),
        }
    }

    /// Whether any lane of `a` has other bits than that of `b`.
    pub fn differ(&mut self, a: &[Lane], b: &[Lane]) -> Lane {
        let mut differs = self.constant(BOOL, 0);
        for (a, b) in a.iter().zip(b) {
            // Arithmetic gives only one NaN, so two results have the same bits if they are the same number.
            let computed = |x: &Lane| {
                self.numbers
                    .get(&x.term)
                    .filter(|it| self.encodings.get(it) == Some(&x.term))
                    .copied()
            };
            let (a, b) = computed(a).zip(computed(b)).unwrap_or((a.term, b.term));
            let (is_same, always) = (self.terms.equal(a, b), self.terms.constant(Sort::Bool, 1));
            differs.term = self.terms.select(is_same, differs.term, always);
        }
        differs
    }

    /// Requires that the `bool` `condition` is true.
    pub fn require(&mut self, condition: Lane) {
        self.required.push(condition.term);
    }

    /// Requires that `x` has these bits.
    pub fn require_bits(&mut self, x: Lane, bits: u64) {
        let wanted = self.constant(x.element, bits);
        self.required.push(self.terms.equal(x.term, wanted.term));
    }

    /// Whether what is required is false as it stands.
    pub(crate) fn is_absurd(&self) -> bool {
        self.required.iter().any(|&term| self.terms.value(term) == Some(0))
    }

    /// Whether an abstract script would leave out any arithmetic.
    pub(crate) fn has_arithmetic(&self) -> bool {
        self.terms.functions.values().any(|it| it.meaning.is_some())
    }

    pub(crate) fn unknowns(&self) -> usize {
        self.unknowns.len()
    }

    /// Its script. An abstract one takes float arithmetic to be any function. That is quick to refute where two kernels
    /// do the same arithmetic on equal numbers.
    pub fn script(&self, is_abstract: bool) -> String {
        self.terms
            .script(&self.required, &self.unknowns, is_abstract)
            .expect("a string takes any text")
    }
}
