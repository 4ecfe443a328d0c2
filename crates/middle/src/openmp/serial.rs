//! Makes device code of the calls that Clang and Flang emit for `libomp`, as a team of one thread
//! would run them. They come from the constructs of a function that the host may call as well.
//!
//! Runs on a region's own copy of a function, before inlining. A call that is left alone is
//! reported as one that the device cannot run.

use crate::library::ON_DEVICE;
use gangway_abi::entry::acc_device;
use gangway_llvm::{Builder, Function, Module, Type, Value};

/// `kmp_distribute_static` and its chunked form. Each team would run the whole loop.
const DISTRIBUTE_SCHEDULES: [i64; 2] = [91, 92];
/// `kmp_sch_static_chunked`, and its variant for `simd`.
const CHUNKED_SCHEDULES: [i64; 2] = [33, 45];
const SCHEDULE_MODIFIERS: i64 = 3 << 29;

const WITHOUT_EFFECT: &str = "__kmpc_barrier __kmpc_for_static_fini __kmpc_push_num_threads \
    __kmpc_push_proc_bind __kmpc_serialized_parallel __kmpc_end_serialized_parallel \
    __kmpc_end_single __kmpc_end_master __kmpc_end_masked __kmpc_end_critical __kmpc_end_reduce \
    __kmpc_end_reduce_nowait __kmpc_copyprivate __kmpc_taskgroup __kmpc_end_taskgroup \
    __kmpc_omp_taskwait __kmpc_omp_taskwait_deps_51 __kmpc_omp_taskyield __kmpc_ordered \
    __kmpc_end_ordered __kmpc_omp_task_begin_if0 __kmpc_omp_task_complete_if0 \
    __kmpc_dispatch_fini_4 __kmpc_dispatch_fini_4u __kmpc_dispatch_fini_8 __kmpc_dispatch_fini_8u \
    __kmpc_omp_reg_task_with_affinity __kmpc_dispatch_deinit __kmpc_task_reduction_modifier_fini \
    omp_set_num_threads omp_set_dynamic omp_set_nested omp_set_schedule omp_init_lock \
    omp_set_max_active_levels omp_destroy_lock omp_unset_lock omp_init_nest_lock \
    omp_destroy_nest_lock omp_unset_nest_lock";
const ALWAYS_ZERO: &str =
    "__kmpc_global_thread_num omp_get_nested omp_get_cancellation omp_get_max_task_priority";
/// From a reduction, 1 means to combine without atomics. With `omp_get_dynamic` true, a team may
/// have fewer threads than `num_threads` asks for.
const ALWAYS_ONE: &str = "__kmpc_single __kmpc_master omp_get_dynamic omp_get_num_procs \
    omp_get_max_active_levels omp_get_supported_active_levels";

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// Gives a dynamically scheduled loop one chunk, which is all of it. Such loops never nest in one
/// function, so they share the variables that hold it.
fn dispatch_whole_loops(module: &Module, function: Function) {
    let calls = |start: &str| {
        let all = function.instructions().into_iter();
        all.filter(|at| at.callee_name().starts_with(start)).collect::<Vec<_>>()
    };
    let starts = calls("__kmpc_dispatch_init_");
    let Some(first) = starts.first() else { return };
    let chunk = Builder::before(module, *first).local(Type::i64().array(4));
    // Whether it is still to come, then its lower bound, upper bound and step.
    let part = |b: &Builder, index: usize| b.field(chunk, 8 * index);
    for start in starts {
        let b = Builder::before(module, start);
        let values = [Value::i32(1), start.operand(3), start.operand(4), start.operand(5)];
        for (index, value) in values.into_iter().enumerate() {
            b.store(b.resize(value, Type::i64(), true), part(&b, index));
        }
        start.erase();
    }
    for next in calls("__kmpc_dispatch_next_") {
        let b = Builder::before(module, next);
        let ty = if next.callee_name().contains('8') { Type::i64() } else { Type::i32() };
        let value = |index, ty| b.resize(b.load(Type::i64(), part(&b, index)), ty, true);
        (1..4).for_each(|index| _ = b.store(value(index, ty), next.operand(2 + index)));
        b.store(Value::i32(1), next.operand(2));
        let is_to_come = value(0, Type::i32());
        b.store(Value::i64(0), chunk);
        next.replace_and_erase(is_to_come);
    }
}

pub fn serialise(module: &Module, function: Function) {
    dispatch_whole_loops(module, function);
    for call in function.instructions() {
        let Some(callee) = call.callee().filter(|_| !call.is_terminator()) else { continue };
        let name = match callee.name() {
            // `omp.h` defines a variant of it for the host, which Clang has chosen.
            name if name.contains("omp_is_initial_device$ompvariant") => {
                "omp_is_initial_device".to_owned()
            }
            name if callee.is_declaration()
                && (name.starts_with("__kmpc_") || name.starts_with("omp_")) =>
            {
                name
            }
            _ => continue,
        };
        let Some(result) = replacement(&Builder::before(module, call), call, &name) else {
            continue;
        };
        if call.is_used() {
            let b = Builder::before(module, call);
            let fits = result.ty() == call.ty();
            call.replace_uses_with(if fits { result } else { b.resize(result, call.ty(), false) });
        }
        call.erase();
    }
}

/// Emits what stands for the call, and gives its result.
fn replacement(b: &Builder, call: Value, name: &str) -> Option<Value> {
    let (zero, one) = (Value::i32(0), Value::i32(1));
    let arguments = call.arguments();
    let allocate = |bytes| b.call_named("malloc", Type::pointer(), &[bytes]);
    Some(match (name, arguments.as_slice()) {
        _ if is_listed(WITHOUT_EFFECT, name) || is_listed(ALWAYS_ZERO, name) => zero,
        _ if is_listed(ALWAYS_ONE, name) => one,
        ("__kmpc_reduce" | "__kmpc_reduce_nowait", _) => one,
        // Tasks that run one at a time reduce into the variable itself.
        ("__kmpc_taskred_init" | "__kmpc_taskred_modifier_init", _) => Value::null(),
        ("__kmpc_task_reduction_get_th_data", &[_, _, variable]) => variable,
        ("omp_calloc", &[count, each, _]) => {
            let bytes = b.mul(count, each);
            let memory = allocate(bytes);
            b.zero_bytes(memory, b.select(b.is_nonzero(memory), bytes, Value::i64(0)));
            memory
        }
        ("__kmpc_masked", &[_, _, filter]) => b.equal(filter, zero),
        ("__kmpc_flush", _) => {
            b.fence();
            zero
        }
        ("omp_is_initial_device", []) => {
            b.call_named(ON_DEVICE, Type::i32(), &[Value::i32(acc_device::HOST.into())])
        }
        ("omp_alloc", &[bytes, _]) | ("__kmpc_alloc", &[_, bytes, _]) => allocate(bytes),
        ("omp_free", &[memory, _]) | ("__kmpc_free", &[_, memory, _]) => {
            b.call_named("free", Type::void(), &[memory]);
            zero
        }
        ("__kmpc_fork_call", [_, _, body, shared @ ..]) => {
            let thread = b.local(Type::i32());
            b.store(zero, thread);
            b.call(body.as_function()?, &[&[thread, thread], shared].concat());
            zero
        }
        ("__kmpc_omp_task_alloc", &[_, _, _, task_bytes, shared_bytes, _]) => {
            let storage = |bytes: Value| {
                let storage = b.local(Type::bytes(bytes.as_int()?.max(1) as u64)).aligned(16);
                crate::hint::mark_scope(b, storage);
                Some(storage)
            };
            // A task's record starts with the address of its shared variables' addresses.
            let task = storage(task_bytes)?;
            b.store(storage(shared_bytes)?, task);
            let starts = |user: &Value| {
                is_listed("__kmpc_omp_task __kmpc_omp_task_with_deps", &user.callee_name())
            };
            // Tasks that run as they are made meet every dependence.
            for start in call.users().into_iter().filter(starts) {
                let b = Builder::before(b.module, start);
                b.call(arguments[5].as_function()?, &[zero, task]);
            }
            task
        }
        ("__kmpc_omp_task" | "__kmpc_omp_task_with_deps", [_, _, task, ..]) if task.is_alloca() => {
            zero
        }
        (_, &[_, _, schedule, is_last, lower, upper, stride, step, _])
            if name.starts_with("__kmpc_for_static_init_") =>
        {
            let schedule = schedule.as_int()? & !SCHEDULE_MODIFIERS;
            if DISTRIBUTE_SCHEDULES.contains(&schedule) {
                return None;
            }
            // The bounds stay those of the whole loop, which is then the only chunk.
            b.store(one, is_last);
            if CHUNKED_SCHEDULES.contains(&schedule) {
                let span = b.sub(b.load(step.ty(), upper), b.load(step.ty(), lower));
                b.store(b.add(span, step), stride);
            }
            zero
        }
        _ => return None,
    })
}
