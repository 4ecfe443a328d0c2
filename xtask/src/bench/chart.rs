//! An SVG bar chart of ratios. Bars grow from 1 on a logarithmic axis, so that half the time and
//! twice the time are equally long.

const WIDTH: f64 = 720.0;
const ROW: f64 = 20.0;
const AXIS_LEFT: f64 = 190.0;
const AXIS_RIGHT: f64 = 660.0;
const FASTER: &str = "#0072b2";
const SLOWER: &str = "#d55e00";

pub struct Panel {
    pub title: String,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub label: String,
    pub ratio: Option<f64>,
    pub is_mean: bool,
}

pub fn svg(panels: &[Panel]) -> String {
    let mut elements = Vec::new();
    let height = panels.iter().fold(0.0, |top, panel| draw(panel, top, &mut elements));
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' \
         viewBox='0 0 {WIDTH} {height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{}\n</svg>\n",
        elements.join("\n")
    )
}

/// Returns where the panel ends.
fn draw(panel: &Panel, top: f64, elements: &mut Vec<String>) -> f64 {
    let octaves = || panel.bars.iter().filter_map(|bar| bar.ratio).map(f64::log2);
    let (low, high) =
        (octaves().fold(-1.0, f64::min).floor(), octaves().fold(1.0, f64::max).ceil());
    let x = |ratio: f64| AXIS_LEFT + (AXIS_RIGHT - AXIS_LEFT) * (ratio.log2() - low) / (high - low);
    let first = top + 2.0 * ROW;
    let bottom = first + ROW * panel.bars.len() as f64;

    elements.push(text(10.0, top + ROW / 2.0, "start", true, &panel.title));
    for octave in low as i32..=high as i32 {
        let (at, whole) = (x(2f64.powi(octave)), 2f64.powi(octave.abs()));
        let color = if octave == 0 { "#333" } else { "#ddd" };
        let label = if octave < 0 { format!("1/{whole}") } else { whole.to_string() };
        elements.push(format!("<path d='M{at:.1} {first}V{bottom}' stroke='{color}'/>"));
        elements.push(text(at, bottom, "middle", false, &label));
    }
    for (index, bar) in panel.bars.iter().enumerate() {
        let y = first + ROW * index as f64;
        elements.push(text(10.0, y, "start", bar.is_mean, &bar.label));
        let Some(ratio) = bar.ratio else {
            elements.push(text(x(1.0) + 5.0, y, "start", false, "not measured"));
            continue;
        };
        let (color, gap, anchor) =
            if ratio > 1.0 { (SLOWER, 5.0, "start") } else { (FASTER, -5.0, "end") };
        elements.push(format!(
            "<path d='M{:.1} {}H{:.1}' stroke='{color}' stroke-width='14'/>",
            x(1.0),
            y + ROW / 2.0,
            x(ratio)
        ));
        elements.push(text(x(ratio) + gap, y, anchor, bar.is_mean, &format!("{ratio:.2}")));
    }
    bottom + 1.5 * ROW
}

fn text(x: f64, row_top: f64, anchor: &str, bold: bool, words: &str) -> String {
    let (y, weight) = (row_top + 0.75 * ROW, if bold { "bold" } else { "normal" });
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x='{x:.1}' y='{y}' text-anchor='{anchor}' font-weight='{weight}'>{words}</text>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_and_twice_reach_the_two_ends() {
        let bar = |ratio| Bar { label: "a".to_owned(), ratio, is_mean: false };
        let bars = [Some(0.5), Some(2.0), None].map(bar).into();
        let chart = svg(&[Panel { title: String::new(), bars }]);
        assert!(chart.contains(&format!("H{AXIS_LEFT:.1}' stroke='{FASTER}'")));
        assert!(chart.contains(&format!("H{AXIS_RIGHT:.1}' stroke='{SLOWER}'")));
        assert!(chart.contains("not measured"));
    }
}
