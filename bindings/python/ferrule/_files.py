"""Array files: .npy, .npz and .safetensors."""

from __future__ import annotations

from . import _core
from ._errors import ArgumentError, DTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from os import PathLike
    from typing import Any, TypeAlias

    from ._typing import DeviceLike, Operand

    Path: TypeAlias = str | bytes | PathLike[str] | PathLike[bytes]


def _name(name: object) -> str:
    if not isinstance(name, str):
        raise DTypeError(f"load: expected names, not {type(name).__name__}")
    return name


def load(path: Path, *, names: Iterable[str] | None = None, device: DeviceLike = None) -> Any:
    """The array in a .npy file, or a dict of those in a .npz or .safetensors file.

    The contents give the format. `names` picks arrays, and the others are not read. The file may
    be changed or deleted as soon as this returns.

    Raises FormatError for a damaged file or an array of a type that Ferrule lacks, and FileError
    for one that cannot be read. That is also a FileNotFoundError if it does not exist.
    """
    if isinstance(names, (str, bytes)):
        raise DTypeError(f"load: expected a list of names, not the string {names!r}")
    return _core.load(path, None if names is None else tuple(map(_name, names)), device)


def load_metadata(path: Path) -> dict[str, str]:
    """The strings saved in a .safetensors file; {} for the other formats. Reads no array."""
    return _core.load_metadata(path, "cpu")  # So that no GPU is opened.


def save(
    path: Path,
    value: Operand | Mapping[str, Operand],
    *,
    compress: bool = False,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write an array as .npy, or a dict of arrays as .npz or .safetensors, by the extension.

    No extension is added. The arrays are computed together. Whatever fails, the path holds its old
    contents or the whole new file. `compress` is for .npz, and `metadata` for .safetensors.
    Only .safetensors holds bfloat16, and it lacks complex128.
    """
    if metadata is not None and not hasattr(metadata, "items"):
        raise DTypeError(f"save: expected a dict of metadata, not {type(metadata).__name__}")
    if hasattr(value, "items"):
        arrays, pairs = dict(value.items()), dict(metadata.items() if metadata else ())
        names, keys = tuple(arrays), tuple(pairs)
        _core.save_archive(path, names, [*arrays.values()], compress, keys, (*pairs.values(),))
    elif compress or metadata:
        raise ArgumentError("save: compress and metadata need a dict of arrays, not one array")
    else:
        _core.save(path, value)
