//! Numbers as people type them and as programs print them: `NaN`, `-1.#INF`, `1_000`, `1.0f`.

use samebits_fpenv::{Encoding, Float, ParseFloatError};
use samebits_types::{BOOL, F32, F64, ScalarFloatMode, ScalarMode};

use super::parse_bit_pattern;
use crate::Error;

/// What may stand between digits: Rust's and C++'s separators, and typeset apostrophes and spaces.
const SEPARATORS: [char; 6] = ['_', '\'', '\u{2019}', '\u{a0}', '\u{2009}', '\u{202f}'];

/// The suffixes of C and Java that name no format of ours.
const PLAIN_SUFFIXES: [&str; 7] = ["u", "l", "ul", "lu", "ll", "ull", "llu"];

/// The most digits that a 64-bit integer has.
const MAX_DIGITS: usize = 20;

/// The bits of one lane of `element`, from a number or a bit pattern. It fails if `word` is neither,
/// does not fit, or could mean two things.
pub fn parse_scalar(element: ScalarMode, word: &str) -> Result<u64, Error> {
    let literal = |text: &str| match parse_bit_pattern(text, element.precision()) {
        Some(bits) if element.float().is_some() || !text.starts_with(['-', '+']) => {
            bits.map(|bits| bits as u64)
        }
        _ if element == BOOL && matches!(text, "0" | "1") => Ok((text == "1").into()),
        _ => samebits_text::parse_literal(element, text)
            .map_err(|error| Error::Input(error.message().into())),
    };
    let whole = |text: &str| {
        let digits = element.int().and_then(|_| whole_number(text));
        literal(digits.as_deref().unwrap_or(text))
    };
    literal(word).or_else(|_| respelled(word, whole))
}

/// Like [`parse_scalar`], for any encoding of floats.
pub fn parse_encoded(encoding: Encoding, word: &str) -> Result<u128, Error> {
    respelled(word, |text| {
        parse_bit_pattern(text, encoding.bit_size()).unwrap_or_else(|| {
            encoding.parse(text).map_err(|error| Error::Input(error.to_string()))
        })
    })
}

/// What `parse` makes of `word`, once that is spelled as in the text format.
fn respelled<T: PartialEq>(
    word: &str,
    parse: impl Fn(&str) -> Result<T, Error>,
) -> Result<T, Error> {
    let text = word.trim().to_lowercase().replace('\u{2212}', "-");
    let magnitude = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let sign = &text[..text.len() - magnitude.len()];
    let signed = |magnitude: &str| parse(&format!("{sign}{magnitude}"));
    if let Some(name) = special(magnitude) {
        return signed(name);
    }
    let (digits, format) = digits_and_format(magnitude).ok_or_else(|| not_a_number(word))?;
    let value = signed(&digits)?;
    // In C, `0.1f` is another number than 0.1, and a wider type would show the difference.
    if let Some(format) = format {
        let read = |format| Float::parse(format, &digits).ok().map(Float::to_f64);
        let exactly = read(format).and_then(|rounded| signed(&format!("{rounded:.800e}")).ok());
        if read(format) != read(F64) && exactly.as_ref() != Some(&value) {
            return Err(Error::Input(format!(
                "the suffix of `{word}` rounds it to {format}, which changes it; leave the suffix out, or give the bits"
            )));
        }
    }
    Ok(value)
}

/// The literal for a value that is written without digits, in lower case and with no sign.
fn special(text: &str) -> Option<&'static str> {
    // Old MSVC pads these to the precision, as in `1.#INF00e+000`.
    let is_msvc = text.starts_with("1.#");
    let name = if is_msvc { text.trim_end_matches("e+000").trim_end_matches('0') } else { text };
    match name {
        "inf" | "infinity" | "∞" | "1.#inf" => Some("inf"),
        "nan" | "qnan" | "nan(ind)" | "1.#ind" | "1.#qnan" => Some("nan"),
        "true" => Some("true"),
        "false" => Some("false"),
        _ => None,
    }
}

/// The number in `text` without separators and suffix, and the float format that the suffix names.
fn digits_and_format(text: &str) -> Option<(String, Option<ScalarFloatMode>)> {
    let is_hex = text.starts_with("0x");
    let types = ScalarMode::data_types().map(|element| (element.name(), element.float()));
    let letters = [("f", Some(F32)), ("d", Some(F64))];
    let mut suffixes = [("", None)]
        .into_iter()
        .chain(types)
        .chain(letters)
        .chain(PLAIN_SUFFIXES.map(|it| (it, None)));
    suffixes.find_map(|(suffix, format)| {
        let body = text.strip_suffix(suffix)?;
        let body = body.strip_suffix(['_', ':']).filter(|_| !suffix.is_empty()).unwrap_or(body);
        let digits = without_separators(body)?;
        // Fortran writes the exponent of a double with a `d`.
        let digits = if is_hex { digits } else { digits.replace('d', "e") };
        let is_number = digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            && Float::parse(F64, &digits) != Err(ParseFloatError::Malformed);
        is_number.then_some((digits, format))
    })
}

/// `None` if a separator is not between two digits.
fn without_separators(text: &str) -> Option<String> {
    let is_digit = |c: char| c.is_ascii_hexdigit();
    let is_between_digits = |(at, separator): (usize, &str)| {
        text[..at].ends_with(|c| is_digit(c) || c == 'x')
            && text[at + separator.len()..].starts_with(is_digit)
    };
    text.match_indices(SEPARATORS).all(is_between_digits).then(|| text.replace(SEPARATORS, ""))
}

/// The digits of a decimal such as `3.0` or `1e+06`, if it is a whole number.
fn whole_number(text: &str) -> Option<String> {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    // In much of Europe, `1.000` is a thousand.
    let may_be_thousands = mantissa == text && fraction.len() == 3;
    let places = usize::try_from(exponent.parse::<i64>().ok()?).ok()?;
    let fraction = fraction.trim_end_matches('0');
    let is_whole = fraction.len() <= places && places <= MAX_DIGITS;
    (is_whole && !may_be_thousands && !text.contains('x'))
        .then(|| format!("{whole}{fraction:0<places$}"))
}

fn not_a_number(word: &str) -> Error {
    let (word, lower) = (word.trim(), word.to_lowercase());
    let shown: String = word.chars().take(40).flat_map(char::escape_debug).collect();
    Error::Input(if word.is_empty() {
        "it is empty".into()
    } else if lower.contains("snan") || lower.contains("nan(") {
        format!("`{shown}` does not say which bits the NaN has; give them, as in `0x7fa00000`")
    } else if word.contains(',') {
        format!(
            "`{shown}` has a comma, which separates lanes; write a decimal point, and no thousands separator"
        )
    } else {
        format!(
            "`{shown}` is not a number; numbers look like `3`, `1.5e-3`, `0x1.8p-130`, `inf`, `nan` and `true`"
        )
    })
}
