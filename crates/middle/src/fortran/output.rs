//! `print *` and `stop` on a device, where Flang's library is not.

use crate::library::ON_DEVICE;
use gangway_abi::entry::acc_device;
use gangway_llvm::{Builder, Module, Opcode, Type, Value};

const BEGIN: &str = "_FortranAioBeginExternalListOutput";
const STANDARD_OUTPUT: i64 = 6;
const STOPS: [&str; 3] =
    ["_FortranAStopStatement", "_FortranAStopStatementText", "_FortranAReportFatalUserError"];
/// A GPU's `printf` takes no more.
const MOST_ARGUMENTS: usize = 32;

pub fn is_output(instruction: Value) -> bool {
    let name = instruction.callee_name();
    name == BEGIN || STOPS.contains(&name.as_str())
}

fn printf(b: &Builder, format: Value, arguments: &[Value]) {
    let function =
        b.module.declare("printf", Type::variadic_function(Type::i32(), &[Type::pointer()]));
    b.call(function, &[&[format], arguments].concat());
}

fn constant_text(address: Value, length: Value) -> Option<String> {
    let text = address
        .as_text()
        .filter(|text| address.is_read_only() && Some(text.len() as i64) == length.as_int())?;
    Some(text.replace('%', "%%"))
}

/// One `printf` for a whole statement, so that threads do not mix their lines.
fn print(module: &Module, begin: Value) -> Option<()> {
    let calls: Vec<_> = begin
        .block()
        .instructions()
        .into_iter()
        .filter(|at| at.operands().contains(&begin))
        .collect();
    let (end, items) = calls.split_last()?;
    let is_simple = begin.operand(0).as_int() == Some(STANDARD_OUTPUT)
        && calls.len() == begin.users().len()
        && calls.iter().all(|call| !call.is_used());
    let b = Some(Builder::before(module, *end)).filter(|_| is_simple)?;
    let (mut format, mut arguments) = (String::new(), Vec::new());
    for item in items {
        let values = item.arguments().split_off(1);
        let real = if values.first()?.ty() == Type::f32() { "%.9g" } else { "%.17g" };
        let wide = |value: &Value| b.cast(Opcode::LLVMFPExt, *value, Type::f64());
        let (text, used) = match item.callee_name().strip_prefix("_FortranAioOutput")? {
            "Integer8" | "Integer16" | "Integer32" | "Integer64" => {
                ("%lld".into(), vec![b.resize(values[0], Type::i64(), true)])
            }
            "Real32" | "Real64" => (real.into(), values.iter().map(wide).collect()),
            "Complex32" | "Complex64" => {
                (format!("({real},{real})"), values.iter().map(wide).collect())
            }
            "Logical" => (
                "%c".into(),
                vec![b.select(values[0], Value::i32(b'T'.into()), Value::i32(b'F'.into()))],
            ),
            "Ascii" => (constant_text(values[0], values[1])?, Vec::new()),
            _ => return None,
        };
        format += &format!(" {text}");
        arguments.extend(used);
    }
    (arguments.len() <= MOST_ARGUMENTS)
        .then(|| printf(&b, module.string(&(format + "\n")), &arguments))?;
    calls.into_iter().chain([begin]).for_each(Value::erase);
    Some(())
}

/// A GPU traps at a call that never returns. The library's own message is then never printed.
fn stop(module: &Module, call: Value) {
    call.callee().into_iter().for_each(|function| function.add_attributes(&["noreturn"]));
    let b = Builder::before(module, call);
    let (text, arguments) = match call.operand(0) {
        code if code.ty().is_int() => ("%d".to_owned(), vec![code]),
        text => (text.as_text().unwrap_or_default().replace('%', "%%"), Vec::new()),
    };
    let on_gpu = b.is_nonzero(b.call_named(
        ON_DEVICE,
        Type::i32(),
        &[Value::i32(acc_device::NVIDIA.into())],
    ));
    printf(
        &b,
        b.select(on_gpu, module.string(&format!("STOP {text}\n")), module.string("")),
        &arguments,
    );
}

/// Other I/O stays as it is, which only a CPU can run.
pub fn convert(module: &Module, instructions: &[Value]) {
    let found: Vec<_> = instructions.iter().copied().filter(|at| is_output(*at)).collect();
    for call in found {
        if call.callee_name() == BEGIN {
            print(module, call);
        } else {
            stop(module, call);
        }
    }
}

/// Keeps a region's lines in order with the program's, which has a buffer of its own.
pub fn flush_around(module: &Module, begin: Value, end: Option<Value>) {
    Builder::before(module, begin).call_named(
        "_FortranAFlush",
        Type::void(),
        &[Value::i32(STANDARD_OUTPUT)],
    );
    end.map(|end| Builder::after(module, end).call_named("fflush", Type::i32(), &[Value::null()]));
}
