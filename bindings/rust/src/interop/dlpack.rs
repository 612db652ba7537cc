//! DLPack 1.x. `raw::fr_dlpack_versioned` has the layout of `DLManagedTensorVersioned`.

use crate::error::check;
use crate::{raw, Array, Result, Stream};
use std::ptr;

impl Array {
    /// Computes the array, waits, and gives a read-only `DLManagedTensorVersioned` over its memory.
    /// That stays alive until the consumer calls the tensor's deleter, once.
    pub fn to_dlpack(&self) -> Result<*mut raw::fr_dlpack_versioned> {
        let mut tensor = ptr::null_mut();
        // SAFETY: there is room for the pointer.
        check(unsafe { raw::fr_to_dlpack(self.as_raw(), ptr::null(), &mut tensor) })?;
        Ok(tensor.cast())
    }
}

impl Stream {
    /// An array over a `DLManagedTensorVersioned`; or a copy, if that is on another device than
    /// this stream. Ferrule calls its deleter once, even if this fails.
    ///
    /// # Safety
    /// The tensor is valid, and the caller's to give away. Its values are complete, and stay
    /// unchanged until its deleter is called, which may be on any thread.
    pub unsafe fn import_dlpack(&self, tensor: *mut raw::fr_dlpack_versioned) -> Result<Array> {
        // SAFETY: as the caller promises.
        let array = unsafe { raw::fr_from_dlpack(self.scope(), tensor.cast(), ptr::null()) };
        Array::own(array, self).to_stream(self).checked()
    }
}
