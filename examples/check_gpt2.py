#!/usr/bin/env python3
"""Compares gpt2.py's logits, and the text that it prints, with those of `transformers`."""

import argparse
import subprocess
import sys
from pathlib import Path

import gpt2
import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import ferrule as fr

TOLERANCE = 1e-3
TOKENS = 48
PROMPTS = ["The best way to learn a language is", "Déjà vu, or 既視感, means"]


def check(name: str, prompt: str, dtype: str) -> bool:
    folder = gpt2.folder_of(name)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    theirs = AutoModelForCausalLM.from_pretrained(folder, dtype=getattr(torch, dtype))
    with torch.no_grad():
        start = tokenizer(prompt, return_tensors="pt")
        tokens = theirs.generate(**start, max_new_tokens=TOKENS, do_sample=False)
        logits = theirs(tokens).logits[0].numpy()
    ours = gpt2.GPT2.load(folder, getattr(fr, dtype))
    error = np.abs(np.asarray(ours.logits(tokens[0].tolist())) - logits).max()

    program = Path(__file__).with_name("gpt2.py")
    options = [f"--model={name}", f"--tokens={TOKENS}", f"--dtype={dtype}"]
    command = [sys.executable, str(program), *options, prompt]
    text = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    expected = tokenizer.decode(tokens[0], skip_special_tokens=True)
    is_same = text == f"{expected}\n"
    print(f"{name}: logits within {error:.1e}; the text is {'' if is_same else 'NOT '}the same")
    return bool(error <= TOLERANCE) and is_same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["distilbert/distilgpt2"])
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    options = parser.parse_args()
    results = [check(name, prompt, options.dtype) for name in options.models for prompt in PROMPTS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
