//! The last word on one input, from the reference engine.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use samebits_interp::{Argument, Error, ErrorKind, Machine, Outcome, Reference, Value};
use samebits_llvm::ArgumentState;

use super::Difference;
use super::refinement::Compared;
use super::side::{Pair, is_set};

/// The most runs of A, with different choices, that one input gets, and the most nodes in all of them.
const MAX_RUNS: usize = 1 << 12;
const MAX_WORK: usize = 1 << 23;
const BRIEF_RUNS: usize = 64;

pub(super) enum Finding {
    Same {
        compared: Compared,
        /// For each choice of A, whether some lane took the second result to match B.
        choices: Vec<bool>,
    },
    Differs(Box<Difference>),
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
    pub fn new(pair: &'p Pair<'p>, machine: &Machine) -> Result<Self, Error> {
        let [a, b] = [&pair.a, &pair.b].map(|side| Reference::new(side.kernel(), machine));
        Ok(Self { pair, a: a?, b: b?, runs: 0 })
    }

    fn run_a(&mut self, arguments: &[Argument], lanes: &[bool]) -> Result<Outcome, Error> {
        self.runs += 1;
        self.a.call(&self.pair.a.arguments(arguments, lanes, self.pair.machine.vscale()))
    }

    /// Whether A allows what B does with the choices `of_b`. The search starts from `of_a`. It fails if
    /// a call goes over a limit, or if A makes a bad access, so that the input is its caller's fault.
    pub fn examine(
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
        let b = match pair.closure {
            Some(closure) => Ok(closure.outcome(arguments, &a)),
            None => self.b.call(&pair.b.arguments(
                arguments,
                &spread(&pair.b.choice_lanes(vscale), of_b),
                vscale,
            )),
        };
        match &b {
            Err(error) if error.kind() == ErrorKind::Limit => return Err(error.clone()),
            Err(_) if pair.a.parts(a.results()).is_undefined() => {
                return Ok(Finding::Same { compared: Compared::Nothing, choices: of_a.to_vec() });
            }
            Ok(b) if pair.b.parts(b.results()).cut.is_some_and(is_set) => {
                return Ok(Finding::Same { compared: Compared::Nothing, choices: of_a.to_vec() });
            }
            Err(_) => {}
            Ok(b) => match self.search(arguments, start, a, b)? {
                Search::Found(lanes, compared) => {
                    let mut choices = of_a.to_vec();
                    let changed =
                        owners.iter().zip(lanes).filter(|&(&owner, lane)| lane != of_a[owner]);
                    changed.for_each(|(&owner, lane)| choices[owner] = lane);
                    return Ok(Finding::Same { compared, choices });
                }
                Search::GaveUp if !pair.searches_briefly => return Ok(Finding::Undecided),
                Search::GaveUp | Search::Exhausted => {}
            },
        }
        let a = self.run_a(arguments, &vec![false; owners.len()])?;
        Ok(Finding::Differs(Box::new(Difference::new(pair, arguments, &a, &b, of_b))))
    }

    /// The difference on `arguments`, if A defines a lane whose verdict is false, and B has other bits in it.
    pub fn difference_in(
        &mut self,
        arguments: &[Argument],
        of_a: &[bool],
        of_b: &[bool],
        verdicts: &[Option<bool>],
    ) -> Result<Option<Box<Difference>>, Error> {
        let a = self.run_a(
            arguments,
            &vec![false; self.pair.a.choice_lanes(self.pair.machine.vscale()).len()],
        )?;
        let parts = self.pair.a.parts(a.results());
        let free = parts
            .poison
            .iter()
            .flat_map(Value::bits)
            .zip(parts.nondet.iter().flat_map(Value::bits));
        if !free.zip(verdicts).any(|(free, &verdict)| free == (0, 0) && verdict == Some(false)) {
            return Ok(None);
        }
        Ok(if let Finding::Differs(it) = self.examine(arguments, of_a, of_b)? {
            Some(it)
        } else {
            None
        })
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
        let most = (MAX_WORK / self.pair.a.kernel().nodes().len().max(1))
            .clamp(2, if self.pair.searches_briefly { BRIEF_RUNS } else { MAX_RUNS });
        while attempts.len() < most {
            let mismatches = self.pair.mismatches(&a, b);
            if mismatches == 0 {
                return Ok(Search::Found(lanes, self.pair.compared(&a)));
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

    /// The difference on `arguments`, with buffers as short and as empty, and as few arguments poison
    /// or `undef`, as will still show one.
    pub fn shrink(
        &mut self,
        mut arguments: Vec<Argument>,
        mut difference: Box<Difference>,
        of_a: &[bool],
        of_b: &[bool],
    ) -> Box<Difference> {
        // A wrong result must not turn into a bad access on the way.
        let returns =
            |difference: &Difference| difference.behaviour(super::Side::B).outcome().is_some();
        let states = self.pair.a.plain.params().len()..self.pair.a.inputs().len();
        for (index, original) in arguments.clone().into_iter().enumerate() {
            // Takes `simpler` for this argument if a difference remains, and says whether it did.
            let mut attempt = |simpler: Argument| {
                let before = std::mem::replace(&mut arguments[index], simpler);
                match self.examine(&arguments, of_a, of_b) {
                    Ok(Finding::Differs(new)) if returns(&new) == returns(&difference) => {
                        difference = new;
                        true
                    }
                    _ => {
                        arguments[index] = before;
                        false
                    }
                }
            };
            match original {
                Argument::Buffer(mut bytes) => {
                    for cut in
                        (0..usize::BITS - bytes.len().leading_zeros()).rev().map(|power| 1 << power)
                    {
                        let Some(length) = bytes.len().checked_sub(cut) else { continue };
                        if attempt(Argument::Buffer(bytes[..length].to_vec())) {
                            bytes.truncate(length);
                        }
                    }
                    attempt(Argument::Buffer(vec![0; bytes.len()]));
                }
                Argument::Value(lanes) if states.contains(&index) => {
                    let defined = lanes.bits().map(|_| ArgumentState::Defined as u64);
                    attempt(Value::from_bits(lanes.element(), defined).into());
                }
                _ => {}
            }
        }
        difference
    }
}

enum Search {
    /// A matches B with these choice lanes.
    Found(Vec<bool>, Compared),
    Exhausted,
    GaveUp,
}
