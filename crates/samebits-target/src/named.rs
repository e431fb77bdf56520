//! The built-in targets.

use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;

use samebits_fpenv::{FloatRules, Tininess};
use samebits_graph::{Op, OpSet};
use samebits_source::ParseError;
use samebits_types::{ByteOrder, ScalarMode};

use crate::file::Reader;
use crate::{Error, FILES, Instruction, NAMES, Target};

static BUILT_IN: LazyLock<Vec<Target>> = LazyLock::new(|| {
    FILES.iter().fold(Vec::new(), |mut targets: Vec<Target>, text| {
        let parent = |name: &str| targets.iter().find(|it| it.name() == name).cloned();
        targets.push(Reader::new(&parent).parse(text).expect("the built-in files are valid"));
        targets
    })
});

fn built_in(name: &str) -> Option<Target> {
    BUILT_IN.iter().find(|target| target.name() == name).cloned()
}

fn extensible(name: &str) -> Option<Target> {
    name.parse().ok().or_else(|| built_in(name))
}

impl Target {
    /// The names of the built-in targets, which [`FromStr`] takes.
    pub const NAMES: &[&str] = NAMES;

    /// The built-in targets.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().filter_map(|name| name.parse().ok())
    }

    /// Reads the text of a target file. A path in it starts at the current folder. An error shows the line at fault.
    pub fn from_toml(text: &str) -> Result<Self, ParseError> {
        Reader::new(&extensible).parse(text)
    }

    /// Reads a target file. A path in it starts at the file's own folder, and its name is the file's unless it says.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = crate::file::contents(path)
            .map_err(|why| Error::Unreadable(path.into(), why.to_string()))?;
        Ok(Reader::new(&extensible).file(path, &bytes)?)
    }

    /// A machine with no fma, square root, lookup, byte swap or math instruction. It has no byte order
    /// and any denormal mode, so what is lowered for it runs anywhere.
    pub fn minimal() -> Self {
        built_in("minimal").expect("it is built in")
    }

    /// The machine that this runs on. One of an unknown kind is `minimal`, with its byte order.
    pub fn host() -> Self {
        let native =
            BUILT_IN.iter().filter(|it| it.architecture().is_some_and(|it| it.is_native()));
        let best = native.max_by_key(|it| it.architecture().map(|it| it.features.len())).cloned();
        best.unwrap_or_else(|| Self::minimal().with_byte_order(ByteOrder::HOST)).with_name("host")
    }

    /// This machine as a compiler reaches it: without the ops that C and LLVM cannot be trusted to
    /// give exactly, and with a byte order. If it has no architecture, the code may be built for any,
    /// so nothing is assumed of its NaNs and its tininess.
    #[must_use]
    pub fn through_compiler(&self) -> Self {
        let compiler = built_in("compiler").expect("it is built in");
        let mut target = self.clone().with_byte_order(self.byte_order().unwrap_or(ByteOrder::HOST));
        for element in ScalarMode::data_types().filter(|&element| self.has_type(element)) {
            // A math instruction becomes a call of its hook.
            let kept = self.ops(element).filter(|op| op.is_math() || compiler.ops(element).has(op));
            // Every language has arrays.
            target = target.with_ops(element, kept | (compiler.ops(element) & Op::Lookup.into()));
        }
        // Arithmetic can stand in for an estimate, with the same quotients and roots. So unless its hook has a name, it
        // loses its bound, and is called only where a kernel itself has it.
        for (op, format, own) in
            self.instructions().filter(|it| it.2.error.is_some() && it.2.hook.is_none())
        {
            let model = Some(own.model_of(op, format));
            target = target.with_instruction(
                op,
                format,
                Instruction { model, ..Instruction::default() },
            );
        }
        if self.architecture().is_some() {
            return target;
        }
        // Without knowing the machine, a compiler would call the math library to round.
        let roundings = OpSet::of(&[Op::Floor, Op::Ceil, Op::Trunc, Op::Rint]);
        let rules = FloatRules::GENERIC.with_flush(Tininess::BeforeRounding);
        target.without(ScalarMode::data_types(), roundings).with_rules(rules)
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let target = if name == "host" { Some(Self::host()) } else { built_in(name) };
        target.filter(|_| NAMES.contains(&name)).ok_or_else(|| Error::UnknownTarget(name.into()))
    }
}
