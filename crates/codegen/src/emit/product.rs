//! Takes an inner loop's sums from the product that the runtime has computed.

use super::{Copier, Pass, Rules};
use crate::schedule::Schedule;
use gangway_llvm::{Opcode, Type, Value};
use gangway_middle::analysis;

/// Adds to `rules`, and changes nothing unless the schedule has a product.
pub struct FromProduct<'a> {
    pub schedule: &'a Schedule,
    /// The address of the sums.
    pub sums: Value,
    pub rules: &'a dyn Rules,
}

impl Rules for FromProduct<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        self.rules.instruction(copier, instruction)
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        let Some(product) = self.schedule.product.as_ref().filter(|product| product.index == index)
        else {
            return false;
        };
        let (b, tree, band) = (copier.b, &copier.analysis.tree, &self.schedule.band);
        let [columns, rows] = [0, 1].map(|rank| tree.counted(band.loops[band.order[rank]]));
        let [column, row] = [columns, rows].map(|counted| {
            let own = counted.inductions[0];
            b.resize(b.sub(copier.get(own.phi), copier.get(own.start)), Type::i64(), false)
        });
        let sum = b.load(
            product.ty,
            b.element(product.ty, self.sums, b.add(b.mul(row, copier.get(columns.trip)), column)),
        );
        let scaled = product
            .scales
            .iter()
            .fold(sum, |sum, scale| b.binary(Opcode::LLVMFMul, copier.get(*scale), sum));
        let added = |start| {
            b.binary(
                if product.is_subtracted { Opcode::LLVMFSub } else { Opcode::LLVMFAdd },
                start,
                scaled,
            )
        };
        match product.store {
            Some(store) => {
                copier.set(store.operand(0), added(copier.plain(product.sum)));
                copier.plain(store);
            }
            None => copier.set(
                product.sum,
                added(copier.get(analysis::start(&tree.loops[index], product.sum))),
            ),
        }
        pass.leave(b, tree.loops[index].header, tree.counted(index).exit);
        true
    }
}
