//! Splits a large band into its interior, which has no tests for edges, and its edges.
//!
//! The interior then vectorises on a CPU, and gets a stencil's schedules on a GPU.

use super::interior::{self, DEEPEST_EDGE, Interior, Limits, Outcome};
use super::nests::{self, WithHints, Writer};
use crate::emit::{self, Copier, Rules};
use crate::schedule::{Finder, jam};
use gangway_directives::unit::Order;
use gangway_llvm::{Block, Builder, IntPredicate, Linkage, Opcode, Type, Value};
use gangway_middle::analysis::{Analysis, Counted, Induction, Loop, Meaning, Polynomial};
use gangway_middle::hint::{Hint, LoopHint};
use gangway_middle::prepare;

/// The instructions of a nest that pay for a second launch, on a GPU and on a CPU.
const LEAST_WORK: [i64; 2] = [1 << 28, 1 << 17];
/// Where an iteration stores more for each test that it saves, a GPU waits only for its memory.
const MOST_BYTES: i64 = 4;
/// A loop with fewer iterations is mostly edge.
const SHORTEST: i64 = 16;

pub struct Split {
    pub interior: Interior,
    /// About the instructions of an iteration.
    size: i64,
}

/// Whether an induction steps by one, and the language rules out that it overflows.
fn never_wraps(counted: &Counted, induction: &Induction) -> bool {
    let is_exact = |next: Value| {
        (next.is(Opcode::LLVMAdd) || next.is(Opcode::LLVMSub))
            && next.operand(0) == induction.phi
            && next.never_wraps(true)
    };
    induction.step.as_int().is_some_and(|step| step.abs() == 1)
        && induction.phi.incoming_from(counted.latch).is_some_and(is_exact)
}

/// How a loop's index compares with each value that it takes later. `None` if it may wrap around.
fn predicate(found: &Loop) -> Option<IntPredicate> {
    use IntPredicate::*;
    let (counted, test) = (found.counted.as_ref()?, found.header.condition()?);
    let tested = &counted.inductions[0];
    let is_bounded = test.is(Opcode::LLVMICmp)
        && test.operands().contains(&tested.phi)
        && ![LLVMIntEQ, LLVMIntNE].contains(&test.int_predicate());
    let signed = never_wraps(counted, tested) || counted.span.filter(|_| is_bounded)?.signed;
    tested.phi.ty().is_int().then_some(match (signed, tested.step.as_int()? > 0) {
        (true, true) => LLVMIntSLT,
        (false, true) => LLVMIntULT,
        (true, false) => LLVMIntSGT,
        (false, false) => LLVMIntUGT,
    })
}

pub fn of_nest(analysis: &mut Analysis, root: usize) -> Option<Split> {
    let band = Finder { analysis, root, may_assume: true }.band(root)?;
    let is_long = |index: &usize| {
        let counted = analysis.tree.counted(*index);
        nests::is_rectangular(analysis, root, *index)
            && predicate(&analysis.tree.loops[*index]).is_some()
            && counted.trip.as_int().is_none_or(|trip| trip >= SHORTEST)
    };
    let loops = band.loops.len();
    (loops <= 3 && band.loops.iter().all(is_long) && nests::can_copy(analysis, root))
        .then_some(())?;
    let interior = interior::find(analysis, &band)?;
    let size = jam::size(analysis, &band) as i64 * if band.has_loops(analysis) { 16 } else { 1 };
    let is_known = interior.assumptions.iter().all(|it| nests::is_testable(analysis, root, it));
    is_known.then_some(Split { interior, size })
}

/// Gives the instructions that the interior settles their outcomes.
struct Settled<'a>(&'a Interior);

impl Rules for Settled<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let (b, operand) = (copier.b, |index| copier.get(instruction.operand(index)));
        let value = match self.0.outcomes.get(&instruction) {
            None => return WithHints(&self.0.loops).instruction(copier, instruction),
            Some(Outcome::Truth(truth)) => Value::bool(*truth),
            Some(Outcome::Same(other)) => copier.get(*other),
            Some(Outcome::Quotient(times)) => {
                (0..*times).fold(operand(0), |left, _| b.sub_signed(left, operand(1)))
            }
        };
        copier.set(instruction, value);
        true
    }
}

impl Split {
    /// For each loop, the number of the interior's first iteration and of the one after its last.
    fn ranges(&self, b: &Builder, analysis: &Analysis) -> Vec<[Value; 2]> {
        let value = |(rest, constant): (&Polynomial, &i64), more: i64| {
            let find = |it| if let Meaning::Value { value, .. } = it { Some(value) } else { None };
            emit::evaluate(b, analysis, &(rest + &(constant + more).into()), find)
                .expect("it has no counters")
        };
        let range = |Limits { least, most }: &Limits| {
            let first = least.iter().map(|it| value(it, 0)).reduce(|all, more| b.max(all, more));
            let end = most.iter().map(|it| value(it, 1)).reduce(|all, more| b.min(all, more));
            [first, end].map(|it| it.expect("a loop has its own limits"))
        };
        self.interior.limits.iter().map(range).collect()
    }

    fn trips(&self, analysis: &Analysis) -> Vec<Value> {
        self.interior.loops.iter().map(|index| analysis.tree.counted(*index).trip).collect()
    }

    /// Whether the band is large, and at least half of each loop is in the interior.
    pub fn pays(&self, b: &Builder, analysis: &Analysis) -> Value {
        let trips = self.trips(analysis);
        let work = trips.iter().fold(Value::i64(self.size), |all, trip| b.mul(all, *trip));
        let is_most = |([first, end], trip): ([Value; 2], Value)| {
            let is_inside = b.and(b.less(first, end), b.at_most(end, trip));
            b.and(is_inside, b.at_most(b.lshr(trip, Value::i64(1)), b.sub(end, first)))
        };
        let all = self.ranges(b, analysis).into_iter().zip(trips).map(is_most);
        let stores = analysis.accesses_in(self.interior.loops[0]).filter(|it| it.writes);
        let bytes: i64 = stores.filter_map(|it| it.bytes.as_ref()?.as_constant()).sum();
        let [on_gpu, on_cpu] = LEAST_WORK;
        let helps_gpu = bytes <= MOST_BYTES * self.interior.outcomes.len() as i64;
        let least = [if helps_gpu { on_gpu } else { i64::MAX }, on_cpu];
        let least = Hint::ByDevice.emit(b, &least.map(Value::i64));
        b.freeze(all.fold(b.at_most(least, work), |all, more| b.and(all, more)))
    }

    /// Calls a function that holds the iteration, since only a whole function can be simplified.
    fn write_iteration(&self, writer: &Writer) -> Value {
        let (module, analysis, loops) = (writer.b.module, writer.analysis, &self.interior.loops);
        let inductions = loops.iter().flat_map(|index| &analysis.tree.counted(*index).inductions);
        let (old, new): (Vec<_>, Vec<_>) = nests::outside_values(analysis, loops[0])
            .into_iter()
            .map(|value| (value, value))
            .chain(inductions.map(|it| (it.phi, writer.copies[&it.phi])))
            .unzip();
        let ty = Type::function(Type::void(), &old.iter().map(|it| it.ty()).collect::<Vec<_>>());
        let function = module.add_function("gangway.interior", ty, Linkage::Internal);
        let b = Builder::at_end(module, function.append_block("entry"));
        let copier = Copier::new(&b, analysis);
        old.iter().zip(function.parameters()).for_each(|(old, own)| copier.set(*old, own));
        let at = |_, induction: &Induction| copier.get(induction.phi);
        copier.iteration(loops, &at, &Settled(&self.interior));
        b.finish();
        prepare::simplify(function);
        writer.b.call(function, &new)
    }

    /// The loops that `ranges` are left for. Returns the call of their iteration.
    fn write_interior(&self, writer: &mut Writer, ranges: &[[Value; 2]]) -> Value {
        let Some((range, rest)) = ranges.split_first() else { return self.write_iteration(writer) };
        let index = self.interior.loops[self.interior.loops.len() - ranges.len()];
        let (b, analysis, before) = (writer.b, writer.analysis, writer.b.block());
        let (found, counted) = (&analysis.tree.loops[index], analysis.tree.counted(index));
        let at = |induction: &Induction, number: Value| match number.as_int() {
            // The next analysis then still knows where the loop starts.
            Some(0..=DEEPEST_EDGE) if never_wraps(counted, induction) => {
                let times = b.resize(number, induction.step.ty(), false);
                b.add_signed(induction.start, b.mul(times, induction.step))
            }
            _ => induction.at(b, induction.start, induction.step, number),
        };
        let starts: Vec<_> = counted.inductions.iter().map(|it| at(it, range[0])).collect();
        let (tested, mut call) = (&counted.inductions[0], None);
        let end = at(tested, range[1]);
        writer.repeat(index, false, None, |writer, _| {
            call = Some(self.write_interior(writer, rest));
            None
        });
        for (induction, start) in counted.inductions.iter().zip(starts) {
            writer.copies[&induction.phi].set_operand(0, start);
        }

        let header = before.successors()[0];
        let (old_test, in_header) =
            (header.terminator(), Builder::before(b.module, header.terminator()));
        let stated = found.hint.clone().unwrap_or_else(|| LoopHint::independent(&found.location));
        Hint::Loop(LoopHint { order: Order::Independent, is_interior: true, ..stated })
            .emit(&in_header, &[]);
        let predicate = predicate(found).expect("a loop that is split has one");
        let goes_on = in_header.compare(predicate, writer.copies[&tested.phi], end);
        let body = header.successors().into_iter().find(|it| *it != b.block());
        in_header.branch(goes_on, body.expect("it has a body"), b.block());
        old_test.erase();
        call.expect("the body was written")
    }

    /// One loop over the slabs at both ends of each loop in turn. Returns its header.
    fn write_edges(&self, b: &Builder, analysis: &Analysis, ranges: &[[Value; 2]]) -> Block {
        let (loops, trips, zero) = (&self.interior.loops, self.trips(analysis), Value::i64(0));
        let lengths: Vec<_> = ranges.iter().map(|[first, end]| b.sub(*end, *first)).collect();
        let sides = |slab: usize| -> Vec<_> {
            let own = b.sub(trips[slab], lengths[slab]);
            [&lengths[..slab], &[own], &trips[slab + 1..]].concat()
        };
        let mut starts = vec![zero];
        for slab in 0..loops.len() {
            let size = sides(slab).into_iter().fold(Value::i64(1), |all, side| b.mul(all, side));
            starts.push(b.add(starts[slab], size));
        }
        let (before, all_sides): (_, Vec<_>) = (b.block(), (0..loops.len()).map(sides).collect());
        b.count([zero, starts[loops.len()], Value::i64(1)], &[], |number, _| {
            let of_slab = |of: &dyn Fn(usize) -> Value| {
                (1..loops.len()).fold(of(0), |earlier, slab| {
                    b.select(b.less(number, starts[slab]), earlier, of(slab))
                })
            };
            let mut rest = b.sub(number, of_slab(&|slab| starts[slab]));
            let mut numbers = vec![zero; loops.len()];
            for position in (0..loops.len()).rev() {
                let (side, first) =
                    (of_slab(&|slab| all_sides[slab][position]), ranges[position][0]);
                let digit = if position == 0 { rest } else { b.urem(rest, side) };
                rest = b.udiv(rest, side);
                numbers[position] = of_slab(&|slab| match slab.cmp(&position) {
                    std::cmp::Ordering::Less => digit,
                    std::cmp::Ordering::Equal => {
                        b.select(b.less(digit, first), digit, b.add(digit, lengths[position]))
                    }
                    std::cmp::Ordering::Greater => b.add(first, digit),
                });
            }
            let at = |index: usize, induction: &Induction| {
                let position =
                    loops.iter().position(|own| *own == index).expect("it is in the band");
                induction.at(b, induction.start, induction.step, numbers[position])
            };
            nests::copy_iteration(b, analysis, loops, &at);
            Vec::new()
        });
        let (header, found) = (before.successors()[0], &analysis.tree.loops[loops[0]]);
        header.terminator().take_place_of(found.header.terminator());
        let hint = LoopHint::independent(&found.location);
        Hint::Loop(hint).emit(&Builder::before(b.module, header.terminator()), &[]);
        header
    }

    /// Returns the header of the loop over the edges.
    pub fn write(&self, b: &Builder, analysis: &Analysis) -> Block {
        let ranges = self.ranges(b, analysis);
        let mut writer = Writer::new(b, analysis, self.interior.loops[0]);
        let call = self.write_interior(&mut writer, &ranges);
        // Not sooner: inlining takes a phi that has only its first value for a constant.
        let function = call.callee().expect("the call is direct");
        assert!(call.inline(), "a plain function can be inlined");
        function.delete();
        self.write_edges(b, analysis, &ranges)
    }
}
