//! The definitions that go before the functions. Each is written once, when it is first used.

use std::collections::{HashMap, HashSet};

use samebits_graph::Op;
use samebits_types::{F32, F64, ScalarMode};

use super::syntax::{literal, type_name};
use crate::barrier::is_real;
use crate::lines::joined;

pub(super) struct Helpers {
    pub is_opencl: bool,
    names: HashSet<String>,
    tables: HashMap<(u32, Vec<u64>), usize>,
    definitions: Vec<String>,
}

impl Helpers {
    pub fn new(is_opencl: bool) -> Self {
        Self { is_opencl, names: HashSet::new(), tables: HashMap::new(), definitions: Vec::new() }
    }

    pub fn finish(self) -> String {
        self.definitions
            .iter()
            .map(|text| format!("{}\n", text.trim_end()))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Gives `name` back.
    pub fn define(
        &mut self,
        name: impl Into<String>,
        definition: impl FnOnce() -> String,
    ) -> String {
        let name = name.into();
        if self.names.insert(name.clone()) {
            self.definitions.push(definition());
        }
        name
    }

    pub fn function(&mut self, result: &str, name: &str, params: &str, body: &str) -> String {
        let lines = body
            .lines()
            .map(|line| format!("{}{line}\n", if line.starts_with('#') { "" } else { "    " }));
        self.define(name, || {
            format!("SB_HELPER {result} {name}({params}) {{\n{}}}", lines.collect::<String>())
        })
    }

    /// The bits of `x`, which is of type `from`, as a `to`.
    pub fn bitcast(&mut self, from: ScalarMode, to: ScalarMode, x: &str) -> String {
        let [source, result] = [from, to].map(type_name);
        if source == result {
            return x.into();
        }
        if !is_real(from) && !is_real(to) {
            return format!("({result}){x}");
        }
        let name = format!("SB_{from}_AS_{to}");
        let both = format!("union {{ {source} from; {result} to; }} sb_both = {{({source})(x)}};");
        let function =
            format!("SB_HELPER {result} {name}({source} x) {{ {both} return sb_both.to; }}");
        // A function may be told that its floats are no NaNs, and then the compiler believes it.
        let name = self.define(&name, || {
            format!("#if SB_GNU\n#define {name}(x) __extension__({{ {both} sb_both.to; }})\n#else\n{function}\n#endif")
        });
        format!("{name}({x})")
    }

    pub fn constant(&mut self, element: ScalarMode, bits: u64) -> String {
        // OpenCL has no suffix that keeps `-cl-single-precision-constant` from rounding a double.
        literal(element, bits)
            .filter(|_| !(self.is_opencl && element == F64.into()))
            .unwrap_or_else(|| {
                let word = element.bits_type().into();
                self.bitcast(word, element, &literal(word, bits).unwrap_or_default())
            })
    }

    /// The name of an array of unsigned words with these bits.
    pub fn table(&mut self, element: ScalarMode, entries: &[u64]) -> String {
        let next = self.tables.len();
        let name = format!(
            "sb_table{}",
            self.tables.entry((element.size(), entries.to_vec())).or_insert(next)
        );
        let storage = if self.is_opencl { "__constant" } else { "static SB_UNUSED const" };
        let rows = entries
            .chunks(32 / element.size().max(2) as usize)
            .map(|row| format!("    {},\n", joined(row.iter().map(|bits| format!("{bits:#x}")))));
        self.define(&name, || {
            format!(
                "{storage} {} {name}[] = {{\n{}}};",
                type_name(element.bits_type().into()),
                rows.collect::<String>()
            )
        })
    }

    pub fn entry(&mut self, element: ScalarMode, entries: &[u64], index: &str) -> String {
        let table = self.table(element, entries);
        self.bitcast(element.bits_type().into(), element, &format!("{table}[{index}]"))
    }

    /// The macro that keeps a value of any type in a register, where the compiler cannot see it.
    pub fn barrier_macro(&mut self) -> String {
        self.define("SB_BARRIER", || include_str!("barrier.h").into())
    }

    /// The scalar `x`, unknown to the compiler. A second barrier in a row must not undo or repeat the first.
    pub fn barrier(&mut self, element: ScalarMode, x: &str, is_second: bool) -> String {
        let (ty, word) = (type_name(element), element.bits_type().into());
        if self.is_opencl {
            // OpenCL has no `asm`, and a volatile value would go through memory each time.
            let bits = self.bitcast(element, word, x);
            let sign = if is_second { '^' } else { '+' };
            return self.bitcast(word, element, &format!("({bits} {sign} sb_zero)"));
        }
        let place = if is_real(element) { "SB_FLOAT_REGISTER" } else { "\"+r\"" };
        let (barrier, pinned) = (self.barrier_macro(), self.pinned(&ty, "x"));
        let name = format!("SB_BARRIER_{element}");
        let name = self.define(&name, || {
            format!("#if SB_GNU\n#define {name}(x) {barrier}({ty}, {place}, x)\n#else\n#define {name}(x) {pinned}\n#endif")
        });
        format!("{name}({x})")
    }

    /// `x`, written to memory and read back where the source says.
    pub fn pinned(&mut self, ty: &str, x: &str) -> String {
        format!(
            "{}({x})",
            self.function(
                ty,
                &format!("sb_pin_{ty}"),
                &format!("{ty} x"),
                &format!("volatile {ty} pinned = x;\nreturn pinned;")
            )
        )
    }

    pub fn bswap(&mut self, element: ScalarMode) -> String {
        let (word, last) = (type_name(element.bits_type().into()), element.bit_size() - 8);
        let bytes =
            (0..=last).step_by(8).map(|shift| format!("(x >> {shift} & 0xff) << {}", last - shift));
        let body = format!("return ({word})({});", bytes.collect::<Vec<_>>().join(" |\n    "));
        self.function(
            &word,
            &format!("sb_bswap{}", element.bit_size()),
            &format!("{word} x"),
            &body,
        )
    }

    /// The function for `fma`, `sqrt` or a rounding.
    pub fn math(&mut self, op: Op, element: ScalarMode) -> String {
        let is_single = element == F32.into();
        let standard =
            format!("SB_MATH({op}{})", if is_single && !self.is_opencl { "f" } else { "" });
        let ty = type_name(element);
        if op == Op::Fma || (op == Op::Sqrt && self.is_opencl) {
            return standard;
        }
        if let (Some(format), true) = (element.float(), self.is_opencl) {
            // PoCL 3 rounds by way of an int, which is undefined for a NaN or a large number.
            let whole = format!("0x1p{}f", format.fraction_bits());
            let (word, quiet) = (if is_single { "uint" } else { "ulong" }, format.quiet_mask());
            let body = format!(
                "if (x != x) return as_{ty}(as_{word}(x) | {quiet:#x}u);\nreturn fabs(x) < {whole} ? {standard}(x) : x;"
            );
            return self.function(&ty, &format!("sb_{op}_{element}"), &format!("{ty} x"), &body);
        }
        if op != Op::Sqrt {
            let control = match op {
                Op::Floor => 9,
                Op::Ceil => 10,
                Op::Trunc => 11,
                _ => 0,
            };
            // gcc calls the library when it optimises for size.
            let small = format!(
                "#elif defined(__x86_64__) && defined(__OPTIMIZE_SIZE__)\n__asm__(\"rounds{} {{${control}, %0, %0|%0, %0, {control}}}\" : \"+x\"(x));\nreturn x;",
                if is_single { 's' } else { 'd' }
            );
            let body = format!(
                "#if !SB_GNU\nif (x != x) return x + x;\n{small}\n#endif\nreturn {standard}(x);"
            );
            return self.function(&ty, &format!("sb_{op}_{element}"), &format!("{ty} x"), &body);
        }
        // The built-in would call the library, to set errno.
        let [x86, aarch64, arm, riscv, s390x] = match is_single {
            true => [
                "sqrtss %0, %0",
                "fsqrt %s0, %s0",
                "vsqrt.f32 %0, %0",
                "fsqrt.s %0, %0",
                "sqebr %0, %0",
            ],
            false => [
                "sqrtsd %0, %0",
                "fsqrt %d0, %d0",
                "vsqrt.f64 %P0, %P0",
                "fsqrt.d %0, %0",
                "sqdbr %0, %0",
            ],
        };
        let machines = [
            ("__x86_64__", x86, 'x'),
            ("__aarch64__", aarch64, 'w'),
            ("__ARM_NEON", arm, if is_single { 't' } else { 'w' }),
            ("__riscv_flen", riscv, 'f'),
            ("__s390x__", s390x, 'f'),
        ];
        let cases = machines.map(|(name, text, register)| {
            format!("if SB_GNU && defined({name})\n__asm__(\"{text}\" : \"+{register}\"(x));\n")
        });
        self.function(
            &ty,
            &format!("sb_sqrt_{element}"),
            &format!("{ty} x"),
            &format!("#{}#else\nx = {standard}(x);\n#endif\nreturn x;", cases.join("#el")),
        )
    }

    /// A call that gives the vector length in units of 128 bits, up to the 16 that arrays are sized for.
    pub fn vscale(&mut self) -> String {
        let body = "size_t bytes = 16;\n#if SB_GNU && defined(__aarch64__)\n__asm__(\".arch_extension sve\\n\\tcntb %0\" : \"=r\"(bytes));\n\
            #elif SB_GNU && defined(__riscv)\n__asm__(\"csrr %0, 0xc22\" : \"=r\"(bytes)); /* vlenb */\n#endif\nreturn bytes < 256 ? bytes / 16 : 16;";
        self.function("size_t", "sb_vscale", "void", body) + "()"
    }
}
