"""Data types, and the questions that the standard asks about them."""

from __future__ import annotations

import builtins

from . import _core
from ._core import Array
from ._errors import ArgumentError, DTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._typing import DeviceLike, Kind, Scalar

BOOL, UNSIGNED, SIGNED, FLOAT, COMPLEX = 1, 2, 4, 8, 16
INTEGER, INEXACT = UNSIGNED | SIGNED, FLOAT | COMPLEX
_KINDS = {
    "bool": BOOL,
    "signed integer": SIGNED,
    "unsigned integer": UNSIGNED,
    "integral": INTEGER,
    "real floating": FLOAT,
    "complex floating": COMPLEX,
    "numeric": INTEGER | INEXACT,
}


class DType:
    """The type of an array's elements. There is one object for each, such as ferrule.float32."""

    __module__ = "ferrule"
    __slots__ = ("_kind", "itemsize", "name")

    name: str
    itemsize: int
    _kind: int

    def __init__(self, name: str, kind: int, itemsize: int) -> None:
        if hasattr(self, "name"):
            raise AttributeError("a data type cannot be changed")
        for field, value in (("name", name), ("_kind", kind), ("itemsize", itemsize)):
            object.__setattr__(self, field, value)

    def __setattr__(self, field: str, value: object = None) -> None:
        # Buffers are sized by `itemsize`.
        raise AttributeError("a data type cannot be changed")

    __delattr__ = __setattr__

    def __repr__(self) -> str:
        return f"ferrule.{self.name}"

    def __reduce__(self) -> str:
        return self.name


BY_NAME = {row[0]: DType(*row) for row in _core.dtypes()}

bool = BY_NAME["bool"]
int8 = BY_NAME["int8"]
int16 = BY_NAME["int16"]
int32 = BY_NAME["int32"]
int64 = BY_NAME["int64"]
uint8 = BY_NAME["uint8"]
uint16 = BY_NAME["uint16"]
uint32 = BY_NAME["uint32"]
uint64 = BY_NAME["uint64"]
float16 = BY_NAME["float16"]
bfloat16 = BY_NAME["bfloat16"]
float32 = BY_NAME["float32"]
float64 = BY_NAME["float64"]
complex64 = BY_NAME["complex64"]
complex128 = BY_NAME["complex128"]

_DEFAULTS = {builtins.bool: bool, int: int64, float: float32, complex: complex64}


def as_dtype(value: object, operation: str) -> DType:
    """The DType for one of these, a name, a Python type, or one of NumPy's types."""
    if isinstance(value, DType):
        return value
    if isinstance(value, type):
        found = _DEFAULTS.get(value) or BY_NAME.get(value.__name__)
    else:
        found = BY_NAME.get(value if isinstance(value, str) else str(getattr(value, "name", "")))
    if found is None:
        raise DTypeError(f"{operation}: {value!r:.80} is not one of Ferrule's data types")
    return found


def _dtype_of(value: object, operation: str) -> DType:
    return as_dtype(value if isinstance(value, type) else getattr(value, "dtype", value), operation)


def astype(
    x: Array, dtype: DType, /, *, copy: builtins.bool = True, device: DeviceLike = None
) -> Array:
    """x converted to `dtype`, on `device` if that is given.

    Floats become integers by truncation, saturating, with NaN as 0. Integers wrap. With
    copy=False, x itself is returned if nothing changes.
    """
    dtype = as_dtype(dtype, "astype")
    if not isinstance(x, Array):
        raise DTypeError(f"astype: expected an Array, not {type(x).__name__}; use asarray")
    if device is not None and _core.Device(device) is not x.device:
        # Conversion happens on whichever side needs no wider type than the other. The source's
        # device may lack float64, although it has integers as wide.
        if dtype.itemsize <= x.dtype.itemsize and dtype is not float64:
            return _core.to_device(_core.astype(x, dtype), device)
        return _core.astype(_core.to_device(x, device), dtype)
    return x if not copy and x.dtype is dtype else _core.astype(x, dtype)


def real_if_needed(x: Array, dtype: DType | None, operation: str) -> Array:
    """x, or its real part if it is complex and a function's `dtype` argument is a real type.

    astype refuses that, as the standard asks. Of asarray and trace, its tests expect NumPy's way.
    """
    if dtype is None or not isinstance(x, Array) or not x.dtype._kind & COMPLEX:
        return x
    dtype = as_dtype(dtype, operation)
    if not dtype._kind & (INTEGER | FLOAT):
        return x
    import warnings

    message = f"{operation}: converting {x.dtype.name} to {dtype.name} drops the imaginary part"
    warnings.warn(message, RuntimeWarning, stacklevel=3)
    return _core.real(x)


def can_cast(from_: DType | Array, to: DType, /) -> builtins.bool:
    """Whether the standard promotes the first type to the second."""
    return _core.can_cast(_dtype_of(from_, "can_cast"), as_dtype(to, "can_cast"))


def result_type(*arrays_and_dtypes: Array | Scalar | DType) -> DType:
    """The type that these arrays, types and Python scalars are promoted to together."""
    scalars, dtypes = [], []
    for item in arrays_and_dtypes:
        if isinstance(item, (int, float, complex)):
            # Only its kind counts, and an integer's size is no reason to fail here.
            scalars.append(0 if type(item) is int else item)
        else:
            dtypes.append(_dtype_of(item, "result_type"))
    return _core.result_type(scalars, tuple(dtypes), "cpu")


def isdtype(dtype: DType, kind: Kind | tuple[Kind, ...]) -> builtins.bool:
    """Whether `dtype` is the given type, is of the named kind, or is any of a tuple of those.

    The kinds are 'bool', 'signed integer', 'unsigned integer', 'integral', 'real floating',
    'complex floating' and 'numeric'.
    """
    dtype = as_dtype(dtype, "isdtype")
    if isinstance(kind, tuple):
        return True in [isdtype(dtype, one) for one in kind]
    if not isinstance(kind, str):
        return dtype is as_dtype(kind, "isdtype")
    if kind not in _KINDS:
        raise ArgumentError(f"isdtype: {kind!r:.80} is not one of {', '.join(map(repr, _KINDS))}")
    return dtype._kind & _KINDS[kind] != 0


def _of_kind(value: object, kinds: int, operation: str, expected: str) -> DType:
    dtype = _dtype_of(value, operation)
    if not dtype._kind & kinds:
        raise DTypeError(f"{operation}: {dtype.name} is not {expected} type")
    return dtype


class finfo:
    """The limits of a floating type, or of a complex type's parts, or of an array's type."""

    __module__ = "ferrule"

    def __init__(self, type: DType | Array, /) -> None:
        given = _of_kind(type, INEXACT, "finfo", "a floating or complex")
        self.dtype, _, _, self.eps, self.max, self.smallest_normal = _core.dtype_info(given)
        self.bits = 8 * self.dtype.itemsize
        self.min = -self.max

    def __repr__(self) -> str:
        return f"finfo(eps={self.eps}, max={self.max}, dtype={self.dtype.name})"


class iinfo:
    """The limits of an integer type, or of an array's type."""

    __module__ = "ferrule"

    def __init__(self, type: DType | Array, /) -> None:
        given = _of_kind(type, INTEGER, "iinfo", "an integer")
        self.dtype, self.min, self.max, _, _, _ = _core.dtype_info(given)
        self.bits = 8 * self.dtype.itemsize

    def __repr__(self) -> str:
        return f"iinfo(min={self.min}, max={self.max}, dtype={self.dtype.name})"
