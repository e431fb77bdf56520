//! One call for each row of some arrays.

use samebits_graph::Kernel;
use samebits_types::Type;

use crate::error::require;
use crate::packed::Packed;
use crate::view::View;
use crate::{Argument, Bulk, Error, Machine, Reference, Value};

/// The arguments of a mapped call, and room for its results.
pub(crate) struct Rows<'a> {
    kernel: &'a Kernel,
    count: usize,
    inputs: Vec<&'a Value>,
    outputs: Vec<(Packed, Vec<usize>)>,
}

impl<'a> Rows<'a> {
    pub fn new(
        kernel: &'a Kernel,
        machine: &Machine,
        arguments: &'a [Argument],
    ) -> Result<Self, Error> {
        let (count, named) = Argument::mapped_lengths(kernel.params(), arguments)?;
        let output = |ty: &Type| {
            require!(
                !ty.is_vector(),
                Unsupported,
                "`{}` gives {ty}, so it cannot be mapped",
                kernel.name()
            );
            let lengths = Vec::from_iter([count].into_iter().chain(ty.lengths(|name| named[name])));
            let elements = lengths.iter().fold(1, |all: u128, &it| all.saturating_mul(it as u128));
            machine.check_memory(
                "the elements of a result",
                elements.saturating_mul(ty.element().size().into()),
            )?;
            Ok((Packed::zeros(ty.element(), elements as usize), lengths))
        };
        let inputs = arguments
            .iter()
            .filter_map(|it| if let Argument::Value(value) = it { Some(value) } else { None });
        Ok(Self {
            kernel,
            count,
            inputs: inputs.collect(),
            outputs: kernel.results().iter().map(output).collect::<Result<_, _>>()?,
        })
    }

    pub fn one_by_one(mut self, engine: &mut Reference<'_>) -> Result<Vec<Value>, Error> {
        let inputs = Vec::from_iter(self.inputs.iter().map(|it| (it.packed(), it.lengths())));
        let has_work = self.outputs.iter().any(|it| it.0.len > 0);
        for row in 0..if has_work { self.count } else { 0 } {
            let argument = |(index, param): (usize, &samebits_graph::Param)| match &inputs[index] {
                _ if param.is_uniform() => self.inputs[index].clone(),
                (all, _) if !param.ty().is_array() => {
                    Value::from_lanes(all.element, &[all.get(row)])
                }
                (all, lengths) => {
                    let (size, mut part) =
                        (all.len / self.count, Packed::zeros(all.element, all.len / self.count));
                    part.gather((0, size), all, (row * size, 1));
                    Value::from_packed(part.into(), &lengths[1..])
                }
            };
            let call = Vec::from_iter(
                self.kernel.params().iter().enumerate().map(argument).map(Argument::Value),
            );
            for (result, (all, _)) in engine.call(&call)?.results().iter().zip(&mut self.outputs) {
                (row * result.lanes().len()..)
                    .zip(result.lanes())
                    .for_each(|(index, lane)| all.set(index, lane));
            }
        }
        Ok(self.results())
    }

    pub fn in_bulk(mut self, engine: &mut Bulk) -> Result<Vec<Value>, Error> {
        let view =
            |it: &&Value| View::dense(it.packed(), [1, it.bits().len()]).broadcast([1, self.count]);
        let views = Vec::from_iter(self.inputs.iter().map(view));
        engine.run_views(
            &views,
            &mut Vec::from_iter(self.outputs.iter_mut().map(|it| &mut it.0)),
            self.count,
        )?;
        Ok(self.results())
    }

    fn results(self) -> Vec<Value> {
        self.outputs
            .into_iter()
            .map(|(packed, lengths)| Value::from_packed(packed.into(), &lengths))
            .collect()
    }
}
