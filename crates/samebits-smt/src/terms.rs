//! Terms of SMT-LIB. Equal terms are one, so that a solver sees at once what two kernels share.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Write};

use samebits_types::ScalarFloatMode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Bits(u32),
    Float(ScalarFloatMode),
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool => f.write_str("Bool"),
            Self::Bits(width) => write!(f, "(_ BitVec {width})"),
            Self::Float(format) => write!(f, "(_ FloatingPoint {})", sizes(format)),
        }
    }
}

/// How SMT-LIB indexes a sort or a conversion with `format`.
pub fn sizes(format: ScalarFloatMode) -> String {
    format!("{} {}", format.exponent_bits(), format.fraction_bits() + 1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Shape {
    Variable(usize),
    Constant(u64),
    Apply(String, Vec<Term>),
}

/// A function with a name of its own.
#[derive(Clone, Debug)]
pub struct Function {
    pub sort: Sort,
    pub arity: usize,
    /// The operator that it is, or `None` if it is uninterpreted.
    pub meaning: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Terms {
    all: Vec<(Sort, Shape)>,
    known: HashMap<(Sort, Shape), Term>,
    /// What is asserted wherever a term is used.
    axioms: HashMap<Term, Vec<Term>>,
    pub functions: BTreeMap<String, Function>,
}

impl Terms {
    fn intern(&mut self, sort: Sort, shape: Shape) -> Term {
        *self.known.entry((sort, shape)).or_insert_with_key(|key| {
            self.all.push(key.clone());
            Term(self.all.len() - 1)
        })
    }

    pub fn variable(&mut self, width: u32) -> Term {
        self.intern(Sort::Bits(width), Shape::Variable(self.all.len()))
    }

    /// A `Bool` or a bit vector.
    pub fn constant(&mut self, sort: Sort, bits: u64) -> Term {
        let width = if let Sort::Bits(width) = sort { width.min(64) } else { 1 };
        self.intern(sort, Shape::Constant(bits & u64::MAX >> (64 - width)))
    }

    pub fn apply(&mut self, sort: Sort, operator: impl Into<String>, operands: &[Term]) -> Term {
        self.intern(sort, Shape::Apply(operator.into(), operands.into()))
    }

    /// An operator that gives the sort of its first operand.
    pub fn closed(&mut self, operator: impl Into<String>, operands: &[Term]) -> Term {
        self.apply(self.sort(operands[0]), operator, operands)
    }

    pub fn test(&mut self, operator: &str, operands: &[Term]) -> Term {
        self.apply(Sort::Bool, operator, operands)
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        if a == b { self.constant(Sort::Bool, 1) } else { self.test("=", &[a.min(b), a.max(b)]) }
    }

    pub fn select(&mut self, condition: Term, a: Term, b: Term) -> Term {
        match self.value(condition) {
            Some(0) => b,
            None if a != b => self.apply(self.sort(a), "ite", &[condition, a, b]),
            _ => a,
        }
    }

    /// `x` cut to `width` bits, or extended to them.
    pub fn resized(&mut self, x: Term, is_signed: bool, width: u32) -> Term {
        let Sort::Bits(own) = self.sort(x) else {
            let [zero, one] = [0, 1].map(|bits| self.constant(Sort::Bits(width), bits));
            return self.select(x, one, zero);
        };
        let operator = match width.checked_sub(own) {
            Some(0) => return x,
            Some(more) => format!("(_ {}_extend {more})", if is_signed { "sign" } else { "zero" }),
            None => format!("(_ extract {} 0)", width - 1),
        };
        self.apply(Sort::Bits(width), operator, &[x])
    }

    pub fn sort(&self, term: Term) -> Sort {
        self.all[term.0].0
    }

    pub fn value(&self, term: Term) -> Option<u64> {
        if let Shape::Constant(bits) = self.all[term.0].1 { Some(bits) } else { None }
    }

    /// Asserts `axiom` in each script that has `term`.
    pub fn attach(&mut self, term: Term, axiom: Term) {
        let axioms = self.axioms.entry(term).or_default();
        if !axioms.contains(&axiom) {
            axioms.push(axiom);
        }
    }

    /// Asks whether all of `assertions` can hold, and for what values of `unknowns`. In an abstract script every named
    /// function is uninterpreted.
    pub fn script(
        &self,
        assertions: &[Term],
        unknowns: &[Term],
        is_abstract: bool,
    ) -> Result<String, fmt::Error> {
        let (mut is_used, mut assertions) = (vec![false; self.all.len()], assertions.to_vec());
        let mut pending = [&assertions, unknowns].concat();
        while let Some(term) = pending.pop() {
            if std::mem::replace(&mut is_used[term.0], true) {
                continue;
            } else if let Shape::Apply(_, operands) = &self.all[term.0].1 {
                pending.extend(operands);
            }
            let axioms = self.axioms.get(&term).into_iter().flatten();
            pending.extend(axioms.clone());
            assertions.extend(axioms);
        }

        let names =
            |terms: &[Term]| Vec::from_iter(terms.iter().map(|it| format!("t{}", it.0))).join(" ");
        let meaning = |name: &String| {
            self.functions.get(name).and_then(|it| it.meaning.clone()).filter(|_| !is_abstract)
        };
        let free =
            Vec::from_iter(self.functions.iter().filter(|(name, _)| meaning(name).is_none()));
        let logic = if free.is_empty() { "QF_BVFP" } else { "ALL" };
        let mut text = format!("(set-option :produce-models true)\n(set-logic {logic})\n");
        for (name, Function { sort, arity, .. }) in free {
            writeln!(
                text,
                "(declare-fun {name} ({}) {sort})",
                vec![sort.to_string(); *arity].join(" ")
            )?;
        }
        for (number, (sort, shape)) in self.all.iter().enumerate().filter(|it| is_used[it.0]) {
            let body = match (shape, sort) {
                (Shape::Variable(_), _) => {
                    writeln!(text, "(declare-const t{number} {sort})")?;
                    continue;
                }
                (Shape::Constant(bits), Sort::Bits(width)) => format!("(_ bv{bits} {width})"),
                (Shape::Constant(bits), _) => (*bits != 0).to_string(),
                (Shape::Apply(name, operands), _) => {
                    format!("({} {})", meaning(name).as_ref().unwrap_or(name), names(operands))
                }
            };
            writeln!(text, "(define-fun t{number} () {sort} {body})")?;
        }
        assertions.iter().try_for_each(|term| writeln!(text, "(assert t{})", term.0))?;
        text += "(check-sat)\n";
        if !unknowns.is_empty() {
            writeln!(text, "(get-value ({}))", names(unknowns))?;
        }
        Ok(text)
    }
}
