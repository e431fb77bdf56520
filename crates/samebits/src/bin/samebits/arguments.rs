//! Reading a kernel's arguments from words.

use std::ffi::OsString;
use std::fs::File;

use anyhow::{Context, Result, anyhow, bail, ensure};
use samebits::graph::Param;
use samebits::interp::{Argument, Value};
use samebits::types::{BOOL, ScalarMode};

use crate::source::read_limited;

/// Puts a space before a word like `-1.5` or `-inf`, so that it is not taken for an option.
pub fn shield_negative_number(word: OsString) -> OsString {
    let is_number = |rest: &str| {
        rest.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            || rest.starts_with("inf")
            || rest.starts_with("nan")
    };
    match word.to_str() {
        Some(text) if text.strip_prefix('-').is_some_and(is_number) => format!(" {text}").into(),
        _ => word,
    }
}

/// One argument for each parameter. Buffers may have `limit` bytes in all.
pub fn parse<'a>(
    params: &[Param],
    words: impl IntoIterator<Item = &'a str>,
    mut limit: usize,
) -> Result<Vec<Argument>> {
    let words: Vec<&str> = words.into_iter().map(str::trim_start).collect();
    if words.len() != params.len() {
        let wanted: Vec<String> =
            params.iter().map(|param| format!("{}: {}", param.name(), param.ty())).collect();
        bail!("expected {} arguments ({}), found {}", params.len(), wanted.join(", "), words.len());
    }
    let mut arguments = Vec::with_capacity(params.len());
    for (param, word) in params.iter().zip(words) {
        let element = param.ty().element();
        let argument = match word.strip_prefix("alias:") {
            _ if element.pointer().is_none() => word
                .split(',')
                .map(|lane| bits(element, lane))
                .collect::<Result<Vec<_>>>()
                .map(|lanes| Value::from_bits(element, lanes).into()),
            Some(place) => alias(place, params, &arguments),
            None => buffer(word, limit).inspect(|bytes| limit -= bytes.len()).map(Argument::Buffer),
        };
        arguments.push(
            argument
                .with_context(|| format!("bad argument for `{}: {}`", param.name(), param.ty()))?,
        );
    }
    Ok(arguments)
}

/// The digits of a bit pattern, which is hex with no point and no `p`.
pub fn hex_digits(word: &str) -> Option<&str> {
    let digits = word.strip_prefix("0x").or(word.strip_prefix("0X"))?;
    (!digits.is_empty() && digits.chars().all(|c| c.is_ascii_hexdigit() || c == '_'))
        .then_some(digits)
}

/// A number or a bit pattern.
pub fn bits(element: ScalarMode, word: &str) -> Result<u64> {
    if let Some(digits) = hex_digits(word) {
        let bits = u64::from_str_radix(&digits.replace('_', ""), 16)
            .ok()
            .filter(|&bits| bits <= element.mask());
        return bits.with_context(|| format!("`{word}` has more bits than {element}"));
    }
    let is_negated_pattern =
        element.float().is_some() && word.strip_prefix(['-', '+']).and_then(hex_digits).is_some();
    ensure!(!is_negated_pattern, "a bit pattern has no sign; for a number, write `{word}p0`");
    match word {
        "0" | "1" if element == BOOL => Ok((word == "1").into()),
        _ => samebits::text::parse_literal(element, word)
            .map_err(|error| anyhow!("{}", error.message())),
    }
}

fn buffer(word: &str, limit: usize) -> Result<Vec<u8>> {
    let too_large = || anyhow!("the buffers are over the limit of bytes; `--max-memory` raises it");
    let bytes = if let Some(digits) = word.strip_prefix("hex:") {
        let nibbles = digits
            .chars()
            .map(|c| c.to_digit(16).with_context(|| format!("{c:?} is not a hex digit")))
            .collect::<Result<Vec<_>>>()?;
        ensure!(
            nibbles.len() % 2 == 0,
            "`hex:` takes two digits for each byte, and here there are {}",
            nibbles.len()
        );
        nibbles.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect()
    } else if let Some(size) = word.strip_prefix("zero:") {
        let size: u128 = size
            .parse()
            .with_context(|| format!("`zero:` takes a number of bytes, not `{size}`"))?;
        vec![0; usize::try_from(size).ok().filter(|&size| size <= limit).ok_or_else(too_large)?]
    } else if let Some(path) = word.strip_prefix('@') {
        File::open(path)
            .and_then(|file| read_limited(file, limit))
            .with_context(|| format!("cannot read {path}"))?
    } else {
        bail!("a buffer is `hex:0011aabb`, `zero:16`, `@path` or `alias:NAME+OFFSET`");
    };
    if bytes.len() > limit { Err(too_large()) } else { Ok(bytes) }
}

/// The parameters that were given a buffer of their own, in the order of an outcome's buffers.
pub fn buffer_params<'a>(
    params: &'a [Param],
    arguments: &[Argument],
) -> impl Iterator<Item = &'a Param> {
    params
        .iter()
        .zip(arguments)
        .filter(|(_, argument)| matches!(argument, Argument::Buffer(_)))
        .map(|(param, _)| param)
}

fn alias(place: &str, params: &[Param], before: &[Argument]) -> Result<Argument> {
    let (name, offset) = place.split_once('+').unwrap_or((place, "0"));
    let buffer = buffer_params(params, before).position(|param| param.name() == name);
    let buffer = buffer.with_context(|| format!("no buffer was passed for `{name}` before it"))?;
    Ok(Argument::Alias {
        buffer,
        offset: offset.parse().with_context(|| format!("`{offset}` is not an offset"))?,
    })
}
