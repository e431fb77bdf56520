//! Whether a kernel's results depend on the vector length.

use samebits_graph::Kernel;
use samebits_interp::{Argument, Machine, Outcome, Reference, Value};

use super::{calls, difference};
use crate::Error;

/// The lengths that are compared with vscale 1.
const VSCALES: [u32; 4] = [2, 4, 8, 16];

/// `arguments`, with each scalable vector repeated to fill `vscale`.
fn repeated(kernel: &Kernel, arguments: &[Argument], vscale: u32) -> Vec<Argument> {
    let argument = |(param, argument): (&samebits_graph::Param, &Argument)| match argument {
        Argument::Value(value) if param.ty().is_scalable() => {
            Value::from_bits(value.element(), (0..vscale).flat_map(|_| value.bits())).into()
        }
        _ => argument.clone(),
    };
    kernel.params().iter().zip(arguments).map(argument).collect()
}

/// `long`, with only the lanes of each result that `short` has too.
fn shortened(long: &Outcome, short: &Outcome) -> Outcome {
    let result = |(long, short): (&Value, &Value)| match long.bits().len() == short.bits().len() {
        true => long.clone(),
        false => Value::from_bits(long.element(), long.bits().take(short.bits().len())),
    };
    let results = long.results().iter().zip(short.results()).map(result).collect();
    Outcome::new(results, long.buffers().iter().map(|it| it.bytes().to_vec()), long.raised())
}

/// A call that gives other bits at some length than at vscale 1, if one is found among
/// `listed` and seeded ones. A scalable argument repeats its lanes at a greater length.
pub(super) fn dependence(
    kernel: &Kernel,
    listed: &[Vec<Argument>],
    machine: &Machine,
) -> Result<Option<String>, Error> {
    let mut shortest = Reference::new(kernel, machine)?;
    let seeded = calls::seeded(kernel, &mut shortest, 1, 16);
    for vscale in VSCALES {
        let mut longer = Reference::new(kernel, &machine.clone().with_vscale(vscale))?;
        // The outcomes at both lengths, if the call has them and they differ.
        let mut differing = |arguments: &[Argument]| {
            let short = shortest.call(arguments).ok()?;
            let long = shortened(&longer.call(&repeated(kernel, arguments, vscale)).ok()?, &short);
            (!short.matches(&long)).then_some([short, long])
        };
        if let Some(found) = listed.iter().chain(&seeded).find(|it| differing(it).is_some()) {
            let arguments = trimmed(found, |it| differing(it).is_some());
            let outcomes = differing(&arguments).expect("trimming keeps the difference");
            let [first, second] = difference::parting(kernel, &arguments, outcomes.each_ref());
            let (input, label) = (difference::words(&arguments), format!("vscale {vscale}"));
            let table =
                difference::table(&[("input", input), ("vscale 1", first), (&label, second)]);
            return Ok(Some(format!("`{}` depends on the vector length{table}", kernel.name())));
        }
    }
    Ok(None)
}

/// `arguments` with buffers as short as `still_differs` allows.
fn trimmed(
    arguments: &[Argument],
    mut still_differs: impl FnMut(&[Argument]) -> bool,
) -> Vec<Argument> {
    let mut arguments = arguments.to_vec();
    for index in 0..arguments.len() {
        while let Argument::Buffer(bytes) = &arguments[index] {
            let mut shorter = arguments.clone();
            shorter[index] = Argument::Buffer(bytes[..bytes.len() / 2].to_vec());
            if bytes.is_empty() || !still_differs(&shorter) {
                break;
            }
            arguments = shorter;
        }
    }
    arguments
}
