//! Splitting a line at a delimiter, by the rules of CSV.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

/// A reader for each delimiter that has been used, since one takes long to build.
#[derive(Default)]
pub struct Fields(Vec<(u8, Reader)>);

impl Fields {
    /// The fields of `line`, without their quotes and the spaces around them.
    pub fn split(&mut self, line: &str, delimiter: u8) -> Vec<String> {
        let index = self.0.iter().position(|(own, _)| *own == delimiter).unwrap_or_else(|| {
            self.0.push((delimiter, ReaderBuilder::new().delimiter(delimiter).build()));
            self.0.len() - 1
        });
        let reader = &mut self.0[index].1;
        reader.reset();
        let (mut input, mut output) = (line.as_bytes(), vec![0; line.len() + 1]);
        let (mut fields, mut length) = (Vec::new(), 0);
        loop {
            let (result, read, written) = reader.read_field(input, &mut output[length..]);
            (input, length) = (&input[read..], length + written);
            match result {
                ReadFieldResult::Field { .. } => {
                    let field = String::from_utf8_lossy(&output[..std::mem::take(&mut length)]);
                    // CSV takes a quote after a space for data, but people write `1, "2"`.
                    fields.push(field.trim().trim_matches('"').to_owned());
                }
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::OutputFull | ReadFieldResult::End => return fields,
            }
        }
    }
}
