"""compile. The reference is the same function without it, bit for bit."""

import collections
import dataclasses
import gc
import inspect
import threading
import types
import weakref

import numpy as np
import pytest
from support import DEVICE, IS_CPU, assert_same, cpu_or_full

import ferrule as fr

Pair = collections.namedtuple("Pair", "first second")


def numbers(*shape, seed=0):
    return fr.asarray(np.random.default_rng(seed).standard_normal(shape, dtype=np.float32))


def assert_identical(got, want):
    assert type(got) is type(want)
    if isinstance(want, fr.Array):
        assert (got.dtype, got.shape, got.device) == (want.dtype, want.shape, want.device)
        assert np.asarray(got).tobytes() == np.asarray(want).tobytes()
    elif isinstance(want, dict):
        assert_identical(list(got.items()), list(want.items()))
    elif isinstance(want, (tuple, list)):
        for pair in zip(got, want, strict=True):
            assert_identical(*pair)
    else:
        assert got == want


def counted(f):
    """f compiled, and a list that gets an item each time that f runs."""
    runs = []
    return fr.compile(lambda *args, **kwargs: runs.append(None) or f(*args, **kwargs)), runs


def softmax(x):
    e = fr.exp(x - fr.max(x, axis=-1, keepdims=True))
    return e / fr.sum(e, axis=-1, keepdims=True)


PROGRAMS = {
    "softmax": softmax,
    "column_sums": lambda x: fr.sum(x * x, axis=0),
    "product": lambda x: fr.tanh(x @ x.T),
    "scan_and_sort": lambda x: (fr.cumulative_sum(x, axis=1), fr.sort(x)),
    "gather": lambda x: fr.take_along_axis(x, fr.argsort(x)),
    "views": lambda x: (x.T, x[1:, ::-2], x[2], fr.reshape(x.T, (-1,)), (x + 1)[3]),
    "broadcasts": lambda x: fr.broadcast_to(x[0] * 2, (4, x.shape[1])),
    "reshaped_broadcast": lambda x: fr.reshape(fr.broadcast_to(x[0] * 2, (4, x.shape[1])), (-1,)),
    "made_inside": lambda x: (x * fr.arange(x.shape[1]), fr.zeros(3), fr.arange(5), fr.eye(2) + 1),
    "rows": lambda x: fr.stack([row * i for i, row in enumerate(x)]),
    "empty": lambda x: (x[:0] + 1, fr.sum(x[:0], axis=0)),
    "complex": lambda x: fr.fft.rfft(x) * 1j,
    "named_tuple": lambda x: fr.linalg.slogdet(x[:, :6]),
}


@pytest.mark.parametrize(
    "name",
    [n if n == "softmax" else pytest.param(n, marks=cpu_or_full) for n in PROGRAMS],
)
def test_programs_on_any_layout(name):
    f = PROGRAMS[name]
    compiled, runs = counted(f)
    wide, tall = numbers(9, 50), numbers(37, 6)
    layouts = [numbers(6, 37), numbers(6, 37, seed=1), wide[:6, :37], wide[2:8, 4:41]]
    if IS_CPU:
        layouts += [
            wide[1:7, 3:40],
            wide[6:0:-1, :37],
            tall.T,
            fr.broadcast_to(wide[0, :37], (6, 37)),
        ]
    for x in layouts * 2:
        want = f(x)
        fr.eval(want)
        assert_identical(compiled(x), want)
    assert len(runs) == 1


def test_a_call_plans_nothing_and_launches_what_f_would():
    compiled, x = fr.compile(softmax), numbers(6, 37)
    fr.eval(compiled(x))
    before = fr.stats()
    fr.eval([compiled(x) for _ in range(10)])
    after = fr.stats()
    assert after["kernels_launched"] - before["kernels_launched"] == 10
    for name in ("plans_built", "live_handles", "bytes_in_use"):
        assert after[name] == before[name]


@cpu_or_full
def test_nested_arguments_and_results():
    def f(tree, *rest, scale, label="none"):
        total = tree["a"][0] + tree["a"][1].first * scale + tree[1, 2] + rest[0][0]
        return {"total": total, label: [Pair(total, 3), (), None, tree["a"][1].second]}

    compiled, runs = counted(f)
    for seed in range(3):
        a, b, c, d = (numbers(5, seed=seed + i) for i in range(4))
        arguments = ({"a": [a, Pair(b, "text")], (1, 2): c}, [d])
        assert_identical(compiled(*arguments, scale=2.0), f(*arguments, scale=2.0))
    assert len(runs) == 1
    assert_identical(compiled(*arguments, scale=a, label="x"), f(*arguments, scale=a, label="x"))
    assert_identical(fr.compile(lambda: [1, "two"])(), [1, "two"])


def test_a_thousand_arrays():
    arrays = [numbers(2, seed=i) for i in range(1000)]
    compiled = fr.compile(lambda xs: [x[::-1] for x in xs])
    for _ in range(2):
        assert_identical(compiled(arrays), [x[::-1] for x in arrays])


def test_constants_that_are_equal_but_differ():
    compiled, runs = counted(lambda c: repr(c))
    nan = float("nan")
    constants = [1, 1.0, True, 0.0, -0.0, 0j, -0j, "1", b"1", None, 2**70, nan, (1,), (1.0,), [1]]
    constants += [np.float32(0), -np.float32(0), np.float64(0), fr.int32, fr.int64, slice(1, 2)]
    for _ in range(2):
        assert [compiled(c) for c in constants] == list(map(repr, constants))
    compiled(float("nan")), compiled(int("1" + "0" * 70, 2)), compiled(slice(1, 2))
    assert len(runs) == len(constants)


def test_new_shapes_types_and_devices_trace_again():
    compiled, runs = counted(lambda x: x[::-1])
    arrays = [fr.arange(4), fr.arange(5), fr.arange(4.0), fr.reshape(fr.arange(4), (4, 1))]
    if not IS_CPU:
        arrays.append(fr.arange(4, device="cpu"))
    for x in arrays * 2:
        assert_identical(compiled(x), x[::-1])
    assert len(runs) == len(arrays)
    ones = fr.compile(lambda: fr.ones(2))
    assert ones().device is DEVICE
    with fr.Stream("cpu"):
        assert ones().device is fr.Device("cpu")


def test_the_cache_is_bounded_and_keeps_what_is_used():
    compiled, runs = counted(lambda x, n: x)
    x = numbers(3)
    handles = fr.stats()["live_handles"]
    for n in range(500):
        compiled(x, n), compiled(x, "often")
    assert len(runs) == 501
    assert fr.stats()["live_handles"] - handles <= 64
    del compiled
    assert fr.stats()["live_handles"] <= handles


def test_methods_keep_no_instance_alive():
    @dataclasses.dataclass
    class Layer:
        weight: fr.Array

        @fr.compile
        def apply(self, x):
            """Scale."""
            return x * self.weight

    assert (Layer.apply.__name__, Layer.apply.__doc__) == ("apply", "Scale.")
    assert list(inspect.signature(Layer.apply).parameters) == ["self", "x"]
    x = numbers(5)
    in_use = fr.stats()["bytes_in_use"]
    for seed in range(5):
        layer = Layer(numbers(5, seed=seed))
        for _ in range(2):
            assert_identical(layer.apply(x), x * layer.weight)
        reference = weakref.ref(layer)
        del layer
        assert reference() is None
    assert fr.stats()["bytes_in_use"] <= in_use


def test_inputs_and_outputs_are_not_kept():
    compiled = fr.compile(lambda x: (x + 1, x[1:]))
    gc.collect()
    in_use = fr.stats()["bytes_in_use"]
    for _ in range(2):
        fr.eval(compiled(numbers(1000)))
        assert fr.stats()["bytes_in_use"] == in_use


@cpu_or_full
def test_captured_arrays_are_computed_once():
    table = fr.reshape(fr.sort(numbers(6)), (2, 3))
    compiled, x = fr.compile(lambda x: x + table.T), numbers(3, 2)
    want = np.asarray(x) + np.sort(np.asarray(numbers(6))).reshape(2, 3).T
    assert_same(compiled(x), want)
    launched = fr.stats()["kernels_launched"]
    table += 1
    assert_same(compiled(x), want)
    assert fr.stats()["kernels_launched"] == launched + 1


def test_the_same_array_twice_and_inputs_as_outputs():
    def f(x, y):
        total = x + y
        return x, total, total, x is y

    compiled, x, y = fr.compile(f), numbers(5), numbers(5, seed=1)
    for arguments in [(x, x), (x, y), (y, y), (x, fr.asarray(x, copy=True))]:
        got = compiled(*arguments)
        assert_identical(got, f(*arguments))
        assert got[0] is arguments[0]
        assert got[1] is got[2]


def test_pending_inputs():
    compiled = fr.compile(lambda x: x * 2 + 1)
    x = fr.zeros(5)
    for _ in range(5):
        x = compiled(x + 1)
    assert x.tolist() == [93] * 5


@cpu_or_full
def test_a_huge_pending_input_is_never_stored():
    v = fr.asarray(np.ones(3000, np.float32))
    fr.reset_peak_memory()
    total = fr.compile(fr.sum)(v[:, None] * v[None, :])
    assert float(total) == 9e6
    assert fr.stats()["bytes_peak"] < fr.stats()["bytes_in_use"] + 2**20


@cpu_or_full
def test_compiled_functions_nest():
    inner, inner_runs = counted(lambda x: x * 2)
    x = numbers(5)
    inner(x)

    @fr.compile
    def outer(x, y):
        return inner(x) + fr.compile(lambda z: z + y)(x) + inner(x[:1])

    for seed in range(2):
        y = numbers(5, seed=seed)
        assert_identical(outer(x, y), x * 2 + (x + y) + x[:1] * 2)
    assert len(inner_runs) == 2


@cpu_or_full
def test_a_long_chain_does_not_start_while_it_is_traced():
    def f(x):
        for _ in range(10_000):
            x = x + 1
        return x

    assert fr.compile(f)(fr.zeros(3)).tolist() == [10_000] * 3


READS = [float, bool, np.asarray, np.from_dlpack, fr.eval, fr.async_eval, fr.explain]
READS += [
    lambda x: fr.nonzero(x[None]),
    lambda x: x[x > 0],
    lambda x: fr.unique_values(fr.stack([x, x])),
]


@pytest.mark.parametrize("read", READS)
def test_reading_a_placeholder_says_why_not(read):
    with pytest.raises(fr.Error, match="depends on a placeholder"):
        fr.compile(lambda x: read(x[0] + 1))(numbers(2))


def test_exceptions_and_leaks():
    leaked = []

    @fr.compile
    def f(x, fails):
        x += 1
        leaked.append(x)
        assert repr(x).startswith("Array(<no value yet, of shape (5,)>")
        if fails:
            raise KeyError("from f")
        return x * 1

    x = fr.zeros(5)
    for _ in range(2):
        with pytest.raises(KeyError, match="from f"):
            f(x, True)
    assert f(x, False).tolist() == [1] * 5
    for array in (leaked[0], leaked[2] + x, fr.compile(lambda y: y + leaked[0])(x)):
        with pytest.raises(fr.PlaceholderError):
            array.tolist()


def test_what_cannot_be_a_constant():
    identity, endless = fr.compile(lambda x: x), []
    endless.append(endless)
    for argument in (np.zeros(2), {1}, collections.OrderedDict(), bytearray(1)):
        with pytest.raises(fr.DTypeError, match=f"an argument is a {type(argument).__name__}"):
            identity(argument)
    with pytest.raises(fr.DTypeError, match="a result is a deque"):
        fr.compile(collections.deque)()
    with pytest.raises(fr.DTypeError, match="a result is a SimpleNamespace that holds arrays"):
        fr.compile(lambda x: types.SimpleNamespace(x=x))(numbers(2))
    with pytest.raises(fr.ArgumentError, match="contain themselves"):
        identity(endless)
    with pytest.raises(fr.DTypeError, match="expected a function"):
        fr.compile(3)
    if not IS_CPU:
        with pytest.raises(fr.ArgumentError, match="one device"):
            identity([numbers(2), fr.ones(2, device="cpu")])


def test_late_errors_reach_only_what_depends_on_them():
    compiled, x = fr.compile(lambda x, i: (fr.take(x, i), x + 1)), numbers(5)
    for index in (1, 7, 2):
        picked, other = compiled(x, fr.asarray(np.array([index])))
        assert_identical(other, x + 1)
        if index < 5:
            assert_identical(picked, x[index : index + 1])
            continue
        with pytest.raises(fr.IndexingError, match=r"take: .*index 7"):
            picked.tolist()
        with pytest.raises(fr.IndexingError, match=r"take: .*index 7"):
            fr.compile(fr.negative)(picked)


def test_out_of_memory_leaves_the_results_pending():
    compiled, x = fr.compile(lambda x: x + 1), fr.asarray(np.zeros(2**18, np.float32))
    fr.eval(compiled(x))
    fr.trim_memory()
    fr.set_memory_limit(2**20)
    try:
        result = compiled(x)
        with pytest.raises(fr.OutOfMemoryError):
            fr.eval(result)
    finally:
        fr.set_memory_limit(None)
    assert_same(result, np.ones(2**18, np.float32))


@cpu_or_full
def test_an_argument_is_updated_in_place():
    @fr.compile
    def step(state, position, row):
        state["cache"][position] = row
        return state["cache"][0] * 1

    want = np.zeros((256, 256), np.float32)
    state = {"cache": fr.asarray(want)}
    for i in range(4):
        earlier, earlier_want = state["cache"][:, :2] if i == 2 else None, want[:, :2].copy()
        row = numbers(256, seed=i)
        want[i] = np.asarray(row)
        fr.reset_peak_memory()
        in_use = fr.stats()["bytes_in_use"]
        assert_same(step(state, fr.asarray(np.array(i)), row), want[0])
        has_copied = fr.stats()["bytes_peak"] >= in_use + want.nbytes
        assert has_copied == (earlier is not None)
        assert_same(state["cache"], want)
        if earlier is not None:
            assert_same(earlier, earlier_want)


@cpu_or_full
def test_updates_are_as_without_compile():
    def f(x, y):
        before = fr.asarray(x, copy=True)
        x[0] = 5
        y += x
        return before, x

    def outcome(function, is_same):
        x = numbers(5)
        y = x if is_same else numbers(5, seed=1)
        return function(x, y), x, y

    compiled = fr.compile(f)
    for is_same in (False, True, False, True):
        assert_identical(outcome(compiled, is_same), outcome(f, is_same))


def test_other_streams():
    compiled, x = fr.compile(lambda x: x * 2 + 1), numbers(5)
    want = np.asarray(x)
    for stream in [fr.Stream(), fr.Stream(), DEVICE.default_stream] * 3:
        with stream:
            x = compiled(x)
        want = want * 2 + 1
    assert_same(x, want)


def test_threads_share_a_function_and_its_arguments():
    shared, failures = fr.zeros(3, dtype=fr.int32), []

    @fr.compile
    def add(x, amount):
        return x + amount

    @fr.compile
    def increment(x):
        x += 1

    def work(n):
        try:
            for i in range(200):
                assert int(add(fr.asarray(np.int32(i)), n + i % 80)) == i + n + i % 80
                fr.async_eval(add(shared, 0), shared)
                if n == 0:
                    increment(shared)
        except Exception as error:
            failures.append(error)

    threads = [threading.Thread(target=work, args=(n,)) for n in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not failures
    assert shared.tolist() == [200] * 3


def test_a_host_that_never_waits_uses_bounded_memory():
    compiled, x = fr.compile(lambda x: x * 2 + 1), numbers(1000)
    fr.trim_memory()
    for _ in range(10_000):
        y = compiled(x)
    stats = fr.stats()
    fr.eval(y)
    assert stats["bytes_cached"] <= 4 * 4096
