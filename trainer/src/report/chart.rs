//! Two small kinds of SVG chart.

use maud::{Html, html};

const COLOURS: [&str; 6] = ["#0072c6", "#c66a00", "#00875f", "#b0509c", "#5d646d", "#6a5acd"];

pub struct Series {
    /// Empty for a curve that the key leaves out.
    pub name: String,
    pub colour: usize,
    pub dashed: bool,
    pub points: Vec<[f64; 2]>,
}

/// Maps values to pixels, between round numbers.
struct Axis {
    ticks: Vec<f64>,
    decimals: usize,
    pixels: [f64; 2],
}

impl Axis {
    fn new(values: impl Iterator<Item = f64> + Clone, least_step: f64, pixels: [f64; 2]) -> Self {
        let (low, high) = (values.clone().reduce(f64::min).unwrap_or(0.0), values.reduce(f64::max).unwrap_or(0.0));
        let rough = ((high - low) / 5.0).max(least_step);
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|&step| step >= rough)
            .unwrap_or(10.0 * power);
        let (first, last) = ((low / step).floor() as i64, (high / step).ceil() as i64);
        let ticks = (first..=last.max(first + 1)).map(|tick| tick as f64 * step).collect();
        Self { ticks, decimals: (-step.log10().floor()).max(0.0) as usize, pixels }
    }

    fn at(&self, value: f64) -> f64 {
        let share = (value - self.ticks[0]) / (self.ticks[self.ticks.len() - 1] - self.ticks[0]);
        (10.0 * (self.pixels[0] + share * (self.pixels[1] - self.pixels[0]))).round() / 10.0
    }

    fn label(&self, tick: f64) -> String {
        format!("{tick:.0$}", self.decimals)
    }
}

const ACROSS: [f64; 2] = [48.0, 430.0];
const UP: [f64; 2] = [226.0, 34.0];

/// `below` has the place and the words of each label under the chart.
fn frame(title: &str, y: &Axis, below: &[(f64, String)], marks: &Html) -> Html {
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 450 264" role="img" aria-label=(title) font-family="system-ui, sans-serif" font-size="12" {
            rect width="450" height="264" fill="#fff" {}
            text x="0" y="14" font-weight="600" font-size="15" { (title) }
            @for &tick in &y.ticks {
                line x1=(ACROSS[0]) x2=(ACROSS[1]) y1=(y.at(tick)) y2=(y.at(tick)) stroke="#e2e2e2" {}
                text x=(ACROSS[0] - 6.0) y=(y.at(tick) + 4.0) text-anchor="end" { (y.label(tick)) }
            }
            @for (x, words) in below { text x=(x) y=(UP[0] + 17.0) text-anchor="middle" { (words) } }
            (marks)
        }
    }
}

/// Curves over the steps of a run.
pub fn lines(title: &str, all: &[Series]) -> Html {
    let values = |axis: usize| all.iter().flat_map(|series| &series.points).map(move |point| point[axis]);
    // The first few steps of a loss would flatten all the rest.
    let last = values(0).fold(0.0, f64::max);
    let settled =
        all.iter().flat_map(|series| &series.points).filter(|point| 20.0 * point[0] > last).map(|point| point[1]);
    let (x, y) = (Axis::new(values(0).chain([0.0]), 1.0, ACROSS), Axis::new(settled, 0.01, UP));
    let colour = |series: &Series| COLOURS[series.colour % COLOURS.len()];
    let named = all.iter().filter(|series| !series.name.is_empty() && all.len() > 1);
    let marks = html! {
        text x=(ACROSS[1]) y="260" text-anchor="end" { "step" }
        @for series in all {
            @let shown = Vec::from_iter(series.points.iter().map(|point| [x.at(point[0]), y.at(point[1])]).filter(|[_, y]| (UP[1]..=UP[0]).contains(y)));
            @let points = Vec::from_iter(shown.iter().map(|[x, y]| format!("{x},{y}")));
            polyline points=(points.join(" ")) fill="none" stroke=(colour(series)) stroke-width="1.6" stroke-dasharray=[series.dashed.then_some("4 3")] {}
            @if shown.len() < 40 && !series.dashed {
                @for [x, y] in shown { circle cx=(x) cy=(y) r="2.5" fill=(colour(series)) {} }
            }
        }
        @for (index, series) in named.enumerate() {
            text x=(ACROSS[0] + 110.0) y=(UP[1] + 15.0 * (index + 1) as f64) fill=(colour(series)) font-weight="600" { (series.name) }
        }
    };
    frame(title, &y, &Vec::from_iter(x.ticks.iter().map(|&tick| (x.at(tick), x.label(tick)))), &marks)
}

/// For each group: its name, its mean, its deviation and its values.
pub fn spreads(title: &str, groups: &[(&str, f64, f64, &[f64])]) -> Html {
    let values = groups
        .iter()
        .flat_map(|&(_, mean, deviation, values)| values.iter().copied().chain([mean - deviation, mean + deviation]));
    let y = Axis::new(values, 0.01, UP);
    let x = |index: usize| ACROSS[0] + (index as f64 + 0.5) * (ACROSS[1] - ACROSS[0]) / groups.len() as f64;
    let marks = html! {
        @for (index, &(_, mean, deviation, values)) in groups.iter().enumerate() {
            line x1=(x(index)) x2=(x(index)) y1=(y.at(mean - deviation)) y2=(y.at(mean + deviation)) stroke=(COLOURS[0]) stroke-width="2" {}
            circle cx=(x(index)) cy=(y.at(mean)) r="5" fill=(COLOURS[0]) {}
            @for &value in values { circle cx=(x(index) + 14.0) cy=(y.at(value)) r="3" fill="none" stroke=(COLOURS[1]) {} }
        }
    };
    frame(
        title,
        &y,
        &Vec::from_iter(groups.iter().enumerate().map(|(index, group)| (x(index), group.0.into()))),
        &marks,
    )
}
