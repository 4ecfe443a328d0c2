//! In a region that runs once for each gang, cuts every gang loop down to one gang's share.

use crate::analysis::{Induction, LoopTree};
use crate::hint::Hint;
use gangway_directives::unit::{Levels, Order};
use gangway_llvm::{Builder, Function, Module, Type, Value};

pub fn share_loops(module: &Module, function: Function) {
    let is_gang = |at: &Value| matches!(Hint::of(*at), Some(Hint::Gang));
    let Some(gang) = function.instructions().into_iter().find(is_gang) else { return };
    let tree = LoopTree::provisional(module, function);
    let states_gang = |index: usize| {
        tree.loops[index].hint.as_ref().is_some_and(|hint| hint.levels.gang && !hint.over_gangs)
    };
    let mut shared: Vec<usize> = Vec::new();
    for (index, found) in tree.loops.iter().enumerate() {
        let Some(hint) = found.hint.as_ref().filter(|hint| !hint.over_gangs && !hint.collapsed)
        else {
            continue;
        };
        let is_near = |other: usize| tree.encloses(other, index) || tree.encloses(index, other);
        // With no level stated, a loop takes the gangs if nothing around or inside it does.
        let takes_gangs = hint.levels == Levels::default()
            && hint.order == Order::Independent
            && !shared.iter().any(|other| is_near(*other))
            && !(0..tree.loops.len()).any(|other| states_gang(other) && is_near(other));
        if !hint.levels.gang && !takes_gangs {
            continue;
        }
        shared.push(index);
        let b = Builder::before(module, found.preheader.terminator());
        let counts = [1, 2, 3].map(|at| gang.operand(at));
        let faster =
            counts[..hint.gang_dimension].iter().fold(Value::i64(1), |all, more| b.mul(all, *more));
        let gangs = counts[hint.gang_dimension];
        let number = b.urem(b.udiv(gang.operand(0), faster), gangs);
        let splits = hint.order == Order::Independent;
        let test = Builder::before(module, found.header.terminator());
        match found.counted.as_ref().filter(|_| splits) {
            Some(counted) => {
                // Rounded up, since programs count on the first gang to get the first iteration.
                let slack = b.sub(gangs, Value::i64(1));
                let bound = |number| b.udiv(b.add(b.mul(counted.trip, number), slack), gangs);
                let (first, end) = (bound(number), bound(b.add(number, Value::i64(1))));
                // A variable that only counts goes on from where this gang has it.
                let is_index = |(rank, induction): &(usize, &Induction)| {
                    let next = induction
                        .phi
                        .incoming_from(counted.latch)
                        .expect("the latch is a predecessor");
                    let uses = induction.phi.users().into_iter().chain(next.users());
                    *rank == 0
                        || uses
                            .filter(|user| found.defines(*user))
                            .any(|user| user != next && user != induction.phi)
                };
                for (_, induction) in counted.inductions.iter().enumerate().filter(is_index) {
                    let start = induction.at(&b, induction.start, induction.step, first);
                    induction.phi.remove_incoming(found.preheader);
                    induction.phi.add_incoming(start, found.preheader);
                }
                let counter = Builder::before(module, found.header.start()).phi(Type::i64());
                let next = Builder::before(module, counted.latch.terminator())
                    .add_signed(counter, Value::i64(1));
                counter.add_incoming(first, found.preheader);
                counter.add_incoming(next, counted.latch);
                let old = found.header.terminator();
                test.branch(test.less(counter, end), counted.body, counted.exit);
                old.erase();
            }
            // A loop that cannot be split runs whole, in the first gang.
            None => {
                let Some(condition) = found.header.condition() else { continue };
                let is_first = b.equal(number, Value::i64(0));
                let stays_when_true = found.blocks.contains(&found.header.successors()[0]);
                let limited = if stays_when_true {
                    test.and(condition, is_first)
                } else {
                    test.or(condition, test.not(is_first))
                };
                found.header.terminator().set_operand(0, limited);
            }
        }
    }
    gang.erase();
}
