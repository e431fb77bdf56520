//! Casts between f16 and f32 by the instructions of F16C. Lowering leaves them only where no mode flushes.

use samebits_types::{F32, ScalarMode, Type, U32};

use super::body::Body;

/// The statement that converts `x` into `sb_y`.
fn instruction(widens: bool, x: &str) -> String {
    let text =
        if widens { "vcvtph2ps {%1, %0|%0, %1}" } else { "vcvtps2ph {$0, %1, %0|%0, %1, 0}" };
    format!(r#"__asm__("{text}" : "=v"(sb_y) : "v"({x}))"#)
}

impl Body<'_> {
    /// The expression for a whole vector, if each side is one register.
    pub fn half_cast(&mut self, from: Type, to: Type, x: &str) -> Option<String> {
        (self.is_register(from) && self.is_register(to)).then_some(())?;
        let (vector, statement) =
            (self.vector_type(to), instruction(to.element() == F32.into(), x));
        Some(format!("__extension__({{ {vector} sb_y; {statement}; sb_y; }})"))
    }

    /// The helper for one lane.
    pub fn half_helper(&mut self, to: ScalarMode) -> String {
        let (widens, [f32, u32]) = (to == F32.into(), [F32.into(), U32.into()]);
        let (bits, size) =
            (self.helpers.bitcast(f32, u32, "x"), self.helpers.bitcast(u32, f32, "size"));
        let (head, portable) = if widens {
            let number = self.helpers.bitcast(f32, u32, &format!("{size} * 0x1p112f"));
            let whole = format!(
                "(size >= 0x0f800000u ? size | 0x7f800000u : {number}) | (x & 0x8000u) << 16"
            );
            let whole = self.helpers.bitcast(u32, f32, &whole);
            (
                ["float", "sb_f16_to_f32", "uint16_t"],
                format!("const uint32_t size = (x & 0x7fffu) << 13;\nreturn {whole};"),
            )
        } else {
            // The last place of 0.5 is that of a subnormal f16.
            let tiny = self.helpers.bitcast(f32, u32, &format!("{size} + 0.5f"));
            let text = format!(
                "const uint32_t size = {bits} & 0x7fffffffu, sign = {bits} >> 16 & 0x8000u;\n\
                if (size >= 0x477ff000u) return (uint16_t)(sign | (size > 0x7f800000u ? 0x7e00u : 0x7c00u));\n\
                if (size < 0x38800000u) return (uint16_t)(sign | ({tiny} - 0x3f000000u));\n\
                return (uint16_t)(sign | (size - 0x37fff001u + (size >> 13 & 1)) >> 13);"
            );
            (["uint16_t", "sb_f32_to_f16", "float"], text)
        };
        let ([result, name, operand], vector) = (head, "__attribute__((vector_size(16)))");
        let statement = instruction(widens, "sb_x");
        let gnu = format!(
            "{operand} sb_x {vector} = {{x}};\n{result} sb_y {vector};\n{statement};\nreturn sb_y[0];"
        );
        self.helpers.function(
            result,
            name,
            &format!("{operand} x"),
            &format!("#if SB_GNU\n{gnu}\n#else\n{portable}\n#endif"),
        )
    }
}
