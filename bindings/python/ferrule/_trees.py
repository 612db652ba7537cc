"""Trees: nested tuples, named tuples, lists and dicts, with anything else as a leaf.

Unlike compile's, these take an array that appears twice as two leaves, since each has its own
derivative or axis.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ._convert import asarray
from ._core import Array, Device
from ._creation import full_like, zeros_like
from ._dtypes import isdtype
from ._errors import ArgumentError, DTypeError, ShapeError


class Branch(NamedTuple):
    kind: type
    keys: tuple[object, ...] | None
    children: tuple[Branch | None, ...]  # None for a leaf.


def _is_branch(tree: object) -> bool:
    return type(tree) in (tuple, list, dict) or (
        isinstance(tree, tuple) and hasattr(tree, "_fields")
    )


def _layout_of(tree: Any, leaves: list[Any]) -> Branch | None:
    if not _is_branch(tree):
        leaves.append(tree)
        return None
    keys, items = (tuple(tree), tree.values()) if type(tree) is dict else (None, tree)
    return Branch(type(tree), keys, tuple(_layout_of(item, leaves) for item in items))


def _build(layout: Branch | None, leaves: Iterator[Any]) -> Any:
    if layout is None:
        return next(leaves)
    items = [_build(child, leaves) for child in layout.children]
    if layout.keys is not None:
        return dict(zip(layout.keys, items, strict=True))
    return items if layout.kind is list else tuple.__new__(layout.kind, items)


def _leaf_count(layout: Branch | None) -> int:
    return 1 if layout is None else sum(map(_leaf_count, layout.children))


def _describe(tree: object) -> str:
    if isinstance(tree, Branch):
        kind, keys, count = tree.kind, tree.keys, len(tree.children)
    elif isinstance(tree, (tuple, list, dict)):
        kind, keys, count = type(tree), tuple(tree) if isinstance(tree, dict) else None, len(tree)
    else:
        return "one value"
    return f"a dict of {list(keys)}" if keys is not None else f"a {kind.__name__} of {count}"


def _spread(layout: Branch | None, prefix: Any, where: str, is_whole: bool) -> list[Any]:
    """For each leaf of the layout, the leaf of `prefix` that stands at it or above it."""
    if not _is_branch(prefix) and (layout is None or prefix is None or not is_whole):
        return [prefix] * _leaf_count(layout)
    if layout is not None and _is_branch(prefix) and len(prefix) == len(layout.children):
        if layout.keys is None and type(prefix) is not dict:
            items = list(prefix)
        elif type(prefix) is dict and set(prefix) == set(layout.keys or ()):
            items = [prefix[key] for key in layout.keys or ()]
        else:
            items = None
        if items is not None:
            pairs = zip(layout.children, items, strict=True)
            return [leaf for child, item in pairs for leaf in _spread(child, item, where, is_whole)]
    raise ArgumentError(f"{where} has {_describe(prefix)} in place of {_describe(layout)}")


def _is_data(leaf: object) -> bool:
    return isinstance(leaf, (bool, int, float, complex)) or hasattr(type(leaf), "__array__")


class Tree:
    """A tree's arrays in order, and the means to put others in their places."""

    def __init__(self, tree: object) -> None:
        self.leaves: list[Any] = []
        try:
            self.layout = _layout_of(tree, self.leaves)
        except RecursionError:
            raise ArgumentError("a container is nested too deeply, or holds itself") from None

    @property
    def arrays(self) -> list[Array]:
        return [leaf for leaf in self.leaves if isinstance(leaf, Array)]

    @property
    def device(self) -> Device | None:
        return next((leaf.device for leaf in self.leaves if isinstance(leaf, Array)), None)

    def convert(self, where: str, device: Device | None) -> Tree:
        """Make an array of every leaf but None."""
        self.leaves = [as_leaf(leaf, where, device) for leaf in self.leaves]
        return self

    def refuse_hidden_arrays(self, where: str) -> Tree:
        """Arrays in other containers would stay placeholders."""
        for leaf in self.leaves:
            held = getattr(leaf, "__dict__", {}).values()
            is_container = isinstance(leaf, (tuple, list, dict, set))
            if is_container or any(isinstance(item, Array) for item in held):
                raise _refusal(leaf, where)
        return self

    def with_leaves(self, leaves: Iterable[Any]) -> Any:
        return _build(self.layout, iter(leaves))

    def with_arrays(self, arrays: Iterable[Array | None]) -> Any:
        others = iter(arrays)
        return self.with_leaves(next(others) if isinstance(x, Array) else x for x in self.leaves)

    def spread(self, prefix: object, where: str) -> list[Any]:
        """A value for each leaf, from a tree in which one may stand for a whole branch."""
        return _spread(self.layout, prefix, where, is_whole=False)

    def arrays_like(self, tree: object, where: str) -> list[Array]:
        """From a tree of the same layout, an array like each of this one's. None is zeros."""
        found = _spread(self.layout, tree, where, is_whole=True)
        pairs = zip(found, self.leaves, strict=True)
        return [_array_like(x, model, where) for x, model in pairs if isinstance(model, Array)]


def _refusal(leaf: object, where: str) -> DTypeError:
    return DTypeError(
        f"{where} has a {type(leaf).__name__}; it can have arrays, numbers and None, in tuples, "
        "named tuples, lists and dicts"
    )


def as_leaf(leaf: Any, where: str, device: Device | None) -> Array | None:
    if leaf is None or isinstance(leaf, Array):
        return leaf
    if not _is_data(leaf):
        raise _refusal(leaf, where)
    return asarray(leaf, device=device)


def _array_like(x: Any, model: Array, where: str) -> Array:

    if x is None:
        return zeros_like(model)
    if isinstance(x, (int, float, complex)) and model.shape == ():
        return full_like(model, x)
    array = as_leaf(x, where, model.device)
    assert array is not None
    if array.shape != model.shape:
        raise ShapeError(f"{where} has the shape {array.shape} in place of {model.shape}")
    if array.dtype != model.dtype:
        raise DTypeError(f"{where} has the type {array.dtype} in place of {model.dtype}")
    return array


def is_inexact(x: Array) -> bool:
    return isdtype(x.dtype, ("real floating", "complex floating"))


def inexact_places(arrays: Sequence[Array]) -> tuple[int, ...]:
    return tuple(i for i, x in enumerate(arrays) if is_inexact(x))
