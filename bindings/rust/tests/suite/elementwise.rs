//! Elementwise operations and operators, against Rust's own.

use crate::support::*;
use ferrule::{Array, Complex, DType, ErrorKind, Result};

const A: [f32; 3] = [0.25, 0.5, 0.875];
const B: [f32; 3] = [3.0, 0.5, -0.375];

fn pairs<T>(f: impl Fn(f32, f32) -> T) -> [T; 3] {
    [0, 1, 2].map(|i| f(A[i], B[i]))
}

#[test]
fn functions_of_one_array() -> Result<()> {
    let _check = leak_check();
    let (a, b) = (row(&A), row(&B));
    expect! {
        b.abs() => [3], B.map(f32::abs);
        b.sign() => [3], B.map(f32::signum);
        b.square() => [3], B.map(|x| x * x);
        b.reciprocal() => [3], B.map(f32::recip);
        a.sqrt() => [3], A.map(f32::sqrt);
        a.rsqrt() => [3], A.map(|x| x.sqrt().recip());
        a.exp() => [3], A.map(f32::exp);
        a.expm1() => [3], A.map(f32::exp_m1);
        a.log() => [3], A.map(f32::ln);
        a.log1p() => [3], A.map(f32::ln_1p);
        a.log2() => [3], A.map(f32::log2);
        a.log10() => [3], A.map(f32::log10);
        a.sin() => [3], A.map(f32::sin);
        a.cos() => [3], A.map(f32::cos);
        a.tan() => [3], A.map(f32::tan);
        a.asin() => [3], A.map(f32::asin);
        a.acos() => [3], A.map(f32::acos);
        a.atan() => [3], A.map(f32::atan);
        a.sinh() => [3], A.map(f32::sinh);
        a.cosh() => [3], A.map(f32::cosh);
        a.tanh() => [3], A.map(f32::tanh);
        a.asinh() => [3], A.map(f32::asinh);
        (&a + 1).acosh() => [3], A.map(|x| (x + 1.0).acosh());
        a.atanh() => [3], A.map(f32::atanh);
        a.erf() => [3], [0.276326, 0.5205, 0.784075];
        b.sigmoid() => [3], B.map(|x| 1.0 / (1.0 + (-x).exp()));
    }
    Ok(())
}

#[test]
fn rounding_classes_and_parts() -> Result<()> {
    let _check = leak_check();
    let x = row(&[-1.75f32, 2.5, 3.5]);
    let odd = row(&[f32::NAN, f32::NEG_INFINITY, 0.0]);
    let z = row(&[Complex::new(1f32, 2.0)]);
    expect! {
        x.floor() => [3], [-2, 2, 3];
        x.ceil() => [3], [-1, 3, 4];
        x.trunc() => [3], [-1, 2, 3];
        x.round() => [3], [-2, 2, 4];
        x.astype(DType::Int32) => [3], [-1, 2, 3];
        x.clip(-1, 3.0) => [3], [-1.0, 2.5, 3.0];
        x.greater(0).select(&x, 9) => [3], [9.0, 2.5, 3.5];
        odd.isfinite() => [3], [0, 0, 1];
        odd.isinf() => [3], [0, 1, 0];
        odd.isnan() => [3], [1, 0, 0];
        x.signbit() => [3], [1, 0, 0];
        odd.logical_not() => [3], [0, 0, 1];
        z.real() => [1], [1];
        z.imag() => [1], [2];
        z.conj() * Complex::new(0.0f64, 1.0) => [1], [2, 1];
    }
    Ok(())
}

#[test]
fn functions_of_two_arrays() -> Result<()> {
    let _check = leak_check();
    let (a, b) = (row(&A), row(&B));
    let (p, q) = (row(&[0, 0, 2, 2]), row(&[0, 1, 0, 1]));
    expect! {
        a.floor_divide(&b) => [3], pairs(|a, b| (a / b).floor());
        a.pow(&b) => [3], pairs(f32::powf);
        a.atan2(&b) => [3], pairs(f32::atan2);
        a.hypot(&b) => [3], pairs(f32::hypot);
        a.logaddexp(&b) => [3], pairs(|a, b| (a.exp() + b.exp()).ln());
        a.copysign(&b) => [3], pairs(f32::copysign);
        (a.nextafter(&b) - &a) * (1 << 25) => [3], [1, 0, -2];
        a.equal(&b) => [3], pairs(|a, b| a == b);
        a.not_equal(&b) => [3], pairs(|a, b| a != b);
        a.less(&b) => [3], pairs(|a, b| a < b);
        a.less_equal(&b) => [3], pairs(|a, b| a <= b);
        a.greater(&b) => [3], pairs(|a, b| a > b);
        a.greater_equal(&b) => [3], pairs(|a, b| a >= b);
        a.maximum(&b) => [3], pairs(f32::max);
        a.minimum(&b) => [3], pairs(f32::min);
        p.logical_and(&q) => [4], [0, 0, 0, 1];
        p.logical_or(&q) => [4], [0, 1, 1, 1];
        p.logical_xor(&q) => [4], [0, 1, 1, 0];
    }
    Ok(())
}

#[test]
fn operators() -> Result<()> {
    let _check = leak_check();
    let (x, y) = (row(&[-9, 12]), row(&[4, 2]));
    expect! {
        &x + &y => [2], [-5, 14];
        &x - y.clone() => [2], [-13, 10];
        x.clone() * &y => [2], [-36, 24];
        x.clone() / y.clone() => [2], [-2.25, 6.0];
        &x % &y => [2], [3, 0];
        &x & 6 => [2], [-9 & 6, 12 & 6];
        &x | 6u8 => [2], [-9 | 6, 12 | 6];
        &x ^ 6usize => [2], [-9 ^ 6, 12 ^ 6];
        &x << &y => [2], [-9 << 4, 12 << 2];
        &x >> &y => [2], [-9 >> 4, 12 >> 2];
        -&x => [2], [9, -12];
        !x.clone() => [2], [!-9, !12];
        !x.less(0) & true => [2], [0, 1];
        (1 - &y).abs() => [2], [3, 1];
        (1.0 / y.clone()).square() => [2], [0.0625, 0.25];
        1 << &y => [2], [16, 4];
        &y * 0.5f32 => [2], [2, 1];
    }
    Ok(())
}

#[test]
fn assignment_leaves_clones_alone() -> Result<()> {
    let _check = leak_check();
    let mut x = row(&[5, 7]);
    let old = x.clone();
    x -= 1;
    x *= &old;
    x >>= 1;
    expect! {
        x => [2], [10, 21];
        old => [2], [5, 7];
    }
    Ok(())
}

#[test]
fn scalars_take_the_type_beside_them() -> Result<()> {
    let _check = leak_check();
    assert_eq!(
        (Array::ones(&[1], DType::Float16) * 2.5f64).dtype()?,
        DType::Float16
    );
    assert_eq!(kind((row(&[1u8]) + 256).check()), ErrorKind::Overflow);
    assert_eq!((row(&[0u64]) + u64::MAX).item::<u64>()?, u64::MAX);
    assert_eq!((row(&[0i64]) + i64::MIN).item::<i64>()?, i64::MIN);
    assert_eq!((row(&[1f64]) * 0.1).item::<f64>()?, 0.1);
    Ok(())
}
