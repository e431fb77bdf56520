//! Reading one function into a graph. This checks every type, so that building cannot fail.

mod access;
mod call;
mod control;
mod function;
mod instruction;
mod intrinsic;
mod library;
mod operand;
mod parameters;
mod types;

use std::ops::RangeInclusive;
use std::rc::Rc;

use hashbrown::HashMap;
use samebits_fpenv::{Denormal, DenormalMode, DenormalModes};
use samebits_graph::{Attributes, Expr, Graph, MAX_NESTING};
use samebits_types::{F32, U32};

use super::meaning::lanes::Lanes;
use super::meaning::logic::{and, like, not, or, pick};
use super::meaning::memory::{Leaf, Pointer};
use super::meaning::nan::free_nan_bits;
use super::meaning::{Builder, Site};
use super::setting::{Output, Owner, Setting, Survey};
use super::syntax::index::Index;
use super::syntax::lexer::{Kind, Lexer};
use super::{Choice, MAX_OPEN_ROUNDS, Model, Modelling, Read, Role};
use control::Frame;
use function::function_attributes;
use samebits_source::ParseError;
use samebits_source::{At, Fault, Span};
use types::{Ty, Types};

/// Which model is made, and the function's plain kernel.
type Modelled<'k> = (Modelling, &'k Model);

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
    setting: Option<&'s Setting>,
    buffers: Vec<(Owner, Pointer<'g>)>,
    /// The rounds of all loops so far.
    rounds: u32,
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

    /// Refuses `what` unless there is a setting, which a kernel to be run or emitted does not have.
    fn require_setting(&self, span: Span, what: impl std::fmt::Display) -> Read<()> {
        match self.setting {
            Some(_) => Ok(()),
            None => Err(span.fault(format!(
                "{what} is not supported, except in a `diff` of two LLVM functions"
            ))),
        }
    }

    fn open_rounds(&self) -> u32 {
        self.setting.map_or(MAX_OPEN_ROUNDS, |setting| setting.rounds)
    }

    /// Reads the outermost function, whose parameters become the graph's, and gives all that its caller can see.
    fn outermost(
        &mut self,
        name: &'s str,
        modelled: Option<Modelled<'_>>,
    ) -> Read<Vec<(Output, Lanes<'g>)>> {
        let heading = self.heading(true)?;
        let arguments = self.parameters(&heading, modelled)?;
        let result = self.body(name, &heading, arguments)?;
        self.outputs(&heading, &result)
    }
}

/// Whether the definition of `name` says that only its own module can call it.
pub fn is_internal(index: &Index, name: &str) -> bool {
    let mut lexer = Lexer::new(&index.source, index.functions[name]);
    while lexer.peek().kind == Kind::Metadata {
        lexer.next();
    }
    matches!(lexer.peek().text, "internal" | "private")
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
    setting: Option<&'s Setting>,
    survey: Option<Survey>,
    budget: u64,
    /// The work that it took, whether or not it was refused.
    pub spent: u64,
    vscales: Option<(u64, u64)>,
}

impl<'s> Job<'s> {
    pub fn new(index: &'s Index, name: &'s str, setting: Option<&'s Setting>, budget: u64) -> Self {
        Self { index, name, setting, survey: None, budget, spent: 0, vscales: None }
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
        self.read(name, modelled).map_err(|fault| self.error(fault))
    }

    /// Reads it only to see what it needs of a setting.
    pub fn survey(mut self) -> Result<Survey, ParseError> {
        self.survey = Some(Survey::default());
        self.run("survey", None)?;
        Ok(self.survey.unwrap_or_default())
    }

    pub fn error(&self, fault: Fault) -> ParseError {
        let shown: String = self.name.chars().take(200).filter(|c| !c.is_control()).collect();
        self.index.error(fault.after(format_args!("in `@{shown}`")))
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
        let mut build = Builder::new(&graph, &index.layout, at, self.budget);
        (build.role, build.optional_flush) = (modelling.map(|m| m.role), optional_flush);
        build.has_quiet_nans = modelling.is_some_and(|m| m.has_quiet_nans);
        build.is_rewritten =
            modelling.is_some_and(|m| m.is_rewritten && m.role == Role::Replacement);
        build.survey = self.survey.take();
        build.has_extra_payloads = index.has_extra_payloads;
        let mut reader = Reader {
            index,
            lexer,
            frame: Frame::default(),
            build,
            types: Types::default(),
            globals: HashMap::new(),
            setting: self.setting,
            buffers: Vec::new(),
            rounds: 0,
            callers: Vec::new(),
            denormals: stated.denormals(),
            depth: 0,
        };
        let results = reader.outermost(self.name, modelled);
        let mut build = reader.build;
        (self.spent, self.survey) = (build.spent(), build.survey.take());
        let (outputs, mut results): (Vec<_>, Vec<_>) = results?.into_iter().unzip();
        if let Some((Modelling { is_rewritten: true, role: Role::Original, .. }, plain)) = modelled
        {
            let rewritten = results.iter_mut().zip(&plain.may_be_rewritten).filter(|it| *it.1);
            rewritten.for_each(|(x, _)| x.poison = like(x.poison, 1));
        }
        let choice = |site: &Site<'_>| Choice {
            location: index.location(site.span.start),
            effect: site.effect,
        };
        let mut returned = returned(&build, &results);
        if modelling.is_some_and(|m| m.locates_undefined) {
            let line = |span: Span| graph.constant(U32, index.location(span.start).line);
            let earlier = |later, &(span, happens)| pick(happens, line(span), later);
            returned.push(build.hazards.iter().rfold(graph.constant(U32, 0), earlier));
        }
        Ok(Model {
            kernel: graph.finish(&returned).at(at)?,
            choices: build.sites.iter().map(choice).collect(),
            outputs,
            instructions: if modelled.is_none() {
                build.instructions()
            } else {
                Default::default()
            },
            may_be_rewritten: build.may_be_rewritten(&results),
        })
    }
}

fn inputs_only(modes: DenormalModes) -> DenormalModes {
    let unflushed = |mode: DenormalMode| DenormalMode::new(Denormal::Ieee, mode.input);
    DenormalModes::from(unflushed(modes.general())).with_override(F32, unflushed(modes.of(F32)))
}

/// What the kernel returns. For a model, [`Model::kernel`] describes it.
fn returned<'g>(build: &Builder<'g>, results: &[Lanes<'g>]) -> Vec<Expr<'g>> {
    let mut outputs: Vec<Expr<'g>> = results.iter().map(|x| x.value).collect();
    if build.role.is_some() {
        outputs.extend(results.iter().map(|x| x.poison));
        outputs.extend(results.iter().map(|&x| build.open_bits(x)));
        let is_original = build.role == Some(Role::Original);
        outputs.push(if is_original { or(build.undefined, build.is_cut) } else { build.undefined });
        outputs.extend(build.sites.iter().map(|site| site.matters));
        outputs.extend(results.iter().map(|&x| free_nan_bits(x)));
        outputs.push(and(build.is_cut, not(build.undefined)));
    }
    outputs
}
