//! Compiles a kernel for each function, in f32 and f64, and lists them with their documentation.

use std::{env, fs, path::Path};

use samebits_build::Build;
use samebits_build::graph::for_each_math_function;

/// The functions that are no single math op. `$T` is the float type, and `@` stands where the name of f32 has its `f`.
const OTHERS: &str = include_str!("src/functions.sb.in");

macro_rules! math {
    ($($(#[doc = $doc:literal])* $op:ident $name:ident $single:ident($($operand:ident),*);)*) => {
        [$((concat!($($doc),*), stringify!($name), &[$(stringify!($operand)),*][..])),*]
    };
}

/// All the functions, each under a `#` comment that documents it.
fn template() -> String {
    let math = for_each_math_function!(math).map(|(doc, name, operands)| {
        let names = if name == "atan2" { ["y", "x"] } else { ["x", "y"] };
        let doc = doc.replace("`a`", &format!("`{}`", names[0])).replace("`b`", &format!("`{}`", names[1]));
        let (params, arguments) = (names[..operands.len()].join(": $T, "), names[..operands.len()].join(", "));
        format!("#{doc} It is correctly rounded.\nfn {name}@({params}: $T) -> $T {{ return {name}({arguments}) }}\n")
    });
    math.concat() + OTHERS
}

fn main() -> std::io::Result<()> {
    // Its sources are a part of it, so Cargo need not watch the rest of the package.
    println!("cargo::rerun-if-changed=build.rs");
    let (mut build, mut exports) = (Build::new(), String::new());
    for (ty, suffix) in [("f64", ""), ("f32", "f")] {
        let text = template().replace('@', suffix).replace("$T", ty);
        for line in text.lines() {
            if let Some(doc) = line.strip_prefix("# ") {
                exports += &format!("/// {doc}\n");
            } else if let Some((name, _)) =
                line.strip_prefix("fn ").and_then(|it| it.split_once('('))
            {
                exports += &format!("pub use kernels::{name};\n");
            }
        }
        build = build.text(ty, text);
    }
    build.with_c_exports(env::var_os("CARGO_FEATURE_C").is_some()).compile("kernels");
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("exports.rs"), exports)
}
