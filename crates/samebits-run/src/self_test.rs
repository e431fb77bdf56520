//! A C program that makes stored calls of emitted code, and compares every bit.

use std::collections::HashMap;

use samebits_emit::{Emitter, Function, Output, Passing};
use samebits_fpenv::DenormalMode;
use samebits_interp::{Argument, Outcome};
use samebits_types::ByteOrder;

use crate::Error;
use crate::caller::Caller;
use crate::request::Request;
use crate::runner;

/// A call and what it must give. The arrays of a mapped function are little-endian.
pub struct StoredCall<'a> {
    /// The place of the function in the output.
    pub function: usize,
    /// `None` if the function is the same at any.
    pub vscale: Option<u32>,
    /// What `dynamic` stands for.
    pub denormal: DenormalMode,
    /// What it is given.
    pub arguments: &'a [Argument],
    /// What it must do.
    pub wanted: &'a Outcome,
}

/// The rows of the program's tables.
#[derive(Default)]
struct Tables {
    cases: Vec<String>,
    objects: Vec<String>,
    arguments: Vec<String>,
    bytes: Vec<u8>,
    /// Where in `bytes` each run of them is, so that it is stored once.
    starts: HashMap<Vec<u8>, usize>,
}

fn lane_size(passing: Passing) -> u32 {
    match passing {
        Passing::Value(element)
        | Passing::Input(Some(element))
        | Passing::Output(Some(element)) => element.size(),
        Passing::Count | Passing::Length => 8,
        Passing::Scratch => 0,
        _ => 1,
    }
}

impl Tables {
    fn start_of(&mut self, bytes: Vec<u8>) -> usize {
        let end = self.bytes.len();
        *self.starts.entry(bytes).or_insert_with_key(|bytes| {
            self.bytes.extend(bytes);
            end
        })
    }

    fn add(
        &mut self,
        emitter: &Emitter,
        function: &Function,
        call: &StoredCall<'_>,
    ) -> Result<(), Error> {
        let vscale = call.vscale.unwrap_or(emitter.lowering().vscale());
        let request =
            Request::new(function, emitter.language(), call.arguments, vscale, ByteOrder::Little)?;
        let caller = Caller::choosing(call.denormal, function, emitter.target())?;
        let callers = caller.others(function, emitter.target()).into_iter().chain([caller]);
        self.cases.push(format!(
            "{{{}, {}, {:#x}, {}, {}, {}, {}}}",
            call.function,
            call.vscale.unwrap_or(0),
            callers.fold(0, |set, caller| set | 1u32 << caller.bits()),
            self.objects.len(),
            request.objects.len(),
            self.arguments.len(),
            request.places.len()
        ));
        let results = function.returned().map(Passing::Value);
        let mut lane_sizes = vec![1; request.objects.len()];
        for (&[object, offset, is_value], passing) in
            request.places.iter().zip(function.passings().chain(results))
        {
            lane_sizes[object as usize] = lane_size(passing);
            self.arguments.push(format!("{{{object}, {offset}u, {is_value}}}"));
        }
        let after = request.objects_after(call.wanted);
        for ((before, after), lane_size) in request.objects.into_iter().zip(after).zip(lane_sizes) {
            let row = format!(
                "{{{}, {lane_size}, {}, {}}}",
                before.len(),
                self.start_of(before),
                self.start_of(after)
            );
            self.objects.push(row);
        }
        Ok(())
    }
}

/// A C array, with `per_line` of its `rows` on a line.
fn array(declaration: &str, rows: &[String], per_line: usize) -> String {
    let lines: String =
        rows.chunks(per_line).map(|line| format!("    {},\n", line.join(", "))).collect();
    format!("static {declaration}[] = {{\n{lines}}};\n")
}

/// A C program that makes `calls` of `output`, and exits with 1 if a bit differs. It fails if a call
/// does not fit its function.
pub fn self_test(
    emitter: &Emitter,
    output: &Output,
    calls: &[StoredCall<'_>],
) -> Result<String, Error> {
    let (functions, mut tables) = (output.functions(), Tables::default());
    calls.iter().try_for_each(|call| tables.add(emitter, &functions[call.function], call))?;
    // C has no empty array.
    tables.objects.push("{0, 1, 0, 0}".into());
    tables.arguments.push("{0, 0, 0}".into());
    tables.bytes.push(0);

    let (how, part) = runner::of(emitter.language()).self_test(emitter, output);
    let names: Vec<String> = functions.iter().map(|it| format!("{:?}", it.symbol())).collect();
    let most_objects = functions.iter().map(|it| it.passings().len() + 1).max().unwrap_or(1);
    Ok([
        &format!(
            "/* Written by samebits. It calls emitted code on stored inputs, and exits with 1 if a bit differs.\n   \
            Build that code as you will ship it, and then: {how} */"
        ),
        runner::REQUEST,
        "static const char *sb_source_path = \"kernels.cl\";\n",
        &part,
        &format!("enum {{ SB_MOST_OBJECTS = {most_objects} }};"),
        "/* Bit N of `caller_modes` is set if the call is made from the mode N. */",
        "struct sb_case { unsigned function, vscale, caller_modes, first_object, object_count, first_argument, argument_count; };",
        "/* `before` and `after` are places in `sb_bytes`. Scratch memory has no lanes, and is not compared. */",
        "struct sb_stored { size_t size, lane_size, before, after; };\n",
        &array("const char *const sb_function_names", &names, 4),
        &array("const struct sb_case sb_cases", &tables.cases, 3),
        &array("const struct sb_stored sb_objects", &tables.objects, 5),
        &array("struct argument sb_arguments", &tables.arguments, 8),
        &array("const unsigned char sb_bytes", &Vec::from_iter(tables.bytes.iter().map(u8::to_string)), 24),
        include_str!("self_test.c"),
    ]
    .join("\n"))
}
