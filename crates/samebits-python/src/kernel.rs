//! A user's kernel, as compiled code or on the bulk engine.

use std::collections::HashMap;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use samebits_graph::fpenv::Float;
use samebits_graph::types::{ByteOrder, Extent, Type};
use samebits_run::emit::{Emitter, Language};
use samebits_run::float_mode::in_default_mode;
use samebits_run::interp::Value;
use samebits_run::target::{Lowering, Registers, Target};
use samebits_run::{LoadedKernel, Toolchain};

use crate::buffer::{Bytes, elements, elements_mut, invalid, require, require_length};
use crate::call::Call;
use crate::element::format_named;

/// The functions of a module, or the text, the line and the column of what is wrong with it.
#[pyfunction]
pub fn parse(text: &str) -> PyResult<Vec<Kernel>> {
    let module = in_default_mode(|| samebits_text::parse(text)).map_err(|error| {
        let place = error.location();
        PyValueError::new_err((error.to_string(), place.line, place.column))
    })?;
    Ok(module
        .kernels()
        .iter()
        .map(|kernel| Kernel { kernel: kernel.clone(), loaded: None })
        .collect())
}

/// Rounds each float64 of `numbers` once into `out`, whose type is called `format`.
#[pyfunction]
pub fn round_numbers(format: &str, numbers: Bytes, mut out: Bytes) -> PyResult<()> {
    let format = format_named(format)?;
    let lanes = elements::<f64>(&numbers)?.iter().map(|&it| Float::from_f64(format, it).bits());
    let (bytes, out) = (
        in_default_mode(|| Value::from_bits(format, lanes).to_bytes(ByteOrder::HOST)),
        elements_mut(&mut out)?,
    );
    require_length(out.len(), &[bytes.len()]).map(|()| out.copy_from_slice(&bytes))
}

#[pyclass(frozen, module = "samebits._native")]
pub struct Kernel {
    kernel: samebits_graph::Kernel,
    /// The code of a kernel with arrays takes one row, and that of any other takes all.
    loaded: Option<LoadedKernel>,
}

#[derive(IntoPyObject)]
enum Dimension {
    Fixed(u64),
    Named(&'static str),
}

/// The name of the element, or of the whole type if no array has it, and the dimensions.
type Described = (String, Vec<Dimension>);

fn described(ty: Type) -> Described {
    let dimension = |extent: &Extent| match *extent {
        Extent::Fixed(length) => Dimension::Fixed(length),
        Extent::Named(name) => Dimension::Named(name),
    };
    (
        if ty.is_vector() { ty.to_string() } else { ty.element().to_string() },
        ty.extents().iter().map(dimension).collect(),
    )
}

#[pymethods]
impl Kernel {
    #[getter]
    fn name(&self) -> &str {
        self.kernel.name()
    }

    /// The name of each, whether it is uniform, and its type.
    #[getter]
    fn params(&self) -> Vec<(&str, bool, Described)> {
        self.kernel
            .params()
            .iter()
            .map(|it| (it.name(), it.is_uniform(), described(it.ty())))
            .collect()
    }

    #[getter]
    fn results(&self) -> Vec<Described> {
        self.kernel.results().iter().copied().map(described).collect()
    }

    /// The same kernel as compiled code, or `None` if there is no C compiler or only the interpreter can run it safely.
    fn compiled(&self, py: Python<'_>, cache: Option<PathBuf>) -> PyResult<Option<Self>> {
        let kernel = self.kernel.clone();
        // Nothing would check its loads and stores. A strict kernel would flush as this machine does.
        if kernel.uses_memory() || kernel.attributes().is_strict() {
            return Ok(None);
        }
        let target = match crate::simd_bits() {
            ..128 => Target::minimal().with_registers(Registers::Fixed(32)),
            256 => "x86-64-v3".parse().map_err(invalid)?,
            _ => Target::host(),
        };
        let emitter = Emitter::new(Language::C, &target)
            .with_lowering(Lowering::default().with_map(!kernel.has_arrays()));
        match py.detach(|| {
            in_default_mode(|| {
                LoadedKernel::build(&emitter, &kernel, &Toolchain::default(), cache.as_deref())
            })
        }) {
            Ok(loaded) => Ok(Some(Self { kernel, loaded: Some(loaded) })),
            Err(error) if error.is_missing() => Ok(None),
            Err(error) => Err(invalid(error)),
        }
    }

    /// Makes a call for each of so many `rows`. An input has that many rows, or only one.
    fn call(
        &self,
        py: Python<'_>,
        inputs: Vec<Bytes>,
        mut outputs: Vec<Bytes>,
        lengths: HashMap<String, usize>,
        rows: usize,
    ) -> PyResult<()> {
        let (params, results) = (self.kernel.params(), self.kernel.results());
        let has_lengths = self.kernel.lengths().iter().all(|&name| lengths.contains_key(name));
        let mut types = params.iter().map(|it| it.ty()).chain(results.iter().copied());
        let is_plain = types.all(|ty| !ty.is_vector() && ty.element().pointer().is_none());
        require(
            is_plain
                && has_lengths
                && [inputs.len(), outputs.len()] == [params.len(), results.len()],
            "the call does not fit the kernel",
        )?;
        let call = Call { kernel: &self.kernel, lengths, rows };
        py.detach(|| {
            in_default_mode(|| match &self.loaded {
                Some(loaded) => call.compiled(loaded, &inputs, &mut outputs),
                None => call.interpreted(&inputs, &mut outputs),
            })
        })
    }
}
