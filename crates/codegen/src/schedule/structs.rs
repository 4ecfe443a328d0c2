//! Finds arrays of which each iteration has its own few words, such as a struct's.
//!
//! A warp's threads reach those with gaps between them. It can move them all without gaps through
//! shared memory.

use super::band::Band;
use gangway_llvm::Value;
use gangway_middle::analysis::{Access, Analysis, Polynomial, Symbol};
use indexmap::IndexMap;

const LARGEST_BYTES: i64 = 256;
const MOST_WORDS: i64 = 32;
/// Of shared memory, for each thread.
const MOST_BYTES: i64 = 320;

#[derive(Debug, Clone)]
pub struct Structs {
    pub base: Value,
    /// Of an iteration's first word that is staged.
    pub offset: Polynomial,
    pub word_bytes: i64,
    /// The words from one iteration's to the next one's, and how many of those are staged.
    pub words: i64,
    pub staged_words: i64,
    /// The staged loads and stores, each with its first word.
    pub accesses: IndexMap<Value, i64>,
    pub is_read: bool,
    /// As bits, the words that every iteration writes.
    pub written: u64,
}

impl Structs {
    /// An odd number of words puts neighbouring threads' fields in different banks.
    pub fn padded_words(&self) -> i64 {
        self.words | 1
    }

    /// As bits, the words that a staged access covers.
    pub fn covered(&self, access: Value) -> u64 {
        let ty = if access.is_store() { access.operand(0).ty() } else { access.ty() };
        ((1 << (ty.size() as i64 / self.word_bytes)) - 1) << self.accesses[&access]
    }
}

fn of_array(analysis: &Analysis, band: &Band, all: &[&Access]) -> Option<Structs> {
    let (first, always) = (all[0], band.always_run(analysis));
    let stride = first.offset.split(band.loops[band.order[0]] as Symbol)?.0.as_constant()?;
    if !(1..=LARGEST_BYTES).contains(&stride) || !band.can_compute(analysis, first) {
        return None;
    }
    let field = |access: &&Access| {
        let at = access.instruction;
        let start =
            (&access.offset - &first.offset).as_constant().filter(|_| at.is_plain_access())?;
        Some((at, start..start + access.bytes.as_ref()?.as_constant()?))
    };
    let fields: Vec<_> = all.iter().map(field).collect::<Option<_>>()?;
    // Only what every iteration touches is sure to be there.
    let sure = || fields.iter().filter(|(at, _)| always.contains(&at.block()));
    let low = sure().map(|(_, bytes)| bytes.start).min()?;
    let high = sure().map(|(_, bytes)| bytes.end).max()?;
    let (staged, others): (Vec<_>, Vec<_>) =
        fields.iter().partition(|(_, bytes)| low <= bytes.start && bytes.end <= high);
    let fits = |word: &i64| {
        stride % word == 0
            && staged.iter().all(|(at, bytes)| {
                i64::from(at.alignment()) >= *word
                    && (bytes.start - low) % word == 0
                    && (bytes.end - low) % word == 0
            })
    };
    let word_bytes = [8, 4].into_iter().find(fits)?;
    let is_beside = |(_, bytes): &&(Value, std::ops::Range<i64>)| {
        (bytes.end <= low && bytes.start >= high - stride)
            || (bytes.start >= high && bytes.end <= low + stride)
    };
    if high - low > stride || stride / word_bytes > MOST_WORDS || !others.iter().all(is_beside) {
        return None;
    }
    let mut structs = Structs {
        base: first.base,
        offset: &first.offset + &low.into(),
        word_bytes,
        words: stride / word_bytes,
        staged_words: (high - low) / word_bytes,
        accesses: staged
            .iter()
            .map(|(at, bytes)| (*at, (bytes.start - low) / word_bytes))
            .collect(),
        is_read: staged.iter().any(|(at, _)| at.is_load()),
        written: 0,
    };
    let words_of = |wanted: fn(Value) -> bool| {
        sure().filter(|(at, _)| wanted(*at)).fold(0, |all, (at, _)| all | structs.covered(*at))
    };
    let (used, written) = (words_of(|_| true), words_of(Value::is_store));
    let is_dense = 2 * i64::from(used.count_ones()) >= structs.words && used.count_ones() > 1;
    // The caches gather short structs that are only read.
    let is_worthwhile = written.count_ones() > 1 || stride >= 32;
    structs.written = written;
    (is_dense && is_worthwhile).then_some(structs)
}

/// `unaliased` are the pointers that alone reach their memory.
pub fn find(analysis: &Analysis, band: &Band, unaliased: &[Value]) -> Vec<Structs> {
    if band.has_loops(analysis) {
        return Vec::new();
    }
    let of_base = |base: &Value| {
        let all: Vec<_> =
            analysis.accesses_in(band.loops[0]).filter(|it| it.base == *base).collect();
        of_array(analysis, band, &all)
    };
    let mut room = MOST_BYTES;
    let fits = |structs: &Structs| {
        room -= structs.padded_words() * structs.word_bytes;
        room >= 0
    };
    unaliased.iter().filter_map(of_base).take_while(fits).collect()
}
