//! Seeded calls of a kernel that someone wrote, which may take counts and read whole buffers.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use samebits_fpenv::Float;
use samebits_graph::{Effect, Kernel, Param};
use samebits_interp::{Argument, ErrorKind, Reference, Value};
use samebits_types::{ByteOrder, ScalarMode, U8};

use crate::generate::Inputs;
use crate::generate::inputs::{MOST_ELEMENTS, has_huge_array};
use samebits_interp::bytes::to_bytes;

/// The calls of a kernel of values, and of one with buffers.
const CALLS: [usize; 2] = [192, 48];
/// A call gets the first of these sizes of buffer that it stays inside.
const BUFFER_BYTES: [usize; 4] = [1 << 8, 1 << 12, 1 << 16, 1 << 20];
/// Past this many bytes of buffers, or calls that take too long, no more calls are made up.
const MOST_BYTES: usize = 1 << 22;
const MOST_LONG_CALLS: usize = 8;

/// Edge cases show how an operation is compiled. But a NaN or an infinity swallows a whole sum, and a
/// huge count is out of bounds, so other calls have ordinary numbers.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Edges,
    Ordinary,
    /// Ordinary integers, and floats that are edge cases.
    Mixed,
}

struct Source {
    inputs: Inputs,
    rng: Xoshiro256PlusPlus,
    /// What the kernel loads, and in which order.
    loaded: Vec<(ScalarMode, ByteOrder)>,
}

impl Source {
    fn bits(&mut self, element: ScalarMode, style: Style) -> u64 {
        match (element.float(), style) {
            (_, Style::Edges) | (Some(_), Style::Mixed) => self.inputs.bits(element),
            (Some(format), _) => {
                let scale = f64::from(self.rng.random_range(-4..=4)).exp2();
                Float::from_f64(format, self.rng.random_range(-1.0..1.0) * scale).bits()
            }
            (None, _) => {
                let most = [4, 20, 70, 300][self.rng.random_range(0..4)];
                self.rng.random_range(0..=most) & element.mask()
            }
        }
    }

    fn argument(&mut self, param: &Param, style: Style, vscale: u32, size: usize) -> Argument {
        let (ty, element) = (param.ty(), param.ty().element());
        if element.pointer().is_some() {
            let (element, order) =
                *self.loaded.choose(&mut self.rng).unwrap_or(&(U8.into(), ByteOrder::Little));
            let lanes = (0..size / element.size() as usize).map(|_| self.bits(element, style));
            return Argument::Buffer(to_bytes(element, lanes, order));
        }
        let lane = |_| match self.bits(element, style) {
            bits if param.bounds().is_none_or(|bounds| bounds.contains(bits)) => bits,
            _ => self.inputs.lane(param),
        };
        Value::from_bits(element, (0..ty.lanes_at(vscale)).map(lane)).into()
    }
}

/// Calls that `engine`, which runs `kernel` at `vscale`, has an answer for. Their buffers have room for
/// `slack` times what they need.
pub(super) fn seeded(
    kernel: &Kernel,
    engine: &mut Reference<'_>,
    vscale: u32,
    slack: usize,
) -> Vec<Vec<Argument>> {
    let own_order = kernel.attributes().layout().byte_order();
    let loaded = kernel.body().walk().filter_map(|statement| match statement.effect() {
        Effect::Load(load) => {
            Some((kernel[load.result].ty().element(), load.access.order().or(own_order)?))
        }
        _ => None,
    });
    let (inputs, rng) = (Inputs::new(vscale.into()), Xoshiro256PlusPlus::seed_from_u64(0));
    let mut source = Source { inputs, rng, loaded: loaded.collect() };
    let is_pointer = |param: &&Param| param.ty().element().pointer().is_some();
    let pointers = kernel.params().iter().filter(is_pointer).count();
    if has_huge_array(kernel) {
        return Vec::new();
    }
    let count = if kernel.params().is_empty() { 1 } else { CALLS[pointers.min(1)] };

    let (mut calls, mut bytes, mut long_calls) = (Vec::new(), 0, 0);
    for style in [Style::Ordinary, Style::Edges, Style::Mixed].into_iter().cycle().take(count) {
        // Only an edge case makes a count huge, so those calls are the ones to give up.
        let style = if style == Style::Edges && long_calls >= MOST_LONG_CALLS / 2 {
            Style::Mixed
        } else {
            style
        };
        let params = kernel.params();
        let lengths = source.inputs.lengths(kernel, MOST_ELEMENTS >> (2 * long_calls));
        let argument = |it: &Param| match it.ty().is_array() {
            true => source.inputs.array(it, &lengths).into(),
            false => source.argument(it, style, vscale, 0),
        };
        let mut call: Vec<Argument> = params.iter().map(argument).collect();
        let size = |it: &Argument| {
            if let Argument::Value(it) = it {
                it.bits().len() * it.element().size() as usize
            } else {
                0
            }
        };
        bytes += if kernel.has_arrays() { call.iter().map(size).sum() } else { 0 };
        let mut fill = |call: &mut Vec<Argument>, size: usize| {
            for (argument, param) in call.iter_mut().zip(params).filter(|(_, it)| is_pointer(it)) {
                *argument = source.argument(param, style, vscale, size);
            }
        };
        // A huge count would only find the end of each larger buffer.
        let sizes = match style {
            _ if pointers == 0 => 1,
            Style::Edges => 2,
            _ => BUFFER_BYTES.len(),
        };
        for size in BUFFER_BYTES.into_iter().take(sizes) {
            fill(&mut call, size);
            match engine.call(&call).map_err(|error| error.kind()) {
                Ok(_) if slack > 1 => fill(&mut call, size * slack),
                Ok(_) => {}
                Err(ErrorKind::Limit) => {
                    long_calls += 1;
                    break;
                }
                Err(_) => continue,
            }
            bytes += size * pointers;
            calls.push(call);
            break;
        }
        if bytes > MOST_BYTES || long_calls >= MOST_LONG_CALLS {
            break;
        }
    }
    calls
}
