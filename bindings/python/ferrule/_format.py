"""Arrays as text."""

from __future__ import annotations

import math
import struct
from typing import Any

from . import _core
from ._core import Array
from ._dtypes import DType
from ._errors import PlaceholderError

_LINE_WIDTH = 80
# An array of more elements shows only this many from each end of each axis, or fewer.
_MOST_SHOWN = 1000
_EDGE = 3


def _rounds_to(number: float, dtype: DType, value: float) -> bool:
    if dtype.name == "bfloat16":
        return abs(number - value) < math.ulp(value) * 2**44
    code = "e" if dtype.name == "float16" else "f"
    try:
        return bool(struct.unpack(code, struct.pack(code, number))[0] == value)
    except OverflowError:
        return False


def _real_text(value: float, dtype: DType) -> str:
    """The fewest digits that tell the value from its neighbours in its type."""
    if dtype.name != "float64" and math.isfinite(value):
        candidates = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        value = next((near for near in candidates if _rounds_to(near, dtype, value)), value)
    return repr(value)


def _element_text(value: Any, part: DType) -> str:
    if isinstance(value, complex):
        imaginary = _real_text(value.imag, part)
        return f"{_real_text(value.real, part)}{'' if imaginary[0] == '-' else '+'}{imaginary}j"
    return _real_text(value, part) if isinstance(value, float) else repr(value)


def _ends(x: Array, edge: int) -> Any:
    """Nested lists of the elements at the ends of each axis, with Ellipsis for the rest."""
    extent = len(x)
    if extent <= 2 * edge:
        return x.tolist() if x.ndim == 1 else [_ends(x[i], edge) for i in range(extent)]
    if x.ndim == 1:
        return [*x[:edge].tolist(), ..., *x[-edge:].tolist()]
    return [... if i == edge else _ends(x[i], edge) for i in (*range(edge + 1), *range(-edge, 0))]


def _shown(x: Array) -> Any:
    if x.size <= _MOST_SHOWN:
        return x.tolist()
    for edge in (_EDGE, 1):
        if math.prod(min(extent, 2 * edge) for extent in x.shape) <= 2 * _MOST_SHOWN:
            # Computed whole, or else each piece would need a kernel; but not a huge broadcast.
            if x.size * x.dtype.itemsize <= x.device.info()["memory_bytes"] // 16:
                _core.eval(x)
            return _ends(x, edge)
    return [...]


def _texts(items: Any, part: DType, widths: list[int]) -> Any:
    if isinstance(items, list):
        return [item if item is ... else _texts(item, part, widths) for item in items]
    text = _element_text(items, part)
    widths.append(len(text))
    return text


def _lay_out(items: Any, rank: int, width: int, indent: int) -> str:
    if not isinstance(items, list):
        return "..." if items is ... else str(items).rjust(width)
    parts = [_lay_out(item, rank - 1, width, indent + 1) for item in items]
    margin = " " * (indent + 1)
    if rank > 1:
        return "[" + ("," + "\n" * min(rank - 1, 2) + margin).join(parts) + "]"
    count = max(1, (_LINE_WIDTH - indent) // (width + 2))
    lines = (", ".join(parts[at : at + count]) for at in range(0, len(parts), count))
    return "[" + f",\n{margin}".join(lines) + "]"


def values_text(x: Array, indent: int = 0) -> str:
    if x.size == 0:
        return "[]"
    widths = [0]
    try:
        texts = _texts(_shown(x), _core.dtype_info(x.dtype)[0], widths)
    except PlaceholderError:
        return f"<no value yet, of shape {x.shape}>"
    return _lay_out(texts, x.ndim, max(widths), indent)


def array_text(x: Array) -> str:
    facts = [values_text(x, len("Array("))]
    if x.size > _MOST_SHOWN or (x.size == 0 and x.ndim > 1):
        facts.append(f"shape={x.shape}")
    facts.append(f"dtype={x.dtype.name}")
    if x.device.name != "cpu":
        facts.append(f"device={x.device.name!r}")
    return f"Array({', '.join(facts)})"
