//! A target as a TOML file. `docs/targets.md` describes the keys.

use samebits_fpenv::{DenormalMode, FloatRules};
use samebits_graph::{Op, OpSet};
use samebits_source::{Fault, ParseError};
use samebits_types::{ScalarFloatMode, ScalarMode};
use toml_span::value::{Key, Table, Value};

use crate::field::{Field, expected, span_of};
use crate::{Architecture, Target};

fn table<'v, 'de>(value: &'v Value<'de>) -> Result<&'v Table<'de>, Fault> {
    value.as_table().ok_or_else(|| expected(value, "a table"))
}

fn unknown(key: &Key<'_>) -> Fault {
    span_of(key.span).fault(format!("there is no key `{}` here", key.name.escape_debug()))
}

/// The types that `key` lists, by their names or as groups.
fn types(key: &Key<'_>) -> Result<Vec<ScalarMode>, Fault> {
    let mut types = Vec::new();
    for word in key.name.split_whitespace() {
        let count = types.len();
        types.extend(ScalarMode::data_types().filter(|&ty| match word {
            "all" => true,
            "integers" => ty.int().is_some(),
            "floats" => ty.float().is_some(),
            "narrow-floats" => ty.float().is_some() && ty.size() < 4,
            name => ty.to_string() == name,
        }));
        if types.len() == count {
            let message = "expected types, or `all`, `integers`, `floats` or `narrow-floats`";
            return Err(span_of(key.span).fault(message));
        }
    }
    Ok(types)
}

/// Reads a file, in which `extends` may name what `parent` finds.
pub(crate) fn parse(
    text: &str,
    parent: &dyn Fn(&str) -> Option<Target>,
) -> Result<Target, ParseError> {
    samebits_source::check_size(text.as_bytes())?;
    let text = samebits_source::normalised(text);
    let root = toml_span::parse(&text).map_err(|error| {
        let end = |at: usize| {
            (at..text.len()).find(|&it| text.is_char_boundary(it)).unwrap_or(text.len())
        };
        span_of(toml_span::Span::new(end(error.span.start), end(error.span.end))).fault(error)
    });
    root.and_then(|root| read(table(&root)?, parent)).map_err(|fault| ParseError::new(&text, fault))
}

fn read(root: &Table<'_>, parent: &dyn Fn(&str) -> Option<Target>) -> Result<Target, Fault> {
    let mut target = match root.get("extends") {
        Some(name) => {
            let what = "a built-in target, as `samebits targets` lists them";
            parent(&String::read(name)?).ok_or_else(|| expected(name, what))?
        }
        None => Target::new(""),
    };
    let no_name = || samebits_source::Span::default().fault("a target needs a `name`");
    target = target.with_name(String::read(root.get("name").ok_or_else(no_name)?)?);
    // These two come first, since other keys adjust them.
    let mut entries: Vec<_> = root.iter().collect();
    entries.sort_by_key(|(key, _)| !matches!(&*key.name, "float-rules" | "ops"));
    for (key, value) in entries {
        let rules = target.rules();
        target = match &*key.name {
            "name" | "extends" => target,
            "registers" => target.with_registers(Field::read(value)?),
            "byte-order" => target.with_byte_order(Field::read(value)?),
            "float-rules" => target.with_rules(Field::read(value)?),
            "nan" => target.with_rules(rules.with_nan(Field::read(value)?)),
            "flush" => target.with_rules(rules.with_flush(Field::read(value)?)),
            "underflow" => target.with_rules(rules.with_underflow(Field::read(value)?)),
            "denormal-modes" => target.with_denormal_modes(&Vec::read(value)?),
            "vector-modes" | "ops" | "lacks" => by_type(target, &key.name, table(value)?)?,
            "architecture" => {
                let mut own = target.architecture().cloned().unwrap_or_else(Architecture::blank);
                for (key, value) in table(value)? {
                    own.set(&key.name, value)?.then_some(()).ok_or_else(|| unknown(key))?;
                }
                target.with_architecture(own)
            }
            _ => return Err(unknown(key)),
        };
    }
    Ok(target)
}

fn by_type(mut target: Target, section: &str, table: &Table<'_>) -> Result<Target, Fault> {
    for (key, value) in table {
        for ty in types(key)? {
            let (own, listed) =
                (target.ops(ty), || Vec::<Op>::read(value).map(|it| OpSet::of(&it)));
            target = match (section, ty.float()) {
                ("ops", _) => target.with_ops(ty, own | listed()?),
                ("lacks", _) if target.has_type(ty) => target.with_ops(ty, own - listed()?),
                ("lacks", _) => target,
                (_, Some(format)) => target.with_vector_mode(format, Field::read(value)?),
                (_, None) => {
                    return Err(span_of(key.span).fault("only a float has a denormal mode"));
                }
            };
        }
    }
    Ok(target)
}

impl Target {
    /// The text of a file that [`from_toml`](Self::from_toml) reads as this target.
    pub fn to_toml(&self) -> String {
        let (rules, arm) = (self.rules(), FloatRules::ARM);
        let base =
            if rules.flush_raises() == arm.flush_raises() { arm } else { FloatRules::GENERIC };
        let general = [
            ("name", Some(self.name().to_owned().write())),
            ("registers", Some(self.registers().write())),
            ("byte-order", self.byte_order().map(|order| order.write())),
            ("float-rules", Some(base.write())),
            ("nan", Some(rules.nan().write())),
            ("flush", Some(rules.flush().write())),
            ("underflow", Some(rules.underflow().write())),
            (
                "denormal-modes",
                self.denormal_modes().map(|it| Vec::<DenormalMode>::from(it).write()),
            ),
        ];
        let modes = ScalarFloatMode::ALL.iter();
        let modes = modes.filter_map(|&it| Some((it.to_string(), self.vector_mode(it)?.write())));
        let types: Vec<_> = ScalarMode::data_types().filter(|&ty| self.has_type(ty)).collect();
        let ops = types.chunk_by(|&a, &b| self.ops(a) == self.ops(b)).map(|alike| {
            let names = Vec::from_iter(alike.iter().map(ScalarMode::to_string)).join(" ");
            (names.write(), Vec::from_iter(self.ops(alike[0]).ops()).write())
        });
        let sections: [(_, Vec<(String, String)>); 4] = [
            ("", general.into_iter().filter_map(|it| Some((it.0.into(), it.1?))).collect()),
            ("\n[vector-modes]\n", modes.collect()),
            ("\n[ops]\n", ops.collect()),
            ("\n[architecture]\n", self.architecture().map_or(Vec::new(), Architecture::entries)),
        ];
        let mut text = String::new();
        for (heading, entries) in sections.into_iter().filter(|it| !it.1.is_empty()) {
            text += heading;
            text.extend(entries.iter().map(|(key, value)| format!("{key} = {value}\n")));
        }
        text
    }
}
