"""vmap: a function of one example, on a batch."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from . import _core
from ._core import Array
from ._errors import ArgumentError, AxisError, DTypeError, ShapeError
from ._tracing import check_callable, names_for
from ._trees import Tree, as_leaf


def _as_axis(axis: Any, name: str) -> int | None:
    try:
        return None if axis is None else operator.index(axis)
    except TypeError:
        raise DTypeError(f"vmap: {name} has a {type(axis).__name__}, not an axis or None") from None


def _example_of(x: Array, axis: int) -> Array:
    if not -x.ndim <= axis < x.ndim:
        raise AxisError(f"vmap: axis {axis} is out of range for an argument of shape {x.shape}")
    shape = list(x.shape)
    del shape[axis]
    return _core.placeholder(shape, x.dtype, x.device)


def _batch_size(arrays: list[Array], axes: list[int]) -> int:
    sizes = sorted({x.shape[axis] for x, axis in zip(arrays, axes, strict=True)})
    if not sizes:
        raise ArgumentError("vmap: no argument is mapped")
    if len(sizes) > 1:
        raise ShapeError(f"vmap: the mapped axes must have one extent, but have {sizes}")
    return sizes[0]


def vmap(f: Callable[..., Any], /, in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """A function that gives what stacking f's results for each example would, in one pass.

    `in_axes` says along which axis of each positional argument the examples lie, or None if they
    all share it. It is one such for all, or a tuple with one for each, down through containers.
    Keyword arguments are mapped along axis 0. `out_axes` says the same of the result.
    """
    check_callable("vmap", f)

    @functools.wraps(f)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        given = Tree((args, kwargs))
        device = given.device
        batches: dict[int, Array] = {}
        axes: list[int] = []
        for place, item in enumerate(given.spread((in_axes, 0), "vmap: in_axes")):
            axis = _as_axis(item, "in_axes")
            x = None if axis is None else as_leaf(given.leaves[place], "vmap: an argument", device)
            if axis is not None and x is not None:
                batches[place] = x
                axes.append(axis)
        arrays = list(batches.values())
        inputs = list(map(_example_of, arrays, axes))
        size = _batch_size(arrays, axes)

        examples = dict(zip(batches, names_for(inputs), strict=True))
        args, kwargs = given.with_leaves(examples.get(i, x) for i, x in enumerate(given.leaves))
        result = Tree(f(*args, **kwargs)).convert("vmap: the result", arrays[0].device)
        wanted = zip(result.leaves, result.spread(out_axes, "vmap: out_axes"), strict=True)
        output_axes = tuple(_as_axis(axis, "out_axes") for x, axis in wanted if x is not None)
        function = _core.function(inputs, result.arrays, None)
        function = _core.vmap_of(function, size, tuple(axes), output_axes)
        return result.with_arrays(_core.apply(function, arrays))

    return mapped
