//! Puts the later stages' messages, which are written for C, in Fortran's terms.

use gangway_directives::diagnostic::Diagnostic;

const PHRASES: [(&str, &str); 8] = [
    (
        "'#pragma omp declare target' around its declaration and its definition",
        "'!$omp declare target' in it, and in its interface",
    ),
    (
        "'#pragma acc routine' before its declaration and its definition",
        "'!$acc routine' in it, and in its interface",
    ),
    ("#pragma acc", "!$acc"),
    ("#pragma omp", "!$omp"),
    ("no 'long double'", "no reals of kind 10 or 16"),
    ("use 'double'", "use kind 8"),
    ("a function pointer or of a virtual function", "a procedure pointer or a polymorphic object"),
    (
        "call the function by name",
        "call the procedure by name, or make the binding 'non_overridable'",
    ),
];

pub fn reword(diagnostic: &mut Diagnostic) {
    for text in [Some(&mut diagnostic.message), diagnostic.hint.as_mut()].into_iter().flatten() {
        *text =
            PHRASES.iter().fold(std::mem::take(text), |text, (old, new)| text.replace(old, new));
    }
    let Some((name, rest)) =
        diagnostic.message.strip_prefix("'_FortranA").and_then(|it| it.split_once('\''))
    else {
        return;
    };
    let (what, hint) = if name.starts_with("io") {
        ("this I/O statement".to_owned(), "only 'print *' and 'write (*,*)' of scalars work there")
    } else {
        let operation =
            name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_').to_lowercase();
        (
            format!("this statement's '{operation}'"),
            "write it as a loop, or move it out of the region",
        )
    };
    // Each of its calls then gives the same message, which is printed once.
    diagnostic.location.column = 0;
    diagnostic.message = format!("{what}{rest}");
    diagnostic.hint = Some(hint.to_owned());
}
