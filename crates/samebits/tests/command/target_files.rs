//! Targets in files, and sweeps against a user's own function.

use crate::folder::Folder;

const SILU: &str = "examples/activations.sb --fn silu";

#[test]
fn every_built_in_target_is_the_same_as_its_file() {
    let folder = Folder::with(&[]);
    for name in samebits::target::Target::NAMES {
        let shown = folder.prints(&format!("samebits targets --show {name} | tee t.toml"), 0);
        assert_eq!(folder.prints("samebits targets --show t.toml", 0), shown);
        assert_eq!(samebits::target::Target::from_file(folder.path("t.toml")), name.parse());
    }
}

#[test]
fn a_mistake_gets_a_caret_and_a_suggestion() {
    let mistakes = [
        ("regsiters = 128", "did you mean `registers`?"),
        ("denormal_modes = []", "did you mean `denormal-modes`?"),
        ("lanes = 32", "1024 for 32 lanes"),
        ("nan = 'Default'", "did you mean `default`?"),
        ("extends = 'minimla'", "did you mean `minimal`?"),
        ("extends = 'examples/accelerator'", "did you mean `examples/accelerator.toml`?"),
        ("extends = 't.toml'", "cannot extend itself"),
        ("ops.F32 = []", "did you mean `f32`?"),
        ("ops.f32 = ['multiply']", "did you mean `mul`?"),
        ("ops.f32 = ['+']", "did you mean `add`?"),
        ("ops.f32 = ['rcp_estimate']", "goes under `[instructions]`"),
        ("[ops]\nregisters = 128", "belongs above the first"),
        ("instructions.f32.rcp = { bits = 12 }", "did you mean `rcp_estimate`?"),
        ("instructions.rcp_estimate = { bits = 12 }", "as in `f32.rcp_estimate`"),
        ("instructions.f32.rcp_estimate = {}", "needs a bound"),
        ("instructions.f32.rcp_estimate = { error = 12 }", "a relative error from"),
        ("instructions.f32.rcp_estimate = { bits = nan }", "from 4 to 64 bits"),
        ("instructions.f32.exp2 = { hook = 'a b' }", "the name of a function in C"),
        (
            "instructions.f32.exp2 = { model = 'examples/accelerator-model.sb:chip_exp' }",
            "did you mean `chip_exp2`?",
        ),
        (
            "instructions.f64.exp2 = { model = 'examples/accelerator-model.sb:chip_exp2' }",
            "must be `fn chip_exp2(x: f64) -> f64`",
        ),
        ("architecture.famly = ''", "did you mean `family`?"),
    ];
    for (text, message) in mistakes {
        let ending = Folder::with(&[("t.toml", text)]).shell("samebits targets --show t.toml");
        let is_clear = [message, "--> t.toml:", "^"].iter().all(|it| ending.errors.contains(it));
        assert!(ending.status == 2 && is_clear, "{text}: {}", ending.errors);
    }
    let folder = Folder::with(&[("t.toml", "extends = 'u.toml'"), ("u.toml", "\nnan = 1")]);
    folder.refuses("samebits targets --show t.toml", "--> u.toml:2:");
    folder.refuses("samebits targets --show none.toml", "cannot read none.toml");
    folder.refuses("samebits targets --show aarch46", "did you mean `aarch64`?");
}

#[test]
fn every_command_takes_a_file_and_none_overwrites_it() {
    let (folder, target) = (Folder::with(&[]), "--target examples/accelerator-fast.toml");
    let modelled = folder.prints(&format!("samebits run {SILU} 0.7 {target}"), 0);
    assert_ne!(modelled, folder.prints(&format!("samebits run {SILU} 0.7"), 0));
    for engine in ["bulk", "native"] {
        assert_eq!(
            folder.prints(&format!("samebits run {SILU} 0.7 {target} --engine {engine}"), 0),
            modelled
        );
    }
    folder.prints(&format!("samebits fuzz {target} --stage lower --count 20"), 0);
    for file in ["accelerator.toml", "accelerator-model.sb"] {
        folder.refuses(
            &format!("samebits emit {SILU} --to c {target} --header examples/{file}"),
            "would overwrite the input",
        );
        folder.refuses(
            &format!("samebits run {SILU} 1 {target} --write out=examples/{file}"),
            "would overwrite the input",
        );
    }
    let sweep = format!("samebits sweep {SILU} --against examples/activations-f64.sb:silu");
    folder.refuses(
        &format!("{sweep} --json examples/activations-f64.sb"),
        "would overwrite the input",
    );
}

#[test]
fn a_library_can_be_a_model_and_a_standard() {
    let c = "float twice(float x) { return x + x; }\nfloat dies(float x) { return x > 2 ? *(volatile float *)0 : x; }\n\
        double half(double x) { return x / 2; }";
    let target =
        |symbol| format!("extends = 'minimal'\ninstructions.f32.exp2.model = 'own.so:{symbol}'");
    let source = "fn f(x: f32) -> f32 { return exp2(x) }\nfn g(x: f32) -> f32 { return x * 0.5 }";
    let folder = Folder::with(&[
        ("own.c", c),
        ("twice.toml", &target("twice")),
        ("dies.toml", &target("dies")),
        ("f.sb", source),
    ]);
    folder.prints("cc -shared -fPIC own.c -o own.so", 0);
    for engine in ["reference", "bulk", "native"] {
        assert_eq!(
            folder.prints(
                &format!("samebits run f.sb --fn f 3 --target twice.toml --engine {engine}"),
                0
            ),
            "0x40c00000 6.0\n"
        );
    }
    folder.refuses(
        "samebits sweep f.sb --fn f --against exp2 --range 1,3 --samples 99 --target dies.toml",
        "the model of `exp2` on f32 failed",
    );

    let sweep = "samebits sweep f.sb --samples 9999 --correctly-rounded --against ./own.so:half";
    assert!(folder.prints(&format!("{sweep} --fn g"), 0).contains("relative error:    0.0000e0"));
    folder.prints(&format!("{sweep} --fn f"), 1);
    folder.refuses("samebits sweep f.sb --fn f --against libm.so.6:exp2f", "as `exp2` does");
}

#[test]
fn shards_against_a_function_merge_only_if_it_is_the_same() {
    let source = |body: &str| {
        format!("fn f(x: f16) -> f16 {{ return x * 0.1 }}\nfn g(x: f32) -> f32 {{ return {body} }}")
    };
    let folder = Folder::with(&[("a.sb", &source("x / 10.0")), ("b.sb", &source("x / 9.0"))]);
    let sweep = |file, rest: &str| {
        folder.prints(&format!("samebits sweep a.sb --against {file}:g --max-relative 1 {rest}"), 0)
    };
    for (file, shard) in [
        ("a.sb", "1/2 --json 1.json"),
        ("a.sb", "2/2 --json 2.json"),
        ("b.sb", "2/2 --json 3.json"),
    ] {
        sweep(file, &format!("--shard {shard}"));
    }
    assert_eq!(folder.prints("samebits merge 1.json 2.json", 0), sweep("a.sb", ""));
    assert_eq!(folder.shell("samebits merge 1.json 3.json").status, 2);
}

#[test]
fn an_estimate_is_held_to_its_bound_and_is_the_same_when_compiled() {
    let chip = "extends = \"examples/accelerator.toml\"\n[instructions]\nf32.rcp_estimate = { bits = 12, model = \"k.sb:rough\" }";
    let kernels = "fn rough(x: f32) -> f32 { return 1.01 / x }
        fn estimate(x: f32) -> f32 denormal(preserve-sign, preserve-sign) { return rcp_estimate(x) }
        fn lane(x: u8x1) -> f8e4m3fnuz { v = bitcast<f8e4m3fnuz>(x); return max(v, v) }";
    let folder = Folder::with(&[("chip.toml", chip), ("k.sb", kernels)]);
    folder.refuses(
        "samebits run k.sb --fn estimate 3 --target chip.toml",
        "but its bound is 2.441e-4",
    );
    for (call, bits) in
        [("estimate 3", "0x3eaaa800"), ("estimate 0x00400000", "0x7f800000"), ("lane 0x41", "0x41")]
    {
        for engine in ["", "--engine native"] {
            let text = folder.prints(
                &format!(
                    "samebits run k.sb --fn {call} --target examples/accelerator.toml {engine}"
                ),
                0,
            );
            assert!(text.starts_with(bits), "{call} {engine}: {text}");
        }
    }
}

#[test]
fn a_relative_bound_covers_results_that_have_vanished() {
    let both = "fn f(x: f32) -> f32 { return log(1.0 + exp(x)) }\nfn g(x: f64) -> f64 { return log1p(exp(x)) }";
    let text = Folder::with(&[("k.sb", both)])
        .prints("samebits sweep k.sb --against k.sb:g --range -95,-94 --max-relative 1e-9", 1);
    assert!(text.contains("relative: BROKEN"), "{text}");
}
