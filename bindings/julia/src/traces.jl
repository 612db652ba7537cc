# A trace stands for every element of an array at once. Calling a Julia function on traces records
# what it does to one element.

struct RealTrace{T} <: Real
    recorder::Recorder
    array::fr_array
end

struct ComplexTrace{T} <: Number
    recorder::Recorder
    array::fr_array
end

const Trace{T} = Union{RealTrace{T},ComplexTrace{T}}

"The type of number that this is, or stands for."
numtype(::T) where {T<:Number} = T
numtype(::RealTrace{T}) where {T} = T
numtype(::ComplexTrace{T}) where {T} = T

const TRACE_TYPES = Dict{fr_dtype,DataType}(
    code => T <: Real ? RealTrace{T} : ComplexTrace{T} for (T, code) in DTYPES)

@nospecialize

trace(r::Recorder, array::fr_array) = TRACE_TYPES[describe(array).dtype](r, array)
trace(r::Recorder, x::AbstractArray) = trace(r, value(r, x))

recorder(x::Number) = getfield(x, :recorder)::Recorder
recorder(a::Number, b::Number) = recorder(a isa Trace ? a : b)

"A number of an element type, as an array of no dimensions."
function constant(r::Recorder, x::Number)
    untyped = x isa Bool ? fr_bool(r, x) :
              x isa Unsigned ? fr_uint(r, UInt64(x)) :
              x isa Signed ? fr_int(r, Int64(x)) :
              x isa Real ? fr_float(r, Float64(x)) :
              fr_complex(r, Float64(real(x)), Float64(imag(x)))
    return fr_full(r, Int[], untyped, dtype(typeof(x)))
end

"`x` in the type `T`, unchecked: integers wrap, and floats saturate."
Base.@nospecializeinfer function cast(r::Recorder, T::Type, x::Number)
    x isa Trace && return numtype(x) === T ? x.array : fr_astype(r, x.array, dtype(T))
    return constant(r, T <: Integer && x isa Integer ? x % T : convert(T, x))
end
cast(T::Type, x::Trace) = trace(x.recorder, cast(x.recorder, T, x))

value(r::Recorder, x::Number) = cast(r, numtype(x), x)

"The C function `op` of the operands, each in the type `T`."
Base.@nospecializeinfer function apply(op, T::Type, operands::Number...)
    r = recorder(operands...)
    return trace(r, op(r, (cast(r, T, x) for x in operands)...))
end

"""
`convert(T, x)`. Device code cannot throw, so if some value of `x`'s type would be an
`InexactError`, this computes whether any is, and waits.
"""
Base.@nospecializeinfer function converted(T::Type, x::Number)
    x isa Trace || return convert(T, x)
    S = numtype(x)
    S <: T && return x
    dtype(T)
    if S <: Complex && T <: Real
        require_exact(T, x, iszero(imag(x)))
        return converted(T, real(x))
    end
    result = cast(T, x)
    if T <: Integer && !(S <: Integer && typemin(T) <= typemin(S) && typemax(S) <= typemax(T))
        require_exact(T, x, result == x)
    end
    return result
end

function require_exact(T::Type, x::Trace, is_exact::RealTrace{Bool})
    r = x.recorder
    download(fr_all(r, is_exact.array, FR_ALL_AXES, false))[] && return
    culprit = download(x.array)[findfirst(!, download(is_exact.array))]
    throw(InexactError(:convert, T, culprit))
end

"Runs `f`, which calls the user's functions on traces, and says why if that cannot be recorded."
Base.@nospecializeinfer function tracing(f)
    next_draw() = rand(copy(default_rng()), UInt64)
    draw = next_draw()
    result = try
        f()
    catch error
        reason = why_unrecordable(error)
        isnothing(reason) ? rethrow() : unrecordable(reason)
    end
    next_draw() == draw ||
        unrecordable("it draws a random number, which every element would share")
    return result
end

function why_unrecordable(error)
    if error isa TypeError && error.got isa RealTrace{Bool}
        return "it branches on an element's value. Use `ifelse`, `&` and `|` in place of " *
               "`if`, `?:`, `&&` and `||`"
    elseif error isa TypeError && error.got isa Trace
        return "it asserts that an element is a $(error.expected), and while it is recorded " *
               "an element is only a `Real` or a `Number`"
    elseif error isa MethodError && error.args isa Tuple && any(x -> x isa Trace, error.args)
        return "`$(error.f)` has no method for recorded elements. Either Ferrule lacks the " *
               "operation, or the arguments are declared more narrowly than `Real` or `Number`"
    elseif error isa ErrorException && contains(error.msg, r"(Real|Complex)Trace")
        return "it calls a function that Ferrule lacks ($(error.msg))"
    end
    return nothing
end

function unrecordable(reason::String)
    throw(ArgumentError("Ferrule cannot record this function: $reason. " *
                        "`Array(x)` gives the elements on the host"))
end

@specialize

Base.show(io::IO, x::Trace) = print(io, "(a recorded ", numtype(x), ")")

# Generic code makes constants of its argument's type. Those are plain numbers.
for Kind in (RealTrace, ComplexTrace)
    @eval begin
        $Kind{T}(x::Union{Integer,AbstractFloat,Rational,AbstractIrrational}) where {T} = T(x)
        Base.convert(::Type{$Kind{T}}, x::Number) where {T} = converted(T, x)
        Base.convert(::Type{$Kind{T}}, x::$Kind{T}) where {T} = x
        Base.oftype(::$Kind{T}, x::Number) where {T} = converted(T, x)
        Base.eltype(::Type{$Kind{T}}) where {T} = T
    end
    for f in (:zero, :one, :oneunit, :typemin, :typemax, :floatmin, :floatmax)
        @eval Base.$f(::Union{$Kind{T},Type{$Kind{T}}}) where {T} = $f(T)
    end
    for f in (:eps, :float, :real)
        @eval Base.$f(::Type{$Kind{T}}) where {T} = $f(T)
    end
end

for T in keys(DTYPES)
    @eval (::Type{$T})(x::RealTrace) = converted($T, x)
    @eval (::Type{$T})(x::ComplexTrace) = converted($T, x)
end
