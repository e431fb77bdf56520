//! LLVM IR, in the spellings that LLVM 19 and 22 share.

mod access;
mod body;
mod machine;
mod node;
mod vector;

use std::collections::{BTreeSet, HashMap};

use samebits_target::Architecture;

use crate::{Emitter, Error, Function};
use body::Body;
use machine::Machine;

/// What the functions of a module share.
#[derive(Default)]
struct Globals {
    declarations: BTreeSet<String>,
    /// The number of each constant, by its type and value.
    tables: HashMap<String, usize>,
    metadata: Vec<String>,
}

impl Globals {
    fn table(&mut self, constant: String) -> String {
        let next = self.tables.len();
        format!("@.table{}", self.tables.entry(constant).or_insert(next))
    }

    fn metadata(&mut self, fields: String) -> String {
        let known = self.metadata.iter().rposition(|other| *other == fields);
        format!(
            "!{}",
            known.unwrap_or_else(|| {
                self.metadata.push(fields);
                self.metadata.len() - 1
            })
        )
    }
}

pub(crate) fn source(emitter: &Emitter, functions: &[Function]) -> Result<String, Error> {
    if let (Some(Architecture::OpenCl), [first, ..]) = (emitter.target.architecture(), functions) {
        return Err(Error::unsupported(
            first.kernel(),
            "an OpenCL device takes OpenCL C, not LLVM IR",
        ));
    }
    let (machine, mut globals) = (Machine::of(&emitter.target), Globals::default());
    let mut text = format!(
        "; Written by samebits for the target {}.\n{}",
        crate::names::plain_text(emitter.target.name()),
        machine.heading()
    );
    for function in functions {
        text += "\n";
        text.extend(function.notes().iter().map(|note| format!("; {note}\n")));
        text += &Body::write(emitter, &machine, function, &mut globals)?;
        if let Some(name) = &function.wrapper {
            text += &machine.wrapper(function, name)?;
        }
    }
    let mut tables: Vec<_> =
        globals.tables.into_iter().map(|(constant, number)| (number, constant)).collect();
    tables.sort_unstable();
    text += "\n";
    text.extend(tables.iter().map(|(number, constant)| {
        format!("@.table{number} = private unnamed_addr constant {constant}\n")
    }));
    text.extend(globals.declarations.iter().map(|declaration| format!("declare {declaration}\n")));
    text.extend(
        globals
            .metadata
            .iter()
            .enumerate()
            .map(|(number, fields)| format!("!{number} = !{{{fields}}}\n")),
    );
    Ok(text)
}
