//! Source text, and errors that show their line and a caret.
//!
//! A reader makes a [`Fault`] at a [`Span`], and joins it with the source to get a [`ParseError`].
//!
//! ```
//! use samebits_source::{ParseError, Span};
//!
//! let fault = Span { start: 10, end: 13 }.fault("this is no number");
//! let error = ParseError::new("x = 1\ny = two\n", fault);
//! assert_eq!((error.location().line, error.location().column), (2, 5));
//! ```

#![forbid(unsafe_code)]

mod diagnostic;

use std::borrow::Cow;

pub use diagnostic::{At, Fault, NOT_TEXT, ParseError, Span, normalised};

/// The most bytes that source text may have.
pub const MAX_SOURCE_SIZE: usize = 64 << 20;

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark. A malformed character becomes
/// U+FFFD, so a comment in another encoding does no harm.
pub fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// What [`to_text`] makes of a source file. It fails if the file is too large.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    check_size(bytes).map(|()| to_text(bytes))
}

/// Fails if there are more than [`MAX_SOURCE_SIZE`] bytes.
pub fn check_size(bytes: &[u8]) -> Result<(), ParseError> {
    if bytes.len() <= MAX_SOURCE_SIZE {
        return Ok(());
    }
    let message = format!("source text may be at most {} MiB", MAX_SOURCE_SIZE >> 20);
    Err(ParseError::new("", Span::default().fault(message)))
}
