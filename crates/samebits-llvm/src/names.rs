//! LLVM's names as names that `.sb` allows.

use hashbrown::HashMap;

/// The names that are taken, each with the last number that was put after it.
#[derive(Default)]
pub struct Names(HashMap<String, u32>);

fn plain(name: &str) -> String {
    let prefix =
        if name.starts_with(|c: char| c.is_ascii_digit()) || name.is_empty() { "v" } else { "" };
    prefix
        .chars()
        .chain(name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }))
        .collect()
}

impl Names {
    /// A name like `name` that has not been given before.
    pub fn fresh(&mut self, name: &str) -> String {
        let stem = plain(name);
        let mut candidate = stem.clone();
        while self.0.contains_key(&candidate) {
            let number = self.0.entry_ref(&stem).or_default();
            *number += 1;
            candidate = format!("{stem}_{number}");
        }
        self.0.insert(candidate.clone(), 1);
        candidate
    }

    /// A name for each of the distinct `names`. One that is allowed already stays as it is.
    pub fn for_all(&mut self, names: &[String]) -> Vec<String> {
        let is_allowed = |name: &&String| plain(name) == **name;
        self.0.extend(names.iter().filter(is_allowed).map(|name| (name.clone(), 1)));
        names
            .iter()
            .map(|name| if is_allowed(&name) { name.clone() } else { self.fresh(name) })
            .collect()
    }
}
