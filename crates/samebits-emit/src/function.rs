//! How a kernel is called. C and LLVM output agree, so one header serves both.

use std::collections::HashSet;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Effect, Kernel, Op, Param};
use samebits_types::{PRIVATE, ScalarMode, Type};
use samebits_vector::Frame;

use crate::names::Symbols;
use crate::{Emitter, Error, Language, guard};

/// The most bytes of private slots, at vscale 16, that go on the stack.
const MAX_FRAME: i64 = 1 << 20;

/// How one argument of an emitted function is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passing {
    /// A scalar, by value. A narrow float is an unsigned integer with its bits.
    Value(ScalarMode),
    /// The number of elements of a mapped kernel, as a `size_t`.
    Count,
    /// A pointer to an array that is read, of this element if that is known.
    Input(Option<ScalarMode>),
    /// A pointer to an array that may be written.
    Output(Option<ScalarMode>),
}

/// An emitted function.
///
/// It takes the kernel's parameters, a vector as a pointer to its lanes. One scalar result is
/// returned. Any other results, and every result in OpenCL, go through a pointer each at the end.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) symbol: String,
    pub(crate) wrapper: Option<String>,
    pub(crate) params: Vec<(String, Passing)>,
    pub(crate) returned: Option<ScalarMode>,
    lowered: Kernel,
    /// The lowered kernel, in which no op meets an operand that C or LLVM leaves undefined.
    pub(crate) guarded: Kernel,
    pub(crate) frame: Frame,
}

impl Function {
    pub(crate) fn new(
        emitter: &Emitter,
        original: &Kernel,
        lowered: Kernel,
        symbols: &mut Symbols,
    ) -> Result<Self, Error> {
        let frame = Frame::new(lowered.slots());
        if frame.size().eval(&[15]).is_none_or(|size| size > MAX_FRAME) {
            return Err(Error::unsupported(
                original,
                format!(
                    "its slots take {} bytes, and at most {MAX_FRAME} go on the stack",
                    frame.size()
                ),
            ));
        }
        let is_opencl = emitter.language == Language::OpenCl;
        if is_opencl && lowered.params().iter().any(|param| param.ty() == PRIVATE.into()) {
            return Err(Error::unsupported(
                original,
                "an OpenCL kernel cannot take a private pointer",
            ));
        }
        let returned = match lowered.results() {
            [only] if !only.is_vector() && !is_opencl => Some(only.element()),
            _ => None,
        };
        let passings = if emitter.lowering.maps() { mapped(original) } else { plain(&lowered) };
        // The prefix keeps a user's name clear of keywords, macros and our own variables.
        let mut params: Vec<_> = lowered
            .params()
            .iter()
            .map(|param| format!("p_{}", param.name()))
            .zip(passings)
            .collect();
        let outputs = lowered.results().iter().enumerate().filter(|_| returned.is_none());
        params
            .extend(outputs.map(|(index, ty)| {
                (format!("result{index}"), Passing::Output(Some(ty.element())))
            }));
        let mut symbol = symbols.of(original.name());
        if params.iter().any(|(name, _)| *name == symbol) {
            // A wrapper could not call it past its own parameter.
            symbol = symbols.fresh(format!("samebits_{symbol}"));
        }
        let mode = lowered.attributes().denormals().general();
        let wrapper = (emitter.wraps && mode != DenormalMode::IEEE && !mode.is_dynamic())
            .then(|| symbols.fresh(format!("{symbol}_with_mode")));
        Ok(Self {
            symbol,
            wrapper,
            params,
            returned,
            guarded: guard::guard(&lowered, emitter)?,
            lowered,
            frame,
        })
    }

    /// Its name. That is the kernel's, with `samebits_` before one that the language or its library
    /// has a use for.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// The name of its twin that sets the denormal mode, if it has one.
    pub fn wrapper(&self) -> Option<&str> {
        self.wrapper.as_deref()
    }

    /// How each argument is passed.
    pub fn passings(&self) -> impl ExactSizeIterator<Item = Passing> {
        self.params.iter().map(|param| param.1)
    }

    /// The type that it returns, if any.
    pub fn returned(&self) -> Option<ScalarMode> {
        self.returned
    }

    /// The lowered kernel, whose bits it gives.
    pub fn kernel(&self) -> &Kernel {
        &self.lowered
    }

    /// The mode that its caller must have set.
    pub fn mode(&self) -> DenormalMode {
        self.lowered.attributes().denormals().general()
    }

    /// What its caller should know, as sentences.
    pub(crate) fn notes(&self) -> Vec<String> {
        let mode = self.mode();
        let renamed = (self.symbol != self.lowered.name()).then(|| {
            format!("This is the kernel {}, whose name is reserved.", self.lowered.name())
        });
        let needs = match &self.wrapper {
            _ if mode == DenormalMode::IEEE => None,
            _ if mode.is_dynamic() => {
                Some(format!("It follows the denormal mode that its caller has set ({mode})."))
            }
            Some(wrapper) => Some(format!(
                "It assumes that its caller has set the denormal mode {mode}; {wrapper} does that."
            )),
            None => Some(format!("It assumes that its caller has set the denormal mode {mode}.")),
        };
        renamed.into_iter().chain(needs).collect()
    }
}

fn mapped(scalar: &Kernel) -> Vec<Passing> {
    let input = |param: &Param| {
        if param.is_uniform() {
            Passing::Value(param.ty().element())
        } else {
            Passing::Input(Some(param.ty().element()))
        }
    };
    let outputs = scalar.results().iter().map(|ty| Passing::Output(Some(ty.element())));
    scalar.params().iter().map(input).chain(outputs).chain([Passing::Count]).collect()
}

fn plain(kernel: &Kernel) -> Vec<Passing> {
    // What each pointer is derived from: a parameter, a slot, or something that cannot be followed.
    let mut bases = Vec::new();
    for (id, node) in kernel.nodes() {
        bases.push(if node.op() == Op::Offset { bases[node.operands()[0].index()] } else { id });
    }
    let written: HashSet<_> = kernel
        .body()
        .walk()
        .filter_map(|statement| match statement.effect() {
            Effect::Store(store) => Some(bases[store.pointer.index()]),
            _ => None,
        })
        .collect();
    let writes_anywhere =
        written.iter().any(|&base| !matches!(kernel[base].op(), Op::Param | Op::Slot));
    let passing = |id, ty: Type| match ty.element().pointer() {
        Some(_) if writes_anywhere || written.contains(&id) => Passing::Output(None),
        Some(_) => Passing::Input(None),
        None if ty.is_vector() => Passing::Input(Some(ty.element())),
        None => Passing::Value(ty.element()),
    };
    kernel.nodes().take(kernel.params().len()).map(|(id, node)| passing(id, node.ty())).collect()
}
