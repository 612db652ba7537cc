# Dotted expressions and `map`: the expression is evaluated once, on traces.

struct FerruleStyle{N} <: Broadcast.AbstractArrayStyle{N} end
FerruleStyle{M}(::Val{N}) where {M,N} = FerruleStyle{N}()

Broadcast.BroadcastStyle(::Type{A}) where {A<:OnDevice} = FerruleStyle{ndims(A)}()

# Base turns `.&&` and `.||` into branches, which cannot be recorded.
const Dotted = Union{OnDevice,Broadcasted{<:FerruleStyle}}
for (branch, op) in ((Broadcast.andand, &), (Broadcast.oror, |)),
    (A, B) in ((Dotted, Any), (Dotted, Broadcasted), (Any, OnDevice), (Dotted, OnDevice),
               (Any, Broadcasted{<:FerruleStyle}), (Dotted, Broadcasted{<:FerruleStyle}))
    @eval Broadcast.broadcasted(::$(typeof(branch)), a::$A, b::$B) =
        Broadcast.broadcasted($op, a, b)
end

@nospecialize

"A `Broadcasted` without its types, so that each new expression costs Julia no compiling."
struct Call
    f::Any
    arguments::Vector{Any}
end

Base.@nospecializeinfer function untyped(node)
    node isa Broadcasted || return node
    arguments = getfield(node, :args)
    untyped_arguments = Any[]
    for index in 1:nfields(arguments)
        push!(untyped_arguments, untyped(getfield(arguments, index)))
    end
    return Call(getfield(node, :f), untyped_arguments)
end

"The first array in the expression that is on a device."
function first_array(node)
    node isa Call || return root(node)
    for argument in node.arguments
        found = first_array(argument)
        isnothing(found) || return found
    end
    return nothing
end

"One element of a dotted expression: a trace, or a plain value if no array has a part in it."
function element(r::Recorder, node)
    if node isa Call
        return call(node.f, Any[element(r, argument) for argument in node.arguments])
    elseif node isa Tuple
        return length(node) == 1 ? node[1] : trace(r, collect(promote(node...)))
    elseif node isa AbstractArray && (ndims(node) > 0 || !isnothing(root(node)))
        return trace(r, node)
    end
    return node isa Number ? node : node[]
end

function call(f, arguments::Vector{Any})
    f === convert && arguments[2] isa Trace && return converted(arguments...)
    any(x -> x isa Trace, arguments) && check_dispatch(f, arguments)
    return f(arguments...)
end

"Throws if `f` would treat traces differently from the numbers that they stand for."
function check_dispatch(f, arguments::Vector{Any})
    if any(g -> g === f, (===, !==, isa, isbits, sizeof))
        unrecordable("`$f` would look at the recording, and not at the elements")
    end
    # Base's methods for particular types mean the same as its general ones.
    (f isa Type || Base.moduleroot(parentmodule(typeof(f))) in (Base, Core)) && return
    recorded = Tuple{map(Core.Typeof, arguments)...}
    actual = Tuple{(x isa Trace ? numtype(x) : Core.Typeof(x) for x in arguments)...}
    hasmethod(f, recorded) && hasmethod(f, actual) || return
    specific = which(f, actual)
    specific === which(f, recorded) || unrecordable(
        "the method $specific is declared more narrowly than `Real` or `Number`")
    return
end

function evaluate(r::Recorder, expression::Call)
    result = tracing(() -> element(r, expression))
    result isa Number || unrecordable("it gives a $(typeof(result)), and not a number")
    return result
end

function broadcast_new(expression::Call, dims::Dims)
    shape = cshape(dims)
    return build(first_array(expression)) do r
        fr_broadcast_to(r, value(r, evaluate(r, expression)), shape)
    end
end

Base.@nospecializeinfer function broadcast_into!(destination::AbstractArray, expression::Call)
    if isnothing(root(destination))
        return destination .= Array(broadcast_new(expression, size(destination)))
    end
    T = eltype(destination)
    record(destination) do r
        result = cast(r, T, converted(T, evaluate(r, expression)))
        # The operands may have more dimensions than the destination, of extent 1.
        dims = first(dims_of(result), ndims(destination))
        assign!(r, destination, fr_reshape(r, result, cshape(dims)))
    end
    return destination
end

@specialize

function Base.copy(expression::Broadcasted{<:FerruleStyle})
    result = broadcast_new(untyped(expression), size(expression))
    return ndims(expression) == 0 ? result[] : result
end

# Base takes this style from the destination too, so `x .= 0` comes here.
function Broadcast.materialize!(::FerruleStyle, destination, expression::Broadcasted)
    Broadcast.check_broadcast_axes(axes(destination), expression.args...)
    return broadcast_into!(destination, untyped(expression))
end

Base.@nospecializeinfer function mapped(f, arrays::AbstractArray...)
    @nospecialize
    if all(x -> ndims(x) == 1, arrays) && !allequal(length, arrays)
        arrays = map(x -> view(x, 1:minimum(length, arrays)), arrays)
    end
    allequal(size, arrays) || throw(DimensionMismatch("map of sizes $(map(size, arrays))"))
    return broadcast_new(Call(f, Any[arrays...]), size(arrays[1]))
end

Base.map(f, x::Union{Viewed,FlippedMatrix}, others::AbstractArray...) = mapped(f, x, others...)
Base.map!(f, destination::Viewed, x::AbstractArray, others::AbstractArray...) =
    copyto!(destination, mapped(f, FerruleArray(x; device=device(destination)), others...))
