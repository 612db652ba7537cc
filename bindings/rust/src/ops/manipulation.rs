//! Views, which copy nothing, and ways to join arrays.

use crate::call::Operands;
use crate::error::check;
use crate::{ffi, raw, Array, Axes, Operand, Result};

/// In the shape for [`Array::reshape`], the one extent that follows from the others.
pub const INFERRED: usize = usize::MAX; // C reads it as -1.

c_enum! {
    /// Which axes the arrays of a [`meshgrid`] run along.
    MeshIndexing {
        /// The first two run along axes 1 and 0, as x and y do in a picture.
        Xy = FR_MESH_XY,
        /// Array i runs along axis i.
        Ij = FR_MESH_IJ,
    }
}

methods! {
    /// The same elements in another shape, of which one extent may be [`INFERRED`].
    reshape = fr_reshape(shape: &[usize]);
    /// Axis i of the result is axis `axes[i]` of this array.
    permute_dims = fr_permute_dims(axes: &[isize]);
    /// Axis `source[i]` becomes axis `destination[i]`; the others keep their order.
    moveaxis = fr_moveaxis(source: &[isize], destination: &[isize]);
    /// Swaps the last two axes.
    matrix_transpose = fr_matrix_transpose();
    /// Repeats axes of extent 1, and adds leading ones, to fill a shape.
    broadcast_to = fr_broadcast_to(shape: &[usize]);
    /// Inserts axes of extent 1, at these positions in the result.
    expand_dims = fr_expand_dims(axes: impl Axes);
    /// Removes axes of extent 1; `..` removes all such.
    squeeze = fr_squeeze(axes: impl Axes);
    /// Reverses the order along the axes.
    flip = fr_flip(axes: impl Axes);
    /// Moves elements forwards along the axes, wrapping round. `..` rolls in row-major order.
    roll = fr_roll(shifts: &[isize], axes: impl Axes);
    /// Repeats the whole array along each axis.
    tile = fr_tile(repetitions: &[usize]);
    /// Repeats each slice along an axis. An array of counts is waited for, to give a plain shape.
    repeat = fr_repeat(repeats: impl Operand, axis: isize);
    /// Surrounds the array with one `value`. `before` and `after` have a width for every axis.
    pad = fr_pad(before: &[usize], after: &[usize], value: impl Operand);
}

impl Array {
    /// The shape with one axis first, or the library's reason why there is no such axis.
    pub(crate) fn shape_from(&self, axis: isize) -> Result<Vec<usize>> {
        self.moveaxis(&[axis], &[0]).shape()
    }

    /// The array at each position along an axis.
    pub fn unstack(&self, axis: isize) -> Result<Vec<Array>> {
        let (scope, count) = (self.stream().scope(), self.shape_from(axis)?[0]);
        // SAFETY: there is room for `count` results.
        Array::own_all(self.stream(), count, |results| unsafe {
            raw::fr_unstack(scope, self.as_raw(), axis as i64, results, count)
        })
    }
}

type Join = unsafe extern "C" fn(raw::fr_scope, *const raw::fr_array, usize, i64) -> raw::fr_array;

fn join(join: Join, arrays: &Operands, axis: isize) -> Array {
    let stream = arrays.stream_or_default();
    // SAFETY: the list has that length.
    let joined = unsafe { join(stream.scope(), arrays.as_ptr(), arrays.len(), axis as i64) };
    Array::own(joined, &stream)
}

/// Joins arrays along an existing axis, promoting their types.
#[must_use]
pub fn concat<'a>(arrays: impl IntoIterator<Item = &'a Array>, axis: isize) -> Array {
    join(raw::fr_concat, &Operands::new(arrays), axis)
}

/// Joins arrays along a new axis, promoting their types.
#[must_use]
pub fn stack<'a>(arrays: impl IntoIterator<Item = &'a Array>, axis: isize) -> Array {
    join(raw::fr_stack, &Operands::new(arrays), axis)
}

/// Each array, in the shape that they all broadcast to.
pub fn broadcast_arrays<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> Result<Vec<Array>> {
    let arrays = Operands::new(arrays);
    let (stream, count) = (arrays.stream_or_default(), arrays.len());
    // SAFETY: both lists have that length.
    Array::own_all(&stream, count, |results| unsafe {
        raw::fr_broadcast_arrays(stream.scope(), arrays.as_ptr(), results, count)
    })
}

/// Coordinates on the grid that has an axis for each array's elements.
pub fn meshgrid<'a>(
    arrays: impl IntoIterator<Item = &'a Array>,
    indexing: MeshIndexing,
) -> Result<Vec<Array>> {
    let (arrays, indexing) = (Operands::new(arrays), indexing.to_raw());
    let (stream, count) = (arrays.stream_or_default(), arrays.len());
    // SAFETY: both lists have that length.
    Array::own_all(&stream, count, |results| unsafe {
        raw::fr_meshgrid(stream.scope(), arrays.as_ptr(), indexing, results, count)
    })
}

/// The shape that all these broadcast to.
pub fn broadcast_shapes(shapes: &[&[usize]]) -> Result<Vec<usize>> {
    let lists: Vec<_> = shapes.iter().map(|shape| ffi::ints(shape)).collect();
    let (mut extents, mut rank) = ([0; raw::FR_MAX_RANK as usize], 0);
    // SAFETY: the lists have those lengths, and there is room for any shape.
    check(unsafe {
        raw::fr_broadcast_shapes(lists.as_ptr(), lists.len(), extents.as_mut_ptr(), &mut rank)
    })?;
    Ok(ffi::shape(&extents, rank))
}
