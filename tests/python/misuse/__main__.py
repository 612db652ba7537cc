"""python -m misuse MODE ROUNDS [NAME...], in tests/python. Prints each fault, and then counts.

A round calls each target once; NAMEs pick those that start so. FERRULE_TEST_SEED changes the calls,
and FERRULE_TEST_TRACE=1 prints each before it is made.
"""

import faulthandler
import gc
import os
import sys
import tempfile
import threading
import warnings
from random import Random

import ferrule as fr

from . import calls, hostile, sound
from .allocations import allocations
from .calls import report
from .targets import find_targets

SEED = os.environ.get("FERRULE_TEST_SEED", "1")
# Elsewhere nearly every result would need a kernel of its own.
COMPUTES = fr.Device().name == "cpu"


def cover(targets, rounds):
    for target in targets:
        names = {parameter.name for parameter in target.parameters} - {"self", *sound.BY_NAME}
        if names or (target.owner and target.owner not in sound.INSTANCES):
            report(target, "coverage", f"sound.py has no value for {names or target.owner}")
        elif calls.can_work(target) and not any(calls.sound_cases(target)):
            report(target, "coverage", "no call with sound.py's values works")
    return len(targets)


def wrong(targets, rounds, stream="", shared=()):
    for number in range(rounds):
        for target in targets:
            if not stream:
                calls.expect_progress()
            case = f"round {number}{stream}"
            random = Random(f"{SEED} {target.name} {case}")
            if fault := calls.misuse(target, random, COMPUTES, shared):
                report(target, case, fault)
    return rounds * len(targets)


def shared_objects():
    kinds = (fr.Array, fr.Port, fr.Lease, fr.Kernel, fr.PinnedBuffer)
    return {kind: [make() for make in sound.INSTANCES[kind]] for kind in kinds}


def threads(targets, rounds):
    """Four threads misuse the same objects, and change places as often as Python lets them."""
    targets = [target for target in targets if target.name != "set_memory_limit"]
    sys.setswitchinterval(1e-6)
    for number in range(rounds):
        calls.expect_progress()
        shared = shared_objects()
        workers = [
            threading.Thread(target=wrong, args=(targets, 1, f" {number} of thread {i}", shared))
            for i in range(4)
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    return 4 * rounds * len(targets)


def collector(targets, rounds):
    """The collector runs whenever it can, and finalizers update and release what is in use."""
    shared, random = shared_objects(), Random(SEED)
    scene = hostile.Scene(random)
    scene.subjects += shared[fr.Array]

    class Cycle:
        def __init__(self):
            self.itself, self.stream = self, fr.Stream("cpu")
            self.loan = fr.asarray(bytearray(8), device="cpu", copy=False)

        def __del__(self):
            hostile.spoil(random.choice(scene.subjects))

    def leave_garbage(phase, _):
        if phase == "stop" and random.random() < 0.2:
            Cycle()

    thresholds = gc.get_threshold()
    gc.set_threshold(1, 1 << 30, 1 << 30)
    gc.callbacks.append(leave_garbage)
    count = wrong(targets, rounds, shared=shared)
    gc.callbacks.remove(leave_garbage)
    gc.set_threshold(*thresholds)
    return count


def census():
    """What a leak would raise: handles, memory, descriptors, references and living objects."""
    for _ in range(3):
        gc.collect()
        for device in (fr.Device(), fr.Device("cpu")):
            device.default_stream.synchronize()
    device = fr.Device()
    lasting = (device, device.default_stream, fr.float32, fr.int64, *sound.INSTANCES)
    return {
        "handles": fr.stats()["live_handles"],
        "descriptors": len(os.listdir("/proc/self/fd")),
        "meddlers": sum(isinstance(one, hostile.Meddler) for one in gc.get_objects()),
        **{f"references to {one!r}": sys.getrefcount(one) for one in lasting},
    }


def main(mode, rounds, *names):
    faulthandler.enable()
    warnings.simplefilter("ignore")
    targets = [one for one in find_targets() if one.name.startswith(names or "")]
    run = {one.__name__: one for one in (cover, wrong, threads, collector, allocations)}[mode]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        gc.freeze()
        count = run(targets, int(rounds))
        if run is allocations and sys.version_info < (3, 14):
            # CPython itself leaks the arguments of a function that it has no memory to enter.
            targets = [one for one in targets if not hasattr(one.function, "__code__")]
        # Caches are full now, so the same again must leave nothing more behind.
        before = census()
        count += run(targets, int(rounds))
        for name, after in census().items():
            if after != before[name]:
                print(f"fault: {name} went from {before[name]} to {after}")
    print(f"{count} calls")


main(*sys.argv[1:])
