//! A region's control function: the region's own code on the host, with launches in place of
//! its segments.

mod estimate;
mod evaluate;
mod guard;
mod inputs;
mod launch;
mod product;
mod suits;

pub use evaluate::{Evaluator, Hull};

use crate::emit::{Copier, Pass, Rules, Unchanged, private};
use crate::plan::Plan;
use crate::schedule::Schedule;
use crate::segment::{Segment, shared_fields};
use gangway_abi::{Action, entry};
use gangway_directives::diagnostic::Diagnostic;
use gangway_llvm::{Block, Builder, Function, Module, Type, Value};
use gangway_middle::analysis::{Analysis, has_no_effect, location_of, variable_name};
use gangway_middle::hint::{self, Hint};
use gangway_middle::prepare::Inputs;
use gangway_middle::records::{OperandList, OperandRecord};
use indexmap::IndexSet;
use inputs::{Known, Prologue};
use std::collections::HashMap;

struct Host<'a> {
    construct: Value,
    segments: &'a [Segment],
    plans: &'a [Plan],
    known: HashMap<Value, Known>,
    /// The iteration that each of the host's loops is in.
    counters: HashMap<usize, Value>,
    /// The block after the prologue, which runs once.
    ready: Block,
}

fn is_on_host(segments: &[Segment], instruction: Value) -> bool {
    segments.iter().all(|segment| !segment.instructions.contains(&instruction))
}

fn privates(analysis: &Analysis, segment: &Segment) -> Vec<private::Private> {
    private::privates(analysis, segment, segment.schedule.as_ref(), false)
}

/// Refuses private arrays whose sizes only a kernel knows.
pub fn check_sizes(analysis: &Analysis, segments: &[Segment]) -> Vec<Diagnostic> {
    let all = segments.iter().flat_map(|segment| privates(analysis, segment));
    let unknown = all.filter(|private| !private.is_sized_ahead()).map(|private| private.value);
    let report = |local: Value| {
        let location = location_of(local).unwrap_or_else(|| analysis.info.location.clone());
        let name = Some(variable_name(local))
            .filter(|name| !name.starts_with("vla"))
            .map_or("this array".into(), |name| format!("'{name}'"));
        Diagnostic::error(
            &location,
            format!("the size of {name} must be known before its loop starts"),
        )
        .with_hint("give it the largest size that any iteration needs")
    };
    unknown.map(report).collect()
}

/// The shared fields that the host must have exactly, and not only for an estimate.
fn exact_fields(analysis: &Analysis, segments: &[Segment]) -> IndexSet<Value> {
    let decides = |at: &Value| {
        let is_harmless = at.can_speculate()
            || hint::is_hint(*at)
            || has_no_effect(*at)
            || analysis.follows_from_inputs(*at)
                && at.operands().get(1).is_some_and(|it| it.is_call());
        is_on_host(segments, *at)
            && Inputs::index_of(*at).is_none()
            && (at.is_phi() || !is_harmless)
    };
    let mut values: Vec<_> = analysis
        .function
        .instructions()
        .into_iter()
        .filter(decides)
        .flat_map(Value::operands)
        .collect();
    for segment in segments {
        values.extend(privates(analysis, segment).into_iter().map(|private| private.count));
        if let Some(Schedule { band, product: Some(product), .. }) = &segment.after_product {
            values.extend(product::needed_values(analysis, band, product));
        }
        for assumption in segment.schedule.iter().flat_map(|schedule| &schedule.assumptions) {
            values.extend(assumption.sizes().flat_map(|size| analysis.symbols.values_in(size)));
        }
    }
    values.into_iter().flat_map(|value| shared_fields(analysis, value)).collect()
}

pub fn define(
    module: &Module,
    function: Function,
    analysis: &Analysis,
    segments: &[Segment],
    plans: &[Plan],
    diagnostics: &mut Vec<Diagnostic>,
) {
    let b = Builder::at_end(module, function.append_block("entry"));
    let (copier, construct) = (Copier::new(&b, analysis), function.parameters()[0]);
    let exact = exact_fields(analysis, segments);
    let known = Prologue { b: &b, analysis, construct, exact: &exact, diagnostics }.run(&copier);
    let loops = analysis.tree.loops.iter().enumerate();
    let counters = loops
        .filter(|(_, found)| is_on_host(segments, found.header.terminator()))
        .map(|(index, _)| (index, b.local(Type::i64())));
    let host =
        Host { construct, segments, plans, known, counters: counters.collect(), ready: b.block() };
    let body = b.new_block("region");
    b.jump(body);
    b.go_to(body);
    if segments.first().is_some_and(|segment| segment.is_whole_region) {
        host.launch(&copier, 0);
        b.finish();
    } else {
        copier.function(&host);
    }
    function.strip_debug_info();
    function.add_attributes(&["optsize", "noinline"]);
}

impl Host<'_> {
    fn before_terminator(&self, copier: &Copier, block: Block) {
        let (b, tree) = (copier.b, &copier.analysis.tree);
        if let Some(position) =
            self.segments.iter().position(|segment| segment.block == Some(block))
        {
            self.launch(copier, position);
            for instruction in &self.segments[position].afterwards {
                self.host_instruction(copier, *instruction);
            }
        }
        let mut counters: Vec<_> = self.counters.iter().collect();
        counters.sort_by_key(|(index, _)| **index);
        for (index, counter) in counters {
            if tree.loops[*index].preheader == block {
                b.store(Value::i64(0), *counter);
            } else if tree.loops[*index]
                .counted
                .as_ref()
                .is_some_and(|counted| counted.latch == block)
            {
                b.store(b.add(b.load(Type::i64(), *counter), Value::i64(1)), *counter);
            }
        }
    }

    /// A variable that outlives a kernel gets device memory.
    fn host_instruction(&self, copier: &Copier, instruction: Value) {
        let b = copier.b;
        if matches!(Hint::of(instruction), Some(Hint::ByDevice)) {
            let on_cpu = b.call_named(entry::IS_ON_CPU, Type::i64(), &[self.construct]);
            let [gpu, cpu] = [0, 1].map(|index| copier.get(instruction.operand(index)));
            copier.set(instruction, b.select(b.is_nonzero(on_cpu), cpu, gpu));
        } else if !instruction.is_alloca() {
            copier.instruction(instruction, &Unchanged);
        } else if self.segments.iter().any(|segment| segment.arguments.contains(&instruction)) {
            let count = b.resize(copier.get(instruction.operand(0)), Type::i64(), false);
            let bytes = b.mul(count, Value::i64(instruction.allocated_type().size() as i64));
            let record = OperandRecord::whole(
                &variable_name(instruction),
                Value::null(),
                bytes,
                Action::Temporary,
                0,
            );
            copier.set(instruction, OperandList::submit(b, self.construct, &[record]).device(b, 0));
        }
    }
}

impl Rules for Host<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        if instruction.is_terminator() {
            self.before_terminator(copier, instruction.block());
            return false;
        }
        let waits = self.segments.iter().any(|segment| segment.afterwards.contains(&instruction));
        if !waits && is_on_host(self.segments, instruction) {
            self.host_instruction(copier, instruction);
        }
        true
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        let Some(position) = self.segments.iter().position(|segment| segment.root == Some(index))
        else {
            return false;
        };
        let (b, segment) = (copier.b, &self.segments[position]);
        // With a tail, the launch waits for the arithmetic of the block that holds it.
        let taken = if segment.block.is_none() { self.launch(copier, position) } else { None };
        for (number, (from, to)) in segment.exits.iter().enumerate() {
            match taken.filter(|_| number + 1 < segment.exits.len()) {
                Some(taken) => {
                    let (this, other) = (b.new_block("exit"), b.new_block("other"));
                    b.branch(b.equal(taken, Value::i64(number as i64)), this, other);
                    b.go_to(this);
                    pass.leave(b, *from, *to);
                    b.go_to(other);
                }
                None => pass.leave(b, *from, *to),
            }
        }
        if segment.exits.is_empty() {
            b.finish();
        }
        true
    }
}
