//! A program that has its own CUDA stream and memory. Most of this runs only when `FERRULE_DEVICE`
//! asks for CUDA.

use crate::support::*;
use ferrule::interop::{collect, Access, Buffer, MemoryKind, Ownership};
use ferrule::{cuda, DType, Device, ErrorKind, Result};
use std::ffi::c_void;
use std::ptr::null_mut;

type Object = *mut c_void;

const CU_STREAM_NON_BLOCKING: u32 = 1;
const COUNT: usize = 1 << 20;

driver! { c"libcuda.so.1":
    fn cuInit(flags: u32) -> i32;
    fn cuDeviceGet(device: *mut i32, ordinal: i32) -> i32;
    fn cuDevicePrimaryCtxRetain(context: *mut Object, device: i32) -> i32;
    fn cuCtxSetCurrent(context: Object) -> i32;
    fn cuStreamCreate(stream: *mut Object, flags: u32) -> i32;
    fn cuStreamSynchronize(stream: Object) -> i32;
    fn cuStreamDestroy_v2(stream: Object) -> i32;
    fn cuMemAlloc_v2(pointer: *mut Object, bytes: usize) -> i32;
    fn cuMemFree_v2(pointer: Object) -> i32;
    fn cuMemsetD32Async(pointer: Object, value: u32, count: usize, stream: Object) -> i32;
    fn cuMemcpyDtoHAsync_v2(data: *mut i32, pointer: Object, bytes: usize, stream: Object) -> i32;
}

/// The program's own stream in the first device's primary context, and `COUNT` integers there.
struct Host {
    context: Object,
    stream: Object,
    memory: Object,
}

impl Host {
    /// The integers are being set to 3 as it returns.
    fn new() -> Option<Self> {
        if !is_requested("cuda") {
            eprintln!("skipped: FERRULE_DEVICE does not ask for CUDA");
            return None;
        }
        let (mut device, [mut context, mut stream, mut memory]) = (0, [null_mut(); 3]);
        // SAFETY: there is room for each result, which is checked before it is used.
        unsafe {
            assert_eq!(cuInit(0), 0);
            assert_eq!(cuDeviceGet(&mut device, 0), 0);
            assert_eq!(cuDevicePrimaryCtxRetain(&mut context, device), 0);
            assert_eq!(cuCtxSetCurrent(context), 0);
            assert_eq!(cuStreamCreate(&mut stream, CU_STREAM_NON_BLOCKING), 0);
            assert_eq!(cuMemAlloc_v2(&mut memory, 4 * COUNT), 0);
            assert_eq!(cuMemsetD32Async(memory, 3, COUNT, stream), 0);
        }
        Some(Self {
            context,
            stream,
            memory,
        })
    }

    /// # Safety
    /// `memory` has `COUNT` integers.
    unsafe fn read(&self, memory: Object) -> Vec<i32> {
        let mut data = vec![0; COUNT];
        // SAFETY: as the caller promises, and the copy ends before the vector is used.
        unsafe {
            assert_eq!(
                cuMemcpyDtoHAsync_v2(data.as_mut_ptr(), memory, 4 * COUNT, self.stream),
                0
            );
            assert_eq!(cuStreamSynchronize(self.stream), 0);
        }
        data
    }

    /// It fails if Ferrule has freed what it only borrowed.
    fn free(self) {
        // SAFETY: Ferrule is done with them.
        let statuses = unsafe { (cuMemFree_v2(self.memory), cuStreamDestroy_v2(self.stream)) };
        assert_eq!(statuses, (0, 0));
    }
}

#[test]
fn a_failed_adoption_drops_its_owner() -> Result<()> {
    let _check = leak_check();
    let (cpu, drops) = (Device::open("cpu")?, Drops::default());
    // SAFETY: null is the legacy stream.
    assert!(unsafe { cuda::adopt(&cpu, null_mut(), drops.token()) }.is_err());
    assert_eq!(drops.count(), 1);
    assert!(cuda::detach(cpu.new_stream()?).is_err());
    Ok(())
}

#[test]
fn a_pointer_is_shared_on_an_adopted_stream() -> Result<()> {
    let _check = leak_check();
    let Some(host) = Host::new() else {
        return Ok(());
    };
    let (device, drops) = (Device::open("cuda:0")?, Drops::default());
    let buffer = || {
        Buffer::cuda(host.memory, Ownership::Borrowed)
            .after(host.stream)
            .owner(drops.token())
    };
    // SAFETY: the stream and the memory are freed last, and the memory is not written.
    let (stream, x) = unsafe {
        let stream = cuda::adopt(&device, host.stream, drops.token())?;
        assert_eq!(
            kind(stream.import(buffer(), &[64 * COUNT], DType::Int32)),
            ErrorKind::Argument
        );
        let x = stream.import(buffer().must_share(), &[COUNT], DType::Int32)?;
        (stream, x)
    };
    assert_eq!(x.sum(.., false).item::<i64>()?, 3 * COUNT as i64);
    assert_eq!(kind(cuda::detach(stream.clone())), ErrorKind::Busy);
    assert_eq!(drops.count(), 1);
    drop(x);
    cuda::detach(stream)?;
    assert_eq!(drops.count(), 3);
    // SAFETY: the memory is still the program's.
    assert!(unsafe { host.read(host.memory) } == vec![3; COUNT]);
    host.free();
    Ok(())
}

#[test]
fn results_go_back_by_lease_and_by_copy() -> Result<()> {
    let _check = leak_check();
    let Some(host) = Host::new() else {
        return Ok(());
    };
    let (stream, drops) = (Device::open("cuda:0")?.new_stream()?, Drops::default());
    let y = stream.arange(0, COUNT as i64, 1, DType::Int32) * 2;
    let expected: Vec<_> = (0..COUNT as i32).map(|i| 2 * i).collect();
    let buffer = Buffer::cuda(host.memory, Ownership::Borrowed).after(host.stream);
    // SAFETY: the stream and the memory are freed last, and read only after the copy.
    unsafe {
        let lease = y.lease_for(host.stream, Access::Read)?;
        assert_eq!(
            (lease.kind(), lease.context()),
            (MemoryKind::Cuda, host.context)
        );
        assert!(host.read(lease.memory()) == expected);
        block_on(y.copy_into(buffer.owner(drops.token()), [])?)?;
        assert!(host.read(host.memory) == expected);
    }
    eventually("the owner is dropped", || {
        collect();
        drops.count() == 1
    });
    host.free();
    Ok(())
}
