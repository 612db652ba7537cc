//! Arrays: ownership, properties and evaluation.

use crate::call::Operands;
use crate::error::check;
use crate::handle::Owned;
use crate::{ffi, raw, DType, Device, Error, ErrorKind, Result, Stream};
use std::fmt;

/// An immutable array on a device, which is computed when something needs it.
///
/// Operations return at once, and never panic. One that fails gives an array that carries the
/// error, and operations on that pass it along, so a chain needs one check:
///
/// ```
/// use ferrule::{Array, DType, ErrorKind};
///
/// let x = Array::ones(&[2, 3], DType::Float32);
/// let y = (&x + x.matrix_transpose()).exp().sum(.., false);
/// assert_eq!(y.item::<f32>().unwrap_err().kind(), ErrorKind::Shape);
/// ```
///
/// Names, broadcasting, promotion and special cases follow the Python Array API standard, and so do
/// the operators: `/` is true division, and `%` takes the divisor's sign. An operation runs on the
/// stream of its first array. A clone shares the elements.
pub struct Array {
    pub(crate) handle: Owned<raw::fr_array>,
    stream: Stream, // Its scope owns the handle, so it is dropped second.
}

impl Array {
    pub(crate) fn own(handle: raw::fr_array, stream: &Stream) -> Self {
        Self {
            handle: Owned::new(handle),
            stream: stream.clone(),
        }
    }

    /// The results of a C function that writes `count` handles, even when it fails.
    pub(crate) fn own_all(
        stream: &Stream,
        count: usize,
        write: impl FnOnce(*mut raw::fr_array) -> raw::fr_status,
    ) -> Result<Vec<Array>> {
        let (mut handles, mut arrays) = (reserve(count)?, reserve(count)?);
        handles.resize(count, raw::fr_array::default());
        let outcome = check(write(handles.as_mut_ptr()));
        arrays.extend(handles.into_iter().map(|handle| Self::own(handle, stream)));
        outcome.map(|()| arrays)
    }

    /// For when the library has released the handle.
    pub(crate) fn forget_handle(self) {
        std::mem::forget(self.handle);
    }

    /// For work that is done at once, and so has a `Result`.
    pub(crate) fn checked(self) -> Result<Self> {
        self.check().map(|()| self)
    }

    pub(crate) fn info(&self) -> Result<raw::fr_array_info> {
        query!(fr_array_get_info(self.as_raw()) -> fr_array_info)
    }

    /// The error known so far: one from recording, or from a finished evaluation. Never waits.
    pub fn check(&self) -> Result<()> {
        // SAFETY: it takes a handle.
        check(unsafe { raw::fr_array_status(self.as_raw()) })
    }

    /// The extent of each axis. Like the other properties, it never waits, and fails only if
    /// recording the array did.
    pub fn shape(&self) -> Result<Vec<usize>> {
        self.info().map(|info| ffi::shape(&info.shape, info.rank))
    }

    /// The number of axes.
    pub fn rank(&self) -> Result<usize> {
        Ok(self.info()?.rank as usize)
    }

    /// The number of elements.
    pub fn size(&self) -> Result<usize> {
        Ok(self.info()?.size as usize)
    }

    /// The type of the elements.
    pub fn dtype(&self) -> Result<DType> {
        DType::from_raw(self.info()?.dtype)
    }

    /// The device that the array lives on.
    pub fn device(&self) -> Result<Device> {
        Device::open(&ffi::field(&self.info()?.device))
    }

    /// The stream that operations on this array run on.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// The same value, for operations to run on `stream`. If that is another device's, this
    /// computes the array, waits, and copies it.
    #[must_use]
    pub fn to_stream(&self, stream: &Stream) -> Array {
        stream.import_raw(self.as_raw())
    }

    /// The handle, for C code to borrow. [`Stream::import_raw`] is the way back.
    pub fn as_raw(&self) -> raw::fr_array {
        *self.handle.get()
    }

    /// Computes the array and waits. [`eval`] lets several share kernels.
    pub fn eval(&self) -> Result<()> {
        eval([self])
    }
}

impl Clone for Array {
    fn clone(&self) -> Self {
        record!(&self.stream, fr_array_dup(self))
    }
}

/// Shows the type, shape and device, or the error. It computes nothing.
impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let described = self.check().and_then(|()| {
            let device = ffi::field(&self.info()?.device);
            Ok(format!("{}{:?} on {device}", self.dtype()?, self.shape()?))
        });
        match described {
            Ok(text) => write!(f, "Array({text})"),
            Err(error) => write!(f, "Array(failed: {error})"),
        }
    }
}

/// An empty vector with room for `count` items. A lazy array can be far larger than memory, which
/// must not abort the process.
pub(crate) fn reserve<T>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| {
        let message = format!("the host has no memory for {count} items");
        Error::new(ErrorKind::NoMemory, message)
    })?;
    Ok(items)
}

/// Computes the arrays together, waits, and gives the first error. After
/// [`NoMemory`](ErrorKind::NoMemory) they are still pending: free something and try again.
pub fn eval<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> Result<()> {
    let arrays = Operands::new(arrays);
    // SAFETY: the list has that length.
    check(unsafe { raw::fr_eval(arrays.as_ptr(), arrays.len()) })
}

/// Starts computing the arrays. It waits only when memory is short, or the stream is far behind.
/// [`submit`](crate::submit) also gives an event.
pub fn async_eval<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> Result<()> {
    let arrays = Operands::new(arrays);
    // SAFETY: the list has that length.
    check(unsafe { raw::fr_async_eval(arrays.as_ptr(), arrays.len()) })
}

/// Describes the kernels that evaluating the arrays would launch. It runs nothing.
pub fn explain<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> Result<String> {
    let arrays = Operands::new(arrays);
    // SAFETY: the list and the text have those lengths.
    ffi::text(|text, capacity, length| unsafe {
        raw::fr_explain(arrays.as_ptr(), arrays.len(), text, capacity, length)
    })
}
