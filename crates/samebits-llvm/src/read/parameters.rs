//! The parameters of a kernel or a model.

use samebits_graph::{Kernel, Param};
use samebits_types::{U8, U32};

use super::function::Heading;
use super::{Reader, Value};
use crate::meaning::draws::{Draws, constants_of};
use crate::meaning::lanes::Lanes;
use crate::meaning::memory::Leaf;
use crate::names::Names;
use crate::{ArgumentState, Modelling, Read, Role};
use samebits_source::At;

impl<'g> Reader<'_, 'g> {
    /// Gives the graph a parameter for each scalar and vector in the function's.
    pub fn parameters(&mut self, heading: &Heading) -> Read<Vec<Value<'g>>> {
        let (mut arguments, mut names) = (Vec::new(), Names::default());
        for param in &heading.params {
            self.build.at = param.span;
            let mut leaves = Vec::new();
            for (_, piece) in self.pieces(param.ty)? {
                let data = piece
                    .data
                    .ok_or_else(|| self.build.fault("a `ptr` parameter is not supported"))?;
                // A model's other parameters must not take these names.
                let name = names.fresh(if self.build.role.is_some() { "x" } else { &param.name });
                let given = self.build.graph.param(name, data.ty);
                let is_whole = data.width == data.ty.element().precision();
                leaves.push(Leaf::Lanes(Lanes::exact(
                    if is_whole { given } else { data.wrap(given) },
                    data.width,
                )));
            }
            arguments.push(Value { ty: param.ty, leaves: leaves.into() });
        }
        Ok(arguments)
    }

    /// Adds the states and the seed that `modelling` asks for, and puts `arguments` in those states.
    pub fn add_trial_parameters(
        &mut self,
        heading: &Heading,
        arguments: &mut [Value<'g>],
        modelling: Modelling,
        plain: &Kernel,
    ) -> Read<()> {
        let (graph, mut states) = (self.build.graph, Vec::new());
        let is_noundef = heading.params.iter().zip(&*arguments).flat_map(|(param, argument)| {
            argument.leaves.iter().map(|_| param.promises.is_defined)
        });
        for (param, is_noundef) in
            plain.params().iter().zip(is_noundef).filter(|_| modelling.has_states)
        {
            let is_fixed = is_noundef && modelling.role == Role::Original;
            let last = if is_fixed { ArgumentState::Defined } else { ArgumentState::Undef };
            let state = Param::new(format!("state{}", states.len()), param.ty().with_element(U8));
            let state = graph.add_param(state.with_bounds(0, last as u32).at(heading.span)?);
            states.push((!is_fixed).then_some(state));
        }
        if modelling.has_seed {
            self.build.draws = Some(Draws::new(graph.param("seed", U32), constants_of(plain)));
        }
        let mut states = states.into_iter();
        for argument in arguments {
            *argument = self.map_lanes(argument, |reader, x| {
                Ok(states.next().flatten().map_or(x, |state| reader.build.in_states(x, state)))
            })?;
        }
        Ok(())
    }
}
