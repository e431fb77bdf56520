//! A folder in which to type commands.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::manual::blocks;

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Ending {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Folder {
    /// It has these files, and a copy of `examples`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| fs::write(folder.path(name), text).unwrap());
        fs::create_dir(folder.path("examples")).unwrap();
        for example in fs::read_dir(workspace().join("examples")).unwrap().map(Result::unwrap) {
            if example.path().is_file() {
                fs::copy(example.path(), folder.path("examples").join(example.file_name()))
                    .unwrap();
            }
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a line of shell, in which `samebits` is the command under test.
    pub fn shell(&self, line: &str) -> Ending {
        let own = Path::new(env!("CARGO_BIN_EXE_samebits")).parent().unwrap().to_owned();
        let others = env::var_os("PATH").unwrap();
        let path = env::join_paths([own].into_iter().chain(env::split_paths(&others))).unwrap();
        let mut shell = Command::new("sh");
        let ended =
            shell.args(["-c", line]).current_dir(&self.0).env("PATH", path).output().unwrap();
        let [output, errors] =
            [ended.stdout, ended.stderr].map(|text| String::from_utf8(text).unwrap());
        Ending { status: ended.status.code().unwrap(), output, errors }
    }

    /// What a line prints, which must end with `status`.
    #[track_caller]
    pub fn prints(&self, line: &str, status: i32) -> String {
        let ending = self.shell(line);
        assert_eq!(ending.status, status, "{line}: {ending:?}");
        ending.output
    }

    #[track_caller]
    pub fn refuses(&self, line: &str, message: &str) {
        let ending = self.shell(line);
        assert!(ending.status == 2 && ending.errors.contains(message), "{line}: {ending:?}");
    }

    /// Follows what is under one heading of the manual.
    pub fn follow(&self, page: &str, heading: &str) -> Vec<i32> {
        let page = fs::read_to_string(workspace().join("docs").join(page)).unwrap();
        let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
        self.follow_text(section)
    }

    /// Types each command of the `console` blocks, and checks that it prints what is shown. It gives
    /// their exit statuses.
    pub fn follow_text(&self, text: &str) -> Vec<i32> {
        let type_in = |exchange: &str| {
            let exchange = exchange.replace("\\\n", "") + "\n";
            let (line, shown) = exchange.split_once('\n').unwrap();
            let ending = self.shell(line);
            assert_eq!(ending.output.trim_end(), shown.trim_end(), "{line}: {}", ending.errors);
            assert!(ending.status == 0 || !shown.trim().is_empty(), "{line}: {ending:?}");
            ending.status
        };
        blocks(text, "console").flat_map(|block| block.split("\n$ ").skip(1)).map(type_in).collect()
    }
}
