//! From kernels to source.

use samebits_graph::Kernel;
use samebits_target::{Lowering, Target};
use samebits_types::ByteOrder;

use crate::names::Symbols;
use crate::{Error, Function, Language, Platform, Writer, c, parallel, rust};

/// Writes kernels in one language for one target.
#[derive(Clone, Debug)]
#[must_use]
pub struct Emitter<W = Language> {
    writer: W,
    platform: Platform,
    lowering: Lowering,
    wraps: bool,
    prefixes_all: bool,
}

/// Source text, and how to call what it defines.
#[derive(Clone, Debug)]
pub struct Output {
    source: String,
    header: String,
    functions: Vec<Function>,
}

impl Output {
    /// The whole source file.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// A C header for the functions of C or LLVM source, or of Rust [with exports](Emitter::with_c_exports).
    pub fn header(&self) -> &str {
        &self.header
    }

    /// The function of each kernel, in order.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }
}

impl Emitter {
    /// Rust that runs anywhere. It has code for AVX-512, AVX2, NEON and WebAssembly's SIMD, and uses the best that
    /// the machine has. Its [target](Self::target) is `minimal`, which serves every other machine.
    pub fn rust() -> Self {
        Self::rust_with(ByteOrder::HOST, |_| true)
    }

    /// The same, for the machines that have this `target_arch` and byte order.
    pub fn rust_for(arch: &str, order: ByteOrder) -> Self {
        Self::rust_with(order, |own| own == arch && order == ByteOrder::Little)
    }

    fn rust_with(order: ByteOrder, is_wanted: impl Fn(&str) -> bool) -> Self {
        let mut emitter = Self::new(Language::Rust, &Target::minimal().with_byte_order(order));
        emitter.platform.variants = rust::variants(is_wanted);
        emitter.platform.runs_anywhere = true;
        emitter
    }

    /// Makes Rust output also define the functions of its [header](Output::header), which are right in any float
    /// mode. In the other languages, the output always does.
    pub fn with_c_exports(mut self, exports_to_c: bool) -> Self {
        self.platform.exports_to_c = exports_to_c;
        self
    }

    /// What it writes.
    pub fn language(&self) -> Language {
        self.writer
    }
}

impl<W: Writer> Emitter<W> {
    /// An emitter with the default [`Lowering`], for a [`Language`] or a writer of your own.
    pub fn new(writer: W, target: &Target) -> Self {
        let platform = Platform::new(writer.conventions(), target);
        Self { writer, platform, lowering: Lowering::default(), wraps: false, prefixes_all: false }
    }

    /// Lowers with these choices. A target that does not list its denormal modes always flushes in
    /// software.
    pub fn with_lowering(self, lowering: Lowering) -> Self {
        Self { lowering, ..self }
    }

    /// Makes each function trust its caller to have set its [mode](Function::mode) and rounding to
    /// nearest, which saves the check. A twin, `NAME_with_mode`, is right in any mode.
    pub fn with_mode_wrappers(self, wraps: bool) -> Self {
        Self { wraps, ..self }
    }

    /// Shares the kernels among so many threads. By default it starts none. The output is the same.
    pub fn with_threads(mut self, threads: usize) -> Self {
        self.platform.threads = threads;
        self
    }

    /// Puts `samebits_` before every symbol, and not only before those that are reserved.
    pub fn with_prefixed_symbols(self, prefixes_all: bool) -> Self {
        Self { prefixes_all, ..self }
    }

    /// The target, as this language reaches it.
    pub fn target(&self) -> &Target {
        self.platform.target()
    }

    /// Its choices in lowering.
    pub fn lowering(&self) -> Lowering {
        self.lowering
    }

    /// One source file with a function for each of `kernels`.
    pub fn emit(&self, kernels: &[Kernel]) -> Result<Output, Error> {
        self.emit_each(&kernels.iter().map(|kernel| (kernel, self.lowering)).collect::<Vec<_>>())
    }

    /// Like [`emit`](Self::emit), with a lowering for each kernel. So one file can have both a kernel
    /// and its mapped form.
    pub fn emit_each(&self, kernels: &[(&Kernel, Lowering)]) -> Result<Output, Error> {
        let names = kernels.iter().map(|it| it.0.name());
        let mut symbols =
            Symbols::new(self.platform.conventions.reserves, self.prefixes_all, names);
        let platform = &self.platform;
        let prepare =
            |&(kernel, lowering): &(&Kernel, Lowering)| Function::new(platform, kernel, lowering);
        let mut functions = parallel::map(kernels, platform.threads, prepare)
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?;
        for (function, &(kernel, lowering)) in functions.iter_mut().zip(kernels) {
            function.take_symbols(&mut symbols, kernel, lowering, self.wraps);
        }
        for index in 0..kernels.len() {
            let sizer = functions[index].scratch_function(&self.platform, &mut symbols)?;
            functions.extend(sizer);
        }
        let (source, header) =
            (self.writer.source(&self.platform, &functions)?, c::header(&functions));
        functions.truncate(kernels.len());
        Ok(Output { source, header, functions })
    }
}
