//! Each program's peak host memory and start-up time, beside its peer's.

use super::run::{Figures, Measurement};
use super::table::print_row;

const MIB: f64 = (1 << 20) as f64;

/// One benchmark, in each column that is compared.
pub struct Footprint {
    pub name: &'static str,
    pub at_full_size: Vec<Measurement>,
    pub at_trivial_size: Vec<Measurement>,
}

/// A size that the twin accepts, and at which the work takes next to no time.
pub fn trivial_size(name: &str) -> &'static str {
    match name {
        "launch" | "cg" => "2",
        "stencil3d" | "spmv" | "wave" | "scatter" | "tridiagonal" => "12",
        "nbody" => "1024",
        _ => "64",
    }
}

pub fn print(titles: &[&str], footprints: &[Footprint]) {
    println!("\nPeak host memory, and the time from start to exit at a trivial size\n");
    let headings = |unit| titles.iter().map(move |title| format!("{title}, {unit}"));
    print_row("benchmark", headings("MiB").chain(headings("s")));
    print_row("---", vec!["---".to_owned(); 2 * titles.len()]);
    for footprint in footprints {
        let memory = cells(&footprint.at_full_size, 0, |run| run.peak_bytes as f64 / MIB);
        let start_up = cells(&footprint.at_trivial_size, 3, |run| run.wall_seconds);
        print_row(footprint.name, memory.into_iter().chain(start_up));
    }
}

/// Each figure, with its excess over the first in brackets.
fn cells(measured: &[Measurement], digits: usize, figure: fn(&Figures) -> f64) -> Vec<String> {
    let cell = |(column, own): (usize, &Measurement)| match (own, &measured[0]) {
        (Ok(own), Ok(first)) if column > 0 => {
            format!("{:.digits$} ({:+.digits$})", figure(own), figure(own) - figure(first))
        }
        (Ok(own), _) => format!("{:.digits$}", figure(own)),
        (Err(word), _) => (*word).to_owned(),
    };
    measured.iter().enumerate().map(cell).collect()
}
