//! Operands on a device with its own memory.

use super::*;
use Action::*;
use gangway_abi::operand_flags::*;

const COPY: u32 = TO_DEVICE | TO_HOST;

#[test]
fn data_moves_only_when_both_counts_reach_zero() {
    let _turn = on_accelerator();
    let mut a = [1; 100];
    directive(array(Enter, TO_DEVICE, &mut a));
    let mut operands = [array(Structured, COPY, &mut a)];
    let region = Region::sync(&mut operands);
    region.increment(&operands[0], 100);
    directive(array(Exit, TO_HOST, &mut a));
    assert!(a == [1; 100] && is_present(&mut a));
    drop(region);
    assert!(a == [2; 100] && !is_present(&mut a));
}

#[test]
fn finalize_ends_every_dynamic_reference() {
    let _turn = on_accelerator();
    let mut a = [1; 4];
    for _ in 0..3 {
        directive(array(Enter, 0, &mut a));
    }
    directive(array(Exit, 0, &mut a));
    assert!(is_present(&mut a));
    directive(array(Exit, FINALIZE, &mut a));
    assert!(!is_present(&mut a));
}

#[test]
fn new_memory_is_poisoned_unless_it_is_to_be_zero() {
    let _turn = on(acc_device::EMULATOR);
    let (mut plain, mut zeroed) = ([1; 4], [1; 4]);
    Region::sync(&mut [
        array(Structured, TO_HOST, &mut plain),
        array(Structured, TO_HOST | ZERO, &mut zeroed),
    ]);
    assert_eq!((plain, zeroed), ([POISON; 4], [0; 4]));
}

#[test]
fn one_directive_may_name_a_variable_twice_and_a_part_before_the_whole() {
    let _turn = on_accelerator();
    let mut a = [1; 8];
    let mut operands = [
        array(Structured, TO_HOST, &mut a[2..4]),
        array(Structured, 0, &mut a),
        array(Structured, TO_DEVICE, &mut a),
    ];
    Region::sync(&mut operands).increment(&operands[1], 8);
    assert_eq!(a, [1, 1, 2, 2, 1, 1, 1, 1]);
}

#[test]
fn implicit_operands_that_overlap_share_one_copy() {
    let _turn = on_accelerator();
    let mut a = [1; 10];
    let mut operands = [array(Implicit, COPY, &mut a[..6]), array(Implicit, COPY, &mut a[4..])];
    let region = Region::sync(&mut operands);
    operands.iter().for_each(|operand| region.increment(operand, 6));
    drop(region);
    assert_eq!(a, [2, 2, 2, 2, 3, 3, 2, 2, 2, 2]);
    assert_eq!(operands[0].mapped_end - operands[0].mapped_start, 80);
}

#[test]
fn a_bare_pointer_finds_a_section_that_starts_later() {
    let _turn = on_accelerator();
    let mut a = [0u64; 10];
    let base = address(&mut a);
    let mut section = [operand(c"a[5:3]", Structured, 0, base, &[[5, 3, 8]])];
    let _data = Region::sync(&mut section);
    let translate =
        |flags, base| directive(operand(c"a", Implicit, flags, base, &[])).device as usize;
    let device = section[0].device as usize;
    assert_eq!(device % 16, base % 16);
    assert_eq!(translate(NO_SAFE_RANGE, base), device);
    assert_eq!(translate(IF_PRESENT, base + 64), device + 64);
    assert_eq!(translate(IF_PRESENT, base + 72), base + 72);
    assert_eq!(translate(NO_SAFE_RANGE, device + 40), device + 40);
    assert_eq!(translate(NO_SAFE_RANGE, 0), 0);
    assert_eq!(directive(operand(c"a", Lookup, 0, base, &[])).device as usize, device);
    assert_eq!(call!(acc_hostptr(device + 48)), base + 48);
}

#[test]
fn a_member_is_attached_before_or_after_its_parent_and_the_host_keeps_its_pointer() {
    let _turn = on_accelerator();
    for member_first in [true, false] {
        let mut values = [1; 4];
        let mut parent = [7, address(&mut values) as u64];
        let holder = address(&mut parent[1]) as *mut _;
        let mut operands = [
            array(Structured, COPY, &mut parent),
            Operand { holder, ..array(Structured, COPY, &mut values) },
        ];
        operands.rotate_left(member_first.into());
        let region = Region::sync(&mut operands);
        directive(array(Update, TO_DEVICE, &mut parent));
        directive(array(Update, TO_HOST, &mut parent));
        assert_eq!(parent, [7, address(&mut values) as u64]);
        let on_device = load(call!(acc_deviceptr(address(&mut parent))), 1);
        assert_eq!(on_device as usize, call!(acc_deviceptr(address(&mut values))));
        let pointer = directive(operand(c"s.p", Scalar, POINTER, holder as usize, &[]));
        assert_eq!(pointer.value as usize, address(&mut values));
        drop(region);
        assert_eq!(parent, [7, address(&mut values) as u64]);
    }
}

#[test]
fn attachments_are_counted() {
    let _turn = on_accelerator();
    let mut values = [1; 4];
    let mut pointer = [address(&mut values) as u64];
    let mut operands =
        [array(Structured, TO_DEVICE, &mut pointer), array(Structured, 0, &mut values)];
    let _data = Region::sync(&mut operands);
    let holder = address(&mut pointer);
    call!(acc_attach(holder));
    call!(acc_attach(holder));
    call!(acc_detach(holder));
    assert_eq!(load(operands[0].device as usize, 0), operands[1].device as u64);
    call!(acc_detach(holder));
    assert_eq!(load(operands[0].device as usize, 0), pointer[0]);
}

#[test]
fn rows_of_pointers_are_mapped_attached_and_released() {
    let _turn = on_accelerator();
    let before = used_memory();
    let mut rows = [[1u64; 4]; 3];
    let mut pointers = rows.each_mut().map(|row| address(row) as u64);
    let (original, base) = (pointers, address(&mut pointers));
    let matrix =
        |action, flags| operand(c"m[0:3][1:2]", action, flags, base, &[[0, 3, 8], [1, 2, 0]]);
    let device = directive(matrix(Enter, TO_DEVICE)).device as usize;
    directive(matrix(Structured, MUST_BE_PRESENT));
    (0..3).for_each(|row| store(load(device, row) as usize, 2, 10 + row as u64));
    directive(matrix(Exit, TO_HOST));
    assert_eq!(rows, [[1, 1, 10, 1], [1, 1, 11, 1], [1, 1, 12, 1]]);
    assert_eq!((pointers, used_memory()), (original, before));
}

#[test]
fn an_update_of_a_column_leaves_the_rest_alone() {
    let _turn = on_accelerator();
    let mut a = [1; 9];
    let base = address(&mut a);
    let mut operands = [array(Structured, COPY, &mut a)];
    let region = Region::sync(&mut operands);
    region.increment(&operands[0], 9);
    let column =
        |flags, at| directive(operand(c"a", Update, flags, base, &[[0, 3, 24], [at, 1, 8]]));
    column(TO_HOST, 1);
    assert_eq!(a, [1, 2, 1, 1, 2, 1, 1, 2, 1]);
    column(TO_DEVICE, 2);
    drop(region);
    assert_eq!(a, [2, 2, 1, 2, 2, 1, 2, 2, 1]);
}

#[test]
fn an_absent_pointer_stands_for_the_mapping_that_it_points_into() {
    let _turn = on_accelerator();
    let mut a = [1; 4];
    let mut pointer = address(&mut a[1]);
    let bare = |action, flags, at| directive(operand(c"p", action, POINTER | flags, at, &[]));
    let entered = directive(array(Enter, TO_DEVICE, &mut a));
    Region::sync(&mut []).increment(&entered, 4);
    bare(Structured, MUST_BE_PRESENT, address(&mut pointer));
    bare(Update, TO_HOST, address(&mut pointer));
    bare(Exit, 0, address(&mut pointer));
    assert!(a == [2; 4] && !is_present(&mut a));
}

#[test]
fn scalars_travel_by_value_and_results_come_back() {
    let _turn = on_accelerator();
    let mut x = [5];
    let scalar = |flags, x: &mut [u64]| operand(c"x", Scalar, flags, address(x), &[]);
    let mut operands = [scalar(TO_HOST | VARIABLE, &mut x)];
    let region = Region::sync(&mut operands);
    assert_eq!((operands[0].value, operands[0].device), (5, null_mut()));
    region.increment(&Operand { device: operands[0].result, ..operands[0] }, 1);
    region.operands(&mut operands);
    assert_eq!(operands[0].value, 6);
    region.increment(&Operand { device: operands[0].result, ..operands[0] }, 1);
    drop(region);
    assert_eq!(x, [7]);

    let mut data = [array(Structured, TO_DEVICE, &mut x)];
    let region = Region::sync(&mut data);
    region.increment(&data[0], 1);
    let present = directive(scalar(TO_HOST, &mut x));
    assert_eq!((present.value, present.result), (7, data[0].device));
    assert_eq!(directive(scalar(EXACT, &mut x)).value, 8);
    assert_eq!(directive(operand(c"s->n", Scalar, 0, 16, &[])).value, 0);
}

#[test]
fn a_temporary_is_a_private_copy_on_every_device() {
    for device in [acc_device::EMULATOR, acc_device::MULTICORE] {
        let _turn = on(device);
        let mut a = [1; 4];
        let mut operands = [array(Temporary, TO_DEVICE, &mut a)];
        let region = Region::sync(&mut operands);
        region.increment(&operands[0], 4);
        assert_eq!((load(operands[0].device as usize, 3), a), (2, [1; 4]));
    }
}

#[test]
fn declared_data_is_on_every_device_with_its_first_value() {
    let _turn = on_accelerator();
    let global = vec![3; 4].leak();
    call!(__gangway_declare(&SITE, &mut array(Declare, TO_DEVICE, global), 1));
    for number in [1, 0] {
        global.fill(0);
        call!(acc_set_device_num(number, acc_device::NONE));
        directive(array(Exit, FINALIZE, global));
        call!(acc_shutdown(acc_device::NONE));
        directive(array(Update, TO_HOST, global));
        assert_eq!(global, [3; 4]);
    }
}

#[test]
fn the_programs_own_device_memory_can_be_mapped_and_copied() {
    let _turn = on_accelerator();
    let (mut a, mut b, before) = ([1; 4], [0u64; 4], used_memory());
    let memory = call!(acc_malloc(64));
    assert!(used_memory() >= before + 64);
    call!(acc_map_data(address(&mut a), memory, 32));
    call!(acc_update_device(address(&mut a), 32));
    call!(acc_memcpy_device(memory + 32, memory, 32));
    call!(acc_memcpy_from_device(address(&mut b), memory + 32, 32));
    call!(acc_unmap_data(address(&mut a)));
    call!(acc_free(memory));
    assert_eq!((b, is_present(&mut a), used_memory()), ([1; 4], false, before));
}

#[test]
fn data_is_copied_between_devices() {
    let _turn = on_accelerator();
    let (mut a, mut b) = ([1u64; 4], [0u64; 4]);
    call!(acc_copyin(address(&mut a), 32));
    call!(acc_set_device_num(1, acc_device::NONE));
    assert!(!is_present(&mut a));
    call!(acc_create(address(&mut b), 32));
    call!(acc_memcpy_d2d(address(&mut b), address(&mut a), 32, 1, 0));
    call!(acc_copyout(address(&mut b), 32));
    call!(acc_set_device_num(0, acc_device::NONE));
    call!(acc_delete(address(&mut a), 32));
    assert_eq!(b, [1; 4]);
}

#[test]
fn a_large_array_of_an_odd_size_goes_there_and_back() {
    let _turn = on_accelerator();
    let mut a: Vec<u64> = (0..5_000_003).collect();
    let device = call!(acc_copyin(address(&mut *a), size_of_val(&*a)));
    assert_eq!(load(device, 5_000_002), 5_000_002);
    a.fill(0);
    call!(acc_copyout(address(&mut *a), size_of_val(&*a)));
    assert!(a.into_iter().eq(0..5_000_003));
}

#[test]
fn eight_threads_map_launch_and_unmap_at_once_and_leak_nothing() {
    let _turn = on_accelerator();
    let (device, before) = (call!(acc_get_device_type()), used_memory());
    let mut common = [9; 16];
    let common = address(&mut common);
    let work = |thread: i64| {
        call!(acc_set_device_type(device));
        let mut own = vec![0; 100 + thread as usize];
        for round in 0..40 {
            let common = operand(c"common", Structured, TO_DEVICE, common, &[[0, 16, 8]]);
            let mut operands = [array(Structured, COPY, &mut own), common];
            let queue = if round % 2 == 0 { QUEUE_SYNC } else { thread };
            Region::begin(queue, &mut operands).increment(&operands[0], own.len());
            call!(acc_wait(thread as i32));
        }
        assert!(own.iter().all(|&count| count == 40));
    };
    std::thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || work(thread)))));
    assert_eq!(used_memory(), before);
}
