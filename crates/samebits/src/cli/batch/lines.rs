//! The lines of a stream, each as soon as it has arrived.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, ensure};
use encoding_rs::{Decoder, UTF_8};

pub struct Lines<R> {
    input: BufReader<R>,
    decoder: Decoder,
    /// The start of a line whose end has not arrived.
    partial: String,
    /// A CR ends a line at once, so an LF that comes next belongs to that line.
    is_after_cr: bool,
    is_at_end: bool,
    /// The most bytes that a line may have.
    longest: usize,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R, longest: usize) -> Self {
        Self {
            input: BufReader::with_capacity(1 << 18, input),
            decoder: UTF_8.new_decoder(),
            partial: String::new(),
            is_after_cr: false,
            is_at_end: false,
            longest,
        }
    }

    /// Waits for one read, and gives the lines that it completes. After the last line it gives `None`.
    pub fn arrived(&mut self) -> Result<Option<Vec<String>>> {
        if self.is_at_end {
            return Ok(None);
        }
        let bytes = self.input.fill_buf()?;
        self.is_at_end = bytes.is_empty();
        let room = self.decoder.max_utf8_buffer_length(bytes.len()).expect("a read is small");
        let mut text = String::with_capacity(room);
        let (_, taken, _) = self.decoder.decode_to_string(bytes, &mut text, self.is_at_end);
        self.input.consume(taken);

        let mut lines = Vec::new();
        for piece in text.split_inclusive(['\n', '\r']) {
            if std::mem::replace(&mut self.is_after_cr, piece.ends_with('\r')) && piece == "\n" {
                continue;
            }
            let content = piece.trim_end_matches(['\n', '\r']);
            self.partial.push_str(content);
            // A binary file may have no line end, and its reader refuses the NUL.
            if content.len() < piece.len() || content.contains('\0') {
                lines.push(std::mem::take(&mut self.partial));
            }
        }
        ensure!(
            self.partial.len() <= self.longest,
            "it is longer than the {} bytes that the parameters and `--max-memory` allow",
            self.longest
        );
        if self.is_at_end && !self.partial.is_empty() {
            lines.push(std::mem::take(&mut self.partial));
        }
        Ok(Some(lines))
    }
}
