//! Kernels, calls of them, and what the interpreter gives for those.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use samebits_emit::{Emitter, Output};
use samebits_fpenv::{DenormalMode, FloatRules};
use samebits_graph::{Kernel, OpSet};
use samebits_interp::{Argument, Engine, Interpreter, Machine, Outcome, Reference};
use samebits_target::{Accuracy, Lowering, MathOptions, Registers};
use samebits_types::{ByteOrder, Layout, ScalarIntMode};

use super::{calls, lengths};
use crate::arrays::{as_arrays, as_rows};
use crate::file_test::FileTest;
use crate::machine::with_models;
use crate::{Error, expand_math};
use samebits_run::{StoredCall, hardware};

/// No call takes more steps than this.
const STEP_LIMIT: u64 = 1 << 22;
/// The array lengths of each mapped kernel.
const LENGTHS: [usize; 6] = [0, 1, 3, 16, 67, 300];

/// A kernel, and calls to make beside seeded ones.
#[derive(Clone, Debug)]
pub struct Specimen {
    pub(super) kernel: Kernel,
    calls: Vec<Vec<Argument>>,
}

impl From<Kernel> for Specimen {
    fn from(kernel: Kernel) -> Self {
        Self { kernel, calls: Vec::new() }
    }
}

impl Specimen {
    /// Each kernel of a file test, with its calls.
    pub fn all_of(test: &FileTest) -> impl Iterator<Item = Self> {
        test.module().kernels().iter().enumerate().map(|(index, kernel)| Self {
            kernel: kernel.clone(),
            calls: test
                .cases()
                .iter()
                .filter(|case| case.kernel == index)
                .map(|case| case.arguments().to_vec())
                .collect(),
        })
    }

    /// Its kernel.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }
}

/// One call, and its right answer.
pub(super) struct Trial {
    pub denormal: DenormalMode,
    pub arguments: Vec<Argument>,
    pub wanted: Outcome,
}

/// All that the trials of a specimen depend on. Platforms that agree on it share them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Setting {
    specimen: usize,
    /// The order of the arrays, if the kernel is mapped.
    arrays: Option<(ByteOrder, ScalarIntMode)>,
    /// The order of private memory, if a caller can see it.
    private: Option<ByteOrder>,
    host_order: Option<ByteOrder>,
    rules: FloatRules,
    modes: Vec<DenormalMode>,
    vscale: u32,
    /// The target whose math stands for the math ops, if any does.
    math_of: Option<String>,
}

/// Specimens to run on many platforms. By default the right answer is the plain interpreter's, but
/// for a strict kernel's flags and flushing, which are those of the machine's model.
pub struct Suite {
    pub(super) specimens: Vec<Specimen>,
    follows_lowering: bool,
    trials: Mutex<HashMap<Setting, Arc<[Trial]>>>,
}

impl Suite {
    /// A suite of these specimens.
    pub fn new(specimens: impl IntoIterator<Item = Specimen>) -> Self {
        Self {
            specimens: Vec::from_iter(specimens),
            follows_lowering: false,
            trials: Mutex::default(),
        }
    }

    /// Takes what a lowering gives up for granted: its faithful math, and the NaNs and flushing that it
    /// leaves to the machine. Then only a fault in the emitted code or its compiler is a difference.
    #[must_use]
    pub fn as_lowered(self) -> Self {
        Self { follows_lowering: true, ..self }
    }

    /// For each kernel whose results are found to depend on the vector length, a call that shows it.
    pub fn length_dependences(&self) -> Result<Vec<String>, Error> {
        let machine = Machine::default().with_step_limit(STEP_LIMIT);
        let scalable = self.specimens.iter().filter(|it| it.kernel.uses_vscale());
        scalable
            .filter_map(|it| lengths::dependence(&it.kernel, &it.calls, &machine).transpose())
            .collect()
    }

    /// A C program that calls `output`, which `emitter` wrote from these kernels, on stored inputs. It
    /// exits with 1 if a bit differs.
    pub fn self_test(&self, emitter: &Emitter, output: &Output) -> Result<String, Error> {
        let (lowering, mut stored) = (emitter.lowering(), Vec::new());
        for (index, Specimen { kernel, .. }) in self.specimens.iter().enumerate() {
            let is_scalable =
                emitter.target().registers() == Registers::Scalable && kernel.uses_vscale();
            let vscales =
                if is_scalable { [1, 2, 4, 8, 16].map(Some).to_vec() } else { vec![None] };
            for vscale in vscales {
                let mut setting = self.setting(
                    index,
                    emitter,
                    lowering.maps(),
                    vscale.unwrap_or(lowering.vscale()),
                );
                setting.arrays = setting.arrays.map(|(_, word)| (ByteOrder::Little, word));
                if emitter.target().architecture().is_none() && kernel.attributes().is_strict() {
                    // Its flushing would be that of a machine that is not known.
                    setting.modes = vec![DenormalMode::IEEE];
                }
                stored.push((index, vscale, self.trials(setting, emitter)?));
            }
        }
        let mut calls = Vec::new();
        for (function, vscale, trials) in &stored {
            let (function, vscale) = (*function, *vscale);
            calls.extend(trials.iter().map(|Trial { denormal, arguments, wanted }| StoredCall {
                function,
                vscale,
                denormal: *denormal,
                arguments,
                wanted,
            }));
        }
        if calls.is_empty() {
            return Err(Error::Signature("there is no function to test".into()));
        }
        Ok(samebits_run::self_test(emitter, output, &calls)?)
    }

    /// The choices that the expected results follow.
    fn lowering(&self, emitter: &Emitter) -> Lowering {
        match (self.follows_lowering, emitter.lowering().math()) {
            (true, _) => emitter.lowering(),
            // What is kept from an instruction must still be correctly rounded.
            (false, math) => {
                let insisted = OpSet::all().filter(|op| math.insists_on(op));
                Lowering::default()
                    .with_math(MathOptions::default().with_accuracy_of(insisted, Accuracy::Correct))
            }
        }
    }

    /// The setting of a specimen, or of its mapped form, for what `emitter` writes.
    pub(super) fn setting(
        &self,
        specimen: usize,
        emitter: &Emitter,
        maps: bool,
        vscale: u32,
    ) -> Setting {
        let (kernel, target) = (&self.specimens[specimen].kernel, emitter.target());
        let (attributes, machine) = (kernel.attributes(), hardware(target));
        let lowering = self.lowering(emitter);
        let has_own_math = target.instructions().next().is_some();
        // For a target with no architecture, the emitter flushes by the one rule whatever is asked.
        let keeps_flush = lowering.keeps_machine_flush() && target.architecture().is_some();
        let modes = machine.denormal_modes().filter(|_| attributes.denormals().is_dynamic());
        let has_private =
            kernel.params().iter().any(|it| it.ty() == samebits_types::PRIVATE.into());
        let has_math =
            kernel.nodes().any(|(_, it)| it.op().is_math() || it.op() == samebits_graph::Op::Sqrt);
        Setting {
            specimen,
            arrays: target
                .byte_order()
                .filter(|_| maps)
                .map(|it| (it, target.array_hardware().word())),
            private: target
                .byte_order()
                .filter(|_| has_private && attributes.layout() == Layout::Portable),
            host_order: emitter.lowering().host_order(),
            rules: match attributes.is_strict() || keeps_flush {
                true => lowering.rules(kernel, machine.rules()),
                false => FloatRules::PORTABLE,
            },
            modes: modes.unwrap_or(&[DenormalMode::IEEE]).to_vec(),
            vscale: if kernel.uses_vscale() { vscale } else { 1 },
            math_of: ((self.follows_lowering || has_own_math) && has_math)
                .then(|| target.name().into()),
        }
    }

    /// It is an error if there are none.
    pub(super) fn trials(
        &self,
        setting: Setting,
        emitter: &Emitter,
    ) -> Result<Arc<[Trial]>, Error> {
        let known = || self.trials.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(trials) = known().get(&setting) {
            return Ok(Arc::clone(trials));
        }
        let trials: Arc<[Trial]> = self.interpret(&setting, emitter)?.into();
        known().insert(setting, Arc::clone(&trials));
        Ok(trials)
    }

    fn interpret(&self, setting: &Setting, emitter: &Emitter) -> Result<Vec<Trial>, Error> {
        let Specimen { kernel, calls: listed } = &self.specimens[setting.specimen];
        let machine = Machine::default()
            .with_rules(setting.rules)
            .with_vscale(setting.vscale)
            .with_host_order(setting.host_order)
            .with_step_limit(STEP_LIMIT);
        let machine = setting.private.into_iter().fold(machine, Machine::with_byte_order);
        let (mut meaning, machine) = match setting.math_of {
            Some(_) => (
                expand_math(kernel, emitter.target(), self.lowering(emitter))?,
                with_models(machine, emitter.target()),
            ),
            None => (kernel.clone(), machine),
        };
        let mut engine = Reference::new(kernel, &machine)?;
        let mut calls: Vec<Vec<Argument>> =
            listed.iter().filter(|it| engine.call(it).is_ok()).cloned().collect();
        calls.extend(calls::seeded(kernel, &mut engine, setting.vscale, 1));
        let maps_rows = setting.arrays.is_some() && kernel.has_arrays();
        if maps_rows {
            calls = (0..4)
                .cycle()
                .zip(&calls)
                .map(|(rows, call)| as_rows(kernel, call, rows))
                .collect();
        } else if let (Some((order, word)), false) = (setting.arrays, calls.is_empty()) {
            let scalar = samebits_memory::lower(&meaning, order)?;
            meaning = samebits_vector::map_interleaved(&scalar, Registers::Scalar, 1, word)
                .map_err(samebits_target::Error::from)?;
            // Each starts elsewhere, for other uniform arguments.
            let arrays = |count: usize| {
                as_arrays(kernel, &calls[count % calls.len() / 4..], count, (order, word), 0)
            };
            calls = LENGTHS.map(arrays).into();
        }

        let has_own_nans = self.follows_lowering && !emitter.lowering().fixes_nans();
        let mut trials = Vec::new();
        for &denormal in &setting.modes {
            let mut engine = Interpreter::new(
                &meaning,
                &machine.clone().with_denormal(denormal),
                Engine::Reference,
            )?;
            for arguments in &calls {
                // A call that the interpreter refuses has no meaning in native code.
                let wanted = match maps_rows {
                    true => engine.map(arguments).map(|results| Outcome::new(results, [], None)),
                    false => engine.call_all(std::slice::from_ref(arguments)).remove(0),
                };
                let wanted = wanted.ok().filter(|it| !(has_own_nans && it.shows_computed_nan()));
                trials.extend(wanted.map(|wanted| Trial {
                    denormal,
                    arguments: arguments.clone(),
                    wanted,
                }));
            }
        }
        if trials.is_empty() {
            return Err(Error::Signature(format!(
                "no call of `{}` was found that stays inside its buffers and ends soon; list one in a comment, as `#> {0} ARG… => RESULT…`",
                kernel.name()
            )));
        }
        Ok(trials)
    }
}
