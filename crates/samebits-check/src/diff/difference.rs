//! An input on which two functions differ, explained.

use std::fmt;

use samebits_fpenv::DenormalMode;
use samebits_graph::Param;
use samebits_interp::{Argument, Outcome, Value};
use samebits_llvm::{ArgumentState, Output};

use super::Side;
use super::side::Trial;
use super::side::{Pair, Parts, Prepared, is_set};
use crate::arguments::{buffer_params, word};

/// The most bytes of a buffer that an explanation shows.
const SHOWN_BYTES: usize = 32;
/// The most elements and calls that it shows of those that differ.
const SHOWN_EFFECTS: usize = 4;
/// The same for the elements of an array. Any vector is shown whole.
const SHOWN_ELEMENTS: usize = 16;
const UNDEFINED: &str = "undefined behaviour";

/// What one function did on one call.
#[derive(Clone, Debug, Default)]
pub struct Behaviour {
    outcome: Option<Outcome>,
    text: String,
}

/// An input on which two functions differ. It prints with the mode and both results.
#[derive(Clone, Debug, Default)]
pub struct Difference {
    arguments: Vec<Argument>,
    /// The state of each lane of each argument. It is empty unless a trial gave them states.
    states: Vec<Value>,
    params: [Vec<Param>; 2],
    modes: [String; 2],
    denormal: Option<DenormalMode>,
    vscale: Option<u32>,
    behaviours: [Behaviour; 2],
    /// What the setting adds to the arguments.
    remarks: Vec<String>,
    note: Option<String>,
}

/// Bits and numbers, as `run` shows them. `states` has an [`ArgumentState`] for each lane, or `true`
/// where it is poison.
fn shown(value: &Value, is_array: bool, states: Option<&Value>) -> String {
    let word = |state: u64| match state {
        _ if state == ArgumentState::Defined as u64 => None,
        _ if state == ArgumentState::Undef as u64 => Some("undef"),
        _ => Some("poison"),
    };
    let words: Vec<_> =
        states.map_or(vec![None; value.bits().len()], |lanes| lanes.bits().map(word).collect());
    if words.len() > SHOWN_ELEMENTS && is_array {
        let first = Value::from_bits(value.element(), value.bits().take(SHOWN_ELEMENTS));
        return format!(
            "{}{:?} that starts {}",
            value.element(),
            value.lengths(),
            shown(&first, false, None)
        );
    }
    if let Some(word) =
        words.first().copied().flatten().filter(|_| words.iter().all(|word| *word == words[0]))
    {
        return word.into();
    }
    if states.is_none() {
        return format!("{value:#x} ({value:#})");
    }
    let with_words = |text: String| {
        let lanes = text.split(',').zip(&words).map(|(lane, word)| word.unwrap_or(lane));
        lanes.collect::<Vec<_>>().join(",")
    };
    format!("{} ({})", with_words(format!("{value:x}")), with_words(value.to_string()))
}

/// The result at `index`, and the bits of it that may be otherwise.
fn shown_result(parts: &Parts<'_, Value>, index: usize) -> String {
    let text = shown(&parts.values[index], false, parts.poison.get(index));
    let (Some(nondet), Some(of_nan)) = (parts.nondet.get(index), parts.nan_bits.get(index)) else {
        return text;
    };
    let free =
        Value::from_bits(nondet.element(), nondet.bits().zip(of_nan.bits()).map(|(x, y)| x | y));
    match is_set(&free) && text != "poison" {
        true if free.bits().all(|bits| bits == free.element().mask()) => "any value".into(),
        true => format!("{text} apart from the bits {free:x}"),
        false => text,
    }
}

fn shown_bytes(bytes: &[u8], start: usize) -> String {
    let end = bytes.len().min(start + SHOWN_BYTES);
    format!(
        "{}{}",
        Argument::Buffer(bytes[start..end].to_vec()),
        if end < bytes.len() { "…" } else { "" }
    )
}

/// What a function of LLVM IR left in its buffers and what it called, where that is not what `other` did.
fn shown_effects(outputs: &[Output], parts: &Parts<'_, Value>, other: &Outcome) -> Vec<String> {
    let (count, others) = (parts.values.len(), other.results());
    let differs = |&(at, _): &(usize, &Output)| {
        parts.values[at].bits().ne(others[at].bits())
            || parts.poison.get(at).map(is_set) != others.get(count + at).map(is_set)
    };
    let mut is_made = true;
    let mut effects = Vec::from_iter(
        outputs
            .iter()
            .enumerate()
            .filter_map(|(at, output)| {
                if let Output::Call(_) = output {
                    is_made = is_set(&parts.values[at]);
                }
                Some(match output {
                    _ if !differs(&(at, output)) => return None,
                    Output::Element(buffer, index) => {
                        format!("{buffer}[{index}] = {}", shown_result(parts, at))
                    }
                    Output::Call(call) if is_made => {
                        format!("{call} has place {} among the calls", parts.values[at])
                    }
                    Output::Seen(call, buffer, index) if is_made => {
                        format!("{buffer}[{index}] = {} at {call}", shown_result(parts, at))
                    }
                    Output::Call(call) => format!("{call} is not made"),
                    Output::Argument(call, number) if is_made => {
                        format!("argument {number} of {call} is {}", shown_result(parts, at))
                    }
                    _ => return None,
                })
            })
            .take(SHOWN_EFFECTS + 1),
    );
    effects.iter_mut().skip(SHOWN_EFFECTS).for_each(|it| *it = "…".into());
    effects
}

impl Behaviour {
    /// `other` is what the other function did, and `chosen` has the choices that were made.
    fn new(
        function: &Prepared<'_>,
        arguments: &[Argument],
        outcome: &Outcome,
        other: Option<&Outcome>,
        chosen: &[bool],
    ) -> Self {
        let parts = function.parts(outcome.results());
        let item = |(index, own): (usize, &Value)| {
            if !function.plain.results()[index].is_array() || own.bits().len() <= SHOWN_ELEMENTS {
                return shown_result(&parts, index);
            }
            let other = other.map(|it| it.results()[index].bits());
            match other
                .and_then(|other| own.bits().zip(other).enumerate().find(|(_, (a, b))| a != b))
            {
                Some((at, (bits, _))) => format!(
                    "{} at element {at}",
                    shown(&Value::from_bits(own.element(), [bits]), false, None)
                ),
                None => shown(own, true, None),
            }
        };
        let outputs = function.function.map_or(&[][..], |it| it.outputs());
        let is_result =
            |it: &(usize, &Value)| outputs.get(it.0).is_none_or(|it| *it == Output::Result);
        let mut items: Vec<String> =
            parts.values.iter().enumerate().filter(is_result).map(item).collect();
        items.extend(other.into_iter().flat_map(|other| shown_effects(outputs, &parts, other)));
        let names = buffer_params(function.plain.params(), arguments).map(Param::name);
        for ((name, own), other) in
            names.zip(outcome.buffers()).zip(other.map_or(&[][..], Outcome::buffers))
        {
            if own != other {
                let start =
                    own.bytes().iter().zip(other.bytes()).take_while(|(x, y)| x == y).count();
                items.push(format!("{name}+{start} {}", shown_bytes(own.bytes(), start)));
            }
        }
        let flags = outcome.raised().filter(|_| function.plain.attributes().is_strict());
        items.extend(flags.map(|raised| format!("flags:{raised}")));
        let mut text = match () {
            () if parts.is_undefined() => UNDEFINED.into(),
            () if items.is_empty() => "returns".into(),
            () => items.join(", "),
        };
        let choices = function.choices().iter().zip(chosen).zip(parts.matters);
        let seconds = choices.filter(|&((_, &is_second), matters)| is_second && is_set(matters));
        for (joint, ((choice, _), _)) in
            [", if"].into_iter().chain(std::iter::repeat(" and")).zip(seconds)
        {
            text += &format!("{joint} {choice}");
        }
        let buffers = outcome.buffers().iter().map(|buffer| buffer.bytes().to_vec());
        let is_defined = !parts.is_undefined() && !parts.poison.iter().any(is_set);
        Self {
            outcome: is_defined.then(|| Outcome::new(parts.values.to_vec(), buffers, flags)),
            text,
        }
    }

    /// Its results and buffers, unless it failed, gave poison or had undefined behaviour.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }
}

impl fmt::Display for Behaviour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Difference {
    /// `a` was run with its first choices, and `b` with `choices_of_b`.
    pub(super) fn new(
        pair: &Pair<'_>,
        arguments: &[Argument],
        a: &Outcome,
        b: &Result<Outcome, samebits_interp::Error>,
        choices_of_b: &[bool],
    ) -> Self {
        let mut of_a = Behaviour::new(&pair.a, arguments, a, b.as_ref().ok(), &[]);
        if pair.a.parts(a.results()).matters.iter().any(is_set) {
            of_a.text += ", and no other choice matches B either";
        }
        let mut of_b = match b {
            Ok(b) => Behaviour::new(&pair.b, arguments, b, Some(a), choices_of_b),
            Err(error) => Behaviour { outcome: None, text: format!("fails: {error}") },
        };
        if b.as_ref().is_ok_and(|b| pair.b.parts(b.results()).is_undefined()) {
            let vscale = pair.machine.vscale();
            let lanes =
                Vec::from_iter(pair.b.choice_lanes(vscale).into_iter().map(|it| choices_of_b[it]));
            let line =
                pair.b.undefined_line(&pair.b.arguments(arguments, &lanes, vscale), &pair.machine);
            line.into_iter().for_each(|line| {
                of_b.text.insert_str(UNDEFINED.len(), &format!(" at line {line}"))
            });
        }
        let (arguments, rest) = arguments.split_at(pair.a.plain.params().len());
        let states = rest.iter().filter_map(|argument| match argument {
            Argument::Value(states) if pair.trial == Some(Trial::Arguments) => Some(states.clone()),
            _ => None,
        });
        let states: Vec<Value> = states.take(arguments.len()).collect();
        // A trial with well-defined arguments differs from a call only in what B drew.
        if pair.trial.is_some() && !states.iter().any(is_set) {
            of_b.text += ", for some bits of its NaNs, undefs and frozen poison";
        }
        Self {
            arguments: arguments.to_vec(),
            states,
            params: [&pair.a, &pair.b].map(|function| function.plain.params().to_vec()),
            modes: [&pair.a, &pair.b].map(|function| mode_of(function, pair.denormal)),
            denormal: pair.denormal,
            vscale: pair.vscale,
            behaviours: [of_a, of_b],
            remarks: pair
                .a
                .function
                .and_then(|it| it.setting())
                .map_or(Vec::new(), |it| it.remarks().collect()),
            note: None,
        }
    }

    /// One that no call shows.
    pub(super) fn of_flags(note: String) -> Box<Self> {
        Box::<Self>::default().noted(&note)
    }

    pub(super) fn noted(mut self: Box<Self>, note: &str) -> Box<Self> {
        self.note = Some(note.into());
        self
    }

    /// What else there is to know, such as that LLVM's optional flushing allows it.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// Whether a call shows it. None does if B only has a flag that A lacks, and then only the [note](Self::note) says anything.
    pub fn has_call(&self) -> bool {
        !self.modes[0].is_empty()
    }

    /// Whether both sides give results, and some differ in more than their signs.
    pub(super) fn is_beyond_signs(&self) -> bool {
        let magnitudes = |side: &Behaviour| {
            let magnitudes = |it: &Value| {
                Vec::from_iter(it.bits().map(|bits| {
                    it.element().float().map_or(bits, |format| format.with_sign(bits, false))
                }))
            };
            side.outcome().map(|it| Vec::from_iter(it.results().iter().map(magnitudes)))
        };
        magnitudes(&self.behaviours[0])
            .zip(magnitudes(&self.behaviours[1]))
            .is_some_and(|(a, b)| a != b)
    }

    /// The input, in A's types.
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    /// Whether no argument is poison or `undef`. In such a lane, [`arguments`](Self::arguments) has a
    /// value that plays no part.
    pub fn has_defined_arguments(&self) -> bool {
        !self.states.iter().any(is_set)
    }

    /// The run-time mode, if either function has one.
    pub fn denormal(&self) -> Option<DenormalMode> {
        self.denormal
    }

    /// The vector length, if either function depends on it.
    pub fn vscale(&self) -> Option<u32> {
        self.vscale
    }

    /// What one side did.
    pub fn behaviour(&self, side: Side) -> &Behaviour {
        &self.behaviours[side as usize]
    }

    /// The input for one side, as [`parse_arguments`](crate::arguments::parse_arguments) reads it.
    pub fn words(&self, side: Side) -> Vec<String> {
        let shortest = |argument: &Argument| match argument {
            Argument::Buffer(bytes) if bytes.iter().all(|&byte| byte == 0) => {
                format!("zero:{}", bytes.len())
            }
            _ => word(&self.params[side as usize], &self.arguments, argument),
        };
        self.arguments.iter().map(shortest).collect()
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.has_call() {
            return write!(f, "flags:  {}", self.note().unwrap_or_default());
        }
        let input = |(index, ((param, argument), word)): (usize, ((&Param, &Argument), String))| {
            match argument {
                Argument::Value(value) => {
                    format!(
                        "{} = {}",
                        param.name(),
                        shown(value, param.ty().is_array(), self.states.get(index))
                    )
                }
                Argument::Buffer(bytes) if word.starts_with("hex:") => {
                    format!("{} = {}", param.name(), shown_bytes(bytes, 0))
                }
                _ => format!("{} = {word}", param.name()),
            }
        };
        let inputs: Vec<String> = self.params[0]
            .iter()
            .zip(&self.arguments)
            .zip(self.words(Side::A))
            .enumerate()
            .map(input)
            .chain(self.remarks.iter().cloned())
            .collect();
        writeln!(
            f,
            "input:  {}",
            if inputs.is_empty() { "none".into() } else { inputs.join(", ") }
        )?;
        match &self.modes {
            [a, b] if a == b => writeln!(f, "mode:   {a}")?,
            [a, b] => writeln!(f, "mode:   {a} in A, and {b} in B")?,
        }
        if let Some(vscale) = self.vscale {
            writeln!(f, "vscale: {vscale}")?;
        }
        write!(f, "A:      {}\nB:      {}", self.behaviours[0], self.behaviours[1])?;
        self.note.iter().try_for_each(|note| write!(f, "\nnote:   {note}"))
    }
}

/// The denormal modes in force for `function`.
fn mode_of(function: &Prepared<'_>, run_time: Option<DenormalMode>) -> String {
    let stated = function.plain.attributes().denormals();
    let modes = stated.resolve(run_time.unwrap_or_default());
    let overrides = modes.overrides().map(|(format, mode)| format!(" ({format}: {mode})"));
    let origin = if stated.is_dynamic() { " at run time" } else { "" };
    format!("{}{}{origin}", modes.general(), overrides.collect::<String>())
}
