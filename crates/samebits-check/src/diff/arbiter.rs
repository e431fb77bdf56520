//! The last word on one input, from the reference engine.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use samebits_interp::{Argument, Error, ErrorKind, Outcome, Reference};

use super::Difference;
use super::side::Pair;

/// The most runs of A, with different choices, that one input gets.
const MAX_RUNS: usize = 1 << 12;

pub(super) enum Finding {
    Same {
        is_open: bool,
        /// For each choice of A, whether some lane took the second result to match B.
        choices: Vec<bool>,
    },
    Differs(Box<Difference>),
    /// A makes a bad access, so the input is its caller's fault.
    Refused(Error),
    OverLimit(Error),
    Undecided,
}

/// A run of A from which others can be reached, by changing one more choice that mattered in it.
struct Attempt {
    lanes: Vec<bool>,
    /// The lanes that are left to change, last first. They all follow those that were changed.
    untried: Vec<usize>,
}

pub(super) struct Arbiter<'p> {
    pair: &'p Pair<'p>,
    a: Reference<'p>,
    b: Reference<'p>,
    /// The runs of A so far.
    pub runs: u64,
}

impl<'p> Arbiter<'p> {
    pub fn new(pair: &'p Pair<'p>) -> Result<Self, Error> {
        let [a, b] = [&pair.a, &pair.b].map(|side| Reference::new(side.kernel(), &pair.machine));
        Ok(Self { pair, a: a?, b: b?, runs: 0 })
    }

    fn run_a(&mut self, arguments: &[Argument], lanes: &[bool]) -> Result<Outcome, Error> {
        self.runs += 1;
        self.a.call(&self.pair.a.arguments(arguments, lanes, self.pair.machine.vscale()))
    }

    /// Whether A allows what B does with the choices `of_b`. The search starts from `of_a`.
    pub fn examine(&mut self, arguments: &[Argument], of_a: &[bool], of_b: &[bool]) -> Finding {
        self.try_examine(arguments, of_a, of_b).unwrap_or_else(|error| match error.kind() {
            ErrorKind::Limit => Finding::OverLimit(error),
            _ => Finding::Refused(error),
        })
    }

    fn try_examine(
        &mut self,
        arguments: &[Argument],
        of_a: &[bool],
        of_b: &[bool],
    ) -> Result<Finding, Error> {
        let (pair, vscale) = (self.pair, self.pair.machine.vscale());
        let spread = |owners: &[usize], choices: &[bool]| {
            owners.iter().map(|&owner| choices[owner]).collect::<Vec<_>>()
        };
        let owners = pair.a.choice_lanes(vscale);
        let start = spread(&owners, of_a);
        let a = self.run_a(arguments, &start)?;
        let is_open = pair.a.parts(a.results()).is_open();
        let b = self.b.call(&pair.b.arguments(
            arguments,
            &spread(&pair.b.choice_lanes(vscale), of_b),
            vscale,
        ));
        match &b {
            Err(error) if error.kind() == ErrorKind::Limit => return Err(error.clone()),
            Err(_) if pair.a.parts(a.results()).is_undefined() => {
                return Ok(Finding::Same { is_open, choices: of_a.to_vec() });
            }
            Err(_) => {}
            Ok(b) => match self.search(arguments, start, a, b)? {
                Search::Found(lanes) => {
                    let mut choices = of_a.to_vec();
                    let changed =
                        owners.iter().zip(lanes).filter(|&(&owner, lane)| lane != of_a[owner]);
                    changed.for_each(|(&owner, lane)| choices[owner] = lane);
                    return Ok(Finding::Same { is_open, choices });
                }
                Search::GaveUp => return Ok(Finding::Undecided),
                Search::Exhausted => {}
            },
        }
        let a = self.run_a(arguments, &vec![false; owners.len()])?;
        Ok(Finding::Differs(Box::new(Difference::new(pair, arguments, &a, &b, of_b))))
    }

    /// Goes through the ways that A can run, each once, those closest to `b` first.
    fn search(
        &mut self,
        arguments: &[Argument],
        start: Vec<bool>,
        a: Outcome,
        b: &Outcome,
    ) -> Result<Search, Error> {
        let (mut attempts, mut queue) = (Vec::new(), BinaryHeap::new());
        let (mut lanes, mut a, mut first_free) = (start, a, 0);
        while attempts.len() < MAX_RUNS {
            let mismatches = self.pair.mismatches(&a, b);
            if mismatches == 0 {
                return Ok(Search::Found(lanes));
            }
            let matters =
                self.pair.a.parts(a.results()).matters.iter().flat_map(|value| value.bits());
            let mut untried: Vec<usize> = (0..)
                .zip(matters)
                .skip(first_free)
                .filter(|lane| lane.1 != 0)
                .map(|lane| lane.0)
                .collect();
            untried.reverse();
            queue.push(Reverse((mismatches, attempts.len())));
            attempts.push(Attempt { lanes, untried });
            (lanes, first_free) = loop {
                let Some(&Reverse((_, best))) = queue.peek() else { return Ok(Search::Exhausted) };
                match attempts[best].untried.pop() {
                    Some(lane) => break (attempts[best].lanes.clone(), lane + 1),
                    None => queue.pop(),
                };
            };
            lanes[first_free - 1] ^= true;
            a = self.run_a(arguments, &lanes)?;
        }
        Ok(Search::GaveUp)
    }

    /// A difference with buffers as short and as empty as will still show one.
    pub fn shrink(
        &mut self,
        mut difference: Box<Difference>,
        of_a: &[bool],
        of_b: &[bool],
    ) -> Box<Difference> {
        let changes: [fn(&mut Vec<u8>); 2] =
            [|bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes.fill(0)];
        for (change, index) in changes.iter().flat_map(|change| {
            (0..self.pair.a.plain.params().len()).map(move |index| (change, index))
        }) {
            loop {
                let mut arguments = difference.arguments().to_vec();
                let Argument::Buffer(bytes) = &mut arguments[index] else { break };
                change(bytes);
                if arguments == difference.arguments() {
                    break;
                }
                // A wrong result must not turn into a bad access on the way.
                let returns = |difference: &Difference| {
                    difference.behaviour(super::Side::B).outcome().is_some()
                };
                match self.examine(&arguments, of_a, of_b) {
                    Finding::Differs(smaller) if returns(&smaller) == returns(&difference) => {
                        difference = smaller
                    }
                    _ => break,
                }
            }
        }
        difference
    }
}

enum Search {
    /// A matches B with these choice lanes.
    Found(Vec<bool>),
    Exhausted,
    GaveUp,
}
