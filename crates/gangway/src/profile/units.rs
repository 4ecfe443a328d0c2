//! Amounts as people read them.

/// To three digits, in the largest unit that it reaches.
fn scaled(value: f64, units: &[(f64, &str)]) -> String {
    let fits = units.iter().find(|(size, _)| value >= size * 0.9995);
    let (size, unit) = fits.unwrap_or(&units[units.len() - 1]);
    let value = value / size;
    let decimals = [99.95, 9.995].iter().filter(|&&limit| value < limit).count();
    format!("{value:.*} {unit}", if *unit == "B" { 0 } else { decimals })
}

pub fn time(seconds: f64) -> String {
    scaled(seconds, &[(1.0, "s"), (1e-3, "ms"), (1e-6, "us")])
}

pub fn bytes(count: f64) -> String {
    scaled(count, &[(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1.0, "B")])
}

pub fn bandwidth(bytes_per_second: f64) -> String {
    scaled(bytes_per_second, &[(1e9, "GB/s")])
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// "a, b and c"
pub fn list(items: &[String]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_have_three_digits() {
        let times = [0.0, 4.2e-6, 0.99996e-3, 0.0123, 4000.0].map(time);
        assert_eq!(times, ["0.00 us", "4.20 us", "1.00 ms", "12.3 ms", "4000 s"]);
        assert_eq!([8.0, 32768.0, 5.4e8].map(bytes), ["8 B", "32.8 kB", "540 MB"]);
    }
}
