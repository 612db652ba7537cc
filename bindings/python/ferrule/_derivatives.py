"""Derivatives of functions of arrays. Each call traces the function, and records its results."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._core import Array
from ._creation import zeros_like
from ._errors import ArgumentError, DTypeError
from ._tracing import check_callable, more_derivatives, names_for, placeholders
from ._trees import Tree, inexact_places, is_inexact


class _Traced:
    """One run of f on placeholders. Its function gives the result's arrays, and then the aux's."""

    def __init__(self, operation: str, f: Callable[..., Any], primals: Tree, has_aux: bool) -> None:
        inputs = placeholders(primals.arrays)
        with more_derivatives(1):
            result = f(*primals.with_arrays(names_for(inputs)))
        if has_aux and not (isinstance(result, (tuple, list)) and len(result) == 2):
            raise DTypeError(f"{operation}: with has_aux, the function must give a pair")
        result, aux = result if has_aux else (result, None)
        self.result = Tree(result).convert(f"{operation}: the result", primals.device)
        self.aux = Tree(aux).refuse_hidden_arrays(f"{operation}: the aux")
        self.outputs = [*self.result.arrays, *map(_core.stop_gradient, self.aux.arrays)]
        self.function = _core.function(inputs, self.outputs, None)

    def split(self, arrays: Sequence[Array]) -> tuple[Any, Any, Sequence[Array]]:
        """The result and the aux that `arrays` begin with, and the rest of them."""
        middle, end = len(self.result.arrays), len(self.outputs)
        result = self.result.with_arrays(arrays[:middle])
        return result, self.aux.with_arrays(arrays[middle:end]), arrays[end:]


def _primals(operation: str, arguments: Sequence[object], others: object = ()) -> Tree:
    tree = Tree(tuple(arguments))
    device = tree.device or Tree(others).device
    return tree.convert(f"{operation}: an argument", device)


def _places(operation: str, argnums: Any, count: int) -> list[int]:
    try:
        given = list(argnums) if isinstance(argnums, (tuple, list)) else [argnums]
        places = [operator.index(place) for place in given]
    except TypeError:
        raise DTypeError(f"{operation}: argnums must be an integer, or a tuple of them") from None
    if not all(-count <= place < count for place in places):
        raise ArgumentError(
            f"{operation}: argnums is {argnums}, but there are {count} positional arguments"
        )
    places = [place % count for place in places]
    if len(set(places)) < len(places):
        raise ArgumentError(f"{operation}: argnums is {argnums}, which has an argument twice")
    return places


def _gradient_of(
    operation: str, f: Callable[..., Any], argnums: int | Sequence[int], has_aux: bool
) -> Callable[..., tuple[Any, Any, Any]]:
    """Its function gives the value, the aux and the gradient."""
    check_callable(operation, f)

    def evaluate(*args: Any, **kwargs: Any) -> tuple[Any, Any, Any]:
        places = _places(operation, argnums, len(args))
        primals = _primals(operation, [args[place] for place in places], args)
        for x in primals.arrays:
            if not is_inexact(x):
                raise DTypeError(
                    f"{operation}: an argument is {x.dtype}, and only floating and complex arrays "
                    "have gradients; leave it out of argnums"
                )

        def of_chosen(*chosen: Any) -> Any:
            replaced = dict(zip(places, chosen, strict=True))
            return f(*(replaced.get(i, x) for i, x in enumerate(args)), **kwargs)

        traced = _Traced(operation, of_chosen, primals, has_aux)
        if traced.result.layout is not None or not traced.result.arrays:
            raise DTypeError(f"{operation}: the function must give one number; see has_aux")
        function = _core.value_and_grad_of(traced.function, inexact_places(primals.arrays))
        value, aux, arrays = traced.split(_core.apply(function, primals.arrays))
        gradients = primals.with_arrays(arrays)
        return value, aux, gradients if isinstance(argnums, (tuple, list)) else gradients[0]

    return evaluate


def grad(
    f: Callable[..., Any], /, argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., Any]:
    """A function that gives the gradient of f, which gives a real number of shape ().

    The gradient is like the positional argument that `argnums` names: an array, or nested tuples,
    lists and dicts of them. For a tuple of argnums it is a tuple of those.

    With `has_aux`, f gives (number, aux), and the result is (gradient, aux).
    """
    evaluate = _gradient_of("grad", f, argnums, has_aux)

    @functools.wraps(f)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        _, aux, gradients = evaluate(*args, **kwargs)
        return (gradients, aux) if has_aux else gradients

    return gradient


def value_and_grad(
    f: Callable[..., Any], /, argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """As grad, but its function gives (what f gives, gradient)."""
    evaluate = _gradient_of("value_and_grad", f, argnums, has_aux)

    @functools.wraps(f)
    def value_and_gradient(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        value, aux, gradients = evaluate(*args, **kwargs)
        return ((value, aux) if has_aux else value), gradients

    return value_and_gradient


def jvp(
    f: Callable[..., Any],
    primals: Sequence[Any],
    tangents: Sequence[Any],
    /,
    *,
    has_aux: bool = False,
) -> tuple[Any, ...]:
    """(f(*primals), its derivative along `tangents`), and then the aux if f gives one.

    `tangents` is like `primals`, where None stands for zeros. Those of integers are ignored.
    """
    check_callable("jvp", f)
    if not isinstance(primals, (tuple, list)):
        raise DTypeError("jvp: primals must be a tuple or list of the function's arguments")
    tree = _primals("jvp", primals)
    given = tree.arrays_like(tangents, "jvp: tangents")
    places = inexact_places(tree.arrays)
    traced = _Traced("jvp", f, tree, has_aux)
    function = _core.jvp_of(traced.function, places)
    inputs = [*tree.arrays, *(given[place] for place in places)]
    result, aux, arrays = traced.split(_core.apply(function, inputs))
    tangent = traced.result.with_arrays(arrays)
    return (result, tangent, aux) if has_aux else (result, tangent)


def vjp(f: Callable[..., Any], /, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """(f(*primals), pullback), and then the aux if f gives one.

    pullback(cotangent) takes what is like f's result, where None stands for zeros, and gives a
    tuple with a cotangent like each of `primals`. Those of integers are zeros.
    """
    check_callable("vjp", f)
    tree = _primals("vjp", primals)
    places = inexact_places(tree.arrays)
    traced = _Traced("vjp", f, tree, has_aux)
    cotangents = placeholders(traced.result.arrays)
    inputs = [*tree.arrays, *cotangents, *map(zeros_like, traced.aux.arrays)]
    result, aux, arrays = traced.split(_core.apply(_core.vjp_of(traced.function, places), inputs))
    # What the forward pass computes are this function's constants.
    pulled = dict(zip(places, arrays, strict=True))
    outputs = [pulled[i] if i in pulled else zeros_like(x) for i, x in enumerate(tree.arrays)]
    backward = _core.function(cotangents, outputs, None)

    def pullback(cotangent: Any, /) -> Any:
        given = traced.result.arrays_like(cotangent, "vjp: the cotangent")
        return tree.with_arrays(_core.apply(backward, given))

    return (result, pullback, aux) if has_aux else (result, pullback)


def stop_gradient(x: Any, /) -> Any:
    """The same array, or tuples, lists and dicts of arrays, with a derivative of zero."""
    tree = Tree(x)
    return tree.with_arrays(map(_core.stop_gradient, tree.arrays))
