//! What C and the languages that look like it share: function bodies and their helpers.
//!
//! A vector is an array, with a loop for each run of ops. Where the compiler has GNU vectors, a second
//! body uses those instead, and a loop for each op that they lack.

mod access;
mod body;
pub(crate) mod gnu;
mod half;
pub(crate) mod helpers;
mod instructions;
mod lane_loop;
mod masked;
mod node;
mod scalar;
pub(crate) mod syntax;

use samebits_graph::{Kernel, Node, Op, OpSet};
use samebits_target::Target;
use samebits_types::{ByteOrder, ScalarIntMode, ScalarMode, Type};

use crate::lines::Lines;
use crate::prepare::definition::{Definition, Role};
use crate::prepare::software::Software;
use crate::prepare::split::register_bytes;
use crate::prepare::subroutine::Subroutines;
use crate::{Error, Function, Platform};
use helpers::Helpers;

pub(crate) const ATOMICS: &str = include_str!("atomic.h");

/// Where the languages differ.
pub(crate) struct Dialect {
    /// What goes before a function that the user calls, and before any other.
    pub public: &'static str,
    pub private: &'static str,
    /// What goes before the declaration of a function that the user defines.
    pub hook: &'static str,
    /// The address space of arguments, with a space after it.
    pub global: &'static str,
    /// The type of a number of elements.
    pub count: &'static str,
    /// The type in which a `bool` is passed.
    pub passed_bool: ScalarMode,
    pub bool_and: &'static str,
    /// What goes before a constant array.
    pub tables: &'static str,
    pub has_double_literals: bool,
    pub has_nontemporal_accesses: bool,
    /// Whether an access takes a byte at a time unless the compiler is told that it is aligned.
    pub faults_if_unaligned: bool,
    /// The number of this work item and the number of them, if they share the arrays of a mapped kernel.
    pub work_items: Option<[&'static str; 2]>,
    /// The first statement of a body.
    pub prologue: fn(&mut Helpers, &Definition) -> Option<String>,
    /// A scalar, unknown to the compiler. A second barrier in a row must not undo or repeat the first.
    pub barrier: fn(&mut Helpers, ScalarMode, x: &str, is_second: bool) -> String,
    /// The function for a lane of a node, where C's operator will not do.
    pub operation: fn(&mut Helpers, &Node) -> Option<String>,
    /// The function for `fma`, `sqrt` or a rounding.
    pub math: fn(&mut Helpers, Op, ScalarMode) -> String,
    /// A statement that copies `size` bytes between `x` and `address`, which is in `space`.
    pub copy: fn(space: &str, size: u32, stores: bool) -> String,
    /// The type of an atomic word, if there is one of that size.
    pub atomic: fn(ScalarIntMode) -> Option<String>,
    /// The definitions of `SB_ATOMIC_LOAD` and `SB_ATOMIC_STORE`.
    pub atomics: &'static str,
    pub has_private_atomics: bool,
}

/// C has no operator for these, and compilers find them again in what they expand to.
pub(crate) fn restrict(target: Target) -> Target {
    target.without(ScalarMode::data_types(), OpSet::of(&[Op::Abs, Op::CopySign, Op::Min, Op::Max]))
}

/// A source file, while its functions are written.
pub(crate) struct File<'a> {
    pub platform: &'a Platform,
    pub helpers: Helpers,
    software: Software,
    subroutines: Subroutines,
    pub out: Lines,
}

impl<'a> File<'a> {
    pub fn new(platform: &'a Platform, dialect: &'static Dialect) -> Self {
        let (helpers, software) = (Helpers::new(dialect), Software::new(platform));
        Self {
            platform,
            helpers,
            software,
            subroutines: Subroutines::default(),
            out: Lines::default(),
        }
    }

    /// Writes a function, after any subroutines that are still missing. With `mask_lanes`, its vectors are GNU vectors.
    pub fn define(
        &mut self,
        definition: &Definition,
        mask_lanes: Option<ScalarIntMode>,
    ) -> Result<(), Error> {
        self.callees(&definition.kernel, definition.role, mask_lanes.is_some())?;
        body::Body::write(self, definition, mask_lanes)
    }

    fn callees(&mut self, kernel: &Kernel, role: Role, has_vectors: bool) -> Result<(), Error> {
        // Compilers warn of a parameter that is wider than a register.
        let bytes = if has_vectors { register_bytes(self.platform) as i64 } else { 0 };
        let can_pass = |ty: Type| ty.size().known_le(bytes);
        for callee in self.subroutines.add(self.platform, kernel, role, &can_pass)? {
            body::Body::write(self, &callee, gnu::mask_bits(&callee.kernel))?;
            self.out.push("");
        }
        Ok(())
    }

    pub fn notes(&mut self, function: &Function) {
        self.out.push("");
        function.notes.iter().for_each(|note| self.out.push(format!("/* {note} */")));
    }

    /// Writes the probe and the integer path of `function` if it needs them, and gives their names. The
    /// preprocessor leaves them out if `is_spared` holds. Its scalar subroutines come first, outside any `#if`.
    pub fn integer_path(
        &mut self,
        function: &Function,
        is_spared: Option<&str>,
    ) -> Result<Option<[String; 2]>, Error> {
        self.callees(&function.guarded, Role::Private, false)?;
        if !function.has_integer_path() {
            return Ok(None);
        }
        let written = self.software.definitions.len();
        let probe = self.software.add(&function.guarded)?;
        let path = function.definition(Role::Software, function.guarded.clone());
        let routines: Vec<Definition> = self.software.definitions[written..].to_vec();
        self.out.push("\n/* For a machine whose float mode is wrong, and cannot be set. */");
        // Routines are shared only by functions of one mode, and so of one condition.
        is_spared.inspect(|test| self.out.push(format!("#if !({test})")));
        routines.iter().chain([&path]).try_for_each(|it| self.define(it, None))?;
        is_spared.inspect(|_| self.out.push("#endif"));
        Ok(Some([probe, path.symbol]))
    }

    /// The whole text. `is_wrong` gives the preprocessor's test that the machine lacks a byte order.
    pub fn finish(
        self,
        functions: &[Function],
        prelude: &[&str],
        is_wrong: fn(ByteOrder) -> String,
    ) -> String {
        let target = self.platform.target();
        let heading = format!(
            "/* Written by samebits for the target {}. */\n",
            crate::names::plain_text(target.name())
        );
        let order =
            target.byte_order().filter(|_| functions.iter().any(Function::depends_on_order));
        let check = order.map(|order| {
            format!("#if {}\n#error \"samebits: this was lowered for a {order}-endian machine\"\n#endif\n", is_wrong(order))
        });
        let helpers = self.helpers.finish();
        [&[&*heading], prelude, check.as_deref().as_slice(), &[&helpers]].concat().join("\n")
            + &self.out.text
    }
}
