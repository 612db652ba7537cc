//! Elements on their way to and from the host's memory and .npy files.

use crate::array::reserve;
use crate::error::check;
use crate::{ffi, raw, Array, DType, Element, Error, ErrorKind, Event, Result, Stream};
use std::mem::{self, size_of, size_of_val};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{ptr, slice};

pub(crate) fn bytes_of<T: Element>(elements: &[T]) -> &[u8] {
    // SAFETY: elements have no padding.
    unsafe { slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) }
}

/// Makes valid values of what the library wrote. It takes any byte but 0 as true, and Rust only 1.
///
/// # Safety
/// `count` elements at `elements` are initialised and writable.
unsafe fn normalise<T: Element>(elements: *mut T, count: usize) {
    if T::DTYPE == DType::Bool {
        // SAFETY: as the caller promises; a bool is one byte.
        for byte in unsafe { slice::from_raw_parts_mut(elements.cast::<u8>(), count) } {
            *byte = u8::from(*byte != 0);
        }
    }
}

impl Stream {
    /// [`Array::from_slice`] on this stream.
    pub fn upload<T: Element>(&self, elements: &[T], shape: &[usize]) -> Result<Array> {
        self.upload_bytes(bytes_of(elements), shape, T::DTYPE)
    }

    /// [`Array::from_bytes`] on this stream.
    pub fn upload_bytes(&self, bytes: &[u8], shape: &[usize], dtype: DType) -> Result<Array> {
        let (data, shape) = (bytes.as_ptr().cast(), ffi::ints(shape));
        // SAFETY: the data and the shape have those lengths.
        let handle =
            unsafe { raw::fr_from_host(self.scope(), data, bytes.len(), shape, dtype.to_raw()) };
        Array::own(handle, self).checked()
    }

    /// [`Array::from_owner`] on this stream.
    pub fn share<T: Element>(
        &self,
        owner: impl AsRef<[T]> + Send + 'static,
        shape: &[usize],
    ) -> Result<Array> {
        // The elements may lie inside the owner, so it is put in its last place first. Unlike a
        // box, a vector can be moved without invalidating pointers into it.
        let owner = vec![owner];
        let bytes = bytes_of(owner[0].as_ref());
        let (memory, bytes) = (bytes.as_ptr().cast_mut().cast(), bytes.len() as u64);
        let (deleter, context) = ffi::hand_over(owner);
        let buffer = sized!(fr_buffer, kind: raw::FR_MEMORY_HOST, memory: memory, bytes: bytes,
                            ownership: raw::FR_GIVEN, deleter: deleter, context: context);
        let (shape, dtype) = (ffi::ints(shape), T::DTYPE.to_raw());
        // SAFETY: the library only reads the memory, and within `bytes`. Nothing can reach the
        // owner until the deleter drops it, so its shared borrow lasts that long.
        let handle = unsafe { raw::fr_from_buffer(self.scope(), &buffer, shape, dtype) };
        Array::own(handle, self).checked()
    }

    /// [`Array::load`] on this stream.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Array> {
        let path = ffi::c_string(path.as_ref())?;
        // SAFETY: the path is a C string.
        Array::own(unsafe { raw::fr_load(self.scope(), path.as_ptr()) }, self).checked()
    }
}

impl Array {
    /// Copies row-major elements to the default device. Their number must be the shape's.
    pub fn from_slice<T: Element>(elements: &[T], shape: &[usize]) -> Result<Self> {
        Stream::default().upload(elements, shape)
    }

    /// The same from the elements' bytes, in the host's order. This serves the half types.
    pub fn from_bytes(bytes: &[u8], shape: &[usize], dtype: DType) -> Result<Self> {
        Stream::default().upload_bytes(bytes, shape, dtype)
    }

    /// An array over the first elements of a `Vec`, an `Arc<[T]>` or the like, with no copy where
    /// the device can read the host's memory. The owner is dropped once nothing needs them, as
    /// [`collect`](crate::interop::collect) describes.
    pub fn from_owner<T: Element>(
        owner: impl AsRef<[T]> + Send + 'static,
        shape: &[usize],
    ) -> Result<Self> {
        Stream::default().share(owner, shape)
    }

    /// Reads a .npy file, whole, onto the default device.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Stream::default().load(path)
    }

    /// Computes the array and writes it as .npy. Whatever fails, the file is either as it was, or
    /// complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = ffi::c_string(path.as_ref())?;
        // SAFETY: the path is a C string.
        check(unsafe { raw::fr_save(self.as_raw(), path.as_ptr()) })
    }

    /// Computes the array, waits, and gives its elements in row-major order. `T` must be its type;
    /// [`astype`](Self::astype) converts.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.download(self.count_of::<T>()?)
    }

    /// The same as bytes, in the host's order, for an array of any type.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.download(self.size()?.saturating_mul(self.dtype()?.size()))
    }

    /// The same for an array of one element.
    pub fn item<T: Element>(&self) -> Result<T> {
        self.require::<T>(1)?;
        Ok(self.download(1)?[0])
    }

    /// The same into a slice, whose length must be the array's size.
    pub fn copy_to_slice<T: Element>(&self, elements: &mut [T]) -> Result<()> {
        let (count, bytes) = (elements.len(), size_of_val(elements));
        self.require::<T>(count)?;
        let data = elements.as_mut_ptr();
        // SAFETY: the slice has that size. Even a failed copy may have written some of it.
        let status = unsafe {
            let status = raw::fr_to_host(self.as_raw(), data.cast(), bytes);
            normalise(data, count);
            status
        };
        check(status)
    }

    /// [`to_vec`](Self::to_vec) without blocking, on any executor.
    pub async fn to_vec_async<T: Element>(&self) -> Result<Vec<T>> {
        let count = self.count_of::<T>()?;
        // The library shares the vector, which so outlives the copy even if this future is dropped.
        let shared = Arc::new(Mutex::new(reserve::<T>(count)?));
        let copied = {
            let (deleter, context) = ffi::hand_over(Arc::clone(&shared));
            let buffer = sized!(fr_buffer, kind: raw::FR_MEMORY_HOST,
                                memory: ffi::lock(&shared).as_mut_ptr().cast(),
                                bytes: (count * size_of::<T>()) as u64,
                                ownership: raw::FR_BORROWED, deleter: deleter, context: context);
            // SAFETY: the memory has that size, and is left alone until the event has ended.
            Event::own(unsafe { raw::fr_copy_into(self.as_raw(), &buffer, ptr::null(), 0) })
        };
        copied.await?;
        let mut elements = mem::take(&mut *ffi::lock(&shared));
        // SAFETY: the copy has written every element.
        unsafe {
            normalise(elements.as_mut_ptr(), count);
            elements.set_len(count);
        }
        Ok(elements)
    }

    fn download<T: Element>(&self, count: usize) -> Result<Vec<T>> {
        let mut elements = reserve::<T>(count)?;
        let (data, bytes) = (elements.as_mut_ptr(), count * size_of::<T>());
        // SAFETY: there is room for `bytes`, and a copy that succeeds writes them all.
        unsafe {
            check(raw::fr_to_host(self.as_raw(), data.cast(), bytes))?;
            normalise(data, count);
            elements.set_len(count);
        }
        Ok(elements)
    }

    /// The array's size, if its elements are `T`s.
    fn count_of<T: Element>(&self) -> Result<usize> {
        let info = self.info()?;
        let (dtype, wanted) = (DType::from_raw(info.dtype)?, T::DTYPE);
        if dtype != wanted {
            let message = format!("cannot read an array of {dtype} as {wanted}; use astype");
            return Err(Error::new(ErrorKind::Type, message));
        }
        Ok(info.size as usize)
    }

    fn require<T: Element>(&self, wanted: usize) -> Result<()> {
        let count = self.count_of::<T>()?;
        if count != wanted {
            let message = format!("cannot read an array of {count} elements as {wanted}");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(())
    }
}
