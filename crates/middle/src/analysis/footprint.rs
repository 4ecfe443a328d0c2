//! What a region does through each pointer that it is given, for data without clauses.

use super::guards::{Guard, Narrowing};
use super::polynomial::{Polynomial, Symbol};
use super::ranges::Range;
use super::{Access, Analysis, closure};
use crate::hint::Hint;
use crate::prepare::{Inputs, Origin};
use gangway_llvm::{Block, Opcode, Value};
use indexmap::IndexSet;

/// The bytes that some accesses touch.
#[derive(Debug, Clone)]
pub struct Piece {
    pub range: Range,
    /// Nothing is touched if one of these is negative.
    pub requirements: Vec<Polynomial>,
    /// The counters that `range` still holds, each with its lower and then its upper bounds.
    pub narrowed: Vec<(usize, [Vec<Polynomial>; 2])>,
    /// Otherwise the region surely touches both ends of the range.
    pub is_proven: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Footprint {
    /// False for a pointer that is only compared or subtracted.
    pub is_followed: bool,
    /// False as well for one that is only stored or passed on.
    pub is_accessed: bool,
    pub is_written: bool,
    /// The region follows pointers that it loads through this one.
    pub holds_pointers: bool,
    /// Some index has unsigned arithmetic, which the pieces take not to wrap.
    pub may_wrap: bool,
    /// `None` if some access has no known range.
    pub pieces: Option<Vec<Piece>>,
}

impl Footprint {
    pub(super) fn renumbered(mut self, mut new: impl FnMut(Symbol) -> Symbol) -> Self {
        for Piece { range, requirements, narrowed, .. } in self.pieces.iter_mut().flatten() {
            let bounds = narrowed.iter_mut().flat_map(|(_, bounds)| bounds).flatten();
            let all = [&mut range.low, &mut range.high].into_iter().chain(&mut range.conditions);
            all.chain(requirements).chain(bounds).for_each(|it| *it = it.renumbered(&mut new));
        }
        self
    }
}

impl Analysis {
    /// The pointer, and all that the region derives from it.
    fn derived(pointer: Value) -> IndexSet<Value> {
        let derives = |user: &Value| {
            user.is_offset()
                || user.is_phi()
                || user.is(Opcode::LLVMSelect)
                || user.is(Opcode::LLVMFreeze)
        };
        closure([pointer], |value| value.users().into_iter().filter(derives))
    }

    /// Whether every use of a pointer is an access with it as the base.
    pub fn is_only_accessed(&self, pointer: Value) -> bool {
        let is_plain = |user: Value, address: Value| {
            let is_access =
                self.accesses.all.iter().any(|it| it.instruction == user && it.base == pointer);
            user.is_offset() || (is_access && !(user.is_store() && user.operand(0) == address))
        };
        Self::derived(pointer)
            .into_iter()
            .all(|address| address.users().into_iter().all(|user| is_plain(user, address)))
    }

    pub fn footprint(&self, pointer: Value) -> Footprint {
        if let Some(known) = self.footprints.get(&pointer) {
            return known.clone();
        }
        let derived = Self::derived(pointer);
        let reaching: Vec<_> =
            self.accesses.all.iter().filter(|access| derived.contains(&access.base)).collect();
        let is_lost = |value: &Value| {
            let is_turned_back =
                |number: Value| number.users().iter().any(|user| user.is(Opcode::LLVMIntToPtr));
            let is_result = |store: Value| {
                self.inputs
                    .of(store.operand(1))
                    .is_some_and(|it| matches!(it.origin, Origin::Result { .. }))
            };
            value.users().into_iter().any(|user| {
                (user.is_store() && user.operand(0) == *value && !is_result(user))
                    || user.is(Opcode::LLVMInsertValue)
                    || (user.is(Opcode::LLVMPtrToInt)
                        && (is_turned_back(user) || user.users().into_iter().any(is_turned_back)))
            })
        };
        let is_lost = derived.iter().any(is_lost);
        let leads_on = |access: &&Access| {
            let loaded = access.instruction;
            loaded.is_load()
                && loaded.ty().is_pointer()
                && self.accesses.all.iter().any(|other| Self::derived(loaded).contains(&other.base))
        };
        let piece = |access: &&Access| {
            self.piece(access, &reaching)
                .filter(|piece| piece.is_proven)
                .or_else(|| self.whole_record(access))
                .or_else(|| self.piece(access, &reaching))
                .filter(|_| access.base == pointer && !is_lost)
        };
        Footprint {
            is_followed: is_lost || !reaching.is_empty(),
            is_accessed: !reaching.is_empty(),
            is_written: is_lost || reaching.iter().any(|access| access.writes),
            holds_pointers: reaching.iter().any(leads_on),
            may_wrap: reaching.iter().any(|access| !access.is_exact),
            pieces: reaching
                .iter()
                .map(piece)
                .collect::<Option<Vec<_>>>()
                .filter(|_| !is_lost)
                .map(merge),
        }
    }

    /// The record at the pointer, for an access to one of its members.
    fn whole_record(&self, access: &Access) -> Option<Piece> {
        let instruction = access.instruction;
        let address =
            (!instruction.is_call()).then(|| instruction.operand(instruction.is_store().into()))?;
        let mut steps =
            std::iter::successors(Some(address), |at| at.is_offset().then(|| at.operand(0)));
        let member = steps
            .find(|at| at.is_offset() && at.operand(0) == access.base && at.operand(1).is_zero())?;
        let record = Some(member.indexed_type()).filter(|ty| ty.is_struct())?;
        // A last array of at most one element may really be longer.
        let is_open = record
            .parts()
            .last()
            .is_some_and(|last| last.is_array() && last.size() <= last.parts()[0].size());
        let range = Range { high: (record.size() as i64).into(), ..Range::default() };
        (!is_open).then_some(Piece {
            range,
            requirements: Vec::new(),
            narrowed: Vec::new(),
            is_proven: true,
        })
    }

    /// What an access may touch during `scope`, and the guards that narrow it.
    fn guarded(&self, access: &Access, scope: Option<usize>) -> Option<(Piece, Narrowing<'_>)> {
        let loops = self.loops_up_to(access.within, scope);
        let mut narrowing = self.narrowing(access.instruction.block());
        narrowing.bounds.retain(|bound| !self.is_irregular(&bound.2, scope));
        let has_counter = |polynomial: &Polynomial| {
            polynomial.symbols().any(|symbol| (symbol as usize) < self.tree.loops.len())
        };
        // The host narrows counters one by one, so their bounds must not depend on each other.
        let is_rectangular = |index: &usize| {
            self.last_iterations[*index]
                .as_ref()
                .is_some_and(|last| !has_counter(last) && !self.is_irregular(last, scope))
        };
        let slope = |index: &usize| access.offset.split(*index as Symbol).map(|(slope, _)| slope);
        if !narrowing.bounds.is_empty()
            && !loops.iter().all(|index| {
                is_rectangular(index) && slope(index).is_some_and(|it| !has_counter(&it))
            })
        {
            (narrowing.bounds, narrowing.guards) = Default::default();
        }
        let mut narrowed = Vec::new();
        for index in
            loops.iter().filter(|index| narrowing.bounds.iter().any(|bound| bound.0 == **index))
        {
            let stated = |is_least| {
                narrowing
                    .bounds
                    .iter()
                    .filter(move |it| (it.0, it.1) == (*index, is_least))
                    .map(|it| it.2.clone())
            };
            narrowed.push((
                *index,
                [
                    stated(true).chain([0.into()]).collect(),
                    stated(false).chain(self.last_iterations[*index].clone()).collect(),
                ],
            ));
        }
        let whole: Vec<_> = loops
            .iter()
            .copied()
            .filter(|index| narrowed.iter().all(|(other, _)| other != index))
            .collect();
        let end = &access.offset + access.bytes.as_ref()?;
        let mut range = self.range_over(&access.offset, &end, &whole, scope)?;
        // The host tests conditions once, so they must hold for the narrowed counters too.
        for condition in std::mem::take(&mut range.conditions) {
            let least = self.extreme(&condition, &loops, false, &mut range.conditions)?;
            range.conditions.push(least);
        }
        Some((Piece { range, requirements: Vec::new(), narrowed, is_proven: false }, narrowing))
    }

    fn piece(&self, access: &Access, others: &[&Access]) -> Option<Piece> {
        let loops = self.loops_up_to(access.within, None);
        let (Piece { mut range, narrowed, .. }, narrowing) = self.guarded(access, None)?;
        let is_member = access.offset.as_constant().is_some()
            && Inputs::index_of(access.base).is_some_and(|index| self.inputs.surely_exists(index));
        if is_member && range.high.as_constant().is_some() {
            return Some(Piece {
                range,
                requirements: Vec::new(),
                narrowed: Vec::new(),
                is_proven: true,
            });
        }
        // A remainder need not take every value.
        let mut is_proven = !self.is_irregular(&access.offset, None);
        let mut requirements = narrowing.conditions.clone();
        // An access on each branch of an `if` is as sure as one outside it.
        let is_twin = |other: &&&Access| {
            (other.within, other.base, &other.offset, &other.bytes)
                == (access.within, access.base, &access.offset, &access.bytes)
        };
        let mut blocks: Vec<_> =
            others.iter().filter(is_twin).map(|twin| twin.instruction.block()).collect();
        for (position, index) in loops.iter().enumerate() {
            let found = &self.tree.loops[*index];
            let last = self.last_iterations[*index].as_ref().and_then(|last| {
                self.extreme(last, &loops[position + 1..], true, &mut range.conditions)
            });
            let last = last.filter(|last| !self.is_irregular(last, None));
            is_proven &= last.is_some()
                && found.counted.as_ref().is_some_and(|counted| {
                    blocks.contains(&found.header)
                        || !can_avoid(counted.body, &blocks, &narrowing.guards, |block| {
                            block == found.header
                        })
                });
            requirements.extend(last);
            blocks = vec![found.header];
        }
        is_proven &= !can_avoid(self.function.entry(), &blocks, &narrowing.guards, |block| {
            block.terminator().is(Opcode::LLVMRet)
        });
        range.conditions.retain(|condition| !self.is_irregular(condition, None));
        Some(Piece {
            range,
            requirements,
            narrowed,
            is_proven: is_proven || Hint::of(access.instruction).is_some(),
        })
    }

    /// All that a loop may touch through a base, or `None` if that is not known.
    pub fn pieces_in(&self, index: usize, base: Value) -> Option<Vec<Piece>> {
        let accesses = self.accesses_in(index).filter(|access| access.base == base);
        let pieces = accesses.map(|access| Some(self.guarded(access, Some(index))?.0));
        pieces.collect::<Option<_>>().map(merge)
    }
}

/// Whether some path from `start` that obeys `guards` reaches a goal without passing any of `blocks`.
fn can_avoid(
    start: Block,
    blocks: &[Block],
    guards: &[&Guard],
    is_goal: impl Fn(Block) -> bool,
) -> bool {
    let next = |block: Block| {
        let guard = guards.iter().find(|guard| guard.branch == block);
        let targets = guard.map_or_else(|| block.successors(), |guard| vec![guard.target]);
        if blocks.contains(&block) { Vec::new() } else { targets }
    };
    closure([start], next).into_iter().any(|block| !blocks.contains(&block) && is_goal(block))
}

/// Joins pieces whose ends differ only by constants, as a stencil's do.
fn merge(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut merged: Vec<Piece> = Vec::new();
    for piece in pieces {
        let gaps = |other: &Piece| {
            let is_like =
                (other.is_proven, &other.requirements, &other.narrowed, &other.range.conditions)
                    == (
                        piece.is_proven,
                        &piece.requirements,
                        &piece.narrowed,
                        &piece.range.conditions,
                    );
            is_like.then(|| {
                (&piece.range.low - &other.range.low)
                    .as_constant()
                    .zip((&piece.range.high - &other.range.high).as_constant())
            })?
        };
        match merged.iter_mut().find_map(|other| Some((gaps(other)?, other))) {
            Some(((low, high), other)) => {
                other.range.low = &other.range.low + &low.min(0).into();
                other.range.high = &other.range.high + &high.max(0).into();
            }
            None => merged.push(piece),
        }
    }
    merged
}
