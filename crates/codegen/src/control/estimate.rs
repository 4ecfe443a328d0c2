//! Computes a launch's [`gangway_abi::profile::Estimate`] from its trip counts.
//!
//! Bytes are those that must cross the memory bus if caches are perfect: a stencil's neighbours
//! count once. Code under a condition counts as if it always ran.

use super::Host;
use crate::emit::Copier;
use crate::plan::facts::costs::{MOST_ACCESSES, are_neighbours, operations};
use crate::schedule::following_index;
use crate::segment::Segment;
use gangway_llvm::Value;
use gangway_middle::analysis::{Access, Analysis, Meaning, Node, Polynomial, Symbol};
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};

/// Accesses to one array that cover the same bytes.
struct Stream<'a> {
    first: &'a Access,
    bytes: i64,
    /// The loops that move it, by stride. Those with equal strides go over the same ground.
    loops: IndexMap<Option<Polynomial>, Vec<usize>>,
    is_irregular: bool,
}

fn streams<'a>(analysis: &'a Analysis, root: usize) -> Vec<Stream<'a>> {
    let mut moving: HashMap<usize, HashSet<Value>> = HashMap::new();
    let mut streams: Vec<Stream> = Vec::new();
    let is_shared = |it: &&Access| !it.base.is_alloca() && !it.base.is_constant();
    for access in analysis.accesses_in(root).filter(is_shared) {
        let Some(bytes) = access.bytes.as_ref().and_then(Polynomial::as_constant) else { continue };
        let mut stream =
            Stream { first: access, bytes, loops: IndexMap::new(), is_irregular: false };
        for index in analysis.loops_up_to(access.within, Some(root)) {
            let found = &analysis.tree.loops[index];
            let moving = moving.entry(index).or_insert_with(|| match found.counted {
                Some(_) => following_index(analysis, index),
                None => analysis.tree.instructions(index).into_iter().collect(),
            });
            let moves = |symbol| matches!(analysis.symbols.meaning(symbol), Meaning::Value { value, .. } if moving.contains(&value));
            let is_regular = !moving.contains(&access.base) && !access.offset.symbols().any(moves);
            let stride = access.offset.split(index as Symbol).filter(|_| is_regular);
            let stride = stride.map(|(stride, _)| stride);
            stream.is_irregular |= stride.is_none();
            if stride != Some(Polynomial::default()) {
                stream.loops.entry(stride).or_default().push(index);
            }
        }
        if !streams
            .iter()
            .any(|known| are_neighbours(known.first, access, known.loops.keys().flatten()))
        {
            streams.push(stream);
        }
    }
    streams
}

impl Host<'_> {
    pub(super) fn estimate(&self, copier: &Copier, segment: &Segment) -> [Value; 4] {
        let (b, analysis) = (copier.b, copier.analysis);
        let (zero, one, unknown) = (Value::i64(0), Value::i64(1), Value::i64(-1));
        let Some(root) = segment.root else { return [one, unknown, unknown, unknown] };
        let tree = &analysis.tree;
        let trips: IndexMap<_, _> = (root..tree.loops.len())
            .filter(|index| tree.encloses(root, *index))
            .map(|index| (index, self.trip(copier, segment, index)))
            .collect();
        let product = |loops: &[usize]| {
            loops.iter().try_fold(one, |all, index| Some(b.mul(all, trips[index]?)))
        };
        let iterations = product(segment.schedule.as_ref().map_or(&[], |it| &it.band.loops));
        if analysis.accesses_in(root).count() > MOST_ACCESSES
            || analysis.accesses.opaque.iter().any(|call| tree.loops[root].defines(*call))
        {
            return [iterations.unwrap_or(unknown), unknown, unknown, unknown];
        }

        let flops = [0, 1].map(|precision| {
            trips.keys().try_fold(zero, |sum, &index| {
                let blocks = tree.loops[index].nodes.iter().filter_map(|node| match node {
                    Node::Block(block) => Some(block.instructions()),
                    Node::Loop(_) => None,
                });
                let count: i64 = blocks.flatten().map(|at| operations(at)[precision]).sum();
                let runs = || product(&analysis.loops_up_to(Some(index), Some(root)));
                Some(if count == 0 { sum } else { b.add(sum, b.mul(runs()?, Value::i64(count))) })
            })
        });

        // Streams over the same loops share one product.
        let mut regular: IndexMap<Vec<Vec<usize>>, i64> = IndexMap::new();
        let mut irregular: IndexMap<(Value, bool), Option<Value>> = IndexMap::new();
        for Stream { first, bytes, loops, is_irregular } in streams(analysis, root) {
            let loops: Vec<_> = loops.into_values().collect();
            if is_irregular {
                let sum = irregular.entry((first.base, first.writes)).or_insert(Some(zero));
                let more = product(&loops.concat()).map(|runs| b.mul(runs, Value::i64(bytes)));
                *sum = sum.zip(more).map(|(sum, more)| b.add(sum, more));
            } else {
                *regular.entry(loops).or_default() += bytes;
            }
        }
        let longest = |loops: &Vec<usize>| {
            loops.iter().map(|index| trips[index]).reduce(|most, more| Some(b.max(most?, more?)))?
        };
        let mut bytes = regular.iter().try_fold(zero, |sum, (groups, bytes)| {
            let times = |all, loops| Some(b.mul(all, longest(loops)?));
            Some(b.add(sum, groups.iter().try_fold(Value::i64(*bytes), times)?))
        });
        // Scattered accesses cover at most their whole array. An unmapped one's size is the largest.
        let mut is_known = Value::bool(true);
        for ((base, _), sum) in irregular {
            let mapping = self.known.get(&base).and_then(|known| known.mapping);
            let size = mapping.map(|[start, end]| b.sub(end, start));
            let more = sum.zip(size).map(|(sum, size)| b.min(sum, size)).or(sum).or(size);
            if let Some(size) = size.filter(|_| sum.is_none()) {
                is_known = b.and(is_known, b.less(size, Value::i64(i64::MAX)));
            }
            bytes = bytes.zip(more).map(|(bytes, more)| b.add(bytes, more));
        }
        let bytes = bytes.map(|bytes| b.select(is_known, bytes, unknown));
        [iterations, bytes, flops[0], flops[1]].map(|value| value.unwrap_or(unknown))
    }
}
