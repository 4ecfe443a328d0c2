//! Inline PTX on the CPU. Its approximate arithmetic becomes exact; nothing else is understood.

use gangway_llvm::{Builder, Opcode, Type, Value};

/// One instruction, whose operands are numbered as in the assembly's text.
fn execute(b: &Builder, statement: &str, operands: &mut [Option<Value>]) -> Option<()> {
    let (instruction, list) = statement.split_once(char::is_whitespace)?;
    let mut words = instruction.split('.');
    let operation = words.next()?;
    let ty = match words.next_back()? {
        "f32" => Type::f32(),
        "f64" => Type::f64(),
        _ => return None,
    };
    words.all(|word| ["approx", "full", "rn", "ftz"].contains(&word)).then_some(())?;
    let number = |text: &str| text.trim().strip_prefix('$')?.parse::<usize>().ok();
    let (target, sources) = list.split_once(',')?;
    let source =
        |text: &str| match text.trim().strip_prefix("0f").or(text.trim().strip_prefix("0F")) {
            Some(bits) => Some(ty.real(f32::from_bits(u32::from_str_radix(bits, 16).ok()?).into())),
            None if text.contains('$') => operands.get(number(text)?)?.filter(|it| it.ty() == ty),
            None => Some(ty.real(text.trim().parse().ok()?)),
        };
    let sources = sources.split(',').map(source).collect::<Option<Vec<_>>>()?;
    let apply = |name: &str, x: Value| b.intrinsic(&format!("llvm.{name}"), &[ty], &[x]);
    let divide = |x, y| b.binary(Opcode::LLVMFDiv, x, y);
    *operands.get_mut(number(target)?)? = Some(match (operation, &sources[..]) {
        ("rsqrt", &[x]) => divide(ty.real(1.0), apply("sqrt", x)),
        ("rcp", &[x]) => divide(ty.real(1.0), x),
        ("div", &[x, y]) => divide(x, y),
        ("ex2", &[x]) => apply("exp2", x),
        ("lg2", &[x]) => apply("log2", x),
        ("sqrt" | "sin" | "cos" | "tanh", &[x]) => apply(operation, x),
        _ => return None,
    });
    Some(())
}

/// The value of a call of inline assembly; `None` if it is empty, and means the same on the CPU.
pub fn translate(b: &Builder, call: Value) -> Result<Option<Value>, String> {
    let (text, constraints) = call.called().assembly();
    let constraints: Vec<_> =
        constraints.split(',').filter(|it| !it.is_empty() && !it.starts_with('~')).collect();
    let blank = |letter: char| letter.is_whitespace() || "{}".contains(letter);
    let statements: Vec<_> =
        text.split(';').map(|it| it.trim_matches(blank)).filter(|it| !it.is_empty()).collect();
    if statements.is_empty() && constraints.is_empty() {
        return Ok(None);
    }
    let refusal = |statement: &str| {
        let instruction = statement.split_whitespace().next().unwrap_or_default();
        format!("the CPU cannot run the inline PTX '{instruction}'")
    };
    let outputs = constraints.iter().filter(|it| it.starts_with('=')).count();
    let mut operands = vec![None; outputs];
    for (constraint, input) in constraints[outputs..].iter().zip(call.arguments()) {
        // An input that is tied to an output is that output's first value.
        if let Some(output) = constraint.parse().ok().and_then(|at: usize| operands.get_mut(at)) {
            *output = Some(input);
        }
        operands.push(Some(input));
    }
    for statement in &statements {
        execute(b, statement, &mut operands).ok_or_else(|| refusal(statement))?;
    }
    let types = if outputs > 1 { call.ty().parts() } else { vec![call.ty(); outputs] };
    let results = types.iter().zip(operands).map(|(ty, value)| value.filter(|it| it.ty() == *ty));
    match results.collect::<Option<Vec<_>>>().ok_or_else(|| refusal(&text))?[..] {
        [only] => Ok(Some(only)),
        [] => Ok(Some(Value::null())),
        ref all => Ok(Some(
            (0..)
                .zip(all)
                .fold(call.ty().undefined(), |whole, (at, part)| b.insert(whole, at, *part)),
        )),
    }
}
