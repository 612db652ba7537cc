"""The kernel language's functions for work-items, groups, subgroups and atomics."""

import numpy as np
import pytest
from kernel_cases import C_NAMES, check, each_dtype, launch
from support import DEVICE, cpu_or_full


@cpu_or_full
@pytest.mark.parametrize(
    ("grid", "group"), [((4, 6, 2), (2, 3, 1)), ((5, 3), (2, 2)), ((6,), (3,))]
)
def test_work_items(grid, group):
    source = """
        #define ASK(d) *out++ = get_global_id(d), *out++ = get_local_id(d), \\
            *out++ = get_group_id(d), *out++ = get_global_offset(d), \\
            *out++ = get_global_size(d), *out++ = get_local_size(d), \\
            *out++ = get_num_groups(d), *out++ = get_work_dim()
        kernel void ask(global ulong *out, uint zero) {
            out += 80 * get_global_linear_id();
            ASK(0), ASK(1), ASK(2), ASK(3), ASK(-1);
            for (uint d = zero; d < 5; d++) ASK(d);
        }"""
    count = int(np.prod(grid))
    (out,) = launch(source, np.zeros((count, 2, 5, 8), np.uint64), 0, grid=grid, group=group)
    sizes, shape = (np.array([*extents, 1, 1, 1, 1][:5]) for extents in (grid, group))
    ids = np.transpose(np.unravel_index(np.arange(count), sizes, order="F"))
    answers = ids, ids % shape, ids // shape, 0, sizes, shape, -(-sizes // shape), len(grid)
    want = np.stack(np.broadcast_arrays(*answers), axis=-1)
    np.testing.assert_array_equal(out, np.stack([want, want], axis=1))


def check_subgroups(dtype, group):
    rng = np.random.default_rng(group)
    x = rng.integers(0 if dtype[0] == "u" else -3, 4, 2 * group).astype(dtype)
    item = np.arange(len(x)) % group
    starts = np.flatnonzero(item % 32 == 0)
    lane, size = item % 32, np.minimum(32, group - item // 32 * 32)
    is_float = x.dtype.kind == "f"
    least, greatest = (-np.inf, np.inf) if is_float else (np.iinfo(dtype).min, np.iinfo(dtype).max)

    def in_each(function):
        return np.concatenate([function(part) for part in np.split(x, starts[1:])]).astype(dtype)

    def taken(source):
        exists = (source >= 0) & (source < size)
        return np.where(exists, x[np.arange(len(x)) + np.where(exists, source - lane, 0)], 0)

    queries = {
        "get_sub_group_size()": size,
        "get_max_sub_group_size()": 32,
        "get_num_sub_groups()": -(-group // 32),
        "get_sub_group_id()": item // 32,
        "get_sub_group_local_id()": lane,
        "sub_group_any(x == 3)": in_each(lambda v: np.full(len(v), (v == 3).any())),
        "sub_group_all(x == 3 ? 0 : i + 1)": in_each(lambda v: np.full(len(v), (v != 3).all())),
    }
    cases = [(text, np.broadcast_to(want, x.shape), np.int32) for text, want in queries.items()]
    cases += [
        ("sub_group_broadcast(x, 0)", taken(0 * lane)),
        ("sub_group_shuffle(x, size - 1 - lane)", taken(size - 1 - lane)),
        ("intel_sub_group_shuffle(x, lane / 2)", taken(lane // 2)),
        ("(y = sub_group_shuffle_xor(x, 5), (lane ^ 5) < size ? y : 0)", taken(lane ^ 5)),
        ("(y = sub_group_shuffle_up(x, 2), lane >= 2 ? y : 0)", taken(lane - 2)),
        ("(y = sub_group_shuffle_down(x, 3), lane + 3 < size ? y : 0)", taken(lane + 3)),
        ("(shared[item] = x, sub_group_barrier(1), shared[item - lane / 2])", taken(-(-lane // 2))),
    ]
    collectives = []
    for name, op, identity in (
        ("add", np.add, 0),
        ("min", np.fmin, greatest),
        ("max", np.fmax, least),
    ):
        scanned = in_each(op.accumulate)
        collectives += [
            (f"sub_group_reduce_{name}(x)", scanned[np.arange(len(x)) - lane + size - 1]),
            (f"sub_group_scan_inclusive_{name}(x)", scanned),
            (f"sub_group_scan_exclusive_{name}(x)", np.where(lane, np.roll(scanned, 1), identity)),
        ]
    prelude = f"""local {C_NAMES[dtype]} shared[{group}]; {C_NAMES[dtype]} y;
        uint item = get_local_id(0), lane = get_sub_group_local_id();
        uint size = get_sub_group_size();"""
    check(cases, prelude, group=group, x=x)
    check(collectives, group=group, x=x)


@each_dtype(["float32", "int8", "uint32", "int64", "float64"])
def test_subgroups_of_each_type(dtype):
    check_subgroups(dtype, 64)


@cpu_or_full
@pytest.mark.parametrize("group", [1, 5, 33, 43])
def test_short_subgroups(group):
    check_subgroups("int32", group)


def test_a_subgroup_adds_in_a_fixed_order():
    x = np.random.default_rng(9).normal(size=43).astype(np.float32)
    sums = np.pad(x, (0, 21))
    while len(sums) > 2:
        sums = sums[::2] + sums[1::2]
    check([("sub_group_reduce_add(x)", np.repeat(sums, [32, 11]))], group=43, x=x)


ATOMICS = """
    #define APPLY(p) \\
        NAMED(add)(p, x), NAMED(sub)(p + 1, x), NAMED(min)(p + 2, x), NAMED(max)(p + 3, x), \\
        NAMED(and)(p + 4, x | 5), NAMED(or)(p + 5, x & ~5), NAMED(xor)(p + 6, x), \\
        NAMED(add)(p + 7, NAMED(xchg)(p + 8, x)), NAMED(inc)(p + 9), NAMED(dec)(p + 10); \\
        for (T seen = 0, old; (old = NAMED(cmpxchg)(p + 11, seen, seen + x)) != seen;) seen = old

    kernel void apply(global T *totals, global const T *values) {
        local T shared[12];
        int i = get_local_id(0);
        T x = values[get_global_id(0)];
        APPLY(totals);
        global T *own = totals + 12 * (1 + get_group_id(0));
        if (i < 12) shared[i] = own[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        APPLY(shared);
        mem_fence(CLK_LOCAL_MEM_FENCE), read_mem_fence(1), write_mem_fence(2);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (i < 12) own[i] = shared[i];
    }"""


@each_dtype(["int32", "uint32", "int64", "uint64"], everywhere=["int32"])
def test_integer_atomics(dtype):
    info = np.iinfo(dtype)
    if info.bits == 64 and not DEVICE.info()["has_atomics64"]:
        pytest.skip("needs 64-bit atomics")
    values = np.random.default_rng(10).integers(info.min, info.max, (4, 48), dtype)
    prefix = "atom_" if info.bits == 64 else "atomic_"
    source = f"typedef {C_NAMES[dtype]} T;\n#define NAMED(f) {prefix}##f\n{ATOMICS}"
    totals = np.full((5, 12), 7, dtype)
    (totals,) = launch(source, totals, values, grid=values.size, group=48)
    for got, x in zip(totals.tolist(), [values.ravel(), *values], strict=True):
        all_and, all_or = np.bitwise_and.reduce(x | 5), np.bitwise_or.reduce(x ^ x & 5)
        x, all_xor = x.tolist(), int(np.bitwise_xor.reduce(x))
        want = [7 + sum(x), 7 - sum(x), min(7, *x), max(7, *x), 7 & int(all_and), 7 | int(all_or)]
        want += [7 ^ all_xor, 14 + sum(x) - got[8], got[8], 7 + len(x), 7 - len(x), 7 + sum(x)]
        assert got[8] in x
        assert [n % 2**info.bits for n in got] == [n % 2**info.bits for n in want]


@each_dtype(["float32", "float64"], everywhere=["float32"])
def test_float_atomics(dtype):
    if dtype == "float64" and not DEVICE.info()["has_atomics64"]:
        pytest.skip("needs 64-bit atomics")
    source = (
        f"typedef {C_NAMES[dtype]} T;"
        + """
        kernel void apply(global T *out) {
            local T sum;
            if (get_local_id(0) == 0) atomic_xchg(&sum, 0.5f);
            work_group_barrier(CLK_LOCAL_MEM_FENCE);
            atom_add(&sum, get_local_id(0));
            atomic_sub(out, 0.25f);
            atomic_add(out + 1, atomic_xchg(out + 2, 1.5f));
            work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
            atomic_add(out + 3, atomic_load(&sum));
        }"""
    )
    (out,) = launch(source, np.zeros(4, dtype), grid=64, group=32)
    assert out.tolist() == [-16, 63 * 1.5, 1.5, 64 * 496.5]


@cpu_or_full
def test_atomics_of_opencl_2():
    source = """kernel void apply(global int *out) {
        local atomic_int cell[1];
        atomic_init(cell, 1);
        *out++ = atomic_load(cell);
        atomic_store(cell + get_local_id(0), 42);
        *out++ = atomic_fetch_add(cell, 3);
        *out++ = atomic_fetch_sub_explicit(cell, 5, memory_order_relaxed);
        *out++ = atomic_fetch_or_explicit(cell, 3, memory_order_acq_rel, memory_scope_device);
        *out++ = atomic_fetch_and(cell, 14);
        *out++ = atomic_fetch_xor(cell, 3);
        *out++ = atomic_fetch_min(cell, -4);
        *out++ = atomic_fetch_max(cell, 2);
        *out++ = atomic_exchange(cell, 8);
        int expected = 7;
        *out++ = atomic_compare_exchange_strong(cell, &expected, 9);
        *out++ = expected;
        *out++ = atomic_compare_exchange_weak_explicit(cell, &expected, 9, memory_order_seq_cst,
                                                       memory_order_acquire);
        atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_release, memory_scope_work_group);
        *out++ = atomic_load_explicit(cell, memory_order_relaxed);
    }"""
    (out,) = launch(source, np.zeros(13, np.int32), grid=1)
    assert out.tolist() == [1, 42, 45, 40, 43, 10, 9, -4, 2, 0, 8, 1, 9]


@cpu_or_full
def test_copies_by_a_group():
    source = """kernel void copy(global int3 *out, global const int3 *in) {
        local int3 shared[21];
        size_t first = 42 * get_group_id(0);
        prefetch(in + first, 42);
        event_t events[2];
        events[0] = async_work_group_copy(shared, in + first, 11, 0);
        events[1] = async_work_group_strided_copy(shared + 11, in + first + 11, 10, 3, 0);
        wait_group_events(2, events);
        event_t event = async_work_group_strided_copy(out + first, shared, 21, 2, 0);
        async_work_group_copy(out + first + 41, shared + 20, 1, event);
        wait_group_events(1, &event);
    }"""
    x = np.arange(2 * 42 * 4, dtype=np.int32).reshape(2, 42, 4)
    (out,) = launch(source, np.zeros_like(x), x, grid=(8, 2), group=(4, 2))
    want = np.zeros_like(x)
    want[:, ::2] = np.hstack([x[:, :11], x[:, 11:41:3]])
    want[:, 41] = want[:, 40]
    np.testing.assert_array_equal(out, want)
