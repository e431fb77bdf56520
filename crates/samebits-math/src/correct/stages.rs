//! The stages of a correctly rounded function, each as a kernel of its own, so that they can be measured.
//!
//! Results alone say little about either: a bound that is a little too small, or a fault in the slow path, shows
//! on only one input in millions.

use samebits_fpenv::DenormalModes;
use samebits_graph::{Graph, Kernel, MathFunction};
use samebits_types::{F64, I32, ScalarFloatMode};

use super::{Instance, general, inline};
use crate::Hardware;
use crate::kit::primitives::power_of_two;
use crate::kit::slow::float::{Scaled, Unpacked};

/// The function as it is lowered, with all of its stages.
pub fn whole(function: MathFunction, format: ScalarFloatMode, hardware: Hardware) -> Kernel {
    let (instance, graph) = (Instance::correct(function, format, hardware), Graph::new("whole"));
    let result = instance.lower(&general::params(instance, &graph, format.into()), true);
    graph.finish(result.as_slice()).expect("it takes these operands")
}

/// The slow path's value before it is rounded, as an `i32` exponent and then several f64. Their exact sum times
/// 2^exponent is the value, but for its sign. It means nothing where the general [`fast_path`] has no bound.
pub fn slow_value(function: MathFunction, format: ScalarFloatMode, hardware: Hardware) -> Kernel {
    let (instance, graph) =
        (Instance::correct(function, format, hardware), Graph::new("slow_value"));
    let m = general::multiword(instance, &graph);
    let operands = general::params(instance, &graph, format.into());
    let words = operands.iter().map(|x| Unpacked::new(m, format, x.to_bits().cast(m.word)));
    let Scaled { value, exponent, .. } = (instance.definition().slow)(m, &Vec::from_iter(words));
    let weights = (0..).map(|index| power_of_two(-index * m.limb_bits() as i32));
    let terms = value.limbs.iter().zip(weights).map(|(limb, weight)| limb.cast(F64) * weight);
    graph
        .finish(&Vec::from_iter([exponent.cast(I32)].into_iter().chain(terms)))
        .expect("it is a kernel")
}

/// The function, by way of the slow path for every argument that has no special value.
pub fn slow_path(function: MathFunction, format: ScalarFloatMode, hardware: Hardware) -> Kernel {
    let (instance, graph) =
        (Instance::correct(function, format, hardware), Graph::new("slow_path"));
    let operands = general::params(instance, &graph, format.into());
    let call = general::subroutine(instance, DenormalModes::default(), true).call(&operands, None);
    call.and_then(|call| graph.finish(&[call])).expect("it takes these operands")
}

/// Whether the function, as it is lowered, takes the slow path for these arguments.
pub fn is_slow(function: MathFunction, format: ScalarFloatMode, hardware: Hardware) -> Kernel {
    let (instance, graph) = (Instance::correct(function, format, hardware), Graph::new("is_slow"));
    let operands = general::params(instance, &graph, format.into());
    let is_slow =
        inline::stage(instance, &operands).1 & general::stage(instance, &operands, false).1;
    graph.finish(&[is_slow]).expect("it is straight-line code")
}

/// The fast path's estimate, as `(high, low, bound, exponent)`: three f64 and an `i32`. The claim is that the true
/// value over 2^`exponent` is within `bound` of `high + low`. The bound is infinite where the estimate is not used.
///
/// The estimate is that of the subroutine for unusual arguments if `is_general`, and else that of the inline code.
pub fn fast_path(
    function: MathFunction,
    format: ScalarFloatMode,
    hardware: Hardware,
    is_general: bool,
) -> Kernel {
    let (instance, graph) =
        (Instance::correct(function, format, hardware), Graph::new("fast_path"));
    let operands = general::params(instance, &graph, format.into());
    let (w, estimate) = if is_general {
        general::estimate(instance, &operands)
    } else {
        inline::estimate(instance, &operands)
    };
    let specials = estimate.specials.iter().map(|&(condition, _)| condition);
    // The inline estimate of a small argument is that argument, with a bound that underflows.
    let unused = specials
        .chain(instance.is_kept(operands[0]))
        .chain((!is_general).then(|| w.p.is_marked(estimate.unusual)));
    let is_unused = unused.reduce(|a, b| a | b).expect("there is NaN or an unusual argument");

    let ((value, error), working) = (estimate.approximation.as_double(), w.p.format);
    let [high, low] = [value.high, value.low]
        .map(|it| estimate.sign.map_or(it, |sign| w.p.flipped(it, sign)).cast(F64));
    let bound = is_unused.select(f64::INFINITY, error.size.cast(F64) * error.factor);
    let exponent = match estimate.scale {
        Some(scale) => {
            (scale.bitcast(working.bits_type().signed()) >> working.fraction_bits()).cast(I32)
        }
        None => graph.constant(I32, 0),
    };
    graph.finish(&[high, low, bound, exponent]).expect("it is straight-line code")
}
