//! Runs the iterations of an inner loop in their order, in a loop of the caller's making.

use super::tile::{Point, Tiler};
use super::{Pass, Rules};
use gangway_llvm::Value;
use gangway_middle::analysis;

/// For a band of one loop. A state has a value for each copy of each phi that is no induction.
impl Tiler<'_> {
    fn each_carried<T>(&self, mut work: impl FnMut(Value) -> T) -> Vec<T> {
        let (copier, index) = (self.copier, self.band.loops[0]);
        let phis = copier.analysis.tree.counted(index).carried(&copier.analysis.tree.loops[index]);
        let copies = phis.into_iter().flat_map(|phi| copier.lanes_of(phi).map(move |at| (phi, at)));
        copies.map(|(phi, lane)| copier.in_lane(lane, || work(phi))).collect()
    }

    fn set_carried(&self, state: &[Value]) {
        let mut values = state.iter();
        self.each_carried(|phi| values.next().map(|value| self.copier.set(phi, *value)));
    }

    pub fn numbered(&self, number: Value) -> Point {
        self.moved(&self.origin(), &[0], number)
    }

    pub fn first_state(&self) -> Vec<Value> {
        let found = &self.copier.analysis.tree.loops[self.band.loops[0]];
        self.each_carried(|phi| self.copier.get(analysis::start(found, phi)))
    }

    pub fn next_state(&self, point: &Point, rules: &dyn Rules, state: &[Value]) -> Vec<Value> {
        self.set_carried(state);
        let at = |index, induction: &_| self.index_at(point, index, induction);
        self.copier.iteration(&self.band.loops, &at, rules);
        self.each_carried(|phi| self.copier.get(phi))
    }

    /// Ends the loop, as [`Rules::whole_loop`] must.
    pub fn leave(&self, pass: &Pass, state: &[Value]) {
        let (tree, index) = (&self.copier.analysis.tree, self.band.loops[0]);
        self.set_carried(state);
        pass.leave(self.copier.b, tree.loops[index].header, tree.counted(index).exit);
    }
}
