//! Finds what a GPU cannot run, before the back end would stop at it without saying where.

use super::{Target, libm};
use gangway_abi::entry::{self, acc_device};
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::diagnostic::is_system_header;
use gangway_llvm::{Builder, Function, Module, Opcode, Type, Value};
use gangway_middle::analysis::{Analysis, location_of};
use gangway_middle::prepare::{Inputs, program_variables};
use gangway_middle::{hint, library, routines};
use indexmap::{IndexMap, IndexSet};
use std::collections::HashSet;

/// The driver supplies these to kernels.
const IN_DRIVER: [&str; 3] = ["printf", "malloc", "free"];

/// A region's function and all that it calls, each with the call that first reaches it.
pub fn reached(start: Function) -> IndexMap<Function, Option<Value>> {
    let mut all = IndexMap::from([(start, None)]);
    let mut done = 0;
    while let Some((function, _)) = all.get_index(done) {
        done += 1;
        for call in function.instructions() {
            if let Some(callee) = call.callee().filter(|callee| !callee.is_declaration()) {
                all.entry(callee).or_insert(Some(call));
            }
        }
    }
    all
}

#[derive(Default)]
pub struct Legality {
    pub errors: Vec<Diagnostic>,
    /// Routines whose code is in other files.
    pub missing: IndexSet<String>,
    pub prints: bool,
}

fn is_too_wide(ty: Type) -> bool {
    ty.is_float() && ty.bits() > 64
}

/// What is wrong with an instruction, and what to do about it.
fn problem(
    instruction: Value,
    is_region: bool,
    provided: &HashSet<String>,
) -> Option<(String, &'static str)> {
    let operands = instruction.operands();
    if operands.iter().chain([&instruction]).any(|value| is_too_wide(value.ty())) {
        return Some((
            "a GPU has no 'long double'".into(),
            "use 'double', or build with --device=multicore",
        ));
    }
    if instruction.callee_name().starts_with("llvm.threadlocal") {
        return Some((
            "a GPU cannot use a thread-local variable".into(),
            "copy it to an ordinary variable before the region",
        ));
    }
    if instruction.is_alloca() && !is_region && !operands[0].is_constant() {
        return Some((
            "an array of run-time size in a recursive or very large routine is not supported"
                .into(),
            "give it a constant size",
        ));
    }
    if instruction.is(Opcode::LLVMVAArg) || instruction.callee_name().starts_with("llvm.va_start") {
        return Some((
            "a GPU cannot run a function with variable arguments".into(),
            "give the function fixed parameters",
        ));
    }
    if instruction.is_call() && instruction.callee().is_none() {
        return Some(match instruction.called().is_inline_assembly() {
            true => ("a GPU cannot run the host's assembly code".into(), "guard it with '#ifndef _OPENACC'"),
            false => ("calls through a function pointer or of a virtual function are not supported on a GPU".into(), "call the function by name"),
        });
    }
    let callee = instruction.callee().filter(|callee| callee.is_declaration())?;
    let name = callee.name();
    let is_known = (callee.is_intrinsic() && !name.starts_with("llvm.x86."))
        || hint::is_hint(instruction)
        || Inputs::index_of(instruction).is_some()
        || instruction.never_returns()
        || name == library::ON_DEVICE
        || IN_DRIVER.contains(&name.as_str())
        || provided.contains(&name)
        || libm::in_libdevice(&name).is_some();
    let hint = "if it is yours, put '#pragma acc routine' before its declaration and its definition; otherwise call it outside the region";
    (!is_known).then(|| match library::explain_call(&name) {
        Some((message, hint)) => (message.to_owned(), hint),
        None => (format!("'{}' cannot run on the device", callee.source_name()), hint),
    })
}

/// `provided` are the functions of the device library.
pub fn check(analysis: &Analysis, provided: &HashSet<String>) -> Legality {
    let mut found = Legality::default();
    let all = reached(analysis.function);
    let mut report = |function: Function, instruction: Value, (message, hint): (String, &str)| {
        let hint = match gangway_middle::openmp::is_target(analysis.function) {
            true => hint.replace("acc routine' before", "omp declare target' around"),
            false => hint.to_owned(),
        };
        let calls = std::iter::successors(all[&function], |call| all[&call.block().function()]);
        let places: Vec<_> =
            [instruction].into_iter().chain(calls).flat_map(Value::places).collect();
        // The place that the user can change is the innermost one outside the system's headers.
        let own = places
            .iter()
            .position(|place| !is_system_header(&place.file) && place.line > 0)
            .unwrap_or(0);
        let chain: Vec<_> = places
            .windows(2)
            .skip(own)
            .map(|pair| {
                format!("'{}' is called at {}:{}", pair[0].function, pair[1].file, pair[1].line)
            })
            .collect();
        let message =
            if chain.is_empty() { message } else { format!("{message} ({})", chain.join(", ")) };
        let location = places.get(own).map(|it| gangway_directives::diagnostic::Location {
            file: it.file.clone(),
            line: it.line,
            column: it.column,
        });
        let location = location
            .or_else(|| location_of(instruction))
            .unwrap_or_else(|| analysis.info.location.clone());
        if !found.errors.iter().any(|known| {
            known.message == message
                && (known.location.line == location.line || message.contains("long double"))
        }) {
            found.errors.push(Diagnostic::error(&location, message).with_hint(hint));
        }
    };
    for function in all.keys().copied() {
        let variables = program_variables(function);
        let mut instructions = function.instructions();
        instructions.sort_by_key(|instruction| instruction.places().is_empty());
        for instruction in instructions {
            found.prints |= ["printf", "puts", "putchar", "__assert_fail"]
                .contains(&instruction.callee_name().as_str());
            if let Some(callee) =
                instruction.callee().filter(|it| it.is_declaration() && routines::is_routine(*it))
            {
                if problem(instruction, true, provided).is_some() {
                    found.missing.insert(callee.name());
                }
            } else if let Some(problem) =
                problem(instruction, function == analysis.function, provided)
            {
                report(function, instruction, problem);
            } else if let Some(global) = instruction
                .operands()
                .into_iter()
                .find(|it| variables.contains(it) && !it.is_thread_local())
            {
                let message =
                    format!("using '{}' in a recursive routine is not supported", global.name());
                report(function, instruction, (message, "pass it as an argument"));
            }
        }
    }
    found
}

/// On a device, leaving the program or throwing is a fault of the kernel.
pub fn trap_instead_of_exiting(module: &Module, kernel: Function) {
    for call in kernel.instructions().into_iter().filter(|at| at.never_returns()) {
        let b = Builder::before(module, call);
        if call.callee_name() == "__assert_fail" {
            let format = module.string("%s:%u: %s: Assertion `%s' failed.\n");
            let [text, file, line, function] = [0, 1, 2, 3].map(|at| call.operand(at));
            let print = module
                .declare("dprintf", Type::variadic(Type::i32(), &[Type::i32(), Type::pointer()]));
            b.call(print, &[Value::i32(2), format, file, line, function, text]);
        }
        b.call_named(entry::EMULATOR_TRAP, Type::void(), &[]);
    }
}

/// Folds `acc_on_device` in a GPU's kernel.
pub fn answer_on_device(module: &Module, kernel: Function, target: Target) {
    let own: &[i32] = match target {
        Target::Nvptx => &[acc_device::NOT_HOST, acc_device::NVIDIA],
        Target::Emulator => &[acc_device::NOT_HOST, acc_device::NVIDIA, acc_device::EMULATOR],
    };
    for call in
        kernel.instructions().into_iter().filter(|at| at.callee_name() == library::ON_DEVICE)
    {
        let (b, asked) = (Builder::before(module, call), call.operand(0));
        let is_own = own.iter().fold(Value::bool(false), |any, kind| {
            b.or(any, b.equal(asked, asked.ty().constant((*kind).into())))
        });
        call.replace_and_erase(b.resize(is_own, call.ty(), false));
    }
}
