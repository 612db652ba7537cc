"""The expressions of random_kernels.py. Each has exactly the type that is asked for."""

from dataclasses import dataclass, replace

BITS = {"char": 8, "short": 16, "int": 32, "long": 64, "float": 32, "double": 64}
SIGNED = {8: "char", 16: "short", 32: "int", 64: "long"}
INTEGERS = [sign + name for name in SIGNED.values() for sign in ("", "u")]
LANES = [2, 2, 3, 4, 4, 4, 8, 16]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
ROUNDINGS = ["", "_rte", "_rtz", "_rtp", "_rtn"]


@dataclass(frozen=True)
class Type:
    base: str
    lanes: int = 1

    def __str__(self):
        return self.base + (str(self.lanes) if self.lanes > 1 else "")

    @property
    def bits(self):
        return BITS[self.base.removeprefix("u")]

    @property
    def is_float(self):
        return self.base in ("float", "double")

    @property
    def is_unsigned(self):
        return self.base.startswith("u")

    @property
    def wraps(self):
        """Whether adding to it cannot overflow."""
        return self.is_unsigned or (self.lanes == 1 and self.bits < 32)

    @property
    def signed(self):
        return replace(self, base=SIGNED[self.bits])

    @property
    def unsigned(self):
        return replace(self, base="u" + SIGNED[self.bits])

    @property
    def scalar(self):
        return Type(self.base)


INT, UINT = Type("int"), Type("uint")


@dataclass(frozen=True)
class Place:
    """Something that has been declared; an array if it has a length."""

    text: str
    type: Type
    length: int = 0
    is_writable: bool = True
    space: str = "private"


class Expressions:
    def __init__(self, rng, has_double):
        self.rng = rng
        self.floats = ["float", "float", "double"] if has_double else ["float"]
        self.places = []
        self.functions = []  # (name, result, parameters)
        self.has_words = False  # Whether the kernel's input is in scope.

    def chance(self, probability):
        return self.rng.random() < probability

    def integer_type(self, lanes=1):
        return Type(self.rng.choice(INTEGERS), lanes)

    def scalar_type(self):
        return Type(self.rng.choice(INTEGERS + self.floats))

    def any_type(self):
        return replace(self.scalar_type(), lanes=self.rng.choice(LANES) if self.chance(0.3) else 1)

    def literal(self, of):
        if of.is_float:
            number = self.rng.choice(
                [0.0, 0.5, -1.0, self.rng.uniform(-9, 9), self.rng.gauss(0, 1e6)]
            )
            text = self.rng.choice([repr(number), number.hex()])
            return f"({text}{'f' * (of.base == 'float')})"
        edge = 1 << self.rng.randrange(of.bits + 1)
        number = self.rng.choice([self.rng.randrange(9), edge, edge - 1, self.rng.getrandbits(64)])
        return (
            f"(({of.base}){self.rng.choice(['{}u', '{:#x}', '0{:o}']).format(number % 2**of.bits)})"
        )

    def element(self, place, depth=1):
        if not place.length:
            return place.text
        if depth <= 0 or self.chance(0.3):
            return f"{place.text}[{self.rng.randrange(place.length)}]"
        return f"{place.text}[{self.value(UINT, depth - 1)} % {place.length}]"

    def swizzle(self, of, lanes, distinct=False):
        """What selects so many of a vector's lanes."""
        if 2 * lanes == of.lanes and self.chance(0.5):
            return self.rng.choice([".lo", ".hi", ".even", ".odd"])
        every = range(of.lanes)
        chosen = self.rng.sample(every, lanes) if distinct else self.rng.choices(every, k=lanes)
        if of.lanes <= 4 and lanes <= 4 and self.chance(0.6):
            return "." + "".join("xyzw"[lane] for lane in chosen)
        return ".s" + "".join(f"{lane:x}" for lane in chosen)

    def target(self):
        """Something to assign to, and its type."""
        place = self.rng.choice([p for p in self.places if p.is_writable])
        text, of = self.element(place), place.type
        if of.lanes == 1 or self.chance(0.5):
            return text, of
        lanes = self.rng.choice([n for n in (1, 2, 3, 4, 8) if n <= of.lanes])
        return text + self.swizzle(of, lanes, distinct=True), replace(of, lanes=lanes)

    def convert(self, text, source, to):
        """Both have the same lanes."""
        if source == to:
            return text
        if source.is_float and not to.is_float:
            return f"convert_{to}_sat{self.rng.choice(ROUNDINGS)}({text})"
        if not to.is_float and self.chance(0.2):
            return f"convert_{to}_sat({text})"
        return f"(({to}){text})" if to.lanes == 1 and self.chance(0.8) else f"TO({to}, {text})"

    def leaf(self, of, depth):
        if not self.places or self.chance(0.15):
            return self.literal(of) if of.lanes == 1 else f"(({of})({self.literal(of)}))"
        alike = [p for p in self.places if p.type.base == of.base]
        place = self.rng.choice(alike if alike and self.chance(0.6) else self.places)
        text, source = self.element(place, depth + 1 if self.chance(0.5) else 0), place.type
        if source.lanes == 1 and of.lanes > 1:
            return f"(({of})({self.convert(text, source, of.scalar)}))"
        if source.lanes != of.lanes or (of.lanes > 1 and self.chance(0.3)):
            text += self.swizzle(source, of.lanes)
        return self.convert(text, replace(source, lanes=of.lanes), of)

    def condition(self, depth=2):
        of = self.scalar_type()
        other = self.scalar_type() if self.chance(0.4) else of
        kind = self.rng.randrange(8) if depth else 7
        if kind == 0:
            joint = self.rng.choice(["&&", "||"])
            return f"({self.condition(depth - 1)} {joint} {self.condition(depth - 1)})"
        if kind == 1:
            return f"(!{self.condition(depth - 1)})"
        if kind == 2:
            return (
                f"(({self.value(self.integer_type(), depth)} & {1 << self.rng.randrange(4)}) != 0)"
            )
        if kind == 3:
            mask = self.mask(replace(of, lanes=self.rng.choice(LANES)), depth - 1)
            return f"{self.rng.choice(['any', 'all'])}({mask})"
        return (
            f"({self.value(of, depth)} {self.rng.choice(COMPARISONS)} {self.value(other, depth)})"
        )

    def mask(self, of, depth):
        """A comparison of two vectors."""
        return f"({self.value(of, depth)} {self.rng.choice(COMPARISONS)} {self.value(of, depth)})"

    def value(self, of, depth=3):
        if depth <= 0 or self.chance(0.2):
            return self.leaf(of, min(depth, 0))
        makers = [self.conversion, self.choice, self.call]
        if of.is_float:
            makers += [self.float_operator] * 4 + [self.float_function] * 2
        else:
            makers += [self.integer_operator] * 4 + [self.integer_function] * 2 + [self.bits]
        makers += [self.vector] * 2 * (of.lanes > 1)
        return self.rng.choice(makers)(of, depth - 1)

    def conversion(self, of, depth):
        source = replace(self.scalar_type(), lanes=of.lanes)
        return self.convert(self.value(source, depth), source, of)

    def choice(self, of, depth):
        x, y = self.value(of, depth), self.value(of, depth)
        if of.lanes == 1 or self.chance(0.3):
            return f"(({of})({self.condition(min(depth, 1))} ? {x} : {y}))"
        mask = self.mask(of, depth - 1)
        return f"select({x}, {y}, {mask})" if self.chance(0.5) else f"({mask} ? {x} : {y})"

    def call(self, of, depth):
        fitting = [f for f in self.functions if f[1].lanes == of.lanes]
        if not fitting or self.chance(0.7):
            return self.value(of, depth + 1)
        name, result, parameters = self.rng.choice(fitting)
        arguments = ", ".join(self.value(p, min(depth, 1)) for p in parameters)
        return self.convert(f"{name}({arguments})", result, of)

    def vector(self, of, depth):
        if self.has_words and self.chance(0.2):
            loaded = (
                f"vload{of.lanes}({self.value(UINT, depth)} % 8, words + {self.rng.randrange(9)})"
            )
            return self.convert(loaded, Type("uint", of.lanes), of)
        if self.chance(0.3):
            source = replace(of, lanes=self.rng.choice(LANES))
            return f"({self.value(source, depth)}){self.swizzle(source, of.lanes)}"
        parts, left = [], of.lanes
        while left:
            lanes = self.rng.choice([n for n in (1, 2, 3, 4, 8) if n <= left and n < of.lanes])
            parts.append(self.value(replace(of, lanes=lanes), depth - 1))
            left -= lanes
        return f"(({of})({', '.join(parts)}))"

    def bits(self, of, depth):
        """A comparison's result, or the bytes of another type."""
        if self.chance(0.4):
            return (
                f"(({of}){self.condition(min(depth, 1))})"
                if of.lanes == 1
                else f"AS({of}, {self.mask(of, depth)})"
            )
        source = self.integer_type()
        lanes, spare = divmod(of.bits * of.lanes, source.bits)
        if spare or of.lanes == 3 or lanes not in (1, 2, 4, 8, 16):
            return self.value(of, depth)
        return f"AS({of}, {self.value(replace(source, lanes=lanes), depth)})"

    def integer_operator(self, of, depth):
        x, kind = self.value(of, depth), self.rng.randrange(6)
        if kind == 0:
            y = self.value(self.integer_type() if of.lanes == 1 else of, depth)
            text = f"{x} {self.rng.choice(['&', '|', '^', '^ ~', '>>'])} {y}"
        elif kind == 1:
            small = f"(({self.value(of, depth)} & ({of.base})63) + ({of.base})2)"
            odd = f"({self.value(of, depth)} | ({of.base})1)"
            divisors = [
                small,
                odd if of.is_unsigned else f"-{small}",
                f"({of.base}){self.rng.randint(1, 17)}",
            ]
            text = f"{x} {self.rng.choice('/%')} {self.rng.choice(divisors)}"
        elif of.lanes == 1 and of.bits < 32 and kind == 2:
            text = f"({x} {self.rng.choice('+-*')} {self.value(Type('char'), depth)}) / 3"
        else:
            y = self.value(of if self.chance(0.8) else of.scalar, depth)
            operator = self.rng.choice(["+", "-", "*", "<<", "+ -"])
            if of.lanes > 1:
                return f"AS({of}, AS({of.unsigned}, {x}) {operator} AS({of.unsigned}, ({of})({y})))"
            word = "ulong" if of.bits == 64 else "uint"
            text = f"({word}){x} {operator} ({word}){y}"
        return f"(({of})({text}))"

    def integer_function(self, of, depth):
        def operands(count, kind=of):
            return ", ".join(self.value(kind, depth) for _ in range(count))

        kind = self.rng.randrange(10)
        if kind == 0:
            return f"{self.rng.choice(['clz', 'popcount'])}({operands(1)})"
        if kind == 1:
            # LLVM takes abs of the least value to be undefined, though OpenCL does not.
            magnitude = (
                f"abs({operands(1)} | ({of.base})1)"
                if self.chance(0.5)
                else f"abs_diff({operands(2)})"
            )
            return f"AS({of}, ({of.unsigned}){magnitude})"
        if kind == 2:
            return f"{self.rng.choice(['mad_sat', 'bitselect'])}({operands(3)})"
        if kind == 3:
            low, high = sorted(self.rng.sample(range(128), 2))
            return f"clamp({operands(1)}, ({of.base}){low}, ({of.base}){high})"
        if kind == 4 and of.bits > 8:
            half = replace(of, base="u" * of.is_unsigned + SIGNED[of.bits // 2])
            return f"upsample({operands(1, half)}, {operands(1, half.unsigned)})"
        if kind == 5 and of.bits == 32:
            return f"mul24({operands(1)} >> 17, {operands(1)} >> 17)"
        names = ["min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate"]
        return f"{self.rng.choice(names)}({operands(2)})"

    def float_operator(self, of, depth):
        other = self.rng.choice([of, of, of.scalar, self.integer_type() if of.lanes == 1 else of])
        operator = self.rng.choice(["+", "-", "*", "/", "* -"])
        return f"({self.value(of, depth)} {operator} ({self.value(other, depth)}))"

    def float_function(self, of, depth):
        x, kind = self.value(of, depth), self.rng.randrange(6)
        if kind == 0:
            return f"fma({x}, {self.value(of, depth)}, {self.value(of, depth)})"
        if kind == 1:
            return f"({self.rng.choice(['fmin', 'fmax'])}({x}, {self.value(of, depth)}) + 0.0f)"
        if kind == 2:
            return f"sqrt(fabs({x}))"
        return f"{self.rng.choice(['fabs', 'floor', 'ceil', 'trunc', 'rint', 'round'])}({x})"
