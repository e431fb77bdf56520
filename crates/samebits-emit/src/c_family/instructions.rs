//! Macros for the vector instructions that no GNU operator gives.
//!
//! Each is the best that the compiler has: a generic built-in, then an x86 one, then a loop.

use samebits_graph::{Node, NodeId, Op};
use samebits_types::{F32, Type, U32, U64};

use super::body::Body;
use super::syntax::literal;
use crate::lines::joined;
use crate::prepare::barrier::is_real;

const X86: &str = "defined(__x86_64__)";
/// The built-ins of gcc, which clang has only some of.
const X86_GCC: &str = "defined(__x86_64__) && !defined(__clang__)";

/// An expression that copies `x` to `sb_a`, runs `statement`, and gives `result`.
fn block(vector: &str, x: &str, statement: &str, result: &str) -> String {
    format!(
        "__extension__({{ \\\n    {vector} sb_a = ({x}); \\\n    {statement}; \\\n    {result}; }})"
    )
}

fn each_lane(ty: Type, statement: &str) -> String {
    format!("for (int sb_l = 0; sb_l < {}; sb_l++) {statement}", ty.lanes_at(1))
}

/// The 512 bits of `mask` as one bit for each of its `lanes`.
fn mask_register(lanes: usize) -> String {
    let (letter, lane) = match lanes {
        8 => ('q', "long long"),
        16 => ('d', "int"),
        32 => ('w', "short"),
        _ => ('b', "char"),
    };
    format!("__builtin_ia32_cvt{letter}2mask512(({lane} __attribute__((vector_size(64))))(mask))")
}

impl Body<'_> {
    /// Defines the macro `name` as the first of `choices` whose condition holds, or as `otherwise`.
    fn choose(
        &mut self,
        name: String,
        params: &str,
        choices: impl IntoIterator<Item = Option<(String, String)>>,
        otherwise: String,
    ) -> String {
        let head = format!("#define {name}({params})");
        let choices: Vec<String> = choices
            .into_iter()
            .flatten()
            .map(|(condition, text)| format!("if {condition}\n{head} {text}\n"))
            .collect();
        self.helpers.define(name, || match choices.is_empty() {
            true => format!("{head} {otherwise}"),
            false => format!("#{}#else\n{head} {otherwise}\n#endif", choices.join("#el")),
        })
    }

    /// The bits of `ty`, if it is one AVX register.
    fn avx_bits(&self, ty: Type) -> Option<usize> {
        (self.platform.has("avx2") && self.is_register(ty)).then(|| 8 * self.bytes_of(ty))
    }

    /// The macro for `fma`, `sqrt` or a rounding.
    pub fn vector_math(&mut self, op: Op, ty: Type) -> String {
        let (vector, scalar) =
            (self.vector_type(ty), (self.helpers.dialect.math)(self.helpers, op, ty.element()));
        let (params, others, lanes) = match op {
            Op::Fma => (
                "a, b, c",
                format!("{vector} sb_b = (b), sb_c = (c); "),
                "sb_a[sb_l], sb_b[sb_l], sb_c[sb_l]",
            ),
            _ => ("a", String::new(), "sb_a[sb_l]"),
        };
        let generic =
            (format!("SB_HAS(elementwise_{op})"), format!("__builtin_elementwise_{op}({params})"));
        let suffix = if ty.element() == F32.into() { "ps" } else { "pd" };
        let on_x86 = self.avx_bits(ty).and_then(|bits| match (op, bits) {
            (Op::Fma, 512) => {
                Some(format!("__builtin_ia32_vfmadd{suffix}512_mask(a, b, c, -1, 4)"))
            }
            (Op::Fma, 256) => Some(format!("__builtin_ia32_vfmadd{suffix}256(a, b, c)")),
            (Op::Fma, _) => Some(format!("__builtin_ia32_vfmadd{suffix}(a, b, c)")),
            (Op::Sqrt, _) => Some(block(
                &vector,
                "a",
                &format!(r#"__asm__("vsqrt{suffix} %0, %0" : "+v"(sb_a))"#),
                "sb_a",
            )),
            _ => None,
        });
        let each = others + &each_lane(ty, &format!("sb_a[sb_l] = {scalar}({lanes})"));
        let choices = [Some(generic), on_x86.map(|text| (X86.into(), text))];
        self.choose(
            format!("SB_{}_{ty}", op.name().to_uppercase()),
            params,
            choices,
            block(&vector, "a", &each, "sb_a"),
        )
    }

    /// The macro for a cast between f32 and f64. gcc would widen each half by itself.
    pub fn float_cast(&mut self, from: Type, to: Type) -> String {
        let vector = self.vector_type(to);
        let on_x86 = self
            .avx_bits(to)
            .filter(|_| from.element().size() < to.element().size())
            .and_then(|bits| match bits {
                512 => Some(format!("__builtin_ia32_cvtps2pd512_mask(a, ({vector}){{0}}, -1, 4)")),
                256 => Some("__builtin_ia32_cvtps2pd256(a)".into()),
                _ => None,
            });
        let choices = [on_x86.map(|text| (X86_GCC.into(), text))];
        self.choose(
            format!("SB_{from}_TO_{to}"),
            "a",
            choices,
            format!("__builtin_convertvector(a, {vector})"),
        )
    }

    /// The macro for a product of 64-bit lanes whose top halves are plainly zero, which gcc would
    /// multiply in full.
    pub fn half_product(&mut self, node: &Node) -> Option<String> {
        let (ty, kernel) = (node.ty(), self.kernel);
        let is_half = |&id: &NodeId| {
            let last = kernel[id].operands().last().and_then(|&last| kernel[last].constant());
            match (kernel[id].op(), last) {
                (Op::And, Some(mask)) => mask <= U32.mask(),
                (Op::Shr, Some(count)) => count >= 32,
                _ => false,
            }
        };
        let is_one = node.op() == Op::Mul && ty.element() == U64.into();
        let bits = self.avx_bits(ty).filter(|_| is_one && node.operands().iter().all(is_half))?;
        let lanes = |lane: &str| format!("({lane} __attribute__((vector_size({}))))", bits / 8);
        let operands = format!("{0}(a), {0}(b)", lanes("int"));
        let product = match bits {
            512 => format!("pmuludq512_mask({operands}, {}{{0}}, -1)", lanes("long long")),
            _ => format!("pmuludq{bits}({operands})"),
        };
        let on_x86 =
            (X86_GCC.into(), format!("({})__builtin_ia32_{product}", self.vector_type(ty)));
        Some(self.choose(
            format!("SB_MUL_HALVES_{ty}"),
            "a, b",
            [Some(on_x86)],
            "((a) * (b))".into(),
        ))
    }

    pub fn is_permute(&self, node: &Node) -> bool {
        crate::prepare::permute::is_permute(self.platform, node)
    }

    /// A `lookup` whose table is one register or two.
    pub fn permute(&mut self, node: &Node, index: &str) -> String {
        let (ty, vector) = (node.ty(), self.vector_type(node.ty()));
        let (lanes, suffix) = (ty.lanes_at(1), if ty.element().size() == 4 { 'd' } else { 'q' });
        let register = |part: &[u64]| {
            format!(
                "(({vector}){{{}}})",
                joined(part.iter().filter_map(|&bits| literal(ty.element(), bits)))
            )
        };
        let registers =
            Vec::from_iter(node.table().unwrap_or_default().chunks(lanes).map(register));
        let (tables, instruction, entry) = match registers.len() {
            1 => (
                "table",
                format!(
                    r#"__asm__("vperm{suffix} {{%2, %1, %0|%0, %1, %2}}" : "=v"(sb_a) : "v"(sb_a), "v"(table))"#
                ),
                "(table)".into(),
            ),
            _ => (
                "first, second",
                format!(
                    r#"__asm__("vpermi2{suffix} {{%2, %1, %0|%0, %1, %2}}" : "+v"(sb_a) : "v"(first), "v"(second))"#
                ),
                format!("(sb_a[sb_l] & {lanes} ? (second) : (first))"),
            ),
        };
        let choices = [
            Some(("SB_HAS(shuffle)".into(), format!("__builtin_shuffle({tables}, index)"))),
            Some((X86.into(), block(&vector, "index", &instruction, "sb_a"))),
        ];
        let each = each_lane(ty, &format!("sb_a[sb_l] = {entry}[sb_a[sb_l] % {lanes}]"));
        let name = format!("SB_PERMUTE{}_{ty}", registers.len());
        let name = self.choose(
            name,
            &format!("{tables}, index"),
            choices,
            block(&vector, "index", &each, "sb_a"),
        );
        format!("{name}({}, {index})", registers.join(", "))
    }

    /// A select of `operands`, which are a mask and two vectors of `ty`. With bitwise operators, gcc
    /// would build each float constant in an integer register on every turn of a loop.
    pub fn select(&mut self, ty: Type, operands: &str) -> String {
        let (vector, bits) = (self.vector_type(ty), self.unsigned_type(ty));
        if self.avx_bits(ty) != Some(512) || !is_real(ty.element()) {
            return format!("({vector})SB_SELECT({bits}, {operands})");
        }
        let suffix = if ty.element() == F32.into() { "ps" } else { "pd" };
        let blend = format!(
            "__builtin_ia32_blendm{suffix}_512_mask(b, a, {})",
            mask_register(ty.lanes_at(1))
        );
        let otherwise = format!("({vector})SB_SELECT({bits}, mask, a, b)");
        let choices = [Some((X86_GCC.into(), blend))];
        format!(
            "{}({operands})",
            self.choose(format!("SB_SELECT_{ty}"), "mask, a, b", choices, otherwise)
        )
    }

    /// Whether any lane of the mask `x` is true.
    pub fn any_lane(&mut self, ty: Type, x: &str) -> String {
        let (vector, bytes) = (self.vector_type(ty), self.bytes_of(ty));
        let on_x86 = self.avx_bits(ty).map(|bits| match bits {
            512 => format!("({} != 0)", mask_register(ty.lanes_at(1))),
            _ => format!("(__builtin_ia32_pmovmskb{bits}((char __attribute__((vector_size({bytes}))))(mask)) != 0)"),
        });
        let choices = [
            Some(("SB_HAS(reduce_or)".into(), "(__builtin_reduce_or(mask) != 0)".into())),
            on_x86.map(|text| (X86.into(), text)),
        ];
        let each = format!("int sb_any = 0; {}", each_lane(ty, "sb_any |= (int)sb_a[sb_l]"));
        let name = format!("SB_ANY_{}", ty.with_element(self.lanes_for(ty)));
        format!(
            "{}({x})",
            self.choose(name, "mask", choices, block(&vector, "mask", &each, "sb_any != 0"))
        )
    }
}
