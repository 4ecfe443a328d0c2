//! The functions that programs call.
//!
//! A program and its shared libraries may each hold a copy of the runtime. Every exported function
//! therefore jumps through the table that `__gangway_runtime` points to. That symbol is
//! `STB_GNU_UNIQUE`: the dynamic linker picks one definition for the whole process, even across
//! `RTLD_LOCAL`, and never unloads the library that has it.
//!
//! Each function's safety contract is that of its C declaration, in `gangway_abi::entry` or in
//! the headers.
#![allow(unsafe_code)]
#![allow(non_snake_case, reason = "the names are CUDA's")]

pub mod cuda;
mod fortran;
mod generated;
mod openacc;
mod openmp;

use crate::check;
use crate::devices::emulator::{fault, threads};
use crate::error::Place;
use crate::events::callbacks::{self, Callback};
use cuda::launch::{Attributes, Dim3};
use cuda::{Code, Out, copy, launch, memory, streams};
use gangway_abi::cuda::{Ids, Object};
use gangway_abi::{Kernel, Launch, Module, Operand, Product, Site};
pub use generated::Handle;
use openacc::{data, device, queues};
use std::ffi::{c_char, c_int, c_uint};
use std::sync::atomic::Ordering;

macro_rules! exports {
    ($($symbol:ident = $function:path, ($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[repr(C)]
        struct Table {
            bytes: usize,
            $($symbol: unsafe extern "C" fn($($type),*) $(-> $result)?,)*
        }

        static OWN_TABLE: Table = Table {
            bytes: size_of::<Table>(),
            $($symbol: {
                #[allow(unused_unsafe)]
                unsafe extern "C" fn entry($($parameter: $type),*) $(-> $result)? {
                    if const { serves_directives(stringify!($symbol)) }
                        && !cuda::HAS_DIRECTIVES.load(Ordering::Relaxed)
                    {
                        cuda::HAS_DIRECTIVES.store(true, Ordering::Relaxed);
                    }
                    // SAFETY: the caller keeps the function's contract.
                    unsafe { $function($($parameter),*) }
                }
                entry
            },)*
        };

        $(#[unsafe(no_mangle)]
        pub unsafe extern "C" fn $symbol($($parameter: $type),*) $(-> $result)? {
            // SAFETY: a table lasts for ever and starts with its size, so this entry is in it.
            // The caller keeps the function's contract.
            unsafe {
                if std::mem::offset_of!(Table, $symbol) >= (*__gangway_runtime).bytes {
                    too_old(stringify!($symbol));
                }
                ((*__gangway_runtime).$symbol)($($parameter),*)
            }
        })*
    };
}

/// Whether a call of this function may give the program device memory that is not CUDA's.
const fn serves_directives(symbol: &str) -> bool {
    matches!(
        symbol.as_bytes(),
        [b'a', b'c', b'c', ..] | [b'o', b'm', b'p', ..] | b"__gangway_begin"
    )
}

unsafe extern "C" {
    static __gangway_runtime: *const Table;
}

std::arch::global_asm!(
    ".pushsection .data.rel.ro.__gangway_runtime,\"aw\"",
    ".globl __gangway_runtime",
    ".type __gangway_runtime, @gnu_unique_object",
    ".size __gangway_runtime, 8",
    ".p2align 3",
    "__gangway_runtime: .quad {table}",
    ".popsection",
    table = sym OWN_TABLE,
);

#[cold]
fn too_old(symbol: &'static str) -> ! {
    fail!(Place::Routine(symbol), "the process's runtime is too old; link the program again")
}

// The order is part of the ABI: new functions go at the end. `usize` stands for `void *` too.
exports! {
    __gangway_register = generated::register, (module: *const Module);
    __gangway_unregister = generated::unregister, (module: *const Module);
    __gangway_begin = generated::begin, (site: *const Site, on_device: i64, queue: i64) -> Handle;
    __gangway_wait = generated::wait, (construct: Handle, device: i64, queue: i64);
    __gangway_operands = generated::operands, (construct: Handle, first: *mut Operand, count: u64);
    __gangway_launch = generated::launch,
        (construct: Handle, kernel: *const Kernel, launch: *mut Launch);
    __gangway_results = generated::results, (construct: Handle, bytes: usize) -> usize;
    __gangway_is_on_cpu = generated::is_on_cpu, (construct: Handle) -> i64;
    __gangway_finish = generated::finish, (construct: Handle);
    __gangway_product = generated::product, (construct: Handle, product: *const Product) -> usize;
    __gangway_end = generated::end, (construct: Handle);
    __gangway_end_queued = generated::end_queued, (construct: Handle);
    __gangway_settle = crate::construct::settle, ();
    __gangway_init = generated::init, (site: *const Site, types: *const c_char, device: i64);
    __gangway_shutdown = generated::shutdown,
        (site: *const Site, types: *const c_char, device: i64);
    __gangway_set = generated::set,
        (site: *const Site, types: *const c_char, device: i64, queue: i64);
    __gangway_declare = generated::declare, (site: *const Site, first: *mut Operand, count: u64);
    __gangway_emulator_barrier = crate::devices::barrier, ();
    __gangway_emulator_shuffle = crate::devices::shuffle, (mask: u32, value: u32, lane: u32) -> u32;
    __gangway_emulator_trap = crate::devices::trap, ();

    __gangway_announce = crate::events::announce, (directive: i64);
    __gangway_locate = crate::events::locate, (site: &Site, variable: *const c_char);
    acc_prof_register = callbacks::register, (event: c_int, callback: Callback, how: c_int);
    acc_prof_unregister = callbacks::unregister, (event: c_int, callback: Callback, how: c_int);
    acc_prof_lookup = callbacks::lookup, (name: *const c_char) -> usize;

    acc_get_num_devices = device::get_num_devices, (kind: c_int) -> c_int;
    acc_set_device_type = device::set_device_type, (kind: c_int);
    acc_get_device_type = device::get_device_type, () -> c_int;
    acc_set_device_num = device::set_device_num, (number: c_int, kind: c_int);
    acc_get_device_num = device::get_device_num, (kind: c_int) -> c_int;
    acc_get_property = device::get_property, (number: c_int, kind: c_int, property: c_int) -> usize;
    acc_get_property_string = device::get_property_string,
        (number: c_int, kind: c_int, property: c_int) -> *const c_char;
    acc_init = device::init, (kind: c_int);
    acc_init_device = device::init_device, (number: c_int, kind: c_int);
    acc_shutdown = device::shutdown, (kind: c_int);
    acc_shutdown_device = device::shutdown_device, (number: c_int, kind: c_int);
    acc_on_device = device::on_device, (kind: c_int) -> c_int;
    acc_get_current_cuda_device = device::get_current_cuda_device, () -> usize;
    acc_get_current_cuda_context = device::get_current_cuda_context, () -> usize;

    acc_async_test = queues::test, (queue: c_int) -> c_int;
    acc_async_test_device = queues::test_device, (queue: c_int, number: c_int) -> c_int;
    acc_async_test_all = queues::test_all, () -> c_int;
    acc_async_test_all_device = queues::test_all_device, (number: c_int) -> c_int;
    acc_wait = queues::wait, (queue: c_int);
    acc_async_wait = queues::wait, (queue: c_int);
    acc_wait_device = queues::wait_device, (queue: c_int, number: c_int);
    acc_wait_async = queues::wait_async, (queue: c_int, waiter: c_int);
    acc_wait_device_async = queues::wait_device_async, (queue: c_int, waiter: c_int, number: c_int);
    acc_wait_all = queues::wait_all, ();
    acc_async_wait_all = queues::wait_all, ();
    acc_wait_all_device = queues::wait_all_device, (number: c_int);
    acc_wait_all_async = queues::wait_all_async, (waiter: c_int);
    acc_wait_all_device_async = queues::wait_all_device_async, (waiter: c_int, number: c_int);
    acc_wait_any = queues::wait_any, (count: c_int, queues: *const c_int) -> c_int;
    acc_wait_any_device = queues::wait_any_device,
        (count: c_int, queues: *const c_int, number: c_int) -> c_int;
    acc_get_default_async = queues::get_default, () -> c_int;
    acc_set_default_async = queues::set_default, (queue: c_int);
    acc_get_cuda_stream = queues::get_cuda_stream, (queue: c_int) -> usize;
    acc_set_cuda_stream = queues::set_cuda_stream, (queue: c_int, stream: usize) -> c_int;

    acc_malloc = data::malloc, (bytes: usize) -> usize;
    acc_free = data::free, (device: usize);
    acc_copyin = data::copyin, (host: usize, bytes: usize) -> usize;
    acc_pcopyin = data::copyin, (host: usize, bytes: usize) -> usize;
    acc_present_or_copyin = data::copyin, (host: usize, bytes: usize) -> usize;
    acc_copyin_async = data::copyin_async, (host: usize, bytes: usize, queue: c_int);
    acc_create = data::create, (host: usize, bytes: usize) -> usize;
    acc_pcreate = data::create, (host: usize, bytes: usize) -> usize;
    acc_present_or_create = data::create, (host: usize, bytes: usize) -> usize;
    acc_create_async = data::create_async, (host: usize, bytes: usize, queue: c_int);
    acc_copyout = data::copyout, (host: usize, bytes: usize);
    acc_copyout_async = data::copyout_async, (host: usize, bytes: usize, queue: c_int);
    acc_copyout_finalize = data::copyout_finalize, (host: usize, bytes: usize);
    acc_copyout_finalize_async = data::copyout_finalize_async,
        (host: usize, bytes: usize, queue: c_int);
    acc_delete = data::delete, (host: usize, bytes: usize);
    acc_delete_async = data::delete_async, (host: usize, bytes: usize, queue: c_int);
    acc_delete_finalize = data::delete_finalize, (host: usize, bytes: usize);
    acc_delete_finalize_async = data::delete_finalize_async,
        (host: usize, bytes: usize, queue: c_int);
    acc_update_device = data::update_device, (host: usize, bytes: usize);
    acc_update_device_async = data::update_device_async, (host: usize, bytes: usize, queue: c_int);
    acc_update_self = data::update_self, (host: usize, bytes: usize);
    acc_update_self_async = data::update_self_async, (host: usize, bytes: usize, queue: c_int);
    acc_attach = data::attach, (pointer: usize);
    acc_attach_async = data::attach_async, (pointer: usize, queue: c_int);
    acc_detach = data::detach, (pointer: usize);
    acc_detach_async = data::detach_async, (pointer: usize, queue: c_int);
    acc_detach_finalize = data::detach_finalize, (pointer: usize);
    acc_detach_finalize_async = data::detach_finalize_async, (pointer: usize, queue: c_int);
    acc_map_data = data::map_data, (host: usize, device: usize, bytes: usize);
    acc_unmap_data = data::unmap_data, (host: usize);
    acc_deviceptr = data::deviceptr, (host: usize) -> usize;
    acc_hostptr = data::hostptr, (device: usize) -> usize;
    acc_is_present = data::is_present, (host: usize, bytes: usize) -> c_int;
    acc_memcpy_to_device = data::memcpy_to_device, (to: usize, from: usize, bytes: usize);
    acc_memcpy_to_device_async = data::memcpy_to_device_async,
        (to: usize, from: usize, bytes: usize, queue: c_int);
    acc_memcpy_from_device = data::memcpy_from_device, (to: usize, from: usize, bytes: usize);
    acc_memcpy_from_device_async = data::memcpy_from_device_async,
        (to: usize, from: usize, bytes: usize, queue: c_int);
    acc_memcpy_device = data::memcpy_device, (to: usize, from: usize, bytes: usize);
    acc_memcpy_device_async = data::memcpy_device_async,
        (to: usize, from: usize, bytes: usize, queue: c_int);
    acc_memcpy_d2d = data::memcpy_d2d,
        (to: usize, from: usize, bytes: usize, to_number: c_int, from_number: c_int);
    acc_memcpy_d2d_async = data::memcpy_d2d_async,
        (to: usize, from: usize, bytes: usize, to_number: c_int, from_number: c_int, queue: c_int);

    __gangway_require_shared_memory = openmp::require_shared_memory, ();
    __gangway_device_number = openmp::device_number, (code: i64) -> c_int;
    omp_get_num_devices = openmp::get_num_devices, () -> c_int;
    omp_get_initial_device = openmp::get_num_devices, () -> c_int;
    omp_get_device_num = openmp::get_num_devices, () -> c_int;
    omp_target_alloc = openmp::alloc, (bytes: usize, number: c_int) -> usize;
    omp_target_free = openmp::free, (device: usize, number: c_int);
    omp_get_mapped_ptr = openmp::get_mapped_ptr, (host: usize, number: c_int) -> usize;
    omp_target_is_present = openmp::is_present, (host: usize, number: c_int) -> c_int;
    omp_target_is_accessible = openmp::is_accessible,
        (host: usize, bytes: usize, number: c_int) -> c_int;
    omp_target_associate_ptr = openmp::associate,
        (host: usize, device: usize, bytes: usize, offset: usize, number: c_int) -> c_int;
    omp_target_disassociate_ptr = openmp::disassociate, (host: usize, number: c_int) -> c_int;
    omp_target_memcpy = openmp::memcpy,
        (to: usize, from: usize, bytes: usize, to_offset: usize, from_offset: usize,
         to_number: c_int, from_number: c_int) -> c_int;
    omp_target_memcpy_rect = openmp::memcpy_rect,
        (to: usize, from: usize, element_bytes: usize, rank: c_int, volume: *const usize,
         to_offsets: *const usize, from_offsets: *const usize, to_extents: *const usize,
         from_extents: *const usize, to_number: c_int, from_number: c_int) -> c_int;
    __gangway_keep_dependences = openmp::tasks::keep_dependences,
        (count: c_int, list: *const std::ffi::c_void) -> usize;
    __gangway_end_later = openmp::tasks::end_later, (construct: usize, kept: usize);
    omp_target_memcpy_async = openmp::tasks::memcpy_async,
        (to: usize, from: usize, bytes: usize, to_offset: usize, from_offset: usize,
         to_number: c_int, from_number: c_int, count: c_int, objects: *const usize) -> c_int;
    omp_target_memcpy_rect_async = openmp::tasks::memcpy_rect_async,
        (to: usize, from: usize, element_bytes: usize, rank: c_int, volume: *const usize,
         to_offsets: *const usize, from_offsets: *const usize, to_extents: *const usize,
         from_extents: *const usize, to_number: c_int, from_number: c_int, count: c_int,
         objects: *const usize) -> c_int;

    __gangway_emulator_ids = threads::ids, () -> *const Ids;
    __gangway_emulator_count = threads::count, (vote: u32) -> u32;
    __gangway_emulator_ballot = threads::ballot, (mask: u32, vote: u32) -> u32;
    __gangway_emulator_converge = threads::converge, (site: u32) -> u32;
    __gangway_emulator_yield = threads::give_way, ();
    __gangway_emulator_assert = fault::assertion,
        (text: *const c_char, file: *const c_char, line: u32, function: *const c_char,
         ids: *const [u32; 6]);
    __gangway_cuda_register = cuda::objects::register, (object: *const Object);
    __gangway_cuda_unregister = cuda::objects::unregister, (object: *const Object);
    __gangway_cuda_property = cuda::device::property, (attribute: c_int, number: c_int) -> c_int;
    __gangway_cuda_describe = cuda::device::describe,
        (name: Out<[u8; 256]>, uuid: Out<[u8; 16]>, memory: Out<usize>, number: c_int) -> Code;
    __cudaPushCallConfiguration = launch::push_configuration,
        (grid: Dim3, block: Dim3, shared: usize, stream: usize) -> c_uint;
    __cudaPopCallConfiguration = launch::pop_configuration,
        (grid: Out<Dim3>, block: Out<Dim3>, shared: Out<usize>, stream: Out<usize>) -> Code;
    cudaGetErrorName = cuda::errors::name, (code: Code) -> *const c_char;
    cudaGetErrorString = cuda::errors::description, (code: Code) -> *const c_char;
    cudaGetLastError = cuda::get_last_error, () -> Code;
    cudaPeekAtLastError = cuda::peek_at_last_error, () -> Code;

    cudaGetDeviceCount = cuda::device::get_count, (count: Out<c_int>) -> Code;
    cudaGetDevice = cuda::device::get, (number: Out<c_int>) -> Code;
    cudaSetDevice = cuda::device::set, (number: c_int) -> Code;
    cudaDeviceSynchronize = cuda::device::synchronize, () -> Code;
    cudaThreadSynchronize = cuda::device::synchronize, () -> Code;
    cudaDeviceReset = cuda::device::reset, () -> Code;
    cudaThreadExit = cuda::device::reset, () -> Code;
    cudaDeviceGetAttribute = cuda::device::get_attribute,
        (value: Out<c_int>, attribute: c_int, number: c_int) -> Code;
    cudaRuntimeGetVersion = cuda::device::runtime_version, (version: Out<c_int>) -> Code;
    cudaDriverGetVersion = cuda::device::driver_version, (version: Out<c_int>) -> Code;
    cudaSetDeviceFlags = cuda::device::set_flags, (flags: c_uint) -> Code;
    cudaGetDeviceFlags = cuda::device::get_flags, (flags: Out<c_uint>) -> Code;
    cudaDeviceSetCacheConfig = cuda::device::set_cache_config, (preference: c_int) -> Code;
    cudaDeviceGetCacheConfig = cuda::device::get_cache_config, (preference: Out<c_int>) -> Code;
    cudaDeviceSetSharedMemConfig = cuda::device::set_shared_config, (bank_size: c_int) -> Code;
    cudaDeviceSetLimit = cuda::device::set_limit, (limit: c_int, value: usize) -> Code;
    cudaDeviceGetLimit = cuda::device::get_limit, (value: Out<usize>, limit: c_int) -> Code;
    cudaDeviceCanAccessPeer = cuda::device::can_access_peer,
        (can: Out<c_int>, number: c_int, peer: c_int) -> Code;
    cudaDeviceEnablePeerAccess = cuda::device::enable_peer_access,
        (peer: c_int, flags: c_uint) -> Code;
    cudaDeviceDisablePeerAccess = cuda::device::disable_peer_access, (peer: c_int) -> Code;
    cudaProfilerStart = cuda::device::mark_profile, () -> Code;
    cudaProfilerStop = cuda::device::mark_profile, () -> Code;

    cudaLaunchKernel = launch::launch_kernel,
        (stub: usize, grid: Dim3, block: Dim3, arguments: *const usize,
         shared: usize, stream: usize) -> Code;
    cudaFuncGetAttributes = launch::get_attributes,
        (attributes: Out<Attributes>, stub: usize) -> Code;
    cudaFuncSetAttribute = launch::set_attribute,
        (stub: usize, attribute: c_int, value: c_int) -> Code;
    cudaFuncSetCacheConfig = launch::set_preference, (stub: usize, preference: c_int) -> Code;
    cudaFuncSetSharedMemConfig = launch::set_preference, (stub: usize, preference: c_int) -> Code;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor = launch::resident_blocks,
        (blocks: Out<c_int>, stub: usize, threads: c_int, shared: usize) -> Code;

    cudaStreamCreate = streams::create, (stream: Out<usize>) -> Code;
    cudaStreamCreateWithFlags = streams::create_with_flags,
        (stream: Out<usize>, flags: c_uint) -> Code;
    cudaStreamCreateWithPriority = streams::create_with_priority,
        (stream: Out<usize>, flags: c_uint, priority: c_int) -> Code;
    cudaStreamDestroy = streams::destroy, (stream: usize) -> Code;
    cudaStreamSynchronize = streams::synchronize, (stream: usize) -> Code;
    cudaStreamQuery = streams::query, (stream: usize) -> Code;
    cudaStreamGetFlags = streams::get_flags, (stream: usize, flags: Out<c_uint>) -> Code;
    cudaStreamGetPriority = streams::get_priority, (stream: usize, priority: Out<c_int>) -> Code;
    cudaDeviceGetStreamPriorityRange = streams::get_priority_range,
        (least: Out<c_int>, greatest: Out<c_int>) -> Code;
    cudaStreamWaitEvent = streams::wait_event, (stream: usize, event: usize, flags: c_uint) -> Code;
    cudaStreamAddCallback = streams::add_callback,
        (stream: usize, callback: streams::Callback, data: usize, flags: c_uint) -> Code;
    cudaLaunchHostFunc = streams::launch_host_function,
        (stream: usize, function: streams::HostFunction, data: usize) -> Code;
    cudaEventCreate = streams::create_event, (event: Out<usize>) -> Code;
    cudaEventCreateWithFlags = streams::create_event_with_flags,
        (event: Out<usize>, flags: c_uint) -> Code;
    cudaEventDestroy = streams::destroy_event, (event: usize) -> Code;
    cudaEventRecord = streams::record_event, (event: usize, stream: usize) -> Code;
    cudaEventQuery = streams::query_event, (event: usize) -> Code;
    cudaEventSynchronize = streams::synchronize_event, (event: usize) -> Code;
    cudaEventElapsedTime = streams::elapsed_time,
        (time: Out<f32>, start: usize, end: usize) -> Code;

    cudaMalloc = memory::malloc, (start: Out<usize>, bytes: usize) -> Code;
    cudaMallocAsync = memory::malloc_async,
        (start: Out<usize>, bytes: usize, stream: usize) -> Code;
    cudaMallocPitch = memory::malloc_pitch,
        (start: Out<usize>, pitch: Out<usize>, width: usize, height: usize) -> Code;
    cudaMallocHost = memory::malloc_host, (start: Out<usize>, bytes: usize) -> Code;
    cudaHostAlloc = memory::host_alloc, (start: Out<usize>, bytes: usize, flags: c_uint) -> Code;
    cudaMallocManaged = memory::malloc_managed,
        (start: Out<usize>, bytes: usize, flags: c_uint) -> Code;
    cudaFree = memory::free, (start: usize) -> Code;
    cudaFreeAsync = memory::free_async, (start: usize, stream: usize) -> Code;
    cudaFreeHost = memory::free_host, (start: usize) -> Code;
    cudaHostRegister = memory::host_register, (start: usize, bytes: usize, flags: c_uint) -> Code;
    cudaHostUnregister = memory::host_unregister, (start: usize) -> Code;
    cudaHostGetDevicePointer = memory::host_get_device_pointer,
        (device: Out<usize>, host: usize, flags: c_uint) -> Code;
    cudaHostGetFlags = memory::host_get_flags, (flags: Out<c_uint>, host: usize) -> Code;
    __gangway_cuda_advise = memory::advise, (start: usize, bytes: usize, number: c_int) -> Code;
    cudaMemGetInfo = memory::get_info, (free: Out<usize>, total: Out<usize>) -> Code;
    cudaPointerGetAttributes = memory::pointer_attributes,
        (attributes: Out<memory::PointerAttributes>, address: usize) -> Code;
    cudaGetSymbolAddress = memory::get_symbol_address, (start: Out<usize>, symbol: usize) -> Code;
    cudaGetSymbolSize = memory::get_symbol_size, (bytes: Out<usize>, symbol: usize) -> Code;

    cudaMemcpy = copy::memcpy, (to: usize, from: usize, bytes: usize, kind: c_int) -> Code;
    cudaMemcpyAsync = copy::memcpy_async,
        (to: usize, from: usize, bytes: usize, kind: c_int, stream: usize) -> Code;
    cudaMemcpy2D = copy::memcpy_2d,
        (to: usize, to_pitch: usize, from: usize, from_pitch: usize,
         width: usize, height: usize, kind: c_int) -> Code;
    cudaMemcpy2DAsync = copy::memcpy_2d_async,
        (to: usize, to_pitch: usize, from: usize, from_pitch: usize,
         width: usize, height: usize, kind: c_int, stream: usize) -> Code;
    cudaMemcpyPeer = copy::memcpy_peer,
        (to: usize, to_number: c_int, from: usize, from_number: c_int, bytes: usize) -> Code;
    cudaMemcpyPeerAsync = copy::memcpy_peer_async,
        (to: usize, to_number: c_int, from: usize, from_number: c_int,
         bytes: usize, stream: usize) -> Code;
    cudaMemcpyToSymbol = copy::to_symbol,
        (symbol: usize, from: usize, bytes: usize, offset: usize, kind: c_int) -> Code;
    cudaMemcpyToSymbolAsync = copy::to_symbol_async,
        (symbol: usize, from: usize, bytes: usize, offset: usize,
         kind: c_int, stream: usize) -> Code;
    cudaMemcpyFromSymbol = copy::from_symbol,
        (to: usize, symbol: usize, bytes: usize, offset: usize, kind: c_int) -> Code;
    cudaMemcpyFromSymbolAsync = copy::from_symbol_async,
        (to: usize, symbol: usize, bytes: usize, offset: usize, kind: c_int, stream: usize) -> Code;
    cudaMemset = copy::memset, (start: usize, value: c_int, bytes: usize) -> Code;
    cudaMemsetAsync = copy::memset_async,
        (start: usize, value: c_int, bytes: usize, stream: usize) -> Code;
    cudaMemset2D = copy::memset_2d,
        (start: usize, pitch: usize, value: c_int, width: usize, height: usize) -> Code;
    cudaMemset2DAsync = copy::memset_2d_async,
        (start: usize, pitch: usize, value: c_int, width: usize,
         height: usize, stream: usize) -> Code;
    __gangway_check_start = check::start, (functions: *const usize, count: usize);
    __gangway_check_read = check::read,
        (probe: check::Probe, address: usize, value: u64, subscripts: usize);
    __gangway_check_write = check::write,
        (probe: check::Probe, address: usize, value: u64, subscripts: usize);
    __gangway_check_event = check::event,
        (probe: check::Probe, address: usize, value: usize) -> usize;
    __gangway_runs_in_order = generated::runs_in_order, (construct: Handle) -> i64;

    __gangway_must_wait = openmp::tasks::must_wait, (kept: usize) -> c_int;
    __gangway_follow = openmp::tasks::follow, (construct: usize, kept: usize);
    __kmpc_omp_task_with_deps = openmp::tasks::start_host_task,
        (place: usize, thread: c_int, task: usize, count: c_int, list: usize, more: c_int,
         rest: usize) -> c_int;
    omp_init_allocator = openmp::libomp::init_allocator,
        (space: usize, count: c_int, traits: usize) -> usize;
    omp_init_allocator_ = openmp::libomp::init_fortran_allocator,
        (space: &usize, count: &c_int, traits: usize) -> usize;
}
