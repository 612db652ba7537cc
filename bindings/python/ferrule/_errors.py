"""The exceptions. Each is an Error, and also the built-in exception that Python would raise."""


class Error(Exception):
    """The base of every failure that Ferrule reports."""


class ArgumentError(Error, ValueError):
    """An argument makes no sense, or is past a documented limit."""


class RangeError(ArgumentError, OverflowError):
    """A Python number does not fit the type that it must have."""


class ShapeError(Error, ValueError):
    """Shapes do not fit together."""


class DTypeError(Error, TypeError):
    """The operation does not take this data type, or this kind of object."""


class AxisError(Error, ValueError, IndexError):
    """An axis is out of range or repeated."""


class IndexingError(Error, IndexError):
    """An index is out of range, or is not one."""


class LinAlgError(Error, ValueError):
    """A matrix is singular or not positive definite, or an iteration did not converge."""


class PlaceholderError(Error, TypeError, ValueError):
    """A value is needed that depends on an argument of a function being traced."""


class DerivativeError(Error, NotImplementedError):
    """A gradient must pass through an operation that has no derivative."""


class SourceError(Error, ValueError):
    """A custom kernel's source has a mistake. The message shows its line and column."""


class KernelError(Error, RuntimeError):
    """A custom kernel broke a rule as it ran, as by a barrier that only part of a group reached."""


class OutOfMemoryError(Error, MemoryError):
    """Memory, or the limit set on it, ran out. The arrays stay pending: free some and try again."""


class DeviceError(Error, OSError):
    """A device, driver or library is missing, lacks a feature, or has failed."""


class ExchangeError(Error, BufferError, ValueError):
    """An array cannot be shared with another library, or not without a copy."""


class EventError(Error, RuntimeError):
    """A user event was failed or dropped, or a watch ended before what it watched."""


class BusyError(Error, RuntimeError):
    """An event has not ended yet, or a device is still in use."""


class CollectiveError(Error, RuntimeError):
    """The ranks disagree on a collective operation, or one of them has failed or left."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file, or the folder for a new one, does not exist."""


class FormatError(Error, ValueError):
    """A file is damaged, or of the wrong kind."""


# Tracebacks and pickles should give the public names.
for _class in (Error, *Error.__subclasses__(), RangeError, MissingFileError):
    _class.__module__ = "ferrule"

_BY_CAUSE: dict[str, type[Error]] = {
    "FR_ERROR_OVERFLOW": RangeError,
    "exchange": ExchangeError,
    "FR_ERROR_ARGUMENT": ArgumentError,
    "FR_ERROR_LIMIT": ArgumentError,
    "FR_ERROR_MIXED_DEVICES": ArgumentError,
    "FR_ERROR_STALE_HANDLE": ArgumentError,
    "FR_ERROR_SHAPE": ShapeError,
    "FR_ERROR_TYPE": DTypeError,
    "FR_ERROR_AXIS": AxisError,
    "FR_ERROR_INDEX": IndexingError,
    "FR_ERROR_NUMERIC": LinAlgError,
    "FR_ERROR_PLACEHOLDER": PlaceholderError,
    "FR_ERROR_NO_MEMORY": OutOfMemoryError,
    "FR_ERROR_IO": FileError,
    "FR_ERROR_FORMAT": FormatError,
    "FR_ERROR_CANCELLED": EventError,
    "FR_ERROR_BUSY": BusyError,
    "FR_ERROR_SOURCE": SourceError,
    "FR_ERROR_KERNEL": KernelError,
    "FR_ERROR_NO_DERIVATIVE": DerivativeError,
    "FR_ERROR_COLLECTIVE": CollectiveError,
}


def error_for(cause: str, message: str, errno: int) -> Error:
    """The exception for the name of one of the library's statuses, and an errno value or 0."""
    if errno:
        is_missing = isinstance(OSError(errno, message), FileNotFoundError)
        return (MissingFileError if is_missing else FileError)(errno, message)
    return _BY_CAUSE.get(cause, DeviceError)(message)


def message_for(reason: object) -> bytes:
    """What UserEvent.fail tells the library."""
    if isinstance(reason, BaseException):
        reason = f"{type(reason).__name__}: {reason}".removesuffix(": ")
    if not isinstance(reason, str):
        raise DTypeError(f"fail: expected a message or an exception, not {type(reason).__name__}")
    return reason.replace("\0", "\\0").encode(errors="backslashreplace")
