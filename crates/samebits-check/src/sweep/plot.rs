//! A picture of error against input.

use plotters::coord::Shift;
use plotters::prelude::*;

use super::SweepReport;
use super::profile::Axis;

const SIZE: (u32, u32) = (1120, 480);
const WITHIN: RGBColor = RGBColor(0x09, 0x69, 0xda);
const BEYOND: RGBColor = RGBColor(0xcf, 0x22, 0x2e);

/// A number to about three digits.
fn short(x: f64) -> String {
    if x == 0.0 || (0.01..1e4).contains(&x.abs()) {
        format!("{}", (x * 1e4).round() / 1e4 + 0.0)
    } else {
        format!("{x:.1e}")
    }
}

/// XML cannot hold control characters. The back end escapes the rest.
fn printable(text: String) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

impl SweepReport {
    /// An SVG of the largest error in each stretch of the first argument, if the sweep kept a
    /// [profile](super::Sweep::with_profile). An error that breaks the bound is red, and an infinite one
    /// has the full height.
    pub fn plot(&self) -> Option<String> {
        let mut svg = String::new();
        if self.job.profile {
            let page = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
            self.draw(&page).expect("a string can be drawn on");
        }
        self.job.profile.then_some(svg)
    }

    fn draw(
        &self,
        page: &DrawingArea<SVGBackend<'_>, Shift>,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let (job, errors) = (&self.job, &self.results.profile);
        let axis = Axis::new(job.format, job.ranges.first().copied().flatten());
        let limit = job.bound.map(|bound| bound.0).or(job.metric.is_none().then_some(1.0));
        let finite =
            errors.iter().flatten().map(|error| error.0).chain(limit).filter(|x| x.is_finite());
        // The chart's own scale is from 1 to 11 high, however large or small the errors are.
        let tallest = finite.reduce(f64::max).filter(|&x| x > 1e-300).unwrap_or(1.0);
        let scale = 10f64.powf(tallest.log10().floor());
        let top = tallest / scale * 1.1;

        let subject = if job.subject.is_empty() { "The function" } else { &job.subject };
        let title = format!(
            "{subject} against {}: at most {} {} on {} inputs of {}, {}",
            job.against,
            self.max_error_text(),
            self.unit(),
            self.inputs(),
            job.format,
            self.coverage()
        );
        page.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(page)
            .caption(printable(title), ("sans-serif", 19))
            .margin(12)
            .margin_right(36)
            .x_label_area_size(48)
            .y_label_area_size(76)
            .build_cartesian_2d(0.0..1.0, 0.0..top)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style(("sans-serif", 15))
            .x_desc(if axis.is_linear { "input" } else { "input, with every binade equally wide" })
            .y_desc(printable(format!("largest error ({})", self.unit())))
            .x_label_formatter(&|&place| short(axis.value_at(place)))
            .y_label_formatter(&|&height| short(height * scale))
            .draw()?;
        let place = |stretch: usize| stretch as f64 / errors.len() as f64;
        let bars = errors.iter().enumerate().filter_map(|(stretch, &error)| {
            let error = error?.0;
            let colour = if limit.is_none() || self.allows(error) { WITHIN } else { BEYOND };
            let corners =
                [(place(stretch), 0.0), (place(stretch + 1), (error / scale).clamp(0.0, top))];
            Some(Rectangle::new(corners, colour.filled()))
        });
        chart.draw_series(bars)?;
        let heights = limit.map(|limit| limit / scale).filter(|height| (0.0..top).contains(height));
        chart.draw_series(heights.map(|y| PathElement::new([(0.0, y), (1.0, y)], BEYOND)))?;
        Ok(page.present()?)
    }
}
