//! What the compiler knows of the C library's functions.

/// Functions of `double`s whose results depend on their arguments alone, with `errno` aside.
pub const REAL: &[&str] = &[
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "copysign",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp10",
    "exp2",
    "expm1",
    "fabs",
    "fdim",
    "floor",
    "fma",
    "fmax",
    "fmin",
    "fmod",
    "hypot",
    "ilogb",
    "j0",
    "j1",
    "jn",
    "ldexp",
    "lgamma",
    "llrint",
    "llround",
    "log",
    "log10",
    "log1p",
    "log2",
    "logb",
    "lrint",
    "lround",
    "nearbyint",
    "nextafter",
    "pow",
    "remainder",
    "rint",
    "round",
    "scalbn",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "tgamma",
    "trunc",
    "y0",
    "y1",
    "yn",
];
const COMPLEX: &[&str] = &[
    "cabs", "carg", "cexp", "clog", "csqrt", "cpow", "csin", "ccos", "ctan", "csinh", "ccosh",
    "ctanh", "casin", "cacos", "catan", "casinh", "cacosh", "catanh",
];

/// Whether a name is one of `names`, or the `float` form of one.
pub fn is_among(names: &[&str], name: &str) -> bool {
    names.contains(&name) || name.strip_suffix('f').is_some_and(|double| names.contains(&double))
}

pub fn is_pure(name: &str) -> bool {
    is_among(REAL, name)
        || is_among(COMPLEX, name)
        || ["__muldc3", "__mulsc3", "__divdc3", "__divsc3", "abs", "labs", "llabs"].contains(&name)
}

/// Its answer depends on where it runs, so it is called on the device; it touches no memory.
pub const ON_DEVICE: &str = "acc_on_device";

/// What a user wrote that led to a call of a C++ library's function, and what to write instead.
pub fn explain_call(symbol: &str) -> Option<(&'static str, &'static str)> {
    let starts = |list: &str| list.split(' ').any(|start| symbol.starts_with(start));
    if starts("_ZNSo _ZStls _ZSt4endl _ZSt16__ostream_insert _ZNKSt5ctype _ZNSt9basic_ios") {
        Some(("a GPU cannot write to a C++ stream", "use 'printf'"))
    } else if starts("__cxa_guard_") {
        let hint = "make it 'constexpr', or drop 'static'";
        Some(("a GPU cannot initialise a static variable when it first reaches it", hint))
    } else {
        let is_output = ["fprintf", "fputs", "fputc", "fwrite", "fflush"].contains(&symbol);
        is_output.then_some(("a GPU cannot write to a file, or to 'stderr'", "use 'printf'"))
    }
}
