//! compile, derivatives and vmap.

use crate::support::*;
use ferrule::{
    compile, grad, jvp, value_and_grad, vjp, vmap, Array, DType, Device, ErrorKind, Function,
    Kernel, Result,
};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

/// The sum of x² y.
fn cost([x, y]: [&Array; 2]) -> Array {
    (x.square() * y).sum(.., false)
}

#[test]
fn compile_traces_once_for_each_kind_of_input() -> Result<()> {
    let _check = leak_check();
    let traces = AtomicUsize::new(0);
    let f = compile(|[x, y]| {
        traces.fetch_add(1, SeqCst);
        (x - y, [x * 2, y.clone()])
    });
    let (a, b) = (row(&[5, 7]), row(&[1, 2]));
    let (same, _) = f([&a, &a])?;
    let (difference, [twice, second]) = thread::scope(|s| s.spawn(|| f([&a, &b])).join().unwrap())?;
    assert_eq!(traces.load(SeqCst), 1);
    let (broadcast, _) = f([&a, &row(&[1])])?;
    let (reversed, _) = f([&b, &a])?;
    assert_eq!(traces.load(SeqCst), 2);
    expect! {
        same => [2], [0, 0];
        difference => [2], [4, 5];
        twice => [2], [10, 14];
        second => [2], [1, 2];
        broadcast => [2], [4, 6];
        reversed => [2], [-4, -5];
    }
    Ok(())
}

#[test]
fn compile_keeps_the_traces_last_used() -> Result<()> {
    let _check = leak_check();
    let (traces, cpu) = (AtomicUsize::new(0), Device::open("cpu")?.default_stream()?);
    let f = compile(|[x]| {
        traces.fetch_add(1, SeqCst);
        x.clone()
    });
    let call = |n| f([&cpu.upload(&vec![0u8; n], &[n])?]);
    for n in 2..=65 {
        call(1)?;
        call(n)?;
    }
    call(1)?;
    assert_eq!(traces.load(SeqCst), 65);
    call(2)?;
    assert_eq!(traces.load(SeqCst), 66);
    Ok(())
}

#[test]
fn mistakes_in_a_closure_come_back() -> Result<()> {
    let _check = leak_check();
    let x = row(&[1f32, 2.0]);
    let reads = compile(|[x]| Ok(x + x.to_vec::<f32>()?[0]));
    assert_eq!(kind(reads([&x])), ErrorKind::Placeholder);
    assert_eq!(kind(compile(|[x]| x.sum(3, false))([&x])), ErrorKind::Axis);
    assert_eq!(kind(compile(|[x]| -x)([&x.sum(3, false)])), ErrorKind::Axis);
    let stepped = grad(|[x]| x.nextafter(0.0).sum(.., false));
    assert_eq!(kind(stepped([&x])), ErrorKind::NoDerivative);
    assert!(grad(|[x]| x.exp())([&x]).is_err());

    let picky = compile(|[x]| {
        assert_eq!(x.rank(), Ok(1), "on purpose");
        -x
    });
    assert!(catch_unwind(AssertUnwindSafe(|| picky([&x.expand_dims(0)]))).is_err());
    assert_eq!(picky([&x])?.to_vec::<f32>()?, [-1.0, -2.0]);
    Ok(())
}

#[test]
fn derivatives() -> Result<()> {
    let _check = leak_check();
    let (x, y, t) = (row(&[1f32, 2.0]), row(&[3f32, 5.0]), row(&[10f32, 100.0]));
    let [dx, dy] = grad(cost)([&x, &y])?;
    let (value, [compiled, _]) = compile(value_and_grad(cost))([&x, &y])?;
    let (primal, tangent) = jvp(|[x, y]| x.square() - y, [&x, &y], [&t, &x])?;
    let (output, [cx, cy]) = vjp(|[x, y]| x.square() - y, [&x, &y], [&t])?;
    let [second] = grad(grad(|[x]| x * x * x))([&floats(&[], &[2.0])])?;
    let [stopped] = grad(|[x]| cost([&x.stop_gradient(), x]))([&x])?;
    // The inner closure captures the outer one's placeholder.
    let [mixed] = grad(|[y]| Ok(grad(|[x]| cost([x, y]))([&x])?[0].sum(.., false)))([&y])?;
    expect! {
        dx => [2], [6, 20];
        dy => [2], [1, 4];
        value => [], [23];
        compiled => [2], [6, 20];
        primal => [2], [-2, -1];
        tangent => [2], [19, 398];
        output => [2], [-2, -1];
        cx => [2], [20, 400];
        cy => [2], [-10, -100];
        second => [], [12];
        stopped => [2], [1, 4];
        mixed => [2], [2, 4];
    }
    Ok(())
}

#[test]
fn batches() -> Result<()> {
    let _check = leak_check();
    let (columns, y) = (
        floats(&[2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        row(&[1f32, 10.0]),
    );
    let [dx, _] = vmap(grad(cost), [Some(-1), None])([&columns, &y])?;
    expect! {
        vmap(cost, [Some(1), None])([&columns, &y])? => [3], [161, 254, 369];
        dx => [3, 2], [2, 80, 4, 100, 6, 120];
    }
    assert_eq!(
        kind(vmap(cost, [Some(2), None])([&columns, &y])),
        ErrorKind::Axis
    );
    assert_eq!(
        kind(vmap(cost, [None, None])([&y, &y])),
        ErrorKind::Argument
    );
    assert!(vmap(cost, [Some(1), Some(0)])([&columns, &y]).is_err());
    Ok(())
}

#[test]
fn functions_take_lists() -> Result<()> {
    let _check = leak_check();
    let inputs = [2, 2].map(|n| Array::placeholder(&[n], DType::Float32));
    let f = Function::new(&inputs, [&cost(inputs.each_ref())])?;
    drop(inputs);
    let (x, y) = (row(&[1f32, 2.0]), row(&[3f32, 5.0]));
    assert_eq!((f.input_count()?, f.output_count()?), (2, 1));
    assert!(f.accepts([&x, &y]) && !f.accepts([&x]));
    assert!(f.call([&x]).is_err() && f.call_owned([x.clone()]).is_err());
    assert!(f.grad(&[usize::MAX]).is_err());
    assert!(f.vmap(2, &[Some(isize::MIN), Some(0)], &[]).is_err());
    let rows = f.grad(&[0])?.vmap(2, &[None, Some(0)], &[Some(1)])?;
    let constant = Function::new([], [&(&x + 1)])?;
    expect! {
        f.call([&x, &y])?[0] => [], [23];
        f.apply([&y, &x])?[0] => [], [59];
        f.call_owned([x.clone(), &y + 1])?[0] => [], [28];
        f.grad(&[1])?.call([&x, &y])?[0] => [2], [1, 4];
        rows.call([&x, &ferrule::stack([&y, &x], 0)])?[0] => [2, 2], [6, 2, 20, 8];
        constant.call([])?[0] => [2], [2, 3];
    }
    Ok(())
}

#[test]
fn a_kernel_gets_a_custom_derivative() -> Result<()> {
    let _check = leak_check();
    let cube = Kernel::new(
        "kernel void cube(global float *x) { size_t i = get_global_id(0); x[i] *= x[i] * x[i]; }",
    )?;
    let x = row(&[1f32, 2.0]);
    let f = Function::trace([&x], |x| cube.launch(&[2]).arg(&x[0]).record())?;
    let rule = |factor| Function::trace([&x; 3], |a| Ok(vec![a[0].square() * &a[2] * factor]));
    // The forward rule is wrong on purpose, to tell the two apart.
    let f = f.with_derivative(Some(&rule(30)?), Some(&rule(3)?))?;
    let [slope] = grad(|[x]| Ok(f.apply([x])?[0].sum(.., false)))([&x])?;
    expect! {
        slope => [2], [3, 12];
        f.jvp(&[0])?.call([&x, &x.ones_like()])?[1] => [2], [30, 120];
    }
    Ok(())
}
