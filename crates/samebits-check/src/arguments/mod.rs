//! Arguments as words: `1.5`, `0x7fc00000`, `1,2,3,4`, `1,2/3,4`, `hex:0011aabb`, `zero:16`, `alias:src+4`.

mod array;
mod number;

use samebits_graph::Param;
use samebits_interp::{Argument, Value, check_room};
use samebits_types::{ScalarMode, Type, U64};

pub use number::{parse_encoded, parse_scalar};

use crate::Error;

/// Reads the bytes of a buffer that is written `@path`, up to a limit.
type ReadFile<'a> = &'a dyn Fn(&str, usize) -> std::io::Result<Vec<u8>>;

/// Reads an array of some element that is written `@path`, up to a limit in bytes.
type ReadArray<'a> = &'a dyn Fn(&str, ScalarMode, usize) -> std::io::Result<Value>;

fn no_arrays(_: &str, _: ScalarMode, _: usize) -> std::io::Result<Value> {
    Err(std::io::Error::other("an array cannot come from a file here"))
}

/// One argument for each parameter. Buffers may have `limit` bytes in all, and `read_file` is asked
/// for no more than is left of that. Each array may have `limit` bytes.
pub fn parse_arguments(
    params: &[Param],
    words: &[&str],
    limit: usize,
    read_file: ReadFile<'_>,
) -> Result<Vec<Argument>, Error> {
    parse_call(params, words, false, limit, read_file, &no_arrays)
}

/// The same, where arrays may be in files too. With `maps`, each argument that is not uniform has one more dimension in front.
pub fn parse_call(
    params: &[Param],
    words: &[&str],
    maps: bool,
    most: usize,
    read_file: ReadFile<'_>,
    read_array: ReadArray<'_>,
) -> Result<Vec<Argument>, Error> {
    let mut limit = most;
    if words.len() != params.len() {
        let wanted: Vec<String> =
            params.iter().map(|param| format!("{}: {}", param.name(), param.ty())).collect();
        let has_arrays = maps || params.iter().any(|it| it.ty().is_array());
        let advice = if has_arrays && words.len() > params.len() {
            "; join an array's elements with commas"
        } else {
            ""
        };
        return Err(Error::Input(format!(
            "expected {} ({}), found {}{advice}",
            samebits_graph::syntax::counted(params.len() as u64, "argument"),
            wanted.join(", "),
            words.len()
        )));
    }
    let mut arguments = Vec::with_capacity(params.len());
    for (param, word) in params.iter().zip(words) {
        let (element, has_rows) = (param.ty().element(), maps && !param.is_uniform());
        let argument = match word.strip_prefix("alias:") {
            _ if param.ty().is_array() || (has_rows && element.pointer().is_none()) => {
                array::array(param.ty(), has_rows, word, most, read_array).map(Argument::Value)
            }
            _ if element.pointer().is_none() => value(param.ty(), word).map(Argument::Value),
            Some(place) => alias(place, params, &arguments),
            None => buffer(word, limit, read_file)
                .inspect(|bytes| limit -= bytes.len())
                .map(Argument::Buffer),
        };
        arguments.push(argument.map_err(|why| {
            Error::Input(format!("bad argument for `{}: {}`: {why}", param.name(), param.ty()))
        })?);
    }
    Ok(arguments)
}

/// The bits that `word` spells, if it is a bit pattern: hex with no point and no `p`. It is an error
/// if they are more than `width`, or if the pattern has a sign.
pub fn parse_bit_pattern(word: &str, width: u32) -> Option<Result<u128, Error>> {
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
    let digits = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X"))?.replace('_', "");
    if digits.is_empty() || !digits.chars().all(|c| c.is_ascii_hexdigit()) {
        return None;
    }
    if unsigned != word {
        return Some(Err(Error::Input(format!(
            "a bit pattern has no sign; for a number, write `{word}p0`"
        ))));
    }
    let bits =
        u128::from_str_radix(&digits, 16).ok().filter(|bits| 128 - bits.leading_zeros() <= width);
    Some(bits.ok_or_else(|| Error::Input(format!("`{word}` has more than {width} bits"))))
}

pub(crate) fn value(ty: Type, word: &str) -> Result<Value, String> {
    if ty.is_array() {
        return array::array(
            ty,
            false,
            word,
            samebits_interp::Machine::DEFAULT_MEMORY_LIMIT,
            &no_arrays,
        );
    }
    let lanes = word.split(|c| c == ',' && ty.is_vector());
    let bits: Result<Vec<_>, _> = lanes.map(|lane| parse_scalar(ty.element(), lane)).collect();
    Ok(Value::from_bits(ty.element(), bits.map_err(|error| error.to_string())?))
}

pub(crate) fn buffer(word: &str, limit: usize, read_file: ReadFile<'_>) -> Result<Vec<u8>, String> {
    let too_large = || format!("it is larger than the {limit} bytes that `--max-memory` leaves");
    let bytes = if let Some(digits) = word.strip_prefix("hex:") {
        let nibbles: Vec<u32> = digits
            .chars()
            .map(|c| c.to_digit(16).ok_or_else(|| format!("{c:?} is not a hex digit")))
            .collect::<Result<_, _>>()?;
        if !nibbles.len().is_multiple_of(2) {
            return Err(format!(
                "`hex:` takes two digits for each byte, and here there are {}",
                nibbles.len()
            ));
        }
        nibbles.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect()
    } else if let Some(size) = word.strip_prefix("zero:") {
        let size = parse_scalar(U64.into(), size)
            .map_err(|error| format!("`zero:` takes a number of bytes: {error}"))?;
        let size =
            usize::try_from(size).ok().filter(|&size| size <= limit).ok_or_else(too_large)?;
        check_room(size as u128)
            .map_err(|error| format!("{error}, whatever `--max-memory` allows"))?;
        vec![0; size]
    } else if let Some(path) = word.strip_prefix('@') {
        read_file(path, limit).map_err(|error| format!("cannot read {path}: {error}"))?
    } else {
        return Err("a buffer is `hex:0011aabb`, `zero:16`, `@path` or `alias:NAME+OFFSET`".into());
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

/// One of the arguments of `call`, as [`parse_arguments`] reads it.
pub(crate) fn word(params: &[Param], call: &[Argument], argument: &Argument) -> String {
    let &Argument::Alias { buffer, offset } = argument else { return argument.to_string() };
    format!("alias:{}+{offset}", buffer_params(params, call).nth(buffer).map_or("", Param::name))
}

fn alias(place: &str, params: &[Param], before: &[Argument]) -> Result<Argument, String> {
    let (name, offset) = place.split_once('+').unwrap_or((place, "0"));
    let buffer = buffer_params(params, before).position(|param| param.name() == name);
    Ok(Argument::Alias {
        buffer: buffer.ok_or_else(|| format!("no buffer was passed for `{name}` before it"))?,
        offset: offset.parse().map_err(|_| format!("`{offset}` is not an offset"))?,
    })
}
