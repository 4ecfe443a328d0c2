//! Random nests of the shapes that have schedules of their own: stencils, filters, structs,
//! scattered sums, sparse rows, recurrences, pairs of rows and long sums. They are large enough to get
//! those schedules.
//!
//! `tests/support/shapes.h` has the arrays and the comparison. Every value is a small whole number,
//! so any legal schedule gives the serial result exactly.

use super::nests::{one_in, pick, with_and_without_directives};
use fastrand::Rng;

const TYPES: [&str; 6] = ["float", "float", "double", "double", "int", "short"];
const MOST_FIELDS: u32 = 12;
const ACC_LOOP: &str = "#pragma acc parallel loop reduction(+: sum)";

/// A nest over arrays `a`, `b` and `c` of `T`, and the sizes `n`, `m` and `l` to try it at.
struct Shape {
    element: String,
    lines: Vec<String>,
    sizes: Vec<[i32; 3]>,
    /// The elements that each array needs at a size.
    length: fn([i32; 3]) -> i32,
}

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut text = format!("/* Generated from seed {seed}. */\n#include \"shapes.h\"\n");
    let mut calls = String::new();
    let kinds = [stencil, stencil, stencil, structs, structs, scatter, rows];
    let with_loops = [recurrence, recurrence, recurrence, sweep, pairs, long_sums, edges, edges];
    for (number, kind) in kinds.into_iter().chain(with_loops).chain([filter as _]).enumerate() {
        let Shape { element, lines, sizes, length } = kind(&mut random);
        let first = [format!("BEGIN({element});")];
        let lines = [&first[..], &lines, &["return sum;".into()]].concat();
        text += &with_and_without_directives("double", number, &lines);
        for (rank, [n, m, l]) in sizes.into_iter().enumerate() {
            // The first size is tried on aligned arrays.
            let skew = if rank == 0 { 0 } else { random.u32(..3) };
            calls += &format!(
                "  COMPARE({number}, {element}, {n}, {m}, {l}, {}, {skew});\n",
                length([n, m, l])
            );
        }
    }
    text + &format!("\nint main(void) {{\n{calls}}}\n")
}

fn stencil(random: &mut Rng) -> Shape {
    let (depth, radius) = (random.usize(1..=3), random.i32(1..=4));
    let loops = &[("k", "l"), ("j", "m"), ("i", "n")][3 - depth..];
    let at = |array: &str, moves: &[i32]| {
        let inward = |outer, ((index, extent), by): (&(&str, &str), &i32)| {
            format!("({outer}) * {extent} + {index} + {by}")
        };
        format!("{array}[{}]", loops.iter().zip(moves).fold("0".to_owned(), inward))
    };
    let mut lines = vec![format!("{ACC_LOOP} collapse({depth})")];
    for (index, extent) in loops {
        let [low, high] = [(); 2].map(|()| radius + random.i32(0..3));
        lines.push(format!("for (int {index} = {low}; {index} < {extent} - {high}; {index}++)"));
    }
    let mut taps = vec![at("b", &[0; 3]), at("b", &[0, 0, 1][3 - depth..])];
    for _ in 0..random.u32(1..14) {
        let axis = random.usize(..depth + 1);
        let by =
            |along| if along == axis || axis == depth { random.i32(-radius..=radius) } else { 0 };
        let moves: Vec<_> = (0..depth).map(by).collect();
        let array = pick(random, &["b", "b", "b", "c"]);
        taps.push(format!("{} * {}", pick(random, &["1", "2", "c[3]"]), at(array, &moves)));
    }
    let extra = if one_in(random, 3) { " + i % 3" } else { "" };
    lines.push(format!("{{ T value = {}{extra};", taps.join(" + ")));
    lines.push(format!("{} {} value;", at("a", &[0; 3]), pick(random, &["=", "=", "+="])));
    lines.push(if one_in(random, 3) { "sum += value; }" } else { "}" }.into());
    let [n, m, l] = [[140_000, 1, 1], [1500, 1500, 1], [160, 176, 176]][depth - 1];
    let [m, l] = [m, l].map(|extent| if extent > 1 { extent + random.i32(0..8) } else { 1 });
    let sizes = vec![[n + 4 * random.i32(0..8), m, l], [n + random.i32(0..4), m, l]];
    Shape { element: pick(random, &TYPES).into(), lines, sizes, length: |[n, m, l]| n * m * l }
}

fn filter(random: &mut Rng) -> Shape {
    let [height, width] = [random.u32(3..=6), random.u32(3..=5)];
    let tap = |tap| format!("{} * b[(j + {}) * n + i + {}]", tap % 3 + 1, tap / width, tap % width);
    let taps: Vec<_> = (0..height * width).map(tap).collect();
    let lines = vec![
        "#pragma acc parallel loop collapse(2)".into(),
        format!("for (int j = {}; j <= m - {height}; j++)", random.u32(..3)),
        format!("for (int i = {}; i <= n - {width}; i++)", random.u32(..3)),
        format!("a[j * n + i] = {};", taps.join(" + ")),
    ];
    let sizes = [1..12, 100..400].map(|rows| [random.i32(5..3000), random.i32(rows), 1]).into();
    Shape { element: pick(random, &TYPES).into(), lines, sizes, length: |[n, m, _]| n * m }
}

fn structs(random: &mut Rng) -> Shape {
    let fields = random.u32(2..=MOST_FIELDS);
    let field = |array: &str, random: &mut Rng| {
        format!("{array}[(j * n + i) * {fields} + {}]", random.u32(..fields))
    };
    let mut lines = vec![format!("{ACC_LOOP} collapse(2)")];
    lines.push(format!(
        "for (int j = 0; j < m; j++) for (int i = {}; i < n; i++) {{",
        random.u32(..3)
    ));
    for _ in 0..fields + random.u32(..4) {
        let [target, source] = ["a", pick(random, &["a", "b"])].map(|array| field(array, random));
        lines.push(match random.u32(..6) {
            0 => format!("if ({source} > 3) {target} = 7;"),
            1 => format!("sum += {source};"),
            2 => format!("{target} = {source} + 1;"),
            _ => format!("{target} += {source};"),
        });
    }
    lines.push("}".into());
    let sizes = (0..3).map(|_| [random.i32(100..700), random.i32(1..4), 1]).collect();
    Shape {
        element: pick(random, &TYPES[..5]).into(),
        lines,
        sizes,
        length: |[n, m, _]| n * m * MOST_FIELDS as i32,
    }
}

fn scatter(random: &mut Rng) -> Shape {
    let run = pick(random, &[1, 3, 40, 1000]);
    let mut lines = vec![ACC_LOOP.into(), "for (int i = 0; i < n; i++) {".into()];
    lines.push(format!("int cell = i / {run} % m + (b[i] == 0);"));
    for _ in 0..random.u32(1..=4) {
        lines.extend(one_in(random, 6).then(|| "if (b[i] > 1)".into()));
        lines.push("#pragma acc atomic update".into());
        lines.push(format!(
            "a[cell + {}] += c[i];",
            pick(random, &["0", "1", "m", "m + 1", "(int)c[i]"])
        ));
    }
    lines.push("}".into());
    let sizes = vec![[131_072 + random.i32(0..1000), 5000, 1], [random.i32(1..3000), 7, 1]];
    Shape {
        element: pick(random, &TYPES[..5]).into(),
        lines,
        sizes,
        length: |[n, m, _]| n + 2 * m + 16,
    }
}

fn rows(random: &mut Rng) -> Shape {
    let lines = [
        ACC_LOOP.into(),
        "for (int i = 0; i < n; i++) { T row = 0;".into(),
        "#pragma acc loop reduction(+: row)".into(),
        format!(
            "for ({} k = i * m + b[i]; k < (i + 1) * m + b[i + 1]; k++)",
            pick(random, &["int", "long"])
        ),
        "row += c[k] * b[(int)c[k + 1]];".into(),
        "a[i] = row; }".into(),
    ];
    let sizes = [1, 6, 45].map(|length| [random.i32(1100..1300), length, 1]).into();
    Shape { element: "int".into(), lines: lines.into(), sizes, length: |[n, m, _]| n * m + 16 }
}

/// Sweeps along each column or each row, some of them in place.
fn recurrence(random: &mut Rng) -> Shape {
    let along_rows = random.bool();
    let at = |array: &str, by: i32| match along_rows {
        true => format!("{array}[i * m + k + {by}]"),
        false => format!("{array}[(k + {by}) * n + i]"),
    };
    let mut lines = vec![ACC_LOOP.into(), "for (int i = 0; i < n; i++) { T last = c[i];".into()];
    let has_array = one_in(random, 3);
    if has_array {
        lines.push(format!("T own[{}];", pick(random, &["80", "m"])));
        lines.push(format!("for (int k = 0; k < m; k++) own[k] = last = {} - last;", at("c", 0)));
    }
    for _ in 0..random.u32(1..=2) {
        let [up, down] = ["int k = 2; k < m - 2; k++", "int k = m - 3; k > 1; k--"];
        let header = pick(random, &[up, up, down, down, "int k = 2; k < m - 2; k += 2"]);
        let [target, own, input, other] =
            [("a", 1), ("a", 2), ("b", 2), (pick(random, &["a", "b", "c"]), 0)]
                .map(|(array, most)| at(array, random.i32(-most..=most)));
        let own = if one_in(random, 4) { "1".into() } else { own };
        let other = if has_array { "own[k - 1]".into() } else { other };
        lines
            .push(format!("for ({header}) {{ last = (int)({input} + {own} + {other} - last) % 9;"));
        lines.push(match random.u32(..6) {
            0 => format!("if (last > 2) {target} += last; }}"),
            1 => format!("{target} = last; last += {own}; }}"),
            2 => "}".into(),
            _ => format!("{target} = last; }}"),
        });
    }
    lines.push("sum += last; }".into());
    let sizes = [80, 80, 9].map(|most| [random.i32(20..200), random.i32(1..most), 1]).into();
    Shape { element: pick(random, &TYPES).into(), lines, sizes, length: |[n, m, _]| n * m }
}

/// A sequential loop around parallel ones. Some sweeps also depend on their neighbours.
fn sweep(random: &mut Rng) -> Shape {
    let (outer, back) =
        pick(random, &[("int k = 1; k < l; k++", -1), ("int k = l - 2; k >= 0; k--", 1)]);
    let at = |array: &str, [k, j, i]: [i32; 3]| {
        format!("{array}[((k + {k}) * m + j + {j}) * n + i + {i}]")
    };
    let aside = [back, -i32::from(one_in(random, 4)), -i32::from(one_in(random, 4))];
    let mut loops = [outer, "int j = 1; j < m; j++"];
    random.shuffle(&mut loops);
    let lines = [
        "#pragma acc kernels".into(),
        format!("for ({}) for ({}) for (int i = 1; i < n; i++)", loops[0], loops[1]),
        pick(random, &["", "if (b[i] > 1)"]).into(),
        format!("{} = {} - {} + c[k];", at("a", [0; 3]), at("b", [0, 0, -1]), at("a", aside)),
    ];
    let sizes = (0..3).map(|_| [random.i32(1..300), random.i32(1..5), random.i32(1..30)]).collect();
    Shape {
        element: pick(random, &TYPES).into(),
        lines: lines.into(),
        sizes,
        length: |[n, m, l]| n * m * l,
    }
}

/// Each row of one matrix meets each of another, but in no plain product.
fn pairs(random: &mut Rng) -> Shape {
    let left = pick(random, &["b[j * l + k]", "b[k * m + j]"]);
    let right = pick(random, &["c[i * l + k]", "c[k * n + i]", "b[i * l + k]"]);
    let term = match random.u32(..3) {
        0 => format!("own += ({left} - {right}) * ({left} - {right});"),
        1 => format!("own = (int)(own * 2 + {left} * {right} + c[k]) % 11;"),
        _ => format!("{{ T both = {left} + {right}; own = both > own ? both : own; }}"),
    };
    let lines = [
        format!("{ACC_LOOP} collapse(2)"),
        "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) { T own = c[j];".into(),
        format!("for (int k = {}; k < l; k++) {term}", random.u32(..3)),
        pick(random, &["a[j * n + i] = own; }", "a[j * n + i] += own; }", "sum += own; }"]).into(),
    ];
    let sizes =
        [40, 3].map(|most| [random.i32(256..300), random.i32(256..300), random.i32(1..most)]);
    Shape {
        element: pick(random, &TYPES[..5]).into(),
        lines: lines.into(),
        sizes: sizes.into(),
        length: |[n, m, _]| n * m,
    }
}

/// A few sums, so long that several blocks share each.
fn long_sums(random: &mut Rng) -> Shape {
    let lines = [
        "#pragma acc parallel loop".into(),
        "for (int i = 0; i < n; i++) { T own = c[i], most = 0;".into(),
        "#pragma acc loop reduction(+: own) reduction(max: most)".into(),
        format!(
            "for (int k = 0; k < m; k++) {{ T term = b[{}] * c[k];",
            pick(random, &["k * n + i", "i * m + k"])
        ),
        "own += term; most = term > most ? term : most; }".into(),
        "a[i] += own + most; }".into(),
    ];
    let sizes = [3, 70].map(|most| [random.i32(1..most), random.i32(17_000..40_000), 1]).into();
    Shape {
        element: pick(random, &TYPES[..5]).into(),
        lines: lines.into(),
        sizes,
        length: |[n, m, _]| n * m,
    }
}

/// A stencil over a whole grid, with guarded, clamped or periodic neighbours.
fn edges(random: &mut Rng) -> Shape {
    let depth = random.usize(1..=3);
    let loops = &[("k", "l"), ("j", "m"), ("i", "n")][3 - depth..];
    let mut lines = vec![format!("#pragma acc parallel loop collapse({depth})")];
    for (index, extent) in loops {
        lines.push(match random.u32(..5) {
            0 => format!("for (int {index} = {extent} - 1; {index} >= 0; {index}--)"),
            2 => format!("for (int {index} = 0; {index} != {extent}; {index} += 1)"),
            1 => format!("for (long {index} = 1; {index} <= {extent} - 1; {index}++)"),
            _ => format!("for (int {index} = 0; {index} < {extent}; {index}++)"),
        });
    }
    lines.push("{ T value = 0;".into());
    for _ in 0..random.u32(3..7) {
        let (mut place, mut guards) = ("0".to_owned(), vec!["1".to_owned()]);
        for (index, extent) in loops {
            let (by, last) =
                (format!("({index} + {})", random.i32(-3..=3)), format!("{extent} - 1"));
            let own = match random.u32(..5) {
                0 => format!("({by} + {extent}) % {extent}"),
                1 => format!("({by} < 0 ? 0 : {by} > {last} ? {last} : {by})"),
                2 => format!("clamped({by}, {last})"),
                3 => format!("({index} == 0 ? {last} : {index} - 1)"),
                _ => {
                    (guards.push(format!("{by} >= 0 && {by} != {extent} && {by} <= {last}")), by).1
                }
            };
            place = format!("({place}) * {extent} + {own}");
        }
        lines.push(format!("if ({}) value += b[{place}];", guards.join(" && ")));
    }
    let own = loops
        .iter()
        .fold("0".to_owned(), |all, (index, extent)| format!("({all}) * {extent} + {index}"));
    lines.push(format!("a[{own}] += value; }}"));
    let large = [[2_000_000, 1, 1], [1300, 1100, 1], [130, 100, 90]][depth - 1];
    let sizes = vec![
        large.map(|it| if it > 1 { it + random.i32(0..5) } else { 1 }),
        [70, 37, 20],
        [5, 4, 3],
    ];
    Shape { element: pick(random, &TYPES).into(), lines, sizes, length: |[n, m, l]| n * m * l }
}
