//! What needs a process of its own: errors, the environment, `fork`, and NVIDIA's driver.

use super::*;
use Action::*;
use gangway_abi::operand_flags::*;
use std::process::{Command, Output};

type Variables<'a> = &'a [(&'a str, &'a str)];

fn run_tests(filters: &[&str], variables: Variables) -> Output {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(filters).env_clear().envs(variables.iter().copied()).output().unwrap()
}

/// Runs the calling test again in a child that does `program`, and checks its messages and status.
fn expect(variables: Variables, status: i32, messages: &[&str], program: impl FnOnce()) {
    if std::env::var_os("IS_CHILD").is_some() {
        program();
        std::process::exit(0);
    }
    // No test depends on the cards that the machine has.
    let variables = [variables, &[("IS_CHILD", "1"), ("CUDA_VISIBLE_DEVICES", "")]].concat();
    let output = run_tests(&["--exact", std::thread::current().name().unwrap()], &variables);
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{said}");
    assert!(messages.iter().all(|message| said.contains(message)), "{said}");
}

const EMULATOR: Variables = &[("GANGWAY_DEVICE", "emulator")];

fn register(kinds: &[DeviceKind]) {
    let devices = std::array::from_fn(|index| kinds.get(index).map_or(0, |&kind| kind as u8));
    let state = AtomicPtr::default();
    let module = Module { version: VERSION, devices, images: null(), image_count: 0, state };
    call!(__gangway_register(Box::leak(Box::new(module))));
}

fn copy_and_increment() {
    let mut a = [1; 4];
    let mut operands = [array(Structured, TO_DEVICE | TO_HOST, &mut a)];
    Region::sync(&mut operands).increment(&operands[0], 4);
    assert_eq!(a, [2; 4]);
}

fn increment_at(address: usize) {
    Region::sync(&mut [])
        .increment(&Operand { device: address as *mut _, ..array(Lookup, 0, &mut []) }, 1);
}

#[test]
fn absent_data_is_named() {
    expect(EMULATOR, 1, &["demo.c:7:9: error: 'a[0:n]' is not present on emulator:0"], || {
        directive(array(Structured, MUST_BE_PRESENT, &mut [0; 4]));
    });
}

#[test]
fn partly_present_data_is_named() {
    expect(EMULATOR, 1, &["demo.c:7:9: error: 'a[0:n]' is only partly", "0 to 16 are"], || {
        let mut a = [0; 4];
        directive(array(Enter, 0, &mut a[..2]));
        directive(array(Structured, 0, &mut a));
    });
}

#[test]
fn a_pointer_with_no_range_asks_for_a_clause() {
    expect(EMULATOR, 1, &["demo.c:7:9: error: 'p' is not present", "copy(p[0:n])"], || {
        directive(operand(c"p", Implicit, NO_SAFE_RANGE, address(&mut 0u64), &[]));
    });
}

#[test]
fn a_full_device_names_the_variable() {
    expect(EMULATOR, 1, &["demo.c:7:9: error: out of memory on emulator:0: 'huge'"], || {
        directive(operand(c"huge", Enter, 0, address(&mut 0u64), &[[0, 1 << 44, 8]]));
    });
}

#[test]
fn a_fault_on_the_emulator_names_the_region() {
    expect(EMULATOR, 1, &["demo.c:7:9: error: this region faulted on emulator"], || {
        increment_at(64)
    });
}

#[test]
fn a_fault_on_the_cores_names_the_region() {
    let multicore = &[("ACC_DEVICE_TYPE", "MULTICORE")];
    expect(multicore, 1, &["demo.c:7:9: error: this region faulted on multicore"], || {
        increment_at(64)
    });
}

#[test]
fn a_shuffle_that_some_lanes_miss_is_reported() {
    extern "C" fn diverge(_: *const u64, thread: *const ThreadIds) {
        match ids_of(thread).thread[0] {
            0 => call!(__gangway_emulator_barrier()),
            _ => drop(call!(__gangway_emulator_shuffle(u32::MAX, 0, 0))),
        }
    }
    expect(EMULATOR, 1, &["demo.c:7:9: error: this region hangs"], || {
        let kernel = Kernel { flags: kernel_flags::COOPERATES, ..gpu_kernel(diverge) };
        Region::sync(&mut []).launch(&kernel, launch([32, 1, 1]), [0; 2]);
    });
}

#[test]
fn a_kernel_with_a_missing_function_names_it() {
    expect(EMULATOR, 1, &["demo.c:7:9: error: this region calls 'helper'"], || {
        let kernel =
            Kernel { missing_function: c"helper".as_ptr(), ..gpu_kernel(increment_on_gpu) };
        Region::sync(&mut []).launch(&kernel, launch([1; 3]), [0; 2]);
    });
}

#[test]
fn with_no_gpu_the_next_device_runs() {
    expect(&[], 0, &["gangway: no GPU: ", "; running on multicore\n"], || {
        register(&[DeviceKind::Nvidia, DeviceKind::Multicore]);
        assert_eq!(call!(acc_get_num_devices(acc_device::NOT_HOST)), 0);
        copy_and_increment();
    });
}

#[test]
fn with_no_gpu_and_no_next_device_the_program_stops() {
    expect(&[], 1, &["built for no other device"], || {
        register(&[DeviceKind::Nvidia]);
        copy_and_increment();
    });
}

#[test]
fn a_gpu_that_a_variable_names_is_not_replaced() {
    let nvidia = &[("GANGWAY_DEVICE", "nvidia")];
    expect(nvidia, 1, &["error: GANGWAY_DEVICE asks for nvidia, but "], copy_and_increment);
}

#[test]
fn a_gpu_that_a_routine_names_is_not_replaced() {
    expect(&[], 1, &["error: acc_init: cannot use the device type nvidia"], || {
        call!(acc_init(acc_device::NVIDIA));
    });
}

#[test]
fn the_emulator_answers_for_the_gpu_in_a_program_built_for_it() {
    expect(&[], 1, &["demo.c:7:9: error: there is no emulator device 2"], || {
        register(&[DeviceKind::Emulator]);
        call!(__gangway_set(&SITE, c"nvidia".as_ptr(), 1, 3));
        assert_eq!(call!(acc_get_device_num(acc_device::EMULATOR)), 1);
        assert_eq!(call!(acc_get_default_async()), 3);
        call!(__gangway_init(&SITE, c"radeon,nvidia".as_ptr(), 2));
    });
}

#[test]
fn launches_and_transfers_are_reported_and_timed() {
    let variables = [EMULATOR, &[("NV_ACC_NOTIFY", "3"), ("GANGWAY_TIME", "1")]].concat();
    let lines = [
        "gangway: upload demo.c:7 device=emulator:0 function=main bytes=32 variable=a[0:n]\n",
        "gangway: launch demo.c:7 device=emulator:0 function=main grid=1x1x1 block=32x1\n",
        "32 bytes  emulator:0   demo.c:7 download a[0:n]\n",
    ];
    expect(&variables, 0, &lines, copy_and_increment);
}

#[test]
fn the_cores_work_in_a_forked_child_and_in_an_exit_handler() {
    extern "C" fn handler() {
        copy_and_increment();
        say!("handled");
    }
    let variables = &[("GANGWAY_DEVICE", "multicore"), ("ACC_NUM_CORES", "4")];
    expect(variables, 0, &["handled\ngangway: handled"], || {
        host::at_exit(handler);
        copy_and_increment();
        // SAFETY: the child only exits, and the other threads hold no lock.
        unsafe {
            if libc::fork() == 0 {
                libc::exit(0);
            }
            libc::wait(null_mut());
        }
    });
}

/// The folder of a `libcuda.so.1` that keeps device memory on the host.
fn build_fake_driver(test: &str) -> String {
    let folder = std::env::current_exe().unwrap().with_extension(test);
    std::fs::create_dir_all(&folder).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/fake_cuda.c");
    let mut command = Command::new("cc");
    command.args(["-shared", "-fPIC", source, "-o"]).arg(folder.join("libcuda.so.1"));
    assert!(command.status().unwrap().success());
    folder.to_str().unwrap().to_owned()
}

#[test]
fn data_and_queues_work_through_the_nvidia_driver() {
    let folder = build_fake_driver("works");
    let variables = [("LD_LIBRARY_PATH", &*folder), ("FAKE_CUDA", "1"), ("ACC_NUM_CORES", "3")];
    let output = run_tests(&["tests::data::", "tests::queues::", "a_nest_visits"], &variables);
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_fault_on_the_gpu_names_the_region() {
    let folder = if has_fake_driver() { String::new() } else { build_fake_driver("faults") };
    let variables = [("LD_LIBRARY_PATH", &*folder), ("FAKE_CUDA", "faults")];
    expect(
        &variables,
        1,
        &["demo.c:7:9: error: this region faulted on nvidia:0"],
        copy_and_increment,
    );
}
