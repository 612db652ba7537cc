//! Custom kernels.

use crate::files::Folder;
use crate::support::*;
use ferrule::kernel::{Argument, Language, ParameterKind, Target};
use ferrule::{Array, DType, Device, ErrorKind, Kernel, Result};

const REVERSE: &str = "
    kernel void reverse(global const int *x, global int *y, local int *tile, global float *rest,
                        int i, ulong u, float f, float2 v)
    {
        size_t here = get_local_id(0);
        tile[here] = x[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        y[get_global_id(0)] += tile[get_local_size(0) - 1 - here];
        if (get_global_id(0) == 0) vstore4((float4)(i, u >> 60, f, v.x - v.y), 0, rest);
    }";

const DOUBLE: &str = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";

#[test]
fn every_kind_of_argument_arrives() -> Result<()> {
    let _check = leak_check();
    let (x, y) = (row(&[1, 2, 3, 4]), row(&[10, 20, 30, 40]));
    let (kernel, rest) = (Kernel::new(REVERSE)?, Array::empty(&[4], DType::Float32));
    let launch = kernel
        .launch(&[4])
        .group(&[2])
        .arg(&x)
        .arg(&y)
        .arg(Argument::Local(8));
    let launch = launch.arg(&rest).arg(-3).arg(u64::MAX).arg(0.5);
    assert!(launch.clone().record().is_err());
    assert!(launch.clone().arg(&[1f32]).record().is_err());
    let results = launch.arg(&[9f32, 2.0]).record()?;
    drop(kernel);
    expect! {
        results[0] => [4], [12, 21, 34, 43];
        results[1] => [4], [-3.0, 15.0, 0.5, 7.0];
        y => [4], [10, 20, 30, 40];
    }
    Ok(())
}

#[test]
fn a_kernel_describes_itself() -> Result<()> {
    let _check = leak_check();
    use ParameterKind::{Input, Local, Output, Value};
    let kernel = Kernel::new(REVERSE)?;
    let info = kernel.info()?;
    assert_eq!(
        (&*info.name, info.required_group, info.prints),
        ("reverse", None, false)
    );
    let kinds: Vec<_> = info
        .parameters
        .iter()
        .map(|parameter| parameter.kind)
        .collect();
    assert_eq!(
        kinds,
        [Input, Output, Local, Output, Value, Value, Value, Value]
    );
    let v = &info.parameters[7];
    assert_eq!((&*v.name, &*v.type_name), ("v", "float2"));
    assert_eq!((v.dtype, v.lanes, v.bytes), (Some(DType::Float32), 2, 8));
    assert!(kernel.emit(Target::Cuda, &[2])?.contains("__global__"));
    assert!(kernel.emit(Target::OpenCl, &[2])?.contains("barrier("));
    Ok(())
}

#[test]
fn a_stray_access_is_an_error() -> Result<()> {
    let _check = leak_check();
    let (kernel, x) = (Kernel::new(DOUBLE)?, row(&[1, 2]));
    let error = kernel.launch(&[3]).arg(&x).record()?[0].eval().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Index);
    assert!(error.message().contains("twice"), "{error}");
    assert!(kernel.launch(&[usize::MAX]).arg(&x).record().is_err());
    assert_eq!(
        kernel.launch(&[2]).arg(&x).record()?[0].to_vec::<i32>()?,
        [2, 4]
    );
    Ok(())
}

#[test]
fn a_launch_without_arrays_runs_on_the_stream_given() -> Result<()> {
    let _check = leak_check();
    let stream = Device::open("cpu")?.new_stream()?;
    let kernel = Kernel::new("kernel void stray(int i) { volatile int a[2]; a[i] = 1; }")?;
    assert!(kernel
        .launch(&[1])
        .arg(5)
        .stream(&stream)
        .record()?
        .is_empty());
    assert_eq!(kind(stream.synchronize()), ErrorKind::Index);
    Ok(())
}

#[test]
fn a_cast_between_address_spaces_is_refused() -> Result<()> {
    let _check = leak_check();
    let source = "kernel void f(global int *g)\n{ local int *l = (local int *)g; }";
    let error = Kernel::builder(source).path("cast.cl").build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Source);
    assert!(error.message().contains("cast.cl:2:18"), "{error}");
    assert_eq!(
        kind(Kernel::new(&format!("{DOUBLE}\0"))),
        ErrorKind::Argument
    );
    assert_eq!(
        kind(Kernel::builder(DOUBLE).define("A", "\0").build()),
        ErrorKind::Argument
    );
    Ok(())
}

#[test]
fn options_reach_the_preprocessor() -> Result<()> {
    let _check = leak_check();
    let folder = Folder::new();
    std::fs::write(folder.0.join("step.h"), "#define STEP 100\n").unwrap();
    let add = "kernel void add(global T *x) { *x += STEP + EXTRA; }";
    let builder = Kernel::builder(&format!("#include \"step.h\"\n{DOUBLE}\n{add}"));
    let builder = builder
        .define("T", "int")
        .define("EXTRA", 5)
        .include_folder(&folder.0);
    assert_eq!(builder.kernel_names()?, ["twice", "add"]);
    let kernel = builder.name("add").build()?;
    assert_eq!(
        kernel.launch(&[1]).arg(&row(&[1])).record()?[0].item::<i32>()?,
        106
    );
    Ok(())
}

#[test]
fn unchecked_and_native_kernels_run() -> Result<()> {
    let _check = leak_check();
    let x = row(&[1, 2]);
    let run = |kernel: Kernel| kernel.launch(&[2]).group(&[2]).arg(&x).record()?[0].to_vec::<i32>();
    let cuda = "__global__ void twice(int *x) { x[threadIdx.x] *= 2; }";
    // SAFETY: each is launched once, with a work-item for each element.
    let (unchecked, cuda, opencl) = unsafe {
        (
            Kernel::builder(DOUBLE).build_unchecked()?,
            Kernel::builder(cuda).build_native(Language::Cuda)?,
            Kernel::builder(DOUBLE).build_native(Language::OpenCl)?,
        )
    };
    let checked = Kernel::new(DOUBLE)?.emit(Target::Ir, &[2])?;
    assert!(unchecked.emit(Target::Ir, &[2])?.len() < checked.len());
    assert_eq!(run(unchecked)?, [2, 4]);
    let device = Device::default().info()?.name;
    for (kernel, backend) in [(cuda, "cuda"), (opencl, "opencl")] {
        assert_eq!(
            run(kernel).ok(),
            device.starts_with(backend).then(|| vec![2, 4])
        );
    }
    Ok(())
}

#[test]
fn a_kernel_cannot_write_what_rust_has_lent() -> Result<()> {
    static LENT: [i32; 64] = [7; 64];
    let _check = leak_check();
    let x = Array::from_owner(&LENT[..], &[64])?;
    let doubled = Kernel::new(DOUBLE)?.launch(&[64]).arg(&x).record()?;
    assert_eq!(doubled[0].to_vec::<i32>()?, [14; 64]);

    let casts_away_const = Kernel::new(
        "kernel void f(global const int *x, global int *y)
         { *(x[1] == 7 ? (global int *)x : y) = 1; }",
    )?;
    let results = casts_away_const.launch(&[1]).arg(&x).arg(&x).record()?;
    assert_eq!(kind(results[0].eval()), ErrorKind::Index);
    assert_eq!(x.to_vec::<i32>()?, [7; 64]);
    Ok(())
}
