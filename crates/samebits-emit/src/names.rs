//! Function names that cannot break the output, or take the place of something in a library.

use std::collections::HashSet;

use crate::Language;

const PREFIX: &str = "samebits_";

const KEYWORDS: &str = "alignas alignof and asm auto bool break case catch char class const constexpr continue \
    default delete do double else enum explicit export extern false float for friend goto i386 if inline int \
    linux long main mutable namespace new not nullptr operator or private protected public register restrict \
    return short signed sizeof static static_assert struct switch template this thread_local throw true try \
    typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor";

/// The other macros of the headers in use have an underscore, and no lower-case letter.
const MACROS: &str = "BUFSIZ EOF INFINITY MAXFLOAT NAN NULL";

/// Each is also reserved with the suffixes of its other precisions.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh cbrt \
    ccos ccosh ceil cexp cimag clog clog10 conj copysign cos cosh cpow cproj creal csin csinh csqrt ctan ctanh drem \
    erf erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb isinf isnan \
    j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter \
    nexttoward pow pow10 remainder remquo rint round roundeven scalb scalbln scalbn signbit significand sin \
    sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn";

const LIBRARY: &str = "abort abs alarm aligned_alloc alloca assert atexit atof atoi atol atoll bcmp bcopy bsearch bzero \
    calloc clock close dcgettext dgettext div environ errno execl execle execlp execv execve execvp exit \
    explicit_bzero fclose feclearexcept fegetenv fegetexceptflag fegetround feholdexcept feof feraiseexcept ferror \
    fesetenv fesetexceptflag fesetround fetestexcept feupdateenv fflush ffs ffsimax ffsl ffsll fgetc fgets fopen fork \
    fprintf fputc fputs fread free fscanf fseek ftell fwrite getc getchar getenv gettext imaxabs index isalnum isalpha \
    isascii isblank iscntrl isdigit isfinite isgraph islower isnormal isprint ispunct isspace isupper isxdigit \
    kill kill_dependency labs ldiv llabs longjmp malloc memalign memccpy memchr memcmp memcpy memmove mempcpy memset mmap \
    munmap offsetof open perror posix_memalign printf putc putchar puts qsort raise rand read realloc remove rename \
    rindex scanf setjmp signal snprintf sprintf srand sscanf stderr stdin stdout stpcpy stpncpy strcasecmp strcat \
    strchr strcmp strcoll strcpy strcspn strdup strerror strfmon strftime strlen strncasecmp strncat strncmp strncpy \
    strndup strnlen strpbrk strrchr strsep strsignal strspn strstr strtod strtof strtok strtol strtold strtoll strtoul strtoull \
    strxfrm system time toascii tolower toupper va_arg va_copy va_end va_start vfork vfprintf vfscanf vprintf vscanf \
    vsnprintf vsprintf vsscanf write";

const OPENCL: &str = "abs_diff acospi add_sat all any asinpi atan2pi atanpi barrier bitselect clamp clz constant \
    cospi cross ctz degrees distance dot fract generic global hadd half isequal isgreater isgreaterequal isless \
    islessequal islessgreater isnotequal isordered isunordered kernel length local mad mad24 mad_hi mad_sat max maxmag \
    mem_fence min minmag mix mul24 mul_hi normalize pipe popcount pown powr prefetch radians read_only read_write rhadd rootn \
    rotate rsqrt select shuffle shuffle2 sign sinpi smoothstep step sub_sat tanpi uchar uint ulong uniform upsample ushort \
    vec_step write_only";

const OPENCL_PREFIXES: &str = "as_ async_ atom_ cl_ convert_ fast_ get_ half_ native_ read_image sub_group_ vload vstore work_group_ write_image";

fn has(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

fn is_reserved(language: Language, name: &str) -> bool {
    let stems = ["", "f", "l", "f16", "f32", "f64", "f128", "f32x", "f64x", "_r", "f_r", "l_r"]
        .into_iter()
        .filter_map(|suffix| name.strip_suffix(suffix));
    let is_macro = has(MACROS, name)
        || (name.contains('_') && !name.contains(|c: char| c.is_ascii_lowercase()));
    let is_ours = ["_", "sb_", PREFIX, "atomic_", "memory_order", "isw", "tow"]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    let in_opencl = || {
        let unsized_name = name.trim_end_matches(|c: char| c.is_ascii_digit());
        has(OPENCL, name)
            || has(
                "char uchar short ushort int uint long ulong half float double bool",
                unsized_name,
            )
            || OPENCL_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
    };
    is_macro
        || is_ours
        || name.ends_with("_t")
        || name.ends_with("_unlocked")
        || has(KEYWORDS, name)
        || has(LIBRARY, name)
        || stems.into_iter().any(|stem| has(MATH, stem))
        || (language == Language::OpenCl && in_opencl())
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
