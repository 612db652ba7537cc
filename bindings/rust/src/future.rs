//! Events as futures. No executor is assumed, so a thread of our own sleeps on a port and calls the
//! wakers. It starts with the first event that has to be waited for, and leaves when it is idle.

use crate::{ffi, Error, ErrorKind, Event, Port, Result};
use std::ffi::{c_int, c_short, c_ulong};
use std::future::Future;
use std::os::fd::AsRawFd;
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Waker};
use std::{process, thread};

/// Long enough that a loop which awaits something every frame keeps its thread.
const IDLE_MILLISECONDS: c_int = 250;

/// The waker of an event's latest poll. The port's callback holds it weakly, so that a dropped
/// future lets go of its task at once.
pub(crate) type Alarm = Arc<Mutex<Option<Waker>>>;

impl Future for Event {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        if let Some(outcome) = self.outcome() {
            return Poll::Ready(outcome);
        }
        let waker = context.waker().clone();
        match &self.alarm {
            None => self.alarm = Some(set_alarm(&self, waker)?),
            Some(alarm) => {
                // A waker is foreign code, so it is dropped after the lock.
                let _earlier = ffi::lock(alarm).replace(waker);
            }
        }
        // The event may have ended meanwhile, and woken the earlier waker.
        self.outcome().map_or(Poll::Pending, Poll::Ready)
    }
}

fn set_alarm(event: &Event, waker: Waker) -> Result<Alarm> {
    let alarm = Arc::new(Mutex::new(Some(waker)));
    let port = served_port()?;
    let (weak_alarm, keeps_thread) = (Arc::downgrade(&alarm), Arc::clone(&port));
    port.watch(event, move |_| {
        drop(keeps_thread);
        let alarm = weak_alarm.upgrade();
        if let Some(waker) = alarm.and_then(|alarm| ffi::lock(&alarm).take()) {
            waker.wake();
        }
    })?;
    Ok(alarm)
}

/// A port that a thread dispatches for as long as anyone else holds it.
fn served_port() -> Result<Arc<Port>> {
    // The process is noted because the child of a fork has the port, but not the thread.
    static CURRENT: Mutex<(u32, Weak<Port>)> = Mutex::new((0, Weak::new()));

    let mut current = ffi::lock(&CURRENT);
    if let Some(port) = current.1.upgrade().filter(|_| current.0 == process::id()) {
        return Ok(port);
    }
    let port = Arc::new(Port::new()?);
    let served = Arc::clone(&port);
    thread::Builder::new()
        .name("ferrule-futures".into())
        .spawn(|| serve(served))
        .map_err(|error| {
            let message = format!("cannot start the thread that wakes futures: {error}");
            Error::new(ErrorKind::NoMemory, message)
        })?;
    *current = (process::id(), Arc::downgrade(&port));
    Ok(port)
}

fn serve(mut port: Arc<Port>) {
    let mut timeout = IDLE_MILLISECONDS;
    loop {
        if wait_until_readable(&port, timeout) {
            // One task's waker must not stop the others' from being called.
            ffi::contain(|| drop(port.dispatch()));
            timeout = IDLE_MILLISECONDS;
        } else {
            // Whoever else holds the port has a callback to come, which ends an endless sleep.
            match Arc::try_unwrap(port) {
                Ok(_) => return,
                Err(held) => (port, timeout) = (held, -1),
            }
        }
    }
}

/// False if the time has passed. A signal counts as readable, which costs an empty dispatch.
fn wait_until_readable(port: &Port, milliseconds: c_int) -> bool {
    const POLLIN: c_short = 1;

    #[repr(C)]
    struct PollFd {
        descriptor: c_int,
        wanted: c_short,
        found: c_short,
    }

    extern "C" {
        fn poll(descriptors: *mut PollFd, count: c_ulong, milliseconds: c_int) -> c_int;
    }

    let mut watched = PollFd {
        descriptor: port.as_raw_fd(),
        wanted: POLLIN,
        found: 0,
    };
    // SAFETY: the list has one item.
    unsafe { poll(&mut watched, 1, milliseconds) != 0 }
}
