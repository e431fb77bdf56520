//! What must hold of each reader on any bytes. Each function panics if it does not, and says whether
//! the bytes were accepted.

use samebits::check::arguments::parse_arguments;
use samebits::check::campaign::{Findings, Shard, ShardReport, merge};
use samebits::fpenv::{DenormalMode, Encoding, FpEnv};
use samebits::graph::{Module, Param};
use samebits::interp::Argument;
use samebits::target::Target;
use samebits::text::{llvm, parse, parse_bytes, print};
use samebits::types::{GLOBAL, ScalarMode, Type};

fn check_reads_back(module: &Module) {
    let text = print(module);
    let again = parse(&text).unwrap_or_else(|error| panic!("{error}\nin\n{text}"));
    assert!(again == *module, "{text}\nis read as\n{}", print(&again));
}

/// `Some` if it was accepted. An error must say something.
fn accepted<T>(result: Result<T, impl ToString>) -> Option<T> {
    result.map_err(|error| assert_ne!(error.to_string(), "")).ok()
}

/// A `.sb` module prints as text that reads as the same module.
pub fn sb(bytes: &[u8]) -> bool {
    accepted(parse_bytes(bytes)).inspect(check_reads_back).is_some()
}

/// So does each function of LLVM IR, and it has a model in both roles.
pub fn ll(bytes: &[u8]) -> bool {
    let check = |function: &&llvm::Function| {
        let Some(kernel) = accepted(function.kernel()) else { return false };
        check_reads_back(&kernel.clone().into());
        for role in [llvm::Role::Original, llvm::Role::Replacement] {
            accepted(function.model(llvm::Modelling::new(role)));
        }
        true
    };
    accepted(llvm::parse_bytes(bytes))
        .is_some_and(|it| it.functions().iter().filter(check).count() > 0)
}

/// A report can be printed, drawn, merged with a second shard, and saved as one that reads back.
pub fn report(bytes: &[u8]) -> bool {
    let Some(report) = accepted(ShardReport::from_json(bytes)) else { return false };
    let json = report.to_json();
    assert_eq!(ShardReport::from_json(json.as_bytes()).expect("it was just saved").to_json(), json);
    let half = |index| {
        let shard = Shard::new(index, 2).expect("there are two");
        (index, ShardReport::new(shard, report.findings().clone()))
    };
    for report in accepted(merge([1, 2].map(half))).iter().chain([&report]) {
        assert_ne!(report.to_string(), "");
        if let Findings::Sweep(sweep) = report.findings() {
            assert!(sweep.plot().is_none_or(|plot| plot.contains("</svg>")));
        }
    }
    true
}

/// A word of a command line, as an argument of each type, prints as one that means the same. It is
/// also tried as each kind of option value.
pub fn word(bytes: &[u8]) -> bool {
    let word = String::from_utf8_lossy(bytes);
    let reads_back = |&ty: &Type| {
        let params = [Param::new("p", GLOBAL), Param::new("x", ty)];
        let no_files = |_: &str, _| Err(std::io::ErrorKind::NotFound.into());
        let read = |word: &str| parse_arguments(&params, &["zero:1", word], 1 << 16, &no_files);
        let Some(arguments) = accepted(read(&word)) else { return false };
        if !matches!(arguments[1], Argument::Alias { .. }) {
            assert_eq!(read(&arguments[1].to_string()).expect("it was just printed"), arguments);
        }
        true
    };
    for encoding in Encoding::all() {
        accepted(encoding.parse(&word)).map(|bits| encoding.inspect(bits, FpEnv::default()));
    }
    accepted(word.parse::<Type>());
    accepted(word.parse::<Shard>());
    accepted(word.parse::<Target>());
    accepted(word.parse::<DenormalMode>());
    let vectors = ScalarMode::data_types().filter_map(|element| Type::fixed(element, 4).ok());
    let scalars = ScalarMode::data_types().chain([GLOBAL]).map(Type::from);
    scalars.chain(vectors).filter(reads_back).count() > 0
}

/// A command line is accepted, or something is said about it. It is not run.
pub fn command(bytes: &[u8]) -> bool {
    let line = String::from_utf8_lossy(bytes);
    let words = ["samebits"].into_iter().chain(line.split(' ')).map(Into::into);
    samebits::cli::refusal(words).inspect(|message| assert!(!message.is_empty())).is_none()
}
