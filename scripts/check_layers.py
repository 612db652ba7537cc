#!/usr/bin/env python3
"""Checks that every #include respects the layers.

A folder of src/ includes only from itself and from the folders before it. Everything else uses the
public headers alone, except for the tests that exist to look inside.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "base",
    "ir",
    "lang",
    "emit",
    "backend",
    "runtime",
    "graph",
    "schedule",
    "ops",
    "transform",
    "io",
]
CHECKED = ["include", "src", "cli", "bindings", "examples", "bench", "tests"]
INSIDERS = [("tests", kind) for kind in ("unit", "docs", "mock", "faults", "fuzz", "survival")]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def layer_of(root: Path, file: Path) -> str | None:
    """The folder of src/ that holds the file, if any does."""
    parts = Path(os.path.relpath(file, root)).parts
    return parts[1] if parts[0] == "src" else None


def faults_in(root: Path, file: Path) -> Iterator[str]:
    name = file.relative_to(root)
    own = layer_of(root, file)
    if own is not None and own not in LAYERS:
        yield f"{name}: src/{own} is not one of the layers"
        return
    allowed = LAYERS[: LAYERS.index(own) + 1] if own else []
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        match = INCLUDE.match(line)
        if not match:
            continue
        candidates = (folder / match[1] for folder in (file.parent, root / "src"))
        header = next((path for path in candidates if path.is_file()), None)
        layer = layer_of(root, header) if header else None
        if layer and layer not in allowed:
            yield f"{name}:{number}: may not include {match[1]}"


def main() -> int:
    root = Path(__file__).resolve().parent.parent
    faults = [
        fault
        for folder in CHECKED
        for file in sorted((root / folder).rglob("*"))
        if file.suffix in (".c", ".h", ".inc") and file.relative_to(root).parts[:2] not in INSIDERS
        for fault in faults_in(root, file)
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
