//! All that can be reached by repeating a step.

use indexmap::IndexSet;
use std::hash::Hash;

/// The seeds and all that `next` leads to from them, in the order of finding.
pub fn closure<T: Copy + Eq + Hash, I: IntoIterator<Item = T>>(
    seeds: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> I,
) -> IndexSet<T> {
    let mut all: IndexSet<T> = seeds.into_iter().collect();
    let mut done = 0;
    while let Some(item) = all.get_index(done).copied() {
        done += 1;
        all.extend(next(item));
    }
    all
}
