//! The facts of CUDA kernels, and the [`formula`] that estimates a launch from its arguments.
//!
//! It counts as `control::estimate` does, with the grid's six axes as further loops. Every thread is
//! taken to run its loops as often as the first.

use super::costs::{
    self, Branches, MOST_ACCESSES, MOST_NOTES, are_neighbours, note, operations, users_location,
};
use gangway_abi::profile::{self, formula};
use gangway_llvm::{Function, IntPredicate, Module, Opcode, Value};
use gangway_middle::analysis::{
    Access, Accesses, LoopTree, Meaning, Polynomial, Symbol, Symbols, variable_name,
};
use indexmap::IndexMap;
use serde_json::json;
use std::collections::{HashMap, HashSet};

const REGISTER: &str = "llvm.nvvm.read.ptx.sreg.";
/// In the order of the formula's sizes.
const AXES: [&str; 6] = ["tid.x", "tid.y", "tid.z", "ctaid.x", "ctaid.y", "ctaid.z"];
const SIMPLIFY: &str = "function(sroa,instsimplify,simplifycfg),cgscc(inline,function(sroa,\
    instsimplify,simplifycfg)),function(sroa,early-cse<memssa>,instsimplify,simplifycfg,adce,\
    unreachableblockelim,loop-simplify)";
const DEEPEST_FORMULA: usize = 14;
const LONGEST_FORMULA: usize = 2000;

/// For each kernel by name, the texts that follow its name.
pub fn describe(device: &Module) -> HashMap<String, String> {
    let everything = device.functions().into_iter().map(|it| *it).chain(device.globals());
    let module = device.copy_defining(&everything.collect::<Vec<_>>());
    module.functions().into_iter().for_each(|it| it.remove_attributes(&["optnone", "noinline"]));
    module.run_passes(SIMPLIFY);
    let kernels = module.functions().into_iter().filter(|it| it.is_ptx_kernel());
    let defined = kernels.filter(|it| !it.is_declaration());
    defined.map(|function| (function.name(), Kernel::new(&module, function).texts())).collect()
}

struct Kernel {
    function: Function,
    tree: LoopTree,
    symbols: Symbols,
    /// Those that may be to the card's memory.
    accesses: Vec<Access>,
    /// For each axis and then each loop, the values that change along it.
    moving: Vec<HashSet<Value>>,
}

fn register(value: Value) -> Option<String> {
    value.callee_name().strip_prefix(REGISTER).map(str::to_owned)
}

fn following(mut pending: Vec<Value>) -> HashSet<Value> {
    let mut all: HashSet<_> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        pending.extend(value.users().into_iter().filter(|user| all.insert(*user)));
    }
    all
}

fn is_on_chip(pointer: Value) -> bool {
    let is_derived = pointer.is_offset() || pointer.is(Opcode::LLVMAddrSpaceCast);
    pointer.is_alloca()
        || pointer.ty().address_space() > 1
        || (is_derived && is_on_chip(pointer.operand(0)))
}

/// The formula that applies `operator` to all of `terms`.
fn joined(operator: &str, neutral: &str, terms: impl IntoIterator<Item = String>) -> String {
    let all = terms.into_iter().reduce(|all, more| format!("{all} {more} {operator}"));
    all.unwrap_or(neutral.to_owned())
}

impl Kernel {
    fn new(module: &Module, function: Function) -> Self {
        let tree = LoopTree::new(module, function);
        let mut symbols = Symbols::new(&tree);
        let mut accesses = Accesses::find(module, function, &tree, &mut symbols).all;
        accesses.retain(|access| !is_on_chip(access.base));
        let instructions = function.instructions();
        let axes = AXES.map(|axis| {
            instructions
                .iter()
                .copied()
                .filter(|it| register(*it).as_deref() == Some(axis))
                .collect()
        });
        let loops = tree.loops.iter().map(|found| found.header.phis());
        let moving = axes.into_iter().chain(loops).map(following).collect();
        Self { function, tree, symbols, accesses, moving }
    }

    /// A value in the first thread.
    fn formula(&self, value: Value, depth: usize) -> Option<String> {
        use {IntPredicate::*, Opcode::*};
        let part = |index| self.formula(value.operand(index), depth + 1);
        let of = |first, second, operator| {
            Some(format!("{} {} {operator}", part(first)?, part(second)?))
        };
        if depth > DEEPEST_FORMULA || !value.ty().is_int() {
            return None;
        } else if let Some(constant) = value.as_int() {
            return Some(if value.ty().bits() == 1 { constant & 1 } else { constant }.to_string());
        } else if let Some(index) = self.function.parameters().iter().position(|it| *it == value) {
            return Some(format!("{index} {} {}", value.ty().size(), formula::ARGUMENT));
        } else if let Some(name) = register(value) {
            let size = AXES.iter().position(|axis| name.strip_prefix('n') == Some(axis));
            let size = size.map(|axis| format!("{axis} {}", formula::SIZE));
            return size.or(AXES.contains(&&*name).then(|| "0".to_owned()));
        }
        let callee = value.callee_name();
        match value.opcode()? {
            LLVMSExt | LLVMZExt | LLVMTrunc | LLVMFreeze => part(0),
            LLVMAdd => of(0, 1, "+"),
            LLVMSub => of(0, 1, "-"),
            LLVMMul => of(0, 1, "*"),
            LLVMSDiv | LLVMUDiv => of(0, 1, "/"),
            LLVMSelect => Some(format!("{} {} ?", part(0)?, of(1, 2, "")?.trim_end())),
            LLVMICmp => match value.int_predicate() {
                LLVMIntSLT | LLVMIntULT => of(0, 1, "<"),
                LLVMIntSGT | LLVMIntUGT => of(1, 0, "<"),
                LLVMIntSLE | LLVMIntULE => of(0, 1, "1 + <"),
                LLVMIntSGE | LLVMIntUGE => of(1, 0, "1 + <"),
                LLVMIntEQ => of(0, 1, "- 0 1 ?"),
                LLVMIntNE => of(0, 1, "- 1 0 ?"),
            },
            _ if callee.starts_with("llvm.umax") || callee.starts_with("llvm.smax") => {
                of(0, 1, "max")
            }
            _ => None,
        }
        .filter(|text| text.len() <= LONGEST_FORMULA)
    }

    /// How long an axis or a loop is.
    fn extent(&self, along: usize) -> Option<String> {
        match along.checked_sub(AXES.len()) {
            None => Some(format!("{along} {}", formula::SIZE)),
            Some(index) => self.formula(self.tree.loops[index].counted.as_ref()?.trip, 0),
        }
    }

    /// The axes, and the loops from this one outward.
    fn around(&self, within: Option<usize>) -> impl Iterator<Item = usize> {
        (0..AXES.len()).chain(self.tree.outward(within).map(|index| AXES.len() + index))
    }

    /// `None` if the address does not change evenly.
    fn stride(&self, access: &Access, along: usize) -> Option<Polynomial> {
        let mut stride = Polynomial::default();
        for symbol in access.offset.symbols().collect::<HashSet<Symbol>>() {
            let counts = match self.symbols.meaning(symbol) {
                Meaning::Counter(index) => AXES.len() + index == along,
                Meaning::Value { value, .. } if self.moving[along].contains(&value) => {
                    register(value).map(|_| true)?
                }
                Meaning::Value { .. } => false,
            };
            if counts {
                stride = &stride + &access.offset.split(symbol)?.0;
            }
        }
        (!self.moving[along].contains(&access.base)).then_some(stride)
    }

    fn bytes(&self) -> Option<String> {
        let mut streams: Vec<(&Access, IndexMap<_, Vec<_>>)> = Vec::new();
        for access in &self.accesses {
            let mut strides: IndexMap<_, Vec<_>> = IndexMap::new();
            for along in self.around(access.within) {
                // Uneven strides are each their own.
                let stride = self.stride(access, along).ok_or(along);
                if stride != Ok(Polynomial::default()) {
                    strides.entry(stride).or_default().push(along);
                }
            }
            let is_known = |(first, strides): &(&Access, IndexMap<Result<_, usize>, _>)| {
                are_neighbours(first, access, strides.keys().flatten())
            };
            if !streams.iter().any(is_known) {
                streams.push((access, strides));
            }
        }
        let mut sums: IndexMap<Vec<_>, i64> = IndexMap::new();
        for (access, strides) in streams {
            *sums.entry(strides.into_values().collect()).or_default() +=
                access.bytes.as_ref()?.as_constant()?;
        }
        let longest = |group: &Vec<usize>| {
            Some(joined(
                "max",
                "1",
                group.iter().map(|it| self.extent(*it)).collect::<Option<Vec<_>>>()?,
            ))
        };
        let terms = sums.iter().map(|(groups, bytes)| {
            let factors = groups.iter().map(longest).chain([Some(bytes.to_string())]);
            Some(joined("*", "1", factors.collect::<Option<Vec<_>>>()?))
        });
        Some(joined("+", "0", terms.collect::<Option<Vec<_>>>()?))
    }

    fn operations(&self, precision: usize) -> Option<String> {
        let mut counts: IndexMap<_, i64> = IndexMap::new();
        for at in
            self.function.instructions().into_iter().filter(|at| operations(*at)[precision] > 0)
        {
            *counts.entry(self.tree.loop_of(at.block())).or_default() += operations(at)[precision];
        }
        let terms = counts.into_iter().map(|(within, count)| {
            let factors =
                self.around(within).map(|it| self.extent(it)).chain([Some(count.to_string())]);
            Some(joined("*", "1", factors.collect::<Option<Vec<_>>>()?))
        });
        Some(joined("+", "0", terms.collect::<Option<Vec<_>>>()?))
    }

    fn notes(&self) -> Vec<serde_json::Value> {
        let depth = |access: &Access| self.tree.outward(access.within).count();
        let deepest = self.accesses.iter().map(depth).max();
        let all: Vec<_> = self.accesses.iter().collect();
        let mut seen = HashSet::new();
        let uncoalesced = all.iter().filter(|it| Some(depth(it)) == deepest).filter_map(|access| {
            // What is computed by division, as a row's number is, seldom changes within a warp.
            let stride = Some(self.stride(access, 0).unwrap_or_default());
            let kind = costs::spacing(access, stride, &all, &self.symbols, &self.moving[0])?;
            let name = match variable_name(access.base) {
                name if name.is_empty() || !access.base.is_argument() => "an array".to_owned(),
                name => format!("'{name}'"),
            };
            let at = users_location(access.instruction)?;
            seen.insert((kind, name.clone())).then(|| note(kind, &at, name))
        });
        let branches = Branches::new(self.function, &self.tree, self.function.blocks());
        let divergent =
            branches.blocks.iter().filter_map(|it| branches.judge(*it, &self.moving[0]));
        uncoalesced.chain(divergent).take(MOST_NOTES).collect()
    }

    fn texts(&self) -> String {
        let is_small = self.accesses.len() <= MOST_ACCESSES;
        let instructions = self.function.instructions();
        let calls_unseen =
            |at: &Value| at.is_call() && at.callee().is_none_or(|callee| !callee.is_declaration());
        let is_seen = is_small && !instructions.iter().any(calls_unseen);
        let threads = joined("*", "1", self.around(None).filter_map(|axis| self.extent(axis)));
        let parts = is_seen.then(|| [self.bytes(), self.operations(0), self.operations(1)]);
        let parts = parts.unwrap_or_default().map(|part| {
            part.filter(|text| text.len() <= LONGEST_FORMULA).unwrap_or("-1".to_owned())
        });
        let file = self.function.place().file;
        let places = instructions.iter().filter_map(|at| at.places().pop());
        let facts = json!({
            "version": profile::VERSION,
            "last_line": places.filter(|it| it.file == file).map(|it| it.line).max(),
            "is_parallel": true,
            "is_cuda": true,
            "notes": if is_small { self.notes() } else { Vec::new() },
        });
        format!("{facts}\0{threads} {}", parts.join(" "))
    }
}
