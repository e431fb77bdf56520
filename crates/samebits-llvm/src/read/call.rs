//! Calls. A function that the module defines is read again at each one.

use super::operand::starts_value;
use super::types::{Ty, starts_type};
use super::{Reader, Value};
use crate::Read;
use crate::syntax::attributes::Promises;
use crate::syntax::lexer::{Kind, Token};
use samebits_graph::Op;

const MAX_CALL_DEPTH: usize = 64;

/// The words that may follow a call's arguments, other than those that have parentheses.
const CALL_ATTRIBUTES: [&str; 12] = [
    "nounwind",
    "willreturn",
    "nosync",
    "nofree",
    "nocallback",
    "readnone",
    "readonly",
    "speculatable",
    "strictfp",
    "convergent",
    "noinline",
    "alwaysinline",
];

/// The name of an intrinsic without `llvm.` and the types that it is overloaded on.
fn intrinsic_name(callee: &str) -> Option<&str> {
    let is_type = |part: &str| {
        let is_sized = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
        ["i", "f", "bf", "v", "nxv", "p"]
            .iter()
            .any(|kind| part.strip_prefix(kind).is_some_and(is_sized))
    };
    let mut name = callee.strip_prefix("llvm.")?;
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = stem;
    }
    Some(name.strip_prefix("experimental.").unwrap_or(name))
}

/// The function of C's math library that `callee` is, in `double` or `float`. What it does to `errno` is ignored.
fn library_name(callee: &str) -> Option<&str> {
    let is_known = |name: &&str| {
        Op::from_name(name).is_some_and(|op| op.math_function().is_some())
            || matches!(*name, "sqrt" | "fmod" | "remainder" | "round" | "ldexp" | "nextafter")
    };
    Some(callee).filter(is_known).or(callee.strip_suffix('f').filter(is_known))
}

impl<'s, 'g> Reader<'s, 'g> {
    pub fn call(&mut self) -> Read<Value<'g>> {
        let promises = Promises::read(&mut self.lexer, starts_type)?;
        let ty = self.ty()?;
        // The whole type of the function is written if it is variadic.
        self.lexer.skip_arguments()?;
        let callee = self.lexer.next();
        self.build.at = callee.span;
        let unknown = || callee.span.fault(format!("the call of {callee} is not supported"));
        let result = match (callee.kind, intrinsic_name(callee.name())) {
            (Kind::Word, _) if callee.text == "asm" => self.assembly(callee)?,
            (Kind::Global, None) if self.index.functions.contains_key(callee.name()) => {
                self.inline(callee)?
            }
            (Kind::Global, Some(name)) if has_no_effect(name) => {
                self.lexer.skip_arguments()?;
                self.void()
            }
            (Kind::Global, intrinsic) => {
                let name = intrinsic.or_else(|| library_name(callee.name())).ok_or_else(unknown)?;
                let arguments = self.arguments(callee)?;
                self.intrinsic(name, ty, &arguments)?.ok_or_else(unknown)?
            }
            _ => return Err(unknown()),
        };
        self.check_type(callee, ty, result.ty)?;
        self.call_attributes()?;
        self.hold(&result, &promises)
    }

    fn call_attributes(&mut self) -> Read<()> {
        loop {
            let token = self.lexer.peek();
            let has_arguments = token.kind == Kind::Word && self.lexer.second().text == "(";
            match token.text {
                _ if token.starts_line => return Ok(()),
                "[" => return Err(token.span.fault("an operand bundle is not supported")),
                word if token.kind == Kind::Group
                    || CALL_ATTRIBUTES.contains(&word)
                    || has_arguments =>
                {
                    self.lexer.next();
                    self.lexer.skip_arguments()?;
                }
                _ => return Ok(()),
            }
        }
    }

    fn arguments(&mut self, callee: Token<'_>) -> Read<Vec<Value<'g>>> {
        let mut arguments = Vec::new();
        self.lexer.expect("(")?;
        while self.lexer.has_item(")", arguments.is_empty())? {
            if self.lexer.is_at("metadata") {
                return Err(callee.span.fault(format!("the call of {callee} is not supported")));
            }
            let ty: Ty = self.ty()?;
            let promises = Promises::read(&mut self.lexer, starts_value)?;
            let argument = self.operand(ty)?;
            arguments.push(self.hold(&argument, &promises)?);
        }
        Ok(arguments)
    }

    /// Empty assembly whose output is tied to its input only hides a value from the optimiser.
    fn assembly(&mut self, keyword: Token<'_>) -> Read<Value<'g>> {
        self.lexer.eat("sideeffect");
        let (code, _, constraints) = (self.lexer.next(), self.lexer.eat(","), self.lexer.next());
        let mut operands = constraints.name().split(',').filter(|part| !part.starts_with('~'));
        let is_tied =
            operands.next().is_some_and(|output| output.starts_with('=')) && operands.eq(["0"]);
        let refusal = || {
            keyword.span.fault(
                "inline assembly is not supported, unless it is empty and passes one value on",
            )
        };
        if code.text == "\"\"" && matches!(constraints.name(), "" | "X") {
            return self.arguments(keyword).map(|_| self.void());
        } else if code.text != "\"\"" || !is_tied {
            return Err(refusal());
        }
        <[_; 1]>::try_from(self.arguments(keyword)?).map(|[value]| value).map_err(|_| refusal())
    }

    fn inline(&mut self, callee: Token<'s>) -> Read<Value<'g>> {
        let (name, arguments) = (callee.name(), self.arguments(callee)?);
        if self.callers.contains(&name) {
            return Err(callee.fault("calls itself, which is not supported"));
        } else if self.callers.len() >= MAX_CALL_DEPTH {
            return Err(callee.span.fault(format!("calls may nest at most {MAX_CALL_DEPTH} deep")));
        }
        self.elsewhere(self.index.functions[name], |reader| {
            let heading = reader.heading()?;
            if !heading
                .params
                .iter()
                .map(|param| param.ty)
                .eq(arguments.iter().map(|argument| argument.ty))
            {
                return Err(callee.fault("does not take these arguments"));
            }
            let (own, outer) = (heading.attributes.denormals(), reader.denormals);
            let formats = [samebits_types::F32, samebits_types::F64];
            if formats
                .iter()
                .any(|&format| own.of(format).resolve(outer.of(format)) != outer.of(format))
            {
                return Err(callee
                    .fault("has another denormal mode than its caller, which is not supported"));
            }
            reader.body(name, &heading, arguments)
        })
    }
}

fn has_no_effect(intrinsic: &str) -> bool {
    intrinsic.starts_with("dbg.")
        || matches!(intrinsic, "donothing" | "sideeffect" | "fake.use" | "noalias.scope.decl")
}
