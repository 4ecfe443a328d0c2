//! Nothing catches an exception in a region, so a `throw` there is a failed assertion. The code
//! that would build the exception then need not run on a device.

use gangway_llvm::{Builder, Function, Module, Type, Value};

/// Begins a `throw`, before its operand is evaluated.
const ALLOCATE: &str = "__cxa_allocate_exception";

/// The first string that the exception is made of.
fn reason(allocation: Value) -> Option<String> {
    let blocks = allocation.block().reachable(|_| true);
    let later = blocks.into_iter().flat_map(|block| block.instructions());
    let own = later.skip_while(|at| *at != allocation).take_while(|at| !at.never_returns());
    own.flat_map(Value::operands).find_map(Value::as_text)
}

/// `function` is a region's own copy, whose calls no longer unwind.
pub fn fail_instead(module: &Module, function: Function) {
    let next = || function.instructions().into_iter().find(|at| at.callee_name() == ALLOCATE);
    while let Some(allocation) = next() {
        let reason = reason(allocation).map(|text| format!(": {text}")).unwrap_or_default();
        let place = allocation.places().into_iter().next();
        let (file, line) = place.map_or((String::new(), 0), |it| (it.file, it.line));
        let arguments = [
            module.string(&format!("a region throws no exception{reason}")),
            module.string(&file),
            Value::i32(line.into()),
            module.string(&function.source_name()),
        ];
        let failure = Builder::before(module, allocation).call_named(
            "__assert_fail",
            Type::void(),
            &arguments,
        );
        failure.callee().inspect(|callee| callee.add_attributes(&["noreturn"]));
        allocation.split_before();
        let jump = failure.block().terminator();
        Builder::before(module, jump).unreachable();
        jump.erase();
        function.remove_unreachable_blocks();
    }
}
