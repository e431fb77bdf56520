//! What a machine has.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use samebits_fpenv::{DenormalMode, DenormalModes, FloatRules};
use samebits_graph::{Attributes, Node, Op, OpSet};
use samebits_math::Hardware;
use samebits_types::{ByteOrder, F16, F32, F64, I64, ScalarFloatMode, ScalarMode, Type, U64};
use samebits_vector::Registers;

use crate::{Architecture, Instruction};

/// A machine, as lowering and the interpreter see it.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub(crate) has_half_casts: bool,
    name: String,
    ops: HashMap<ScalarMode, OpSet>,
    rules: FloatRules,
    byte_order: Option<ByteOrder>,
    registers: Registers,
    denormal_modes: Option<Vec<DenormalMode>>,
    vector_modes: HashMap<ScalarFloatMode, DenormalMode>,
    architecture: Option<Arc<Architecture>>,
    /// Only those that differ from the default.
    instructions: HashMap<(Op, ScalarFloatMode), Arc<Instruction>>,
    pub(crate) files: Files,
}

/// The files that a target was read from. They are no part of what it is, so `==` ignores them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Files(pub Vec<PathBuf>);

impl PartialEq for Files {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Target {
    /// A machine that has no types, no vectors and no byte order yet. It has [`FloatRules::GENERIC`],
    /// and any denormal mode for each format.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            has_half_casts: false,
            ops: HashMap::new(),
            rules: FloatRules::GENERIC,
            byte_order: None,
            registers: Registers::Scalar,
            denormal_modes: None,
            vector_modes: HashMap::new(),
            architecture: None,
            instructions: HashMap::new(),
            files: Files::default(),
        }
    }

    /// This machine with the type `element`, and exactly these ops on it and on vectors of it.
    ///
    /// A comparison counts under the type of its operands, and a cast or bitcast under both of its
    /// types. Any other op counts under the type of its result. Constants, parameters, loads and
    /// stores need only the type.
    #[must_use]
    pub fn with_ops(mut self, element: impl Into<ScalarMode>, ops: OpSet) -> Self {
        let element = element.into();
        self.ops.insert(element, ops);
        self.instructions.retain(|&(op, format), _| element != format.into() || ops.has(op));
        self
    }

    /// This machine with an instruction of its own for the math op or the estimate `op`.
    #[must_use]
    pub fn with_instruction(
        mut self,
        op: Op,
        format: ScalarFloatMode,
        instruction: Instruction,
    ) -> Self {
        *self.ops.entry(format.into()).or_default() |= op.into();
        self.instructions.insert((op, format), instruction.into());
        self.instructions.retain(|_, it| **it != Instruction::default());
        self
    }

    /// This machine without `ops` on any of `elements`.
    #[must_use]
    pub fn without(self, elements: impl IntoIterator<Item = ScalarMode>, ops: OpSet) -> Self {
        elements.into_iter().fold(self, |target, element| match target.ops.get(&element) {
            Some(&own) => target.with_ops(element, own - ops),
            None => target,
        })
    }

    /// This machine with other rules for tininess and NaNs.
    #[must_use]
    pub fn with_rules(self, rules: FloatRules) -> Self {
        Self { rules, ..self }
    }

    /// This machine with a byte order, for which portable accesses are lowered.
    #[must_use]
    pub fn with_byte_order(self, order: ByteOrder) -> Self {
        Self { byte_order: Some(order), ..self }
    }

    /// This machine with vector registers. It then takes fixed vectors of any length, and scalable
    /// ones if its registers are.
    #[must_use]
    pub fn with_registers(self, registers: Registers) -> Self {
        Self { registers, ..self }
    }

    /// This machine with one denormal mode for all formats, which can be set to any of these concrete
    /// `modes`. Without `ieee` among them, it always flushes. An empty list stands for `ieee` alone.
    #[must_use]
    pub fn with_denormal_modes(self, modes: &[DenormalMode]) -> Self {
        let modes = if modes.is_empty() { &[DenormalMode::IEEE] } else { modes };
        Self { denormal_modes: Some(modes.to_vec()), ..self }
    }

    /// This machine with a vector unit that always runs `format` in `mode`. Under any other mode, the
    /// arithmetic on fixed vectors of it is done on scalars.
    #[must_use]
    pub fn with_vector_mode(mut self, format: ScalarFloatMode, mode: DenormalMode) -> Self {
        self.vector_modes.insert(format, mode);
        self
    }

    /// This machine as one of a known instruction set.
    #[must_use]
    pub fn with_architecture(self, architecture: Architecture) -> Self {
        Self { architecture: Some(architecture.into()), ..self }
    }

    /// This machine under another name.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The ops that it has on `element`.
    pub fn ops(&self, element: impl Into<ScalarMode>) -> OpSet {
        self.ops.get(&element.into()).copied().unwrap_or_default()
    }

    /// Its own instruction for the math op or the estimate `op`, if it has one.
    pub fn instruction(&self, op: Op, format: ScalarFloatMode) -> Option<&Instruction> {
        static PLAIN: Instruction = Instruction { error: None, hook: None, model: None };
        let described = self.instructions.get(&(op, format)).map_or(&PLAIN, |it| &**it);
        (op.is_math() && self.ops(format).has(op)).then_some(described)
    }

    /// All of those.
    pub fn instructions(&self) -> impl Iterator<Item = (Op, ScalarFloatMode, &Instruction)> {
        ScalarFloatMode::ALL.iter().filter(|it| !it.is_scale()).flat_map(move |&format| {
            self.ops(format)
                .ops()
                .filter_map(move |op| Some((op, format, self.instruction(op, format)?)))
        })
    }

    pub(crate) fn estimate_error(&self, op: Op, format: ScalarFloatMode) -> Option<f64> {
        self.instruction(op, format)?.error
    }

    /// The files that it was read from, with those of its models.
    pub fn files(&self) -> &[PathBuf] {
        &self.files.0
    }

    /// Whether it can pass, load and store `element`. A narrow type needs only a wider unsigned integer.
    pub fn holds(&self, element: ScalarMode) -> bool {
        self.has_type(element) || samebits_legalize::word_of(element, |it| self.ops(it)).is_some()
    }

    /// Whether `element` is among its types.
    pub fn has_type(&self, element: impl Into<ScalarMode>) -> bool {
        let element = element.into();
        element.pointer().is_some() || self.ops.contains_key(&element)
    }

    /// How it detects tininess and chooses NaNs.
    pub fn rules(&self) -> FloatRules {
        self.rules
    }

    /// Its byte order, if it has one.
    pub fn byte_order(&self) -> Option<ByteOrder> {
        self.byte_order
    }

    /// Its vector registers.
    pub fn registers(&self) -> Registers {
        self.registers
    }

    /// The denormal modes that it can be set to, or `None` if each format can have any.
    pub fn denormal_modes(&self) -> Option<&[DenormalMode]> {
        self.denormal_modes.as_deref()
    }

    /// The mode that its vector unit always runs `format` in, if there is one.
    pub fn vector_mode(&self, format: ScalarFloatMode) -> Option<DenormalMode> {
        self.vector_modes.get(&format).copied()
    }

    /// Its instruction set, if it is a known one.
    pub fn architecture(&self) -> Option<&Architecture> {
        self.architecture.as_deref()
    }

    /// Whether it is an OpenCL device.
    pub fn is_opencl(&self) -> bool {
        self.architecture().is_some_and(Architecture::is_opencl)
    }

    /// Whether it is a device with a language of its own, rather than a CPU.
    pub fn is_device(&self) -> bool {
        self.architecture().is_some_and(Architecture::is_device)
    }

    /// The ops that the algorithm of a math function may use on `element`. Its tables hold words, not floats.
    pub(crate) fn math_ops(&self, element: ScalarMode) -> OpSet {
        let lookup = OpSet::from(Op::Lookup);
        (self.ops(element) - lookup) | (self.ops(element.bits_type()) & lookup)
    }

    /// What its math may use, in a kernel with these denormal `modes`.
    pub fn math_hardware(&self, modes: impl Into<DenormalModes>) -> Hardware {
        // A vector unit that is fixed in a mode for f32 alone, as NEON on 32-bit Arm is, has no f64.
        let prefers_f32 =
            self.vector_mode(F32) == Some(modes.into().of(F32)) && self.vector_mode(F64).is_none();
        let needed = OpSet::of(&[Op::Add, Op::Mul, Op::Cast]);
        let has_f64 = [F64.into(), I64.into(), U64.into()]
            .map(|it: ScalarMode| self.ops(it).contains(needed));
        let has_vectors = matches!(self.registers, Registers::Fixed(128..));
        let has = |feature| has_vectors && self.architecture().is_some_and(|it| it.has(feature));
        let table_bytes = [("avx512vl", 128), ("avx2", 32)].into_iter().find(|it| has(it.0));
        Hardware::new(self.math_ops(F32.into()))
            .with_f64((has_f64 == [true; 3] && !prefers_f32).then(|| self.math_ops(F64.into())))
            .with_table_bytes(table_bytes.map_or(0, |it| it.1))
            .with_root_estimate(F32, self.estimate_error(Op::RsqrtEstimate, F32))
            .with_root_estimate(F64, self.estimate_error(Op::RsqrtEstimate, F64))
    }

    /// Whether `node` is vector arithmetic that the vector unit would do in the wrong mode.
    pub(crate) fn needs_scalar_unit(&self, node: &Node, attributes: Attributes) -> bool {
        let is_wrong = |format| {
            self.vector_mode(format).is_some_and(|mode| mode != attributes.denormals().of(format))
        };
        let mut formats =
            [node.operand_element(), node.ty().element()].into_iter().filter_map(ScalarMode::float);
        node.ty().is_vector() && node.is_float_arithmetic() && formats.any(is_wrong)
    }

    /// Whether it has `node`, in a kernel with these attributes.
    pub fn has(&self, node: &Node, attributes: Attributes) -> bool {
        self.lacking_type(node).is_none() && !self.needs_scalar_unit(node, attributes)
    }

    /// Sets whether it can cast between f16 and f32, though it has no other arithmetic on f16. That is used where no mode flushes.
    #[must_use]
    pub fn with_half_casts(self, has_half_casts: bool) -> Self {
        Self { has_half_casts, ..self }
    }

    /// What loops over arrays may use of it.
    pub fn array_hardware(&self) -> samebits_array::Hardware {
        let f64 = Some(self.ops(F64)).filter(|ops| ops.has(Op::Add));
        let hardware =
            samebits_array::Hardware::new(self.registers).with_floats(self.ops(F32), f64);
        hardware.with_64_bit_integers(self.has_type(samebits_types::U64))
    }

    /// The type on which it lacks the op of `node`, if there is one.
    pub(crate) fn lacking_type(&self, node: &Node) -> Option<Type> {
        let (ty, formats) =
            (node.ty(), [node.operand_element(), node.ty().element()].map(ScalarMode::float));
        let is_half_cast = node.op() == Op::Cast
            && matches!(formats, [Some(F16), Some(F32)] | [Some(F32), Some(F16)]);
        let has_shape = match self.registers {
            _ if ty.is_array() || node.op().is_reduction() || node.op() == Op::Element => false,
            Registers::Scalar => !ty.is_vector(),
            Registers::Scalable => true,
            _ => !ty.is_scalable(),
        };
        if has_shape && self.holds(ty.element()) {
            samebits_legalize::lacking_type(node, |element| self.ops(element))
                .filter(|_| !(is_half_cast && self.has_half_casts))
        } else {
            Some(ty)
        }
    }
}
