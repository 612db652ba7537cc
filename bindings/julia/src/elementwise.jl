# Base's functions of numbers, on traces. Base chooses each result's type, and C computes it.

@nospecialize

"The type of `f`'s result for such numbers."
result_type(f, x::Number) = typeof(f(sample(x)))
result_type(f, a::Number, b::Number) = typeof(f(sample(a), sample(b)))
sample(x::Number) = x isa Trace ? one(numtype(x)) : x isa AbstractIrrational ? x : oneunit(x)

isintegral(x::Number) = numtype(x) <: Integer
isbool(x::Number) = numtype(x) === Bool

# Each kind of number for which Base has methods of its own, which would be ambiguous with ours.
const PLAIN_KINDS = (Real, Integer, Bool, Rational, AbstractFloat, AbstractIrrational, Complex,
                     Complex{Bool})

"Defines `f` of two numbers, either or both of which are traces, as `implementation`."
function define_binary(f::Function, implementation::Function; takes_complex::Bool=false,
                       more_kinds=())
    traces = takes_complex ? (RealTrace, ComplexTrace) : (RealTrace,)
    plain = filter(Kind -> takes_complex || Kind <: Real, (PLAIN_KINDS..., more_kinds...))
    for A in (traces..., plain...), B in (traces..., plain...)
        A in traces || B in traces || continue
        @eval (::$(typeof(f)))(a::$A, b::$B) = (@nospecialize; $implementation(a, b))
    end
end

# One operand

for f in (:sqrt, :exp, :expm1, :log, :log1p, :log2, :log10, :sin, :cos, :tan, :asin, :acos, :atan,
          :sinh, :cosh, :tanh, :asinh, :acosh, :atanh), Kind in (RealTrace, ComplexTrace)
    @eval Base.$f(x::$Kind) = apply($(Symbol(:fr_, f)), float(numtype(x)), x)
end

for f in (:isfinite, :isinf, :isnan, :real, :imag, :conj, :abs), Kind in (RealTrace, ComplexTrace)
    op, keeps_bools = Symbol(:fr_, f), f in (:real, :conj, :abs)
    @eval Base.$f(x::$Kind) = $keeps_bools && isbool(x) ? x : apply($op, numtype(x), x)
end

for Kind in (RealTrace, ComplexTrace)
    @eval begin
        Base.:+(x::$Kind) = cast(result_type(+, x), x)
        Base.:-(x::$Kind) = apply(fr_negative, result_type(-, x), x)
        Base.float(x::$Kind) = cast(float(numtype(x)), x)
        Base.inv(x::$Kind) = apply(fr_reciprocal, float(numtype(x)), x)
        Base.sign(x::$Kind) = isbool(x) ? x : ifelse(iszero(x), x, apply(fr_sign, numtype(x), x))
        Base.iszero(x::$Kind) = x == zero(x)
        Base.isone(x::$Kind) = x == one(x)
        Base.exp2(x::$Kind) = 2^float(x)
        Base.exp10(x::$Kind) = 10^float(x)
        Base.sincos(x::$Kind) = (sin(x), cos(x))
        Base.angle(x::$Kind) = atan(imag(x), real(x))
    end
end

Base.abs2(x::RealTrace) = x * x
Base.abs2(z::ComplexTrace) = abs2(real(z)) + abs2(imag(z))
Base.isreal(z::ComplexTrace) = iszero(imag(z))
Base.isinteger(x::RealTrace) = iszero(x - trunc(x))
Base.isodd(x::RealTrace) = mod(x, 2) == 1
Base.iseven(x::RealTrace) = mod(x, 2) == 0
Base.signbit(x::RealTrace) = isintegral(x) ? x < 0 : apply(fr_signbit, numtype(x), x)
Base.complex(x::RealTrace) = cast(Complex{numtype(x)}, x)
Base.complex(z::ComplexTrace) = z
Base.cis(x::RealTrace) = complex(cos(x), sin(x))
Base.deg2rad(x::RealTrace) = float(x) * deg2rad(one(float(numtype(x))))
Base.rad2deg(x::RealTrace) = float(x) * rad2deg(one(float(numtype(x))))
Base.:!(x::RealTrace{Bool}) = apply(fr_logical_not, Bool, x)
Base.:~(x::RealTrace) = apply(fr_bitwise_invert, result_type(~, x), x)
Base.rem(x::RealTrace{<:Integer}, T::Type{<:Integer}) = T === Bool ? isodd(x) : cast(T, x)
Base.unsafe_trunc(T::Type{<:Integer}, x::RealTrace) = cast(T, x)

for (mode, op) in ((:Nearest, fr_round), (:Down, fr_floor), (:Up, fr_ceil), (:ToZero, fr_trunc))
    Mode = RoundingMode{mode}
    @eval Base.round(x::RealTrace, ::$Mode) = isintegral(x) ? x : apply($op, numtype(x), x)
    @eval Base.round(T::Type{<:Integer}, x::RealTrace, mode::$Mode) =
        isintegral(x) ? converted(T, x) : cast(T, round(x, mode))
end

# Arithmetic

function arithmetic(f, op, a::Number, b::Number)
    r, T = recorder(a, b), result_type(f, a, b)
    # Beside a complex number a real one stays real, so that it brings no NaN or signed zero.
    A, B = a isa Real ? real(T) : T, b isa Real ? real(T) : T
    return trace(r, op(r, cast(r, A, a), cast(r, B, b)))
end

for (f, op) in ((+, fr_add), (-, fr_subtract), (/, fr_divide))
    define_binary(f, (a, b) -> (@nospecialize; arithmetic(f, op, a, b)); takes_complex=true)
end

# These two do not wrap a negative integer into an unsigned type.
for (f, op) in ((min, fr_minimum), (max, fr_maximum))
    define_binary(f, (a, b) -> (@nospecialize; arithmetic(f, op, promote(a, b)...)))
end

for (f, op) in ((hypot, fr_hypot), (atan, fr_atan2), (&, fr_bitwise_and), (|, fr_bitwise_or),
                (xor, fr_bitwise_xor))
    define_binary(f, (a, b) -> (@nospecialize; arithmetic(f, op, a, b)))
end

function multiply(a::Number, b::Number)
    # `false` is a strong zero: times NaN or infinity it is still zero.
    isbool(a) && numtype(b) <: AbstractFloat && return ifelse(a, b, copysign(zero(b), b))
    isbool(b) && numtype(a) <: AbstractFloat && return multiply(b, a)
    isbool(a) && numtype(b) <: Complex{<:AbstractFloat} && return ifelse(a, b, zero(b))
    isbool(b) && numtype(a) <: Complex{<:AbstractFloat} && return multiply(b, a)
    a isa Real && b isa Complex{Bool} && return complex(a * real(b), a * imag(b))
    b isa Real && a isa Complex{Bool} && return multiply(b, a)
    return arithmetic(*, fr_multiply, a, b)
end
define_binary(*, multiply; takes_complex=true)

function with_sign(a::Number, b::Number)
    isintegral(a) && return ifelse(signbit(a) != signbit(b), -a, +a)
    return apply(fr_copysign, numtype(a), a, b)
end
define_binary(copysign, with_sign; more_kinds=(Signed, Float32, Float64))
define_binary(flipsign, (a, b) -> ifelse(signbit(b), -a, +a); more_kinds=(Signed, Float32, Float64))

function make_complex(a::Number, b::Number)
    T = Complex{promote_type(numtype(a), numtype(b))}
    dtype(T)
    # C has no constructor, and `b * im` would put NaN in the real part of an infinite `b`.
    rotated = ifelse(isfinite(b), b * T(0, 1),
                     ifelse(isnan(b), T(0, NaN), ifelse(b > 0, T(0, Inf), T(0, -Inf))))
    return a + rotated
end
define_binary(complex, make_complex)

for A in (RealTrace, Real), B in (RealTrace, Real), C in (RealTrace, Real)
    RealTrace in (A, B, C) && @eval Base.muladd(a::$A, b::$B, c::$C) = a * b + c
end

# Both become traces, since Base's fall-backs call themselves until the types are the same.
function promoted(a::Number, b::Number)
    r, T = recorder(a, b), promote_type(numtype(a), numtype(b))
    return trace(r, value(r, converted(T, a))), trace(r, value(r, converted(T, b)))
end
define_binary(promote, promoted; takes_complex=true)

# Powers

function power(a::Number, b::Number)
    a === ℯ && return exp(b)
    T = result_type(^, a, b)
    # The exponent need not fit the base's type, and wrapping once at the end gives the same bits.
    T <: Integer && return cast(T, apply(fr_pow, numtype(b) === UInt64 ? UInt64 : Int64, a, b))
    T <: Complex && b isa Integer && return repeated_product(a, b)
    return apply(fr_pow, T, a, b)
end
define_binary(^, power; takes_complex=true)
Base.:^(::Irrational{:ℯ}, x::RealTrace) = exp(x)
Base.:^(::Irrational{:ℯ}, x::ComplexTrace) = exp(x)

function repeated_product(x::Trace, n::Integer)
    n < 0 && return repeated_product(inv(x), -widen(n))
    n == 0 && return one(x)
    n == 1 && return x
    half = repeated_product(x, n ÷ 2)
    return isodd(n) ? half * half * x : half * half
end

function Base.literal_pow(::typeof(^), x::Trace, exponent::Val)
    n = typeof(exponent).parameters[1]
    return -2 <= n <= 3 ? repeated_product(x, n) : (n < 0 ? float(x) : x)^n
end

# Division with a remainder. C rounds the quotient down; the other roundings start from that.

function division(f, formula, a::Number, b::Number)
    r, T = recorder(a, b), result_type(f, a, b)
    within(S) = (trace(r, cast(r, S, a)), trace(r, cast(r, S, b)))
    T <: Integer || return formula(within(T)...)
    S = promote_type(numtype(a), numtype(b))
    may_be_negative(x) = x isa Trace ? numtype(x) <: Signed : x < 0
    if S === Bool || S <: Unsigned && (may_be_negative(a) || may_be_negative(b))
        S === UInt64 && unrecordable("no element type holds both the UInt64 and the signed " *
                                     "operand of `$f`; convert one of them")
        S = Int64
    end
    return cast(T, formula(within(S)...))
end

floored_remainder(a, b) = apply(fr_remainder, numtype(a), a, b)
floored_quotient(a, b) = apply(fr_floor_divide, numtype(a), a, b)
is_rounded_away(a, b) = !iszero(floored_remainder(a, b)) & ((a < 0) != (b < 0))

function truncated_remainder(a, b)
    isintegral(a) || return copysign(floored_remainder(abs(a), abs(b)), a)
    return floored_remainder(a, b) - b * is_rounded_away(a, b)
end

# Base divides the narrow floats in a wider type, and goes by the remainder only for Float64.
function float_quotient(a, b, mode::RoundingMode, remainder)
    T = numtype(a)
    T === Float64 && return round((a - remainder(a, b)) / b)
    return cast(T, round(cast(widen(T), a) / cast(widen(T), b), mode))
end

for (f, of_integers, of_floats) in (
    (mod, floored_remainder, floored_remainder),
    (rem, truncated_remainder, truncated_remainder),
    (fld, floored_quotient, (a, b) -> float_quotient(a, b, RoundDown, mod)),
    (cld, (a, b) -> fld(a, b) + !iszero(mod(a, b)),
     (a, b) -> float_quotient(a, b, RoundUp, (a, b) -> mod(a, -b))),
    (div, (a, b) -> fld(a, b) + is_rounded_away(a, b),
     (a, b) -> float_quotient(a, b, RoundToZero, rem)),
)
    formula = (a, b) -> (@nospecialize; isintegral(a) ? of_integers(a, b) : of_floats(a, b))
    define_binary(f, (a, b) -> (@nospecialize; division(f, formula, a, b)))
end

# Shifts keep the left operand's type, and a negative count shifts the other way.

function shift(f, a::Number, count::Number)
    r, T = recorder(a, count), result_type(f, a, count)
    x = trace(r, cast(r, T, a))
    left(n) = apply(fr_bitwise_left_shift, T, x, n)
    right(n) = cast(T, apply(fr_bitwise_right_shift, f === (>>>) ? unsigned(T) : T, x, n))
    forwards, backwards = f === (<<) ? (left, right) : (right, left)
    count isa Trace || return count < 0 ? backwards(-max(count, -64)) : forwards(min(count, 64))
    n = cast(Int8, clamp(count, -64, 64))
    return ifelse(n < 0, backwards(-n), forwards(n))
end

for f in (<<, >>, >>>)
    define_binary(f, (a, b) -> (@nospecialize; shift(f, a, b)))
end

# Comparisons, which are exact across types, as Base's are.

function compare(f, op, a::Number, b::Number)
    r = recorder(a, b)
    isintegral(a) && isintegral(b) && return trace(r, op(r, value(r, a), value(r, b)))
    T = promote_type(numtype(a), numtype(b))
    if any(x -> x isa Union{Rational,AbstractIrrational}, (a, b))
        return apply(op, promote_type(T, Float64), a, b)
    end
    T <: Real && isintegral(a) && return compare_mixed(f, T, a, b)
    T <: Real && isintegral(b) && return compare_mixed((x, y) -> f(y, x), T, b, a)
    return apply(op, T, a, b)
end

"Compares an integer with a float of type `T`, which may round it."
function compare_mixed(f, T::Type, integer::Number, real::Number)
    I, rounded = numtype(integer), converted(T, integer)
    fits = integer isa Trace ? sizeof(I) < sizeof(T) : rounded == integer
    fits && return f(rounded, real)
    integer isa Trace || return ifelse(real == rounded, f(integer, rounded), f(rounded, real))
    is_beyond = (real >= T(widen(typemax(I)) + 1)) | isinf(real)
    as_integer = real isa Trace ? cast(I, real) : unsafe_trunc(I, real)
    tie = ifelse(is_beyond, f(zero(T), real), f(integer, as_integer))
    return ifelse(rounded == real, tie, f(rounded, real))
end

define_binary(==, (a, b) -> (@nospecialize; compare(==, fr_equal, a, b)); takes_complex=true)
define_binary(<, (a, b) -> (@nospecialize; compare(<, fr_less, a, b)))
define_binary(<=, (a, b) -> (@nospecialize; compare(<=, fr_less_equal, a, b)))
define_binary(isequal, (a, b) -> (a == b) & (signbit(a) == signbit(b)) | isnan(a) & isnan(b))
define_binary(isless,
              (a, b) -> (a < b) | (a == b) & signbit(a) & !signbit(b) | !isnan(a) & isnan(b))

# Choices

function Base.ifelse(condition::RealTrace{Bool}, a::Number, b::Number)
    r, T = condition.recorder, promote_type(numtype(a), numtype(b))
    return trace(r, fr_where(r, condition.array, cast(r, T, a), cast(r, T, b)))
end

Base.ifelse(::RealTrace{Bool}, a, b) = unrecordable("`ifelse` chooses between $(typeof(a)) and " *
                                                    "$(typeof(b)), and not between numbers")

function Base.clamp(x::RealTrace, low::Real, high::Real)
    return ifelse(x > high, high, ifelse(x < low, low, x))
end

@specialize
