//! What the reader makes of LLVM IR, against what the IR does once LLVM has compiled it.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use samebits::check::diff::{Diff, Obstacle, Side, Verdict};
use samebits::check::generate::Inputs;
use samebits::graph::Kernel;
use samebits::interp::{Argument, Machine, Reference, Value};
use samebits::text::llvm::{self, Function, Modelling, Role};
use samebits::types::{BOOL, F16, F32, Type};

use crate::common::workspace;

/// The layout of a record in `tests/programs/calls.c`.
const SLOT: usize = 64;
const MAX_ARGUMENTS: usize = 3;
const CALLS: usize = 300;

struct Platform {
    flags: &'static [&'static str],
    runner: &'static [&'static str],
    is_big: bool,
    vscale: u32,
}

const HOST: Platform = Platform { flags: &[], runner: &["env"], is_big: false, vscale: 1 };
const S390X: Platform = Platform {
    flags: &["--target=s390x-linux-gnu", "-march=z14"],
    runner: &["qemu-s390x"],
    is_big: true,
    vscale: 1,
};
const SVE: Platform = Platform {
    flags: &["--target=aarch64-linux-gnu", "-march=armv8.2-a+sve"],
    runner: &["qemu-aarch64", "-cpu", "max,sve-default-vector-length=32"],
    is_big: false,
    vscale: 2,
};

#[track_caller]
fn output_of(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The IR that `tool` prints for `file`.
fn ir(tool: &str, flags: &[&str], file: &Path) -> String {
    let emit: &[&str] = match tool {
        "rustc" => &["--edition=2024", "--crate-type=lib", "--emit=llvm-ir"],
        _ if tool.starts_with("opt") => &["-S"],
        _ => &["-S", "-emit-llvm", "-fno-math-errno"],
    };
    let mut command = Command::new(tool);
    String::from_utf8(output_of(command.args(emit).args(flags).arg(file).args(["-o", "-"])))
        .unwrap()
}

fn fixture(name: &str) -> std::path::PathBuf {
    workspace().join("tests/llvm").join(name)
}

fn spelled(ty: Type) -> String {
    let lane = match ty.element().float() {
        None => format!("i{}", ty.element().precision()),
        Some(F16) => "half".into(),
        Some(F32) => "float".into(),
        Some(_) => "double".into(),
    };
    let scale = if ty.is_scalable() { "vscale x " } else { "" };
    if ty.is_vector() { format!("<{scale}{} x {lane}>", ty.lanes_at(1)) } else { lane }
}

/// The table `calls` of functions that take their arguments from slots and store their result.
fn callers(kernels: &[&Kernel]) -> String {
    let mut text = String::new();
    for (number, kernel) in kernels.iter().enumerate() {
        writeln!(text, "define void @call{number}(ptr %in, ptr %out) {{").unwrap();
        let mut arguments = Vec::new();
        for (slot, param) in kernel.params().iter().enumerate() {
            let (ty, offset) = (spelled(param.ty()), slot * SLOT);
            writeln!(text, "%p{slot} = getelementptr i8, ptr %in, i64 {offset}").unwrap();
            writeln!(text, "%a{slot} = load {ty}, ptr %p{slot}").unwrap();
            arguments.push(format!("{ty} %a{slot}"));
        }
        let (ty, name) = (spelled(kernel.results()[0]), kernel.name());
        writeln!(text, "%r = call {ty} @{name}({})", arguments.join(", ")).unwrap();
        writeln!(text, "store {ty} %r, ptr %out\nret void\n}}").unwrap();
    }
    let entries: Vec<String> = (0..kernels.len()).map(|n| format!("ptr @call{n}")).collect();
    format!("{text}@calls = constant [{} x ptr] [{}]\n", entries.len(), entries.join(", "))
}

/// A call without undefined behaviour, and the model's results for each way of making its choices.
struct Call {
    function: usize,
    arguments: Vec<Argument>,
    allowed: Vec<Vec<Value>>,
}

impl Platform {
    /// Where each byte of a lane of `size` bytes is, from the lowest.
    fn places(&self, lane: usize, size: usize) -> impl Iterator<Item = usize> {
        (0..size).map(move |byte| lane * size + if self.is_big { size - 1 - byte } else { byte })
    }

    fn calls(&self, number: usize, function: &Function) -> Vec<Call> {
        let kernel = function.kernel().unwrap();
        let model = function.model(Modelling::new(Role::Original)).unwrap();
        let machine = Machine::default().with_vscale(self.vscale);
        let [mut plain, mut engine] =
            [kernel, model.kernel()].map(|kernel| Reference::new(kernel, &machine).unwrap());
        let (choices, mut inputs) =
            (&model.kernel().params()[kernel.params().len()..], Inputs::new(number as u64));
        let call = |_| {
            let arguments = inputs.call(kernel, self.vscale);
            let run = |way: u64| {
                let chosen = choices.iter().zip(0..).map(|(choice, bit)| {
                    let lanes = choice.ty().lanes_at(self.vscale);
                    Value::from_bits(BOOL, vec![way >> bit & 1; lanes]).into()
                });
                let all: Vec<Argument> = arguments.iter().cloned().chain(chosen).collect();
                engine.call(&all).unwrap().results().to_vec()
            };
            let allowed: Vec<_> = (0..1 << choices.len()).map(run).collect();
            let is_defined = allowed.iter().all(|results| results[3].bits().eq([0]));
            let own = plain.call(&arguments).unwrap().results()[0].bits().collect::<Vec<_>>();
            assert!(!is_defined || allows(&allowed, &own), "{}: {arguments:?}", kernel.name());
            is_defined.then_some(Call { function: number, arguments, allowed })
        };
        let calls: Vec<Call> = (0..CALLS).filter_map(call).collect();
        let is_fixed = |call: &&Call| call.allowed[0][1].bits().any(|poison| poison == 0);
        assert!(calls.iter().filter(is_fixed).count() > 5, "{} is all poison", kernel.name());
        calls
    }

    fn record(&self, call: &Call) -> Vec<u8> {
        let mut record = vec![0; (1 + MAX_ARGUMENTS) * SLOT];
        record[..2].copy_from_slice(&(call.function as u16).to_le_bytes());
        for (argument, slot) in call.arguments.iter().zip(record.chunks_mut(SLOT).skip(1)) {
            let Argument::Value(value) = argument else { unreachable!() };
            for (lane, bits) in value.bits().enumerate() {
                let places = self.places(lane, value.element().size() as usize);
                places.zip(bits.to_le_bytes()).for_each(|(place, byte)| slot[place] = byte);
            }
        }
        record
    }

    /// Compiles `source`, and checks each function but Rust's own on seeded inputs.
    fn check(&self, clang: &str, source: &str) {
        let module = llvm::parse(source).unwrap();
        let functions: Vec<&Function> = module
            .functions()
            .iter()
            .filter(|function| !function.name().starts_with('_'))
            .collect();
        assert!(functions.len() >= 4);
        let kernels: Vec<&Kernel> = functions
            .iter()
            .map(|function| function.kernel().unwrap_or_else(|error| panic!("{error}")))
            .collect();
        let calls: Vec<Call> =
            functions.iter().enumerate().flat_map(|(number, f)| self.calls(number, f)).collect();

        let folder = tempfile::tempdir().unwrap();
        let [code, program, input] = ["a.ll", "a", "input"].map(|name| folder.path().join(name));
        fs::write(&code, format!("{source}\n{}", callers(&kernels))).unwrap();
        fs::write(&input, calls.iter().flat_map(|call| self.record(call)).collect::<Vec<_>>())
            .unwrap();
        let sources = [code, workspace().join("tests/programs/calls.c")];
        let mut compile = Command::new(clang);
        output_of(
            compile.args(self.flags).args(sources).args(["-static", "-lm", "-o"]).arg(&program),
        );
        let mut run = Command::new(self.runner[0]);
        let output =
            output_of(run.args(&self.runner[1..]).arg(program).stdin(File::open(input).unwrap()));

        assert_eq!(output.len(), calls.len() * SLOT);
        let mut faults = std::collections::BTreeMap::new();
        for (call, slot) in calls.iter().zip(output.chunks(SLOT)) {
            let wanted = &call.allowed[0][0];
            let lane = |lane| {
                let places = self.places(lane, wanted.element().size() as usize);
                places.zip(0..).map(|(place, byte)| u64::from(slot[place]) << (8 * byte)).sum()
            };
            let got: Vec<u64> = (0..wanted.bits().len()).map(lane).collect();
            if !allows(&call.allowed, &got) {
                let words: Vec<String> = call.arguments.iter().map(Argument::to_string).collect();
                let fault = format!("{}: read as {wanted:x}, ran as {got:x?}", words.join(" "));
                faults.insert(kernels[call.function].name(), fault);
            }
        }
        assert!(faults.is_empty(), "{clang} {:?}: {faults:#?}", self.flags);
    }

    /// The IR of a fixture, with this platform's triple and data layout.
    fn with_layout(&self, name: &str) -> String {
        let empty = ir("clang-22", &[self.flags, &["-xc"]].concat(), Path::new("/dev/null"));
        let heading: Vec<&str> = empty.lines().filter(|line| line.starts_with("target ")).collect();
        format!("{}\n{}", heading.join("\n"), fs::read_to_string(fixture(name)).unwrap())
    }
}

/// Whether each lane is one that some run of a model allows.
fn allows(runs: &[Vec<Value>], lanes: &[u64]) -> bool {
    lanes.iter().enumerate().all(|(lane, &got)| {
        runs.iter().any(|results| {
            let [value, poison, loose] = [0, 1, 2].map(|i| results[i].bits().nth(lane).unwrap());
            let element = results[0].element();
            let is_nan = element.float().is_some_and(|format| format.is_nan(got));
            let of_nan = results[results.len() - 2].bits().nth(lane).unwrap();
            let free = loose | if is_nan { of_nan } else { 0 };
            poison != 0 || (value ^ got) & element.mask() & !free == 0
        })
    })
}

/// One function for each body, which turns `%a`, `%b` and `%c` of type `$` into `%r`.
#[derive(Default)]
struct Functions(String);

impl Functions {
    fn add(&mut self, ty: &str, result: &str, body: &str) {
        let words = body.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() > 1);
        let name = [ty, result].map(|ty| ty.replace(['<', '>', ' ', '$'], "")).join("_");
        let name = words.fold(format!("on_{name}"), |name, word| name + "_" + word);
        // An odd width is passed in an `i64`, so that every bit of the result is defined.
        let is_odd = |ty: &str| matches!(ty, "i1" | "i13" | "i48");
        let result = result.replace('$', ty);
        let (params, start) = match is_odd(ty) {
            true => {
                let cut = ["a", "b", "c"].map(|x| format!("%{x} = trunc i64 %{x}64 to $\n"));
                ("i64 %a64, i64 %b64, i64 %c64", cut.concat())
            }
            false => ("$ %a, $ %b, $ %c", String::new()),
        };
        let (result, end) = match is_odd(&result) {
            true => ("i64".into(), format!("%wide = zext {result} %r to i64\nret i64 %wide")),
            false => (result.clone(), format!("ret {result} %r")),
        };
        let text = format!("define {result} @{name}({params}) {{\n{start}{body}\n{end}\n}}\n");
        self.0 += &text.replace('$', ty);
    }

    /// Adds `body` with each of `words` in place of its `?`.
    fn add_each(&mut self, ty: &str, result: &str, body: &str, words: &str) {
        words.split(' ').for_each(|word| self.add(ty, result, &body.replace('?', word)));
    }
}

#[test]
#[ignore = "needs clang-22"]
fn integer_instructions_do_what_compiled_code_does() {
    let mut all = Functions::default();
    for ty in ["i1", "i8", "i13", "i32", "i48", "i64", "<4 x i16>"] {
        all.add_each(ty, "$", "%r = ? $ %a, %b", "add sub mul udiv sdiv urem srem and or xor");
        all.add_each(ty, "$", "%r = ? $ %a, %b", "shl lshr ashr");
        all.add_each(ty, "$", "%r = call $ @llvm.?($ %a)", "ctpop bitreverse");
        all.add_each(ty, "$", "%r = call $ @llvm.?($ %a, i1 false)", "abs ctlz cttz");
        let binary = "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat";
        all.add_each(ty, "$", "%r = call $ @llvm.?($ %a, $ %b)", binary);
        all.add_each(ty, "$", "%r = call $ @llvm.?($ %a, $ %b, $ %c)", "fshl fshr");
    }
    for ty in ["i1", "i8", "i13", "i32", "i48", "i64"] {
        all.add_each(ty, "i1", "%r = icmp ? $ %a, %b", "eq ne slt sle sgt sge ult ule ugt uge");
        all.add_each(ty, "i8", "%r = call i8 @llvm.?($ %a, $ %b)", "scmp ucmp");
        let overflows = "%p = call {$, i1} @llvm.?.with.overflow($ %a, $ %b)
                         %r = extractvalue {$, i1} %p, 1";
        all.add_each(ty, "i1", overflows, "sadd uadd ssub usub smul umul");
        for to in ["half", "float", "double"] {
            all.add_each(ty, to, &format!("%r = ? $ %a to {to}"), "sitofp uitofp");
        }
    }
    for ty in ["i1", "i8", "i13", "i32"] {
        all.add_each(ty, "i48", "%r = ? $ %a to i48", "zext sext");
    }
    for ty in ["i16", "i48", "i64"] {
        all.add(ty, "$", "%r = call $ @llvm.bswap($ %a)");
    }
    HOST.check("clang-22", &all.0);
}

#[test]
#[ignore = "needs clang-22"]
fn float_instructions_do_what_compiled_code_does() {
    let mut all = Functions::default();
    for ty in ["half", "float", "double", "<4 x float>"] {
        all.add(ty, "$", "%r = fneg $ %a");
        all.add_each(ty, "$", "%r = ? $ %a, %b", "fadd fsub fmul fdiv frem");
        let unary = "fabs sqrt floor ceil trunc rint nearbyint round roundeven canonicalize";
        all.add_each(ty, "$", "%r = call $ @llvm.?($ %a)", unary);
        let binary = "copysign minnum maxnum minimum maximum minimumnum maximumnum";
        all.add_each(ty, "$", "%r = call $ @llvm.?($ %a, $ %b)", binary);
        all.add_each(ty, "$", "%r = call $ @llvm.?($ %a, $ %b, $ %c)", "fma fmuladd");
    }
    for ty in ["half", "float", "double"] {
        let predicates = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";
        all.add_each(ty, "i1", "%r = fcmp ? $ %a, %b", predicates);
        let class_test = "%r = call i1 @llvm.is.fpclass($ %a, i32 0?)";
        all.add_each(ty, "i1", class_test, "1 2 4 8 16 32 64 128 256 512 519 240");
        for to in ["i8", "i13", "i32", "i64"] {
            all.add_each(ty, to, &format!("%r = ? $ %a to {to}"), "fptosi fptoui");
            all.add_each(ty, to, &format!("%r = call {to} @llvm.?.sat($ %a)"), "fptosi fptoui");
        }
    }
    for (narrow, wide) in [("half", "float"), ("half", "double"), ("float", "double")] {
        all.add(narrow, wide, &format!("%r = fpext $ %a to {wide}"));
        all.add(wide, narrow, &format!("%r = fptrunc $ %a to {narrow}"));
    }
    HOST.check("clang-22", &all.0);
}

#[test]
#[ignore = "needs clang-22, qemu-user and the cross compilers"]
fn vectors_do_what_compiled_code_does_in_both_byte_orders_and_on_sve() {
    for (platform, name) in [(HOST, "vectors.ll"), (S390X, "vectors.ll"), (SVE, "scalable.ll")] {
        platform.check("clang-22", &platform.with_layout(name));
    }
}

#[test]
#[ignore = "needs clang-22, qemu-user and the cross compilers"]
#[should_panic(expected = "joined")]
fn the_comparison_notices_ir_that_is_read_in_the_wrong_byte_order() {
    S390X.check("clang-22", &fs::read_to_string(fixture("vectors.ll")).unwrap());
}

#[test]
#[ignore = "needs clang-19, clang-22, qemu-user and the cross compilers"]
fn what_clang_prints_is_read_and_does_what_it_compiles_to() {
    for (clang, platform, level) in [
        ("clang-19", HOST, "-O0"),
        ("clang-19", HOST, "-O2"),
        ("clang-22", HOST, "-O0"),
        ("clang-22", HOST, "-O3"),
        ("clang-22", S390X, "-O0"),
    ] {
        let flags = [platform.flags, &[level, "-g"]].concat();
        platform.check(clang, &ir(clang, &flags, &fixture("scalars.c")));
    }
}

/// Checks that nothing tells the two apart, and counts the functions that both have.
fn count_refinements(before: &str, after: &str) -> usize {
    let [before, after] = [before, after].map(|source| llvm::parse(source).unwrap());
    let verdicts =
        Diff::new().with_samples(5_000).compare_all(before.functions(), after.functions());
    let is_same = |(name, verdict): &(&str, Verdict)| match verdict {
        Verdict::Same(_) => true,
        Verdict::NotChecked(Obstacle::Unpaired(Side::A)) => false,
        _ => panic!("{name}: {verdict}"),
    };
    verdicts.filter(is_same).count()
}

#[test]
#[ignore = "needs clang-19, clang-22, llvm-19 and llvm-22"]
fn sound_optimisation_raises_no_alarm() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (clang, opt) in [("clang-19", "opt-19"), ("clang-22", "opt-22")] {
        let before = ir(clang, &["-O2", "-Xclang", "-disable-llvm-passes"], &fixture("scalars.c"));
        fs::write(&file, &before).unwrap();
        assert_eq!(count_refinements(&before, &ir(opt, &["-O2"], file.path())), 41);
    }
    for (name, count) in [("vectors.ll", 11), ("scalable.ll", 5)] {
        let before = fs::read_to_string(fixture(name)).unwrap();
        assert_eq!(count_refinements(&before, &ir("opt-22", &["-O2"], &fixture(name))), count);
    }
}

#[path = "../llvm/scalars.rs"]
mod scalars;

#[test]
fn what_rustc_prints_is_read_and_does_what_rust_does() {
    let functions = [
        ("rust_blend", scalars::rust_blend as fn(f32, f32) -> f32),
        ("rust_saturate", scalars::rust_saturate),
        ("rust_classify", scalars::rust_classify),
        ("rust_checked", scalars::rust_checked),
    ];
    for level in ["-Copt-level=0", "-Copt-level=3"] {
        let module = llvm::parse(&ir("rustc", &[level, "-g"], &fixture("scalars.rs"))).unwrap();
        for (name, compiled) in functions {
            let kernel = module.function(name).unwrap().kernel().unwrap();
            let (mut engine, mut inputs) =
                (Reference::new(kernel, &Machine::default()).unwrap(), Inputs::new(0));
            for _ in 0..CALLS {
                let [x, y] = [(); 2].map(|()| f32::from_bits(inputs.bits(F32) as u32));
                let outcome = engine.call(&[x.into(), y.into()]).unwrap();
                let got = f32::from_bits(outcome.results()[0].bits().sum::<u64>() as u32);
                let wanted = compiled(x, y);
                let is_same =
                    got.to_bits() == wanted.to_bits() || (got.is_nan() && wanted.is_nan());
                assert!(is_same, "{name}({x:e}, {y:e}) at {level} is {wanted:e}, not {got:e}");
            }
        }
    }
}

/// Whether the `i8` instruction gives poison, for each pair of operands, against `is_poison`.
#[track_caller]
fn assert_poison(instruction: &str, is_poison: fn(i8, i8) -> bool) {
    let source =
        format!("define i8 @f(i8 %a, i8 %b) {{\n %r = {instruction} i8 %a, %b\n ret i8 %r\n}}");
    let module = llvm::parse(&source).unwrap();
    let model = module.functions()[0].model(Modelling::new(Role::Original)).unwrap();
    let mut engine = Reference::new(model.kernel(), &Machine::default()).unwrap();
    for [a, b] in (0..=u16::MAX).map(|pair| pair.to_le_bytes().map(|byte| byte as i8)) {
        let outcome = engine.call(&[a.into(), b.into()]).unwrap();
        let is_free = [1, 3].iter().any(|&part| outcome.results()[part].bits().eq([1]));
        assert_eq!(is_free, is_poison(a, b), "{instruction} {a}, {b}");
    }
}

#[test]
fn poison_and_undefined_behaviour_are_where_the_language_reference_puts_them() {
    fn is_oversized(count: i8) -> bool {
        !(0..8).contains(&count)
    }
    assert_poison("add", |_, _| false);
    assert_poison("add nsw", |a, b| a.checked_add(b).is_none());
    assert_poison("add nuw", |a, b| (a as u8).checked_add(b as u8).is_none());
    assert_poison("sub nsw", |a, b| a.checked_sub(b).is_none());
    assert_poison("sub nuw", |a, b| (a as u8) < b as u8);
    assert_poison("mul nsw", |a, b| a.checked_mul(b).is_none());
    assert_poison("mul nuw", |a, b| (a as u8).checked_mul(b as u8).is_none());
    assert_poison("or disjoint", |a, b| a & b != 0);
    assert_poison("srem", |a, b| a.checked_rem(b).is_none());
    assert_poison("udiv", |_, b| b == 0);
    assert_poison("sdiv exact", |a, b| a.checked_rem(b) != Some(0));
    assert_poison("ashr", |_, b| is_oversized(b));
    assert_poison("lshr exact", |a, b| is_oversized(b) || a.trailing_zeros() < b as u32);
    assert_poison("shl nuw", |a, b| is_oversized(b) || a.leading_zeros() < b as u32);
    assert_poison("shl nsw", |a, b| is_oversized(b) || i8::try_from(i32::from(a) << b).is_err());
}
