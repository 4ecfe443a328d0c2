//! The table of times, printed in Markdown a row at a time.

use super::chart::Bar;
use super::run::Measurement;
use std::collections::BTreeSet;

/// These measure the runtime; the other benchmarks measure kernels.
const NOT_KERNELS: [&str; 2] = ["launch", "transfer"];
/// The percentage of the card's limit below which a twin is no yardstick.
const LEAST_SHARE: f64 = 75.0;

struct Row {
    name: String,
    /// Each later column's ratio to the first.
    ratios: Vec<Option<f64>>,
    is_mean: bool,
}

pub struct Table {
    rows: Vec<Row>,
    columns: usize,
    slow_twins: Vec<String>,
}

impl Table {
    pub fn start(titles: &[&str]) -> Self {
        print_row("benchmark", titles.iter().map(|&title| title.to_owned()));
        print_row("---", titles.iter().map(|_| "---".to_owned()));
        Self { rows: Vec::new(), columns: titles.len(), slow_twins: Vec::new() }
    }

    pub fn add(&mut self, name: &str, measured: &[Measurement]) {
        let printed = measured.iter().flatten().flat_map(|figures| figures.times.keys());
        let rows: BTreeSet<_> = printed.map(String::as_str).chain([name]).collect();
        let share = measured[0].as_ref().ok().and_then(|figures| figures.share);
        if share.is_some_and(|share| share < LEAST_SHARE) {
            self.slow_twins.push(name.to_owned());
        }
        let share = share.map(|share| format!(" [{share:.0}%]")).unwrap_or_default();
        for row in rows {
            let seconds = |column: usize| measured[column].as_ref().ok()?.times.get(row).copied();
            let ratio = |column| Some(seconds(column)? / seconds(0)?).filter(|_| column > 0);
            let cell = |column| match (seconds(column), ratio(column), &measured[column]) {
                (Some(seconds), Some(ratio), _) => format!("{seconds:.3e} ({ratio:.2})"),
                (Some(seconds), None, _) if column == 0 => format!("{seconds:.3e}{share}"),
                (Some(seconds), None, _) => format!("{seconds:.3e}"),
                (None, _, Err(word)) if row == name => (*word).to_owned(),
                (None, ..) => "-".to_owned(),
            };
            print_row(row, (0..self.columns).map(cell));
            if row == name {
                let ratios = (0..self.columns).map(ratio).collect();
                self.rows.push(Row { name: name.to_owned(), ratios, is_mean: false });
            }
        }
    }

    /// Prints the means of the benchmarks added since the last means.
    pub fn end_group(&mut self) {
        let group = || self.rows.iter().rev().take_while(|row| !row.is_mean);
        let kernels = || group().filter(|row| !NOT_KERNELS.contains(&row.name.as_str()));
        let mean = |name: &str, rows: Vec<&Row>| {
            let of = |column: usize| geometric_mean(rows.iter().map(|row| row.ratios[column]));
            Row {
                name: name.to_owned(),
                ratios: (0..self.columns).map(of).collect(),
                is_mean: true,
            }
        };
        let mut means = vec![mean("geometric mean", group().collect())];
        if (1..group().count()).contains(&kernels().count()) {
            means.push(mean("  of the kernels", kernels().collect()));
        }
        for row in &means {
            let cell =
                |mean: &Option<f64>| mean.map_or("-".to_owned(), |mean| format!("{mean:.2}"));
            print_row(&row.name, row.ratios.iter().map(cell));
        }
        self.rows.extend(means);
    }

    /// Returns the ratios of one column.
    pub fn finish(self, column: usize) -> Vec<Bar> {
        if !self.slow_twins.is_empty() {
            println!(
                "\nThese twins are below {LEAST_SHARE}% of the card's limit, so their ratios \
                 flatter: {}",
                self.slow_twins.join(", ")
            );
        }
        let bar =
            |row: Row| Bar { label: row.name, ratio: row.ratios[column], is_mean: row.is_mean };
        self.rows.into_iter().map(bar).collect()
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
    fn a_mean_needs_every_row() {
        assert!(
            geometric_mean([Some(0.5), Some(8.0)].into_iter())
                .is_some_and(|mean| (mean - 2.0).abs() < 1e-12)
        );
        assert_eq!(geometric_mean([Some(0.5), None].into_iter()), None);
    }
}
