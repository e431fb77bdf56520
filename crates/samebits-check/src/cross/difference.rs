//! Saying on which input two runs differ.

use samebits_graph::Kernel;
use samebits_interp::{Argument, Outcome, Value};
use samebits_types::{ByteOrder, ScalarMode};

use crate::arguments::buffer_params;
use samebits_interp::bytes::from_bytes;

/// The bytes of a buffer that are shown where it differs.
const SHOWN_BYTES: usize = 16;

fn shown(value: &Value) -> String {
    format!("{value:x} ({value})")
}

/// A row for each of `rows`, with their texts aligned.
pub(super) fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|row| row.0.len() + 1).max().unwrap_or(0);
    let row = |(label, text): &(&str, String)| format!("\n  {:width$} {text}", format!("{label}:"));
    rows.iter().map(row).collect()
}

/// The arguments as the command line takes them.
pub(super) fn words(arguments: &[Argument]) -> String {
    let words: Vec<String> = arguments.iter().map(Argument::to_string).collect();
    if words.is_empty() { "none".into() } else { words.join(" ") }
}

fn first_difference(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The first thing that differs between two outcomes of a call of `kernel`, in each of them.
pub(super) fn parting(
    kernel: &Kernel,
    arguments: &[Argument],
    outcomes: [&Outcome; 2],
) -> [String; 2] {
    let [a, b] = outcomes;
    let mut results = a.results().iter().zip(b.results()).zip(kernel.results()).enumerate();
    if let Some((number, ((a, b), _))) = results.find(|(_, ((a, b), ty))| ty.is_array() && a != b) {
        let index = a.bits().zip(b.bits()).take_while(|(a, b)| a == b).count();
        let name = if kernel.results().len() == 1 { "out".into() } else { format!("out{number}") };
        let element = |it: &Value| Value::from_bits(it.element(), it.bits().nth(index));
        return [a, b].map(|it| format!("element {index} of {name} is {}", shown(&element(it))));
    } else if a.results() != b.results() {
        return outcomes.map(|it| it.results().iter().map(shown).collect::<Vec<_>>().join(", "));
    }
    let mut buffers =
        buffer_params(kernel.params(), arguments).zip(a.buffers().iter().zip(b.buffers()));
    match buffers.find(|(_, (a, b))| a != b) {
        Some((param, (a, b))) => {
            let start = first_difference(a.bytes(), b.bytes()) / 8 * 8;
            [a, b].map(|buffer| {
                let bytes = buffer.bytes().iter().skip(start).take(SHOWN_BYTES).copied();
                format!("{}+{start} {}", param.name(), Argument::Buffer(bytes.collect()))
            })
        }
        None => outcomes.map(|it| format!("flags:{}", it.raised().unwrap_or_default())),
    }
}

/// The same for a call of the mapped form of `kernel`: the arguments of the first element that differs,
/// and its result in each. `None` if no output does.
pub(super) fn parting_element(
    kernel: &Kernel,
    arguments: &[Argument],
    outcomes: [&Outcome; 2],
    order: ByteOrder,
) -> Option<(Vec<Argument>, [String; 2])> {
    let at = |element: ScalarMode, bytes: &[u8], index: usize| {
        Value::from_bits(element, [from_bytes(element, bytes, order)[index]])
    };
    let outputs = |outcome| Outcome::buffers(outcome).iter().rev().map(|buffer| buffer.bytes());
    let mut results =
        kernel.results().iter().rev().zip(outputs(outcomes[0]).zip(outputs(outcomes[1])));
    let (ty, (a, b)) = results.find(|(_, (a, b))| a != b)?;
    let index = first_difference(a, b) / ty.element().size() as usize;
    let inputs = kernel.params().iter().zip(arguments).map(|(param, argument)| match argument {
        Argument::Buffer(bytes) => at(param.ty().element(), bytes, index).into(),
        uniform => uniform.clone(),
    });
    Some((inputs.collect(), [a, b].map(|bytes| shown(&at(ty.element(), bytes, index)))))
}
