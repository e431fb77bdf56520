//! Reads LLVM IR, as clang, rustc and opt print it.
//!
//! Each function that has no loop and takes no pointer becomes a [`Kernel`]. One that uses something
//! else is refused, by name and line, and the others are still read.
//!
//! ```
//! let module = samebits_llvm::parse(
//!     "define float @twice(float %x) {
//!        %y = fadd float %x, %x
//!        ret float %y
//!      }
//!      define float @hasty(float %x) {
//!        %y = fadd nnan float %x, %x
//!        ret float %y
//!      }",
//! )?;
//! let [twice, hasty] = module.functions() else { unreachable!() };
//! assert!(twice.kernel().unwrap().to_string().contains("return x + x"));
//!
//! let refusal = hasty.kernel().unwrap_err();
//! assert_eq!(refusal.message(), "in `@hasty`: the fast-math flag `nnan` is not supported");
//! assert_eq!(refusal.location().line, 6);
//! # Ok::<(), samebits_llvm::ParseError>(())
//! ```

#![forbid(unsafe_code)]

mod meaning;
mod model;
mod names;
mod read;
mod syntax;

use std::ops::RangeInclusive;
use std::sync::Arc;

use samebits_graph::{Kernel, MAX_NODES};

pub use model::{ArgumentState, Choice, Model, Modelling, Role};
pub use samebits_graph::{self as graph, fpenv, types};
pub use samebits_source::ParseError;

use names::Names;
use read::Job;
use samebits_source::{Fault, Span};
use syntax::index::Index;

type Read<T> = Result<T, Fault>;

/// The nodes and steps that a function may take for each byte of its text. Calls, types and tables
/// can ask for far more, and that comes out of one reserve for the whole module.
const WORK_PER_BYTE: u64 = 8;
const RESERVE: u64 = MAX_NODES as u64;

/// The functions that some LLVM IR defines.
#[derive(Clone, Debug)]
pub struct Module {
    functions: Vec<Function>,
}

/// One `define`: a kernel, or the reason why it is not one.
#[derive(Clone)]
pub struct Function {
    name: String,
    kernel: Result<Kernel, ParseError>,
    vscales: RangeInclusive<u32>,
    index: Arc<Index>,
}

/// Reads a module. It is an error only if the text cannot be split into functions.
pub fn parse(source: &str) -> Result<Module, ParseError> {
    samebits_source::check_size(source.as_bytes())?;
    let mut index = Index::new(samebits_source::normalised(source).into_owned())?;
    read::look_past_mode_checks(&mut index);
    let index = Arc::new(index);
    let (mut names, mut reserve) = (Names::default(), RESERVE);
    let kernel_names = names.for_all(&index.order);
    let function = |(name, kernel_name): (&String, String)| {
        let span = index.functions[name];
        let own = WORK_PER_BYTE * (span.end - span.start) as u64;
        let mut job = Job::new(&index, name, own + reserve);
        let kernel = job.run(&kernel_name, None).map(|plain| plain.kernel);
        reserve = reserve.saturating_sub(job.spent.saturating_sub(own));
        Function { name: name.clone(), kernel, vscales: job.vscales(), index: index.clone() }
    };
    Ok(Module { functions: index.order.iter().zip(kernel_names).map(function).collect() })
}

/// Reads a module from the bytes of a file, which is UTF-8 apart from its comments.
pub fn parse_bytes(bytes: &[u8]) -> Result<Module, ParseError> {
    if matches!(bytes, [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..]) {
        let fault = Span::default().fault("this is LLVM bitcode; `llvm-dis` turns it into text");
        return Err(ParseError::new("", fault));
    }
    parse(&samebits_source::decode(bytes)?)
}

impl Module {
    /// Its functions, in order.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The function with this name, in LLVM or as a kernel.
    pub fn function(&self, name: &str) -> Option<&Function> {
        let has_kernel = |function: &&Function| function.kernel().is_ok_and(|k| k.name() == name);
        let named = self.functions.iter().find(|function| function.name == name);
        named.or_else(|| self.functions.iter().find(has_kernel))
    }
}

impl Function {
    /// Its name without the `@`. In its kernel's name, `_` replaces what `.sb` does not allow.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One way in which it may behave. Where LLVM has poison or undefined behaviour the kernel gives
    /// some value, and where LLVM has a [`Choice`] it takes the first.
    pub fn kernel(&self) -> Result<&Kernel, &ParseError> {
        self.kernel.as_ref()
    }

    /// The vector lengths that its `vscale_range` allows, in units of 128 bits.
    pub fn vscales(&self) -> RangeInclusive<u32> {
        self.vscales.clone()
    }

    /// Every way in which it may behave.
    pub fn model(&self, modelling: Modelling) -> Result<Model, ParseError> {
        let kernel = self.kernel.as_ref().map_err(ParseError::clone)?;
        // The kernel has shown that its expansion is bounded.
        Job::new(&self.index, &self.name, u64::MAX).run("model", Some((modelling, kernel)))
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Function");
        fields.field("name", &self.name).field("kernel", &self.kernel).finish_non_exhaustive()
    }
}
