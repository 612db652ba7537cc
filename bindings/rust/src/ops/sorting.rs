//! Sorting, searching and sets.

use crate::{Array, Operand};

c_enum! {
    /// Where a value goes among those that it ties with.
    Side {
        /// Before them.
        Left = FR_SIDE_LEFT,
        /// After them.
        Right = FR_SIDE_RIGHT,
    }
}

methods! {
    /// The elements in order along an axis. NaN is above everything, and ties keep their order.
    sort = fr_sort(axis: isize, descending: bool);
    /// The `Int64` positions that those came from.
    argsort = fr_argsort(axis: isize, descending: bool);
    /// The `k` largest or smallest elements along an axis, in order, and their positions.
    topk = fr_topk(k: usize, axis: isize, largest: bool) -> (Array, Array);
    /// For each of `values`, the place in this ascending row that would keep it in order.
    searchsorted = fr_searchsorted(values: impl Operand, side: Side);
    /// The same in this row as taken at `sorter`, such as [`argsort`](Self::argsort) gives.
    searchsorted_by = fr_searchsorted_by(sorter: &Array, values: impl Operand, side: Side);
    /// Whether each element equals one of `set`; with `invert`, whether it equals none.
    isin = fr_isin(set: impl Operand, invert: bool);
    /// The distinct elements, in order. It waits for their number, as do the next three.
    unique_values = fr_unique_values();
    /// The distinct elements, and how often each occurs.
    unique_counts = fr_unique_counts() -> (Array, Array);
    /// The distinct elements, and each element's position among them.
    unique_inverse = fr_unique_inverse() -> (Array, Array);
    /// The distinct elements, where each first occurs, each element's position among them, and how
    /// often each occurs.
    unique_all = fr_unique_all() -> (Array, Array, Array, Array);
}
