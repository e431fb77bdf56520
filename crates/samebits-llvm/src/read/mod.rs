//! Reading one function into a graph. This checks every type, so that building cannot fail.

mod access;
mod call;
mod function;
mod instruction;
mod intrinsic;
mod operand;
mod parameters;
mod types;

use std::ops::RangeInclusive;
use std::rc::Rc;

use hashbrown::HashMap;
use samebits_fpenv::{Denormal, DenormalMode, DenormalModes};
use samebits_graph::{Attributes, Expr, Graph, Kernel, MAX_NESTING};
use samebits_types::F32;

use super::meaning::Builder;
use super::meaning::lanes::Lanes;
use super::meaning::memory::{Leaf, Pointer};
use super::meaning::nan::free_nan_bits;
use super::syntax::index::Index;
use super::syntax::lexer::Lexer;
use super::{Choice, Model, Modelling, Read};
use function::{Frame, function_attributes};
use samebits_source::ParseError;
use samebits_source::{At, Fault, Span};
use types::{Ty, Types};

/// Which model is made, and the function's plain kernel.
type Modelled<'k> = (Modelling, &'k Kernel);

/// A value of any type. An aggregate is the leaves of its members, in order.
#[derive(Clone)]
struct Value<'g> {
    ty: Ty,
    leaves: Rc<[Leaf<'g>]>,
}

struct Reader<'s, 'g> {
    index: &'s Index,
    lexer: Lexer<'s>,
    build: Builder<'g>,
    types: Types<'s>,
    globals: HashMap<&'s str, Pointer<'g>>,
    /// The function whose body is being read, and the names of those that led to it.
    frame: Frame<'s, 'g>,
    callers: Vec<&'s str>,
    /// As the outermost function states them.
    denormals: DenormalModes,
    depth: usize,
}

fn too_deep(span: Span) -> Fault {
    span.fault(format!("this nests more than {MAX_NESTING} deep"))
}

impl<'s, 'g> Reader<'s, 'g> {
    /// Reads something that can hold another of its kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth >= MAX_NESTING {
            return Err(too_deep(self.lexer.peek().span));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads another part of the text, and comes back.
    fn elsewhere<T>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.build.spend((span.end - span.start) as u64)?;
        let here = std::mem::replace(&mut self.lexer, Lexer::new(&self.index.source, span));
        let result = self.nested(read);
        self.lexer = here;
        result
    }

    /// Reads the outermost function, whose parameters become the graph's, and gives its results.
    fn outermost(&mut self, name: &'s str, modelled: Option<Modelled<'_>>) -> Read<Vec<Lanes<'g>>> {
        let heading = self.heading()?;
        let mut arguments = self.parameters(&heading)?;
        if let Some((modelling, plain)) = modelled {
            self.add_trial_parameters(&heading, &mut arguments, modelling, plain)?;
        }
        let result = self.body(name, &heading, arguments)?;
        let number = |leaf: &Leaf<'g>| match leaf {
            Leaf::Lanes(lanes) => Ok(*lanes),
            Leaf::Pointer(_) => Err(heading.span.fault("a `ptr` result is not supported")),
        };
        result.leaves.iter().map(number).collect()
    }
}

/// Makes each function that samebits emitted stand for its body, and unlists its private parts. LLVM's
/// meaning assumes the very mode that the function sets.
pub fn look_past_mode_checks(index: &mut Index) {
    for name in std::mem::take(&mut index.order) {
        let lexer = Lexer::new(&index.source, index.functions[&name]);
        // Bad attributes are reported when the function is read.
        let attributes = function_attributes(index, lexer).unwrap_or_default();
        if let Some(&body) = attributes.body.and_then(|body| index.functions.get(&body)) {
            index.functions.insert(name.clone(), body);
        }
        if !attributes.is_private {
            index.order.push(name);
        }
    }
}

/// The reading of one function, as a kernel or as a model.
pub struct Job<'s> {
    index: &'s Index,
    name: &'s str,
    budget: u64,
    /// The work that it took, whether or not it was refused.
    pub spent: u64,
    vscales: Option<(u64, u64)>,
}

impl<'s> Job<'s> {
    pub fn new(index: &'s Index, name: &'s str, budget: u64) -> Self {
        Self { index, name, budget, spent: 0, vscales: None }
    }

    pub fn vscales(&self) -> RangeInclusive<u32> {
        let ((least, greatest), unit) =
            (self.vscales.unwrap_or((1, u64::MAX)), self.index.vscale_unit.into());
        let [least, greatest] =
            [least.div_ceil(unit), greatest / unit].map(|n| n.try_into().unwrap_or(u32::MAX));
        least..=greatest
    }

    /// Reads it as a kernel called `name`, which is a model if one is asked for.
    pub fn run(&mut self, name: &str, modelled: Option<Modelled<'_>>) -> Result<Model, ParseError> {
        self.read(name, modelled).map_err(|fault| {
            let shown: String = self.name.chars().take(200).filter(|c| !c.is_control()).collect();
            self.index.error(fault.after(format_args!("in `@{shown}`")))
        })
    }

    fn read(&mut self, name: &str, modelled: Option<Modelled<'_>>) -> Read<Model> {
        let (index, lexer) =
            (self.index, Lexer::new(&self.index.source, self.index.functions[self.name]));
        let (stated, at) = (function_attributes(index, lexer)?, lexer.peek().span);
        self.vscales = stated.vscales;
        let modelling = modelled.map(|(modelling, _)| modelling);
        let modes =
            modelling.map_or(stated.denormals(), |m| stated.denormals().resolve(m.denormal));
        let optional_flush = modelling.filter(|m| m.optional_flush).map(|_| modes);
        let applied = if optional_flush.is_some() { inputs_only(modes) } else { modes };
        let graph = Graph::with_attributes(name, Attributes::default().with_denormals(applied));
        let mut build = Builder::new(&graph, index.layout.order, at, self.budget);
        (build.role, build.optional_flush) = (modelling.map(|m| m.role), optional_flush);
        build.has_quiet_nans = modelling.is_some_and(|m| m.has_quiet_nans);
        build.has_extra_payloads = index.has_extra_payloads;
        let mut reader = Reader {
            index,
            lexer,
            frame: Frame::default(),
            build,
            types: Types::default(),
            globals: HashMap::new(),
            callers: Vec::new(),
            denormals: stated.denormals(),
            depth: 0,
        };
        let results = reader.outermost(self.name, modelled);
        self.spent = reader.build.spent();
        let kernel = graph.finish(&outputs(&reader.build, &results?)).at(at)?;
        let choices = reader
            .build
            .sites
            .iter()
            .map(|site| Choice { location: index.location(site.span.start), effect: site.effect });
        Ok(Model { kernel, choices: choices.collect() })
    }
}

fn inputs_only(modes: DenormalModes) -> DenormalModes {
    let unflushed = |mode: DenormalMode| DenormalMode::new(Denormal::Ieee, mode.input);
    DenormalModes::from(unflushed(modes.general())).with_override(F32, unflushed(modes.of(F32)))
}

/// What the kernel returns. For a model, [`Model::kernel`] describes it.
fn outputs<'g>(build: &Builder<'g>, results: &[Lanes<'g>]) -> Vec<Expr<'g>> {
    let mut outputs: Vec<Expr<'g>> = results.iter().map(|x| x.value).collect();
    if build.role.is_some() {
        outputs.extend(results.iter().map(|x| x.poison));
        outputs.extend(results.iter().map(|&x| build.open_bits(x)));
        outputs.push(build.undefined);
        outputs.extend(build.sites.iter().map(|site| site.matters));
        outputs.extend(results.iter().map(|&x| free_nan_bits(x)));
    }
    outputs
}
