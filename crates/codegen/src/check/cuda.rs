//! Probes for CUDA's device code, which runs a thread at a time as it does without them.

use super::access::{self, base_of};
use super::note::{self, Kind, Note};
use super::probe::{self, Probe};
use super::{WANTED, definitions, is_wanted, library, names};
use crate::cuda::device::{SHARED_SPACE, replace_in_functions};
use gangway_abi::check::Event;
use gangway_abi::check::probe_flags::CUDA;
use gangway_abi::entry;
use gangway_directives::diagnostic::Location;
use gangway_llvm::{Block, Builder, Function, Module, Opcode, Type, Value};
use std::collections::{HashMap, HashSet};

/// Takes a variable's address, its number, its size, whether it is shared, and its name. Returns
/// the address to use. It becomes an event once variables have their places, since a probe is none.
const VARIABLE: &str = "gangway.check.variable";
const GLOBAL_SPACE: u32 = 1;

/// Whether a block of Clang's is the `return` of an `if`, and does not just end the function.
fn returns_early(block: Block) -> bool {
    let name = |block: &Block| block.as_value().name();
    let [target] = block.successors()[..] else { return false };
    let leaves = target.terminator().is(Opcode::LLVMRet) || name(&target).starts_with("cleanup");
    let mut others = block.predecessors().into_iter().flat_map(Block::successors);
    leaves
        && (name(&target) == "return" && name(&block).starts_with("if.then")
            || others.any(|other| {
                other != block && other != target && name(&other).starts_with("if.end")
            }))
}

/// Runs on the unoptimised module, while variables are still globals.
pub fn note(module: &Module, kernels: &[Function]) {
    // The device library has no lines.
    let has_lines =
        |function: &Function| function.instructions().iter().any(|at| !at.places().is_empty());
    for function in definitions(module).into_iter().filter(has_lines) {
        function.set_property(WANTED, "yes");
        names::note_all(module, function);
    }
    for block in kernels.iter().flat_map(|kernel| kernel.blocks()).filter(|it| returns_early(*it)) {
        Note::new(Kind::Return, 0, "").emit(&Builder::before(module, block.terminator()));
    }
    for (number, variable) in (0..).zip(module.globals()) {
        let (space, ty) = (variable.ty().address_space(), variable.value_type());
        if space != SHARED_SPACE
            && (space != GLOBAL_SPACE || variable.is_read_only() || variable.is_declaration())
        {
            continue;
        }
        let name = variable.variable().map(|it| it.name).unwrap_or_default();
        // All `extern` arrays are the launch's dynamic memory.
        let (number, bytes) =
            if variable.is_declaration() { (-1, 0) } else { (number, ty.size() as i64) };
        let stand_in = module.add_global("gangway.check.own", ty, space);
        variable.replace_uses_with(stand_in);
        replace_in_functions(module, stand_in, |b| {
            let address = b.cast(Opcode::LLVMAddrSpaceCast, variable, Type::pointer());
            let about = [number, bytes, (space == SHARED_SPACE).into()].map(Value::i64);
            let arguments = [&[address], &about[..], &[module.string(&name)]].concat();
            b.cast(
                Opcode::LLVMAddrSpaceCast,
                b.call_named(VARIABLE, Type::pointer(), &arguments),
                variable.ty(),
            )
        });
        stand_in.replace_uses_with(variable);
        stand_in.delete_global();
    }
}

fn announce_variables(module: &Module) {
    let mut probes = HashMap::new();
    for call in module.function(VARIABLE).map(|it| it.users()).unwrap_or_default() {
        let event = if call.operand(3).is_zero() { Event::Variable } else { Event::Shared };
        let own = *probes.entry(call.operand(1).as_int()).or_insert_with(|| {
            let name = call.operand(4).as_text().unwrap_or_default();
            Probe { name: Some(&name), ..Probe::default() }.define(module, Some(event))
        });
        let b = Builder::before(module, call);
        call.replace_and_erase(probe::send(&b, own, call.operand(0), call.operand(2)));
    }
}

fn add_probes(module: &Module, function: Function) {
    let instructions = function.instructions();
    let bases =
        |at: Value| access::accesses(at).into_iter().map(|it| (base_of(it.address), it.writes));
    let written: HashSet<_> =
        instructions.iter().flat_map(|at| bases(*at)).filter(|it| it.1).map(|it| it.0).collect();
    let rules = access::Rules {
        hides: &|base| base.is_alloca(),
        is_near_write: &|at| bases(at).any(|(base, _)| written.contains(&base)),
        is_cuda: true,
    };
    access::add_probes(module, &instructions, &rules);
    library::add_probes(module, &instructions);
    for at in instructions {
        let event = match Note::of(at) {
            _ if [entry::EMULATOR_BARRIER, entry::EMULATOR_COUNT]
                .contains(&at.callee_name().as_str()) =>
            {
                Event::Barrier
            }
            _ if at.is(Opcode::LLVMFence) => Event::Fence,
            Some(Note { kind: Kind::Return, .. }) => Event::Return,
            _ => continue,
        };
        Probe::at(at).signal(&Builder::before(module, at), event);
    }
    function.instructions().into_iter().filter(|at| note::is_note(*at)).for_each(Value::erase);
}

/// Runs once variables have their places, and before the module is optimised.
pub fn instrument(module: &Module, kernels: &[Function]) {
    module.run_passes("always-inline,function(sroa),cgscc(inline,function(sroa,instsimplify))");
    definitions(module)
        .into_iter()
        .filter(|it| is_wanted(*it))
        .for_each(|it| add_probes(module, it));
    announce_variables(module);
    for kernel in kernels {
        let probe = Probe { location: Location::default(), flags: CUDA, ..Probe::default() };
        probe.signal(&Builder::before(module, kernel.entry().start()), Event::Kernel);
    }
    probe::finish(module, false);
}
