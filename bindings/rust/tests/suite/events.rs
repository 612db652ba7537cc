//! Streams, events, ports and interrupts.

use crate::support::*;
use ferrule::{submit, with_interrupt, Device, Error, ErrorKind, Port, Result, UserEvent};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::AtomicBool;
use std::sync::{mpsc, Arc};
use std::thread;
use std::time::Duration;

const A_MOMENT: Duration = Duration::from_millis(20);

#[test]
fn work_waits_behind_a_user_event() -> Result<()> {
    let _check = leak_check();
    let stream = Device::default().new_stream()?;
    let (start, gate) = (stream.mark(), UserEvent::new()?);
    let y = stream.upload(&[1, 2], &[2])? + 1;
    let done = submit([&y], [&gate.event()]);
    let end = stream.mark();
    assert_eq!(kind(done.wait_timeout(A_MOMENT)), ErrorKind::Timeout);
    assert_eq!((done.outcome(), end.outcome()), (None, None));
    assert_eq!(kind(end.seconds_since(&start)), ErrorKind::Busy);

    thread::spawn(|| gate.complete().unwrap());
    done.wait_timeout(Duration::MAX)?;
    stream.synchronize()?;
    end.wait()?;
    assert_eq!(end.outcome(), Some(Ok(())));
    assert!(end.seconds_since(&start)? > 0.0);
    assert_eq!(y.to_vec::<i32>()?, [2, 3]);
    Ok(())
}

#[test]
fn a_failed_event_fails_the_work_behind_it() -> Result<()> {
    let _check = leak_check();
    let (stream, gate) = (Device::default().new_stream()?, UserEvent::new()?);
    let x = stream.upload(&[1, 2], &[2])?;
    stream.wait_event(&gate.event())?;
    let y = &x + 1;
    let done = y.submit();
    gate.fail(&Error::new(ErrorKind::Io, "no frame"))?;
    for error in [done.wait().unwrap_err(), y.eval().unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(error.message().contains("no frame"), "{error}");
    }
    assert_eq!((x + 1).to_vec::<i32>()?, [2, 3]);
    Ok(())
}

#[test]
fn an_abandoned_user_event_is_cancelled() -> Result<()> {
    let _check = leak_check();
    let gate = UserEvent::new()?;
    let event = gate.event();
    drop(gate);
    assert_eq!(kind(event.wait_timeout(PATIENCE)), ErrorKind::Cancelled);

    for error in [
        Error::new(ErrorKind::Timeout, ""),
        Error::new(ErrorKind::Io, "\0"),
    ] {
        let gate = UserEvent::new()?;
        let event = gate.event();
        assert_eq!(kind(gate.fail(&error)), ErrorKind::Argument);
        assert_eq!(kind(event.wait_timeout(PATIENCE)), ErrorKind::Cancelled);
    }
    Ok(())
}

#[test]
fn a_wait_can_be_interrupted() -> Result<()> {
    let _check = leak_check();
    let gate = UserEvent::new()?;
    let (event, set, unset) = (gate.event(), AtomicBool::new(true), AtomicBool::new(false));
    let wait = |time| kind(event.wait_timeout(time));
    with_interrupt(&set, || {
        assert_eq!(
            with_interrupt(&unset, || wait(8 * A_MOMENT)),
            ErrorKind::Timeout
        );
        assert_eq!(wait(PATIENCE), ErrorKind::Interrupted);
    });
    assert!(catch_unwind(|| with_interrupt(&set, || panic!("on purpose"))).is_err());
    assert_eq!(wait(8 * A_MOMENT), ErrorKind::Timeout);
    Ok(())
}

#[test]
fn callbacks_run_once_on_the_thread_that_dispatches() -> Result<()> {
    let _check = leak_check();
    let (port, (sender, calls)) = (Port::new()?, mpsc::channel());
    let (ended, never) = (UserEvent::new()?, UserEvent::new()?);
    for (name, gate) in [("ended", &ended), ("never", &never)] {
        let sender = sender.clone();
        port.watch(&gate.event(), move |outcome| {
            let outcome = outcome.map_err(|error| error.kind());
            sender
                .send((name, outcome, thread::current().id()))
                .unwrap();
        })?;
    }
    port.watch_device(&Device::default(), move |error| {
        sender
            .send(("device", Err(error.kind()), thread::current().id()))
            .unwrap();
    })?;
    assert_eq!(port.dispatch()?, 0);
    thread::spawn(|| ended.complete()).join().unwrap()?;
    assert!(calls.try_recv().is_err());
    assert_eq!((port.dispatch()?, port.dispatch()?), (1, 0));
    drop(port);

    // The list ends only when every closure, with its sender, has been dropped.
    let (here, cancelled) = (thread::current().id(), Err(ErrorKind::Cancelled));
    let expected = [
        ("ended", Ok(())),
        ("never", cancelled),
        ("device", cancelled),
    ];
    let expected = expected.map(|(name, outcome)| (name, outcome, here));
    assert_eq!(calls.try_iter().collect::<Vec<_>>(), expected);
    assert_eq!(calls.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    Ok(())
}

#[test]
fn a_callback_may_hold_its_own_port() -> Result<()> {
    let _check = leak_check();
    let (port, drops) = (Arc::new(Port::new()?), Drops::default());
    let held = (Arc::clone(&port), drops.token());
    port.watch(&submit([], []), move |_| drop(held))?;
    eventually("the callback runs", || port.dispatch() == Ok(1));
    assert_eq!((drops.count(), Arc::strong_count(&port)), (1, 1));
    Ok(())
}

#[test]
fn a_panic_in_a_callback_comes_out_of_dispatch() -> Result<()> {
    let _check = leak_check();
    let (port, drops, gate) = (Port::new()?, Drops::default(), UserEvent::new()?);
    let token = drops.token();
    port.watch(&gate.event(), |_| panic!("on purpose"))?;
    port.watch(&gate.event(), move |_| drop(token))?;
    gate.complete()?;
    let payload = catch_unwind(AssertUnwindSafe(|| port.dispatch())).unwrap_err();
    assert_eq!(
        (payload.downcast_ref(), drops.count()),
        (Some(&"on purpose"), 1)
    );
    assert_eq!(port.dispatch()?, 0);
    port.watch(&submit([], []), |_| {
        panic!("on purpose, as the port is dropped")
    })?;
    Ok(())
}
