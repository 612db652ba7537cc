//! Leases of an array's own memory.

use super::MemoryKind;
use crate::handle::Owned;
use crate::{raw, Array, Result};
use std::ffi::c_void;
use std::ptr;

/// What the holder of a lease may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// Read the array's own memory.
    Read,
    /// Read and write a copy. For a pending array that costs nothing extra.
    Write,
}

/// An array's elements, row-major and without gaps, which stay alive and unchanged until this is
/// dropped. Your work on them may still be queued then; except on OpenCL, if the array shares the
/// host's memory.
#[derive(Debug)]
pub struct Lease {
    _handle: Owned<raw::fr_lease>,
    kind: MemoryKind,
    info: raw::fr_lease_info,
}

// SAFETY: the pointers are only handed out, and a lease may be released on any thread.
unsafe impl Send for Lease {}
// SAFETY: as above; nothing in it changes.
unsafe impl Sync for Lease {}

impl Array {
    /// Computes the array, waits, and leases out its memory.
    pub fn lease(&self, access: Access) -> Result<Lease> {
        // SAFETY: there is no queue.
        unsafe { self.lease_for(ptr::null_mut(), access) }
    }

    /// The same, but `queue` waits for the values, and the caller only for their launch, unless the
    /// array can fail late, as indexing can.
    ///
    /// # Safety
    /// `queue` is null, or a live `CUstream` or `cl_command_queue` of the array's context.
    pub unsafe fn lease_for(&self, queue: *mut c_void, access: Access) -> Result<Lease> {
        let options = sized!(fr_lease_options, is_writable: access == Access::Write, queue: queue);
        // SAFETY: as the caller promises, and there is room for the handle.
        let handle =
            Owned::create(|made| unsafe { raw::fr_lease_open(self.as_raw(), &options, made) })?;
        let info = query!(fr_lease_get_info(*handle.get()) -> fr_lease_info)?;
        Ok(Lease {
            _handle: handle,
            kind: MemoryKind::from_raw(info.kind)?,
            info,
        })
    }
}

impl Lease {
    /// What [`memory`](Self::memory) is.
    pub fn kind(&self) -> MemoryKind {
        self.kind
    }

    /// The address or the `cl_mem`; null for an empty array.
    pub fn memory(&self) -> *mut c_void {
        self.info.memory
    }

    /// The distance to the first element, in bytes. Only a `cl_mem` has one.
    pub fn offset(&self) -> usize {
        self.info.offset as usize
    }

    /// The size of the elements.
    pub fn bytes(&self) -> usize {
        self.info.bytes as usize
    }

    /// The native queue of the array's stream, lent for as long as the lease; null on the CPU.
    pub fn queue(&self) -> *mut c_void {
        self.info.queue
    }

    /// That queue's context, likewise.
    pub fn context(&self) -> *mut c_void {
        self.info.context
    }
}
