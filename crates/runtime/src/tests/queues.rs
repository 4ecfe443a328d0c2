//! Async work.

use super::*;
use Action::*;
use gangway_abi::operand_flags::*;

fn increment_async(queue: i64, values: &mut [u64]) {
    let mut operands = [array(Structured, TO_DEVICE | TO_HOST, values)];
    Region::begin(queue, &mut operands).increment(&operands[0], values.len());
}

#[test]
fn the_emulator_puts_work_off_until_its_queue_is_waited_for() {
    let _turn = on(acc_device::EMULATOR);
    let (mut a, mut b) = ([1; 4], [1; 4]);
    increment_async(1, &mut a);
    increment_async(2, &mut b);
    call!(acc_wait(2));
    assert_eq!((a, b), ([1; 4], [2; 4]));
    while call!(acc_async_test(1)) == 0 {}
    assert_eq!(a, [2; 4]);
}

#[test]
fn waiting_for_a_queue_ends_the_work_that_it_waited_for() {
    let _turn = on_accelerator();
    let mut a = [1; 4];
    increment_async(1, &mut a);
    let region = Region::begin(2, &mut []);
    call!(__gangway_wait(region.0, ABSENT, 1));
    drop(region);
    call!(acc_wait(2));
    assert_eq!(a, [2; 4]);
}

#[test]
fn an_upload_sees_the_download_queued_before_it() {
    let _turn = on_accelerator();
    let (mut a, before) = ([0; 4], used_memory());
    for _ in 0..10 {
        increment_async(QUEUE_DEFAULT, &mut a);
    }
    let queue = call!(acc_get_default_async());
    call!(acc_wait(queue));
    assert_eq!((a, used_memory()), ([10; 4], before));
}

#[test]
fn the_end_of_a_data_construct_follows_async_work() {
    let _turn = on_accelerator();
    let mut a = [0; 4];
    let data = Region::sync(&mut [array(Structured, TO_DEVICE | TO_HOST, &mut a)]);
    for round in 0..3000 {
        increment_async(round % 200, &mut a);
    }
    drop(data);
    assert_eq!(a, [3000; 4]);
}

#[test]
fn an_async_result_arrives_before_the_scalar_is_read_again() {
    let _turn = on_accelerator();
    let mut x = 0u64;
    for expected in 0..3 {
        let mut operands = [operand(c"x", Scalar, TO_HOST, address(&mut x), &[])];
        let region = Region::begin(4, &mut operands);
        assert_eq!(operands[0].value, expected);
        region.increment(&Operand { device: operands[0].result, ..operands[0] }, 1);
    }
    call!(acc_wait_all());
    assert_eq!(x, 3);
}

#[test]
fn wait_any_gives_each_queue_in_turn() {
    let _turn = on_accelerator();
    let (mut arrays, mut queues) = ([[1; 4]; 2], [5, 6]);
    arrays.iter_mut().zip(queues).for_each(|(values, queue)| increment_async(queue.into(), values));
    while let Ok(index) = usize::try_from(call!(acc_wait_any(2, queues.as_ptr()))) {
        assert_eq!(arrays[index], [2; 4]);
        queues[index] = QUEUE_SYNC as i32;
    }
    assert_eq!(arrays, [[2; 4]; 2]);
}
