//! The arguments of a call as a driver takes them.

use samebits_emit::{Function, Language, Passing};
use samebits_fpenv::Exceptions;
use samebits_interp::{Argument, Outcome, Value};
use samebits_types::{ByteOrder, U64};

use crate::{Error, FlatCall};
use samebits_interp::bytes::{from_bytes, to_bytes};

pub(crate) struct Request {
    /// The bytes of each value and buffer, and then room for each result.
    pub objects: Vec<Vec<u8>>,
    /// For each argument and result: its object, its offset in that, and whether it is passed by value.
    pub places: Vec<[u64; 3]>,
    /// Which of the objects are buffers.
    buffers: Vec<usize>,
    first_result: usize,
    order: ByteOrder,
    flat: Option<FlatCall>,
}

impl Request {
    /// Arguments are checked as the interpreter checks them.
    pub fn new(
        function: &Function,
        language: Language,
        arguments: &[Argument],
        vscale: u32,
        order: ByteOrder,
    ) -> Result<Self, Error> {
        let flat = function
            .signature()
            .map(|it| FlatCall::new(it, function.kernel(), arguments, vscale, order))
            .transpose()?;
        let arguments = flat.as_ref().map_or(arguments, FlatCall::arguments);
        Argument::check_all(function.kernel().params(), arguments, vscale)?;
        let (mut objects, mut buffers, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (argument, passing) in arguments.iter().zip(function.passings()) {
            let is_size = matches!(passing, Passing::Count | Passing::Length);
            let is_value = is_size || matches!(passing, Passing::Value(_));
            let mut place = [objects.len() as u64, 0, is_value.into()];
            match argument {
                Argument::Value(value) => objects.push(to_bytes(
                    if is_size { U64.into() } else { value.element() },
                    value.bits(),
                    order,
                )),
                Argument::Buffer(bytes) => {
                    buffers.push(objects.len());
                    objects.push(bytes.clone())
                }
                &Argument::Alias { buffer, offset }
                    if offset == 0 || language != Language::OpenCl =>
                {
                    place = [buffers[buffer] as u64, offset, 0]
                }
                _ => {
                    let why = "OpenCL cannot pass a pointer into the middle of a buffer";
                    return Err(Error::Call(why.into()));
                }
            }
            places.push(place);
        }
        let first_result = objects.len();
        for ty in function.kernel().results() {
            places.push([objects.len() as u64, 0, 0]);
            objects.push(vec![0; ty.lanes_at(vscale) * ty.element().size() as usize]);
        }
        Ok(Self { objects, places, buffers, first_result, order, flat })
    }

    /// What `function` did, if the objects ended as `objects`.
    pub fn outcome(
        &self,
        function: &Function,
        mut objects: Vec<Vec<u8>>,
        raised: Exceptions,
    ) -> Outcome {
        let kernel = function.kernel();
        let results = kernel.results().iter().zip(&objects[self.first_result..]);
        let results = results.map(|(ty, bytes)| {
            Value::from_bits(ty.element(), from_bytes(ty.element(), bytes, self.order))
        });
        let results = results.collect();
        let buffers = self.buffers.iter().map(|&index| std::mem::take(&mut objects[index]));
        let outcome =
            Outcome::new(results, buffers, kernel.attributes().is_strict().then_some(raised));
        self.flat.as_ref().map(|flat| flat.restore(&outcome)).unwrap_or(outcome)
    }

    /// The objects as a call with this `outcome` leaves them.
    pub fn objects_after(&self, outcome: &Outcome) -> Vec<Vec<u8>> {
        let lowered = self.flat.as_ref().map(|flat| flat.lower(outcome));
        let outcome = lowered.as_ref().unwrap_or(outcome);
        let mut objects = self.objects[..self.first_result].to_vec();
        for (&index, buffer) in self.buffers.iter().zip(outcome.buffers()) {
            objects[index] = buffer.bytes().to_vec();
        }
        objects.extend(
            outcome.results().iter().map(|it| to_bytes(it.element(), it.bits(), self.order)),
        );
        objects
    }
}
