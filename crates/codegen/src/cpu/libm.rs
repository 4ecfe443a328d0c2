//! Offers LLVM's vectoriser the forms of libm's functions that glibc has in `libmvec`.
//!
//! They are within four units in the last place, so only `-fast` allows them. `-fveclib` would give
//! them to the host's code too, and knows few of them.

use gangway_llvm::{Function, Module, Type, Value};

/// Those of glibc 2.35, each for `double` and for `float`.
const VECTORISED: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 \
    exp2 expm1 hypot log log10 log1p log2 pow sin sinh tan tanh";

/// The letter that the vector ABI has for each width of register.
const REGISTERS: [(u32, char); 3] = [(128, 'b'), (256, 'd'), (512, 'e')];

/// libm's name for what a call computes, if it has vector forms.
fn scalar_name(call: Value) -> Option<String> {
    let name = call.callee().filter(|callee| callee.is_declaration())?.name();
    let suffix = [(Type::f32(), "f"), (Type::f64(), "")].iter().find(|it| it.0 == call.ty())?.1;
    let stem = match name.strip_prefix("llvm.") {
        Some(intrinsic) => intrinsic.split('.').next()?,
        None => name.strip_suffix(suffix)?,
    };
    let is_known = VECTORISED.split_whitespace().any(|known| known == stem);
    (is_known && call.arguments().iter().all(|it| it.ty() == call.ty()))
        .then(|| format!("{stem}{suffix}"))
}

pub fn has_vector_forms(call: Value) -> bool {
    call.is_call() && scalar_name(call).is_some()
}

/// For a function whose registers have up to `bits`.
pub fn offer_vector_forms(module: &Module, function: Function, bits: u32) {
    for call in function.instructions().into_iter().filter(|at| at.is_call()) {
        let Some(name) = scalar_name(call) else { continue };
        let count = call.arguments().len();
        let offer = |(width, letter): &(u32, char)| {
            let lanes = width / call.ty().bits();
            let (shape, ty) = (format!("N{lanes}{}", "v".repeat(count)), call.ty().vector(lanes));
            let symbol = format!("_ZGV{letter}{shape}_{name}");
            if module.function(&symbol).is_none() {
                let form = module.declare(&symbol, Type::function(ty, &vec![ty; count]));
                form.add_attributes(&["nounwind"]);
                module.retain(*form);
            }
            format!("_ZGV_LLVM_{shape}_{}({symbol})", call.callee_name())
        };
        let forms: Vec<_> = REGISTERS.iter().filter(|it| it.0 <= bits).map(offer).collect();
        call.set_call_property("vector-function-abi-variant", &forms.join(","));
    }
}
