//! LLVM IR, in the spellings that LLVM 19 and 22 share.

mod access;
mod body;
mod call;
mod entry;
mod lookup;
mod machine;
mod node;
mod vector;

use std::collections::{BTreeSet, HashMap};

use crate::prepare::barrier::with_barriers;
use crate::prepare::definition::Role;
use crate::prepare::software::Software;
use crate::prepare::subroutine::Subroutines;
use crate::{Conventions, Error, Function, Platform, Writer};
use body::Body;
use entry::Entry;
use machine::Machine;

/// What the functions of a module share.
#[derive(Default)]
struct Globals {
    declarations: BTreeSet<String>,
    /// The number of each constant, by its type and value.
    tables: HashMap<String, usize>,
    metadata: Vec<String>,
    subroutines: Subroutines,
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

pub(crate) struct Llvm;

impl Writer for Llvm {
    fn conventions(&self) -> Conventions {
        Conventions { has_vectors: true, has_calls: true, ..Conventions::new("LLVM IR") }
    }

    fn source(&self, platform: &Platform, functions: &[Function]) -> Result<String, Error> {
        source(platform, functions)
    }
}

fn source(platform: &Platform, functions: &[Function]) -> Result<String, Error> {
    platform.refuse_device(functions.first().map(Function::kernel))?;
    let (machine, mut globals) = (Machine::of(platform), Globals::default());
    let mut software = Software::new(platform);
    let name = crate::names::plain_text(platform.target().name());
    let mut text = format!("; Written by samebits for the target {name}.\n{}", machine.heading());
    for function in functions {
        text += "\n";
        text.extend(function.notes.iter().map(|note| format!("; {note}\n")));
        let role =
            if entry::fixes_result(&machine, function) { Role::Private } else { function.role() };
        // LLVM splits vectors well, but only a whole register can be permuted, and for WebAssembly it can crash.
        let kernel = if platform.has("avx2") || platform.has("simd128") {
            function.in_registers(platform)?
        } else {
            function.guarded.clone()
        };
        let body = function.definition(role, with_barriers(&kernel, platform)?);
        text += &Body::write(&machine, &body, &software, &mut globals)?;
        let mut entry = Entry { machine: &machine, function, body: &body.symbol, software: None };
        if function.has_integer_path() {
            let path = function.definition(Role::Software, function.guarded.clone());
            let probe = software.add(&path.kernel)?;
            text += &format!("\n{}", Body::write(&machine, &path, &software, &mut globals)?);
            entry.software = Some((probe, path.symbol));
        }
        if role != function.role() {
            text += &entry.unchecked(&function.symbol);
        }
        if let Some(name) = function.entry() {
            text += &entry.checked(name, &mut globals)?;
        }
    }
    for routine in &software.definitions {
        text += &format!("\n{}", Body::write(&machine, routine, &software, &mut globals)?);
    }
    text += &machine.check(functions.iter().any(Function::has_floats));
    if let Some(name) = machine.cpu.map(|cpu| &cpu.llvm_abi).filter(|name| !name.is_empty()) {
        let abi = globals.metadata(format!(r#"i32 1, !"target-abi", !"{name}""#));
        text += &format!("\n!llvm.module.flags = !{{{abi}}}\n");
    }
    let mut tables: Vec<_> =
        globals.tables.into_iter().map(|(constant, number)| (number, constant)).collect();
    tables.sort_unstable();
    text += "\n";
    text.extend(tables.iter().map(|(number, constant)| {
        format!("@.table{number} = private unnamed_addr constant {constant}, align 16\n")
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
