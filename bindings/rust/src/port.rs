//! Completion ports: callbacks that run on the thread that asks for them.

use crate::error::check;
use crate::handle::Owned;
use crate::{ffi, raw, Device, Error, Event, Result};
use std::any::Any;
use std::ffi::{c_char, c_void};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

/// A queue of due callbacks, with a descriptor that is readable while it holds any. Poll that in
/// your own loop, and then [`dispatch`](Self::dispatch). Neither read nor write it.
///
/// Dropping the port runs the callbacks that are left, with
/// [`Cancelled`](crate::ErrorKind::Cancelled) for events that have not ended. A panic in one of
/// those goes no further than the panic hook.
#[derive(Debug)]
pub struct Port {
    handle: Owned<raw::fr_port>,
    descriptor: RawFd,
    panic: Arc<Panic>,
}

/// A callback's panic, on its way round the C frames between it and `dispatch`.
type Panic = Mutex<Option<Box<dyn Any + Send>>>;

struct Registration {
    callback: Box<dyn Fn(Result<()>) + Send + Sync>,
    panic: Arc<Panic>,
}

unsafe extern "C" fn deliver(context: *mut c_void, status: raw::fr_status, text: *const c_char) {
    // SAFETY: the registration lives until its destructor, which follows its last call, and the
    // message is a C string.
    let (registration, message) = unsafe { (&*context.cast::<Registration>(), ffi::string(text)) };
    let outcome = match status {
        raw::FR_OK => Ok(()),
        _ => Err(Error::from_status(status, message)),
    };
    if let Err(payload) = catch_unwind(AssertUnwindSafe(|| (registration.callback)(outcome))) {
        let earlier = ffi::lock(&registration.panic).replace(payload);
        ffi::contain(|| drop(earlier));
    }
}

impl Port {
    /// An empty port. It uses no thread.
    pub fn new() -> Result<Self> {
        // SAFETY: there is room for the handle.
        let handle = Owned::create(|made| unsafe { raw::fr_port_open(made) })?;
        let mut descriptor = -1;
        // SAFETY: there is room for the descriptor.
        check(unsafe { raw::fr_port_get_descriptor(*handle.get(), &mut descriptor) })?;
        Ok(Self {
            handle,
            descriptor,
            panic: Arc::default(),
        })
    }

    /// Has `callback` run exactly once, with the event's outcome, in a later
    /// [`dispatch`](Self::dispatch) or when the port is dropped.
    pub fn watch(
        &self,
        event: &Event,
        callback: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Result<()> {
        let callback = Mutex::new(Some(callback));
        let (destructor, context) = self.register(move |outcome| {
            let callback = ffi::lock(&callback).take();
            if let Some(callback) = callback {
                callback(outcome);
            }
        });
        let (port, event) = (*self.handle.get(), event.as_raw());
        // SAFETY: the context is a `Registration`, which is the library's from here on.
        check(unsafe { raw::fr_port_watch_event(port, event, Some(deliver), context, destructor) })
    }

    /// The same for errors of a device as a whole. `callback` gets
    /// [`Device`](crate::ErrorKind::Device) for each of the driver's notifications. Its last call
    /// has another kind: the device is lost or detached, or the port is dropped.
    pub fn watch_device(
        &self,
        device: &Device,
        callback: impl Fn(Error) + Send + Sync + 'static,
    ) -> Result<()> {
        let (destructor, context) = self.register(move |outcome| outcome.unwrap_or_else(&callback));
        let (port, device) = (*self.handle.get(), device.as_raw());
        // SAFETY: the context is a `Registration`, which is the library's from here on.
        check(unsafe {
            raw::fr_port_watch_device(port, device, Some(deliver), context, destructor)
        })
    }

    /// Runs the callbacks that are due, on this thread and oldest first, and counts them. Never
    /// waits.
    ///
    /// # Panics
    /// If a callback does, once the others have run.
    pub fn dispatch(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: there is room for the count, and `deliver` does not unwind.
        check(unsafe { raw::fr_port_dispatch(*self.handle.get(), &mut count) })?;
        let panic = ffi::lock(&self.panic).take();
        panic.map_or(Ok(count), |payload| resume_unwind(payload))
    }

    fn register(
        &self,
        callback: impl Fn(Result<()>) + Send + Sync + 'static,
    ) -> (raw::fr_destructor, *mut c_void) {
        ffi::hand_over(Registration {
            callback: Box::new(callback),
            panic: Arc::clone(&self.panic),
        })
    }
}

impl AsFd for Port {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: the descriptor is open until the port is closed.
        unsafe { BorrowedFd::borrow_raw(self.descriptor) }
    }
}

impl AsRawFd for Port {
    fn as_raw_fd(&self) -> RawFd {
        self.descriptor
    }
}
