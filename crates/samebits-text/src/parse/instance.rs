//! Reading a function into a kernel, once for each choice of types and attributes that it is called with.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;
use samebits_fpenv::{DenormalMode, FloatRules, FpEnv};
use samebits_graph::{Attributes, Graph, Kernel, Literal, Module, Op, Subroutine};
use samebits_types::{Extent, Type};

use super::Parser;
use super::item::Items;
use super::signature::{Signature, Types};
use super::spill::Storage;
use super::variables::Mentions;
use crate::lexer::quoted;
use samebits_source::{At, Fault, Span};

/// One reading of an item.
#[derive(Clone, PartialEq)]
pub(super) struct Instance {
    pub item: usize,
    /// One for each type parameter.
    pub types: Vec<Type>,
    /// Those of its caller. It takes their modes unless it states its own, and is strict if they are.
    pub caller: Attributes,
}

type Reading = Result<Rc<Kernel>, Fault>;

pub(super) struct Instances<'s> {
    source: &'s str,
    pub items: Items<'s>,
    /// For each item.
    readings: RefCell<Vec<Vec<(Instance, Reading)>>>,
    /// The items that are being read, outermost first.
    open: RefCell<Vec<usize>>,
    /// By the address of a reading.
    subroutines: RefCell<HashMap<*const Kernel, Subroutine>>,
}

impl<'s> Instances<'s> {
    pub fn new(source: &'s str, items: Items<'s>) -> Self {
        let readings = RefCell::new(vec![Vec::new(); items.all.len()]);
        Self { source, items, readings, open: RefCell::default(), subroutines: RefCell::default() }
    }

    /// The module of each function that is not generic.
    pub fn into_module(self) -> Result<Module, Fault> {
        let plain = self.items.all.iter().enumerate().filter(|(_, item)| item.generics.is_empty());
        let mut kernels = Vec::new();
        for (index, item) in plain {
            let kernel = self.get(self.by_itself(index), 0)?;
            if item.is_private {
                self.subroutine(index, &kernel)?;
            } else if !item.is_constant {
                kernels.push((kernel, item.name.span));
            }
        }
        self.items.fault.map_or(Ok(()), Err)?;
        drop(self.readings);
        let mut module = Module::new(self.items.layout);
        for (kernel, name) in kernels {
            module.push(Rc::unwrap_or_clone(kernel)).at(name)?;
        }
        Ok(module)
    }

    /// The subroutine for a `reading` of the private function `item`.
    pub fn subroutine(&self, item: usize, reading: &Rc<Kernel>) -> Result<Subroutine, Fault> {
        let mut known = self.subroutines.borrow_mut();
        if !known.contains_key(&Rc::as_ptr(reading)) {
            let new = Subroutine::new(Kernel::clone(reading))
                .map_err(|error| self.fault(item, &error))?;
            known.insert(Rc::as_ptr(reading), new);
        }
        Ok(known[&Rc::as_ptr(reading)].clone())
    }

    /// `error` at its statement, or else at the name of `item`.
    fn fault(&self, item: usize, error: &samebits_graph::Error) -> Fault {
        let name = self.items.all[item].name.span;
        error.location().map_or(name, |at| Span::at(self.source, at)).fault(error.message())
    }

    /// An item as it is with no caller.
    pub fn by_itself(&self, item: usize) -> Instance {
        Instance {
            item,
            types: Vec::new(),
            caller: Attributes::default().with_layout(self.items.layout),
        }
    }

    /// Fails if using `item` at `span` would be recursion.
    pub fn check_not_open(&self, item: usize, span: Span) -> Result<(), Fault> {
        let open = self.open.borrow();
        let Some(start) = open.iter().position(|&it| it == item) else { return Ok(()) };
        let name = |&it: &usize| quoted(self.items.all[it].name.text);
        let cycle: Vec<String> = open[start..].iter().chain([&item]).map(name).collect();
        Err(span.fault(format!("recursion is not supported: {}", cycle.join(" uses "))))
    }

    /// `depth` is how deeply the parser has nested to get here.
    pub fn get(&self, instance: Instance, depth: usize) -> Reading {
        let item = instance.item;
        if let Some((_, reading)) = self.readings.borrow()[item].iter().find(|it| it.0 == instance)
        {
            return reading.clone();
        }
        self.open.borrow_mut().push(item);
        let reading = self.read(&instance, depth).map(Rc::new);
        self.open.borrow_mut().pop();
        self.readings.borrow_mut()[item].push((instance, reading.clone()));
        reading
    }

    fn read(&self, instance: &Instance, depth: usize) -> Result<Kernel, Fault> {
        let item = &self.items.all[instance.item];
        let types: Vec<_> =
            item.generics.iter().copied().zip(instance.types.iter().copied()).collect();
        let typed = (!types.is_empty())
            .then(|| Signature::read(&mut { item.heading }, &types))
            .transpose()?;
        let (signature, caller) = (typed.as_ref().unwrap_or(&item.signature), instance.caller);
        let attributes = caller
            .with_denormals(signature.denormals.unwrap_or(caller.denormals()))
            .with_strict(signature.is_strict || caller.is_strict());
        let body = |has_slots| {
            let graph = Graph::with_attributes(item.name.text, attributes);
            self.body(instance.item, (signature, &types), &graph, depth, has_slots)
        };
        let kernel = match body(false)? {
            Some(kernel) => kernel,
            None => body(true)?.expect("slots have no budget"),
        };
        Ok(if item.is_constant { folded(&kernel).unwrap_or(kernel) } else { kernel })
    }

    /// Gives `None` if the body must be read again with `has_slots`.
    fn body(
        &self,
        index: usize,
        (signature, types): (&Signature<'s>, &Types<'s>),
        graph: &Graph,
        depth: usize,
        has_slots: bool,
    ) -> Result<Option<Kernel>, Fault> {
        let item = &self.items.all[index];
        let mut parser = Parser {
            name: item.name.text,
            lexer: item.body,
            graph,
            instances: self,
            types,
            results: signature.results.clone(),
            variables: <_>::default(),
            constants: <_>::default(),
            assignments: <_>::default(),
            storage: match has_slots {
                true => Storage::Slots {
                    names: Mentions::scan(item.body).nested,
                    slots: <_>::default(),
                },
                false => Storage::default(),
            },
            body: item.body,
            mentions: OnceCell::new(),
            expression_depth: depth,
            block_depth: 0,
            else_ifs: 0,
        };
        for declared in &signature.params {
            let name = declared.name;
            if parser.variables.get(name.text).is_some() {
                return Err(name
                    .span
                    .fault(format!("there are two parameters named {}", quoted(name.text))));
            }
            parser.write(name.text, graph.add_param(declared.param.clone()), name.span)?;
        }
        for declared in signature.params.iter().filter(|it| it.has_lengths) {
            for &extent in declared.param.ty().extents() {
                let (Extent::Named(name), span) = (extent, declared.name.span) else { continue };
                if self.items.constant(name).is_some() {
                    return Err(span
                        .fault(format!("`{name}` is a constant; as a length, write its number")));
                }
                if signature.params.iter().any(|it| it.name.text == name) {
                    return Err(span.fault(format!("`{name}` names both a parameter and a length")));
                }
                parser.write(name, graph.length(extent), span)?;
            }
        }
        let read = if item.is_constant {
            parser.constant_value(item.name.span)
        } else {
            parser.statements()
        };
        let end = match read {
            Err(_) if parser.storage.needs_slots() => return Ok(None),
            end => end?,
        };
        if !graph.has_returned() && !signature.results.is_empty() {
            return Err(end.fault(format!("{} can end without a `return`", quoted(item.name.text))));
        }
        graph.finish(&[]).map(Some).map_err(|error| self.fault(index, &error))
    }
}

/// A constant's kernel as one literal, unless it has math, vectors or control flow.
fn folded(kernel: &Kernel) -> Option<Kernel> {
    let (mut env, mut values) = (FpEnv::new(DenormalMode::IEEE, FloatRules::PORTABLE), Vec::new());
    let [only] = kernel.body().statements() else { return None };
    for (_, node) in kernel.nodes() {
        let operands =
            std::array::from_fn(|at| node.operands().get(at).map_or(0, |id| values[id.index()]));
        let is_plain = node.ty().is_scalar() && node.is_lanewise();
        let value = match node.op() {
            Op::Const => node.constant(),
            _ => is_plain.then(|| node.evaluate(operands, &mut env)).flatten(),
        };
        values.push(value?);
    }
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let bits = Literal::Bits(values[only.effect().operands().first()?.index()]);
    graph
        .finish(&[graph.try_constant(kernel.results()[0], bits).ok()?])
        .ok()
        .filter(|_| only.effect().blocks().is_empty())
}
