//! How values that JSON lacks are stored.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// For `#[serde(with)]`: a value as the string that it prints as and is parsed from.
pub mod as_text {
    use std::fmt::Display;
    use std::str::FromStr;

    use super::*;

    pub fn serialize<S: Serializer>(value: &impl Display, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(value)
    }

    pub fn deserialize<'de, T: FromStr<Err: Display>, D: Deserializer<'de>>(
        from: D,
    ) -> Result<T, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}

/// For `#[serde(with)]`: a float format as its name.
#[cfg(feature = "sweep")]
pub mod as_format {
    use samebits_types::ScalarFloatMode;

    pub use super::as_text::serialize;
    use super::*;

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<ScalarFloatMode, D::Error> {
        let name = String::deserialize(from)?;
        let format = ScalarFloatMode::ALL.iter().copied().find(|format| format.name() == name);
        format.ok_or_else(|| D::Error::custom(format!("`{name}` is not a float type")))
    }
}

/// A number, or the string `inf` or `-inf`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if self.0.is_finite() { to.serialize_f64(self.0) } else { to.collect_str(&self.0) }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(from)?;
        let number = match value.as_str() {
            Some("inf") => Some(f64::INFINITY),
            Some("-inf") => Some(f64::NEG_INFINITY),
            _ => value.as_f64(),
        };
        number.map(Self).ok_or_else(|| D::Error::custom(format!("{value} is not a number")))
    }
}
