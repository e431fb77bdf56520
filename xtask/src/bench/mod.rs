//! Times emitted math beside SLEEF, libmvec and CORE-MATH.

mod arrays;
mod cases;
mod chart;
mod measure;
mod peers;
mod table;

use anyhow::{Result, ensure};
use samebits::check::native::{NativeFunction, Toolchain};
use samebits::emit::{Emitter, Language};
use samebits::fpenv::DenormalMode;
use samebits::target::{Accuracy, Target};

use cases::{Case, Group};
use measure::Figures;
use peers::{Loop, UNITS, Unit, VectorLibraries};

#[derive(clap::Args)]
pub struct Options {
    /// Only the rows whose name has this in it, such as `AVX2 log` or `f32.`, where a full stop is the name's end; the chart and the table are then left as they are
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
}

struct Row {
    case: Case,
    llvm: Figures,
    c: Figures,
    sleef: Figures,
    libmvec: Figures,
    core_math: Figures,
}

fn emitted(case: &Case, language: Language) -> Result<Loop<'static>> {
    let ((kernel, lowering), arity) = (case.claim.source()?, case.claim.function.arity());
    let emitter = Emitter::new(language, &case.claim.target).with_lowering(lowering);
    let mut function =
        NativeFunction::build(&emitter, &kernel, &Toolchain::default(), DenormalMode::IEEE)?;
    Ok(Box::new(move |arrays, out| Ok(function.run_bytes(&arrays[..arity], out)?)))
}

impl Row {
    fn measure(case: Case, unit: &Unit) -> Result<Self> {
        // libmvec lacks some of the other functions.
        let has_libmvec = case.group != Group::Other;
        let libraries = VectorLibraries::build(&case.claim, unit, has_libmvec)?;
        let loops = [
            Some(emitted(&case, Language::Llvm)?),
            Some(emitted(&case, Language::C)?),
            Some(libraries.get("sleef")?),
            has_libmvec.then(|| libraries.get("libmvec")).transpose()?,
            Some(peers::core_math(&case.claim)),
        ];
        let [llvm, c, sleef, libmvec, core_math] = measure::measure(&case, loops)?;
        Ok(Self { case, llvm, c, sleef, libmvec, core_math })
    }

    fn print(&self) {
        let all = [self.llvm, self.c, self.sleef, self.libmvec, self.core_math];
        let figures = all.map(|it| format!("{:8.3} ({:.2})", it.nanoseconds, it.max_ulp)).join(" ");
        let ratios = [
            self.against(self.sleef),
            self.against(self.libmvec),
            self.against(self.core_math),
            self.c_ratio(),
        ];
        let line = format!(
            "{:28} {figures} {}",
            self.case,
            ratios.map(|it| format!("{it:10.2}")).concat()
        );
        say!("{}", line.replace("NaN (NaN)", "         -").replace("NaN", "  -"));
    }

    fn against(&self, peer: Figures) -> f64 {
        self.llvm.nanoseconds / peer.nanoseconds
    }

    fn c_ratio(&self) -> f64 {
        self.against(self.c).recip()
    }
}

fn summarise(rows: &[Row]) {
    let line = |label: &str, group: Group, ratio: fn(&Row) -> f64| {
        let ratios: Vec<(f64, &Row)> = rows
            .iter()
            .filter(|row| row.case.group == group)
            .map(|row| (ratio(row), row))
            .collect();
        let mean = |of: fn(f64) -> f64| {
            ratios.iter().map(|pair| of(pair.0)).sum::<f64>() / ratios.len() as f64
        };
        if let Some((most, row)) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            let (plain, geometric) = (mean(|it| it), mean(f64::ln).exp());
            say!(
                "{label:44} mean {plain:.2}, geometric mean {geometric:.2}, at most {most:.2} ({})",
                row.case
            );
        }
    };
    let sleef = |row: &Row| row.against(row.sleef);
    line("The eight commonest, against SLEEF u10:", Group::Usual, sleef);
    line("Against libmvec:", Group::Usual, |row| row.against(row.libmvec));
    line("Against CORE-MATH:", Group::Usual, |row| row.against(row.core_math));
    line("C output against LLVM output:", Group::Usual, Row::c_ratio);
    line("sin of any size against SLEEF u10:", Group::AllMagnitudes, sleef);
    line("With no fma, against SLEEF u10 with it:", Group::NoFma, sleef);
    line("The slow path against CORE-MATH:", Group::Slow, |row| row.against(row.core_math));
    line("The other functions, against SLEEF u10:", Group::Other, sleef);
    line("Faithful against SLEEF u10:", Group::Faithful, sleef);
    line("Faithful sin of any size against SLEEF u10:", Group::FaithfulAllMagnitudes, sleef);
}

pub fn run(options: &Options) -> Result<bool> {
    let mut measured: Vec<(&Unit, Vec<Row>)> = Vec::new();
    for unit in &UNITS {
        let target: Target = unit.target.parse()?;
        let text = options.only.as_deref().unwrap_or("");
        let mut cases = Case::all(&target);
        cases.retain(|case| format!("{} {case}.", unit.name).contains(text));
        if let Err(error) = Toolchain::default().check(&Emitter::new(Language::C, &target)) {
            say!("{} is not timed: {error}\n", unit.name);
        } else if !cases.is_empty() {
            say!(
                "{}: ns per element (largest error sampled, in ulp), and ratios of times",
                unit.name
            );
            let names = ["LLVM output", "C output", "SLEEF u10", "libmvec", "CORE-MATH"];
            let ratios =
                ["/SLEEF", "/libmvec", "/CORE", "C/LLVM"].map(|name| format!("{name:>10}"));
            say!(
                "{:28} {} {}",
                "",
                names.map(|name| format!("{name:>15}")).join(" "),
                ratios.concat()
            );
            let rows = cases.into_iter().map(|case| Row::measure(case, unit).inspect(Row::print));
            let rows = rows.collect::<Result<Vec<_>>>()?;
            summarise(&rows);
            say!("");
            measured.push((unit, rows));
        }
    }
    ensure!(!measured.is_empty(), "nothing was timed");
    if options.only.is_none() {
        let (unit, rows) = &measured[0];
        let usual: Vec<&Row> = rows.iter().filter(|row| row.case.group == Group::Usual).collect();
        chart::draw(&crate::workspace().join("docs/speed.svg"), unit.name, &usual)?;
        table::write(&crate::workspace().join("docs/math.md"), &measured)?;
        say!("The chart is in docs/speed.svg, and the table in docs/math.md.");
    }
    let mut rows = measured.iter().flat_map(|pair| &pair.1);
    let is_accurate = |row: &Row| {
        let most = row.llvm.max_ulp.max(row.c.max_ulp);
        if row.case.claim.accuracy == Accuracy::Correct { most <= 0.5 } else { most < 1.0 }
    };
    Ok(rows.all(is_accurate))
}
