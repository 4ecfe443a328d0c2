//! Turns a front end's markers into runtime calls, hints and outlined regions.
//!
//! Runs on unoptimised IR, since passes would duplicate markers and erase variables.

mod compute;
mod data;
mod loops;
mod marked;
mod members;
mod outline;
mod private;
mod remarks;
mod variables;

pub use outline::describe_variable;

use crate::region::Clause;
use crate::routines;
use compute::OpenCompute;
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::unit::{ComputeKind, Kind, Order, Role, Unit};
use gangway_llvm::{Dominators, Function, Module, Value};
use marked::Marked;
use outline::Pending;
use std::collections::{HashMap, HashSet};

struct Lowering<'a> {
    module: &'a Module,
    unit: &'a Unit,
    /// Tells this file's control functions from other files'.
    file_id: &'a str,
    declared: HashMap<Value, Clause>,
    regions: usize,
    diagnostics: &'a mut Vec<Diagnostic>,
}

pub fn lower(module: &Module, unit: &Unit, file_id: &str, diagnostics: &mut Vec<Diagnostic>) {
    let functions = marked::marked_functions(module);
    let mut declared = HashMap::new();
    for function in &functions {
        drop_dead_code(*function, unit);
        for (global, role) in marked::read(*function, unit).iter().flat_map(data::declared_globals)
        {
            declared.extend(outline::clause_of(role, true).map(|clause| (global, clause)));
        }
    }
    let mut lowering = Lowering { module, unit, file_id, declared, regions: 0, diagnostics };
    for function in functions {
        lowering.function(function);
    }
    marked::remove_leftovers(module);
}

fn drop_dead_code(function: Function, unit: &Unit) {
    function.remove_unreachable_blocks();
    for marked in marked::read(function, unit) {
        if matches!(marked.construct.kind, Kind::Compute(_)) {
            marked.drop_handlers();
        }
    }
    function.remove_unreachable_blocks();
}

impl Lowering<'_> {
    fn function(&mut self, function: Function) {
        let module = self.module;
        let all = marked::read(function, self.unit);
        let by_site: HashMap<_, _> = all.iter().map(|marked| (marked.site, marked)).collect();
        let outward = |site: usize| {
            let sites =
                std::iter::successors(Some(site), |site| self.unit.constructs[*site].parent);
            sites.filter_map(|site| by_site.get(&site).copied()).collect::<Vec<&Marked>>()
        };
        let mut computes = Vec::new();
        for marked in &all {
            let is_replaced =
                |role| !matches!(role, Role::Data(_) | Role::Attach | Role::DevicePointer);
            let replaced = marked.operands.iter().filter(|operand| is_replaced(operand.model.role));
            self.diagnostics
                .extend(replaced.filter_map(|operand| operand.check_replaceable().err()));
            remarks::describe(marked, self.diagnostics);
            match &marked.construct.kind {
                Kind::Compute(model) => computes.push(OpenCompute::open(module, marked, model)),
                Kind::Loop(_) => _ = marked.statement(),
                _ => data::lower(module, marked),
            }
        }
        let compute_at: HashMap<_, _> =
            computes.iter().map(|open| (open.marked.site, open)).collect();

        // Inner constructs first: an outer clause then rewrites the code that they added.
        let natural = Dominators::new(function).loops();
        let mut exempt = HashSet::new();
        let mut outermost: HashMap<usize, Vec<&Marked>> = HashMap::new();
        for marked in all.iter().rev() {
            let Kind::Loop(model) = &marked.construct.kind else { continue };
            let around = outward(marked.site);
            let compute = around.iter().find_map(|outer| compute_at.get(&outer.site));
            let order = match (compute.map(|open| open.model.kind), model.order) {
                (Some(ComputeKind::Serial), _) => Order::Sequential,
                (None, Order::Unstated) if routines::is_sequential(function) => Order::Sequential,
                (Some(ComputeKind::Kernels), Order::Unstated) => Order::Auto,
                (_, Order::Unstated) => Order::Independent,
                (_, stated) => stated,
            };
            let parent = marked.construct.parent.and_then(|site| compute_at.get(&site));
            let inherited =
                parent.map(|open| open.inherited_by(&marked.statement())).unwrap_or_default();
            if let Some(open) = parent {
                outermost.entry(open.marked.site).or_default().push(marked);
            }
            let lowered =
                loops::lower(module, marked, model, order, &inherited, &natural, &mut exempt);
            self.diagnostics.extend(lowered.err());
        }
        let mut pending = Vec::new();
        for open in &computes {
            self.diagnostics.extend(open.privatise(module).err());
            // As with NVHPC, an outermost loop's reduction reaches the program without a clause.
            let mut visible = outward(open.marked.site);
            if !crate::fortran::is_flangs(module) {
                members::separate(module, open.marked, &visible);
            }
            visible.extend(outermost.remove(&open.marked.site).unwrap_or_default());
            pending.push(Pending::new(module, open, &visible));
        }
        all.iter().for_each(Marked::erase);

        let dead: Vec<_> = pending.iter().map(Pending::dead_variables).collect();
        for (region, dead) in pending.iter().zip(dead) {
            self.regions += 1;
            let control = format!("gangway.region.{}.{}", self.file_id, self.regions);
            let outlined = region.outline(module, control, &dead, &self.declared, &exempt);
            self.diagnostics.extend(outlined.err().into_iter().flatten());
        }
    }
}
