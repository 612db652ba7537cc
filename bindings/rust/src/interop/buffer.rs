//! Memory that is not Ferrule's: arrays over it, and copies into it.

use crate::{event, ffi, raw, Array, DType, Event, Result, Stream};
use std::ffi::c_void;
use std::fmt;

c_enum! {
    /// What a pointer to memory is.
    MemoryKind {
        /// An address of the host's.
        Host = FR_MEMORY_HOST,
        /// A CUDA device pointer.
        Cuda = FR_MEMORY_CUDA,
        /// A `cl_mem`.
        OpenCl = FR_MEMORY_OPENCL,
    }
}

c_enum! {
    /// Who keeps foreign memory alive.
    Ownership {
        /// An import is done with the memory when it returns. For a copy into it, as `Borrowed`.
        Copied = FR_COPIED,
        /// The caller does, until Ferrule drops the buffer's [`owner`](Buffer::owner).
        Borrowed = FR_BORROWED,
        /// Ferrule takes a reference of its own to a `cl_mem`, and gives that up again.
        Retained = FR_RETAINED,
        /// Ferrule takes over the caller's reference to a `cl_mem`, even if the call fails. Other
        /// memory is for the [`owner`](Buffer::owner) to free.
        Given = FR_GIVEN,
    }
}

/// A description of foreign memory, for [`Stream::import`] and [`Array::copy_into`]. Until one of
/// those takes it, it neither touches nor owns the memory.
#[must_use]
pub struct Buffer {
    raw: raw::fr_buffer,
    strides: Vec<isize>,
    owner: Option<Box<dyn Send>>,
}

impl Buffer {
    /// So many bytes of the host's memory.
    pub fn host(memory: *mut c_void, bytes: usize, ownership: Ownership) -> Self {
        Self::new(MemoryKind::Host, memory, bytes, ownership)
    }

    /// Memory of a CUDA device's primary context, from this address on.
    pub fn cuda(pointer: *mut c_void, ownership: Ownership) -> Self {
        Self::new(MemoryKind::Cuda, pointer, 0, ownership)
    }

    /// A `cl_mem` buffer.
    pub fn opencl(memory: *mut c_void, ownership: Ownership) -> Self {
        Self::new(MemoryKind::OpenCl, memory, 0, ownership)
    }

    /// The distance to the first element, in bytes.
    pub fn offset(mut self, bytes: usize) -> Self {
        self.raw.offset = bytes as u64;
        self
    }

    /// The step along each axis, in elements. Without it, they are row-major.
    pub fn strides(mut self, strides: &[isize]) -> Self {
        self.strides = strides.to_vec();
        self
    }

    /// The `CUstream` or `cl_command_queue` whose work so far comes first. Without it, that is
    /// CUDA's legacy stream, or the queue that an OpenCL device was adopted with.
    pub fn after(mut self, queue: *mut c_void) -> Self {
        self.raw.queue = queue;
        self
    }

    /// Makes it an [`Unsupported`](crate::ErrorKind::Unsupported) error if an import would have to
    /// copy.
    pub fn must_share(mut self) -> Self {
        self.raw.must_share = true;
        self
    }

    /// Something to drop when Ferrule is done with the memory, even if the call fails.
    /// [`collect`](super::collect) says where that happens.
    pub fn owner(mut self, owner: impl Send + 'static) -> Self {
        self.owner = Some(Box::new(owner));
        self
    }

    fn new(kind: MemoryKind, memory: *mut c_void, bytes: usize, ownership: Ownership) -> Self {
        Self {
            raw: sized!(fr_buffer, kind: kind.to_raw(), memory: memory, bytes: bytes as u64,
                        ownership: ownership.to_raw()),
            strides: Vec::new(),
            owner: None,
        }
    }

    /// C's form, which points into `self`. The library must be given it, to drop the owner.
    fn hand_over(&mut self) -> raw::fr_buffer {
        let mut raw = self.raw;
        if let Some(owner) = self.owner.take() {
            (raw.deleter, raw.context) = ffi::hand_over(owner);
        }
        raw.strides = ffi::ints(&self.strides);
        raw
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer")
            .field("memory", &self.raw.memory)
            .field("offset", &self.raw.offset)
            .field("strides", &self.strides)
            .finish_non_exhaustive()
    }
}

impl Stream {
    /// An array of the buffer's elements, on this stream. Ferrule never writes them. Memory that is
    /// too small, or of another context or device, is an error.
    ///
    /// # Safety
    /// The buffer's pointers are what it says they are. The memory stays alive as its
    /// [`Ownership`] says, and unchanged, until Ferrule is done with it.
    pub unsafe fn import(
        &self,
        mut buffer: Buffer,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        let (raw, shape) = (buffer.hand_over(), ffi::ints(shape));
        // SAFETY: as the caller promises, and the lists have those lengths.
        let array = unsafe { raw::fr_from_buffer(self.scope(), &raw, shape, dtype.to_raw()) };
        Array::own(array, self).checked()
    }
}

impl Array {
    /// Starts the array once the events in `after` have ended, and then copies it into the buffer,
    /// which is the host's memory or that of the array's device. Its strides must be positive, and
    /// keep the elements apart. The event has whatever error is not known at once.
    ///
    /// # Safety
    /// The buffer's pointers are what it says they are. The memory is writable, stays alive as its
    /// [`Ownership`] says, and is not otherwise used, until the event has ended.
    pub unsafe fn copy_into<'a>(
        &self,
        mut buffer: Buffer,
        after: impl IntoIterator<Item = &'a Event>,
    ) -> Result<Event> {
        let (after, raw) = (event::handles(after), buffer.hand_over());
        // SAFETY: as the caller promises, and the lists have those lengths.
        let copied = unsafe { raw::fr_copy_into(self.as_raw(), &raw, after.as_ptr(), after.len()) };
        let copied = Event::own(copied);
        copied.outcome().transpose().map(|_| copied)
    }
}
