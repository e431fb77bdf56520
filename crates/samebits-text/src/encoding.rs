//! Turning the bytes of a file into text.

use std::borrow::Cow;

/// Why a line that has a NUL cannot be read.
pub const NOT_TEXT: &str =
    "this has NUL bytes, so it is not text; save it as UTF-8, or as UTF-16 with a byte order mark";

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark. A malformed character becomes
/// U+FFFD, so a comment in another encoding does no harm.
pub fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
