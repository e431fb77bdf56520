//! The README's chart.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Row;
use super::measure::Figures;

const INK: RGBColor = RGBColor(0x24, 0x29, 0x2f);
const LABEL_WIDTH: u32 = 80;

pub fn draw(path: &Path, unit: &str, rows: &[&Row]) -> Result<()> {
    type Series = (&'static str, RGBColor, fn(&Row) -> Figures);
    let series: [Series; 3] = [
        ("samebits", RGBColor(0x09, 0x69, 0xda), |row| row.llvm),
        ("SLEEF u10", RGBColor(0x8c, 0x95, 0x9f), |row| row.sleef),
        ("libmvec", RGBColor(0xe1, 0x8a, 0x24), |row| row.libmvec),
    ];
    let whole = SVGBackend::new(path, (880, 470)).into_drawing_area();
    whole.fill(&WHITE)?;
    let text = |size: u32, side: HPos| {
        ("sans-serif", size).into_font().color(&INK).pos(Pos::new(side, VPos::Center))
    };
    let title = format!(
        "Nanoseconds per element with {unit}, and the largest error sampled. Shorter is better."
    );
    whole.draw_text(&title, &text(19, HPos::Left), (12, 18))?;
    for (place, (name, colour, _)) in (0..).zip(series) {
        let left = 12 + 120 * place;
        whole.draw(&Rectangle::new([(left, 38), (left + 12, 50)], colour.filled()))?;
        whole.draw_text(name, &text(16, HPos::Left), (left + 18, 45))?;
    }
    let formats: Vec<&[&Row]> =
        rows.chunk_by(|a, b| a.case.claim.format == b.case.claim.format).collect();
    for (panel, rows) in
        whole.margin(64, 6, 0, 0).split_evenly((1, formats.len())).iter().zip(formats)
    {
        let times = rows.iter().flat_map(|row| series.map(|series| series.2(row).nanoseconds));
        let scale =
            f64::from(panel.dim_in_pixel().0 - LABEL_WIDTH - 110) / times.fold(0.0, f64::max);
        let left = LABEL_WIDTH as i32;
        for (top, row) in (0..).step_by(50).zip(rows) {
            panel.draw_text(&row.case.to_string(), &text(16, HPos::Right), (left - 8, top + 20))?;
            for (top, (_, colour, pick)) in (top..).step_by(14).zip(series) {
                let Figures { nanoseconds, max_ulp } = pick(row);
                let right = left + (nanoseconds * scale) as i32;
                panel.draw(&Rectangle::new([(left, top), (right, top + 12)], colour.filled()))?;
                let label = format!("{nanoseconds:.2} ({max_ulp:.2} ulp)");
                panel.draw_text(&label, &text(14, HPos::Left), (right + 5, top + 7))?;
            }
        }
    }
    Ok(whole.present()?)
}
