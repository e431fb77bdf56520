//! The functions that a Rust user calls. They take slices, and check their lengths.

use std::collections::HashSet;

use samebits_target::{Role, Signature};
use samebits_types::{Extent, Type};

use super::scalar::{literal, type_name};
use crate::lines::{Lines, joined};
use crate::{Function, Passing};

/// The keywords of every edition, and the prelude's variants, which a parameter would match against.
const RESERVED: &str = "_ Err None Ok Self Some abstract as async await become box break const continue crate do \
    dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return self static struct super trait true try type typeof unsafe unsized use virtual where while yield";

const ALLOW: &str = "#[allow(dead_code, non_snake_case, unreachable_pub, unsafe_code, clippy::all, clippy::pedantic, \
    clippy::nursery, clippy::restriction)]";

/// The names of one scope. Each is the one that was asked for, unless Rust or the output has a use for that.
pub(super) struct Names {
    wanted: HashSet<String>,
    given: HashSet<String>,
}

impl Names {
    pub fn new<'a>(wanted: impl Iterator<Item = &'a str>) -> Self {
        Self { wanted: wanted.map(String::from).collect(), given: HashSet::new() }
    }

    pub fn of(&mut self, name: &str) -> String {
        if name.starts_with("sb_") || RESERVED.split(' ').any(|word| word == name) {
            self.fresh(format!("samebits_{name}"))
        } else if self.given.insert(name.into()) {
            name.into()
        } else {
            self.fresh(name.into())
        }
    }

    fn fresh(&mut self, mut name: String) -> String {
        while self.wanted.contains(&name) || !self.given.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

/// A vector is an array.
fn value_type(ty: Type) -> String {
    let element = type_name(ty.element());
    if ty.is_vector() { format!("[{element}; {}]", ty.lanes_at(1)) } else { element }
}

struct Public<'a> {
    function: &'a Function,
    call: &'a Signature,
    /// The name of each parameter of the lowered kernel.
    names: Vec<String>,
    /// The path of the private module.
    private: &'a str,
}

/// Writes the public function of `function`, and the one that gives the size of its scratch memory.
pub(super) fn write(function: &Function, scope: &mut Names, private: &str, out: &mut Lines) {
    let wanted = || function.kernel().params().iter().map(|it| it.name());
    let mut params = Names::new(wanted());
    let names = wanted().map(|name| params.of(name)).collect();
    let (public, name) =
        (Public { function, call: &function.call, names, private }, scope.of(&function.name));
    let sizer =
        (!function.call.scratch().is_empty()).then(|| scope.fresh(format!("{name}_scratch")));
    public.write(&name, sizer.as_deref(), out);
    sizer.inspect(|sizer| public.write_sizer(&name, sizer, out));
}

impl Public<'_> {
    fn roles(&self) -> impl Iterator<Item = (Role, &String)> {
        self.call.roles().iter().copied().zip(&self.names)
    }

    fn name_of(&self, role: Role) -> Option<String> {
        self.roles().find(|it| it.0 == role).map(|it| it.1.clone())
    }

    fn extents(&self, ty: Type) -> impl Iterator<Item = String> {
        let extent = |extent: &Extent| match *extent {
            Extent::Fixed(length) => length.to_string(),
            Extent::Named(name) => self.name_of(Role::Length(name)).expect("each length is passed"),
        };
        let lanes = ty.is_vector().then(|| ty.lanes_at(self.function.vscale).to_string());
        ty.extents().iter().map(extent).chain(lanes)
    }

    /// The dimensions of the slice with this role, if it is one.
    fn dimensions(&self, role: Role) -> Option<Vec<String>> {
        let (ty, has_rows) = match role {
            Role::Input(index) => {
                (self.call.params()[index].ty(), !self.call.params()[index].is_uniform())
            }
            Role::Output(index) => (self.call.results()[index], true),
            _ => return None,
        };
        let rows = self.name_of(Role::Rows).filter(|_| has_rows);
        Some(Vec::from_iter(rows.into_iter().chain(self.extents(ty)))).filter(|it| !it.is_empty())
    }

    /// The first slice whose only dimension is `length`. Such a length is no parameter.
    fn source_of(&self, length: &str) -> Option<&String> {
        self.roles()
            .find(|it| self.dimensions(it.0).is_some_and(|own| own == [length]))
            .map(|it| it.1)
    }

    fn named_lengths(&self) -> impl Iterator<Item = &String> {
        self.roles().filter(|it| matches!(it.0, Role::Length(_))).map(|it| it.1)
    }

    /// The type of a parameter, unless it is left out, and the argument that it becomes.
    fn param(&self, index: usize) -> (Option<String>, String) {
        let (role, name) = (self.call.roles()[index], &self.names[index]);
        let (ty, passing) =
            (self.function.kernel().params()[index].ty(), self.function.params[index].1);
        let (shared, unique) =
            (format!("{name}.as_ptr().cast_mut().cast()"), format!("{name}.as_mut_ptr().cast()"));
        let (ty, argument) = match (role, passing) {
            (Role::Length(_) | Role::Rows, _) => {
                return (self.source_of(name).is_none().then(|| "usize".into()), name.clone());
            }
            (Role::Scratch, _) => ("&mut [u8]".into(), unique),
            (Role::Input(_), Passing::Input(Some(element))) => {
                (format!("&[{}]", type_name(element)), shared)
            }
            (_, Passing::Output(Some(element))) if self.dimensions(role).is_none() => (
                format!("&mut {}", type_name(element)),
                format!("core::ptr::from_mut({name}).cast()"),
            ),
            (_, Passing::Output(Some(element))) => {
                (format!("&mut [{}]", type_name(element)), unique)
            }
            (_, Passing::Input(None)) => ("*const u8".into(), format!("{name}.cast_mut()")),
            _ if ty.is_vector() => (value_type(ty), shared),
            _ => (value_type(ty), name.clone()),
        };
        (Some(ty), argument)
    }

    fn docs(&self, sizer: Option<&str>, is_unsafe: bool, out: &mut Lines) {
        let form = if self.name_of(Role::Rows).is_some() {
            ", on each element or row of its slices"
        } else {
            ""
        };
        out.push(format!("/// The kernel `{}`{form}.", self.function.name));
        self.function.caveats.iter().for_each(|note| out.push(format!("/// {note}")));
        let rule = |(role, name): (Role, &String)| {
            Some(format!("`{name}` has `{}`", self.dimensions(role)?.join(" * ")))
        };
        let scratch = sizer.map(|sizer| format!("the scratch memory has at least [`{sizer}`]"));
        let rules = joined(self.roles().filter_map(rule).chain(scratch));
        if !rules.is_empty() {
            out.extend(&format!(
                "///\n/// # Panics\n///\n/// Unless the slices have these lengths: {rules}."
            ));
        }
        if is_unsafe {
            out.extend("///\n/// # Safety\n///\n/// Each load and store of the kernel must lie in its slots, or in memory that it may access.");
        }
    }

    fn write(&self, name: &str, sizer: Option<&str>, out: &mut Lines) {
        let (function, private) = (self.function, self.private);
        let (types, mut arguments): (Vec<_>, Vec<_>) =
            (0..self.names.len()).map(|it| self.param(it)).unzip();
        let params =
            self.names.iter().zip(types).filter_map(|(name, ty)| Some(format!("{name}: {}", ty?)));
        let results = function.kernel().results();
        let returned = match results {
            [] => String::new(),
            [only] => format!(" -> {}", value_type(*only)),
            _ => format!(" -> ({})", joined(results.iter().copied().map(value_type))),
        };
        out.push("");
        self.docs(sizer, function.uses_memory, out);
        out.push(ALLOW);
        out.push(format!(
            "#[inline]{}",
            if function.call.roles().iter().all(|it| matches!(it, Role::Kept(_))) {
                ""
            } else {
                " #[track_caller]"
            }
        ));
        let safety = if function.uses_memory { "unsafe " } else { "" };
        out.open(format!("pub {safety}fn {name}({}){returned}", joined(params)));
        self.checks(sizer, out);
        let outputs = Vec::from_iter(
            (0..results.len())
                .filter(|_| function.returned.is_none())
                .map(|it| format!("sb_result{it}")),
        );
        for (output, ty) in outputs.iter().zip(results) {
            let zero = literal(ty.element(), 0);
            let zero = if ty.is_vector() { format!("[{zero}; {}]", ty.lanes_at(1)) } else { zero };
            out.push(format!("let mut {output} = {zero};"));
            arguments.push(format!("(&raw mut {output}).cast()"));
        }
        let why = if function.uses_memory {
            "the caller answers for the accesses"
        } else {
            "it accesses only what its arguments have room for"
        };
        out.push(format!("// SAFETY: {why}."));
        let call = format!(
            "unsafe {{ {private}::{}({}) }}",
            super::private_name(function),
            joined(arguments)
        );
        match &outputs[..] {
            [] => out.push(call),
            [only] => out.extend(&format!("{call};\n{only}")),
            _ => out.extend(&format!("{call};\n({})", joined(outputs))),
        }
        out.close();
    }

    fn checks(&self, sizer: Option<&str>, out: &mut Lines) {
        let private = self.private;
        for (_, length) in self.roles().filter(|it| matches!(it.0, Role::Length(_) | Role::Rows)) {
            self.source_of(length)
                .inspect(|slice| out.push(format!("let {length} = {slice}.len();")));
        }
        for (role, name) in self.roles() {
            match (self.dimensions(role), sizer) {
                (Some(dimensions), _) if self.source_of(&dimensions.join(", ")) != Some(name) => {
                    out.push(format!(
                        "{private}::check_length(\"{name}\", {name}.len(), [{}]);",
                        joined(dimensions)
                    ))
                }
                (_, Some(sizer)) if role == Role::Scratch => {
                    let lengths = joined(self.named_lengths());
                    out.push(format!(
                        "{private}::check_scratch({name}.len(), self::{sizer}({lengths}));"
                    ))
                }
                _ => {}
            }
        }
    }

    fn write_sizer(&self, name: &str, sizer: &str, out: &mut Lines) {
        let size = |&ty: &Type| {
            format!(
                "{}::padded([{}, {}])",
                self.private,
                ty.element().size(),
                joined(self.extents(ty))
            )
        };
        let total =
            self.call.scratch().iter().map(size).reduce(|a, b| format!("{a}.saturating_add({b})"));
        out.extend(&format!("\n/// The bytes of scratch memory that [`{name}`] needs.\n{ALLOW}\n#[allow(unused_variables)]"));
        out.open(format!(
            "pub fn {sizer}({}) -> usize",
            joined(self.named_lengths().map(|it| format!("{it}: usize")))
        ));
        out.push(total.expect("there is scratch memory"));
        out.close();
    }
}
