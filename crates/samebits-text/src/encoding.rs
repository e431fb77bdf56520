//! Turning the bytes of a file into text.

use std::borrow::Cow;
use std::fmt;

/// The error of bytes that are not text, because they have a NUL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotText;

impl fmt::Display for NotText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "this has NUL bytes, so it is not text; save it as UTF-8, or as UTF-16 with a byte order mark",
        )
    }
}

impl std::error::Error for NotText {}

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark. A malformed character becomes
/// U+FFFD, so a comment in another encoding does no harm. It fails if the text has a NUL.
pub fn to_text(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') { Err(NotText) } else { Ok(text) }
}
