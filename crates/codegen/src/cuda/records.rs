//! The [`gangway_abi::cuda::Code`] of a program.

use super::cpu::{Forms, KernelForms};
use super::device::{Kernel, Program};
use crate::Options;
use crate::gpu::nvptx::Image;
use crate::records::{self, KernelRecord, numbers};
use gangway_abi::cuda::{LINKED, MOST_THREADS};
use gangway_abi::profile::HAS_FORMULA;
use gangway_abi::{Layout, kernel_flags};
use gangway_llvm::{Linkage, Module, Value};
use std::collections::HashMap;

fn list(module: &Module, items: impl Iterator<Item = Value>) -> [Value; 2] {
    let items: Vec<_> = items.collect();
    [
        module.define_global("gangway.cuda.list", Value::record(&items)),
        Value::i64(items.len() as i64),
    ]
}

fn function(
    module: &Module,
    owner: Value,
    kernel: &Kernel,
    forms: &KernelForms,
    facts: &str,
) -> Value {
    let record = KernelRecord {
        site: gangway_middle::records::site(module, &kernel.location, &kernel.source_name),
        name: &format!("{}\0{facts}", kernel.name),
        missing_function: None,
        cpu: &[],
        emulator: forms.thread,
        layout: Layout::Flat,
        flags: HAS_FORMULA | if forms.cooperates { kernel_flags::COOPERATES } else { 0 },
        per_thread: [1; 3],
        block: [kernel.most_threads.unwrap_or(MOST_THREADS).clamp(1, MOST_THREADS), 1],
        shared_bytes: forms.shared_bytes,
        partial_bytes: 0,
    };
    let parameters =
        forms.parameters.iter().map(|it| numbers(&[it.offset, it.bytes, it.is_only_followed]));
    let [parameters, parameter_count] = list(module, parameters);
    Value::record(&[
        record.define(module, owner),
        forms.block.map_or(Value::null(), |(entry, _)| *entry),
        Value::i64(forms.block.map_or(0, |(_, bytes)| bytes as i64)),
        Value::i64(forms.has_warp_functions.into()),
        parameters,
        parameter_count,
        forms.obstacle.as_ref().map_or(Value::null(), |text| module.string(text)),
    ])
}

pub fn define(
    module: &Module,
    program: &Program,
    forms: &Forms,
    facts: &HashMap<String, String>,
    options: &Options,
    images: &[Image],
) {
    let owner = records::declare_module(module);
    records::register(module, owner, &options.devices, images);
    let kernels = program.kernels.iter().zip(&forms.kernels);
    let functions =
        kernels.map(|(kernel, forms)| function(module, owner, kernel, forms, &facts[&kernel.name]));
    let variables = program.variables.iter().map(|(name, bytes)| {
        let (storage, stride) = forms.variables.get(name).copied().unwrap_or((Value::null(), 0));
        let [bytes, stride] = [*bytes, stride].map(|size| Value::i64(size as i64));
        Value::record(&[module.string(name), bytes, storage, stride])
    });
    let fields = [&[owner][..], &list(module, functions), &list(module, variables)].concat();
    module.define_global(LINKED, Value::record(&fields)).set_linkage(Linkage::External);
}
