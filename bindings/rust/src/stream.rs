//! Streams, and interrupting a wait.

use crate::error::check;
use crate::handle::Owned;
use crate::{raw, Array, Event, Result};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

/// A queue of work on a device. Work on different streams may overlap, and arrays cross between
/// them freely: Ferrule inserts the waits.
///
/// Arrays that a stream makes live on its device, and operations on them run on it. They keep it
/// alive. A clone is the same stream.
#[derive(Clone, Debug)]
pub struct Stream(Arc<Handles>);

#[derive(Debug)]
struct Handles {
    scope: Owned<raw::fr_scope>,
    stream: Owned<raw::fr_stream>,
}

/// The default device's default stream. If there is no such device, whatever uses it fails.
impl Default for Stream {
    fn default() -> Self {
        Self::own(Owned::new(raw::FR_DEFAULT_STREAM))
    }
}

impl Stream {
    fn own(stream: Owned<raw::fr_stream>) -> Self {
        // SAFETY: it takes a handle.
        let scope = Owned::new(unsafe { raw::fr_scope_open(*stream.get()) });
        Self(Arc::new(Handles { scope, stream }))
    }

    pub(crate) fn create(make: impl FnOnce(*mut raw::fr_stream) -> raw::fr_status) -> Result<Self> {
        let stream = Self::own(Owned::create(make)?);
        // SAFETY: it takes a handle.
        check(unsafe { raw::fr_scope_status(stream.scope()) }).map(|()| stream)
    }

    pub(crate) fn scope(&self) -> raw::fr_scope {
        *self.0.scope.get()
    }

    /// Closes the scope and gives up the handle, unless a clone or an array shares them.
    pub(crate) fn into_handle(self) -> Option<Owned<raw::fr_stream>> {
        Arc::into_inner(self.0).map(|handles| handles.stream)
    }

    /// The handle, for C code to borrow.
    pub fn as_raw(&self) -> raw::fr_stream {
        *self.0.stream.get()
    }

    /// The value of an array that C code owns, on this stream, as by [`Array::to_stream`]. The
    /// handle stays its owner's, and a stale one is an error.
    #[must_use]
    pub fn import_raw(&self, array: raw::fr_array) -> Array {
        // SAFETY: it takes handles.
        Array::own(unsafe { raw::fr_to_device(self.scope(), array) }, self)
    }

    /// Waits for all the work submitted so far. An array's own failure stays with that array.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: it takes a handle.
        check(unsafe { raw::fr_stream_synchronize(self.as_raw()) })
    }

    /// An event that ends when the stream has done all that it was given so far.
    #[must_use]
    pub fn mark(&self) -> Event {
        // SAFETY: it takes a handle.
        Event::own(unsafe { raw::fr_stream_mark(self.as_raw()) })
    }

    /// Holds back what is submitted from now on until the event has ended. The caller does not
    /// wait. If the event fails, so does the work that was held back.
    pub fn wait_event(&self, event: &Event) -> Result<()> {
        // SAFETY: it takes handles.
        check(unsafe { raw::fr_stream_wait_event(self.as_raw(), event.as_raw()) })
    }
}

thread_local! {
    /// What the innermost `with_interrupt` has set, since C cannot be asked.
    static INTERRUPT: Cell<*const raw::fr_interrupt> = const { Cell::new(ptr::null()) };
}

/// Runs `body`, in which this thread's long waits end with
/// [`Interrupted`](crate::ErrorKind::Interrupted) once `flag` is set, as by a Ctrl-C handler. The
/// work goes on, and can be waited for again.
pub fn with_interrupt<T>(flag: &AtomicBool, body: impl FnOnce() -> T) -> T {
    unsafe extern "C" fn is_set(flag: *mut c_void) -> bool {
        // SAFETY: the flag is borrowed for as long as the interrupt is set.
        unsafe { &*flag.cast::<AtomicBool>() }.load(Ordering::Relaxed)
    }

    struct Restore(*const raw::fr_interrupt);

    impl Drop for Restore {
        fn drop(&mut self) {
            INTERRUPT.set(self.0);
            // SAFETY: it is null, or lives in an enclosing call's frame.
            unsafe { raw::fr_set_interrupt(self.0) };
        }
    }

    let interrupt = raw::fr_interrupt {
        is_requested: Some(is_set),
        context: ptr::from_ref(flag).cast_mut().cast(),
    };
    let _restore = Restore(INTERRUPT.replace(&interrupt));
    // SAFETY: `_restore` unsets it before it goes, even in a panic.
    unsafe { raw::fr_set_interrupt(&interrupt) };
    body()
}
