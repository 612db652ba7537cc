#!/usr/bin/env python3
"""Writes what derives from the public headers: Rust's and Julia's raw declarations, and the C
reference."""

import argparse
import sys
from pathlib import Path

import headers
import julia
import reference
import rust

NOTICE = "Generated from the headers by scripts/interface/generate.py. Do not edit."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if any is stale")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[2], help="a checkout")
    options = parser.parse_args()
    include = options.root.resolve() / "include"
    interface = headers.read(include)
    generated = {
        "bindings/rust/src/raw.rs": rust.lines(interface, NOTICE),
        "bindings/julia/src/raw.jl": julia.lines(interface, NOTICE),
        "docs/reference.md": reference.lines(include, NOTICE),
    }
    status = 0
    for name, lines in generated.items():
        path, text = options.root / name, "\n".join(lines).rstrip() + "\n"
        if path.exists() and path.read_text() == text:
            continue
        if options.check:
            print(f"{name} differs from the headers: run {sys.argv[0]}", file=sys.stderr)
            status = 1
        else:
            path.write_text(text)
    return status


if __name__ == "__main__":
    sys.exit(main())
