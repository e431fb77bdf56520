//! Function names that cannot break the output, or take the place of something in a library.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::Language;

const PREFIX: &str = "samebits_";

/// Those of C23, C++23 and their GNU dialects.
static KEYWORDS: Words = LazyLock::new(|| words(include_str!("keywords.txt")));
/// Each is also reserved with the suffixes of its other precisions.
static MATH: Words = LazyLock::new(|| words(include_str!("math.txt")));
/// What the headers of ISO C and the common ones of POSIX declare in glibc, apart from the families
/// that `is_in_library` knows by their form.
static LIBRARY: Words = LazyLock::new(|| words(include_str!("library.txt")));
static OPENCL: Words = LazyLock::new(|| words(include_str!("opencl.txt")));

const LIBRARY_PREFIXES: &str = "_ M_ atomic_ cnd_ isw memory_order mtx_ posix_ pthread_ sched_ si_ stdc_ \
    thrd_ tow tss_ wcs";
const OPENCL_PREFIXES: &str = "as_ async_ atom_ cl_ convert_ fast_ get_ half_ native_ read_image sub_group_ \
    vload vstore work_group_ write_image";

type Words = LazyLock<HashSet<&'static str>>;

fn words(list: &'static str) -> HashSet<&'static str> {
    list.split_whitespace().collect()
}

fn starts_with_any(name: &str, prefixes: &str) -> bool {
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

fn is_in_opencl(name: &str) -> bool {
    let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let mut types = "char uchar short ushort int uint long ulong half float double bool".split(' ');
    OPENCL.contains(name) || types.any(|it| it == element) || starts_with_any(name, OPENCL_PREFIXES)
}

fn is_reserved(language: Language, name: &str) -> bool {
    name.starts_with("sb_")
        || name.starts_with(PREFIX)
        || KEYWORDS.contains(name)
        || is_in_library(name)
        || (language == Language::OpenCl && is_in_opencl(name))
}

/// The symbols of one source file.
pub(crate) struct Symbols {
    language: Language,
    wanted: HashSet<String>,
    given: HashSet<String>,
}

impl Symbols {
    pub fn new<'a>(language: Language, names: impl Iterator<Item = &'a str>) -> Self {
        Self {
            language,
            wanted: names.map(|name| Self::spelling(language, name)).collect(),
            given: HashSet::new(),
        }
    }

    fn spelling(language: Language, name: &str) -> String {
        if is_reserved(language, name) { format!("{PREFIX}{name}") } else { name.into() }
    }

    /// The symbol of a kernel.
    pub fn of(&mut self, name: &str) -> String {
        let symbol = Self::spelling(self.language, name);
        if self.given.insert(symbol.clone()) { symbol } else { self.fresh(symbol) }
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
