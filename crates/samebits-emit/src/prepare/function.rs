//! How a kernel is called. C and LLVM output agree, so one header serves both.

use std::collections::{BTreeMap, HashSet};

use samebits_fpenv::{Denormal, DenormalMode};
use samebits_graph::{Effect, Graph, Kernel, Op, Param, Translation, Translator};
use samebits_target::{self as target, Accuracy, Instruction, Lowering, Registers, Signature};
use samebits_types::{GLOBAL, Layout, PRIVATE, ScalarFloatMode, ScalarMode, Type};
use samebits_vector::Frame;

use super::guard::guard;
use super::split::{register_bytes, split};
use crate::conventions::Variant;
use crate::names::Symbols;
use crate::prepare::definition::{Definition, Passing, Role};
use crate::{Error, Platform};

/// The most bytes of private slots, at vscale 16, that go on the stack.
const MAX_FRAME: i64 = 1 << 20;

/// What a function does about its caller's mode where it cannot set the control register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fallback {
    /// It probes the mode, and takes the integer path if that is wrong.
    Software,
    /// It sets the mode with `<fenv.h>`, which keeps exception flags but has no way to flush.
    Fenv,
}

/// An emitted function.
///
/// It takes the kernel's parameters, a vector as a pointer to its lanes. One scalar result is
/// returned. Any other results, and every result in OpenCL, go through a pointer each at the end. A kernel with
/// arrays is called as its [`Signature`] says.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) symbol: String,
    pub(crate) wrapper: Option<String>,
    pub(crate) params: Vec<(String, Passing)>,
    pub(crate) returned: Option<ScalarMode>,
    lowered: Kernel,
    pub(crate) guarded: Kernel,
    /// How the kernel as it was written is called.
    pub(crate) call: Signature,
    is_of_arrays: bool,
    /// The kernel's name.
    pub(crate) name: String,
    /// Whether the kernel as it was written has loads or stores, which nothing checks.
    pub(crate) uses_memory: bool,
    /// Whether it only gives the size of another's scratch memory.
    pub(crate) is_sizer: bool,
    has_float_modes: bool,
    /// The same for each variant of the platform that takes it.
    pub(crate) variants: Vec<Option<Function>>,
    /// The function of one element or row, if it is mapped and its language keeps that.
    pub(crate) unmapped: Option<Box<Function>>,
    pub(crate) maps: bool,
    has_arrays: bool,
    sees_private_order: bool,
    pub(crate) fallback: Option<Fallback>,
    pub(crate) notes: Vec<String>,
    /// Those of its notes that say what its bits depend on.
    pub(crate) caveats: Vec<String>,
    pub(crate) vscale: u32,
    /// The instruction that each of its hooks stands for.
    hooks: BTreeMap<String, (Op, ScalarFloatMode)>,
}

impl Function {
    /// It has no symbol until it is [named](Self::take_symbols).
    pub(crate) fn new(
        platform: &Platform,
        original: &Kernel,
        lowering: Lowering,
    ) -> Result<Self, Error> {
        let (lowered, runs_on_cpu) =
            (lower(platform, original, lowering)?, platform.conventions.runs_on_cpu);
        if let Some(reason) = obstacle(&lowered, platform) {
            return Err(Error::unsupported(original, reason));
        }
        let returned = match lowered.results() {
            [only] if !only.is_vector() && runs_on_cpu => Some(only.element()),
            _ => None,
        };
        let (call, is_of_arrays) =
            (Signature::of(original, lowering.maps()), original.has_arrays());
        let passings = passings(&call, &lowered);
        let (maps, has_pointers) = (
            passings.contains(&Passing::Count),
            original.params().iter().any(|it| it.ty() == GLOBAL.into()),
        );
        if is_of_arrays
            && has_pointers
            && platform.conventions.has_vectors
            && platform.cpu().is_none()
        {
            return Err(Error::unsupported(
                original,
                "it has both arrays and pointers, which needs a target of one architecture",
            ));
        }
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
        let mode = lowered.attributes().denormals().general();
        let fallback = match mode {
            _ if platform.cpu().is_none() && !lowered.attributes().is_strict() => {
                Some(Fallback::Software)
            }
            DenormalMode::IEEE | DenormalMode::DYNAMIC => Some(Fallback::Fenv),
            _ => None,
        };
        let has_vectors = lowering.maps()
            || is_of_arrays
            || original.nodes().any(|(_, node)| node.ty().is_vector());
        let variant = |it: &Variant| {
            let takes = if has_vectors { it.takes_vectors } else { it.takes_scalars };
            takes.then(|| Self::new(&it.platform, original, lowering)).transpose()
        };
        let unmapped = (lowering.maps() && platform.conventions.keeps_unmapped)
            .then(|| Self::new(platform, original, lowering.with_map(false)).map(Box::new));
        let hook = |node| Some((platform.hook(node)?, (node.op(), node.ty().element().float()?)));
        Ok(Self {
            hooks: lowered.nodes().filter_map(|(_, node)| hook(node)).collect(),
            symbol: String::new(),
            wrapper: None,
            params,
            returned,
            guarded: guard(&lowered, platform)?,
            lowered,
            maps,
            has_arrays: lowering.maps() || (is_of_arrays && !has_pointers),
            call,
            is_of_arrays,
            name: original.name().into(),
            uses_memory: original.uses_memory(),
            is_sizer: false,
            has_float_modes: platform.has_float_modes(),
            variants: platform.variants.iter().map(variant).collect::<Result<_, _>>()?,
            unmapped: unmapped.transpose()?,
            sees_private_order: original.attributes().layout() != Layout::Portable
                && original.uses_memory(),
            fallback,
            notes: Vec::new(),
            caveats: Vec::new(),
            vscale: lowering.vscale(),
        })
    }

    /// Gives it its symbols, and the notes that mention them.
    pub(crate) fn take_symbols(
        &mut self,
        symbols: &mut Symbols,
        original: &Kernel,
        lowering: Lowering,
        wraps: bool,
    ) {
        self.symbol = symbols.of(&self.name, lowering.maps());
        if self.params.iter().any(|(name, _)| *name == self.symbol) {
            // A wrapper could not call it past its own parameter.
            self.symbol = symbols.fresh(format!("samebits_{}", self.symbol));
        }
        self.wrapper = wraps.then(|| symbols.fresh(format!("{}_with_mode", self.symbol)));
        self.caveats = self.what_it_gave_up(original, lowering);
        self.notes = self.how_to_call(original, symbols.is_reserved(&self.name));
        self.notes.extend(self.caveats.clone());
    }

    /// Its name. That is the kernel's, with `samebits_` before one that the language or its library
    /// has a use for.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// The name of its twin, if it [has one](crate::Emitter::with_mode_wrappers). Then only the twin is right
    /// whatever mode its caller is in.
    pub fn wrapper(&self) -> Option<&str> {
        self.wrapper.as_deref()
    }

    /// How each argument is passed.
    pub fn passings(&self) -> impl ExactSizeIterator<Item = Passing> {
        self.params.iter().map(|param| param.1)
    }

    /// What its parameters are for, if its kernel has arrays.
    pub fn signature(&self) -> Option<&Signature> {
        self.is_of_arrays.then_some(&self.call)
    }

    /// The function that gives the size of its scratch memory, if it needs any and the language can return a value.
    pub(crate) fn scratch_function(
        &mut self,
        platform: &Platform,
        symbols: &mut Symbols,
    ) -> Result<Option<Self>, Error> {
        let (signature, word) = (&self.call, platform.target().array_hardware().word());
        let Some(kernel) = signature.scratch_kernel(word)? else { return Ok(None) };
        let arrays = crate::lines::joined(signature.scratch());
        let note = format!(
            "Its scratch memory holds {arrays}, each in a multiple of 64 bytes, and is aligned as malloc's is."
        );
        self.notes.push(note);
        if !platform.conventions.runs_on_cpu {
            return Ok(None);
        }
        let mut function = Self::new(platform, &kernel, Lowering::default())?;
        function.take_symbols(symbols, &kernel, Lowering::default(), false);
        function.is_sizer = true;
        function.params.iter_mut().for_each(|param| param.1 = Passing::Length);
        function.notes =
            vec![format!("This gives the bytes of scratch memory that {} needs.", self.symbol)];
        Ok(Some(function))
    }

    /// The type that it returns, if any.
    pub fn returned(&self) -> Option<ScalarMode> {
        self.returned
    }

    /// The lowered kernel, whose bits it gives.
    pub fn kernel(&self) -> &Kernel {
        &self.lowered
    }

    /// The lowered kernel, in which no op meets an operand that C or LLVM leaves undefined: no integer
    /// is divided by zero, and shift counts, table indices and casts to integers are in range.
    pub fn guarded(&self) -> &Kernel {
        &self.guarded
    }

    /// The functions that it calls and the user defines, each with the instruction of the target that it stands for.
    pub fn hooks(&self) -> impl Iterator<Item = (&str, Op, ScalarFloatMode)> {
        self.hooks.iter().map(|(name, &(op, format))| (name.as_str(), op, format))
    }

    /// What its caller should know, as sentences for a comment.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The denormal mode that the machine is in while it computes.
    pub fn mode(&self) -> DenormalMode {
        self.lowered.attributes().denormals().general()
    }

    /// Whether the machine's float mode could change its results.
    pub(crate) fn needs_mode(&self) -> bool {
        self.has_float_modes && self.lowered.has_float_arithmetic()
    }

    pub(crate) fn has_integer_path(&self) -> bool {
        self.needs_mode() && self.fallback == Some(Fallback::Software)
    }

    pub(crate) fn has_floats(&self) -> bool {
        self.guarded.node_kinds().any(|node| super::barrier::is_real(node.ty().element()))
    }

    /// The function that is right in any mode, if that is not the body itself.
    pub(crate) fn entry(&self) -> Option<&str> {
        self.wrapper().or(self.needs_mode().then_some(&self.symbol))
    }

    /// The function that computes it, from `kernel`.
    pub(crate) fn definition(&self, role: Role, kernel: Kernel) -> Definition {
        let symbol = match role {
            Role::Public => self.symbol.clone(),
            Role::Private => format!("sb_body_{}", self.symbol),
            Role::Software => format!("sb_software_{}", self.symbol),
        };
        let Self { returned, maps, has_arrays, sees_private_order, .. } = *self;
        Definition {
            symbol,
            role,
            params: self.params.clone(),
            returned,
            kernel,
            maps,
            has_arrays,
            sees_private_order,
        }
    }

    /// Its guarded kernel, with each float operation on one register if its vectors can be split.
    pub(crate) fn in_registers(&self, platform: &Platform) -> Result<Kernel, Error> {
        match split(&self.lowered, register_bytes(platform))? {
            Some(parts) => guard(&parts, platform),
            None => Ok(self.guarded.clone()),
        }
    }

    /// The role of its body.
    pub(crate) fn role(&self) -> Role {
        if self.entry() == Some(&self.symbol) { Role::Private } else { Role::Public }
    }

    /// Whether it gives other bits on a machine of the other byte order.
    pub(crate) fn depends_on_order(&self) -> bool {
        let kernel = &self.guarded;
        let regroups = kernel.nodes().any(|(_, it)| it.op() == Op::Bitcast && !it.is_lanewise());
        // Arrays have the machine's own order.
        let sees_slots = self.sees_private_order && !kernel.slots().is_empty();
        regroups || if self.has_arrays { sees_slots } else { kernel.uses_memory() }
    }

    fn how_to_call(&self, original: &Kernel, is_reserved: bool) -> Vec<String> {
        let (name, mode) = (original.name(), self.mode());
        let twin = self.wrapper().unwrap_or_default();
        let notes = [
            (
                self.is_of_arrays && !original.results().is_empty() && self.returned.is_none(),
                "An output must overlap no other array.".into(),
            ),
            (is_reserved, format!("This is the kernel {name}, whose name is reserved.")),
            (
                self.wrapper.is_some() && self.needs_mode(),
                format!(
                    "It assumes that its caller has set the denormal mode {mode}, and rounds to nearest; {twin} does not."
                ),
            ),
        ];
        notes.into_iter().filter(|note| note.0).map(|note| note.1).collect()
    }

    fn what_it_gave_up(&self, original: &Kernel, lowering: Lowering) -> Vec<String> {
        let (mode, attributes) = (self.mode(), original.attributes());
        let computes = self.lowered.has_float_arithmetic();
        let flushes = computes && mode.output != Denormal::Ieee;
        let mut ops = original.nodes().map(|(_, node)| node.op());
        let notes = [
            (
                self.needs_mode() && mode.is_dynamic(),
                format!("It follows the denormal mode that its caller has set ({mode})."),
            ),
            (
                computes && !lowering.fixes_nans(),
                "Its NaNs are the machine's own, so their bits depend on the machine.".into(),
            ),
            (
                flushes && (lowering.keeps_machine_flush() || attributes.is_strict()),
                "Its flushing is the machine's own, which differs at the least normal number."
                    .into(),
            ),
            (
                ops.any(|op| op.is_math() && lowering.math().accuracy(op) == Accuracy::Faithful),
                "Its math is faithful, so its bits depend on the target and the release.".into(),
            ),
        ];
        let hooks = self.hooks().map(|(hook, op, format)| {
            let is_written = original.nodes().any(|(_, node)| node.op() == op);
            let effect = match op.is_estimate() && !is_written {
                true => "Any estimate within the target's bound gives the same bits",
                false => "Its bits depend on that",
            };
            format!("It calls {hook}, which you define as the target's {op} on {format}. {effect}.")
        });
        notes.into_iter().filter(|note| note.0).map(|note| note.1).chain(hooks).collect()
    }
}

fn lower(platform: &Platform, kernel: &Kernel, lowering: Lowering) -> Result<Kernel, Error> {
    let target = platform.target();
    let unbounded;
    let kernel = if platform.conventions.is_memory_safe && kernel.has_arrays() {
        unbounded = without_bounds(kernel)?;
        &unbounded
    } else {
        kernel
    };
    let lowering = target.denormal_modes().map_or(lowering.with_software_flush(true), |_| lowering);
    // Arrays can stand in for scalable vectors, but would not make a fast loop.
    let is_scalable = target.registers() == Registers::Scalable;
    if is_scalable && !platform.conventions.has_vectors && !kernel.uses_vscale() {
        return Ok(lowering.run(kernel, &target.clone().with_registers(Registers::Fixed(128)))?);
    }
    Ok(lowering.run(kernel, target)?)
}

/// The optimiser would drop the clamp of an index that is declared to be in range.
fn without_bounds(kernel: &Kernel) -> Result<Kernel, samebits_graph::Error> {
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let param = |old: &Param| {
        let new = Param::new(old.name(), old.ty());
        graph.add_param(if old.is_uniform() { new.uniform() } else { new })
    };
    let params = Vec::from_iter(kernel.params().iter().map(param));
    let slots = Vec::from_iter(kernel.slots().iter().map(|&slot| graph.add_slot(slot)));
    Translation::new(kernel, &graph, &params, &slots)?.finish(&mut Copier)
}

struct Copier;

impl Translator<'_> for Copier {
    type Error = samebits_graph::Error;
}

/// Why `lowered` cannot be written, if it cannot.
fn obstacle(lowered: &Kernel, platform: &Platform) -> Option<String> {
    let size = Frame::new(lowered.slots()).size();
    if size.eval(&[15]).is_none_or(|size| size > MAX_FRAME) {
        return Some(format!(
            "its slots take {size} bytes, and at most {MAX_FRAME} go on the stack"
        ));
    }
    if !platform.conventions.runs_on_cpu
        && lowered.params().iter().any(|param| param.ty() == PRIVATE.into())
    {
        return Some("a kernel for a device cannot take a private pointer".into());
    }
    let hooks = lowered.nodes().filter_map(|(_, node)| platform.hook(node));
    hooks.into_iter().find_map(|hook| match hook {
        _ if !Instruction::is_symbol(&hook) => {
            Some(format!("{hook:?} cannot be the name of a hook"))
        }
        _ => (hook == lowered.name()).then(|| "a hook of its target has the same name".into()),
    })
}

fn passings(signature: &Signature, lowered: &Kernel) -> Vec<Passing> {
    let passing = |(role, plain): (&target::Role, Passing)| match *role {
        target::Role::Kept(_) => plain,
        target::Role::Input(index) => {
            Passing::Input(Some(signature.params()[index].ty().element()))
        }
        target::Role::Output(index) => Passing::Output(Some(signature.results()[index].element())),
        // Work items can share the rows unless they would share the scratch memory too.
        target::Role::Rows if signature.scratch().is_empty() => Passing::Count,
        target::Role::Length(_) | target::Role::Rows => Passing::Length,
        target::Role::Scratch => Passing::Scratch,
    };
    signature.roles().iter().zip(plain(lowered)).map(passing).collect()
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
