//! The constant records through which the runtime finds an object's kernels.

use crate::gpu::nvptx::Image;
use gangway_abi::{DeviceKind, Layout, VERSION, entry};
use gangway_llvm::{Builder, Function, Linkage, Module, Type, Value};
use gangway_middle::analysis;

/// Before the constructors that run file-scope `declare` directives, and the user's.
const REGISTRATION_PRIORITY: i32 = 101;

/// The fields of a [`gangway_abi::Kernel`].
pub struct KernelRecord<'a> {
    pub site: Value,
    pub name: &'a str,
    pub missing_function: Option<&'a str>,
    pub cpu: &'a [Function],
    pub emulator: Option<Function>,
    pub layout: Layout,
    pub flags: u32,
    pub per_thread: [u32; 3],
    pub block: [u32; 2],
    pub shared_bytes: u64,
    pub partial_bytes: usize,
}

pub fn numbers(all: &[u32]) -> Value {
    Type::i32()
        .constant_array(&all.iter().map(|number| Value::i32((*number).into())).collect::<Vec<_>>())
}

impl KernelRecord<'_> {
    pub fn define(&self, module: &Module, owner: Value) -> Value {
        let entry =
            |function: Option<&Function>| function.map_or(Value::null(), |function| **function);
        // A kernel with fewer forms runs its last on newer processors.
        let cpu = [0, 1, 2].map(|level| entry(self.cpu.get(level).or(self.cpu.last())));
        let most_threads = if self.block[0] == 0 { 1024 } else { self.block[0] * self.block[1] };
        let record = Value::record(&[
            self.site,
            owner,
            module.string(self.name),
            self.missing_function.map_or(Value::null(), |name| module.string(name)),
            Type::pointer().constant_array(&cpu),
            entry(self.emulator.as_ref()),
            numbers(&[self.layout as u32, self.flags]),
            numbers(&self.per_thread),
            numbers(&self.block),
            numbers(&[most_threads, self.shared_bytes as u32, self.partial_bytes as u32]),
            Value::null(),
        ]);
        assert_eq!(record.ty().size() as usize, size_of::<gangway_abi::Kernel>());
        module.define_global("gangway.kernel", record)
    }
}

fn module_record(devices: &[DeviceKind], images: Value, count: usize) -> Value {
    let devices = [0, 1, 2, 3].map(|rank| devices.get(rank).map_or(0, |kind| *kind as u8));
    Value::record(&[
        Value::i32(VERSION.into()),
        Value::byte_string(&devices),
        images,
        Value::i64(count as i64),
        Value::null(),
    ])
}

/// A [`gangway_abi::Module`] with no images yet.
pub fn declare_module(module: &Module) -> Value {
    module.define_global("gangway.module", module_record(&[], Value::null(), 0))
}

/// Completes the module's record, and has it registered while the object is loaded.
pub fn register(module: &Module, record: Value, devices: &[DeviceKind], images: &[Image]) {
    let describe = |image: &Image| {
        let bytes = module
            .define_global("gangway.image", Value::byte_string(&image.bytes))
            .read_only()
            .aligned(16);
        Value::record(&[
            bytes,
            Value::i64(image.bytes.len() as i64),
            numbers(&[image.capability, image.is_cubin.into()]),
        ])
    };
    let described: Vec<_> = images.iter().map(describe).collect();
    let list = module.define_global("gangway.images", Value::record(&described)).read_only();
    record.set_initializer(module_record(devices, list, images.len()));
    announce(module, record, [entry::REGISTER, entry::UNREGISTER]);
}

/// Passes a record to the first function as the object is loaded, and to the second as it goes.
pub fn announce(module: &Module, record: Value, [register, unregister]: [&str; 2]) {
    let calling = |name: &str| {
        let function = module.add_function(
            "gangway.registration",
            Type::function(Type::void(), &[]),
            Linkage::Internal,
        );
        let b = Builder::at_end(module, function.append_block("entry"));
        b.call_named(name, Type::void(), &[record]);
        b.finish();
        function
    };
    module.add_constructor(calling(register), REGISTRATION_PRIORITY);
    module.add_destructor(calling(unregister), REGISTRATION_PRIORITY);
}

/// `roots` and the definitions that they use, of those that `follows` admits.
pub fn closure(
    roots: impl IntoIterator<Item = Value>,
    follows: impl Fn(Value) -> bool,
) -> Vec<Value> {
    let seen = analysis::closure(roots, |value| {
        let inside =
            value.as_function().filter(|function| **function == value).map(Function::instructions);
        let used = inside.into_iter().flatten().chain([value]).flat_map(Value::operands);
        used.filter(|used| used.is_constant() && (!used.is_global() || follows(*used)))
            .collect::<Vec<_>>()
    });
    seen.into_iter().filter(|value| value.is_global() && !value.is_declaration()).collect()
}
