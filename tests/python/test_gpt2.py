"""examples/gpt2.py on a tiny random model, against NumPy. examples/check_gpt2.py has a real one."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import scipy.special
from support import cpu_or_full

import ferrule as fr

GPT2 = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "gpt2.py"))["GPT2"]
LAYERS, HEADS, WIDTH, WORDS, LONGEST = 2, 3, 24, 50, 200
LINEARS = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
pytestmark = cpu_or_full


@pytest.fixture(scope="module")
def weights():
    shapes = {"wte.weight": (WORDS, WIDTH), "wpe.weight": (LONGEST, WIDTH)}
    for norm in ["ln_f", *(f"h.{i}.ln_{j}" for i in range(LAYERS) for j in (1, 2))]:
        shapes[f"{norm}.weight"] = shapes[f"{norm}.bias"] = (WIDTH,)
    for i in range(LAYERS):
        for name, (rows, columns) in LINEARS.items():
            shapes[f"h.{i}.{name}.weight"] = (rows * WIDTH, columns * WIDTH)
            shapes[f"h.{i}.{name}.bias"] = (columns * WIDTH,)
    random = np.random.default_rng(0)
    return {name: np.float32(random.normal(0, 0.4, shape)) for name, shape in shapes.items()}


@pytest.fixture(scope="module")
def model(weights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpt2")
    config = {"model_type": "gpt2", "n_layer": LAYERS, "n_head": HEADS, "layer_norm_epsilon": 1e-5}
    (folder / "config.json").write_text(json.dumps(config))
    stored = {f"transformer.{name}": x for name, x in weights.items()}
    safetensors.numpy.save_file(stored, folder / "model.safetensors")
    return GPT2.load(folder)


def reference_logits(w, tokens):
    def linear(name, x):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    x = np.float64(w["wte.weight"][tokens]) + w["wpe.weight"][: len(tokens)]
    for layer in (f"h.{i}" for i in range(LAYERS)):
        projected = linear(f"{layer}.attn.c_attn", norm(f"{layer}.ln_1", x))
        q, k, v = projected.reshape(len(x), 3, HEADS, -1).transpose(1, 2, 0, 3)
        scores = np.where(np.tri(len(x)), q @ k.mT / np.sqrt(WIDTH / HEADS), -np.inf)
        mixed = (scipy.special.softmax(scores, -1) @ v).swapaxes(0, 1).reshape(x.shape)
        x = x + linear(f"{layer}.attn.c_proj", mixed)
        h = linear(f"{layer}.mlp.c_fc", norm(f"{layer}.ln_2", x))
        h *= (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3))) / 2
        x = x + linear(f"{layer}.mlp.c_proj", h)
    return norm("ln_f", x) @ w["wte.weight"].T


def test_logits_and_greedy_tokens(model, weights):
    tokens = [3, 1, 4, *model.generate([3, 1, 4], 30)]
    want = reference_logits(weights, tokens)
    np.testing.assert_allclose(np.asarray(model.logits(tokens)), want, atol=1e-4)
    assert tokens[3:] == list(want.argmax(-1)[2:-1])
    assert len(set(tokens)) > 5


def test_sampling_follows_its_seed(model):
    first, again, other = (list(model.generate([1], 20, 2.0, seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_the_cache_is_updated_in_place(model):
    settings = model.new_cache(LONGEST), fr.random.key(0), 0
    upcoming = fr.asarray([1]), fr.asarray([0])
    for _ in range(3):
        fr.reset_peak_memory()
        upcoming = model.step(*upcoming, *settings)
        fr.eval(*upcoming)
    stats = fr.stats()
    assert stats["bytes_peak"] - stats["bytes_in_use"] < LONGEST * WIDTH * 4
