//! Writing a target as a TOML file.

use samebits_fpenv::{DenormalMode, FloatRules};
use samebits_types::{ScalarFloatMode, ScalarMode};

use crate::field::Field;
use crate::{Architecture, Instruction, Model, Target};

fn inline_table(instruction: &Instruction) -> String {
    let model = instruction.model.as_ref().map(|model| match model {
        Model::Kernel(kernel, path) => format!("{}:{}", path.display(), kernel.name()),
        Model::Library(path, symbol) => format!("{}:{symbol}", path.display()),
    });
    let entries = [
        instruction.error.map(|it| format!("error = {}", it.write())),
        instruction.hook.as_ref().map(|it| format!("hook = {}", it.write())),
        model.map(|it| format!("model = {}", it.write())),
    ];
    format!("{{ {} }}", Vec::from_iter(entries.into_iter().flatten()).join(", "))
}

impl Target {
    /// The text of a file that [`from_toml`](Self::from_toml) reads as this target.
    pub fn to_toml(&self) -> String {
        let (rules, arm) = (self.rules(), FloatRules::ARM);
        let base =
            if rules.flush_raises() == arm.flush_raises() { arm } else { FloatRules::GENERIC };
        let general = [
            ("name", Some(self.name().to_owned().write())),
            ("registers", Some(self.registers().write())),
            ("byte-order", self.byte_order().map(|order| order.write())),
            ("float-rules", Some(base.write())),
            ("nan", Some(rules.nan().write())),
            ("flush", Some(rules.flush().write())),
            ("underflow", Some(rules.underflow().write())),
            (
                "denormal-modes",
                self.denormal_modes().map(|it| Vec::<DenormalMode>::from(it).write()),
            ),
        ];
        let modes = ScalarFloatMode::ALL.iter();
        let modes = modes.filter_map(|&it| Some((it.to_string(), self.vector_mode(it)?.write())));
        let types: Vec<_> = ScalarMode::data_types().filter(|&ty| self.has_type(ty)).collect();
        let ops = types.chunk_by(|&a, &b| self.ops(a) == self.ops(b)).map(|alike| {
            let names = Vec::from_iter(alike.iter().map(ScalarMode::to_string)).join(" ");
            (
                names.write(),
                Vec::from_iter(self.ops(alike[0]).ops().filter(|op| !op.is_estimate())).write(),
            )
        });
        let described = self.instructions().filter(|it| *it.2 != Instruction::default());
        let instructions =
            described.map(|(op, format, it)| (format!("{format}.{op}"), inline_table(it)));
        let sections: [(_, Vec<(String, String)>); 5] = [
            ("", general.into_iter().filter_map(|it| Some((it.0.into(), it.1?))).collect()),
            ("\n[vector-modes]\n", modes.collect()),
            ("\n[ops]\n", ops.collect()),
            ("\n[instructions]\n", instructions.collect()),
            ("\n[architecture]\n", self.architecture().map_or(Vec::new(), Architecture::entries)),
        ];
        let mut text = String::new();
        for (heading, entries) in sections.into_iter().filter(|it| !it.1.is_empty()) {
            text += heading;
            text.extend(entries.iter().map(|(key, value)| format!("{key} = {value}\n")));
        }
        text
    }
}
