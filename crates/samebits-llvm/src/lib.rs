//! Reads LLVM IR, as clang, rustc and opt print it.
//!
//! A function of numbers becomes a [`Kernel`], with its loops unrolled. One that uses something else is refused, by name and
//! line, and the others are still read. To be compared with another, a function with pointers or calls is read in
//! [`settings`] that make it a function of numbers.
//!
//! ```
//! let module = samebits_llvm::parse(
//!     "define float @twice(float %x) {
//!        %y = fadd float %x, %x
//!        ret float %y
//!      }
//!      define fp128 @wide(fp128 %x) {
//!        ret fp128 %x
//!      }",
//! )?;
//! let [twice, wide] = module.functions() else { unreachable!() };
//! assert!(twice.kernel().unwrap().to_string().contains("return x + x"));
//!
//! let refusal = wide.kernel().unwrap_err();
//! assert_eq!(refusal.message(), "in `@wide`: `fp128` is not supported");
//! assert_eq!(refusal.location().line, 5);
//! # Ok::<(), samebits_llvm::ParseError>(())
//! ```

#![forbid(unsafe_code)]

mod effects;
mod fast_math;
mod layout;
mod meaning;
mod model;
mod names;
mod pairing;
mod read;
mod setting;
mod syntax;

use std::ops::RangeInclusive;
use std::sync::Arc;

use samebits_graph::{Kernel, MAX_NODES};

pub use fast_math::FastMath;
pub use model::{ArgumentState, Choice, Model, Modelling, Role};
pub use pairing::{Refusal, Settings, settings};
pub use samebits_graph::{self as graph, fpenv, types};
pub use samebits_source::ParseError;
pub use setting::{Call, Output, Setting};

use names::Names;
use read::Job;
use samebits_source::{Fault, Span};
use setting::Survey;
use syntax::index::Index;

type Read<T> = Result<T, Fault>;

/// The nodes and steps that a function may take for each byte of its text. Calls, types and tables
/// can ask for far more, and that comes out of one reserve for the whole module.
const WORK_PER_BYTE: u64 = 8;
const RESERVE: u64 = MAX_NODES as u64;
/// The same for one reading in a setting.
const WORK_PER_SETTING: u64 = RESERVE / 2;
/// How often a loop may go round after it could have ended. That is enough for one round for each bit of a number.
const MAX_OPEN_ROUNDS: u32 = 66;

/// The functions that some LLVM IR defines.
#[derive(Clone, Debug)]
pub struct Module {
    functions: Vec<Function>,
}

/// One `define`: a kernel, or the reason why it is not one.
#[derive(Clone)]
pub struct Function {
    name: String,
    plain: Result<Model, ParseError>,
    setting: Option<Arc<Setting>>,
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
        let mut job = Job::new(&index, name, None, own + reserve);
        let plain = job.run(&kernel_name, None);
        reserve = reserve.saturating_sub(job.spent.saturating_sub(own));
        Function {
            name: name.clone(),
            plain,
            setting: None,
            vscales: job.vscales(),
            index: index.clone(),
        }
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
        self.plain.as_ref().map(Model::kernel)
    }

    /// The vector lengths that its `vscale_range` allows, in units of 128 bits.
    pub fn vscales(&self) -> RangeInclusive<u32> {
        self.vscales.clone()
    }

    /// Every way in which it may behave.
    pub fn model(&self, modelling: Modelling) -> Result<Model, ParseError> {
        let plain = self.plain.as_ref().map_err(ParseError::clone)?;
        // The kernel has shown that its expansion is bounded.
        Job::new(&self.index, &self.name, self.setting(), u64::MAX)
            .run("model", Some((modelling, plain)))
    }

    /// The setting that it was read in, if it is from [`settings`].
    pub fn setting(&self) -> Option<&Setting> {
        self.setting.as_deref()
    }

    /// What each result of its kernel stands for.
    pub fn outputs(&self) -> &[Output] {
        self.plain.as_ref().map_or(&[], |plain| &plain.outputs)
    }

    /// The flags that any of its instructions has.
    pub fn flags(&self) -> FastMath {
        self.plain.as_ref().map_or(FastMath::empty(), |plain| plain.instructions.all)
    }

    /// Its flags that allow a rewrite which `original` does not. Those that only allow values show in its [`Model`].
    pub fn flags_added_to(&self, original: &Self) -> FastMath {
        match (&self.plain, &original.plain) {
            (Ok(own), Ok(original)) => own.instructions.added_to(&original.instructions),
            _ => FastMath::empty(),
        }
    }

    /// For each result of its kernel, whether it depends on an instruction that [may be rewritten](FastMath::REWRITING).
    pub fn may_be_rewritten(&self) -> &[bool] {
        self.plain.as_ref().map_or(&[], |plain| &plain.may_be_rewritten)
    }

    /// Whether it is `internal` or `private`. A pass may then fit it to its callers, or remove it.
    pub fn is_internal(&self) -> bool {
        read::is_internal(&self.index, &self.name)
    }

    fn survey(&self, setting: &Setting) -> Result<Survey, ParseError> {
        Job::new(&self.index, &self.name, Some(setting), WORK_PER_SETTING).survey()
    }

    fn in_setting(&self, setting: Setting) -> Result<Self, ParseError> {
        let mut job = Job::new(&self.index, &self.name, Some(&setting), WORK_PER_SETTING);
        let plain = Ok(job.run(&Names::default().fresh(&self.name), None)?);
        let (name, vscales, index) = (self.name.clone(), self.vscales(), self.index.clone());
        Ok(Self { name, plain, setting: Some(setting.into()), vscales, index })
    }

    fn refusal(&self, message: &str) -> ParseError {
        let start = self.index.functions[&self.name].start;
        Job::new(&self.index, &self.name, None, 0).error(Span { start, end: start }.fault(message))
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Function");
        fields.field("name", &self.name).field("kernel", &self.kernel()).finish_non_exhaustive()
    }
}
