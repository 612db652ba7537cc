//! Creation, reductions, views, indexing and sorting.

use crate::support::*;
use ferrule::DType::{Complex64, Float32, Int32};
use ferrule::Scatter::{Add, Set};
use ferrule::Subscript::{Ellipsis, NewAxis, Range};
use ferrule::{
    broadcast_arrays, broadcast_shapes, concat, key, meshgrid, stack, Array, Complex, ErrorKind,
    MeshIndexing, Result, Side, INFERRED,
};

fn matrix() -> Array {
    floats(&[2, 3], &[3.0, 1.0, 2.0, 0.0, 6.0, 9.0])
}

#[test]
fn creation() -> Result<()> {
    let _check = leak_check();
    let (x, z) = (matrix(), Complex::new);
    assert_eq!(Array::empty(&[4, 1], Int32).shape()?, [4, 1]);
    expect! {
        Array::zeros(&[1, 2], Int32) => [1, 2], [0, 0];
        Array::ones(&[2, 1], Float32) => [2, 1], [1, 1];
        Array::full(&[], 2.5, Float32) => [], [2.5];
        Array::arange(7, 0, -3, Int32) => [3], [7, 4, 1];
        Array::arange_float(1.0, 2.5, 0.5, Float32) => [3], [1.0, 1.5, 2.0];
        Array::linspace(1.0, 7.0, 3, false, Float32) => [3], [1, 3, 5];
        Array::linspace_complex(z(1.0, 2.0), z(3.0, 8.0), 3, true, Complex64)
            => [3], [1, 2, 2, 5, 3, 8];
        Array::eye(2, 3, 1, Int32) => [2, 3], [0, 1, 0, 0, 0, 1];
        x.zeros_like() => [2, 3], [0; 6];
        x.ones_like() => [2, 3], [1; 6];
        x.full_like(4) => [2, 3], [4; 6];
        x.tril(1) => [2, 3], [3, 1, 0, 0, 6, 9];
        x.triu(1) => [2, 3], [0, 1, 2, 0, 0, 9];
    }
    Ok(())
}

#[test]
fn reductions() -> Result<()> {
    let _check = leak_check();
    let (x, odds) = (matrix(), row(&[1.0f32, 3.0]));
    let (first, last) = (row(&[10f32]), row(&[20f32]));
    let axes: &[isize] = &[0];
    expect! {
        x.sum(.., false) => [], [21];
        x.sum([0, 1], true) => [1, 1], [21];
        x.sum([], false) => [2, 3], [3, 1, 2, 0, 6, 9];
        x.prod(axes, false) => [3], [0, 6, 18];
        x.mean(-1, true) => [2, 1], [2, 5];
        x.var(1.0, 1, false) => [2], [1, 21];
        x.std(0.0, 0, true) => [1, 3], [1.5, 2.5, 3.5];
        x.max(1, false) => [2], [3, 9];
        x.min(1, false) => [2], [1, 0];
        x.argmax(1, false) => [2], [0, 2];
        x.argmin(1, false) => [2], [1, 0];
        x.all(1, false) => [2], [1, 0];
        x.any(1, false) => [2], [1, 1];
        x.count_nonzero(1, false) => [2], [3, 2];
        odds.log().logsumexp(0, false) => [], [4f64.ln()];
        odds.log().softmax(0) => [2], [0.25, 0.75];
        odds.log().log_softmax(..) => [2], [0.25, 0.75].map(f64::ln);
        x.cumulative_sum(1, true) => [2, 4], [0, 3, 4, 6, 0, 0, 6, 15];
        x.cumulative_prod(0, false) => [2, 3], [3, 1, 2, 0, 6, 18];
        x.diff(2, 1, None, None) => [2, 1], [3, -3];
        odds.diff(1, 0, Some(&first), Some(&last)) => [3], [-9, 2, 17];
    }
    Ok(())
}

#[test]
fn views_and_joins() -> Result<()> {
    let _check = leak_check();
    let (x, v, w) = (matrix(), row(&[1, 2]), row(&[3, 4, 5]));
    let cube = x.reshape(&[1, 2, 3]);
    let (columns, both) = (x.unstack(-1)?, broadcast_arrays([&v.expand_dims(1), &w])?);
    let xy = meshgrid([&v, &w], MeshIndexing::Xy)?;
    let ij = meshgrid([&v, &w], MeshIndexing::Ij)?;
    expect! {
        x.reshape(&[INFERRED, 2]) => [3, 2], [3, 1, 2, 0, 6, 9];
        cube.permute_dims(&[2, 0, 1]) => [3, 1, 2], [3, 0, 1, 6, 2, 9];
        cube.moveaxis(&[0], &[2]) => [2, 3, 1], [3, 1, 2, 0, 6, 9];
        x.matrix_transpose() => [3, 2], [3, 0, 1, 6, 2, 9];
        v.broadcast_to(&[2, 2]) => [2, 2], [1, 2, 1, 2];
        v.expand_dims([0, 2]) => [1, 2, 1], [1, 2];
        cube.squeeze(..) => [2, 3], [3, 1, 2, 0, 6, 9];
        x.flip(1) => [2, 3], [2, 1, 3, 9, 6, 0];
        x.roll(&[-1], 1) => [2, 3], [1, 2, 3, 6, 9, 0];
        x.roll(&[2], ..) => [2, 3], [6, 9, 3, 1, 2, 0];
        v.tile(&[2]) => [4], [1, 2, 1, 2];
        v.repeat(2, 0) => [4], [1, 1, 2, 2];
        v.repeat(row(&[1, 2]), 0) => [3], [1, 2, 2];
        v.pad(&[2], &[1], 7) => [5], [7, 7, 1, 2, 7];
        concat([&w, &v], 0) => [5], [3, 4, 5, 1, 2];
        stack(&columns[1..], 1) => [2, 2], [1, 2, 6, 9];
        both[0] => [2, 3], [1, 1, 1, 2, 2, 2];
        both[1] => [2, 3], [3, 4, 5, 3, 4, 5];
        xy[0] => [3, 2], [1, 2, 1, 2, 1, 2];
        ij[1] => [2, 3], [3, 4, 5, 3, 4, 5];
    }
    assert_eq!(broadcast_shapes(&[&[4, 1], &[3], &[]])?, [4, 3]);
    assert_eq!(kind(broadcast_shapes(&[&[4], &[3]])), ErrorKind::Shape);
    assert_eq!(kind(broadcast_arrays([&v, &w])), ErrorKind::Shape);
    assert_eq!(kind(x.unstack(2)), ErrorKind::Axis);
    assert!(concat([], 0).check().is_err());
    Ok(())
}

#[test]
fn indexing_and_updates() -> Result<()> {
    let _check = leak_check();
    let (x, picks, values) = (matrix(), row(&[2, 0, 2]), row(&[10f32, 20.0, 30.0]));
    let each = Array::from_slice(&[2, 0], &[2, 1])?;
    let backwards = Range {
        start: None,
        stop: None,
        step: -2,
    };
    expect! {
        x.index(key![-1]) => [3], [0, 6, 9];
        x.index(key![.., 1..-1]) => [2, 1], [1, 6];
        x.index(key![1.., ..2]) => [1, 2], [0, 6];
        x.index(key![Ellipsis, backwards, NewAxis]) => [2, 2, 1], [2, 3, 9, 0];
        x.index(key![0, &picks]) => [3], [2, 3, 2];
        x.index(key![&x.greater(2)]) => [3], [3, 6, 9];
        x.index_update(key![1, 1..], -1, Set) => [2, 3], [3, 1, 2, 0, -1, -1];
        x.index_update(key![0, &picks], &values, Add) => [2, 3], [23, 1, 42, 0, 6, 9];
        x.take(&picks, 1) => [2, 3], [2, 3, 2, 9, 0, 9];
        x.take(1, 0) => [3], [0, 6, 9];
        x.take_along_axis(&each, 1) => [2, 1], [2, 0];
        x.scatter(&picks, &values, 1, Set) => [2, 3], [20, 1, 30, 20, 6, 30];
        x.scatter_along_axis(&each, 5, 1, Add) => [2, 3], [3, 1, 7, 5, 6, 9];
        x.greater(5).nonzero() => [2, 2], [1, 1, 1, 2];
        x => [2, 3], [3, 1, 2, 0, 6, 9];
    }
    assert_eq!(kind(x.index(key![2]).check()), ErrorKind::Index);
    Ok(())
}

#[test]
fn sorting_and_sets() -> Result<()> {
    let _check = leak_check();
    let (x, v) = (matrix(), row(&[7, 5, 7, 1]));
    let (top, counts) = (x.topk(2, 1, true), v.unique_counts());
    let (inverse, all) = (v.unique_inverse(), v.unique_all());
    expect! {
        x.sort(1, true) => [2, 3], [3, 2, 1, 9, 6, 0];
        x.argsort(1, false) => [2, 3], [1, 2, 0, 0, 1, 2];
        top.0 => [2, 2], [3, 2, 9, 6];
        top.1 => [2, 2], [0, 2, 2, 1];
        row(&[1, 5, 7, 7]).searchsorted(&v, Side::Left) => [4], [2, 1, 2, 0];
        v.searchsorted_by(&row(&[3, 1, 0, 2]), 5, Side::Right) => [], [2];
        v.isin(row(&[7, 2]), true) => [4], [0, 1, 0, 1];
        v.unique_values() => [3], [1, 5, 7];
        counts.0 => [3], [1, 5, 7];
        counts.1 => [3], [1, 1, 2];
        inverse.0 => [3], [1, 5, 7];
        inverse.1 => [4], [2, 1, 2, 0];
        all.0 => [3], [1, 5, 7];
        all.1 => [3], [3, 1, 0];
        all.2 => [4], [2, 1, 2, 0];
        all.3 => [3], [1, 1, 2];
    }
    Ok(())
}
