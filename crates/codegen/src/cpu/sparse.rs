//! Runs a sparse row with vectors only if it is long. In a short one, setting them up and adding
//! their lanes costs more than they save.

use super::share::along_row;
use crate::emit::tile::Tiler;
use crate::emit::{Copier, Pass, Rules};
use crate::schedule::Band;
use gangway_llvm::Value;

const SHORTEST_WITH_VECTORS: i64 = 16;
/// Neither vectorised nor unrolled.
const AS_IT_IS: Option<&str> = Some("llvm.loop.disable_nonforced");

pub struct ByLength<'a> {
    pub rows: &'a [Band],
    pub rules: &'a dyn Rules,
}

impl Rules for ByLength<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        self.rules.instruction(copier, instruction)
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        let row = self.rows.iter().find(|it| it.loops[0] == index && copier.lanes() == 1);
        let Some(band) = row else { return self.rules.whole_loop(copier, pass, index) };
        let (b, tiler) = (copier.b, Tiler { copier, band, rules: self.rules });
        let (all, first) = ([Value::i64(0), tiler.trip(0)], tiler.first_state());
        let run = |property| {
            along_row(&tiler, &tiler.origin(), all, property, &first, |point, state| {
                tiler.next_state(point, self.rules, state)
            })
        };
        let is_short = b.less(all[1], Value::i64(SHORTEST_WITH_VECTORS));
        tiler.leave(pass, &b.choose(is_short, || run(AS_IT_IS), || run(None)));
        true
    }
}
