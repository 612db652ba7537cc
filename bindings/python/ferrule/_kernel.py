"""Custom kernels: OpenCL C that runs on every device."""

from __future__ import annotations

import math
import operator
import os
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, SupportsFloat, SupportsIndex

from . import _core
from ._convert import asarray
from ._core import Array, Device
from ._dtypes import DType
from ._errors import ArgumentError, DTypeError, RangeError, error_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._files import Path
    from ._typing import DeviceLike

_LANGUAGES = ("portable", "cuda", "opencl")  # In the order of fr_language.
_Recipe = tuple[tuple[bytes, ...], tuple[bytes, ...], int, bool]  # As kernel_create takes it.
_LOCAL, _VALUE = 3, 4  # Of fr_parameter_kind.
_MOST_FILE_BYTES = 64 << 20  # Past the library's own limit, which gives the refusal.
_PACKING = {
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}


class Local:
    """The argument for a kernel's `local` pointer: so many bytes for each group."""

    __module__ = "ferrule"
    __slots__ = ("bytes",)

    def __init__(self, bytes: SupportsIndex) -> None:
        if not isinstance(bytes, SupportsIndex):
            raise DTypeError(f"Local: expected a number of bytes, not {type(bytes).__name__}")
        self.bytes = operator.index(bytes)
        if self.bytes <= 0:
            raise ArgumentError(f"Local: the size {self.bytes} is not positive")

    def __repr__(self) -> str:
        return f"Local({self.bytes})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Local) and other.bytes == self.bytes

    def __hash__(self) -> int:
        return hash(self.bytes)


class _Parameter(NamedTuple):
    name: str
    type: str
    kind: int
    dtype: DType | None
    lanes: int
    size: int


def _encoded(text: object, role: str) -> bytes:
    if isinstance(text, os.PathLike):
        text = os.fsencode(text)
    elif isinstance(text, str):
        text = text.encode(errors="surrogatepass")
    if not isinstance(text, bytes):
        raise DTypeError(f"Kernel: expected text as {role}, not {type(text).__name__}")
    if b"\0" in text:
        raise ArgumentError(f"Kernel: {role} holds a NUL character; it must be UTF-8 text")
    return text


def _read(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(_MOST_FILE_BYTES)
    except OSError as error:
        message = f"Kernel: cannot read {os.fsdecode(path)!r}: {error.strerror}"
        raise error_for("FR_ERROR_IO", message, error.errno or 0) from None


def _spelled(value: object) -> object:
    """A define's value, with a number as a literal."""
    if value is None:
        return "1"
    if isinstance(value, SupportsIndex):
        return str(operator.index(value))
    if not isinstance(value, SupportsFloat):
        return value
    real = float(value)
    return repr(real) if math.isfinite(real) else repr(real).upper().replace("INF", "INFINITY")


def _number(argument: object) -> object:
    """A Python number for a scalar of any library; anything else as it is."""
    item = getattr(argument, "item", None)
    is_scalar = item and getattr(argument, "shape", None) == ()
    return item() if item and is_scalar else argument


def _device_of(arguments: Iterable[object]) -> Device | None:
    return next((x.device for x in arguments if type(x) is Array), None)


class Kernel:
    """A function of an OpenCL C 1.2 source, verified now and compiled for a device on first use.

    `source` is text, or a pathlib.Path to read. `name` may be left out if it has only one kernel.
    `defines` are macros, as with a compiler's -D, and #include searches `include_folders`.
    A mistake raises SourceError, which shows its line and column.

    Each access is checked against its buffer's bounds, unless `checked` is false. With `language`
    "cuda" or "opencl", the source goes as it is, unchecked, to devices of that one kind.
    """

    __module__ = "ferrule"

    def __init__(
        self,
        source: str | bytes | os.PathLike[str],
        name: str | None = None,
        defines: Mapping[str, object] | None = None,
        *,
        include_folders: Iterable[Path] = (),
        checked: bool = True,
        language: Literal["portable", "cuda", "opencl"] = "portable",
    ) -> None:
        if language not in _LANGUAGES:
            raise ArgumentError(f"Kernel: the language {language!r} is not one of {_LANGUAGES}")
        if defines is not None and not isinstance(defines, Mapping):
            raise DTypeError(f"Kernel: expected a dict of defines, not {type(defines).__name__}")
        if isinstance(include_folders, (str, bytes, os.PathLike)):
            raise DTypeError("Kernel: expected a list of include folders, not one path")
        path = _encoded(source, "the path") if isinstance(source, os.PathLike) else b""
        texts = [
            _encoded(_read(path) if path else source, "the source"),
            b"" if name is None else _encoded(name, "the name"),
            path,
            *(_encoded(folder, "an include folder") for folder in include_folders),
        ]
        pairs = []
        for key, value in (defines or {}).items():
            pairs += [
                _encoded(key, "a define's name"),
                _encoded(_spelled(value), f"the define {key}"),
            ]
        self.__setstate__((tuple(texts), tuple(pairs), _LANGUAGES.index(language), not checked))

    def __getstate__(self) -> _Recipe:
        return self._recipe

    def __setstate__(self, recipe: _Recipe) -> None:
        texts, defines, language, is_unchecked = self._recipe = recipe
        self._handle = _core.kernel_create(texts, defines, language, is_unchecked, "cpu")
        self.name, parameters = _core.kernel_describe(self._handle)
        self._parameters = [_Parameter(*row) for row in parameters]

    def __repr__(self) -> str:
        parameters = ", ".join(f"{p.type} {p.name}".replace("* ", "*") for p in self._parameters)
        return f"<Kernel {self.name}({parameters})>"

    def __call__(
        self,
        *args: object,
        grid: int | Sequence[int],
        group: int | Sequence[int] | None = None,
        device: DeviceLike = None,
    ) -> tuple[Array, ...]:
        """Record a launch, and give an array for each `global` pointer parameter that is not const.

        Each global or constant pointer takes an array, which is never changed: a result starts as a
        copy of it. A local pointer takes Local(bytes), a scalar a number, a vector a sequence of
        numbers, and a struct its bytes.

        `grid` counts work-items, in 1 to 3 dimensions. `group` must divide it if the kernel has
        barriers or subgroup functions; if left out, one is chosen. The arrays decide the device.
        A stray access raises IndexingError when a result is waited for.
        """
        if len(args) == len(self._parameters):
            pairs = tuple(zip(args, self._parameters, strict=True))
            if device is None:
                device = _device_of(x for x, p in pairs if p.kind != _VALUE)
            args = tuple(self._prepared(x, p, device) for x, p in pairs)
            device = self._settled(device, _device_of(args))
        else:
            args = (0,) * len(args)  # The library refuses their number.
        return _core.kernel_launch(self._handle, args, grid, () if group is None else group, device)

    def _settled(self, named: DeviceLike, found: Device | None) -> DeviceLike:
        """The library follows the arrays, and results are labelled with what this gives."""
        if named is None or named is found:
            return found
        if found is None or Device(named) is found:
            return named
        message = f"the arrays are on {found.name}, not {Device(named).name}"
        raise error_for("FR_ERROR_MIXED_DEVICES", f"{self.name}: {message}; use to_device", 0)

    def _prepared(self, argument: Any, parameter: _Parameter, device: DeviceLike) -> object:
        """As src/kernel.c takes it. The library checks it against the parameter."""
        if isinstance(argument, Local):
            return (argument.bytes,)
        if isinstance(argument, (int, float)):
            return argument
        if parameter.kind == _VALUE:
            return self._value(argument, parameter)
        if type(argument) is Array:
            return argument
        if parameter.kind == _LOCAL or argument is None or isinstance(argument, str):
            raise self._refusal(parameter, argument)
        is_typed = not isinstance(argument, (list, tuple, range))
        return asarray(argument, dtype=None if is_typed else parameter.dtype, device=device)

    def _value(self, argument: Any, parameter: _Parameter) -> object:
        if isinstance(argument, (bytes, bytearray, memoryview)):
            return bytes(argument)
        try:
            if parameter.dtype is None:
                return bytes(memoryview(argument))
            if parameter.lanes > 1:
                if len(argument) != parameter.lanes:
                    raise TypeError(f"its length is {len(argument)}")
                numbers = argument.tolist() if hasattr(argument, "tolist") else argument
                layout = f"={parameter.lanes}{_PACKING[parameter.dtype.name]}"
                return struct.pack(layout, *numbers).ljust(parameter.size, b"\0")
        except OverflowError:
            raise RangeError(f"{self.name}: a lane of '{parameter.name}' is too large") from None
        except (TypeError, struct.error) as error:
            raise self._refusal(parameter, argument, f" ({error})") from None
        number = _number(argument)
        if not isinstance(number, (int, float)):
            raise self._refusal(parameter, argument)
        return number

    def _refusal(self, parameter: _Parameter, argument: object, cause: str = "") -> DTypeError:
        return DTypeError(
            f"{self.name}: the parameter '{parameter.name}' is {parameter.type}, "
            f"and cannot take this {type(argument).__name__}{cause}"
        )
