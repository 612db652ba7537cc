"""Reads the public headers with libclang, into plain descriptions of what they declare."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from clang import cindex
from clang.cindex import Cursor, CursorKind, TypeKind


@dataclass(frozen=True)
class Named:
    name: str


@dataclass(frozen=True)
class Pointer:
    target: "Type"
    is_const: bool


@dataclass(frozen=True)
class FixedArray:
    item: "Type"
    length: int


@dataclass(frozen=True)
class Callback:
    """A pointer to a function."""

    result: "Type"
    parameters: tuple["Type", ...]


Type = Named | Pointer | FixedArray | Callback
VOID = Named("void")


@dataclass
class Field:
    name: str
    type: Type
    offset: int


@dataclass
class Struct:
    """One without fields is opaque."""

    name: str
    fields: list[Field]
    size: int


@dataclass
class Enum:
    name: str | None
    values: dict[str, int]


@dataclass
class Function:
    name: str
    result: Type
    parameters: dict[str, Type]


@dataclass
class Constant:
    """A macro that stands for a number, or for a struct of numbers and null pointers (None)."""

    name: str
    type: Named
    values: list[int | float | None]


@dataclass
class Interface:
    """Each list is in the order of declaration, so a type comes before its uses."""

    enums: list[Enum] = field(default_factory=list)
    aliases: dict[str, Type] = field(default_factory=dict)
    structs: dict[str, Struct] = field(default_factory=dict)
    constants: list[Constant] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    # Those with parameters, which only C and C++ can use.
    macros: list[str] = field(default_factory=list)


# Macros that only shape the headers themselves.
PLUMBING = {"FR_API", "FR_BEGIN_DECLS", "FR_END_DECLS", "FR_LITERAL"}
STANDARD_VALUES: dict[str, int | None] = {"NULL": None, "INT64_MIN": -(2**63)}


def type_of(node: cindex.Type) -> Type:
    if node.kind == TypeKind.CONSTANTARRAY:
        return FixedArray(type_of(node.element_type), node.element_count)
    if node.kind == TypeKind.POINTER:
        target = node.get_pointee()
        if target.kind == TypeKind.FUNCTIONPROTO:
            parameters = tuple(map(type_of, target.argument_types()))
            return Callback(type_of(target.get_result()), parameters)
        return Pointer(type_of(target), target.is_const_qualified())
    name = node.spelling.split()[-1]
    return Named("bool" if name == "_Bool" else name)


def value_of(text: str) -> int | float | None:
    if text in STANDARD_VALUES:
        return STANDARD_VALUES[text]
    return int(text) if text.lstrip("-").isdigit() else float(text)


def constant_of(name: str, body: str) -> Constant:
    body = body.removeprefix("(").removesuffix(")")
    if body.startswith("FR_LITERAL("):
        struct, _, fields = body.removeprefix("FR_LITERAL(").partition("){")
        return Constant(name, Named(struct), [value_of(x) for x in fields[:-1].split(",")])
    value = value_of(body)
    return Constant(name, Named("double" if isinstance(value, float) else "int64_t"), [value])


def add_macro(interface: Interface, node: Cursor) -> None:
    name, *body = node.get_tokens()
    if not name.spelling.startswith("FR_") or name.spelling in PLUMBING:
        return
    if body[0].spelling == "(" and body[0].extent.start.offset == name.extent.end.offset:
        interface.macros.append(name.spelling)
    else:
        interface.constants.append(constant_of(name.spelling, "".join(x.spelling for x in body)))


def add(interface: Interface, node: Cursor) -> None:
    name = node.spelling
    if node.kind == CursorKind.MACRO_DEFINITION:
        add_macro(interface, node)
    elif node.kind == CursorKind.ENUM_DECL:
        values = {x.spelling: x.enum_value for x in node.get_children()}
        # These only make the type four bytes wide.
        values = {key: value for key, value in values.items() if not key.endswith("_FORCE_32")}
        interface.enums.append(Enum(name if name.isidentifier() else None, values))
    elif node.kind == CursorKind.STRUCT_DECL:
        fields = [
            Field(x.spelling, type_of(x.type), x.get_field_offsetof() // 8)
            for x in node.get_children()
        ]
        interface.structs[name] = Struct(name, fields, node.type.get_size() if fields else 0)
    elif node.kind == CursorKind.TYPEDEF_DECL:
        meaning = type_of(node.underlying_typedef_type)
        if meaning != Named(name):
            interface.aliases[name] = meaning
    elif node.kind == CursorKind.FUNCTION_DECL:
        parameters = {x.spelling: type_of(x.type) for x in node.get_arguments()}
        interface.functions.append(Function(name, type_of(node.result_type), parameters))


def declarations(include: Path) -> Iterator[Cursor]:
    # libclang's wheel has no stddef.h and the like, so it borrows the C compiler's.
    standard = subprocess.check_output(["cc", "-print-file-name=include"], text=True).strip()
    unit = cindex.Index.create().parse(
        include / "ferrule/ferrule.h",
        ["-std=c11", "-ffreestanding", f"-I{include}", "-isystem", standard],
        options=cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    if unit.diagnostics:
        raise SystemExit("\n".join(map(str, unit.diagnostics)))
    for node in unit.cursor.get_children():
        if node.location.file and Path(node.location.file.name).is_relative_to(include):
            yield node


def read(include: Path) -> Interface:
    interface = Interface()
    for node in declarations(include):
        add(interface, node)
    return interface
