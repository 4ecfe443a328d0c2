//! Cuts a region into kernels. The host runs what is left: the arithmetic and the branches
//! between them, and sequential loops around parallel ones.

use crate::schedule::{Finder, Schedule, Tally};
use gangway_directives::diagnostic::Location;
use gangway_llvm::{Block, Opcode, Value};
use gangway_middle::analysis::{Analysis, Node, closure, has_no_effect, location_of, loops_among};
use gangway_middle::hint;
use gangway_middle::prepare::{Inputs, Origin};
use indexmap::IndexSet;

/// A loop with no directive and fewer iterations is not worth a launch for each outer iteration.
const LEAST_REPEATED_TRIP: i64 = 16;

/// One kernel's part of a region: a loop, some instructions of a block, both, or everything.
#[derive(Default)]
pub struct Segment {
    pub location: Location,
    pub is_whole_region: bool,
    pub root: Option<usize>,
    /// `None` if one thread runs it.
    pub schedule: Option<Schedule>,
    pub after_product: Option<Schedule>,
    /// The block that holds `tail`. After a loop, it is the loop's exit.
    pub block: Option<Block>,
    /// What one thread runs last.
    pub tail: Vec<Value>,
    /// The block's arithmetic that waits for the kernel.
    pub afterwards: Vec<Value>,
    /// All that the kernel runs.
    pub instructions: IndexSet<Value>,
    /// The edges that leave the loop.
    pub exits: Vec<(Block, Block)>,
    pub arguments: IndexSet<Value>,
    /// Values from outside that the kernel computes again from its arguments, in order.
    pub recomputed: IndexSet<Value>,
    /// What the host reads back.
    pub outputs: Vec<Value>,
}

fn needs_device(instruction: Value) -> bool {
    (instruction.may_read() || instruction.may_write())
        && !has_no_effect(instruction)
        && !hint::is_hint(instruction)
}

/// Whether a value is a shared variable or member, of which the device may have its own copy.
pub fn is_shared_field(analysis: &Analysis, value: Value) -> bool {
    let is_shared = |origin| matches!(origin, Origin::Field { shared: true, .. });
    analysis.inputs.of(value).is_some_and(|input| is_shared(input.origin) && !input.ty.is_pointer())
}

fn is_arithmetic(value: Value) -> bool {
    value.is_instruction()
        && !value.is_phi()
        && !value.is_alloca()
        && !needs_device(value)
        && Inputs::index_of(value).is_none()
}

/// The shared fields that a value is computed from.
pub fn shared_fields(analysis: &Analysis, value: Value) -> IndexSet<Value> {
    let mut sources =
        closure([value], |at| if is_arithmetic(at) { at.operands() } else { Vec::new() });
    sources.retain(|source| is_shared_field(analysis, *source));
    sources
}

struct Cutter<'a> {
    analysis: &'a Analysis,
    segments: Vec<Segment>,
}

impl Cutter<'_> {
    fn is_launched(&self, index: usize) -> bool {
        let found = &self.analysis.tree.loops[index];
        let may_assume = !self.analysis.is_fallback(index);
        let band = Finder { analysis: self.analysis, root: index, may_assume }.band(index);
        band.is_some_and(|band| {
            let trips = band
                .loops
                .iter()
                .map(|at| self.analysis.tree.counted(*at).trip.as_int())
                .product::<Option<i64>>();
            found.hint.is_some()
                || found.parent.is_none()
                || trips.is_none_or(|trips| trips >= LEAST_REPEATED_TRIP)
        })
    }

    fn holds_launch(&self, index: usize) -> bool {
        self.is_launched(index)
            || self.analysis.tree.loops[index].children().any(|child| self.holds_launch(child))
    }

    fn cut(&mut self, nodes: &[Node]) {
        let tree = &self.analysis.tree;
        for node in nodes {
            match *node {
                Node::Loop(index) if self.is_launched(index) => {
                    let find = if self.analysis.is_fallback(index) {
                        Schedule::safe
                    } else {
                        Schedule::best
                    };
                    self.add_loop(index, find(self.analysis, index))
                }
                Node::Loop(index) if self.holds_launch(index) => self.cut(&tree.loops[index].nodes),
                Node::Loop(index) if tree.instructions(index).into_iter().any(needs_device) => {
                    self.add_loop(index, None)
                }
                Node::Loop(_) => {}
                Node::Block(block) => self.add_block(block),
            }
        }
    }

    fn add_loop(&mut self, index: usize, schedule: Option<Schedule>) {
        let (tree, found) = (&self.analysis.tree, &self.analysis.tree.loops[index]);
        let edges = |from: Block| from.successors().into_iter().map(move |to| (from, to));
        let exits = tree
            .blocks_in_order(index)
            .into_iter()
            .flat_map(edges)
            .filter(|(_, to)| !found.blocks.contains(to));
        self.segments.push(Segment {
            location: found.hint.as_ref().map_or(&found.location, |hint| &hint.location).clone(),
            root: Some(index),
            schedule,
            instructions: tree.instructions(index).into_iter().collect(),
            exits: exits.collect::<IndexSet<_>>().into_iter().collect(),
            ..Segment::default()
        });
    }

    fn add_block(&mut self, block: Block) {
        let instructions = block.instructions();
        let Some(first) = instructions.iter().find(|at| needs_device(**at)) else { return };
        // The thread that finishes a reduction goes on to store it, which saves a launch.
        let leads_here = |segment: &Segment| {
            segment
                .schedule
                .as_ref()
                .is_some_and(|it| it.band.reduces() && it.band.parallel.arrays.is_empty())
                && segment.exits[0].1 == block
        };
        let position = self.segments.iter().position(leads_here).unwrap_or_else(|| {
            let location =
                location_of(*first).unwrap_or_else(|| self.analysis.info.location.clone());
            self.segments.push(Segment { location, ..Segment::default() });
            self.segments.len() - 1
        });
        let segment = &mut self.segments[position];
        let mut waiting = IndexSet::new();
        for instruction in instructions.into_iter().filter(|at| !at.is_terminator() && !at.is_phi())
        {
            let waits = |operand: &Value| {
                waiting.contains(operand) || segment.instructions.contains(operand)
            };
            if needs_device(instruction) || instruction.operands().iter().any(waits) {
                waiting.insert(instruction);
            }
        }
        let mut tail = IndexSet::new();
        for instruction in waiting.iter().rev() {
            if needs_device(*instruction)
                || instruction.users().iter().any(|user| tail.contains(user))
            {
                tail.insert(*instruction);
            }
        }
        (segment.tail, segment.afterwards) = waiting.into_iter().partition(|at| tail.contains(at));
        segment.instructions.extend(&segment.tail);
        segment.block = Some(block);
    }
}

impl Segment {
    /// The same for each of its schedules.
    pub fn tallies(&self) -> &[Tally] {
        self.schedule.as_ref().map_or(&[], |schedule| &schedule.tallies)
    }

    /// Makes a value from outside available to the kernel.
    fn require(&mut self, analysis: &Analysis, launched: &[usize], value: Value) {
        if !value.is_instruction()
            || self.instructions.contains(&value)
            || self.recomputed.contains(&value)
        {
            return;
        }
        let is_cheap = || {
            let is_slow = [Opcode::LLVMUDiv, Opcode::LLVMSDiv, Opcode::LLVMURem, Opcode::LLVMSRem]
                .iter()
                .any(|it| value.is(*it));
            let is_whole = |value: &Value| value.ty().is_int() || value.ty().is_pointer();
            let operands = if value.is_call() { value.arguments() } else { value.operands() };
            hint::is_hint(value)
                || (is_whole(&value)
                    && operands.iter().all(is_whole)
                    && (!is_slow || operands[1].is_constant()))
        };
        let is_in_kernel = launched.iter().any(|index| analysis.tree.loops[*index].defines(value));
        if is_arithmetic(value)
            && !is_in_kernel
            && (is_cheap() || !shared_fields(analysis, value).is_empty())
        {
            value
                .operands()
                .into_iter()
                .for_each(|operand| self.require(analysis, launched, operand));
            self.recomputed.insert(value);
        } else if !self.owns(analysis, value) {
            self.arguments.insert(value);
        }
    }

    /// Whether a value is a local variable that lives only in this kernel.
    pub fn owns(&self, analysis: &Analysis, value: Value) -> bool {
        let is_inside = |scope: &Option<usize>| {
            scope.zip(self.root).is_some_and(|(scope, root)| analysis.tree.encloses(root, scope))
        };
        analysis.scopes.get(&value).is_some_and(|scope| self.is_whole_region || is_inside(scope))
    }

    fn connect(&mut self, analysis: &Analysis, launched: &[usize]) {
        let mut needed: Vec<_> = self
            .instructions
            .iter()
            .filter(|at| !has_no_effect(**at) || !at.ty().is_void())
            .flat_map(|at| at.operands())
            .collect();
        for index in (0..analysis.tree.loops.len())
            .filter(|index| self.root.is_some_and(|root| analysis.tree.encloses(root, *index)))
        {
            if let Some(counted) = &analysis.tree.loops[index].counted {
                needed.extend(
                    counted.inductions.iter().map(|induction| induction.step).chain([counted.trip]),
                );
            }
        }
        needed.extend(
            self.schedule
                .iter()
                .flat_map(|schedule| &schedule.band.parallel.arrays)
                .map(|(hint, _)| *hint),
        );
        // Kernels compute addresses in their own way.
        let accesses = self.root.into_iter().flat_map(|root| analysis.accesses_in(root));
        needed.extend(
            accesses.flat_map(|it| analysis.symbols.values_in(&it.offset).chain([it.base])),
        );
        needed.into_iter().for_each(|value| self.require(analysis, launched, value));

        let is_used_outside =
            |value: &Value| value.users().iter().any(|user| !self.instructions.contains(user));
        let mut outputs: IndexSet<_> =
            self.instructions.iter().copied().filter(is_used_outside).collect();
        // Later kernels recompute addresses, so they need what those start from.
        if outputs.iter().any(|output| self.tail.contains(output)) {
            outputs.extend(self.tail.iter().filter(|at| !at.ty().is_void()));
        }
        self.outputs = outputs.into_iter().collect();
    }
}

/// `may_reorder` says whether sums that are no reductions may be regrouped.
pub fn cut(analysis: &Analysis, may_reorder: bool) -> Vec<Segment> {
    let mut cutter = Cutter { analysis, segments: Vec::new() };
    if loops_among(&analysis.tree.top).any(|index| cutter.holds_launch(index)) {
        cutter.cut(&analysis.tree.top);
    } else {
        let instructions = analysis
            .function
            .instructions()
            .into_iter()
            .filter(|at| Inputs::index_of(*at).is_none())
            .collect();
        let location = analysis.info.location.clone();
        cutter.segments.push(Segment {
            location,
            is_whole_region: true,
            instructions,
            ..Segment::default()
        });
    }
    let launched: Vec<_> = cutter.segments.iter().filter_map(|segment| segment.root).collect();
    for segment in &mut cutter.segments {
        segment.connect(analysis, &launched);
        segment.after_product =
            segment.schedule.as_ref().and_then(|it| it.after_product(analysis, may_reorder));
    }
    cutter.segments
}
