//! Products, linear algebra, Fourier transforms, random numbers, layers and collectives.

use crate::support::*;
use ferrule::distributed::{self, Combination};
use ferrule::fft::{self, Norm};
use ferrule::linalg::{self, MatrixNorm};
use ferrule::DType::{Float32, Int32, UInt32};
use ferrule::{einsum, key, nn, random, Array, Complex, ErrorKind, Result};

/// Its singular values are 3 √5 and √5, and its eigenvalues 3 and 5.
fn matrix() -> Array {
    floats(&[2, 2], &[3.0, 0.0, 4.0, 5.0])
}

#[test]
fn products_and_norms() -> Result<()> {
    let _check = leak_check();
    let (a, b) = (matrix(), floats(&[2, 2], &[1.0, 2.0, 3.0, 4.0]));
    let (u, v) = (row(&[1, 2, 3]), row(&[4, 0, -1]));
    let (i, one) = (row(&[Complex::new(0f32, 1.0)]), row(&[1f32]));
    let norm = |kind| linalg::matrix_norm(&a, kind, false);
    expect! {
        a.matmul(&b) => [2, 2], [3, 6, 19, 28];
        a.tensordot(&b, &[0], &[1]) => [2, 2], [11, 25, 10, 20];
        i.vecdot(&one, 0) => [], [0, -1];
        einsum("ij,kj->ki", [&a, &b]) => [2, 2], [3, 14, 9, 32];
        linalg::outer(&u, &row(&[1, -1])) => [3, 2], [1, -1, 2, -2, 3, -3];
        linalg::cross(&u, &v, 0) => [3], [-2, 13, -8];
        linalg::matrix_power(&a, 2) => [2, 2], [9, 0, 32, 25];
        linalg::diagonal(&b, -1) => [1], [3];
        linalg::trace(&b, 1, None) => [], [2];
        linalg::trace(&(&b * 0.75), 0, Some(Int32)) => [], [3];
        linalg::vector_norm(&a, 1.0, 0, true) => [1, 2], [7, 5];
        norm(MatrixNorm::Frobenius) => [], [50f64.sqrt()];
        norm(MatrixNorm::One) => [], [7];
        norm(MatrixNorm::MinusOne) => [], [5];
        norm(MatrixNorm::Infinity) => [], [9];
        norm(MatrixNorm::MinusInfinity) => [], [3];
    }
    Ok(())
}

#[test]
fn factorisations() -> Result<()> {
    let _check = leak_check();
    let (a, root) = (matrix(), 5f64.sqrt());
    let (spd, wide) = (
        floats(&[2, 2], &[5.0, 2.0, 2.0, 2.0]),
        floats(&[1, 2], &[3.0, 4.0]),
    );
    let (sign, log) = linalg::slogdet(&a.flip(0));
    let (q, r) = linalg::qr(&a, false);
    let (levels, modes) = linalg::eigh(&spd);
    let (values, vectors) = linalg::eig(&a);
    let (u, s, vh) = linalg::svd(&a, false);
    let half = floats(&[], &[0.5]);
    expect! {
        linalg::solve(&a, &row(&[3f32, 14.0])) => [2], [1, 2];
        linalg::inv(&a) * 15 => [2, 2], [5, 0, -4, 3];
        linalg::det(&a) => [], [15];
        sign => [], [-1];
        log => [], [15f64.ln()];
        linalg::cholesky(&spd, true) * root => [2, 2], [5.0, 2.0, 0.0, 6f64.sqrt()];
        q.matmul(&r) => [2, 2], [3, 0, 4, 5];
        r.abs() => [2, 2], [5, 4, 0, 3];
        levels => [2], [1, 6];
        modes.abs() * root => [2, 2], [1, 2, 2, 1];
        linalg::eigvalsh(&spd) => [2], [1, 6];
        values.real().sort(0, false) => [2], [3, 5];
        a.matmul(&vectors) - &vectors * &values => [2, 2], [0; 8];
        linalg::eigvals(&a).real().sort(0, false) => [2], [3, 5];
        (&u * &s).matmul(&vh) => [2, 2], [3, 0, 4, 5];
        linalg::svdvals(&a) => [2], [3.0 * root, root];
        linalg::matrix_norm(&a, MatrixNorm::Nuclear, true) => [1, 1], [4.0 * root];
        linalg::matrix_norm(&a, MatrixNorm::Two, false) => [], [3.0 * root];
        linalg::matrix_norm(&a, MatrixNorm::MinusTwo, false) => [], [root];
        linalg::pinv(&wide, None) => [2, 1], [0.12, 0.16];
        linalg::matrix_rank(&a, None) => [], [2];
        linalg::matrix_rank(&a, Some(&half)) => [], [1];
    }
    assert_eq!(linalg::svd(&wide, true).2.shape()?, [2, 2]);
    assert_eq!(kind(linalg::inv(&a.ones_like()).eval()), ErrorKind::Numeric);
    Ok(())
}

#[test]
fn fourier_transforms() -> Result<()> {
    let _check = leak_check();
    let (x, a, none) = (row(&[1f32, 2.0, 0.0, -1.0]), matrix(), Norm::default());
    let half = row(&[(2f32, 0.0), (1.0, -3.0), (0.0, 0.0)].map(|z| Complex::new(z.0, z.1)));
    let ramp = row(&[0, 1, 2]);
    expect! {
        fft::fft(&x, None, 0, none) => [4], [2, 0, 1, -3, 0, 0, 1, 3];
        fft::fft(&x, Some(2), -1, Norm::Forward) => [2], [1.5, 0.0, -0.5, 0.0];
        fft::ifft(&x, None, 0, Norm::Ortho) * 2 => [4], [2, 0, 1, 3, 0, 0, 1, -3];
        fft::rfft(&x, None, 0, none) => [3], [2, 0, 1, -3, 0, 0];
        fft::irfft(&half, None, 0, none) => [4], [1, 2, 0, -1];
        fft::hfft(&half, Some(4), 0, none) => [4], [4, -4, 0, 8];
        fft::ihfft(&x, None, 0, none) * 4 => [3], [2, 0, 1, 3, 0, 0];
        fft::fftn(&a, None, .., none) => [2, 2], [12, 0, 2, 0, -6, 0, 4, 0];
        fft::ifftn(&a, Some(&[1]), 0, none) => [1, 2], [3, 0, 0, 0];
        fft::ifftn(&a, None, 1, none) * 2 => [2, 2], [3, 0, 3, 0, 9, 0, -1, 0];
        fft::rfftn(&x, None, .., none) => [3], [2, 0, 1, -3, 0, 0];
        fft::irfftn(&half, Some(&[4]), [0], none) => [4], [1, 2, 0, -1];
        fft::fftshift(&ramp, ..) => [3], [2, 0, 1];
        fft::ifftshift(&ramp, 0) => [3], [1, 2, 0];
        Array::fftfreq(4, 0.125, Float32) => [4], [0, 2, -4, -2];
        Array::rfftfreq(4, 0.125, Float32) => [3], [0, 2, 4];
    }
    Ok(())
}

#[test]
fn random_numbers() -> Result<()> {
    let _check = leak_check();
    let key = Array::random_key(0);
    // Philox4x32-10's known answer for a key and a counter of zeros.
    let known = [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8];
    assert_eq!(random::bits(&key, &[4], UInt32).to_vec::<u32>()?, known);
    assert_eq!(Array::random_key(7 << 32 | 5).to_vec::<u32>()?, [5, 7]);
    assert_eq!(random::split(&key, 3).shape()?, [3, 2]);
    let folded = |data: i32| random::fold_in(&key, data).to_vec::<u32>();
    assert!(folded(1)? == folded(1)? && folded(1)? != folded(2)?);

    let uniform = random::uniform(&key, &[4096], 2.0, 5.0, Float32);
    let normal = random::normal(&key, &[4096], 7.0, 2.0, Float32);
    let dice = random::integers(&key, &[4096], 1, 6, true, Int32);
    let order = random::permutation(&key, 5);
    let tens = row(&[0, 10, 20, 30, 40]);
    let logits = floats(&[2, 2], &[0.0, 0.0, 99.0, -99.0]);
    expect! {
        uniform.min(.., false).round() => [], [2];
        uniform.max(.., false).round() => [], [5];
        normal.mean(.., false).round() => [], [7];
        normal.std(0.0, .., false).round() => [], [2];
        dice.min(.., false) => [], [1];
        dice.max(.., false) => [], [6];
        order.sort(0, false) => [5], [0, 1, 2, 3, 4];
        random::shuffle(&key, &tens, 0) - &order * 10 => [5], [0; 5];
        random::categorical(&key, &[3, 2], &logits, 0) => [3, 2], [1, 0, 1, 0, 1, 0];
    }
    Ok(())
}

#[test]
fn layers() -> Result<()> {
    let _check = leak_check();
    let (x, weight, bias) = (row(&[-1f32, 3.0]), row(&[2f32, 4.0]), row(&[1f32, 0.0]));
    let signal = floats(&[1, 1, 6], &[1.0, 5.0, 2.0, 7.0, 3.0, 4.0]);
    let taps = floats(&[1, 1, 2], &[1.0, 10.0]);
    let logits = row(&[1f32, 3.0]).log();
    let (query, keys) = (floats(&[1, 1], &[1.0]), logits.reshape(&[2, 1]) * 2);
    let (values, seen) = (floats(&[2, 1], &[8.0, 4.0]), row(&[true, false]));
    let attend =
        |mask, scale| nn::scaled_dot_product_attention(&query, &keys, &values, mask, false, scale);
    let pairs = floats(&[1, 4], &[1.0, 0.0, 1.0, 0.0]);
    let turned = [2f64.cos(), 2f64.sin(), 1f64.cos(), 1f64.sin()];
    expect! {
        nn::relu(&x) => [2], [0, 3];
        nn::silu(&x) => [2], [-0.268941, 2.857722];
        nn::gelu(&x, false) => [2], [-0.158655, 2.99595];
        nn::gelu(&x, true) => [2], [-0.158808, 2.996363];
        nn::layer_norm(&x, Some(&weight), Some(&bias), 12.0) => [2], [0, 2];
        nn::rms_norm(&x, Some(&weight), 11.0) => [2], [-0.5, 3.0];
        nn::cross_entropy(&logits, &row(&[0]).index(key![0])) => [], [4f64.ln()];
        nn::rotary_embedding(&pairs, Some(&row(&[2])), 4.0, true) => [1, 4], turned;
        attend(None, Some(0.5)) => [1, 1], [5];
        attend(None, None) => [1, 1], [4.4];
        attend(Some(&seen), None) => [1, 1], [8];
        nn::conv(&signal, &taps, &[2], &[1], &[3], 1) => [1, 1, 3], [20, 35, 7];
        nn::max_pool(&signal, &[3], &[2], &[1]) => [1, 1, 3], [5, 7, 7];
        nn::avg_pool(&signal, &[2], &[], &[]) => [1, 1, 3], [3.0, 4.5, 3.5];
    }
    Ok(())
}

#[test]
fn collectives_in_a_world_of_one() -> Result<()> {
    let _check = leak_check();
    let x = row(&[1f32, 2.0]);
    assert_eq!((distributed::rank()?, distributed::size()?), (0, 1));
    expect! {
        distributed::all_reduce(&x, Combination::Mean) => [2], [1, 2];
        distributed::all_gather(&x) => [1, 2], [1, 2];
        distributed::broadcast_from(&x, 0) => [2], [1, 2];
        distributed::barrier(&x) => [2], [1, 2];
    }
    assert!(distributed::broadcast_from(&x, 1).check().is_err());
    Ok(())
}
