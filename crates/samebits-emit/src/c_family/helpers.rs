//! The definitions that go before the functions. Each is written once, when it is first used.

use std::collections::{HashMap, HashSet};

use samebits_types::{F64, ScalarMode};

use super::Dialect;
use super::syntax::{literal, type_name};
use crate::lines::joined;
use crate::prepare::barrier::is_real;

pub(crate) struct Helpers {
    pub dialect: &'static Dialect,
    names: HashSet<String>,
    tables: HashMap<(u32, Vec<u64>), usize>,
    definitions: Vec<String>,
}

impl Helpers {
    pub fn new(dialect: &'static Dialect) -> Self {
        Self { dialect, names: HashSet::new(), tables: HashMap::new(), definitions: Vec::new() }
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

    /// Declares a function of the user's, unless a macro stands for it.
    pub fn hook(&mut self, name: String, element: ScalarMode, arity: usize) -> String {
        let (ty, linkage) = (type_name(element), self.dialect.hook);
        let params = joined(vec![&ty; arity]);
        self.define(&name, || format!("#ifndef {name}\n{linkage}{ty} {name}({params});\n#endif"))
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
        literal(element, bits)
            .filter(|_| self.dialect.has_double_literals || element != F64.into())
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
        let storage = self.dialect.tables;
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

    /// A call that gives the vector length in units of 128 bits, up to the 16 that arrays are sized for.
    pub fn vscale(&mut self) -> String {
        let body = "size_t bytes = 16;\n#if SB_GNU && defined(__aarch64__)\n__asm__(\".arch_extension sve\\n\\tcntb %0\" : \"=r\"(bytes));\n\
            #elif SB_GNU && defined(__riscv)\n__asm__(\"csrr %0, 0xc22\" : \"=r\"(bytes)); /* vlenb */\n#endif\nreturn bytes < 256 ? bytes / 16 : 16;";
        self.function("size_t", "sb_vscale", "void", body) + "()"
    }
}
