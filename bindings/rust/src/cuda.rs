//! Working in the program's own CUDA streams.
//!
//! Ferrule uses each device's primary context, as the CUDA runtime does.
//! [`Buffer::cuda`](crate::interop::Buffer::cuda) describes memory of that context.

use crate::{ffi, raw, Device, Error, ErrorKind, Result, Stream};
use std::ffi::c_void;

/// A stream that runs on a `CUstream` or `cudaStream_t`. Null is the legacy stream.
///
/// `owner` is dropped when the stream and everything on it have been, and its work is done; or at
/// once if this fails.
///
/// # Safety
/// `stream` stays alive, and is not captured, until `owner` is dropped.
pub unsafe fn adopt(
    device: &Device,
    stream: *mut c_void,
    owner: impl Send + 'static,
) -> Result<Stream> {
    let (deleter, context) = ffi::hand_over(owner);
    // SAFETY: as the caller promises, and there is room for the handle.
    Stream::create(|made| unsafe {
        raw::fr_cuda_adopt(device.as_raw(), stream, deleter, context, made)
    })
}

/// Drops an adopted stream, waits for its work, and drops its owner. If something on it is still
/// alive, that is a [`Busy`](ErrorKind::Busy) error, and the last drop lets go.
pub fn detach(stream: Stream) -> Result<()> {
    let message = "cuda_detach: a clone, an array or a function still holds the stream";
    let busy = || Error::new(ErrorKind::Busy, message);
    let handle = stream.into_handle().ok_or_else(busy)?;
    // SAFETY: it takes a handle.
    handle.detach(|stream| unsafe { raw::fr_cuda_detach(stream) })
}
