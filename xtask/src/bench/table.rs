//! The table of times, printed in Markdown a row at a time.

use std::collections::{BTreeMap, BTreeSet};

/// Seconds by row. A twin may print references beside its own row.
pub type Times = BTreeMap<String, f64>;
/// The error is the word that stands in place of a time.
pub type Measurement = Result<Times, &'static str>;

/// These measure the runtime; the other benchmarks measure kernels.
const NOT_KERNELS: [&str; 2] = ["launch", "transfer"];

pub fn parse(stdout: &str) -> Times {
    let row = |line: &str| {
        let (name, seconds) = line.split_once(' ')?;
        Some((name.to_owned(), seconds.parse().ok().filter(|&seconds| seconds > 0.0)?))
    };
    stdout.lines().filter_map(row).collect()
}

pub fn best_of(so_far: &Times, mut new: Times) -> Times {
    for (row, seconds) in &mut new {
        *seconds = so_far.get(row).map_or(*seconds, |best| best.min(*seconds));
    }
    new
}

pub struct Table {
    /// For each benchmark, each later column's ratio to the first.
    ratios: Vec<(String, Vec<Option<f64>>)>,
    columns: usize,
}

impl Table {
    pub fn start(titles: &[&str]) -> Self {
        print_row("benchmark", titles.iter().map(|&title| title.to_owned()));
        print_row("---", titles.iter().map(|_| "---".to_owned()));
        Self { ratios: Vec::new(), columns: titles.len() }
    }

    pub fn add(&mut self, name: &str, measured: &[Measurement]) {
        let rows: BTreeSet<_> = measured
            .iter()
            .flatten()
            .flat_map(Times::keys)
            .map(String::as_str)
            .chain([name])
            .collect();
        for row in rows {
            let seconds = |column: usize| measured[column].as_ref().ok()?.get(row).copied();
            let ratio = |column| Some(seconds(column)? / seconds(0)?).filter(|_| column > 0);
            let cell = |column| match (seconds(column), ratio(column), &measured[column]) {
                (Some(seconds), Some(ratio), _) => format!("{seconds:.3e} ({ratio:.2})"),
                (Some(seconds), None, _) => format!("{seconds:.3e}"),
                (None, _, Err(word)) if row == name => (*word).to_owned(),
                (None, ..) => "-".to_owned(),
            };
            print_row(row, (0..self.columns).map(cell));
            if row == name {
                self.ratios.push((name.to_owned(), (0..self.columns).map(ratio).collect()));
            }
        }
    }

    pub fn finish(self) {
        for (title, left_out) in [("geometric mean", &[][..]), ("  of the kernels", &NOT_KERNELS)] {
            let rows = || self.ratios.iter().filter(|(name, _)| !left_out.contains(&name.as_str()));
            let mean = |column: usize| geometric_mean(rows().map(|(_, ratios)| ratios[column]));
            let cell = |column| mean(column).map_or("-".to_owned(), |mean| format!("{mean:.2}"));
            print_row(title, (0..self.columns).map(cell));
        }
    }
}

/// `None` if a ratio is missing: a mean of the rest would flatter.
fn geometric_mean(ratios: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let logarithms = ratios.map(|ratio| ratio.map(f64::ln)).collect::<Option<Vec<_>>>()?;
    (!logarithms.is_empty())
        .then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

pub fn print_row(first: &str, cells: impl IntoIterator<Item = String>) {
    println!(
        "| {first:16} |{}",
        cells.into_iter().map(|cell| format!(" {cell:20} |")).collect::<String>()
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_keeps_its_best_time() {
        let best = best_of(
            &parse("a-pinned 1.0e-3\na 4.0e-3\n"),
            parse("warming up\na-pinned 2.0e-3\na 3.0e-3\n"),
        );
        assert_eq!(best, Times::from([("a".to_owned(), 3e-3), ("a-pinned".to_owned(), 1e-3)]));
    }

    #[test]
    fn a_mean_needs_every_row() {
        assert!(
            geometric_mean([Some(0.5), Some(8.0)].into_iter())
                .is_some_and(|mean| (mean - 2.0).abs() < 1e-12)
        );
        assert_eq!(geometric_mean([Some(0.5), None].into_iter()), None);
    }
}
