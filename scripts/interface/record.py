#!/usr/bin/env python3
"""Compares the C interface and the Python package with the records of what has been released.

It fails for whatever has gone or changed, and for whatever is new and not recorded yet. The
package must be importable. Offsets and sizes are those of 64-bit Linux.
"""

import argparse
import importlib
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

import facts
import headers

Facts = dict[str, str]


def number_in(fact: str) -> int:
    """A struct's size or a field's offset."""
    return int(fact.removesuffix(" bytes").split()[-1])


def has_grown(name: str, old: Facts, new: Facts) -> bool:
    """Only a struct that states its size may."""
    return f"{name}.struct_size" in old and number_in(new[name]) > number_in(old[name])


def takes_more(old: str, new: str) -> bool:
    """Whether a Python signature takes every call that the old one did."""

    def parameters(signature: str) -> list[str]:
        return [x for x in signature[1:-1].split(", ") if x]

    def by_position(signature: str) -> list[str]:
        named = itertools.takewhile(lambda x: x != "*" and x[:2] != "**", parameters(signature))
        return list(named)

    if not (old.startswith("(") and new.startswith("(")):
        return False
    before, after = set(parameters(old)), set(parameters(new))
    return (
        by_position(new)[: len(by_position(old))] == by_position(old)
        and before <= after
        and all("=" in x or x.startswith("*") for x in after - before)
    )


def breaks(old: Facts, new: Facts) -> Iterator[str]:
    for name, fact in old.items():
        if name not in new:
            yield f"{name} has gone"
        elif (
            fact != new[name] and not has_grown(name, old, new) and not takes_more(fact, new[name])
        ):
            yield f"{name} was {fact}, and is {new[name]}"
    for name in new.keys() - old.keys():
        struct = old.get(name.partition(".")[0], "")
        # Older programs leave anything there, and their struct_size covers it.
        if struct.endswith(" bytes") and number_in(new[name]) < number_in(struct):
            yield f"{name} lies within the {struct} that its struct had"


def compare(path: Path, new: Facts, may_add: bool) -> list[str]:
    old = dict(line.split(": ", 1) for line in path.read_text().splitlines())
    problems = list(breaks(old, new))
    if may_add and not problems:
        path.write_text("".join(f"{name}: {fact}\n" for name, fact in new.items()))
    elif not problems:
        problems = [
            f"{x} is not recorded: run this with --add" for x in new if new[x] != old.get(x)
        ]
    return [f"{path.name}: {problem}" for problem in problems]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--add", action="store_true", help="record what is new, if nothing broke")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[2], help="a checkout")
    options = parser.parse_args()
    records = options.root / "tests/interface"
    c = facts.of_c(headers.read(options.root.resolve() / "include"))
    python = facts.of_python(importlib.import_module("ferrule"))
    problems = compare(records / "c.txt", dict(c), options.add)
    problems += compare(records / "python.txt", dict(python), options.add)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
