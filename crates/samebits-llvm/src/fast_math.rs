//! LLVM's fast-math flags.

use std::fmt;

use hashbrown::HashMap;

bitflags::bitflags! {
    /// What an instruction allows beyond IEEE 754. It prints as LLVM spells it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FastMath: u8 {
        /// A NaN operand or result is poison.
        const NNAN = 1;
        /// An infinite operand or result is poison.
        const NINF = 1 << 1;
        /// A zero may have either sign.
        const NSZ = 1 << 2;
        /// It may be rewritten by the algebra of real numbers.
        const REASSOC = 1 << 3;
        /// A division may become a product with a reciprocal.
        const ARCP = 1 << 4;
        /// It may be fused with another.
        const CONTRACT = 1 << 5;
        /// A function may be approximated.
        const AFN = 1 << 6;
        /// This is no flag, but `llvm.powi`, which may multiply in any order.
        const POWI = 1 << 7;
    }
}

impl FastMath {
    /// Those that allow other formulas, rather than other values.
    pub const REWRITING: Self = Self::NNAN.union(Self::NINF).union(Self::NSZ).complement();

    /// The flags that a word stands for.
    pub(crate) fn of_word(word: &str) -> Option<Self> {
        Some(match word {
            "fast" => !Self::POWI,
            "nnan" => Self::NNAN,
            "ninf" => Self::NINF,
            "nsz" => Self::NSZ,
            "reassoc" => Self::REASSOC,
            "arcp" => Self::ARCP,
            "contract" => Self::CONTRACT,
            "afn" => Self::AFN,
            _ => return None,
        })
    }

    /// Those that a function's attribute gives each of its instructions.
    pub(crate) fn of_attribute(name: &str) -> Self {
        match name {
            "unsafe-fp-math" => (Self::REWRITING - Self::POWI) | Self::NSZ,
            "no-nans-fp-math" => Self::NNAN,
            "no-infs-fp-math" => Self::NINF,
            "no-signed-zeros-fp-math" => Self::NSZ,
            "approx-func-fp-math" => Self::AFN,
            _ => Self::empty(),
        }
    }
}

impl fmt::Display for FastMath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.iter_names().map(|(name, _)| name.to_lowercase()));
        f.write_str(&names.join(" "))
    }
}

/// The flags of the float instructions of a function.
#[derive(Clone, Debug, Default)]
pub(crate) struct Instructions {
    pub all: FastMath,
    /// Without those of a `select` or a `phi`, which may run where the arithmetic that it has them from does not.
    computing: FastMath,
    /// For each formula, the flags of some instruction that computes it, and those of every one.
    by_formula: HashMap<u64, (FastMath, FastMath)>,
}

impl Instructions {
    pub fn new(
        all: FastMath,
        computing: FastMath,
        formulas: impl Iterator<Item = (u64, FastMath)>,
    ) -> Self {
        let mut by_formula = HashMap::new();
        for (formula, flags) in formulas {
            let (some, every) = by_formula.entry(formula).or_insert((flags, flags));
            (*some, *every) = (*some | flags, *every & flags);
        }
        Self { all, computing, by_formula }
    }

    /// The rewriting flags that `original` has nowhere, or lacks on a formula that has them here.
    pub fn added_to(&self, original: &Self) -> FastMath {
        let on_formulas = self
            .by_formula
            .iter()
            .filter_map(|(formula, &(_, every))| Some(every - original.by_formula.get(formula)?.0));
        // Any rewriting flag may turn products into `llvm.powi`.
        let allowed = if original.all.intersects(FastMath::REWRITING) {
            FastMath::POWI
        } else {
            FastMath::empty()
        };
        (on_formulas.collect::<FastMath>() | (self.computing - original.all))
            & (FastMath::REWRITING - allowed)
    }
}
