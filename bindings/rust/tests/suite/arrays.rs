//! Transfers, properties, errors and devices.

use crate::support::*;
use ferrule::{
    einsum, eval, explain, system, Array, Complex, DType, DTypeKind, Device, Element, ErrorKind,
    Result, Stream,
};
use std::fmt::Debug;

fn round_trip<T: Element + PartialEq + Debug>(values: [T; 3], name: &str) {
    let x = row(&values);
    assert_eq!(x.dtype().unwrap().to_string(), name);
    assert_eq!(T::DTYPE.size(), std::mem::size_of::<T>());
    assert_eq!(x.to_vec::<T>().unwrap(), values);
    let mut copy = [values[0]; 3];
    x.copy_to_slice(&mut copy).unwrap();
    assert_eq!(copy, values);
}

#[test]
fn every_element_type_makes_a_round_trip() -> Result<()> {
    let _check = leak_check();
    round_trip([true, false, true], "bool");
    round_trip([i8::MIN, 1, i8::MAX], "int8");
    round_trip([i16::MIN, 1, i16::MAX], "int16");
    round_trip([i32::MIN, 1, i32::MAX], "int32");
    round_trip([i64::MIN, 1, i64::MAX], "int64");
    round_trip([0, 1, u8::MAX], "uint8");
    round_trip([0, 1, u16::MAX], "uint16");
    round_trip([0, 1, u32::MAX], "uint32");
    round_trip([0, 1, u64::MAX], "uint64");
    round_trip([-0.1, 1.5, f32::MAX], "float32");
    round_trip([-0.1, 1.5, f64::MAX], "float64");
    round_trip([1f32, 2.0, 3.0].map(|x| Complex::new(x, -x)), "complex64");
    round_trip([1f64, 2.0, 3.0].map(|x| Complex::new(x, -x)), "complex128");
    assert!(row::<f32>(&[]).to_vec::<f32>()?.is_empty());
    Ok(())
}

#[test]
fn half_types_travel_as_bytes() -> Result<()> {
    let _check = leak_check();
    let half = Array::from_bytes(&0x3e00u16.to_ne_bytes(), &[], DType::Float16)?;
    assert_eq!((&half * 2.0).to_bytes()?, 0x4200u16.to_ne_bytes());
    assert_eq!(
        half.astype(DType::BFloat16).to_bytes()?,
        0x3fc0u16.to_ne_bytes()
    );
    Ok(())
}

#[test]
fn any_true_byte_becomes_a_valid_bool() -> Result<()> {
    let _check = leak_check();
    let x = Array::from_bytes(&[0, 7, 255, 1], &[4], DType::Bool)?;
    let mut copied = vec![false; 4];
    x.copy_to_slice(&mut copied)?;
    for bools in [copied, x.to_vec()?, block_on(x.to_vec_async())?] {
        // SAFETY: a bool is one byte.
        let bytes = unsafe { bools.as_ptr().cast::<[u8; 4]>().read() };
        assert_eq!(bytes, [0, 1, 1, 1]);
    }
    assert_eq!(x.sum(.., false).item::<i64>()?, 3);
    Ok(())
}

#[test]
fn a_transfer_of_the_wrong_type_or_size_is_refused() -> Result<()> {
    let _check = leak_check();
    let x = row(&[1.0f32, 2.0]);
    assert_eq!(kind(x.to_vec::<i32>()), ErrorKind::Type);
    assert_eq!(kind(x.item::<f32>()), ErrorKind::Shape);
    assert_eq!(kind(x.copy_to_slice(&mut [0f32; 3])), ErrorKind::Shape);
    assert_eq!(kind(x.copy_to_slice(&mut [0f64; 1])), ErrorKind::Type);
    assert!(Array::from_slice(&[1, 2, 3], &[2, 2]).is_err());
    assert!(Array::from_owner(vec![1, 2, 3], &[2, 2]).is_err());
    Ok(())
}

#[test]
fn sizes_that_overflow_are_errors() -> Result<()> {
    let _check = leak_check();
    for shape in [[usize::MAX, 1], [1 << 63, 2], [1 << 40, 1 << 40]] {
        assert!(Array::zeros(&shape, DType::Float32).check().is_err());
        assert!(Array::from_slice::<u8>(&[], &shape).is_err());
    }
    assert!(Array::eye(usize::MAX, 2, 0, DType::Int8).check().is_err());
    assert!(Array::zeros(&[1; 33], DType::Bool).check().is_err());
    let vast = Array::zeros(&[1 << 55], DType::Float64);
    assert_eq!(vast.size()?, 1 << 55);
    assert_eq!(kind(vast.to_vec::<f64>()), ErrorKind::NoMemory);
    assert_eq!(kind(vast.to_bytes()), ErrorKind::NoMemory);
    assert_eq!(
        kind(block_on(vast.to_vec_async::<f64>())),
        ErrorKind::NoMemory
    );
    assert_eq!(kind(vast.unstack(0)), ErrorKind::NoMemory);
    Ok(())
}

#[test]
fn a_chain_carries_its_first_error() -> Result<()> {
    let _check = leak_check();
    let sum = row(&[1, 2]) + row(&[1, 2, 3]);
    let _later_failure = row(&[1]).sum(5, false);
    let error = (2 * sum.clone()).sum(7, false).to_vec::<i64>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    assert!(error.to_string().starts_with("add"), "{error}");
    assert_eq!(sum.shape().unwrap_err(), error);
    assert_eq!(format!("{sum:?}"), format!("Array(failed: {error})"));
    assert_eq!(
        std::thread::spawn(move || sum.check()).join().unwrap(),
        Err(error)
    );
    Ok(())
}

#[test]
fn a_late_error_belongs_to_its_array() -> Result<()> {
    let _check = leak_check();
    let x = row(&[1, 2, 3]);
    let stray = x.take(row(&[5]), 0);
    stray.check()?;
    assert_eq!(kind(stray.to_vec::<i32>()), ErrorKind::Index);
    assert_eq!(kind(stray.check()), ErrorKind::Index);
    assert_eq!(x.to_vec::<i32>()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn a_nul_does_not_cut_a_string_short() -> Result<()> {
    let _check = leak_check();
    assert_eq!(kind(Device::open("cpu\0x")), ErrorKind::Argument);
    assert_eq!(kind(Device::count("cpu\0x")), ErrorKind::Argument);
    assert_eq!(
        kind(einsum("i\0,j", [&row(&[1])]).check()),
        ErrorKind::Argument
    );
    Ok(())
}

#[test]
fn properties_need_no_evaluation() -> Result<()> {
    let _check = leak_check();
    let device = Device::default();
    let (name, before) = (device.info()?.name, device.stats()?.kernels_launched);
    let x = floats(&[2, 3], &[0.0; 6]).exp();
    assert_eq!((x.shape()?, x.rank()?, x.size()?), (vec![2, 3], 2, 6));
    assert_eq!(x.device()?.info()?.name, name);
    assert_eq!(format!("{x:?}"), format!("Array(float32[2, 3] on {name})"));
    assert!(explain([&x])?.contains("kernel"));
    assert_eq!(device.stats()?.kernels_launched, before);
    Ok(())
}

#[test]
fn operators_fuse_into_one_kernel() -> Result<()> {
    let _check = leak_check();
    let x = row(&[1.0f32, 2.0, 4.0]);
    let before = Device::default().stats()?.kernels_launched;
    let y = (1.0 - &x * 3.0).abs() / &x;
    ferrule::async_eval([&y])?;
    assert_eq!(y.to_vec::<f32>()?, [2.0, 2.5, 2.75]);
    assert_eq!(Device::default().stats()?.kernels_launched, before + 1);
    Ok(())
}

#[test]
fn types_answer_questions() -> Result<()> {
    let _check = leak_check();
    assert_eq!(DType::UInt8.promote(DType::Int8), Some(DType::Int16));
    assert!(DType::Int8.can_cast(DType::Int32) && !DType::Int32.can_cast(DType::Int8));
    let (short, complex) = (DType::Int16.info()?, DType::Complex64.info()?);
    assert_eq!(
        (short.least_integer, short.greatest_integer),
        (-32768, 32767)
    );
    assert_eq!(
        (complex.kind, complex.part),
        (DTypeKind::Complex, DType::Float32)
    );
    let limits = [
        complex.epsilon,
        complex.greatest_finite,
        complex.smallest_normal,
    ];
    assert_eq!(
        limits,
        [f32::EPSILON, f32::MAX, f32::MIN_POSITIVE].map(f64::from)
    );
    Ok(())
}

#[test]
fn arrays_move_between_streams_and_devices() -> Result<()> {
    let _check = leak_check();
    let cpu = Device::open("cpu")?.new_stream()?;
    let x = row(&[1, 2]);
    let moved = (&x + 1).to_stream(&cpu) * cpu.upload(&[10, 100], &[2])?;
    assert_eq!(moved.device()?.info()?.name, "cpu");
    assert_eq!(moved.stream().as_raw().id, cpu.as_raw().id);
    assert_eq!(
        (moved.to_stream(&Stream::default()) - &x).to_vec::<i32>()?,
        [19, 298]
    );
    if Device::default().info()?.name != "cpu" {
        assert_eq!(kind((x + moved).check()), ErrorKind::MixedDevices);
    }
    Ok(())
}

#[test]
fn a_raw_handle_is_borrowed_and_goes_stale() -> Result<()> {
    let _check = leak_check();
    let x = row(&[4, 5]);
    let (raw, stream) = (x.as_raw(), Stream::default());
    let y = stream.import_raw(raw);
    drop(x);
    assert_eq!(y.to_vec::<i32>()?, [4, 5]);
    assert_eq!(kind(stream.import_raw(raw).check()), ErrorKind::StaleHandle);
    Ok(())
}

#[test]
fn running_out_of_memory_leaves_arrays_pending() -> Result<()> {
    let _check = leak_check();
    let device = Device::default();
    let x = Array::ones(&[1 << 20], DType::Float32);
    for limit in [0, 1 << 20] {
        device.set_memory_limit(Some(limit))?;
        let outcome = eval([&x]);
        device.set_memory_limit(None)?;
        assert_eq!(kind(outcome), ErrorKind::NoMemory);
    }
    x.eval()?;
    let held = device.stats()?;
    drop(x);
    device.trim()?;
    let freed = device.stats()?;
    assert!(freed.bytes_in_use + (4 << 20) <= held.bytes_in_use);
    assert!(freed.bytes_cached < 4 << 20 && freed.bytes_peak >= held.bytes_in_use);
    device.reset_peak()?;
    assert!(device.stats()?.bytes_peak < held.bytes_in_use);
    Ok(())
}

#[test]
fn the_system_describes_itself() -> Result<()> {
    let _check = leak_check();
    assert_eq!(system::version(), env!("CARGO_PKG_VERSION"));
    assert_eq!(Device::count("cpu")?, 1);
    assert!(Device::open("cpu")?.info()?.compute_units > 0);
    assert!(Device::open("cuda:999").is_err());
    let components = system::components()?;
    assert!(components
        .iter()
        .any(|component| component.backend == "opencl"));
    assert!(components
        .iter()
        .all(|component| !component.detail.is_empty()));
    assert_eq!(
        kind(system::add_library_folder("relative")),
        ErrorKind::Argument
    );
    let cache = system::cache_info()?;
    assert!(cache.directory.is_some() || cache.problem.is_some());
    Ok(())
}
