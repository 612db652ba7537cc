//! Reading and updating parts of arrays.

use crate::call::{Call, Pass};
use crate::{raw, Array, Operand};
use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

c_enum! {
    /// How an update meets the elements that are there.
    Scatter {
        /// It replaces them. Of repeated indices, the last wins.
        Set = FR_SCATTER_SET,
        /// It adds to them. Repeated indices accumulate.
        Add = FR_SCATTER_ADD,
    }
}

/// One item of a [`key!`](crate::key). Negative positions count from the end.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Subscript<'a> {
    /// One position, which removes its axis.
    Position(isize),
    /// Python's `start:stop:step`. Positions past either end are clamped.
    Range {
        /// The first position; `None` for the end that the steps lead away from.
        start: Option<isize>,
        /// The position to stop short of; `None` to go all the way.
        stop: Option<isize>,
        /// Not zero.
        step: isize,
    },
    /// A new axis of extent 1.
    NewAxis,
    /// The axes that no other subscript takes.
    Ellipsis,
    /// Integer indices, or a boolean mask.
    Array(&'a Array),
}

/// A key for [`Array::index`], of positions, ranges, `&Array`s and other [`Subscript`]s.
///
/// NumPy's `x[0, 1:-1, ..., rows]` is `x.index(key![0, 1..-1, Subscript::Ellipsis, &rows])`.
#[macro_export]
macro_rules! key {
    ($($subscript:expr),* $(,)?) => {
        &[$(
            #[allow(clippy::reversed_empty_ranges)] // Such as 1..-1.
            $crate::Subscript::from($subscript)
        ),*]
    };
}

impl From<isize> for Subscript<'_> {
    fn from(position: isize) -> Self {
        Self::Position(position)
    }
}

impl<'a> From<&'a Array> for Subscript<'a> {
    fn from(array: &'a Array) -> Self {
        Self::Array(array)
    }
}

macro_rules! ranges {
    ($($t:ty: |$range:pat_param| $start:expr, $stop:expr;)*) => {$(
        impl From<$t> for Subscript<'_> {
            fn from($range: $t) -> Self {
                Self::Range { start: $start, stop: $stop, step: 1 }
            }
        }
    )*};
}

ranges! {
    Range<isize>: |range| Some(range.start), Some(range.end);
    RangeFrom<isize>: |range| Some(range.start), None;
    RangeTo<isize>: |range| None, Some(range.end);
    RangeFull: |_| None, None;
}

impl Subscript<'_> {
    fn to_raw(self) -> raw::fr_subscript {
        let mut item = raw::fr_subscript::default();
        item.kind = match self {
            Self::Position(position) => {
                item.position = position as i64;
                raw::FR_SUBSCRIPT_POSITION
            }
            Self::Range { start, stop, step } => {
                let (first, last) = match step {
                    0.. => (isize::MIN, isize::MAX),
                    _ => (isize::MAX, isize::MIN),
                };
                item.range = raw::fr_range {
                    start: start.unwrap_or(first) as i64,
                    stop: stop.unwrap_or(last) as i64,
                    step: step as i64,
                };
                raw::FR_SUBSCRIPT_RANGE
            }
            Self::NewAxis => raw::FR_SUBSCRIPT_NEW_AXIS,
            Self::Ellipsis => raw::FR_SUBSCRIPT_ELLIPSIS,
            Self::Array(array) => {
                item.array = array.as_raw();
                raw::FR_SUBSCRIPT_ARRAY
            }
        };
        item
    }
}

fn raw_key(key: &[Subscript]) -> Vec<raw::fr_subscript> {
    key.iter().copied().map(Subscript::to_raw).collect()
}

impl Array {
    /// NumPy's `self[key]`, for a [`key!`](crate::key). Without arrays it gives a view, and it
    /// waits for each mask to be counted. An array's index that is out of range touches no memory,
    /// and is an error when the result is read.
    #[must_use]
    pub fn index(&self, key: &[Subscript]) -> Array {
        let (scope, key) = (self.stream().scope(), raw_key(key));
        // SAFETY: the key has that length.
        let part = unsafe { raw::fr_index(scope, self.as_raw(), key.as_ptr(), key.len()) };
        Array::own(part, self.stream())
    }

    /// A new array in which the elements that [`index`](Self::index) would read are updated. It
    /// takes this array's memory if nothing else holds that by the time it is computed.
    #[must_use]
    pub fn index_update(&self, key: &[Subscript], values: impl Operand, mode: Scatter) -> Array {
        let (call, key) = (&mut Call::new(self.stream()), raw_key(key));
        let (x, values, mode) = (self.as_raw(), Pass::pass(&values, call), mode.to_raw());
        // SAFETY: the key has that length.
        let updated =
            unsafe { raw::fr_index_update(call.scope(), x, key.as_ptr(), key.len(), values, mode) };
        Array::own(updated, self.stream())
    }
}

methods! {
    /// The slices at `indices` along an axis, which the axes of `indices` replace.
    take = fr_take(indices: impl Operand, axis: isize);
    /// The elements at `indices` along an axis. It has this array's rank, and broadcasts against it
    /// on the other axes.
    take_along_axis = fr_take_along_axis(indices: &Array, axis: isize);
    /// A new array in which the elements that [`take`](Self::take) would read are updated.
    scatter = fr_scatter(indices: impl Operand, values: impl Operand, axis: isize, mode: Scatter);
    /// The same for [`take_along_axis`](Self::take_along_axis).
    scatter_along_axis =
        fr_scatter_along_axis(indices: &Array, values: impl Operand, axis: isize, mode: Scatter);
    /// The coordinates of the n elements that are not zero, in the shape (rank, n). It waits for n.
    nonzero = fr_nonzero();
}
