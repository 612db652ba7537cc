//! Collective operations, among the processes that `mpirun` has started. Without that the world has
//! one rank.
//!
//! Every rank must record the same operations, and evaluate them in the same order. The first call
//! of any function here waits for the other ranks.

use crate::Result;

c_enum! {
    /// How [`all_reduce`] combines the ranks' elements.
    Combination {
        /// Their sum.
        Sum = FR_COMBINE_SUM,
        /// Their mean.
        Mean = FR_COMBINE_MEAN,
        /// The greatest.
        Max = FR_COMBINE_MAX,
        /// The least.
        Min = FR_COMBINE_MIN,
    }
}

/// This process's number, from 0.
pub fn rank() -> Result<usize> {
    Ok(query!(fr_world_get_info() -> fr_world_info)?.rank as usize)
}

/// The number of processes.
pub fn size() -> Result<usize> {
    Ok(query!(fr_world_get_info() -> fr_world_info)?.size as usize)
}

functions! {
    /// Every rank's `x`, combined element by element.
    all_reduce = fr_all_reduce(x, combination: Combination);
    /// Every rank's `x`, stacked along a new first axis.
    all_gather = fr_all_gather(x);
    /// The `x` of the rank `root`.
    broadcast_from = fr_broadcast_from(x, root: usize);
    /// `x`, which is not empty, once every rank has computed its own.
    barrier = fr_barrier(x);
}
