//! A program that has its own OpenCL context, queue and buffers. These tests are skipped without an
//! OpenCL device, unless `FERRULE_DEVICE` asks for one.

use crate::lifetimes::{drop_in_order, ORDERS};
use crate::support::*;
use ferrule::interop::{collect, Access, Buffer, MemoryKind, Ownership};
use ferrule::{opencl, Array, DType, Device, ErrorKind, Result, Stream};
use std::ffi::c_void;
use std::ptr::null_mut;

type Object = *mut c_void;

const CL_DEVICE_TYPE_ALL: u64 = 0xffff_ffff;
const CL_MEM_COPY_HOST_PTR: u64 = 1 << 5;
const CL_CONTEXT_REFERENCE_COUNT: u32 = 0x1080;
const CL_QUEUE_REFERENCE_COUNT: u32 = 0x1092;
const CL_MEM_REFERENCE_COUNT: u32 = 0x1105;

driver! { c"libOpenCL.so.1":
    fn clGetPlatformIDs(room: u32, platforms: *mut Object, count: *mut u32) -> i32;
    fn clGetDeviceIDs(platform: Object, kind: u64, room: u32, devices: *mut Object, count: *mut u32)
        -> i32;
    fn clCreateContext(properties: Object, count: u32, devices: *const Object, notify: Object,
                       data: Object, status: *mut i32) -> Object;
    fn clCreateCommandQueue(context: Object, device: Object, flags: u64, status: *mut i32)
        -> Object;
    fn clCreateBuffer(context: Object, flags: u64, bytes: usize, data: *const i32, status: *mut i32)
        -> Object;
    fn clEnqueueReadBuffer(queue: Object, memory: Object, blocks: u32, offset: usize, bytes: usize,
                           data: *mut i32, count: u32, after: Object, event: Object) -> i32;
    fn clGetContextInfo(of: Object, name: u32, bytes: usize, value: *mut u32, size: Object) -> i32;
    fn clGetCommandQueueInfo(of: Object, name: u32, bytes: usize, value: *mut u32, size: Object)
        -> i32;
    fn clGetMemObjectInfo(of: Object, name: u32, bytes: usize, value: *mut u32, size: Object)
        -> i32;
    fn clRetainMemObject(memory: Object) -> i32;
    fn clReleaseMemObject(memory: Object) -> i32;
    fn clReleaseCommandQueue(queue: Object) -> i32;
    fn clReleaseContext(context: Object) -> i32;
}

/// The program's own references to a context, a queue, and a buffer of 1, 2, 3, 4.
struct Host {
    context: Object,
    queue: Object,
    memory: Object,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct References {
    context: u32,
    queue: u32,
    memory: u32,
}

impl Host {
    fn new() -> Option<Self> {
        if Device::count("opencl").unwrap_or(0) == 0 {
            assert!(!is_requested("opencl"), "there is no OpenCL device");
            eprintln!("skipped: there is no OpenCL device");
            return None;
        }
        let (mut platforms, mut count, mut device) = ([null_mut(); 8], 0, null_mut());
        let null = null_mut();
        // SAFETY: each list has the room stated, and each object is checked before it is used.
        unsafe {
            assert_eq!(clGetPlatformIDs(8, platforms.as_mut_ptr(), &mut count), 0);
            assert!(platforms.iter().take(count as usize).any(|&platform| {
                clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()) == 0
            }));
            let context = clCreateContext(null, 1, &device, null, null, null_mut());
            assert!(!context.is_null());
            let queue = clCreateCommandQueue(context, device, 0, null_mut());
            let data = [1, 2, 3, 4];
            let memory =
                clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 16, data.as_ptr(), null_mut());
            assert!(!queue.is_null() && !memory.is_null());
            let host = Self {
                context,
                queue,
                memory,
            };
            // PoCL keeps a reference to the queue that last used a buffer, so that comes first.
            assert_eq!(host.read(memory, 0), data);
            Some(host)
        }
    }

    fn references(&self) -> References {
        let (mut r, null) = (References::default(), null_mut());
        // SAFETY: the objects are alive, and each count has four bytes.
        let statuses = unsafe {
            [
                clGetContextInfo(
                    self.context,
                    CL_CONTEXT_REFERENCE_COUNT,
                    4,
                    &mut r.context,
                    null,
                ),
                clGetCommandQueueInfo(self.queue, CL_QUEUE_REFERENCE_COUNT, 4, &mut r.queue, null),
                clGetMemObjectInfo(self.memory, CL_MEM_REFERENCE_COUNT, 4, &mut r.memory, null),
            ]
        };
        assert_eq!(statuses, [0; 3]);
        r
    }

    /// The counts, once the driver has dropped those of finished commands, which it does late.
    fn settled_references(&self) -> References {
        std::thread::sleep(std::time::Duration::from_millis(50));
        self.references()
    }

    /// Nothing calls Ferrule here: the drops must have done everything.
    #[track_caller]
    fn assert_references(&self, expected: References) {
        eventually(
            &format!("{:?} becomes {expected:?}", self.references()),
            || self.references() == expected,
        );
    }

    /// # Safety
    /// `memory` is a live buffer of this context.
    unsafe fn read(&self, memory: Object, offset: usize) -> [i32; 4] {
        let (mut data, null) = ([0; 4], null_mut());
        // SAFETY: as the caller promises; the read blocks, and there is room for it.
        let status = unsafe {
            clEnqueueReadBuffer(
                self.queue,
                memory,
                1,
                offset,
                16,
                data.as_mut_ptr(),
                0,
                null,
                null,
            )
        };
        assert_eq!(status, 0);
        data
    }

    fn adopt(&self) -> Result<(Device, Stream)> {
        // SAFETY: the queue is alive.
        let device = unsafe { opencl::adopt(self.queue) }?;
        Ok((device.clone(), device.default_stream()?))
    }

    /// For `Given`, it first takes the reference that it gives.
    fn buffer(&self, ownership: Ownership) -> Buffer {
        if ownership == Ownership::Given {
            // SAFETY: the buffer is alive.
            assert_eq!(unsafe { clRetainMemObject(self.memory) }, 0);
        }
        Buffer::opencl(self.memory, ownership)
    }

    fn import(&self, stream: &Stream, buffer: Buffer, count: usize) -> Result<Array> {
        // SAFETY: the buffer is `self.memory`, which outlives the arrays and is not written.
        unsafe { stream.import(buffer, &[count], DType::Int32) }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // SAFETY: these are the program's own references.
        unsafe {
            clReleaseMemObject(self.memory);
            clReleaseCommandQueue(self.queue);
            clReleaseContext(self.context);
        }
    }
}

#[test]
fn reference_counts_come_back_after_drops_in_any_order() -> Result<()> {
    let _check = leak_check();
    let Some(host) = Host::new() else {
        return Ok(());
    };
    let before = host.settled_references();
    assert_eq!(before.memory, 1);
    for order in ORDERS {
        let (device, stream) = host.adopt()?;
        let x = host.import(&stream, host.buffer(Ownership::Retained), 4)?;
        let held = host.references();
        assert!(held.memory > 1 && held.queue > before.queue && held.context > before.context);
        assert_eq!((x.clone() * 10).to_vec::<i32>()?, [10, 20, 30, 40]);
        drop_in_order([Box::new(device), Box::new(stream), Box::new(x)], order);
        host.assert_references(before);
    }
    // SAFETY: the program still has its reference.
    assert_eq!(unsafe { host.read(host.memory, 0) }, [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn each_ownership_releases_what_it_took_even_in_failure() -> Result<()> {
    let _check = leak_check();
    use Ownership::{Borrowed, Copied, Given, Retained};
    let Some(host) = Host::new() else {
        return Ok(());
    };
    let (before, drops) = (host.settled_references(), Drops::default());
    let (device, stream) = host.adopt()?;
    for (ownership, held) in [(Copied, 1), (Borrowed, 1), (Retained, 2), (Given, 2)] {
        let buffer = || host.buffer(ownership).owner(drops.token());
        assert_eq!(kind(host.import(&stream, buffer(), 5)), ErrorKind::Argument);
        assert_eq!(
            kind(host.import(&stream, buffer().strides(&[1, 1]), 4)),
            ErrorKind::Shape
        );
        let x = host.import(
            &stream,
            buffer().offset(4).strides(&[2]).after(host.queue),
            2,
        )?;
        assert_eq!(x.to_vec::<i32>()?, [2, 4]);
        eventually("the array has its reference", || {
            host.references().memory == held
        });
        drop(x);
        eventually("only the program's is left", || {
            host.references().memory == 1
        });
    }
    assert_eq!(drops.count(), 12);
    drop(stream);
    opencl::detach(device)?;
    host.assert_references(before);
    Ok(())
}

#[test]
fn a_busy_device_is_detached_by_its_last_array() -> Result<()> {
    let _check = leak_check();
    assert_eq!(
        kind(opencl::detach(Device::open("cpu")?)),
        ErrorKind::Argument
    );
    let Some(host) = Host::new() else {
        return Ok(());
    };
    let before = host.settled_references();
    let (device, stream) = host.adopt()?;
    let x = host.import(&stream, host.buffer(Ownership::Retained), 4)?;
    assert_eq!(kind(opencl::detach(device.clone())), ErrorKind::Busy);
    assert_eq!(kind(opencl::detach(device)), ErrorKind::Busy);
    assert_eq!(x.to_vec::<i32>()?, [1, 2, 3, 4]);
    drop((stream, x));
    host.assert_references(before);
    Ok(())
}

#[test]
fn dropping_everything_with_work_pending_needs_only_a_collection() -> Result<()> {
    let _check = leak_check();
    let Some(host) = Host::new() else {
        return Ok(());
    };
    let before = host.settled_references();
    let (device, stream) = host.adopt()?;
    let gate = ferrule::UserEvent::new()?;
    let y = host.import(&stream, host.buffer(Ownership::Retained), 4)? * 10;
    let done = ferrule::submit([&y], [&gate.event()]);
    drop((device, stream, y));
    assert!(collect() > 0 && host.references().memory > 1);
    gate.complete()?;
    block_on(done)?;
    eventually("all is given back", || collect() == 0);
    host.assert_references(before);
    Ok(())
}

#[test]
fn results_go_back_by_lease_and_by_copy() -> Result<()> {
    let _check = leak_check();
    let Some(host) = Host::new() else {
        return Ok(());
    };
    let (_, stream) = host.adopt()?;
    let y = stream.upload(&[5, 6, 7, 8], &[4])? * 10;
    // SAFETY: the queue and the buffers are alive, and nothing else uses the program's.
    unsafe {
        let lease = y.lease_for(host.queue, Access::Read)?;
        assert_eq!((lease.kind(), lease.bytes()), (MemoryKind::OpenCl, 16));
        assert_eq!((lease.queue(), lease.context()), (host.queue, host.context));
        assert_eq!(host.read(lease.memory(), lease.offset()), [50, 60, 70, 80]);
        y.copy_into(host.buffer(Ownership::Retained), [])?.wait()?;
        assert_eq!(host.read(host.memory, 0), [50, 60, 70, 80]);
    }
    Ok(())
}
