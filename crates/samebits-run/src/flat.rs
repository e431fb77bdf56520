//! A call of an array kernel as one of its lowered form, which has only pointers and lengths.

use samebits_graph::Kernel;
use samebits_interp::{Argument, Outcome, Value, check_room};
use samebits_target::{Role, Signature};
use samebits_types::{ByteOrder, Type};

use crate::Error;

/// What an output holds before the call, so that an element that is not written shows.
const FILLER: u8 = 0xa5;

/// The arguments of a lowered array kernel, and the way back from what it did.
#[derive(Clone, Debug)]
pub struct FlatCall {
    arguments: Vec<Argument>,
    /// The role of each buffer.
    buffers: Vec<Role>,
    /// The type and the lengths of each result that is written through a pointer.
    outputs: Vec<(Type, Vec<usize>)>,
    order: ByteOrder,
}

impl FlatCall {
    /// The call of `lowered` that stands for one on `arguments`. For a mapped kernel, each argument that is not
    /// uniform has one more dimension in front. It fails if they do not fit.
    pub fn new(
        signature: &Signature,
        lowered: &Kernel,
        arguments: &[Argument],
        vscale: u32,
        order: ByteOrder,
    ) -> Result<Self, Error> {
        let (rows, named) = match signature.roles().contains(&Role::Rows) {
            true => Argument::mapped_lengths(signature.params(), arguments)
                .map(|(rows, named)| (Some(rows), named))?,
            false => (None, Argument::lengths(signature.params(), arguments, vscale)?),
        };
        let lengths = |ty: Type| {
            let lanes = ty.is_vector().then(|| ty.lanes_at(vscale));
            Vec::from_iter(rows.into_iter().chain(ty.lengths(|name| named[name])).chain(lanes))
        };
        let room = |bytes: u128| {
            Ok::<_, Error>(Argument::Buffer(
                check_room(bytes).map(|()| vec![FILLER; bytes as usize])?,
            ))
        };
        let length =
            |length: usize, word: samebits_types::ScalarMode| match length as u64 <= word.mask() {
                true => Ok(Value::from_bits(word, [length as u64]).into()),
                false => Err(Error::Call(format!(
                    "the length {length} does not fit this target's {word}"
                ))),
            };
        let mut call =
            Self { arguments: Vec::new(), buffers: Vec::new(), outputs: Vec::new(), order };
        for (&role, param) in signature.roles().iter().zip(lowered.params()) {
            let argument = match role {
                Role::Kept(index) | Role::Input(index) => match &arguments[index] {
                    Argument::Value(value) if role == Role::Input(index) => {
                        Argument::Buffer(value.to_bytes(order))
                    }
                    &Argument::Alias { buffer, offset } => {
                        let mut kept = call
                            .buffers
                            .iter()
                            .enumerate()
                            .filter(|it| matches!(it.1, Role::Kept(_)));
                        Argument::Alias {
                            buffer: kept.nth(buffer).expect("the arguments were checked").0,
                            offset,
                        }
                    }
                    other => other.clone(),
                },
                Role::Output(index) => {
                    let ty = signature.results()[index];
                    call.outputs.push((ty, lengths(ty)));
                    room(lengths(ty).iter().fold(ty.element().size().into(), |all, &it| {
                        all.saturating_mul(it as u128)
                    }))?
                }
                Role::Length(name) => length(named[name], param.ty().element())?,
                Role::Rows => length(rows.unwrap_or(0), param.ty().element())?,
                Role::Scratch => room(signature.scratch_size(|name| named[name] as u64).into())?,
            };
            call.buffers.extend(matches!(argument, Argument::Buffer(_)).then_some(role));
            call.arguments.push(argument);
        }
        Ok(call)
    }

    /// What to pass to the lowered kernel.
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    /// What the kernel did, if its lowered form did `lowered`.
    pub fn restore(&self, lowered: &Outcome) -> Outcome {
        let buffers = || self.buffers.iter().zip(lowered.buffers());
        let written = buffers().filter(|it| matches!(it.0, Role::Output(_))).zip(&self.outputs);
        let written = written.map(|((_, buffer), (ty, lengths))| {
            let value = Value::from_bytes(ty.element(), lengths, buffer.bytes(), self.order)
                .expect("it has that size");
            if ty.is_array() || lengths.len() > usize::from(ty.is_vector()) {
                value
            } else {
                Value::from_bits(ty.element(), value.bits())
            }
        });
        let kept =
            buffers().filter(|it| matches!(it.0, Role::Kept(_))).map(|it| it.1.bytes().to_vec());
        Outcome::new(
            lowered.results().iter().cloned().chain(written).collect(),
            kept,
            lowered.raised(),
        )
    }

    /// The opposite of [`restore`](Self::restore). The scratch memory is as it was before.
    pub(crate) fn lower(&self, outcome: &Outcome) -> Outcome {
        let before = self
            .arguments
            .iter()
            .filter_map(|it| if let Argument::Buffer(bytes) = it { Some(bytes) } else { None });
        let mut kept = outcome.buffers().iter();
        let after = |(role, before): (&Role, &Vec<u8>)| match *role {
            Role::Output(index) => outcome.results()[index].to_bytes(self.order),
            Role::Kept(_) => kept.next().map_or(before.clone(), |it| it.bytes().to_vec()),
            _ => before.clone(),
        };
        let returned = if self.outputs.is_empty() { outcome.results() } else { &[] };
        Outcome::new(
            returned.to_vec(),
            self.buffers.iter().zip(before).map(after),
            outcome.raised(),
        )
    }
}
