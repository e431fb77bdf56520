//! Each crate depends only on those before it.

use crate::common::workspace;

const LAYERS: [&str; 13] = [
    "types", "fpenv", "graph", "text", "opt", "math", "memory", "vector", "legalize", "target",
    "interp", "emit", "check",
];

#[test]
fn dependencies_point_down_and_the_interpreter_knows_no_pass() {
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
                LAYERS[..if *name == "interp" { 3 } else { layer }].contains(&needed),
                "{name} depends on {needed}"
            );
        }
    }
    assert_eq!(std::fs::read_dir(workspace().join("crates")).unwrap().count(), LAYERS.len() + 1);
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
