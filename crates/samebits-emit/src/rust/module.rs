//! The Rust module of one target: its functions, and the small helpers that they are written in.

use std::collections::HashMap;

use samebits_types::{BOOL, ScalarMode};

use super::lanes::Lanes;
use super::scalar::literal;
use super::shape::{Shape, Value};
use super::unit::{self, Unit};
use crate::Platform;
use crate::lines::{Lines, joined};
use crate::prepare::subroutine::Subroutines;

const PARAMS: [&str; 3] = ["a", "b", "c"];

pub(super) struct Module<'a> {
    pub platform: &'a Platform,
    pub unit: &'static dyn Unit,
    pub subroutines: Subroutines,
    /// The name of each helper and constant, by the rest of its definition.
    names: HashMap<String, String>,
    /// How many of them have each stem.
    stems: HashMap<String, usize>,
    pub helpers: Lines,
    pub functions: Lines,
}

impl<'a> Module<'a> {
    pub fn new(platform: &'a Platform) -> Self {
        let (subroutines, names, stems, helpers, functions) = Default::default();
        let unit = unit::of(platform.target());
        Self { platform, unit, subroutines, names, stems, helpers, functions }
    }

    /// What lets a function use the unit.
    pub fn features(&self) -> String {
        let enable = |(features, _)| format!("#[target_feature(enable = \"{features}\")] ");
        self.unit.detected().map(enable).unwrap_or_default()
    }

    /// The name of the item that has `rest` after its name. A new one is given to `write`.
    fn define(
        &mut self,
        stem: String,
        rest: String,
        write: impl FnOnce(&mut Self, &str),
    ) -> String {
        if let Some(name) = self.names.get(&rest) {
            return name.clone();
        }
        let count = self.stems.entry(stem.clone()).and_modify(|it| *it += 1).or_insert(0);
        let name = if *count == 0 { stem } else { format!("{stem}_{count}") };
        write(self, &name);
        self.names.insert(rest, name.clone());
        name
    }

    /// A call of a helper whose `body` has `operands` as `a`, `b` and `c`.
    pub fn call(
        &mut self,
        stem: &str,
        operands: &[Value],
        result: Option<Shape>,
        body: &str,
    ) -> String {
        let unit = self.unit;
        let params = operands.iter().zip(PARAMS);
        let params = joined(params.map(|(x, name)| format!("{name}: {}", x.shape.rust_type(unit))));
        let returned = result.map(|it| format!(" -> {}", it.rust_type(unit))).unwrap_or_default();
        let shape =
            result.or(operands.last().map(|it| it.shape)).expect("it takes or gives a value");
        let name = self.define(
            format!("{stem}_{shape}"),
            format!("{params}{returned}{body}"),
            |this, name| {
                // Rust does not let a function with features insist on being inlined.
                let inline =
                    if unit.detected().is_some() { "#[inline]" } else { "#[inline(always)]" };
                let (features, out) = (this.features(), &mut this.helpers);
                out.open(format!(
                    "{inline} {features}unsafe fn {name}({params}){returned} {{ unsafe"
                ));
                body.lines().for_each(|line| out.push(line));
                out.close_with("} }");
            },
        );
        format!("{name}({})", joined(operands))
    }

    /// The same, for one that gives a value.
    pub fn compute(&mut self, stem: &str, operands: &[Value], result: Shape, body: &str) -> Value {
        Value::new(self.call(stem, operands, Some(result), body), result)
    }

    /// The value that a unit spells as `spelling`.
    pub fn spelled(
        &mut self,
        stem: &str,
        operands: &[Value],
        result: Shape,
        spelling: &str,
    ) -> Value {
        self.compute(stem, operands, result, &format!("cast({})", expanded(spelling)))
    }

    /// A helper that builds its result by `statements`, which can read the [lanes](Shape::lane) of `a`, `b` and `c`.
    pub fn built(
        &mut self,
        stem: &str,
        operands: &[Value],
        result: Shape,
        statements: &str,
    ) -> Value {
        let [start, end] = result.building();
        self.compute(
            stem,
            operands,
            result,
            &format!("{}{start}\n{statements}\n{end}", openings(operands)),
        )
    }

    /// A helper that computes each lane `l` by `lane`, from that lane of each operand.
    pub fn by_lanes(
        &mut self,
        stem: &str,
        operands: &[Value],
        result: Shape,
        lane: impl FnOnce(&mut Self, Vec<String>) -> String,
    ) -> Value {
        let statement = result.set("l", &lane(self, lanes_of(operands)));
        self.built(stem, operands, result, &each_lane(result.lanes().count, &statement))
    }

    /// The name of an array of unsigned words with these bits.
    pub fn table(&mut self, element: ScalarMode, entries: &[u64]) -> String {
        let word = element.bits_type();
        let row =
            |row: &[u64]| format!("    {},\n", joined(row.iter().map(|it| format!("{it:#x}"))));
        let rows: String = entries.chunks(32 / word.size().max(2) as usize).map(row).collect();
        let rest = format!(": [{word}; {}] = [\n{rows}];", entries.len());
        self.define("TABLE".into(), rest.clone(), |this, name| {
            this.helpers.extend(&format!("static {name}{rest}"))
        })
    }

    /// A constant whose lanes have these bits, or all the same ones.
    pub fn constant(&mut self, shape: Shape, bits: &[u64]) -> Value {
        let lanes = match shape {
            Shape::Scalar(element) => return Value::new(literal(element, bits[0]), shape),
            Shape::Bits(count) => {
                let all = (0..count).fold(0, |all, lane| all | bits[lane % bits.len()] << lane);
                return Value::new(format!("{all:#x}_{}", shape.rust_type(self.unit)), shape);
            }
            Shape::Array(lanes) => lanes,
            Shape::Register(lanes) | Shape::Mask(lanes) => lanes.filled(),
        };
        let Lanes { element, count } = lanes;
        let word = if element == BOOL { BOOL } else { element.bits_type().into() };
        let scale = if matches!(shape, Shape::Mask(_)) { word.mask() } else { 1 };
        let mut literals = bits.iter().map(|bits| literal(word, bits * scale)).cycle().take(count);
        let list = match bits {
            [_] => format!("{}; {count}", literals.next().expect("there is a lane")),
            _ => joined(literals),
        };
        let rest = format!(": {} = unsafe {{ cast([{list}]) }};", shape.rust_type(self.unit));
        let write = |this: &mut Self, name: &str| this.helpers.push(format!("const {name}{rest}"));
        Value::new(self.define("C".into(), rest.clone(), write), shape)
    }
}

/// A unit's `spelling`, as Rust.
pub(super) fn expanded(spelling: &str) -> String {
    spelling.replace("$a", "cast(a)").replace("$b", "cast(b)").replace("$c", "cast(c)")
}

/// The lines after which a helper can read the lanes of its `operands`.
pub(super) fn openings(operands: &[Value]) -> String {
    let lines = operands.iter().zip(PARAMS).filter_map(|(x, name)| x.shape.opening(name));
    lines.map(|line| line + "\n").collect()
}

/// Lane `l` of each operand of a helper.
pub(super) fn lanes_of(operands: &[Value]) -> Vec<String> {
    operands.iter().zip(PARAMS).map(|(x, name)| x.shape.lane(name, "l")).collect()
}

/// This is not a `for`, whose iterator is slow to compile and slow in a debug build.
pub(super) fn each_lane(count: usize, statement: &str) -> String {
    format!("let mut l = 0usize;\nwhile l < {count} {{ {statement} l += 1; }}")
}
