//! Wrong code of each kind that a careless check would pass.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

/// Something to check, and what the check must say of it.
pub struct Case {
    pub name: &'static str,
    /// Lines of shell, in a folder that has `unruly.c` from `tests/programs`.
    script: &'static str,
    status: i32,
    says: &'static str,
}

/// Defines `lib SYMBOL OPTION…`, and `llvm SIGNATURE A B` for two bodies that give `%r`.
const PRELUDE: &str = r#"
lib() { cc -shared -fPIC unruly.c -o unruly.so -lm && s=$1 && shift && samebits sweep --lib unruly.so:$s "$@"; }
llvm() {
    echo "define $1 { $2 ret ${1%% *} %r }" > a.ll
    echo "define $1 { $3 ret ${1%% *} %r }" > b.ll
    samebits diff a.ll b.ll
}
"#;

pub const CASES: &[Case] = &[
    Case {
        name: "sweep: a wrong sine makes the oracle flush",
        script: "lib flushing_sine --type f32 --against sin --range 0x00000001,0x0000ffff",
        status: 1,
        says: "correctly rounded: 0.0000%",
    },
    Case {
        name: "sweep: a function leaves rounding changed",
        script: "lib rounding_root --type f64 --against sqrt --range 1,2 --samples 99999",
        status: 0,
        says: "left the rounding mode changed",
    },
    Case {
        name: "sweep: a function exits with 0",
        script: "lib exiting_root --type f32 --against sqrt --range 1,2",
        status: 2,
        says: "on the input 0x3fa00000",
    },
    Case {
        name: "sweep: a function hangs",
        script: "lib hanging_root --type f32 --against sqrt --range 1,2 --max-seconds 1",
        status: 2,
        says: "on the input 0x3fa00000",
    },
    Case {
        name: "diff: a sum drops its 65th term on",
        script: "echo 'fn f(p: global, n: u64) -> f32 { s = 0:f32
            for i in 0..n { s = s + load<f32>(p + i * 4, little) }; return s }' > a.sb
            sed 's/0\\.\\.n/0..min(n, 64)/' a.sb > b.sb && samebits diff a.sb b.sb",
        status: 1,
        says: "differs",
    },
    Case {
        name: "diff: a negation quiets a NaN",
        script: "llvm 'half @f(half noundef %x)' '%r = fneg half %x' '%r = fmul half %x, -1.0'",
        status: 1,
        says: "differs",
    },
    Case {
        name: "diff: poison gets past a select",
        script: "llvm 'i1 @f(i1 %c, i1 %x)' '%r = select i1 %c, i1 %x, i1 false' '%r = and i1 %c, %x'",
        status: 1,
        says: "poison",
    },
    Case {
        name: "diff: a division by undef is added",
        script: "llvm 'i8 @f(i8 %x)' '%r = add i8 %x, 1' '%q = udiv i8 %x, undef %r = add i8 %x, 1'",
        status: 1,
        says: "differs",
    },
    Case {
        name: "diff: the original is always undefined",
        script: "llvm 'i8 @f(i8 %x)' '%r = udiv i8 %x, 0' '%r = add i8 %x, 1'",
        status: 2,
        says: "not checked",
    },
    Case {
        name: "verify: one claim is taken for all",
        script: "samebits verify --quick --only 'exp2 f16' | tail -1 | grep -v f64",
        status: 0,
        says: "no rule",
    },
];

impl Case {
    /// Whether `command` says what it must.
    pub fn is_caught(&self, command: &Path) -> Result<bool> {
        let folder = tempfile::tempdir()?;
        fs::copy(
            crate::workspace().join("tests/programs/unruly.c"),
            folder.path().join("unruly.c"),
        )?;
        let others = env::var_os("PATH").unwrap_or_default();
        let path = command.parent().map(Into::into).into_iter().chain(env::split_paths(&others));
        let ended = Command::new("sh")
            .args(["-c", &[PRELUDE, self.script].concat()])
            .env("PATH", env::join_paths(path)?)
            .current_dir(&folder)
            .output()?;
        let said = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
        let is_caught = ended.status.code() == Some(self.status) && said.contains(self.says);
        match is_caught {
            true => say!("{:44} caught", self.name),
            false => say!("{:44} NOT CAUGHT ({})\n{said}", self.name, ended.status),
        }
        Ok(is_caught)
    }
}
