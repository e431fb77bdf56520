//! Calls. A function that the module defines is read again at each one, and one that it only declares is an event.

use super::function::read_attribute;
use super::library::{intrinsic_of, is_known_only_to_llvm};
use super::operand::starts_value;
use super::types::{Ty, starts_type};
use super::{Reader, Value};
use crate::effects::Effects;
use crate::meaning::memory::Leaf;
use crate::setting::{Callee, Calls};
use crate::syntax::attributes::{FunctionAttributes, Promises};
use crate::syntax::lexer::{Kind, Token};
use crate::{FastMath, Read};

const MAX_CALL_DEPTH: usize = 64;

/// The words that may follow a call's arguments, other than those that have parentheses.
const CALL_ATTRIBUTES: [&str; 15] = [
    "noreturn",
    "cold",
    "nobuiltin",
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

/// The arguments of a call, each with its attributes.
type Passed<'g> = Vec<(Value<'g>, Promises)>;

fn values_of(passed: Passed<'_>) -> Vec<Value<'_>> {
    passed.into_iter().map(|it| it.0).collect()
}

/// What the `metadata` arguments of a constrained intrinsic must be for it to be the plain one.
const DEFAULT_ENVIRONMENT: [&str; 2] = ["round.tonearest", "fpexcept.ignore"];

impl<'s, 'g> Reader<'s, 'g> {
    pub fn call(&mut self) -> Read<Value<'g>> {
        let flags = self.fast_math();
        let promises = Promises::read(&mut self.lexer, starts_type)?;
        let ty = self.ty()?;
        // The whole type of the function is written if it is variadic.
        self.lexer.skip_arguments()?;
        let callee = self.lexer.next();
        self.build.at = callee.span;
        let unknown = || callee.span.fault(format!("the call of {callee} is not supported"));
        let (own, is_intrinsic) = (callee.name(), callee.name().starts_with("llvm."));
        let result = match (callee.kind, intrinsic_name(own).or_else(|| intrinsic_of(own))) {
            (Kind::Word, _) if callee.text == "asm" => self.assembly(callee)?,
            (Kind::Global, _) if !is_intrinsic && self.index.functions.contains_key(own) => {
                let result = self.inline(callee)?;
                self.relaxed_choice(flags, &result)?
            }
            (Kind::Global, Some(name)) if has_no_effect(name) => {
                self.lexer.skip_arguments()?;
                self.void()
            }
            (Kind::Global, None | Some("trap" | "ubsantrap")) if !is_known_only_to_llvm(own) => {
                let result = self.declared(callee, ty)?;
                self.relaxed_choice(flags, &result)?
            }
            (Kind::Global, Some(name)) => {
                let (arguments, words) = self.arguments_and_metadata(callee)?;
                let arguments = values_of(arguments);
                // C leaves open which zero these give.
                let is_loose = !is_intrinsic && matches!(name, "minnum" | "maxnum");
                let flags = if is_loose { flags | FastMath::NSZ } else { flags };
                let is_plain = words.iter().all(|word| DEFAULT_ENVIRONMENT.contains(word));
                let result = match (name.strip_prefix("constrained."), &words[..]) {
                    (Some(name), _) if is_plain => self.intrinsic(name, ty, flags, &arguments)?,
                    (None, []) => self.intrinsic(name, ty, flags, &arguments)?,
                    (None, [rounding]) if name == "fptrunc.round" => {
                        self.narrow(ty, &arguments, rounding)
                    }
                    _ => None,
                };
                result.ok_or_else(unknown)?
            }
            _ => return Err(unknown()),
        };
        self.check_type(callee, ty, result.ty)?;
        self.call_attributes()?;
        self.hold(&result, &promises)
    }

    fn call_attributes(&mut self) -> Read<FunctionAttributes> {
        let mut attributes = FunctionAttributes::default();
        loop {
            let token = self.lexer.peek();
            let has_arguments = token.kind == Kind::Word && self.lexer.second().text == "(";
            match token.text {
                _ if token.starts_line => return Ok(attributes),
                "[" => return Err(token.span.fault("an operand bundle is not supported")),
                word if token.kind == Kind::Group
                    || CALL_ATTRIBUTES.contains(&word)
                    || has_arguments =>
                {
                    read_attribute(self.index, &mut self.lexer, &mut attributes)?;
                    self.lexer.skip_arguments()?;
                }
                _ => return Ok(attributes),
            }
        }
    }

    /// A call of a function of which only the attributes are known.
    fn declared(&mut self, callee: Token<'_>, ty: Ty) -> Read<Value<'g>> {
        self.require_setting(callee.span, format_args!("the call of {callee}"))?;
        let (passed, mut attributes) = (self.passed(callee)?, self.call_attributes()?);
        let declaration = match self.index.declarations.get(callee.name()) {
            Some(&span) => Some(self.elsewhere(span, |reader| reader.heading(false))?),
            None => None,
        };
        declaration.iter().for_each(|it| attributes.add(&it.attributes));
        let params = declaration.as_ref().map_or(&[][..], |it| &it.params);
        let types = passed.iter().map(|it| it.0.ty).take(params.len());
        if !params.iter().map(|it| it.ty).eq(types)
            || declaration.as_ref().is_some_and(|it| it.result != ty)
        {
            return Err(callee.fault("is declared with other types"));
        } else if attributes.is_allocator {
            return Err(callee.fault("is an allocator, which is not supported"));
        }
        let stops = attributes.never_returns || callee.name().starts_with("llvm.");
        let (mut arguments, mut accesses, mut returned) = (Vec::new(), Vec::new(), None);
        for (number, (value, own)) in passed.iter().enumerate() {
            let stated = params.get(number).map_or(own, |it| &it.promises);
            if (own.is_returned || stated.is_returned) && value.ty == ty {
                returned = Some(value.clone());
            }
            let is_read = !own.is_not_read && !stated.is_not_read;
            let is_written = [own, stated].iter().all(|it| !it.is_not_written && !it.is_copied);
            for leaf in &*self.hold(value, stated)?.leaves {
                match leaf {
                    // A panic is given its message and its place, which are not results.
                    Leaf::Pointer(_) if stops => continue,
                    Leaf::Pointer(pointer) if self.build.is_local(pointer) => {
                        return Err(callee.fault("is only declared, and giving it the address of a local variable is not supported"));
                    }
                    Leaf::Pointer(_) => accesses.push((is_read, is_written)),
                    Leaf::Lanes(_) => accesses.push((false, false)),
                }
                arguments.push(leaf.clone());
            }
        }
        let effects = Effects {
            reads: attributes.effects.reads.through(accesses.iter().map(|it| it.0)),
            writes: attributes.effects.writes.through(accesses.iter().map(|it| it.1)),
        };
        let is_event = stops || !effects.writes.is_empty();
        let calls = Calls {
            most: is_event.into(),
            effects: match stops {
                true if callee.name().starts_with("llvm.") => Effects::none(),
                true => Effects { reads: effects.reads, ..Effects::none() },
                false => effects,
            },
            may_exit: !(stops || (attributes.will_return && attributes.never_unwinds)),
        };
        let pieces = self.pieces(ty)?;
        let signature = Callee {
            name: callee.name().into(),
            arguments: arguments.iter().map(|it| self.build.as_number(it).data()).collect(),
            results: pieces
                .iter()
                .map(|(_, piece)| piece.data.unwrap_or(self.build.address_type()))
                .collect(),
        };
        let results = self.build.call(signature, &arguments, calls)?;
        if stops {
            self.build.stop();
        }
        let leaves = results.into_iter().zip(pieces).map(|(x, (_, piece))| match piece.data {
            Some(_) => Leaf::Lanes(x),
            None => Leaf::Pointer(self.build.pointer_at(x)),
        });
        let result = returned.unwrap_or(Value { ty, leaves: leaves.collect() });
        match declaration {
            Some(declaration) => self.hold(&result, &declaration.promises),
            None => Ok(result),
        }
    }

    fn arguments(&mut self, callee: Token<'_>) -> Read<Vec<Value<'g>>> {
        self.passed(callee).map(values_of)
    }

    fn passed(&mut self, callee: Token<'_>) -> Read<Passed<'g>> {
        let (arguments, words) = self.arguments_and_metadata(callee)?;
        self.build
            .require(words.is_empty(), format_args!("the call of {callee} is not supported"))?;
        Ok(arguments)
    }

    /// The arguments, and apart from them the strings that are passed as `metadata`.
    fn arguments_and_metadata(&mut self, callee: Token<'_>) -> Read<(Passed<'g>, Vec<&'s str>)> {
        let (mut arguments, mut words) = (Vec::new(), Vec::new());
        self.lexer.expect("(")?;
        while self.lexer.has_item(")", arguments.is_empty() && words.is_empty())? {
            if self.lexer.eat("metadata") {
                let word = self.lexer.next();
                self.build.require(
                    word.text.starts_with("!\""),
                    format_args!("the call of {callee} is not supported"),
                )?;
                words.push(word.name());
                continue;
            }
            let ty: Ty = self.ty()?;
            let promises = Promises::read(&mut self.lexer, starts_value)?;
            let argument = self.operand(ty)?;
            arguments.push((self.hold(&argument, &promises)?, promises));
        }
        Ok((arguments, words))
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
            let heading = reader.heading(true)?;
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
