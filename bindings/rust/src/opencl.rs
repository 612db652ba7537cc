//! Working in the program's own OpenCL contexts.
//!
//! [`Buffer::opencl`](crate::interop::Buffer::opencl) describes a `cl_mem` of such a context.

use crate::handle::Owned;
use crate::{raw, Device, Error, ErrorKind, Result};
use std::ffi::c_void;
use std::sync::Arc;

/// A device in the context of a `cl_command_queue`, whose default stream is that queue.
///
/// Ferrule retains the queue and the context, and the caller keeps its own references. It lets go
/// when everything on the device has been dropped, in any order, and its work is done.
///
/// # Safety
/// `queue` is a live `cl_command_queue`.
pub unsafe fn adopt(queue: *mut c_void) -> Result<Device> {
    // SAFETY: as the caller promises, and there is room for the handle.
    let handle = Owned::create(|made| unsafe { raw::fr_opencl_adopt(queue, made) })?;
    Ok(Device(Arc::new(handle)))
}

/// Drops an adopted device, waits for its work, and lets go of its queue and context. If something
/// on it is still alive, that is a [`Busy`](ErrorKind::Busy) error, and the last drop lets go.
pub fn detach(device: Device) -> Result<()> {
    let busy = || Error::new(ErrorKind::Busy, "opencl_detach: the device has a clone");
    let handle = Arc::into_inner(device.0).ok_or_else(busy)?;
    // SAFETY: it takes a handle.
    handle.detach(|device| unsafe { raw::fr_opencl_detach(device) })
}
