//! Events: the end of submitted work, or of something that the program does.

use crate::call::Operands;
use crate::error::check;
use crate::future::Alarm;
use crate::handle::Owned;
use crate::{ffi, raw, Array, Error, ErrorKind, Result};
use std::time::Duration;

/// Something that ends once, well or with an error. Dropping it stops no work.
///
/// It is a [`Future`](std::future::Future) on any executor. While tasks await events, one thread
/// sleeps until they end, and wakes the tasks.
#[derive(Debug)]
pub struct Event {
    handle: Owned<raw::fr_event>,
    pub(crate) alarm: Option<Alarm>,
}

impl Event {
    pub(crate) fn own(handle: raw::fr_event) -> Self {
        Self {
            handle: Owned::new(handle),
            alarm: None,
        }
    }

    /// The handle, for C code to borrow.
    pub fn as_raw(&self) -> raw::fr_event {
        *self.handle.get()
    }

    /// How the event has ended, or `None` if it has not. Never waits.
    pub fn outcome(&self) -> Option<Result<()>> {
        let mut has_ended = true;
        // SAFETY: there is room for the flag.
        let outcome = check(unsafe { raw::fr_event_poll(self.as_raw(), &mut has_ended) });
        has_ended.then_some(outcome)
    }

    /// Blocks until the event ends, and gives its error.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: it takes a handle and a number.
        check(unsafe { raw::fr_event_wait(self.as_raw(), raw::FR_FOREVER) })
    }

    /// The same, but fails with [`Timeout`](ErrorKind::Timeout) once the time has passed.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<()> {
        // SAFETY: it takes a handle and a number.
        check(unsafe { raw::fr_event_wait(self.as_raw(), timeout.as_secs_f64()) })
    }

    /// The time from the end of `start` to this event's, which may be negative. Both must have
    /// ended well. Two events of one stream are timed by the device, if it has a clock.
    pub fn seconds_since(&self, start: &Event) -> Result<f64> {
        let mut seconds = 0.0;
        // SAFETY: there is room for the number.
        check(unsafe { raw::fr_event_elapsed(start.as_raw(), self.as_raw(), &mut seconds) })?;
        Ok(seconds)
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        // SAFETY: it takes a handle.
        Self::own(unsafe { raw::fr_event_dup(self.as_raw()) })
    }
}

pub(crate) fn handles<'a>(events: impl IntoIterator<Item = &'a Event>) -> Vec<raw::fr_event> {
    events.into_iter().map(Event::as_raw).collect()
}

/// Starts the arrays once the events in `after` have ended, and gives an event for all of that,
/// with the first error. It waits for no compiler, and for the device only when memory is short.
///
/// If an event in `after` fails, so do the arrays that this call started.
pub fn submit<'a, 'b>(
    arrays: impl IntoIterator<Item = &'a Array>,
    after: impl IntoIterator<Item = &'b Event>,
) -> Event {
    let (arrays, after) = (Operands::new(arrays), handles(after));
    // SAFETY: the lists have those lengths.
    Event::own(unsafe {
        raw::fr_submit(arrays.as_ptr(), arrays.len(), after.as_ptr(), after.len())
    })
}

impl Array {
    /// Starts computing the array, and gives an event to wait for or await.
    pub fn submit(&self) -> Event {
        submit([self], [])
    }
}

/// The right to end an event. Dropping it unused fails the event with
/// [`Cancelled`](ErrorKind::Cancelled), so that nothing waits for ever.
///
/// Ending or dropping it calls no driver, so a driver's own callback may do that.
#[derive(Debug)]
pub struct UserEvent(Event);

impl UserEvent {
    /// An event that has not ended.
    pub fn new() -> Result<Self> {
        // SAFETY: it takes nothing.
        let event = Event::own(unsafe { raw::fr_user_event_create() });
        event.outcome().transpose()?;
        Ok(Self(event))
    }

    /// The event, to wait for or to put work behind.
    pub fn event(&self) -> Event {
        self.0.clone()
    }

    /// Ends the event well.
    pub fn complete(self) -> Result<()> {
        // SAFETY: it takes a handle.
        check(unsafe { raw::fr_user_event_complete(self.0.as_raw()) })
    }

    /// Ends the event with an error. `Timeout` and `Interrupted` are a wait's own kinds: they are
    /// refused, as is a message with a NUL, and the event is then cancelled.
    pub fn fail(self, error: &Error) -> Result<()> {
        let (status, message) = (error.kind().to_raw(), ffi::c_string(error.message())?);
        // SAFETY: the message is a C string.
        check(unsafe { raw::fr_user_event_fail(self.0.as_raw(), status, message.as_ptr()) })
    }
}

impl Drop for UserEvent {
    // C cancels the event only with its last handle, and those who wait have their own.
    fn drop(&mut self) {
        if self.0.outcome().is_none() {
            let status = ErrorKind::Cancelled.to_raw();
            let message = c"the user event was dropped before it ended";
            // SAFETY: the message is a C string.
            unsafe { raw::fr_user_event_fail(self.0.as_raw(), status, message.as_ptr()) };
        }
    }
}
