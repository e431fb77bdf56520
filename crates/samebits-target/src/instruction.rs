//! A target's own instructions for math, and its estimates.

use std::path::PathBuf;

use samebits_graph::{Graph, Kernel, Op};
use samebits_types::ScalarFloatMode;

/// What is known of an instruction for a math op or an estimate.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Instruction {
    /// For an estimate, its greatest relative error where its argument and its true value are normal. Without this,
    /// lowering does not start from it.
    pub error: Option<f64>,
    /// The function that emitted code calls for it, which the user defines.
    pub hook: Option<String>,
    /// What it gives. By default that is the correctly rounded value, of which an estimate keeps only the bits that its
    /// `error` calls for.
    pub model: Option<Model>,
}

/// What computes the results of an instruction where there is no machine to ask.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Model {
    /// A function of scalars in the instruction's format, and the file that has it.
    Kernel(Box<Kernel>, PathBuf),
    /// A shared library, and the symbol of such a function in C.
    Library(PathBuf, String),
}

impl Instruction {
    /// An estimate whose relative error is at most this.
    pub fn estimate(error: f64) -> Self {
        Self { error: Some(error), ..Self::default() }
    }

    /// This instruction, for which emitted code calls the function `hook`.
    #[must_use]
    pub fn with_hook(self, hook: impl Into<String>) -> Self {
        Self { hook: Some(hook.into()), ..self }
    }

    /// This instruction, which gives what `kernel` does.
    #[must_use]
    pub fn with_model(self, kernel: Kernel) -> Self {
        Self { model: Some(Model::Kernel(kernel.into(), PathBuf::new())), ..self }
    }

    /// Whether `name` can be that of a hook, in every language.
    pub fn is_symbol(name: &str) -> bool {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    }

    /// The name of its hook, if it stands for `op` on `format`.
    pub fn hook_name(&self, op: Op, format: ScalarFloatMode) -> String {
        self.hook.clone().unwrap_or_else(|| format!("samebits_hook_{op}_{format}"))
    }

    /// Its model, or the default one for the math op `op` on `format`.
    ///
    /// # Panics
    /// If there is no such op on `format`.
    pub fn model_of(&self, op: Op, format: ScalarFloatMode) -> Model {
        self.model.clone().unwrap_or_else(|| {
            let graph = Graph::new(op.name());
            let params = Vec::from_iter(
                ["x", "y"][..op.arity()].iter().map(|name| graph.param(*name, format)),
            );
            let mut value = graph.try_apply(op, &params).expect("it is a math op");
            if let Some(error) = self.error {
                // Dropping `count` bits errs by less than 2^count last places, with the rounding before it.
                let places = error * format.min_normal() as f64;
                let count = (places as u64).max(1).ilog2().min(format.fraction_bits() - 1);
                value = (value.to_bits() >> count << count).bitcast(format);
            }
            Model::Kernel(graph.finish(&[value]).expect("it is well formed").into(), PathBuf::new())
        })
    }
}
