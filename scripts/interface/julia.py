"""Writes the Julia package's raw declarations."""

from collections.abc import Iterator

from headers import Callback, FixedArray, Function, Interface, Named, Pointer, Type

PRIMITIVES = {
    "void": "Cvoid",
    "bool": "Bool",
    "char": "Cchar",
    "int": "Cint",
    "double": "Float64",
    "size_t": "Csize_t",
    **{f"int{bits}_t": f"Int{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": f"UInt{bits}" for bits in (8, 16, 32, 64)},
}
KEYWORDS = {"begin", "end", "function", "global", "let", "local", "macro", "module", "quote"}
TEXT = Pointer(Named("char"), is_const=True)


def identifier(name: str) -> str:
    return f"{name}_" if name in KEYWORDS else name


def spell(type: Type) -> str:
    if isinstance(type, Pointer):
        return f"Ptr{{{spell(type.target)}}}"
    if isinstance(type, FixedArray):
        return f"NTuple{{{type.length},{spell(type.item)}}}"
    if isinstance(type, Callback):
        return "Ptr{Cvoid}"
    return PRIMITIVES.get(type.name, type.name)


def method_of(function: Function) -> str:
    def passed_as(type: Type) -> str:
        return "Cstring" if type == TEXT else spell(type)

    names = ", ".join(map(identifier, function.parameters))
    typed = ", ".join(f"{identifier(k)}::{passed_as(v)}" for k, v in function.parameters.items())
    call = f"library.{function.name}({typed})::{passed_as(function.result)}"
    # Almost any function can wait, and other threads' collections must not wait with it.
    return f"{function.name}({names}) = @ccall gc_safe=true {call}"


def lines(interface: Interface, notice: str) -> Iterator[str]:
    yield f"# {notice}\n"
    yield '"The C interface, whose headers state the contracts."\nmodule Raw\n'
    major = next(x.values[0] for x in interface.constants if x.name == "FR_VERSION_MAJOR")
    yield f'const library = "libferrule.so.{major}"\n'
    for enum in interface.enums:
        if enum.name:
            yield f"const {enum.name} = UInt32"
        for name, value in enum.values.items():
            yield f"const {name} = {enum.name or 'Cint'}({value})"
        yield ""
    for name, meaning in interface.aliases.items():
        yield f"const {name} = {spell(meaning)}"
    for struct in interface.structs.values():
        yield f"\nstruct {struct.name}"
        for field in struct.fields:
            yield f"    {identifier(field.name)}::{spell(field.type)}"
        yield "end"
    yield ""
    for constant in interface.constants:
        values = ", ".join("C_NULL" if x is None else str(x) for x in constant.values)
        yield f"const {constant.name} = {spell(constant.type)}({values})"
    yield ""
    yield from map(method_of, interface.functions)
    yield "\nend"
