//! Runs the iterations of an inner loop in their order, in a loop of the caller's making.

use super::tile::{Point, Tiler};
use super::{Pass, Rules};
use gangway_llvm::Value;
use gangway_middle::analysis;

/// For a band of one loop. A state has a value for each phi that is no induction.
impl Tiler<'_> {
    fn carried(&self) -> Vec<Value> {
        let (tree, index) = (&self.copier.analysis.tree, self.band.loops[0]);
        tree.counted(index).carried(&tree.loops[index])
    }

    fn set_carried(&self, state: &[Value]) {
        self.carried().iter().zip(state).for_each(|(phi, value)| self.copier.set(*phi, *value));
    }

    pub fn numbered(&self, number: Value) -> Point {
        self.moved(&self.origin(), &[0], number)
    }

    pub fn first_state(&self) -> Vec<Value> {
        let found = &self.copier.analysis.tree.loops[self.band.loops[0]];
        self.carried().iter().map(|phi| self.copier.get(analysis::start(found, *phi))).collect()
    }

    pub fn next_state(&self, point: &Point, rules: &dyn Rules, state: &[Value]) -> Vec<Value> {
        self.set_carried(state);
        let at = |index, induction: &_| self.index_at(point, index, induction);
        self.copier.iteration(&self.band.loops, &at, rules);
        self.carried().iter().map(|phi| self.copier.get(*phi)).collect()
    }

    /// Ends the loop, as [`Rules::whole_loop`] must.
    pub fn leave(&self, pass: &Pass, state: &[Value]) {
        let (tree, index) = (&self.copier.analysis.tree, self.band.loops[0]);
        self.set_carried(state);
        pass.leave(self.copier.b, tree.loops[index].header, tree.counted(index).exit);
    }
}
