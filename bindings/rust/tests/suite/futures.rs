//! Events as futures.

use crate::support::*;
use ferrule::{submit, Device, Error, ErrorKind, Event, Result, UserEvent};
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;
use std::{fs, thread};

fn poll<F: Future + Unpin>(future: &mut F, waker: &Waker) -> Poll<F::Output> {
    Pin::new(future).poll(&mut Context::from_waker(waker))
}

fn pending() -> Result<(UserEvent, Event)> {
    let gate = UserEvent::new()?;
    let event = gate.event();
    Ok((gate, event))
}

/// The kernel's counts of context switches for the thread that wakes futures, if there is one.
fn switches() -> Option<String> {
    let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
    let mut statuses = tasks.flat_map(|task| fs::read_to_string(task.path().join("status")));
    let status = statuses.find(|status| status.contains("ferrule-futures"))?;
    let lines = status.lines();
    Some(
        lines
            .filter(|line| line.contains("ctxt_switches") || line.contains("State"))
            .collect(),
    )
}

#[test]
fn a_task_awaits_results_and_errors() -> Result<()> {
    let _check = leak_check();
    let task = async {
        let x = row(&[1, 2, 3]);
        let (y, stray) = (&x * 2, x.take(row(&[9]), 0));
        y.submit().await?;
        assert_eq!(kind(stray.to_vec_async::<i32>().await), ErrorKind::Index);
        assert_eq!(kind(stray.submit().await), ErrorKind::Index);
        assert_eq!(kind(y.to_vec_async::<f32>().await), ErrorKind::Type);
        assert!(row::<i32>(&[]).to_vec_async::<i32>().await?.is_empty());
        y.flip(0).to_vec_async::<i32>().await
    };
    // The task is Send, as a work-stealing executor needs.
    assert_eq!(thread::spawn(|| block_on(task)).join().unwrap()?, [6, 4, 2]);
    Ok(())
}

#[test]
fn only_the_latest_waker_is_woken() -> Result<()> {
    let _check = leak_check();
    let (gate, mut event) = pending()?;
    let ((first, first_woken), (second, second_woken)) = (waker(), waker());
    assert!(poll(&mut event, &first).is_pending());
    thread::scope(|s| {
        s.spawn(|| assert!(poll(&mut event, &second).is_pending()))
            .join()
    })
    .unwrap();
    gate.fail(&Error::new(ErrorKind::Io, "no frame"))?;
    second_woken.recv_timeout(PATIENCE).unwrap();
    assert!(first_woken.try_recv().is_err());
    for _ in 0..2 {
        assert_eq!(
            poll(&mut event, &first).map(kind),
            Poll::Ready(ErrorKind::Io)
        );
    }
    Ok(())
}

#[test]
fn waiting_takes_no_time_and_idleness_no_thread() -> Result<()> {
    let _check = leak_check();
    let ((gate, mut event), (waker, woken)) = (pending()?, waker());
    assert!(poll(&mut event, &waker).is_pending());
    eventually("the thread sleeps without waking", || {
        let before = switches();
        thread::sleep(Duration::from_millis(300));
        before
            .as_ref()
            .is_some_and(|text| text.contains("sleeping"))
            && switches() == before
    });
    assert!(woken.try_recv().is_err());
    gate.complete()?;
    woken.recv_timeout(PATIENCE).unwrap();
    eventually("the thread leaves", || switches().is_none());

    let (gate, mut event) = pending()?;
    assert!(poll(&mut event, &waker).is_pending());
    gate.complete()?;
    woken
        .recv_timeout(PATIENCE)
        .expect("a new thread wakes the task");
    Ok(())
}

#[test]
fn a_dropped_future_lets_go_of_its_task() -> Result<()> {
    let _check = leak_check();
    struct Task(#[allow(dead_code)] Token);
    impl Wake for Task {
        fn wake(self: Arc<Self>) {}
    }
    let ((_gate, mut event), drops) = (pending()?, Drops::default());
    assert!(poll(&mut event, &Arc::new(Task(drops.token())).into()).is_pending());
    assert_eq!(drops.count(), 0);
    drop(event);
    assert_eq!(drops.count(), 1);
    Ok(())
}

#[test]
fn a_dropped_download_writes_no_freed_memory() -> Result<()> {
    let _check = leak_check();
    const COUNT: usize = 1 << 14;
    let (stream, gate) = (Device::default().new_stream()?, UserEvent::new()?);
    let x = stream.upload(&[7u8; COUNT], &[COUNT])?;
    stream.wait_event(&gate.event())?;
    let mut download = Box::pin(x.to_vec_async::<u8>());
    assert!(poll(&mut download, &waker().0).is_pending());
    drop(download);
    let next_tenant = std::hint::black_box(vec![1u8; COUNT]);
    gate.complete()?;
    stream.synchronize()?;
    assert!(next_tenant.iter().all(|&byte| byte == 1));
    Ok(())
}

#[test]
fn a_waker_that_panics_stops_no_other() -> Result<()> {
    let _check = leak_check();
    struct Faulty;
    impl Wake for Faulty {
        fn wake(self: Arc<Self>) {
            panic!("on purpose");
        }
    }
    let mut events = Vec::new();
    for _ in 0..2 {
        let ((gate, mut bad), (waker, woken)) = (pending()?, waker());
        let mut good = bad.clone();
        assert!(poll(&mut bad, &Arc::new(Faulty).into()).is_pending());
        assert!(poll(&mut good, &waker).is_pending());
        gate.complete()?;
        woken.recv_timeout(PATIENCE).unwrap();
        events.extend([bad, good]);
    }
    block_on(submit([], &events))?;
    Ok(())
}

#[test]
fn no_wake_up_is_lost_in_a_race() -> Result<()> {
    let _check = leak_check();
    let (sender, gates) = std::sync::mpsc::channel::<UserEvent>();
    thread::scope(|s| {
        s.spawn(|| gates.into_iter().for_each(|gate| gate.complete().unwrap()));
        for sender in vec![sender; 4] {
            s.spawn(move || {
                for _ in 0..500 {
                    let (gate, event) = pending().unwrap();
                    sender.send(gate).unwrap();
                    block_on(event).unwrap();
                }
            });
        }
    });
    Ok(())
}
