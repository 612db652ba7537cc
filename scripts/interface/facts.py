"""What programs can depend on, as facts: each a name, and what it stands for."""

import inspect
from collections.abc import Iterator
from types import ModuleType

from headers import Callback, FixedArray, Interface, Pointer, Type

Fact = tuple[str, str]
# What Python gives every class, or one version of it does.
CLASS_MACHINERY = {
    "__annotate_func__",
    "__annotations__",
    "__annotations_cache__",
    "__buffer__",
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__getnewargs__",
    "__getstate__",
    "__init__",
    "__match_args__",
    "__module__",
    "__new__",
    "__orig_bases__",
    "__release_buffer__",
    "__replace__",
    "__setstate__",
    "__slots__",
    "__static_attributes__",
    "__weakref__",
}


def spell(type: Type) -> str:
    if isinstance(type, Pointer):
        return f"{spell(type.target)}{' const' if type.is_const else ''} *"
    if isinstance(type, FixedArray):
        return f"{spell(type.item)}[{type.length}]"
    if isinstance(type, Callback):
        return f"{spell(type.result)} (*)({', '.join(map(spell, type.parameters))})"
    return type.name


def of_c(interface: Interface) -> Iterator[Fact]:
    """Parameters' names count, since swapping two of one type is a change too."""
    for enum in interface.enums:
        for name, value in enum.values.items():
            yield name, f"{enum.name or 'int'} {value}"
    for name, meaning in interface.aliases.items():
        yield name, spell(meaning)
    for struct in interface.structs.values():
        yield struct.name, f"{struct.size} bytes" if struct.fields else "opaque"
        for field in struct.fields:
            yield f"{struct.name}.{field.name}", f"{spell(field.type)} at {field.offset}"
    for constant in interface.constants:
        if not constant.name.startswith("FR_VERSION_"):
            values = ", ".join("NULL" if x is None else str(x) for x in constant.values)
            yield constant.name, f"{constant.type.name} {values}"
    for name in interface.macros:
        yield name, "macro"
    for function in interface.functions:
        parameters = ", ".join(f"{spell(v)} {k}" for k, v in function.parameters.items())
        yield function.name, f"{spell(function.result)} ({parameters})"


class Shown(str):
    """A default value, whose text has no comma and space and no address."""

    def __repr__(self) -> str:
        return "..." if self.startswith("<") else self.replace(", ", ",")


def signature_of(function: object) -> str:
    if not callable(function):
        return "attribute"
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return "callable"
    bare = [
        x.replace(annotation=x.empty, default=Shown(repr(x.default)))
        if x.default is not x.empty
        else x.replace(annotation=x.empty)
        for x in parameters
    ]
    return str(inspect.Signature(bare))


def of_class(name: str, cls: type) -> Iterator[Fact]:
    yield name, signature_of(cls)
    for base in cls.__mro__[1:-1]:
        if not base.__name__.startswith("_"):
            yield f"{name} is a {base.__name__}", "yes"
    for member in sorted(vars(cls).keys() - CLASS_MACHINERY):
        if member.startswith("__"):
            yield f"{name}.{member}", "special"
        elif not member.startswith("_"):
            yield f"{name}.{member}", signature_of(getattr(cls, member))


def of_python(module: ModuleType) -> Iterator[Fact]:
    for member in sorted(module.__all__):
        name, value = f"{module.__name__}.{member}", getattr(module, member)
        if isinstance(value, ModuleType):
            yield from of_python(value)
        elif isinstance(value, type):
            yield from of_class(name, value)
        else:
            yield name, signature_of(value)
