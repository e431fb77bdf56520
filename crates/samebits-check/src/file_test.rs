//! A `.sb` file with its expected results in its comments.

use samebits_fpenv::{DenormalMode, FloatClass};
use samebits_graph::{Kernel, Module};
use samebits_interp::{Argument, Machine, Outcome, Value};
use samebits_types::ByteOrder;

use crate::{Error, arguments};

/// A module, and the calls that its `#>` comments list.
///
/// Such a line is `#> OPTION… FUNCTION ARG… => RESULT… BUFFER…`, with words as on the command line.
/// The options are `denormal=OUT,IN`, `vscale=N` and `host-order=ORDER`. `nan` is any quiet NaN, `_`
/// is any buffer, and a last word `flags:…` lists the exceptions.
///
/// ```
/// use samebits_check::file_test::FileTest;
/// use samebits_interp::{Machine, Reference};
///
/// let test = FileTest::parse("fn half(x: f32) -> f32 { return x / 2 }\n#> half 3 => 1.5")?;
/// for case in test.cases() {
///     let mut engine = Reference::new(test.kernel_of(case), &case.machine(Machine::default()))?;
///     assert_eq!(case.mismatch(&engine.call(case.arguments())?), None);
/// }
/// # Ok::<(), samebits_check::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FileTest {
    module: Module,
    cases: Vec<Case>,
}

/// One call of a [`FileTest`].
#[derive(Clone, Debug)]
pub struct Case {
    line: usize,
    pub(crate) kernel: usize,
    denormal: DenormalMode,
    vscale: u32,
    host_order: Option<ByteOrder>,
    arguments: Vec<Argument>,
    /// Each with whether any quiet NaN will do for a NaN in it.
    results: Vec<(Value, bool)>,
    buffers: Vec<Option<Vec<u8>>>,
    flags: Option<String>,
}

fn no_files(_: &str, _: usize) -> std::io::Result<Vec<u8>> {
    Err(std::io::Error::other("a file test has its data in itself"))
}

impl FileTest {
    /// Reads the text of a file, which [`samebits_text::decode`] makes of its bytes.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let module = samebits_text::parse(text)?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let lines = (1..)
            .zip(text.lines())
            .filter_map(|(number, line)| Some((number, line.trim_start().strip_prefix("#>")?)));
        let case = |(number, line)| {
            Case::parse(&module, number, line)
                .map_err(|why| Error::Input(format!("line {number}: {why}")))
        };
        Ok(Self { cases: lines.map(case).collect::<Result<_, _>>()?, module })
    }

    /// Its kernels.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Its calls.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// The kernel that one of its cases calls.
    pub fn kernel_of(&self, case: &Case) -> &Kernel {
        &self.module.kernels()[case.kernel]
    }
}

impl Case {
    fn parse(module: &Module, line: usize, text: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let (call, expected) = text.split_once("=>").ok_or("expected `=>`")?;
        let (options, call): (Vec<&str>, Vec<&str>) =
            call.split_whitespace().partition(|word| word.contains('='));
        let (name, words) = call.split_first().ok_or("expected the name of a function")?;
        let index = module
            .kernels()
            .iter()
            .position(|kernel| kernel.name() == *name)
            .ok_or_else(|| format!("there is no function `{name}`"))?;
        let (kernel, limit) = (&module.kernels()[index], Machine::DEFAULT_MEMORY_LIMIT);
        let arguments = arguments::parse_arguments(kernel.params(), words, limit, &no_files)?;
        let mut expected: Vec<&str> = expected.split_whitespace().collect();
        let flags = expected.pop_if(|word| word.starts_with("flags:")).map(str::to_owned);
        let count =
            kernel.results().len() + arguments::buffer_params(kernel.params(), &arguments).count();
        if expected.len() != count {
            return Err(
                format!("expected {count} results and buffers, found {}", expected.len()).into()
            );
        }
        let (results, buffers) = expected.split_at(kernel.results().len());
        let results = results
            .iter()
            .zip(kernel.results())
            .map(|(word, &ty)| {
                Ok((arguments::value(ty, word)?, word.to_lowercase().contains("nan")))
            })
            .collect::<Result<_, String>>()?;
        let buffers = buffers
            .iter()
            .map(|&word| {
                (word != "_").then(|| arguments::buffer(word, limit, &no_files)).transpose()
            })
            .collect::<Result<_, _>>()?;
        let mut case = Self {
            line,
            kernel: index,
            denormal: DenormalMode::IEEE,
            vscale: 1,
            host_order: None,
            arguments,
            results,
            buffers,
            flags,
        };
        for option in options {
            match option.split_once('=') {
                Some(("denormal", mode)) => case.denormal = mode.parse()?,
                Some(("vscale", vscale)) => case.vscale = vscale.parse()?,
                Some(("host-order", order)) => case.host_order = Some(order.parse()?),
                _ => return Err(format!("`{option}` is not an option").into()),
            }
        }
        Ok(case)
    }

    /// The line that it is on.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Its arguments.
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    /// What `dynamic` stands for in it.
    pub fn denormal(&self) -> DenormalMode {
        self.denormal
    }

    /// Its vector length.
    pub fn vscale(&self) -> u32 {
        self.vscale
    }

    /// The order of `host` accesses in it.
    pub fn host_order(&self) -> Option<ByteOrder> {
        self.host_order
    }

    /// `machine` with its options.
    pub fn machine(&self, machine: Machine) -> Machine {
        machine
            .with_denormal(self.denormal)
            .with_vscale(self.vscale)
            .with_host_order(self.host_order)
    }

    /// How `outcome` differs from what is expected, if it does.
    pub fn mismatch(&self, outcome: &Outcome) -> Option<String> {
        let is_right = |((wanted, takes_any_nan), got): (&(Value, bool), &Value)| {
            let is_nan = |bits| {
                *takes_any_nan
                    && got
                        .element()
                        .float()
                        .is_some_and(|format| FloatClass::of(format, bits) == FloatClass::QUIET_NAN)
            };
            wanted.bits().len() == got.bits().len()
                && wanted
                    .bits()
                    .zip(got.bits())
                    .all(|(wanted, got)| wanted == got || (is_nan(wanted) && is_nan(got)))
        };
        let flags = outcome.raised().map(|raised| format!("flags:{raised}"));
        let holds = self.results.iter().zip(outcome.results()).all(is_right)
            && self
                .buffers
                .iter()
                .zip(outcome.buffers())
                .all(|(wanted, got)| wanted.as_ref().is_none_or(|wanted| wanted == got.bytes()))
            && self.flags.as_ref().zip(flags.as_ref()).is_none_or(|(wanted, got)| wanted == got);
        (!holds).then(|| format!("line {}: got {outcome} {}", self.line, flags.unwrap_or_default()))
    }
}
