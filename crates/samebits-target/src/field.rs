//! The values of a target file.

use samebits_fpenv::{DenormalMode, FloatRules, NanRule, Tininess};
use samebits_graph::{Op, OpSet};
use samebits_source::{At, Fault, Span};
use samebits_types::ByteOrder;
use samebits_vector::Registers;
use toml_span::Value;

pub(crate) fn span_of(span: toml_span::Span) -> Span {
    Span { start: span.start, end: span.end }
}

pub(crate) fn expected(value: &Value<'_>, what: &str) -> Fault {
    span_of(value.span).fault(format!("expected {what}"))
}

/// Advice to write whichever of `choices` is nearest to `word`, or nothing if none is near.
pub(crate) fn suggestion<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let word = word.chars().take(64).collect::<String>().to_lowercase();
    let scored = choices.into_iter().map(|it| (strsim::jaro_winkler(&word, it), it));
    let best = scored.filter(|it| it.0 > 0.75).reduce(|a, b| if b.0 > a.0 { b } else { a });
    best.map_or(String::new(), |it| format!("; did you mean `{}`?", it.1))
}

/// The fault of a `word` that is none of `choices`.
pub(crate) fn unknown(span: toml_span::Span, what: &str, word: &str, choices: &[&str]) -> Fault {
    let advice = match suggestion(word, choices.iter().copied()) {
        none if none.is_empty() => format!("; the choices are {}", choices.join(", ")),
        advice => advice,
    };
    span_of(span).fault(format!("there is no {what} `{}`{advice}", word.escape_debug()))
}

/// What data sheets call some ops.
const OTHER_NAMES: [(&str, Op); 8] = [
    ("rcp", Op::RcpEstimate),
    ("recip", Op::RcpEstimate),
    ("reciprocal", Op::RcpEstimate),
    ("rsq", Op::RsqrtEstimate),
    ("ex2", Op::Exp2),
    ("lg2", Op::Log2),
    ("gt", Op::Lt),
    ("ge", Op::Le),
];

/// The one of `ops` that is called `name`.
pub(crate) fn op_named(span: toml_span::Span, name: &str, ops: OpSet) -> Result<Op, Fault> {
    Op::from_name(name).filter(|&op| ops.has(op)).ok_or_else(|| {
        let other = OTHER_NAMES.iter().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1);
        match other.or_else(|| ops.ops().find(|op| op.symbol() == Some(name))) {
            Some(op) => {
                span_of(span).fault(format!("there is no op `{name}`; did you mean `{op}`?"))
            }
            None => unknown(span, "op", name, &Vec::from_iter(ops.ops().map(Op::name))),
        }
    })
}

/// What can stand after the `=` of a key.
pub(crate) trait Field: Sized {
    fn read(value: &Value<'_>) -> Result<Self, Fault>;
    fn write(&self) -> String;
}

macro_rules! fields {
    ($($ty:ty: |$value:ident| $read:expr, |$own:ident| $write:expr;)*) => {$(
        impl Field for $ty {
            fn read($value: &Value<'_>) -> Result<Self, Fault> {
                $read
            }

            fn write(&self) -> String {
                let $own = self;
                $write
            }
        }
    )*};
}

fn escaped(c: char) -> String {
    match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04x}", c as u32),
        _ => c.into(),
    }
}

fields! {
    String: |it| it.as_str().map(String::from).ok_or_else(|| expected(it, "a string")),
        |it| format!("\"{}\"", it.chars().map(escaped).collect::<String>());
    bool: |it| it.as_bool().ok_or_else(|| expected(it, "`true` or `false`")), |it| it.to_string();
    u32: |it| it.as_integer().and_then(|it| it.try_into().ok()).ok_or_else(|| expected(it, "a number")),
        |it| it.to_string();
    ByteOrder: |it| String::read(it)?.parse().at(span_of(it.span)), |it| it.to_string().write();
    DenormalMode: |it| String::read(it)?.parse().at(span_of(it.span)), |it| it.to_string().write();
    f64: |it| it.as_float().or(it.as_integer().map(|it| it as f64)).ok_or_else(|| expected(it, "a number")),
        |it| format!("{it:?}");
    Op: |it| op_named(it.span, &String::read(it)?, OpSet::all()), |it| it.to_string().write();
    Registers: |it| match it.as_str() {
        Some("none") => Ok(Self::Scalar),
        Some("scalable") => Ok(Self::Scalable),
        _ => u32::read(it).ok().filter(|bits| (32..=32768).contains(bits) && bits % 32 == 0).map(Self::Fixed)
            .ok_or_else(|| expected(it, r#"a multiple of 32 bits up to 32768, "scalable" or "none""#)),
    }, |it| match it {
        Self::Fixed(bits) => bits.write(),
        Self::Scalable => r#""scalable""#.into(),
        _ => r#""none""#.into(),
    };
}

/// The most items that a line of a list has.
const PER_LINE: usize = 8;

impl<T: Field> Field for Vec<T> {
    fn read(value: &Value<'_>) -> Result<Self, Fault> {
        value.as_array().ok_or_else(|| expected(value, "a list"))?.iter().map(T::read).collect()
    }

    fn write(&self) -> String {
        let items = Vec::from_iter(self.iter().map(T::write));
        if items.len() <= PER_LINE {
            return format!("[{}]", items.join(", "));
        }
        let lines = items.chunks(PER_LINE).map(|line| format!("    {},\n", line.join(", ")));
        format!("[\n{}]", String::from_iter(lines))
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    fn read(value: &Value<'_>) -> Result<Self, Fault> {
        Vec::read(value)?.try_into().map_err(|_| expected(value, &format!("a list of {N}")))
    }

    fn write(&self) -> String {
        format!("[{}]", self.each_ref().map(T::write).join(", "))
    }
}

/// Makes a field of a type whose values have names.
macro_rules! named {
    ($ty:ty: $($name:literal $value:ident),*) => {
        impl $crate::field::Field for $ty {
            fn read(value: &toml_span::Value<'_>) -> Result<Self, samebits_source::Fault> {
                match value.as_str() {
                    $(Some($name) => Ok(Self::$value),)*
                    Some(word) => Err($crate::field::unknown(value.span, "value", word, &[$($name),*])),
                    _ => Err($crate::field::expected(value, concat!("one of", $(" \"", $name, "\""),*))),
                }
            }

            fn write(&self) -> String {
                let name = [$(($name, Self::$value)),*].into_iter().find(|it| it.1 == *self);
                format!("{:?}", name.expect("each value that is written has a name").0)
            }
        }
    };
}

pub(crate) use named;

named!(FloatRules: "generic" GENERIC, "x86" X86, "arm" ARM, "riscv" RISCV, "s390x" S390X);
named!(Tininess: "before-rounding" BeforeRounding, "after-rounding" AfterRounding, "subnormal" Subnormal);
named!(NanRule: "fixed" Fixed, "first-operand" FirstOperand, "x86" X86, "arm" Arm, "s390x" S390x, "default" DefaultNan);
