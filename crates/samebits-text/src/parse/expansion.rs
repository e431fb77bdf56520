//! Refusing at once a file whose calls would expand too far. Each call is a copy of its callee, so
//! thirty functions that each call the next twice come to a billion copies.

use super::item::Items;
use crate::lexer::{Kind, quoted};
use samebits_source::Fault;

/// The most words and symbols that all the copies in a file may have.
const MAX_COPIED: u64 = 1 << 24;
const MAX_DEPTH: usize = 100;

/// A function with all its calls expanded.
#[derive(Clone, Copy, Default)]
struct Extent {
    own: u64,
    copied: u64,
    depth: usize,
}

struct Measure<'a, 's> {
    items: &'a Items<'s>,
    extents: Vec<Option<Extent>>,
    copied: u64,
}

pub(super) fn check(items: &Items<'_>) -> Result<(), Fault> {
    let mut measure = Measure { items, extents: vec![None; items.all.len()], copied: 0 };
    // One function can only call itself, which is found as it is read.
    (0..items.all.len())
        .filter(|_| items.all.len() > 1)
        .try_for_each(|it| measure.of(it, 0).map(drop))
}

impl Measure<'_, '_> {
    /// `callers` is how many calls led here.
    fn of(&mut self, index: usize, callers: usize) -> Result<Extent, Fault> {
        if let Some(extent) = self.extents[index] {
            return Ok(extent);
        }
        // Recursion adds nothing here. It is refused when the body is read, where keywords are told from calls.
        self.extents[index] = Some(Extent::default());
        let (item, mut extent) = (&self.items.all[index], Extent::default());
        let mut lexer = item.body;
        while lexer.peek().span.start < item.end {
            let word = lexer.take();
            extent.own += 1;
            let callee = match (word.kind, lexer.peek().text) {
                (Kind::Word, "(" | "<") => self.items.function(word.text),
                _ => None,
            };
            let Some(used) = callee.or_else(|| self.items.constant(word.text)) else { continue };
            let too_deep = || {
                word.span.fault(format!("calls and constants may nest at most {MAX_DEPTH} deep"))
            };
            let inner = if callers < MAX_DEPTH {
                self.of(used, callers + 1)?
            } else {
                return Err(too_deep());
            };
            extent.depth = extent.depth.max(inner.depth + 1);
            if extent.depth > MAX_DEPTH {
                return Err(too_deep());
            }
            // The copies of a constant are equal, and so are one node. A subroutine is not copied.
            let size = if callee.is_some_and(|it| !self.items.all[it].is_private) {
                inner.own + inner.copied
            } else {
                0
            };
            (extent.copied, self.copied) = (extent.copied + size, self.copied + size);
            if self.copied > MAX_COPIED {
                return Err(word.span.fault(format!(
                    "each call is a copy of its callee, and with this call of {} the copies would have over {MAX_COPIED} words and symbols; use a loop",
                    quoted(word.text)
                )));
            }
        }
        self.extents[index] = Some(extent);
        Ok(extent)
    }
}
