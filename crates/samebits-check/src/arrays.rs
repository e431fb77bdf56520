//! The calls of a scalar kernel, as one call of its mapped form.

use samebits_graph::{Kernel, Param};
use samebits_interp::bytes::to_bytes;
use samebits_interp::{Argument, Value};
use samebits_types::{ByteOrder, ScalarIntMode, Type};

/// What an output array holds before the call.
pub(crate) const UNWRITTEN: u8 = 0xa5;

/// The arguments of the mapped form of a scalar `kernel`, whose `count` elements go round `calls`. A
/// uniform parameter has its value in the first call, and each output has `spare` bytes after its end.
pub(crate) fn as_arrays(
    kernel: &Kernel,
    calls: &[Vec<Argument>],
    count: usize,
    (order, word): (ByteOrder, ScalarIntMode),
    spare: usize,
) -> Vec<Argument> {
    let lane =
        |argument: &Argument| if let Argument::Value(it) = argument { it.bits().sum() } else { 0 };
    let input = |(index, param): (usize, &Param)| match param.is_uniform() {
        true => calls[0][index].clone(),
        false => {
            let column = calls.iter().cycle().take(count).map(|call| lane(&call[index]));
            Argument::Buffer(to_bytes(param.ty().element(), column, order))
        }
    };
    let output =
        |ty: &Type| Argument::Buffer(vec![UNWRITTEN; count * ty.element().size() as usize + spare]);
    let inputs = kernel.params().iter().enumerate().map(input);
    inputs
        .chain(kernel.results().iter().map(output))
        .chain([Value::from_bits(word, [count as u64]).into()])
        .collect()
}

/// The arguments of the mapped form of an array `kernel`. Each of its `rows` has the elements of `call`, turned by one more.
#[cfg(feature = "native")]
pub(crate) fn as_rows(kernel: &Kernel, call: &[Argument], rows: usize) -> Vec<Argument> {
    let stacked = |(param, argument): (&Param, &Argument)| match argument {
        Argument::Value(value) if !param.is_uniform() => {
            let (own, dimensions) = (Vec::from_iter(value.bits()), param.ty().extents().len());
            let all =
                (0..rows).flat_map(|row| own.iter().cycle().skip(row).take(own.len()).copied());
            let lengths = [&[rows], &value.lengths()[..dimensions]].concat();
            Value::from_bits(value.element(), all)
                .with_lengths(&lengths)
                .map_or(argument.clone(), Argument::Value)
        }
        _ => argument.clone(),
    };
    kernel.params().iter().zip(call).map(stacked).collect()
}
