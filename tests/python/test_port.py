"""Completion ports."""

import gc
import os
import select
import threading
import weakref

import pytest
from support import IS_FULL, failing_late, run_python

import ferrule as fr


def is_readable(port, seconds=0):
    return bool(select.select([port], [], [], seconds)[0])


class Recorder:
    def __init__(self):
        self.calls = []

    def __call__(self, error):
        self.calls.append((error, threading.get_ident()))


@pytest.fixture
def port():
    with fr.Port() as opened:
        yield opened


@pytest.mark.parametrize("fails", [False, True])
def test_a_marker_behind_a_user_event_calls_back_once_on_the_dispatching_thread(port, fails):
    gate, stream, callback = fr.UserEvent(), fr.Stream(), Recorder()
    stream.wait(gate)
    port.watch(stream.mark(), callback)
    assert not is_readable(port, 0.02) and port.dispatch() == 0
    ender = threading.Thread(target=(lambda: gate.fail("no frame")) if fails else gate.complete)
    ender.start()
    assert is_readable(port, 60) and callback.calls == []
    ender.join()
    assert (port.dispatch(), port.dispatch(), is_readable(port)) == (1, 0, False)
    [(error, thread)] = callback.calls
    assert thread == threading.get_ident()
    assert isinstance(error, fr.EventError) and "no frame" in str(error) if fails else error is None


def test_a_callback_gets_an_arrays_error(port):
    errors = []
    port.watch(fr.submit(failing_late()), errors.append)
    assert is_readable(port, 60) and port.dispatch() == 1
    assert isinstance(errors[0], fr.IndexingError)


def test_callbacks_from_many_threads_are_neither_lost_nor_doubled(port):
    threads, each = 8, 12_500 if IS_FULL else 2_500
    seen, freed = [], []

    class Callback:
        def __init__(self, number):
            self.number = number

        def __call__(self, error):
            seen.append((self.number, error))

        def __del__(self):
            freed.append(self.number)

    def produce(first):
        stream = fr.Stream()
        for number in range(first, first + each):
            event = fr.UserEvent() if number % 8 else stream.mark()
            port.watch(event, Callback(number))
            if number % 8:
                event.complete()
            if number % 100 == 0:
                port.dispatch()

    workers = [threading.Thread(target=produce, args=(i * each,)) for i in range(threads)]
    for worker in workers:
        worker.start()
    while any(worker.is_alive() for worker in workers):
        is_readable(port, 0.01)
        port.dispatch()
    while len(seen) < threads * each and is_readable(port, 60):
        port.dispatch()
    assert sorted(seen) == [(number, None) for number in range(threads * each)]
    assert sorted(freed) == list(range(threads * each))


def test_a_callback_that_raises_loses_no_other(port):
    seen = []
    for callback in (seen.append, lambda _: 1 / 0, seen.append):
        port.watch(fr.submit(), callback)
    with pytest.raises(ZeroDivisionError):
        port.dispatch()
    for callback in (lambda _: 1 / 0, lambda _: {}[0], seen.append):
        port.watch(fr.submit(), callback)
    with pytest.raises(ExceptionGroup) as raised:
        port.dispatch()
    assert [type(error) for error in raised.value.exceptions] == [ZeroDivisionError, KeyError]
    assert seen == [None] * 3 and port.dispatch() == 0


def test_a_callback_may_use_its_port(port):
    seen, gate = [], fr.UserEvent()
    port.watch(fr.submit(), lambda _: port.watch(fr.submit(), lambda _: port.close()))
    port.watch(gate, seen.append)
    assert port.dispatch() == 1 and is_readable(port) and seen == []
    port.dispatch()
    assert [type(error) for error in seen] == [fr.EventError]


def test_closing_runs_what_is_left():
    seen, gate = [], fr.UserEvent()
    with fr.Port() as port:
        descriptor = port.fileno()
        port.watch(fr.submit(), seen.append)
        port.watch(gate, seen.append)
        port.watch_device(fr.Device(), seen.append)
        assert seen == []
    gate.complete()
    port.close()
    assert [type(error) for error in seen] == [type(None), fr.EventError, fr.EventError]
    with pytest.raises(OSError):
        os.fstat(descriptor)
    for call in (port.fileno, port.dispatch, lambda: port.watch(gate, print)):
        with pytest.raises(fr.ArgumentError, match="closed"):
            call()


@pytest.mark.parametrize("is_cycle", [False, True])
def test_a_dropped_port_frees_its_callbacks_and_runs_none(is_cycle):
    port, callback, gate = fr.Port(), Recorder(), fr.UserEvent()
    callback.port = port if is_cycle else None
    calls, watch, descriptor = callback.calls, weakref.ref(callback), port.fileno()
    port.watch(gate, callback)
    port.watch(fr.submit(), callback)
    del port, callback
    if is_cycle:
        gc.collect()
    gate.complete()
    assert watch() is None and calls == []
    with pytest.raises(OSError):
        os.fstat(descriptor)


def test_a_refused_watch_keeps_nothing(port):
    callback = Recorder()
    watch = weakref.ref(callback)
    with pytest.raises(fr.DTypeError, match="expected an Event"):
        port.watch(fr.ones(1), callback)
    with pytest.raises(fr.Error, match="abacus"):
        port.watch_device("abacus", callback)
    with pytest.raises(fr.DTypeError, match="expected a function"):
        port.watch(fr.submit(), None)
    del callback
    assert watch() is None


def test_a_forked_child_leaves_its_parents_callbacks_alone():
    source = """
        import os, sys, ferrule as fr
        port = fr.Port()
        port.watch(fr.submit(), lambda error: print("called", flush=True))
        if os.fork() == 0:
            try:
                port.dispatch()
            except fr.DeviceError as error:
                print("fork" in str(error), flush=True)
            port.close()
            sys.exit()
        print(os.wait()[1], flush=True)
        port.dispatch()
    """
    assert run_python(source).split() == ["True", "0", "called"]
