//! What a kernel or a model takes and gives.

use samebits_graph::{Kernel, Literal, Param};
use samebits_source::At;
use samebits_types::{MAX_LANES, Type, U8, U32};

use super::function::Heading;
use super::{Modelled, Reader, Value};
use crate::meaning::draws::{Draws, constants_of};
use crate::meaning::lanes::{Data, Lanes};
use crate::meaning::memory::{Leaf, Pointer};
use crate::names::Names;
use crate::setting::{Buffer, MINUS_ONE, Output, Owner, Placement};
use crate::syntax::attributes::Promises;
use crate::{ArgumentState, Modelling, Read, Role};

/// The parameters of the graph, as they are added.
#[derive(Default)]
struct Inputs<'g> {
    names: Names,
    /// Each one's value. It has its promises if it can be poison or `undef`, as an argument can.
    values: Vec<(Lanes<'g>, Option<bool>)>,
}

/// What is passed for one scalar, vector or pointer.
enum Passed<'g> {
    Input(usize),
    Count(Lanes<'g>),
    Pointer(usize),
}

impl<'g> Reader<'_, 'g> {
    /// Gives the graph its parameters, and gives the function's arguments.
    pub fn parameters(
        &mut self,
        heading: &Heading,
        modelled: Option<Modelled<'_>>,
    ) -> Read<Vec<Value<'g>>> {
        let (mut inputs, mut passed, mut number) = (Inputs::default(), Vec::new(), 0);
        for param in &heading.params {
            self.build.at = param.span;
            let mut leaves = Vec::new();
            for (_, piece) in self.pieces(param.ty)? {
                self.build.survey.iter_mut().for_each(|survey| survey.parameters.push(piece.data));
                leaves.push(match piece.data {
                    Some(data) => self.number_parameter(
                        &mut inputs,
                        number,
                        &param.name,
                        data,
                        &param.promises,
                    )?,
                    None => {
                        self.require_setting(param.span, "a `ptr` parameter")?;
                        self.pointer_parameter(&mut inputs, number, &param.name, &param.promises)?
                    }
                });
                number += 1;
            }
            passed.push(leaves);
        }
        self.build.at = heading.span;
        self.surroundings(&mut inputs)?;
        if let Some((modelling, plain)) = modelled {
            self.add_trial_parameters(&mut inputs, modelling, plain.kernel())?;
        }
        let leaf = |passed: &Passed<'g>| match *passed {
            Passed::Input(at) => Leaf::Lanes(inputs.values[at].0),
            Passed::Count(count) => Leaf::Lanes(count),
            Passed::Pointer(number) => Leaf::Pointer(
                self.pointer_to(&Owner::Parameter(number)).unwrap_or(self.build.null()),
            ),
        };
        let argument = |(param, passed): (&super::function::Param, Vec<_>)| Value {
            ty: param.ty,
            leaves: passed.iter().map(leaf).collect(),
        };
        Ok(heading.params.iter().zip(passed).map(argument).collect())
    }

    /// The buffer of `owner`, if it has one.
    pub fn pointer_to(&self, owner: &Owner) -> Option<Pointer<'g>> {
        self.buffers.iter().find(|it| it.0 == *owner).map(|it| it.1.clone())
    }

    fn input(
        &mut self,
        inputs: &mut Inputs<'g>,
        name: &str,
        data: Data,
        count: Option<u64>,
    ) -> Read<Lanes<'g>> {
        // A model's other parameters must not take these names.
        let is_plain = self.build.role.is_none() && self.build.survey.is_none();
        let mut param = Param::new(inputs.names.fresh(if is_plain { name } else { "x" }), data.ty);
        if let Some(count) = count {
            let count =
                if count == MINUS_ONE { Literal::Bits(data.held(count)) } else { count.into() };
            param = param.with_bounds(count, count).at(self.build.at)?;
        }
        let given = self.build.graph.add_param(param);
        let is_whole = data.width == data.ty.element().precision();
        let x = Lanes::exact(if is_whole { given } else { data.wrap(given) }, data.width);
        if data == Data::int(data.width) && data.width > 1 {
            self.build
                .integers
                .extend(self.build.survey.as_ref().map(|it| (it.parameters.len() - 1, given)));
        }
        inputs.values.push((x, None));
        Ok(x)
    }

    fn number_parameter(
        &mut self,
        inputs: &mut Inputs<'g>,
        number: usize,
        name: &str,
        data: Data,
        promises: &Promises,
    ) -> Read<Passed<'g>> {
        let count = self
            .setting
            .and_then(|it| it.counts.iter().find(|count| count.0 == number))
            .map(|it| it.1);
        self.input(inputs, name, data, count)?;
        let at = inputs.values.len() - 1;
        inputs.values[at].1 = count.is_none().then_some(promises.is_defined);
        Ok(count.map_or(Passed::Input(at), |it| {
            Passed::Count(Lanes::constant(self.build.graph, data, it))
        }))
    }

    fn pointer_parameter(
        &mut self,
        inputs: &mut Inputs<'g>,
        number: usize,
        name: &str,
        promises: &Promises,
    ) -> Read<Passed<'g>> {
        let owner = Owner::Parameter(number);
        if let Some((_, bytes)) = self.setting.and_then(|it| it.range).filter(|it| it.0 == number)
            && let Some(start) = self.pointer_to(&Owner::Parameter(number - 1))
        {
            self.buffers.push((owner, self.build.moved(&start, bytes as i64)?));
        } else if self.build.survey.is_some() {
            self.buffer(
                inputs,
                &Buffer {
                    promised_size: promises.readable,
                    may_be_null: !promises.is_not_null,
                    is_noalias: promises.is_unaliased,
                    may_overlap: !promises.is_unaliased && !promises.is_copied,
                    ..Buffer::new(owner, &Names::default().fresh(name))
                },
            )?;
        } else if let Some(buffer) =
            self.setting.and_then(|it| it.buffers.iter().find(|it| it.owner == owner))
        {
            self.buffer(inputs, buffer)?;
        }
        Ok(Passed::Pointer(number))
    }

    /// Adds `buffer` if it is apart from the others. Its contents are one parameter.
    fn buffer(&mut self, inputs: &mut Inputs<'g>, buffer: &Buffer) -> Read<()> {
        let (element, count) = (buffer.element(), buffer.elements());
        self.build.require(
            count <= MAX_LANES.into(),
            format_args!("a buffer of more than {MAX_LANES} elements is not supported"),
        )?;
        let data = match count {
            _ if buffer.placement != Placement::Apart => return Ok(()),
            _ if self.build.survey.is_some() => None,
            0 => None,
            1 => Some(element),
            _ => Some(
                element.shaped(Type::fixed(element.ty.element(), count as u32).at(self.build.at)?),
            ),
        };
        let contents = data.map(|data| self.input(inputs, &buffer.name, data, None)).transpose()?;
        self.buffers.push((buffer.owner.clone(), self.build.add_buffer(buffer, contents)?));
        Ok(())
    }

    /// Adds the rest of the setting: globals, pointers into other buffers, and what each call gives.
    fn surroundings(&mut self, inputs: &mut Inputs<'g>) -> Read<()> {
        let Some(setting) = self.setting else { return Ok(()) };
        for buffer in setting.buffers.iter().filter(|it| !it.is_parameter()) {
            self.buffer(inputs, buffer)?;
        }
        for buffer in &setting.buffers {
            if let Placement::Inside(host, offset) = buffer.placement
                && let Some(host) = self.pointer_to(&setting.buffers[host].owner)
            {
                self.buffers.push((buffer.owner.clone(), self.build.moved(&host, offset as i64)?));
            }
        }
        let changing =
            setting.buffers.iter().filter(|it| it.is_written && it.placement == Placement::Apart);
        for buffer in changing.filter(|_| !setting.callees.is_empty()) {
            if let Some(pointer) = self.pointer_to(&buffer.owner) {
                self.build.expose(buffer, pointer)?;
            }
        }
        if setting.callees.iter().any(|(_, calls)| calls.most > 0 && calls.may_exit) {
            let place = self.input(inputs, "call_that_exits", Data::int(8), None)?;
            self.build.exiting_call = Some(place.unsigned().cast(U32));
        }
        for (callee, calls) in &setting.callees {
            self.build
                .spend((calls.most * (1 + callee.arguments.len() + callee.results.len())) as u64)?;
            let mut results = |call: usize| {
                let name = format!("{}_call{call}", callee.name);
                callee.results.iter().map(|&data| self.input(inputs, &name, data, None)).collect()
            };
            let results = (1..=calls.most).map(&mut results).collect::<Read<_>>()?;
            self.build.add_callee(callee, *calls, results, setting.callees_write)?;
        }
        Ok(())
    }

    /// Adds the states and the seed that `modelling` asks for, and puts the arguments in those states.
    fn add_trial_parameters(
        &mut self,
        inputs: &mut Inputs<'g>,
        modelling: Modelling,
        plain: &Kernel,
    ) -> Read<()> {
        let (graph, mut states) = (self.build.graph, Vec::new());
        for (x, is_noundef) in inputs.values.iter().filter(|_| modelling.has_states) {
            let is_fixed = is_noundef.is_none_or(|it| it && modelling.role == Role::Original);
            let last = if is_fixed { ArgumentState::Defined } else { ArgumentState::Undef };
            let state = Param::new(format!("state{}", states.len()), x.value.ty().with_element(U8));
            let state = graph.add_param(state.with_bounds(0, last as u32).at(self.build.at)?);
            states.push((!is_fixed).then_some(state));
        }
        if modelling.has_seed {
            self.build.draws = Some(Draws::new(graph.param("seed", U32), constants_of(plain)));
        }
        for ((x, _), state) in inputs.values.iter_mut().zip(states) {
            *x = state.map_or(*x, |state| self.build.in_states(*x, state));
        }
        Ok(())
    }

    /// All that a caller can see of a call that gave `result`.
    pub fn outputs(
        &mut self,
        heading: &Heading,
        result: &Value<'g>,
    ) -> Read<Vec<(Output, Lanes<'g>)>> {
        let mut outputs = Vec::new();
        for leaf in result.leaves.iter() {
            outputs.push((
                Output::Result,
                match leaf {
                    Leaf::Lanes(lanes) => *lanes,
                    Leaf::Pointer(pointer) => {
                        self.require_setting(heading.span, "a `ptr` result")?;
                        self.build.address_of(pointer)
                    }
                },
            ));
        }
        let buffers = self.setting.into_iter().flat_map(|setting| &setting.buffers);
        for buffer in buffers.filter(|it| it.is_written && it.placement == Placement::Apart) {
            let Some(pointer) = self.pointer_to(&buffer.owner) else { continue };
            let elements = self.build.contents(buffer, &pointer)?.into_iter().zip(buffer.indices());
            outputs.extend(elements.map(|(x, at)| (Output::Element(buffer.name.clone(), at), x)));
        }
        outputs.iter_mut().for_each(|(_, x)| *x = self.build.if_returned(*x));
        outputs.extend(self.build.events());
        Ok(outputs)
    }
}
