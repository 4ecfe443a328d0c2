//! Where a GPU's variables are on the CPU.

use super::{ids, reach};
use crate::cuda::device::{SHARED_SPACE, replace_in_functions};
use gangway_abi::cuda::{ALIGNMENT, VARIABLE_COPIES};
use gangway_llvm::{Function, Linkage, Module, Opcode, Type, Value};
use std::collections::HashMap;

fn alignment(global: Value) -> u64 {
    global.alignment().max(global.value_type().alignment()).into()
}

/// Gives each shared variable an offset in the block's memory. Returns how much each kernel needs.
pub fn place_shared(module: &Module, kernels: &[Function]) -> Vec<u64> {
    let reached: Vec<_> = kernels.iter().map(|kernel| reach(module, *kernel)).collect();
    let users = |variable: &Value| -> Vec<_> {
        (0..kernels.len()).filter(|kernel| reached[*kernel].contains(variable)).collect()
    };
    let mut variables = module.globals();
    variables.retain(|variable| variable.ty().address_space() == SHARED_SPACE);
    // A variable has one offset in all its kernels, so the widely used come first and leave no gaps.
    variables.sort_by_key(|variable| std::cmp::Reverse(users(variable).len()));
    let mut ends = vec![0u64; kernels.len()];
    for variable in variables {
        let taken = users(&variable).into_iter().map(|kernel| ends[kernel]).max().unwrap_or(0);
        // Programs read arrays as vectors, which a GPU's layout happens to allow.
        let bytes = variable.value_type().size();
        let aligned = alignment(variable).max(if bytes >= 16 { 16 } else { 1 }).min(ALIGNMENT);
        let offset = taken.next_multiple_of(aligned);
        users(&variable).into_iter().for_each(|kernel| ends[kernel] = offset + bytes);
        replace_in_functions(module, variable, |b| {
            let address = b.field(ids::shared(b, variable.is_declaration()), offset as usize);
            b.cast(Opcode::LLVMAddrSpaceCast, address, variable.ty())
        });
        if variable.is_declaration() {
            variable.set_initializer(variable.value_type().undefined());
        }
        variable.set_linkage(Linkage::Internal);
    }
    ends
}

/// Gives each emulated device its own copy of every variable. Returns, by name, where those that
/// the host can name are, and the bytes from one copy to the next.
pub fn copy_variables(module: &Module) -> HashMap<String, (Value, u64)> {
    let mut named = HashMap::new();
    for variable in module.globals().into_iter().filter(|it| !it.is_declaration()) {
        let (space, ty) = (variable.ty().address_space(), variable.value_type());
        let is_fixed = variable.is_read_only() && variable.is_local();
        let Some(contents) = variable.initializer().filter(|_| space != SHARED_SPACE && !is_fixed)
        else {
            continue;
        };
        let aligned = alignment(variable).max(16);
        let stride = ty.size().next_multiple_of(aligned);
        let contents = if contents.is_undefined() { ty.zero() } else { contents };
        let padded = Value::record(&[contents, Type::bytes(stride - ty.size()).zero()]);
        let all = padded.ty().constant_array(&[padded; VARIABLE_COPIES as usize]);
        let copies = module
            .define_global(&format!("{}.copies", variable.name()), all)
            .aligned(aligned as u32);
        replace_in_functions(module, variable, |b| {
            let device = b.resize(ids::id(b, ids::DEVICE), Type::i64(), false);
            let address = b.offset(copies, b.mul(device, Value::i64(stride as i64)));
            if space == 0 {
                address
            } else {
                b.cast(Opcode::LLVMAddrSpaceCast, address, variable.ty())
            }
        });
        // What is left are other variables' initial values.
        variable.replace_uses_with(copies.in_address_space(space));
        if !variable.is_local() {
            copies.set_linkage(Linkage::External);
            named.insert(variable.name(), (copies, stride));
        }
        variable.delete_global();
    }
    named
}
