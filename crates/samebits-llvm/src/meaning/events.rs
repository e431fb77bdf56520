//! Calls of functions that are only declared. Both sides of a pair must make the same ones, in the same order.

use samebits_graph::Expr;
use samebits_types::{I16, U32, U64};

use super::Builder;
use super::lanes::{Data, Lanes};
use super::logic::{and, is_full, not, or, pick, resized, spread};
use super::memory::{Leaf, Pointer};
use crate::Read;
use crate::effects::{Effects, Locations};
use crate::setting::{Call, Callee, Calls, Output};

/// The first bits of the fraction of the golden ratio.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The calls of one callee.
pub struct Record<'g> {
    callee: Callee,
    effects: Effects,
    may_exit: bool,
    /// Whether it does write what it may.
    is_writing: bool,
    /// How many were made so far, as a `u32`.
    made: Expr<'g>,
    /// Which of the exposed buffers it is shown. Their elements follow the arguments of each call.
    visible: Vec<usize>,
    calls: Vec<Event<'g>>,
}

struct Event<'g> {
    /// See [`Output::Call`].
    place: Expr<'g>,
    arguments: Vec<Lanes<'g>>,
    results: Vec<Lanes<'g>>,
}

impl<'g> Builder<'g> {
    /// Makes room for a call of `callee` for each of `results`, which are what those calls give.
    pub fn add_callee(
        &mut self,
        callee: &Callee,
        calls: Calls,
        results: Vec<Vec<Lanes<'g>>>,
        is_writing: bool,
    ) -> Read<()> {
        let (visible, none) = (self.visible_to(calls), self.graph.constant(U32, 0));
        let buffers = visible.iter().map(|&at| &self.exposed[at].buffer);
        let elements = buffers.flat_map(|it| (0..it.elements()).map(|_| it.element()));
        let types = callee.arguments.iter().copied().chain(elements);
        let arguments = Vec::from_iter(types.map(|it| Lanes::constant(self.graph, it, 0)));
        self.spend((calls.most * arguments.len()) as u64)?;
        let event = |results| Event { place: none, arguments: arguments.clone(), results };
        self.records.push(Record {
            callee: callee.clone(),
            effects: calls.effects,
            may_exit: calls.may_exit,
            is_writing,
            made: none,
            visible,
            calls: results.into_iter().map(event).collect(),
        });
        Ok(())
    }

    /// Calls `callee`, and gives its results. `own` has what this call says of itself, which the setting may overrule.
    pub fn call(
        &mut self,
        callee: Callee,
        passed: &[Leaf<'g>],
        own: Calls,
    ) -> Read<Vec<Lanes<'g>>> {
        if let Some(survey) = &mut self.survey {
            survey.is_partial |= own.most == 0;
            match survey.callees.iter_mut().find(|it| it.0 == callee) {
                // If any call is an event, then each one is.
                Some((_, calls, count)) => {
                    *count += 1;
                    *calls = calls.joined(own, calls.most.max(own.most));
                }
                None => survey.callees.push((callee.clone(), own, 1)),
            }
            self.survey_passed(passed, own.effects);
            return Ok(callee.results.iter().map(|&data| self.unknown(data)).collect());
        }
        let happens = and(self.reached, not(self.stopped));
        let mut arguments = Vec::from_iter(passed.iter().map(|leaf| self.as_number(leaf)));
        let Some(number) = self.records.iter().position(|record| record.callee == callee) else {
            self.cut(happens);
            return self.made_up(&callee, &arguments);
        };
        let Record { effects: Effects { reads, writes }, may_exit, is_writing, made, .. } =
            self.records[number];
        for at in self.records[number].visible.clone() {
            arguments.extend(self.seen(at, reads, passed)?);
        }
        if self.records[number].calls.is_empty() {
            // What an earlier callee wrote elsewhere may decide its result too.
            let counts =
                Locations::UNGIVEN.into_iter().zip(self.writing_calls).filter(|it| reads.has(it.0));
            arguments.extend(counts.map(|(_, count)| Lanes::exact(Data::int(32).wrap(count), 32)));
            return self.made_up(&callee, &arguments);
        }
        let step = happens.cast(U32);
        self.calls = self.folded(self.calls + step);
        self.records[number].made = self.folded(made + step);
        for at in (0..2).filter(|&at| writes.has(Locations::UNGIVEN[at])) {
            self.writing_calls[at] = self.folded(self.writing_calls[at] + step);
        }
        // The calls are counted on past an exit, so that their numbers stay constants.
        let is_seen = and(happens, not(self.has_exited));
        if let Some(place) = self.exiting_call.filter(|_| may_exit) {
            self.has_exited = or(self.has_exited, and(happens, self.calls.equals(place)));
        }
        if is_writing {
            self.overwrite(writes, passed)?;
        }
        let room = self.records[number].calls.len();
        let numbers =
            made.constant().map_or(0..room, |made| made as usize..room.min(made as usize + 1));
        self.spend((numbers.len() * (arguments.len() + 1)) as u64)?;
        let mut results =
            Vec::from_iter(callee.results.iter().map(|&it| Lanes::constant(self.graph, it, 0)));
        for at in numbers {
            let is_next = self.folded(made.equals(at as u32));
            let (is_this, event) = (and(is_seen, is_next), &mut self.records[number].calls[at]);
            event.place = pick(is_this, self.calls, event.place);
            event
                .arguments
                .iter_mut()
                .zip(&arguments)
                .for_each(|(old, &new)| *old = Lanes::merge(is_this, new, *old));
            results
                .iter_mut()
                .zip(&event.results)
                .for_each(|(old, &new)| *old = Lanes::merge(is_next, new, *old));
        }
        let is_beyond = self.folded(made.ge(room as u32));
        self.cut(and(happens, is_beyond));
        Ok(results)
    }

    /// One function of `arguments` that `callee` could be. It takes every NaN alike, and gives small numbers.
    fn made_up(&mut self, callee: &Callee, arguments: &[Lanes<'g>]) -> Read<Vec<Lanes<'g>>> {
        self.spend(arguments.iter().map(|x| x.data().count() as u64).sum())?;
        let lanes = Vec::from_iter(
            arguments.iter().flat_map(|&x| (0..x.data().count()).map(move |at| x.lane(at))),
        );
        let word = |x: Lanes<'g>| match x.data().is_float() {
            true => x.value.differs(x.value).select(1, resized(x.value.to_bits(), U64)),
            false => resized(x.unsigned(), U64),
        };
        let mix = |hash: Expr<'g>, word: Expr<'g>| (hash ^ word ^ (hash ^ word) >> 32) * MIXER;
        let mut hash = lanes
            .iter()
            .map(|&x| word(x))
            .fold(self.graph.constant(U64, self.address_for(&callee.name)), mix);
        let result = |&data: &Data| {
            hash = mix(hash, hash.literal(1));
            let value = match data.format() {
                Some(format) => (hash >> 48).cast(I16).cast(format) * (1.0 / 256.0),
                None => data.lane().wrap(hash >> 32),
            };
            Lanes::derived(spread(value, data.ty), data.width, &lanes)
        };
        Ok(callee.results.iter().map(result).collect())
    }

    /// Whether `pointer` may be to a variable of the function's own, which a callee could then change.
    pub fn is_local(&self, pointer: &Pointer<'g>) -> bool {
        pointer
            .iter()
            .map(|place| &self.objects[place.object])
            .any(|it| !it.is_shared && !it.is_constant)
    }

    /// Control that comes here goes no further, as after a call of `exit`.
    pub fn stop(&mut self) {
        self.stopped = or(self.stopped, self.reached);
    }

    /// Where `condition` is true, the rest of the call is not followed.
    pub fn cut(&mut self, condition: Expr<'g>) {
        self.survey.iter_mut().for_each(|survey| survey.is_partial = true);
        self.is_cut = or(self.is_cut, and(condition, not(self.has_ended())));
        self.stopped = or(self.stopped, condition);
    }

    /// Whether nothing more of the call counts.
    pub(super) fn has_ended(&self) -> Expr<'g> {
        or(self.stopped, self.has_exited)
    }

    /// `x`, or zero if the function has not returned.
    pub fn if_returned(&self, x: Lanes<'g>) -> Lanes<'g> {
        match is_full(not(self.has_ended())) {
            true => x,
            false => Lanes::merge(self.has_ended(), Lanes::constant(self.graph, x.data(), 0), x),
        }
    }

    /// The place and the arguments of each call that there is room for.
    pub fn events(&self) -> Vec<(Output, Lanes<'g>)> {
        let mut outputs = Vec::new();
        for record in &self.records {
            for (event, number) in record.calls.iter().zip(1..) {
                let call = Call { callee: record.callee.name.clone(), number };
                outputs.push((
                    Output::Call(call.clone()),
                    Lanes::exact(Data::int(32).wrap(event.place), 32),
                ));
                let arguments = (1..=record.callee.arguments.len())
                    .map(|at| Output::Argument(call.clone(), at));
                let elements = record
                    .visible
                    .iter()
                    .map(|&at| &self.exposed[at].buffer)
                    .flat_map(|it| it.indices().map(move |at| (it, at)));
                let seen = elements
                    .map(|(buffer, at)| Output::Seen(call.clone(), buffer.name.clone(), at));
                outputs.extend(arguments.chain(seen).zip(event.arguments.iter().copied()));
            }
        }
        outputs
    }
}
