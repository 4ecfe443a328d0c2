//! Calls that carry what the checker needs through inlining and simplification.
//!
//! To the rest of the compiler they are hints: they stay in place, and touch no memory.

use gangway_directives::diagnostic::Location;
use gangway_llvm::{Builder, Type, Value};

const PREFIX: &str = "gangway.hint.check.";
const FIXED_ARGUMENTS: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Of the access that follows: `number` is its size, `text` its name, `values` its subscripts.
    Read,
    Write,
    /// Of the call that follows: `number` is an argument, and `text` its name.
    Argument,
    /// Of a loop: `number` tells it from others, and `text` is its directive's file.
    Enter,
    Iterate,
    Leave,
    /// Of a scalar: `number` tells it from others, and `text` is its name. It starts anew.
    Fresh,
    Get,
    /// `values` holds the new value, if two writes of different ones are a race.
    Set,
    /// A CUDA thread leaves its kernel by a `return` statement.
    Return,
    /// The scalar that `text` names gets `values`, in a copy that the host will not see.
    Change,
    /// A region has ended. `text` is such a scalar's name and the region's file, `values` its address.
    Discard,
}

#[derive(Debug, Clone)]
pub struct Note {
    pub kind: Kind,
    pub number: i64,
    /// Bits of a probe's flags.
    pub flags: u32,
    /// A loop's line and column.
    pub position: [u32; 2],
    /// Integers of 64 bits.
    pub values: Vec<Value>,
    pub text: String,
}

pub fn is_note(instruction: Value) -> bool {
    instruction.callee_name().starts_with(PREFIX)
}

impl Note {
    pub fn new(kind: Kind, number: i64, text: &str) -> Self {
        Self { kind, number, flags: 0, position: [0; 2], values: Vec::new(), text: text.into() }
    }

    pub fn location(&self) -> Location {
        Location { file: self.text.clone(), line: self.position[0], column: self.position[1] }
    }

    pub fn emit(&self, b: &Builder) {
        let [line, column] = self.position.map(i64::from);
        let fixed: [_; FIXED_ARGUMENTS] =
            [self.kind as i64, self.number, self.flags.into(), line, column].map(Value::i64);
        let arguments = [&fixed, &self.values[..], &[b.module.string(&self.text)]].concat();
        let name = format!("{PREFIX}{}", self.values.len());
        let function = b.call_named(&name, Type::void(), &arguments).callee();
        let function = function.expect("the call is direct");
        function.set_hidden_effects();
        function.add_attributes(&["nomerge", "willreturn"]);
    }

    pub fn of(instruction: Value) -> Option<Self> {
        use Kind::*;
        let mut arguments = is_note(instruction).then(|| instruction.arguments())?;
        let text = arguments.pop()?.as_text().unwrap_or_default();
        let values = arguments.split_off(FIXED_ARGUMENTS);
        let fixed = |index: usize| arguments[index].as_int();
        Some(Self {
            kind: [
                Read, Write, Argument, Enter, Iterate, Leave, Fresh, Get, Set, Return, Change,
                Discard,
            ][fixed(0)? as usize],
            number: fixed(1)?,
            flags: fixed(2)? as u32,
            position: [fixed(3)? as u32, fixed(4)? as u32],
            values,
            text,
        })
    }
}
