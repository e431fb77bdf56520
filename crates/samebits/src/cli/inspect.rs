//! `samebits inspect`.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, json};

use crate::check::arguments::parse_encoded;
use crate::fpenv::{DenormalMode, Encoding, FloatRules, FpEnv};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Options {
    /// A float type of the text format, or f80, d32bid, d64bid, d128bid, d32dpd, d64dpd or d128dpd
    #[arg(value_name = "TYPE")]
    encoding: Encoding,
    /// A number, or a bit pattern (0x7fc00000)
    value: String,
    /// The mode that a binary format is canonicalized in
    #[arg(long, value_name = "OUT,IN", default_value = "ieee,ieee")]
    denormal: DenormalMode,
    /// Canonicalize NaNs as this target does
    #[arg(long, value_name = "T")]
    target: Option<Target>,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let (encoding, word) = (options.encoding, options.value.trim());
    ensure!(
        !options.denormal.is_dynamic(),
        "the run-time denormal mode cannot itself be `dynamic`"
    );
    let bits = parse_encoded(encoding, word).with_context(|| format!("bad value `{word}`"))?;
    let rules = options.target.as_ref().map_or(FloatRules::GENERIC, Target::rules);
    let found = encoding.inspect(bits, FpEnv::new(options.denormal, rules));
    let pattern =
        |bits: u128| format!("0x{bits:0digits$x}", digits = encoding.bit_size() as usize / 4);
    let fields = found.fields.iter().map(|&(name, bits)| (name, format!("{bits:#x}")));
    if options.json {
        let fields: Map<_, _> = fields.map(|(name, bits)| (name.to_owned(), bits.into())).collect();
        let flags: Vec<String> = found.raised.iter().map(|flag| flag.to_string()).collect();
        let report = json!({
            "type": encoding.name(), "bits": pattern(bits), "fields": fields, "class": found.class, "value": found.value,
            "canonical": pattern(found.canonical), "is_canonical": found.canonical == bits, "flags": flags,
        });
        return Ok(writeln!(out, "{report:#}")?);
    }
    let raised =
        if found.raised.is_empty() { String::new() } else { format!(", raising {}", found.raised) };
    let summary = [
        ("class", found.class),
        ("value", found.value),
        ("canonical", pattern(found.canonical) + &raised),
    ];
    for (name, text) in [("bits", pattern(bits))].into_iter().chain(fields).chain(summary) {
        writeln!(out, "{:13}{text}", format!("{name}:"))?;
    }
    Ok(())
}
