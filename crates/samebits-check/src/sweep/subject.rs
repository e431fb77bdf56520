//! What a sweep measures.

use std::ops::RangeInclusive;

use samebits_graph::Kernel;
use samebits_interp::{Bulk, Machine, Reference, Value};
use samebits_types::ScalarFloatMode;

use super::estimate::{BLOCK, Lanes};
use super::mode_change::ModeChange;
use crate::Error;

/// A function within one float format, on bits. Each thread of a sweep has its own clone.
pub trait Subject: Clone + Send + Sync {
    /// Writes the result of each call. `arguments` has a column for each parameter.
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error>;

    /// The same for one parameter of 32 bits, where it pays to override it.
    fn run_32(&mut self, inputs: &[u32], results: &mut [u32]) -> Result<(), Error> {
        let (inputs, mut wide): (Vec<u64>, _) =
            (inputs.iter().map(|&bits| bits.into()).collect(), vec![0; results.len()]);
        self.run(&[&inputs], &mut wide)?;
        results.iter_mut().zip(wide).for_each(|(result, bits)| *result = bits as u32);
        Ok(())
    }

    /// The same for as many of `inputs` as `results` has room for. The rest will be asked for next, so
    /// a subject in another process can do more at once.
    fn run_consecutive(
        &mut self,
        inputs: RangeInclusive<u32>,
        results: &mut [u32],
    ) -> Result<(), Error> {
        for (results, start) in results.chunks_mut(BLOCK).zip(inputs.step_by(BLOCK)) {
            let block = Lanes(std::array::from_fn(|lane| start.wrapping_add(lane as u32)));
            self.run_32(&block.0[..results.len()], results)?;
        }
        Ok(())
    }

    /// A change of the float mode that it or a clone has seen and undone. The sweep itself sees one
    /// that a batch leaves behind.
    fn take_mode_change(&self) -> Option<ModeChange> {
        None
    }
}

impl Subject for Bulk {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        let columns: Vec<_> = arguments.iter().map(|&column| column.into()).collect();
        Ok(Bulk::run(self, &columns, &mut [results.into()])?)
    }

    fn run_32(&mut self, inputs: &[u32], results: &mut [u32]) -> Result<(), Error> {
        Ok(Bulk::run(self, &[inputs.into()], &mut [results.into()])?)
    }
}

/// The float type that `kernel` takes and gives, if it can be swept.
pub(super) fn format_of(kernel: &Kernel) -> Result<ScalarFloatMode, Error> {
    let format = match (kernel.params(), kernel.results()) {
        (params @ ([_] | [_, _]), &[result]) if result.is_scalar() && !kernel.has_arrays() => {
            result.element().float().filter(|_| params.iter().all(|param| param.ty() == result))
        }
        _ => None,
    };
    let name = kernel.name();
    if let Some(format) = format.filter(|it| it.is_scale()) {
        return Err(Error::Signature(format!(
            "`{name}` cannot be swept, since {format} has no last place"
        )));
    }
    format.ok_or_else(|| Error::Signature(format!("`{name}` cannot be swept; it must take one float, or two for `pow`, and give one of the same type, as in `fn {name}(x: f32) -> f32`")))
}

/// A kernel on the reference engine.
#[derive(Clone)]
pub(super) struct OneByOne<'a> {
    pub kernel: &'a Kernel,
    pub machine: &'a Machine,
}

impl Subject for OneByOne<'_> {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        let (mut engine, element) =
            (Reference::new(self.kernel, self.machine)?, self.kernel.results()[0].element());
        for (row, result) in results.iter_mut().enumerate() {
            let value = |column: &&[u64]| Value::from_bits(element, [column[row]]).into();
            let call: Vec<_> = arguments.iter().map(value).collect();
            *result = engine.call(&call)?.results()[0].bits().sum();
        }
        Ok(())
    }
}
