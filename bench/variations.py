"""The main suite's programs on odd shapes, and its memory-bound ones in half precision."""

from dataclasses import replace

from workloads import SUITE as MAIN
from workloads import Inputs, Workload, adam_state, gpt2_state, shapes

_BY_NAME = {work.name: work for work in MAIN}

_ODD_INPUTS: dict[str, Inputs] = {
    "black_scholes": shapes([50_000_017] * 3, [3_000_017] * 3, 0.5, 2.0),
    "bias_gelu": shapes([(20011, 3001), 3001], [(2503, 3001), 3001]),
    "softmax": shapes([(60013, 1001)], [(7507, 1001)], -8, 8),
    "softmax_vocabulary": shapes([(1301, 50257)], [(163, 50257)], -8, 8),
    "layer_norm": shapes([(83, 997, 770), 770, 770], [(11, 997, 770), 770, 770]),
    "squared_error": shapes([(10007, 10009)] * 2, [(3571, 3581)] * 2),
    "standardise_columns": shapes([(2_000_003, 37)], [(250_007, 37)], 0, 4),
    "short_row_norm": shapes([(6_000_011, 13)], [(750_019, 13)]),
    "jacobi": shapes([(7001, 9003)], [(2477, 3185)]),
    "add_transposed": shapes([(7001, 9003), (9003, 7001)], [(1751, 2251), (2251, 1751)]),
    "running_sum": shapes([50_000_017], [6_000_011], 0, 1),
    "n_body": shapes([(12007, 2), 12007], [(1801, 2), 1801], 0, 1),
    "nearest_centre": shapes([(700_001, 11), (97, 11)], [(11_003, 11), (97, 11)]),
    "sort": shapes([10_000_019], [1_500_007]),
    "mlp": shapes([(250, 1001), (1001, 1001), 1001], [(125, 501), (501, 501), 501], -0.05, 0.05),
    "adam_40_tensors": adam_state([3 + 331 * (i % 9) ** 2 + i for i in range(40)]),
    "lorenz_10_steps": shapes([1001] * 3, [1001] * 3),
    "small_softmax": shapes([(17, 131)], [(17, 131)]),
    "gpt2_token": gpt2_state(positions=333),
}

_HALVED = ("bias_gelu", "softmax", "layer_norm", "short_row_norm", "jacobi", "add_transposed")
# A few roundings of each type.
_TOLERANCES = {"float16": 4 * 2**-10, "bfloat16": 4 * 2**-7}

SUITE: list[Workload] = [
    *(replace(_BY_NAME[name], name=f"{name}_odd", inputs=odd) for name, odd in _ODD_INPUTS.items()),
    *(
        replace(_BY_NAME[name], name=f"{name}_{dtype}", dtype=dtype, tolerance=tolerance)
        for dtype, tolerance in _TOLERANCES.items()
        for name in _HALVED
    ),
]
