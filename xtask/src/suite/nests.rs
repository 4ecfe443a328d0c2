//! Random loop nests, as a C program that runs each with and without its directives and compares.
//!
//! `tests/support/nests.h` has the arrays and the comparison. All arithmetic is unsigned or on small
//! whole numbers, so any legal schedule gives the serial result exactly.

use fastrand::Rng;

const NESTS_IN_A_FILE: usize = 24;
const INDICES: [&str; 3] = ["i", "j", "k"];
const EXTENTS: [&str; 3] = ["n", "m", "l"];
const PARAMETERS: &str =
    "unsigned *a, unsigned *b, const unsigned *c, int n, int m, int l, Totals *totals";

/// The variable, its clause, and how a value joins it.
const REDUCTIONS: [(&str, &str, &str); 5] = [
    ("sum", "+", "sum += VALUE;"),
    ("bits", "^", "bits ^= VALUE;"),
    ("most", "max", "most = most > VALUE ? most : VALUE;"),
    ("least", "min", "if (VALUE < least) least = VALUE;"),
    ("real", "+", "real += VALUE % 1024;"),
];

/// The functions `nestNUMBER` and `serialNUMBER`.
pub fn with_and_without_directives(result: &str, number: usize, lines: &[String]) -> String {
    let serial: Vec<_> = lines.iter().filter(|line| !line.starts_with('#')).cloned().collect();
    let function = |(name, lines): (&str, &[String])| {
        format!("\nstatic {result} {name}{number}(PARAMETERS) {{\n  {}\n}}\n", lines.join("\n  "))
    };
    [("nest", lines), ("serial", &serial)].map(function).concat()
}

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut text = format!("/* Generated from seed {seed}. */\n#include \"nests.h\"\n");
    let mut calls = String::new();
    for number in 0..NESTS_IN_A_FILE {
        let nest = Nest::new(&mut random);
        text += &with_and_without_directives("void", number, &nest.lines(&mut random));
        for _ in 0..3 {
            let [n, m, l] = nest.extents(&mut random);
            let overlap = if nest.is_asserted() || random.bool() {
                "APART".to_owned()
            } else {
                random.i32(-3..=3).to_string()
            };
            calls +=
                &format!("  COMPARE(nest{number}, serial{number}, {n}, {m}, {l}, {overlap});\n");
        }
    }
    text.replace("PARAMETERS", PARAMETERS) + &format!("\nint main(void) {{\n{calls}}}\n")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Construct {
    /// The directives assert that iterations are independent, so the generator must make them so.
    Parallel,
    /// The compiler has to find the dependences.
    Kernels,
    ParallelAuto,
    Serial,
}

struct Nest {
    construct: Construct,
    depth: usize,
    /// How many loops the first directive covers.
    collapsed: usize,
    /// The loops from the slowest-varying dimension of the arrays to the fastest.
    layout: Vec<usize>,
    reductions: Vec<(&'static str, &'static str, &'static str)>,
    /// Whether the innermost loop sums into a scalar that the loop around it stores.
    has_inner_sum: bool,
    has_outer_indices: bool,
}

pub fn one_in(random: &mut Rng, chances: u32) -> bool {
    random.u32(..chances) == 0
}

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

impl Nest {
    fn new(random: &mut Rng) -> Self {
        use Construct::*;
        let construct = pick(
            random,
            &[Parallel, Parallel, Parallel, Kernels, Kernels, Kernels, ParallelAuto, Serial],
        );
        let depth = random.usize(1..=3);
        let has_inner_sum = depth > 1 && one_in(random, 4);
        let mut layout: Vec<_> = (0..depth).collect();
        if one_in(random, 3) {
            random.shuffle(&mut layout);
        }
        let collapsible =
            if construct == Parallel { depth - usize::from(has_inner_sum) } else { 1 };
        Self {
            construct,
            depth,
            collapsed: random.usize(1..=collapsible),
            layout,
            reductions: REDUCTIONS.into_iter().filter(|_| one_in(random, 5)).collect(),
            has_inner_sum,
            has_outer_indices: construct == Kernels && one_in(random, 3),
        }
    }

    fn is_asserted(&self) -> bool {
        self.construct == Construct::Parallel
    }

    /// Sizes that leave ragged blocks, and now and then an empty loop. With their margins they fit
    /// the arrays.
    fn extents(&self, random: &mut Rng) -> [usize; 3] {
        let largest = [3000, 130, 24][self.depth - 1];
        [(); 3].map(
            |()| if one_in(random, 8) { random.usize(0..3) } else { random.usize(3..=largest) },
        )
    }

    fn lines(&self, random: &mut Rng) -> Vec<String> {
        let mut lines =
            vec!["(void)a, (void)b, (void)c, (void)m, (void)l, (void)totals;".to_owned()];
        for (name, ..) in &self.reductions {
            lines.push(format!(
                "{} {name} = totals->{name};",
                if *name == "real" { "double" } else { "unsigned" }
            ));
        }
        if self.has_outer_indices {
            lines.push(format!("int {};", INDICES[..self.depth].join(", ")));
        }
        let levels = self.levels(random);
        for (level, names) in levels.iter().enumerate() {
            let is_inner_sum = self.has_inner_sum && level + 1 == self.depth;
            if is_inner_sum {
                lines.push("unsigned inner = 7;".to_owned());
            }
            lines.extend(self.directive(level, names, is_inner_sum, random));
            lines.push(self.header(level, random) + " {");
        }
        if self.has_inner_sum {
            lines.push(format!("inner += {};", self.value(self.depth, random)));
            lines.push("}".to_owned());
            lines.push(format!("a[{}] = inner;", self.subscript(self.depth - 1, false, random)));
        }
        let around = self.depth - usize::from(self.has_inner_sum);
        for _ in usize::from(self.has_inner_sum)..random.usize(1..=2) {
            lines.push(self.assignment(around, random));
        }
        for (name, _, update) in &self.reductions {
            lines.push(format!("unsigned for_{name} = {};", self.value(around, random)));
            lines.push(update.replace("VALUE", &format!("for_{name}")));
        }
        lines.extend(vec!["}".to_owned(); around]);
        lines.extend(self.reductions.iter().map(|(name, ..)| format!("totals->{name} = {name};")));
        lines
    }

    /// The level clauses of each loop, which must go from gang to vector inwards.
    fn levels(&self, random: &mut Rng) -> Vec<&'static str> {
        let choices: &[&[&str]] = match self.depth - self.collapsed {
            _ if !self.is_asserted() || random.bool() => return vec![""; self.depth],
            0 => &[&["gang"], &["gang vector"], &["gang worker vector"]],
            1 => &[
                &["gang", "vector"],
                &["gang worker", "vector"],
                &["gang", "worker"],
                &["gang vector", "seq"],
            ],
            _ => &[
                &["gang", "worker", "vector"],
                &["gang", "seq", "vector"],
                &["gang", "vector", "seq"],
            ],
        };
        let mut levels = pick(random, choices).to_vec();
        levels.splice(1..1, vec![""; self.collapsed - 1]);
        levels
    }

    fn directive(
        &self,
        level: usize,
        levels: &str,
        is_inner_sum: bool,
        random: &mut Rng,
    ) -> Option<String> {
        let reductions: String = match is_inner_sum {
            true => " reduction(+: inner)".to_owned(),
            false => self
                .reductions
                .iter()
                .map(|(name, operator, _)| format!(" reduction({operator}: {name})"))
                .collect(),
        };
        if level > 0 {
            let is_marked = self.is_asserted()
                && level >= self.collapsed
                && (!levels.is_empty() || random.bool());
            return is_marked.then(|| format!("#pragma acc loop {levels}{reductions}"));
        }
        let mut clauses = match self.construct {
            Construct::Parallel => format!("parallel loop {levels}{reductions}"),
            Construct::ParallelAuto => format!("parallel loop auto{reductions}"),
            Construct::Serial => format!("serial loop{reductions}"),
            Construct::Kernels => pick(random, &["kernels", "kernels loop"]).to_owned(),
        };
        if self.collapsed > 1 {
            clauses += &format!(" collapse({})", self.collapsed);
        }
        if self.is_asserted() {
            for (clause, sizes) in [
                ("num_gangs", [1, 3, 50]),
                ("num_workers", [1, 2, 4]),
                ("vector_length", [32, 64, 128]),
            ] {
                if one_in(random, 4) {
                    clauses += &format!(" {clause}({})", pick(random, &sizes));
                }
            }
        }
        Some(format!("#pragma acc {clauses} present(a[0:SIZE], b[0:SIZE], c[0:SIZE])"))
    }

    /// A loop whose index stays within `0..extent`.
    fn header(&self, level: usize, random: &mut Rng) -> String {
        let (index, extent) = (INDICES[level], EXTENTS[level]);
        let kind =
            if self.has_outer_indices { "" } else { pick(random, &["int ", "int ", "long "]) };
        let is_triangular = level >= self.collapsed && one_in(random, 6);
        let first =
            if is_triangular { INDICES[level - 1] } else { pick(random, &["0", "0", "1", "2"]) };
        let step = pick(random, &[1, 1, 1, 2, 3]);
        match random.u32(..5) {
            0 => {
                format!("for ({kind}{index} = {extent} - 1; {index} >= {first}; {index} -= {step})")
            }
            1 => {
                format!("for ({kind}{index} = {first}; {index} <= {extent} - 2; {index} += {step})")
            }
            2 => format!(
                "for ({kind}{index} = {first}; {extent} > {index}; {index} = {index} + {step})"
            ),
            _ => format!("for ({kind}{index} = {first}; {index} < {extent}; {index}++)"),
        }
    }

    /// A flat index over the outer `loops`. Unless it `wanders`, each iteration has its own, and the
    /// same one every time.
    fn subscript(&self, loops: usize, wanders: bool, random: &mut Rng) -> String {
        let mut text = String::new();
        for &level in &self.layout {
            let shift = if wanders && one_in(random, 3) { random.u32(0..=2) } else { 1 };
            let term = match level >= loops || (wanders && one_in(random, 10)) {
                true => shift.to_string(),
                false => format!("{} + {shift}", INDICES[level]),
            };
            text = if text.is_empty() {
                term
            } else {
                format!("({text}) * ({} + 2) + {term}", EXTENTS[level])
            };
        }
        if wanders && one_in(random, 12) { format!("2 * ({text})") } else { text }
    }

    fn value(&self, loops: usize, random: &mut Rng) -> String {
        let mut text = format!("{}u", random.u32(1..100));
        for _ in 0..random.usize(1..=3) {
            let term = match random.u32(..8) {
                0 => format!("(unsigned){}", INDICES[random.usize(..loops)]),
                1 => format!("c[c[{}] % SIZE]", self.subscript(loops, true, random)),
                // Under an assertion, an inner sum's iterations all share one element of `a`.
                2..=4 if !(self.is_asserted() && self.has_inner_sum) => {
                    format!(
                        "{}[{}]",
                        pick(random, &["a", "b"]),
                        self.subscript(loops, !self.is_asserted(), random)
                    )
                }
                _ => format!("c[{}]", self.subscript(loops, true, random)),
            };
            text = format!("({text} {} {term})", pick(random, &["+", "-", "^", "* 3u +"]));
        }
        text
    }

    fn assignment(&self, loops: usize, random: &mut Rng) -> String {
        let array = pick(random, &["a", "a", "b"]);
        let subscript = self.subscript(loops, !self.is_asserted() && random.bool(), random);
        let statement = format!(
            "{array}[{subscript}] {} {};",
            pick(random, &["=", "=", "+="]),
            self.value(loops, random)
        );
        if one_in(random, 5) {
            format!("if ({} & 4) {statement}", self.value(loops, random))
        } else {
            statement
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_names_one_program() {
        assert_eq!(program(7), program(7));
        assert_ne!(program(7).replace("seed 7", "seed 8"), program(8));
    }
}
