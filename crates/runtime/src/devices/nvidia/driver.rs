//! The part of the CUDA driver API that we use, found in `libcuda.so.1` at run time.
//!
//! Handles and device addresses are all 64 bits wide, so they are plain integers here.

use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

/// A `CUresult`.
#[repr(transparent)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Status(pub c_int);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const OUT_OF_MEMORY: Self = Self(2);
    /// The driver's own exit handler has run.
    pub const DEINITIALIZED: Self = Self(4);
    pub const NOT_READY: Self = Self(600);

    /// Whether a kernel that was launched earlier caused it.
    pub fn is_fault(self) -> bool {
        crate::devices::cuda::Error(self.0).is_sticky()
    }
}

pub const DEVICE_MULTIPROCESSORS: c_int = 16;
pub const DEVICE_CAPABILITY_MAJOR: c_int = 75;
pub const DEVICE_CAPABILITY_MINOR: c_int = 76;
pub const FUNCTION_MOST_THREADS: c_int = 0;
pub const POINTER_MEMORY_TYPE: c_int = 2;
pub const MEMORY_HOST: c_uint = 1;
pub const MEMORY_DEVICE: c_uint = 2;
pub const MEMORY_UNIFIED: c_uint = 4;
pub const JIT_ERROR_LOG: c_int = 5;
pub const JIT_ERROR_LOG_BYTES: c_int = 6;
pub const HOST_PORTABLE_AND_MAPPED: c_uint = 1 | 2;
pub const STREAM_BLOCKING: c_uint = 0;
pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const EVENT_NO_TIMING: c_uint = 2;
/// The legacy default stream, which is ordered with every blocking stream.
pub const DEFAULT_STREAM: usize = 0;

/// One side of a `CUDA_MEMCPY2D`.
#[repr(C)]
#[derive(Default)]
pub struct Side {
    pub x_bytes: usize,
    pub y: usize,
    pub memory_type: c_uint,
    pub host: usize,
    pub device: usize,
    pub array: usize,
    pub pitch: usize,
}

#[repr(C)]
pub struct Copy2d {
    pub from: Side,
    pub to: Side,
    pub width: usize,
    pub height: usize,
}

macro_rules! driver {
    ($name:ident: $($field:ident = $symbol:literal ($($parameter:ident: $type:ty),*);)*) => {
        pub struct $name {
            $(pub $field: unsafe extern "C" fn($($parameter: $type),*) -> Status,)*
        }

        impl $name {
            fn bind(library: &'static Library) -> Result<Self, String> {
                Ok(Self {
                    // SAFETY: each signature is the one in NVIDIA's `cuda.h` for that symbol.
                    $($field: *unsafe { library.get($symbol.as_bytes()) }.map_err(|_| {
                        format!("the NVIDIA driver is too old: it lacks {}", $symbol)
                    })?,)*
                })
            }
        }
    };
}

driver! {
    Driver:
    init = "cuInit"(flags: c_uint);
    version = "cuDriverGetVersion"(version: &mut c_int);
    error_string = "cuGetErrorString"(status: Status, text: &mut *const c_char);
    device_count = "cuDeviceGetCount"(count: &mut c_int);
    device = "cuDeviceGet"(device: &mut c_int, ordinal: c_int);
    device_name = "cuDeviceGetName"(name: *mut u8, length: c_int, device: c_int);
    device_attribute = "cuDeviceGetAttribute"(value: &mut c_int, attribute: c_int, device: c_int);
    device_memory = "cuDeviceTotalMem_v2"(bytes: &mut usize, device: c_int);
    retain_primary_context = "cuDevicePrimaryCtxRetain"(context: &mut usize, device: c_int);
    set_context = "cuCtxSetCurrent"(context: usize);
    wait_for_context = "cuCtxSynchronize"();

    memory_info = "cuMemGetInfo_v2"(free: &mut usize, total: &mut usize);
    allocate = "cuMemAlloc_v2"(start: &mut usize, bytes: usize);
    free = "cuMemFree_v2"(start: usize);
    allocate_pinned = "cuMemHostAlloc"(start: &mut usize, bytes: usize, flags: c_uint);
    free_pinned = "cuMemFreeHost"(start: usize);
    pointer_attribute = "cuPointerGetAttribute"(out: *mut c_void, attribute: c_int, at: usize);
    upload = "cuMemcpyHtoDAsync_v2"(to: usize, from: usize, bytes: usize, stream: usize);
    download = "cuMemcpyDtoHAsync_v2"(to: usize, from: usize, bytes: usize, stream: usize);
    copy = "cuMemcpyAsync"(to: usize, from: usize, bytes: usize, stream: usize);
    copy_2d = "cuMemcpy2DAsync_v2"(copy: &Copy2d, stream: usize);
    fill = "cuMemsetD8Async"(start: usize, byte: u8, bytes: usize, stream: usize);

    create_stream = "cuStreamCreate"(stream: &mut usize, flags: c_uint);
    query_stream = "cuStreamQuery"(stream: usize);
    wait_for_stream = "cuStreamSynchronize"(stream: usize);
    join_event = "cuStreamWaitEvent"(stream: usize, event: usize, flags: c_uint);
    create_event = "cuEventCreate"(event: &mut usize, flags: c_uint);
    record_event = "cuEventRecord"(event: usize, stream: usize);
    query_event = "cuEventQuery"(event: usize);
    wait_for_event = "cuEventSynchronize"(event: usize);
    elapsed_time = "cuEventElapsedTime"(milliseconds: &mut f32, from: usize, to: usize);

    load_module = "cuModuleLoadDataEx"(
        module: &mut usize, image: *const u8, option_count: c_uint, options: *mut c_int,
        values: *mut usize
    );
    function = "cuModuleGetFunction"(function: &mut usize, module: usize, name: *const c_char);
    function_attribute = "cuFuncGetAttribute"(value: &mut c_int, attribute: c_int, function: usize);
    occupancy = "cuOccupancyMaxActiveBlocksPerMultiprocessor"(
        blocks: &mut c_int, function: usize, threads: c_int, shared_bytes: usize
    );
    launch = "cuLaunchKernel"(
        function: usize, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint,
        block_y: c_uint, block_z: c_uint, shared_bytes: c_uint, stream: usize,
        parameters: *mut *const u64, extra: *mut *mut c_void
    );
}

// What only CUDA programs need, so that the others can do with an older driver.
driver! {
    Extras:
    uuid = "cuDeviceGetUuid"(uuid: &mut [u8; 16], device: c_int);
    can_access_peer = "cuDeviceCanAccessPeer"(can: &mut c_int, device: c_int, peer: c_int);
    enable_peer = "cuCtxEnablePeerAccess"(peer: usize, flags: c_uint);
    disable_peer = "cuCtxDisablePeerAccess"(peer: usize);
    limit = "cuCtxGetLimit"(value: &mut usize, limit: c_int);
    set_limit = "cuCtxSetLimit"(limit: c_int, value: usize);

    pin = "cuMemHostRegister_v2"(start: usize, bytes: usize, flags: c_uint);
    unpin = "cuMemHostUnregister"(start: usize);
    mapped_address = "cuMemHostGetDevicePointer_v2"(mapped: &mut usize, at: usize, flags: c_uint);
    fill_2d = "cuMemsetD2D8Async"(
        start: usize, pitch: usize, byte: u8, width: usize, height: usize, stream: usize
    );

    stream_priorities = "cuCtxGetStreamPriorityRange"(least: &mut c_int, greatest: &mut c_int);
    create_stream = "cuStreamCreateWithPriority"(stream: &mut usize, flags: c_uint, rank: c_int);
    destroy_stream = "cuStreamDestroy_v2"(stream: usize);
    launch_on_host = "cuLaunchHostFunc"(
        stream: usize, function: extern "C" fn(*mut c_void), argument: *mut c_void
    );
    destroy_event = "cuEventDestroy_v2"(event: usize);

    module_of = "cuFuncGetModule"(module: &mut usize, function: usize);
    variable = "cuModuleGetGlobal_v2"(
        start: &mut usize, bytes: &mut usize, module: usize, name: *const c_char
    );
    set_function_attribute = "cuFuncSetAttribute"(function: usize, attribute: c_int, value: c_int);
}

pub fn extras() -> &'static Extras {
    static EXTRAS: LazyLock<Extras> = LazyLock::new(|| {
        let bound = library().and_then(Extras::bind);
        bound.unwrap_or_else(|reason| fail!(crate::error::Place::Nowhere, "{reason}"))
    });
    &EXTRAS
}

fn library() -> Result<&'static Library, String> {
    // SAFETY: the driver's initialisers ask nothing of the caller.
    let library = unsafe { Library::new("libcuda.so.1") }
        .map_err(|_| "the NVIDIA driver (libcuda.so.1) cannot be loaded".to_owned())?;
    Ok(Box::leak(Box::new(library)))
}

/// The initialised driver and the number of its devices, or why there are none.
pub fn load() -> Result<(&'static Driver, usize), String> {
    static DRIVER: LazyLock<Result<(Driver, usize), String>> = LazyLock::new(open);
    DRIVER.as_ref().map(|(driver, count)| (driver, *count)).map_err(Clone::clone)
}

fn open() -> Result<(Driver, usize), String> {
    let driver = Driver::bind(library()?)?;
    // SAFETY: it takes no pointer.
    driver.result(unsafe { (driver.init)(0) })?;
    crate::host::run_own_exit_handlers_first();
    // SAFETY: it only writes the count.
    match driver.get(|count| unsafe { (driver.device_count)(count) })? {
        count @ 1.. => Ok((driver, count as usize)),
        _ => Err("the NVIDIA driver finds no device".to_owned()),
    }
}

impl Driver {
    pub fn explain(&self, status: Status) -> String {
        let mut text = std::ptr::null();
        // SAFETY: on success the driver has given a static C string.
        unsafe {
            if (self.error_string)(status, &mut text) == Status::SUCCESS && !text.is_null() {
                return CStr::from_ptr(text).to_string_lossy().into_owned();
            }
        }
        format!("CUDA error {}", status.0)
    }

    pub fn result(&self, status: Status) -> Result<(), String> {
        match status {
            Status::SUCCESS => Ok(()),
            _ => Err(format!("the NVIDIA driver says: {}", self.explain(status))),
        }
    }

    /// The value that a call writes through its first parameter.
    pub fn get<T: Default>(&self, call: impl FnOnce(&mut T) -> Status) -> Result<T, String> {
        let mut value = T::default();
        self.result(call(&mut value)).map(|()| value)
    }
}
