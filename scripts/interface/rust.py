"""Writes the Rust package's raw declarations."""

from collections.abc import Iterator

from headers import VOID, Callback, Constant, FixedArray, Interface, Pointer, Struct, Type

PRIMITIVES = {
    "void": "c_void",
    "char": "c_char",
    "int": "c_int",
    "double": "f64",
    "size_t": "usize",
    **{f"int{bits}_t": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": f"u{bits}" for bits in (8, 16, 32, 64)},
}
KEYWORDS = {"as", "box", "fn", "in", "loop", "match", "mod", "move", "ref", "type", "use", "where"}

PREAMBLE = """\
//! The C interface, whose headers state the contracts.
#![allow(missing_docs, non_camel_case_types, clippy::undocumented_unsafe_blocks)]

use std::ffi::{c_char, c_int, c_void};

macro_rules! zero_by_default {
    ($name:ident) => {
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: every field is a number, a bool, a raw pointer or an optional function.
                unsafe { std::mem::zeroed() }
            }
        }
    };
}
"""


def identifier(name: str) -> str:
    return f"r#{name}" if name in KEYWORDS else name


def returning(result: Type) -> str:
    return "" if result == VOID else f" -> {spell(result)}"


def spell(type: Type) -> str:
    if isinstance(type, Pointer):
        return f"*{'const' if type.is_const else 'mut'} {spell(type.target)}"
    if isinstance(type, FixedArray):
        return f"[{spell(type.item)}; {type.length}]"
    if isinstance(type, Callback):
        parameters = ", ".join(map(spell, type.parameters))
        return f'Option<unsafe extern "C" fn({parameters}){returning(type.result)}>'
    return PRIMITIVES.get(type.name, type.name)


def struct_lines(struct: Struct) -> Iterator[str]:
    yield "\n#[repr(C)]"
    if not struct.fields:
        yield f"pub struct {struct.name} {{\n    _opaque: [u8; 0],\n}}"
        return
    yield f"#[derive(Clone, Copy, Debug)]\npub struct {struct.name} {{"
    for field in struct.fields:
        yield f"    pub {identifier(field.name)}: {spell(field.type)},"
    yield f"}}\nzero_by_default!({struct.name});"


def value_of(constant: Constant, interface: Interface) -> str:
    values = ["std::ptr::null()" if x is None else str(x) for x in constant.values]
    struct = interface.structs.get(constant.type.name)
    if not struct:
        return values[0]
    fields = (f"{field.name}: {value}" for field, value in zip(struct.fields, values, strict=True))
    return f"{struct.name} {{ {', '.join(fields)} }}"


def lines(interface: Interface, notice: str) -> Iterator[str]:
    yield f"// {notice}\n"
    yield PREAMBLE
    for enum in interface.enums:
        if enum.name:
            yield f"pub type {enum.name} = u32;"
        for name, value in enum.values.items():
            yield f"pub const {name}: {enum.name or 'c_int'} = {value};"
        yield ""
    for name, meaning in interface.aliases.items():
        yield f"pub type {name} = {spell(meaning)};"
    for struct in interface.structs.values():
        yield from struct_lines(struct)
    yield ""
    for constant in interface.constants:
        value_text = value_of(constant, interface)
        yield f"pub const {constant.name}: {spell(constant.type)} = {value_text};"
    yield '\nextern "C" {'
    for function in interface.functions:
        parameters = (f"{identifier(k)}: {spell(v)}" for k, v in function.parameters.items())
        yield f"    pub fn {function.name}({', '.join(parameters)}){returning(function.result)};"
    yield "}"
