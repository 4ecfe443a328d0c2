//! Launches on the CPU and on the emulator.

use super::*;
use gangway_abi::kernel_flags::*;
use std::sync::atomic::{AtomicU32, Ordering};

/// Each gang leaves its share of `0..count` in the scratch, by way of its private memory.
extern "C" fn sum_on_cpu(arguments: *const u64, gang: u64, gangs: u64) {
    let [scratch, private, result, count] = arguments_of(arguments);
    let own = private + 64 * gang as usize;
    store(own, 0, (gang..count as u64).step_by(gangs as usize).sum());
    leave_partial(scratch, gang as usize, gangs as usize, load(own, 0), result);
}

/// The last gang to finish adds up the partial sums.
fn leave_partial(scratch: usize, gang: usize, gangs: usize, sum: u64, result: usize) {
    let partials = scratch + PARTIALS_OFFSET as usize;
    store(partials, gang, sum);
    // SAFETY: the scratch starts with an aligned counter.
    let counter = unsafe { AtomicU32::from_ptr(scratch as *mut u32) };
    if counter.fetch_add(1, Ordering::AcqRel) as usize == gangs - 1 {
        store(result, 0, (0..gangs).map(|gang| load(partials, gang)).sum());
        counter.store(0, Ordering::Relaxed);
    }
}

/// Sums within warps by shuffles, then across them through shared memory.
extern "C" fn sum_on_gpu(arguments: *const u64, thread: *const ThreadIds) {
    let ([scratch, _, result, count], ids) = (arguments_of(arguments), ids_of(thread));
    let (x, shared) = (ids.thread[0], ids.shared as usize);
    let mut sum = strided(&ids, 0, count).sum::<usize>() as u32;
    for distance in [16, 8, 4, 2, 1] {
        sum += call!(__gangway_emulator_shuffle(u32::MAX, sum, (x % 32) ^ distance));
    }
    if x % 32 != 0 {
        return;
    }
    store(shared, x as usize / 32, sum.into());
    call!(__gangway_emulator_barrier());
    if x == 0 {
        let sum = (0..ids.block_size[0] as usize / 32).map(|warp| load(shared, warp)).sum();
        leave_partial(scratch, ids.block[0] as usize, ids.grid_size[0] as usize, sum, result);
    }
}

fn sum_below(count: u64, flags: u32) -> u64 {
    let kernel = Kernel {
        cpu: [Some(sum_on_cpu), None, None],
        flags: flags | COOPERATES | FEW_GANGS,
        shared_bytes: 256,
        partial_bytes: 8,
        ..gpu_kernel(sum_on_gpu)
    };
    let region = Region::sync(&mut []);
    let result = call!(__gangway_results(region.0, 8));
    let launch = Launch { cpu_private_bytes: 64, ..launch([count, 1, 1]) };
    region.launch(&kernel, launch, [result, count as usize]);
    call!(__gangway_finish(region.0));
    load(result, 0)
}

#[test]
fn a_reduction_is_right_on_every_device() {
    for device in [acc_device::HOST, acc_device::MULTICORE, acc_device::EMULATOR] {
        let _turn = on(device);
        for (count, flags) in [(1, 0), (50_000, 0), (777, UNEVEN)] {
            assert_eq!(sum_below(count, flags), count * (count - 1) / 2, "on device type {device}");
        }
    }
}

#[test]
fn several_host_threads_share_the_cores() {
    let work = || {
        call!(acc_set_device_type(acc_device::MULTICORE));
        (0..200).for_each(|_| assert_eq!(sum_below(100, 0), 4950));
    };
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(work))));
}

#[test]
fn a_small_launch_gets_one_gang_and_a_large_one_every_core() {
    extern "C" fn count_gangs(arguments: *const u64, gang: u64, gangs: u64) {
        if gang == 0 {
            store(arguments_of(arguments)[2], 0, gangs);
        }
    }
    let _turn = on(acc_device::MULTICORE);
    let kernel = Kernel { cpu: [Some(count_gangs), None, None], ..kernel(Layout::Flat) };
    let (region, mut gangs) = (Region::sync(&mut []), 0i64);
    region.launch(&kernel, Launch { work: 1000, ..launch([256, 1, 1]) }, [address(&mut gangs), 0]);
    assert_eq!(gangs, 1);
    region.launch(&kernel, Launch { work: 1 << 40, ..launch([0, 1, 1]) }, [address(&mut gangs), 0]);
    assert_eq!(gangs as usize, crate::devices::cpu::team::cores());
}

#[test]
fn a_nest_visits_each_point_once_through_private_memory() {
    extern "C" fn visit(arguments: *const u64, thread: *const ThreadIds) {
        let ([_, private, cube, n], ids) = (arguments_of(arguments), ids_of(thread));
        let block =
            (ids.block[2] * ids.grid_size[1] + ids.block[1]) * ids.grid_size[0] + ids.block[0];
        let index = (block * ids.block_size[1] + ids.thread[1]) * ids.block_size[0] + ids.thread[0];
        let own = private + 64 * index as usize;
        for (z, y) in strided(&ids, 2, n).flat_map(|z| strided(&ids, 1, n).map(move |y| (z, y))) {
            for at in strided(&ids, 0, n).map(|x| (z * n + y) * n + x) {
                store(own, 0, load(cube, at) + 1);
                store(cube, at, load(own, 0));
            }
        }
    }
    let _turn = on_accelerator();
    let mut cube = vec![0; 70 * 70 * 70];
    let mut operands =
        [array(Action::Structured, operand_flags::ZERO | operand_flags::TO_HOST, &mut cube)];
    let launch = Launch { private_bytes: [0, 0, 64], ..launch([70; 3]) };
    let kernel = gpu_kernel(visit);
    Region::sync(&mut operands).launch(&kernel, launch, [operands[0].device as usize, 70]);
    assert!(cube.iter().all(|&visits| visits == 1));
}
