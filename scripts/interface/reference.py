"""Writes the C reference: each header's comments as text, and its declarations as code."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

# A comment that starts a line is about what follows. Any other stays inside its declaration.
COMMENT = re.compile(r"^/\*(.*?)\*/\n", re.MULTILINE | re.DOTALL)
# What is there for the compiler, and tells a reader nothing.
PLUMBING = re.compile(
    r"""^\#if\ defined\(__GNUC__\)\n(.*\n)*?\#endif\n
      | ^\#ifdef\ __cplusplus\n(.*\n)*?\#else\n
      | ^(\#(ifndef|endif|include|define\ (FERRULE_|FR_\w+_DECLS|FR_LITERAL))
          |FR_\w+_DECLS|/\*\ clang-format).*\n
      | ^static\ inline\ [^(]*_impl_(.*\n)*?}\n
      | ^/\*\ Names\ with\ `impl`.*\n(typedef(.*\n)*?}.*\n)?
      | ,\s+FR_\w+_FORCE_32\ =\ \w+ | ^\ +FR_\w+_FORCE_32.*\n""",
    re.MULTILINE | re.VERBOSE,
)
BODY = re.compile(r"\)\n{\n(.*\n)*?}\n")
CODE_OR_MARKUP = re.compile(r"`[^`]*`|[*<\[\\]")


def escaped(text: str) -> str:
    return CODE_OR_MARKUP.sub(lambda x: x[0] if x[0][0] == "`" else "\\" + x[0], text)


def prose(comment: str) -> Iterator[str]:
    text = re.sub(r"^ \* ?", "", comment.removeprefix(" "), flags=re.MULTILINE).rstrip()
    for paragraph in text.split("\n\n"):
        if paragraph.startswith("    "):
            yield f"```c\n{textwrap.dedent(paragraph)}\n```\n"
        else:
            yield escaped(paragraph) + "\n"


def code(text: str) -> Iterator[str]:
    def without_marker(declaration: re.Match[str]) -> str:
        marker = declaration[1]
        return declaration[2].replace("\n" + " " * len(marker), "\n")

    text = BODY.sub(");\n", text)
    text = re.sub(r"^(FR_API |static inline )([^;]*;)", without_marker, text, flags=re.MULTILINE)
    if text.strip():
        yield "```c\n" + re.sub(r"\n{3,}", "\n\n", text.strip()) + "\n```\n"


def section(header: Path) -> Iterator[str]:
    pieces = COMMENT.split(PLUMBING.sub("", header.read_text()))
    for index, piece in enumerate(pieces):
        yield from prose(piece) if index % 2 else code(piece)


def lines(include: Path, notice: str) -> Iterator[str]:
    folder = include / "ferrule"
    names = [str(x.relative_to(folder)) for x in folder.rglob("*.h") if x.name != "ferrule.h"]
    names.sort(key=lambda name: (name != "types.h", "/" in name, name))
    yield f"<!-- {notice} -->\n\n# C reference\n"
    yield "`<ferrule/ferrule.h>` includes all these headers but the last two."
    yield "The [C guide](guide.md) shows how they fit together.\n"
    links = (f"[{name}](#{re.sub(r'[./]', '', name)})" for name in names)
    yield " ·\n".join(links) + "\n"
    for name in names:
        yield f"## {name}\n"
        yield from section(folder / name)
