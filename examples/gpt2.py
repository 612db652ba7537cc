#!/usr/bin/env python3
"""Continues a text with GPT-2. It needs `pip install tokenizers huggingface_hub`.

A token's whole step is one compiled function, which writes its keys and values into the cache in
place. The position is an array, so that one trace serves every step.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import ferrule as fr
from ferrule import nn

Array = fr.Array
Cache = list[tuple[Array, Array]]  # Each layer's keys and values: (heads, positions, width).

FILES = ["config.json", "model.safetensors", "tokenizer.json"]
DTYPES = ["float16", "bfloat16", "float32", "float64"]


class GPT2:
    def __init__(self, weights: dict[str, Array], layers: int, heads: int, eps: float) -> None:
        self.weights, self.layers, self.heads, self.eps = weights, layers, heads, eps
        self.longest, self.width = weights["wpe.weight"].shape
        self.dtype = weights["wpe.weight"].dtype
        self.step = fr.compile(self._step)

    @classmethod
    def load(cls, folder: Path, dtype: fr.DType = fr.float32) -> "GPT2":
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        if config.get("model_type") != "gpt2":
            raise ValueError(f"{folder} has a model of the type {config.get('model_type')!r}")
        stored = fr.load(folder / "model.safetensors")
        assert isinstance(stored, dict)
        weights = {
            name.removeprefix("transformer."): fr.astype(x, dtype)
            for name, x in stored.items()
            if not name.endswith((".attn.bias", ".attn.masked_bias"))  # Those are masks.
        }
        fr.eval(*weights.values())
        return cls(weights, config["n_layer"], config["n_head"], config["layer_norm_epsilon"])

    def new_cache(self, positions: int) -> Cache:
        shape = (self.heads, positions, self.width // self.heads)
        return [
            (fr.zeros(shape, dtype=self.dtype), fr.zeros(shape, dtype=self.dtype))
            for _ in range(self.layers)
        ]

    def _linear(self, name: str, x: Array) -> Array:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def _norm(self, name: str, x: Array) -> Array:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return nn.layer_norm(x, weight, bias, eps=self.eps)

    def _attend(self, name: str, x: Array, positions: Array, keys: Array, values: Array) -> Array:
        projected = fr.reshape(self._linear(f"{name}.c_attn", x), (len(x), 3, self.heads, -1))
        queries, new_keys, new_values = fr.unstack(fr.permute_dims(projected, (1, 2, 0, 3)))
        keys[:, positions] = new_keys
        values[:, positions] = new_values
        is_seen = fr.arange(keys.shape[1]) <= positions[:, None]
        mixed = nn.scaled_dot_product_attention(queries, keys, values, is_seen)
        return self._linear(f"{name}.c_proj", fr.reshape(fr.moveaxis(mixed, 0, 1), x.shape))

    def _features(self, tokens: Array, positions: Array, cache: Cache) -> Array:
        x = self.weights["wte.weight"][tokens] + self.weights["wpe.weight"][positions]
        for i, (keys, values) in enumerate(cache):
            x += self._attend(f"h.{i}.attn", self._norm(f"h.{i}.ln_1", x), positions, keys, values)
            hidden = self._linear(f"h.{i}.mlp.c_fc", self._norm(f"h.{i}.ln_2", x))
            x += self._linear(f"h.{i}.mlp.c_proj", nn.gelu(hidden, approximate=True))
        return x

    def _logits(self, features: Array) -> Array:
        return self._norm("ln_f", features) @ self.weights["wte.weight"].T

    def logits(self, tokens: Sequence[int]) -> Array:
        """For each position, the scores of the token that would come next."""
        cache = self.new_cache(len(tokens))
        return self._logits(self._features(fr.asarray(tokens), fr.arange(len(tokens)), cache))

    def _step(
        self, tokens: Array, positions: Array, cache: Cache, key: Array, temperature: float
    ) -> tuple[Array, Array]:
        """The next token and its position."""
        logits = self._logits(self._features(tokens, positions, cache)[-1:])
        if not temperature:
            return fr.argmax(logits, axis=-1), positions[-1:] + 1
        own_key = fr.random.fold_in(key, positions[-1])
        return fr.random.categorical(own_key, logits / temperature), positions[-1:] + 1

    def generate(
        self, prompt: Sequence[int], count: int, temperature: float = 0, seed: int = 0
    ) -> Iterator[int]:
        if not 0 < len(prompt) <= self.longest - count:
            raise ValueError(
                f"the prompt has {len(prompt)} tokens, and {count} are to follow; "
                f"the model takes from 1 to {self.longest} in all"
            )
        cache, key = self.new_cache(len(prompt) + count), fr.random.key(seed)
        tokens, positions = fr.asarray(prompt), fr.arange(len(prompt))
        tokens, positions = self.step(tokens, positions, cache, key, temperature)
        for left in reversed(range(count)):
            token = tokens
            if left:  # The device works on the next token while the host reads this one.
                tokens, positions = self.step(tokens, positions, cache, key, temperature)
            yield int(token[0])


def folder_of(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model)
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(model, allow_patterns=FILES))


def stream(options: argparse.Namespace) -> None:
    from tokenizers import Tokenizer
    from tokenizers.decoders import DecodeStream

    folder = folder_of(options.model)
    model = GPT2.load(folder, getattr(fr, options.dtype))
    tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
    end = tokenizer.token_to_id("<|endoftext|>")
    prompt = tokenizer.encode(options.prompt).ids or [end]
    decoder = DecodeStream(skip_special_tokens=True)  # A token may end in the middle of a letter.
    times = [time.perf_counter()]
    for token in model.generate(prompt, options.tokens, options.temperature, options.seed):
        piece = decoder.step(tokenizer, token) or ""
        print(options.prompt + piece if len(times) == 1 else piece, end="", flush=True)
        times.append(time.perf_counter())
        if token == end:
            break
    print()
    # The first two wait for their kernels to be compiled.
    timed = times[2:] if len(times) > 3 else times
    rate = (len(timed) - 1) / (timed[-1] - timed[0])
    print(f"{len(times) - 1} tokens on {fr.Device().name}: {rate:.1f} tokens/s", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompt", nargs="?", default="The best way to learn a language is")
    parser.add_argument(
        "--model",
        default="distilbert/distilgpt2",
        help=f"a name on the model hub, or a folder with {', '.join(FILES)}; default %(default)s",
    )
    parser.add_argument("--tokens", type=int, default=64, help="the most to add; default 64")
    parser.add_argument("--temperature", type=float, default=0, help="default 0: the likeliest")
    parser.add_argument("--seed", type=int, default=0, help="for a temperature above 0")
    parser.add_argument("--dtype", choices=DTYPES, default="float32")
    options = parser.parse_args()
    if options.tokens < 1 or not options.temperature >= 0:
        parser.error("--tokens must be positive, and --temperature not negative")
    try:
        stream(options)
    except ImportError as error:
        sys.exit(f"gpt2: {error}; run `pip install tokenizers huggingface_hub`")
    except (fr.Error, OSError, ValueError) as error:
        sys.exit(f"gpt2: {error}")


if __name__ == "__main__":
    main()
