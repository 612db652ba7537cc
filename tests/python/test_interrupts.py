"""Ctrl-C ends every wait. test_runtime.py has waits for ordinary long kernels."""

from support import run_apart

import ferrule as fr


def interrupt_every_wait(path):
    """Each waits for a user event that never ends, so only the signal can end it."""
    import pickle
    import signal
    import time

    class Lent(bytearray):
        def __del__(self):
            fr.eval()

    def lease_after_a_deleters_own_wait(x):
        """Work lets go of the loan, and the lease gives it back before it waits."""
        signal.setitimer(signal.ITIMER_REAL, 0)
        with fr.Stream("cpu") as other:
            start = fr.UserEvent()
            copy = fr.asarray(Lent(1), copy=False) + 1
            done = fr.submit(copy, after=start)
        start.complete()
        while not done.done():
            time.sleep(0.001)
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        return fr.Lease(x), other

    waits = {
        "eval": fr.eval,
        "repr": repr,
        "tolist": lambda x: x.tolist(),
        "tobytes": lambda x: x.tobytes(),
        "item": lambda x: x[0].item(),
        "bool": lambda x: bool(x[0]),
        "index": lambda x: fr.zeros(x[0]),
        "shape": fr.zeros,
        "pickle": pickle.dumps,
        "save": lambda x: fr.save(path + ".npy", x),
        "save several": lambda x: fr.save(path + ".npz", {"x": x}),
        "nonzero": fr.nonzero,
        "unique": fr.unique_values,
        "repeat": lambda x: fr.repeat(x, x),
        "mask": lambda x: x[x > 0],
        "lease": fr.Lease,
        "deleter": lease_after_a_deleters_own_wait,
        "dlpack": lambda x: x.__dlpack__(),
        "synchronize": lambda x: fr.current_stream().synchronize(),
        "event": lambda x: fr.submit(x).wait(),
        "copy": lambda x: fr.copy_into(x, bytearray(x.nbytes)).wait(),
    }
    if fr.Device().name != "cpu":
        waits["move"] = lambda x: x.to_device("cpu")
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    source = fr.asarray([1, 2])
    # Python may lose a KeyboardInterrupt while it imports, so nothing is left to import.
    assert fr.copy_into and repr(source)
    for name, wait in waits.items():
        gate = fr.UserEvent()
        with fr.Stream() as stream:
            stream.wait(gate)
            x = source + 1
            fr.async_eval(x)
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.02)
                wait(x)
                print(name, "did not wait")
                time.sleep(100)
            except KeyboardInterrupt:
                gate.fail("so that nothing need be compiled")
    print((source + 1).tolist())


def test_every_wait_for_held_work(tmp_path):
    assert run_apart(interrupt_every_wait, str(tmp_path / "x")) == "[2, 3]\n"
    assert not list(tmp_path.iterdir())


def interrupt_a_loop():
    """The loop grows until it outlasts the signal by far."""
    import signal
    import time

    spin = fr.Kernel("""kernel void spin(global uint *x, uint turns)
    {
        uint state = x[0];
        for (uint i = 0; i < turns; i++) state = state * state + i;
        x[0] = state;
    }""")
    x = fr.asarray([1], dtype=fr.uint32)
    fr.eval(spin(x, 1, grid=1))
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for turns in (1 << bits for bits in range(16, 32)):
        (y,) = spin(x, turns, grid=1)
        start = time.monotonic()
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            fr.eval(y)
            time.sleep(100)
        except KeyboardInterrupt:
            interrupted = time.monotonic() - start
        was_waiting = fr.explain(y) == "0 kernels\n"
        fr.eval(y)
        if was_waiting and time.monotonic() - start > 3 * interrupted:
            return print("interrupted")
        assert interrupted < 20


def test_a_custom_kernels_long_loop_over_a_small_array():
    assert run_apart(interrupt_a_loop) == "interrupted\n"
