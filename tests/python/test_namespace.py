"""Every name of the standard, with the standard's signature."""

import inspect
import math

import array_api_strict as xp
import pytest
from support import DTYPES

import ferrule as fr


def standard_names(module):
    """Without those that array_api_strict has of its own."""
    own = ("ArrayAPIStrictFlags", "Device", "ModuleType", "__version__")
    return [name for name in module.__all__ if name not in own and "strict" not in name]


def functions_of(module):
    return [name for name in standard_names(module) if callable(getattr(module, name))]


def parameters(function):
    """A positional parameter's name is no part of the interface."""
    return [
        (p.kind, p.name if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) else "", p.default)
        for p in inspect.signature(function).parameters.values()
    ]


def assert_same_signature(ours, theirs):
    got, want = parameters(ours), parameters(theirs)
    assert len(got) >= len(want)
    for (kind, name, default), (wanted_kind, wanted_name, wanted) in zip(got, want, strict=False):
        assert (kind, name) == (wanted_kind, wanted_name)
        # array_api_strict marks the defaults that it must tell from a given value.
        assert wanted is inspect.Parameter.empty or is_marker(wanted) or default == wanted, name
        assert default is not inspect.Parameter.empty or default is wanted, name
    assert all(default is not inspect.Parameter.empty for _, _, default in got[len(want) :])


def is_marker(value):
    return type(value) is object or type(value).__module__.startswith("array_api_strict")


@pytest.mark.parametrize("name", functions_of(xp))
def test_function(name):
    assert name in fr.__all__
    assert getattr(fr, name).__doc__
    assert_same_signature(getattr(fr, name), getattr(xp, name))


@pytest.mark.parametrize(
    ("extension", "name"),
    [(module, name) for module in ("linalg", "fft") for name in functions_of(getattr(xp, module))],
)
def test_extension(extension, name):
    ours, theirs = (getattr(getattr(namespace, extension), name) for namespace in (fr, xp))
    assert ours.__doc__
    assert_same_signature(ours, theirs)


def members(value):
    """Those that its class adds, other than private ones and Python's bookkeeping."""
    own = vars(type(value)).items()
    return [
        name
        for name, member in own
        if (name.endswith("__") or name[0] != "_")
        and (inspect.isfunction(member) or isinstance(member, property))
    ]


def to_device(device, /, *, stream=None):
    """The standard's signature, from which array_api_strict departs."""


@pytest.mark.parametrize("name", [name for name in members(xp.ones(1)) if "buffer" not in name])
def test_array_member(name):
    ours, theirs = getattr(fr.ones((1, 1)), name), getattr(xp.ones((1, 1)), name)
    assert callable(ours) == callable(theirs)
    if callable(theirs):
        assert_same_signature(ours, to_device if name == "to_device" else theirs)


@pytest.mark.parametrize("name", members(xp.__array_namespace_info__()))
def test_inspection(name):
    ours, theirs = (getattr(namespace.__array_namespace_info__(), name) for namespace in (fr, xp))
    assert_same_signature(ours, theirs)


def test_constants():
    assert fr.__array_api_version__ == xp.__array_api_version__
    assert (fr.e, fr.pi, fr.inf, fr.newaxis) == (math.e, math.pi, math.inf, None)
    assert math.isnan(fr.nan)
    assert len({getattr(fr, name) for name in DTYPES}) == len(DTYPES)


def test_every_name_is_there():
    assert [name for name in standard_names(xp) if not hasattr(fr, name)] == []


def test_all_lists_the_lazy_names_and_nothing_that_is_missing():
    assert set(fr._LAZY) <= set(fr.__all__) == set(dir(fr))
    assert [name for name in fr.__all__ if not hasattr(fr, name)] == []
    assert fr.opencl.__all__ == ["adopt", "detach", "from_buffer"]
    assert fr.cuda.__all__ == ["adopt", "from_pointer"]


def test_classes_go_by_their_public_names():
    classes = {name: one for name in fr.__all__ if isinstance(one := getattr(fr, name), type)}
    assert {one.__module__ for one in classes.values()} == {"ferrule"}
    assert all(issubclass(one, fr.Error) for name, one in classes.items() if "Error" in name)
