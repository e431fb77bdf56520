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
        for needed in manifest
            .lines()
            .filter_map(|line| line.strip_prefix("samebits-")?.strip_suffix(".workspace = true"))
        {
            assert!(
                LAYERS[..if *name == "interp" { 3 } else { layer }].contains(&needed),
                "{name} depends on {needed}"
            );
        }
    }
    assert_eq!(std::fs::read_dir(workspace().join("crates")).unwrap().count(), LAYERS.len() + 1);
}
