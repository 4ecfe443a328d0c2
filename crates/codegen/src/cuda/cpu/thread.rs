//! The form of a kernel that runs one thread.

use crate::cuda::device::definitions;
use gangway_abi::cuda::{ALIGNMENT, Parameter};
use gangway_abi::entry;
use gangway_llvm::{
    AtomicOp, Block, Builder, Dominators, Function, Linkage, Module, Opcode, Type, Value,
};
use gangway_middle::analysis::closure;
use indexmap::IndexSet;
use std::collections::HashMap;

/// A property of a kernel, followed by the number of a parameter that points to its packed argument.
const IN_PLACE: &str = "gangway.in-place.";

/// Says where each argument is among the packed ones. A struct stays there: the kernel gets its
/// address, and copies it only if it has to.
pub fn lay_out_parameters(module: &Module, kernel: Function) -> Vec<Parameter> {
    let mut end = 0u64;
    let place = |(index, parameter): (usize, Value)| {
        let aligned = kernel.parameter_number(index, "align").unwrap_or(1);
        let by_value = kernel.take_by_value_type(index);
        let ty = by_value.unwrap_or(parameter.ty());
        let aligned = aligned.max(ty.alignment().into()).min(ALIGNMENT);
        if by_value.is_some() {
            let b = Builder::before(module, kernel.entry().start());
            let own = b.local(ty).aligned(aligned as u32);
            parameter.replace_uses_with(own);
            b.copy_bytes(own, parameter, Value::i64(ty.size() as i64), aligned as u32);
            kernel.set_property(&format!("{IN_PLACE}{index}"), "yes");
            kernel.set_parameter_number(index, "dereferenceable", ty.size().max(1));
            kernel.set_parameter_number(index, "align", aligned);
            ["noalias", "readonly"].iter().for_each(|it| kernel.add_parameter_attribute(index, it));
        }
        let offset = end.next_multiple_of(aligned);
        end = offset + ty.size();
        let is_only_followed = (by_value.is_none() && ty.is_pointer()).into();
        Parameter { offset: offset as u32, bytes: ty.size() as u32, is_only_followed }
    };
    kernel.parameters().into_iter().enumerate().map(place).collect()
}

/// Keeps [`Parameter::is_only_followed`] for the pointers of which it is true.
pub fn find_followed_pointers(kernel: Function, parameters: &mut [Parameter]) {
    for (pointer, parameter) in kernel.parameters().into_iter().zip(parameters) {
        use Opcode::*;
        let derives = |user: &Value| {
            matches!(
                user.opcode(),
                Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMPHI | LLVMSelect)
            )
        };
        for address in closure([pointer], |address| address.users().into_iter().filter(derives)) {
            for user in address.users() {
                let is_followed = match user.opcode() {
                    _ if derives(&user) => true,
                    Some(LLVMLoad) => true,
                    Some(LLVMStore) => user.operand(0) != address,
                    Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => {
                        !user.operands()[1..].contains(&address)
                    }
                    Some(LLVMICmp) => user.operand(1).is_zero(),
                    _ => user.callee_name().starts_with("llvm.mem"),
                };
                parameter.is_only_followed &= u32::from(is_followed);
            }
        }
    }
}

/// Calls a kernel with the packed arguments.
pub fn call(b: &Builder, kernel: Function, parameters: &[Parameter], packed: Value) -> Value {
    let argument = |((index, value), parameter): ((usize, Value), &Parameter)| {
        let (address, ty) = (b.field(packed, parameter.offset as usize), value.ty());
        match ty {
            _ if kernel.property(&format!("{IN_PLACE}{index}")).is_some() => address,
            _ if ty == Type::int(1) => b.is_nonzero(b.load(Type::int(8), address)),
            _ => b.load(ty, address),
        }
    };
    let arguments: Vec<_> =
        kernel.parameters().into_iter().enumerate().zip(parameters).map(argument).collect();
    b.call(kernel, &arguments)
}

/// A [`gangway_abi::EmulatorEntry`].
pub fn entry(module: &Module, kernel: Function, parameters: &[Parameter]) -> Function {
    let ty = Type::function(Type::void(), &[Type::pointer(); 2]);
    let entry = module.add_function(&format!("{}.thread", kernel.name()), ty, Linkage::Internal);
    entry.add_attributes(&["nounwind"]);
    let b = Builder::at_end(module, entry.append_block("entry"));
    call(&b, kernel, parameters, entry.parameters()[0]);
    b.finish();
    entry
}

fn is_shared_volatile(instruction: Value) -> bool {
    let address = match instruction.opcode() {
        Some(Opcode::LLVMLoad) => instruction.operand(0),
        Some(Opcode::LLVMStore) => instruction.operand(1),
        _ => return false,
    };
    instruction.is_volatile() && !address.underlying_object().is_alloca()
}

/// Whether repeating an access is only of use if another thread does something in between.
fn is_poll(instruction: Value, does_other_work: bool) -> bool {
    instruction.is_used()
        && match instruction.opcode() {
            Some(Opcode::LLVMAtomicCmpXchg) => instruction.operand(1).is_constant(),
            Some(Opcode::LLVMAtomicRMW) => {
                instruction.operand(1).is_zero()
                    || instruction.atomic_operation() == AtomicOp::LLVMAtomicRMWBinOpXchg
            }
            Some(Opcode::LLVMLoad) => {
                instruction.is_atomic() || (is_shared_volatile(instruction) && !does_other_work)
            }
            _ => false,
        }
}

/// Reverse post-order in which a loop's blocks come before those after it.
fn program_order(function: Function, depths: &HashMap<Block, usize>) -> Vec<Block> {
    let successors = |block: Block| {
        let mut all = block.successors();
        all.sort_by_key(|next| std::cmp::Reverse(depths.get(next).copied().unwrap_or(0)));
        all
    };
    function.entry().reverse_post_order(successors)
}

/// Makes the waits that a GPU's threads have without asking.
///
/// A thread that polls gives way to the others. Programs from before CUDA 9 exchange values through
/// volatile memory, and count on a warp's lanes being in step; so the lanes converge before each
/// such access, and those that are further on wait for the rest.
pub fn mark_waits(module: &Module) {
    let meet = |place: Value, name: &str, result: Type, arguments: &[Value]| {
        let call = Builder::before(module, place).call_named(name, result, arguments);
        call.callee().inspect(|callee| callee.add_attributes(&["convergent"]));
    };
    let converge = |place| meet(place, entry::EMULATOR_CONVERGE, Type::i32(), &[Value::i32(0)]);
    let is_site = |at: &Value| at.callee_name() == entry::EMULATOR_CONVERGE;
    let inside =
        |blocks: &[Block]| -> Vec<_> { blocks.iter().flat_map(|it| it.instructions()).collect() };
    for function in definitions(module) {
        let loops = Dominators::new(function).loops();
        let mut polls = IndexSet::new();
        for found in &loops {
            let all = inside(&found.blocks);
            let works = all.iter().any(|at| at.is_store() || super::ids::meets_others(*at));
            polls.extend(all.into_iter().filter(|at| is_poll(*at, works)));
        }
        polls.iter().for_each(|poll| meet(*poll, entry::EMULATOR_YIELD, Type::void(), &[]));
        let mut volatile = function.instructions();
        volatile.retain(|at| is_shared_volatile(*at) && !polls.contains(at));
        if volatile.iter().any(|at| at.is_store()) && volatile.iter().any(|at| at.is_load()) {
            volatile.into_iter().for_each(converge);
        }
        // Lanes that skip the end of an iteration must not run ahead into the next.
        for found in loops.iter().filter(|found| inside(&found.blocks).iter().any(is_site)) {
            let latches =
                found.blocks[0].predecessors().into_iter().filter(|it| found.blocks.contains(it));
            latches.for_each(|latch| converge(latch.terminator()));
        }
        let depths =
            loops.iter().flat_map(|it| it.blocks.iter().map(|block| (*block, it.depth))).collect();
        let sites = inside(&program_order(function, &depths)).into_iter().filter(is_site);
        (0..).zip(sites).for_each(|(number, site)| site.set_operand(0, Value::i32(number)));
    }
}
