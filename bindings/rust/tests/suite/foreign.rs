//! Host memory that is not Ferrule's, leases and DLPack.

use crate::support::*;
use ferrule::interop::{collect, Access, Buffer, MemoryKind, Ownership, Pinned};
use ferrule::{Array, DType, Device, ErrorKind, Result, Stream, UserEvent};

struct Owner(#[allow(dead_code)] Token, [i32; 3]);

impl AsRef<[i32]> for Owner {
    fn as_ref(&self) -> &[i32] {
        &self.1
    }
}

fn cpu() -> Stream {
    Device::open("cpu").unwrap().new_stream().unwrap()
}

fn host(elements: &mut [i32], ownership: Ownership) -> Buffer {
    Buffer::host(
        elements.as_mut_ptr().cast(),
        size_of_val(elements),
        ownership,
    )
}

#[test]
fn an_owner_is_dropped_once_with_the_last_array_that_needs_it() -> Result<()> {
    let _check = leak_check();
    let (stream, drops) = (cpu(), Drops::default());
    let y = stream.share(Owner(drops.token(), [1, 2, 3]), &[3])?.flip(0);
    assert_eq!((&y + 1).to_vec::<i32>()?, [4, 3, 2]);
    assert_eq!(drops.count(), 0);
    drop(y);
    assert_eq!(drops.count(), 1);

    assert!(stream.share(Owner(drops.token(), [0; 3]), &[4]).is_err());
    assert_eq!(drops.count(), 2);
    let x = Array::from_owner(Owner(drops.token(), [4, 5, 6]), &[3])?;
    assert_eq!((x * 2).to_vec::<i32>()?, [8, 10, 12]);
    eventually("the owner is dropped", || {
        collect();
        drops.count() == 3
    });
    Ok(())
}

#[test]
fn a_shared_vector_is_not_copied() -> Result<()> {
    let _check = leak_check();
    let elements = vec![1.5f32; 64];
    let address = elements.as_ptr();
    let lease = cpu().share(elements, &[64])?.lease(Access::Read)?;
    assert_eq!((lease.kind(), lease.bytes()), (MemoryKind::Host, 256));
    assert_eq!(lease.memory().cast_const(), address.cast());
    Ok(())
}

#[test]
fn an_owner_may_panic_or_hold_arrays() -> Result<()> {
    let _check = leak_check();
    struct Faulty(#[allow(dead_code)] Array, Owner);
    impl AsRef<[i32]> for Faulty {
        fn as_ref(&self) -> &[i32] {
            self.1.as_ref()
        }
    }
    impl Drop for Faulty {
        fn drop(&mut self) {
            panic!("on purpose");
        }
    }
    let (stream, drops) = (cpu(), Drops::default());
    let inner = stream.share(Owner(drops.token(), [0; 3]), &[3])?;
    drop(stream.share(Faulty(inner, Owner(drops.token(), [0; 3])), &[3])?);
    assert_eq!(drops.count(), 2);
    Ok(())
}

#[test]
fn imports_follow_offsets_and_strides() -> Result<()> {
    let _check = leak_check();
    let (mut elements, drops) = (
        std::array::from_fn::<_, 12, _>(|i| i as i32),
        Drops::default(),
    );
    for (strides, expected) in [
        (&[2][..], Ok([5, 7, 9])),
        (&[-1], Ok([5, 4, 3])),
        (&[1, 1], Err(ErrorKind::Shape)),
        (&[4], Err(ErrorKind::Argument)),
    ] {
        let buffer = host(&mut elements, Ownership::Copied)
            .offset(20)
            .strides(strides);
        // SAFETY: the memory is copied.
        let x =
            unsafe { Stream::default().import(buffer.owner(drops.token()), &[3], DType::Int32) };
        match expected {
            Ok(values) => assert_eq!(x?.to_vec::<i32>()?, values),
            Err(error) => assert_eq!(kind(x), error),
        }
    }
    assert_eq!(drops.count(), 4);

    let misaligned = host(&mut elements, Ownership::Borrowed)
        .offset(1)
        .must_share();
    // SAFETY: the memory outlives the array, if there is one.
    let shared = unsafe { cpu().import(misaligned, &[3], DType::Int32) };
    assert_eq!(kind(shared), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn a_copy_waits_for_its_events_and_leaves_gaps_alone() -> Result<()> {
    let _check = leak_check();
    let (mut elements, drops, gate) = ([-1; 5], Drops::default(), UserEvent::new()?);
    let x = row(&[1, 2]) * 10;
    let mut buffer = |strides: &[isize]| {
        host(&mut elements, Ownership::Borrowed)
            .offset(4)
            .strides(strides)
            .owner(drops.token())
    };
    // SAFETY: the memory is left alone until the last event has ended.
    let copied = unsafe {
        assert_eq!(kind(x.copy_into(buffer(&[1, 1]), [])), ErrorKind::Shape);
        assert_eq!(kind(x.copy_into(buffer(&[4]), [])), ErrorKind::Argument);
        assert_eq!(
            kind(x.sum(3, false).copy_into(buffer(&[]), [])),
            ErrorKind::Axis
        );
        x.copy_into(buffer(&[2]), [&gate.event()])?
    };
    assert_eq!((copied.outcome(), drops.count()), (None, 3));
    gate.complete()?;
    copied.wait()?;
    collect();
    assert_eq!((elements, drops.count()), ([-1, 10, -1, 20, -1], 4));
    Ok(())
}

#[test]
fn a_lease_outlives_its_array_and_a_writable_one_is_a_copy() -> Result<()> {
    let _check = leak_check();
    let stream = cpu();
    let x = stream.upload(&[1, 2], &[2])? + stream.upload(&[10, 20], &[2])?;
    let (shared, copy) = (x.lease(Access::Read)?, x.lease(Access::Write)?);
    drop((x, stream));
    // SAFETY: each lease has two integers on the host, and the second may be written.
    unsafe {
        assert_eq!(copy.memory().cast::<[i32; 2]>().replace([0, 0]), [11, 22]);
        assert_eq!(shared.memory().cast::<[i32; 2]>().read(), [11, 22]);
    }
    Ok(())
}

#[test]
fn pinned_memory_is_a_slice() -> Result<()> {
    let _check = leak_check();
    let device = Device::default();
    let mut pinned = Pinned::<f64>::zeros(&device, 3)?;
    assert_eq!((&*pinned, pinned.as_ptr() as usize % 8), (&[0.0; 3][..], 0));
    row(&[1.0, 2.0, 3.0]).copy_to_slice(&mut pinned)?;
    pinned[1] = 7.0;
    assert_eq!(
        Array::from_owner(pinned, &[3])?.to_vec::<f64>()?,
        [1.0, 7.0, 3.0]
    );
    assert!(Pinned::<u8>::zeros(&device, 0)?.is_empty());
    assert!(Pinned::<f64>::zeros(&device, (1 << 61) + 1).is_err());
    Ok(())
}

#[test]
fn dlpack_makes_a_round_trip() -> Result<()> {
    let _check = leak_check();
    for stream in [Stream::default(), cpu()] {
        let tensor = (floats(&[1, 2], &[1.0, 2.0]) * 3).to_dlpack()?;
        // SAFETY: the tensor is valid, and is given away once.
        let x = unsafe {
            assert_eq!(((*tensor).major, (*tensor).tensor.ndim), (1, 2));
            stream.import_dlpack(tensor)?
        };
        assert_eq!(
            (x + stream.ones(&[], DType::Float32)).to_vec::<f32>()?,
            [4.0, 7.0]
        );
    }
    assert_eq!(kind(row(&[1]).sum(3, false).to_dlpack()), ErrorKind::Axis);
    Ok(())
}
