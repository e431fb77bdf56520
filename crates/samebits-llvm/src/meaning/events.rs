//! Calls of functions that are only declared. Both sides of a pair must make the same ones, in the same order.

use samebits_graph::Expr;
use samebits_types::{I16, U32, U64};

use super::Builder;
use super::lanes::{Data, Lanes};
use super::logic::{and, is_full, not, or, pick, resized, spread};
use super::memory::Pointer;
use crate::Read;
use crate::setting::{Buffer, Call, Callee, Calls, Output};

/// The first bits of the fraction of the golden ratio.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The calls of one callee.
pub struct Record<'g> {
    callee: Callee,
    /// How many were made so far, as a `u32`.
    made: Expr<'g>,
    /// The buffers that it may read. Their elements follow the arguments of each call.
    visible: Vec<(Buffer, Pointer<'g>)>,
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
        results: Vec<Vec<Lanes<'g>>>,
        visible: &[(Buffer, Pointer<'g>)],
    ) {
        let elements = visible.iter().flat_map(|(it, _)| (0..it.elements()).map(|_| it.element()));
        let none = self.graph.constant(U32, 0);
        let arguments = Vec::from_iter(
            callee
                .arguments
                .iter()
                .copied()
                .chain(elements)
                .map(|it| Lanes::constant(self.graph, it, 0)),
        );
        let event = |results| Event { place: none, arguments: arguments.clone(), results };
        let calls = results.into_iter().map(event).collect();
        self.records.push(Record {
            callee: callee.clone(),
            made: none,
            visible: visible.into(),
            calls,
        });
    }

    /// Calls `callee`, and gives its results. One that `is_pure` is no event, unless the setting says that it is.
    pub fn call(
        &mut self,
        callee: Callee,
        arguments: &[Lanes<'g>],
        is_pure: bool,
        sees_memory: bool,
    ) -> Read<Vec<Lanes<'g>>> {
        if let Some(survey) = &mut self.survey {
            let one = Calls { most: 1, sees_memory };
            survey.is_partial |= is_pure;
            match survey.callees.iter_mut().find(|it| it.0 == callee) {
                Some((_, calls)) => *calls = calls.joined(one, calls.most + 1),
                None if is_pure => {}
                None => survey.callees.push((callee.clone(), one)),
            }
            return Ok(callee.results.iter().map(|&data| self.unknown(data)).collect());
        }
        let happens = and(self.reached, not(self.stopped));
        let Some(number) = self.records.iter().position(|record| record.callee == callee) else {
            if !is_pure {
                self.cut(happens);
            }
            return self.made_up(&callee, arguments);
        };
        let mut arguments = arguments.to_vec();
        for (buffer, pointer) in self.records[number].visible.clone() {
            arguments.extend(self.contents(&buffer, &pointer)?);
        }
        let (step, made) = (happens.cast(U32), self.records[number].made);
        self.calls = self.folded(self.calls + step);
        self.records[number].made = self.folded(made + step);
        let room = self.records[number].calls.len();
        let numbers =
            made.constant().map_or(0..room, |made| made as usize..room.min(made as usize + 1));
        self.spend((numbers.len() * (arguments.len() + 1)) as u64)?;
        let mut results =
            Vec::from_iter(callee.results.iter().map(|&it| Lanes::constant(self.graph, it, 0)));
        for at in numbers {
            let is_next = self.folded(made.equals(at as u32));
            let (is_this, event) = (and(happens, is_next), &mut self.records[number].calls[at]);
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
        self.is_cut = or(self.is_cut, and(condition, not(self.stopped)));
        self.stopped = or(self.stopped, condition);
    }

    /// `x`, or zero if the function has not returned.
    pub fn if_returned(&self, x: Lanes<'g>) -> Lanes<'g> {
        match is_full(not(self.stopped)) {
            true => x,
            false => Lanes::merge(self.stopped, Lanes::constant(self.graph, x.data(), 0), x),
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
                    .flat_map(|(it, _)| (0..it.elements()).map(move |at| (it, at)));
                let seen = elements
                    .map(|(buffer, at)| Output::Seen(call.clone(), buffer.name.clone(), at));
                outputs.extend(arguments.chain(seen).zip(event.arguments.iter().copied()));
            }
        }
        outputs
    }
}
