//! Respells the host's directives that Flang cannot compile, where one that it can means the same.

use crate::fortran::construct::Rewriter;
use crate::fortran::text;
use gangway_directives::openmp;

/// These only allow or help an optimisation.
const HINTS: [&str; 2] = ["order", "affinity"];
const SIMD_HINTS: [&str; 4] = ["simdlen", "safelen", "aligned", "nontemporal"];

fn without_clauses(mut rest: &str, dropped: &[&str]) -> String {
    let mut kept = String::new();
    while let Some(first) = rest.chars().next() {
        let (word, after) = text::name(rest).unwrap_or(rest.split_at(first.len_utf8()));
        let after = text::group(after.trim_start()).map_or(after, |(_, after)| after);
        if dropped.contains(&word) {
            rest = after.trim_start_matches([' ', ',']);
            continue;
        }
        kept += &rest[..rest.len() - after.len()];
        rest = after;
    }
    kept.trim_end_matches([' ', ',']).to_owned()
}

fn respell(directive: &str) -> String {
    let name = openmp::name_of(directive.trim_start_matches("end ")).unwrap_or_default();
    let result = without_clauses(directive, &HINTS).replace("reduction(-", "reduction(+");
    match name.ends_with("taskloop simd")
        && !directive.contains("linear")
        && !directive.contains("simd:")
    {
        true => without_clauses(&result.replacen(" simd", "", 1), &SIMD_HINTS),
        false => result,
    }
}

impl Rewriter<'_> {
    pub(super) fn leave_to_flang(&mut self, at: usize) {
        let (written, new) = (&self.lines[at].text, respell(&self.lines[at].text));
        if new != *written {
            self.edits.replace(at, vec![format!("!$omp {new}")]);
        }
    }
}
