//! Host memory for quick copies.

use crate::handle::Owned;
use crate::{raw, Device, Element, Result};
use std::mem::size_of;
use std::ops::{Deref, DerefMut};
use std::{ptr, slice};

/// A slice of host memory that a device copies from and to at full speed.
///
/// Pass it to [`Array::copy_to_slice`](crate::Array::copy_to_slice) or
/// [`Stream::upload`](crate::Stream::upload); or give it to
/// [`Stream::share`](crate::Stream::share), and even a CUDA device reads it where it is.
#[derive(Debug)]
pub struct Pinned<T: Element> {
    _handle: Owned<raw::fr_pinned>,
    elements: *mut T,
    count: usize,
}

// SAFETY: it owns its elements as a `Box<[T]>` would, and may be released on any thread.
unsafe impl<T: Element> Send for Pinned<T> {}
// SAFETY: as above.
unsafe impl<T: Element> Sync for Pinned<T> {}

impl<T: Element> Pinned<T> {
    /// `count` zeros. They are outside the device's memory limit.
    pub fn zeros(device: &Device, count: usize) -> Result<Self> {
        // A size that overflows stays too great, and an empty slice needs an address too.
        let bytes = count.max(1).saturating_mul(size_of::<T>());
        let mut memory = ptr::null_mut();
        // SAFETY: there is room for the handle and the address.
        let handle = Owned::create(|made| unsafe {
            raw::fr_pinned_create(device.as_raw(), bytes, made, &mut memory)
        })?;
        let elements = memory.cast::<T>();
        // SAFETY: the memory has that size and an allocator's alignment, and zeros are values.
        unsafe { elements.write_bytes(0, count) };
        Ok(Self {
            _handle: handle,
            elements,
            count,
        })
    }
}

impl<T: Element> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are initialised, and live as long as the handle.
        unsafe { slice::from_raw_parts(self.elements, self.count) }
    }
}

impl<T: Element> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and nothing else refers to them.
        unsafe { slice::from_raw_parts_mut(self.elements, self.count) }
    }
}

impl<T: Element> AsRef<[T]> for Pinned<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Element> AsMut<[T]> for Pinned<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}
