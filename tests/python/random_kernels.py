"""Seeded random OpenCL C kernels whose results the language fixes to the bit.

So signed arithmetic never overflows, divisors are safe, indices are masked, expressions have no
side effects, and nothing looks at a NaN's bits or at which zero fmin gives. An item writes only its
own outputs, barriers stand where the whole group comes, and atomics commute.
"""

import math
import random
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from random_expressions import INT, UINT, Expressions, Place, Type

OUTPUTS = 8  # For each item.
INPUTS = 256
GROUPS = [(1,), (5,), (32,), (48,), (64,), (4, 4), (7, 3), (16, 2), (1, 6), (2, 3, 4), (4, 4, 2)]
ATOMICS = ["add", "sub", "min", "max", "and", "or", "xor"]

PRELUDE = """\
#pragma OPENCL FP_CONTRACT OFF
#define GLUE(a, b) a##b
#define AS(type, x) GLUE(as_, type)(x)
#define TO(type, x) GLUE(convert_, type)(x)
#define PICK(c, x, y) ((c) ? (x) : (y))
#define NOTE(x) trace = (trace ^ (ulong)(x)) * 0x9e3779b97f4a7c15UL + (trace >> 29)
#define FLAT(id, size) (id(0) + size(0) * (id(1) + size(1) * id(2)))
#if SALT > 1 && defined(GLUE)
#define SALTED(x) ((x) ^ SALT)
#else
#define SALTED(x) (x)
#endif
uint float_bits(float x) { return isnan(x) ? 1 : as_uint(x); }
"""
DOUBLE_PRELUDE = """\
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
ulong double_bits(double x) { return isnan(x) ? 1 : as_ulong(x); }
"""


@dataclass
class Launch:
    """The kernel is named `test`. Its last three arguments are the ones that it writes."""

    source: str
    defines: dict[str, int]
    arguments: list
    grid: tuple[int, ...]
    group: tuple[int, ...]


@dataclass
class Context:
    """What a statement may do where it stands."""

    returns: Type | None = None  # Of a helper function.
    is_kernel: bool = False
    may_return: bool = True
    may_break: bool = False
    may_continue: bool = False
    loops: int = 0
    structs: list[tuple[str, str]] = field(default_factory=list)  # Variables, with their types.


class Writer(Expressions):
    def __init__(self, seed, has_double):
        super().__init__(random.Random(seed), has_double)
        self.lines, self.depth, self.names = [], 0, 0
        self.structs = {}  # Each one's members, as (suffix, type, length).
        self.procedures = []  # Functions that change a struct: (name, struct).
        self.context = Context()

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    @contextmanager
    def block(self, head, tail="}", **changes):
        outer, count = self.context, len(self.places)
        self.context = Context(**{**vars(outer), "structs": list(outer.structs), **changes})
        self.line(f"{head} {{".strip())
        self.depth += 1
        yield
        self.depth -= 1
        self.line(tail)
        self.context = outer
        del self.places[count:]

    def note(self, text, of):
        for lane in self.rng.sample(range(of.lanes), min(of.lanes, 3)):
            part = f"({text}).s{lane:x}" if of.lanes > 1 else text
            self.line(f"NOTE({of.base}_bits({part}));" if of.is_float else f"NOTE({part});")

    # ---- Declarations

    def initialiser(self, of, length):
        if not length:
            return self.value(of)
        count = self.rng.choice([length, self.rng.randint(1, length)])
        return "{" + ", ".join(self.value(of, 1) for _ in range(count)) + "}"

    def declare_variable(self):
        of, name, length = self.any_type(), self.name("v"), self.rng.choice([0, 0, 0, 0, 2, 3, 8])
        extent = f"[{length}]" if length else ""
        self.line(f"{of} {name}{extent} = {self.initialiser(of, length)};")
        self.places.append(Place(name, of, length))

    def add_members(self, prefix, struct):
        self.places += [Place(prefix + name, of, n) for name, of, n in self.structs[struct]]

    def declare_struct(self):
        struct, name = self.rng.choice(list(self.structs)), self.name("s")
        parts = [
            self.initialiser(of, length)
            for member, of, length in self.structs[struct]
            if "." not in member
        ]
        self.line(f"{struct} {name} = {{{', '.join(parts)}}};")
        self.add_members(f"{name}.", struct)
        self.context.structs.append((name, struct))

    def declare_pointer(self):
        first = self.rng.choice([p for p in self.places if p.is_writable])
        alike = [
            p
            for p in self.places
            if (p.type, p.space, p.is_writable) == (first.type, first.space, True)
        ]
        name, space = self.name("p"), first.space
        targets = [
            f"&{self.element(p)}" for p in (first, self.rng.choice(alike), self.rng.choice(alike))
        ]
        self.line(
            f"{space} {first.type} *{name} = {self.condition()} ? {targets[0]} : {targets[1]};"
        )
        self.line(f"if ({self.condition()}) {name} = {targets[2]};")
        self.places.append(Place(f"(*{name})", first.type, space=space))

    def define_struct(self):
        name, inner = self.name("S"), self.rng.choice([None, *self.structs])
        members = [
            (f"m{i}", self.any_type(), self.rng.choice([0, 0, 0, 3]))
            for i in range(self.rng.randint(1, 4))
        ]
        with self.block("typedef struct", f"}} {name};"):
            for member, of, length in members:
                self.line(f"{of} {member}[{length}];" if length else f"{of} {member};")
            if inner:
                self.line(f"{inner} inner;")
                members += [(f"inner.{member}", of, n) for member, of, n in self.structs[inner]]
        self.structs[name] = members

    def define_table(self):
        of, name, length = self.scalar_type(), self.name("table"), self.rng.randint(2, 9)
        values = ", ".join(self.literal(of) for _ in range(length))
        self.line(f"constant {of} {name}[] = {{{values}}};")
        self.places.append(Place(name, of, length, is_writable=False))

    def define_function(self):
        name, result = self.name("f"), self.any_type()
        parameters = [Place(self.name("a"), self.any_type()) for _ in range(self.rng.randint(1, 3))]
        listed = ", ".join(f"{p.type} {p.text}" for p in parameters)
        with self.block(f"{result} {name}({listed})", returns=result, loops=1):
            self.places += parameters
            self.line("ulong trace = 1;")
            self.statements(3, 1)
            self.line(f"return {self.traced(result)};")
        return name, result, [p.type for p in parameters]

    def define_procedure(self):
        name, struct = self.name("change"), self.rng.choice(list(self.structs))
        with self.block(f"void {name}({struct} *to, {struct} from, ulong trace)", loops=1):
            self.add_members("to->", struct)
            self.add_members("from.", struct)
            self.statements(4, 1)
        return name, struct

    # ---- Statements

    def traced(self, of):
        return f"PICK(trace & 64, {self.value(of)}, {self.value(of)})"

    def assign(self):
        text, of = self.target()
        if of.is_float:
            self.line(f"{text} {self.rng.choice(['', '+', '-', '*'])}= {self.value(of)};")
        elif of.wraps and self.chance(0.15):
            self.line(self.rng.choice(["{}++;", "{}--;", "++{};", "--{};"]).format(text))
        else:
            operators = ["", "", "^", "|", ">>", *(["+", "-", "<<"] if of.wraps else [])]
            operator = self.rng.choice(operators)
            is_free = of.lanes == 1 and operator in ("", "^", "|")
            self.line(f"{text} {operator}= {self.value(self.integer_type() if is_free else of)};")
        if self.chance(0.5):
            self.note(text, of)

    def observe(self):
        of, name = self.any_type(), self.name("v")
        self.line(f"const {of} {name} = {self.value(of, 4)};")
        self.note(name, of)

    def use_struct(self):
        if not self.context.structs:
            return self.declare_struct()
        name, struct = self.rng.choice(self.context.structs)
        other = self.rng.choice([n for n, s in self.context.structs if s == struct])
        calls = [f"{f}(&{name}, {other}, trace);" for f, s in self.procedures if s == struct]
        return self.line(self.rng.choice([f"{name} = {other};", *calls, *calls]))

    def atomic(self):
        which = self.rng.randrange(len(ATOMICS))
        counters = self.rng.choice(["counters", "tallies"])
        slot = f"{counters} + {2 * which} + ({self.value(UINT, 1)} & 1)"
        # Sparse bits, so that `and` and `or` do not saturate at once.
        operand = {"and": "~(1u << {})", "or": "1u << {}"}.get(ATOMICS[which], "{}")
        self.line(f"atomic_{ATOMICS[which]}({slot}, {operand.format(self.value(UINT))});")

    def jump(self):
        c = self.context
        leave = f"return {self.traced(c.returns)};" if c.returns else "return;"
        if c.is_kernel:
            leave = "{ mine[0] = trace; return; }"
        jumps = ["break;"] * 3 * c.may_break + ["continue;"] * 3 * c.may_continue
        if jumps := jumps + [leave] * c.may_return:
            self.line(f"if ({self.condition()} && (trace & 48) == 16) {self.rng.choice(jumps)}")

    def branch(self, depth):
        with self.block(f"if ({self.condition()})"):
            self.statements(3, depth)
        if self.chance(0.3):
            with self.block(f"else if ({self.condition()})"):
                self.statements(2, depth)
        if self.chance(0.5):
            with self.block("else"):
                self.statements(3, depth)

    def loop(self, depth):
        i, limit = self.name("i"), self.name("n")
        turns = self.rng.choice([str(self.rng.randint(1, 4)), f"{self.value(UINT, 2)} % 5"])
        self.line(f"int {limit} = {turns}, {i} = 0;")
        head, tail = self.rng.choice(
            [
                (f"for (; {i} < {limit}; {i}++)", "}"),
                (f"for (int {i} = {limit}; {i} > 0; --{i})", "}"),
                (f"while ({i}++ < {limit})", "}"),
                ("do", f"}} while (++{i} < {limit});"),
            ]
        )
        loops = self.context.loops + 1
        with self.block(head, tail, may_break=True, may_continue=True, loops=loops):
            self.places.append(Place(i, INT, is_writable=False))
            self.statements(3, depth)
            self.jump()
            self.note(i, INT)

    def switch(self, depth):
        labels = [f"case {n}:" for n in self.rng.sample(range(-3, 4), self.rng.randint(1, 4))]
        labels += ["default:"] * self.chance(0.7)
        self.rng.shuffle(labels)
        with self.block(f"switch ({self.value(INT, 2)} % 4)", may_break=True):
            for label in labels:
                with self.block(label):
                    self.statements(2, depth)
                if self.chance(0.6):
                    self.line("break;")

    def statements(self, most, depth):
        simple = [self.assign] * 5 + [self.observe] * 2 + [self.declare_variable] * 2
        simple += [self.declare_pointer, self.use_struct, self.jump]
        simple += [self.atomic] * self.context.is_kernel
        compound = [self.branch, self.switch, *[self.loop] * 2 * (self.context.loops < 3)]
        for _ in range(self.rng.randint(1, most)):
            if depth and self.chance(0.35):
                self.rng.choice(compound)(depth - 1)
            else:
                self.rng.choice(simple)()

    def exchange(self, items):
        """Through local memory, sometimes in a loop that is the same for the whole group."""
        turns = "for (uint turn = 0; turn <= (get_group_id(0) + count) % 2; turn++)"
        with self.block(turns if self.chance(0.3) else ""):
            self.line(f"shared[local_id] = {self.value(self.shared_type)};")
            self.line("barrier(CLK_LOCAL_MEM_FENCE);")
            self.places.append(Place("shared", self.shared_type, items, is_writable=False))
            self.note(f"shared[(local_id + {self.rng.randrange(9)}) % {items}]", self.shared_type)
            self.statements(2, 1)
            self.line("barrier(CLK_LOCAL_MEM_FENCE);")

    def write_kernel(self, items, length):
        self.shared_type = self.any_type()
        tallies = 2 * len(ATOMICS)
        head = (
            "kernel void test(global const uint *words, constant float *reals, int count, "
            "float scale, global ulong *out, global uint *counters, global uint *totals)"
        )
        with self.block(head, is_kernel=True, may_return=False):
            self.line(f"local {self.shared_type} shared[{items}];")
            self.line(f"local uint tallies[{tallies}];")
            self.line("const uint id = FLAT(get_global_id, get_global_size);")
            self.line("const uint local_id = FLAT(get_local_id, get_local_size);")
            self.line("const uint group = FLAT(get_group_id, get_num_groups);")
            self.line(f"global ulong *mine = out + id * {OUTPUTS};")
            self.line(f"ulong trace = SALTED(words[id % {INPUTS}]) + get_work_dim();")
            every_tally = f"for (uint i = local_id; i < {tallies}; i += {items})"
            self.line(f"{every_tally} tallies[i] = words[i];")
            self.line("barrier(CLK_LOCAL_MEM_FENCE);")
            self.add_inputs()
            for _ in range(4):
                self.declare_variable()
            for _ in range(length):
                if self.chance(0.15):
                    self.exchange(items)
                self.statements(2, 3)
            self.line("barrier(CLK_LOCAL_MEM_FENCE);")
            self.line(f"{every_tally} totals[group * {tallies} + i] = tallies[i];")
            self.line("barrier(CLK_LOCAL_MEM_FENCE);")
            self.context.may_return = True
            for _ in range(1 + length // 4):
                self.statements(2, 3)
            for place in self.places:
                if place.is_writable:
                    self.note(self.element(place), place.type)
            self.line("mine[0] = trace;")

    def add_inputs(self):
        self.places += [
            Place(name, UINT, is_writable=False) for name in ("id", "local_id", "group")
        ]
        self.places += [
            Place("words", UINT, INPUTS, is_writable=False),
            Place(f"words[id % {INPUTS}]", UINT, is_writable=False),
            Place("reals", Type("float"), INPUTS, is_writable=False),
            Place("count", INT, is_writable=False),
            Place("scale", Type("float")),
            Place("mine[1]", Type("ulong"), space="global"),
            Place("(mine + 2)", Type("ulong"), OUTPUTS - 2, space="global"),
        ]
        self.has_words = True


def random_launch(seed, length, has_double=True):
    """`length` is roughly how many statements the kernel's body has, not counting nested ones."""
    w = Writer(seed, has_double)
    group = w.rng.choice(GROUPS)
    grid = tuple(extent * w.rng.randint(1, 3) for extent in group)
    for _ in range(2):
        w.define_struct()
        w.define_table()
    # In two rounds, so that calls nest, but not deeply.
    for _ in range(2):
        w.functions += [w.define_function() for _ in range(1 + length // 16)]
        w.procedures.append(w.define_procedure())
    w.write_kernel(math.prod(group), length)

    data = np.random.default_rng(seed)
    words = data.integers(0, 2**32, INPUTS, np.uint32) >> data.choice(
        np.uint32([0, 0, 20, 29]), INPUTS
    )
    reals = (data.normal(size=INPUTS) * data.choice([1, 1, 100, 1e10], INPUTS)).astype(np.float32)
    reals[:6] = [0.0, -0.0, np.inf, np.nan, 1e-40, 2.5]
    tallies = 2 * len(ATOMICS)
    arguments = [
        words,
        reals,
        np.int32(data.integers(-100, 100)),
        np.float32(data.normal()),
        np.zeros(math.prod(grid) * OUTPUTS, np.uint64),
        words[-tallies:].copy(),
        np.zeros(math.prod(grid) // math.prod(group) * tallies, np.uint32),
    ]
    source = PRELUDE + DOUBLE_PRELUDE * has_double + "\n".join(w.lines) + "\n"
    return Launch(source, {"SALT": seed % 4}, arguments, grid, group)
