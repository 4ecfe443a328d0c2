//! A region's loops, its accesses, and the dependences between them.

mod access;
mod assumption;
mod carried;
mod closure;
mod counted;
mod dependence;
mod footprint;
mod guards;
mod polynomial;
mod ranges;
mod separation;
mod symbols;
mod tentative;
mod tree;

pub use access::{Access, Accesses};
pub use assumption::{Assumption, Proof};
pub use carried::{Carried, Flow, passed_from_parent, start, unhinted, variable_name};
pub use closure::closure;
pub use counted::{Counted, Induction, has_no_effect};
pub use dependence::{Parallel, Verdict};
pub use footprint::{Footprint, Piece};
pub use polynomial::{Polynomial, Symbol};
pub use ranges::Range;
pub use symbols::{Meaning, Symbols};
pub use tree::{Loop, LoopTree, Node, location_of, loops_among};

use crate::hint;
use crate::prepare::{self, Callees, Inputs};
use crate::region::{Region, RegionInfo};
use gangway_directives::diagnostic::Location;
use gangway_llvm::{Block, Function, Module, Value};
use std::cell::OnceCell;
use std::collections::HashMap;

pub struct Analysis {
    /// The region as sequential code. Schedules copy from it and never change it.
    pub function: Function,
    pub info: RegionInfo,
    pub inputs: Inputs,
    pub tree: LoopTree,
    pub symbols: Symbols,
    pub accesses: Accesses,
    /// For each local variable in memory, the loop whose iterations each have their own.
    pub scopes: HashMap<Value, Option<usize>>,
    /// By loop; see [`Symbols::last_iteration`].
    pub last_iterations: Vec<Option<Polynomial>>,
    /// The loops that are gone from the tree.
    pub unrolled: Vec<Location>,
    /// What `-Minfo` says of the loops that OpenMP's routines could observe.
    pub remarks: Vec<gangway_directives::diagnostic::Diagnostic>,
    fallbacks: Vec<Block>,
    /// Those of the region as it was written, if it has been revised.
    footprints: HashMap<Value, Footprint>,
    guards: Vec<guards::Guard>,
    verdicts: Vec<OnceCell<Verdict>>,
}

impl Analysis {
    pub fn new(module: &Module, region: &Region, callees: &mut Callees) -> Self {
        let (function, inputs) = prepare::prepare(module, region, callees);
        let observed = crate::openmp::answer_routines(module, function);
        let unrolled = prepare::short_loops(module, function);
        tentative::settle(module, function, &inputs);
        prepare::finish(module, function);
        let remarks = observed.restrain_loops(module, function);
        Self { unrolled, remarks, ..Self::of(module, function, region.info.clone(), inputs) }
    }

    /// The analysis after `change`, which keeps what the region does. It returns the headers of the
    /// loops that it has left as fallbacks.
    pub fn revised(self, module: &Module, change: impl FnOnce(&Self) -> Vec<Block>) -> Self {
        let pointers = Inputs::used(self.function)
            .into_iter()
            .map(|(_, value)| value)
            .filter(|it| it.ty().is_pointer());
        let footprints: Vec<_> =
            pointers.map(|pointer| (pointer, self.footprint(pointer))).collect();
        let fallbacks = change(&self);
        let mut new = Self::of(module, self.function, self.info, self.inputs);
        let renumbered = |(pointer, footprint): (Value, Footprint)| {
            (pointer, footprint.renumbered(|symbol| new.symbols.adopt(&self.symbols, symbol)))
        };
        let footprints = footprints.into_iter().map(renumbered).collect();
        Self { unrolled: self.unrolled, remarks: self.remarks, fallbacks, footprints, ..new }
    }

    /// Whether a loop is in a nest that runs only when its restructured form cannot.
    pub fn is_fallback(&self, index: usize) -> bool {
        self.tree
            .outward(Some(index))
            .any(|outer| self.fallbacks.contains(&self.tree.loops[outer].header))
    }

    fn of(module: &Module, function: Function, info: RegionInfo, inputs: Inputs) -> Self {
        let tree = LoopTree::new(module, function);
        let mut symbols = Symbols::new(&tree);
        let accesses = Accesses::find(module, function, &tree, &mut symbols);
        let last_iterations =
            (0..tree.loops.len()).map(|index| symbols.last_iteration(&tree, index)).collect();
        let guards = guards::find(function, &tree, &mut symbols);
        let scope = |local: Value| {
            let starts: Vec<_> =
                local.users().into_iter().filter(|user| hint::is_scope_start(*user)).collect();
            let place = starts.first().copied().unwrap_or(local);
            let holds_all =
                |index: &usize| starts.iter().all(|start| tree.loops[*index].defines(*start));
            (local, tree.outward(tree.loop_of(place.block())).find(holds_all))
        };
        let scopes =
            function.instructions().into_iter().filter(|at| at.is_alloca()).map(scope).collect();
        let verdicts = tree.loops.iter().map(|_| OnceCell::new()).collect();
        Self {
            function,
            info,
            inputs,
            tree,
            symbols,
            accesses,
            scopes,
            last_iterations,
            unrolled: Vec::new(),
            remarks: Vec::new(),
            fallbacks: Vec::new(),
            footprints: HashMap::new(),
            guards,
            verdicts,
        }
    }

    /// Whether the host can compute a value before the region starts.
    pub fn follows_from_inputs(&self, value: Value) -> bool {
        let is_plain = || {
            !value.may_read()
                && !value.is_phi()
                && (value.can_speculate()
                    || counted::is_safe_division(value)
                    || value.block() == self.function.entry()
                        && !value.may_write()
                        && !value.is_alloca())
        };
        !value.is_instruction()
            || Inputs::index_of(value).is_some()
            || (is_plain()
                && value.operands().into_iter().all(|operand| self.follows_from_inputs(operand)))
    }

    /// How a message names the object at `base`.
    pub fn name_of(&self, base: Value) -> String {
        match (self.inputs.of(base), hint::Hint::of(base)) {
            (Some(input), _) => format!("'{}'", input.about.name),
            (_, Some(hint::Hint::ArrayReduction(array))) => format!("'{}'", array.name),
            _ if base.is_load() => {
                let loaded_from =
                    self.accesses.all.iter().find(|access| access.instruction == base);
                loaded_from.map_or("a pointer".into(), |access| {
                    format!("a pointer in {}", self.name_of(access.base))
                })
            }
            _ if base.name().is_empty() => "a pointer".into(),
            _ => format!("'{}'", variable_name(base)),
        }
    }
}
