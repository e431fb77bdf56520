//! The README and the manual. Their Rust examples are the doctests of `samebits-tests`.

use std::fs;
use std::path::PathBuf;

use crate::folder::{Folder, workspace};

/// The pages whose commands need more than a C compiler.
const NEED_PACKAGES: [&str; 4] =
    ["command-line.md", "differential-testing.md", "llvm-ir.md", "test-a-compiler-pass.md"];

fn pages() -> Vec<(PathBuf, String)> {
    ["docs", "docs/how-to"]
        .into_iter()
        .flat_map(|folder| workspace().join(folder).read_dir().unwrap())
        .map(|entry| entry.unwrap().path())
        .chain([workspace().join("README.md")])
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

pub fn blocks<'a>(text: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language).filter(|it| it.starts_with('\n')))
}

fn follow_pages(need_packages: bool) -> usize {
    let is_chosen =
        |path: &PathBuf| NEED_PACKAGES.iter().any(|name| path.ends_with(name)) == need_packages;
    let chosen = pages().into_iter().filter(|(path, _)| is_chosen(path));
    chosen.map(|(_, text)| Folder::with(&[]).follow_text(&text).len()).sum()
}

#[test]
fn the_commands_print_what_is_shown() {
    assert!(follow_pages(false) > 12);
}

#[test]
#[ignore = "needs clang-22, llvm-22 and Debian 12's glibc"]
fn so_do_those_that_need_packages() {
    assert!(follow_pages(true) > 8);
}

#[test]
fn the_kernels_are_read() {
    let pages = pages();
    let kernels = pages.iter().flat_map(|(_, text)| blocks(text, "sb"));
    assert!(kernels.inspect(|text| drop(samebits::text::parse(text).unwrap())).count() > 2);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| -> String {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&c| c.is_alphanumeric() || c == '-').collect()
    };
    for (page, text) in pages() {
        let prose: String = text.split("```").step_by(2).collect();
        for link in prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let linked = fs::read_to_string(path).unwrap_or_else(|_| panic!("{page:?}: {link}"));
            let mut headings = linked.lines().filter(|line| line.starts_with('#')).map(anchor);
            assert!(wanted.is_empty() || headings.any(|it| it == wanted), "{page:?}: {link}");
        }
    }
}

#[test]
fn each_capability_names_a_test_that_exists() {
    let docs = workspace().join("docs");
    let page = fs::read_to_string(docs.join("capabilities.md")).unwrap();
    let links = page.split("[`").skip(1).filter_map(|rest| rest.split_once("`]("));
    let exists = |&(name, rest): &(&str, &str)| {
        let source = fs::read_to_string(docs.join(rest.split(')').next().unwrap())).unwrap();
        assert!(
            [format!("fn {name}()"), format!(" {name}: ")].iter().any(|it| source.contains(it)),
            "{name}"
        );
    };
    assert!(links.inspect(exists).count() > 40);
}
