"""submit, events, user events and streams' markers."""

import gc
import math
import signal
import threading

import pytest
from support import DEVICE, eventually, failing_late, run_python

import ferrule as fr


def test_submit_takes_nested_arrays_and_gives_one_event():
    x = fr.asarray([1.0, 2.0])
    y, z = x + 1, fr.ones(2, device="cpu") * 3
    event = fr.submit({"y": [y]}, (z, 1, None))
    assert type(event) is fr.Event
    assert event.wait() is True and event.done() and event.exception() is None
    launched = fr.stats()["kernels_launched"]
    assert (y.tolist(), z.tolist()) == ([2, 3], [3, 3])
    assert fr.stats()["kernels_launched"] == launched
    assert fr.submit().done()


def test_an_event_ends_with_nobody_waiting():
    assert eventually(fr.submit(fr.asarray([1.0, 2.0]) + 1).done)


@pytest.mark.parametrize("wrap", [lambda gate: gate, lambda gate: [gate], lambda g: iter([g, g])])
def test_work_waits_for_a_user_event(wrap):
    gate, y = fr.UserEvent(), fr.asarray([1.0, 2.0]) + 1
    event = fr.submit(y, after=wrap(gate))
    assert isinstance(gate, fr.Event) and repr(gate) == "<pending UserEvent>"
    assert (event.wait(0), event.wait(timeout=0.01), event.wait(-1)) == (False, False, False)
    assert not event.done() and event.exception() is None
    gate.complete()
    assert event.wait(math.inf) and y.tolist() == [2, 3]
    assert repr(event) == "<complete Event>"


@pytest.mark.parametrize(
    ("reason", "words"),
    [("no frame", "no frame"), (KeyError("k"), "KeyError: 'k'"), ("a\0b%s\ud800", r"a.0b%s.ud800")],
)
def test_a_failed_user_event_fails_what_is_behind_it_and_nothing_else(reason, words):
    x = fr.asarray([1.0, 2.0])
    gate, y = fr.UserEvent(), x + 1
    event = fr.submit(y, after=gate)
    gate.fail(reason)
    for wait in (gate.wait, event.wait, y.tolist):
        with pytest.raises(fr.EventError, match=words):
            wait()
    assert event.done() and isinstance(event.exception(), fr.EventError)
    assert (x + 1).tolist() == [2, 3]


def test_dropping_a_user_event_fails_it():
    event = fr.submit(fr.asarray([1.0, 2.0]) + 1, after=fr.UserEvent())
    with pytest.raises(fr.EventError, match="released before"):
        event.wait()


def test_a_user_event_ends_once():
    gate = fr.UserEvent()
    gate.complete()
    for again in (gate.complete, lambda: gate.fail("late")):
        with pytest.raises(fr.ArgumentError, match="ended already"):
            again()
    assert gate.wait(0)


def test_an_arrays_late_error_is_its_events():
    event = fr.submit(fr.ones(2), failing_late())
    with pytest.raises(fr.IndexingError, match="take"):
        event.wait()
    assert isinstance(event.exception(), fr.IndexingError) and repr(event) == "<failed Event>"


def test_a_stream_waits_for_an_event_and_holds_up_no_other():
    gate, stream, x = fr.UserEvent(), fr.Stream(), fr.asarray([1.0, 2.0])
    stream.wait(gate)
    with stream:
        y = x + 1
    fr.async_eval(y)
    marker = stream.mark()
    assert (x + 1).tolist() == [2, 3] and not marker.wait(0.01)
    other = fr.Stream("cpu")
    other.wait(marker)
    last = other.mark()
    assert not last.done()
    threading.Thread(target=gate.complete).start()
    assert last.wait() and marker.done() and y.tolist() == [2, 3]


def test_elapsed_time():
    stream, gate = fr.Stream(), fr.UserEvent()
    start = stream.mark()
    start.wait()
    stream.wait(gate)
    end = stream.mark()
    assert not end.wait(0.02)
    with pytest.raises(fr.BusyError):
        end.elapsed_since(start)
    gate.complete()
    end.wait()
    assert 0.01 < end.elapsed_since(start) == -start.elapsed_since(end) < 600


def test_ctrl_c_ends_a_wait():
    gate = fr.UserEvent()
    # That this thread runs at all shows that the wait has released the GIL.
    timer = threading.Timer(0.02, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            gate.wait()
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)
    assert not gate.done()


@pytest.mark.parametrize(
    "call",
    [
        lambda: fr.submit(object()),
        lambda: fr.submit(after=None),
        lambda: fr.submit(after=[fr.submit(), 1]),
        lambda: fr.submit(after=fr.ones(2)),
        lambda: DEVICE.default_stream.wait(None),
        lambda: fr.submit().wait("1"),
        lambda: fr.submit().elapsed_since(0.0),
        lambda: fr.UserEvent().fail(None),
    ],
)
def test_a_wrong_type_is_refused(call):
    with pytest.raises(fr.DTypeError, match="expected"):
        call()


def test_other_nonsense_is_refused():
    with pytest.raises(fr.ArgumentError, match="NaN"):
        fr.submit().wait(math.nan)
    for make in (fr.Event, type("Mine", (fr.Event,), {}), lambda: fr.UserEvent(1)):
        with pytest.raises(TypeError):
            make()


def test_events_leave_no_handles():
    x, stream = fr.asarray([1.0, 2.0]), fr.Stream()
    gc.collect()
    before = fr.stats()["live_handles"]
    for _ in range(20):
        fr.submit(x + 1, after=[stream.mark(), fr.submit()]).wait()
        fr.UserEvent()
    assert fr.stats()["live_handles"] == before


def test_exit_with_work_held_and_everything_open():
    source = """
        import ferrule as fr
        gate, port, pinned = fr.UserEvent(), fr.Port(), fr.PinnedBuffer(8)
        x = fr.asarray(memoryview(pinned).cast("f"), device="cpu", copy=False)
        lease = fr.Lease(fr.ones(2))
        event = fr.copy_into(fr.ones(2) + 1, bytearray(8), after=gate)
        port.watch(event, lambda error, port=port: print("called"))
        port.watch(fr.submit(), print)
        port.watch_device(None, print)
    """
    assert run_python(source) == ""
