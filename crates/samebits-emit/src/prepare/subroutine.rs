//! The functions that a module's calls go to. Each is written once.

use std::collections::HashMap;

use samebits_graph::{Expr, Graph, Kernel, Node, Subroutine};
use samebits_types::{BOOL, Type};

use super::barrier::with_barriers;
use super::definition::{Definition, Passing, Role};
use super::guard::guard;
use super::split::{register_bytes, split};
use crate::{Error, Platform};

/// A subroutine, a `bool` type with the lanes that it takes at once, and whether it is on the integer path.
type Key = (Subroutine, Type, bool);

#[derive(Default)]
pub(crate) struct Subroutines {
    symbols: HashMap<Key, String>,
}

fn key(call: &Node, role: Role, is_whole: bool) -> Option<Key> {
    let callee = call.callee()?;
    let shape = if is_whole { call.ty().with_element(BOOL) } else { BOOL.into() };
    Some((callee.clone(), shape, role == Role::Software && callee.kernel().has_float_arithmetic()))
}

/// `callee` on vectors of `shape`, if the target has all that it then needs.
fn vectorised(
    platform: &Platform,
    callee: &Subroutine,
    shape: Type,
) -> Result<Option<Kernel>, Error> {
    let scalar = callee.kernel();
    let graph = Graph::with_attributes(scalar.name(), scalar.attributes());
    let params: Vec<Expr<'_>> =
        scalar.params().iter().map(|it| graph.add_param(it.clone().with_shape(shape))).collect();
    let whole = graph.finish(&graph.inline(scalar, &params)?)?;
    if platform.target().check(&whole).is_err() {
        return Ok(None);
    }
    Ok(split(&whole, register_bytes(platform))?.or(Some(whole)))
}

impl Subroutines {
    /// Sends the calls of `callee` to a function that is defined elsewhere, and takes one lane.
    pub fn bind(&mut self, callee: &Subroutine, symbol: String) {
        self.symbols.insert((callee.clone(), BOOL.into(), false), symbol);
    }

    /// The definitions that are still missing for the calls of `kernel`, each after those that it calls.
    /// A subroutine with no loop takes whole vectors if `can_pass` accepts their types.
    pub fn add(
        &mut self,
        platform: &Platform,
        kernel: &Kernel,
        role: Role,
        can_pass: &dyn Fn(Type) -> bool,
    ) -> Result<Vec<Definition>, Error> {
        let mut definitions = Vec::new();
        for (_, call) in kernel.nodes() {
            let Some(callee) = call.callee() else { continue };
            let mut types =
                call.operands()[..2].iter().map(|&id| kernel[id].ty()).chain([call.ty()]);
            let may_be_whole = call.ty().is_vector()
                && role != Role::Software
                && !callee.has_loop()
                && types.all(|ty| ty.element() != BOOL && can_pass(ty));
            let is_known = |is_whole| {
                key(call, role, is_whole).is_some_and(|it| self.symbols.contains_key(&it))
            };
            let whole = match may_be_whole {
                true if is_known(true) => continue,
                true => vectorised(platform, callee, call.ty())?,
                false => None,
            };
            if whole.is_none() && is_known(false) {
                continue;
            }
            let key = key(call, role, whole.is_some()).expect("it is a call");
            let guarded = guard(whole.as_ref().unwrap_or(callee.kernel()), platform)?;
            let (own, body) = match key.2 {
                true => (Role::Software, guarded),
                false => (Role::Private, with_barriers(&guarded, platform)?),
            };
            definitions.extend(self.add(platform, &body, own, can_pass)?);
            let symbol = format!("sb_call{}_{}", self.symbols.len(), callee.name());
            let params = body
                .params()
                .iter()
                .map(|it| (format!("p_{}", it.name()), Passing::Value(it.ty().element())));
            definitions.push(Definition {
                role: own,
                ..Definition::routine(symbol.clone(), params.collect(), body)
            });
            self.symbols.insert(key, symbol);
        }
        Ok(definitions)
    }

    /// The function that takes all the lanes of `call` at once, or only one, if it was [added](Self::add).
    pub fn symbol(&self, call: &Node, role: Role, is_whole: bool) -> Option<&str> {
        self.symbols.get(&key(call, role, is_whole)?).map(String::as_str)
    }
}
