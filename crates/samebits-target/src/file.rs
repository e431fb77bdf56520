//! Reading a target from a TOML file. `docs/targets.md` describes the keys.

use std::io::Read;
use std::path::{Path, PathBuf};

use samebits_graph::{Kernel, Op, OpSet};
use samebits_legalize::COARSEST_ESTIMATE;
use samebits_source::{Fault, MAX_SOURCE_SIZE, ParseError, Span};
use samebits_types::{ScalarFloatMode, ScalarMode};
use toml_span::value::{Key, Table, Value};

use crate::field::{Field, expected, op_named, span_of, suggestion, unknown};
use crate::{Architecture, Instruction, Model, NAMES, Target};

const KEYS: [&str; 14] = [
    "name",
    "extends",
    "registers",
    "byte-order",
    "denormal-modes",
    "vector-modes",
    "float-rules",
    "nan",
    "flush",
    "underflow",
    "ops",
    "lacks",
    "instructions",
    "architecture",
];
const GROUPS: [&str; 4] = ["all", "integers", "floats", "narrow-floats"];

/// The longest chain of files that extend one another.
const MAX_DEPTH: usize = 32;

/// At most one byte more than a source may have, so that an endless file is refused.
pub(crate) fn contents(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_SOURCE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A mistake in the text at hand, or in a file that it names.
enum Mistake {
    Here(Fault),
    Elsewhere(ParseError),
}

impl From<Fault> for Mistake {
    fn from(fault: Fault) -> Self {
        Self::Here(fault)
    }
}

fn table<'v, 'de>(value: &'v Value<'de>) -> Result<&'v Table<'de>, Fault> {
    value.as_table().ok_or_else(|| expected(value, "a table"))
}

fn unknown_key(key: &Key<'_>, keys: &[&str]) -> Fault {
    match &*key.name {
        name if KEYS.contains(&name) => span_of(key.span).fault(format!("`{name}` belongs above the first `[section]`")),
        "lanes" => span_of(key.span).fault("there is no key `lanes`; give the bits of a vector as `registers`, so 1024 for 32 lanes of f32"),
        name => unknown(key.span, "key", name, keys),
    }
}

/// The types that `key` lists, by their names or as groups.
fn types(key: &Key<'_>) -> Result<Vec<ScalarMode>, Fault> {
    let mut types = Vec::new();
    for word in key.name.split([' ', ',']).filter(|it| !it.is_empty()) {
        let count = types.len();
        types.extend(ScalarMode::data_types().filter(|&ty| match word {
            "all" => true,
            "integers" => ty.int().is_some(),
            "floats" => ty.float().is_some(),
            "narrow-floats" => ty.float().is_some() && ty.size() < 4,
            name => ty.name() == name,
        }));
        if types.len() == count {
            let names =
                Vec::from_iter(ScalarMode::data_types().map(ScalarMode::name).chain(GROUPS));
            return Err(if KEYS.contains(&word) {
                unknown_key(key, &[])
            } else {
                unknown(key.span, "type", word, &names)
            });
        }
    }
    Ok(types)
}

/// Reads one file.
#[derive(Clone)]
pub(crate) struct Reader<'a> {
    /// Finds a target that needs no file.
    built_in: &'a dyn Fn(&str) -> Option<Target>,
    /// The file that is being read, after those that extend it.
    paths: Vec<PathBuf>,
}

impl<'a> Reader<'a> {
    pub fn new(built_in: &'a dyn Fn(&str) -> Option<Target>) -> Self {
        Self { built_in, paths: Vec::new() }
    }

    pub fn file(mut self, path: &Path, bytes: &[u8]) -> Result<Target, ParseError> {
        self.paths.push(path.into());
        let text = samebits_source::decode(bytes)
            .map_err(|error| error.in_file(path.display().to_string()))?;
        let mut target = self.parse(&text)?;
        target.files.0.push(path.into());
        Ok(target)
    }

    pub fn parse(&self, text: &str) -> Result<Target, ParseError> {
        samebits_source::check_size(text.as_bytes())?;
        let text = samebits_source::normalised(text);
        let root = toml_span::parse(&text).map_err(|error| {
            let end = |at: usize| {
                (at..text.len()).find(|&it| text.is_char_boundary(it)).unwrap_or(text.len())
            };
            Span { start: end(error.span.start), end: end(error.span.end) }.fault(error).into()
        });
        root.and_then(|root| self.read(table(&root)?)).map_err(|mistake| {
            match (mistake, self.paths.last()) {
                (Mistake::Elsewhere(error), _) => error,
                (Mistake::Here(fault), Some(path)) => {
                    ParseError::new(&text, fault).in_file(path.display().to_string())
                }
                (Mistake::Here(fault), None) => ParseError::new(&text, fault),
            }
        })
    }

    /// What `path` means in this file.
    fn beside(&self, path: &str) -> PathBuf {
        self.paths.last().and_then(|own| own.parent()).unwrap_or(Path::new("")).join(path)
    }

    fn parent(&self, value: &Value<'_>) -> Result<Target, Mistake> {
        let (name, span) = (String::read(value)?, span_of(value.span));
        if let Some(target) = (self.built_in)(&name) {
            return Ok(target);
        }
        let (path, with_extension) = (self.beside(&name), format!("{name}.toml"));
        let real = |path: &Path| std::fs::canonicalize(path).ok();
        if real(&path).is_some() && self.paths.iter().any(|it| real(it) == real(&path)) {
            return Err(span.fault("a target cannot extend itself, even by way of others").into());
        } else if self.paths.len() >= MAX_DEPTH {
            return Err(span
                .fault(format!("at most {MAX_DEPTH} files may extend one another"))
                .into());
        }
        let bytes = contents(&path).map_err(|why| {
            let file = self.beside(&with_extension).is_file().then_some(with_extension.as_str());
            let advice = suggestion(&name, NAMES.iter().copied().chain(file));
            span.fault(format!(
                "this is no built-in target, and {} cannot be read: {why}{advice}",
                path.display()
            ))
        })?;
        self.clone().file(&path, &bytes).map_err(Mistake::Elsewhere)
    }

    fn read(&self, root: &Table<'_>) -> Result<Target, Mistake> {
        let mut target = root.get("extends").map_or(Ok(Target::new("")), |it| self.parent(it))?;
        // Some keys adjust others, and so come after them.
        let mut entries: Vec<_> = root.iter().collect();
        entries.sort_by_key(|(key, _)| {
            (!matches!(&*key.name, "float-rules" | "ops"), key.name == "lacks")
        });
        for (key, value) in entries {
            let rules = target.rules();
            target = match &*key.name {
                "name" | "extends" => target,
                "registers" => target.with_registers(Field::read(value)?),
                "byte-order" => target.with_byte_order(Field::read(value)?),
                "float-rules" => target.with_rules(Field::read(value)?),
                "nan" => target.with_rules(rules.with_nan(Field::read(value)?)),
                "flush" => target.with_rules(rules.with_flush(Field::read(value)?)),
                "underflow" => target.with_rules(rules.with_underflow(Field::read(value)?)),
                "denormal-modes" if value.as_array().is_some_and(|it| it.is_empty()) => {
                    return Err(span_of(value.span)
                        .fault("list at least one mode, such as \"ieee\"")
                        .into());
                }
                "denormal-modes" => target.with_denormal_modes(&Vec::read(value)?),
                "vector-modes" | "ops" | "lacks" => by_type(target, &key.name, table(value)?)?,
                "instructions" => self.instructions(target, table(value)?)?,
                "architecture" => {
                    let mut own =
                        target.architecture().cloned().unwrap_or_else(Architecture::blank);
                    for (key, value) in table(value)? {
                        if !own.set(&key.name, value)? {
                            let entries = own.entries();
                            return Err(unknown_key(
                                key,
                                &Vec::from_iter(entries.iter().map(|it| &*it.0)),
                            )
                            .into());
                        }
                    }
                    target.with_architecture(own)
                }
                _ => return Err(unknown_key(key, &KEYS).into()),
            };
        }
        let stem = || Some(self.paths.last()?.file_stem()?.display().to_string());
        let name = root.get("name").map(String::read).transpose()?.or_else(stem);
        Ok(target.with_name(name.ok_or_else(|| Span::default().fault("a target needs a `name`"))?))
    }

    fn instructions(&self, mut target: Target, by_format: &Table<'_>) -> Result<Target, Mistake> {
        for (key, value) in by_format {
            if let Some(op) = Op::from_name(&key.name) {
                return Err(span_of(key.span)
                    .fault(format!("name its format first, as in `f32.{op}`"))
                    .into());
            }
            for ty in types(key)? {
                let format = ty.float().filter(|it| !it.is_scale());
                let format = format
                    .ok_or_else(|| span_of(key.span).fault(format!("there is no math on {ty}")))?;
                for (name, fields) in table(value)? {
                    let op = op_named(name.span, &name.name, OpSet::all())?;
                    if !op.is_math() {
                        let message = format!(
                            "`{op}` is exact, so list it under `[ops]`; the estimates are `rcp_estimate` and `rsqrt_estimate`"
                        );
                        return Err(span_of(name.span).fault(message).into());
                    }
                    let own = target.instruction(op, format).cloned().unwrap_or_default();
                    let own = self.instruction(own, op, format, table(fields)?)?;
                    if op.is_estimate() && own.error.is_none() {
                        return Err(span_of(name.span)
                            .fault("an estimate needs a bound, such as `{ bits = 12 }`")
                            .into());
                    }
                    if let Some(Model::Kernel(_, path) | Model::Library(path, _)) = &own.model {
                        target.files.0.push(path.clone());
                    }
                    target = target.with_instruction(op, format, own);
                }
            }
        }
        Ok(target)
    }

    fn instruction(
        &self,
        mut own: Instruction,
        op: Op,
        format: ScalarFloatMode,
        fields: &Table<'_>,
    ) -> Result<Instruction, Mistake> {
        for (key, value) in fields {
            match &*key.name {
                "bits" | "error" if op == Op::Rsqrt => {
                    return Err(span_of(key.span)
                        .fault("only an estimate has a bound; did you mean `rsqrt_estimate`?")
                        .into());
                }
                "bits" | "error" if !op.is_estimate() => {
                    let message = format!(
                        "only an estimate has a bound; say what `{op}` gives with a `model`"
                    );
                    return Err(span_of(key.span).fault(message).into());
                }
                "bits" if fields.contains_key("error") => {
                    return Err(span_of(key.span).fault("give `bits` or `error`, not both").into());
                }
                "bits" => {
                    own.error =
                        Some(bound(value, (-f64::read(value)?).exp2(), "from 4 to 64 bits")?)
                }
                "error" => {
                    own.error = Some(bound(
                        value,
                        f64::read(value)?,
                        "a relative error from 2^-64 to 0.0625",
                    )?)
                }
                "hook" => own.hook = Some(c_name(value, &String::read(value)?)?),
                "model" => own.model = Some(self.model(value, op, format)?),
                _ => return Err(unknown_key(key, &["bits", "error", "hook", "model"]).into()),
            }
        }
        Ok(own)
    }

    fn model(&self, value: &Value<'_>, op: Op, format: ScalarFloatMode) -> Result<Model, Mistake> {
        let (text, span) = (String::read(value)?, span_of(value.span));
        let (file, name) = text
            .rsplit_once(':')
            .ok_or_else(|| expected(value, "`FILE.sb:NAME`, or `LIBRARY:SYMBOL`"))?;
        let path = std::path::absolute(self.beside(file)).map_err(|why| span.fault(why))?;
        if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("sb")) {
            // The system's loader finds a library that has only a name.
            let is_path = path.exists() || file.contains('/');
            return Ok(Model::Library(
                if is_path { path } else { file.into() },
                c_name(value, name)?,
            ));
        }
        let shown = self.beside(file).display().to_string();
        let bytes =
            contents(&path).map_err(|why| span.fault(format!("cannot read {shown}: {why}")))?;
        let module = samebits_source::decode(&bytes).and_then(|text| samebits_text::parse(&text));
        let module = module.map_err(|error| Mistake::Elsewhere(error.in_file(&shown)))?;
        let kernel = module.kernel(name).ok_or_else(|| {
            let advice = suggestion(name, module.kernels().iter().map(Kernel::name));
            span.fault(format!("{shown} has no function `{name}`{advice}"))
        })?;
        let is_plain = |param: &samebits_graph::Param| {
            param.ty() == format.into() && param.bounds().is_none() && !param.is_uniform()
        };
        let fits = kernel.params().len() == op.arity()
            && kernel.params().iter().all(is_plain)
            && kernel.results() == [format.into()];
        if !fits || kernel.uses_memory() || kernel.needs_loops() || kernel.attributes().is_strict()
        {
            let params = [format!("x: {format}"), format!("y: {format}")][..op.arity()].join(", ");
            let message = format!(
                "a model of `{op}` must be `fn {name}({params}) -> {format}`, with no bounds, memory or arrays"
            );
            return Err(span.fault(message).into());
        }
        Ok(Model::Kernel(kernel.clone().into(), path))
    }
}

fn bound(value: &Value<'_>, error: f64, wanted: &str) -> Result<f64, Fault> {
    (1.0 / u64::MAX as f64..=COARSEST_ESTIMATE)
        .contains(&error)
        .then_some(error)
        .ok_or_else(|| expected(value, wanted))
}

fn c_name(value: &Value<'_>, name: &str) -> Result<String, Fault> {
    Instruction::is_symbol(name)
        .then(|| name.into())
        .ok_or_else(|| expected(value, "the name of a function in C"))
}

fn by_type(mut target: Target, section: &str, table: &Table<'_>) -> Result<Target, Fault> {
    for (key, value) in table {
        for ty in types(key)? {
            let listed = || Vec::<Op>::read(value).map(|it| OpSet::of(&it));
            target = match (section, ty.float()) {
                ("ops", _) => {
                    let ops = listed()?;
                    if let Some(op) = ops.ops().find(|op| op.is_estimate()) {
                        let message = format!(
                            "an estimate needs a bound, so it goes under `[instructions]`, as in `f32.{op} = {{ bits = 12 }}`"
                        );
                        return Err(span_of(value.span).fault(message));
                    }
                    let own = target.ops(ty);
                    target.with_ops(ty, own | ops)
                }
                ("lacks", _) => target.without([ty], listed()?),
                (_, Some(format)) => target.with_vector_mode(format, Field::read(value)?),
                (_, None) => {
                    return Err(span_of(key.span).fault("only a float has a denormal mode"));
                }
            };
        }
    }
    Ok(target)
}
