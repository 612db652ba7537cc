//! Sharing memory with other libraries. Only what takes a raw pointer is `unsafe`.
//!
//! | To | Use |
//! |---|---|
//! | Make an array of a `cl_mem`, a CUDA pointer or host memory | [`Stream::import`] |
//! | Write an array into such memory | [`Array::copy_into`] |
//! | Use an array's own memory | [`Array::lease`] |
//! | Get host memory for quick copies | [`Pinned`] |
//! | Exchange DLPack tensors | [`Array::to_dlpack`], [`Stream::import_dlpack`] |
//!
//! Arrays are computed late, so neither side may write memory that is shared.

mod buffer;
mod dlpack;
mod lease;
mod pinned;

pub use buffer::{Buffer, MemoryKind, Ownership};
pub use lease::{Access, Lease};
pub use pinned::Pinned;

use crate::raw;
#[cfg(doc)]
use crate::{Array, Stream};

/// Lets go of the foreign things that no array and no device needs any more: it drops their owners,
/// releases `cl_mem`s, and detaches what was adopted. Counts those that still wait for a device.
///
/// Imports, exports, waits, and the drop of anything that can hold such a thing do the same. So an
/// owner may be dropped on any thread that uses Ferrule, and its `Drop` must not need a lock that
/// such a thread holds. A panic in it goes no further than the panic hook.
pub fn collect() -> usize {
    // SAFETY: it takes nothing, and no deleter unwinds.
    unsafe { raw::fr_collect() }
}
