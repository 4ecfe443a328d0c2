//! Lowers the clauses of a compute construct, inside its statement.

use super::data;
use super::loops::Inherited;
use super::marked::{Marked, MarkedOperand};
use super::private::{self, Scope};
use super::variables::{self, root};
use crate::hint::{Hint, LoopHint};
use crate::records::OperandList;
use gangway_abi::{Action, operand_flags::TO_DEVICE};
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::marker::TypeCode;
use gangway_directives::unit::{Compute, ComputeKind, Levels, Role};
use gangway_llvm::{Block, Builder, Module, Type, Value};

/// A compute construct that the runtime has opened.
pub struct OpenCompute<'a> {
    pub marked: &'a Marked<'a>,
    pub model: &'a Compute,
    pub handle: Value,
    /// For each operand, the device's copy if it is a `firstprivate` array or record.
    pub copies: Vec<Option<Value>>,
    /// The program can tell how many gangs there are, so exactly that many run.
    counts_gangs: bool,
    written: Vec<bool>,
}

impl<'a> OpenCompute<'a> {
    pub fn open(module: &Module, marked: &'a Marked<'a>, model: &'a Compute) -> Self {
        let handle = data::open(module, marked, Action::Structured);
        let blocks = marked.statement();
        let b = Builder::before(module, marked.begin);
        let copy = |operand: &MarkedOperand| {
            let (element, several) = operand.element_type();
            (operand.model.role == Role::FirstPrivate && (several || element == TypeCode::Other))
                .then(|| {
                    let mut record = data::record(operand, Action::Temporary, TO_DEVICE);
                    record.holder = Value::null();
                    let device = OperandList::submit(&b, handle, &[record]).device(&b, 0);
                    device.set_name(&operand.model.text);
                    device
                })
        };
        let copies: Vec<_> = marked.operands.iter().map(copy).collect();
        let is_written = |(operand, copy): (_, &Option<_>)| {
            copy.is_some() && variables::may_be_written(operand, &blocks)
        };
        let written: Vec<_> = marked.operands.iter().zip(&copies).map(is_written).collect();
        let counts_gangs = model.kind == ComputeKind::Parallel
            && !model.num_gangs.is_empty()
            && (!model.combined || written.contains(&true));
        Self { marked, model, handle, copies, counts_gangs, written }
    }

    /// The operands that one of the region's outermost loop constructs takes on. With no number
    /// of gangs given, each of its iterations may count as a gang.
    pub fn inherited_by(&self, statement: &[Block]) -> Vec<Inherited<'a>> {
        let region = self.marked.statement();
        let takes = |(index, operand): &(usize, &MarkedOperand)| {
            let count = |blocks| variables::uses(root(operand.variable()), blocks).len();
            match operand.model.role {
                Role::Reduction(_) => {
                    count(statement) > 0 && !(self.counts_gangs && operand.element_type().1)
                }
                _ if self.counts_gangs => false,
                Role::Private => count(statement) == count(&region),
                Role::FirstPrivate => self.written[*index] && count(statement) == count(&region),
                _ => false,
            }
        };
        let taken = self.marked.operands.iter().enumerate().filter(takes);
        taken.map(|(index, operand)| Inherited { operand, source: self.copies[index] }).collect()
    }

    /// The code that the region's clauses cover, with an empty block added on each side.
    fn framed<'m>(&self, module: &'m Module) -> Scope<'m> {
        let mut blocks = self.marked.statement();
        let entry = blocks[0];
        blocks[0] = entry.start().split_before();
        let close = |end: &Value| {
            let block = end.block();
            end.split_before();
            block.terminator()
        };
        Scope {
            module,
            blocks,
            start: entry.terminator(),
            ends: self.marked.ends.iter().map(close).collect(),
        }
    }

    pub fn privatise(&self, module: &Module) -> Result<(), Diagnostic> {
        let gang = self.framed(module);
        let operands = || self.marked.operands.iter().enumerate();
        for (index, operand) in operands() {
            match (operand.model.role, self.copies[index]) {
                (Role::Private, _) => private::privatise(&gang, operand, gang.start, None)?,
                (_, copy @ Some(_)) if self.counts_gangs && self.written[index] => {
                    private::privatise(&gang, operand, gang.start, copy)?;
                }
                (_, Some(copy)) => {
                    variables::redirect(
                        &Builder::before(module, gang.start),
                        operand,
                        copy,
                        &gang.blocks,
                    );
                }
                (Role::Reduction(operator), _) if !operand.element_type().1 => {
                    private::reduce_once(&gang, operand, operator)?;
                }
                _ => {}
            }
        }
        if self.counts_gangs {
            self.repeat_for_each_gang(&self.framed(module));
            let all = self.framed(module);
            for (_, operand) in operands() {
                if let Role::Reduction(operator) = operand.model.role {
                    private::reduce_in_loop(&all, operand, operator, self.marked.site)?;
                }
            }
        }
        Ok(())
    }

    fn repeat_for_each_gang(&self, scope: &Scope) {
        let Some(end) = scope.ends.first() else { return };
        let (entry, latch) = (scope.start.block(), end.block());
        let after = latch.successors()[0];
        scope.start.erase();
        end.erase();
        let b = Builder::at_end(scope.module, entry);
        let along = |dimension| {
            b.max(
                self.marked.value_or(self.model.num_gangs.get(dimension).copied(), 1),
                Value::i64(1),
            )
        };
        let counts = [0, 1, 2].map(along);
        let total = b.mul(b.mul(counts[0], counts[1]), counts[2]);
        let [header, body, done] = ["gangs", "gang", "gangs.done"].map(|name| b.new_block(name));
        b.jump(header);
        b.go_to(header);
        let gang = b.phi(Type::i64());
        let hint = LoopHint {
            levels: Levels { gang: true, ..Levels::default() },
            over_gangs: true,
            ..LoopHint::independent(&self.marked.construct.location)
        };
        Hint::Loop(hint).emit(&b, &[]);
        b.branch(b.less(gang, total), body, done);
        b.go_to(body);
        Hint::Gang.emit(&b, &[gang, counts[0], counts[1], counts[2]]);
        b.jump(scope.blocks[0]);
        b.go_to(latch);
        gang.add_incoming(Value::i64(0), entry);
        gang.add_incoming(b.add_signed(gang, Value::i64(1)), latch);
        b.jump(header);
        b.go_to(done);
        b.jump(after);
    }
}
