//! Drops, in any order and on any thread.

use crate::support::*;
use ferrule::archive::Archive;
use ferrule::interop::{Lease, Pinned};
use ferrule::{
    submit, Array, DType, Device, Error, Event, Function, Kernel, Port, Result, Stream, UserEvent,
};
use std::cell::RefCell;
use std::thread;

/// Every order of three things.
pub const ORDERS: [[usize; 3]; 6] = [
    [0, 1, 2],
    [0, 2, 1],
    [1, 0, 2],
    [1, 2, 0],
    [2, 0, 1],
    [2, 1, 0],
];

/// Drops each thing on a thread of its own.
pub fn drop_in_order(things: [Box<dyn Send>; 3], order: [usize; 3]) {
    let mut things = things.map(Some);
    for thing in order.map(|i| things[i].take()) {
        thread::spawn(|| drop(thing)).join().unwrap();
    }
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Array, Device, Stream, Event, UserEvent, Port, Error)>();
    crosses_threads::<(Function, Kernel, Archive, Lease, Pinned<f32>)>();
};

#[test]
fn handles_are_counted() -> Result<()> {
    let _check = leak_check();
    let x = row(&[1]);
    let before = live_handles();
    let (clone, sum) = (x.clone(), &x + 1);
    assert_eq!(live_handles(), before + 2);
    drop((clone, sum));
    assert_eq!(live_handles(), before);
    Ok(())
}

#[test]
fn a_device_a_stream_and_an_array_go_in_any_order_with_work_pending() -> Result<()> {
    let _check = leak_check();
    for order in ORDERS {
        let device = Device::open(&Device::default().info()?.name)?;
        let (stream, gate) = (device.new_stream()?, UserEvent::new()?);
        let x = stream.upload(&[1, 2], &[2])? + 1;
        let done = submit([&x], [&gate.event()]);
        let reader = x.to_stream(&Stream::default());
        drop_in_order([Box::new(device), Box::new(stream), Box::new(x)], order);
        gate.complete()?;
        done.wait()?;
        assert_eq!(reader.to_vec::<i32>()?, [2, 3]);
    }
    Ok(())
}

#[test]
fn an_array_outlives_its_thread() -> Result<()> {
    let _check = leak_check();
    thread_local!(static KEPT: RefCell<Option<Array>> = const { RefCell::new(None) });
    let made = thread::spawn(|| {
        let sum = row(&[1, 2]) + row(&[10, 20]);
        KEPT.set(Some(sum.clone())); // It is dropped as the thread exits.
        sum
    });
    assert_eq!(made.join().unwrap().to_vec::<i32>()?, [11, 22]);
    Ok(())
}

#[test]
fn threads_share_a_pending_array() -> Result<()> {
    let _check = leak_check();
    let x = &Array::arange(0, 100, 1, DType::Int64).square();
    thread::scope(|s| {
        for i in 0..4i64 {
            s.spawn(move || {
                for j in 0..50 {
                    let total = (x.clone() + i * j).sum(.., false).item::<i64>();
                    assert_eq!(total, Ok(328_350 + 100 * i * j));
                }
            });
        }
    });
    Ok(())
}
