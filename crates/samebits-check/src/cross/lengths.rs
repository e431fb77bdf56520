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
    let result = |(long, short): (&Value, &Value)| {
        Value::from_bits(long.element(), long.bits().take(short.bits().len()))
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
        for arguments in listed.iter().chain(&seeded) {
            let (Ok(short), Ok(long)) =
                (shortest.call(arguments), longer.call(&repeated(kernel, arguments, vscale)))
            else {
                continue;
            };
            if !short.matches(&shortened(&long, &short)) {
                let arguments = trimmed(arguments, |it| {
                    let both =
                        shortest.call(it).ok().zip(longer.call(&repeated(kernel, it, vscale)).ok());
                    both.is_some_and(|(short, long)| !short.matches(&shortened(&long, &short)))
                });
                let (short, long) = (
                    shortest.call(&arguments)?,
                    longer.call(&repeated(kernel, &arguments, vscale))?,
                );
                let [first, second] =
                    difference::parting(kernel, &arguments, [&short, &shortened(&long, &short)]);
                let label = format!("vscale {vscale}");
                let rows = [
                    ("input", difference::words(&arguments)),
                    ("vscale 1", first),
                    (&label, second),
                ];
                return Ok(Some(format!(
                    "`{}` depends on the vector length{}",
                    kernel.name(),
                    difference::table(&rows)
                )));
            }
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
