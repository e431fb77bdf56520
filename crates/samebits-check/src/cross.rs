//! Real compilers and instruction sets against the interpreter.

use std::fmt;

use samebits_emit::{Emitter, Language};
use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Param};
use samebits_interp::{Argument, Outcome, Reference, Value};
use samebits_target::{Architecture, Target};
use samebits_types::ByteOrder;

use crate::file_test::FileTest;
use crate::fuzz::Batch;
use crate::generate::Inputs;
use crate::native::{Native, Session, Toolchain, to_bytes};
use crate::{Error, machine_of};

/// The seeded calls of each kernel in each mode, and the array lengths of each mapped one.
const CALLS: usize = 48;
const LENGTHS: [usize; 6] = [0, 1, 3, 16, 67, 300];

/// A target, a way to compile for it, and the vector lengths to run at.
#[derive(Clone, Debug)]
pub struct Platform {
    name: String,
    emitter: Emitter,
    toolchain: Toolchain,
    vscales: Vec<u32>,
}

/// A kernel, and calls to make beside seeded ones.
#[derive(Clone, Debug)]
pub struct Specimen {
    kernel: Kernel,
    calls: Vec<Vec<Argument>>,
}

/// What running specimens on a [`Platform`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CrossReport {
    /// The calls that were compared.
    pub calls: usize,
    /// Why each `strict` kernel was refused whose flags the platform cannot keep.
    pub refusals: Vec<String>,
    /// For each kernel that went wrong, the first call on which it did.
    pub differences: Vec<String>,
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
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

impl Platform {
    /// A platform that is called `label` after its target. It runs SVE at 128, 512 and 2048 bits, and
    /// RVV at 128 and 512.
    pub fn new(label: &str, emitter: Emitter, toolchain: Toolchain) -> Self {
        let vscales = match emitter.target().architecture() {
            Some(Architecture::Aarch64Sve) => vec![1, 4, 16],
            Some(Architecture::Riscv64V) => vec![1, 4],
            _ => vec![emitter.lowering().vscale()],
        };
        Self { name: format!("{} {label}", emitter.target().name()), emitter, toolchain, vscales }
    }

    /// Every built-in target, through gcc, clang, LLVM 19 and LLVM 22, or PoCL. C must compile without
    /// a warning, and on the host it also runs under sanitizers and without extensions. `host` stands
    /// for `x86-64-v4` where the CPU has that.
    pub fn matrix() -> Vec<Self> {
        let c = |flags: &[&str]| {
            Toolchain::default().with_flags([&["-Wall", "-Wextra", "-Werror"], flags].concat())
        };
        let mut platforms = Vec::new();
        for target in Target::all().filter(|target| target.name() != "x86-64-v4") {
            let mut add = |label, language, toolchain| {
                platforms.push(Self::new(label, Emitter::new(language, &target), toolchain))
            };
            if target.architecture() == Some(Architecture::OpenCl) {
                add("PoCL", Language::OpenCl, Toolchain::default());
                continue;
            }
            add("C gcc", Language::C, c(&[]));
            add("C clang", Language::C, c(&["-O3"]).with_clang("clang-22"));
            add("LLVM 19", Language::Llvm, Toolchain::default().with_clang("clang-19"));
            add(
                "LLVM 22",
                Language::Llvm,
                Toolchain::default().with_clang("clang-22").with_flags(["-O3"]),
            );
            if target.name() == "host" {
                add(
                    "C sanitized",
                    Language::C,
                    c(&[
                        "-O1",
                        "-fsanitize=address,undefined,float-cast-overflow",
                        "-fno-sanitize-recover=all",
                    ]),
                );
                add("C plain", Language::C, c(&["-std=c11", "-pedantic", "-DSB_PLAIN_C"]));
            }
        }
        platforms
    }

    /// Runs each specimen, and the mapped form of each scalar one, beside the reference engine. A
    /// missing tool is an error.
    pub fn check(&self, specimens: &[Specimen]) -> Result<CrossReport, Error> {
        let mut report = CrossReport::default();
        for maps in [false, true] {
            let emitter =
                self.emitter.clone().with_lowering(self.emitter.lowering().with_map(maps));
            let mut accepted = Vec::new();
            for specimen in
                specimens.iter().filter(|specimen| !maps || Batch::is_scalar(&specimen.kernel))
            {
                match specimen
                    .kernel
                    .attributes()
                    .is_strict()
                    .then(|| emitter.emit(std::slice::from_ref(&specimen.kernel)))
                {
                    Some(Err(error)) if error.to_string().contains("`strict`") => {
                        report.refusals.push(error.to_string())
                    }
                    _ => accepted.push(specimen),
                }
            }
            let native = Native::build(
                &emitter,
                &accepted.iter().map(|specimen| specimen.kernel.clone()).collect::<Vec<_>>(),
                &self.toolchain,
            )?;
            for &vscale in &self.vscales {
                let mut session = native.start_at(vscale)?;
                for (index, specimen) in accepted.iter().enumerate() {
                    let calls = self.calls(specimen, maps, vscale);
                    if let Err(fault) = self.compare(
                        &mut session,
                        index,
                        native.functions()[index].kernel(),
                        &calls,
                        &mut report.calls,
                    ) {
                        let (form, text) = (
                            if maps { ", mapped," } else { "" },
                            samebits_text::print_kernel(&specimen.kernel),
                        );
                        report.differences.push(format!(
                            "`{}`{form} at vscale {vscale}: {fault}\n{text}",
                            specimen.kernel.name()
                        ));
                        session = native.start_at(vscale)?;
                    }
                }
            }
        }
        Ok(report)
    }

    fn calls(
        &self,
        Specimen { kernel, calls }: &Specimen,
        maps: bool,
        vscale: u32,
    ) -> Vec<Vec<Argument>> {
        let (mut inputs, order) = (
            Inputs::new(vscale.into()),
            self.emitter.target().byte_order().unwrap_or(ByteOrder::HOST),
        );
        match maps {
            true => LENGTHS.iter().map(|&count| inputs.arrays(kernel, count, order)).collect(),
            false => calls
                .iter()
                .cloned()
                .chain((0..CALLS).map(|_| inputs.call(kernel, vscale)))
                .collect(),
        }
    }

    fn compare(
        &self,
        session: &mut Session,
        index: usize,
        lowered: &Kernel,
        calls: &[Vec<Argument>],
        count: &mut usize,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let (target, mut is_called) = (self.emitter.target(), false);
        let hardware =
            if target.architecture().is_some() { target.clone() } else { Target::host() };
        let modes = hardware
            .denormal_modes()
            .filter(|_| lowered.attributes().denormals().is_dynamic())
            .unwrap_or(&[DenormalMode::IEEE]);
        for &mode in modes {
            let machine = machine_of(target)
                .with_rules(hardware.rules())
                .with_denormal(mode)
                .with_vscale(session.vscale())
                .with_step_limit(1 << 22);
            let mut reference = Reference::new(lowered, &machine)?;
            for arguments in calls {
                // A call that the interpreter refuses has no meaning in native code.
                let Ok(wanted) = reference.call(arguments) else { continue };
                is_called = true;
                if wanted.is_steered_by_nan() {
                    continue;
                }
                let got = session.call(index, arguments, mode)?;
                *count += 1;
                if !wanted.admits(&got) {
                    let arguments: Vec<String> =
                        arguments.iter().map(Argument::to_string).collect();
                    return Err(format!(
                        "{}\n  with --denormal {mode} on {}",
                        difference(&wanted, &got),
                        arguments.join(" ")
                    )
                    .into());
                }
            }
        }
        if is_called { Ok(()) } else { Err("the interpreter refused every call".into()) }
    }
}

/// The first thing in `got` that `wanted` does not admit.
fn difference(wanted: &Outcome, got: &Outcome) -> String {
    if let Some((index, (wanted, got))) = wanted
        .results()
        .iter()
        .zip(got.results())
        .enumerate()
        .find(|(_, (wanted, got))| !wanted.admits(got))
    {
        return format!("result {index} is {got:x}, not {wanted:x}");
    }
    if let Some((index, (wanted, got))) = wanted
        .buffers()
        .iter()
        .zip(got.buffers())
        .enumerate()
        .find(|(_, (wanted, got))| !wanted.admits(got))
    {
        let offset = wanted
            .bytes()
            .iter()
            .zip(got.bytes())
            .take_while(|(wanted, got)| wanted == got)
            .count();
        let [got, wanted] = [got, wanted].map(|buffer| {
            Argument::Buffer(buffer.bytes()[offset..].iter().copied().take(16).collect())
        });
        return format!("buffer {index} from byte {offset} is {got}, not {wanted}");
    }
    format!(
        "the flags are {{{}}}, not {{{}}}",
        got.raised().unwrap_or_default(),
        wanted.raised().unwrap_or_default()
    )
}

impl Inputs {
    /// The arguments of the mapped form of a scalar `kernel`, for arrays of `count` elements in `order`.
    pub fn arrays(&mut self, kernel: &Kernel, count: usize, order: ByteOrder) -> Vec<Argument> {
        let input = |param: &Param| match param.is_uniform() {
            true => Value::from_bits(param.ty().element(), [self.lane(param)]).into(),
            false => Argument::Buffer(to_bytes(
                param.ty().element(),
                (0..count).map(|_| self.lane(param)),
                order,
            )),
        };
        let outputs = kernel
            .results()
            .iter()
            .map(|ty| Argument::Buffer(vec![0xa5; count * ty.element().size() as usize]));
        kernel.params().iter().map(input).chain(outputs).chain([(count as u64).into()]).collect()
    }
}
