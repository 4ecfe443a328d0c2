//! Any text gets an answer.

use gangway_directives::diagnostic::Severity;
use gangway_frontend::c_family::{Language, MAX_NESTING, rewrite};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n#pragma acc parallel loop collapse(2)\n", "\n#pragma acc data copy(a[:n])\n",
    "\n#pragma acc atomic capture if(x)\n", "\n#pragma acc atomic\n", "\n#pragma acc routine seq\n",
    "\n#pragma acc declare create(x)\n", "\n#pragma acc cache(a)\n", "\n#pragma acc wait\n",
    "\n#pragma acc loop\n", "\n#pragma acc\n", "\n#pragma omp x\n", "\n#pragma unroll\n",
    "\n# 4294967295 \"\\\" 3\n", "\n#\n", "for (;;)", "if (x)", "else", "do", "while (x)", "switch (x)",
    "case", "default", "try", "catch", "goto", "break", "return", "static", "register", "operator",
    "struct", "namespace", "x", "x = x + x", ";", ";", ":", "=", "<", ">", "?", "[[x]]", "()", "é",
];

fn code() -> impl Strategy<Value = String> {
    let piece = proptest::sample::select(PIECES).prop_map(String::from);
    piece.prop_recursive(4, 64, 8, |inner| {
        let brackets =
            proptest::sample::select(&[("{", "}"), ("", ""), ("(", ")"), ("({", "})")][..]);
        (brackets, proptest::collection::vec(inner, 0..8))
            .prop_map(|((open, close), inside)| format!("{open}{}{close}", inside.join(" ")))
    })
}

/// The result, or else the first error.
fn outcome(text: &[u8], language: Language) -> Result<Vec<u8>, String> {
    let mut diagnostics = Vec::new();
    let rewritten = rewrite(text, language, false, &mut diagnostics);
    let error = diagnostics.into_iter().find(|found| found.severity == Severity::Error);
    assert_eq!(rewritten.is_none(), error.is_some());
    rewritten.map(|rewritten| rewritten.text).ok_or_else(|| error.unwrap().message)
}

proptest! {
    #![proptest_config(Config {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_directive_is_rewritten_or_refused(code in code(), in_function: bool, is_c: bool) {
        let text = if in_function { format!("void f() {{ {code} }}") } else { code };
        if let Ok(rewritten) = outcome(text.as_bytes(), if is_c { Language::C } else { Language::Cxx }) {
            prop_assert!(!String::from_utf8_lossy(&rewritten).contains("#pragma acc"));
        }
    }

    #[test]
    fn text_without_directives_is_unchanged(text in "[R\"'\\\\/*()<:%0e+.\n\r é]{0,24}") {
        prop_assert_eq!(outcome(text.as_bytes(), Language::Cxx), Ok(text.into_bytes()));
    }
}

#[test]
fn nesting_is_limited() {
    let nest = |depth: usize| {
        let regions = "#pragma acc data copy(x)\n".repeat(depth);
        outcome(format!("void f() {{\n{regions};}}").as_bytes(), Language::C)
    };
    assert!(nest(MAX_NESTING - 2).is_ok());
    assert_eq!(
        nest(100_000),
        Err(format!("code around a directive nests more than {MAX_NESTING} deep"))
    );
}

#[test]
fn long_chains_are_not_nesting() {
    let (branches, cases) = ("if (x) x++; else ".repeat(20_000), "case 1: ".repeat(20_000));
    let text = format!("void f() {{\n#pragma acc serial\n{branches} switch (x) {{ {cases}; }} }}");
    assert!(outcome(text.as_bytes(), Language::C).is_ok());
}
