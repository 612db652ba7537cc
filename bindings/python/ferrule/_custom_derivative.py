"""Functions whose derivatives their author gives."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable
from typing import Any, TypeVar

from . import _core, _tracing
from ._errors import ArgumentError
from ._tracing import check_callable, more_derivatives, names_for, placeholders
from ._trees import Tree

_Rule = TypeVar("_Rule", bound=Callable[[Any, Any, Any], Any])


class custom_derivative:
    """Wraps a function, so that derivatives come from rules instead of from its operations.

        @fr.custom_derivative
        def clipped(x):
            return x

        @clipped.vjp
        def _(primals, output, cotangent):
            return (fr.clip(cotangent, -1, 1),)

    One rule is enough, if its own operations have derivatives. The rules cover the arrays among the
    positional arguments. They are given keyword arguments too, which must be constant.
    """

    __module__ = "ferrule"

    def __init__(self, f: Callable[..., Any], /) -> None:
        check_callable("custom_derivative", f)
        functools.update_wrapper(self, f, updated=())
        self._f = f
        self._jvp: Callable[..., Any] | None = None
        self._vjp: Callable[..., Any] | None = None

    def jvp(self, rule: _Rule, /) -> _Rule:
        """Sets rule(primals, output, tangents), which gives a tangent like the output.

        `primals` is the tuple of positional arguments, and `tangents` is like it.
        """
        check_callable("custom_derivative.jvp", rule)
        self._jvp = rule
        return rule

    def vjp(self, rule: _Rule, /) -> _Rule:
        """Sets rule(primals, output, cotangent), which gives a tuple like `primals`.

        In it, None stands for zeros, and for arguments that are not arrays.
        """
        check_callable("custom_derivative.vjp", rule)
        self._vjp = rule
        return rule

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not _tracing.current.order:
            return self._f(*args, **kwargs)
        if self._jvp is None and self._vjp is None:
            raise ArgumentError("custom_derivative: the function has neither a jvp nor a vjp rule")
        primals = Tree(args)
        inputs = placeholders(primals.arrays)
        # A derivative uses up the rules, so one that calls this function again comes to an end.
        with more_derivatives(-1):
            result = self._f(*primals.with_arrays(names_for(inputs)), **kwargs)
            output = Tree(result).convert("custom_derivative: the result", primals.device)
            jvp = _trace_rule("jvp", self._jvp, (primals, output, primals), output, kwargs)
            vjp = _trace_rule("vjp", self._vjp, (primals, output, output), primals, kwargs)
        function = _core.with_rules(_core.function(inputs, output.arrays, None), jvp, vjp)
        return output.with_arrays(_core.apply(function, primals.arrays))


def _trace_rule(
    name: str,
    rule: Callable[..., Any] | None,
    takes: tuple[Tree, ...],
    gives: Tree,
    kwargs: dict[str, Any],
) -> object:
    if rule is None:
        return None
    inputs = [placeholders(tree.arrays) for tree in takes]
    arguments = (tree.with_arrays(names_for(x)) for tree, x in zip(takes, inputs, strict=True))
    outputs = gives.arrays_like(rule(*arguments, **kwargs), f"the {name} rule's result")
    return _core.function([x for arrays in inputs for x in arrays], outputs, None)
