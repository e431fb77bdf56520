//! Each crate depends only on those before it, and no files of a crate import each other in a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use crate::common::workspace;

const LAYERS: [&str; 22] = [
    "types", "fpenv", "graph", "interp", "oracle", "smt", "source", "llvm", "text", "facts",
    "math", "opt", "memory", "vector", "array", "legalize", "target", "emit", "build", "libm",
    "run", "check",
];

#[test]
fn dependencies_point_down_and_the_oracle_knows_no_graph() {
    for (layer, name) in LAYERS.iter().enumerate() {
        let manifest =
            std::fs::read_to_string(workspace().join(format!("crates/samebits-{name}/Cargo.toml")))
                .unwrap();
        // This also finds one that is optional, renamed, or only for some targets.
        let lines = manifest.lines().filter(|line| !line.starts_with("documentation"));
        let mentions = lines.flat_map(|line| line.split("samebits-").skip(1));
        let names =
            mentions.filter_map(|rest| rest.split(|c: char| !c.is_ascii_lowercase()).next());
        for needed in names.filter(|needed| needed != name) {
            assert!(
                LAYERS[..if *name == "oracle" { 2 } else { layer }].contains(&needed),
                "{name} depends on {needed}"
            );
        }
    }
    // The others are the facade and the Python package, on which nothing depends.
    assert_eq!(std::fs::read_dir(workspace().join("crates")).unwrap().count(), LAYERS.len() + 2);
}

/// A doctest can reach its crate's dependencies, and a user's program cannot.
#[test]
fn the_opening_example_of_each_crate_needs_no_other() {
    for name in LAYERS {
        let path = workspace().join(format!("crates/samebits-{name}/src/lib.rs"));
        let source = std::fs::read_to_string(path).unwrap();
        let opening: String = source.lines().take_while(|line| line.starts_with("//!")).collect();
        let example = opening.split("```").nth(1).unwrap();
        let is_own = |rest: &str| rest.starts_with(&format!("{name}::"));
        assert!(example.split("samebits_").skip(1).all(is_own), "{name}: {example}");
    }
}

#[test]
fn without_default_features_a_rule_is_checked_with_few_crates_and_no_c() {
    for package in ["samebits", "samebits-check"] {
        let tree =
            ["tree", "--offline", "--no-default-features", "--edges=normal,build", "--prefix=none"];
        let output =
            Command::new(env!("CARGO")).args(tree).args(["--package", package]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let text = String::from_utf8(output.stdout).unwrap();
        let lines = text.lines().filter(|line| !line.starts_with("samebits"));
        let crates: BTreeSet<Vec<&str>> =
            lines.map(|line| line.split(' ').take(2).collect()).collect();
        assert!((10..35).contains(&crates.len()), "{crates:?}");
        assert!(
            crates.iter().all(|it| !["cc", "rayon", "plotters"].contains(&it[0])),
            "{crates:?}"
        );
    }
}

type Module = Vec<String>;

/// The paths that a `use` tree names.
fn expand(tree: &str) -> Vec<String> {
    let Some((prefix, rest)) = tree.split_once('{') else {
        return Vec::from_iter(tree.split_whitespace().next().map(String::from));
    };
    let mut depth = 0;
    let parts = rest.trim_end().strip_suffix('}').unwrap().split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    parts.flat_map(expand).map(|path| prefix.trim().to_owned() + &path).collect()
}

/// The paths that each module under `folder` names, apart from in its comments and its tests.
fn imports(folder: &Path, module: &[String], all: &mut BTreeMap<Module, Vec<String>>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let own = [module, &Vec::from_iter((stem != "mod" && stem != "lib").then(|| stem.into()))]
            .concat();
        if path.is_dir() {
            imports(&path, &own, all);
        } else if path.extension().unwrap() == "rs" {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("mod tests").next().unwrap().lines();
            let code: String =
                code.filter(|it| !it.trim().starts_with("//")).flat_map(|it| [it, "\n"]).collect();
            let trees = code
                .split(';')
                .filter_map(|it| it.split_once("\nuse ").or(it.split_once("\npub use ")));
            let inline = code.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
            let inline = inline.filter(|it| it.starts_with("crate::") || it.starts_with("super::"));
            let inline = inline.filter(|it| !it.ends_with(':')).map(String::from);
            all.insert(own, trees.flat_map(|it| expand(it.1)).chain(inline).collect());
        }
    }
}

/// The module that defines what `path` names in `from`, through any re-exports.
fn resolve(all: &BTreeMap<Module, Vec<String>>, from: &Module, path: &str) -> Module {
    let mut module = from.clone();
    for (place, name) in path.split("::").enumerate() {
        match name {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            _ if all.contains_key(&[&module[..], &[name.into()]].concat()) => {
                module.push(name.into())
            }
            _ => {
                let mut brought = all[&module].iter().filter(|it| {
                    place > 0 && module != *from && it.ends_with(&format!("::{name}"))
                });
                return brought.next().map_or(module.clone(), |path| resolve(all, &module, path));
            }
        }
    }
    module
}

#[test]
fn no_files_of_a_crate_form_a_cycle_apart_from_a_parent_and_its_children() {
    for folder in
        std::fs::read_dir(workspace().join("crates")).unwrap().map(|it| it.unwrap().path())
    {
        let mut all = BTreeMap::new();
        imports(&folder.join("src"), &[], &mut all);
        let needs = |module: &Module| -> BTreeSet<Module> {
            let named = all[module].iter().map(|path| resolve(&all, module, path));
            named.filter(|other| !module.starts_with(other)).collect()
        };
        let mut left: BTreeMap<&Module, _> = all.keys().map(|it| (it, needs(it))).collect();
        assert!(all.len() < 4 || left.values().any(|it| !it.is_empty()), "{folder:?}");
        while let Some(free) =
            left.iter().find(|it| it.1.iter().all(|other| !left.contains_key(other)))
        {
            let free = *free.0;
            left.remove(free);
        }
        assert!(left.is_empty(), "in {folder:?}, these are in a cycle or need one: {left:?}");
    }
}
