//! The calls of a scalar kernel as one call of its mapped form.

use samebits_graph::Kernel;
use samebits_interp::{Machine, Outcome, Value};
use samebits_target::Target;
use samebits_types::{ByteOrder, ScalarIntMode};

use super::interpreted::only_if;
use crate::arrays::{UNWRITTEN, as_arrays};
use crate::fuzz::{Answer, Backend, Batch, Refusal};
use samebits_interp::bytes::from_bytes;

/// The bytes after each output array, and what they must stay.
const FENCE: [u8; 64] = [UNWRITTEN; 64];

pub(super) struct Mapped<B> {
    scalar: B,
    mapping: B,
    order: ByteOrder,
    word: ScalarIntMode,
}

impl<B> Mapped<B> {
    pub fn new(scalar: B, mapping: B, target: &Target) -> Self {
        Self {
            scalar,
            mapping,
            word: target.array_hardware().word(),
            order: target.byte_order().unwrap_or(ByteOrder::HOST),
        }
    }

    fn as_arrays(&self, batch: &Batch) -> Batch {
        let (kernel, calls) = (batch.kernel(), batch.calls());
        let call = as_arrays(kernel, calls, calls.len(), (self.order, self.word), FENCE.len());
        Batch { kernel: kernel.clone(), calls: vec![call], ..*batch }
    }

    fn as_elements(&self, batch: &Batch, outcome: &Outcome) -> Answer {
        let types = batch.kernel().results();
        let mut results = vec![Vec::new(); batch.calls().len()];
        for (buffer, ty) in outcome.buffers().iter().rev().take(types.len()).rev().zip(types) {
            let bytes = buffer.bytes().strip_suffix(&FENCE);
            let bytes = bytes.ok_or(Refusal::Failed("a write past the last element".into()))?;
            for (results, bits) in
                results.iter_mut().zip(from_bytes(ty.element(), bytes, self.order))
            {
                if bits > ty.element().mask() {
                    return Err(Refusal::Failed(format!("the byte {bits:#x} for a bool")));
                }
                results.push(Value::from_bits(ty.element(), [bits]));
            }
        }
        Ok(results.into_iter().map(|results| Outcome::new(results, [], None)).collect())
    }
}

impl<B: Backend> Backend for Mapped<B> {
    fn run(&self, batch: &Batch) -> Answer {
        self.run_all(std::slice::from_ref(batch)).remove(0)
    }

    fn run_all(&self, batches: &[Batch]) -> Vec<Answer> {
        let arrays: Vec<Batch> = batches.iter().map(|batch| self.as_arrays(batch)).collect();
        let answers = batches.iter().zip(self.mapping.run_all(&arrays));
        answers.map(|(batch, answer)| self.as_elements(batch, &answer?[0])).collect()
    }

    fn machine_for(&self, batch: &Batch) -> Machine {
        self.scalar.machine_for(batch)
    }

    fn has_exact_nans(&self) -> bool {
        true
    }

    fn meaning(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        let (kernel, calls) = (batch.kernel(), batch.calls());
        let is_shared =
            |index: usize| calls.iter().all(|call| call.get(index) == calls[0].get(index));
        let mut uniforms = kernel.params().iter().enumerate().filter(|(_, it)| it.is_uniform());
        only_if(Batch::is_scalar(kernel) && !kernel.attributes().is_strict())?;
        only_if(uniforms.all(|(index, _)| is_shared(index)))?;
        self.scalar.meaning(batch)
    }
}
