//! Function names that cannot break the output, or take the place of something in a library.

use std::collections::HashSet;
use std::sync::LazyLock;

const PREFIX: &str = "samebits_";

/// Those of C23, C++23 and their GNU dialects.
static KEYWORDS: Words = LazyLock::new(|| words(include_str!("keywords.txt")));
/// Each is also reserved with the suffixes of its other precisions.
static MATH: Words = LazyLock::new(|| words(include_str!("math.txt")));
/// What the headers of ISO C and the common ones of POSIX declare in glibc, apart from the families
/// that `is_in_library` knows by their form.
static LIBRARY: Words = LazyLock::new(|| words(include_str!("library.txt")));

const LIBRARY_PREFIXES: &str = "_ M_ atomic_ cnd_ isw memory_order mtx_ posix_ pthread_ sched_ si_ stdc_ \
    thrd_ tow tss_ wcs";
type Words = LazyLock<HashSet<&'static str>>;

fn words(list: &'static str) -> HashSet<&'static str> {
    list.split_whitespace().collect()
}

pub(crate) fn starts_with_any(name: &str, prefixes: &str) -> bool {
    prefixes.split_whitespace().any(|prefix| name.starts_with(prefix))
}

fn is_in_library(name: &str) -> bool {
    let stems = |name, suffixes: &'static [&'static str]| {
        suffixes.iter().filter_map(move |suffix| str::strip_suffix(name, suffix))
    };
    let precisions = &["", "f", "l", "f16", "f32", "f64", "f128", "f32x", "f64x"];
    let is_math =
        stems(name, &["", "_r"]).flat_map(|it| stems(it, precisions)).any(|it| MATH.contains(it));
    let is_macro = name.contains('_') && !name.contains(|c: char| c.is_ascii_lowercase());
    // Such as `PRIu32`.
    let is_format =
        starts_with_any(name, "PRI SCN") && name[3..].starts_with(['d', 'i', 'o', 'u', 'x', 'X']);
    // Such as `f32addf64`.
    let is_narrowing =
        starts_with_any(name, "f32 f64") && stems(name, &precisions[4..]).any(|it| !it.is_empty());
    is_math
        || is_macro
        || is_format
        || is_narrowing
        || stems(name, &["", "_r", "_l", "64", "64_r"]).any(|stem| LIBRARY.contains(stem))
        || stems(name, &["_t", "_unlocked"]).next().is_some()
        || starts_with_any(name, LIBRARY_PREFIXES)
}

/// The symbols of one source file.
pub(crate) struct Symbols {
    /// Says which further names the language has a use for.
    reserves: fn(&str) -> bool,
    prefixes_all: bool,
    wanted: HashSet<String>,
    given: HashSet<String>,
}

impl Symbols {
    pub fn new<'a>(
        reserves: fn(&str) -> bool,
        prefixes_all: bool,
        names: impl Iterator<Item = &'a str>,
    ) -> Self {
        let reserves = if prefixes_all { |_: &str| true } else { reserves };
        let wanted = names.map(|name| Self::spelling(reserves, name)).collect();
        Self { reserves, prefixes_all, wanted, given: HashSet::new() }
    }

    fn spelling(reserves: fn(&str) -> bool, name: &str) -> String {
        let is_ours = name.starts_with("sb_") || name.starts_with(PREFIX);
        if is_ours || KEYWORDS.contains(name) || is_in_library(name) || reserves(name) {
            format!("{PREFIX}{name}")
        } else {
            name.into()
        }
    }

    pub fn is_reserved(&self, name: &str) -> bool {
        !self.prefixes_all && Self::spelling(self.reserves, name) != name
    }

    /// The symbol of a kernel. A mapped form that follows the kernel itself gets a suffix.
    pub fn of(&mut self, name: &str, maps: bool) -> String {
        let symbol = Self::spelling(self.reserves, name);
        match self.given.insert(symbol.clone()) {
            true => symbol,
            false => self.fresh(symbol + if maps { "_slice" } else { "" }),
        }
    }

    /// A symbol like `name` that no kernel has.
    pub fn fresh(&mut self, mut name: String) -> String {
        while self.wanted.contains(&name) || !self.given.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

/// `text` without anything that could end a comment.
pub(crate) fn plain_text(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_ascii_alphanumeric() || "-_. ".contains(c) { c } else { '_' })
        .collect()
}
