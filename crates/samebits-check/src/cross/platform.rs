//! One way to compile and run kernels.

use std::fmt;

use samebits_emit::{Emitter, Language};
use samebits_graph::Kernel;
use samebits_target::{Lowering, Registers, Target};
use samebits_types::ByteOrder;

use super::difference::{parting, parting_element};
use super::suite::Trial;
use super::{Suite, difference};
use crate::Error;
use crate::batch::Batch;
use samebits_run::{Native, Session, Toolchain};

/// A target, a way to compile for it, and the vector lengths to run at.
#[derive(Clone, Debug)]
pub struct Platform {
    label: String,
    emitter: Emitter,
    toolchain: Toolchain,
    vscales: Vec<u32>,
}

/// What running a [`Suite`] on a [`Platform`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CrossReport {
    /// The calls that were compared. Each was also made from every other mode of a caller.
    pub calls: usize,
    /// The name of each kernel that was compared.
    pub kernels: Vec<String>,
    /// Why each other kernel was not.
    pub refusals: Vec<String>,
    /// For each kernel that went wrong, the first call on which it did.
    pub differences: Vec<String>,
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} {}", self.target().name(), self.label))
    }
}

/// A specimen, or its mapped form.
#[derive(Clone, Copy)]
struct Form {
    specimen: usize,
    maps: bool,
}

impl Platform {
    /// A platform that is called `label` after its target. Kernels that use the vector length run on
    /// SVE and RVV at each that qemu has.
    pub fn new(label: &str, emitter: Emitter, toolchain: Toolchain) -> Self {
        let is_scalable = emitter.target().registers() == Registers::Scalable;
        let emulated = emitter
            .target()
            .architecture()
            .filter(|_| is_scalable)
            .map(|it| it.emulator_vscales.clone());
        let vscales =
            emulated.filter(|it| !it.is_empty()).unwrap_or(vec![emitter.lowering().vscale()]);
        Self { label: label.into(), emitter: emitter.with_c_exports(true), toolchain, vscales }
    }

    /// `target` through each language, and each compiler that is installed. A language that has no
    /// compiler is there too, and running it says what to install.
    pub fn all_for(target: &Target, lowering: Lowering, toolchain: &Toolchain) -> Vec<Self> {
        let new =
            |language: Language, toolchain: Toolchain| {
                let emitter = Emitter::new(language, target).with_lowering(lowering);
                let name =
                    toolchain.compiler_name(&emitter).filter(|_| language != Language::OpenCl);
                // A cross compiler's triple says no more than the target does.
                let name = name.map(|name| {
                    if name.ends_with("-gcc") { ", gcc".into() } else { format!(", {name}") }
                });
                Self::new(&format!("{language}{}", name.unwrap_or_default()), emitter, toolchain)
            };
        let labelled = |label, emitter: Emitter, toolchain: Toolchain| {
            Self::new(label, emitter.with_lowering(lowering), toolchain)
        };
        match Language::default_for(target) {
            Language::OpenCl => return vec![new(Language::OpenCl, toolchain.clone())],
            Language::Cuda => {
                let cuda = |(label, on_gpu)| {
                    labelled(
                        label,
                        Emitter::new(Language::Cuda, target),
                        toolchain.clone().with_gpu(on_gpu),
                    )
                };
                return [("CUDA built for the host", false), ("CUDA on a GPU", true)]
                    .map(cuda)
                    .into();
            }
            _ => {}
        }
        let clangs: Vec<Toolchain> =
            Toolchain::clangs().into_iter().map(|it| toolchain.clone().with_clang(it)).collect();
        // For WebAssembly, the default is one of the clangs.
        let has_gcc = clangs.is_empty() || !target.architecture().is_some_and(|it| it.is_wasm());
        let for_c = has_gcc.then_some(toolchain).into_iter().chain(&clangs);
        let for_llvm = clangs.iter().chain(clangs.is_empty().then_some(toolchain));
        let mut all = Vec::from_iter(for_c.map(|it| new(Language::C, it.clone())));
        all.extend(for_llvm.map(|it| new(Language::Llvm, it.clone())));
        all.extend(
            Toolchain::builds_rust_for(target).then(|| new(Language::Rust, toolchain.clone())),
        );
        let is_minimal = *target == Target::minimal();
        all.extend(
            is_minimal.then(|| labelled("Rust with no target", Emitter::rust(), toolchain.clone())),
        );
        all
    }

    /// Every built-in target, through gcc, clang, LLVM 19, LLVM 22 and rustc, or PoCL, or CUDA's build for the host. C and
    /// Rust must compile without a warning. On the host, C also runs under sanitizers, without extensions and as C++,
    /// and Rust in a debug build. `host` stands for `x86-64-v4` where the CPU has that.
    pub fn matrix() -> Vec<Self> {
        let with = |flags: &[&str]| Toolchain::default().with_flags(flags.iter().copied());
        let c = |flags: &[&str]| with(&[&["-Wall", "-Wextra", "-Werror"], flags].concat());
        let mut platforms = Vec::new();
        for target in Target::all().filter(|target| target.name() != "x86-64-v4") {
            let mut add = |label, language, toolchain| {
                platforms.push(Self::new(label, Emitter::new(language, &target), toolchain))
            };
            if target.is_opencl() {
                add("PoCL", Language::OpenCl, with(&[]));
                add("PoCL flushing", Language::OpenCl, with(&["-cl-denorms-are-zero"]));
                continue;
            }
            if target.is_device() {
                add("CUDA for the host", Language::Cuda, c(&[]).with_gpu(false));
                if Toolchain::default().uses_gpu() {
                    add("CUDA on a GPU", Language::Cuda, with(&[]));
                }
                continue;
            }
            if Toolchain::builds_rust_for(&target) {
                add("Rust", Language::Rust, with(&["-Dwarnings"]));
            }
            if !target.architecture().is_some_and(|it| it.is_wasm()) {
                add("C gcc", Language::C, c(&[]));
            }
            add("C clang", Language::C, c(&["-O3"]).with_clang("clang-22"));
            add("LLVM 19", Language::Llvm, with(&[]).with_clang("clang-19"));
            add("LLVM 22", Language::Llvm, with(&["-O3"]).with_clang("clang-22"));
            if target.name() == "host" {
                let sanitizers = "-fsanitize=address,undefined,float-cast-overflow";
                add(
                    "C sanitized",
                    Language::C,
                    c(&["-O1", sanitizers, "-fno-sanitize-recover=all"]),
                );
                add("Rust debug", Language::Rust, with(&["-Dwarnings", "-Copt-level=0"]));
                add("C++ gcc", Language::C, c(&["-xc++", "-std=c++20"]));
                add("C++ clang", Language::C, c(&["-xc++", "-std=c++20"]).with_clang("clang-22"));
            }
            if ["host", "minimal"].contains(&target.name()) {
                add("C plain", Language::C, c(&["-std=c11", "-pedantic", "-DSB_PLAIN_C"]));
            }
        }
        platforms
    }

    /// What it compiles for.
    pub fn target(&self) -> &Target {
        self.emitter.target()
    }

    /// What it is called after its target.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Runs each specimen, and the mapped form of each scalar one, beside the reference engine, and
    /// compares every bit. It is an error if a tool is missing or fails.
    pub fn run(&self, suite: &Suite) -> Result<CrossReport, Error> {
        self.toolchain.check(&self.emitter)?;
        let (mut report, mut forms) = (CrossReport::default(), Vec::new());
        let job = |form: &Form| {
            (&suite.specimens[form.specimen].kernel, self.emitter.lowering().with_map(form.maps))
        };
        let trials = |Form { specimen, maps }, vscale| {
            suite.trials(suite.setting(specimen, &self.emitter, maps, vscale), &self.emitter)
        };
        for (specimen, kernel) in suite.specimens.iter().map(|it| &it.kernel).enumerate() {
            let own = [false, true].map(|maps| Form { specimen, maps });
            let own = &own[..1 + usize::from(Batch::is_scalar(kernel))];
            let emitted =
                self.emitter.emit_each(&Vec::from_iter(own.iter().map(job))).map_err(Error::from);
            match emitted.and_then(|_| trials(own[0], self.vscales[0])) {
                Ok(_) => {
                    forms.extend(own);
                    report.kernels.push(kernel.name().into());
                }
                Err(error) => report.refusals.push(error.to_string()),
            }
        }
        if forms.is_empty() {
            return Ok(report);
        }
        let output = self.emitter.emit_each(&Vec::from_iter(forms.iter().map(job)))?;
        let runner = samebits_run::runner::for_many(self.emitter.language());
        let native = Native::build_with(runner, &self.emitter, output, &self.toolchain)?;
        let mut is_faulty = vec![false; suite.specimens.len()];
        for (turn, &vscale) in self.vscales.iter().enumerate() {
            let applies = |&(index, _): &(usize, &Form)| {
                turn == 0 || native.functions()[index].kernel().uses_vscale()
            };
            let mut session = None;
            for (index, form) in forms.iter().enumerate().filter(applies) {
                if is_faulty[form.specimen] {
                    continue;
                }
                let trials = trials(*form, vscale)?;
                let mut running = session.take().map_or_else(|| native.start_at(vscale), Ok)?;
                let kernel = &suite.specimens[form.specimen].kernel;
                let mut faults = trials.iter().filter_map(|trial| {
                    report.calls += 1;
                    self.fault(&mut running, index, kernel, form.maps, trial)
                });
                match faults.next() {
                    Some(fault) => {
                        is_faulty[form.specimen] = true;
                        report.differences.push(fault);
                    }
                    None => session = Some(running),
                }
            }
        }
        Ok(report)
    }

    /// What is wrong with the call of the function at `index`, if anything is.
    fn fault(
        &self,
        session: &mut Session,
        index: usize,
        kernel: &Kernel,
        maps: bool,
        trial: &Trial,
    ) -> Option<String> {
        let Trial { denormal, arguments, wanted } = trial;
        let (input, rest) = match session.call_from_every_mode(index, arguments, *denormal) {
            Ok(got) if wanted.matches(&got) => return None,
            Ok(got) => {
                let (both, order) =
                    ([wanted, &got], self.target().byte_order().unwrap_or(ByteOrder::HOST));
                let element = maps.then(|| parting_element(kernel, arguments, both, order));
                let whole = || (arguments.clone(), parting(kernel, arguments, both));
                let (input, [wanted, got]) = element.flatten().unwrap_or_else(whole);
                (input, vec![("interpreter", wanted), ("native", got)])
            }
            Err(error) => (arguments.clone(), vec![("native", error.to_string())]),
        };
        let mut rows = vec![("input", difference::words(&input))];
        if kernel.attributes().denormals().is_dynamic() {
            rows.push(("denormal", denormal.to_string()));
        }
        rows.extend((self.vscales.len() > 1).then(|| ("vscale", session.vscale().to_string())));
        rows.extend(rest);
        let form = if maps { ", mapped," } else { "" };
        Some(format!("`{}`{form} differs on {self}{}", kernel.name(), difference::table(&rows)))
    }
}
