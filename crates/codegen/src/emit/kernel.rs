//! What every kernel has, whatever its device: parameters, a prologue, and a last thread's work.

use super::{Copier, Pass, Unchanged};
use crate::segment::{Segment, is_shared_field};
use gangway_abi::{PRIVATE_SLOT, RESERVED_SLOTS, SCRATCH_SLOT};
use gangway_llvm::{Builder, Function, Linkage, Module, Type, Value};
use gangway_middle::analysis::{Analysis, Node};

/// The argument that points to where the host reads the outputs.
pub const RESULTS_SLOT: usize = RESERVED_SLOTS;

fn words(ty: Type) -> usize {
    ty.size().div_ceil(8) as usize
}

/// Where a segment's outputs are in its results. The number of the exit taken comes first.
pub fn output_offsets(segment: &Segment) -> (Vec<usize>, usize) {
    let mut end = 16;
    let mut place = |output: &Value| {
        let offset = end;
        end += (output.ty().size() as usize).next_multiple_of(16);
        offset
    };
    (segment.outputs.iter().map(&mut place).collect(), end)
}

/// A value as 8-byte arguments.
pub fn encode(b: &Builder, value: Value) -> Vec<Value> {
    if value.ty().is_pointer() {
        return vec![value];
    }
    let memory = b.local(Type::i64().array(words(value.ty()) as u64)).aligned(64);
    b.store(value, memory);
    (0..words(value.ty())).map(|word| b.load(Type::i64(), b.field(memory, 8 * word))).collect()
}

fn decode(b: &Builder, ty: Type, parameters: &mut impl Iterator<Item = Value>) -> Value {
    if ty.is_pointer() {
        return parameters.next().expect("each argument has a parameter");
    }
    let memory = b.local(Type::i64().array(words(ty) as u64)).aligned(64);
    for (word, parameter) in parameters.take(words(ty)).enumerate() {
        b.store(parameter, b.field(memory, 8 * word));
    }
    b.load(ty, memory)
}

/// One kernel function under construction.
pub struct Kernel<'a> {
    pub analysis: &'a Analysis,
    pub segment: &'a Segment,
    pub function: Function,
    /// The number of parameters that come from the launch's arguments.
    pub slots: usize,
}

impl<'a> Kernel<'a> {
    /// `unaliased` arguments get the attributes that allow read-only caching and reordering.
    pub fn new(
        module: &Module,
        name: &str,
        analysis: &'a Analysis,
        segment: &'a Segment,
        unaliased: &[Value],
        more: &[Type],
    ) -> Self {
        let mut types = vec![Type::pointer(); RESULTS_SLOT + 1];
        let mut attributes = Vec::new();
        for argument in &segment.arguments {
            let is_own = |base: &Value| {
                let mut accesses =
                    analysis.accesses.all.iter().filter(|access| access.base == *base);
                // The tail runs in another thread, with no order that LLVM knows of.
                accesses.all(|access| !segment.tail.contains(&access.instruction))
            };
            let tail_is_apart = || {
                let mut in_tail = analysis
                    .accesses
                    .all
                    .iter()
                    .filter(|access| segment.tail.contains(&access.instruction));
                in_tail.all(|access| analysis.are_distinct(access.base, *argument))
                    && !analysis.accesses.opaque.iter().any(|call| segment.tail.contains(call))
            };
            if unaliased.contains(argument) && is_own(argument) && tail_is_apart() {
                attributes.push(types.len());
            }
            let ty = argument.ty();
            types.extend(if ty.is_pointer() { vec![ty] } else { vec![Type::i64(); words(ty)] });
            types.extend(is_shared_field(analysis, *argument).then(Type::pointer));
        }
        types.extend(segment.tallies().iter().map(|_| Type::i64()));
        let slots = types.len();
        types.extend(more);
        let function =
            module.add_function(name, Type::function(Type::void(), &types), Linkage::Internal);
        function.add_attributes(&["nounwind"]);
        attributes.into_iter().for_each(|index| function.add_parameter_attribute(index, "noalias"));
        function.append_block("entry");
        Self { analysis, segment, function, slots }
    }

    /// Keeps or drops the source lines that copied instructions brought with them.
    pub fn settle_lines(&self, keep: bool) {
        if keep { self.function.adopt_lines() } else { self.function.strip_debug_info() }
    }

    pub fn scratch(&self) -> Value {
        self.function.parameters()[SCRATCH_SLOT]
    }

    pub fn private_memory(&self) -> Value {
        self.function.parameters()[PRIVATE_SLOT]
    }

    /// For each tally, the bytes that are worth gathering: a multiple of 64.
    pub fn tally_bytes(&self) -> Vec<Value> {
        self.function.parameters()[self.slots - self.segment.tallies().len()..self.slots].to_vec()
    }

    /// The parameters that follow the launch's arguments.
    pub fn more(&self, index: usize) -> Value {
        self.function.parameters()[self.slots + index]
    }

    /// Gives the copier every value from outside the segment.
    pub fn prologue(&self, copier: &Copier) {
        let b = copier.b;
        let mut parameters = self.function.parameters().into_iter().skip(RESULTS_SLOT + 1);
        for argument in &self.segment.arguments {
            let mut value = decode(b, argument.ty(), &mut parameters);
            if is_shared_field(self.analysis, *argument) {
                let own_copy = decode(b, Type::pointer(), &mut parameters);
                value = b.choose(
                    b.is_nonzero(own_copy),
                    || vec![b.load(argument.ty(), own_copy)],
                    || vec![value],
                )[0];
            }
            copier.set(*argument, value);
        }
        self.recompute(copier, |_| true);
    }

    pub fn recompute(&self, copier: &Copier, wanted: impl Fn(Value) -> bool) {
        for value in self.segment.recomputed.iter().filter(|value| wanted(**value)) {
            copier.instruction(*value, &Unchanged);
        }
    }

    fn output(&self, b: &Builder, offset: usize, value: Value) {
        b.store(value, b.field(self.function.parameters()[RESULTS_SLOT], offset));
    }

    /// The segment's tail and outputs, once its loop's values are final.
    pub fn epilogue(&self, copier: &Copier) {
        for instruction in &self.segment.tail {
            copier.instruction(*instruction, &Unchanged);
        }
        for (output, offset) in self.segment.outputs.iter().zip(output_offsets(self.segment).0) {
            self.output(copier.b, offset, copier.get(*output));
        }
    }

    /// The whole segment, for one thread. Ends the function.
    pub fn sequential(&self, copier: &Copier) {
        let (b, segment) = (copier.b, self.segment);
        if segment.is_whole_region {
            return copier.function(&Unchanged);
        }
        if let Some(root) = segment.root {
            let (found, pass) = (&self.analysis.tree.loops[root], Pass::default());
            pass.leave(b, found.preheader, found.header);
            copier.nodes(&pass, &[Node::Loop(root)], &Unchanged);
            copier.finish(&pass);
            let done = b.new_block("left");
            for (number, (from, to)) in segment.exits.iter().enumerate() {
                b.go_to(b.new_block("exit"));
                let source = pass.source(*from, *to).expect("the edge was copied");
                source
                    .terminator()
                    .replace_operand(pass.start(b, *to).as_value(), b.block().as_value());
                if segment.exits.len() > 1 {
                    self.output(b, 0, Value::i64(number as i64));
                }
                b.jump(done);
            }
            for block in segment
                .exits
                .iter()
                .map(|(_, to)| pass.start(b, *to))
                .filter(|block| block.first().is_none())
                .collect::<indexmap::IndexSet<_>>()
            {
                Builder::at_end(b.module, block).unreachable();
            }
            // An output need not be computed on every way out, so it waits in a variable.
            b.go_to(done);
            for output in segment.outputs.iter().filter(|output| found.defines(**output)) {
                let value = copier.get(*output);
                if value.is_instruction() {
                    let variable = b.local(value.ty());
                    let after = if value.is_phi() {
                        value.block().start()
                    } else {
                        value.next().expect("it is no terminator")
                    };
                    Builder::before(b.module, after).store(value, variable);
                    copier.set(*output, b.load(value.ty(), variable));
                }
            }
        }
        self.epilogue(copier);
        b.finish();
    }
}
