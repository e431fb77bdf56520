//! Indented text.

/// Blocks nested deeper than this are not indented further, so that the text stays linear in size.
const MAX_INDENT: usize = 16;

#[derive(Default)]
pub(crate) struct Lines {
    pub text: String,
    pub depth: usize,
}

impl Lines {
    pub fn push(&mut self, line: impl AsRef<str>) {
        self.text.extend(std::iter::repeat_n("    ", self.depth.min(MAX_INDENT)));
        self.text.extend([line.as_ref(), "\n"]);
    }

    /// Writes a line for the preprocessor, which is not indented.
    pub fn directive(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    /// Writes `head {`, and indents what follows.
    pub fn open(&mut self, head: impl AsRef<str>) {
        self.push(format!("{} {{", head.as_ref()).trim_start());
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.close_with("}");
    }

    pub fn close_with(&mut self, line: &str) {
        self.depth -= 1;
        self.push(line);
    }

    /// Writes the lines of `text` at this depth.
    pub fn extend(&mut self, text: &str) {
        text.lines()
            .for_each(|line| if line.is_empty() { self.text.push('\n') } else { self.push(line) });
    }

    pub fn otherwise(&mut self) {
        self.depth -= 1;
        self.open("} else");
    }
}

pub(crate) fn joined(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
