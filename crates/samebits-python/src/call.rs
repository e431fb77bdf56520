//! Calling a user's kernel on rows of arrays.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use samebits_graph::types::{ByteOrder, Type};
use samebits_graph::{Kernel, Param};
use samebits_run::LoadedKernel;
use samebits_run::interp::{Argument, Engine, Interpreter, Machine, Value};
use samebits_run::target::{Role, Signature};

use crate::buffer::{Bytes, elements, elements_mut, invalid, require, require_length};
use crate::threads::{each_range, part_length};

/// A part with fewer elements than this takes less time than waking a thread.
const LEAST_ELEMENTS: usize = 1 << 15;
/// The most bytes of an array on the bulk engine. Rust would end the process if it could not allocate one.
const MEMORY_LIMIT: usize = u32::MAX as usize;

/// One argument or result, for all the rows.
struct Array {
    address: usize,
    /// The bytes from one row to the next. It is 0 if one serves all.
    step: usize,
}

pub struct Call<'a> {
    pub kernel: &'a Kernel,
    pub lengths: HashMap<String, usize>,
    pub rows: usize,
}

impl Call<'_> {
    fn shape(&self, ty: Type) -> Vec<usize> {
        ty.lengths(|name| self.lengths[name]).collect()
    }

    fn row_bytes(&self, ty: Type) -> usize {
        self.shape(ty)
            .iter()
            .fold(ty.element().size() as usize, |bytes, &it| bytes.saturating_mul(it))
    }

    /// Checks that `bytes` are aligned rows of `ty`. With `may_repeat`, one row may stand for all.
    fn array(&self, bytes: &[u8], ty: Type, may_repeat: bool) -> PyResult<Array> {
        let (size, address) = (self.row_bytes(ty), bytes.as_ptr().expose_provenance());
        require(
            bytes.is_empty() || address.is_multiple_of(ty.element().size() as usize),
            "an array is not aligned",
        )?;
        let is_repeated = may_repeat && bytes.len() == size;
        require_length(bytes.len(), &[if is_repeated { 1 } else { self.rows }, size])?;
        Ok(Array { address, step: if is_repeated { 0 } else { size } })
    }

    pub fn interpreted(&self, inputs: &[Bytes], outputs: &mut [Bytes]) -> PyResult<()> {
        let machine = Machine::default().with_step_limit(u64::MAX).with_memory_limit(MEMORY_LIMIT);
        let mut engine = Interpreter::new(self.kernel, &machine, Engine::Bulk).map_err(invalid)?;
        let (params, is_mapped) = (
            self.kernel.params(),
            !self.kernel.has_arrays() && self.kernel.params().iter().any(|it| !it.is_uniform()),
        );
        for row in 0..if is_mapped { 1 } else { self.rows } {
            let argument = |(param, input): (&Param, &Bytes)| {
                let (ty, bytes) = (param.ty(), elements::<u8>(input)?);
                let (shape, bytes) = match is_mapped && !param.is_uniform() {
                    true => (vec![self.rows], bytes),
                    false => (
                        self.shape(ty),
                        &bytes[row * self.array(bytes, ty, true)?.step..][..self.row_bytes(ty)],
                    ),
                };
                let value = Value::from_bytes(
                    ty.element(),
                    if shape.is_empty() { &[1] } else { &shape },
                    bytes,
                    ByteOrder::HOST,
                )
                .map_err(invalid)?;
                Ok(Argument::Value(if shape.is_empty() {
                    Value::from_bits(ty.element(), value.bits())
                } else {
                    value
                }))
            };
            let arguments =
                params.iter().zip(inputs).map(argument).collect::<PyResult<Vec<_>>>()?;
            let results = match is_mapped {
                true => engine.map(&arguments),
                false => engine.call_all(&[arguments]).remove(0).map(|it| it.results().to_vec()),
            };
            for (result, output) in results.map_err(invalid)?.iter().zip(&mut *outputs) {
                let bytes = result.to_bytes(ByteOrder::HOST);
                let place =
                    elements_mut::<u8>(output)?.get_mut(row * bytes.len()..(row + 1) * bytes.len());
                place.ok_or_else(|| invalid("an output is too short"))?.copy_from_slice(&bytes);
            }
        }
        Ok(())
    }

    /// Compiled code trusts the declared bounds.
    fn check_values(&self, inputs: &[Bytes]) -> PyResult<()> {
        for (param, input) in self.kernel.params().iter().zip(inputs) {
            let Some(bounds) = param.bounds() else { continue };
            let (element, bytes) = (param.ty().element(), elements::<u8>(input)?);
            let value = Value::from_bytes(
                element,
                &[bytes.len() / element.size() as usize],
                bytes,
                ByteOrder::HOST,
            )
            .map_err(invalid)?;
            if let Some(bits) = value.bits().find(|&bits| !bounds.contains(bits)) {
                return Err(invalid(format!(
                    "{} is outside the bounds of `{}`",
                    Value::from_bits(element, [bits]),
                    param.name()
                )));
            }
        }
        Ok(())
    }

    #[allow(unsafe_code)]
    pub fn compiled(
        &self,
        loaded: &LoadedKernel,
        inputs: &[Bytes],
        outputs: &mut [Bytes],
    ) -> PyResult<()> {
        self.check_values(inputs)?;
        let (is_mapped, params) = (!self.kernel.has_arrays(), self.kernel.params());
        let input = |(param, bytes): (&Param, &Bytes)| {
            self.array(elements(bytes)?, param.ty(), !is_mapped || param.is_uniform())
        };
        let inputs = params.iter().zip(inputs).map(input).collect::<PyResult<Vec<_>>>()?;
        let output = |(&ty, bytes): (&Type, &mut Bytes)| {
            let bytes = elements_mut::<u8>(bytes)?;
            Ok(Array {
                address: bytes.as_mut_ptr().expose_provenance(),
                ..self.array(bytes, ty, false)?
            })
        };
        let outputs =
            self.kernel.results().iter().zip(outputs).map(output).collect::<PyResult<Vec<_>>>()?;
        let signature = Signature::of(self.kernel, is_mapped);
        let scratch_words =
            signature.scratch_size(|name| self.lengths[name] as u64).div_ceil(16) as usize;
        let row_elements = params
            .iter()
            .map(|it| self.row_bytes(it.ty()) / it.ty().element().size() as usize)
            .max()
            .unwrap_or(1);
        let lacks_memory = AtomicBool::new(false);
        each_range(
            self.rows,
            part_length(self.rows, LEAST_ELEMENTS.div_ceil(row_elements.max(1))),
            |rows| {
                let mut scratch = Vec::<u128>::new();
                if scratch.try_reserve_exact(scratch_words).is_err() {
                    return lacks_memory.store(true, Ordering::Relaxed);
                }
                let number = |role: &Role| match *role {
                    Role::Length(name) => self.lengths[name] as u64,
                    _ => rows.len() as u64,
                };
                let (numbers, mut places) =
                    (Vec::from_iter(signature.roles().iter().map(number)), Vec::new());
                for row in rows.clone().take(if is_mapped { 1 } else { usize::MAX }) {
                    let at = |array: &Array| {
                        std::ptr::with_exposed_provenance_mut::<c_void>(
                            array.address + row * array.step,
                        )
                    };
                    places.clear();
                    places.extend(signature.roles().iter().zip(&numbers).map(|(role, number)| {
                        match *role {
                            Role::Kept(index) | Role::Input(index) => at(&inputs[index]),
                            Role::Output(index) => at(&outputs[index]),
                            Role::Length(_) | Role::Rows => {
                                std::ptr::from_ref(number).cast_mut().cast()
                            }
                            Role::Scratch => scratch.as_mut_ptr().cast(),
                        }
                    }));
                    places.extend(loaded.function().returned().map(|_| at(&outputs[0])));
                    // SAFETY: each array was checked against its type and these lengths, the kernel has no loads or stores
                    // of its own, and each thread writes other rows.
                    unsafe { loaded.call(&places) };
                }
            },
        );
        if lacks_memory.into_inner() {
            Err(PyMemoryError::new_err("there is no room for the kernel's scratch memory"))
        } else {
            Ok(())
        }
    }
}
